"""Every wrapped call behaves as it does without Sonde, and its wait is recorded whole."""

import re

import pytest

# A function has the kind of the first pattern that its name matches.
KINDS = {
    "rdlock|wrlock|shared_mutex": "Read-Write Lock", "spin": "Spin Lock",
    "mutex|mtx|robust|inheriting": "Mutex", "cond|cnd": "Condition Variable",
    "sem_": "Semaphore", "barrier": "Barrier", "once": "Once", "join": "Thread Join",
    "futex|future|atomic|latch": "Futex", "sleep": "Sleep", "pause|sig|exception": "Signal",
    "poll|select": "Poll", "waitp?id": "Child Process", "read|recv|accept|flock": "Input",
    "write|send": "Output",
}
# The clocks of the program and of the record may differ by this. A wait that had no end in the
# record would be 4 ms too long.
SLACK_S = 0.0005


def kind_of(function):
    return next(kind for pattern, kind in KINDS.items() if re.search(pattern, function))


def transcript(output):
    return [line for line in output.splitlines() if not line.startswith("truth ")]


def collect_unchanged(sonde, *command, **options):
    """Collects a command, having checked that it prints what it prints without Sonde."""
    plain = sonde.execute(*command)
    run = sonde.collect(*command, analysis="threading", options=["--quiet"], **options)
    assert transcript(plain.stdout)
    assert transcript(run.stdout) == transcript(plain.stdout)
    return run


def waits_by_function(run):
    rows = run.report("waits", "--group-by", "function,sync-object,holder", "--limit", "1000")
    waits = {}
    for row in rows:
        waits.setdefault(row["Function"], []).append(row)
    return waits


def assert_waits_recorded(run, count, kind=kind_of):
    waits = waits_by_function(run)
    functions = [key.removeprefix("most_") for key in run.truth if key.startswith("most_")]
    assert len(functions) == count
    for function in functions:
        rows = [row for row in waits.get(function, []) if row["Kind"] == kind(function)]
        assert sum(int(row["Wait Count"]) for row in rows) == 1, (function, waits)
        wait_s = sum(float(row["Wait Time"]) for row in rows)
        assert run.truth[f"least_{function}"] - SLACK_S < wait_s, function
        assert wait_s < run.truth[f"most_{function}"] + SLACK_S, function
    return waits


@pytest.fixture
def kinds(build):
    return build("wait_kinds.c", "-pthread", "-fno-optimize-sibling-calls")


@pytest.fixture
def habits(build):
    return build("lock_habits.c", "-pthread")


def test_each_call_of_c_has_its_kind_time_and_holder(sonde, kinds, deny_perf):
    run = collect_unchanged(sonde, kinds, "release", deny_perf=deny_perf)
    waits = assert_waits_recorded(run, 57)
    locks = [function for function in waits
             if function.startswith("in_") and re.search("Lock|Mutex", kind_of(function))]
    assert len(locks) == 12
    for function in locks:
        assert {row["Holder"] for row in waits[function]} == {"give_way"}, function


@pytest.mark.parametrize("way, count", [("cancellation", 41), ("jump", 35)])
def test_a_wait_that_is_left_ends_in_the_record(sonde, kinds, way, count):
    run = collect_unchanged(sonde, kinds, way)
    assert run.stdout.count("was cancelled: 1") == (count if way == "cancellation" else 0)
    assert "returned" not in run.stdout
    assert_waits_recorded(run, count)


def test_the_primitives_and_exceptions_of_cpp(sonde, build):
    program = build("wait_kinds.cpp", "-pthread", "-std=c++20", "-fnon-call-exceptions",
                    "-fno-optimize-sibling-calls")
    assert_waits_recorded(collect_unchanged(sonde, program), 7)


def test_a_mutex_of_rust(sonde, build):
    run = sonde.collect(build("wait_kinds.rs"), analysis="threading")
    assert_waits_recorded(run, 1, kind=lambda _: "Futex")


@pytest.mark.parametrize("habit", [
    "mutex_types", "dead_owner", "deadlines", "writer_preference", "pending_cancellation",
    "shared_between_processes", "forks", "old_condition", "many_locks", "failing_calls"])
def test_a_habit_is_undisturbed(sonde, habits, habit):
    collect_unchanged(sonde, habits, habit)


def test_calls_in_a_signal_handler_do_not_end_the_wait(sonde, habits):
    run = collect_unchanged(sonde, habits, "handlers")
    rows = waits_by_function(run).get("in_restarted_read", [])
    wait_s = sum(float(row["Wait Time"]) for row in rows if row["Kind"] == "Input")
    assert run.truth["least_read"] - SLACK_S < wait_s < run.truth["most_read"] + SLACK_S


def test_calls_that_never_sleep_are_no_waits(sonde, habits):
    run = collect_unchanged(sonde, habits, "never_sleeps")
    rows = waits_by_function(run).get("never_sleeps", [])
    assert sum(int(row["Wait Count"]) for row in rows) <= run.truth["sleeps"]


def test_held_locks_follow_forks_conditions_and_any_order(sonde, habits):
    run = sonde.collect(habits, "ends_with_locks", analysis="threading")
    assert {row["Function"]: (row["Sync Object"], row["Holder"], row["Holds"])
            for row in run.report("blocked")} == {
        "take_kept_lock": ("kept_lock", "park", "rwlock"), "park": ("condition", "", "kept_lock")}


def test_an_allocator_that_locks(sonde, build, habits):
    allocator = build("locking_malloc.c", "-shared", "-fPIC", name="locking_malloc.so")
    run = collect_unchanged(sonde, "env", f"LD_PRELOAD={allocator}", habits, "failing_calls")
    assert run.truth["allocations"] > 0


@pytest.mark.parametrize("is_preloaded", [True, False], ids=["in front", "behind"])
def test_another_wrapper_sees_every_lock(sonde, build, habits, is_preloaded):
    counter = build("lock_counter.c", "-shared", "-fPIC", name="lock_counter.so")
    command = (["env", f"LD_PRELOAD={counter}", habits] if is_preloaded else
               [build("lock_habits.c", "-pthread", counter)])
    assert "locks: 6001" in collect_unchanged(sonde, *command, "contention").stdout


# Older sanitizers cannot cope with a widely randomized address space, hence setarch.
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitizer_finds_nothing(sonde, build, sanitizer):
    program = build("lock_habits.c", "-pthread", f"-fsanitize={sanitizer}")
    assert "Sanitizer" not in collect_unchanged(sonde, "setarch", "-R", program,
                                                "contention").stderr


def test_thread_sanitizer_still_finds_an_inverted_order(sonde, build):
    program = build("lock_habits.c", "-pthread", "-fsanitize=thread")
    sonde.collect("setarch", "-R", program, "inverted_order", analysis="threading",
                  env={"TSAN_OPTIONS": "log_path=found:exitcode=0"})
    [log] = sonde.cwd.glob("found.*")
    assert re.findall("WARNING: ThreadSanitizer: ([a-z-]+)", log.read_text()) == \
        ["lock-order-inversion"]
