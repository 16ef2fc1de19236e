"""The reports mpi-waits and mpi-pending, on real jobs."""

import re
from itertools import pairwise

import pytest

from harness import Run
from mpi_checks import events_of
from mpi_jobs import EACH_MPI, OPEN_MPI

PATTERNS = {
    "late_sender": ("Late Sender", "MPI_Recv"),
    "late_receiver": ("Late Receiver", "MPI_Ssend"),
    "barrier": ("Wait at Barrier", "MPI_Barrier"),
    "all_to_all": ("Wait at NxN", "MPI_Allreduce"),
    "broadcast": ("Late Broadcast", "MPI_Bcast"),
    "reduce": ("Early Reduce", "MPI_Reduce"),
    "wait_for_two": ("Late Sender", "MPI_Waitall"),
}
ROUNDS, WORK_S = 4, 0.03


@pytest.fixture(scope="module", params=EACH_MPI, ids=str)
def job(request, module_sonde, build):
    mpi = request.param
    return mpi.collect(module_sonde, 2, mpi.build(build, "mpi_patterns.c"), analysis="trace")


def waits(job, *options):
    return job.report("mpi-waits", *options)


def total(rows):
    return sum(float(row["Wait Time"]) for row in rows)


def traced_waits(job, function):
    """For each round, by how much rank 1 entered its last call after rank 0."""
    events = events_of(job)
    entries = [[call["begin"] for call, following
                in pairwise(event for event in events if event["rank"] == rank)
                if following["function"] == "MPI_Allgather"] for rank in (0, 1)]
    delays = [max(late - early, 0) / 1e9 for early, late in zip(*entries, strict=True)]
    return delays[list(PATTERNS).index(function) * ROUNDS:][:ROUNDS]


@pytest.mark.parametrize("function", PATTERNS)
def test_pattern_has_its_time_place_and_culprit(job, function):
    [row] = [row for row in waits(job) if row["Function"] == function and row["Rank"] == "0"]
    assert (row["Pattern"], row["MPI Function"]) == PATTERNS[function]
    assert (row["Culprit Rank"], row["Culprit Function"]) == ("1", f"work_before_{function}")
    assert row["Source Location"].startswith("mpi_patterns.c:")
    assert 1 <= int(row["Wait Count"]) <= 4
    traced = traced_waits(job, function)
    assert float(row["Wait Time"]) == pytest.approx(sum(traced), abs=1e-4)
    # In one round, a rank may lose its CPU between reading the clock and entering the call.
    errors = [abs(wait - job.truth[f"{function}.{index}"]) for index, wait in enumerate(traced)]
    assert sorted(errors)[ROUNDS - 2] <= 0.05 * WORK_S


def test_everything_is_matched(job, module_sonde):
    process = module_sonde.run("report", "mpi-waits", "-r", job.directory, "--format", "csv")
    assert process.stderr == ""
    assert job.report("mpi-pending") == []


def test_patterns_are_legible_in_a_narrow_terminal(job):
    text = job.sonde.run("report", "mpi-waits", "-r", job.directory, env={"COLUMNS": 100}).stdout
    assert all(re.search(rf"%.*{pattern} +0 ", text) for pattern, _ in PATTERNS.values())


def test_filters_sorting_and_limit(job):
    rows = waits(job)
    assert waits(job, "--filter", "rank=0") == [row for row in rows if row["Rank"] == "0"]
    assert {row["Function"] for row in waits(job, "--filter", "function=barrier")} == {"barrier"}
    assert waits(job, "--limit", "2") == rows[:2]
    patterns = [row["Pattern"] for row in waits(job, "--sort-asc", "Pattern")]
    assert patterns == sorted(row["Pattern"] for row in rows)


def test_time_filters_share_out_the_waits(job):
    cut = f"{job.summary()['elapsed_s'] * 0.6:.3f}"
    halves = waits(job, "--time-filter", f":{cut}") + waits(job, "--time-filter", f"{cut}:")
    assert total(halves) == pytest.approx(total(waits(job)), abs=1e-4)


def test_a_pause_of_one_rank_is_stated(sonde, build):
    job = OPEN_MPI.collect(sonde, 2, OPEN_MPI.build(build, "mpi_patterns.c"), "pause",
                           analysis="trace")
    warning = sonde.run("report", "mpi-waits", "-r", job.directory, "--format", "csv").stderr
    assert "not seen to be sent: 1." in warning and "follow a pause" in warning
    assert ".." not in job.sonde.run("report", "mpi-waits", "-r", job.directory).stdout


@pytest.mark.parametrize("analysis", [
    "trace", pytest.param("threading", marks=pytest.mark.real_program)])
def test_a_hung_job_shows_where_each_rank_stood(sonde, build, analysis):
    job = OPEN_MPI.collect(sonde, 2, OPEN_MPI.build(build, "mpi_patterns.c"), "hang",
                           analysis=analysis, check=False)
    assert job.returncode != 0
    columns = ("State", "Rank", "MPI Function", "Peer", "Tag", "Function")
    wanted = [("In call", "0", "MPI_Recv", "1", "20", "hang"),
              ("In call", "1", "MPI_Recv", "0", "21", "hang")]
    if analysis == "trace":
        wanted += [("Not received", "0", "MPI_Send", "1", "11", "hang"),
                   ("Nothing came", "1", "MPI_Irecv", "0", "12", "hang")]
    else:
        report = sonde.run("report", "mpi-waits", "-r", job.directory, "--format", "csv")
        assert "sonde collect trace" in report.stderr
    assert [tuple(row[name] for name in columns) for row in job.report("mpi-pending")] == wanted
    summary = sonde.run("report", "summary", "-r", job.directory, env={"COLUMNS": 200}).stdout
    assert re.search(r"Rank 0 had been in MPI_Recv for \S+ s, waiting for rank 1 with tag 20, in "
                     r"hang at mpi_patterns.c:", summary)
    assert findings(job)[0] == "The job may have hung"
    assert "Communication is costly" not in findings(job)


def findings(job):
    return [advice["finding"] for advice in job.summary()["advice"]]


@pytest.mark.real_program
def test_a_crash_is_not_taken_for_a_hang(sonde, build):
    job = OPEN_MPI.collect(sonde, 2, OPEN_MPI.build(build, "mpi_patterns.c"), "crash",
                           analysis="trace", check=False)
    assert "The job may have hung" not in findings(job)
    assert job.summary()["advice"][0]["evidence"].startswith(
        "rank 1 ended by signal 6, and rank 0 had been in MPI_Barrier")


@pytest.mark.real_program
def test_messages_with_an_untraced_rank_are_not_called_lost(sonde, build):
    ring = (OPEN_MPI.build(build, "ring.c"), 5, 0)
    done = OPEN_MPI.execute(sonde, 1, *ring, ":", "-n", 2, sonde.binary, "collect", "trace", "--",
                            *ring)
    assert [(row["State"], row["Rank"], row["Peer"], row["Count"])
            for row in Run(sonde, "r000mt", done).report("mpi-pending")] == \
        [("Peer missing", "1", "0", "5"), ("Peer missing", "2", "0", "5")]
