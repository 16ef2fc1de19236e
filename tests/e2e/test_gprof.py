"""gmon.out, read by Sonde and by GNU gprof. Both get the same file, so nothing is left to chance.
"""

import re
import struct
from collections import namedtuple

import pytest

from gprof_text import (HEADER_SIZE, Line, bins_of, entries_by_name, flat_lines, flat_rows,
                        graph_entries, with_bins, with_full_bins)
from harness import Run

BUILDS = {
    "c": ("gmon_cycles.c", "-O0"),
    "c-optimized": ("gmon_cycles.c", "-fno-optimize-sibling-calls"),
    "c-fixed-address": ("gmon_cycles.c", "-O0", "-no-pie", "-fno-pie", "-mfentry"),
    "c-32-bit": ("gmon_cycles.c", "-O0", "-m32"),
    "c++": ("gmon_shapes.cpp", "-O0"),
    "fortran": ("gmon_solver.f90", "-O0"),
    "clone": ("gmon_cycles.c", "-O0", "-DCLONE"),
}
COMPARED = [name for name in BUILDS if name != "clone"]
ARC_SIZE = 21

Profiled = namedtuple("Profiled", "program real full")


@pytest.fixture(scope="module")
def profiled(module_sonde, build):
    """Gives a program, its own gmon.out, and one with samples in every bin."""
    def profile(name):
        program = build(*BUILDS[name], "-pg")
        real, full = (module_sonde.cwd / f"{name}.{kind}" for kind in ("real", "full"))
        if not real.exists():
            module_sonde.execute(program)
            (module_sonde.cwd / "gmon.out").rename(real)
            full.write_bytes(with_full_bins(real.read_bytes(), 4 if "32" in name else 8))
        return Profiled(program, real, full)
    return profile


@pytest.fixture(scope="module")
def cycles(profiled):
    return profiled("c")


def assert_same_as_gprof(sonde, *arguments):
    ours = sonde.run("gprof", "-b", *arguments).stdout
    theirs = sonde.execute("gprof", "-b", *arguments).stdout
    assert len(flat_rows(ours)) >= 6
    assert flat_rows(ours) == flat_rows(theirs)
    assert graph_entries(ours) == graph_entries(theirs)
    return ours


@pytest.mark.parametrize("name", COMPARED)
def test_names_counts_and_times_are_gprofs(sonde, profiled, name):
    program, real, full = profiled(name)
    assert "<cycle 1 as a whole>" in assert_same_as_gprof(sonde, program, full)
    # A share of a real run's few samples may lie halfway between two printed values.
    ours, theirs = sonde.run("gprof", program, real), sonde.execute("gprof", "-b", program, real)
    assert [row[:3] for row in flat_rows(ours.stdout)] == \
        [row[:3] for row in flat_rows(theirs.stdout)]
    assert not list(sonde.cwd.iterdir())


@pytest.mark.parametrize("option", ["-z", "-a", "--no-demangle"])
def test_options_choose_gprofs_rows(sonde, profiled, option):
    program, _, full = profiled("fortran" if option == "-z" else "c++")
    assert_same_as_gprof(sonde, option, program, full)


def test_the_layout_is_gprofs_to_the_column(sonde, cycles):
    def layout(text):
        flat, graph = text.split("Call graph")
        return re.sub(r"(?m)^ *\d+\.\d\d ", "", flat), graph[graph.index("granularity"):]
    ours = sonde.run("gprof", "-b", cycles.program, cycles.full).stdout
    assert layout(ours) == layout(sonde.execute("gprof", "-b", cycles.program, cycles.full).stdout)
    shares = [float(line.split()[0]) for line in flat_lines(ours)]
    assert sum(shares) == pytest.approx(100, abs=0.005 * len(shares))
    assert "are estimated" in ours


def test_recursion_and_cycles_have_the_programs_counts(sonde, cycles):
    entries = entries_by_name(sonde.run("gprof", cycles.program, cycles.full).stdout)
    called = {re.sub(r" ?<cycle \d>", "", name): entry.primary.called
              for name, entry in entries.items()}
    assert (called["fibonacci"], called["odd"], called["work"]) == ("1+242784", "191+31", "282")
    assert {called[f"<cycle {number} as a whole>"] for number in (1, 2)} == {"37+412", "1+12"}
    assert entries["main"].above == [Line("<spontaneous>", "", "", "")]


def test_lines_are_gprofs(sonde, cycles):
    def lines(text):
        return [row[:3] for row in flat_rows(text) if " @ " in row.name]
    ours = lines(sonde.run("gprof", "-lbp", cycles.program, cycles.full).stdout)
    assert len(ours) > 40
    assert ours == lines(sonde.execute("gprof", "-lbp", cycles.program, cycles.full).stdout)


def test_a_clone_is_hidden_with_a_warning_or_shown(sonde, profiled):
    program, real, full = profiled("clone")
    assert_same_as_gprof(sonde, program, full)
    assert "light.part.0" in sonde.run("gprof", program, real).stderr
    shown = sonde.run("gprof", "--all-symbols", program, real)
    assert {row.name: row.calls for row in flat_rows(shown.stdout)}["light.part.0"] == "30"
    assert shown.stderr == ""


@pytest.mark.parametrize("options, has_flat, has_graph, is_explained", [
    ("", True, True, True), ("-bp", True, False, False), ("-pb", True, False, False),
    ("-q", False, True, True), ("-pq -b", True, True, False), ("-P", False, True, True),
    ("--brief --no-graph", True, False, False), ("--flat", True, False, True)])
def test_defaults_and_switches(sonde, cycles, options, has_flat, has_graph, is_explained):
    (sonde.cwd / "a.out").symlink_to(cycles.program)
    (sonde.cwd / "gmon.out").symlink_to(cycles.full)
    text = sonde.run("gprof", *options.split()).stdout
    assert ("Flat profile:" in text, "Call graph" in text) == (has_flat, has_graph)
    assert ("Time in the function's own code" in text) == is_explained


def test_names_choose_rows_and_entries(sonde, cycles):
    def gprof(*options):
        return sonde.run("gprof", *options, cycles.program, cycles.full).stdout
    assert [row.name for row in flat_rows(gprof("-pwork", "-p:odd"))] == ["odd", "work"]
    assert flat_rows(gprof("-Pwork")) == [row for row in flat_rows(gprof()) if row.name != "work"]
    assert set(entries_by_name(gprof("--graph=heavy"))) == {"heavy", "work"}
    assert set(entries_by_name(gprof())) - set(entries_by_name(gprof("-Qwork"))) == {"work"}


def test_files_are_summed_and_the_sum_is_exchanged_with_gprof(sonde, cycles):
    files = 3 * [cycles.full]
    summed = assert_same_as_gprof(sonde, cycles.program, *files)
    assert sonde.run("gprof", "-s", cycles.program, *files).stdout == ""
    assert assert_same_as_gprof(sonde, cycles.program, "gmon.sum") == summed
    sonde.execute("gprof", "-s", cycles.program, *files)
    assert flat_rows(assert_same_as_gprof(sonde, cycles.program, "gmon.sum")) == flat_rows(summed)


def test_a_sum_past_the_width_of_its_fields_loses_nothing(sonde, cycles):
    data = with_bins(cycles.real.read_bytes(), lambda count: [65535] * count)
    (sonde.cwd / "big").write_bytes(data[:-4] + struct.pack("<I", 2**32 - 1))
    direct = sonde.run("gprof", "-s", "-p", cycles.program, "big", "big", "big").stdout
    assert max(int(row.calls or 0) for row in flat_rows(direct)) >= 3 * (2**32 - 1)
    assert sonde.run("gprof", "-p", cycles.program, "gmon.sum").stdout == direct


@pytest.mark.parametrize("name", ["c", "c-fixed-address", "c-32-bit"])
def test_an_import_has_gprofs_counts_and_times(sonde, profiled, name):
    program, real, _ = profiled(name)
    done = sonde.run("import", real, real, "--program", program, "-r", "result")
    run = Run(sonde, sonde.cwd / "result", done)
    theirs = flat_rows(sonde.execute("gprof", "-b", program, real, real).stdout)
    counted = {row.name: row for row in theirs if row.calls}
    text = sonde.run("report", "calls", "--gprof-style").stdout
    assert {row.name: row.calls for row in flat_rows(text) if row.calls} == \
        {name: row.calls for name, row in counted.items()}
    assert "are estimated" in text and "<cycle 2 as a whole>" in text
    assert "has no stacks" in sonde.run("report", "calls").stdout
    assert "report calls" in done.stdout and "top-down" not in done.stdout
    assert run.summary()["call_counting_s"] is None
    assert sum(float(row["CPU Time"]) for row in run.report("hotspots")) == \
        pytest.approx(sum(float(row.self) for row in theirs), abs=0.005 * len(theirs))


def test_imports_are_compared_by_counts_where_there_is_no_time(sonde, cycles):
    (sonde.cwd / "idle").write_bytes(with_bins(cycles.real.read_bytes(), lambda count: [0] * count))
    sonde.run("import", "idle", "--program", cycles.program, "-r", "once")
    sonde.run("import", "idle", "idle", "--program", cycles.program, "-r", "twice")
    text = sonde.run("report", "calls", "-r", "once", "-r", "twice").stdout
    doubled = {line.split()[0] for line in text.splitlines() if "100.0% more" in line}
    assert {"work", "light", "heavy", "fibonacci"} <= doubled
    sonde.run("import", "-", "-r", "stacks", input="main;work 1\n")
    text = sonde.run("report", "hotspots", "-r", "once", "-r", "stacks").stdout
    assert "nly result 2 has stacks" in text


def test_an_import_hands_time_up_as_gprof_does(sonde, cycles):
    """Unoptimized functions have no padding between them, which only gprof would count."""
    sonde.run("import", cycles.full, "--program", cycles.program)
    ours = entries_by_name(sonde.run("report", "calls", "--gprof-style").stdout)
    theirs = entries_by_name(sonde.execute("gprof", "-b", cycles.program, cycles.full).stdout)
    for name in ("work", "light", "heavy", "fibonacci", "scale"):
        assert ours[name].primary == theirs[name].primary


def test_stacks_give_measured_times_through_recursion_and_cycles(sonde):
    stacks = ("main;heavy;work 9\nmain;light;work 1\n"
              "main;even;odd;even;work 4\nmain;even;odd 2\nmain;tree;tree;tree 3\n")
    sonde.run("import", "-", "--ms-per-count", "1000", input=stacks)
    done = sonde.run("report", "calls", "--gprof-style")
    assert "are measured" in done.stdout and "no counts of calls" in done.stderr
    entries = entries_by_name(done.stdout)
    assert entries["work"].above == [Line("even <cycle 1>", "4.00", "0.00", "0/0"),
                                     Line("heavy", "9.00", "0.00", "0/0"),
                                     Line("light", "1.00", "0.00", "0/0")]
    assert [entries[name].primary[1:] for name in ("main", "<cycle 1 as a whole>", "tree")] == \
        [("0.00", "19.00", ""), ("2.00", "4.00", ""), ("3.00", "0.00", "")]


def test_a_collection_has_gprofs_counts_and_its_own_times(sonde, cycles):
    run = sonde.collect(cycles.program, analysis="calls")
    text = sonde.run("report", "calls", "--gprof-style", "-r", run.directory).stdout
    theirs = flat_rows(sonde.execute("gprof", "-b", cycles.program, cycles.real).stdout)
    assert {row.name: row.calls for row in flat_rows(text) if row.calls} == \
        {"main": "1", **{row.name: row.calls for row in theirs if row.calls}}
    assert "are measured" in text
    heavy = entries_by_name(text)["heavy"].primary
    assert float(heavy.self) + float(heavy.children) == pytest.approx(run.total("heavy"), abs=0.011)


def patched(offset, content):
    return lambda data: data[:offset] + content + data[offset + len(content):]


def arcs_offset(data):
    offset, count = bins_of(data)
    return offset + 2 * count


def assert_refused(sonde, program, path, *phrases):
    before = set(sonde.cwd.iterdir())
    for arguments in (("gprof", "-s", "-p", program, path), ("import", path, "--program", program)):
        done = sonde.run(*arguments, check=False)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
        assert all(phrase in done.stderr for phrase in (str(path), *phrases)), done.stderr
    assert set(sonde.cwd.iterdir()) == before


@pytest.mark.parametrize("damage, phrases", [
    (lambda data: b"", ["empty", "offset 0"]),
    (lambda data: data[:10], ["cut short", "offset 10"]),
    (lambda data: data[:HEADER_SIZE], ["cut short", "offset 20"]),
    (lambda data: data[:30], ["cut short", "offset 30", "histogram"]),
    (lambda data: data[:500], ["cut short", "offset 500", "histogram"]),
    (patched(0, b"\0\1\2\3"), ["offset 0"]),
    (patched(4, b"\0\0\0\1"), ["version", "offset 4"]),
    (patched(20, b"\7"), ["no known kind", "offset 20"]),
    (patched(21, b"\xff" * 8), ["no addresses", "offset 20"]),
    (patched(37, b"\xff" * 4), ["bins", "offset 20"]),
    (patched(41, b"\0" * 4), ["rate", "offset 20"]),
])
def test_a_damaged_file_is_refused(sonde, cycles, damage, phrases):
    (sonde.cwd / "bad").write_bytes(damage(cycles.real.read_bytes()))
    assert_refused(sonde, cycles.program, "bad", *phrases)


def test_a_damaged_count_is_refused(sonde, cycles):
    data = cycles.real.read_bytes()
    (sonde.cwd / "cut").write_bytes(data[:-1])
    assert_refused(sonde, cycles.program, "cut", "cut short", f"offset {len(data) - ARC_SIZE}")
    (sonde.cwd / "wild").write_bytes(patched(arcs_offset(data) + 9, b"\xff" * 8)(data))
    assert_refused(sonde, cycles.program, "wild", "corrupt", f"offset {arcs_offset(data)}")


@pytest.mark.parametrize("other", ["c-optimized", "c-fixed-address", "c-32-bit", "c++"])
def test_another_programs_file_is_refused(sonde, profiled, cycles, other):
    assert_refused(sonde, cycles.program, profiled(other).real, "not written by", "offset 20")
    assert_refused(sonde, profiled(other).program, cycles.real, "not written by", "offset 20")


def test_counts_give_away_another_program_of_the_same_size(sonde, profiled, cycles):
    own, other = cycles.real.read_bytes(), profiled("c-optimized").real.read_bytes()
    (sonde.cwd / "mixed").write_bytes(own[:arcs_offset(own)] + other[arcs_offset(other):])
    assert_refused(sonde, cycles.program, "mixed", "not written by", "counts calls")


def test_mistakes_name_their_remedy(sonde, cycles):
    sonde.execute("strip", "-o", "stripped", cycles.program)
    for arguments, status, phrase in [
            (("gprof",), 1, "a.out"),
            (("gprof", cycles.program), 1, "gmon.out"),
            (("gprof", cycles.real), 1, "built with -pg"),
            (("gprof", "stripped", cycles.real), 1, "before it was stripped"),
            (("gprof", "-bA"), 2, "does not take -A"),
            (("gprof", "--traditional"), 2, "does not take --traditional"),
            (("gprof", "-pnothing", cycles.program, cycles.real), 2, "no function 'nothing'"),
            (("import", cycles.real), 2, "--program"),
            (("report", "hotspots", "--gprof-style"), 2, "report calls"),
            (("report", "calls", "--gprof-style", "--format", "csv"), 2, "--format")]:
        done = sonde.run(*arguments, check=False)
        assert (done.returncode, done.stdout) == (status, "") and phrase in done.stderr, done
