"""The stand-in commands advisor and advisor-gui, with command lines as their users type them."""
import csv
import io
import json
import os
import re
import urllib.parse

import pytest

import compat
import live
from mpi_jobs import OPEN_MPI
from web_client import Client

NAME = "Function Call Sites and Loops"
COLUMNS = ["ID", NAME, "Total Time", "Self Time", "Type", "Why No Vectorization", "Vector ISA",
           "Compiler Estimated Gain", "Transformations", "Source Location", "Module"]
SCALE = 5000  # each kernel of loops.c then takes 10 ms or more, which is 40 samples at 0.25 ms
TRIPS, ROUNDS = 20000000, 4  # of the first loop of two_loops.c, which takes 80 ms or more


def table(sonde, options):
    """The rows of a CSV report that are no versions of a loop, by function."""
    text = compat.run(sonde, f"advisor --format=csv {options}").stdout
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row[NAME].startswith("[loop in")]
    return {row[NAME].split()[2]: row for row in reversed(rows)}


def own_report(sonde, name, result):
    text = sonde.run("report", name, "-r", result, "--format=csv").stdout
    return {row["Function"]: row for row in reversed(list(csv.DictReader(io.StringIO(text))))}


def summary(sonde, project):
    line = f"advisor --report=summary --format=json --project-dir={project}"
    return json.loads(compat.run(sonde, line).stdout)


def results(project):
    return sorted(str(path.parent.relative_to(project)) for path in project.glob("*/*/manifest"))


@pytest.fixture(scope="module")
def kernels(build):
    return build("loops.c", "-O3", "-g", f"-DENTRIES={SCALE}", "-DROUNDS=8", "-lm")


@pytest.fixture(scope="module")
def two_loops(build):
    return build("two_loops.c", f"-DTRIPS={TRIPS}")


@pytest.fixture(scope="module")
def surveyed(module_sonde, build):
    module_sonde.require_perf()
    kernels = build("loops.c", "-O3", "-g", f"-DENTRIES={3 * SCALE}", "-DROUNDS=8", "-lm")
    done = compat.run(module_sonde,
                      f"advisor --collect=survey --project-dir=./results -- {kernels}")
    assert compat.INTRODUCTION in done.stderr and done.stdout.startswith("truth ")
    assert results(module_sonde.cwd / "results") == ["e000/hs000"]
    return module_sonde


@pytest.fixture(scope="module")
def studied(module_sonde, kernels, loop_runs):
    """A project with a roofline, and then the dependences of one loop and the strides of one."""
    module_sonde.require_perf()
    loops = ",".join(loop_runs.places.values())
    compat.run(module_sonde, f"advisor -collect roofline -project-dir=~/study -interval 0.25 "
                             f"--mark-up-list={loops} {kernels}")
    number = table(module_sonde, "--report=survey --project-dir=study")["recurrence"]["ID"]
    for analysis, loop in (("dependencies", number), ("map", loop_runs.places["strided_sum"])):
        compat.run(module_sonde, f"advixe-cl --collect={analysis} --mark-up-list={loop} "
                                 f"--project-dir study/ -- {kernels}")
    return module_sonde


def test_the_survey_as_text_has_advisors_columns(surveyed, loop_runs):
    done = compat.run(surveyed, "advisor -report survey -project-dir ./results -format=text "
                                "-report-output ./results/report.txt")
    assert done.stdout == ""
    header, rule, *lines = (surveyed.cwd / "results/report.txt").read_text().splitlines()
    assert re.split(r" {3,}", header.strip()) == COLUMNS and set(rule) == {"_"}
    place = loop_runs.places["triad"]
    triad = [line for line in lines if f"[loop in triad at {place}]" in line]
    seconds = float(own_report(surveyed, "survey", "results/e000/hs000")["triad"]["Self Time"])
    cells = re.split(r" {3,}", triad[0].strip())
    assert float(cells[3].removesuffix("s")) == pytest.approx(seconds, abs=0.00051)
    assert cells[4] == "Vectorized Versions" and cells[-2:] == [place, "loops"]
    assert re.search(r" -\[loop in triad .* Vectorized \(Body\) +SSE", triad[1])
    assert triad[0].index("Vectorized") == header.index("Type")


def test_csv_is_quoted_and_marks_versions(surveyed):
    line = "advisor --report=survey --project-dir=results --format=csv"
    text = compat.run(surveyed, line).stdout
    assert text.splitlines()[0] == ",".join(f'"{title}"' for title in COLUMNS)
    assert '"[child]-[loop in triad at' in text
    wide = compat.run(surveyed, f"{line} --show-all-columns --csv-delimiter=tab --limit=1").stdout
    rows = list(csv.DictReader(io.StringIO(wide), delimiter="\t"))
    assert list(rows[0])[:len(COLUMNS)] == COLUMNS and "Remedy" in rows[0]
    assert {row["ID"] for row in rows} == {"1"}


def test_a_report_says_what_was_not_collected(surveyed):
    done = compat.run(surveyed, "advisor --report=tripcounts --project-dir=results")
    assert "run --collect=tripcounts" in done.stderr and "Trip Count" not in done.stdout


def test_the_gui_opens_the_result(surveyed):
    with compat.serving(surveyed, "advisor-gui ./results") as address:
        parts = urllib.parse.urlsplit(address)
        client = Client(parts.port)
        assert client.post("login", {"token": parts.query.split("=")[1]}).json["open"] == "hs000"
        assert client.get("summary", {"result": "hs000"}).status == 200


def test_each_analysis_has_its_folder_and_adds_to_the_project(studied):
    assert results(studied.cwd / "study") == ["e000/dp000", "e000/hs000", "e000/mp000",
                                              "e000/trc000"]
    loops = table(studied, "--report=joined --project-dir=study")
    assert loops["recurrence"]["Dependence"] == "RAW"
    assert "128 bytes" in loops["strided_sum"]["Strides"]
    assert loops["triad"]["Dependence"] == ""
    assert (loops["triad"]["Entries"], loops["triad"]["Average Trip Count"]) == (
        str(20 * SCALE), "1003")


def test_the_roofline_has_advisors_rates(studied):
    triad = table(studied, "--report=roofline --project-dir=study")["triad"]
    seconds = float(own_report(studied, "survey", "study/e000/hs000")["triad"]["Self Time"])
    iterations = 1003 * 20 * SCALE
    assert float(triad["Self GFLOPS"]) == pytest.approx(2e-9 * iterations / seconds, rel=0.02)
    assert float(triad["Self GB/s"]) == pytest.approx(24e-9 * iterations / seconds, rel=0.02)
    assert float(triad["Self AI"]) == pytest.approx(1 / 12, rel=0.02)


def test_the_roofline_is_a_page_by_default(studied):
    done = compat.run(studied, "advisor --report=roofline --project-dir=study")
    assert "study/e000/hs000/advisor-roofline.html" in done.stderr and not done.stdout
    assert '"roofline":' in (studied.cwd / "study/e000/hs000/advisor-roofline.html").read_text()
    assert "has no counts" not in done.stderr


def test_a_result_is_not_taken_for_a_project(studied):
    done = compat.run(studied, "advisor --report=survey --project-dir=study/e000/hs000", False)
    assert done.returncode == 1 and "--result-dir" in done.stderr


@pytest.mark.parametrize("report, words", [
    ("dependencies", "RAW"), ("map", "128 bytes"), ("suitability", "Dependent"),
    ("roofs", "DP Scalar"), ("top-down", "triad"), ("summary", "triad")])
def test_the_other_reports(studied, report, words):
    assert words in compat.run(studied, f"advisor --report={report} --project-dir=study").stdout


def test_a_copy_with_other_file_times_reads_the_same(studied):
    compat.run(studied, "cp -r study copy && touch -d tomorrow copy/e000/hs000/*")
    assert table(studied, "-R survey --project-dir=copy") == table(
        studied, "-R survey --project-dir=study")


def test_a_new_survey_begins_afresh(sonde, two_loops):
    sonde.require_perf()
    compat.run(sonde, f"advisor -c survey -no-auto-finalize {two_loops}")
    assert not (sonde.cwd / "e000/hs000/result.db").exists()
    done = compat.run(sonde, f"advisor -c tripcounts --stacks {two_loops}")
    assert done.stdout == "done\n" and "--stacks has no effect here" in done.stderr
    assert float(table(sonde, "-R tripcounts")["first"]["Average Trip Count"]) == TRIPS
    compat.run(sonde, f"advisor -c survey {two_loops}")
    assert results(sonde.cwd) == ["e000/hs000", "e000/hs001", "e000/trc000"]
    assert "Entries" not in table(sonde, f"-R survey -- {two_loops}")["first"]
    assert table(sonde, "-R survey -r e000/trc000")["first"]["Entries"] == str(ROUNDS)


def test_the_options_that_sondes_remedies_name_are_taken(sonde):
    sonde.require_perf()
    compat.run(sonde, "advisor -c survey --knob sampling-interval=20 true && "
                      "advisor -R summary --format=json -o summary.json")
    assert json.loads((sonde.cwd / "summary.json").read_text())["interval_s"] == pytest.approx(
        0.02, rel=0.01)
    done = compat.run(sonde, "advisor -c tripcounts --measure-roofs true", check=False)
    assert done.returncode == 125 and "--measure-roofs is for roofline" in done.stderr


def test_a_command_stops_the_collection(sonde, two_loops):
    process = compat.start(sonde, f"advisor --collect=survey --project-dir=./results -- "
                                  f"{two_loops}", {"HABIT": "wait"})
    try:
        assert process.stdout.readline() == "done\n"
        status = "advisor --command=status --project-dir=results"
        live.wait_until(lambda: compat.run(sonde, status, check=False).returncode == 0,
                        "the collection answers")
        compat.run(sonde, "advisor -r results/e000/hs000 -command stop")
        sonde.finish(process)
    finally:
        live.end_group(process)
    assert "first" in table(sonde, "--report=survey --project-dir=results")


def resumes_s(sonde):
    return [mark["time_s"] for mark in summary(sonde, ".")["marks"] if mark["kind"] == "resume"]


def test_a_whole_number_to_resume_after_is_milliseconds(sonde):
    waiting = "until advisor -q --command=status | grep -q ': recording'; do sleep 0.05; done"
    compat.run(sonde, f'advisor --collect=survey --resume-after=100 -- sh -c "{waiting}"')
    assert [0.099 < moment < 99 for moment in resumes_s(sonde)] == [True]


def test_a_fraction_to_resume_after_is_seconds(sonde):
    compat.run(sonde, "advisor --collect=survey --resume-after=100.0 -- sleep 0.3")
    assert resumes_s(sonde) == []


def test_the_programs_status_is_passed_on_when_asked_for(sonde):
    assert "status 3" in compat.run(sonde, "advisor -c survey -- sh -c 'exit 3'").stderr
    line = "advisor -c survey --return-app-exitcode -- sh -c 'exit 3'"
    assert compat.run(sonde, line, check=False).returncode == 3


def test_a_roofline_never_runs_without_its_input(sonde, two_loops):
    done = compat.run(sonde, f"echo text | advisor --collect=roofline -- {two_loops}", check=False,
                      env={"HABIT": "read"})
    assert done.returncode and done.stdout == "read text\ndone\n"
    assert "give the input again" in done.stderr and results(sonde.cwd) == ["e000/hs000"]
    assert "has no counts of loops" in compat.run(sonde, "advisor --report=roofline").stderr


def test_source_is_found_through_a_search_dir(sonde, build):
    sonde.require_perf()
    compat.run(sonde, f"mkdir a && cp {build.sources}/two_loops.c {build.sources}/truth.h a && "
                      "gcc -O2 -g a/two_loops.c && mv a b=c && "
                      "advisor -c survey --search-dir src:r=./b=c ./a.out")
    text = sonde.run("report", "source", "-r", "e000/hs000", "--source-object=function=first")
    assert "x = (x ^ x >> 7)" in text.stdout


def test_the_ranks_of_a_job_share_a_result(studied, two_loops):
    """In the folder of `studied`, whose cache has the roofs."""
    launch = " ".join(map(str, OPEN_MPI.command(2, "advisor --project-dir=job")))
    refused = compat.run(studied, f"{launch} --collect=roofline {two_loops}", False, OPEN_MPI.env)
    assert "--collect=tripcounts --flop" in refused.stderr and not refused.stdout
    done = compat.run(studied, f"{launch} --collect=survey {two_loops}", env=OPEN_MPI.env)
    assert done.stderr.count(compat.INTRODUCTION) == 1
    # Rank 1 looks for the survey only when rank 0 has begun a newer result.
    late = "until [ $OMPI_COMM_WORLD_RANK = 0 -o -e job/rank.0/trc000/journal-0 ]; do sleep 0.01; "
    late += f"done; exec advisor --project-dir=job --collect=tripcounts --flop {two_loops}"
    compat.run(studied, " ".join(map(str, OPEN_MPI.command(2, f"sh -c '{late}'"))),
               env=OPEN_MPI.env)
    assert results(studied.cwd / "job") == ["rank.0/hs000", "rank.0/trc000"]
    first = table(studied, "--report=survey --project-dir=job")["first"]
    assert first["Entries"] == str(2 * ROUNDS)
    each = [table(studied, f"-R survey --project-dir=job --mpi-rank={rank}")["first"]["Self Time"]
            for rank in (0, 1)]
    assert sum(float(text[:-1]) for text in each) == pytest.approx(
        float(first["Self Time"][:-1]), abs=0.002)
    assert "DP Scalar" in compat.run(studied, "advisor -R roofs --project-dir=job").stdout


@pytest.mark.parametrize("line, status, words", [
    ("", 2, "give --collect, --report or --command"),
    ("--colect=survey true", 2, "did you mean --collect?"),
    ("--collect=survy true", 2, "survey"),
    ("-c survey -c map true", 2, "two actions"),
    ("-c survey -r x true", 2, "--project-dir"),
    ("-c survey --profile-gpu true", 2, "only code that runs on the CPU"),
    ("-c survey --search-dir source=x true", 2, "src:r=./source"),
    ("-c survey --resume-after=soon true", 125, "soon"),
    ("-c survey ./missing", 127, "missing"),
    ("-c survey --project-dir=/dev/null/x true", 1, "name another with --project-dir"),
    ("-c survey --project-dir='p{at}' true", 2, "leave it out of --project-dir"),
    ("-c tripcounts true", 1, "run --collect=survey"),
    ("-c roofline", 2, "add -- PROGRAM"),
    ("-c roofline --start-paused true", 2, "covers the whole run"),
    ("-c roofline --mark-up-list=x true", 2, "'x' names no loop"),
    ("-c map --select=has-issue true", 2, "by ID or FILE:LINE"),
    ("--report=survey", 1, "has no result"),
    ("--command=detach", 2, "detach")])
def test_a_wrong_command_line_is_explained(sonde, line, status, words):
    done = compat.run(sonde, f"advisor {line}", check=False)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
    assert not os.listdir(sonde.cwd)


@pytest.mark.parametrize("line", ["advisor -R survey --project-dir=old", "advisor-gui old",
                                  "advisor -c survey --project-dir=old true"])
def test_a_project_of_intels_is_recognized(sonde, line):
    done = compat.run(sonde, f"mkdir old && touch old/old.advixeproj && {line}", check=False)
    assert done.returncode == 1 and "written by Intel's Advisor" in done.stderr


def test_help_and_version(sonde):
    for line in ("advisor --version", "advisor-gui -help"):
        assert compat.INTRODUCTION in compat.run(sonde, line).stdout
    text = compat.run(sonde, "advisor -help collect").stdout
    options = set(re.findall(r"--[a-z-]+=?", text)) - {"--help"}
    words = [f"{option}1" if option.endswith("=") else option for option in options]
    assert "--mark-up-list=1" in words
    words = [word for word in words if f"{word}=1" not in words]
    compat.run(sonde, f"advisor {' '.join(words)} --help")
