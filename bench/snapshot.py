"""What the performance snapshot costs real jobs, in time and in its journal."""

import os
import random
import shutil
from collections.abc import Callable, Iterator
from statistics import median

from bench import mpi
from bench.lab import REPOSITORY, Lab, rotations
from bench.table import Row, against_limit, milliseconds, size, verdict
from bench.workloads import GROMACS_PREPARATION

ANALYSIS = "performance-snapshot"
HIGHEST_SLOWDOWN = 0.02
JOURNAL_BYTES_A_MINUTE = 100_000
RESAMPLES = 2000

# Runs under an analysis, or "none", for about so many seconds. Returns the time that it took.
Job = Callable[[Lab, str, float], float]


def lammps(lab: Lab, tool: str, length_s: float) -> float:
    """By its own clock, which leaves out MPI's start."""
    lines = (lab.folder / "in.melt").read_text().splitlines()
    script = [f"run {round(1000 * length_s)}" if line.startswith("run") else line for line in lines]
    (lab.folder / "in.snapshot").write_text("\n".join(script) + "\n")
    output = lab.run(mpi.job(lab, tool, ["lmp", "-in", "in.snapshot", "-log", "none"]))
    return float(output.partition("Loop time of")[2].split()[0])


def gromacs(lab: Lab, tool: str, length_s: float) -> float:
    shutil.rmtree(lab.result, ignore_errors=True)
    mdrun = lab.observed(["gmx", "-nobackup", "mdrun", "-ntmpi", "1", "-ntomp", "2", "-notunepme",
                          "-nsteps", str(round(1500 * length_s))])
    lab.run(mdrun if tool == "none" else
            ["sonde", "collect", tool, "-r", str(lab.result), "--", *mdrun])
    return lab.observations()[0].elapsed_s


def slowdown(lab: Lab, name: str, job: Job) -> Row:
    times: dict[str, list[float]] = {"none": [], ANALYSIS: []}
    for tool in rotations(list(times), lab.rounds(15)):
        times[tool].append(job(lab, tool, 0.1 if lab.quick else 3))
    ratios = [watched / alone - 1 for alone, watched in zip(*times.values())]
    generator = random.Random(0)
    medians = sorted(median(generator.choices(ratios, k=len(ratios))) for _ in range(RESAMPLES))
    low, high = medians[RESAMPLES // 40], medians[-1 - RESAMPLES // 40]
    return Row(f"{name} under the snapshot", milliseconds(median(times[ANALYSIS])),
               f"alone: {milliseconds(median(times['none']))}",
               f"{median(ratios):+.1%} ({low:+.1%} to {high:+.1%})", f"≤ +{HIGHEST_SLOWDOWN:.0%}",
               "undecided" if low <= HIGHEST_SLOWDOWN < high else verdict(high <= HIGHEST_SLOWDOWN))


def journal(lab: Lab, name: str, job: Job) -> Row:
    """Of a run of about a minute, since a journal's first seconds define its stacks."""
    job(lab, ANALYSIS, 0.1 if lab.quick else 60)
    largest = max(path.stat().st_size for path in lab.result.glob("journal*"))
    minutes = lab.summary()["elapsed_s"] / 60
    return against_limit(f"{name}: the snapshot's journal for a rank and minute", size,
                         largest / minutes, JOURNAL_BYTES_A_MINUTE)


def run(lab: Lab) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield Row("The snapshot", "needs 2 CPUs", verdict="not measured")
        return
    for file in ("topol.top", "grompp.mdp"):
        shutil.copy(REPOSITORY / "tests/programs/inputs" / file, lab.folder)
    lab.run(GROMACS_PREPARATION)
    for name, job in (("LAMMPS on 2 ranks", lammps), ("GROMACS on 2 threads", gromacs)):
        yield slowdown(lab, name, job)
        yield journal(lab, name, job)
