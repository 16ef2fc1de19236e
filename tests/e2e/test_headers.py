"""sonde.h and the Fortran module, however they are compiled and linked.

Most tests name echo_runtime.c as the runtime, to see exactly which calls arrive.
"""

import pytest

import harness

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror"]
STRICT_LINK = [*STRICT, "-Wl,--fatal-warnings"]
CALLS = ["thread(first)", "pause", "resume", "frame", "begin(outer)", "begin(inner)",
         "begin(innermost)", "end", "end", "end", "frame_end", "mark(done)"]
KEPT = ["errno kept"]
STANDARDS = [(compiler, standard) for compiler in ("gcc", "clang")
             for standard in ("c89", "c99", "c11", "c17")]
STANDARDS += [(compiler, standard) for compiler in ("g++", "clang++")
              for standard in ("c++11", "c++14", "c++17", "c++20")]


@pytest.fixture
def echo(sonde, build):
    runtime = build("echo_runtime.c", "-shared", "-fPIC", name="libecho.so")
    return lambda program: sonde.execute(
        program, env={"SONDE_RUNTIME": runtime}).stdout.splitlines()


def build_calls(build, *flags, compiler="gcc"):
    return build("header_calls.c", "header_part.c", *STRICT_LINK, *flags, compiler=compiler)


def build_fortran(build, source, *flags):
    return build(build.include / "sonde.f90", source, "-std=f2003", *STRICT_LINK, *flags,
                 name=source.removesuffix(".f90"))


def task_counts(run):
    return {row["Task Path"]: int(row["Task Count"])
            for row in run.report("tasks", "--group-by", "task-path")}


@pytest.mark.parametrize("compiler, standard", STANDARDS)
def test_each_standard_compiles_without_warnings(build, echo, compiler, standard):
    # clang++ warns of being given a .c file.
    flags = [f"-std={standard}", *(["-Wno-deprecated"] if compiler == "clang++" else [])]
    assert echo(build_calls(build, *flags, compiler=compiler)) == CALLS + KEPT
    assert echo(build_calls(build, *flags, "-DSONDE_DISABLE", compiler=compiler)) == KEPT


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
class TestLinking:
    @pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-pie", "-no-pie")], ids=" ".join)
    def test_dynamic_program(self, build, echo, compiler, linker, flags):
        program = build_calls(build, f"-fuse-ld={linker}", *flags, compiler=compiler)
        assert echo(program) == CALLS + KEPT

    def test_library(self, build, echo, compiler, linker):
        flags = [f"-fuse-ld={linker}", *STRICT_LINK]
        library = build("header_part.c", "-shared", "-fPIC", "-Wl,-z,defs", *flags,
                        compiler=compiler, name="libpart.so")
        assert echo(build("header_calls.c", library, *flags, compiler=compiler)) == CALLS + KEPT

    def test_static_program_is_not_annotated(self, build, echo, compiler, linker):
        assert echo(build_calls(build, f"-fuse-ld={linker}", "-static", compiler=compiler)) == KEPT


@pytest.mark.parametrize("flag", ["-O0", "-flto", "-fcommon", "-fvisibility=hidden"])
def test_other_flags(build, echo, flag):
    assert echo(build_calls(build, flag)) == CALLS + KEPT


def test_disabled_calls_leave_nothing_in_the_program(build):
    assert b"SONDE_RUNTIME" in build_calls(build).read_bytes()
    assert b"SONDE_RUNTIME" not in build_calls(build, "-DSONDE_DISABLE").read_bytes()


@pytest.mark.parametrize("runtime", [None, "", "/no/such/library.so", "libm.so.6"])
def test_calls_do_nothing_without_a_runtime(sonde, build, runtime):
    for program, output in [(build_calls(build), "errno kept\n"),
                            (build_fortran(build, "module_calls.f90"), "")]:
        done = sonde.execute(program, env={"SONDE_RUNTIME": runtime})
        assert (done.stdout, done.stderr) == (output, "")
    assert not list(sonde.cwd.iterdir())


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_guards_end_their_tasks_as_an_exception_passes(build, echo, compiler):
    assert echo(build("header_guards.cpp", *STRICT, compiler=compiler)) == [
        "pause", "resume", "begin( algorithm)", "begin(thrower)", "end", "end", "pause",
        "mark(caught)"]


@pytest.mark.parametrize("sampler", ["auto", "perf", "timer"])
def test_program_and_library_reach_the_collector(sonde, build, sampler):
    library = build("header_part.c", "-shared", "-fPIC", name="libpart.so")
    run = sonde.collect(build("header_calls.c", library, "-fno-pie", "-no-pie"),
                        options=["--sampler", sampler])
    assert run.stdout.splitlines() == KEPT
    assert task_counts(run) == {"outer": 1, "outer/inner": 1, "outer/inner/innermost": 1}
    summary = run.summary()
    assert (summary["frames"], summary["annotation_faults"]) == (1, {})
    assert [mark["label"] for mark in summary["marks"]] == ["done"]


def test_static_programs_run_unannotated_under_sonde(sonde, build):
    for program in build_calls(build, "-static"), build_fortran(build, "module_calls.f90",
                                                                "-static"):
        assert sonde.collect(program).summary()["tasks"] == 0


@pytest.mark.parametrize("flags", [(), ("-O0", "-fcheck=all"), ("-fdefault-integer-8",),
                                   ("-fno-automatic",), ("-fno-pie", "-no-pie")], ids=" ".join)
def test_fortran_makes_the_same_calls_and_trims_names(build, echo, flags):
    assert echo(build_fortran(build, "module_calls.f90", *flags)) == [
        *CALLS, "mark()", "mark( two words)", f"mark({'x' * 1025})"]


@pytest.mark.parametrize("sampler", ["auto", "perf"])
def test_fortran_tasks_under_openmp(sonde, build, sampler):
    run = sonde.collect(build_fortran(build, "module_threads.f90", "-fopenmp"),
                        options=["--sampler", sampler, "-k", "sampling-interval=0.25"],
                        env={"OMP_WAIT_POLICY": "passive"})
    assert task_counts(run) == {f"part{number}": 500 for number in (1, 2, 3, 4)}
    summary = run.summary()
    assert summary["annotation_faults"] == {}
    rows = [row for row in run.report("hotspots", "--group-by", "task,thread")
            if row["Task"] in run.truth]
    assert sorted((row["Task"], row["Thread"]) for row in rows) == [
        (name, name) for name in sorted(run.truth)]
    sampled_s = sum(float(row["CPU Time"]) for row in rows)
    for row in rows:
        share = run.truth[row["Task"]] / sum(run.truth.values())
        assert float(row["CPU Time"]) / sampled_s == pytest.approx(
            share, abs=harness.share_tolerance(share, summary["samples"]))
