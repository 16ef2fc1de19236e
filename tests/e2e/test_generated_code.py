"""Names for generated code, and the libraries that have ITT calls compiled in."""

from pathlib import Path

import pytest

from task_checks import FAST, about, column, counts


def test_a_perf_map_names_generated_code(sonde, build, deny_perf):
    run = sonde.collect(build("generated.c"), deny_perf=deny_perf)
    Path(f"/tmp/perf-{run.truth['pid']:.0f}.map").unlink()
    for _ in ("as collected", "finalized again, without the map"):
        own = column(run.report("hotspots"), "Function")
        assert own.pop("first") == about(run, run.truth["first"])
        assert own.pop("JS:*second app.js:3") == about(run, run.truth["second"])
        assert "replaced" not in own
        assert sum(own.values()) == about(run, run.truth["nameless"], 4)
        sonde.run("finalize", "-r", run.directory)


@pytest.mark.real_program
def test_onetbb_shows_its_algorithms(sonde, build, deny_perf):
    run = sonde.collect(build("tbb_loops.cpp", "-ltbb"), deny_perf=deny_perf)
    pairs = {(row["Task"], row["Function"])
             for row in run.report("hotspots", "--group-by", "task-function")
             if row["Function"] in ("in_for", "in_invoke")}
    assert pairs == {("tbb_parallel_for", "in_for"), ("tbb_parallel_invoke", "in_invoke")}
    # The program may exit before a worker has ended its last task.
    assert run.summary()["annotation_faults"].keys() <= {"never_ended"}


@pytest.mark.real_program
def test_onednn_shows_its_primitives_and_kernels(sonde, build, deny_perf):
    run = sonde.collect(build("dnnl_products.c", "-ldnnl"), options=FAST, deny_perf=deny_perf,
                        env={"OMP_NUM_THREADS": 1})
    assert counts(run) == {"matmul": run.truth["calls"]}
    assert column(run.report("tasks"), "Task")["matmul"] == about(run, run.truth["spent"], 4)
    hottest = run.report("hotspots", "--filter", "task=matmul")[0]
    assert hottest["Function"].startswith("jit_") and "libdnnl" not in hottest["Module"]
    assert "sonde report assembly" not in run.stdout + run.stderr


@pytest.mark.real_program
def test_llvms_openmp_is_unharmed_and_its_regions_are_not_frames(sonde, build, deny_perf):
    run = sonde.collect(build("openmp_frames.c", "-fopenmp=libomp", compiler="clang"),
                        deny_perf=deny_perf)
    assert run.truth["shares"] == 20 and counts(run) == {"share": 20}
    assert sorted(int(row["Frame"]) for row in run.report("frames")) == [1, 2, 3, 4, 5]
    assert run.summary()["annotation_faults"] == {}
