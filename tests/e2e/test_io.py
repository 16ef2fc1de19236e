"""`collect io` and `report io`. Bytes and calls are exact."""

import os

import pytest
from mpi_jobs import MPICH

AMOUNTS = ("Bytes Read", "Bytes Written", "Calls")


def sums(run, name, function=None):
    """Bytes read, bytes written and calls of a file, which is named from the run's folder."""
    path = name if name.startswith("[") else os.path.join(run.folder, name)
    rows = [row for row in run.rows if row["File"] == path
            and (function is None or function in row["Function"])]
    return tuple(sum(int(row[title]) for row in rows) for title in AMOUNTS)


def collect(sonde, program, *arguments, **options):
    run = sonde.collect(program, *arguments, analysis="io", **options)
    run.folder = os.path.realpath(sonde.cwd)
    run.rows = run.report("io")
    return run


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "fortified-without-perf"])
def files(request, module_sonde, build):
    flags = ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"] if request.param else []
    program = build("io_files.c", "-O2", "-g", "-pthread", *flags)
    return collect(module_sonde, program, deny_perf=request.param)


def test_descriptors(files):
    assert sums(files, "plain") == (910, 1260, 11)
    assert sums(files, "copy") == (0, 705, 5)


def test_stdio_is_counted_for_the_programs_own_function(files):
    assert sums(files, "text", "write_text")[:2] == (0, 40000)
    assert sums(files, "text", "read_text")[:2] == (40000, 0)


@pytest.mark.parametrize("name, written", [
    ("wide", 9), ("reopened", 4), ("piped", 77), ("left_open", 15),
    ("first", 19), ("second", 12), ("renamed", 0), ('folder/odd,"name', 32), ("errno", 1),
    ("shared", 12000), ("inherited", 4321), ("/dev/zero", 5000 << 20),
])
def test_bytes_written(files, name, written):
    assert sums(files, name)[:2] == (0, written)


def test_pipes_sockets_and_terminals(files):
    assert sums(files, "[socket]")[:2] == (64, 64)
    assert sums(files, "[pipe]")[1] == 77
    assert sums(files, "[standard input]")[0] == 77
    assert sums(files, "[standard output]")[1] == len(files.stdout)
    terminals = [row for row in files.rows if row["Kind"] == "Terminal"]
    assert sum(int(row["Bytes Written"]) for row in terminals) == int(files.truth["terminal"])


def test_calls_in_signal_handlers(files):
    assert sums(files, "handler")[1] == int(files.truth["handled"])
    assert sums(files, "/dev/null") == (0, 1000000, 200001)


def test_raw_system_calls_show_against_the_kernels_total(files):
    io = files.summary()["io"]
    assert io["bytes_written"] == sum(int(row["Bytes Written"]) for row in files.rows)
    if not os.path.exists("/proc/self/io"):
        pytest.skip("this kernel does not count the bytes of a process")
    assert io["unseen_bytes_written"] == 123456


def test_filters_and_groups(files):
    rows = files.report("io", "--filter", "file=shared", "--group-by", "thread")
    assert sorted(int(row["Bytes Written"]) for row in rows) == [0, 3000, 3000, 3000, 3000]


def test_short_bursts_of_sibling_functions(sonde, build):
    """The budget for copies of the stack covers these calls, however late the collector is."""
    run = collect(sonde, build("io_siblings.c"))
    assert sums(run, "bursts", "first") == (0, 120 * 4096, 120)
    assert sums(run, "bursts", "second") == (0, 60 * 4096, 60)


def test_cxx_streams(sonde, build, deny_perf):
    run = collect(sonde, build("io_streams.cpp"), deny_perf=deny_perf)
    size = os.path.getsize(sonde.cwd / "lines")
    assert sums(run, "lines", "save")[:2] == (0, size)
    assert sums(run, "lines", "load")[:2] == (size, 0)
    assert sums(run, "[standard output]")[1] == len(run.stdout)


def test_fortran_units(sonde, build, deny_perf):
    run = collect(sonde, build("io_units.f90"), deny_perf=deny_perf)
    assert sums(run, "formatted")[:2] == (420000, 420000)
    assert sums(run, "unformatted")[:2] == (160080, 160080)
    assert sums(run, "records")[:2] == (0, 8080)
    assert sums(run, "formatted", "save_both")[1] == 420000
    assert sums(run, "formatted", "load_both")[0] == 420000


def test_time_is_that_of_the_call(files):
    """The call lasts its timeout of 0.1 s, less a tick, and no longer than its caller measured."""
    (row,) = [row for row in files.rows if row["Function"] == "time_out"]
    assert 0.08 <= float(row["Time"]) <= 1.1 * float(files.truth["waited"])


def test_a_result_without_io_says_so(sonde):
    run = sonde.collect("true")
    report = sonde.run("report", "io", "-r", run.directory)
    assert "sonde collect io" in report.stdout + report.stderr
    assert "io" not in run.summary()


def test_ranks_of_a_job(sonde, build):
    run = MPICH.collect(sonde, 2, MPICH.build(build, "io_ranks.c"), analysis="io")
    for name, unit in ("parts", 1000), ("log", 10):
        rows = run.report("io", "--group-by", "rank", "--filter", f"file={name}")
        assert {row["Rank"]: int(row["Bytes Written"]) for row in rows} == \
            {"0": unit, "1": 2 * unit}
