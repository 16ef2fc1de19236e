"""tripcounts, roofline and dependencies as commands: two runs, --from, --loops and bad input."""

import itertools
import os
import pty
import shutil
import signal

import pytest

from harness import Run, give_to_user
from mpi_jobs import OPEN_MPI

FAST = ("-k", "sampling-interval=0.25")
TRIPS = 8_000_000
BOTH = {"first": 4 * TRIPS, "second": TRIPS}
WORDS = ("it's", "", "two words", "$HOME\\")
result_numbers = itertools.count(1)


def counts(run):
    return {row["Function"]: int(row["Iterations"]) for row in run.report("survey")
            if row["Function"] in BOTH and row.get("Iterations")}


def times(run):
    return {row["Function"]: row["Self Time"] for row in run.report("survey")}


def mismatch(run):
    return run.summary()["counting"]["mismatch"]


def said(process):
    return " ".join(process.stderr.split())


@pytest.fixture(scope="module")
def program(build):
    return build("two_loops.c")


@pytest.fixture(scope="module")
def places(build):
    lines = (build.sources / "two_loops.c").read_text().splitlines()
    return {name: f"two_loops.c:{number}" for number, line in enumerate(lines, 1)
            for name in BOTH if f"/* {name} */" in line}


@pytest.fixture(scope="module")
def survey(module_sonde, program):
    return module_sonde.collect(program, *WORDS, analysis="survey", options=FAST)


def again(earlier, *options, analysis="tripcounts", words=WORDS, program=None, **run_options):
    """Collects with --from; without a program, that is the survey's."""
    sonde = earlier.sonde
    directory = sonde.cwd / f"again{next(result_numbers)}"
    command = ("--", program, *words) if program else ()
    return Run(sonde, directory, sonde.run("collect", analysis, "-r", directory, "--from",
                                           earlier.directory, *options, *command, **run_options))


def test_the_program_runs_twice_and_inherits_the_same_each_time(sonde, program, places):
    plain = sonde.execute(program, env={"HABIT": "state"}).stdout
    done = sonde.run("collect", "tripcounts", *FAST, "--loops", ",".join(places.values()), "--",
                     program, env={"HABIT": "state"})
    assert "SigBlk" in plain and done.stdout == plain * 2
    assert "the program runs twice" in done.stderr
    run = Run(sonde, sonde.cwd / "r000tc", done)
    assert counts(run) == BOTH and mismatch(run) is None
    assert run.summary()["analysis"] == "tripcounts"


def test_without_perf(sonde, build):
    run = sonde.collect(build("two_loops.c", f"-DTRIPS={6 * TRIPS}"), analysis="tripcounts",
                        deny_perf=True)
    assert counts(run)["first"] == 24 * TRIPS


def test_from_repeats_the_command_and_keeps_the_times(survey):
    run = again(survey)
    assert run.stdout == survey.stdout and "word <it's>\nword <>\n" in run.stdout
    assert counts(run)["first"] == 4 * TRIPS and times(run) == times(survey)
    assert mismatch(run) is None and "of the time in loops is counted" in said(run)


def test_findings_carry_over_and_outlast_damage(survey, places):
    first = again(survey, "--loops", "1", analysis="dependencies")
    assert counts(first) == {"first": 4 * TRIPS}
    findings = first.report("dependencies")
    second = again(first, "--loops", places["second"])
    third = again(second, "--loops", "1")
    shutil.rmtree(first.directory)
    shutil.rmtree(second.directory)
    assert counts(third) == BOTH and third.report("dependencies") == findings != []
    before = third.report("survey")
    third.sonde.run("finalize", "-r", third.directory)
    assert third.report("survey") == before
    (third.directory / "result.db").write_bytes(b"damaged")
    assert third.report("survey") == before and third.report("dependencies") == findings

    (third.directory / "loops-2-0.db").write_bytes(b"damaged")
    assert "left as it was" in third.sonde.run("finalize", "-r", third.directory,
                                               check=False).stderr
    (third.directory / "result.db").unlink()
    assert counts(third) == {"first": 4 * TRIPS}
    assert "loops-2-0.db is damaged" in third.sonde.run("report", "summary", "-r",
                                                        third.directory).stdout


def test_another_command_is_counted_but_gives_no_rates(survey, program):
    run = again(survey, program=program, words=())
    assert counts(run)["first"] == 4 * TRIPS and mismatch(run) == "the survey ran another command"
    assert mismatch(again(run, "--loops", "1,2")) is None


def test_dependences_on_another_input_leave_the_counts(survey, program):
    run = again(again(survey, "--loops", "1,2"), "--loops", "1,2", analysis="dependencies",
                program=program, words=(), env={"HABIT": "skip"})
    assert counts(run) == BOTH and mismatch(run) is None


def test_what_a_killed_program_counted_is_kept(survey):
    run = again(survey, "--loops", "1,2", env={"HABIT": "die"}, check=False)
    assert run.returncode == 128 + signal.SIGKILL
    assert counts(run) == BOTH and mismatch(run) == "a signal ended the program"


def test_a_run_that_is_stopped_gives_no_rates(survey):
    run = again(survey, "--duration", "0.1", env={"HABIT": "wait"}, check=False)
    assert mismatch(run) == "the counting stopped before the program's end"


def test_a_signal_to_sonde_cancels_the_second_run(sonde, program):
    process = sonde.start(*sonde.command(False), "collect", "tripcounts", "--", program,
                          env={"HABIT": "wait"})
    assert process.stdout.readline() == "done\n"
    process.terminate()
    done = sonde.finish(process, check=False)
    assert done.returncode == 128 + signal.SIGTERM and not done.stdout
    assert "no second run" in done.stderr
    assert Run(sonde, "r000tc", done).summary()["analysis"] == "survey"


def test_a_loop_that_never_runs(survey, places):
    run = again(survey, "--loops", places["second"], env={"HABIT": "skip"})
    assert f"[loop in second at {places['second']}] never ran" in said(run)


@pytest.mark.parametrize("options, message", [
    (("--loops", "99"), "there is no loop 99"),
    (("--loops", "1,,2"), "'' names no loop"),
    (("--loops", "first"), "'first' names no loop"),
    (("--loops", "two_loops.c:1"), "the nearest is at two_loops.c:"),
    (("--loops", "loops.c:21"), "no loop at loops.c:21"),
    (("--start-paused",), "nothing can be paused"),
    (("--measure-roofs",), "is for roofline"),
    (("--", "./missing"), "there is no such file")])
def test_a_mistake_runs_nothing_and_leaves_nothing(survey, options, message):
    run = again(survey, *options, check=False)
    assert run.returncode in (125, 127) and message in run.stderr
    assert not run.stdout and not run.directory.exists()


def test_only_these_analyses_take_the_options(survey):
    assert "--from is for tripcounts" in again(survey, analysis="hotspots", check=False).stderr


def test_the_command_is_not_repeated_in_another_directory(sonde, survey):
    done = sonde.run("collect", "tripcounts", "--from", survey.directory, check=False)
    assert done.returncode == 125 and f"in {survey.sonde.cwd}; go there" in done.stderr


def test_attaching_is_refused(sonde):
    process = sonde.start("sleep", "60")
    done = sonde.run("collect", "roofline", "--target-pid", process.pid, check=False)
    process.kill()
    sonde.finish(process, check=False)
    assert done.returncode == 125 and "roofline has to start the program" in done.stderr


def test_a_binary_that_changed(sonde, build, program):
    copy = shutil.copy(program, sonde.cwd)
    survey = sonde.collect(copy, analysis="survey", options=FAST)
    shutil.copy(build("two_loops.c", "-O1"), copy)
    run = again(survey, check=False)
    assert run.returncode == 125 and f"{copy} has changed since the survey" in run.stderr
    assert not run.stdout and not run.directory.exists()


def test_another_binary_than_the_surveys(survey, build):
    run = again(survey, program=build("two_loops.c", "-O1"))
    assert "this run did not load the file that the survey saw" in said(run) and not counts(run)


def test_a_static_program(sonde, build):
    run = sonde.collect(build("two_loops.c", "-static"), analysis="tripcounts", check=False)
    assert run.returncode == 125 and "linked statically" in run.stderr
    assert run.stdout == "done\n" and "first" in times(run)


def reading(sonde, program, **options):
    return sonde.collect(program, analysis="tripcounts", options=FAST, env={"HABIT": "read"},
                         check=False, **options)


def test_a_file_on_standard_input_is_rewound(sonde, program):
    (sonde.cwd / "input").write_text("skipped\nline\n")
    with open(sonde.cwd / "input", "rb", buffering=0) as file:
        file.read(len("skipped\n"))
        run = reading(sonde, program, stdin=file)
    assert (run.returncode, run.stdout) == (0, "read line\ndone\n" * 2)


def test_a_pipe_that_was_read_needs_from(sonde, program):
    source, sink = os.pipe()
    os.write(sink, b"line\n")
    os.close(sink)
    run = reading(sonde, program, stdin=source)
    os.close(source)
    assert (run.returncode, run.stdout) == (125, "read line\ndone\n")
    assert f"`sonde collect tripcounts --from {run.directory}`" in run.stderr
    counted = again(run, env={"HABIT": "read"}, input="line\n")
    assert counted.stdout == run.stdout and counts(counted)["first"] == 4 * TRIPS


def test_a_terminal_that_was_read_needs_from(sonde, program):
    keyboard, terminal = pty.openpty()
    give_to_user(os.ttyname(terminal))
    os.write(keyboard, b"line\n")
    run = reading(sonde, program, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert run.returncode == 125 and "read its standard input" in run.stderr


def test_a_pipe_that_was_not_read_does_no_harm(sonde, program):
    run = sonde.collect(program, analysis="tripcounts", options=FAST, input="line\n")
    assert run.stdout == "done\n" * 2


def test_the_counts_of_all_ranks_add_up(sonde, program):
    refused = OPEN_MPI.collect(sonde, 2, program, analysis="tripcounts", check=False)
    assert "a rank cannot run twice" in refused.stderr and not refused.stdout
    survey = OPEN_MPI.collect(sonde, 3, program, analysis="survey", options=FAST)
    options = ("--from", survey.directory, "--loops", "1,2")
    run = OPEN_MPI.collect(sonde, 3, program, analysis="dependencies", options=options)
    assert counts(run) == {name: 3 * count for name, count in BOTH.items()}
    assert mismatch(run) is None and times(run) == times(survey)
    assert said(run).count("of the time in loops is counted") == 1
    before = run.report("survey")
    sonde.run("finalize", "-r", run.directory)
    assert run.report("survey") == before

    (run.directory / "loops-1-2.db").unlink()
    (run.directory / "result.db").unlink()
    assert mismatch(run) == "some ranks left no counts"
    fewer = OPEN_MPI.collect(sonde, 2, program, analysis="tripcounts", options=options)
    assert mismatch(fewer) == "the survey had another number of ranks"
