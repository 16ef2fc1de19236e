"""What `memory-consumption` adds to a program that only allocates, beside heaptrack."""

import resource
import shutil
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab, rotations
from bench.table import Row, against_peer, nanoseconds, size

BLOCKS = 20_000_000


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(lab: Lab, tool: str, blocks: int) -> tuple[float, float]:
    """The elapsed and the CPU time of the whole command, with the tool's own processes."""
    command = [str(lab.folder / "bin/many_blocks"), str(blocks)]
    if tool == "sonde":
        command = lab.under_sonde(command, analysis="memory-consumption")
    elif tool == "heaptrack":
        command = ["heaptrack", "-o", "tracked", *command]
    before_s = children_cpu_s()
    elapsed_s = lab.measure(command).elapsed_s
    return elapsed_s, children_cpu_s() - before_s


def run(lab: Lab) -> Iterator[Row]:
    blocks = BLOCKS // (4 if lab.quick else 1)
    tools = ["", "sonde", *(["heaptrack"] if shutil.which("heaptrack") else [])]
    times: dict[str, list[tuple[float, float]]] = {tool: [] for tool in tools}
    for tool in rotations(tools, lab.rounds(3)):
        times[tool].append(measure(lab, tool, blocks))
    for index, clock in enumerate(("Elapsed", "CPU")):
        each = {tool: median(pair[index] for pair in times[tool]) / blocks for tool in tools}
        added = {tool: each[tool] - each[""] for tool in tools}
        yield against_peer(f"{clock} time added to a malloc and free, all included", nanoseconds,
                           added["sonde"], "heaptrack", added.get("heaptrack"), 1 / 10)
    yield Row(f"The result of {blocks:,} blocks", size(lab.result_bytes()))
