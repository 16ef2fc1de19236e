"""What annotations cost the program, and ten million tasks from the first call to the report."""

import json
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab
from bench.table import Row, against_limit, milliseconds, nanoseconds, size


def pair_s(lab: Lab, command: list[str]) -> float:
    return float(lab.run(command).split()[1]) / 1e9


def run(lab: Lab) -> Iterator[Row]:
    count = 1_000_000 if lab.quick else 10_000_000
    tasks, pauses = ["annotate", "tasks", str(count)], ["annotate", "pauses", str(count)]
    bare_s, pause_s, task_s, report_s, missing = [], [], [], [], 0
    for _ in range(lab.rounds(7)):
        bare_s.append(pair_s(lab, tasks) / 2)
        pause_s.append(pair_s(lab, lab.under_sonde(pauses)))
        task_s.append(pair_s(lab, lab.under_sonde(tasks)))
        report = ["sonde", "report", "tasks", "-r", str(lab.result), "--format", "json"]
        missing += count - sum(row["Task Count"] for row in json.loads(lab.run(report)))
        report_s.append(lab.measure(report).elapsed_s)
    yield against_limit("A task's begin and end", nanoseconds, median(task_s), 40e-9)
    yield against_limit("A pause and resume", nanoseconds, median(pause_s), 100e-9)
    yield against_limit("A call when not profiled", nanoseconds, median(bare_s), 1e-9)
    yield against_limit(f"Tasks lost, in {len(task_s)} runs of {count:,}", "{:.0f}".format,
                        missing, 0)
    yield against_limit(f"`report tasks`, {count:,} tasks", milliseconds, median(report_s), 1,
                        f"the result: {size(lab.result_bytes())}")
