"""sonde/auditor.h: the exact calls that it makes, and profiles of the example framework."""

import re
from collections import Counter

import pytest

import harness

TREE = "event A B C ) ) D ) ) E )"  # A holds B and D, and B holds C


@pytest.fixture
def audit(sonde, build):
    """The calls that a script for auditor_script.c leads to, after the first pause."""
    program = build("auditor_script.c", "-fsanitize=address,undefined")
    runtime = build("echo_runtime.c", "-shared", "-fPIC", name="libecho.so")

    def run_script(script, start=1, stop=0, rate=0, delimiter="/"):
        done = sonde.execute(program, start, stop, rate, delimiter, *script.split(),
                             env={"SONDE_RUNTIME": runtime})
        first, *calls = done.stdout.splitlines()
        assert first == "pause"
        return " ".join(calls)
    return run_script


def tasks_in(calls):
    return re.findall(r"begin\((.*?)\)", calls)


def test_a_parent_is_closed_while_its_child_runs(audit):
    assert audit("event A B ) ) E )") == (
        "#1 resume begin(/A) resume end begin(/A/B) end begin(/A) end pause "
        "resume begin(/E) end pause")


@pytest.mark.parametrize("start, stop, events", [
    (1, 0, [1, 2, 3, 4, 5]), (2, 4, [2, 3]), (0, 0, []), (0, 3, []), (3, 2, [3, 4, 5]), (3, 3, []),
    (5, 9, [5]), (6, 0, [])])
def test_first_and_last_event(audit, start, stop, events):
    assert audit("Initialize ) " + "event A ) " * 5, start, stop) == " ".join(
        f"#{event} resume begin(/A) end pause" if event in events else f"#{event}"
        for event in range(1, 6))


@pytest.mark.parametrize("lists, tasks", [
    ("", "/A /A/B /A/B/C /A/B /A /A/D /A /E"),
    ("+B", "/A/B /A/B/C /A/B"),
    ("+C +E", "/A/B/C /E"),
    ("+b +AB +*", ""),
    ("-D", "/A /A/B /A/B/C /A/B /A /E"),
    ("-B", "/A /A/B/C /A /A/D /A /E"),
    ("+A -B", "/A /A/D /A"),
    ("+A +C -B", "/A /A/B/C /A /A/D /A"),
    ("+A +B -B", "/A /A/D /A"),
    ("+B -B", "/A/B /A/B/C /A/B"),
    ("-E", "/A /A/B /A/B/C /A/B /A /A/D /A /E")])
def test_included_and_excluded_algorithms(audit, lists, tasks):
    calls = audit(f"{lists} {TREE}")
    assert tasks_in(calls) == tasks.split()
    assert calls.split().count("end") == len(tasks.split())


def test_only_a_top_level_exit_pauses(audit):
    assert audit("-B event A B ) )") == "#1 resume begin(/A) end pause"
    assert audit("+B event A B ) D ) )") == "#1 resume begin(/A/B) end pause"


@pytest.mark.parametrize("delimiter", [" ", "::", ""])
def test_delimiter(audit, delimiter):
    assert tasks_in(audit(f"+C {TREE}", delimiter=delimiter)) == [delimiter.join(["", *"ABC"])]


@pytest.mark.parametrize("rate, stop, expected", [
    (0, 0, "#1 #2 #3 #4 #5 #6"),
    (3, 0, "#1 #2 #3 frame #4 #5 frame_end #6 frame frame_end"),
    (3, 5, "#1 #2 #3 frame #4 frame_end #5 #6"),
    (1, 2, "#1 frame frame_end frame frame_end #2 #3 #4 #5 #6")])
def test_frames_at_a_rate(audit, rate, stop, expected):
    calls = audit("event A B ) ) E ) " * 6, stop=stop, rate=rate)
    assert " ".join(re.findall(r"#\d|frame\w*", calls)) == expected


def test_unbalanced_calls_and_null_names(audit):
    assert audit(") event ) A B event null") == (
        "#1 resume begin(/A) resume end begin(/A/B) end pause "
        "#2 resume begin(/[unnamed]) end pause")


def test_algorithms_past_the_depth_limit_count_as_their_ancestor(audit):
    depths = [*range(1, 65), *range(63, 0, -1)]
    assert tasks_in(audit("event " + "A " * 200 + ") " * 199 + "B ) )")) == [
        *("/A" * depth for depth in depths), "/A/B", "/A"]


def test_long_names_are_cut(audit):
    cut = "/A/" + "x" * 1022
    assert tasks_in(audit(f"event A {'x' * 3000} B ) ) C ) )")) == [
        "/A", cut, cut, cut, "/A", "/A/C", "/A"]


@pytest.fixture(scope="module")
def event_loop(build):
    return build(harness.REPOSITORY / "examples" / "event_loop.cpp", "-std=c++17")


def profile(sonde, event_loop, *arguments):
    return sonde.collect(event_loop, "--timing", *arguments,
                         options=["--start-paused", "-k", "sampling-interval=0.25"])


def measured_s(run, events):
    """The CPU time of each algorithm in these events, as the program measured it."""
    totals = Counter()
    for event, name, seconds in re.findall(r"^event (\d+) (\S+) (\S+)$", run.stdout, re.M):
        totals[name] += float(seconds) if int(event) in events else 0
    return totals


def check_tasks(run, events, expected):
    """`expected` has each task's runs in one event, and the algorithms whose time it holds."""
    rows = run.report("tasks")
    assert {row["Task"]: int(row["Task Count"]) for row in rows} == {
        task: runs * len(events) for task, (runs, _) in expected.items() if runs}
    totals = measured_s(run, events)
    true_s = {task: sum(totals[name] for name in names.split())
              for task, (_, names) in expected.items()}
    # A tick that meets the program in the kernel weighs as much as many samples.
    rows = run.report("hotspots", "--group-by", "task", "--filter", "function!=[kernel]")
    sampled_s = {row["Task"]: float(row["CPU Time"]) for row in rows}
    summary = run.summary()
    assert summary["annotation_faults"] == {}
    whole_s = sum(true_s.values())
    assert summary["cpu_s"] == pytest.approx(whole_s, rel=0.15)
    for task, seconds in true_s.items():
        share = seconds / whole_s
        assert sampled_s[task] / sum(sampled_s[name] for name in true_s) == pytest.approx(
            share, abs=harness.share_tolerance(share, summary["samples"])), task


def test_example_profiles_the_chosen_events(sonde, event_loop):
    run = profile(sonde, event_loop, "--events", 140, "--start-event", 20, "--stop-event", 120,
                  "--frame-rate", 10)
    check_tasks(run, range(20, 120), {
        " Reconstruction": (4, "Reconstruction"),
        " Reconstruction Decode": (1, "Decode"),
        " Reconstruction Tracking": (3, "Tracking"),
        " Reconstruction Tracking Seed": (1, "Seed"),
        " Reconstruction Tracking Fit": (1, "Fit"),
        " Reconstruction Calorimetry": (1, "Calorimetry"),
        " Output": (3, "Output"),
        " Output Monitor": (1, "Monitor"),
        " Output Write": (1, "Write")})
    assert sorted(int(row["Frame"]) for row in run.report("frames")) == list(range(1, 11))


def test_example_gives_an_excluded_algorithm_to_its_parent(sonde, event_loop):
    run = profile(sonde, event_loop, "--events", 100, "--include", "Reconstruction",
                  "--exclude", "Tracking", "--delimiter", ".")
    check_tasks(run, range(1, 101), {
        ".Reconstruction": (3, "Reconstruction Tracking Seed Fit"),
        ".Reconstruction.Decode": (1, "Decode"),
        ".Reconstruction.Calorimetry": (1, "Calorimetry")})


def test_example_records_until_the_top_level_exit(sonde, event_loop):
    run = profile(sonde, event_loop, "--events", 100, "--include", "Fit")
    check_tasks(run, range(1, 101), {
        " Reconstruction Tracking Fit": (1, "Fit"),
        "[no task]": (0, "Tracking Calorimetry Reconstruction")})


def test_example_that_never_starts_is_said_in_words(sonde, event_loop):
    summary = profile(sonde, event_loop, "--events", 5, "--start-event", 0).summary()
    assert (summary["samples"], summary["tasks"]) == (0, 0)
    assert any("never resumed" in note for note in summary["notes"])


@pytest.mark.parametrize("arguments", [["--events"], ["--events", "-1"], ["--evens", "1"]])
def test_example_refuses_bad_options(sonde, event_loop, arguments):
    done = sonde.execute(event_loop, *arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert arguments[0] in done.stderr.splitlines()[0]
