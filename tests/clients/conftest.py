"""Tests against programs that Debian lacks, which scripts/clients.sh installs."""

import shutil

import pytest

import harness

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
