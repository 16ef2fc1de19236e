"""Annotations that are wrong do the program no harm, and the summary says what they were."""

import json
import re

import pytest

from task_checks import column, counts, notes

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]")


@pytest.fixture
def misuse(sonde, build):
    def collect(*arguments, deny_perf=True, options=()):
        run = sonde.collect(build("careless_tasks.c"), *arguments, options=options,
                            deny_perf=deny_perf, check=False)
        assert run.returncode == 7 and "unharmed\n" in run.stdout, run.stderr
        return run
    return collect


def assert_outputs_are_text(run):
    assert not CONTROL.search(run.stdout + run.stderr)
    for report in (["summary"], ["tasks"], ["tasks", "--group-by", "task-path"],
                   ["hotspots", "--group-by", "task,thread"]):
        command = ["report", *report, "-r", run.directory]
        assert not CONTROL.search(run.sonde.run(*command).stdout)
        assert json.loads(run.sonde.run(*command, "--format", "json").stdout.encode())


def test_unbalanced_calls_are_counted(misuse, deny_perf):
    run = misuse("unbalanced", deny_perf=deny_perf)
    assert run.summary()["annotation_faults"] == {"ends_without_begin": 4, "never_ended": 1000}
    assert counts(run) == {"whole": 1, "open": 1000}
    assert "ends without a begin: 4; begins that never ended: 1000" in notes(run)


def test_null_long_and_invalid_names_are_counted(misuse):
    run = misuse("bad-names")
    assert run.summary()["annotation_faults"] == {"null_names": 3, "long_names": 1,
                                                  "invalid_names": 1}
    found = counts(run)
    assert found.pop("[unnamed]") == 2 and found.pop("€" * 341) == 1
    assert [name[:3] for name in found] == ["bad"]
    assert len(run.summary()["marks"]) == 4
    assert_outputs_are_text(run)


@pytest.mark.parametrize("sampler", ["auto", "perf", "timer"])
def test_calls_before_main_after_fork_and_during_exit(misuse, sampler):
    run = misuse("moments", options=("--sampler", sampler), deny_perf=sampler == "timer")
    working = ["before main", "after fork", "after exec", "at exit", "destructor"]
    assert counts(run) == dict.fromkeys([*working, "forking"], 1)
    assert all(column(run.report("tasks"), "Task")[task] > 0 for task in working)
    assert run.summary()["annotation_faults"] == {"ends_without_begin": 1}


def test_calls_from_a_signal_handler(misuse):
    run = misuse("signals")
    found, faults = counts(run), run.summary()["annotation_faults"]
    assert found["interrupted"] == 500_000 and faults.keys() <= {"lost"}
    assert 2 * found.get("handler", 0) + faults.get("lost", 0) == 2 * run.truth["handled"] > 0


def test_a_task_that_outlasts_the_collection_is_no_fault(sonde, build):
    run = sonde.collect(build("careless_tasks.c"), "endless", options=("--duration", 1),
                        deny_perf=True, check=False)
    assert counts(run) == {"endless": 1} and run.summary()["annotation_faults"] == {}


def test_a_name_for_every_item_is_bounded_and_said(misuse):
    run = misuse("numbered")
    summary = run.summary()
    assert summary["tasks"] == 300_000
    assert summary["annotation_faults"] == {"excess_marks": 200_000}
    assert "keep changing values out of the names" in notes(run)
    assert counts(run, "--filter", "task=[other]")["[other]"] > 0


def test_hostile_names_stay_text(misuse):
    names = ['a,"b"', "\x1b[2Jclear\x07", "two\nlines", "%s%n", "'); DROP TABLE tasks;--",
             "<script>", "$(touch made)", "a[1]*"]
    run = misuse("names", *names, options=("--include-task", "*", "--include-task", "%n\x1b[H"))
    assert_outputs_are_text(run)
    labels = [mark["label"] for mark in run.summary()["marks"]]
    assert labels[1] == r"\x1b[2Jclear\x07" and labels[3:] == names[3:]
    assert len(counts(run)) == len(names)
    for name in (names[0], *names[3:]):
        assert counts(run, "--filter", f"task={name}") == {name: 1}


@pytest.mark.parametrize("options, words", [
    (["--start-paused"], "started paused and was never resumed"),
    (["--include-task", "fitt"], "'fitt' of --include-task never appeared"),
    (["--exclude-task", "fitt"], "'fitt' of --exclude-task never appeared"),
])
def test_a_choice_that_missed_is_said_with_the_names_that_appeared(misuse, options, words):
    run = misuse("names", "read", "fit", options=options)
    for text in (notes(run), " ".join((run.stdout + run.stderr).split())):
        assert words in text and "Its tasks were 'read', 'fit'." in text


def test_a_frame_that_never_began_is_said(misuse):
    run = misuse("names", "read", options=("--start-frame", 5))
    assert "Frame 5 of --start-frame never began: the program had 0 frames" in notes(run)
    assert run.summary()["cpu_s"] == 0


@pytest.mark.parametrize("report", ["tasks", "frames"])
def test_an_empty_report_blames_the_choice_that_emptied_it(misuse, report):
    run = misuse("names", "read", options=["--start-paused"])
    done = run.sonde.run("report", report, "-r", run.directory)
    assert "paused" in done.stdout + done.stderr


@pytest.mark.parametrize("options", ["--start-frame 0", "--start-frame x", "--stop-frame -1",
                                     "--start-frame 5 --stop-frame 5", "--stop-frame 1",
                                     "--start-frame 99999999999"])
def test_impossible_frames_are_refused(sonde, options):
    done = sonde.run("collect", "hotspots", *options.split(), "--", "true", check=False)
    assert done.returncode != 0 and options.split()[-2] in done.stderr
    assert not list(sonde.cwd.iterdir())
