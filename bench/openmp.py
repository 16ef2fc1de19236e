"""What `threading` costs an OpenMP program with many short regions, beyond `hotspots`."""

from collections.abc import Iterator

from bench.lab import Lab, rotations
from bench.noise import slowdown
from bench.table import Row
from bench.workloads import mdrun

HIGHEST_SLOWDOWN = 0.05
ANALYSES = ["hotspots", "threading"]


def elapsed_s(lab: Lab, analysis: str) -> float:
    command = lab.observed([*mdrun(2, 100 if lab.quick else 2000), "-notunepme"])
    lab.run(lab.collecting(analysis, command))
    return lab.observations()[0].elapsed_s


def run(lab: Lab) -> Iterator[Row]:
    lab.prepare_gromacs()
    times: dict[str, list[float]] = {analysis: [] for analysis in ANALYSES}
    for analysis in rotations(ANALYSES, lab.rounds(20)):
        times[analysis].append(elapsed_s(lab, analysis))
    yield slowdown("GROMACS on 2 threads under `threading`", times["threading"], "`hotspots`",
                   times["hotspots"], HIGHEST_SLOWDOWN)
