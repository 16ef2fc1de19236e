"""A generated job of 1,024 ranks and 100 million events, and one with a tenth of the events."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from bench.lab import Lab, Observation
from bench.table import Row, milliseconds, size, verdict

RANKS = 1024
GROWTH = 10
LIMITS = {"messages": (2.0, 1e9), "mpi-waits": (30.0, 1e9)}


@dataclass
class Job:
    files: int
    journal_bytes: int
    database_bytes: int
    runs: dict[str, Observation]


def measure(lab: Lab, events: int, skew_s: int = 0) -> Job:
    directory = lab.folder / "generated-job"
    lab.run(["generate_trace", str(directory), str(RANKS), str(events), str(skew_s)])
    runs = {"finalize": lab.measure(["sonde", "finalize", "-r", str(directory)])}
    for report in () if skew_s else LIMITS:
        runs[report] = lab.measure(["sonde", "report", report, "-r", str(directory)])
    job = Job(len(list(directory.iterdir())),
              sum(path.stat().st_size for path in directory.glob("journal-*")),
              (directory / "result.db").stat().st_size, runs)
    shutil.rmtree(directory)
    return job


def cost(run: Observation) -> str:
    return f"{milliseconds(run.elapsed_s)}, {size(run.peak_resident_bytes)}"


def run(lab: Lab) -> Iterator[Row]:
    events = 1_000_000 if lab.quick else 100_000_000
    large, small = measure(lab, events), measure(lab, events // GROWTH)
    job = f"{RANKS:,} ranks, {events:,} events"
    for name, big in large.runs.items():
        little = small.runs[name]
        growth = (big.elapsed_s / little.elapsed_s,
                  big.peak_resident_bytes / little.peak_resident_bytes)
        row = Row(f"`{'report ' if name in LIMITS else ''}{name}`, {job}", cost(big),
                  f"a tenth as many: {cost(little)}", "{:.1f}, {:.1f}".format(*growth))
        if name in LIMITS:
            limit_s, limit_bytes = LIMITS[name]
            row.target = f"≤ {limit_s:g} s, {size(limit_bytes)}; ratios ≤ {GROWTH}"
            row.verdict = verdict(big.elapsed_s <= limit_s and max(growth) <= GROWTH
                                  and big.peak_resident_bytes <= limit_bytes)
        yield row
    skewed = measure(lab, events // GROWTH, skew_s=3000)
    yield Row(f"`finalize` with skewed clocks, {events // GROWTH:,} events",
              cost(skewed.runs["finalize"]), f"without skew: {cost(small.runs['finalize'])}")
    yield Row(f"Result of {job}", f"{large.files:,} files; journals {size(large.journal_bytes)}, "
                                  f"result.db {size(large.database_bytes)}")
