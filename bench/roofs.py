"""Sonde's roofs beside likwid-bench's best kernel, for the same threads and working set."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.lab import REPOSITORY, Lab
from bench.table import Row, verdict

LEAST_RATIO = 0.9
ARITHMETIC_BYTES = 16000  # for each thread: likwid's kernels of arithmetic load from L1


def peer_kernels(roof: str) -> list[str]:
    flags = Path("/proc/cpuinfo").read_text().split()
    isa = "avx512" if "avx512f" in flags else "avx" if "avx" in flags else "sse"
    precision, _, kind = roof.partition(" ")
    if not kind:
        return [f"{name}_{isa}" for name in ("load", "copy", "update", "daxpy", "stream")]
    suffix = {"Scalar": "", "Vector": f"_{isa}", "Vector FMA": f"_{isa}_fma"}[kind]
    return [f"peakflops{'_sp' if precision == 'SP' else ''}{suffix}"]


def peer_rate(lab: Lab, kernel: str, roof: Any) -> float:
    """In GFLOPS or GB/s. A run is given the work that takes Sonde's kernel a fixed time."""
    threads = roof["Threads"]
    size = roof["Working Set"] or ARITHMETIC_BYTES * threads
    bytes_per_s = 1e9 * (roof["GB/s"] or roof["GFLOPS"] / 3)
    passes = max(2, round((0.02 if lab.quick else 0.2) * bytes_per_s / size))
    amount = f"{size}B" if size < 1 << 30 else f"{size // 1000}kB"
    printed = lab.run(["likwid-bench", "-t", kernel, "-i", str(passes),
                       "-W", f"N:{amount}:{threads}"])
    unit = "MByte/s" if roof["GB/s"] else "MFlops/s"
    return float(re.findall(rf"^{unit}:\s*([\d.]+)", printed, re.MULTILINE)[0]) / 1e3


def compare(lab: Lab, roof: Any) -> Row:
    unit = "GB/s" if roof["GB/s"] else "GFLOPS"
    threads = roof["Threads"]
    row = Row(f"Roof {roof['Roof']}, {threads} thread{'s' if threads > 1 else ''}",
              f"{roof[unit]:.1f} {unit}{' (disturbed)' if roof['Quality'] else ''}",
              "likwid-bench: not installed", "", f"≥ {LEAST_RATIO:g}", "not measured")
    if shutil.which("likwid-bench"):
        kernels = peer_kernels(roof["Roof"])[:1 if lab.quick else None]
        rate, kernel = max((peer_rate(lab, kernel, roof), kernel)
                           for kernel in kernels for _ in range(lab.rounds(2)))
        row.peer = f"likwid-bench `{kernel}`: {rate:.1f} {unit}"
        row.ratio = f"{roof[unit] / rate:.3g}"
        row.verdict = verdict(roof[unit] >= LEAST_RATIO * rate)
    return row


def run(lab: Lab) -> Iterator[Row]:
    for name in ("loops.c", "truth.h"):
        shutil.copy(REPOSITORY / "tests/programs" / name, lab.folder)
    lab.run(["gcc", "-O3", "-g", "-DENTRIES=5000", "loops.c", "-o", "loops", "-lm"])
    lab.run(lab.collecting("roofline", ["./loops"], "--measure-roofs"))
    result = ["-r", str(lab.result)]
    for roof in json.loads(lab.run(["sonde", "report", "roofs", *result, "--format", "json"])):
        yield compare(lab, roof)
