"""Time windows, commands and limits: what is recorded, and what becomes of the program."""

import os
import re
import signal

import pytest

from live import Collection, cpu_at, sampled_s, state, ticks, wait_until

WINDOW_TOLERANCE_S = 0.01


@pytest.fixture
def phases(build):
    return build("phases.c")


def journal_size(run):
    return (run.directory / "journal-0").stat().st_size


def window_error_s(sonde, phases, deny_perf):
    run = sonde.collect(phases, 60, 0.2, 0.4, deny_perf=deny_perf,
                        options=("--resume-after", 0.2, "--duration", 0.4))
    summary, start = run.summary(), run.truth["start"]
    inside_s = cpu_at(run.stdout, start + 0.4) - cpu_at(run.stdout, start + 0.2)
    return max(run.total("before"), run.total("after"), abs(summary["cpu_s"] - inside_s),
               abs(run.total("inside") - inside_s) / 2, abs(summary["paused_s"] - 0.2),
               abs(summary["elapsed_s"] - 0.4))


def test_a_window_is_right_by_the_programs_clock(sonde, phases, deny_perf):
    """A busy machine delays some runs; a fault in Sonde would shift them all."""
    errors_s = []
    while len(errors_s) < 12 and min(errors_s, default=1) > WINDOW_TOLERANCE_S:
        errors_s.append(window_error_s(sonde, phases, deny_perf))
    assert min(errors_s) <= WINDOW_TOLERANCE_S


def test_a_long_pause_stores_no_more_than_a_short_one(sonde, phases, deny_perf):
    """The long one starts hundreds of threads and processes meanwhile. Afterwards the program calls
    nothing, since a chance sample in another module would have that stored too."""
    def paused_for(seconds):
        with Collection(sonde, "--start-paused", phases, 60, seconds, 60, "churn",
                        deny_perf=deny_perf) as live:
            wait_until(lambda: "churned" in live.output(), "its threads and children have ended")
            live.command("resume")
            live.await_samples()
            live.command("stop")
            return live.finish()
    short, long = paused_for(0), paused_for(1.5)
    assert long.total("main") > 0 and not long.folded("--time-filter", ":1.499")
    assert re.search(r"^Threads +1$", long.stderr, re.M)
    # A sample with a stack of its own takes under 40 bytes, and the number of samples and of chunks
    # varies.
    assert journal_size(long) <= journal_size(short) + 40 * long.summary()["samples"] + 500


def test_a_run_that_is_never_resumed_says_so(sonde, phases, deny_perf):
    run = sonde.collect(phases, 0.1, options=["--start-paused"], deny_perf=deny_perf)
    assert run.summary()["samples"] == 0 == run.summary()["cpu_s"]
    assert "never resumed" in run.stderr


def test_the_end_of_the_duration_terminates_the_program(sonde, phases, deny_perf):
    run = sonde.collect(phases, 60, options=("--duration", 0.3), deny_perf=deny_perf)
    assert run.truth["terminated"] == 1 and run.summary()["quality"]["ended_cleanly"]


def test_a_program_that_ends_sooner_keeps_its_status(sonde):
    assert sonde.collect("sh", "-c", "exit 3", options=("-d", 60), check=False).returncode == 3


def test_keep_running(sonde, phases, deny_perf):
    with Collection(sonde, "-d", 0.2, "--keep-running", phases, 60, deny_perf=deny_perf) as live:
        live.finish()
        live.await_work(0.05)
        assert state(live.program_pid())


def test_the_five_commands(sonde, phases, deny_perf):
    with Collection(sonde, "--start-paused", phases, 60, deny_perf=deny_perf) as live:
        pid = live.program_pid()
        assert f"paused: process {pid}" in live.command("status").stdout
        assert "resumed at" in live.command("resume").stdout
        assert "already recording" in live.command("resume").stdout
        live.await_work(0.1)
        live.command("mark", "--label", "half \x1b[31mway")
        live.command("pause")
        size = journal_size(live)
        live.await_work(0.3)
        assert journal_size(live) == size
        live.command("resume")
        live.await_work(0.1)
        assert "recording: " in live.command("status").stdout
        live.command("stop")
        run = live.finish()
    marks = run.summary()["marks"]
    assert [mark["kind"] for mark in marks] == ["pause", "resume", "mark", "pause", "resume"]
    assert "mark: half \\x1b[31mway" in run.stderr and run.truth["terminated"] == 1
    times = [mark["time_s"] for mark in marks]
    assert run.summary()["paused_s"] == pytest.approx(times[1] + times[4] - times[3], abs=1e-6)
    assert not run.folded("--time-filter", f"{times[3] + 1e-3:.6f}:{times[4] - 1e-3:.6f}")
    assert 0.19 < run.summary()["cpu_s"] < ticks(run.stdout)[-1][1] - 0.29
    done = live.command("pause", check=False)
    assert done.returncode == 1 and "has ended" in done.stderr and "sonde report" in done.stderr


def test_text_lists_the_first_marks_and_json_all(sonde, phases):
    with Collection(sonde, phases, 60) as live:
        live.program_pid()
        for number in range(12):
            live.command("mark", "--label", f"step {number}")
        live.command("stop")
        run = live.finish()
    assert len(re.findall("mark: step", run.stderr)) == 10 and "and 2 more" in run.stderr
    assert run.summary()["marks"][11]["label"] == "step 11"


def test_the_result_is_closed_while_the_program_takes_its_time_to_end(sonde):
    script = "trap 'echo ending; exec sleep 60' TERM; echo truth pid $$.; sleep 60 & wait"
    with Collection(sonde, "sh", "-c", script) as live:
        live.program_pid()
        live.command("stop")
        wait_until(lambda: "ending" in live.output(), "it has SIGTERM")
        assert "has ended" in live.command("status", check=False).stderr


def test_the_shortest_interval(sonde, phases):
    run = sonde.collect(phases, 0.2, options=("-k", "sampling-interval=0.01"))
    summary = run.summary()
    with open("/proc/sys/kernel/perf_event_max_sample_rate") as rate:
        assert summary["interval_s"] <= 1.06 * max(1e-5, 1 / int(rate.read()))
    assert summary["samples"] > summary["cpu_s"] / 1e-3 and run.total("after") > 0
    # One tick in the kernel would be a large part of so short a run.
    assert sampled_s(summary) - run.self_time("[kernel]") < 1.05 * summary["cpu_s"]


def test_the_data_limit_stops_recording_and_not_the_program(sonde, phases, deny_perf):
    with Collection(sonde, "--data-limit", 0.0001, phases, 60, deny_perf=deny_perf) as live:
        pid = live.program_pid()
        wait_until(lambda: "data limit" in live.command("status").stdout, "the limit is reached")
        assert "--data-limit" in live.command("resume", check=False).stderr
        size = journal_size(live)
        live.await_work(0.3)
        assert journal_size(live) == size
        os.kill(pid, signal.SIGTERM)
        assert "stopped at the data limit" in live.finish(status=7).stderr


@pytest.mark.parametrize("mode", ["full", "fast", "deferred", "none"])
def test_no_finalization_mode_drops_samples(sonde, phases, mode, deny_perf):
    with Collection(sonde, "--finalization-mode", mode, phases, 60, deny_perf=deny_perf) as live:
        live.await_work(0.3)
        live.command("stop")
        run = live.finish()
    assert (run.directory / "result.db").exists() == (mode in ("full", "fast"))
    summary = run.summary()
    assert sampled_s(summary) > 0.2
    (run.directory / "result.db").unlink()
    sonde.run("finalize", "-r", run.directory)
    assert run.summary()["samples"] == summary["samples"]


def test_a_report_during_the_collection(sonde, phases, deny_perf):
    with Collection(sonde, phases, 60, deny_perf=deny_perf) as live:
        early = live.await_samples()
        assert "still running" in early["notes"][0]
        assert not (live.directory / "result.db").exists()
        live.await_work(0.1)
        live.command("stop")
        assert live.finish().summary()["samples"] > early["samples"]


def test_an_interrupt_ends_the_program_and_gives_the_report(sonde, phases, deny_perf):
    with Collection(sonde, phases, 60, deny_perf=deny_perf) as live:
        live.await_work(0.1)
        os.killpg(live.process.pid, signal.SIGINT)
        run = live.finish(status=128 + signal.SIGINT)
    assert "after" in run.stderr and run.summary()["quality"]["ended_cleanly"]


@pytest.mark.parametrize("duration", [2, 5])
def test_a_duration_must_be_after_the_resume(sonde, duration):
    done = sonde.run("collect", "hotspots", "--resume-after", 5, "-d", duration, "true",
                     check=False)
    assert done.returncode == 125 and "both count from the launch" in done.stderr
    assert f"--duration {5 + duration}" in done.stderr
