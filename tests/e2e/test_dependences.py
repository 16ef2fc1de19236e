"""The report `dependencies`, on loops whose dependences and strides are known."""
import functools
import re

import pytest

from loop_runs import ISA_PARAMETERS, ISAS, N, needs

BUILDS = [("gcc", "-O3"), ("gcc", "-O0"),
          *(pytest.param(compiler, " ".join(["-O3", *ISAS[isa]]), marks=needs(isa))
            for compiler in ("gcc", "clang") for isa in ("avx2", "avx512"))]
# By the name in a loop's comment: its dependence and distance.
EXPECTED = {
    "shift_down": ("WAR", "3"),
    "far_back": ("RAW", "37"),
    "three_back": ("RAW", "3"),
    "backwards": ("RAW", "40"),
    "overwrite": ("WAW", "2"),
    "in_place": ("None Seen", ""),
    "stencil": ("None Seen", ""),
    "histogram": ("RAW", "1"),
    "integer_sum": ("Reduction", ""),
    "dot": ("Reduction", ""),
    "largest": ("Reduction", ""),
    "sum_in_cell": ("Reduction", ""),
    "prefix_sum": ("RAW", "1"),
    "hash": ("RAW", "1"),
    "compact": ("RAW", "1"),
    "chase": ("RAW", "1"),
    "draw": ("None Seen", ""),
    "rows": ("None Seen", ""),
    "sweep": ("RAW", "2"),
    "with_scratch": ("None Seen", ""),
    "nested_sum": ("Reduction", ""),
    "through_callee": ("RAW", "1"),
    "two_rows": ("Too Few Iterations", ""),
    "hold_last": ("RAW", "1"),
    "count_if": ("Reduction", ""),
    "parity": ("Reduction", ""),
    "steer": ("RAW", "1"),
    "calls_fmax": ("Reduction", ""),
    "only_once": ("WAR", "1"),
    "within_once": ("WAR", "3"),
    "smear": ("RAW", "1"),
}
FORTRAN = {"relax": ("None Seen", ""), "along_row": ("RAW", "1"), "norm": ("Reduction", "")}


class Watched:
    """The rows of a program's report, by the names in its loops' comments."""

    def __init__(self, sonde, build, source, names, compiler, flags):
        sonde.require_perf()
        lines = (build.sources / source).read_text().splitlines()
        self.places = {found[1]: f"{source}:{number}" for number, text in enumerate(lines, 1)
                       if (found := re.search(r"(?:/\*|!) (\w+)(?: \*/)?$", text))}
        program = build(source, "-g", *flags.split(), "-lm", compiler=compiler)
        survey = sonde.collect(program, "4", analysis="survey",
                               options=("-k", "sampling-interval=0.25"))
        self.run = sonde.collect(program, "0", analysis="dependencies", options=(
            "--from", survey.directory, "--loops", ",".join(self.places[name] for name in names)))
        self.rows = self.run.report("dependencies")

    def __getitem__(self, name):
        return max((row for row in self.rows if row["Source Location"] == self.places[name]),
                   key=lambda row: int(row["Iterations Seen"]))

    def verdicts(self, names):
        return {name: (self[name]["Dependence"], self[name]["Distance"]) for name in names}


@pytest.fixture(scope="module")
def watch(module_sonde, build):
    @functools.lru_cache(maxsize=None)
    def watch_once(compiler, flags):
        source, names = (("dependences.f90", FORTRAN) if compiler == "gfortran"
                         else ("dependences.c", [*EXPECTED, "one_trip"]))
        return Watched(module_sonde, build, source, names, compiler, flags)
    return watch_once


@pytest.mark.parametrize("isa", ISA_PARAMETERS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_five_kernels(loop_runs, compiler, isa):
    rows = {row["Function"]: row
            for row in loop_runs.collect("dependencies", compiler, isa).report("dependencies")}
    assert {name: (row["Dependence"], row["Distance"], row["Carried In"], row["Strides"])
            for name, row in rows.items()} == {
        "triad": ("None Seen", "", "", "Unit"),
        "may_alias": ("RAW", "1", "memory", "Unit"),
        "recurrence": ("RAW", "1", "a register", "Unit"),
        "strided_sum": ("Reduction", "", "a register", "128 bytes"),
        "calls_libm": ("None Seen", "", "", "Unit")}
    assert re.fullmatch(r"calls to \w*exp\w*", rows["calls_libm"]["Not Followed"])
    for row in rows.values():  # the rest of an entry is in remainders
        assert N // 2 < int(row["Longest Burst"]) <= N


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_kinds_and_distances(watch, compiler, flags):
    loops = watch(compiler, flags)
    assert loops.verdicts(EXPECTED) == EXPECTED
    assert loops["one_trip"]["Dependence"] in ("WAR", "Too Few Iterations")
    assert not [row for row in loops.rows if " at 0x" in row["Findings"]]


def test_fortran(watch):
    loops = watch("gfortran", "-O3 -fno-inline")
    assert loops.verdicts(FORTRAN) == FORTRAN
    assert loops["along_row"]["Strides"] == "800 bytes"


def test_both_lines_are_named(watch):
    loops = watch("gcc", "-O3")
    assert loops["overwrite"]["Earlier Line"] == loops.places["first"]
    assert loops["overwrite"]["Later Line"] == loops.places["second"]
    assert loops["through_callee"]["Later Line"] == loops.places["remember"]


def test_code_without_lines_has_addresses(sonde, build):
    run = sonde.collect(build("two_loops.c", "-g0"), analysis="dependencies")
    [row] = [row for row in run.report("dependencies") if row["Function"] == "first"]
    assert row["Dependence"] == "RAW"
    assert re.search(r"written at 0x\w+, then read at 0x\w+", row["Findings"])


def test_strides(watch):
    loops = watch("gcc", "-O3")
    assert loops["histogram"]["Strides"] == "Unit; Irregular"
    assert loops["backwards"]["Strides"] == loops["far_back"]["Strides"] == "Unit"
    assert loops["chase"]["Strides"] == "16 bytes"


def test_temporaries_and_reductions_are_named(watch):
    loops = watch("gcc", "-O3")
    assert loops["with_scratch"]["Findings"].startswith("Privatizable")
    assert loops["in_place"]["Findings"] == ""
    assert loops["sum_in_cell"]["Findings"].startswith("Reduction (+)")
    assert loops["largest"]["Findings"].startswith("Reduction (max)")


def test_the_text_promises_nothing(watch, module_sonde):
    text = module_sonde.run("report", "dependencies", "-r", watch("gcc", "-O3").run.directory,
                            "--limit", "99").stdout
    assert "Not followed: calls to getppid, which may hide a dependence" in text
    assert "holds for this input" in text
    assert "safe" not in text.lower()


def test_a_survey_has_no_watched_loops(loop_runs, module_sonde):
    done = module_sonde.run("report", "dependencies", "-r", loop_runs.survey().directory)
    assert "'sonde collect dependencies'" in done.stdout + done.stderr
