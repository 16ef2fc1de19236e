"""The reports roofline and roofs. No test depends on how fast the machine is."""
import os
import sqlite3
from contextlib import closing

import pytest

# Long enough that a kernel has the samples for a rate, even on the fastest CPUs.
FLAGS = ("-O3", "-g", "-DENTRIES=25000", "-DROUNDS=5", "-lm")


@pytest.fixture(scope="module")
def run(loop_runs, build):
    loop_runs.sonde.require_perf()
    return loop_runs.sonde.collect(build("loops.c", *FLAGS), analysis="roofline", options=(
        "-k", "sampling-interval=0.25", "--loops", ",".join(loop_runs.places.values())))


def by_function(rows):
    return {row["Function"]: row for row in rows}


def test_a_limit_says_how_many_roofs_it_left_out(run):
    shown = run.sonde.run("report", "roofs", "-r", run.directory, "--limit", "2").stdout
    assert f"{len(run.report('roofs')) - 2} more roofs" in shown


def test_there_are_roofs_for_one_thread_and_for_all(run):
    roofs = {(row["Roof"], int(row["Threads"])): row for row in run.report("roofs")}
    teams = {1, len(os.sched_getaffinity(0))}
    assert {threads for _, threads in roofs} == teams
    for threads in teams:
        for name in ("SP Scalar", "SP Vector", "DP Scalar", "DP Vector"):
            assert float(roofs[name, threads]["GFLOPS"]) > 0
        assert float(roofs["L1", threads]["GB/s"]) > 0
        sizes = [int(row["Working Set"]) for (_, team), row in roofs.items()
                 if team == threads and row["GB/s"]]
        assert len(sizes) > 1 and sizes == sorted(set(sizes))


def test_rates_are_the_counted_work_over_the_surveyed_time(run):
    triad = by_function(run.report("roofline"))["triad"]
    surveyed = next(row for row in run.report("survey") if row["ID"] == triad["ID"])
    assert triad["Self Time"] == surveyed["Self Time"]
    assert triad["Source Location"] == surveyed["Source Location"]
    assert int(triad["Entries"]) * 1003 == int(triad["Iterations"]) == run.truth["triad_flop"] / 2
    assert int(triad["FLOP"]) == pytest.approx(run.truth["triad_flop"], rel=0.01)
    assert int(triad["Bytes"]) == pytest.approx(run.truth["triad_bytes"], rel=0.01)
    assert float(triad["Arithmetic Intensity"]) == pytest.approx(1 / 12, rel=0.02)
    for rate, work in (("GFLOPS", "FLOP"), ("GB/s", "Bytes")):
        assert float(triad[rate]) * float(triad["Self Time"]) * 1e9 == pytest.approx(
            int(triad[work]), rel=0.001)
    assert (triad["Precision"], triad["Threads"]) == ("Double", "1")


def test_headroom_leads_to_the_named_roof(run):
    roofs = {row["Roof"]: row for row in run.report("roofs") if row["Threads"] == "1"}
    loops = by_function(run.report("roofline"))
    for loop in (loops["triad"], loops["recurrence"], loops["strided_sum"]):
        roof = roofs[loop["Bound By"]]
        unit = "GB/s" if roof["GB/s"] else "GFLOPS"
        # A thread alone can reach no more than all threads together, which noise may lower.
        ceiling = min(float(row[unit]) for row in run.report("roofs")
                      if row["Roof"] == roof["Roof"])
        assert float(loop[unit]) * float(loop["Headroom"]) == pytest.approx(ceiling, rel=0.002)
        assert float(loop["Peak Headroom"]) >= float(loop["Headroom"])


def test_small_data_are_not_held_against_a_far_level(run):
    sizes = {row["Roof"]: int(row["Working Set"]) for row in run.report("roofs")
             if row["Threads"] == "1" and row["GB/s"]}
    loops = by_function(run.report("roofline"))
    for name, size in (("triad", 24 * 1003), ("recurrence", 8 * 1004),
                       ("strided_sum", 128 * 1003)):
        enough = min(working_set for working_set in sizes.values() if working_set >= size)
        assert sizes.get(loops[name]["Bound By"], 0) <= enough, name


def test_the_extent_of_data_covers_all_entries(loop_runs, build):
    """The inner loop has 4,000 bytes in an entry, and moves on through 400 rows."""
    lines = (build.sources / "threadable.c").read_text().splitlines()
    places = [f"threadable.c:{number}" for number, text in enumerate(lines, 1)
              if "/* inner */" in text or "/* differences */" in text]
    run = loop_runs.sonde.collect(build("threadable.c", "-fopenmp"), analysis="roofline",
                                  options=("--loops", ",".join(places)))
    with closing(sqlite3.connect(f"file:{run.directory}/result.db?immutable=1", uri=True)) as base:
        sizes = [size for size, in base.execute("SELECT data_bytes FROM chosen_loops") if size]
    assert len(sizes) == 2 and all(0.5 < size / (400 * 4000) < 1.01 for size in sizes), sizes


def test_a_filter_chooses_loops_and_changes_no_figure(run):
    triad = by_function(run.report("roofline"))["triad"]
    chosen = run.report("roofline", "--filter", "function=triad")
    assert triad in chosen and "recurrence" not in by_function(chosen)


def test_the_text_says_that_rates_are_per_thread(run, loop_runs):
    text = loop_runs.sonde.run("report", "roofline", "-r", run.directory).stdout
    assert "triad" in text and "Bound By" in text and "per thread" in text


@pytest.mark.parametrize("report", ["roofline", "roofs"])
def test_a_survey_names_the_analysis_that_it_lacks(loop_runs, report):
    answer = loop_runs.sonde.run("report", report, "-r", loop_runs.survey().directory)
    assert "sonde collect roofline" in answer.stdout + answer.stderr
