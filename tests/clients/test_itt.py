"""Programs built on Intel's own ITT library run unchanged."""

import pytest

from task_checks import FAST, about, column, counts, notes


@pytest.fixture(scope="module")
def calls(module_sonde, build_with_itt, deny_perf):
    plugins = [build_with_itt("itt_plugin.c", "-shared", "-fPIC", "-Wl,--exclude-libs,ALL", level)
               for level in ("-O1", "-O2")]
    return module_sonde.collect(build_with_itt("itt_calls.c"), *plugins, plugins[0],
                                deny_perf=deny_perf)


def test_only_the_chosen_events_of_a_framework_are_recorded(sonde, build_with_itt, deny_perf):
    run = sonde.collect(build_with_itt("event_loop.c"), options=[*FAST, "--start-paused"],
                        deny_perf=deny_perf)
    assert counts(run) == {" Top": 1200, " Top Fit": 400, " Top Track": 400}
    assert run.summary()["cpu_s"] == about(run, run.truth["fit"] + run.truth["track"], 400)
    tasks = column(run.report("hotspots", "--group-by", "task"), "Task")
    assert run.total("outside") + tasks.get("[no task]", 0) < 0.01 * sum(tasks.values())
    assert tasks[" Top Fit"] == about(run, run.truth["fit"], 400)
    assert counts(run, "--filter", "task=Top Fit") == {" Top Fit": 400}
    assert run.summary()["annotation_faults"] == {}


def test_domains_strings_and_several_static_copies(calls):
    assert counts(calls, "--group-by", "task-path") == {
        "early": 1, "switched on": 1, "[unnamed]": 1, "first": 1, "second": 1, "framed": 3,
        "host": 1, "host/odd": 2, "host/even": 1}
    assert calls.summary()["annotation_faults"] == {"null_names": 1}


def test_overlapped_tasks_end_by_their_ids_in_any_thread(calls):
    elapsed = column(calls.report("tasks"), "Task", "Task Time")
    assert elapsed["first"] <= calls.truth["first"] + 2e-6 and elapsed["second"] >= 0.03


def test_repeated_frame_calls_count_once(calls):
    elapsed = column(calls.report("frames"), "Frame", "Frame Time")
    assert elapsed.keys() == {"1", "2", "3"} and min(elapsed.values()) >= 0.03


def test_marks_and_thread_names(calls):
    assert [mark["label"] for mark in calls.summary()["marks"]] == ["frames done"]
    assert "finisher" in column(calls.report("hotspots", "--group-by", "thread"), "Thread")


def test_counters(calls):
    found = {row.pop("Counter"): list(map(float, row.values())) for row in calls.report("counters")}
    assert found == {"queue": [4, 2, 10, 3], "energy": [2, -2.5, 0.25, 0.25],
                     "bytes": [1, 4096, 4096, 4096]}


def test_a_filtered_html_page_says_why_it_has_no_counters(calls):
    page = calls.sonde.run("report", "-r", calls.directory, "--format", "html",
                           "--filter", "thread=finisher").stdout
    assert '"notes":["the counters report takes --time-filter, and no --filter"]' in page


def test_nothing_is_recorded_after_a_detach(calls):
    assert calls.total("after_detach") == 0 and calls.summary()["paused_s"] >= 0.08
    assert "__itt_detach" in notes(calls)


def test_pythons_ittapi(sonde, python_with_itt, deny_perf):
    run = sonde.collect(*python_with_itt("itt_script.py"), deny_perf=deny_perf)
    assert counts(run, "--group-by", "task-path") == {"outer": 1, "outer/decorated": 1, "event": 1}
    assert column(run.report("tasks"), "Task") == {
        name: about(run, run.truth[name]) for name in ("outer", "decorated", "event")}
    assert "interpreter" in column(run.report("hotspots", "--group-by", "thread"), "Thread")
