"""MPI's wrappers see every call once, with world ranks and exact bytes, and do no harm."""

from collections import Counter, defaultdict

import pytest

from mpi_checks import (BINDINGS, Calls, calls_of, check_late_sender, check_ring, events_of,
                        messages_of)
from mpi_jobs import EACH_MPI, MPICH, OPEN_MPI

each_mpi = pytest.mark.parametrize("mpi", EACH_MPI, ids=str)


@each_mpi
@pytest.mark.parametrize("ranks, rounds", [
    (2, 20), pytest.param(8, 3, marks=pytest.mark.real_program)])
def test_ring(sonde, build, mpi, ranks, rounds):
    run = mpi.collect(sonde, ranks, mpi.build(build, "ring.c"), rounds, 10, analysis="trace")
    check_ring(run, ranks, rounds, 10)
    check_late_sender(run)


@pytest.mark.real_program
@each_mpi
@pytest.mark.parametrize("binding", BINDINGS)
def test_ring_in_fortran(sonde, build, mpi, binding):
    program = mpi.build(build, "ring.f90", "-cpp", "-ffree-line-length-none", BINDINGS[binding])
    run = mpi.collect(sonde, 2, program, analysis="trace")
    check_ring(run, 2, 10, 10)
    check_late_sender(run)


@pytest.mark.real_program
def test_ring_in_python(sonde, build):
    run = OPEN_MPI.collect(sonde, 2, "/usr/bin/python3", build.sources / "ring.py",
                           analysis="trace")
    assert messages_of(run) == {(0, 1): (10, 8000), (1, 0): (10, 16000)}
    calls = calls_of(run)
    assert [calls[f"MPI_{name}"] for name in ("Irecv", "Isend", "Waitall", "Send")] == [20] * 4


def test_threading_has_totals_and_counts_mpi_as_spinning(sonde, build, deny_perf):
    run = MPICH.collect(sonde, 2, MPICH.build(build, "ring.c"), 5, 10, analysis="threading",
                        deny_perf=deny_perf)
    check_ring(run, 2, 5, 10)
    assert not events_of(run)
    [receive] = [row for row in run.report("mpi-functions") if row["Function"] == "MPI_Recv"]
    assert float(receive["Time"]) == pytest.approx(run.truth["late_sender_wait"], rel=0.05)
    rows = run.report("hotspots")
    [inside] = [row for row in rows
                if row["Function"] == "MPI_Recv" and row["Module"] != "libsonde-mpi.so"]
    assert float(inside["Total Spin Time"]) == float(inside["Total Time"]) > 0
    assert [float(row["Spin Time"]) for row in rows if row["Function"] == "main"] == [0]
    assert {stack[stack.index("MPI_Recv") - 1] for stack in run.folded()
            if "MPI_Recv" in stack} == {"main"}


def test_two_jobs_in_one_journal_share_no_communicator(sonde, build):
    job = " ".join(map(str, OPEN_MPI.command(2, OPEN_MPI.build(build, "ring.c"), 2, 0)))
    run = sonde.collect("sh", "-c", f"{job} && {job}", analysis="trace", env=OPEN_MPI.env)
    sends = Counter(event["id"] for event in events_of(run) if event["kind"] == "send")
    assert list(sends.values()) == [4, 4]


@pytest.fixture(scope="module", params=EACH_MPI, ids=str)
def calls(request, module_sonde, build):
    mpi = request.param
    program = mpi.build(build, "mpi_calls.c", "-pthread")
    return Calls(mpi.collect(module_sonde, 4, program, analysis="trace"))


def test_totals_of_every_kind_of_call(calls):
    calls.check_totals()


def test_every_message_is_sent_and_received_alike(calls):
    calls.check_trace()


def test_members_agree_on_communicators_and_collectives(calls):
    members, collectives = defaultdict(set), defaultdict(lambda: defaultdict(list))
    for event in events_of(calls.run):
        members[event["id"]].add(event["members"])
        if event["kind"] in ("barrier", "all-to-all", "one-to-all", "all-to-one", "other"):
            collectives[event["id"]][event["rank"]].append(event["function"])
    assert sorted(sorted(names) for key, names in members.items() if key) == sorted([
        ["0-3"], ["0-3"], ["2,0,3,1"], ["2,0,3,1"], ["0,2-1,3"],
        ["0,2|1,3", "1,3|0,2"]])
    assert len(collectives) == 3
    assert all(list(by_rank.values()) == [by_rank[0]] * 4 for by_rank in collectives.values())


def test_roots_and_targets_are_world_ranks(calls):
    for event in events_of(calls.run):
        if event["kind"] in ("one-to-all", "all-to-one"):
            assert event["peer"] == (-1 if "|" in event["members"] and event["rank"] == 0 else 2)
        elif event["kind"] in ("put", "get"):
            assert event["peer"] == (event["rank"] + (1 if event["kind"] == "put" else -1)) % 4


def habit(sonde, build, name, mpi=MPICH, **options):
    return mpi.collect(sonde, 1, mpi.build(build, "mpi_habits.c"), name, analysis="trace",
                       **options)


@pytest.mark.parametrize("options, count", [((), 12), (("--start-paused",), 9)])
def test_pauses_leave_calls_out(sonde, build, options, count):
    run = habit(sonde, build, "pause", options=options)
    assert messages_of(run) == {(0, 0): (count, count)}
    assert [event["bytes"] for event in events_of(run) if event["kind"] == "send"] == [1] * count


def test_polls_are_counted_and_do_not_flood_the_trace(sonde, build):
    run = habit(sonde, build, "poll")
    assert calls_of(run)["MPI_Iprobe"] == 200000
    assert len(events_of(run)) < 2000


def test_more_call_sites_than_rows(sonde, build):
    run = habit(sonde, build, "sites")
    assert calls_of(run)["MPI_Sendrecv"] == 3000
    assert messages_of(run) == {(0, 0): (3000, 24000)}


def test_a_killed_rank_loses_no_call(sonde, build):
    run = sonde.collect(MPICH.build(build, "mpi_habits.c"), "killed", analysis="trace",
                        env=MPICH.env, check=False)
    assert messages_of(run) == {(0, 0): (12345, 24690)}
    assert sum(event["kind"] == "send" for event in events_of(run)) == 12345


@each_mpi
def test_errors_jumps_and_forks(sonde, build, mpi):
    assert messages_of(habit(sonde, build, "errors", mpi)) == {(0, 0): (7, 7)}


def test_unknown_abi_is_passed_through(sonde, build):
    library = build("mpi_stub.c", "-DLIBRARY", "-shared", "-fPIC", name="libodd.so")
    run = sonde.collect(build("mpi_stub.c", library), analysis="trace")
    assert "unknown ABI" in run.stderr and "statically" not in run.stderr
    assert run.total("main") > 0


def test_static_mpi_is_sampled(sonde, build):
    run = sonde.collect(build("mpi_stub.c", "-DLIBRARY", "-DPROGRAM"), analysis="trace")
    assert "linked statically" in run.stderr
    assert run.total("main") > 0


def test_a_wrappers_own_time_is_not_its_callers(sonde, build, deny_perf):
    """The program does nothing but call MPI, so many samples fall in the wrappers."""
    run = OPEN_MPI.collect(sonde, 2, OPEN_MPI.build(build, "pingpong.c"), 100000,
                           analysis="threading", deny_perf=deny_perf)
    assert sum(float(row["Spin Time"]) for row in run.report("hotspots")
               if row["Module"] == "pingpong") == 0
