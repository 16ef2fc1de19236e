"""Which samplers run, and what `sonde doctor` and the summary say about them."""

import re
import shlex
import shutil
import time

import pytest

COARSE_CLOCK = 6
TICK_S = time.clock_getres(COARSE_CLOCK)


def findings(page):
    """For each topic, whether it is well, and all that is said of it."""
    rows = re.findall(r"^(\S) (.{15})(.*(?:\n {17}.*)*)", page, re.M)
    return {topic.strip(): ("Cost:" not in text, text) for _, topic, text in rows}


def test_doctor_agrees_with_a_collection(sonde):
    summary = sonde.collect("true", options=("-k", "sampling-interval=0.01")).summary()
    found = findings(sonde.run("doctor").stdout)
    assert list(found) == ["Perf", "Timer", "Kernel frames", "Locked memory", "Descriptors",
                           "Highest rate", "PMU", "Attach", "Browser UI", "OTF2"]
    assert found["Perf"][0] and found["Timer"][0] and found["Attach"][0]
    assert f"every {summary['tick_interval_s'] * 1e3:.3g} ms" in found["Timer"][1]
    assert f"every {summary['interval_s'] * 1e3:.3g} ms" in found["Highest rate"][1]


def test_doctor_in_a_container(sonde):
    found = findings(sonde.run("doctor", deny_perf=True).stdout)
    assert {topic: well for topic, (well, _) in found.items()} == \
        {"Perf": False, "Timer": True, "Attach": False, "Browser UI": True, "OTF2": True}
    assert "perf is denied" in found["Perf"][1]


@pytest.mark.alone
@pytest.mark.parametrize("limit, remedy", [("--memlock=65536", "ulimit -l"),
                                           ("--nofile=256", "ulimit -Hn")])
def test_doctor_under_a_tight_limit(sonde, limit, remedy):
    sonde.require_perf()
    assert remedy in sonde.execute("prlimit", limit, sonde.binary, "doctor").stdout


def test_doctor_fails_where_nothing_can_sample(sonde):
    (sonde.cwd / "bin").mkdir()
    alone = shutil.copy(sonde.binary, sonde.cwd / "bin")
    done = sonde.execute(sonde.perf_denier, alone, "doctor", check=False)
    assert done.returncode == 1 and "make install" in findings(done.stdout)["Timer"][1]


@pytest.mark.parametrize("choice, sampler, line", [
    ("auto", "perf+timer", f"by perf every 0.997 ms.* the timer every {TICK_S * 1e3:.3g} ms for"),
    ("perf", "perf", "by perf every 0.997 ms of CPU time$"),
    ("timer", "timer", f"by the timer every {TICK_S * 1e3:.3g} ms of CPU time$")])
def test_the_summary_says_what_each_sampler_did(sonde, build, choice, sampler, line):
    run = sonde.collect(build("phases.c"), 0.05, options=("--sampler", choice))
    summary = run.summary()
    assert summary["sampler"] == sampler and re.search(line, run.stderr, re.M)
    assert summary["tick_interval_s"] == (None if choice == "perf" else pytest.approx(TICK_S))
    assert summary["quality"]["too_short"] and "too short" in run.stderr
    assert ("sampling-interval=0.1" in run.stderr) == (choice != "timer")


def test_the_quality_block_is_whole(sonde, build, deny_perf):
    run = sonde.collect(build("phases.c", "-s"), 0.3, deny_perf=deny_perf)
    for part in ("Samples account for", "stacks are complete", "lost", "symbol table: phases"):
        assert part in run.stderr
    assert run.summary()["quality"]["modules_without_symbols"][0] == "phases"


def test_work_that_the_timer_misses_is_warned_of(sonde, build):
    run = sonde.collect(build("paced.c"), 300, deny_perf=True)
    summary = run.summary()
    stray = abs(summary["quality"]["attributed_cpu_fraction"] - 1)
    is_chance = stray <= 0.05 or stray * (summary["cpu_s"] / summary["interval_s"]) ** 0.5 <= 3
    warned = any("paced by a timer" in warning for warning in summary["quality"]["warnings"])
    assert warned != is_chance
    assert summary["cpu_s"] < 101 * summary["interval_s"] or "too short" not in run.stderr


def test_advice_on_kernel_time_leads_to_its_callers(sonde, deny_perf):
    run = sonde.collect("dd", "if=/dev/urandom", "of=/dev/null", "bs=64k", deny_perf=deny_perf,
                        options=("-d", 1))
    [step] = [item["next"] for item in run.summary()["advice"] if "kernel" in item["finding"]]
    page = sonde.run(*shlex.split(step)[1:]).stdout
    assert "[kernel]" in step and "read" in page


def test_a_static_program_where_perf_is_denied(sonde, build):
    run = sonde.collect(build("phases.c", "-static"), deny_perf=True, check=False)
    assert run.returncode == 125 and not run.stdout and not run.directory.exists()
    for part in ("perf is denied", "linked statically", "link it dynamically"):
        assert part in run.stderr


def test_asking_for_perf_where_it_is_denied(sonde):
    run = sonde.collect("true", options=("--sampler", "perf"), deny_perf=True, check=False)
    assert run.returncode == 125 and "the timer takes over" in run.stderr


@pytest.mark.parametrize("option", ["--search-dir", "--source-search-dir"])
def test_searching_after_finalizing_points_to_finalize(sonde, option):
    run = sonde.collect("true")
    assert "sonde finalize -r" in sonde.run("report", "-r", run.directory, option, ".").stderr
    (run.directory / "result.db").unlink()
    assert not sonde.run("report", "-r", run.directory, option, ".").stderr
