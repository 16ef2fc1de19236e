"""`collect memory-consumption` and `report allocations`.

No assertion rests on chance. A run of blocks from one place is right to within a window at each
end, and a window is at most 1 MiB; every sampled total here is above 50 MiB.
"""

import pytest

from mpi_jobs import OPEN_MPI

MIB = 1 << 20
ANALYSIS = "memory-consumption"
FAMILY = 1 + 10 + 100 + 1024 + 10_000 + 100_000 + 1_000_000 + 3 + 30 + 300
FORMS = 1111 + 64 + 640 + 6400 + 6_400_000
PEAK = 5000 * MIB // 16


def amounts(run, *options):
    """By function: the bytes allocated, at the peak and at exit."""
    return {row["Function"]: tuple(int(row[title]) for title in
                                   ("Allocated Bytes", "Bytes At Peak", "Bytes At Exit"))
            for row in run.report("allocations", *options)}


def about(byte_count):
    return pytest.approx(byte_count, rel=0.05)


@pytest.fixture(scope="module")
def program(build):
    return build("allocations.c", "-pthread", "-fno-builtin", "-Wno-unused-result")


@pytest.fixture(scope="module")
def run(module_sonde, program):
    return module_sonde.collect(program, "plain", analysis=ANALYSIS)


def test_few_blocks_are_exact_and_charged_to_the_program(run):
    found = amounts(run)
    assert found["family"] == (FAMILY, 0, 0)
    assert found["duplicates"] == (6, 6, 6)
    assert found["fails_to_grow"] == (MIB, MIB, MIB)
    assert found["makes_the_peak"] == (PEAK, PEAK, 0)
    assert next(iter(found)) == "makes_the_peak"
    assert list(amounts(run, "--filter", "function=duplicates")) == ["duplicates"]


def test_mappings_are_cut_and_moved(run):
    found = amounts(run)
    assert found["maps"] == (8 * MIB, 4 * MIB, 4 * MIB)
    assert found["remaps"] == (4 * MIB, 3 * MIB, 3 * MIB)


def test_frequent_blocks_are_estimated_and_say_so(run):
    found = amounts(run)
    assert found["churns"] == (about(run.truth["churns"]), 0, 0)
    assert found["leaks"] == (about(60e6), 0, about(60e6))
    errors = {row["Function"]: row["Allocated Error"] for row in run.report("allocations")}
    assert errors["family"] == "" and int(errors["churns"]) > 0


def test_the_summary_has_sums_footprint_and_advice(run):
    summary = run.summary()
    sums = summary["allocations"]
    assert sums["peak_bytes"] == pytest.approx(PEAK + 8 * MIB, abs=MIB / 8)
    assert sums["peak_resident_bytes"] >= 48 * MIB
    assert any("leaks leaves many blocks" in item["finding"] for item in summary["advice"])


def test_the_knob_makes_all_blocks_exact(sonde, build):
    program = build("allocations.f90", "-fno-inline")
    for options, steps in (((), about(76.8e6)),
                           (("--knob", "mem-object-size-min-thres=256"), 76_800_000)):
        found = {name.split("::")[-1]: row for name, row in
                 amounts(sonde.collect(program, analysis=ANALYSIS, options=options)).items()}
        assert found["make_field"] == (4_000_000,) * 3
        assert (found["step"][0], found["step"][2]) == (steps, 0)


@pytest.mark.parametrize("analysis", [ANALYSIS, "io", "hotspots"])
def test_the_knob_says_where_it_has_no_effect(sonde, analysis):
    run = sonde.collect("true", analysis=analysis, options=("-k", "mem-object-size-min-thres=256"))
    assert (f"has no effect on {analysis}" in run.stderr) == (analysis != ANALYSIS)


@pytest.mark.parametrize("flags", [(), ("-static-libstdc++",),
                                   ("-Wl,--no-as-needed", "-ltbbmalloc_proxy"),
                                   ("-fsanitize=address",)], ids=str)
def test_new_is_counted_once_with_any_allocator(sonde, build, flags):
    arguments = ["never fail"] if "-fsanitize=address" in flags else []
    found = amounts(sonde.collect(build("allocations.cpp", "-std=c++17", *flags), *arguments,
                                  analysis=ANALYSIS))
    assert (found["forms"][0], found["forms"][2]) == (FORMS, 0)
    assert (found["fills_a_list"][0], found["fills_a_list"][2]) == (about(76.8e6), 0)


def test_blocks_pass_between_threads(sonde, build, program, deny_perf):
    library = build("locking_malloc.c", "-shared", "-fPIC", name="liblocking.so")
    # It comes after Sonde's libraries, as a user's preload does, but stays out of the collector.
    script = f'LD_PRELOAD="$LD_PRELOAD {library}" exec "$@"'
    launcher = [] if deny_perf else ["sh", "-c", script, "sh"]
    found = amounts(sonde.collect(*launcher, program, "threads", analysis=ANALYSIS,
                                  deny_perf=deny_perf))
    allocated, at_peak, at_exit = found["trades"]
    assert (allocated, at_exit) == (3 * 20_000 * 70_000, 0)
    assert at_peak <= 4 * 70_000
    assert found["family"][0] == FAMILY


def test_fork_exec_and_kill(sonde, program):
    found = amounts(sonde.collect(program, "processes", analysis=ANALYSIS))
    assert found["run_processes"] == (MIB,) * 3
    assert found["in_the_child"] == (2 * MIB,) * 3
    assert found["before_the_kill"] == (3 * MIB,) * 3


def test_a_library_keeps_its_own_new(sonde, build):
    library = build("own_new_plugin.cpp", "-shared", "-fPIC", name="libown.so")
    host = build("plugin_host.c", "-ldl")
    assert sonde.collect(host, library, analysis=ANALYSIS).truth["uses_its_own"] == 1


def test_each_rank_has_its_own_peak(sonde, program):
    run = OPEN_MPI.collect(sonde, 2, program, "processes", analysis=ANALYSIS)
    rows = run.report("allocations", "--group-by", "rank,function")
    assert sorted((row["Rank"], int(row["Bytes At Peak"])) for row in rows
                  if row["Function"] == "in_the_child") == [("0", 2 * MIB), ("1", 2 * MIB)]
