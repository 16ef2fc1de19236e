"""The program behaves as it does without Sonde, and is profiled all the same."""

import resource
import subprocess

import pytest

from harness import TICK_S, Run, parse_truth, preemptions_so_far
from stack_checks import (INCOMPLETE, assert_called_through, assert_times_match, containing,
                          seconds_in)


@pytest.fixture
def habits(build):
    return build("habits.c", "-pthread", "-Wl,-z,now")


def assert_profiled(run):
    assert_times_match(run, ["work"])
    return run.folded()


def assert_churn_profiled(run):
    """Threads that keep waking on a busy machine run between ticks, and that time has its row."""
    stacks = run.folded()
    assert seconds_in(stacks, "churn") > run.truth["churn"] / 3
    assert seconds_in(stacks, "churn") + seconds_in(stacks, "[unattributed]") > \
        0.85 * run.truth["churn"]


def limit(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


@pytest.mark.parametrize("habit", [
    "never_retries", "owns_sigprof", "blocks_all", "small_signal_stack",
    "changes_user_and_cancels", "timer_thread", "input_thread", "key_destructor",
    "forks_while_loader_is_held", "forks_gigabytes", "execs_with_signals_pending",
    "execs_with_no_environment"])
def test_a_habit_is_undisturbed(sonde, habits, deny_perf, habit):
    stacks = assert_profiled(sonde.collect(habits, habit, deny_perf=deny_perf))
    assert not containing(containing(stacks, "work"), INCOMPLETE)


def test_a_daemon_is_still_profiled(sonde, habits, deny_perf):
    run = sonde.collect(habits, "becomes_daemon", options=["--wait-children"], deny_perf=deny_perf)
    run.truth = parse_truth((sonde.cwd / "daemon.out").read_text())
    assert_called_through(assert_profiled(run), "main", "work")


def test_a_huge_array_on_the_stack_is_not_copied(sonde, habits, deny_perf):
    run = sonde.collect(habits, "huge_array", deny_perf=deny_perf,
                        preexec_fn=limit(resource.RLIMIT_STACK, 256 << 20))
    assert run.truth["share_in_long_gaps"] < 0.25
    assert_called_through(assert_profiled(run), "main", "huge_array", "work",
                          may_be_incomplete=True)


@pytest.fixture
def plugin(build):
    return build("reload_plugin.c", "-shared", "-fPIC", name="first.so")


def test_exceptions_and_dlopen_with_a_preloaded_allocator(sonde, build, plugin, deny_perf):
    allocator = build("locking_malloc.c", "-shared", "-fPIC", name="locking_malloc.so")
    run = sonde.collect("env", f"LD_PRELOAD={allocator}", build("throwing.cpp", "-pthread"), plugin,
                        deny_perf=deny_perf)
    assert run.truth["allocations"] > 100
    assert_churn_profiled(run)


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitized_program(sonde, build, plugin, deny_perf, sanitizer):
    program = build("throwing.cpp", "-pthread", f"-fsanitize={sanitizer}")
    # Older sanitizers cannot cope with a widely randomized address space.
    run = sonde.collect("setarch", "-R", program, plugin, deny_perf=deny_perf)
    assert "Sanitizer" not in run.stderr
    assert_churn_profiled(run)


@pytest.mark.parametrize("flag", ["-m32", "-static"])
def test_a_child_that_cannot_load_the_runtime_says_nothing(sonde, build, deny_perf, flag):
    child = build("family.c", "-pthread", flag)
    run = sonde.collect("sh", "-c", '"$0" child 2>errors; true', child, deny_perf=deny_perf)
    assert (sonde.cwd / "errors").read_text() == ""
    stacks = run.folded()
    assert seconds_in(stacks, "[unattributed]" if deny_perf else "child_work") > \
        0.9 * run.truth["child_work"]


def test_the_timer_takes_over_with_one_line(sonde, habits):
    run = sonde.collect(habits, "work", deny_perf=True)
    [line] = [line for line in run.stderr.splitlines() if line.startswith("sonde: sampling with")]
    assert f"every {TICK_S * 1000:.3g} ms" in line and "perf is denied" in line


@pytest.mark.alone
def test_locked_memory_that_others_have_used_up(sonde, build, habits):
    sonde.require_perf()
    holder = sonde.start(build("hold_perf_memory.c"), stdin=subprocess.PIPE,
                         preexec_fn=limit(resource.RLIMIT_MEMLOCK, 0))
    try:
        assert holder.stdout.readline() == "held\n"
        run = sonde.collect(habits, "work", preexec_fn=limit(resource.RLIMIT_MEMLOCK, 64 << 10))
    finally:
        sonde.finish(holder)
    assert_called_through(assert_profiled(run), "main", "work")


@pytest.mark.parametrize("descriptors", [16, 24])
def test_few_descriptors(sonde, habits, deny_perf, descriptors):
    run = sonde.collect(habits, "work", deny_perf=deny_perf,
                        preexec_fn=limit(resource.RLIMIT_NOFILE, descriptors))
    assert_called_through(assert_profiled(run), "main", "work")


@pytest.mark.parametrize("inside", ["program", "sonde"])
def test_a_time_namespace(sonde, habits, deny_perf, inside):
    enter = ["unshare", "--user", "--map-root-user", "--time", "--monotonic", "100000", "--fork"]
    if sonde.execute(*enter, "true", check=False).returncode:
        pytest.skip("the kernel gives an ordinary user no time namespace")
    before, after = (enter, []) if inside == "sonde" else ([], enter)
    preempted = preemptions_so_far()
    done = sonde.execute(*before, *sonde.command(deny_perf), "collect", "hotspots", "-r", "run",
                         "--", *after, habits, "work")
    run = Run(sonde, sonde.cwd / "run", done, deny_perf, preemptions_so_far() - preempted)
    assert_called_through(assert_profiled(run), "main", "work")
