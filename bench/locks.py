"""What the wrappers of `threading` cost a program, with free locks and under contention."""

import json
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab, rotations
from bench.table import Row, against_limit, against_peer, nanoseconds, percent, size

Figures = dict[str, float]


def figures(lab: Lab, arguments: list[str], profiled: bool) -> Figures:
    command = ["locks", *arguments]
    if profiled:
        command = lab.collecting("threading", command, "--quiet")
    found = {name: float(value) for name, value in map(str.split, lab.run(command).splitlines())}
    if profiled:
        found["bytes"] = lab.result_bytes()
    return found


def pairs(lab: Lab, arguments: list[str]) -> list[tuple[Figures, Figures]]:
    """Runs without and with Sonde, which take turns to be first."""
    runs: dict[bool, list[Figures]] = {False: [], True: []}
    for profiled in rotations([False, True], lab.rounds(11)):
        runs[profiled].append(figures(lab, arguments, profiled))
    return list(zip(runs[False], runs[True]))


def added_s(lab: Lab, mode: str, count: int) -> tuple[float, str]:
    runs = pairs(lab, [mode, str(count)])
    added_ns = median(profiled["each_ns"] - plain["each_ns"] for plain, profiled in runs)
    plain_ns = median(plain["each_ns"] for plain, _ in runs)
    return added_ns / 1e9, f"without Sonde: {nanoseconds(plain_ns / 1e9)} in all"


def contention(lab: Lab, count: int) -> Iterator[Row]:
    steps = figures(lab, ["calibrate", "50000000"], False)["steps"]
    arguments = [str(count), f"{steps:.0f}"]
    runs = pairs(lab, ["contend", *arguments])
    lost = median(1 - plain["elapsed_s"] / profiled["elapsed_s"] for plain, profiled in runs)
    rate = median(8 * count / plain["elapsed_s"] for plain, _ in runs)
    yield against_limit("Throughput lost, 8 threads on a 100 ns section", percent, lost, 0.2,
                        f"without Sonde: {rate / 1e6:.2f} million a second")
    empty = figures(lab, ["contend", "1", "1"], True)["bytes"]
    growth = median((profiled["bytes"] - empty) / profiled["elapsed_s"] for _, profiled in runs)
    yield against_limit("Growth of that result in a second", size, growth, 2e6)

    own = figures(lab, ["audit", *arguments], True)
    report = ["sonde", "report", "waits", "-r", str(lab.result), "--format", "json"]
    rows = [row for row in json.loads(lab.run(report)) if row["Sync Object"] == "busy_lock"]
    wait_s = sum(row["Wait Time"] for row in rows)
    yield against_limit("Error of its Wait Time", percent, abs(wait_s / own["wait_s"] - 1), 0.05,
                        f"the program's own: {own['wait_s']:.3f} s")
    # The lock may be free again by the time that the program, having tried it, asks for it.
    yield against_peer("Its Wait Count", "{:,.0f}".format, sum(row["Wait Count"] for row in rows),
                       "the program's failed tries", own["waits"], None)


def run(lab: Lab) -> Iterator[Row]:
    count = 200_000 if lab.quick else 2_000_000
    for mode, measure in (("free", "Added to a free lock and unlock"),
                          ("alone", "The same in a program with one thread")):
        added, plain = added_s(lab, mode, 10 * count)
        yield against_limit(measure, nanoseconds, added, 10e-9, plain)
    added, plain = added_s(lab, "reads", count)
    yield Row("Added to a read of one byte", nanoseconds(added), plain)
    yield from contention(lab, count)
