"""Threading advice. Gains are checked against the times of the same result, never against speed."""
import math
import re
import shlex

import pytest

FINE = ("-k", "sampling-interval=0.25")
CORES = (2, 4, 8, 16, 32, 64)


@pytest.fixture(scope="module")
def places(build):
    lines = (build.sources / "threadable.c").read_text().splitlines()
    return {match[1]: number for number, text in enumerate(lines, 1)
            if (match := re.search(r"for \(.*/\* (\w+) \*/", text))}


@pytest.fixture(scope="module")
def survey(module_sonde, build):
    return module_sonde.collect(build("threadable.c", "-fopenmp"), analysis="survey", options=FINE)


@pytest.fixture(scope="module")
def watched(module_sonde, build, survey, places):
    loops = ",".join(f"threadable.c:{line}" for line in places.values())
    return module_sonde.collect(build("threadable.c", "-fopenmp"), analysis="dependencies",
                                options=("--from", survey.directory, "--loops", loops))


@pytest.fixture(scope="module")
def rows(watched, places):
    found = {row["Source Location"]: row for row in watched.report("suitability")}
    return {name: found[f"threadable.c:{line}"] for name, line in places.items()}


def answer_with_pragma(sonde, build, source, row, folder):
    lines = (build.sources / source).read_text().splitlines()
    lines.insert(int(row["Pragma Line"]) - 1, row["Pragma"])
    (folder / source).write_text("\n".join(lines) + "\n")
    program = build(str(folder / source), "-fopenmp")
    return sonde.collect(program, env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}).stdout


def test_the_outer_loop_of_a_nest_is_recommended(rows, places):
    outer = rows["outer"]
    assert outer["Threading"] == "Recommended"
    assert outer["Pragma"] == "#pragma omp parallel for reduction(+:total) private(row, j)"
    assert (int(outer["Pragma Line"]), outer["Caution"]) == (places["outer"], "")
    assert rows["inner"]["Threading"] in ("Nested", "Too Short", "Little Time")


def test_other_loops_are_told_why_not(rows):
    assert rows["brief"]["Threading"] == "Too Short"
    assert rows["chain"]["Threading"] == "Dependent"
    assert rows["shared"]["Threading"] == "Already Parallel"
    assert [rows[name]["Pragma"] for name in ("brief", "chain", "shared")] == [""] * 3
    assert rows["chain"]["Gain on 2"] == rows["shared"]["Gain on 2"] == ""


def test_a_value_that_the_source_hands_on_is_a_dependence(rows):
    row = rows["differences"]
    assert (row["Threading"], row["Pragma"], row["Gain on 2"]) == ("Dependent", "", "")
    assert "`previous`" in row["Why"]


def test_gains_follow_from_the_results_own_figures(watched, rows):
    summary, outer = watched.summary(), rows["outer"]
    assert (int(outer["Entries"]), float(outer["Iterations per Entry"])) == (600, 400)
    fork_s = summary["suitability"]["fork_join_s"] or 1.5e-6
    whole_s, loop_s = summary["elapsed_s"], float(outer["Total Time"])
    assert float(outer["Gain on 2"]) == pytest.approx(
        whole_s / (whole_s - loop_s / 2 + 600 * fork_s), abs=0.01)
    for cores in CORES:
        limit = whole_s / (whole_s - loop_s * (1 - math.ceil(400 / cores) / 400))
        assert float(outer[f"Gain on {cores}"]) <= limit + 0.01


def test_the_pragma_keeps_the_answer(sonde, build, survey, rows, tmp_path):
    answer = answer_with_pragma(sonde, build, "threadable.c", rows["outer"], tmp_path)
    assert float(answer) == pytest.approx(float(survey.stdout), rel=1e-7)


def test_fortran_gets_its_own_syntax(sonde, build, tmp_path):
    run = sonde.collect(build("threadable.f90"), analysis="dependencies", options=FINE)
    row = run.report("suitability")[0]
    assert row["Pragma"] == "!$omp parallel do reduction(+:total) private(x)"
    answer = answer_with_pragma(sonde, build, "threadable.f90", row, tmp_path)
    assert float(answer) == pytest.approx(math.pi ** 2 / 6, abs=1e-5)


def test_text_and_summary_agree_with_the_table(module_sonde, watched, rows, places):
    text = module_sonde.run("report", "suitability", "-r", watched.directory).stdout
    assert f"before line {places['outer']} of threadable.c" in text
    assert rows["outer"]["Pragma"] in text and "memory bandwidth" in text
    best = watched.summary()["suitability"]["loops"][0]
    assert (best["id"], best["pragma"]) == (int(rows["outer"]["ID"]), rows["outer"]["Pragma"])


def test_a_filter_withholds_the_gains(watched):
    kept = watched.report("suitability", "--filter", "function=nest")
    assert {(row["Threading"], row["Gain on 2"]) for row in kept} == {("Unknown", "")}


def test_a_survey_has_no_advice_but_says_how_to_get_it(module_sonde, survey):
    done = module_sonde.run("report", "suitability", "-r", survey.directory)
    assert "sonde collect dependencies" in done.stdout + done.stderr
    command = next(shlex.split(item["next"]) for item in survey.summary()["advice"]
                   if item["next"].startswith("sonde collect roofline"))
    assert command[3:6] == ["--from", str(survey.directory), "--"]
