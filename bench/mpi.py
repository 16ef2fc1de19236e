"""What MPI's wrappers cost: beside EZTrace on the shortest messages, and for LAMMPS."""

import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, Lab, rotations
from bench.table import Row, against_limit, against_peer, nanoseconds, percent

CALLS_PER_TRIP = 4
LAUNCHER = ["mpirun.openmpi", "-n", "2", "--oversubscribe", "--bind-to", "hwthread",
            "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include",
            "lo"]


def job(lab: Lab, tool: str, command: list[str]) -> list[str]:
    """`tool` is an analysis, "eztrace" or "none". Either leaves its data in `lab.result`."""
    shutil.rmtree(lab.result, ignore_errors=True)
    prefixes: dict[str, list[str]] = {
        "none": [], "eztrace": ["eztrace", "-t", "openmpi", "-o", str(lab.result)]}
    sonde = ["sonde", "collect", tool, "-r", str(lab.result), "--quiet", "--"]
    return [*LAUNCHER, *prefixes.get(tool, sonde), *command]


def byte_count(value: float) -> str:
    return f"{value:.1f} bytes"


def ping_pong(lab: Lab) -> Iterator[Row]:
    subprocess.run(["mpicc.openmpi", "-O2", "-g", REPOSITORY / "tests/programs/pingpong.c", "-o",
                    lab.folder / "bin/pingpong"], check=True)
    trips = 50_000 if lab.quick else 500_000
    tools = ["none", "threading", "trace", *(["eztrace"] if shutil.which("eztrace") else [])]
    trips_s: dict[str, list[float]] = defaultdict(list)
    stored: dict[str, float] = {}
    for tool in rotations(tools, lab.rounds(5)):
        output = lab.run(job(lab, tool, ["pingpong", str(trips)]))
        trips_s[tool].append(float(output.partition("round_trip_ns")[2].split()[0]) / 1e9)
        stored[tool] = lab.result_bytes() / (trips * CALLS_PER_TRIP)
    added_s = {tool: median(trips_s[tool]) - median(trips_s["none"]) for tool in tools}
    for what, tool, ratio in (("tracing", "trace", 0.2), ("totals", "threading", 0.1)):
        yield against_peer(f"Added to an MPI round trip by {what}", nanoseconds, added_s[tool],
                           "EZTrace", added_s.get("eztrace"), ratio)
    peer = f"EZTrace: {byte_count(stored['eztrace'])}" if "eztrace" in stored else ""
    yield against_limit("Stored for a traced call", byte_count, stored["trace"], 8, peer)


def lammps(lab: Lab) -> Iterator[Row]:
    """By its own clock, which leaves out MPI's start."""
    loops_s: dict[str, list[float]] = defaultdict(list)
    for analysis in rotations(["hotspots", "trace"], lab.rounds(7)):
        output = lab.run(job(lab, analysis, ["lmp", "-in", "in.melt", "-log", "none"]))
        loops_s[analysis].append(float(output.partition("Loop time of")[2].split()[0]))
    slowdown = median(traced / sampled - 1
                      for sampled, traced in zip(loops_s["hotspots"], loops_s["trace"]))
    yield against_limit("LAMMPS on 2 ranks, `trace` beyond `hotspots`", percent, slowdown, 0.02)


def run(lab: Lab) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield Row("MPI", "needs 2 CPUs", verdict="not measured")
        return
    yield from ping_pong(lab)
    yield from lammps(lab)
