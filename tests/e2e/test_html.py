"""`sonde report --format html`: the file's structure, and its data against the other formats."""

import json
import re
from html.parser import HTMLParser

import pytest

from task_checks import FAST

FUNCTION = "</script><img src=x onerror=alert(1)>"
THREAD = "<!--<script>"
TASK = "</SCRIPT ><img src=x onerror=alert(2)>"


class Page(HTMLParser):
    """`elements` has the tag, the attributes and the text of each."""

    def __init__(self, run, *options):
        super().__init__()
        self.elements = []
        self.source = run.sonde.run("report", *options, "-r", run.directory,
                                    "--format", "html").stdout
        self.feed(self.source)
        (self.data_text,) = [text for _, attributes, text in self.elements
                             if attributes.get("id") == "data"]
        self.data = json.loads(self.data_text)

    def handle_starttag(self, tag, attrs):
        self.elements.append([tag, dict(attrs), ""])

    def handle_data(self, data):
        if self.elements:
            self.elements[-1][2] += data

    def table(self, report, group_by=None):
        (table,) = [each["table"] for each in self.data["tables"]
                    if (each["report"], each["group_by"]) == (report, group_by)]
        return table

    def column(self, title, report="hotspots", group_by=None):
        table = self.table(report, group_by)
        index = [column["title"] for column in table["columns"]].index(title)
        return [row["cells"][index] for row in table["rows"]]

    def stacks(self):
        """The self time of each stack of the flame graph that has any."""
        flame, stack, stacks = self.data["flame"], [], {}
        frames = zip(flame["function"][1:], flame["depth"][1:], flame["self_s"][1:])
        for function, depth, self_s in frames:
            stack[depth - 1:] = [flame["functions"][function]["name"]]
            if self_s:
                stacks[tuple(stack)] = stacks.get(tuple(stack), 0) + self_s
        return stacks


@pytest.fixture(scope="module")
def run(module_sonde, build):
    return module_sonde.collect(build("markup_names.c"), options=FAST)


@pytest.fixture(scope="module")
def page(run):
    return Page(run)


def test_names_add_no_element_and_come_back_whole(page):
    assert [tag for tag, _, _ in page.elements] == [
        "html", "head", "meta", "meta", "meta", "title", "style", "body", "noscript", "div",
        "script", "script"]
    assert "<" not in page.data_text
    assert "<!--" not in page.source
    assert FUNCTION in page.column("Function")
    assert TASK in page.column("Task", "tasks")
    assert any(THREAD in name for name in page.column("Thread", group_by="thread"))


def test_the_policy_admits_only_the_page_s_own_style_and_code(page):
    (policy,) = [attributes["content"] for _, attributes, _ in page.elements
                 if attributes.get("http-equiv") == "Content-Security-Policy"]
    (_, style, css), (_, script, code) = [each for each in page.elements if "nonce" in each[1]]
    assert re.fullmatch("[0-9a-f]{32}", script["nonce"])
    assert dict(rule.split(" ", 1) for rule in policy.split("; ")) == {
        "default-src": "'none'", "base-uri": "'none'", "form-action": "'none'",
        "script-src": f"'nonce-{script['nonce']}'", "style-src": f"'nonce-{style['nonce']}'"}
    assert not any({"src", "href"} & set(attributes) for _, attributes, _ in page.elements)
    assert "--accent" in css and "url(" not in css and "@import" not in css
    assert "Flame graph" in code and "fetch(" not in code


def test_figures_are_those_of_the_other_formats(run, page):
    assert page.data["summary"] == run.summary()
    rows = run.report("hotspots")
    assert page.column("Function") == [row["Function"] for row in rows]
    assert page.column("CPU Time") == pytest.approx(
        [float(row["CPU Time"]) for row in rows], abs=1e-6)
    assert not page.table("hotspots")["has_more"]
    for function in (FUNCTION, "ordinary"):
        drawn = sum(seconds for stack, seconds in page.stacks().items() if function in stack)
        assert drawn == pytest.approx(run.total(function), abs=run.summary()["cpu_s"] / 500)


def test_only_the_tables_that_the_result_has_are_there(page):
    assert [(each["report"], each["group_by"]) for each in page.data["tables"]] == [
        ("hotspots", None), ("hotspots", "module"), ("hotspots", "thread"), ("tasks", None)]
    assert (page.data["asked"], page.data["selection"]) == (False, [])


def test_filters_hold_for_every_part(run):
    options = ["--filter", "within=ordinary", "--time-filter", "0.0005:1000"]
    page = Page(run, *options)
    assert page.data["selection"] == ["--filter within=ordinary", "--time-filter 0.0005:1000"]
    selected_s = sum(float(row["CPU Time"]) for row in run.report("hotspots", *options))
    assert 0 < selected_s < run.summary()["cpu_s"]
    assert page.data["summary"]["selected_s"] == pytest.approx(selected_s, abs=1e-4)
    assert page.data["flame"]["whole_s"] == pytest.approx(selected_s, abs=1e-4)
    assert sum(page.column("CPU Time", group_by="module")) == pytest.approx(selected_s, abs=1e-4)
    assert all("ordinary" in stack for stack in page.stacks())


def test_the_named_report_comes_first_and_a_cut_is_marked(run):
    options = ["--group-by", "function,thread", "--sort-asc", "Function", "--limit", "1"]
    page = Page(run, "hotspots", *options)
    first = page.data["tables"][0]
    assert page.data["asked"] and first["group_by"] == "function,thread"
    assert first["table"]["has_more"]
    assert page.column("Function", group_by="function,thread") == [
        row["Function"] for row in run.report("hotspots", *options)]


def test_a_mistake_writes_no_file(run):
    process = run.sonde.run("report", "hotspots", "-r", run.directory, "--format", "html",
                            "--sort-desc", "Nonsense", "-o", "page.html", check=False)
    assert process.returncode == 2
    assert "Nonsense" in process.stderr
    assert not (run.sonde.cwd / "page.html").exists()
