"""Drives the real binary as an ordinary user, and reads what it reports.

Root hides permission faults, so when the tests run as root every process under test runs as
`nobody`, from folders that this user can read.
"""

import contextlib
import csv
import fcntl
import hashlib
import io
import json
import math
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import warnings
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = REPOSITORY / os.environ.get("SONDE_BUILD", "build")
NOBODY = 65534
TIMEOUT_S = 120
COLLECTION_ATTEMPTS = 3
CLOCK_MONOTONIC_COARSE = 6
TICK_S = time.clock_getres(CLOCK_MONOTONIC_COARSE)
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".f90": "gfortran", ".rs": "rustc"}
SANITIZER_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|:\d+:\d+: runtime error: ")


def share_tolerance(share, samples):
    """Five standard errors of a share estimated from `samples` samples, plus two samples.

    A correct profiler exceeds this less than once in a million comparisons.
    """
    share = min(max(share, 0.0), 1.0)
    return 5 * math.sqrt(share * (1 - share) / samples) + 2 / samples


def time_tolerance(run, seconds, stretches=1):
    """Five standard errors of the time sampled in so many stretches of work, and then some.

    A stretch gains or loses up to a sample, with a variance of at most a quarter. For the tick,
    each preemption begins another stretch. Beside perf, a few ticks may meet the thread in the
    kernel, and each weighs a whole tick. The 5% is for time that the kernel charges to a thread
    without interrupting it, as when a hypervisor works for it.
    """
    if run.perf_denied:
        variance = min((stretches + run.preemptions) / 4, seconds / TICK_S)
        return TICK_S * (5 * math.sqrt(variance) + 2) + 0.05 * seconds
    return 0.001 * 5 * math.sqrt(stretches / 4) + 3 * max(TICK_S, 0.003) + 0.05 * seconds


def preemptions_so_far():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_nivcsw


def stolen_so_far_s():
    """The time for which a hypervisor has kept this machine's CPUs from running."""
    with open("/proc/stat") as stat:
        return int(stat.readline().split()[8]) / os.sysconf("SC_CLK_TCK")


def is_spoiled(run, stolen_s):
    """Whether the run missed a measurable part of its samples, and the hypervisor accounts for it.

    The program runs on while the collector's CPU is taken away, and no ring outlasts that.
    """
    if not stolen_s or not re.search(r"\d samples were lost|CPU time; the rest", run.stderr or ""):
        return False
    summary = run.summary()
    quality = summary["quality"]
    lost_s = quality["lost_samples"] * summary["interval_s"]
    unattributed_s = (1 - quality["attributed_cpu_fraction"]) * summary["cpu_s"]
    return 0.005 < lost_s <= stolen_s or 0.02 < unattributed_s <= stolen_s


def give_to_user(path):
    """Makes `path` the property of the user whom the processes under test run as."""
    if os.geteuid() == 0:
        os.chown(path, NOBODY, NOBODY)
    return path


def parse_truth(text):
    """The `truth KEY VALUE` lines of a program's output."""
    return {key: float(value) for key, value in re.findall(r"^truth (\S+) (\S+)$", text, re.M)}


def parse_folded(text):
    """Folded stacks as a map from frames, root first, to seconds."""
    stacks = {}
    for line in text.splitlines():
        frames, microseconds = line.rsplit(" ", 1)
        stack = tuple(frames.split(";"))
        stacks[stack] = stacks.get(stack, 0.0) + int(microseconds) / 1e6
    return stacks


@contextlib.contextmanager
def locked(folder):
    """Keeps other test processes out of `folder`, which it makes if need be."""
    folder.mkdir(exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield folder
    finally:
        os.close(descriptor)


class Builder:
    """Compiles programs from a world-readable copy of tests/programs, once for each command.

    Other tests get the same files, so a test that changes a program works on a copy.
    """

    def __init__(self, sources, include, output):
        self.sources = sources
        self.include = include
        self.output = output

    def __call__(self, source, *flags, compiler=None, name=None):
        """`flags` follow the default `-O2 -g`, and so override it. They may name more sources."""
        path = self.sources / source
        compiler = compiler or COMPILERS[path.suffix]
        is_rust = path.suffix == ".rs"
        defaults = ["-Copt-level=2", "-g"] if is_rust else ["-O2", "-g", f"-I{self.include}"]
        command = [compiler, *defaults, str(path), *map(str, flags)]
        folder = self.output / hashlib.sha256(repr((command, name)).encode()).hexdigest()[:12]
        program = folder / (name or path.stem)
        if path.suffix == ".f90":
            command.append(f"-J{folder}")
        # A compiler that failed or timed out may have left half a program.
        finished = folder.with_suffix(".finished")
        with locked(folder):
            if not finished.exists():
                done = subprocess.run([*command, "-o", program], cwd=self.sources, text=True,
                                      env={"PATH": SYSTEM_PATH}, capture_output=True,
                                      timeout=TIMEOUT_S)
                assert done.returncode == 0, f"{command} failed:\n{done.stderr}"
                finished.touch()
        return program


class Run:
    """One collection: what the program printed, and the reports on its result."""

    def __init__(self, sonde, directory, process, perf_denied=False, preemptions=math.inf):
        self.perf_denied = perf_denied
        self.preemptions = preemptions  # at most, of all its threads
        self.sonde = sonde
        self.directory = directory
        self.stdout = process.stdout
        self.stderr = process.stderr
        self.returncode = process.returncode
        self.truth = parse_truth(process.stdout)

    def report(self, name, *options):
        done = self.sonde.run("report", name, "-r", self.directory, "--format", "csv", *options)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def summary(self):
        done = self.sonde.run("report", "summary", "-r", self.directory, "--format", "json")
        return json.loads(done.stdout)

    def folded(self, *options):
        done = self.sonde.run("export", "folded", "-r", self.directory, *options)
        return parse_folded(done.stdout)

    def total(self, function):
        """Seconds in `function` and its callees."""
        return self._column_sum(function, "Total Time")

    def self_time(self, function):
        return self._column_sum(function, "CPU Time")

    def _column_sum(self, function, column):
        rows = self.report("hotspots")
        return sum(float(row[column]) for row in rows if row["Function"] == function)


class Sonde:
    """The binary under test, and a working folder for one test."""

    def __init__(self, installation, cwd, perf_denial="", perf_denier=None):
        self.binary = installation / "bin" / "sonde"
        self.tools = installation / "tools"
        self.cwd = cwd
        self.perf_denial = perf_denial
        self.perf_denier = perf_denier
        self._collections = 0

    def require_perf(self):
        if self.perf_denial:
            pytest.skip(self.perf_denial)

    def start(self, *command, env=None, **popen_options):
        """Starts any command as the ordinary user, leading a process group of its own.

        `env` is laid over a minimal environment; a value of None removes a variable.
        """
        environment = {"PATH": SYSTEM_PATH, "HOME": str(self.cwd), "LANG": "C.UTF-8",
                       "UBSAN_OPTIONS": "print_stacktrace=1", **(env or {})}
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "cwd": self.cwd, "start_new_session": True,
                   "encoding": "utf-8", "errors": "surrogateescape"}
        if os.geteuid() == 0:
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        return subprocess.Popen(
            list(map(str, command)), **{**options, **popen_options},
            env={key: str(value) for key, value in environment.items() if value is not None})

    def finish(self, process, check=True, input=None, timeout=TIMEOUT_S):
        """Waits for a process from `start`. A hang or a sanitizer's report fails the test."""
        try:
            stdout, stderr = process.communicate(input, timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
        assert not SANITIZER_REPORT.search(stderr or ""), f"{process.args}:\n{stderr}"
        assert not check or process.returncode == 0, \
            f"{process.args} exited with {process.returncode}:\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def execute(self, *command, check=True, env=None, input=None, timeout=TIMEOUT_S, **options):
        """Runs any command as the ordinary user, to its end."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(*command, env=env, **options), check, input, timeout)

    def command(self, deny_perf):
        """What starts Sonde for a collection, as a list."""
        if not deny_perf:
            self.require_perf()
        return [self.perf_denier, self.binary] if deny_perf else [self.binary]

    def run(self, *args, deny_perf=False, **options):
        """With `deny_perf`, a seccomp filter denies perf_event_open, as in a container."""
        launcher = [self.perf_denier] if deny_perf else []
        return self.execute(*launcher, self.binary, *args, **options)

    def collect(self, program, *args, options=(), analysis="hotspots", deny_perf=False,
                **run_options):
        if not deny_perf:
            self.require_perf()
        self._collections += 1
        directory = self.cwd / f"result{self._collections}"
        for attempts_left in reversed(range(COLLECTION_ATTEMPTS)):
            preempted, stolen_s = preemptions_so_far(), stolen_so_far_s()
            process = self.run("collect", analysis, "-r", directory, *options, "--", program, *args,
                               deny_perf=deny_perf, **run_options)
            run = Run(self, directory, process, deny_perf, preemptions_so_far() - preempted)
            if not attempts_left or not is_spoiled(run, stolen_so_far_s() - stolen_s):
                return run
            warnings.warn(f"collecting again, as the hypervisor took a CPU:\n{run.stderr}")
            shutil.rmtree(directory)
