"""Tasks, frames, marks and pauses through sonde.h, and the selection of what is recorded."""

import re
import subprocess

import pytest

from harness import TICK_S, Run
from task_checks import FAST, about, column, counts, notes


@pytest.fixture(scope="module")
def program(build):
    return build("tasks.c", "-pthread")


@pytest.fixture(scope="module")
def nested(module_sonde, program, deny_perf):
    return module_sonde.collect(program, "nested", options=FAST, deny_perf=deny_perf)


@pytest.mark.parametrize("deny_perf", [False, pytest.param(True, marks=pytest.mark.real_program)],
                         ids=["perf-allowed", "perf-denied"])
def test_time_per_task_is_within_three_points(sonde, program, deny_perf):
    """It takes 3,600 ticks for three points to be five standard errors of the shortest tasks.
    The timer's total can only be that of the kernel's ticks."""
    rounds = round(3600 * TICK_S / 0.4) if deny_perf else 5
    run = sonde.collect(program, "sizes", rounds, options=FAST, deny_perf=deny_perf)
    each_round = {"50us": 1000, "500us": 50, "5ms": 15, "50ms": 1}
    assert counts(run) == {name: 2 * rounds * count for name, count in each_round.items()}
    measured = column(run.report("tasks"), "Task")
    ticked = run.truth.pop("ticked")
    whole = sum(run.truth.values())
    assert sum(measured.values()) == pytest.approx(ticked if deny_perf else whole, rel=0.05)
    for name, seconds in run.truth.items():
        assert measured[name] / sum(measured.values()) == pytest.approx(seconds / whole, abs=0.03)
    assert run.summary()["annotation_faults"] == {}


def test_a_task_is_the_innermost_and_its_path_gives_the_nesting(nested):
    assert counts(nested) == {"event": 10, "fit": 10, "solve": 20, "write": 10}
    assert counts(nested, "--group-by", "task-path") == dict.fromkeys(
        ["event", "event/fit", "event/fit/solve", "write", "write/solve"], 10)
    own = column(nested.report("hotspots", "--group-by", "task"), "Task")
    for task in ("event", "fit", "solve", "write"):
        assert own[task] == about(nested, nested.truth[f"in_{task}"], 10)
    assert own["[no task]"] == about(nested, nested.truth["unwanted"], 2)
    total = column(nested.report("tasks"), "Task", "Total Time")
    assert total["event"] > own["event"] + own["fit"] + 0.9 * own["solve"]
    assert own.get("[unattributed]", 0) == pytest.approx(nested.total("[unattributed]"), abs=1e-5)
    assert total["event"] + total["write"] + own["[no task]"] == pytest.approx(
        sum(own.values()) - own.get("[unattributed]", 0), abs=1e-5)
    summary = nested.summary()
    assert (summary["tasks"], summary["frames"]) == (50, 10)


def work_in(run, *options):
    """The program's working functions that have any time."""
    return {row["Function"] for row in run.report("hotspots", *options)
            if re.fullmatch(r"in_\w+|(un)?wanted", row["Function"])}


def test_no_sample_lands_in_another_task(nested):
    pairs = {(row["Task"], row["Function"])
             for row in nested.report("hotspots", "--group-by", "task-function")
             if row["Function"] in nested.truth}
    assert pairs == {("event", "in_event"), ("fit", "in_fit"), ("solve", "in_solve"),
                     ("write", "in_write"), ("[no task]", "unwanted")}


@pytest.mark.parametrize("condition, functions", [
    ("task=fit", {"in_fit"}),
    ("task!=fit", {"in_event", "in_solve", "in_write", "unwanted"}),
    ("task-path=fit", {"in_fit", "in_solve"}),
    ("task-path=event/fit", {"in_fit", "in_solve"}),
    ("frame=2-9", {"in_event", "in_fit", "in_solve", "in_write"}),
])
def test_filters(nested, condition, functions):
    assert work_in(nested, "--filter", condition) == functions


def test_filters_select_runs_too(nested):
    assert counts(nested, "--filter", "frame=3-5", "--filter", "task=solve") == {"solve": 6}
    assert counts(nested, "--filter", "frame=3:5", "--filter", "task=fit") == {"fit": 2}
    assert {row["Frame"] for row in nested.report("frames", "--filter", "frame=9-")} == {"9", "10"}


def test_percentiles_lie_between_the_programs_own_readings(sonde, program):
    run = sonde.collect(program, "sleeps", deny_perf=True)
    bounds = re.findall(r"bounds (\S+) (\S+)", run.stdout)
    inner, outer = (sorted(map(float, side)) for side in zip(*bounds))
    [row] = run.report("tasks")
    for title, rank in {"Shortest": 1, "Median": 100, "99th Percentile": 198,
                        "Longest": 200}.items():
        assert inner[rank - 1] * 0.999 - 5e-6 < float(row[title]) < outer[rank - 1] * 1.001 + 5e-6
    assert sum(inner) * 0.999 < float(row["Task Time"]) < sum(outer) * 1.001


def test_workers_count_for_the_frame_of_the_thread_that_began_it(sonde, program, deny_perf):
    run = sonde.collect(program, "frames", options=FAST, deny_perf=deny_perf)
    expected = {str(frame): about(run, run.truth[f"frame{frame}"], 2) for frame in range(1, 5)}
    assert column(run.report("frames"), "Frame") == expected
    grouped = column(run.report("hotspots", "--group-by", "frame"), "Frame")
    assert {frame: grouped[frame] for frame in expected} == expected


def test_a_frame_left_open_ends_with_its_process(sonde, program, deny_perf):
    run = sonde.collect(program, "child", deny_perf=deny_perf)
    [frame] = run.report("frames")
    assert 0.05 <= float(frame["Frame Time"]) <= run.truth["child"]


@pytest.mark.parametrize("options, tasks, functions, frames", [
    ("--start-frame 3 --stop-frame 8", "event fit solve solve write", "event fit solve write",
     range(3, 8)),
    ("--include-task fit", "fit solve", "fit solve", range(1, 11)),
    ("--include-task event --exclude-task fit", "event", "event", range(1, 11)),
    ("--include-task w* --include-task solve --start-frame 4", "solve solve write", "solve write",
     range(4, 11)),
])
def test_selection(sonde, program, deny_perf, options, tasks, functions, frames):
    run = sonde.collect(program, "nested", options=[*FAST, *options.split()], deny_perf=deny_perf)
    assert counts(run) == {task: tasks.split().count(task) * len(frames) for task in tasks.split()}
    assert sorted(int(row["Frame"]) for row in run.report("frames")) == list(frames)
    chosen = {f"in_{name}" for name in functions.split()}
    assert work_in(run) == chosen
    seconds = sum(run.truth[function] for function in chosen) * len(frames) / 10
    assert run.summary()["cpu_s"] == about(run, seconds, len(frames))


def test_what_is_left_of_an_exclusion_or_a_stop_includes_work_outside(sonde, program):
    run = sonde.collect(program, "nested", options=("--exclude-task", "event", "--stop-frame", 6),
                        deny_perf=True)
    assert counts(run) == {"write": 5, "solve": 5}
    assert work_in(run) == {"unwanted", "in_write"}
    assert run.total("unwanted") == about(run, run.truth["unwanted"] / 2)


@pytest.mark.parametrize("options, long_pause_s", [((), 0), (("--start-paused",), 0), ((), 1.5)],
                         ids=["short", "start-paused", "long"])
def test_the_program_pauses_and_resumes(sonde, program, deny_perf, options, long_pause_s):
    run = sonde.collect(program, "pauses", long_pause_s, options=[*FAST, *options],
                        deny_perf=deny_perf)
    recorded = {"wanted"} if options else {"wanted", "in_event"}
    assert work_in(run) == recorded
    assert counts(run) == {"shown": 10}
    assert run.total("wanted") == about(run, run.truth["wanted"], 10)
    summary = run.summary()
    assert summary["cpu_s"] == about(run, sum(run.truth[name] for name in recorded), 10)
    assert long_pause_s + run.truth["unwanted"] <= summary["paused_s"]
    assert summary["paused_s"] <= summary["elapsed_s"] - run.truth["wanted"]
    assert "hidden" not in [mark["label"] for mark in summary["marks"]]
    assert "never resumed" not in notes(run)


def test_the_program_cannot_undo_a_commanded_pause(sonde, program, deny_perf):
    directory = sonde.cwd / "result"
    process = sonde.start(*sonde.command(deny_perf), "collect", "hotspots", "-r", directory, "--",
                          program, "insistent", stdin=subprocess.PIPE)

    def await_step():
        assert "ready\n" in iter(process.stdout.readline, "")

    try:
        await_step()
        for verb, step in (("pause", "unwanted"), ("resume", "wanted")):
            sonde.run("command", verb, "-r", directory)
            print(step, file=process.stdin, flush=True)
            await_step()
    finally:
        run = Run(sonde, directory, sonde.finish(process), deny_perf)
    assert work_in(run) == {"wanted"}
    assert counts(run) == {"shown": 1}


def test_marks_and_thread_names(sonde, program, deny_perf):
    names = {"reader", "a worker with a name past the kernel's limit"}
    run = sonde.collect(program, "names", deny_perf=deny_perf)
    summary = run.summary()
    assert {mark["label"] for mark in summary["marks"]} == names
    assert all(0.05 <= mark["time_s"] <= summary["elapsed_s"] for mark in summary["marks"])
    assert names <= {row["Thread"] for row in run.report("hotspots", "--group-by", "thread")}


def test_none_of_a_million_tasks_is_lost(sonde, program, deny_perf):
    run = sonde.collect(program, "many", 1_000_000, deny_perf=deny_perf)
    assert counts(run) == {f"task {number}": 250_000 for number in range(4)}
    assert run.summary()["annotation_faults"] == {}


def test_no_task_of_many_short_threads_is_lost(sonde, program, deny_perf):
    run = sonde.collect(program, "threads", 20_000, deny_perf=deny_perf)
    assert counts(run) == {"task 0": 20_000}


def test_annotations_work_with_perf_alone(sonde, program):
    run = sonde.collect(program, "nested", options=("--sampler", "perf", "--include-task", "fit"))
    assert counts(run) == {"fit": 10, "solve": 10}
    assert work_in(run) == {"in_fit", "in_solve"}
    assert run.total("in_fit") == about(run, run.truth["in_fit"], 10)
