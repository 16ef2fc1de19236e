"""The collector's own CPU time for each sample, and its memory."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from bench.lab import Lab
from bench.table import Row, against_limit, microseconds, size

POLL_S = 0.005


def anonymous_bytes(pid: int) -> int:
    """Zero for a process that has ended."""
    found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def collecting_cpu_s(pid: int) -> float:
    """The time of the first thread. A second one finalizes ahead while a CPU is idle."""
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9


def run_watching(lab: Lab, command: list[str]) -> list[tuple[float, int, float]]:
    process = lab.start(command)
    readings = []
    while process.poll() is None:
        readings.append((time.monotonic(), anonymous_bytes(process.pid),
                         collecting_cpu_s(process.pid)))
        time.sleep(POLL_S)
    lab.finish(process)
    return readings


def measure(lab: Lab, name: str, command: list[str], interval_ms: float) -> Iterator[Row]:
    """The program runs twice in one collection, and the first run warms the collector."""
    readings = run_watching(lab, lab.under_sonde(lab.observed(command, 2), interval_ms))
    cold, warm = lab.observations()
    summary = lab.summary()
    sampled_s = summary["cpu_s"] * summary["quality"]["attributed_cpu_fraction"]
    warm_samples = sampled_s / (interval_ms / 1e3) * warm.user_s / (cold.user_s + warm.user_s)
    case = f"{name} at {interval_ms} ms"
    while_warm = [cpu_s for when_s, _, cpu_s in readings if cold.end_s <= when_s <= warm.end_s]
    yield against_limit(f"Collector CPU a sample, {case}", microseconds,
                        (while_warm[-1] - while_warm[0]) / warm_samples, 5e-6,
                        f"with finalizing ahead: {microseconds(warm.parent_cpu_s / warm_samples)}")
    collecting = max(anonymous for when_s, anonymous, _ in readings if when_s <= warm.end_s)
    overall = max(anonymous for _, anonymous, _ in readings)
    yield against_limit(f"Collector memory, {case}", size, collecting, 50e6,
                        f"with finalizing: {size(overall)}")


def run(lab: Lab) -> Iterator[Row]:
    loop = ["gaps", "0.5" if lab.quick else "2", "1", "8"]
    yield from measure(lab, "a loop", loop, 1)
    yield from measure(lab, "a loop", loop, 0.1)
    for name, command in lab.workloads.items():
        yield from measure(lab, name, command, 1)
    if not lab.quick:
        yield from measure(lab, "g++", lab.workloads["g++"], 0.1)
