"""Each export is read by the program that it is meant for, and equals Sonde's own reports."""

import json
import os
import pty
import re
import resource
from collections import Counter
from xml.etree import ElementTree

import jsonschema
import pytest

import export_checks
from export_checks import (ODD_NAME_SHOWN, ROOT, assert_like_hotspots, assert_same_times, export,
                           measures_of, selections)
from harness import REPOSITORY

FORMATS = ["pprof", "speedscope", "flamegraph", "callgrind", "sqlite"]
SPEEDSCOPE_SCHEMA = REPOSITORY / "web/node_modules/speedscope/dist/release/file-format-schema.json"
SQLITE_MANUAL = (REPOSITORY / "docs/export-sqlite.md").read_text()
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def results(module_sonde, build):
    return export_checks.make_results(module_sonde, build)


def query(run, database, sql):
    done = run.sonde.execute("sqlite3", "-bail", "-readonly", "-json", database, input=sql)
    return json.loads(done.stdout or "[]")


def sums(run, database, sql):
    return {row["name"]: row["ns"] for row in query(run, database, sql)}


def replay(profile, frames):
    """Self and total time by name. Frames must close in the order opposite to their opening."""
    self_ns, total_ns, active, stack, now = Counter(), Counter(), Counter(), [], 0
    for event in profile["events"]:
        assert event["at"] >= now
        if stack:
            self_ns[frames[stack[-1][0]]["name"]] += event["at"] - now
        now, name = event["at"], frames[event["frame"]]["name"]
        if event["type"] == "O":
            stack.append((event["frame"], now))
            active[name] += 1
            continue
        frame, opened = stack.pop()
        assert frame == event["frame"]
        active[name] -= 1
        total_ns[name] += 0 if active[name] else now - opened
    assert not stack and now == profile["endValue"]
    return self_ns, total_ns


@selections
def test_speedscope(results, which, options):
    run = results[which]
    document = json.loads(export(run, "speedscope", *options).read_text())
    if not options:
        jsonschema.validate(document, json.loads(SPEEDSCOPE_SCHEMA.read_text()))
    rows = run.report("hotspots", *options)
    for measure, profile in zip(measures_of(which), document["profiles"], strict=True):
        assert profile["name"] == export_checks.TITLES[measure][0]
        assert_like_hotspots(rows, measure, *replay(profile, document["shared"]["frames"]))


def annotate(run, path, measure, inclusive):
    """Nanoseconds by function, and the program's total."""
    done = run.sonde.execute("callgrind_annotate", "--auto=no", "--threshold=100",
                             "--show-percs=no", f"--show={measure}_ns", f"--sort={measure}_ns",
                             f"--inclusive={inclusive}", path)
    assert done.stderr == ""
    head, table = done.stdout.split("file:function\n")
    found = Counter()
    for number, name in re.findall(r"^ *([\d,]+) +[^:]*:(.*?)(?: \[[/?\[].*\])?$", table, re.M):
        # A function's lines in other files make more rows. Its own has the inclusive time of all.
        combine = max if inclusive == "yes" else sum
        found[name] = combine([found[name], int(number.replace(",", ""))])
    total = re.search(r"([\d,.]+) +PROGRAM TOTALS", head)[1]
    return found, int(re.sub(r"\D", "", total) or 0)


@selections
def test_callgrind(results, which, options):
    run = results[which]
    path, rows = export(run, "callgrind", *options), run.report("hotspots", *options)
    for measure in measures_of(which):
        self_ns, whole_ns = annotate(run, path, measure, "no")
        assert sum(self_ns.values()) == whole_ns
        total_ns, _ = annotate(run, path, measure, "yes")
        assert total_ns.pop(ROOT, 0) == whole_ns
        assert_like_hotspots(rows, measure, self_ns, total_ns, lambda row: row["Function (Full)"])


def test_callgrind_annotates_lines(results):
    run = results["collected"]
    path = export(run, "callgrind")
    listing = run.sonde.execute("callgrind_annotate", "--show=cpu_ns", "--show-percs=no", path)
    rows = run.report("hotspots", "--group-by", "source-line", "--filter", "function=first_act")
    hottest = max(rows, key=lambda row: float(row["CPU Time"]))
    source = (REPOSITORY / "tests/programs/two_acts.c").read_text().splitlines()
    text = source[int(hottest["Source Line"]) - 1]
    shown = re.findall(rf"^ *([\d,]+) +{re.escape(text)}$", listing.stdout, re.M)
    assert any(abs(int(number.replace(",", "")) - float(hottest["CPU Time"]) * 1e9) <= 501
               for number in shown)


@selections
def test_sqlite(results, which, options):
    run = results[which]
    database, rows = export(run, "sqlite", *options), run.report("hotspots", *options)
    assert query(run, database, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert query(run, database, "PRAGMA foreign_key_check") == []
    for measure in measures_of(which):
        self_ns, total_ns, by_stacks, by_samples = (
            sums(run, database, f"SELECT name, sum({column}_ns) AS ns FROM functions {joins} "
                                "GROUP BY name HAVING ns > 0")
            for column, joins in [
                (measure, ""), (f"total_{measure}", ""),
                (f"stacks.{measure}", "JOIN stacks ON function_id = functions.id"),
                (f"samples.{measure}", "JOIN stacks ON function_id = functions.id "
                                       "JOIN samples ON stack_id = stacks.id")])
        assert_like_hotspots(rows, measure, self_ns, total_ns)
        assert self_ns == by_stacks == by_samples


def test_sqlite_stacks_equal_the_folded_ones(results):
    run = results["generated"]
    found = sums(run, export(run, "sqlite"), """
        WITH RECURSIVE paths(id, path, ns) AS (
            SELECT NULL, '', 0 UNION ALL
            SELECT stacks.id, path || ';' || name, stacks.cpu_ns FROM paths
            JOIN stacks ON parent_id IS paths.id JOIN functions ON functions.id = function_id)
        SELECT substr(path, 2) AS name, sum(ns) AS ns FROM paths WHERE ns GROUP BY path""")
    assert found == {";".join(stack): round(time * 1e9) for stack, time in run.folded().items()}


def test_sqlite_has_lines_and_threads(results):
    run = results["generated"]
    database = export(run, "sqlite")
    assert_same_times(
        sums(run, database, "SELECT path || ':' || line AS name, sum(cpu_ns) AS ns FROM stacks "
                            "JOIN files ON files.id = file_id GROUP BY 1"),
        run.report("hotspots", "--group-by", "source-line"), "CPU Time",
        lambda row: f"{row['Source Path']}:{row['Source Line']}")
    assert_same_times(
        sums(run, database, "SELECT name, sum(cpu_ns) AS ns FROM samples "
                            "JOIN threads ON id = thread_id GROUP BY 1"),
        run.report("hotspots", "--group-by", "thread"), "CPU Time", lambda row: row["Thread"])


def test_the_manual_has_the_schema_and_its_queries_run(results):
    run = results["collected"]
    database = export(run, "sqlite")
    found = {(row["owner"], row["name"]) for row in query(
        run, database, "SELECT t.name AS owner, c.name FROM sqlite_schema AS t, "
                       "pragma_table_info(t.name) AS c")}
    documented = set()
    for table, columns in re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", SQLITE_MANUAL, re.M):
        for column in re.findall(r"`(\w+)`", columns):
            documented |= {(table, column.replace("M", name)) for name in export_checks.TITLES}
    assert found == documented
    examples = re.findall(r"```sql\n(.*?)```", SQLITE_MANUAL, re.S)
    assert len(examples) >= 5
    for sql in examples:
        assert query(run, database, sql), sql


@selections
def test_flame_graph(results, which, options):
    run = results[which]
    document = ElementTree.parse(export(run, "flamegraph", *options))
    graphs = [group for group in document.iter(f"{SVG}g") if "graph" in group.get("class")]
    rows = run.report("hotspots", *options)
    for measure, graph in zip(measures_of(which), graphs, strict=True):
        whole_ns = sum(float(row[export_checks.TITLES[measure][0]] or 0) for row in rows) * 1e9
        frames = graph.findall(f"{SVG}svg")
        drawn_ns = int(frames[0].get("data-total")) if frames else 0
        assert abs(drawn_ns - whole_ns) <= 501 * len(rows)
    if which == "generated":  # none of its frames is too narrow to draw
        total_ns, counted_until = Counter(), Counter()
        for frame in frames[1:]:
            name, begin = frame.findtext(f"{SVG}text"), int(frame.get("data-begin"))
            if begin >= counted_until[name]:
                total_ns[name] += int(frame.get("data-total"))
                counted_until[name] = begin + int(frame.get("data-total"))
        assert_same_times(total_ns, rows, "Total Time")


def test_counted_calls(sonde, build):
    program = build("exported_calls.c", "-O0", "-pg")
    run = sonde.collect(program, analysis="calls", deny_perf=bool(sonde.perf_denial))
    expected = {"main busy": 7, "busy idle": 7, "main idle": 2}
    assert expected == sums(run, export(run, "sqlite"), """
        SELECT a.name || ' ' || b.name AS name, calls AS ns FROM calls
        JOIN functions AS a ON a.id = caller_id JOIN functions AS b ON b.id = callee_id
        WHERE calls AND b.name IN ('busy', 'idle')""")
    tree = sonde.execute("callgrind_annotate", "--auto=no", "--threshold=100", "--inclusive=yes",
                         "--tree=caller", export(run, "callgrind")).stdout
    [callers] = [part for part in tree.split("\n\n") if re.search(r"\* .*:busy\b", part)]
    assert re.search(r"< .*:main \(7x\)", callers)


def test_odd_names_are_shown_as_in_reports(results):
    run = results["collected"]
    assert run.total(ODD_NAME_SHOWN) > 0
    labels = {text.text for text in ElementTree.parse(export(run, "flamegraph")).iter(f"{SVG}text")}
    assert ODD_NAME_SHOWN.replace("\uffff", r"\xef\xbf\xbf") in labels


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_selection_is_explained(results, format):
    run = results["generated"]
    done = run.sonde.run("export", format, "-r", run.directory, "--time-filter", "100:")
    assert done.stdout and "no samples match the time filter" in done.stderr


@pytest.mark.parametrize("format", ["pprof", "sqlite"])
def test_binary_formats_go_to_a_pipe_but_not_to_a_terminal(results, format):
    run = results["generated"]
    command = ["export", format, "-r", run.directory]
    run.sonde.execute("sh", "-c", '"$@" | cat >piped', "sh", run.sonde.binary, *command)
    assert (run.sonde.cwd / "piped").read_bytes() == export(run, format).read_bytes()
    screen, terminal = pty.openpty()
    done = run.sonde.run(*command, stdout=terminal, check=False)
    os.write(terminal, b"end")
    assert os.read(screen, 100) == b"end"
    os.close(screen)
    os.close(terminal)
    assert done.returncode == 2 and "cannot go to a terminal" in done.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_write_leaves_the_old_file(results, sonde, format):
    sonde.execute("sh", "-c", "echo old >kept")
    done = sonde.run("export", format, "-r", results["generated"].directory, "-o", "kept",
                     check=False, env={"TMPDIR": sonde.cwd},
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert done.returncode == 1 and "cannot" in done.stderr
    assert {path.name: path.read_text() for path in sonde.cwd.iterdir()} == {"kept": "old\n"}


def test_twice_the_recursion_takes_twice_the_room(sonde):
    shallow, deep = (export_checks.generate(sonde, f"r{depth}", depth, 2, depth)
                     for depth in (5000, 10000))
    for format in FORMATS:
        assert export(deep, format).stat().st_size < 2.3 * export(shallow, format).stat().st_size
    assert "Not drawn: " in export(deep, "flamegraph").read_text()
