"""The real programs on which Sonde is compared with its peers, by benchmarks and tests alike."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

MELT_INPUT = Path("/usr/share/lammps/examples/melt/in.melt")

GROMACS_PREPARATION = ["gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro"]

# Puts a program's input into a folder, given tests/programs and whether the run should be short.
# Returns the command to run in that folder.
Workload = Callable[[Path, Path, bool], list[str]]


def lammps(folder: Path, programs: Path, short: bool) -> list[str]:
    steps = 1000 if short else 2500
    script = re.sub(r"(?m)^run\s.*", f"run {steps}", MELT_INPUT.read_text())
    (folder / "in.melt").write_text(script)
    return ["lmp", "-in", "in.melt", "-log", "none", "-screen", "none"]


def compiler(folder: Path, programs: Path, short: bool) -> list[str]:
    shutil.copy(programs / "regex.cpp", folder)
    return ["g++", "-O2", "-c", "regex.cpp"]


def mdrun(threads: int, steps: int) -> list[str]:
    return ["gmx", "-nobackup", "mdrun", "-ntmpi", "1", "-ntomp", str(threads),
            "-nsteps", str(steps)]


def gromacs(folder: Path, programs: Path, short: bool) -> list[str]:
    """GROMACS_PREPARATION must run first."""
    for name in ("topol.top", "grompp.mdp"):
        shutil.copy(programs / "inputs" / name, folder)
    return mdrun(1, 500 if short else 1500)


def interpreter(folder: Path, programs: Path, short: bool) -> list[str]:
    shutil.copy(programs / "interpreter_load.py", folder)
    return ["python3-dbg", "interpreter_load.py", "10" if short else "30"]


WORKLOADS: dict[str, Workload] = {"LAMMPS": lammps, "g++": compiler, "python3-dbg": interpreter}
