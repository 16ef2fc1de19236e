"""Sonde collects on AArch64, and either architecture reads the other's results."""

import re
from pathlib import Path

import pytest

from mpi_jobs import MPICH
from stack_checks import assert_called_through, assert_times_match
from task_checks import about, column, counts

SIGNED = "-mbranch-protection=standard"


@pytest.fixture(scope="module")
def deep(emulated, cross_build):
    return emulated.collect(cross_build("deep.c", SIGNED), deny_perf=True)


def test_the_tick_gives_deep_and_signed_stacks_their_time(deep):
    stacks = deep.folded()
    for chain in [("main", "via_recursion", *["recurse"] * 2001, "leaf"),
                  ("main", "via_big_frame_a", "big_frame", "leaf"),
                  ("main", "via_alloca", "leaf"),
                  ("main", "via_libc", "compare", "leaf"),
                  ("main", "via_signal", "handler", "leaf")]:
        assert_called_through({stack: seconds for stack, seconds in stacks.items()
                               if chain[1] in stack}, *chain)
    assert_times_match(deep, deep.truth, stretches=20)


def test_a_handler_on_an_alternate_stack_is_whole(emulated, cross_build):
    run = emulated.collect(cross_build("edges.c"), "alternate_stack", deny_perf=True)
    assert_called_through(run.folded(), "main", "via_signal", "interrupted", "handler",
                          "in_handler")


def test_tasks_get_their_time(emulated, cross_build):
    run = emulated.collect(cross_build("tasks.c", "-pthread"), "nested", deny_perf=True)
    assert counts(run) == {"event": 10, "fit": 10, "solve": 20, "write": 10}
    own = column(run.report("hotspots", "--group-by", "task"), "Task")
    for task, count in counts(run).items():
        assert own[task] == about(run, run.truth[f"in_{task}"], count)


def test_waits_have_their_objects_holders_and_callers(emulated, cross_build):
    program = cross_build(Path(__file__).with_name("contention.c"), "-pthread", SIGNED)
    run = emulated.collect(program, analysis="threading", deny_perf=True)
    assert "idle_worker" in {row["Function"] for row in run.report("waits")}
    for holder, caller in [("first_holder", "first_caller"), ("second_holder", "second_caller")]:
        below = run.report("waits", "--filter", f"within={caller}")
        assert {(row["Sync Object"], row["Holder"]) for row in below} == {("table_lock", holder)}
        assert sum(int(row["Wait Count"]) for row in below) == run.truth["rounds"]


def test_openmp_regions_are_named_and_counted(emulated, cross_build):
    run = emulated.collect(cross_build("omp.c", "-fopenmp", "-fno-inline", "-l:libgomp.so.1"),
                           analysis="threading", deny_perf=True)
    assert {row["Function"].split(".")[0]: int(row["Instances"]) for row in run.report("openmp")} \
        == dict.fromkeys(["skewed", "balanced"], run.truth["instances"])


def test_allocations_are_exact(emulated, cross_build):
    program = cross_build("allocations.c", "-pthread", "-fno-builtin", "-Wno-unused-result")
    run = emulated.collect(program, "plain", analysis="memory-consumption", deny_perf=True)
    allocated = column(run.report("allocations"), "Function", "Allocated Bytes")
    assert allocated["fails_to_grow"] == 1 << 20
    assert allocated["makes_the_peak"] == (5000 << 20) // 16


def test_the_io_of_stdio_is_exact(emulated, cross_build):
    run = emulated.collect(cross_build("io_files.c", "-pthread"), analysis="io", deny_perf=True)
    assert sum(int(row["Bytes Written"]) for row in run.report("io")
               if row["File"].endswith("/text")) == 40000


def test_the_messages_of_mpich_are_exact(emulated, cross_build):
    program = cross_build("ring.c", "-I/usr/include/x86_64-linux-gnu/mpich", "-l:libmpich.so.12")
    run = MPICH.collect(emulated, 2, program, 20, 2, analysis="trace", deny_perf=True)
    assert {f"bytes.{row['Sender']}.{row['Receiver']}": int(row["Bytes"])
            for row in run.report("messages")} == \
        {key: value for key, value in run.truth.items() if key.startswith("bytes.")}


@pytest.mark.parametrize("analysis", ["survey", "tripcounts", "roofline", "dependencies",
                                      "memory-access", "calls"])
def test_an_analysis_that_needs_the_decoder_is_refused(emulated, analysis):
    done = emulated.run("collect", analysis, "-r", "refused", "--", "true", check=False)
    assert done.returncode != 0
    assert re.search(f"{analysis} reads the program's machine code.*not for AArch64", done.stderr)
    assert not (emulated.cwd / "refused").exists()


def assert_same_reports(one, other, directory, *reports):
    for report in reports:
        command = ["report", *report.split(), "-r", directory, "--format", "csv"]
        expected = one.run(*command).stdout
        assert expected.count("\n") > 1 and other.run(*command).stdout == expected


def test_x86_reads_a_result_of_aarch64(deep, emulated, sonde):
    assert_same_reports(emulated, sonde, deep.directory, "hotspots", "top-down")


def test_reports_on_machine_code_say_what_they_cannot_show(deep, sonde):
    def words_of(*report):
        done = sonde.run("report", *report, "-r", deep.directory)
        return " ".join((done.stdout + done.stderr).split())
    assert "are surveyed only in x86 code" in words_of("survey")
    listing = words_of("assembly", "--filter", "function=leaf")
    assert "disassembles only x86 code" in listing and ".inst 0xd503233f" in listing


def test_aarch64_reads_a_result_of_x86(emulated, sonde, build):
    run = sonde.collect(build("deep.c"), analysis="survey", deny_perf=True)
    assert_same_reports(sonde, emulated, run.directory, "hotspots", "survey",
                        "assembly --filter function=leaf")
