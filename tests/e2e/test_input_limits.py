"""Just past each limit of docs/input-limits.md that no other file tests, there is a refusal."""

import ctypes
import os

import pytest

import perf_file as made
from harness import Run


def refusal(sonde, *arguments):
    done = sonde.run(*arguments, check=False)
    assert done.returncode in (1, 2) and done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize("start, size, options, message", [
    (b"a;b 1\n", 2**40 + 1, (), "past the limit of 1024 GB"),
    ("a;b 1\n".encode("utf-16"), 2**30 + 2, (), "past the limit of 1024 MB for UTF-16"),
    (b"gmon", 2**31 + 1, ("--program", "/bin/true"), "past the limit of 2048 MB"),
], ids=["any", "utf-16", "gmon"])
def test_a_huge_file_is_refused_unread(sonde, start, size, options, message):
    path = sonde.cwd / "in"
    path.write_bytes(start)
    os.truncate(path, size)
    try:
        assert message in refusal(sonde, "import", "in", *options)
    finally:
        path.unlink()


def test_an_endless_line_is_refused(sonde):
    (sonde.cwd / "in").write_bytes(b"a;b 1\n" + b"a" * (2**26 - 1) + b" 1\n")
    assert "line 2 (offset 6) is past the limit of 64 MB" in refusal(sonde, "import", "in")
    (sonde.cwd / "in").unlink()


def test_a_perf_data_may_not_unpack_without_bound(sonde):
    zstd = ctypes.CDLL("libzstd.so.1")
    content, room = made.lost(0) * 200000, ctypes.create_string_buffer(60000)
    size = zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), content,
                              ctypes.c_size_t(len(content)), 3)
    (sonde.cwd / "in").write_bytes(made.as_file([made.record(81, room[:size])]))
    assert "more than 16 records for each byte" in refusal(sonde, "import", "in")


def test_filters_are_counted(sonde):
    (sonde.cwd / "in").write_text("main;solve 1000\n")
    run = Run(sonde, sonde.cwd / "r", sonde.run("import", "in", "-r", "r"))
    filters = ["--filter=function=solve"] * 10000
    assert run.report("hotspots", *filters)[0]["Function"] == "solve"
    assert "at most 10000 filters" in refusal(sonde, "report", "hotspots", "-r", "r", *filters,
                                              filters[0])
