"""gprof2dot reads Sonde's call graph as it reads gprof's."""

import re
import shutil

import pytest

import harness
from gprof_text import with_full_bins


@pytest.fixture(scope="module")
def gprof2dot(workspace):
    """The command, with a copy of the script that an ordinary user can read."""
    scripts = list(harness.REPOSITORY.glob("build/clients/lib/*/site-packages/gprof2dot.py"))
    if not scripts:
        pytest.skip("gprof2dot is not installed: it comes from conda-forge, through micromamba")
    return ["/usr/bin/python3", shutil.copy(scripts[0], workspace), "-n0", "-e0"]


def counted_edges(sonde, gprof2dot, text):
    """The calls on each edge of the drawing, by the names at its ends."""
    done = sonde.execute(*gprof2dot, input=text)
    assert done.stderr == ""
    names = dict(re.findall(r'^\t(\d+) \[.*label="(.*?)\\n', done.stdout, re.M))
    edges = re.findall(r'^\t(\d+) -> (\d+) \[.*?label="(?:.*?\\n)?(\d+)×"', done.stdout, re.M)
    return {(names[caller], names[callee]): int(calls) for caller, callee, calls in edges}


@pytest.fixture(scope="module")
def program(build):
    return build("gmon_cycles.c", "-O0", "-pg")


def assert_true_counts(edges):
    assert (edges["odd", "work"], edges["even", "odd"], edges["ping", "pong"]) == (222, 190, 6)
    assert edges["fibonacci", "fibonacci"] == 242784


def test_the_graph_of_a_gmon_out(sonde, gprof2dot, program):
    sonde.execute(program)
    gmon = sonde.cwd / "gmon.out"
    gmon.write_bytes(with_full_bins(gmon.read_bytes()))
    theirs = counted_edges(sonde, gprof2dot, sonde.execute("gprof", program).stdout)
    assert_true_counts(theirs)
    for options in ([], ["-bq"]):
        text = sonde.run("gprof", *options, program).stdout
        assert counted_edges(sonde, gprof2dot, text) == theirs
    sonde.run("import", gmon, "--program", program)
    text = sonde.run("report", "calls", "--gprof-style").stdout
    assert counted_edges(sonde, gprof2dot, text) == theirs


def test_the_graph_of_a_collection(sonde, gprof2dot, program):
    run = sonde.collect(program, analysis="calls")
    text = sonde.run("report", "calls", "--gprof-style", "-r", run.directory).stdout
    assert_true_counts(counted_edges(sonde, gprof2dot, text))
