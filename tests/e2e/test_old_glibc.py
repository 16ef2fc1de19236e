"""Clusters run glibc 2.28, so Sonde calls no function that came later."""

import re
import subprocess

import harness

OLDEST = 28
# The headers of an older glibc turn these into calls of other names.
RENAMED = re.compile(r"__\w+|[fl]?stat(at)?(64)?")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(path):
    """Each versioned symbol, as its name and the minor version of glibc."""
    found = re.findall(r"GLIBC_2\.(\d+)\S*\s+(\w+)$", output_of("objdump", "-T", path), re.M)
    return [(name, int(minor)) for minor, name in found]


def test_no_function_is_newer_than_the_clusters_glibc():
    libraries = [output_of("gcc", f"-print-file-name={name}").strip()
                 for name in ("libc.so.6", "libm.so.6")]
    old = {name for path in libraries for name, minor in symbols(path) if minor <= OLDEST}
    programs = [harness.BUILD_DIRECTORY / name for name in ("bin/sonde", "lib/sonde/sonde-server")]
    new = {name for path in programs for name, minor in symbols(path) if minor > OLDEST}
    assert "fork" in old
    assert [name for name in new - old if not RENAMED.fullmatch(name)] == []
