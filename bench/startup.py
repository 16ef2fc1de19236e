"""The fixed cost of a collection: profiling a program that does nothing."""

from collections.abc import Iterator
from statistics import median

from bench.lab import Lab
from bench.table import Row, against_limit, milliseconds


def run(lab: Lab) -> Iterator[Row]:
    sonde_s, perf_s = [], []
    for _ in range(lab.rounds(21)):
        sonde_s.append(lab.measure(lab.under_sonde(["true"])).elapsed_s)
        perf_s.append(lab.measure(lab.under_perf(["true"], stacks=True)).elapsed_s)
    yield against_limit("`sonde collect hotspots -- true`", milliseconds, median(sonde_s), 0.030,
                        f"perf record: {milliseconds(median(perf_s))}")
