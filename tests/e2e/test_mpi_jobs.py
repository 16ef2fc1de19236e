"""A job's ranks under Sonde: one directory, one summary, and no harm to the job."""

import json
import os
import re
import shutil
import signal
import time

import pytest

import harness
from mpi_jobs import EACH_MPI, MPICH, OPEN_MPI

each_mpi = pytest.mark.parametrize("mpi", EACH_MPI, ids=str)
FINE = ("--knob", "sampling-interval=0.25")


def summaries_in(process):
    return len(re.findall(r"^Result  ", process.stderr, re.M))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def whole_result(ranks):
    return [*(f"journal-{rank}" for rank in range(ranks)), "manifest", "result.db"]


def summary_of(sonde, directory):
    return json.loads(sonde.run("report", "summary", "-r", directory, "--format", "json").stdout)


def step(rank, size, job=7):
    """What srun gives to a task."""
    return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank,
            "SLURM_STEP_NUM_TASKS": size}


def start_rank(sonde, rank, size, *words, job=7):
    return sonde.start(sonde.binary, "collect", "hotspots", *words, env=step(rank, size, job))


def run_ranks(sonde, ranks, size, *words):
    started = [start_rank(sonde, rank, size, *words) for rank in ranks]
    return [sonde.finish(process, check=False) for process in started]


def start_waiting_rank(sonde, rank, size, *options):
    """It has begun to record, and its program ends with its input."""
    process = sonde.start(sonde.binary, "collect", "hotspots", *options, "--", "sh", "-c",
                          "echo; exec cat", env=step(rank, size), stdin=-1)
    process.stdout.readline()
    return process


@pytest.fixture(scope="module")
def uneven(build):
    return OPEN_MPI.build(build, "uneven_ranks.c")


@pytest.fixture(scope="module")
def job(module_sonde, uneven):
    return OPEN_MPI.collect(module_sonde, 3, uneven, options=FINE)


def test_one_result_and_one_summary(job):
    assert names_in(job.directory) == whole_result(3)
    assert summaries_in(job) == 1 and re.search(r"^Ranks +3 on ", job.stderr, re.M)
    summary = job.summary()
    assert (summary["ranks"], summary["hosts"]) == (3, [os.uname().nodename])
    assert re.search(r"^Threads +\d+ in 3 processes", job.stderr, re.M)
    assert summary["cpus"] <= len(os.sched_getaffinity(0))
    assert not [note for note in summary["notes"] if note.startswith("Rank")]


def test_the_timeline_names_the_ranks(job):
    chart = job.sonde.run("report", "timeline", "-r", job.directory).stdout
    assert set(re.findall(r"^Rank (\d): uneven", chart, re.M)) == {"0", "1", "2"}


@pytest.mark.real_program
def test_advice_to_collect_again_keeps_the_launcher(sonde):
    advice = MPICH.collect(sonde, 2, "sleep", "0.5").summary()["advice"]
    assert "mpirun -np 2 sonde collect threading -- sleep 0.5" in [item["next"] for item in advice]
    script = " ".join(map(str, MPICH.command(2, "sleep", "0.5")))
    advice = sonde.collect("sh", "-c", script).summary()["advice"]
    assert f"sonde collect threading -- sh -c '{script}'" in [item["next"] for item in advice]


def time_by_rank(run, function, *options):
    rows = run.report("hotspots", "--group-by", "rank,function", *options)
    return {int(row["Rank"]): float(row["CPU Time"]) for row in rows if row["Function"] == function}


def test_each_rank_has_its_own_time(job):
    truth = {rank: job.truth[f"everywhere.{rank}"] for rank in range(3)}
    assert time_by_rank(job, "everywhere") == pytest.approx(truth, rel=0.25)
    assert set(time_by_rank(job, "everywhere", "--filter", "rank=0,2")) == {0, 2}
    assert set(time_by_rank(job, "everywhere", "--filter", "rank!=1-2")) == {0}
    assert [row["Host"] for row in job.report("hotspots", "--group-by", "host")] == \
        [os.uname().nodename]


@pytest.mark.parametrize("function", ["everywhere", "in_rank_one"])
@pytest.mark.parametrize("ranks", [(0, 1, 2), (0, 1)])
def test_the_spread_over_ranks(job, function, ranks):
    times = [time_by_rank(job, function).get(rank, 0) for rank in ranks]
    rows = job.report("hotspots", "--filter", f"rank=0-{ranks[-1]}")
    [row] = [row for row in rows if row["Function"] == function]
    shown = [float(row[f"Rank {name}"]) for name in ("Minimum", "Mean", "Maximum")]
    assert shown == pytest.approx([min(times), sum(times) / len(times), max(times)], abs=1e-5)
    assert int(row["Busiest Rank"]) == times.index(max(times))


def test_no_journal_is_overwritten_by_a_report(job):
    done = job.sonde.run("report", "hotspots", "-r", job.directory, "-o",
                         job.directory / "journal-2", check=False)
    assert "is part of a result" in done.stderr


def test_missing_and_damaged_parts_are_named(job, sonde):
    copy = harness.give_to_user(shutil.copytree(job.directory, sonde.cwd / "copy"))
    for name in ("result.db", "journal-0"):
        (copy / name).unlink()
    os.truncate(copy / "journal-2", (copy / "journal-2").stat().st_size - 10)
    summary = summary_of(sonde, copy)
    assert (summary["ranks"], summary["job_size"]) == (2, 3)
    notes = "\n".join(summary["notes"])
    assert "Rank 0: missing" in notes and "Rank 2: the journal ends early" in notes


def test_unreadable_parts_are_named(job, sonde):
    copy = harness.give_to_user(shutil.copytree(job.directory, sonde.cwd / "copy"))
    (copy / "result.db").unlink()
    for name in ("journal-0", "journal-2"):
        (copy / name).chmod(0)
    notes = "\n".join(summary_of(sonde, copy)["notes"])
    assert "Rank 0: missing" in notes and "Rank 2: the journal cannot be read" in notes


@each_mpi
def test_two_jobs_at_once_do_not_mix(sonde, mpi):
    sizes = {"true": 5, "echo": 3}
    started = [sonde.start(*mpi.command(size, sonde.binary, "collect", "hotspots", "--", program),
                           env=mpi.env) for program, size in sizes.items()]
    assert all(summaries_in(sonde.finish(process)) >= 1 for process in started)
    found = {summary_of(sonde, name)["command"]: names_in(sonde.cwd / name)
             for name in ("r000hs", "r001hs")}
    assert found == {program: whole_result(size) for program, size in sizes.items()}


@pytest.mark.real_program
def test_a_repeated_key_gets_the_next_directory(sonde):
    for rank in (0, 0, 1, 1):
        other = start_rank(sonde, rank, 2, "-q", "-r", "a/run@@", "--", "true")
        sonde.finish(other)
    assert names_in(sonde.cwd / "a") == ["run00", "run01"]
    for name in ("run00", "run01"):
        assert names_in(sonde.cwd / "a" / name) == whole_result(2)
        assert summary_of(sonde, f"a/{name}")["ranks"] == 2


def test_an_abandoned_result_is_not_joined(sonde):
    rank = start_waiting_rank(sonde, 0, 2)
    os.killpg(rank.pid, signal.SIGKILL)
    sonde.finish(rank, check=False)
    for path in (sonde.cwd / "r000hs").iterdir():
        os.utime(path, (time.time() - 3600,) * 2)
    run_ranks(sonde, [1, 0], 2, "--", "true")
    assert not (sonde.cwd / "r000hs/journal-1").exists()
    assert summary_of(sonde, "r001hs")["ranks"] == 2


def test_the_job_runs_although_its_result_exists(sonde):
    run_ranks(sonde, [0, 1], 2, "-r", "taken", "--", "true")
    before = {path: path.read_bytes() for path in (sonde.cwd / "taken").glob("journal-*")}
    ranks = run_ranks(sonde, [0, 1], 2, "-r", "taken", "--", "sh", "-c", "echo ran; exit 3")
    assert [(rank.stdout, rank.returncode) for rank in ranks] == [("ran\n", 3)] * 2
    assert "taken already exists" in "".join(rank.stderr for rank in ranks)
    assert before == {path: path.read_bytes() for path in before}


def test_a_collector_that_cannot_start_leaves_the_program_as_it_was(sonde):
    words = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; echo $LD_PRELOAD"]
    job = MPICH.collect(sonde, 3, *words, options=("--sampler", "perf"), deny_perf=True)
    assert sorted(job.stdout.split()) == sorted(MPICH.execute(sonde, 3, *words).stdout.split())
    [line] = job.stderr.splitlines()
    assert line.endswith("The program runs unprofiled") and not job.directory.exists()


def test_a_missing_program_leaves_no_directory(sonde):
    [rank] = run_ranks(sonde, [0], 2, "--", "no-such-program")
    assert rank.returncode == 127 and not names_in(sonde.cwd)


def test_a_notice_is_printed_once(sonde):
    job = MPICH.collect(sonde, 4, "true", deny_perf=True)
    assert job.stderr.count("sampling with the timer") == 1


@pytest.mark.parametrize("environment", [
    {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_NTASKS": 4},
    {**step(0, 4), "SLURM_STEP_ID": 4294967290}, {**step(0, 4), "SLURM_PTY_PORT": 1234},
    step(4, 4), step("x", 4), {"PMI_RANK": 1, "PMI_SIZE": 4},
], ids=["batch", "interactive", "terminal", "beyond", "text", "no-proxy"])
def test_what_is_no_job(sonde, environment):
    run = sonde.collect("true", env=environment)
    assert names_in(run.directory) == whole_result(1) and run.summary()["job_size"] == 1


def test_sonde_within_a_rank_is_no_rank(sonde):
    MPICH.collect(sonde, 2, sonde.binary, "collect", "hotspots", "-r", "inner@", "--", "true",
                  options=("--no-follow-child", "--sampler", "perf"))
    assert [summary_of(sonde, f"inner{number}")["job_size"] for number in (0, 1)] == [1, 1]


@pytest.mark.real_program
def test_only_some_ranks_under_sonde(sonde, uneven):
    done = OPEN_MPI.execute(sonde, 2, uneven, ":", "-n", 1, sonde.binary, "collect", "hotspots",
                            "--", uneven, ":", "-n", 1, uneven)
    assert summaries_in(done) == 1 and "Ranks 0-1,3: missing" in done.stderr


def test_only_some_ranks_are_sampled(sonde, uneven):
    job = OPEN_MPI.collect(sonde, 3, uneven, analysis="threading", options=("--ranks", "1"))
    assert [row["Rank"] for row in job.report("hotspots", "--group-by", "rank")] == ["1"]
    assert job.summary()["ranks"] == 3 and "Ranks 0,2: not sampled" in job.stderr
    calls = {row["Function"]: int(row["Calls"]) for row in job.report("mpi-functions")}
    assert calls["MPI_Barrier"] == 3


@pytest.mark.parametrize("ranks, message", [("0", "mpirun"), ("3-1", "0-3,8"), ("1,", "0-3,8")])
def test_wrong_use_of_ranks(sonde, ranks, message):
    done = sonde.run("collect", "hotspots", "--ranks", ranks, "--", "true", check=False)
    assert done.returncode == 125 and message in done.stderr and not names_in(sonde.cwd)


def test_a_running_job_takes_commands_and_is_not_saved(sonde):
    ranks = [start_waiting_rank(sonde, rank, 3, "-r", "live") for rank in range(3)]
    try:
        assert "3 of 3 ranks" in sonde.run("command", "pause", "-r", "live").stdout
        assert sonde.finish(ranks[0], input="").stderr == ""
        assert "2 of 3 ranks" in sonde.run("command", "status", "-r", "live").stdout
        summary = summary_of(sonde, "live")
        assert "Ranks 1-2: the collection is still running" in "".join(summary["notes"])
        assert [mark["kind"] for mark in summary["marks"]] == ["pause"] * 3
        assert "still being collected" in sonde.run("finalize", "-r", "live", check=False).stderr
        assert not (sonde.cwd / "live/result.db").exists()
    finally:
        ended = [sonde.finish(rank, input="") for rank in ranks[1:]]
    assert list(map(summaries_in, ended)) == [0, 1]


def test_ranks_that_die_are_named(sonde):
    victim, survivor = (start_waiting_rank(sonde, rank, 4, "-r", "dead") for rank in (1, 0))
    os.killpg(victim.pid, signal.SIGKILL)
    sonde.finish(victim, check=False)
    run_ranks(sonde, [2, 3], 4, "-r", "dead", "--", "sh", "-c", "kill -SEGV $$")
    sonde.finish(survivor, input="")
    notes = "\n".join(summary_of(sonde, "dead")["notes"])
    assert "Rank 1: the journal ends early" in notes
    assert "Ranks 2-3: ended with status 139, as by signal 11" in notes


@each_mpi
def test_sonde_before_the_launcher(sonde, build, mpi):
    run = mpi.collect_launcher(sonde, 2, mpi.build(build, "uneven_ranks.c"), options=FINE)
    assert set(time_by_rank(run, "everywhere")) == {0, 1}
    assert run.summary()["ranks"] == 2 and "for all ranks on all hosts" in run.stderr


def test_concurrency_is_that_of_the_whole_job(sonde, uneven):
    job = OPEN_MPI.collect(sonde, 3, uneven, analysis="threading")
    summary = job.summary()
    histogram = summary["concurrency"]["histogram_s"]
    assert sum(histogram) <= summary["elapsed_s"] * 1.001
    worked = sum(count * seconds for count, seconds in enumerate(histogram))
    assert worked >= 0.8 * sum(job.truth.values())


@pytest.mark.alone
def test_pinned_ranks_share_little_locked_memory(sonde, uneven):
    sonde.require_perf()
    cpu = min(os.sched_getaffinity(0))
    done = OPEN_MPI.execute(sonde, 4, "taskset", "-c", cpu, "prlimit", "--memlock=65536",
                            sonde.binary, "collect", "hotspots", "--", uneven)
    run = harness.Run(sonde, "r000hs", done)
    assert set(time_by_rank(run, "everywhere")) == {0, 1, 2, 3}
    assert run.summary()["cpus"] == 1


@pytest.mark.real_program
def test_pinned_ranks_keep_their_cores(sonde, build):
    """A collector with a long task would be given as much of the core as its rank."""
    cpu = min(os.sched_getaffinity(0))
    done = MPICH.execute(sonde, 2, "taskset", "-c", cpu, sonde.binary, "collect", "trace", "--",
                         MPICH.build(build, "mpi_pinned.c"))
    shares = harness.Run(sonde, "r000mt", done).truth.values()
    assert len(shares) == 2 and all(0 < share < 0.25 for share in shares)


@pytest.fixture(scope="module")
def unfinalized(module_sonde, build):
    return OPEN_MPI.collect(module_sonde, 4, OPEN_MPI.build(build, "ring.c"), 50, 1,
                            analysis="trace", options=("--finalization-mode", "deferred"))


def finalized_copy(sonde, run, name, finalize):
    """What `finalize` prints for a copy of the run, and all that the copy then holds."""
    copy = harness.give_to_user(shutil.copytree(run.directory, sonde.cwd / name))
    told = finalize(copy).stderr
    assert names_in(copy) == whole_result(4)
    return told, (sonde.run("export", "trace-json", "-r", copy).stdout,
                  sonde.run("report", "mpi-waits", "-r", copy, "--format", "csv").stdout)


def test_ranks_share_the_finalizing(sonde, unfinalized):
    def helpers_first(copy):
        (copy / "job").mkdir()
        harness.give_to_user(copy / "job")
        return [sonde.run("finalize", "-r", copy, env=step(rank, 3)) for rank in (2, 1, 0)][-1]

    assert unfinalized.stderr.count("recorded in") == 1
    _, plain = finalized_copy(sonde, unfinalized, "plain",
                              lambda copy: sonde.run("finalize", "-r", copy))
    assert "Late Sender" in plain[1]
    told, shared = finalized_copy(sonde, unfinalized, "shared", helpers_first)
    assert "other ranks prepared 2 of its 4 traces" in told and shared == plain
    told, launched = finalized_copy(
        sonde, unfinalized, "launched",
        lambda copy: MPICH.execute(sonde, 4, sonde.binary, "finalize", "-r", copy))
    assert told.count("finalized") == 1 and launched == plain
