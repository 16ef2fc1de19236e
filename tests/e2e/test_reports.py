"""Every report and format, on a real run and on synthetic results of awkward shapes."""

import csv
import io
import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from harness import Run, give_to_user, share_tolerance

TABLES = ["hotspots", "top-down", "callstacks", "gprof-cc", "source", "assembly"]
KEYS = {"function": "Function", "module": "Module", "source-file": "Source File",
        "source-line": "Source Line", "address": "Address", "thread": "Thread",
        "process": "Process", "cpuid": "CPU", "host": "Host"}
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff]")
FAST = ("--knob", "sampling-interval=0.25")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return SimpleNamespace(copy=tmp_path_factory.mktemp("reports") / "result", run=None)


@pytest.fixture
def run(sonde, build, recording):
    """One collection serves all tests. Each gets a copy of it in its own folder."""
    if recording.run:
        directory = shutil.copytree(recording.copy, sonde.cwd / "copy")
        return Run(sonde, give_to_user(directory), recording.run)
    recording.run = sonde.collect(build("reported.cpp", "-pthread"), options=FAST)
    shutil.copytree(recording.run.directory, recording.copy)
    return recording.run


def generate(sonde, *arguments):
    directory = sonde.cwd / "generated"
    sonde.execute(sonde.tools / "generate_result", directory, *arguments)
    return Run(sonde, directory, SimpleNamespace(stdout="", stderr="", returncode=0))


def text(run, *arguments, **options):
    return run.sonde.run("report", *arguments, "-r", run.directory, **options)


def seconds(rows, column="CPU Time"):
    return sum(float(row[column]) for row in rows)


def close(value):
    """Equal but for the rounding of each row to a microsecond."""
    return pytest.approx(value, abs=1e-3)


def paths(rows):
    """The rows of a tree by the names that lead to them."""
    path, found = [], {}
    for row in rows:
        name = row["Function Stack"].lstrip(" ")
        assert len(row["Function Stack"]) - len(name) == int(row["Depth"])
        path[int(row["Depth"]):] = [name]
        found[tuple(path)] = row
    return found


def test_every_view_adds_up_to_the_same_time(run):
    whole = run.summary()["selected_s"]
    assert whole > 0.02
    for key, column in KEYS.items():
        rows = run.report("hotspots", "--group-by", key)
        assert column in rows[0]
        assert seconds(rows) == close(whole), key
    assert seconds(run.report("hotspots", "--group-by", ",".join(KEYS))) == close(whole)
    assert seconds(run.report("top-down")) == close(whole)
    assert seconds(row for row in run.report("callstacks") if row["Depth"] == "0") == close(whole)
    assert sum(run.folded().values()) == close(whole)


def test_callers_get_their_measured_shares(run):
    share = run.truth["heavy_caller"] / (run.truth["heavy_caller"] + run.truth["light_caller"])
    leaf = run.self_time("leaf")
    heavy = float(paths(run.report("callstacks"))["leaf", "heavy_caller"]["CPU Time"])
    assert heavy / leaf == pytest.approx(share, abs=share_tolerance(share, leaf / 0.00025))
    down = [row for path, row in paths(run.report("top-down")).items()
            if path[-3:] == ("main", "heavy_caller", "leaf")]
    assert seconds(down) == close(heavy)
    block = run.report("gprof-cc", "--source-object", "function=leaf")
    assert [(row["Relation"], row["Function Stack"]) for row in block[:3]] == [
        ("caller", " heavy_caller"), ("caller", " light_caller"), ("self", "leaf")]
    assert seconds(block[:1]) == close(heavy)


def test_recursion_counts_once(run):
    total = sum(time for stack, time in run.folded().items() if "fibonacci" in stack)
    assert total > 0
    assert run.total("fibonacci") == close(total)
    for report in ("source", "assembly"):
        rows = run.report(report, "--source-object", "function=fibonacci")
        assert seconds(rows) == close(run.self_time("fibonacci"))
        assert 0 < max(float(row["Total Time"]) for row in rows) <= total + 1e-4


def test_inline_mode_moves_time_to_the_host(run):
    assert run.self_time("inlined_helper") > 0
    folded = {row["Function"]: row for row in run.report("hotspots", "--inline-mode", "off")}
    assert "inlined_helper" not in folded
    assert seconds([folded["inlining_host"]]) == close(run.total("inlining_host"))


def test_filters(run):
    def selected(*filters):
        return seconds(run.report("hotspots", *(f"--filter={item}" for item in filters)))

    whole, leaf = selected(), run.self_time("leaf")
    assert selected("function=leaf") == close(leaf)
    assert selected("function!=leaf") == close(whole - leaf)
    assert selected("function=leaf", "function=fibonacci") == \
        close(leaf + run.self_time("fibonacci"))
    assert selected("within=heavy_caller") == close(run.total("heavy_caller"))
    assert selected("function=Mesh::refine") > 0
    assert selected("function=Mesh::refine", "thread=reported") == 0
    assert selected("source-file=reported.cpp") == close(selected("module=reported"))
    for row in run.report("hotspots", "--group-by", "thread"):
        if row["TID"]:
            assert selected(f"thread={row['TID']}") == close(seconds([row]))


def test_time_filter(sonde):
    result = generate(sonde, 200_000, 1, 50)
    assert seconds(result.report("hotspots", "--time-filter", "60:70.5")) == close(10.5)
    assert sum(result.folded("--time-filter", "199:").values()) == close(1)


def test_sorting_and_limits(run):
    rows = run.report("hotspots")
    assert rows[0]["Function"] == "leaf"
    assert run.report("hotspots", "--limit", "3") == rows[:3]
    names = sorted(row["Function"] for row in rows)
    assert [row["Function"] for row in
            run.report("hotspots", "--sort-asc", "function", "--limit", "2")] == names[:2]
    totals = [float(row["Total Time"]) for row in run.report("hotspots", "--sort-desc=total-time")]
    assert totals == sorted(totals, reverse=True)
    assert f"{len(rows) - 3} more rows" in text(run, "hotspots", "--limit", "3").stdout


def test_source_and_assembly_take_the_hottest_function(run):
    hottest = run.report("source", "--sort-desc", "CPU Time")[0]
    assert "the hot line" in hottest["Source"]
    assert seconds(run.report("hotspots", "--filter",
                              f"source-line=reported.cpp:{hottest['Source Line']}")) == \
        close(seconds([hottest]))
    assert seconds(run.report("assembly")) == close(run.self_time("leaf"))
    assert re.search(r"the hot line\n(.*\n)*.*mul", text(run, "assembly").stdout)


def test_assembly_names_callees_and_finds_inlined_copies(run):
    rows = run.report("assembly", "--source-object", "function=fibonacci")
    assert any(row["Assembly"].endswith("<fibonacci>") for row in rows)
    rows = run.report("assembly", "--source-object", "function=inlined_helper")
    assert seconds(rows) == close(run.self_time("inlined_helper"))


@pytest.mark.parametrize("report", TABLES)
def test_json_has_the_rows_of_csv(run, report):
    objects = json.loads(text(run, report, "--format", "json").stdout)
    output = text(run, report, "--format", "csv", "--csv-delimiter", "tab").stdout
    rows = list(csv.DictReader(io.StringIO(output), delimiter="\t"))
    assert len(objects) == len(rows) > 0
    for item, row in zip(objects, rows):
        assert list(item) == list(row)
        for column, value in item.items():
            if isinstance(value, (int, float)):
                assert value == float(row[column])
            else:
                assert (value or "") == row[column].replace("'", "", row[column].count("'") -
                                                            (value or "").count("'"))


@pytest.mark.parametrize("report", TABLES + ["summary"])
def test_text_fits_and_is_plain(run, report):
    for columns in (60, 80, 160):
        output = text(run, report, env={"COLUMNS": columns}).stdout
        assert "%" in output and not CONTROL.search(output)
        assert all(len(line) <= columns for line in output.splitlines()
                   if not line.startswith("  sonde "))
    assert text(run, report, env={"LANG": "C", "COLUMNS": 80}).stdout.isascii()


def test_long_names_lose_their_template_arguments(run):
    assert re.search(r"geometry::Mesh<.*…[> ]+::refine",
                     text(run, "hotspots", env={"COLUMNS": 80}).stdout)


def test_thread_names_stay_text(run):
    for output_format in ("text", "csv", "json"):
        output = text(run, "hotspots", "--group-by", "thread", "--format", output_format).stdout
        assert "x1b[2J" in output and not CONTROL.search(output)
    assert r"'=1+1;\x1b[2J\x0a\xff" in [
        row["Thread"] for row in run.report("hotspots", "--group-by", "thread")]


def test_folded_survives_separators_in_names(sonde, build):
    program = sonde.cwd / "renamed"
    shutil.copy(build("reported.cpp", "-pthread", "-g0"), program)
    subprocess.run(["objcopy", "--redefine-sym", "leaf=a;b\nc 1", program], check=True)
    stacks = sonde.collect(program).folded()
    assert max(stacks, key=stacks.get)[-2:] == ("heavy_caller", r"a:b\x0ac 1")


def test_summary(run):
    summary = run.summary()
    assert {"elapsed_s", "cpu_s", "paused_s", "sampler", "advice"} <= set(summary)
    assert (summary["threads"], summary["ranks"]) == (2, 1)
    assert summary["quality"]["ended_cleanly"] is True
    assert summary["hotspots"][0]["function"] == "leaf"
    metrics = {row["Metric"]: row["Value"] for row in run.report("summary")}
    assert float(metrics["cpu_s"]) == summary["cpu_s"]
    assert metrics["hotspots.1.function"] == "leaf"
    commands = re.findall(r"^  sonde (report [^#\n]*)", text(run).stdout, re.M)
    assert len(commands) >= 4 and "leaf" in run.stderr
    for command in commands:
        assert "%" in run.sonde.run(*command.split()).stdout


def test_advice_follows_the_evidence(sonde, build, run):
    def findings(result):
        return " ".join(item["finding"] for item in result.summary()["advice"])

    assert "without optimization" not in findings(run)
    unoptimized = build("reported.cpp", "-pthread", "-O0")
    assert "without optimization" in findings(sonde.collect(unoptimized))
    sleeper = sonde.collect("sleep", "0.2")
    assert "not running" in findings(sleeper)
    assert "too short" in sleeper.stderr


@pytest.mark.parametrize("report", TABLES + ["summary"])
def test_an_empty_selection_is_said_in_words(run, report):
    assert "No samples match" in text(run, report, "--time-filter", "900:901").stdout
    if report != "summary":
        done = text(run, report, "--time-filter", "900:901", "--format", "json")
        assert json.loads(done.stdout) == [] and "no samples match" in done.stderr


@pytest.mark.parametrize("arguments, remedy", [
    (["hotspot"], "'hotspots'"),
    (["hotspots", "--group-by", "modul"], "'module'"),
    (["hotspots", "--filter", "thred=1"], "'thread'"),
    (["hotspots", "--filter", "leaf"], "KEY=VALUE"),
    (["hotspots", "--filter", "function=heavy_caler"], "'heavy_caller'"),
    (["hotspots", "--sort-desc", "CPU Tme", "--format", "csv"], "'CPU Time'"),
    (["hotspots", "--csv-delimiter", "ab"], "semicolon"),
    (["source", "--source-object", "function=fibonaci"], "'fibonacci'"),
    (["source", "--source-object", "module=x"], "function=NAME"),
    (["top-down", "--group-by", "thread"], "hotspots"),
])
def test_mistakes_get_a_remedy(run, arguments, remedy):
    done = text(run, *arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert remedy in done.stderr


def test_a_stack_of_100000_frames(sonde):
    """Two functions call each other, and every depth has a sample."""
    result = generate(sonde, 100_000, 50, 2, 100_000)
    assert result.total("solver::step1") == close(100)
    rows = result.report("top-down")
    assert (len(rows), rows[-1]["Depth"]) == (100_000, "99999")
    cut = [row for row in result.report("callstacks") if "[deeper" in row["Function Stack"]]
    assert 99 < seconds(cut) < 100
    assert len(result.report("hotspots", "--group-by", "thread,function")) == 100
    for report in TABLES:
        assert 3 < len(text(result, report).stdout.splitlines()) < 100


def test_many_threads_and_functions(sonde):
    result = generate(sonde, 100_000, 20_000, 20_000)
    assert seconds(result.report("hotspots", "--group-by", "thread")) == close(100)
    for report in ("hotspots", "top-down", "callstacks"):
        assert 10 < len(text(result, report).stdout.splitlines()) < 100


def test_only_a_function_well_ahead_of_the_next_dominates(sonde, build, run):
    for result in (run, sonde.collect(build("named.f90"), options=FAST)):
        summary = result.summary()
        first, second = [float(row["CPU Time"]) for row in result.report("hotspots")
                         if row["Function"] != "[unattributed]"][:2]
        dominates = first >= 0.3 * summary["cpu_s"] and first >= 1.5 * second
        findings = [item["finding"] for item in summary["advice"]]
        assert ("One function dominates" in findings) == dominates


def test_the_remedy_for_missing_source_works(sonde, build):
    sources = str(build.sources)
    moved = build("reported.cpp", "-pthread", f"-fdebug-prefix-map={sources}=/nowhere")
    run = sonde.collect(moved, options=FAST)
    remedy = re.search("'sonde ([^']*) DIR'", text(run, "source").stdout)
    sonde.run(*remedy[1].split(), sources, "-r", run.directory)
    assert "the hot line" in text(run, "source").stdout


@pytest.mark.parametrize("analysis, report", [
    ("memory-consumption", "allocations"), ("trace", "mpi-functions"), ("trace", "mpi-waits"),
    ("trace", "mpi-pending")])
def test_an_empty_report_does_not_advise_the_analysis_that_was_run(sonde, analysis, report):
    for collected in (analysis, "hotspots"):
        run = sonde.collect("true", analysis=collected)
        done = sonde.run("report", report, "-r", run.directory)
        said = " ".join((done.stdout + done.stderr).split())
        assert (f"sonde collect {analysis}" in said) == (collected != analysis)
        assert ("the program made none" in said) == (collected == analysis)
