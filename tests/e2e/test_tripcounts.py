"""Entries, iterations, FLOP and bytes, against what the programs are known to do."""
import csv
import re
import subprocess

import pytest

from loop_remarks import sample_everywhere
from loop_runs import ENTRIES, ISA_PARAMETERS, ISAS, N, SCALE, needs

FLOP_PER_ITERATION = {"triad": 2, "may_alias": 2, "recurrence": 2, "strided_sum": 1,
                      "calls_libm": 0}
WIDE = "-mprefer-vector-width=512"
OTHER_CPUS = ["-march=skylake-avx512", f"-march=icelake-server {WIDE}", "-march=sapphirerapids",
              "-march=znver2", "-march=znver3"]
needs_avx2 = needs("avx2")


def by_function(rows):
    return {row["Function"]: row for row in rows if not row.get("Version")}


@pytest.mark.parametrize("isa", ISA_PARAMETERS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_counts_are_exact(loop_runs, compiler, isa):
    run = loop_runs.collect("tripcounts", compiler, isa)
    rows = by_function(run.report("tripcounts"))
    for name, entries in ENTRIES.items():
        row = rows[name]
        assert (int(row["Entries"]), int(row["Iterations"])) == (entries, entries * N), name
        assert float(row["Average Trip Count"]) == N
        assert int(row["FLOP"]) == int(row["Double FLOP"]) == entries * N * FLOP_PER_ITERATION[name]
        assert not row["Upper Bounds"] and not row["Why Not Counted"]
    truth = loop_runs.survey(compiler, isa).truth
    assert int(rows["triad"]["FLOP"]) == truth["triad_flop"]
    assert int(rows["triad"]["Bytes"]) == pytest.approx(truth["triad_bytes"], rel=0.01)
    assert int(rows["triad"]["Stored Bytes"]) == truth["triad_bytes"] / 3


def test_survey_shows_the_counts_that_were_collected(loop_runs):
    assert "Entries" not in loop_runs.survey().report("survey")[0]
    run = loop_runs.collect("tripcounts")
    rows = run.report("survey")
    loop, body, remainder = (row for row in rows if row["Function"] == "triad")
    assert "GFLOPS" not in loop and "Dependence" not in loop
    assert [int(row["Iterations"]) for row in (loop, body, remainder)] == [
        ENTRIES["triad"] * count for count in (N, N - 1, 1)]
    assert {int(row["Entries"]) for row in (loop, body, remainder)} == {ENTRIES["triad"]}
    for report in ("survey", "tripcounts"):
        text = loop_runs.sonde.run("report", report, "-r", run.directory).stdout
        assert re.search(r"triad.* 1,?003\b", text), text


def test_survey_shows_rates_and_dependences(loop_runs):
    run = loop_runs.collect("roofline")
    row, placed = (by_function(run.report(name))["recurrence"] for name in ("survey", "roofline"))
    assert row["Bound By"] == placed["Bound By"]
    assert float(row["GFLOPS"] or 0) == pytest.approx(float(placed["GFLOPS"] or 0), rel=0.01)
    rows = by_function(loop_runs.collect("dependencies").report("survey"))
    assert (rows["triad"]["Dependence"], rows["triad"]["Strides"]) == ("None Seen", "Unit")
    assert (rows["recurrence"]["Dependence"], rows["recurrence"]["Threading Gain"]) == ("RAW", "")


def test_a_loop_that_was_not_counted_is_empty_and_says_why(loop_runs):
    run = loop_runs.sonde.collect(loop_runs.program(), analysis="tripcounts", options=(
        "--from", loop_runs.survey().directory, "--loops", loop_runs.places["triad"]))
    for report in ("survey", "tripcounts"):
        rows = by_function(run.report(report))
        assert int(rows["triad"]["Entries"]) == 20 * SCALE
        row = rows["recurrence"]
        assert (row["Entries"], row["Iterations"], row["FLOP"], row["Bytes"]) == ("",) * 4
        assert row["Why Not Counted"] == "it was not chosen for counting"


def test_a_result_without_counts_names_the_analysis(loop_runs):
    done = loop_runs.sonde.run("report", "tripcounts", "-r", loop_runs.survey().directory)
    assert "sonde collect tripcounts" in done.stdout + done.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_counts_of_two_threads_are_exact(sonde, build, compiler):
    sonde.require_perf()
    program = build("loop_team.c", "-O3", "-fopenmp", compiler=compiler)
    env = {"OMP_WAIT_POLICY": "passive"}
    survey = sonde.collect(program, analysis="survey", env=env,
                           options=("-k", "sampling-interval=0.25"))
    run = sonde.collect(program, analysis="tripcounts", env=env,
                        options=("--from", survey.directory))
    rows, entries = by_function(run.report("tripcounts")), survey.truth["entries"]
    assert survey.truth["threads"] == 2
    for name, iterations in (("whole", 2 * entries * N), ("shared", entries * N)):
        assert [int(rows[name][column]) for column in ("Entries", "Iterations", "FLOP")] == [
            2 * entries, iterations, 2 * iterations], name


def test_waiting_in_openmp_is_left_out_and_a_shared_loop_has_its_own_line(sonde, build):
    lines = (build.sources / "loop_waiter.c").read_text().splitlines()
    directive = lines.index("#pragma omp parallel for num_threads(2)") + 1
    run = sonde.collect(build("loop_waiter.c", "-fopenmp"), analysis="tripcounts",
                        env={"OMP_WAIT_POLICY": "active"})
    counted = {row["Source Location"]: row for row in run.report("tripcounts") if row["Entries"]}
    assert not [row for row in run.report("survey") if "gomp" in row["Module"] and row["Entries"]]
    assert run.summary()["counting"]["counted_share"] > 0.9
    assert int(counted[f"loop_waiter.c:{directive + 2}"]["Iterations"]) == run.truth["inner"]
    outer = counted.get(f"loop_waiter.c:{directive}") or counted[f"loop_waiter.c:{directive + 1}"]
    assert int(outer["Iterations"]) == run.truth["outer"]


def without_avx512(sonde, program):
    """A copy that runs on any CPU with AVX2, and takes the same branches unless they hang on data.
    The instructions of AVX-512 become no-ops in place."""
    code = bytearray(program.read_bytes())
    listing = subprocess.run(["objdump", "-dw", program], capture_output=True, text=True).stdout
    for found in re.finditer(r"(?m)^ *(\w+):\t(62[\w ]+(?=\tv)|[\w ]+(?=\tk))", listing):
        start, length = int(found[1], 16), len(found[2].split())
        assert code[start:start + length] == bytes.fromhex(found[2])
        code[start:start + length] = b"\x90" * length
    copy = sonde.cwd / f"{program.parent.name}-{program.name}"
    copy.write_bytes(code)
    copy.chmod(0o755)
    return copy


def count_everything(sonde, program, stand_in=None):
    """The loops of each function. Nothing is sampled, so the program may be very short."""
    stand_in = stand_in or program
    counted = sonde.cwd / f"counted-{program.parent.name}"
    sonde.execute(sonde.tools / "count_blocks", "count", sample_everywhere(sonde, stand_in),
                  counted, stand_in)
    listing = sonde.execute(sonde.tools / "list_counts", sample_everywhere(sonde, program), counted)
    functions = {}
    for row in csv.DictReader(listing.stdout.splitlines(), delimiter="\t"):
        functions.setdefault(row["function"].split("::")[-1], []).append(
            {key: int(value) if value.isdigit() else value for key, value in row.items()})
    return functions


def check_kernels(functions, trips):
    for name, entries in ENTRIES.items():
        [loop] = functions[name]
        calls = entries // SCALE
        assert (loop["entries"], loop["iterations"], loop["double"]) == (
            calls, calls * trips, calls * trips * FLOP_PER_ITERATION[name]), name


@needs_avx2
@pytest.mark.parametrize("flags", OTHER_CPUS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_code_for_other_cpus(sonde, build, compiler, flags):
    program = build("loops.c", "-O3", "-DENTRIES=1", *flags.split(), "-lm",
                    compiler=compiler)
    functions = count_everything(sonde, program, without_avx512(sonde, program))
    check_kernels(functions, N)
    [triad] = functions["triad"]
    assert triad["loaded"] + triad["stored"] == pytest.approx(20 * 24 * N, rel=0.01)


@needs_avx2
@pytest.mark.parametrize("trips", [1, 3, 16, 1000])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_other_trip_counts(sonde, build, compiler, trips):
    program = build("loops.c", "-O3", "-DENTRIES=1", f"-DN={trips}", *ISAS["avx2"], "-lm",
                    compiler=compiler)
    check_kernels(count_everything(sonde, program), trips)


@pytest.mark.parametrize("flags", ["-O0", "-O3 -funroll-loops"])
def test_fortran(sonde, build, flags):
    program = build("loops.f90", "-fno-inline", "-fno-ipa-cp", *flags.split())
    functions = count_everything(sonde, program)
    for name in ENTRIES:
        [loop] = functions[name]
        assert loop["entries"] >= 1000 and loop["entries"] % 100 == 0, name
        assert loop["iterations"] == loop["entries"] * N, name


CORPUS_TRIPS = {"plain_stencil_double": N - 1, "dependence_smooth": N - 1,
                "dependence_prefix_sum": N - 1, "exit_at_sentinel": 572, "exit_on_convergence": 688}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O3 -funroll-loops"), pytest.param("clang", "-O2 -mavx2", marks=needs_avx2)])
def test_corpus_is_exact_or_says_that_it_does_not_know(sonde, build, compiler, flags):
    program = build("loop_corpus.c", "-DLEAST_ROUNDS=2", "-DLEAST_SECONDS=0", *flags.split(), "-lm",
                    compiler=compiler)
    functions = count_everything(sonde, program)
    known = 0
    for name, loops in functions.items():
        if "_" not in name or name == "dependence_two_back":  # whose remainder is a loop apart
            continue
        trips = {8, N} if name.startswith("nest") else {CORPUS_TRIPS.get(name, N)}
        for loop in (loop for loop in loops if not loop["reason"]):
            assert loop["iterations"] in {loop["entries"] * count for count in trips}, name
        known += all(loop["entries"] and not loop["reason"] for loop in loops)
    assert known >= 70
    [product] = functions["plain_multiply_float"]
    assert (product["entries"], product["single"], product["double"]) == (50, 50 * N, 0)
    assert not product["bytes_bound"]
    [conditional] = functions["control_store_if"]
    assert conditional["bytes_bound"] == ("-mavx2" in flags)
    assert conditional["stored"] >= 50 * 8 * (N + 1) // 2
