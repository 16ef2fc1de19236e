"""The reports, summary and trace of threading results, held against each other and the truth."""

import json
import shlex
from collections import defaultdict

import pytest

ROUNDING_S = 1e-4


def total(rows, column="Wait Time"):
    return sum(float(row[column]) for row in rows)


def close_to(seconds):
    return pytest.approx(seconds, abs=ROUNDING_S)


def text_of(run, *words, **environment):
    return run.sonde.run("report", *words, "-r", run.directory, env=environment).stdout


def advice_on(run, words):
    [item] = [item for item in run.summary()["advice"] if words in item["finding"]]
    return item


def trace_of(run, *options):
    """The events, once each track is seen to be named and its slices to nest."""
    done = run.sonde.run("export", "trace-json", "-r", run.directory, *options)
    events = json.loads(done.stdout)["traceEvents"]
    named = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    open_ends = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        assert (event["pid"], event["tid"]) in named
        ends = open_ends[event["pid"], event["tid"]]
        begin = round(event["ts"] * 1000)
        end = begin + round(event["dur"] * 1000)
        while ends and ends[-1] <= begin:
            ends.pop()
        assert not ends or end <= ends[-1]
        ends.append(end)
    return events


def slices(events, category):
    return [event for event in events if event["ph"] == "X" and event["cat"] == category]


def duration(events):
    return sum(event["dur"] for event in events) / 1e6


@pytest.fixture(scope="module")
def holders(module_sonde, build):
    return module_sonde.collect(build("holders.c", "-pthread"), analysis="threading")


@pytest.fixture(scope="module")
def deadlock(module_sonde, build):
    return module_sonde.collect(build("deadlock.c", "-pthread"), analysis="threading", check=False)


@pytest.fixture(scope="module")
def regions(module_sonde, build):
    return module_sonde.collect(build("omp.c", "-fopenmp"), analysis="threading")


def test_every_view_has_the_same_wait_and_spin_time(regions):
    summary = regions.summary()
    assert summary["wait_s"] > 0
    views = [("waits",), ("hotspots",), ("top-down",), ("hotspots", "--group-by", "thread,module")]
    views += [("waits", "--group-by", key)
              for key in ("thread", "sync-object", "function", "task", "region", "source-line")]
    for view in views:
        rows = regions.report(*view)
        assert total(rows) == close_to(summary["wait_s"]), view
        assert total(rows, "Spin Time") == close_to(summary["spin_s"]), view
    roots = [row for row in regions.report("callstacks") if row["Depth"] == "0"]
    assert total(roots) == close_to(summary["wait_s"])


def test_contention_comes_first_and_idle_workers_last(holders):
    rows = holders.report("waits")
    tiers = [{"contention": 0, "idle": 2}.get(row["Role"], 1) for row in rows]
    order = [(tier, -float(row["Wait Time"])) for tier, row in zip(tiers, rows)]
    assert order == sorted(order) and (tiers[0], tiers[-1]) == (0, 2)
    [audit] = [row for row in rows if row["Holder"] == "long_audit"]
    assert audit["Source Location"].startswith("holders.c:")
    assert audit["Holder Location"].startswith("holders.c:")

    text = text_of(holders, "waits")
    marks = ["Contention for locks", "long_audit", "Idle workers", "idle_worker"]
    assert sorted(marks, key=text.index) == marks
    assert holders.report("waits", "--group-by", "function")[0]["Function"] != "idle_worker"


def test_sorting_and_limits(holders):
    rows = holders.report("waits", "--sort-desc", "Wait Time")
    assert rows == sorted(rows, key=lambda row: -float(row["Wait Time"]))
    assert holders.report("waits", "--limit", "2") == holders.report("waits")[:2]
    rows = holders.report("hotspots", "--sort-desc", "Total Wait Time")
    assert rows == sorted(rows, key=lambda row: -float(row["Total Wait Time"]))


def test_filters_on_objects_holders_and_time(holders):
    rows = holders.report("waits")
    for key, column, value in [("sync-object", "Sync Object", "index_lock"),
                               ("holder", "Holder", "long_audit"),
                               ("function", "Function", "pass_through")]:
        expected = total(row for row in rows if row[column] == value)
        assert expected > 0
        for report in ("waits", "hotspots", "top-down"):
            assert total(holders.report(report, "--filter", f"{key}={value}")) == close_to(expected)
    middle = holders.summary()["elapsed_s"] / 2
    halves = [holders.report("waits", "--time-filter", window)
              for window in (f":{middle:.6f}", f"{middle:.6f}:")]
    for column in ("Wait Time", "Wait Count"):
        assert sum(total(half, column) for half in halves) == close_to(total(rows, column))


def test_trees_and_source_show_a_function_that_waits(holders):
    waited = total(holders.report("waits", "--filter", "within=first_caller"))
    assert waited > 0
    for report, column in [("hotspots", "Function"), ("top-down", "Function Stack")]:
        rows = [row for row in holders.report(report) if row[column].strip() == "first_caller"]
        assert total(rows, "Total Wait Time") == close_to(waited)
    focus = ("--source-object", "function=first_caller")
    [caller] = [row for row in holders.report("gprof-cc", *focus) if row["Relation"] == "caller"]
    assert caller["Function Stack"].strip() == "main"
    assert total([caller], "Total Wait Time") == close_to(waited)
    [line] = [row for row in holders.report("source", *focus) if float(row["Total Wait Time"])]
    assert "pass_through" in line["Source"]
    assert "idle_worker" in text_of(holders, "top-down")


def test_a_deadlock_is_spelled_out(deadlock):
    rows = {row["Function"]: row for row in deadlock.report("blocked") if row["Deadlock"]}
    left, right = rows.pop("left_hander"), rows.pop("right_hander")
    assert not rows and left["Deadlock"] == right["Deadlock"]
    assert (left["Holds"], left["Sync Object"]) == ("fork_lock", "knife_lock")
    assert (right["Holds"], right["Sync Object"]) == ("knife_lock", "fork_lock")
    assert (left["Holder TID"], left["Holder"]) == (right["TID"], "right_hander")

    for text in (text_of(deadlock, "waits"), text_of(deadlock, "summary"),
                 text_of(deadlock, "waits", "--filter", f"thread={left['TID']}")):
        words = " ".join(text.split())
        assert "Deadlock" in words and "holds knife_lock (taken in right_hander" in words
    summary = deadlock.summary()
    assert summary["deadlocks"] == 1 and summary["blocked"][0]["deadlock"] == 1
    assert summary["advice"][0]["next"].startswith("sonde report blocked")


def test_the_summary_agrees_with_the_reports(holders, regions):
    first, row = holders.summary()["waits"][0], holders.report("waits")[0]
    assert (first["sync_object"], first["holder"]) == (row["Sync Object"], row["Holder"])
    assert holders.summary()["deadlocks"] == 0 and "Deadlock" not in holders.stderr

    summary = regions.summary()
    assert summary["openmp"]["instances"] == 2 * regions.truth["instances"]
    imbalance = total(regions.report("openmp"), "Imbalance")
    assert summary["openmp"]["imbalance_s"] == close_to(imbalance)
    concurrency = summary["concurrency"]
    assert concurrency["utilization"] == pytest.approx(concurrency["average"] / summary["cpus"])
    assert all(word in regions.stderr for word in ("Wait time", "Concurrency", "OpenMP", "skewed"))


def test_a_region_is_a_key(regions):
    by_region = {row["Region"]: row for row in regions.report("hotspots", "--group-by", "region")}
    [skewed] = [name for name in by_region if "skewed" in name]
    for value in (skewed, "skewed"):
        rows = regions.report("hotspots", "--filter", f"region={value}")
        assert total(rows, "CPU Time") == close_to(float(by_region[skewed]["CPU Time"]))
        assert "serial_setup" not in [row["Function"] for row in rows]
    serial = regions.report("hotspots", "--filter", "region=[no region]")
    assert "serial_setup" in [row["Function"] for row in serial]


def test_advised_commands_run(holders, deadlock, regions):
    commands = [item["next"] for run in (holders, deadlock, regions)
                for item in run.summary()["advice"] if item["next"].startswith("sonde report")]
    assert commands
    for command in commands:
        done = holders.sonde.run(*shlex.split(command)[1:])
        assert done.stdout and not done.stderr, command


def test_a_program_that_sleeps_is_sent_from_hotspots_to_threading_to_waits(sonde):
    run = sonde.collect("sleep", "0.2")
    assert advice_on(run, "not running")["next"] == "sonde collect threading -- sleep 0.2"
    assert "Wait Time" not in text_of(run, "hotspots", "--format", "csv")
    assert "wait_s" not in run.summary() and "collect threading" in text_of(run, "waits")
    run = sonde.collect("sleep", "0.2", analysis="threading")
    assert advice_on(run, "not running")["next"].startswith("sonde report waits")


@pytest.mark.parametrize("width", [60, 80, 120])
def test_text_fits_the_terminal(holders, deadlock, regions, width):
    for run, report in [(holders, "waits"), (holders, "top-down"), (deadlock, "waits"),
                        (deadlock, "blocked"), (regions, "summary"), (regions, "hotspots")]:
        lines = text_of(run, report, COLUMNS=str(width)).splitlines()
        assert [line for line in lines if len(line) > width and "  sonde " not in line] == []


def test_a_trace_has_the_states_waits_and_regions(regions):
    events, summary = trace_of(regions), regions.summary()
    assert duration(slices(events, "wait")) == close_to(summary["wait_s"])
    for state in ("Running", "Spinning", "Preempted", "Waiting"):
        assert duration(event for event in slices(events, "state") if event["name"] == state) \
            == close_to(summary["concurrency"][f"{state.lower()}_s"])
    assert sum(event.get("args", {}).get("instances", 0) for event in slices(events, "region")) \
        == summary["openmp"]["instances"]


def test_a_trace_takes_filters(holders):
    waits = slices(trace_of(holders, "--filter", "holder=long_audit"), "wait")
    assert {event["args"]["holder"] for event in waits} == {"long_audit"}
    assert sum(event["args"]["waits"] for event in waits) == holders.truth["rounds"]
    late = trace_of(holders, "--time-filter", "0.05:")
    assert min(event["ts"] for event in late if "ts" in event) >= 50000


@pytest.mark.parametrize("words, category", [
    (["nested"], "task"), (["many", "20000"], "task"), (["frames"], "frame"),
    (["names"], "mark")])
def test_a_trace_has_every_task_frame_and_mark(sonde, build, words, category):
    run = sonde.collect(build("tasks.c", "-pthread"), *words)
    events, summary = trace_of(run), run.summary()
    assert category in {event["cat"] for event in events}
    assert len(slices(events, "task")) == summary["tasks"]
    assert len(slices(events, "frame")) == summary["frames"]
    marks = [mark["label"] for mark in summary["marks"] if mark["kind"] == "mark"]
    assert [event["name"] for event in events if event["ph"] == "i"] == marks


def test_a_trace_has_the_pauses(sonde):
    run = sonde.collect("sleep", "0.3", options=["--start-paused", "--resume-after", "0.05"])
    summary = run.summary()
    edges = [mark["time_s"] for mark in summary["marks"]] + [summary["elapsed_s"]]
    [pause] = slices(trace_of(run), "pause")
    assert (pause["ts"] / 1e6, duration([pause])) == close_to((edges[0], edges[1] - edges[0]))


def test_further_measures_give_way_to_a_narrow_terminal(holders):
    lines = text_of(holders, "top-down", COLUMNS="40").splitlines()
    assert lines[0].startswith("Total Time") and max(map(len, lines)) <= 40
