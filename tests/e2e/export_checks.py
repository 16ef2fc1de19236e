"""Two results to export, and what Sonde's own reports say that each export must add up to."""

from collections import Counter
from types import SimpleNamespace

import pytest

from harness import Run

ODD_NAME = b"(1) a\"'\n;<b>&]]>\\\xff\xef\xbf\xbf\xc3\xa9"
ODD_NAME_SHOWN = "(1) a\"'\\x0a;<b>&]]>\\\\xff\uffff\u00e9"
TITLES = {"cpu": ("CPU Time", "Total Time"), "wait": ("Wait Time", "Total Wait Time"),
          "spin": ("Spin Time", None)}
ROOT = "[all stacks]"
DEPTH = 700

selections = pytest.mark.parametrize("which, options", [
    ("generated", ()),
    ("generated", ("--inline-mode", "off")),
    ("generated", ("--filter", "thread=worker1", "--time-filter", "0.1:0.5")),
    ("collected", ()),
    ("collected", ("--filter", "function!=first_act", "--time-filter", "0.2:")),
], ids=["generated", "not-inlined", "generated-part", "collected", "collected-part"])


def generate(sonde, name, samples, functions, depth):
    sonde.execute(sonde.tools / "generate_result", name, samples, 4, functions, depth)
    return Run(sonde, sonde.cwd / name, SimpleNamespace(stdout="", stderr="", returncode=0))


def collect(sonde, build):
    """It has waits, and both the program and one of its functions are named ODD_NAME."""
    placeholder = b"function_with_a_hostile_name"
    program = sonde.cwd / ODD_NAME.decode(errors="surrogateescape")
    image = build("two_acts.c", "-pthread", "-gz=none").read_bytes()
    program.write_bytes(image.replace(placeholder, ODD_NAME.ljust(len(placeholder), b"\0")))
    program.chmod(0o755)
    return sonde.collect(program, analysis="threading", deny_perf=bool(sonde.perf_denial))


def make_results(sonde, build):
    return {"generated": generate(sonde, "generated", 4000, 300, DEPTH),
            "collected": collect(sonde, build)}


def measures_of(which):
    return list(TITLES) if which == "collected" else ["cpu"]


def export(run, format, *options):
    path = run.sonde.cwd / f"exported.{format}"
    run.sonde.run("export", format, "-r", run.directory, "-o", path, *options)
    return path


def assert_same_times(found_ns, rows, title, name_of=lambda row: row["Function"]):
    """Reports round each row to the microsecond."""
    expected_ns, merged = Counter(), Counter()
    for row in rows:
        expected_ns[name_of(row)] += round(float(row[title] or 0) * 1e9)
        merged[name_of(row)] += 1
    for name in expected_ns.keys() | found_ns.keys():
        assert abs(found_ns.get(name, 0) - expected_ns[name]) <= 500 * merged[name], (name, title)


def assert_like_hotspots(rows, measure, self_ns, total_ns, name_of=lambda row: row["Function"]):
    self_title, total_title = TITLES[measure]
    assert_same_times(self_ns, rows, self_title, name_of)
    if total_title:
        # Namesakes may be on one stack, and then their totals do not add.
        names = Counter(map(name_of, rows))
        assert_same_times({name: ns for name, ns in total_ns.items() if names[name] <= 1},
                          [row for row in rows if names[name_of(row)] == 1], total_title, name_of)
