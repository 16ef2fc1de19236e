"""The reports on MPI's totals, the summary, and the exports of a trace."""

import bisect
import json
import os
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import REPOSITORY
from mpi_jobs import OPEN_MPI

RANKS, ROUNDS, LATE_ROUNDS = 3, 20, 4
SELF_ROUNDS = 20000
REPORTS = ("mpi-functions", "mpi-ranks", "messages", "mpi-sizes", "mpi-collectives")


@pytest.fixture(scope="module")
def ring(module_sonde, build):
    return OPEN_MPI.collect(module_sonde, RANKS, OPEN_MPI.build(build, "ring.c"), ROUNDS,
                            LATE_ROUNDS, analysis="trace", deny_perf=True)


@pytest.fixture(scope="module")
def varied(module_sonde, build):
    return OPEN_MPI.collect(module_sonde, 3, OPEN_MPI.build(build, "mpi_archive.c"), SELF_ROUNDS,
                            analysis="trace", deny_perf=True)


def matrix(run, *options):
    return {(int(row["Sender"]), int(row["Receiver"])): (int(row["Count"]), int(row["Bytes"]))
            for row in run.report("messages", *options)}


def export_otf2(run, name, *options):
    """Validates the archive. Gives its events as (record, location, attributes)."""
    run.sonde.run("export", "otf2", "-r", run.directory, "-o", name, *options)
    anchor = f"{name}/traces.otf2"
    for mode in ("--silent", "--show-global-defs", "--show-all"):
        done = run.sonde.execute("otf2-print", "--warnings-as-errors", mode, anchor)
        assert done.stderr == "" and "INVALID" not in done.stdout
    return [(record, int(location), attributes) for record, location, attributes
            in re.findall(r"^([A-Z_]+) +(\d+) +\d+ *(.*)$",
                          run.sonde.execute("otf2-print", anchor).stdout, re.M)]


def archive_matrix(events, sent):
    """By the locations that otf2-print finds for the ranks within communicators."""
    pairs = defaultdict(lambda: (0, 0))
    for record, location, attributes in events:
        if record in (("MPI_SEND", "MPI_ISEND") if sent else ("MPI_RECV", "MPI_IRECV")):
            peer, length = map(int, re.search(r"<(\d+)>\).*Length: (\d+)", attributes).groups())
            pair = (location, peer) if sent else (peer, location)
            pairs[pair] = (pairs[pair][0] + 1, pairs[pair][1] + length)
    return pairs


def test_messages_are_exact(ring):
    pairs = matrix(ring)
    assert {f"bytes.{sender}.{receiver}": size for (sender, receiver), (_, size) in pairs.items()} \
        == {key: value for key, value in ring.truth.items() if key.startswith("bytes.")}
    assert [count for count, _ in pairs.values()] == [ROUNDS, ROUNDS + LATE_ROUNDS, ROUNDS]
    assert list(matrix(ring, "--filter", "rank=2")) == [(2, 1)]


def test_reports_agree_with_each_other(ring):
    total = ring.summary()["mpi"]
    for options in (("mpi-functions",), ("mpi-functions", "--group-by", "rank,source-line"),
                    ("mpi-ranks",)):
        rows = ring.report(*options)
        assert sum(int(row["Calls"]) for row in rows) == total["calls"]
        assert sum(float(row.get("Time") or row["MPI Time"]) for row in rows) == \
            pytest.approx(total["time_s"], abs=1e-4)
    for row in ring.report("mpi-ranks"):
        assert float(row["MPI Time"]) + float(row["Outside Time"]) == \
            pytest.approx(float(row["Elapsed Time"]), abs=1e-5)
    assert total["messages"] == RANKS * ROUNDS + LATE_ROUNDS


def test_calls_have_their_sites_and_sizes(ring):
    source = (REPOSITORY / "tests/programs/ring.c").read_text().splitlines()
    sends = ring.report("mpi-functions", "--group-by", "source-line", "--filter",
                        "function=MPI_Send")
    assert sorted(int(row["Calls"]) for row in sends) == [LATE_ROUNDS, RANKS * ROUNDS]
    assert all("MPI_Send(" in source[int(row["Source Line"]) - 1] for row in sends)
    assert [(row["Function"], row["Caller"], int(row["Calls"]))
            for row in ring.report("mpi-collectives")] == \
        [("MPI_Allreduce", "main", RANKS * LATE_ROUNDS)]
    sizes = ring.report("mpi-sizes", "--filter", "function=MPI_Isend")
    assert {int(row["At Least"]): int(row["Calls"]) for row in sizes} == \
        {512: ROUNDS, 1024: ROUNDS, 2048: ROUNDS}


def test_summary_has_the_waits(ring):
    assert re.search(r"^In MPI .*^Messages .*Late Sender", ring.stdout + ring.stderr, re.M | re.S)
    assert ("Late Sender", 0, "MPI_Recv", 1) in \
        [(wait["pattern"], wait["rank"], wait["call"], wait["culprit_rank"])
         for wait in ring.summary()["mpi"]["waits"]]


@pytest.mark.parametrize("report", REPORTS)
def test_text_fits_the_terminal(ring, report):
    text = ring.sonde.run("report", report, "-r", ring.directory, env={"COLUMNS": 80}).stdout
    assert 40 < max(map(len, text.splitlines())) <= 80


@pytest.mark.real_program
def test_hotspots_result_points_to_the_trace(sonde, build):
    program = OPEN_MPI.build(build, "ring.c")
    run = OPEN_MPI.collect(sonde, 2, program, 1, 6, deny_perf=True,
                           env={"OMPI_MCA_mpi_yield_when_idle": "0"})
    summary = run.summary()
    within_s = sum(time for stack, time in run.folded().items()
                   if any(re.match("P?MPI_", frame) for frame in stack))
    if within_s > 0.25 * summary["selected_s"]:
        assert f"mpirun -np 2 sonde collect trace -- {program} 1 6" in \
            [advice["next"] for advice in summary["advice"]]
    assert "sonde collect trace" in sonde.run("report", "messages", "-r", run.directory).stdout
    refused = sonde.run("export", "otf2", "-r", run.directory, "-o", "none", check=False)
    assert refused.returncode and "sonde collect trace" in refused.stderr
    assert not (sonde.cwd / "none").exists()


def test_flows_join_the_calls_of_each_message(ring):
    done = ring.sonde.run("export", "trace-json", "-r", ring.directory)
    events = json.loads(done.stdout)["traceEvents"]
    ranks = {event["pid"]: int(event["args"]["name"].split()[1].rstrip(":"))
             for event in events if event["name"] == "process_name"}
    calls = defaultdict(list)
    for event in events:
        if event["cat"] == "mpi":
            calls[event["pid"], event["tid"]].append((event["ts"], event["dur"], event["name"]))
    assert Counter(name for track in calls.values() for _, _, name in track) == \
        {row["Function"]: int(row["Calls"]) for row in ring.report("mpi-functions")}
    flows = defaultdict(dict)
    for event in events:
        if event["cat"] == "message":
            track = calls[event["pid"], event["tid"]]
            begin, duration, name = track[bisect.bisect(track, (event["ts"], float("inf"))) - 1]
            assert event["ts"] <= begin + duration
            assert name in {"s": ("MPI_Send", "MPI_Isend"),
                            "f": ("MPI_Recv", "MPI_Waitall")}[event["ph"]]
            flows[event["id"]][event["ph"]] = ranks[event["pid"]]
    assert Counter((flow["s"], flow["f"]) for flow in flows.values()) == \
        {pair: count for pair, (count, _) in matrix(ring).items()}


def test_archive_has_every_call_and_message(ring):
    events = export_otf2(ring, "ring")
    assert archive_matrix(events, sent=True) == archive_matrix(events, sent=False) == matrix(ring)
    records = Counter(record for record, _, _ in events)
    assert records["ENTER"] == records["LEAVE"] == ring.summary()["mpi"]["calls"] + RANKS
    for record in ("MPI_ISEND", "MPI_ISEND_COMPLETE", "MPI_IRECV_REQUEST", "MPI_IRECV"):
        assert records[record] == RANKS * ROUNDS
    assert {location for _, location, _ in export_otf2(ring, "one", "--filter", "rank=1")} == {1}


def test_archive_has_ranks_within_communicators(varied):
    events = export_otf2(varied, "varied")

    def having(wanted, pattern):
        return sorted(location for record, location, attributes in events
                      if record == wanted and re.search(pattern, attributes))

    assert having("MPI_SEND", r"Receiver: 0 \(.*<2>\).*Tag: 7, Length: 12") == [0]
    assert having("MPI_RECV", r"Sender: 2 \(.*<0>\).*Tag: 7, Length: 12") == [2]
    assert having("MPI_SEND", r"Receiver: 1 \(.*<2>\).*Tag: 8") == [0]
    assert having("MPI_RECV", r"Sender: 0 \(.*<0>\).*Tag: 8") == [2]
    assert having("MPI_COLLECTIVE_END", r"BCAST.*Root: 0 \(.*<2>\)") == [0, 1, 2]
    assert having("NON_BLOCKING_COLLECTIVE_COMPLETE", "ALLREDUCE") == [0, 1, 2]
    assert having("MPI_REQUEST_CANCELLED", "") == [0, 1, 2]
    assert archive_matrix(events, sent=True) == archive_matrix(events, sent=False) == matrix(varied)


def test_archive_is_whole_or_absent(varied, sonde):
    def export(*prefix, output):
        return sonde.execute(*prefix, sonde.binary, "export", "otf2", "-r", varied.directory,
                             "-o", output, check=False)

    sonde.execute("sh", "-c", "mkdir taken && touch taken/mine file")
    for prefix, output, words in (((), "taken", "exists"), ((), "file", "exists"),
                                  ((), "-", "standard output"), ((), "no/such", "No such file"),
                                  (("prlimit", "--fsize=20000"), "full", "cannot write 'full'")):
        done = export(*prefix, output=output)
        assert done.returncode > 0 and words in done.stderr and done.stderr.count("sonde:") == 1
    assert sorted(os.listdir(sonde.cwd)) == ["file", "taken"]
    assert os.listdir(sonde.cwd / "taken") == ["mine"]


@pytest.mark.real_program
def test_lammps(sonde):
    """Open MPI's monitoring component counts the program's own messages on lines that start E."""
    def answers(text):
        return re.search(r"^ *Step .*?(?=^Loop time)", text, re.M | re.S)[0]

    command = ("lmp", "-log", "none", "-in", Path("/usr/share/lammps/examples/melt/in.melt"))
    plain = OPEN_MPI.execute(sonde, 2, *command)
    run = OPEN_MPI.collect(sonde, 2, *command, analysis="trace", deny_perf=True, env={
        "OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": 2,
        "OMPI_MCA_pml_monitoring_enable_output": 3, "OMPI_MCA_pml_monitoring_filename": "seen"})
    assert answers(run.stdout) == answers(plain.stdout)
    seen = "".join(path.read_text() for path in sonde.cwd.glob("seen.*.prof"))
    monitored = {(int(sender), int(receiver)): (int(count), int(size))
                 for sender, receiver, size, count
                 in re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", seen, re.M)}
    assert len(monitored) == 2 and matrix(run) == monitored
    events = export_otf2(run, "archive")
    assert archive_matrix(events, sent=True) == archive_matrix(events, sent=False) == monitored


@pytest.mark.real_program
def test_elk(sonde):
    shutil.copy(REPOSITORY / "tests/programs/inputs/elk.in", sonde.cwd)
    libraries = "/usr/lib/x86_64-linux-gnu"
    settings = {"OMP_NUM_THREADS": 1, "LD_LIBRARY_PATH": f"{libraries}/blas:{libraries}/lapack"}
    energies = sonde.cwd / "TOTENERGY.OUT"
    OPEN_MPI.execute(sonde, 2, "elk-lapw", env=settings)
    plain = list(map(float, energies.read_text().split()))
    energies.unlink()
    run = OPEN_MPI.collect(sonde, 2, "elk-lapw", analysis="trace", deny_perf=True, env=settings)
    assert plain and list(map(float, energies.read_text().split())) == \
        pytest.approx(plain, abs=1e-5)
    collectives = run.report("mpi-collectives", "--group-by", "module")
    assert {"MPI_Bcast", "MPI_Allreduce"} <= {row["Function"] for row in collectives}
    assert {(row["Module"], row["Ranks"]) for row in collectives} == {("elk-lapw", "2")}
