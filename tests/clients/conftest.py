"""Tests against programs that Debian lacks, which scripts/clients.sh installs."""

import shutil

import pytest

import harness


@pytest.fixture(scope="session")
def samply(workspace):
    installed = harness.REPOSITORY / "build/clients/bin/samply"
    if not installed.exists():
        pytest.skip("samply is not installed: it comes from conda-forge, through micromamba")
    return shutil.copy(installed, workspace)
