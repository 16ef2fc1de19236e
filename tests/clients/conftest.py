"""Tests against programs that Debian lacks, which scripts/clients.sh installs."""

import shutil

import pytest

import harness
from mpi_jobs import Mpi

INSTALLED = harness.REPOSITORY / "build/clients"
PROGRAMS = harness.REPOSITORY / "tests/clients/programs"


@pytest.fixture(scope="session")
def samply(workspace):
    installed = harness.REPOSITORY / "build/clients/bin/samply"
    if not installed.exists():
        pytest.skip("samply is not installed: it comes from conda-forge, through micromamba")
    return shutil.copy(installed, workspace)


@pytest.fixture(scope="session")
def ittapi():
    """The folder that holds Intel's header, static library and Python module."""
    prefix = harness.REPOSITORY / "build/clients"
    if not (prefix / "lib/libittnotify.a").exists():
        pytest.skip("ittapi is not installed: it comes from conda-forge, through micromamba")
    return prefix


@pytest.fixture(scope="session")
def build_with_itt(build, ittapi):
    def build_program(source, *flags):
        return build(PROGRAMS / source, f"-I{build.sources}", f"-I{ittapi}/include",
                     ittapi / "lib/libittnotify.a", "-pthread", "-ldl", *flags)
    return build_program


@pytest.fixture(scope="session")
def python_with_itt(workspace, ittapi):
    """The command for a script, from a copy of the interpreter that an ordinary user can read."""
    copy = workspace / "python"
    [modules] = {path.resolve().parents[1] for path in ittapi.glob("lib/*/site-packages/ittapi")}
    shutil.copytree(modules, copy / "lib" / modules.name,
                    ignore=shutil.ignore_patterns("__pycache__", "pip", "setuptools", "test"))
    (copy / "bin").mkdir()
    for pattern in ("bin/python3", "lib/libstdc++.so.6", "lib/libgcc_s.so.1", "lib/libpython3.*"):
        for path in ittapi.glob(pattern):
            shutil.copy(path, copy / path.relative_to(ittapi))
    return lambda script: [copy / "bin/python3", shutil.copy(PROGRAMS / script, copy)]


@pytest.fixture(scope="session")
def intel_prefix(workspace):
    """A copy that an ordinary user can read, with the names under which Debian links MPICH."""
    if not (INSTALLED / "bin/IMB-MPI1").exists():
        pytest.skip("Intel MPI is not installed: it comes from conda-forge, through micromamba")
    copy = workspace / "intel-mpi"
    for pattern in ("bin/mpirun", "bin/mpiexec.hydra", "bin/hydra_*", "bin/IMB-MPI1",
                    "lib/libmpi.so.12", "lib/libmpifort.so.12", "lib/libfabric.so.1",
                    "lib/libfabric/libfabric.so.1", "**/tuning_*_shm.dat"):
        for path in INSTALLED.glob(pattern):
            folder = copy / ("etc" if path.suffix == ".dat" else pattern[:3])
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)
    (copy / "lib/libmpich.so.12").symlink_to("libmpi.so.12")
    return copy


@pytest.fixture(scope="module")
def intel(intel_prefix, module_sonde, build):
    prefix = intel_prefix
    launcher = (prefix / "bin/mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1",
                "-localhost", "127.0.0.1")
    mpi = Mpi("mpich", launcher, {"LD_LIBRARY_PATH": prefix / "lib", "I_MPI_ROOT": prefix,
                                  "I_MPI_FABRICS": "shm", "I_MPI_PIN": "0"})
    program = mpi.build(build, harness.REPOSITORY / "tests/clients/programs/mpi_version.c")
    assert "Intel(R) MPI" in mpi.execute(module_sonde, 1, program).stdout
    return mpi
