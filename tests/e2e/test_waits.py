"""Who waited, for what, and for whom."""

import re

import pytest
from harness import REPOSITORY


def total(rows, column="Wait Time", **wanted):
    return sum(float(row[column]) for row in rows
               if all(row[key.replace("_", " ")] == value for key, value in wanted.items()))


def test_waiter_holder_sleep_and_read_match_the_truth(sonde, build, deny_perf):
    run = sonde.collect(build("locks.c", "-pthread"), analysis="threading", deny_perf=deny_perf)
    rows = run.report("waits")
    for function in ("victim", "sleeper", "reader"):
        assert total(rows, Function=function) == pytest.approx(run.truth[function], rel=0.05)
    assert total(rows, Function="victim", Sync_Object="table_lock", Kind="Mutex",
                 Holder="slow_holder") == pytest.approx(run.truth["victim"], rel=0.05)
    assert not [row for row in rows if row["Sync Object"] == "quiet_lock"]
    assert rows[0]["Sync Object"] == "table_lock"


def test_objects_are_named_and_each_holder_gets_its_own_waits(sonde, build, deny_perf):
    run = sonde.collect(build("holders.c", "-pthread"), analysis="threading", deny_perf=deny_perf)
    rows = run.report("waits")
    source = (REPOSITORY / "tests/programs/holders.c").read_text().splitlines()
    [making] = [number for number, line in enumerate(source, 1) if "the making" in line]
    objects = {row["Holder"]: row["Sync Object"] for row in rows if row["Holder"]}
    assert objects["long_audit"] == objects["short_deposit"] == "savings+0x40"
    assert objects["rebuild_index"] == "index_lock"
    assert objects["hold_made"] == f"Mutex made in open_table at holders.c:{making}"
    assert re.fullmatch(r"Mutex used in pass_through at holders.c:\d+", objects["hold_bare"])

    for holder, caller in [("long_audit", "first_caller"), ("short_deposit", "second_caller")]:
        assert total(rows, "Wait Count", Holder=holder) == run.truth["rounds"]
        assert run.truth[holder] - 0.0005 < total(rows, Holder=holder) < run.truth[caller] + 0.0005
        below = run.report("waits", "--filter", f"within={caller}")
        assert {row["Holder"] for row in below} == {holder}

    idle = [row["Function"] for row in rows].index("idle_worker")
    assert float(rows[idle]["Wait Time"]) > float(rows[0]["Wait Time"]) and idle > 0


def test_callers_at_the_same_depth_are_told_apart(sonde, build):
    run = sonde.collect(build("same_depth.c", "-pthread"), analysis="threading")
    assert total(run.report("waits"), "Wait Count", Function="helper") == 4 * run.truth["rounds"]
    # Until the collector has unwound both stacks, they share one.
    often, seldom = (
        total(run.report("waits", "--time-filter", "0.5:", "--filter", f"within={caller}"),
              "Wait Count") for caller in ("often", "seldom"))
    assert seldom > 100 and often == pytest.approx(3 * seldom, rel=0.05)


def test_a_killed_deadlock_shows_its_cycle(sonde, build, deny_perf):
    run = sonde.collect(build("deadlock.c", "-pthread"), analysis="threading", check=False,
                        deny_perf=deny_perf)
    assert run.returncode == 128 + 9
    rows = run.report("waits")
    for waiter, lock, holder in [("left_hander", "knife_lock", "right_hander"),
                                 ("right_hander", "fork_lock", "left_hander")]:
        assert total(rows, Function=waiter, Sync_Object=lock, Holder=holder) >= run.truth["stuck"]
    assert "deadlock" in run.stderr.lower()
    assert "knife_lock" in run.stderr and "fork_lock" in run.stderr


def test_a_pause_takes_its_part_out_of_a_wait(sonde, build):
    run = sonde.collect("sleep", "0.5", analysis="threading",
                        options=["--start-paused", "--resume-after", "0.2"])
    summary = run.summary()
    slept = total(run.report("waits"), Kind="Sleep")
    assert 0 < slept <= summary["elapsed_s"] - summary["paused_s"]
    assert slept >= 0.5 - summary["paused_s"] - 0.001


def test_a_child_without_fork_handlers_stays_out_of_its_parents_record(sonde, build):
    run = sonde.collect(build("raw_fork.c"), analysis="threading")
    rows = run.report("waits", "--group-by", "process,function")
    [parent] = [row for row in rows if row["Function"] == "parent_naps"]
    assert int(parent["Wait Count"]) == run.truth["naps"]
    assert "child_naps" not in [row["Function"] for row in rows if row["PID"] == parent["PID"]]


def test_sondes_own_code_is_one_frame(sonde, build):
    run = sonde.collect(build("free_locks.c", "-pthread"), analysis="threading",
                        deny_perf=bool(sonde.perf_denial))
    assert {row["Function"] for row in run.report("hotspots")
            if row["Module"].startswith("libsonde-")} == {"[sonde]"}
    assert not [stack for stack in run.folded() if "[sonde];[sonde]" in ";".join(stack)]


def test_a_call_that_is_only_preempted_is_no_wait(sonde, build):
    run = sonde.collect(build("starved_writer.c", "-pthread"), analysis="threading",
                        deny_perf=bool(sonde.perf_denial))
    assert total(run.report("waits"), "Wait Count", Kind="Output", Function="write_on") <= \
        run.truth["sleeps"]
