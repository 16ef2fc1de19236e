"""What must hold of a traced job on any MPI."""

import csv
import io
from collections import Counter, defaultdict

import pytest

BINDINGS = {"mpif.h": "-DHEADER", "mpi": "-DMODULE", "mpi_f08": "-DMODERN"}


def events_of(run):
    """The trace, as dicts."""
    listing = run.sonde.execute(run.sonde.tools / "list_trace", run.directory).stdout
    return [{name: value if name in ("function", "kind", "members") else int(value)
             for name, value in row.items()} for row in csv.DictReader(io.StringIO(listing))]


def messages_of(run):
    return {(int(row["Sender"]), int(row["Receiver"])): (int(row["Count"]), int(row["Bytes"]))
            for row in run.report("messages")}


def calls_of(run):
    return {row["Function"]: int(row["Calls"]) for row in run.report("mpi-functions")}


def check_ring(run, ranks, rounds, late_rounds):
    """Of ring.c and its translations."""
    expected = {tuple(map(int, key.split(".")[1:])): (rounds, int(value))
                for key, value in run.truth.items() if key.startswith("bytes.")}
    assert len(expected) == ranks
    expected[1, 0] = (rounds + late_rounds, expected[1, 0][1])
    assert messages_of(run) == expected
    assert calls_of(run) == {
        "MPI_Init": ranks, "MPI_Comm_split": ranks, "MPI_Comm_free": ranks, "MPI_Finalize": ranks,
        "MPI_Irecv": ranks * rounds, "MPI_Isend": ranks * rounds, "MPI_Waitall": ranks * rounds,
        "MPI_Send": ranks * rounds + late_rounds, "MPI_Recv": late_rounds,
        "MPI_Allreduce": ranks * late_rounds}


def check_late_sender(run):
    """The program times its whole receive. A receiver that has no CPU when the message comes
    stays in that longer, which is no fault of the sender, and the trace tells by how much."""
    events = events_of(run)
    receives = [event for event in events if event["function"] == "MPI_Recv"]
    sends = [event for event in events if event["function"] == "MPI_Send" and event["peer"] == 0]
    overslept_s = sum(receive["end"] - max(send["begin"], receive["begin"])
                      for send, receive in zip(sends, receives, strict=True)) / 1e9
    [row] = [row for row in run.report("mpi-waits") if row["MPI Function"] == "MPI_Recv"]
    assert (row["Pattern"], row["Rank"], row["Culprit Rank"]) == ("Late Sender", "0", "1")
    assert row["Source Location"].startswith("ring.")
    assert float(row["Wait Time"]) + overslept_s == pytest.approx(run.truth["late_sender_wait"],
                                                                  rel=0.05)


class Calls:
    """A run of mpi_calls.c, and what its ranks say they did."""

    def __init__(self, run):
        self.run = run
        self.functions, self.messages = defaultdict(list), defaultdict(list)
        for rank in range(4):
            for line in (run.sonde.cwd / f"truth.{rank}").read_text().splitlines():
                kind, subject, size = line.split()
                if kind == "call":
                    self.functions[subject].append(int(size))
                else:
                    self.messages[rank, int(subject)].append(int(size))

    def check_totals(self):
        assert {row["Function"]: (int(row["Calls"]), int(row["Bytes"]))
                for row in self.run.report("mpi-functions")} == summed(self.functions)
        assert messages_of(self.run) == summed(self.messages)

    def check_trace(self):
        events = events_of(self.run)
        sent = Counter((event["rank"], event["peer"], event["id"], event["tag"], event["bytes"])
                       for event in events if event["kind"] == "send")
        assert sent == Counter(
            (event["peer"], event["rank"], event["id"], event["tag"], event["bytes"])
            for event in events if event["kind"] == "receive")
        assert Counter((key[0], key[1], key[4]) for key in sent.elements()) == Counter(
            (*pair, size) for pair, sizes in self.messages.items() for size in sizes)
        requests = Counter((event["rank"], event["request"]) for event in events
                           if event["request"])
        assert set(requests.values()) == {2}
        assert [event["tag"] for event in events if event["kind"] == "cancelled"] == [999] * 4


def summed(lists):
    return {key: (len(sizes), sum(sizes)) for key, sizes in lists.items()}
