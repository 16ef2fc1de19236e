"""The copies count exactly what ran, and leave the program's answers and files as they were."""

import re
import sys

import pytest

from harness import REPOSITORY

sys.path.insert(0, str(REPOSITORY))
from bench import workloads  # noqa: E402

FAST = ("-k", "sampling-interval=0.25")
BUILDS = {"g++": ("g++",), "clang++ non-PIE": ("clang++", "-fno-pie", "-no-pie")}
CASES = ["in_threads", "flags_at_entry", "in_children", "interrupted", "in_plugin", "in_library",
         "is_left", "switches", "keeps_flags", "catches"]


def checksum(run):
    return re.findall(r"checksum \w+", run.stdout)


def iterations(run, function):
    return [int(row["Iterations"]) for row in run.report("survey")
            if row["Function"] == function and row["Iterations"]]


class Cases:
    """counted_cases.cpp: its survey, and a run of each analysis on all the survey's loops."""

    def __init__(self, sonde, build, compiler, *flags):
        library, plugin = (build("counted_library.c", "-shared", "-fPIC", f"-DNAME={name}")
                           for name in ("in_library", "in_plugin"))
        program = build("counted_cases.cpp", "-pthread", library, *flags, compiler=compiler)
        self.contents = {path: path.read_bytes() for path in (program, library, plugin)}
        self.survey = sonde.collect(program, plugin, analysis="survey", options=FAST)
        loops = ",".join({row["ID"] for row in self.survey.report("survey") if row["ID"].isdigit()})
        self.runs = [sonde.collect(program, plugin, analysis=analysis,
                                   options=("--from", self.survey.directory, "--loops", loops))
                     for analysis in ("tripcounts", "dependencies")]
        self.rows = [run.report("survey") for run in self.runs]

    def check(self, function):
        for run, rows in zip(self.runs, self.rows):
            assert [row["Iterations"] for row in rows if row["Function"] == function] == \
                [str(int(run.truth[function]))]


@pytest.fixture(scope="module",
                params=["g++", pytest.param("clang++ non-PIE", marks=pytest.mark.plain_only)])
def cases(request, module_sonde, build):
    return Cases(module_sonde, build, *BUILDS[request.param])


@pytest.mark.parametrize("function", CASES)
def test_iterations_are_exact(cases, function):
    cases.check(function)


def test_a_handler_within_a_loop_begins_no_entry(cases):
    for run, rows in zip(cases.runs, cases.rows):
        [row] = [row for row in rows if row["Function"] == "catches"]
        assert int(row["Entries"]) * 1003 == run.truth["catches"]


def test_avx_512(cases):
    if "wide" not in cases.survey.truth:
        pytest.skip("the CPU has no AVX-512")
    cases.check("wide")


def test_the_answers_and_the_files_stay_the_same(cases):
    assert checksum(cases.survey)
    assert [checksum(run) for run in cases.runs] == [checksum(cases.survey)] * 2
    assert all(path.read_bytes() == content for path, content in cases.contents.items())


def test_a_function_that_is_left_alone_is_listed_with_the_reason(cases):
    run = cases.runs[0]
    assert "calls_the_kernel in counted_cases was left alone and has no counts: it makes system " \
        "calls of its own" in " ".join(run.stderr.split())
    assert not iterations(run, "calls_the_kernel")
    assert 0.5 < run.summary()["counting"]["counted_share"] < 1


def check_real_program(sonde, command, answer, env=None):
    """`answer` reads what the last run left, and removes it."""
    survey = sonde.collect(*command, analysis="survey", options=FAST, env=env)
    expected = answer(survey)
    assert expected
    for analysis in ("tripcounts", "dependencies"):
        run = sonde.collect(*command, analysis=analysis, options=("--from", survey.directory),
                            env=env)
        assert answer(run) == expected
        assert run.summary()["counting"]["counted_share"] >= 0.9


def take(path):
    content = path.read_bytes()
    path.unlink()
    return content


@pytest.mark.real_program
def test_lammps(sonde):
    script = workloads.MELT_INPUT.read_text() + "write_data end.data\n"
    (sonde.cwd / "in.melt").write_text(script)
    check_real_program(sonde, ["lmp", "-in", "in.melt", "-log", "none", "-screen", "none"],
                       lambda run: take(sonde.cwd / "end.data"),
                       {"OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self"})


@pytest.mark.real_program
def test_gromacs(sonde, build):
    command = workloads.gromacs(sonde.cwd, build.sources, False)
    sonde.execute(*workloads.GROMACS_PREPARATION)
    check_real_program(sonde, [*command, "-reprod"], lambda run: take(sonde.cwd / "confout.gro"))


@pytest.mark.real_program
def test_elk(sonde, build):
    """With one thread, since its sums over threads come in any order."""
    settings = (build.sources / "inputs" / "elk.in").read_text()
    (sonde.cwd / "elk.in").write_text(settings.replace("2 2 2", "5 5 5").replace("l\n 2", "l\n 8"))
    check_real_program(sonde, ["elk-lapw"], lambda run: take(sonde.cwd / "TOTENERGY.OUT"),
                       {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1,
                        "OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self"})


@pytest.mark.parametrize("mode", ["count", "watch"])
def test_python_works_with_every_saved_function_copied(sonde, mode):
    script = ("import hashlib, json, re\n"
              "rows = [{'key': str(i * i), 'value': i / 7} for i in range(30000)]\n"
              "rows = sorted(json.loads(json.dumps(rows)), key=lambda row: row['key'])\n"
              "print(hashlib.md5(re.sub('1+', '', repr(rows)).encode()).hexdigest())")
    command = ["/usr/bin/python3", "-c", script]
    survey = sonde.collect(*command, analysis="survey", options=FAST)
    answer, *lines = sonde.execute(sonde.tools / "count_blocks", mode, survey.directory, "copied",
                                   *command).stdout.splitlines()
    assert answer == survey.stdout.strip()
    rows = [line.split("\t") for line in lines]
    assert len({row[1] for row in rows if row[0] == "stretch" and int(row[4])}) >= 20
    assert any(row[0] == "burst" for row in rows) == (mode == "watch")
