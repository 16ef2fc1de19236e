"""Time goes to the right caller, thread and process, and adds up to the kernel's total."""

import pytest

from stack_checks import FINE, assert_called_through, assert_times_match, attributed, seconds_in

THREE_POINTS = 0.03


@pytest.fixture(scope="module")
def split(module_sonde, build, deny_perf):
    return module_sonde.collect(build("split.c"), options=FINE, deny_perf=deny_perf)


@pytest.mark.parametrize("function", [
    "heavy_caller", "light_caller", "inlined_helper", "kernel_bound", "main"])
def test_each_caller_gets_its_measured_share(split, function):
    assert split.total(function) == pytest.approx(
        split.truth[function], abs=THREE_POINTS * split.truth["main"])


def test_an_inlined_function_has_its_own_row_unless_inlining_is_off(split):
    inlined = split.self_time("inlined_helper")
    assert inlined == pytest.approx(
        split.truth["inlined_helper"], abs=THREE_POINTS * split.truth["main"])
    rows = {row["Function"]: row for row in split.report("hotspots", "--inline-mode", "off")}
    assert "inlined_helper" not in rows
    assert float(rows["inlining_host"]["CPU Time"]) == pytest.approx(
        inlined + split.self_time("inlining_host"), abs=1e-5)


def test_nearly_all_time_is_attributed(split):
    assert attributed(split.folded()) == pytest.approx(split.truth["main"], rel=0.03)


def test_under_perf_alone_kernel_time_is_a_visible_row(sonde, build):
    split = sonde.collect(build("split.c"), options=[*FINE, "--sampler", "perf"])
    assert split.self_time("[unattributed]") == pytest.approx(
        split.truth["kernel_bound"], abs=THREE_POINTS * split.truth["main"])
    assert "[unattributed]" in split.stderr


def test_rows_add_up_to_the_kernels_total(split):
    summary = split.summary()
    assert summary["cpu_s"] == pytest.approx(split.truth["main"], rel=0.01)
    rows = split.report("hotspots")
    # Samples are never scaled, so they may also come to a little more than the kernel's total.
    assert sum(float(row["CPU Time"]) for row in rows) == pytest.approx(
        max(summary["cpu_s"], attributed(split.folded())), rel=1e-3)
    assert summary["quality"]["attributed_cpu_fraction"] == pytest.approx(
        attributed(split.folded()) / summary["cpu_s"], abs=1e-3)


def test_each_thread_keeps_its_own_work(sonde, build, deny_perf):
    run = sonde.collect(build("family.c", "-pthread"), "threads", options=FINE,
                        deny_perf=deny_perf)
    stacks = run.folded()
    assert_times_match(run, ["parent_work", "first_work", "second_work"])
    assert_called_through(stacks, "first_thread", "first_work", strangers=["main"])
    assert_called_through(stacks, "second_thread", "second_work", strangers=["first_thread"])
    assert run.summary()["threads"] == 3
    rows = run.report("hotspots", "--group-by", "thread,function")
    for function, name in [("parent_work", "family"), ("first_work", "first"),
                           ("second_work", "second")]:
        [thread] = [row["Thread"] for row in rows if row["Function"] == function]
        assert name in thread


@pytest.mark.parametrize("mode", ["fork", "vfork", "posix_spawn", "exec"])
def test_children_and_new_images_are_profiled(sonde, build, deny_perf, mode):
    run = sonde.collect(build("family.c", "-pthread"), mode, options=FINE,
                        deny_perf=deny_perf)
    stacks = run.folded()
    assert_times_match(run, ["parent_work", "child_work"])
    assert_called_through(stacks, "main", "parent_work")
    assert_called_through(stacks, "main", "child_work")
    assert run.summary()["cpu_s"] == pytest.approx(sum(run.truth.values()), rel=0.1)


@pytest.mark.parametrize("mode", ["fork", "vfork", "posix_spawn"])
def test_no_follow_child_leaves_out_a_childs_samples_and_its_time(sonde, build, deny_perf, mode):
    run = sonde.collect(build("family.c", "-pthread"), mode, options=[*FINE, "--no-follow-child"],
                        deny_perf=deny_perf)
    assert_times_match(run, ["parent_work"])
    assert seconds_in(run.folded(), "child_work") == 0
    assert run.summary()["cpu_s"] < run.truth["parent_work"] + run.truth["child_work"] / 4


@pytest.mark.parametrize("mode", ["threads", "exec"])
def test_no_follow_child_keeps_all_of_the_launched_process(sonde, build, deny_perf, mode):
    run = sonde.collect(build("family.c", "-pthread"), mode, options=[*FINE, "--no-follow-child"],
                        deny_perf=deny_perf)
    assert len(run.truth) > 1
    assert_times_match(run, run.truth)


def test_wait_children_profiles_an_orphan(sonde, build, deny_perf):
    run = sonde.collect(build("family.c", "-pthread"), "orphan", options=[*FINE, "--wait-children"],
                        deny_perf=deny_perf)
    assert_times_match(run, ["parent_work", "child_work"])
    assert run.summary()["cpu_s"] == pytest.approx(sum(run.truth.values()), rel=0.1)


def test_collection_otherwise_ends_with_the_launched_process(sonde, build):
    run = sonde.collect(build("family.c", "-pthread"), "orphan", "result1/result.db", options=FINE)
    assert "child_work" in run.truth, "the orphan must be left to finish"
    assert seconds_in(run.folded(), "child_work") == 0
