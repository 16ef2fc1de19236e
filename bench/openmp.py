"""What `threading` costs an OpenMP program with many short regions, beyond `hotspots`."""

import random
import shutil
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, Lab, rotations
from bench.table import Row, milliseconds, verdict

HIGHEST_SLOWDOWN = 0.05
RESAMPLES = 2000
ANALYSES = ["hotspots", "threading"]


def elapsed_s(lab: Lab, analysis: str) -> float:
    mdrun = ["gmx", "-nobackup", "mdrun", "-ntmpi", "1", "-ntomp", "2", "-notunepme",
             "-nsteps", "100" if lab.quick else "2000"]
    shutil.rmtree(lab.result, ignore_errors=True)
    lab.run(["sonde", "collect", analysis, "-r", str(lab.result), "--", *lab.observed(mdrun)])
    return lab.observations()[0].elapsed_s


def run(lab: Lab) -> Iterator[Row]:
    for name in ("topol.top", "grompp.mdp"):
        shutil.copy(REPOSITORY / "tests/programs/inputs" / name, lab.folder)
    lab.run(["gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro"])
    times: dict[str, list[float]] = {analysis: [] for analysis in ANALYSES}
    for analysis in rotations(ANALYSES, lab.rounds(20)):
        times[analysis].append(elapsed_s(lab, analysis))
    slowdowns = [threading / hotspots - 1 for hotspots, threading in zip(*times.values())]
    generator = random.Random(0)
    medians = sorted(median(generator.choices(slowdowns, k=len(slowdowns)))
                     for _ in range(RESAMPLES))
    low, high = medians[RESAMPLES // 40], medians[-1 - RESAMPLES // 40]
    yield Row("GROMACS on 2 threads under `threading`", milliseconds(median(times["threading"])),
              f"`hotspots`: {milliseconds(median(times['hotspots']))}",
              f"{median(slowdowns):+.1%} ({low:+.1%} to {high:+.1%})", f"≤ +{HIGHEST_SLOWDOWN:.0%}",
              "undecided" if low <= HIGHEST_SLOWDOWN < high else verdict(high <= HIGHEST_SLOWDOWN))
