"""What changes on a terminal, and what standard error carries off it."""

import contextlib
import os
import pty
import re
import select
import signal
import termios
import time

import pytest
from harness import TIMEOUT_S

COLOUR = re.compile("\x1b\\[[0-9;]*m")
ERASE_LINE = "\r\x1b[K"


def on_terminal(sonde, *arguments, columns=80, env=None, pause_s=0):
    """The screen's bytes. With `pause_s`, Sonde is stopped again and again until it writes."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, columns))
    process = sonde.start(sonde.binary, *arguments, stdout=device, stderr=device,
                          env={"TERM": "xterm", **(env or {})})
    os.close(device)
    while pause_s and not select.select([screen], [], [], 0.05)[0]:
        process.send_signal(signal.SIGSTOP)
        time.sleep(pause_s)
        process.send_signal(signal.SIGCONT)
    output = b""
    with contextlib.suppress(OSError):  # how a terminal says that its last writer has gone
        while select.select([screen], [], [], TIMEOUT_S)[0]:
            output += os.read(screen, 65536)
    os.close(screen)
    sonde.finish(process)
    return output.decode().replace("\r\n", "\n")


def generate(sonde, samples):
    sonde.execute(sonde.tools / "generate_result", "result", samples, 4, 2000)


@pytest.mark.parametrize("columns", [80, 160])
@pytest.mark.parametrize("report", ["summary", "hotspots", "top-down", "callstacks", "gprof-cc"])
def test_colour_is_only_an_addition_to_text_that_fits(sonde, report, columns):
    generate(sonde, 5000)
    arguments = ("report", report, "-r", "result")
    coloured = on_terminal(sonde, *arguments, columns=columns)
    plain = COLOUR.sub("", coloured)
    assert plain != coloured
    assert max(map(len, plain.splitlines())) <= columns
    for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert on_terminal(sonde, *arguments, columns=columns, env=env) == plain
    assert "\x1b" not in sonde.run(*arguments, env={"TERM": "xterm"}).stdout
    assert "\x1b" not in on_terminal(sonde, *arguments, "--format", "csv")


def test_long_work_shows_progress_and_erases_it(sonde):
    generate(sonde, 5_000_000)
    screen = on_terminal(sonde, "report", "hotspots", "-r", "result", "--group-by", "thread,cpuid",
                         "--time-filter", "0.001:", pause_s=1.1)
    progress, _, report = screen.rpartition(ERASE_LINE)
    assert re.search(r"sonde: Reading samples +\d+%$", progress)
    assert "CPU Time" in report and "sonde:" not in report


def test_a_hint_is_given_once_and_spares_scripts(sonde, build):
    run = sonde.collect(build("reported.cpp", "-pthread", "-g0"))
    assert run.stderr.count("reported has no debug information") == 1
    assert any("-g" in note for note in run.summary()["notes"])
    for arguments in [("report", "hotspots", "--format", "csv"), ("report", "--format", "json"),
                      ("export", "folded")]:
        assert sonde.run(*arguments, "-r", run.directory).stderr == ""
