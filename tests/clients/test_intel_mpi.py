"""Programs that were built with MPICH run on Intel MPI, which has its ABI."""

import re
import shutil

import pytest

import harness
from mpi_checks import BINDINGS, Calls, calls_of, check_late_sender, check_ring
from mpi_jobs import Mpi

INSTALLED = harness.REPOSITORY / "build/clients"


@pytest.fixture(scope="module")
def prefix(workspace):
    """A copy that an ordinary user can read, with the names under which Debian links MPICH."""
    if not (INSTALLED / "bin/IMB-MPI1").exists():
        pytest.skip("Intel MPI is not installed: it comes from conda-forge, through micromamba")
    copy = workspace / "intel-mpi"
    for pattern in ("bin/mpiexec.hydra", "bin/hydra_*", "bin/IMB-MPI1", "lib/libmpi.so.12",
                    "lib/libmpifort.so.12", "lib/libfabric.so.1", "lib/libfabric/libfabric.so.1",
                    "**/tuning_*_shm.dat"):
        for path in INSTALLED.glob(pattern):
            folder = copy / ("etc" if path.suffix == ".dat" else pattern[:3])
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)
    (copy / "lib/libmpich.so.12").symlink_to("libmpi.so.12")
    return copy


@pytest.fixture(scope="module")
def intel(prefix, module_sonde, build):
    launcher = (prefix / "bin/mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1",
                "-localhost", "127.0.0.1")
    mpi = Mpi("mpich", launcher, {"LD_LIBRARY_PATH": prefix / "lib", "I_MPI_ROOT": prefix,
                                  "I_MPI_FABRICS": "shm", "I_MPI_PIN": "0"})
    program = mpi.build(build, harness.REPOSITORY / "tests/clients/programs/mpi_version.c")
    assert "Intel(R) MPI" in mpi.execute(module_sonde, 1, program).stdout
    return mpi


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


def test_intel_benchmarks_run_as_without_sonde(sonde, intel, prefix):
    names = ["PingPong", "Sendrecv", "Allreduce", "Alltoallv", "Bcast"]
    command = [prefix / "bin/IMB-MPI1", "-iter", 2, "-iter_policy", "off", "-msglog", "9:10",
               *names]
    plain = intel.execute(sonde, 2, *command).stdout
    run = intel.collect(sonde, 2, *command, analysis="trace")
    assert [name for name, _, _ in outline(plain) if name] == names
    assert outline(run.stdout) == outline(plain)
    assert {"MPI_Recv", *(f"MPI_{name}" for name in names[1:])} <= set(calls_of(run))
