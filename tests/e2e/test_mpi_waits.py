"""The reports mpi-waits and mpi-pending, on real jobs."""

import pytest

from mpi_jobs import IMPLEMENTATIONS, OPEN_MPI

PATTERNS = {
    "late_sender": ("Late Sender", "MPI_Recv"),
    "late_receiver": ("Late Receiver", "MPI_Ssend"),
    "barrier": ("Wait at Barrier", "MPI_Barrier"),
    "all_to_all": ("Wait at NxN", "MPI_Allreduce"),
    "broadcast": ("Late Broadcast", "MPI_Bcast"),
    "reduce": ("Early Reduce", "MPI_Reduce"),
    "wait_for_two": ("Late Sender", "MPI_Waitall"),
}
# A rank may lose its CPU between reading the clock and entering the call.
TIME_SLICE_S = 0.012


@pytest.fixture(scope="module", params=IMPLEMENTATIONS, ids=str)
def job(request, module_sonde, build):
    mpi = request.param
    return mpi.collect(module_sonde, 2, mpi.build(build, "mpi_patterns.c"), analysis="trace")


def waits(job, *options):
    return job.report("mpi-waits", *options)


def total(rows):
    return sum(float(row["Wait Time"]) for row in rows)


@pytest.mark.parametrize("function", PATTERNS)
def test_pattern_has_its_time_place_and_culprit(job, function):
    [row] = [row for row in waits(job) if row["Function"] == function and row["Rank"] == "0"]
    assert (row["Pattern"], row["MPI Function"]) == PATTERNS[function]
    assert (row["Culprit Rank"], row["Culprit Function"]) == ("1", f"work_before_{function}")
    assert row["Source Location"].startswith("mpi_patterns.c:")
    assert 1 <= int(row["Wait Count"]) <= 4
    assert float(row["Wait Time"]) == pytest.approx(job.truth[function], rel=0.05, abs=TIME_SLICE_S)


def test_everything_is_matched(job, module_sonde):
    process = module_sonde.run("report", "mpi-waits", "-r", job.directory, "--format", "csv")
    assert process.stderr == ""
    assert job.report("mpi-pending") == []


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


@pytest.mark.parametrize("analysis", ["trace", "threading"])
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
