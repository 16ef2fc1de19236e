"""Programs that were built with MPICH run on Intel MPI, which has its ABI."""

import re

import pytest

from mpi_checks import BINDINGS, Calls, calls_of, check_late_sender, check_ring


@pytest.mark.parametrize("ranks, rounds", [(2, 20), (8, 3)])
def test_ring(sonde, build, intel, ranks, rounds):
    run = intel.collect(sonde, ranks, intel.build(build, "ring.c"), rounds, 10, analysis="trace")
    check_ring(run, ranks, rounds, 10)
    check_late_sender(run)


@pytest.mark.parametrize("binding", BINDINGS)
def test_ring_in_fortran(sonde, build, intel, binding):
    program = intel.build(build, "ring.f90", "-cpp", "-ffree-line-length-none", BINDINGS[binding])
    run = intel.collect(sonde, 2, program, analysis="trace")
    check_ring(run, 2, 10, 10)
    check_late_sender(run)


def test_every_kind_of_call(sonde, build, intel):
    program = intel.build(build, "mpi_calls.c", "-pthread")
    calls = Calls(intel.collect(sonde, 4, program, analysis="trace"))
    calls.check_totals()
    calls.check_trace()


def outline(output):
    """The benchmarks that ran, with each line's size and repetitions."""
    return re.findall(r"^# Benchmarking (\w+)|^ +(\d+) +(\d+) +\d+\.\d\d", output, re.M)


def test_intel_benchmarks_run_as_without_sonde(sonde, intel, intel_prefix):
    names = ["PingPong", "Sendrecv", "Allreduce", "Alltoallv", "Bcast"]
    command = [intel_prefix / "bin/IMB-MPI1", "-iter", 2, "-iter_policy", "off", "-msglog", "9:10",
               *names]
    plain = intel.execute(sonde, 2, *command).stdout
    run = intel.collect(sonde, 2, *command, analysis="trace")
    assert [name for name, _, _ in outline(plain) if name] == names
    assert outline(run.stdout) == outline(plain)
    assert {"MPI_Recv", *(f"MPI_{name}" for name in names[1:])} <= set(calls_of(run))
