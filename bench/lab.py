"""A scratch folder in which an ordinary user runs Sonde, its peers and the programs."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench.workloads import GROMACS_PREPARATION, WORKLOADS, gromacs

REPOSITORY = Path(__file__).resolve().parents[1]
NOBODY = 65534
TIMEOUT_S = 300

Item = TypeVar("Item")


class CommandFailed(Exception):
    pass


@dataclass
class Observation:
    """One run of a program, as programs/observe.c saw it."""

    begin_s: float
    end_s: float
    user_s: float
    peak_resident_bytes: float
    parent_cpu_s: float

    @property
    def elapsed_s(self) -> float:
        return self.end_s - self.begin_s


def rotations(items: Sequence[Item], rounds: int) -> Iterator[Item]:
    """Interleaves the items, each round starting from the next, so that drift favours none."""
    for start in range(rounds):
        for step in range(len(items)):
            yield items[(start + step) % len(items)]


class Lab:
    """Commands run in `folder`, and find Sonde, samply and the helper programs on their PATH."""

    def __init__(self, folder: Path, quick: bool) -> None:
        self.folder = folder
        self.quick = quick
        self.result = folder / "result"
        self.perf_data = folder / "perf.data"
        self._install_programs()
        self.has_samply = (folder / "bin/samply").exists()
        self.workloads = {name: prepare(folder, REPOSITORY / "tests/programs", quick)
                          for name, prepare in WORKLOADS.items()}
        if os.geteuid() == 0:
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)

    def _install_programs(self) -> None:
        build = REPOSITORY / os.environ.get("SONDE_BUILD", "build")
        for part in ("bin", "lib"):
            if (build / part).is_dir():
                shutil.copytree(build / part, self.folder / part, symlinks=True)
        for program in (*build.glob("tools/generate_*"), REPOSITORY / "build/clients/bin/samply"):
            if program.exists():
                shutil.copy(program, self.folder / "bin")
        for source in (REPOSITORY / "bench/programs").glob("*.c"):
            output = self.folder / "bin" / source.stem
            subprocess.run(["gcc", "-O2", "-g", "-pthread", f"-I{REPOSITORY}/include", source,
                            "-o", output], check=True)

    def rounds(self, full: int) -> int:
        return max(1, full // 10) if self.quick else full

    def start(self, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        """Output goes to files: a pipe would stay open while a daemon of the program lives."""
        environment = {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "HOME": str(self.folder)}
        user = NOBODY if os.geteuid() == 0 else None
        with open(self.folder / "stdout", "wb") as out, open(self.folder / "stderr", "wb") as err:
            return subprocess.Popen(command, cwd=self.folder, env=environment, user=user,
                                    group=user, extra_groups=[] if user else None,
                                    stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def finish(self, process: "subprocess.Popen[bytes]") -> str:
        """Returns what the command printed."""
        try:
            process.wait(TIMEOUT_S)
        finally:
            process.kill()
        if process.returncode != 0:
            message = (self.folder / "stderr").read_text(errors="replace")
            raise CommandFailed(f"{process.args!r} exited with {process.returncode}:\n{message}")
        return (self.folder / "stdout").read_text(errors="replace")

    def run(self, command: Sequence[str]) -> str:
        return self.finish(self.start(command))

    def measure(self, command: Sequence[str]) -> Observation:
        """Times a command from outside Python, whose own forking and polling would count."""
        self.run(self.observed(command, log="measured"))
        return self.observations("measured")[0]

    def observed(self, command: Sequence[str], repeats: int = 1, log: str = "seen") -> list[str]:
        return ["observe", log, str(repeats), *command]

    def observations(self, log: str = "seen") -> list[Observation]:
        lines = (self.folder / log).read_text().splitlines()
        return [Observation(*map(float, line.split())) for line in lines]

    def prepare_gromacs(self) -> list[str]:
        """Returns the command that runs it on one thread."""
        command = gromacs(self.folder, REPOSITORY / "tests/programs", self.quick)
        self.run(GROMACS_PREPARATION)
        return command

    def collecting(self, analysis: str, command: Sequence[str], *options: str) -> list[str]:
        """Clears the way for a new `result`, and returns the command that collects it."""
        shutil.rmtree(self.result, ignore_errors=True)
        return ["sonde", "collect", analysis, "-r", str(self.result), *options, "--", *command]

    def under_sonde(self, command: Sequence[str], interval_ms: float = 1,
                    sampler: str = "auto", analysis: str = "hotspots") -> list[str]:
        return self.collecting(analysis, command, "--sampler", sampler,
                               "--knob", f"sampling-interval={interval_ms}")

    def under_perf(self, command: Sequence[str], interval_ms: float = 1, *,
                   stacks: bool) -> list[str]:
        """Likewise for `perf_data`, with perf's fastest settings."""
        self.perf_data.unlink(missing_ok=True)
        unwinding = ["--user-callchains", "--call-graph", "dwarf"] if stacks else []
        return ["perf", "record", "--quiet", "--no-bpf-event", "--no-buildid-cache",
                "-e", "cpu-clock:u", "-c", str(round(interval_ms * 1e6)), *unwinding,
                "-o", str(self.perf_data), "--", *command]

    def result_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.result.rglob("*") if path.is_file())

    def summary(self) -> Any:
        return json.loads(self.run(["sonde", "report", "summary", "-r", str(self.result),
                                    "--format", "json"]))
