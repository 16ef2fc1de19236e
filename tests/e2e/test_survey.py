"""The survey's verdicts and times, against what the programs measured themselves."""

import json
import platform
import re
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from bench import workloads

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 CPU")

NAME = "Function Call Sites and Loops"
WHY = "Why No Vectorization"
KERNELS = ["triad", "may_alias", "recurrence", "strided_sum", "calls_libm"]
FINE = ("--knob", "sampling-interval=0.25")
HAS_AVX2 = " avx2" in Path("/proc/cpuinfo").read_text()
TOLERANCE = 0.03


def collect_loops(sonde, build, name, *flags, analysis="survey"):
    source = sonde.cwd / name / "loops.c"
    source.parent.mkdir()
    shutil.copy(build.sources / "loops.c", source)
    program = build(source, "-O3", "-DENTRIES=40000", f"-I{build.sources}", "-lm", *flags,
                    compiler="gcc")
    return sonde.collect(program, analysis=analysis, options=FINE)


@pytest.fixture(scope="module")
def plain(module_sonde, build):
    return collect_loops(module_sonde, build, "plain")


@pytest.fixture(scope="module")
def recorded(module_sonde, build):
    return collect_loops(module_sonde, build, "recorded", "-fsave-optimization-record")


@pytest.fixture(scope="module")
def stripped(module_sonde, build):
    return collect_loops(module_sonde, build, "stripped", "-s", analysis="hotspots")


@pytest.fixture(scope="module")
def shapes(module_sonde, build):
    """Without the timer, one of whose ticks in the kernel would count as a callee of 3%."""
    return module_sonde.collect(build("survey_shapes.c"), analysis="survey",
                                options=(*FINE, "--sampler", "perf"))


@pytest.fixture(params=["plain", "recorded"])
def either(request):
    return request.getfixturevalue(request.param)


def loops_of(rows):
    return [row for row in rows if not row["Version"]]


def loop_in(rows, function):
    [row] = [row for row in loops_of(rows) if row["Function"] == function]
    return row


def versions_in(rows, function):
    return [row for row in rows if row["Version"] and row["Function"] == function]


def text_of(run, *options, columns=None):
    env = {"COLUMNS": str(columns)} if columns else None
    return run.sonde.run("report", *options, "-r", run.directory, env=env).stdout


def test_times_are_within_three_points_of_the_truth(either):
    rows = either.report("survey")
    seen = {name: float(loop_in(rows, name)["Total Time"]) for name in KERNELS}
    whole = sum(either.truth[name] for name in KERNELS)
    for name in KERNELS:
        assert seen[name] / sum(seen.values()) == pytest.approx(either.truth[name] / whole,
                                                                abs=TOLERANCE), name
        assert seen[name] <= either.total(name) + 1e-6
    assert float(loop_in(rows, "calls_libm")["Self Time"]) < seen["calls_libm"] / 2


def test_a_vectorized_loop_has_its_versions_beneath_it(either):
    rows = either.report("survey")
    triad, versions = loop_in(rows, "triad"), versions_in(rows, "triad")
    assert re.fullmatch(r"\[loop in triad at loops\.c:\d+\]", triad[NAME])
    assert (triad["Type"], triad["Verdict"]) == ("Vectorized Versions", "Vectorized")
    assert not triad[WHY]
    assert triad["Vector ISA"] in ("SSE", "SSE2")
    assert (triad["Vector Width"], triad["Vector Length"]) == ("128", "2")
    assert triad["Element Types"] == "Float64"
    assert [row["Type"] for row in versions] == ["Vectorized (Body)", "Remainder"]
    assert sum(float(row["Self Time"]) for row in versions) == pytest.approx(
        float(triad["Self Time"]), abs=1e-5)


def test_the_verdict_follows_the_version_that_ran(either):
    rows = either.report("survey")
    loop = loop_in(rows, "may_alias")
    times = {row["Type"]: float(row["Self Time"]) for row in versions_in(rows, "may_alias")}
    assert times["Vectorized (Body) [Not Executed]"] == 0
    assert times["Scalar"] == float(loop["Self Time"])
    assert (loop["Verdict"], loop["Vector ISA"]) == ("Scalar", "")
    assert "Multiversioned" in loop["Transformations"]
    assert re.search("overlap|alias", loop[WHY]) and "overlap" in loop["Remedy"]


@pytest.mark.parametrize("function, reason", [
    ("recurrence", "depend|needs"), ("strided_sum", "reduction"), ("calls_libm", r"\bexp\b")])
def test_scalar_loops_have_a_reason_and_a_remedy(either, function, reason):
    loop = loop_in(either.report("survey"), function)
    assert (loop["Type"], loop["Verdict"], loop["Vector ISA"]) == ("Scalar", "Scalar", "")
    assert re.search(reason, loop[WHY]) and loop["Remedy"]
    assert ("(inferred)" in loop[WHY]) == (loop["Reason Source"] == "inferred")


def test_only_records_make_a_reason_the_compilers(plain, recorded):
    assert {row["Reason Source"] for row in plain.report("survey")} == {"", "inferred"}
    rows = recorded.report("survey")
    assert loop_in(rows, "calls_libm")["Reason Source"] == "compiler"
    assert float(loop_in(rows, "triad")["Compiler Estimated Gain"]) > 1


def test_few_samples_do_not_show_that_a_version_never_ran(plain):
    def may_alias_s(start_s, end_s):
        rows = plain.report("survey", "--filter", "function=may_alias",
                            "--time-filter", f"{start_s:.6f}:{end_s:.6f}")
        return rows, sum(float(row["Self Time"]) for row in loops_of(rows)
                         if row["Function"] == "may_alias")

    start_s, end_s = 0, plain.summary()["elapsed_s"]
    while (seen := may_alias_s(start_s, end_s))[1] > 0.0045:
        middle_s = (start_s + end_s) / 2
        early = may_alias_s(start_s, middle_s)[1] >= seen[1] / 2
        start_s, end_s = (start_s, middle_s) if early else (middle_s, end_s)
        if end_s - start_s < 1e-4:
            break
    assert "Vectorized (Body)" in [row["Type"] for row in versions_in(seen[0], "may_alias")]
    assert loop_in(seen[0], "may_alias")["Verdict"] == "Scalar"


def test_a_stripped_program_under_hotspots(stripped):
    loops = [row for row in loops_of(stripped.report("survey")) if row["Module"] == "loops"]
    assert all(re.fullmatch(r"\[loop in \S+ at 0x[0-9a-f]+\]", row[NAME]) for row in loops)
    whole = sum(stripped.truth[name] for name in KERNELS)
    vectorized_s = sum(float(row["Self Time"]) for row in loops if row["Verdict"] == "Vectorized")
    summary = stripped.summary()
    sampled_s = summary["cpu_s"] * summary["quality"]["attributed_cpu_fraction"]
    assert vectorized_s / sampled_s == pytest.approx(stripped.truth["triad"] / whole, abs=TOLERANCE)
    assert "survey" not in summary


def test_ids_outlast_sorting_limits_and_filters(plain):
    loops = loops_of(plain.report("survey"))
    assert [int(row["ID"]) for row in loops] == list(range(1, len(loops) + 1))
    times = [float(row["Self Time"]) for row in loops]
    assert times == sorted(times, reverse=True)
    by_name = loops_of(plain.report("survey", "--sort-asc", "Function"))
    assert by_name == sorted(loops, key=lambda row: row["Function"])
    assert loops_of(plain.report("survey", "--limit", "2")) == loops[:2]
    filtered = plain.report("survey", "--filter", "within=calls_libm")
    assert loop_in(filtered, "calls_libm") == loop_in(loops, "calls_libm")
    assert "triad" not in {row["Function"] for row in filtered}
    as_json = json.loads(text_of(plain, "survey", "--format", "json"))
    assert [row[NAME] for row in as_json] == [row[NAME] for row in plain.report("survey")]


def test_the_text_fits_and_explains(plain):
    text = text_of(plain, "survey", columns=100)
    assert max(map(len, text.splitlines())) <= 100
    for words in ("Vectorized Versions", "Vectorized (Body) [Not Executed]", "(inferred)",
                  "[loop in strided_sum at loops.c:", "Remedy", "-ffast-math"):
        assert words in text


def test_the_summary_accounts_for_all_time(plain):
    summary = plain.summary()
    survey = summary["survey"]
    parts = [value for key, value in survey.items() if key.endswith("_s")]
    assert sum(parts) == pytest.approx(summary["selected_s"], abs=1e-6)
    loops = loops_of(plain.report("survey"))
    for verdict, key in (("Vectorized", "vectorized"), ("Scalar", "scalar")):
        times = [float(row["Self Time"]) for row in loops if row["Verdict"] == verdict]
        assert sum(time > 0 for time in times) == survey[f"{key}_loops"]
        assert sum(times) == pytest.approx(survey[f"{key}_s"], abs=1e-4)
    assert re.search(rf"Time in {survey['vectorized_loops']} Vectorized Loop", plain.stderr)
    assert "A hot loop is not vectorized" in [item["finding"] for item in summary["advice"]]


def renew_checksum(database, table):
    rows = database.execute(f"SELECT * FROM {table} ORDER BY id")
    names = "".join(column[0] for column in rows.description[1:])
    rows = rows.fetchall()
    values = [value.encode() + b"\0" if isinstance(value, str) else struct.pack("q", value)
              for row in rows for value in row[1:]]
    checksum = zlib.crc32(struct.pack("q", len(rows)) + names.encode() + b"".join(values))
    database.execute("UPDATE catalogue SET checksum = ? WHERE name = ?", (checksum, table))


def altered(run, name, table, change):
    """A copy of the result, as another machine would have made it."""
    copy = run.sonde.cwd / name
    shutil.copytree(run.sonde.cwd / run.directory, copy)
    with closing(sqlite3.connect(copy / "result.db")) as database, database:
        assert database.execute(f"UPDATE {table} SET {change}").rowcount
        renew_checksum(database, table)
    return copy


@pytest.mark.parametrize("features, isa, flag", [
    ("sse2 sse4_2", None, None), ("sse2 avx avx2 fma", "AVX2", "-mavx2"),
    ("sse2 avx avx2 fma avx512f", "AVX512", "-mprefer-vector-width=512")])
def test_the_isa_warning_follows_the_cpu_that_ran_the_program(plain, features, isa, flag):
    copy = altered(plain, f"on-{isa}", "facts", f"value = '{features}' WHERE key = 'cpu_features'")
    summary = json.loads(plain.sonde.run("report", "-r", copy, "--format", "json").stdout)
    gap = summary["survey"]["higher_isa"]
    assert (gap and gap["available"].replace("-", "")) == isa
    advice = [item["next"] for item in summary["advice"] if "instruction set" in item["finding"]]
    assert [flag in text for text in advice] == ([True] if isa else [])


@pytest.mark.skipif(not HAS_AVX2, reason="the CPU has no AVX2")
def test_code_for_avx2_is_not_told_to_use_avx2(module_sonde, build):
    run = collect_loops(module_sonde, build, "wide", "-mavx2", "-mfma")
    gap = run.summary()["survey"]["higher_isa"]
    assert gap is None or "512" in gap["available"]
    assert loop_in(run.report("survey"), "triad")["Vector Width"] == "256"


def test_another_machine_gets_a_message(plain):
    copy = altered(plain, "arm", "modules", "machine = 183 WHERE machine = 62")
    done = plain.sonde.run("report", "survey", "-r", copy, "--format", "csv")
    assert len(done.stdout.splitlines()) == 1 and "only in x86 code" in done.stderr


def test_recursion_counts_once(shapes):
    loop = loop_in(shapes.report("survey"), "recursive")
    assert float(loop["Total Time"]) == pytest.approx(shapes.total("recursive"), rel=0.02)


def test_a_call_that_never_ran_is_told_from_one_that_takes_the_time(shapes):
    rows = shapes.report("survey")
    loop = loop_in(rows, "seldom_calls")
    assert "it calls leaf; its calls take next to no time" in loop[WHY]
    assert "a copy without the call" in loop["Remedy"]
    assert "next to no time" not in loop_in(rows, "recursive")[WHY]


def test_an_irreducible_loop_is_marked_and_gets_no_verdict(shapes):
    loop = loop_in(shapes.report("survey"), "irreducible")
    assert (loop["Type"], loop["Verdict"], loop[WHY]) == ("[Unclear Code]", "Unknown", "")
    assert shapes.summary()["survey"]["unclear_s"] >= float(loop["Self Time"]) - 1e-6 > 0


@pytest.mark.real_program
def test_lammps_shows_its_scalar_pair_loop_first(sonde, build):
    command = workloads.lammps(sonde.cwd, build.sources, True)
    first = sonde.collect(*command, analysis="survey").report("survey")[0]
    assert first["Function"] == "LAMMPS_NS::PairLJCut::compute"
    assert first["Type"] == "Scalar" and first[WHY] and "Division" in first["Traits"]


@pytest.mark.real_program
@pytest.mark.skipif(not HAS_AVX2, reason="the CPU has no AVX2")
def test_gromacs_could_use_a_higher_instruction_set(sonde, build):
    command = workloads.gromacs(sonde.cwd, build.sources, True)
    sonde.execute(*workloads.GROMACS_PREPARATION)
    run = sonde.collect(*command, analysis="survey")
    survey = run.summary()["survey"]
    assert survey["vectorized_s"] > survey["scalar_s"]
    assert survey["higher_isa"]["module"].startswith("libgromacs")
    assert survey["higher_isa"]["used"].startswith("SSE")
    assert "higher instruction set" in run.stderr and "-march=native" in run.stderr
