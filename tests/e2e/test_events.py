"""Counted and sampled events. Software events are exact, and take the path of hardware events."""

import os
import shutil
import subprocess

import pytest

from harness import Run
from mpi_jobs import OPEN_MPI

# The 45,000 faults make 112 samples, which the smallest ring in use holds unread.
PERIOD = 401
# A thread leaves less than one period unsampled on each CPU, so the program keeps to one.
ONE_CPU = ("taskset", "-c", min(os.sched_getaffinity(0)))
FAULTS = ("-k", f"event-config=page-faults:sa={PERIOD},minor-faults:sa=0")
HARDWARE_METRICS = {"ipc", "memory_stalls", "retiring", "front_end_bound", "bad_speculation",
                    "back_end_bound", "branch_mispredictions", "l1_misses", "cache_misses",
                    "tlb_misses"}


def by_function(run, column, *options):
    return {row["Function"]: int(row[column]) for row in run.report("hw-events", *options)}


def counts(run):
    return {entry["event"]: entry["count"] for entry in run.summary()["events"]["counts"]}


@pytest.fixture(scope="module")
def faults(build):
    return build("faults.c", "-pthread")


@pytest.fixture(scope="module")
def sampled(module_sonde, faults):
    return module_sonde.collect(*ONE_CPU, faults, options=FAULTS)


def test_faults_by_function_match_the_program(sampled):
    found = by_function(sampled, "page-faults")
    assert len(sampled.truth) == 3
    for function, truth in sampled.truth.items():
        assert found[function] == pytest.approx(truth, rel=0.05)


def test_faults_have_stacks_and_lines(sampled):
    assert by_function(sampled, "Total page-faults")["run_thread"] == \
        pytest.approx(sampled.truth["in_thread"], rel=0.05)
    top = sampled.report("hw-events", "--group-by", "source-line")[0]
    assert any("faults.c" in cell for cell in top.values())
    assert int(top["page-faults"]) == pytest.approx(sampled.truth["in_main"], rel=0.05)


def test_totals_cover_threads_and_children(sampled):
    found = counts(sampled)
    assert list(found) == ["page-faults", "minor-faults"]
    for count in found.values():
        assert 0 <= count - sum(sampled.truth.values()) < 4000
    assert "minor-faults" not in sampled.report("hw-events")[0]
    assert f"page-faults: {found['page-faults']}" in sampled.stderr


def test_a_job_adds_up_its_ranks(sonde, faults):
    run = OPEN_MPI.collect(sonde, 2, faults, options=("-k", "event-config=page-faults:sa=0"))
    assert 0 <= counts(run)["page-faults"] - 2 * sum(run.truth.values()) < 8000


def test_what_a_flood_loses_is_told(sonde, faults):
    run = sonde.collect(faults, options=("-k", "event-config=page-faults:sa=1"))
    seen = sum(by_function(run, "page-faults").values())
    counted = counts(run)["page-faults"]
    assert 0 < seen <= counted
    assert seen > 0.95 * counted or "faster than they could be sampled" in run.stderr


@pytest.mark.parametrize("attaches", [False, True])
def test_nothing_of_a_pause_is_kept(sonde, faults, attaches):
    sonde.require_perf()
    directory = sonde.cwd / "result"
    collect = (sonde.binary, "collect", "hotspots", "-r", directory, *FAULTS)
    command = (*ONE_CPU, faults, "wait")
    program = sonde.start(*(() if attaches else (*collect, "--")), *command, stdin=subprocess.PIPE)
    assert program.stdout.readline() == "ready\n"
    if attaches:
        collector = sonde.start(*collect, "--target-pid", program.pid)
        assert any("attached" in line for line in collector.stderr)
    sonde.run("command", "pause", "-r", directory)
    program.stdin.write("\n")
    program.stdin.flush()
    assert "in_main" in program.stdout.readline()
    sonde.run("command", "resume", "-r", directory)
    run = Run(sonde, directory, sonde.finish(program, input="\n"))
    if attaches:
        sonde.finish(collector)
    found = by_function(run, "page-faults")
    assert "in_main" not in found
    assert found["in_thread"] == pytest.approx(run.truth["in_thread"], rel=0.05)
    assert 0 <= counts(run)["page-faults"] - run.truth["in_thread"] < 4000


def test_samples_follow_the_programs_own_pause(sonde, faults):
    run = sonde.collect(*ONE_CPU, faults, "pause", options=FAULTS)
    found = by_function(run, "page-faults")
    assert "in_main" not in found
    assert found["in_thread"] == pytest.approx(run.truth["in_thread"], rel=0.05)


@pytest.mark.parametrize("config, words", [
    ("page-fault", "did you mean 'page-faults'"),
    ("page-faults:sa=x", "no number"),
    ("page-faults,faults", "twice"),
    ("page-faults,", "not the name of an event"),
    ("cycles:sa=1", "sa=100 or more"),
    ("../type", "not the name of an event")])
def test_a_bad_event_is_refused_before_the_start(sonde, config, words):
    sonde.require_perf()
    done = sonde.run("collect", "hotspots", "-k", f"event-config={config}", "--", "touch", "ran",
                     check=False)
    assert done.returncode and words in done.stderr and not list(sonde.cwd.iterdir())


def test_an_event_is_refused_unless_help_lists_it(sonde):
    sonde.require_perf()
    listed = [line.split()[0] for line in sonde.run("help", "events").stdout.splitlines()
              if line.startswith("  ") and line[2] != " "]
    assert "page-faults" in listed
    for event in ("instructions", "context-switches"):
        done = sonde.run("collect", "hotspots", "-k", f"event-config={event}:sa=0", "--", "true",
                         check=False)
        assert (done.returncode == 0) == (event in listed)
        assert event in listed or "These work here" in done.stderr


def test_the_library_names_events(sonde, faults):
    run = sonde.collect(faults, options=("-k", "event-config=PERF_COUNT_SW_PAGE_FAULTS:u:sa=0"))
    assert counts(run)["PERF_COUNT_SW_PAGE_FAULTS:u"] >= sum(run.truth.values())


def test_exploration_gives_a_value_or_a_reason(sonde, faults, deny_perf):
    run = sonde.collect(faults, analysis="uarch-exploration", deny_perf=deny_perf)
    metrics = run.summary()["events"]["metrics"]
    assert set(metrics) == HARDWARE_METRICS | {"page_faults"}
    for metric in metrics.values():
        assert (metric["value"] is None) == bool(metric["why_not"])
    shares = [metrics[key]["value"]
              for key in ("retiring", "front_end_bound", "bad_speculation", "back_end_bound")]
    assert shares == [None] * 4 or sum(shares) == pytest.approx(1, abs=1e-3)
    if deny_perf:
        assert all("perf is denied" in metric["why_not"] for metric in metrics.values())
        assert run.report("hw-events") == []
    else:
        assert metrics["page_faults"]["value"] > 0
        assert by_function(run, "page-faults")["in_main"] > 0
        assert metrics["ipc"]["value"] or "not available" in run.stderr


@pytest.mark.parametrize("analysis, options", [("advanced-hotspots", ()),
                                               ("hotspots", ("-k", "sampling-mode=hw"))])
def test_cycles_pace_the_samples_or_one_line_says_why_not(sonde, build, analysis, options):
    run = sonde.collect(build("phases.c"), 0.1, analysis=analysis, options=options)
    lines = run.stderr.count("sampling on the clock in place of cycles, because")
    assert lines + ("counted in cycles" in run.stderr) == 1
    assert run.summary()["samples"] > 0


@pytest.fixture(params=["page-faults", "instructions", "cycles"])
def event(request, sonde):
    """An event of which perf counts something. The first runs these tests without a PMU too."""
    name = request.param
    if name != "page-faults":
        done = shutil.which("perf") and sonde.execute("perf", "stat", "-x,", "-e", name, "true",
                                                      check=False)
        if not done or not any(line[:1] in set("123456789") for line in done.stderr.splitlines()):
            pytest.skip(f"`perf stat -e {name} true` counts nothing here: there is no PMU")
    return name


def test_a_count_is_at_least_what_the_program_must_cause(sonde, faults, event):
    run = sonde.collect(faults, options=("-k", f"event-config={event}:sa=0"))
    assert counts(run)[event] >= sum(run.truth.values())


def test_samples_of_an_event_reach_the_report(sonde, faults, event):
    """A flood of a PMU's interrupts makes the kernel lower its limit on everyone's samples."""
    period = 10007 if event == "page-faults" else 1000003
    run = sonde.collect(faults, options=("-k", f"event-config={event}:sa={period}"), check=False)
    if run.returncode:
        assert event != "page-faults" and "cannot be sampled here" in run.stderr
        return
    seen = sum(by_function(run, event).values())
    warning = sonde.run("report", "hw-events", "-r", run.directory)
    assert seen >= 0.95 * counts(run)[event] or "were counted" in warning.stdout + warning.stderr
    assert seen or event != "page-faults"
