"""The compilers' own records: found, saved in the result, and set aside when they are not sound."""
import os
import pathlib

import pytest

SAVE = "-fsave-optimization-record"
SOURCES = {"c": """#include <time.h>
__attribute__((noinline)) void scale(int n, double *restrict a, double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * 0.5 + 1;
}
__attribute__((noinline)) void carry(int n, double *a) {
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] * 0.5 + 1;
}
double a[4000], b[4000];
volatile int n = 4000;
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 20)
        for (int i = 0; i < 99; i++)
            scale(n, a, b);
    while (clock() < CLOCKS_PER_SEC / 10)
        for (int i = 0; i < 99; i++)
            carry(n, a);
}
""", "f90": """subroutine scale(n, a, b)
  real(8) :: a(n), b(n)
  do i = 1, n; a(i) = b(i) * 0.5 + 1; end do
end
subroutine carry(n, a)
  real(8) :: a(n)
  do i = 2, n; a(i) = a(i - 1) * 0.5 + 1; end do
end
program main
  real(8) :: a(4000) = 0, b(4000) = 0
  integer, volatile :: n = 4000
  real :: t = 0
  do while (t < 0.1)
    do i = 1, 99
      if (t < 0.05) call scale(n, a, b)
      if (t >= 0.05) call carry(n, a)
    end do
    call cpu_time(t)
  end do
end
"""}


def compile_kernels(sonde, compiler, *flags, target=None):
    source = sonde.cwd / ("k.f90" if compiler == "gfortran" else "k.c")
    if not source.exists():
        source.write_text(SOURCES[source.suffix[1:]])
    command = [compiler, "-O3", "-g", "-fno-inline", *flags, source.name]
    if target:
        sonde.execute("mkdir", "-p", pathlib.Path(target).parent)
        sonde.execute(*command, "-c", "-o", target)
        command = [compiler, target]
    sonde.execute(*command, "-o", "program")


def collect(sonde):
    return sonde.collect(sonde.cwd / "program")


def kernels(run):
    rows = [row for row in run.report("survey") if not row["Version"]]
    return [next(row for row in rows if row["Function"].startswith(name))
            for name in ("scale", "carry")]


def said(run):
    done = run.sonde.run("report", "survey", "-r", run.directory)
    return " ".join((done.stdout + done.stderr).split())


def assert_read(run, has_gain, has_reason=True):
    scale, carry = kernels(run)
    assert scale["Vector ISA"] and not carry["Vector ISA"]
    assert (1 < float(scale["Compiler Estimated Gain"] or 0) <= 4) == has_gain
    assert carry["Reason Source"] == ("compiler" if has_reason else "inferred")
    assert "set aside" not in said(run)


def assert_warned(run, *words):
    text = said(run)
    assert all(word in text for word in (*words, "again")), text
    scale, carry = kernels(run)
    assert carry["Reason Source"] == "inferred" and not scale["Compiler Estimated Gain"]


@pytest.mark.parametrize("compiler, flag, target, has_gain", [
    ("gcc", SAVE, None, True),
    ("gcc", SAVE, "deep/down/k.o", True),
    ("gfortran", SAVE, None, True),
    ("gcc", "-fopt-info-vec-all=my notes", None, False),
    ("gcc", "-fopt-info-vec-all-internals=notes.txt", None, True),
    ("clang", SAVE, None, False),
    ("clang", SAVE, "CMakeFiles/program.dir/k.c.o", False),
])
def test_records_are_found(sonde, compiler, flag, target, has_gain):
    compile_kernels(sonde, compiler, flag, target=target)
    # Without its internals, gcc's text has only noise about this loop.
    assert_read(collect(sonde), has_gain, has_reason="-all=" not in flag)


def test_search_directory_afterwards(sonde):
    compile_kernels(sonde, "clang", SAVE, target="far/away/k.o")
    run = collect(sonde)
    assert_read(run, False, has_reason=False)
    sonde.run("finalize", "-r", run.directory, "--search-dir", "far")
    assert_read(run, False)


@pytest.mark.parametrize("compiler, name", [("gcc", "program-k.c.opt-record.json.gz"),
                                            ("clang", "k.opt.yaml")])
def test_unsound_records_are_set_aside(sonde, compiler, name):
    compile_kernels(sonde, compiler, SAVE)
    run = collect(sonde)
    record = sonde.cwd / name
    whole = record.read_bytes()
    for content, is_old, words in [(whole[:-3], False, "cut short"),
                                   (b"something else\n", False, "not an optimization record"),
                                   (whole, True, "older than")]:
        record.write_bytes(content)
        if is_old:
            os.utime(record, (1, 1))
        sonde.run("finalize", "-r", run.directory)
        assert_warned(run, name, words)


@pytest.mark.parametrize("earlier, words", [("gcc", "earlier build"),
                                            ("clang", "another compiler")])
def test_record_of_another_build(sonde, earlier, words):
    compile_kernels(sonde, earlier, SAVE)
    compile_kernels(sonde, "gcc", "-O1")
    assert_warned(collect(sonde), words)


def test_record_that_contradicts_the_code(sonde):
    compile_kernels(sonde, "clang", SAVE)
    compile_kernels(sonde, "clang", "-fno-vectorize", "-fno-slp-vectorize")
    run = collect(sonde)
    assert_warned(run, "k.opt.yaml", "another build")
    assert not kernels(run)[0]["Vector ISA"]
