"""`aps`, `aps-report`, `traceanalyzer` and libVT.so, as their users type them."""

import csv
import io
import re
import shlex
import shutil

import pytest

import compat
import harness
from mpi_jobs import OPEN_MPI

RANKS, ROUNDS, LATE_ROUNDS = 4, 20, 3
# What tests/programs/ring.c sends, as (count, bytes).
MESSAGES = {(rank, (rank - 1) % RANKS): (ROUNDS, ROUNDS * 800 * (rank + 1))
            for rank in range(RANKS)}
MESSAGES[1, 0] = (ROUNDS + LATE_ROUNDS, MESSAGES[1, 0][1])
PRELOAD = "LD_PRELOAD=libVT.so"


def run(sonde, line, check=True):
    return compat.run(sonde, line, check, OPEN_MPI.env)


def table(sonde, line, delimiter=","):
    return list(csv.DictReader(io.StringIO(run(sonde, line).stdout), delimiter=delimiter))


def names(folder, pattern):
    return sorted(path.name for path in folder.glob(pattern))


@pytest.fixture(scope="module")
def ring(build):
    return OPEN_MPI.build(build, "ring.c")


@pytest.fixture(scope="module")
def snapshot(module_sonde, ring):
    return run(module_sonde, f"mpirun -np 4 aps {ring} {ROUNDS} {LATE_ROUNDS}")


@pytest.fixture(scope="module")
def trace(module_sonde, ring):
    """The second of two runs. Open MPI preloads the library here, as Intel's `-trace` does."""
    run(module_sonde, f"mpirun -np 2 -x {PRELOAD} {ring} 1 0")
    return run(module_sonde, f"export {PRELOAD}; mpirun -np 4 env {ring} {ROUNDS} {LATE_ROUNDS}")


def test_a_job_makes_one_result_named_for_the_day(module_sonde, snapshot):
    [name] = names(module_sonde.cwd, "aps_result_*")
    assert re.fullmatch(r"aps_result_\d{8}", name)
    assert snapshot.stderr.count(compat.INTRODUCTION) == 1
    assert all(line.startswith("truth ") for line in snapshot.stdout.splitlines())


def test_the_report_prints_the_summary_and_writes_the_page(module_sonde, snapshot):
    done = run(module_sonde, "aps-report aps_result_*")
    assert compat.INTRODUCTION in done.stderr and compat.INTRODUCTION not in done.stdout
    assert re.search(r"^Number of ranks: +4$", done.stdout, re.M)
    for label, unit in [("Elapsed Time", "s"), ("MPI Time", "%"), ("MPI Imbalance", "%"),
                        ("Memory Footprint per rank", "MB")]:
        assert re.search(rf"^{label}: +\d+\.\d\d {unit}", done.stdout, re.M), done.stdout
    [page] = module_sonde.cwd.glob("aps_report_*")
    assert re.fullmatch(r"aps_report_\d{8}_\d{6}\.html", page.name)
    assert page.read_text().lower().startswith("<!doctype html>")
    assert run(module_sonde, "aps --report=$(echo aps_result_*) -s").stdout == done.stdout


def test_functions_have_their_columns_and_counts(module_sonde, snapshot):
    rows = table(module_sonde, "aps-report -f -T 0 --format csv aps_result_*")
    assert list(rows[0]) == ["Function", "Time(sec)", "Time(%)", "Imbalance(sec)", "Imbalance(%)",
                             "Volume(MB)", "Volume(%)", "Calls"]
    [sends] = [row for row in rows if row["Function"] == "MPI_Isend"]
    assert int(sends["Calls"]) == RANKS * ROUNDS
    assert float(sends["Volume(MB)"]) == pytest.approx(
        sum(size for _, size in MESSAGES.values()) / 2**20, abs=1e-6)
    assert sum(float(row["Time(%)"]) for row in rows) == pytest.approx(100, abs=0.01 * len(rows))
    assert {row["Imbalance(sec)"] for row in rows} == {"N/A"}
    few = run(module_sonde, "aps-report -f -T 100 -V 100 aps_result_*").stdout
    assert f"Left out: {len(rows)} " in few


def test_ranks_agree_with_sondes_report(module_sonde, snapshot):
    rows = table(module_sonde, "aps-report aps_result_* -t --format=csv")
    assert list(rows[0]) == ["Rank", "Elapsed Time(sec)", "MPI Time(sec)", "MPI Time(%)",
                             "Imbalance(sec)", "Imbalance(%)"]
    own = table(module_sonde, "sonde report mpi-ranks --format csv -r aps_result_*")
    assert [row["Rank"] for row in rows] == ["0", "1", "2", "3"]
    assert [float(row["MPI Time(sec)"]) for row in rows] == pytest.approx(
        [float(row["MPI Time"]) for row in own], abs=2e-6)


def test_transfers_and_sizes(module_sonde, snapshot):
    def rows(options):
        return table(module_sonde, f"aps-report {options} -T 0 --format csv aps_result_*")

    assert [(int(row["Sender"]), int(row["Receiver"]), int(row["Transfers"]))
            for row in rows("-xv")] == [(*pair, MESSAGES[pair][0]) for pair in reversed(MESSAGES)]
    assert [int(row["Transfers"]) for row in rows("-n")] == [RANKS * ROUNDS + LATE_ROUNDS]
    assert [(row["Function"], row["Rank"], row["Calls"]) for row in rows("-cD -R 2")] == [
        ("MPI_Allreduce", "2", str(LATE_ROUNDS))]
    assert {row["Size(B)"]: int(row["Calls"]) for row in rows("-m")
            if row["Function"] == "MPI_Isend"} == {
        "512-1023": ROUNDS, "1024-2047": ROUNDS, "2048-4095": 2 * ROUNDS}
    assert "MPI_Init" not in {row["Function"] for row in rows("-m")}
    assert {row["Function"] for row in rows("-u")} == {"MPI_Isend", "MPI_Waitall", "MPI_Allreduce"}
    assert [row["Rank"] for row in rows("-e")] == ["0", "1", "2", "3"]
    everything = run(module_sonde, "aps-report -a aps_result_*").stdout
    assert "Elapsed Time:" in everything and "Messages between nodes" in everything


def test_aps_consumes_collect_and_its_analyses(sonde, ring):
    earlier = run(sonde, "aps --start-paused sh -c 'exit 7'", check=False)
    assert earlier.returncode == 7 and re.search(r"^Marks .* pause", earlier.stderr, re.M)
    done = run(sonde, f"mpirun -np 4 aps -collect hotspots advanced-hotspots {ring} 2 1")
    assert done.stderr.count("-collect has no effect") == 1
    assert harness.parse_truth(done.stdout)["bytes.0.3"] == 1600
    assert len(names(sonde.cwd, "aps_result_*")) == 2
    report = run(sonde, "aps-report -s aps_result_*")
    assert "of the 2 results named" in report.stderr
    assert re.search(r"^Number of ranks: +4$", report.stdout, re.M)


def test_imbalance_is_the_waiting_in_the_trace(sonde, ring):
    run(sonde, f"mpirun -np 2 aps -I 1 -L 4 -c mpi,omp --result-dir=~/waits -- {ring} 1 6")
    waits = table(sonde, "sonde report mpi-waits --format csv -r waits")
    waited = sum(float(row["Wait Time"]) for row in waits)
    assert waited > 0
    for option in ("-f -T 0", "-t"):
        rows = table(sonde, f"aps-report {option} --format csv waits")
        assert sum(float(row["Imbalance(sec)"]) for row in rows) == pytest.approx(waited, abs=1e-4)


def test_a_second_trace_takes_the_name_and_keeps_the_first(module_sonde, trace):
    assert names(module_sonde.cwd, "*.stf") == ["ring.000.stf", "ring.stf"]
    assert trace.stderr.count("the earlier ring.stf is now ring.000.stf") == 1
    assert trace.stderr.count(compat.INTRODUCTION) == 1
    for name, ranks in [("ring.000.stf", 2), ("ring.stf", RANKS)]:
        assert len(table(module_sonde, f"sonde report mpi-ranks --format csv -r {name}")) == ranks


def test_message_profile(module_sonde, trace):
    done = run(module_sonde, "traceanalyzer --cli -o report.txt --messageprofile ring.stf")
    assert done.stdout == "" and compat.INTRODUCTION in done.stderr
    with open(module_sonde.cwd / "report.txt") as report:
        rows = list(csv.DictReader(report, delimiter=";"))
    assert {(int(row["Sender"][1:]), int(row["Receiver"][1:])):
            (int(row["Count"]), int(row["Volume(B)"])) for row in rows} == MESSAGES
    for row in rows:
        mean = float(row["Time(sec)"]) / int(row["Count"])
        assert float(row["Minimum Time(sec)"]) < mean < float(row["Maximum Time(sec)"])


def profile(sonde, options):
    return table(sonde, f"traceanalyzer --cli {options} ring.stf", ";")


def test_function_and_collective_profiles(module_sonde, trace):
    rows = profile(module_sonde, "--functionprofile")
    assert list(rows[0]) == ["Group", "Function", "Calls", "Self Time(ticks)", "Total Time(ticks)",
                             "Source"]
    first = {row["Function"]: row for row in rows if row["Group"] == "P0"}
    assert first["MPI_Waitall"]["Calls"] == str(ROUNDS)
    assert re.fullmatch(r"ring\.c:\d+", first["MPI_Recv"]["Source"])
    assert sum(int(row["Self Time(ticks)"]) for row in first.values()) == \
        int(first["Application"]["Total Time(ticks)"])
    rows = profile(module_sonde, "--functionprofile --funcformat FG -t All_Nodes "
                                 "-f 'Major Function Groups'")
    assert [list(row.values()) for row in rows] == [["Application", "4"], ["MPI", "4"]]
    rows = profile(module_sonde, "--collopprofile --collopformat 12nV")
    assert [list(row.values()) for row in rows if row["Operation"] == "MPI_Allreduce"] == [
        [f"P{rank}", "MPI_Allreduce", str(LATE_ROUNDS), str(8 * LATE_ROUNDS)]
        for rank in range(RANKS)]


def test_two_windows_add_up_to_the_whole(module_sonde, trace):
    def total(options, column):
        return sum(int(row[column]) for row in profile(module_sonde, options))

    rows = profile(module_sonde, "--functionprofile")
    cut = max(int(row["Total Time(ticks)"]) for row in rows) * 3 // 4
    for option, column in [("--functionprofile", "Self Time(ticks)"),
                           ("--messageprofile", "Count")]:
        assert total(f"{option} -e {cut}", column) + total(f"{option} -s {cut}", column) == \
            total(option, column)
    assert total(f"--functionprofile -e {cut}", "Self Time(ticks)") <= RANKS * cut


@pytest.mark.parametrize("line", ["traceanalyzer", "traceanalyzer ring.stf"])
def test_without_cli_it_is_the_browser(module_sonde, trace, line):
    with compat.serving(module_sonde, line) as address:
        assert address.startswith("https://127.0.0.1:")


@pytest.fixture(scope="module")
def habits(build):
    return OPEN_MPI.build(build, "preloaded_rank.c")


def test_the_program_starts_once_as_it_was_typed(sonde, habits):
    line = (f"PATH={habits.parent}:$PATH; echo text | ASAN_OPTIONS=verify_asan_link_order=0 "
            "LD_PRELOAD='libVT.so libm.so.6' preloaded_rank '' 'a b' --help")
    done = run(sonde, line, check=False)
    assert (done.returncode, done.stdout.splitlines()) == (
        3, ["constructed", "[preloaded_rank][][a b][--help]", "libVT 0, libm 1", "text"])
    assert names(sonde.cwd, "*") == ["preloaded_rank.stf"]


def test_the_program_runs_whatever_becomes_of_the_trace(sonde, habits):
    (sonde.cwd / "preloaded_rank.stf").write_text("Intel's")
    (sonde.cwd / "lib/sonde/compat").mkdir(parents=True)
    stray = shutil.copy(sonde.binary.parents[1] / "lib/sonde/compat/libVT.so",
                        sonde.cwd / "lib/sonde/compat")
    for setting, remark in [(PRELOAD, "so this trace gets a number"),
                            (f"{PRELOAD} VT_LOGFILE_PREFIX=preloaded_rank.stf", "runs unprofiled"),
                            (f"LD_PRELOAD={stray}", "does not trace this program")]:
        done = run(sonde, f"{setting} {habits}", check=False)
        assert (done.returncode, done.stdout.count("constructed")) == (3, 1)
        assert remark in done.stderr
    assert (sonde.cwd / "preloaded_rank.stf").read_text() == "Intel's"
    assert names(sonde.cwd, "*.stf") == ["preloaded_rank.000.stf", "preloaded_rank.stf"]


def test_a_python_script_names_its_trace(sonde):
    script = sonde.cwd / "job.py"
    script.write_text("#!/usr/bin/python3 -u\nimport sys\nprint(sys.argv)\n")
    script.chmod(0o755)
    assert run(sonde, f"PMI_RANK=0 {PRELOAD} ./job.py 1").stdout == "['./job.py', '1']\n"
    assert names(sonde.cwd, "*.stf") == ["job.py.stf"]


def test_mpi_that_is_loaded_late_is_told_of(sonde):
    code = shlex.quote("import ctypes; ctypes.CDLL('libmpi.so.40')")
    assert "loaded MPI only after" in run(sonde, f"{PRELOAD} /usr/bin/python3 -c {code}").stderr
    assert run(sonde, f"{PRELOAD} /bin/true").stderr == ""
    assert names(sonde.cwd, "*") == []


@pytest.mark.parametrize("line, status, remark", [
    ("aps", 2, "needs a program"),
    ("aps --result-dri x true", 2, "did you mean --result-dir?"),
    ("aps -L 9 true", 2, "from 0 to 5"),
    ("aps -c gpu true", 2, "no collection mode 'gpu'"),
    ("aps ./missing", 127, "no such file"),
    ("aps-report -l aps_result_*", 2, "does not support --communicators-list"),
    ("aps-report --format xml aps_result_*", 2, "txt, csv or html"),
    ("aps-report -f -R x aps_result_*", 2, "no list of ranks"),
    ("aps-report ring.stf", 1, "not a snapshot"),
    ("traceanalyzer --cli ring.stf", 2, "needs a profile"),
    ("traceanalyzer --messageprofile ring.stf", 2, "add --cli"),
    ("traceanalyzer --cli --mesageprofile ring.stf", 2, "did you mean --messageprofile?"),
    ("traceanalyzer --cli --functionprofile --funcformat TQ ring.stf", 2, "among the letters"),
    ("traceanalyzer --cli --functionprofile -s 1.5 ring.stf", 2, "whole ticks"),
    ("traceanalyzer --cli --functionprofile -t 7 ring.stf", 2, "no group '7'"),
    ("traceanalyzer --cli --functionprofile aps_result_*", 1, "has no trace"),
    ("traceanalyzer --cli --functionprofile ring", 1, "did you mean ring.stf?"),
    ("traceanalyzer --cli --functionprofile elsewhere.stf", 1, "sonde collect trace"),
    ("mkdir old; cd old; touch a.stf; traceanalyzer --cli --messageprofile a.stf", 1, "closed"),
])
def test_mistakes_are_explained(module_sonde, snapshot, trace, line, status, remark):
    done = run(module_sonde, line, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert remark in done.stderr


@pytest.mark.parametrize("name", ["aps", "aps-report", "traceanalyzer"])
def test_help_and_version(sonde, name):
    assert f"{name} [" in run(sonde, f"{name} -help").stdout
    assert compat.INTRODUCTION in run(sonde, f"{name} -version").stdout
