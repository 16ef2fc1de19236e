"""Runs the fuzz targets of tests/fuzz, prints a line for each, and fails on any finding."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path("build/fuzz")
INPUTS = Path("tests/fuzz/inputs")
MEMORY_MB = 2048
INPUT_TIMEOUT_S = 25
# With the usual quarantine, half the time goes to faulting in fresh pages.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "quarantine_size_mb=16", "UBSAN_OPTIONS": "print_stacktrace=1"}
MARKS = (b"\n--8<--\n", b"\n--rank--\n")
EXTREMES = (b"\xff" * 9 + b"\x01", b"\xff" * 4 + b"\x0f", b"\xff" * 7 + b"\x7f",
            b"18446744073709551615", b"9223372036854775808", b"4294967296", b"1e308", b"nan")


@dataclass(frozen=True)
class Target:
    name: str
    input_size: int
    sources: tuple[str, ...] = ()  # whose short strings make its dictionary


TARGETS = (
    Target("journal", 32768, ("store/format.h", "collect/analysis.c")),
    Target("ring", 8192, ("track/module_table.c",)),
    Target("perf_data", 32768, ("import/perf_*.c", "track/module_table.c")),
    Target("query", 1024, ("view/*.c", "report/report.c", "profile/*key*.c", "profile/filter.h",
                           "profile/measure.c")),
    Target("unwind", 8192, ("binary/frame_index.c", "binary/landing_pads.c")),
    Target("gmon", 16384, ("import/gmon*.c",)),
    Target("records", 32768, ("records/gcc*.c", "records/clang*.c")),
    Target("folded", 4096, ("store/format.c", "base/spelling.c")),
)


def write_dictionary(target: Target, path: Path) -> None:
    words = {*MARKS, *EXTREMES}
    for pattern in target.sources:
        for source in Path("src").glob(pattern):
            literals = re.findall(rb'^#include.*|"((?:[^"\\\n]|\\.)*)"', source.read_bytes(), re.M)
            words.update(word for word in literals if re.fullmatch(rb"[^%\\]{2,32}", word))
    path.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n'
                            for word in sorted(words)))


def last_figure(pattern: str, log: str) -> int:
    return int(([0] + re.findall(pattern, log))[-1])


def fuzz(target: Target, seconds: int) -> bool:
    folder = BUILD / "runs" / target.name
    corpus, findings, log_path = folder / "corpus", folder / "findings", folder / "log"
    shutil.rmtree(findings, ignore_errors=True)
    findings.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    write_dictionary(target, folder / "dictionary")
    # Most targets write a journal for each input.
    memory_folder = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory_folder) as scratch, log_path.open("w") as out:
        status = subprocess.call(
            [BUILD / "bin/fuzzer", f"--target={target.name}", f"-max_total_time={seconds}",
             f"-max_len={target.input_size}", f"-rss_limit_mb={MEMORY_MB}",
             f"-timeout={INPUT_TIMEOUT_S}", f"-dict={folder}/dictionary", "-print_final_stats=1",
             "-print_funcs=0", f"-artifact_prefix={findings}/", corpus, INPUTS / target.name],
            stdout=out, stderr=out,
            env={**SANITIZER_OPTIONS, **os.environ, "TMPDIR": scratch})
    log = log_path.read_text(errors="replace")
    executions = last_figure(r"number_of_executed_units: (\d+)", log)
    edges = last_figure(r" cov: (\d+)", log)
    found = sorted(findings.iterdir())
    is_clean = status == 0 and executions > 0 and not found
    outcome = "no findings" if is_clean else f"FAILED, see {log_path}"
    print(f"{target.name:10}{executions:>12,} executions{edges:>8,} edges  {outcome}",
          *re.findall(r"^SUMMARY: .*", log, re.M), *found, sep="\n    ", flush=True)
    return is_clean


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> int:
    names = [target.name for target in TARGETS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=300, help="for each target")
    parser.add_argument("--at-once", type=positive, default=2)
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(names)}")
    arguments = parser.parse_args()
    chosen = " ".join(arguments.only).replace(",", " ").split() or names
    if not set(chosen) <= set(names):
        parser.error(f"the targets are {', '.join(names)}")
    os.chdir(Path(__file__).resolve().parents[1])
    with ThreadPoolExecutor(arguments.at_once) as pool:
        runs = [pool.submit(fuzz, target, arguments.seconds)
                for target in TARGETS if target.name in chosen]
        try:
            return 0 if all([run.result() for run in runs]) else 1
        except KeyboardInterrupt:
            pool.shutdown(cancel_futures=True)
            return 130


if __name__ == "__main__":
    sys.exit(main())
