"""Runs the cross-built Sonde under qemu-user, which has no perf: so the tick takes every sample."""

import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

import harness

BUILD = harness.REPOSITORY / "build/aarch64"
TOOLS = harness.REPOSITORY / "build/aarch64-tools"
EMULATOR = "/usr/bin/qemu-aarch64"


@pytest.fixture(scope="session")
def cross_build(build):
    """Like `build`, for AArch64."""
    def compile_for_aarch64(source, *flags, clang=False, name=None):
        target = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"] if clang else []
        return build(source, f"--sysroot={TOOLS}/sysroot", *target, *flags, name=name,
                     compiler="clang" if clang
                     else str(TOOLS / "compiler/usr/bin/aarch64-linux-gnu-gcc-12"))
    return compile_for_aarch64


@pytest.fixture(scope="session")
def emulated_installation(workspace, cross_build):
    """Its programs are scripts that start the emulator, on a copy that any user can read."""
    folder = workspace / "aarch64"
    for part in ("bin", "lib", "tools"):
        shutil.copytree(BUILD / part, folder / "sonde" / part, symlinks=True)
    for part in ("lib", "usr/lib"):
        shutil.copytree(TOOLS / "sysroot" / part, folder / "root" / part, symlinks=True,
                        ignore=shutil.ignore_patterns("*.a", "gconv"))
    shim = cross_build(Path(__file__).with_name("emulated_exec.c"), "-shared", "-fPIC",
                       "-D_GNU_SOURCE")
    for program in ("bin/sonde", "tools/trap_stacks"):
        command = ["env", f"QEMU_LD_PREFIX={folder}/root", "QEMU_CPU=max,pauth-impdef=on", EMULATOR,
                   "-E", f"LD_PRELOAD={shim}", f"{folder}/sonde/{program}"]
        (folder / program).parent.mkdir()
        (folder / program).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    for path in folder.rglob("*"):
        if not path.is_symlink():
            path.chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def emulated(workspace, emulated_installation, build):
    """Like `module_sonde`, for AArch64."""
    with tempfile.TemporaryDirectory(dir=workspace) as folder:
        Path(folder).chmod(0o755)
        yield harness.Sonde(emulated_installation, harness.give_to_user(Path(folder)),
                            perf_denier=build("deny_perf.c"))
