"""Attaching sees every thread, and leaves the program as it found it."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

import harness
from live import Collection, cpu_at, end_group, state, wait_until


@pytest.fixture
def program(sonde, build):
    """Its name is no other process's, and longer than the kernel keeps."""
    return Path(shutil.copy(build("service.c", "-pthread"), sonde.cwd / f"s{uuid.uuid4().hex}"))


@contextlib.contextmanager
def serving(sonde, *command):
    process = sonde.start(*command, stdin=subprocess.PIPE)
    try:
        assert process.stdout.readline().startswith("truth pid")
        yield process
    finally:
        end_group(process)


@pytest.fixture
def service(sonde, program):
    with serving(sonde, program) as process:
        yield process


def run_new_thread(service):
    service.stdin.write("t")
    service.stdin.flush()
    assert service.stdout.readline() == "done\n"


def check_unharmed(sonde, service):
    run_new_thread(service)
    assert harness.parse_truth(sonde.finish(service, input="q").stdout) == {"disturbances": 0}


@pytest.mark.parametrize("by, ending", [("pid", "stop"), ("name", "SIGINT"), ("path", "SIGTERM")])
def test_old_and_new_threads_are_seen(sonde, program, service, by, ending):
    target = {"pid": ("--target-pid", service.pid), "name": ("--target-process", program.name),
              "path": ("--target-process", program)}[by]
    with Collection(sonde, *target) as live:
        live.await_attach()
        run_new_thread(service)
        if ending == "stop":
            live.command("stop")
        else:
            live.process.send_signal(getattr(signal, ending))
        run = live.finish()
    check_unharmed(sonde, service)
    assert run.total("new_thread") == pytest.approx(0.1, abs=0.02)
    rows = run.report("hotspots", "--group-by", "thread", "--filter", "function=old_thread")
    assert len(rows) == 2
    summary = run.summary()
    assert (summary["attached_pid"], summary["exit_status"]) == (service.pid, None)
    assert summary["threads"] == 4 and summary["quality"]["ended_cleanly"]
    assert 0.8 < summary["quality"]["attributed_cpu_fraction"] < 1.1
    assert f"to process {service.pid}" in run.stderr


def test_a_window_counts_from_the_attach_and_only_detaches(sonde, service):
    with Collection(sonde, "--target-pid", service.pid, "--resume-after", 0.2, "-d", 0.5) as live:
        run = live.finish()
    check_unharmed(sonde, service)
    assert run.summary()["paused_s"] >= 0.2 and run.summary()["elapsed_s"] >= 0.5
    assert run.total("old_thread") > 0 and not run.folded("--time-filter", ":0.199")


def test_a_stopped_program_stays_stopped(sonde, service):
    service.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, service.pid, os.WSTOPPED)
    with Collection(sonde, "--target-pid", service.pid, "-d", 0.1) as live:
        assert live.finish().summary()["samples"] == 0
    assert state(service.pid) == "T"
    with Collection(sonde, "--target-pid", service.pid) as live:
        live.await_attach()
        assert state(service.pid) == "T"
        service.send_signal(signal.SIGCONT)
        check_unharmed(sonde, service)
        assert live.finish().total("new_thread") == pytest.approx(0.1, abs=0.02)


def test_a_process_whose_first_thread_has_ended(sonde, program, service):
    service.stdin.write("x")
    service.stdin.flush()
    wait_until(lambda: not state(service.pid), "the first thread has ended")
    with Collection(sonde, "--target-pid", service.pid, "-d", 0.3) as live:
        run = live.finish()
    assert run.total("old_thread") > 0 and run.summary()["command"] == program.name[:15]


def test_the_collection_ends_with_the_target(sonde, service):
    with Collection(sonde, "--target-pid", service.pid) as live:
        live.await_attach()
        run_new_thread(service)
        end_group(service)
        run = live.finish()
    assert run.summary()["quality"]["ended_cleanly"] and run.summary()["cpu_s"] >= 0.1
    assert "new_thread" in run.stderr


@pytest.mark.parametrize("options", [(), ("--no-follow-child",)])
def test_a_childs_time_before_the_attach_is_not_counted(sonde, build, options):
    log = sonde.cwd / "log"
    shell = sonde.start("sh", "-c", f"{build('phases.c')} 60 >log; sleep 0.2")
    try:
        wait_until(lambda: log.exists() and cpu_at(log.read_text(), time.monotonic()) > 0.3,
                   "the child has worked")
        before_s = cpu_at(log.read_text(), time.monotonic())
        with Collection(sonde, "--target-pid", shell.pid, *options) as live:
            live.await_attach()
            goal_s = cpu_at(log.read_text(), time.monotonic()) + 0.1
            wait_until(lambda: cpu_at(log.read_text(), time.monotonic()) > goal_s, "it works on")
            os.kill(int(harness.parse_truth(log.read_text())["pid"]), signal.SIGTERM)
            run = live.finish()
    finally:
        end_group(shell)
    assert run.summary()["cpu_s"] < cpu_at(log.read_text(), time.monotonic()) - before_s + 0.05
    assert (run.total("after") > 0.05) == (not options)


def test_nohup_keeps_an_attach_through_a_hangup(sonde, service):
    with Collection(sonde, "--target-pid", service.pid, launcher=["nohup"]) as live:
        live.await_attach()
        live.process.send_signal(signal.SIGHUP)
        run_new_thread(service)
        assert "recording" in live.command("status").stdout


def refusal(sonde, *options, **run_options):
    done = sonde.run("collect", "hotspots", "-r", "refused", *options, check=False, **run_options)
    assert done.returncode == 125 and len(done.stderr.splitlines()) == 1
    assert not (sonde.cwd / "refused").exists()
    return done.stderr


def test_several_matches_are_listed(sonde, program, service):
    with serving(sonde, program, "second") as other:
        message = refusal(sonde, "--target-process", program.name)
    for part in (str(service.pid), str(other.pid), "--target-pid"):
        assert part in message


def test_a_missing_target_is_explained(sonde, program):
    assert "no process is named" in refusal(sonde, "--target-process", program.name)
    message = refusal(sonde, "--target-pid", 2**31 - 1)
    assert "there is no process 2147483647" in message and "ps -u" in message


def test_attaching_without_perf_is_explained(sonde, service):
    message = refusal(sonde, "--target-pid", service.pid, deny_perf=True)
    assert "perf is denied" in message and "started under Sonde" in message
    assert "running process" in refusal(sonde, "--target-pid", service.pid, "--sampler", "timer")
    check_unharmed(sonde, service)
