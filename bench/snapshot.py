"""What the performance snapshot costs real jobs, in time and in its journal."""

import os
from collections.abc import Callable, Iterator

from bench import mpi
from bench.lab import Lab, rotations
from bench.noise import slowdown
from bench.table import Row, against_limit, size
from bench.workloads import mdrun

ANALYSIS = "performance-snapshot"
HIGHEST_SLOWDOWN = 0.02
JOURNAL_BYTES_A_MINUTE = 100_000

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
    command = lab.observed([*mdrun(2, round(1500 * length_s)), "-notunepme"])
    lab.run(command if tool == "none" else lab.collecting(tool, command))
    return lab.observations()[0].elapsed_s


def cost(lab: Lab, name: str, job: Job) -> Row:
    times: dict[str, list[float]] = {"none": [], ANALYSIS: []}
    for tool in rotations(list(times), lab.rounds(15)):
        times[tool].append(job(lab, tool, 0.1 if lab.quick else 3))
    return slowdown(f"{name} under the snapshot", times[ANALYSIS], "alone", times["none"],
                    HIGHEST_SLOWDOWN)


def journal(lab: Lab, name: str, job: Job) -> Row:
    """Of a run of about a minute, since a journal's first seconds define its stacks."""
    trial_s = 0.1 if lab.quick else 5
    job(lab, ANALYSIS, trial_s if lab.quick else 60 * trial_s / job(lab, "none", trial_s))
    largest = max(path.stat().st_size for path in lab.result.glob("journal*"))
    minutes = lab.summary()["elapsed_s"] / 60
    return against_limit(f"{name}: the snapshot's journal for a rank and minute", size,
                         largest / minutes, JOURNAL_BYTES_A_MINUTE)


def run(lab: Lab) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield Row("The snapshot", "needs 2 CPUs", verdict="not measured")
        return
    lab.prepare_gromacs()
    for name, job in (("LAMMPS on 2 ranks", lammps), ("GROMACS on 2 threads", gromacs)):
        yield cost(lab, name, job)
        yield journal(lab, name, job)
