"""What a survey costs beside `hotspots`, and how soon its report comes on large programs."""

import shutil
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, Lab, rotations
from bench.table import Row, against_limit, against_peer, milliseconds

REPORT_LIMIT_S = 0.5
HIGHEST_RATIO = 1.1  # Intel Advisor's, over a run without it


def collection(lab: Lab, name: str, command: list[str]) -> Iterator[Row]:
    """Leaves a survey in `lab.result`."""
    times: dict[str, list[float]] = {"survey": [], "hotspots": []}
    for analysis in reversed(list(rotations(list(times), lab.rounds(3)))):
        collecting = lab.under_sonde(command, analysis=analysis)
        times[analysis].append(lab.measure(collecting).elapsed_s)
    yield against_peer(f"`collect survey`, launch to summary, {name}", milliseconds,
                       median(times["survey"]), "`collect hotspots`", median(times["hotspots"]),
                       HIGHEST_RATIO)


def reporting(lab: Lab, name: str) -> Iterator[Row]:
    for form in ("text", "csv"):
        command = ["sonde", "report", "survey", "-r", str(lab.result), "--format", form]
        elapsed_s = median(lab.measure(command).elapsed_s for _ in range(lab.rounds(3)))
        yield against_limit(f"`report survey` as {form}, {name}", milliseconds, elapsed_s,
                            REPORT_LIMIT_S)


def tutorial(lab: Lab) -> Iterator[Row]:
    shutil.copy(REPOSITORY / "examples/matvec.c", lab.folder)
    steps = ["-O1", "-O3", "-O3 -DNO_OVERLAP", "-O3 -DNO_OVERLAP -ffast-math",
             "-O3 -DNO_OVERLAP -ffast-math -march=native"]
    times = []
    for flags in steps:
        lab.run(["gcc", "-g", *flags.split(), "matvec.c", "-o", "matvec"])
        times.append(median(lab.measure(["./matvec"]).elapsed_s for _ in range(lab.rounds(3))))
        yield Row(f"The tutorial's `matvec.c` with `{flags}`", milliseconds(times[-1]),
                  f"with `{steps[0]}`: {milliseconds(times[0])}", f"{times[-1] / times[0]:.3g}")


def run(lab: Lab) -> Iterator[Row]:
    yield from tutorial(lab)
    for name, command in (("GROMACS", lab.prepare_gromacs()), ("g++", lab.workloads["g++"])):
        yield from collection(lab, name, command)
        yield from reporting(lab, name)
