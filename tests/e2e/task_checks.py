"""What the tests of annotations share."""

import math

import pytest

from harness import TICK_S

FAST = ("--knob", "sampling-interval=0.25")


def column(rows, key, title="CPU Time"):
    return {row[key]: float(row[title] or 0) for row in rows}


def counts(run, *options):
    rows = run.report("tasks", "--limit", 1000, *options)
    return {next(iter(row.values())): int(row["Task Count"]) for row in rows}


def about(run, seconds, stretches=1):
    """The CPU time of so many stretches of work, each of which may gain or lose a sample.

    Their errors are independent, and three samples for each root of their number are over four
    standard errors. The 5% is for time that the kernel charges to a thread without sampling it.
    """
    period_s = max(TICK_S, 0.001) if run.perf_denied else 0.001
    return pytest.approx(seconds, abs=3 * period_s * math.sqrt(stretches) + 0.05 * seconds)


def notes(run):
    return " ".join(run.summary()["notes"])
