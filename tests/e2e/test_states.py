"""Thread states, concurrency, blocking that no wrapper sees, and the timeline.

A thread's CPU clock leaves out what a hypervisor steals and the wall clock does not, so time on a
CPU is checked to lie between the two.
"""

import collections
import os
import signal

import pytest

import harness
from live import Collection, end_group, state, wait_until

STATES = ("Running", "Spinning", "Preempted", "Waiting")


@pytest.fixture(scope="module")
def program(build):
    return build("states.c", "-pthread", "-fomit-frame-pointer")


@pytest.fixture(scope="module")
def mixed(module_sonde, program, deny_perf):
    return module_sonde.collect(program, "mixed", analysis="threading", deny_perf=deny_perf)


def slack(run):
    """Without perf, a thread's last stretch has no reading, and the collector may be late."""
    return 0.06 if run.perf_denied else 0.02


def total(rows, column, **wanted):
    return sum(float(row[column] or 0) for row in rows
               if all(row[key] == value for key, value in wanted.items()))


def states(run, thread, *options):
    rows = run.report("timeline", "--filter", f"thread={thread}", *options)
    assert {row["Thread"] for row in rows} == {thread}
    return {name: total(rows, name) for name in STATES}


def check_blocked(run, thread, function, kind):
    rows = run.report("waits", "--filter", f"thread={thread}", "--filter", "within=run")
    waited = total(rows, "Wait Time", Function=function, Kind=kind)
    wall = run.truth[f"{thread}.wall"]
    assert wall - run.truth[f"{thread}.queued"] - slack(run) <= waited <= wall + slack(run), rows


def chart(run, *options, **env):
    return run.sonde.run("report", "timeline", "-r", run.directory, *options,
                         env=env).stdout.splitlines()


def test_states_fill_each_threads_life(mixed):
    rows = mixed.report("timeline")
    for thread in ("raw", "liner", "spinner", "napper"):
        own = [row for row in rows if row["Thread"] == thread]
        assert [row["End"] for row in own[:-1]] == [row["Start"] for row in own[1:]]
        for row in own[1:-1]:
            assert sum(float(row[name]) for name in STATES) == \
                pytest.approx(float(row["End"]) - float(row["Start"]), abs=2e-5)
        assert sum(total(own, name) for name in STATES) >= mixed.truth[f"{thread}.wall"] - 1e-3


def test_a_thread_that_ends_while_the_collector_reads_keeps_its_last_stretch(sonde, program):
    run = sonde.collect(program, "brief", analysis="threading", deny_perf=True)
    lived = collections.Counter()
    for row in run.report("timeline"):
        lived[f"{row['TID']}.wall"] += sum(float(row[name]) for name in STATES)
    assert len(run.truth) == 300
    assert [key for key, wall in run.truth.items() if lived[key] < wall - 1e-4] == []


@pytest.mark.parametrize("thread, busy, other", [("napper", "Running", "Spinning"),
                                                 ("spinner", "Spinning", "Running")])
def test_time_on_a_cpu(mixed, thread, busy, other):
    found = states(mixed, thread)
    cpu, wall, queued = (mixed.truth[f"{thread}.{key}"] for key in ("cpu", "wall", "queued"))
    slept = 0.15 if thread == "napper" else 0
    assert cpu - slack(mixed) <= found[busy] <= wall - queued - slept + slack(mixed)
    assert found[other] <= slack(mixed)
    assert slept - slack(mixed) <= found["Waiting"] <= wall - cpu + slack(mixed)


def test_a_thread_that_never_sleeps_is_preempted_and_does_not_wait(mixed):
    found = states(mixed, "spinner")
    assert found["Preempted"] >= mixed.truth["spinner.queued"] - slack(mixed)
    assert found["Waiting"] <= slack(mixed)


def test_an_inline_futex_has_its_stack_and_name(mixed):
    check_blocked(mixed, "raw", "wait_raw", "Futex")
    assert "gate_word" in [row["Sync Object"] for row in mixed.report("waits")]


def test_stdio_on_a_pipe(mixed):
    check_blocked(mixed, "liner", "read_line", "Input")


def test_wrapped_waits_are_not_counted_twice(mixed):
    waited = total(mixed.report("waits", "--filter", "thread=napper"), "Wait Time")
    assert 0.15 <= waited <= mixed.truth["napper.wall"] - 0.1 + slack(mixed)


def test_a_normal_end_leaves_nothing_blocked(mixed):
    assert mixed.report("blocked") == []


def test_a_time_filter_cuts_spans(mixed):
    rows = mixed.report("timeline", "--filter", "thread=raw")
    begin = float(rows[len(rows) // 2]["Start"])
    found = states(mixed, "raw", "--time-filter", f"{begin:.4f}:{begin + 0.05:.4f}")
    assert sum(found.values()) == pytest.approx(0.05, abs=2e-4)


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_chart_fits_an_ascii_terminal(mixed, width):
    lines = chart(mixed, COLUMNS=width, LANG="C")
    assert all(line.isascii() and len(line) <= width for line in lines)
    raw = next(line for line in lines if line.startswith("raw "))
    assert len(raw) == width and "..." in raw
    assert any("|0" in line for line in lines) and any("~ spinning" in line for line in lines)
    assert any("estimated" in line for line in lines) == mixed.perf_denied


def test_a_limit_keeps_the_busiest(mixed):
    rows = mixed.report("timeline", "--limit", "2")
    assert {row["Thread"] for row in rows} == {"spinner", "napper"}
    assert any("3 less busy threads" in line for line in chart(mixed, "--limit", "2"))


def test_a_filter_on_code_draws_samples(mixed):
    options = ("--filter", "within=run")
    assert total(mixed.report("timeline", *options), "CPU Time") == \
        pytest.approx(total(mixed.report("hotspots", *options), "CPU Time"), abs=1e-3)


def test_hotspots_draws_samples(sonde, program):
    run = sonde.collect(program, "crowd")
    assert total(run.report("timeline"), "CPU Time") == \
        pytest.approx(total(run.report("hotspots"), "CPU Time"), abs=1e-3)
    assert sum(line.startswith("member") for line in chart(run)) == 4


def test_serial_time_and_oversubscription(sonde, program, deny_perf):
    cpu = min(os.sched_getaffinity(0))
    run = sonde.collect(program, "crowd", analysis="threading", deny_perf=deny_perf,
                        preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    summary = run.summary()
    found = summary["concurrency"]
    unmeasured = summary["elapsed_s"] - run.truth["serial"] - run.truth["crowded"]
    margin = slack(run) + unmeasured
    assert found["serial_s"] == pytest.approx(run.truth["serial"], abs=margin)
    assert found["oversubscribed_s"] == pytest.approx(run.truth["crowded"], abs=margin)
    assert found["average"] * summary["elapsed_s"] >= run.truth["cpu"] * 0.8
    assert found["average"] <= 1.001


def test_short_blocks_are_summed_and_sampled(sonde, program, deny_perf):
    run = sonde.collect(program, "short", analysis="threading", deny_perf=deny_perf)
    rows = run.report("waits", "--filter", "within=short_blocks")
    blocked = run.truth["main.wall"] - run.truth["main.cpu"] - run.truth["main.queued"]
    assert 0.6 * blocked <= total(rows, "Wait Time", Function="read_line") <= \
        run.truth["main.wall"] + slack(run)


def test_short_blocks_are_not_charged_to_a_wrapped_wait(sonde, build):
    """Trusting late looks would add a fifth or more. A sleep that is over before it blocks is no
    wait, and that happens to a few."""
    run = sonde.collect(build("block_then_sleep.c"), analysis="threading")
    sleeps = sum(int(row["Wait Count"]) for row in run.report("waits") if row["Kind"] == "Sleep")
    assert run.truth["sleeps"] / 2 < sleeps < 1.1 * run.truth["sleeps"]


def test_more_threads_than_a_drain_reads(sonde, program, deny_perf):
    with Collection(sonde, "--", program, "many", analysis="threading",
                    deny_perf=deny_perf) as collection:
        collection.program_pid()

        def seen():
            rows = collection.so_far().report("waits", "--group-by", "thread,function")
            return {row["TID"] for row in rows if row["Function"] == "wait_raw"}
        wait_until(lambda: len(seen()) == 300, "every thread has been looked at")


def test_nothing_of_a_pause_is_stored(sonde, program, deny_perf):
    run = sonde.collect(program, "paused", analysis="threading", deny_perf=deny_perf)
    summary = run.summary()
    most = summary["elapsed_s"] - run.truth["paused"] + 1e-3
    assert 0.299 <= sum(states(run, "raw").values()) <= most
    waited = total(run.report("waits", "--filter", "thread=raw"), "Wait Time")
    assert 0.3 - run.truth["raw.queued"] - slack(run) <= waited <= most


def test_a_static_program(sonde, build):
    static = build("states.c", "-pthread", "-fomit-frame-pointer", "-static")
    run = sonde.collect(static, "mixed", analysis="threading")
    check_blocked(run, "raw", "wait_raw", "Futex")
    assert states(run, "spinner")["Running"] >= run.truth["spinner.cpu"] - slack(run)
    assert total(run.report("waits"), "Wait Time", Kind="Sleep") >= 0.4


def check_stuck(run):
    found = {(row["Kind"], row["Function"]) for row in run.report("blocked")}
    assert found == {("Futex", "wait_raw"), ("Input", "read_line")}


def journal_grows(collection, times):
    journal = collection.directory / "journal-0"
    for _ in range(times):
        size = journal.stat().st_size
        wait_until(lambda size=size: journal.stat().st_size > size, "a chunk is written")


def test_a_killed_program_shows_where_it_was_blocked(sonde, program, deny_perf):
    with Collection(sonde, "--", program, "stuck", analysis="threading",
                    deny_perf=deny_perf) as collection:
        pid = collection.program_pid()
        wait_until(lambda: state(pid) == "S", "it blocks")
        journal_grows(collection, 2)
        assert states(collection.so_far(), "stuck")["Waiting"] >= 0.2
        os.kill(pid, signal.SIGKILL)
        check_stuck(collection.finish(128 + signal.SIGKILL))


def test_attach(sonde, program):
    sonde.require_perf()
    process = sonde.start(program, "stuck")
    try:
        assert process.stdout.readline().startswith("truth pid")
        wait_until(lambda: state(process.pid) == "S", "it blocks")
        directory = sonde.cwd / "attached"
        done = sonde.run("collect", "threading", "-r", directory, "--target-pid", process.pid,
                         "--duration", "0.3")
        assert state(process.pid) == "S"
    finally:
        end_group(process)
    run = harness.Run(sonde, directory, done)
    summary = run.summary()
    check_stuck(run)
    assert states(run, "stuck")["Waiting"] == pytest.approx(summary["elapsed_s"], abs=1e-3)
    assert total(run.report("waits"), "Wait Time", Function="wait_raw") == \
        pytest.approx(summary["elapsed_s"], abs=1e-3)
    assert any("holders" in note for note in summary["notes"])
