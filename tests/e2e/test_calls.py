"""`collect calls` and `report calls`: counts are exact, and times are measured."""

import signal
import subprocess

import pytest

from harness import Run, share_tolerance
from mpi_jobs import OPEN_MPI

PATCHABLE = "-fpatchable-function-entry=5"
FINE = ("--knob", "sampling-interval=0.25")


def collect(sonde, program, *args, **options):
    return sonde.collect(program, *args, analysis="calls", **options)


def counts(run, *options):
    """Of the functions that have one."""
    return {row["Function"]: int(row["Calls"]) for row in run.report("calls", *options)
            if row["Calls"]}


def arcs(run, function):
    return {(row["Caller"], row["Function"]): row
            for row in run.report("calls", "--source-object", f"function={function}")}


def arc_counts(run, function):
    return {arc: int(row["Calls"]) for arc, row in arcs(run, function).items() if row["Calls"]}


@pytest.fixture(scope="module")
def two_threads(module_sonde, build):
    (module_sonde.cwd / "gmon.out").write_text("of an earlier run")
    (module_sonde.cwd / "gmon.out").chmod(0o666)
    return collect(module_sonde, build("calls.c", "-pg", "-pthread"), options=FINE)


def test_two_threads_lose_no_call(two_threads):
    assert two_threads.truth["tiny"] == 40_000_000
    assert counts(two_threads) == {"tiny": 40_000_000, "worker": 2, "main": 1}
    assert two_threads.summary()["calls"] == 40_000_003
    assert "Calls     40000003" in two_threads.stderr + two_threads.stdout


def test_counts_are_grouped_and_filtered(two_threads):
    rows = [row for row in two_threads.report("calls", "--group-by", "thread")
            if row["Function"] == "tiny"]
    assert [row["Calls"] for row in rows] == ["20000000"] * 2
    assert counts(two_threads, "--filter", f"thread={rows[0]['TID']}")["tiny"] == 20_000_000
    assert counts(two_threads, "--filter", "function=worker") == {"worker": 2}
    modules = {row["Module"]: row["Calls"]
               for row in two_threads.report("calls", "--group-by", "module")}
    assert (modules["calls"], modules["libc.so.6"]) == ("40000003", "")
    assert two_threads.report("calls", "--sort-desc", "Calls")[0]["Function"] == "tiny"


def test_what_counts_do_not_know_is_refused_or_left_empty(two_threads):
    report = ("report", "calls", "-r", two_threads.directory)
    done = two_threads.sonde.run(*report, "--group-by", "task", check=False)
    assert done.returncode == 2 and "not counted by task" in done.stderr
    assert counts(two_threads, "--filter", "within=worker") == {}
    done = two_threads.sonde.run(*report, "--filter", "within=worker", "--format", "csv")
    assert "counts are left out" in done.stderr


@pytest.mark.parametrize("key", ["source-line", "source_line", "Source Line"])
def test_counts_are_left_out_however_the_key_of_a_finer_filter_is_spelled(two_threads, key):
    assert counts(two_threads, "--filter", f"{key}!=calls.c:1") == {}


def test_the_hooks_time_is_in_no_function(two_threads):
    stacks = two_threads.folded()
    hooks_s = sum(time for stack, time in stacks.items() if stack[0] == "[call counting]")
    assert hooks_s > 0
    assert two_threads.summary()["call_counting_s"] == pytest.approx(hooks_s, abs=1e-3)
    assert not {"mcount", "_mcount", "[call counting]"} & {
        frame for stack in stacks for frame in stack[1:]}


def test_an_earlier_gmon_out_is_left_alone(two_threads):
    assert (two_threads.sonde.cwd / "gmon.out").read_text() == "of an earlier run"


@pytest.mark.real_program
def test_equal_calls_of_unequal_cost(sonde, build):
    run = collect(sonde, build("split.c", "-pg"))
    assert arc_counts(run, "leaf") == {("heavy_caller", "leaf"): 6, ("light_caller", "leaf"): 6}
    times = {caller: float(row["Total Time"]) for (caller, callee), row in arcs(run, "leaf").items()
             if callee == "leaf"}
    share = run.truth["heavy_caller"] / (run.truth["heavy_caller"] + run.truth["light_caller"])
    assert times["heavy_caller"] / sum(times.values()) == pytest.approx(
        share, abs=share_tolerance(share, sum(times.values()) / 0.001))
    assert {row["Function"]: row["Calls"] for row in run.report("calls")}["inlined_helper"] == ""
    assert not (sonde.cwd / "gmon.out").exists()


@pytest.mark.parametrize("compiler, flags, denies_perf", [
    ("gcc", "-pg", False),
    ("gcc", "-pg -mfentry -fno-pie -no-pie", True),
    ("gcc", f"{PATCHABLE} -fcf-protection", True),
    ("clang", "-finstrument-functions", False),
    ("clang", "-fpatchable-function-entry=12,3 -fno-pie -no-pie", False),
])
def test_habits(sonde, build, compiler, flags, denies_perf):
    plugins = [build("call_plugin.c", *(flag for flag in flags.split() if "-pie" not in flag),
                     "-shared", "-fPIC", f"-DWORK={name}", compiler=compiler, name=f"{name}.so")
               for name in ("first_work", "other_work")]
    program = build("call_habits.c", *flags.split(), "-O1", "-pthread", "-ldl", compiler=compiler)
    run = collect(sonde, program, *plugins, check=False, deny_perf=denies_perf)
    assert run.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL), run.stderr
    assert run.truth["profiling_timer_us"] == 0
    expected = {"main": 4, "integers": 3, "reals": 3, "from_many_places": 1_000_000,
                "in_handler": run.truth["in_handler"], "jumper": 500, "in_fiber": 70,
                "in_thread": 440, "in_child": 6000, "after_exec": 15, "in_raw_child": 14,
                "first_work": 100, "other_work": 15, "around_pause": 40, "before_kill": 123}
    found = counts(run)
    assert {name: found.get(name) for name in expected} == expected
    assert not found.get("only_in_pause")
    assert arc_counts(run, "jumper") == {
        ("leave_sideways", "jumper"): 100, ("jumper", "jumper"): 400}
    assert [note for note in run.summary()["notes"] if note.startswith("7 calls are missing")]
    assert not (sonde.cwd / "gmon.out").exists()


@pytest.mark.parametrize("compiler, flag", [("g++", "-finstrument-functions"), ("g++", PATCHABLE),
                                            ("clang++", "-pg")])
def test_exceptions_and_inlined_calls(sonde, build, compiler, flag):
    run = collect(sonde, build("call_shapes.cpp", flag, compiler=compiler))
    inlined = {("thrower", "inlined"): 50} if flag == "-finstrument-functions" else {}
    assert arc_counts(run, "thrower") == {("passer", "thrower"): 50, **inlined}


@pytest.mark.parametrize("flag", ["-pg", "-finstrument-functions", PATCHABLE])
def test_fortran(sonde, build, flag):
    found = counts(collect(sonde, build("call_counts.f90", flag, "-O0")))
    assert [calls for name, calls in found.items() if name.endswith("fibonacci")] == [1973]


def test_moncontrol_pauses(sonde, build):
    assert counts(collect(sonde, build("call_control.c", "-pg")))["step"] == 101


def test_the_users_pause_stops_the_counts(sonde, build):
    directory = sonde.cwd / "paused"
    process = sonde.start(sonde.binary, "collect", "calls", "-r", directory, "--start-paused", "--",
                          build("call_control.c", "-pg"), "waits", stdin=subprocess.PIPE)
    for command in ("resume", "pause", "resume"):
        assert process.stdout.readline() == "waiting\n"
        sonde.run("command", command, "-r", directory)
        process.stdin.write("\n")
        process.stdin.flush()
    assert counts(Run(sonde, directory, sonde.finish(process)))["step"] == 10


def test_each_rank_of_a_job_is_counted(sonde, build):
    run = OPEN_MPI.collect(sonde, 2, build("call_control.c", "-pg"), analysis="calls")
    assert sorted((row["Rank"], row["Calls"]) for row in run.report("calls", "--group-by", "rank")
                  if row["Function"] == "step") == [("0", "101"), ("1", "101")]


def test_too_few_no_ops_are_reported(sonde, build):
    run = collect(sonde, build("call_counts.f90", "-fpatchable-function-entry=5,2", "-O0"))
    assert counts(run) == {}
    assert [note for note in run.summary()["notes"] if "could not be patched" in note]


def test_a_plain_program_gets_its_times_and_the_flags(sonde, build):
    run = collect(sonde, build("calls.c", "-pthread"), options=FINE)
    rows = {row["Function"]: row for row in run.report("calls")}
    assert float(rows["worker"]["Total Time"]) > 0
    assert {row["Calls"] for row in rows.values()} == {""}
    assert "compile with -pg, -finstrument-functions or" in " ".join(run.summary()["notes"])
    assert "-pg" in sonde.run("report", "calls", "-r", run.directory).stdout


def test_a_hook_may_run_before_its_library_is_relocated(sonde, build):
    library = build("call_plugin.c", "-pg", "-shared", "-fPIC", name="libearly.so")
    program = build("call_control.c", "-pg", "-Wl,--no-as-needed", library)
    assert counts(collect(sonde, program))["step"] == 101


def test_libraries_that_come_and_go_without_perf(sonde, build):
    plugins = [build("call_plugin.c", "-pg", "-shared", "-fPIC", f"-DWORK={name}",
                     name=f"{name}.so") for name in ("first_work", "other_work")]
    found = counts(collect(sonde, build("call_reloads.c", "-ldl"), *plugins, deny_perf=True))
    assert (found["first_work"], found["other_work"]) == (10_000_000, 10_000_000)
