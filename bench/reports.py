"""Every report on a generated result of ten million samples, and on one a tenth as large."""

import json
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab
from bench.table import Row, milliseconds, size, verdict

LIMIT_S = 0.5
GROWTH = 10

# FUNCTION stands for the result's hottest function.
COMMANDS = [
    "report summary",
    "report hotspots",
    "report hotspots --format csv",
    "report hotspots --group-by source-line",
    "report hotspots --group-by thread,function",
    "report hotspots --filter function=FUNCTION",
    "report hotspots --time-filter 0.1:100000",
    "report top-down",
    "report callstacks",
    "report gprof-cc",
    "report source --source-object function=FUNCTION",
    "report assembly --source-object function=FUNCTION",
    "export folded",
]


def generate(lab: Lab, samples: int) -> tuple[str, str]:
    """Returns the new result's directory and its hottest function."""
    directory = f"generated-{samples}"
    lab.run(["generate_result", directory, str(samples)])
    rows = json.loads(lab.run(["sonde", "report", "hotspots", "-r", directory, "--format", "json"]))
    return directory, next(row["Function"] for row in rows if not row["Function"].startswith("["))


def time_and_memory(lab: Lab, command: str, directory: str, function: str) -> tuple[float, float]:
    words = [word.replace("FUNCTION", function) for word in command.split()]
    runs = [lab.measure(["sonde", *words, "-r", directory]) for _ in range(lab.rounds(3))]
    return median(run.elapsed_s for run in runs), median(run.peak_resident_bytes for run in runs)


def run(lab: Lab) -> Iterator[Row]:
    samples = 1_000_000 if lab.quick else 10_000_000
    large, small = generate(lab, samples), generate(lab, samples // GROWTH)
    for command in COMMANDS:
        large_s, large_bytes = time_and_memory(lab, command, *large)
        small_s, small_bytes = time_and_memory(lab, command, *small)
        growth = large_s / small_s, large_bytes / small_bytes
        yield Row(f"`{command}`, {samples:,} samples",
                  f"{milliseconds(large_s)}, {size(large_bytes)}",
                  f"a tenth as many: {milliseconds(small_s)}, {size(small_bytes)}",
                  "{:.1f}, {:.1f}".format(*growth), f"≤ {LIMIT_S} s; ratios ≤ {GROWTH}",
                  verdict(large_s <= LIMIT_S and max(growth) <= GROWTH))
