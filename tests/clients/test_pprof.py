"""Go's pprof reads `sonde export pprof`, and gives the times of Sonde's own reports."""

import re
from collections import Counter

import pytest

import export_checks
from export_checks import assert_like_hotspots, assert_same_times, export, measures_of, selections


@pytest.fixture(scope="module")
def results(module_sonde, build):
    return export_checks.make_results(module_sonde, build)


def pprof(run, path, *options):
    done = run.sonde.execute("go", "tool", "pprof", *options, path)
    assert done.stderr == ""
    return done.stdout


def top(run, path, *options):
    """Self and total nanoseconds by name."""
    table = pprof(run, path, "-top", "-unit=ns", "-nodefraction=0", *options)
    self_ns, total_ns = Counter(), Counter()
    for own, total, name in re.findall(
            r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*?)(?: \((?:partial-)?inline\))?$",
            table, re.M):
        self_ns[name] += int(own)
        total_ns[name] += int(total)
    return self_ns, total_ns


@selections
def test_functions(results, which, options):
    run = results[which]
    path, rows = export(run, "pprof", *options), run.report("hotspots", *options)
    for measure in measures_of(which):
        assert_like_hotspots(rows, measure, *top(run, path, f"-sample_index={measure}"))


def test_the_profile_is_named_after_the_program(results):
    run = results["collected"]
    listing = pprof(run, export(run, "pprof"), "-top")
    assert listing.startswith(f"File: {export_checks.ODD_NAME_SHOWN}\n")


def test_lines(results):
    run = results["generated"]
    self_ns, _ = top(run, export(run, "pprof"), "-lines")
    assert_same_times(
        self_ns, run.report("hotspots", "--group-by", "function,source-line"), "CPU Time",
        lambda row: f"{row['Function']} {row['Source Path']}:{row['Source Line']}")


def test_pprof_knows_which_frames_are_inlined(results):
    run = results["generated"]
    folded, shown = (run.report("hotspots", "--inline-mode", mode) for mode in ("off", "on"))
    assert folded != shown
    assert_like_hotspots(folded, "cpu", *top(run, export(run, "pprof"), "-noinlines"))


def test_a_stack_stops_growing_in_a_deep_recursion(sonde):
    run = export_checks.generate(sonde, "deep", 2000, 2, 2000)
    raw = pprof(run, export(run, "pprof"), "-raw")
    found_ns = Counter()
    for time_ns, locations in re.findall(r"^ +(\d+000000): (.*)$", raw, re.M):
        found_ns[len(locations.split())] += int(time_ns)
    assert found_ns == {**dict.fromkeys(range(1, 513), 1_000_000), 513: (2000 - 512) * 1_000_000}
