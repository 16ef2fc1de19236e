"""What a counted call costs, beside glibc's mcount and uftrace, and the memory that it takes."""

import shutil
import subprocess
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, Lab, rotations
from bench.table import Row, against_limit, against_peer, nanoseconds, size

FLAGS: dict[str, list[str]] = {
    "plain": [], "pg": ["-pg"], "fentry": ["-pg", "-mfentry"],
    "instrumented": ["-finstrument-functions"], "patchable": ["-fpatchable-function-entry=5"]}
CALLS = 20_000_000
TRACED_CALLS = 2_000_000  # uftrace writes 32 bytes for each


def figures(lab: Lab, build: str, tool: str, calls: int) -> dict[str, float]:
    command = [f"tiny_calls_{build}", str(calls)]
    if tool == "sonde":
        command = lab.under_sonde(command, analysis="calls")
    elif tool == "uftrace":
        command = ["uftrace", "record", "--no-libcall", "--no-event", "-d", "traced",
                   f"bin/{command[0]}", *command[1:]]
    lines = [line.split() for line in lab.run(command).splitlines()]
    shutil.rmtree(lab.folder / "traced", ignore_errors=True)
    return {words[1]: float(words[2]) for words in lines if words[:1] == ["truth"]}


def costs(lab: Lab) -> Iterator[Row]:
    ways = [("plain", ""), ("pg", ""), *((build, "sonde") for build in FLAGS if FLAGS[build])]
    if shutil.which("uftrace"):
        ways.append(("pg", "uftrace"))
    times: dict[tuple[str, str], list[float]] = {way: [] for way in ways}
    for build, tool in rotations(ways, lab.rounds(7)):
        calls = (TRACED_CALLS if tool == "uftrace" else CALLS) // (10 if lab.quick else 1)
        times[build, tool].append(figures(lab, build, tool, calls)["call_ns"] / 1e9)
    added = {way: median(times[way]) - median(times["plain", ""]) for way in ways}
    yield against_peer("Added to a call, -pg, two threads", nanoseconds, added["pg", "sonde"],
                       "glibc's mcount", added["pg", ""], 1 / 5)
    yield against_peer("The same", nanoseconds, added["pg", "sonde"], "uftrace",
                       added.get(("pg", "uftrace")), 1 / 30)
    for build in ("fentry", "instrumented", "patchable"):
        yield Row(f"With {' '.join(FLAGS[build])}", nanoseconds(added[build, "sonde"]))


def run(lab: Lab) -> Iterator[Row]:
    for build, flags in FLAGS.items():
        subprocess.run(["gcc", "-O2", "-g", "-pthread", *flags,
                        REPOSITORY / "bench/programs/tiny_calls.c",
                        "-o", lab.folder / f"bin/tiny_calls_{build}"], check=True)
    yield from costs(lab)
    few = figures(lab, "pg", "sonde", CALLS // 1000)["resident_bytes"]
    many = figures(lab, "pg", "sonde", CALLS)["resident_bytes"]
    yield against_limit("More memory in the program for 1,000 times the calls", size,
                        max(many - few, 0), 1e6, f"with the fewer calls: {size(few)} in all")
    yield Row(f"The result of {2 * CALLS:,} calls", size(lab.result_bytes()))
