"""What the tests of annotations share."""

import pytest

from harness import time_tolerance

FAST = ("--knob", "sampling-interval=0.25")


def column(rows, key, title="CPU Time"):
    return {row[key]: float(row[title] or 0) for row in rows}


def counts(run, *options):
    rows = run.report("tasks", "--limit", 1000, *options)
    return {next(iter(row.values())): int(row["Task Count"]) for row in rows}


def about(run, seconds, stretches=1):
    """The CPU time of so many stretches of work."""
    return pytest.approx(seconds, abs=time_tolerance(run, seconds, stretches))


def notes(run):
    return " ".join(run.summary()["notes"])
