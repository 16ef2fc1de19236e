"""Measures Sonde beside its peers, and prints a Markdown table of figures and targets."""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import astuple
from pathlib import Path

from bench import (calls, collector, gain, heap, imports, locks, loops, loss, mpi, mpi_scale,
                   openmp, overhead, reports, roofs, scale, server, snapshot, startup, survey,
                   table, tasks, turnaround)
from bench.lab import CommandFailed, Lab

BENCHMARKS: dict[str, Callable[[Lab], Iterator[table.Row]]] = {
    "turnaround": turnaround.run,
    "overhead": overhead.run,
    "loss": loss.run,
    "collector": collector.run,
    "startup": startup.run,
    "reports": reports.run,
    "scale": scale.run,
    "server": server.run,
    "tasks": tasks.run,
    "openmp": openmp.run,
    "locks": locks.run,
    "mpi": mpi.run,
    "mpi-scale": mpi_scale.run,
    "survey": survey.run,
    "loops": loops.run,
    "gain": gain.run,
    "roofs": roofs.run,
    "calls": calls.run,
    "heap": heap.run,
    "imports": imports.run,
    "snapshot": snapshot.run,
}


def describe_machine(lab: Lab) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    tools = ["sonde", "perf", *(["samply"] if lab.has_samply else [])]
    versions = ", ".join(lab.run([tool, "--version"]).strip() for tool in tools)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
            f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f} at the start; {versions}.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--quick", action="store_true", help="only check that the benchmarks run")
    options = parser.parse_args()
    for name in set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {name}; choose from {', '.join(BENCHMARKS)}")

    status = 0
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as folder:
        lab = Lab(Path(folder), options.quick)
        print(describe_machine(lab), end="\n\n")
        if lab.quick:
            print("Quick mode: too few runs to rely on these figures.", end="\n\n")
        table.print_header()
        for name in options.names or BENCHMARKS:
            try:
                for row in BENCHMARKS[name](lab):
                    table.print_cells(astuple(row))
            except CommandFailed as failure:
                print(f"The {name} benchmark failed: {failure}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
