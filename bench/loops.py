"""What counting loops and watching their addresses cost, beside a plain run."""

import shutil
import subprocess
from collections.abc import Iterator
from statistics import median

from bench.lab import REPOSITORY, Lab, Observation, rotations
from bench.table import Row, against_limit, against_peer, milliseconds, size

HIGHEST_RATIOS = {"tripcounts": 2, "dependencies": 5}
MEMORY_LIMIT_BYTES = 500e6


def observe(lab: Lab, analysis: str, command: list[str]) -> Observation:
    """From the launch to the summary. The empty analysis is the plain run."""
    if not analysis:
        return lab.measure(command)
    shutil.rmtree(lab.folder / analysis, ignore_errors=True)
    collecting = ["sonde", "collect", analysis, "-r", analysis, "--from", str(lab.result), "--"]
    return lab.measure([*collecting, *command])


def costs(lab: Lab, name: str, command: list[str]) -> Iterator[Row]:
    lab.run(lab.under_sonde(command, analysis="survey"))
    runs: dict[str, list[Observation]] = {way: [] for way in ("", *HIGHEST_RATIOS)}
    for way in rotations(list(runs), lab.rounds(3)):
        runs[way].append(observe(lab, way, command))
    elapsed_s = {way: median(run.elapsed_s for run in runs[way]) for way in runs}
    for analysis, highest in HIGHEST_RATIOS.items():
        yield against_peer(f"`collect {analysis} --from`, launch to summary, {name}", milliseconds,
                           elapsed_s[analysis], "the plain run", elapsed_s[""], highest)
    peaks = {way: max(run.peak_resident_bytes for run in runs[way]) for way in runs}
    yield against_limit(f"The largest process under `dependencies`, {name}", size,
                        peaks["dependencies"], MEMORY_LIMIT_BYTES,
                        f"the plain run: {size(peaks[''])}")


def run(lab: Lab) -> Iterator[Row]:
    programs = REPOSITORY / "tests/programs"
    entries = 20_000 if lab.quick else 100_000
    subprocess.run(["gcc", "-O3", "-g", "-march=native", f"-DENTRIES={entries}",
                    programs / "loops.c", "-lm", "-o", lab.folder / "bin/loops"], check=True)
    yield from costs(lab, "`loops.c`", ["loops"])
    yield from costs(lab, "LAMMPS", lab.workloads["LAMMPS"])
    yield from costs(lab, "GROMACS", lab.prepare_gromacs())
