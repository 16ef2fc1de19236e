"""Collections that a test acts on while they run."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import harness

_numbers = itertools.count()


def wait_until(condition, what):
    deadline = time.monotonic() + harness.TIMEOUT_S / 4
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.005)
    return value


def state(pid):
    """The kernel's letter for a process, or None once it has ended."""
    try:
        letter = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if letter in "ZX" else letter


def ticks(output):
    """What phases.c has printed: pairs of the monotonic clock and its CPU time."""
    return [(float(wall), float(cpu)) for wall, cpu in re.findall(r"tick (\S+) (\S+)\n", output)]


def cpu_at(output, moment):
    return max((cpu for wall, cpu in ticks(output) if wall <= moment), default=0)


def sampled_s(summary):
    return summary["cpu_s"] * summary["quality"]["attributed_cpu_fraction"]


def end_group(process):
    """Ends whatever is left of a process from `sonde.start`."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Collection:
    """`sonde collect ANALYSIS ARGUMENTS`, in the background for the length of a `with`."""

    def __init__(self, sonde, *arguments, deny_perf=False, launcher=(), analysis="hotspots"):
        if not deny_perf:
            sonde.require_perf()
        self.sonde = sonde
        self.directory = sonde.cwd / f"live{next(_numbers)}"
        self._output = self.directory.with_suffix(".out")
        self._errors = self.directory.with_suffix(".err")
        denier = [sonde.perf_denier] if deny_perf else []
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = sonde.start(*launcher, *denier, sonde.binary, "collect", analysis,
                                       "-r", self.directory, *arguments,
                                       stdout=output, stderr=errors)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        end_group(self.process)

    def output(self):
        return self._output.read_text()

    def errors(self):
        return self._errors.read_text()

    def program_pid(self):
        """Waits until the launched program has said it."""
        found = wait_until(lambda: re.search(r"truth pid (\d+)\.", self.output()), "it runs")
        return int(found[1])

    def await_attach(self):
        wait_until(lambda: self.errors(), "Sonde has attached")
        assert "attached to process" in self.errors()

    def await_work(self, seconds):
        """Waits until phases.c has used this much more CPU time."""
        def used():
            return cpu_at(self.output(), time.monotonic())
        goal = used() + seconds
        wait_until(lambda: used() >= goal, "the program has worked")

    def await_samples(self):
        """Waits until some are in the journal, and returns the summary so far."""
        self.program_pid()
        return wait_until(lambda: (now := self.so_far().summary())["samples"] and now,
                          "samples are written")

    def command(self, *words, **options):
        return self.sonde.run("command", *words, "-r", self.directory, **options)

    def so_far(self):
        done = subprocess.CompletedProcess((), self.process.returncode, self.output(),
                                           self.errors())
        return harness.Run(self.sonde, self.directory, done)

    def finish(self, status=0):
        self.process.wait(harness.TIMEOUT_S)
        assert not harness.SANITIZER_REPORT.search(self.errors()), self.errors()
        assert status is None or self.process.returncode == status, self.errors()
        return self.so_far()
