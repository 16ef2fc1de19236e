"""Whatever is killed or runs out, the program is unharmed and what was written opens."""

import json
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from live import Collection, cpu_at, sampled_s, state, wait_until

KILLS = 100
AT_ONCE = 8


def kill_and_check(sonde, phases, deny_perf, victim, delay_s):
    with Collection(sonde, phases, 60, deny_perf=deny_perf) as live:
        pid = live.program_pid()
        began = time.monotonic()
        time.sleep(delay_s)
        killed = time.monotonic()
        if victim == "both":
            os.killpg(live.process.pid, signal.SIGKILL)
        else:
            os.kill(pid if victim == "program" else live.process.pid, signal.SIGKILL)
        run = live.finish(status=128 + signal.SIGKILL if victim == "program" else -signal.SIGKILL)
        if victim == "collector":
            live.await_work(0.02)
            os.kill(pid, signal.SIGTERM)
            wait_until(lambda: not state(pid), "the program has ended")
            assert "truth terminated 1" in live.output()
    summary = run.summary()
    assert summary["quality"]["ended_cleanly"] == (victim == "program")
    assert summary["elapsed_s"] >= killed - began - 1
    due_s = cpu_at(run.stdout, killed - 1)
    assert summary["cpu_s"] >= due_s - 0.01
    assert sampled_s(summary) >= due_s / 2 - 0.02


@pytest.mark.parametrize("part", [slice(16), slice(16, None)], ids=["first", "rest"])
def test_sigkill_at_random_moments_loses_at_most_a_second(sonde, build, deny_perf, part):
    chance = random.Random(20261225)
    plans = [(("program", "collector", "both")[number % 3],
              chance.uniform(1.1, 2) if number % 5 == 0 else chance.uniform(0, 0.3))
             for number in range(KILLS)]
    phases = build("phases.c")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(lambda plan: kill_and_check(sonde, phases, deny_perf, *plan), plans[part]))


def check_cut_short(sonde, done):
    assert harness.parse_truth(done.stdout)["terminated"] == 0
    assert "the program goes on" in done.stderr
    # The commands around the program may well take more time than it does.
    summary = json.loads(sonde.run("report", "-r", "result", "--format", "json",
                                   "--filter", "process=phases").stdout)
    assert summary["samples"] > 0 and summary["hotspots"][0]["function"] == "after"
    assert summary["notes"]


def test_a_full_disk(sonde, build, deny_perf):
    """The program fills the disk itself, and then works until the journal's last page is full."""
    if not deny_perf:
        sonde.require_perf()
    disk = sonde.cwd / "disk"
    disk.mkdir()
    mount = "mount -t tmpfs -o size=256k none disk"
    if sonde.execute("unshare", "-Urm", "sh", "-c", mount, check=False).returncode:
        pytest.skip("an ordinary user may not mount a tmpfs in a namespace of their own")
    work = f"""{build("phases.c")} 0.3; "$0" command mark -r disk/result --label written
               cat /dev/zero >disk/filler
               until grep -q 'goes on' errors; do
                   {build("phases.c")} 0.05; "$0" command mark -r disk/result --label {"x" * 900}
               done"""
    denier = [sonde.perf_denier] if deny_perf else []
    done = sonde.execute("unshare", "-Urm", "sh", "-c",
                         f'{mount} && "$@" 2>errors && cat errors >&2 && cp -r disk/result .', "sh",
                         *denier, sonde.binary, "collect", "hotspots", "-r", "disk/result", "--",
                         "sh", "-c", work, sonde.binary)
    assert "No space left" in done.stderr
    check_cut_short(sonde, done)


def test_a_limit_on_file_size(sonde, build, deny_perf):
    with Collection(sonde, build("phases.c"), 60, deny_perf=deny_perf) as live:
        pid = live.program_pid()
        live.await_work(0.1)
        live.await_samples()
        size = (live.directory / "journal-0").stat().st_size
        sonde.execute("prlimit", "--pid", live.process.pid, f"--fsize={size + 10}")
        wait_until(lambda: "the program goes on" in live.errors(), "a write has failed")
        live.await_work(0.05)
        os.kill(pid, signal.SIGTERM)
        run = live.finish(status=7)
    assert run.total("after") > 0 and not run.summary()["quality"]["ended_cleanly"]


def test_finalizing_removes_what_a_killed_save_left(sonde):
    run = sonde.collect("true")
    stale = run.directory / f"result.db.{2**31 - 1}.part"
    kept = [run.directory / f"result.db.{os.getpid()}.part", run.directory / "result.db.copy"]
    for path in (stale, *kept):
        path.touch()
    sonde.run("finalize", "-r", run.directory)
    assert not stale.exists() and all(path.exists() for path in kept)
