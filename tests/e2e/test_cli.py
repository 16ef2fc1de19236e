"""The command line as a user meets it: spellings, help, exit statuses, streams and files."""

import fcntl
import json
import os
import pty
import re
import resource
import shutil
import signal
import struct
import subprocess
import termios

import pytest

import harness

ACTIONS = ["collect", "report", "import", "export", "gprof", "serve", "command", "finalize",
           "doctor", "env", "help", "version"]


@pytest.fixture(scope="module")
def run(module_sonde, build):
    return module_sonde.collect(build("brief_work.c"))


@pytest.fixture
def sampling(sonde):
    sonde.require_perf()
    return sonde


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def section(text, heading):
    return re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.M).group(1)


def entries(text, heading):
    return re.findall(r"^  (\S+)", section(text, heading), re.M)


def on_terminal(sonde, *args, columns, env):
    """What Sonde writes to a terminal of that width."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    process = sonde.start(sonde.binary, *args, stdout=theirs, env=env)
    os.close(theirs)
    output = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while chunk := terminal.read(65536):
            output += chunk
    sonde.finish(process)
    return output.decode()


@pytest.mark.parametrize("word", ["--version", "-version", "version", "-V", "\u2014VERSION"])
def test_version(sonde, word):
    assert re.fullmatch(r"sonde \d+\.\d+\.\d+\n", sonde.run(word).stdout)


def test_overview_lists_the_actions_and_is_an_error_without_arguments(sonde):
    overview = sonde.run("help").stdout
    assert entries(overview, "Actions") == ACTIONS
    assert sonde.run("--help").stdout == sonde.run("-h").stdout == overview
    bare = sonde.run(check=False)
    assert (bare.returncode, bare.stdout, bare.stderr) == (2, "", overview)


@pytest.mark.parametrize("action", ["collect", "report", "export", "command", "finalize"])
def test_help_lists_options_that_are_accepted_and_documented(sonde, action):
    page = sonde.run("help", action).stdout
    assert sonde.run(action, "--help").stdout == sonde.run("-help", action).stdout == page
    assert max(map(len, page.splitlines())) <= 80
    manual = (harness.REPOSITORY / "docs" / "command-line.md").read_text()
    options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", section(page, "Options"), re.M)
    assert "--result-dir" in options
    for option in options:
        assert option in manual
        assert option in sonde.run("help", option).stdout
        complaint = sonde.run(action, f"{option}=", check=False).stderr
        assert re.search(f"{option} (needs a|takes no) value", complaint)


def test_everything_that_help_lists_works(run):
    sonde = run.sonde
    manual = (harness.REPOSITORY / "docs" / "reports.md").read_text()
    answers = {report: f"No {report} were recorded" for report in ("tasks", "frames", "counters")}
    answers["io"] = "sonde collect io"
    answers["allocations"] = "sonde collect memory-consumption"
    answers["data-objects"] = "sonde collect memory-access"
    answers["hw-events"] = "event-config"
    answers["roofline"] = answers["roofs"] = "sonde collect roofline"
    answers["tripcounts"] = "sonde collect tripcounts"
    answers["dependencies"] = answers["suitability"] = "sonde collect dependencies"
    answers.update(waits="has no waits", blocked="has no waits", timeline="on a CPU",
                   openmp="No OpenMP regions were recorded")
    for report in entries(sonde.run("help", "reports").stdout, "Reports"):
        if report.startswith("mpi-") or report == "messages":
            answers[report] = "sonde collect trace"
        options = ["--source-object", "function=work"] if report in ("source", "assembly") else []
        expected = answers.get(report, "work")
        assert expected in sonde.run("report", report, "-r", run.directory, *options).stdout
        assert f"| `{report}` |" in manual
        assert f"sonde report {report}" in sonde.run("help", report).stdout
    for key in entries(sonde.run("help", "keys").stdout, "Keys"):
        value = {"within": "=main", "within-loop": "!=999999"}.get(key)
        options = ["--filter", key + value] if value else ["--group-by", key]
        assert run.report("hotspots", *options)
        assert f"`{key}`" in manual
    for name in entries(sonde.run("help", "formats").stdout, "Formats"):
        done = sonde.run("export", name, "-r", run.directory, check=name != "otf2")
        assert "sonde collect trace" in done.stderr if name == "otf2" else done.stdout
    assert "from 0.01 to 1000" in " ".join(sonde.run("help", "knobs").stdout.split())


@pytest.mark.parametrize("line", [
    "-report hotspots -result-dir DIR -format csv -limit 1",
    "--report=hotspots --result-dir=DIR --format=csv --limit=1",
    "-r DIR --limit 1 -R hotspots --format csv",
    "Report --FORMAT CSV HotSpots -r ~/DIR/ --limit 1",
    "\u2013report hotspots \u2212r=~/DIR \u2014format csv \u2013\u2013limit 1",
    "report\u00a0hotspots\u00a0-r\u00a0DIR\u00a0--format csv\u00a0--limit\u00a01",
])
def test_spellings_of_a_report(run, line):
    plain = "report hotspots -r DIR --format csv --limit 1"
    expected, got = (run.sonde.run(*text.replace("DIR", run.directory.name).split(" ")).stdout
                     for text in (plain, line))
    assert got == expected and len(got.splitlines()) == 2


@pytest.mark.parametrize("words", [
    [], ["--"], ["collect", "hotspots"], ["-collect", "hotspots", "--"], ["--collect=hotspots"],
    ["-k", "sampling-interval=0,5", "-c", "hotspots"],
])
def test_spellings_of_collect_leave_the_arguments_alone(sampling, words):
    arguments = ["-q", "--help", "--", "~/x", "\u2013r", "a\u00a0b", "", "1,5"]
    done = sampling.run(*words, "/usr/bin/printf", "[%s]", *arguments)
    assert done.stdout == "".join(f"[{argument}]" for argument in arguments)
    assert "Elapsed" in done.stderr
    assert (sampling.cwd / "r000hs" / "result.db").exists()


def test_sampling_interval_sets_the_samples_weight(sonde, build):
    run = sonde.collect(build("brief_work.c"), 0.2, options=["-k", "sampling-interval=20"])
    samples = run.self_time("work") / 0.02
    assert samples >= 5 and samples == pytest.approx(round(samples), abs=0.2)


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0), ("exit 3", 3), ("exit 255", 255), ("kill -TERM $$", 128 + signal.SIGTERM),
    ("kill -KILL $$", 128 + signal.SIGKILL), ("kill -PIPE $$", 128 + signal.SIGPIPE),
])
def test_collect_exits_as_the_program_did(sonde, script, status):
    run = sonde.collect("sh", "-c", script, check=False)
    assert run.returncode == status
    assert run.summary()["quality"]["ended_cleanly"]


def test_streams_are_the_programs(sonde):
    script = "cat; echo complaint >&2"
    quiet = sonde.collect("sh", "-c", script, options=["-q"], input="one\ntwo")
    assert (quiet.stdout, quiet.stderr) == ("one\ntwo", "complaint\n")
    loud = sonde.collect("sh", "-c", script, input="one\ntwo")
    assert loud.stdout == "one\ntwo"
    assert loud.stderr.startswith("complaint\n") and "Elapsed" in loud.stderr


def test_result_is_saved_when_nobody_reads_the_summary(sampling):
    reader, writer = os.pipe()
    os.close(reader)
    sampling.run("--", "true", stderr=writer)
    os.close(writer)
    assert (sampling.cwd / "r000hs" / "result.db").exists()


def test_closed_standard_streams_do_not_damage_the_result(sampling):
    script = '"$0" -- sh -c "test ! -e /proc/self/fd/1" <&- >&- 2>&-'
    sampling.execute("sh", "-c", script, sampling.binary)
    for _ in ("from the database", "from the journal"):
        summary = json.loads(sampling.run("report", "--format", "json").stdout)
        assert summary["quality"]["ended_cleanly"]
        (sampling.cwd / "r000hs" / "result.db").unlink()


def test_failure_to_save_keeps_the_programs_status(sampling):
    done = sampling.run("-r", "out", "--", "sh", "-c", "chmod 555 out; exit 7", check=False)
    (sampling.cwd / "out").chmod(0o755)
    assert done.returncode == 7
    assert "Permission denied" in done.stderr and "sonde finalize -r out" in done.stderr
    sampling.run("finalize", "-r", "out")


def test_children_are_followed_unless_told_otherwise(sonde, build):
    command = ["sh", "-c", '"$0"; true', build("brief_work.c")]
    assert sonde.collect(*command).total("work") > 0
    assert sonde.collect(*command, options=["--no-follow-child"]).total("work") == 0


def test_wait_children_covers_what_the_program_left_behind(sonde, build):
    script = '(sleep 0.1; until [ -e result1/result.db ]; do sleep 0.01; done; "$0") &'
    command = ["sh", "-c", script, build("brief_work.c")]
    assert sonde.collect(*command).total("work") == 0
    assert sonde.collect(*command, options=["--wait-children"]).total("work") > 0


def test_results_are_numbered_and_the_newest_is_the_default(sampling):
    for word in ("first", "second", "third"):
        sampling.run("--", "echo", word)
    assert names_in(sampling.cwd) == ["r000hs", "r001hs", "r002hs"]
    assert "echo third" in sampling.run("report").stdout
    assert "echo first" in sampling.run("report", "-r", "r000hs").stdout


def test_template_works_inside_any_path(sampling):
    for word in ("first", "second"):
        sampling.run("-r=~/a/b/x-r@@@{at}_knl", "--", "echo", word)
    assert names_in(sampling.cwd / "a" / "b") == ["x-r000hs_knl", "x-r001hs_knl"]
    assert "echo second" in sampling.run("report", "-r", "a/b/x-r@@@{at}_knl").stdout


def test_simultaneous_runs_get_their_own_results(sampling):
    for process in [sampling.start(sampling.binary, "-q", "--", "true") for _ in range(4)]:
        sampling.finish(process)
    assert names_in(sampling.cwd) == ["r000hs", "r001hs", "r002hs", "r003hs"]


@pytest.mark.parametrize("mode, at_once",
                         [("full", True), ("fast", True), ("deferred", False), ("none", False)])
def test_finalization_modes(sonde, build, mode, at_once):
    run = sonde.collect(build("brief_work.c"), options=["--finalization-mode", mode])
    assert (run.directory / "result.db").exists() == at_once
    assert ("sonde finalize" in run.stderr) != at_once
    stacks = run.folded()
    assert (run.directory / "result.db").exists() and run.total("work") > 0
    sonde.run("finalize", "-r", run.directory)
    assert run.folded() == stacks


def test_finalize_keeps_names_whose_binary_has_gone(sonde, build):
    program = shutil.copy(build("brief_work.c"), sonde.cwd)
    run = sonde.collect(program)
    saved = (run.directory / "result.db").read_bytes()
    (sonde.cwd / "moved").mkdir()
    shutil.move(program, sonde.cwd / "moved")

    done = sonde.run("finalize", "-r", run.directory, check=False)
    assert done.returncode == 1 and program in done.stderr and "--search-dir" in done.stderr
    assert (run.directory / "result.db").read_bytes() == saved
    sonde.run("finalize", "-r", run.directory, "--search-dir", "moved")
    assert run.total("work") > 0


def test_finalize_keeps_source_that_has_gone(sonde, build):
    folder = sonde.cwd / "source"
    folder.mkdir()
    for name in ("brief_work.c", "truth.h"):
        shutil.copy(build.sources / name, folder)
    run = sonde.collect(build(folder / "brief_work.c"))
    folder.rename(sonde.cwd / "moved")

    done = sonde.run("finalize", "-r", run.directory, check=False)
    assert done.returncode == 1 and "--source-search-dir" in done.stderr
    sonde.run("finalize", "-r", run.directory, "--source-search-dir", "moved")
    assert "SPIN" in str(run.report("source", "--source-object", "function=work"))


def test_nothing_is_saved_while_the_collector_lives(sampling, build):
    process = sampling.start(sampling.binary, build("brief_work.c"), 0.05, "wait",
                             stdin=subprocess.PIPE)
    try:
        assert process.stdout.readline() == "waiting\n"
        done = sampling.run("finalize", check=False)
        assert done.returncode == 1 and "still being collected" in done.stderr
        sampling.run("report")
        assert not (sampling.cwd / "r000hs" / "result.db").exists()
    finally:
        sampling.finish(process, input="")


def test_long_run_gives_what_finalizing_afterwards_gives(sonde, build):
    """The idle second lets finalizing begin while the program runs."""
    run = sonde.collect("sh", "-c", '"$0"; sleep 1.3; "$0"', build("brief_work.c"))
    stacks = run.folded()
    (run.directory / "result.db").unlink()
    assert run.folded() == stacks and run.total("work") > 0


@pytest.mark.parametrize("action", [("report", "hotspots"), ("export", "folded")])
def test_output_file_holds_what_standard_output_would(sonde, run, action):
    expected = sonde.run(*action, "-r", run.directory).stdout
    sonde.execute("sh", "-c", "seq 100000 >old; chmod 600 old; seq 100000 >far; ln -s far link")
    for name in ("new", "old", "link"):
        assert sonde.run(*action, "-r", run.directory, "-o", name).stdout == ""
        assert (sonde.cwd / name).read_text() == expected
    assert names_in(sonde.cwd) == ["far", "link", "new", "old"]
    assert (sonde.cwd / "link").is_symlink()
    assert [(sonde.cwd / name).stat().st_mode & 0o777 for name in ("new", "old")] == [0o644, 0o600]
    assert sonde.run(*action, "-r", run.directory, "-o", "-").stdout == expected


@pytest.mark.parametrize("mistake", [
    ["hotspots", "--group-by", "nonsense"], ["hotspots", "--sort-desc", "nonsense"],
    ["source", "--source-object", "function=nonsense"],
])
def test_refused_report_leaves_the_output_file_alone(sonde, run, mistake):
    sonde.execute("sh", "-c", "echo precious >old; ln -s old link")
    for name in ("new", "old", "link"):
        done = sonde.run("report", *mistake, "-r", run.directory, "-o", name, check=False)
        assert done.returncode == 2
    assert names_in(sonde.cwd) == ["link", "old"]
    assert (sonde.cwd / "old").read_text() == "precious\n"


def test_failed_write_leaves_the_output_file_alone(sonde, run):
    sonde.execute("sh", "-c", "echo precious >old")
    done = sonde.run("report", "-r", run.directory, "-o", "old", check=False,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert done.returncode == 1 and "cannot write 'old': File too large" in done.stderr
    assert names_in(sonde.cwd) == ["old"] and (sonde.cwd / "old").read_text() == "precious\n"


def test_output_never_replaces_a_results_own_files(sonde, run):
    for path in list(run.directory.iterdir()):
        before = path.read_bytes()
        (sonde.cwd / path.name).symlink_to(path)
        for target in (path, path.name):
            done = sonde.run("report", "-r", run.directory, "-o", target, check=False)
            assert done.returncode == 2 and "part of a result" in done.stderr
        assert path.read_bytes() == before
    sonde.run("report", "-r", run.directory, "-o", run.directory / "notes.txt")
    (run.directory / "notes.txt").unlink()


@pytest.mark.parametrize("action", [("report",), ("export", "folded"), ("help",), ("env",)])
def test_closed_pipe_is_quiet_and_full_disk_is_an_error(run, action):
    args = action if action[0] in ("help", "env") else (*action, "-r", run.directory)
    reader, writer = os.pipe()
    os.close(reader)
    assert run.sonde.run(*args, stdout=writer).stderr == ""
    os.close(writer)
    with open("/dev/full", "w") as full:
        done = run.sonde.run(*args, stdout=full, check=False)
    assert done.returncode == 1 and "No space left on device" in done.stderr


@pytest.mark.parametrize("env, coloured", [
    ({"TERM": "xterm"}, True), ({"TERM": "xterm", "NO_COLOR": "1"}, False),
    ({"TERM": "dumb"}, False),
])
def test_colour_only_on_a_willing_terminal(run, env, coloured):
    args = ["report", "hotspots", "-r", run.directory]
    assert ("\033[" in on_terminal(run.sonde, *args, columns=100, env=env)) == coloured
    assert "\033" not in run.sonde.run(*args, env=env).stdout


@pytest.mark.parametrize("columns, env", [(64, {}), (0, {"COLUMNS": 64})])
def test_text_fits_the_terminal(run, columns, env):
    for args in (["report", "hotspots", "-r", run.directory], ["help", "finalize"]):
        text = on_terminal(run.sonde, *args, columns=columns, env={"NO_COLOR": "1", **env})
        assert 40 < max(map(len, text.splitlines())) <= 64
