"""The query routes: their figures are the command line's, and no name leaves the data directory."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from web_client import Server

SIZE_LIMIT = 2_000_000
MARKUP = "<img src=x onerror=alert(1)>"
ODD_NAME = MARKUP + '"\\\x1b'
SHOWN_ODD_NAME = MARKUP + '"\\\\x1b'
ODD_TASKS = 300
FINE = ("--knob", "sampling-interval=0.25")
VIEWS = ["catalog", "summary", "report", "tree", "calls", "flame", "timeline"]
SELECTIONS = [{}, {"time-filter": "2:11.5"}, {"filter": ["thread=worker1", "thread=#4"]},
              {"inline-mode": "off", "filter": "module!=libpart2.so"}]


class Api:
    def __init__(self, sonde, client):
        self.sonde = sonde
        self.client = client
        self.data = sonde.cwd / "data"

    def ask(self, route, result, parameters=None):
        return self.client.get(route, {"result": result, **(parameters or {})})

    def get(self, route, result, parameters=None):
        response = self.ask(route, result, parameters)
        assert response.status == 200, response.body
        assert len(response.body) <= SIZE_LIMIT
        return response.json

    def printed(self, report, result, parameters=None):
        """The command line's JSON for the same parameters."""
        options = [f"--{name}={value}" for name, values in (parameters or {}).items()
                   for value in (values if isinstance(values, list) else [values])]
        return json.loads(self.sonde.run("report", report, "-r", self.data / result,
                                         "--format", "json", *options).stdout)

    def rows(self, report, result, parameters=None):
        table = self.get("report", result, {"report": report, **(parameters or {})})
        titles = [column["title"] for column in table["columns"]]
        return [dict(zip(titles, row["cells"])) for row in table["rows"]]

    def generate(self, name, *numbers):
        self.sonde.execute(self.sonde.tools / "generate_result", self.data / name, *numbers)

    def collect(self, name, analysis, *command):
        self.sonde.run("collect", analysis, "-r", self.data / name, *FINE, "--", *command)

    def listed(self):
        return {entry["name"]: entry for entry in self.client.get("results").json["results"]}


@pytest.fixture(scope="module")
def api(module_sonde, build):
    module_sonde.execute("mkdir", "data")
    with Server(module_sonde, "data") as server:
        api = Api(module_sonde, server.login())
        api.generate("large", 140_000, 8, 300)
        api.generate("small", 3000, 4, 40)
        api.collect("odd", "threading", build("odd_names.c", "-pthread"), ODD_NAME, ODD_TASKS)
        api.collect("twins", "hotspots", build("named.c", "named_twin.c"))
        yield api
    assert server.stderr == ""


def seconds(value):
    """Reports round to a microsecond."""
    return pytest.approx(value, abs=6e-7)


def unindented(rows):
    return [{title: cell.lstrip() if title == "Function Stack" else cell
             for title, cell in row.items()} for row in rows]


def printed_children(rows, names):
    """The rows of a tree report that lie right below a path of names."""
    path, children = [], []
    for row in unindented(rows):
        path[row["Depth"]:] = [row["Function Stack"]]
        if path[:-1] == names:
            children.append(row)
    return children


def figures(nodes):
    return {node["name"]: (seconds(node["self_s"][0]), seconds(node["total_s"][0]))
            for node in nodes}


def printed_figures(rows):
    return {row["Function Stack"]: (row["CPU Time"], row["Total Time"]) for row in rows}


@pytest.mark.parametrize("selection", SELECTIONS, ids=str)
@pytest.mark.parametrize("report, options", [
    ("hotspots", {}), ("hotspots", {"group-by": "thread,module", "sort-asc": "Total Time"}),
    ("top-down", {}), ("callstacks", {}), ("source", {}), ("assembly", {})])
def test_a_table_is_the_command_lines(api, report, options, selection):
    parameters = {**options, **selection, "limit": 150}
    rows = api.rows(report, "large", parameters)
    assert rows and rows == unindented(api.printed(report, "large", parameters))


def test_every_listed_report_is_the_command_lines(api):
    catalog = api.get("catalog", "odd")
    names = {report["name"] for report in catalog["reports"]}
    assert {"waits", "tasks", "frames"} <= names and not {"openmp", "counters"} & names
    assert [measure["name"] for measure in catalog["measures"]] == ["cpu", "wait", "spin"]
    assert "waits" not in {report["name"] for report in api.get("catalog", "small")["reports"]}
    for name in names - {"summary"}:
        assert api.rows(name, "odd", {"limit": 9999}) == unindented(api.printed(name, "odd")), name
    assert api.get("summary", "odd") == api.printed("summary", "odd")


def test_pages_join_up(api):
    whole = api.rows("hotspots", "small")
    pages = [api.get("report", "small", {"report": "hotspots", "offset": offset, "limit": 7})
             for offset in range(0, len(whole), 7)]
    assert [row["cells"] for page in pages for row in page["rows"]] == [
        list(row.values()) for row in whole]
    assert [page["has_more"] for page in pages] == [True] * (len(pages) - 1) + [False]
    roots = api.get("tree", "small", {"direction": "bottom-up"})["nodes"]
    page = api.get("tree", "small", {"direction": "bottom-up", "offset": 2, "limit": 3})
    assert (page["nodes"], page["more"]) == (roots[2:5], len(roots) - 5)


@pytest.mark.parametrize("selection", [{}, {"time-filter": "0.1:0.6", "inline-mode": "off"}],
                         ids=str)
@pytest.mark.parametrize("direction, report", [("top-down", "top-down"),
                                               ("bottom-up", "callstacks")])
def test_a_tree_has_the_reports_figures_along_its_hottest_chain(api, direction, report, selection):
    rows = api.printed(report, "small", selection)
    parameters = {"direction": direction, **selection}
    nodes = api.get("tree", "small", {**parameters, "expand": "hot"})["nodes"]
    path = []
    while nodes:
        names = [node["name"] for node in path]
        assert printed_figures(printed_children(rows, names)) == figures(nodes)
        ids = ",".join(str(node["id"]) for node in path)
        by_path = api.get("tree", "small", {**parameters, "path": ids})["nodes"]
        assert [node["total_s"] for node in nodes] == [node["total_s"] for node in by_path]
        for node in nodes:
            assert node["has_children"] == bool(printed_children(rows, names + [node["name"]]))
        path.append(nodes[0])
        nodes = nodes[0].get("children")
    assert len(path) > 3 and not path[-1]["has_children"]


def test_wait_time_is_the_reports(api):
    tree = api.get("tree", "odd", {"measure": "wait"})
    roots = printed_children(api.printed("top-down", "odd"), [])
    assert sorted((row["Total Wait Time"] for row in roots), reverse=True) == [
        seconds(node["total_s"][1]) for node in tree["nodes"]]
    assert api.get("flame", "odd", {"measure": "wait"})["whole_s"] == tree["whole_s"][1] > 0


def test_calls_are_gprof_ccs(api):
    calls = api.get("calls", "small")
    assert calls["function"]["name"] == api.printed("hotspots", "small")[0]["Function"]
    rows = unindented(api.printed("gprof-cc", "small",
                                  {"source-object": calls["function"]["source_object"]}))
    for relation, nodes in [("caller", calls["callers"]), ("callee", calls["callees"]),
                            ("self", [calls["function"]])]:
        assert nodes
        assert printed_figures(row for row in rows if row["Relation"] == relation) == figures(nodes)


def test_the_flame_graph_is_the_top_down_tree(api):
    flame = api.get("flame", "small", {"search": "GRID<double, 15>"})
    frames = [(depth - 1, flame["functions"][index]["name"], own_s, total_s)
              for index, depth, own_s, total_s in zip(
                  flame["function"], flame["depth"], flame["self_s"], flame["total_s"]) if depth]
    assert sorted(frames) == sorted(
        (row["Depth"], row["Function Stack"], row["CPU Time"], row["Total Time"])
        for row in unindented(api.printed("top-down", "small")))
    assert [flame["matched_s"]] == [row["Total Time"] for row in api.printed("hotspots", "small")
                                    if row["Function"] == "grid<double, 15>::at"]
    path = ",".join(str(flame["functions"][index]["id"]) for index in flame["function"][1:3])
    zoomed = api.get("flame", "small", {"path": path})
    assert zoomed["total_s"][:2] == flame["total_s"][2:4] and len(zoomed["ancestors"]) == 2


def test_namesakes_are_told_apart(api):
    table = api.get("report", "twins", {"report": "hotspots"})
    twins = [row for row in table["rows"] if row["cells"][0] == "twin"]
    files = [api.rows("source", "twins", {"source-object": row["source_object"]})[0]["Source File"]
             for row in twins]
    assert files == [row["cells"][3] for row in twins]
    assert sorted(files) == ["named.c", "named_twin.c"]

    tracks = [track for track in api.get("timeline", "odd")["tracks"]
              if track["name"] == SHOWN_ODD_NAME]
    assert len(tracks) == 2
    for track in tracks:
        rows = api.rows("hotspots", "odd", {"group-by": "thread", "filter": track["filter"]})
        assert [row["TID"] for row in rows] == [track["tid"]]


def test_instructions_link_to_the_line_that_called_inlined_code(api):
    source, assembly = (api.get("report", "twins", {"report": name, "source-object": "host"})
                        for name in ("source", "assembly"))
    line = source["rows"][source["hottest_row"]]
    assert source["function"]["name"] == "host" and "helper(rounds);" in line["cells"][1]
    assert assembly["rows"][assembly["hottest_row"]]["place"] == line["place"]


def test_the_timeline_adds_up(api):
    timeline = api.get("timeline", "large", {"from": 2, "to": 12, "bins": 50, "offset": 5,
                                             "filter": "thread=worker0"})
    assert timeline["track_count"] == 8
    assert [track["name"] for track in timeline["tracks"]] == ["worker5", "worker6", "worker7"]
    assert timeline["busy_cpus"] == [8] * 50

    # One bin: a tick could overfill a narrow one, whose share then stops at 1.
    timeline = api.get("timeline", "odd", {"bins": 1})
    rows = {row["TID"]: row for row in api.printed("hotspots", "odd", {"group-by": "thread"})}
    for track in timeline["tracks"][1:]:
        assert (ord(track["cpu"]) - 40) / 50 == pytest.approx(
            rows[track["tid"]]["CPU Time"] / timeline["to_s"], abs=0.011)


def test_the_timeline_has_spans_marks_and_pauses(api):
    timeline = api.get("timeline", "odd", {"bins": 2000})
    main, worker, _ = timeline["tracks"]
    tasks = worker["tasks"]
    assert [timeline["labels"][label] for label in tasks["label"]] == ["outer", SHOWN_ODD_NAME]
    assert tasks["level"] == [0, 1] and worker["frames"]["count"] == [1]
    assert sum(main["tasks"]["count"]) == ODD_TASKS and main["waits"]["count"]
    assert [mark["label"] for mark in timeline["marks"]] == [SHOWN_ODD_NAME]
    assert [pause["end_s"] - pause["begin_s"] for pause in timeline["pauses"]] == [
        pytest.approx(api.get("summary", "odd")["paused_s"], abs=1e-5)]

    within = {"from": round(tasks["begin_s"][1] + 0.001, 6),
              "to": round(tasks["end_s"][1] - 0.001, 6)}
    cut = api.get("timeline", "odd", within)["tracks"][1]["tasks"]
    assert (cut["begin_s"], cut["end_s"]) == ([within["from"]] * 2, [within["to"]] * 2)


@pytest.mark.parametrize("depth, cut", [(12, None), (13, 12)])
def test_the_timeline_owns_up_to_an_exec_and_to_deep_tasks(api, build, depth, cut):
    name = f"nested{depth}"
    api.collect(name, "hotspots", "env", build("nested_tasks.c"), depth)
    timeline = api.get("timeline", name)
    assert timeline["thread_count"] == api.get("summary", name)["threads"] == 1
    assert [bool(track.get("after_exec")) for track in timeline["tracks"]] == [False, True]
    assert timeline["tracks"][1]["tasks"]["level"] == list(range(12))
    assert timeline.get("cut_at_level") == cut


def test_a_function_without_lines_is_explained_in_the_pages_terms(api, build):
    api.collect("bare", "hotspots", build("nested_tasks.c", "-g0"), 1)
    table = api.get("report", "bare", {"report": "source", "source-object": "descend"})
    assert table["notes"][0].endswith("compile it with -g or install its debug package.")


def test_markup_stays_text(api):
    found = api.get("tree", "odd", {"direction": "bottom-up", "search": "<IMG"})["nodes"]
    assert [node["name"] for node in found] == [MARKUP]
    assert SHOWN_ODD_NAME in [row["Task"] for row in api.rows("hotspots", "odd",
                                                              {"group-by": "task"})]


def test_warnings_are_in_the_answer(api):
    table = api.get("report", "small", {"report": "hotspots", "filter": "thread=wroker1"})
    assert table["rows"] == []
    assert table["notes"] == ["No thread 'wroker1' was sampled; did you mean 'worker1'?",
                              "No samples match the filters."]


@pytest.mark.parametrize("route", VIEWS)
def test_an_empty_selection_is_an_answer(api, route):
    assert api.get(route, "odd", {"time-filter": "900:", "from": 900, "path": "1,1"})


def test_long_names_and_deep_trees_fit(api, build):
    names = [f"f{index}_{'x' * 2500}" for index in range(1000)]
    lines = ['#include "truth.h"', f"void {names[0]}(void) {{ SPIN_FOR(0.02); }}",
             *(f"void {name}(void) {{ {callee}(); }}" for callee, name in zip(names, names[1:])),
             f"int main(void) {{ {names[-1]}(); }}"]
    (build.sources / "long_chain.c").write_text("\n".join(lines))
    api.collect("long", "hotspots", build("long_chain.c", "-O0", "-g0"))
    table = api.get("report", "long", {"report": "hotspots", "limit": 9999})
    assert table["has_more"] and table["rows"][-1]["cells"][0].endswith("x…")
    api.generate("deep", 6000, 2, 40, 5000)
    for result in ("long", "deep"):
        assert max(api.get("flame", result)["depth"]) >= 500
        for direction in ("top-down", "bottom-up"):
            assert api.get("tree", result, {"direction": direction, "expand": "hot"})["nodes"]
    assert api.get("report", "large", {"report": "top-down", "limit": 10**9})["has_more"]


@pytest.mark.parametrize("route, parameters, words", [
    ("report", {"report": "hotspot"}, "did you mean 'hotspots'"),
    ("report", {"report": "top-down", "group-by": "thread"}, "does not take"),
    ("report", {"report": "hotspots", "sort-asc": "a", "sort-desc": "b"}, "one column"),
    ("report", {"report": "source", "source-object": "function=#999"}, "no function '#999'"),
    ("report", {"limit": "0"}, "limit takes"),
    ("report", {"offset": "9" * 30}, "offset takes"),
    ("summary", {"time-filter": "5:1"}, "is empty"),
    ("summary", {"filter": "thread"}, "KEY=VALUE"),
    ("summary", {"inline-mode": "maybe"}, "unknown inline-mode"),
    ("tree", {"direction": "sideways"}, "unknown direction"),
    ("tree", {"measure": "wait"}, "unknown measure"),
    ("tree", {"path": "1,,2"}, "path takes"),
    ("flame", {"path": "41"}, "path takes"),
    ("calls", {"function": "-1"}, "function takes"),
    ("timeline", {"bins": "2001"}, "bins takes"),
    ("timeline", {"limit": "65"}, "limit takes"),
    ("timeline", {"from": "nan"}, "not a number"),
    ("timeline", {"from": "2", "to": "1"}, "is empty"),
    ("catalog", {"result": ""}, "which result"),
])
def test_a_bad_parameter_is_refused(api, route, parameters, words):
    response = api.ask(route, "small", parameters)
    assert response.status == 400 and words in response.error


def test_no_name_leaves_the_data_directory(api):
    api.generate("../outside", 100)
    outside = api.sonde.cwd / "outside"
    for name in ["../outside", str(outside), "small/../../outside", "small/", "./small", ".."]:
        response = api.ask("summary", name)
        assert response.status == 400 and "below the data directory" in response.error, name
    (api.data / "link").symlink_to(outside)
    (api.data / "parent").symlink_to(outside.parent)
    for file in ("result.db", "manifest", "journal-0"):
        shutil.copytree(outside, api.data / file)
        (api.data / file / file).unlink(missing_ok=True)
        (api.data / file / file).symlink_to(outside / file)
    for name in ["link", "parent/outside", "result.db", "manifest", "journal-0"]:
        response = api.ask("summary", name)
        assert response.status == 422 and "symbolic link" in response.error, name
    assert not {"link", "parent/outside"} & set(api.listed())


def test_no_part_of_a_job_is_reached_by_a_link(api):
    shutil.copytree(api.data / "twins", api.data / "job", ignore=shutil.ignore_patterns("*.db"))
    harness.give_to_user(api.data / "job")
    assert api.get("summary", "job")["samples"]
    (api.data / "job/journal-1").symlink_to(api.data / "odd/journal-0")
    response = api.ask("summary", "job")
    assert response.status == 422 and "symbolic link" in response.error


def test_a_corrupt_result_is_listed_among_good_ones(api):
    api.generate("a/b/nested", 100)
    api.generate("a/b/c/d/too-deep", 100)
    api.generate("corrupt", 100)
    (api.data / "corrupt/result.db").write_bytes(b"junk" * 2000)
    listed = api.listed()
    assert listed["a/b/nested"]["state"] == "ready" and "a/b/c/d/too-deep" not in listed
    assert listed["odd"]["cpu_s"] == seconds(api.get("summary", "odd")["cpu_s"])
    assert listed["corrupt"]["state"] == "unreadable" and "damaged" in listed["corrupt"]["error"]
    response = api.ask("summary", "corrupt")
    assert response.status == 422 and "damaged" in response.error


def test_a_result_that_changes_is_read_again(api):
    for samples in (100, 200):
        shutil.rmtree(api.data / "changing", ignore_errors=True)
        api.generate("changing", samples)
        assert api.get("summary", "changing")["samples"] == samples


def test_a_journal_alone_gives_figures_but_no_source(api):
    shutil.copytree(api.data / "twins", api.data / "raw", ignore=shutil.ignore_patterns("*.db"))
    harness.give_to_user(api.data / "raw")
    assert api.listed()["raw"]["state"] == "unfinalized"
    assert api.get("summary", "raw")["samples"] == api.get("summary", "twins")["samples"]
    source = {"report": "source", "source-object": "host"}
    assert b"helper(rounds)" not in api.ask("report", "raw", source).body
    assert not (api.data / "raw/result.db").exists()
    api.sonde.run("finalize", "-r", api.data / "raw")
    assert b"helper(rounds)" in api.ask("report", "raw", source).body


def test_requests_at_once_agree_while_results_are_evicted(api):
    api.generate("fifth", 500)
    questions = [(route, result) for route in ("flame", "timeline", "calls")
                 for result in ("large", "small", "odd", "twins", "fifth")]
    alone = [api.get(*question) for question in questions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda question: api.get(*question), questions * 2)) == alone * 2
