"""The fixtures of the tests that drive the binary. e2e/harness.py describes what they give."""

import fnmatch
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("compat", "export_checks", "harness", "mpi_checks", "stack_checks")

import harness  # noqa: E402
from loop_runs import LoopRuns  # noqa: E402

# A shell's background job ignores interrupts, and so would every program under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    lines = (harness.REPOSITORY / "tests/e2e/plain_only.txt").read_text().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    for item in items:
        names = [f"{item.path.name}::{name}" for name in (item.name, item.originalname)]
        if any(fnmatch.filter(names, pattern) for pattern in patterns):
            item.add_marker(pytest.mark.plain_only)


@pytest.fixture(scope="session")
def workspace():
    """A world-readable folder: the checkout and pytest's own folders may be private."""
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="sonde-test-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def copy_readable(source, destination):
    shutil.copytree(source, destination, symlinks=True)
    for path in [destination, *destination.rglob("*")]:
        path.chmod(0o755 if os.access(path, os.X_OK) else 0o644)
    return destination


@pytest.fixture(scope="session")
def installation(workspace):
    if not (harness.BUILD_DIRECTORY / "bin" / "sonde").exists():
        pytest.exit(f"{harness.BUILD_DIRECTORY} holds no bin/sonde: run make first", 1)
    for part in ("bin", "lib", "tools"):
        if (harness.BUILD_DIRECTORY / part).is_dir():
            copy_readable(harness.BUILD_DIRECTORY / part, workspace / "sonde" / part)
    return workspace / "sonde"


@pytest.fixture(scope="session")
def build(workspace):
    """scripts/run_tests.py names one folder for all its workers and passes."""
    with harness.locked(Path(os.environ.get("SONDE_TEST_PROGRAMS", workspace))) as folder:
        if not (folder / "built").exists():
            copy_readable(harness.REPOSITORY / "tests" / "programs", folder / "programs")
            copy_readable(harness.REPOSITORY / "include", folder / "include")
            (folder / "built").mkdir()
    return harness.Builder(folder / "programs", folder / "include", folder / "built")


@pytest.fixture(scope="session")
def perf_denial(workspace, installation, build):
    """Why an ordinary user cannot sample on this machine; empty if they can."""
    return harness.Sonde(installation, workspace).execute(build("perf_probe.c")).stdout


@pytest.fixture(scope="module", params=[False, True], ids=["perf-allowed", "perf-denied"])
def deny_perf(request):
    """Runs a test twice. Pass it on to `sonde.collect`."""
    return request.param


def sonde_in_new_folder(workspace, installation, build, perf_denial):
    with tempfile.TemporaryDirectory(dir=workspace) as folder:
        os.chmod(folder, 0o755)
        yield harness.Sonde(installation, harness.give_to_user(Path(folder)), perf_denial,
                            build("deny_perf.c"))


@pytest.fixture
def sonde(workspace, installation, build, perf_denial):
    yield from sonde_in_new_folder(workspace, installation, build, perf_denial)


@pytest.fixture(scope="module")
def module_sonde(workspace, installation, build, perf_denial):
    """For a fixture that collects once for all the tests of a module."""
    yield from sonde_in_new_folder(workspace, installation, build, perf_denial)


@pytest.fixture(scope="session")
def loop_runs(workspace, installation, build, perf_denial):
    for sonde in sonde_in_new_folder(workspace, installation, build, perf_denial):
        yield LoopRuns(sonde, build)
