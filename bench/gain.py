"""The gain that Sonde predicts for two cores, beside that of the program with Sonde's pragma."""

import csv
import os
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, CommandFailed, Lab, rotations
from bench.noise import describe
from bench.table import Row, microseconds, verdict

SOURCE = REPOSITORY / "bench/programs/grains.c"
TOLERANCE = 0.2
ITERATIONS = 400_000_000
# Iterations of an entry, and the steps of the serial part for each iteration.
CASES = {"coarse, nearly all of the time": (4_000_000, 0.02),
         "medium, about half of the time": (100_000, 0.4),
         "fine, most of the time": (5_000, 0.1)}


def predict(lab: Lab, arguments: list[str]) -> dict[str, str]:
    lab.run(lab.under_sonde(["./grains", *arguments], analysis="dependencies"))
    report = lab.run(["sonde", "report", "suitability", "-r", str(lab.result), "--format", "csv"])
    for row in csv.DictReader(report.splitlines()):
        if row["Function"] == "integrate" and row["Pragma"]:
            return row
    raise CommandFailed(f"no pragma was proposed for the loop in integrate:\n{report}")


def build_threaded(lab: Lab, row: dict[str, str]) -> None:
    lines = SOURCE.read_text().splitlines()
    lines.insert(int(row["Pragma Line"]) - 1, row["Pragma"])
    (lab.folder / "threaded.c").write_text("\n".join(lines) + "\n")
    lab.run(["gcc", "-O2", "-g", "-fopenmp", "threaded.c", "-o", "threaded"])


def measure_gains(lab: Lab, arguments: list[str]) -> list[float]:
    """One for each pair of runs."""
    commands = {"serial": ["./grains", *arguments],
                "threaded": ["env", "OMP_NUM_THREADS=2", "OMP_PROC_BIND=true", "./threaded",
                             *arguments]}
    if lab.run(commands["serial"]) != lab.run(commands["threaded"]):
        raise CommandFailed("the pragma changed the program's answer")
    times: dict[str, list[float]] = {name: [] for name in commands}
    for name in rotations(list(commands), lab.rounds(25)):
        times[name].append(lab.measure(commands[name]).elapsed_s)
    return [serial / threaded for serial, threaded in zip(times["serial"], times["threaded"])]


def run(lab: Lab) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield Row("Predicted gain on 2 cores", "needs two CPUs", verdict="not measured")
        return
    (lab.folder / "grains.c").write_text(SOURCE.read_text())
    lab.run(["gcc", "-O2", "-g", "grains.c", "-o", "grains"])
    iterations = ITERATIONS // 10 if lab.quick else ITERATIONS
    for name, (trips, steps) in CASES.items():
        arguments = [str(iterations // trips), str(trips), str(round(iterations * steps))]
        row = predict(lab, arguments)
        build_threaded(lab, row)
        predicted, gains = float(row["Gain on 2"]), measure_gains(lab, arguments)
        measured = median(gains)
        grain = microseconds(float(row["Time per Entry"]))
        yield Row(f"Predicted gain on 2 cores: {name}, {grain} an entry", f"{predicted:.2f}",
                  f"with the pragma: {describe(median, gains, '.2f')}",
                  f"{predicted / measured:.3g}", f"{1 - TOLERANCE:g} to {1 + TOLERANCE:g}",
                  verdict(abs(predicted / measured - 1) <= TOLERANCE))
