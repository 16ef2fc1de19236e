"""CPU time is attributed, unscaled, where samplers tend to lose it; or its loss is stated."""

import os
import re
import resource
import signal
import subprocess

import pytest

from harness import TICK_S, Run
from stack_checks import (FINE, INCOMPLETE, assert_called_through, assert_within_three_points,
                          attributed, containing, seconds_in)


@pytest.fixture
def loads(build):
    return build("loads.c", "-pthread")


def assert_whole_time(run, seconds):
    """Within 3% of the process's CPU time. Where other processes compete for the CPUs, the kernel's
    own count of ticks strays from that, by up to a third, and Sonde's ticks may stray as far."""
    exact, ticked = run.truth["cpu"], run.truth["ticked"]
    counts = [exact] if abs(ticked - exact) < 0.015 * exact else [exact, ticked]
    assert min(counts) - 0.03 * exact <= seconds <= max(counts) + 0.03 * exact


@pytest.mark.real_program
def test_system_calls_and_page_faults_are_charged_to_the_calling_stack(sonde, loads, deny_perf):
    # Page faults alternate between the two samplers' shares, so it takes many ticks to settle.
    run = sonde.collect(loads, "kernel", 8, deny_perf=deny_perf)
    stacks = run.folded()
    assert_within_three_points(stacks, run.truth, ["computes", "calls_system", "faults_pages"])
    assert attributed(stacks) == pytest.approx(run.truth["cpu"], rel=0.03)
    assert_called_through(stacks, "main", "faults_pages")
    assert seconds_in(containing(stacks, "calls_system"), "[kernel]") > \
        0.9 * run.truth["calls_system"]
    assert seconds_in(containing(stacks, "computes"), "[kernel]") < 0.1 * run.truth["computes"]


def test_more_busy_threads_than_cores(sonde, loads, deny_perf):
    one_cpu = {min(os.sched_getaffinity(0))}
    run = sonde.collect(loads, "crowd", 2, deny_perf=deny_perf,
                        preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert_whole_time(run, seconds_in(run.folded(), "one_of_many"))
    assert run.summary()["threads"] == 9


@pytest.mark.real_program
@pytest.mark.parametrize("count, milliseconds", [(20000, 0.5), (8000, 1.1)])
def test_threads_about_as_short_as_the_interval(sonde, build, deny_perf, count, milliseconds):
    run = sonde.collect(build("short_threads.c", "-pthread"), count, milliseconds,
                        deny_perf=deny_perf)
    stacks = run.folded()
    assert_whole_time(run, attributed(stacks))
    assert seconds_in(stacks, "brief_thread") > 0.75 * attributed(stacks)
    assert run.summary()["threads"] == count + 1


@pytest.mark.real_program
def test_a_compiler_and_its_children(sonde, build, deny_perf):
    """Beside perf, one compilation has too few ticks in the kernel to be sure of 3%."""
    script = 'g++ -O2 -c "$0" -o other.o & ' * (not deny_perf) + 'g++ -O2 -c "$0" && wait'
    run = sonde.collect("sh", "-c", script, build.sources / "regex.cpp", deny_perf=deny_perf)
    stacks = run.folded()
    assert attributed(stacks) == pytest.approx(run.summary()["cpu_s"], rel=0.03)
    assert seconds_in(stacks, INCOMPLETE) < 0.005 * attributed(stacks)


def test_the_ticks_of_a_thread_that_is_often_preempted_add_up(sonde, loads):
    one_cpu = {min(os.sched_getaffinity(0))}

    def confine():
        os.sched_setaffinity(0, one_cpu)

    rival = sonde.start(loads, "paced", 60, preexec_fn=confine)
    try:
        run = sonde.collect(loads, "steady", 3, deny_perf=True, preexec_fn=confine)
    finally:
        rival.kill()
        sonde.finish(rival, check=False)
    assert attributed(run.folded()) == pytest.approx(run.truth["cpu"], rel=0.03)


def test_paced_work_is_unbiased_under_perf(sonde, loads):
    run = sonde.collect(loads, "paced", 1, options=FINE)
    assert_within_three_points(run.folded(), run.truth, ["first_phase", "second_phase"])


def test_paced_work_that_the_tick_misses_is_a_visible_row(sonde, loads):
    run = sonde.collect(loads, "paced", 0.5, deny_perf=True)
    stacks = run.folded()
    # On a busy machine it wakes late, and meets some ticks. None stands for the gap before it.
    assert attributed(stacks) <= run.summary()["samples"] * TICK_S * 1.1
    assert sum(stacks.values()) == pytest.approx(
        max(run.truth["cpu"], attributed(stacks)), rel=0.03)
    assert seconds_in(stacks, "[unattributed]") >= 0.97 * run.truth["cpu"] - attributed(stacks)


def limit_address_space():
    """Under such a limit, the runtime's pool holds 256 ticks."""
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def collect_while_stopped(sonde, deny_perf, *command, **options):
    """The collector is stopped from the program's first line of output to its second."""
    process = sonde.start(*sonde.command(deny_perf), "collect", "hotspots", "-r", "run", "--",
                          *command, stdin=subprocess.PIPE, **options)
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal.SIGSTOP)
    try:
        assert process.stdout.readline() == "done\n"
    finally:
        process.send_signal(signal.SIGCONT)
    return Run(sonde, sonde.cwd / "run", sonde.finish(process))


@pytest.mark.real_program
def test_dropped_samples_are_stated(sonde, loads, deny_perf):
    run = collect_while_stopped(sonde, deny_perf, loads, "steady", 1 + 400 * TICK_S * deny_perf,
                                preexec_fn=limit_address_space)
    summary, stacks = run.summary(), run.folded()
    assert sum(stacks.values()) == pytest.approx(run.truth["cpu"], rel=0.03)
    lost_s = summary["quality"]["lost_samples"] * (TICK_S if deny_perf else 0.001)
    missing_s = run.truth["ticked"] - summary["samples"] * TICK_S if deny_perf else \
        seconds_in(stacks, "[unattributed]")
    assert lost_s == pytest.approx(missing_s, rel=0.2)
    assert re.search("lost|dropped", run.stderr)


def test_dropped_records_of_the_runtime_are_stated(sonde, build):
    script = 'echo started; "$0" 30000 0 >&2; echo done; cat'
    run = collect_while_stopped(sonde, True, "sh", "-c", script,
                                build("short_threads.c", "-pthread"))
    assert "records of new threads or libraries were dropped" in " ".join(run.stderr.split())
