"""`sonde import`: folded stacks, and what all formats share."""

import fcntl
import os
import signal
import time

import pytest

from harness import TIMEOUT_S, Run

CLEAN = "main;solve;dot product 1200\nmain;solve 300\nmain;größe<a, b> 50\n[incomplete];lone 7\n"
STACKS = {("main", "solve", "dot product"): 1200e-6, ("main", "solve"): 300e-6,
          ("main", "größe<a, b>"): 50e-6, ("[incomplete]", "lone"): 7e-6}


def imported(sonde, content, *options):
    (sonde.cwd / "in").write_bytes(content)
    return Run(sonde, sonde.cwd / "r", sonde.run("import", "in", "-r", "r", *options))


def refusal(sonde, *arguments):
    before = set(sonde.cwd.iterdir())
    done = sonde.run("import", *arguments, check=False)
    assert done.returncode in (1, 2) and done.stderr.count("\n") == 1
    assert set(sonde.cwd.iterdir()) == before
    return done.stderr


VARIANTS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "blank lines and a comment": ("\n# made by hand\n" + CLEAN.replace("\n", " \n\t\n")).encode(),
    "tabs": CLEAN.replace(" 1200", "\t1200").replace(" 300", " \t 300\t").encode(),
    "spaces around names": CLEAN.replace(";", " ; ").encode(),
    "decimals": CLEAN.replace("1200", "1.2e3").replace("300", "299.5\nmain;solve 0,5").encode(),
    "no last newline": CLEAN.strip().encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_folded_stacks_read_alike_however_they_were_saved(sonde, variant):
    assert imported(sonde, VARIANTS[variant]).folded() == STACKS


def test_a_count_means_what_the_user_says_and_may_exceed_a_row(sonde):
    run = imported(sonde, b"main;work 1000\nmain 1\n", "--ms-per-count", "10")
    assert run.folded() == {("main", "work"): 10.0, ("main",): 0.01}
    assert "A count is taken as 10 ms" in run.stdout


def test_the_summary_claims_only_what_the_file_tells(sonde):
    run = imported(sonde, CLEAN.encode())
    assert "A count is taken as 1 microsecond" in run.stdout
    assert not any(word in run.stdout for word in ("Elapsed", "kernel", "Threads", "lost"))
    summary = run.summary()
    assert summary["imported"]["format"] == "folded stacks"
    assert summary["cpu_s"] == pytest.approx(1557e-6)
    assert summary["elapsed_s"] is summary["quality"]["attributed_cpu_fraction"] is None
    assert summary["interval_s"] is summary["cpus"] is summary["quality"]["lost_samples"] is None


def test_a_file_without_times_has_no_timeline(sonde):
    imported(sonde, CLEAN.encode())
    for words, status in ((("report", "timeline"), 1), (("report", "--time-filter", "0:1"), 2),
                          (("export", "folded", "--time-filter", "1:"), 2)):
        done = sonde.run(*words, "-r", "r", check=False)
        assert (done.returncode, done.stdout) == (status, "") and "without times" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_no_file(sonde, number):
    """It cannot end first: its warning about the needless --search-dir meets a full pipe."""
    imported(sonde, CLEAN.encode())
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb"):
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        process = sonde.start(sonde.binary, "export", "folded", "-r", "r", "-o", "out",
                              "--search-dir", ".", stderr=writer,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        deadline = time.monotonic() + TIMEOUT_S
        while not any(sonde.cwd.glob(".sonde-*")) and time.monotonic() < deadline:
            time.sleep(0.002)
        had_file = any(sonde.cwd.glob(".sonde-*"))
        process.send_signal(number)
        assert sonde.finish(process, check=False).returncode == -number
    assert had_file and sorted(os.listdir(sonde.cwd)) == ["in", "r"]


def test_files_and_standard_input_are_summed(sonde):
    (sonde.cwd / "first").write_text("a;b 5\n")
    sonde.run("import", "first", "-", "-q", input="a;b 2\na 1\n")
    assert sorted(sonde.run("export", "folded").stdout.splitlines()) == ["a 1", "a;b 7"]


def test_an_export_comes_back_as_the_same_profile(sonde, build):
    run = sonde.collect(build("family.c", "-pthread"), "threads")
    text = sonde.run("export", "folded", "-r", run.directory).stdout
    assert "first_work" in text
    assert imported(sonde, text.encode()).folded() == run.folded()


@pytest.mark.parametrize("content, message", [
    (b"", "is empty"),
    (b"a;b 5\na;c", "line 2 (offset 6): 'a;c' is no count"),
    (b"a;b 5\r\n\r\na;c -1\r\n", "line 3 (offset 9): '-1' is no count"),
    (b"a;b nan\n", "is no count"),
    (b"a;b 1,000\n", "can be read two ways"),
    (b"a;b 1e30\n", "past the limit"),
    (b"a;b 0\n", "no stack with a count above 0"),
    (b"a;b 5\n" * 1000 + b"a\0 5\n", "at offset 6001: line 1001 has a zero byte"),
    ("a;b 5\n".encode("utf-16")[:-1], "at offset 12: it is not valid UTF-16"),
    (b"a;" * 200001 + b" 1\n", "limit of 200,000 frames"),
    (b"\x1f\x8b\x08\0\0\0", "is compressed"),
    (b"Dear reader,\nthis is no profile.\n", "unknown format at offset 0"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_text_is_refused_with_its_place(sonde, content, message):
    (sonde.cwd / "in").write_bytes(content)
    assert message in refusal(sonde, "in")


@pytest.mark.parametrize("file, named, tool, analysis", [
    ("r000hs/r000hs.vtune", "r000hs", "VTune", "hotspots"),
    ("data.tb7", "data.tb7", "VTune", "hotspots"),
    ("e000/e000.advixeexp", "e000", "Advisor", "survey"),
    ("app.stf", "app.stf", "Trace Analyzer", "trace"),
    ("aps_result_20240101/stat-0.bin", "aps_result_20240101", "Application Performance Snapshot",
     "performance-snapshot")])
def test_closed_formats_are_recognized(sonde, file, named, tool, analysis):
    (sonde.cwd / file).parent.mkdir(exist_ok=True)
    (sonde.cwd / file).write_text("<a>&lt; 1\n")
    message = refusal(sonde, named)
    assert f"Intel's {tool}, whose format is closed" in message
    assert f"`sonde collect {analysis}`" in message
    assert ["", analysis] in [line.split("  ")[:2]
                              for line in sonde.run("help", "collect").stdout.splitlines()]


def test_mistakes_in_naming_files(sonde):
    assert "the file is missing" in refusal(sonde)
    assert "No such file" in refusal(sonde, "absent")
    assert "is a device" in refusal(sonde, "/dev/zero")
    assert "name it with --program" in refusal(sonde, "/bin/true")


def test_a_full_disk_leaves_nothing(sonde):
    (sonde.cwd / "in").write_text("".join(f"main;f{n * n} 1\n" for n in range(5000)))
    done = sonde.execute("prlimit", "--fsize=1000", sonde.binary, "import", "in", check=False)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert os.listdir(sonde.cwd) == ["in"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_result(sonde, number):
    """The input takes many seconds, and the signal comes as soon as there is a journal."""
    (sonde.cwd / "in").write_text(("a;" * 1000 + "b 1\n") * 1000)
    process = sonde.start(sonde.binary, "import", "-r", "r", *["in"] * 2000,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not (sonde.cwd / "r/journal-0").exists() and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(number)
    assert sonde.finish(process, check=False).returncode == -number
    assert number == signal.SIGKILL or not (sonde.cwd / "r").exists()
    assert sonde.run("report", "-r", "r", check=False).returncode == 1
