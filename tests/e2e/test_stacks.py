"""Stacks are whole, or marked as incomplete. No caller is ever invented."""

from pathlib import Path

import pytest

from stack_checks import (FINE, INCOMPLETE, assert_called_through, assert_times_match,
                          assert_within_three_points, attributed, containing, seconds_in)

OPENBLAS = Path("/usr/lib/x86_64-linux-gnu/openblas-serial")

# Every way from `main` to `leaf` in deep.c.
DEEP_CHAINS = [
    ("main", "via_recursion", *["recurse"] * 2001, "leaf"),
    ("main", "via_big_frame_a", "big_frame", "leaf"),
    ("main", "via_big_frame_b", "big_frame", "leaf"),
    ("main", "via_alloca", "leaf"),
    ("main", "via_libc", "compare", "leaf"),
    ("main", "via_signal", "handler", "leaf"),
]


@pytest.fixture(scope="module")
def deep(module_sonde, build, deny_perf):
    run = module_sonde.collect(build("deep.c"), deny_perf=deny_perf)
    return run, run.folded()


def test_every_way_to_a_deep_leaf_gets_its_time(deep):
    run, stacks = deep
    assert_within_three_points(stacks, run.truth, run.truth)
    assert attributed(stacks) == pytest.approx(run.summary()["cpu_s"], rel=0.03)
    assert attributed(stacks) == pytest.approx(sum(run.truth.values()), rel=0.03)


def assert_whole_or_marked(stacks):
    functions = {function for chain in DEEP_CHAINS for function in chain}
    for stack in containing(stacks, "leaf"):
        known = tuple(frame for frame in stack if frame in functions)
        if stack[0] == INCOMPLETE:
            assert any(known == chain[-len(known):] for chain in DEEP_CHAINS), stack
        else:
            assert known in DEEP_CHAINS, stack


def test_deep_stacks_are_whole(deep):
    run, stacks = deep
    assert_whole_or_marked(stacks)
    assert seconds_in(stacks, INCOMPLETE) <= 0.001 * attributed(stacks)
    assert run.summary()["quality"]["complete_stack_fraction"] >= 0.999


def test_under_perf_alone_a_deep_stack_is_marked_and_counted(sonde, build):
    run = sonde.collect(build("deep.c"), options=[*FINE, "--sampler", "perf"])
    stacks = run.folded()
    assert_whole_or_marked(stacks)
    assert_within_three_points(stacks, {"leaf": sum(run.truth.values())}, ["leaf"])
    assert_within_three_points(stacks, run.truth, ["via_alloca", "via_libc", "via_signal"])
    assert all(stack[0] == INCOMPLETE
               for stack in containing(containing(stacks, "big_frame"), "leaf"))
    assert run.summary()["quality"]["complete_stack_fraction"] == pytest.approx(
        1 - seconds_in(stacks, INCOMPLETE) / attributed(stacks), abs=1e-3)


def collect_edge(sonde, build, mode, *flags, deny_perf=False):
    program = build("edges.c", "-fno-builtin", "-fno-ipa-cp", *flags)
    run = sonde.collect(program, mode, options=FINE, deny_perf=deny_perf)
    return run, run.folded()


def assert_all_beneath(run, function):
    """Of the time in which the function surely ran, however the rest is split between the start of
    the process and its exit. Those run code that has no unwind data. Returns the stacks."""
    work_s = run.truth["elapsed"]
    rest_s = run.summary()["elapsed_s"] - work_s
    stacks = run.folded("--time-filter", f"{rest_s + 0.001:.6f}:{work_s - 0.001:.6f}")
    stacks.pop(("[unattributed]",), None)
    assert containing(stacks, function) == stacks
    assert_called_through(stacks, "main", function)
    return stacks


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
    "-fuse-ld=bfd -no-pie", "-fuse-ld=bfd -Wl,-z,now", "-fuse-ld=bfd -Wl,-z,ibtplt",
    "-fuse-ld=lld -Wl,-z,retpolineplt",
])
def test_plt_stubs_have_whole_stacks(sonde, build, flags):
    run, _ = collect_edge(sonde, build, "plt", *flags.split())
    assert any("via_plt" in stack[:-1] for stack in assert_all_beneath(run, "via_plt"))


@pytest.mark.parametrize("bits, denied", [("-m64", False), ("-m64", True), ("-m32", False)])
def test_the_vdso_has_whole_stacks(sonde, build, bits, denied):
    run, _ = collect_edge(sonde, build, "vdso", bits, deny_perf=denied)
    modules = run.report("hotspots", "--group-by", "module")
    assert any("vdso" in row["Module"] and float(row["CPU Time"]) > 0 for row in modules)
    assert_all_beneath(run, "via_vdso")


@pytest.mark.parametrize("flags", ["-m64", "-fno-omit-frame-pointer", "-m32"])
def test_prologues_and_epilogues_have_whole_stacks(sonde, build, flags):
    _, stacks = collect_edge(sonde, build, "prologue", flags)
    assert_called_through(stacks, "main", "via_prologue", "saves_registers")


@pytest.mark.parametrize("flags", ["-m64", "-static", "-m32"])
def test_a_signal_handler_leads_back_to_what_it_interrupted(sonde, build, flags):
    _, stacks = collect_edge(sonde, build, "signal", flags)
    assert_called_through(stacks, "main", "via_signal", "interrupted", "handler", "in_handler")


def test_a_handler_on_an_alternate_stack_is_whole(sonde, build, deny_perf):
    _, stacks = collect_edge(sonde, build, "alternate_stack", deny_perf=deny_perf)
    assert_called_through(stacks, "main", "via_signal", "interrupted", "handler", "in_handler")


def test_assembly_without_unwind_data_gets_no_invented_caller(sonde, build, deny_perf):
    run = sonde.collect(build("bare_assembly.c"), options=FINE,
                        deny_perf=deny_perf)
    stacks = run.folded()
    assert_times_match(run, ["pushing_kernel", "aligning_kernel"])
    for caller, kernel in [("calls_pushing", "pushing_kernel"),
                           ("calls_aligning", "aligning_kernel")]:
        assert_called_through(stacks, "main", caller, kernel, may_be_incomplete=True,
                              strangers=["decoy", "calls_pushing", "calls_aligning"])


def test_openblas_kernels_are_named_and_their_callers_recovered_or_marked(sonde, build):
    program = build("blas.c", OPENBLAS / "libopenblas.so.0", f"-Wl,-rpath,{OPENBLAS}")
    run = sonde.collect(program, options=FINE)
    stacks = run.folded()
    kernels = {stack[-1] for stack in stacks if stack[-1].startswith("dgemm_kernel")}
    assert sum(seconds_in(stacks, kernel) for kernel in kernels) > run.truth["multiply"] / 2
    for kernel in kernels:
        assert_called_through(stacks, "main", "multiply", "dgemm_", kernel, may_be_incomplete=True)


def test_a_fibers_stack_ends_at_its_entry(sonde, build, deny_perf):
    run = sonde.collect(build("fiber.c", "-Wl,-z,now"), options=FINE,
                        deny_perf=deny_perf)
    stacks = run.folded()
    assert_times_match(run, ["fiber_work", "main_work"], 21)
    assert_called_through(stacks, "fiber_entry", "fiber_work", strangers=["main"])
    assert_called_through(stacks, "main", "main_work", strangers=["fiber_entry"])
    for stack in containing(stacks, "fiber_entry"):
        assert stack.index("fiber_entry") <= 1, "only the C library's trampoline may stand above"


def test_libraries_at_one_address_are_told_apart_by_time(sonde, build, deny_perf):
    first = build("reload_plugin.c", "-shared", "-fPIC", name="first.so")
    second = build("reload_plugin.c", "-shared", "-fPIC", "-DWORK=second_plugin_work",
                   "-DFRAME_SIZE=2048", name="second.so")
    run = sonde.collect(build("reload.c", "-fno-ipa-cp"), first, second, options=FINE,
                        deny_perf=deny_perf)
    assert run.truth["reused_addresses"] > 70
    stacks = run.folded()
    assert_times_match(run, ["first_plugin_work", "second_plugin_work"], 40)
    for turn in ["first", "second"]:
        assert_called_through(stacks, "main", f"via_{turn}", "run_plugin", "plugin_entry",
                              f"{turn}_plugin_work", strangers=["via_first", "via_second"])


def test_a_32_bit_program_has_whole_stacks_in_every_thread(sonde, build):
    run = sonde.collect(build("family.c", "-pthread", "-m32"), "threads", options=FINE)
    stacks = run.folded()
    assert_times_match(run, ["parent_work", "first_work", "second_work"])
    assert_called_through(stacks, "main", "parent_work")
    assert_called_through(stacks, "first_thread", "first_work", strangers=["main"])
