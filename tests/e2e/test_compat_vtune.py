"""VTune's commands, typed as public guides have them. Figures are checked against Sonde's own
reports on the same result, so they hold exactly."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import urllib.parse

import pytest

import compat
import harness
import live
from mpi_jobs import OPEN_MPI
from web_client import Client

TIMES = ["CPU Time", "CPU Time:Effective Time", "CPU Time:Spin Time", "CPU Time:Overhead Time"]
PLACE = ["Module", "Function (Full)", "Source File", "Start Address"]
ODD_TASK = '=Write, "all"'
FIRST, SECOND = "~/profiler/r000hs", "~/profiler/r001hs"


def text_table(text):
    """The rows of an aligned table, cut where the rule under its titles has gaps."""
    lines = text.splitlines()
    spans = [found.span() for found in re.finditer(r"-+", lines[1])]
    assert re.fullmatch(r"-+(  -+)*", lines[1])
    titles, *rows = [[line[start:end].strip() for start, end in spans]
                     for line in [lines[0], *lines[2:]]]
    return [dict(zip(titles, row)) for row in rows]


def csv_table(sonde, options, delimiter="\t"):
    done = compat.run(sonde, f"vtune {options} -format csv")
    return list(csv.DictReader(io.StringIO(done.stdout), delimiter=delimiter))


def own(sonde, directory):
    """The result, for Sonde's own reports."""
    return harness.Run(sonde, directory, subprocess.CompletedProcess((), 0, "", ""))


def own_times(run, key="Function", *options):
    return {row[key]: float(row["CPU Time"]) for row in run.report("hotspots", *options)
            if float(row["CPU Time"])}


def seconds(text, label):
    return float(re.search(rf"^ *{label}: ([0-9.]+)s$", text, re.M)[1])


def near(value):
    """As far as three decimals tell."""
    return pytest.approx(value, abs=0.00051)


def samples_every(run, interval_s):
    """Or as often as the kernel allows, which lowers that limit whenever interrupts are slow."""
    with open("/proc/sys/kernel/perf_event_max_sample_rate") as rate:
        longest_s = max(interval_s, 1.05 / int(rate.read()))
    return 0.99 * interval_s <= run.summary()["interval_s"] <= 1.01 * longest_s


def attributed(rows):
    """What no sample saw may be too little for CSV's six decimals."""
    return [row for row in rows if "[unattributed]" not in row.values()]


@pytest.fixture(scope="module")
def gaudi(module_sonde, build):
    """A home with two results of intelprofiler: of a program, and of a file of options."""
    sonde = module_sonde
    sonde.require_perf()
    program = build("resuming_job.c")
    runner = sonde.cwd / "gaudirun.py"
    runner.write_text(f'#!/bin/sh\necho "options: $*"\nexec {program}\n')
    runner.chmod(0o755)
    sonde.outputs = [
        compat.run(sonde, f"intelprofiler -o ~/profiler {program}"),
        compat.run(sonde, "intelprofiler -o ~/profiler myoptions.py",
                   env={"PATH": f"{sonde.cwd}:{harness.SYSTEM_PATH}"})]
    return sonde


def test_intelprofiler_starts_paused_and_numbers_its_results(gaudi):
    assert sorted(os.listdir(gaudi.cwd / "profiler")) == ["r000hs", "r001hs"]
    assert gaudi.outputs[1].stdout.startswith("options: myoptions.py\n")
    for directory, done in zip((FIRST, SECOND), gaudi.outputs):
        run = own(gaudi, directory)
        assert compat.INTRODUCTION in done.stderr and "affiliated" not in done.stdout
        assert run.self_time("fit_tracks") > 0 and run.total("set_up") == 0
        assert samples_every(run, 0.01)
        assert seconds(done.stdout, "Paused Time") >= 0.049


def test_the_summary_has_the_lines_that_scripts_scrape(gaudi):
    text = compat.run(gaudi, f"vtune -report summary -r {FIRST}").stdout
    assert text == gaudi.outputs[0].stdout
    assert re.match(r"Elapsed Time: \d+\.\d{3}s\n    CPU Time: (\S+)\n        Effective Time: \1\n"
                    r"        Spin Time: 0s\n        Overhead Time: 0s\n"
                    r"    Total Thread Count: 1\n    Paused Time: \S+s\n\nTop Hotspots\n", text)
    run = own(gaudi, FIRST)
    summary = run.summary()
    assert seconds(text, "Elapsed Time") == near(summary["elapsed_s"])
    assert seconds(text, "CPU Time") == near(summary["selected_s"])

    text = compat.run(gaudi, f"vtune -report summary -r {FIRST} -limit 1").stdout
    top, others = text_table(re.search(r"Top Hotspots\n(.*)Collection and", text, re.S)[1])
    assert list(top) == ["Function", "Module", "CPU Time", "% of CPU Time(%)"]
    top_s = max(own_times(run).values())
    assert float(top["CPU Time"][:-1]) == near(top_s) == own_times(run)[top["Function"]]
    assert float(top["% of CPU Time(%)"][:-1]) == pytest.approx(
        100 * top_s / summary["selected_s"], abs=0.051)
    assert (others["Function"], others["Module"]) == ("[Others]", "N/A")
    assert float(others["CPU Time"][:-1]) == near(summary["selected_s"] - top_s)

    rows = csv_table(gaudi, f"-report summary -r {FIRST}")
    assert list(rows[0]) == ["Hierarchy Level", "Metric Name", "Metric Value"]
    assert [(row["Hierarchy Level"], row["Metric Name"]) for row in rows[:3]] == [
        ("0", "Elapsed Time"), ("1", "CPU Time"), ("2", "Effective Time")]
    assert float(rows[1]["Metric Value"]) == near(summary["selected_s"])


@pytest.mark.parametrize("option, keys, rest", [
    ("", ["Function"], PLACE),
    (" -group-by=task", ["Task Type"], []),
    (" -group-by=task-function", ["Task Type", "Function"], PLACE)])
def test_hotspots_as_gaudis_guide_types_them(gaudi, option, keys, rest):
    rows = text_table(compat.run(gaudi, f"amplxe-cl -report hotspots -r {FIRST}{option}").stdout)
    assert list(rows[0]) == keys + TIMES + rest
    expected = [row for row in own(gaudi, FIRST).report("hotspots", *option.split())
                if float(row["CPU Time"])]
    assert [float(row["CPU Time"][:-1]) for row in attributed(rows)] == [
        near(float(row["CPU Time"])) for row in attributed(expected)]
    names = {"Task Type": "Fit", "Function": "fit_tracks"}
    assert [names[key] for key in keys] in [[row[key] for key in keys] for row in rows]


def test_csv_has_tabs_bare_seconds_and_true_addresses(gaudi, build):
    rows = {row["Function"]: row for row in csv_table(gaudi, f"-R hotspots -r {FIRST}")}
    times = {name: float(row["CPU Time"]) for name, row in rows.items()}
    unseen = {"[unattributed]": 0}
    assert unseen | times == pytest.approx(unseen | own_times(own(gaudi, FIRST)), abs=1.1e-6)
    symbols = gaudi.execute("nm", build("resuming_job.c")).stdout
    address = int(re.search(r"(\w+) t fit_tracks", symbols)[1], 16)
    time = rows["fit_tracks"]["CPU Time"]
    assert list(rows["fit_tracks"].values()) == [
        "fit_tracks", time, time, "0.0", "0.0", "resuming_job", "fit_tracks", "resuming_job.c",
        hex(address)]


@pytest.mark.parametrize("name, delimiter", [("tab", "\t"), ("comma", ","), ("'|'", "|")])
def test_a_programs_names_stay_text_in_csv(gaudi, name, delimiter):
    rows = csv_table(gaudi, f"-R hotspots -r {FIRST} -group-by task -csv-delimiter {name}",
                     delimiter)
    assert f"'{ODD_TASK}" in [row["Task Type"] for row in rows]


def test_top_down_has_a_root_percentages_and_indentation(gaudi):
    rows = csv_table(gaudi, f"-R top-down -r {FIRST}")
    assert list(rows[0]) == ["Function Stack", "CPU Time:Total", "CPU Time:Self", *PLACE]
    assert (rows[0]["Function Stack"], float(rows[0]["CPU Time:Total"])) == ("Total", 100)
    run = own(gaudi, FIRST)
    whole_s, expected = run.summary()["selected_s"], run.report("top-down")
    assert [row["Function Stack"] for row in rows[1:]] == [
        " " + row["Function Stack"] for row in expected]
    for row, model in zip(rows[1:], expected):
        assert float(row["CPU Time:Total"]) / 100 * whole_s == near(float(model["Total Time"]))
        assert float(row["CPU Time:Self"]) == near(float(model["CPU Time"]))


def test_the_recipe_for_a_flame_graph(gaudi):
    compat.run(gaudi, 'amplxe-cl -R top-down -call-stack-mode all -column="CPU Time:Self","Module" '
               '-report-out result.csv -filter "Function Stack" -format csv -csv-delimiter comma '
               f'-r {FIRST}')
    text = (gaudi.cwd / "result.csv").read_text()
    assert text.startswith("Function Stack,CPU Time:Self,Module\nTotal,0.0,[Unknown]\n")
    assert re.search(r"^( +)main,.*\n(\1 .*\n)*\1 fit_tracks,\d+\.\d{6},resuming_job$", text, re.M)


def test_two_results_give_their_difference(gaudi):
    rows = csv_table(gaudi, f"-R hotspots -r {FIRST} -r {SECOND}")
    assert list(rows[0]) == ["Function", "Module", "Result 1:CPU Time", "Result 2:CPU Time",
                             "Difference:CPU Time"]
    row, = [row for row in rows if row["Function"] == "fit_tracks"]
    first, second = (own(gaudi, result).self_time("fit_tracks") for result in (FIRST, SECOND))
    assert list(map(float, list(row.values())[2:])) == pytest.approx(
        [first, second, first - second], abs=2.1e-6)


def test_rows_are_filtered_sorted_and_limited(gaudi):
    def names(options):
        return [row["Function"] for row in csv_table(gaudi, f"-R hotspots -r {FIRST} {options}")]
    both = "-filter function=fit_tracks -filter Function=write_event"
    assert names(f"{both} -sort-asc Module,Function") == ["fit_tracks", "write_event"]
    assert names(f"{both} -s Module -S Function -limit 1") == ["write_event"]
    assert "fit_tracks" not in names("-filter function!=fit_tracks")
    assert names("-time-filter 1000:1001") == []


def test_a_flat_tables_time_may_be_called_self(gaudi):
    line = f"-R hotspots -r {FIRST}"
    rows = csv_table(gaudi, f"{line} -column 'CPU Time:Self,Module' -sort-asc 'CPU Time:Self'")
    assert list(rows[0]) == ["Function", "CPU Time", "Module"]
    assert [row["Function"] for row in rows] == [
        row["Function"] for row in csv_table(gaudi, f"{line} -sort-asc 'CPU Time'")]


def test_a_source_object_gives_lines_or_instructions(gaudi):
    options = f"-R hotspots -r {FIRST} -source-object function=fit_tracks"
    assert any("SPIN_FOR(0.4)" in row["Source"] and float(row["CPU Time"])
               for row in csv_table(gaudi, options))
    assert any(row["Assembly"] and float(row["CPU Time"] or 0)
               for row in csv_table(gaudi, f"{options} -group-by address"))


def test_a_report_defaults_to_the_highest_number(gaudi, sonde):
    for source, name in (("r001hs", "r010hs"), ("r000hs", "r009hs")):
        shutil.copytree(gaudi.cwd / "profiler" / source, sonde.cwd / name,
                        copy_function=shutil.copy)
    assert "gaudirun.py myoptions.py" in compat.run(sonde, "vtune -report summary").stdout
    assert "r009hs holds" in compat.run(sonde, "vtune -archive -r r009hs/r009hs.vtune").stderr


def test_a_window_counts_from_the_launch(sonde, build):
    sonde.require_perf()
    done = compat.run(sonde, "amplxe-cl -collect hotspots --resume-after 0.4 --duration 0.5 "
                      f"-knob sampling-interval=0.1 -- {build('phases.c')} 100")
    summary = own(sonde, "r000hs").summary()
    assert samples_every(own(sonde, "r000hs"), 0.0001)
    assert 0.49 <= seconds(done.stdout, "Elapsed Time") < 100
    assert 0.39 <= seconds(done.stdout, "Paused Time") == near(summary["paused_s"])


def test_attaching_by_name(sonde, build):
    sonde.require_perf()
    name = f"app{os.getpid()}"
    program = sonde.start(build("service.c", "-pthread", name=name), stdin=subprocess.PIPE)
    try:
        assert program.stdout.readline().startswith("truth pid")
        done = compat.run(
            sonde, "amplxe-cl -collect advanced-hotspots -knob collection-detail=stack-sampling "
            "-knob analyze-openmp=true \\\n -knob enable-characterization-insights=false "
            "-data-limit=5000 -finalization-mode=full \\\n --duration 1 "
            f"-knob sampling-interval=0.1 -target-process={name}")
        assert program.poll() is None
    finally:
        live.end_group(program)
        program.communicate()
    assert re.search(rf"^old_thread +{name} ", done.stdout, re.M)
    assert "the knob collection-detail has no effect here" in done.stderr
    assert own(sonde, "r000ah").summary()["attached_pid"] == program.pid


def test_a_job_has_one_result_named_after_its_first_host(sonde, build):
    sonde.require_perf()
    program = OPEN_MPI.build(build, "uneven_ranks.c")
    done = compat.run(sonde, "mpirun -np 4 vtune –collect hotspots -result-dir vtune_hotspot "
                      f"{program} first second", env=OPEN_MPI.env)
    directory, = sonde.cwd.glob("vtune_*")
    assert directory.name == f"vtune_hotspot.{os.uname().nodename}"
    assert done.stderr.count(compat.INTRODUCTION) == 1
    text = compat.run(sonde, "vtune -report summary -r vtune_*").stdout
    assert f"Application Command Line: {program} first second\n" in text
    assert seconds(text, "CPU Time") == near(own(sonde, directory).summary()["selected_s"])
    assert own(sonde, directory).summary()["ranks"] == 4
    rows = csv_table(sonde, "-R hotspots -r vtune_hotspot -group-by process")
    ranks = [row for row in rows if row["Rank"] and row["Process"].startswith("uneven")]
    assert ranks and all(row["Process"] == f"uneven_ranks (rank {row['Rank']})" for row in ranks)


def test_a_rank_on_another_host_joins_the_first_hosts_result(sonde):
    def place(rank):
        return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2,
                "OMPI_COMM_WORLD_LOCAL_SIZE": 1, "PMIX_NAMESPACE": sonde.cwd.name}
    directory = sonde.cwd / "v1.2-r000hs.node7.example"
    first = sonde.start(sonde.binary, "collect", "hotspots", "-r", directory, "--", "cat",
                        env=place(0), stdin=subprocess.PIPE)
    try:
        live.wait_until((directory / "journal-0").exists, "rank 0 has begun")
        compat.run(sonde, "vtune -collect hotspots -r 'v1.2-r@@@{at}' true", env=place(1))
    finally:
        sonde.finish(first)
    assert list(sonde.cwd.glob("v1*")) == [directory]
    assert own(sonde, directory).summary()["ranks"] == 2
    assert "Elapsed Time" in compat.run(sonde, "vtune -R summary -r 'v1.2-r@@@{at}'").stdout


def test_commands_reach_a_running_collection(sonde):
    process = compat.start(sonde, "exec vtune -c hotspots -start-paused -r live -- "
                           "sh -c 'echo running; exec sleep 100'")
    try:
        assert process.stdout.readline() == "running\n"
        live.wait_until(lambda: compat.run(sonde, "vtune -C status", check=False).returncode == 0,
                        "it takes commands")
        for verb in ("resume", "mark", "pause", "stop"):
            compat.run(sonde, f"vtune -command {verb} -r live")
        assert "Elapsed Time: " in sonde.finish(process).stdout
    finally:
        live.end_group(process)
    kinds = [mark["kind"] for mark in own(sonde, "live").summary()["marks"]]
    assert kinds[-3:] == ["resume", "mark", "pause"]


def test_the_programs_status_is_passed_on_only_when_asked(sonde):
    line = "vtune -collect hotspots -no-summary {} -- sh -c 'exit 3'"
    done = compat.run(sonde, line.format(""))
    assert done.stdout == "" and "ended with status 3" in done.stderr
    assert compat.run(sonde, line.format("-return-app-exitcode"), check=False).returncode == 3
    assert compat.run(sonde, "vtune -c hotspots ./missing", check=False).returncode == 1


def test_paths_are_those_of_where_the_command_was_typed(sonde):
    done = compat.run(sonde, "mkdir work data; cp /bin/pwd where; vtune -collect hotspots "
                      "-app-working-dir work -user-data-dir data -r 'x-r@@@{at}_knl' "
                      "-search-dir all:rp=work -format csv -report-output summary.csv ./where")
    assert done.stdout == f"{sonde.cwd}/work\n"
    assert os.listdir(sonde.cwd / "data") == ["x-r000hs_knl"]
    assert os.listdir(sonde.cwd / "work") == []
    assert (sonde.cwd / "summary.csv").read_text().startswith("Hierarchy Level\tMetric Name\t")


def test_finalizing_can_wait(sonde):
    assert compat.run(sonde, "vtune -c hotspots -no-auto-finalize true").stdout == ""
    assert not (sonde.cwd / "r000hs" / "result.db").exists()
    compat.run(sonde, "vtune -finalize")
    assert (sonde.cwd / "r000hs" / "result.db").exists()


def test_import_makes_a_result(sonde):
    (sonde.cwd / "stacks").write_text("main;solve 2000000\n")
    compat.run(sonde, "vtune -import stacks -r imported")
    row, = csv_table(sonde, "-R hotspots -r imported")
    assert (row["Function"], row["CPU Time"], row["Source File"]) == (
        "solve", "2.000000", "[Unknown]")


@pytest.mark.parametrize("options, name, interval_s", [
    ("-collect hotspots -knob sampling-mode=hw", "r000hs", 0.001),
    ("-collect locksandwaits", "r000tr", 0.01),
    ("-collect general-exploration", "r000ue", 0.001),
    ("-collect-with runss", "r000hs", 0.01),
    ("-collect-with runsa -knob event-config=page-faults:sa=10", "r000ah", 0.001)])
def test_analyses_have_vtunes_defaults(sonde, options, name, interval_s):
    sonde.require_perf()
    assert compat.run(sonde, f"vtune {options} true").stdout.startswith("Elapsed Time: ")
    assert samples_every(own(sonde, name), interval_s)


def test_threading_tells_spinning_from_work(sonde, build):
    sonde.require_perf()
    text = compat.run(sonde, "vtune -c threading -knob sampling-interval=1 "
                      f"{build('spin_wait.c', '-pthread')}").stdout
    run = own(sonde, "r000tr")
    summary = run.summary()
    assert 0 < seconds(text, "Spin Time") == near(summary["spin_s"])
    assert seconds(text, "Effective Time") == near(summary["selected_s"] - summary["spin_s"])
    assert seconds(text, "Wait Time") == near(summary["wait_s"])
    rows = csv_table(sonde, "-R hotspots")
    assert sum(float(row["CPU Time:Spin Time"]) for row in rows) == near(
        sum(float(row["Spin Time"]) for row in run.report("hotspots")))
    for row in rows:
        assert float(row[TIMES[1]]) + float(row[TIMES[2]]) == near(float(row["CPU Time"]))


@pytest.mark.parametrize("line, status, words", [
    ("vtune", 2, "no action is named"),
    ("vtune -colect hotspots true", 2, "did you mean --collect?"),
    ("vtune -collect hotspot true", 2, "did you mean 'hotspots'?"),
    ("vtune -c hotspots -knob sampling-intervall=1 true", 2, "did you mean 'sampling-interval'?"),
    ("vtune -c hotspots -r $UNSET -- true", 2, "--result-dir needs a value"),
    ("vtune -c hotspots -r $UNSET -quiet true", 2, "--result-dir needs a value"),
    ("vtune -c hotspots -search-dir source=x true", 2, "src:r=./source"),
    ("vtune -c hotspots -duration 1", 2, "does not profile the whole system"),
    ("vtune -c gpu-hotspots true", 2, "measures no GPU"),
    ("vtune -c hotspots -cpu-mask 0 true", 2, "-filter cpuid=N"),
    ("vtune -c hotspots -knob collection-detail=stack-and-callcount true", 2, "collect calls"),
    ("vtune -c hotspots -knob collect-memory-bandwidth=true true", 2, "does not support"),
    ("vtune -c hotspots -group-by module true", 2, "--group-by is for -report"),
    ("vtune -c hotspots -report summary true", 2, "two actions"),
    ("vtune -c hotspots -app-working-dir missing true", 2, "cannot enter 'missing'"),
    (f"vtune -R hotspots -r {FIRST} -call-stack-mode user-only", 2, "does not support"),
    (f"vtune -R hotspots -r {FIRST} -column Cycles", 2, "choose from: Function, CPU Time"),
    (f"vtune -R hotspots -r {FIRST} -sort-desc Modul", 2, "'Module'"),
    (f"vtune -R hotspots -r {FIRST} -format csv -csv-delimiter coma", 2, "cannot separate"),
    (f"vtune -R summary -r {FIRST} {SECOND}", 2, "put -r before each result"),
    ("vtune -R summary -r ~/profiler/r000sh", 1, "did you mean"),
    ("mkdir -p old; touch old/old.vtune; vtune -R summary -r old", 1, "closed format"),
    ("mkdir -p old; touch old/old.vtune; vtune-gui old", 1, "closed format"),
    ("vtune-backend --web-prot=1", 2, "did you mean --web-port?"),
    ("intelprofiler -o ~/profiler", 2, "the job is missing")])
def test_what_cannot_be_done_is_refused_with_a_remedy(gaudi, line, status, words):
    done = compat.run(gaudi, line, check=False)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
    assert not list(gaudi.cwd.glob("r0*"))


def test_options_without_meaning_get_a_line_each(sonde):
    idle = ["-target-duration-type=medium", "-no-allow-multiple-runs", "-no-analyze-system",
            "-slow-frames-threshold=40", "-fast-frames-threshold=100", "-mrte-mode=auto"]
    done = compat.run(sonde, f"amplxe-cl -collect hotspots -follow-child {' '.join(idle)} true")
    assert re.findall(r"-(-\S+) has no effect here", done.stderr) == [
        option.split("=")[0] for option in idle]
    assert done.stdout.startswith("Elapsed Time: ")


@pytest.mark.parametrize("name", ["vtune", "amplxe-cl", "vtune-gui", "amplxe-gui", "vtune-backend",
                                  "intelprofiler"])
def test_each_command_says_what_it_is(sonde, name):
    version = sonde.run("--version").stdout.split()[1]
    done = compat.run(sonde, f"{name} -version && {name} -help")
    assert done.stdout.startswith(f"{name} (Sonde) {version}\nUsage: {name} ")
    assert done.stderr.count(compat.INTRODUCTION) == 2


def test_every_report_that_help_lists_works(gaudi):
    names = re.findall(r"^  (\S+)", compat.run(gaudi, "vtune -help report").stdout, re.M)
    assert {"summary", "hotspots", "top-down", "callstacks", "gprof-cc"} <= set(names)
    for name in names:
        assert compat.run(gaudi, f"vtune -report {name} -r {FIRST}").stdout
    assert "task-function" in compat.run(gaudi, "vtune -report hotspots -group-by '?'").stdout


def served_results(url, sets_passphrase):
    address = urllib.parse.urlsplit(url)
    client = Client(address.port)
    step = client.post("login", {"token": address.query.split("=")[1]}).json["step"]
    assert step == ("new-passphrase" if sets_passphrase else "done")
    if sets_passphrase:
        client.post("passphrase", {"passphrase": "correct horse battery"})
    return re.findall(r"r\d{3}hs", json.dumps(client.get("results").json))


def test_the_guis_and_the_server(gaudi):
    with compat.serving(gaudi, f"amplxe-gui {FIRST}") as url:
        assert set(served_results(url, False)) == {"r000hs"}
    with compat.serving(gaudi, "vtune-gui") as url:
        assert set(served_results(url, True)) == {"r000hs", "r001hs"}
    with compat.serving(gaudi, "vtune-backend --web-port=0 --enable-server-profiling "
                        "--data-directory=~/vtune-data --reset-passphrase") as url:
        assert re.fullmatch(r"https://127\.0\.0\.1:\d+/\?one-time-token=[0-9a-f]{32}", url)
        assert served_results(url, True) == []
    assert (gaudi.cwd / "vtune-data").is_dir()


def test_gprof_as_typed(sonde, build):
    program = build("gmon_cycles.c", "-O0", "-pg")
    sonde.execute(program)
    text = compat.run(sonde, f"sonde gprof {program} gmon.out").stdout
    assert text.startswith("Flat profile:\n")

    def calls(profile):
        flat = profile.split("Call graph")[0]
        row = r"^ *[\d.]+(?: +[\d.]+){2} +(\d+)(?: +[\d.]+){2} +(\S+)$"
        return sorted(re.findall(row, flat, re.M))
    assert calls(text) == calls(sonde.execute("gprof", program, "gmon.out").stdout) != []
