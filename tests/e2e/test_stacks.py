"""Stacks are whole, or marked as incomplete. No caller is ever invented."""

from pathlib import Path

import pytest

from stack_checks import (FINE, INCOMPLETE, assert_called_through, assert_times_match, containing,
                          seconds_in)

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
def deep(module_sonde, build):
    run = module_sonde.collect(build("deep.c"), options=FINE)
    return run, run.folded()


def test_a_deep_stack_is_whole_or_marked(deep):
    run, stacks = deep
    functions = {function for chain in DEEP_CHAINS for function in chain}
    assert_times_match(stacks, {"leaf": sum(run.truth.values())}, ["leaf"])
    for stack in containing(stacks, "leaf"):
        known = tuple(frame for frame in stack if frame in functions)
        if stack[0] == INCOMPLETE:
            assert any(known == chain[-len(known):] for chain in DEEP_CHAINS), stack
        else:
            assert known in DEEP_CHAINS, stack


def test_twin_callers_of_a_big_frame_are_not_confused(deep):
    run, stacks = deep
    unknown_caller = {stack: seconds for stack, seconds in containing(stacks, "big_frame").items()
                      if stack[0] == INCOMPLETE}
    twins = ["via_big_frame_a", "via_big_frame_b"]
    recovered = 1 - sum(unknown_caller.values()) / seconds_in(stacks, "big_frame")
    assert_times_match(stacks, {twin: run.truth[twin] * recovered for twin in twins}, twins)


def test_alloca_and_callbacks_from_libc_and_the_kernel_are_whole(deep):
    run, stacks = deep
    assert_times_match(stacks, run.truth, ["via_alloca", "via_libc", "via_signal"])
    for function in ["via_alloca", "compare", "handler"]:
        assert_called_through(stacks, "main", function)


def test_the_summary_counts_incomplete_stacks(deep):
    run, stacks = deep
    sampled = sum(stacks.values()) - seconds_in(stacks, "[unattributed]")
    assert run.summary()["quality"]["complete_stack_fraction"] == pytest.approx(
        1 - seconds_in(stacks, INCOMPLETE) / sampled, abs=1e-3)


def collect_edge(sonde, build, mode, *flags):
    program = build("edges.c", "-fno-builtin", "-fno-ipa-cp", *flags)
    run = sonde.collect(program, mode, options=FINE)
    return run, run.folded()


def assert_all_beneath(stacks, function, leaves):
    """A few samples fall before `main` and after it. All the rest have `main` and `function`."""
    assert leaves, "no sample fell where the test needs it"
    for stack in leaves:
        assert stack[0] != INCOMPLETE, stack
    assert_called_through(stacks, "main", function)
    sampled = sum(stacks.values()) - seconds_in(stacks, "[unattributed]")
    assert seconds_in(stacks, function) > 0.98 * sampled


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
    "-fuse-ld=bfd -no-pie", "-fuse-ld=bfd -Wl,-z,now", "-fuse-ld=bfd -Wl,-z,ibtplt",
    "-fuse-ld=lld -Wl,-z,retpolineplt",
])
def test_plt_stubs_have_whole_stacks(sonde, build, flags):
    _, stacks = collect_edge(sonde, build, "plt", *flags.split())
    callees = [stack for stack in stacks if "via_plt" in stack[:-1] or stack[0] == INCOMPLETE]
    assert_all_beneath(stacks, "via_plt", callees)


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
def test_the_vdso_has_whole_stacks(sonde, build, bits):
    run, stacks = collect_edge(sonde, build, "vdso", bits)
    modules = run.report("hotspots", "--group-by", "module")
    assert any("vdso" in row["Module"] and float(row["CPU Time"]) > 0 for row in modules)
    assert_all_beneath(stacks, "via_vdso", [stack for stack in stacks if "_dl_start" not in stack])


@pytest.mark.parametrize("flags", ["-m64", "-fno-omit-frame-pointer", "-m32"])
def test_prologues_and_epilogues_have_whole_stacks(sonde, build, flags):
    _, stacks = collect_edge(sonde, build, "prologue", flags)
    assert_called_through(stacks, "main", "via_prologue", "saves_registers")


@pytest.mark.parametrize("flags", ["-m64", "-static", "-m32"])
def test_a_signal_handler_leads_back_to_what_it_interrupted(sonde, build, flags):
    _, stacks = collect_edge(sonde, build, "signal", flags)
    assert_called_through(stacks, "main", "via_signal", "interrupted", "handler", "in_handler")


def test_a_handler_on_an_alternate_stack_is_whole_or_marked(sonde, build):
    _, stacks = collect_edge(sonde, build, "alternate_stack")
    assert_called_through(stacks, "main", "via_signal", "interrupted", "handler", "in_handler",
                          may_be_incomplete=True)
    assert all("handler" in stack for stack in containing(stacks, "in_handler"))


def test_assembly_without_unwind_data_gets_no_invented_caller(sonde, build):
    run = sonde.collect(build("bare_assembly.c"), options=FINE)
    stacks = run.folded()
    assert_times_match(stacks, run.truth, ["pushing_kernel", "aligning_kernel"])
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


def test_a_fibers_stack_ends_at_its_entry(sonde, build):
    run = sonde.collect(build("fiber.c"), options=FINE)
    stacks = run.folded()
    assert_times_match(stacks, run.truth, ["fiber_work", "main_work"])
    assert_called_through(stacks, "fiber_entry", "fiber_work", strangers=["main"])
    assert_called_through(stacks, "main", "main_work", strangers=["fiber_entry"])
    for stack in containing(stacks, "fiber_entry"):
        assert stack.index("fiber_entry") <= 1, "only the C library's trampoline may stand above"


def test_libraries_at_one_address_are_told_apart_by_time(sonde, build):
    first = build("reload_plugin.c", "-shared", "-fPIC", name="first.so")
    second = build("reload_plugin.c", "-shared", "-fPIC", "-DWORK=second_plugin_work",
                   "-DFRAME_SIZE=2048", name="second.so")
    run = sonde.collect(build("reload.c", "-fno-ipa-cp"), first, second, options=FINE)
    assert run.truth["reused_addresses"] > 70
    stacks = run.folded()
    assert_times_match(stacks, run.truth, ["first_plugin_work", "second_plugin_work"])
    for turn in ["first", "second"]:
        assert_called_through(stacks, "main", f"via_{turn}", "run_plugin", "plugin_entry",
                              f"{turn}_plugin_work", strangers=["via_first", "via_second"])


def test_a_32_bit_program_has_whole_stacks_in_every_thread(sonde, build):
    run = sonde.collect(build("family.c", "-pthread", "-m32"), "threads", options=FINE)
    stacks = run.folded()
    assert_times_match(stacks, run.truth, ["parent_work", "first_work", "second_work"])
    assert_called_through(stacks, "main", "parent_work")
    assert_called_through(stacks, "first_thread", "first_work", strangers=["main"])
