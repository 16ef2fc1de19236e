"""The stack is right before every instruction of compiled code, whichever way it was compiled."""

from pathlib import Path

import pytest

CALLERS = {
    "entry": None, "large_frame": "entry", "variable_frame": "large_frame",
    "bare_kernel": "variable_frame", "saves_all": "variable_frame", "late_prologue": "saves_all",
    "tail_caller": "late_prologue", "before_tail_call": "tail_caller",
    "tail_called": "late_prologue", "leaf_with_frame": "tail_called",
    "interrupted_leaf": "tail_called", "handler": "interrupted_leaf", "in_handler": "handler",
    "other_handler": "interrupted_leaf",
}
# gcc keeps the size of a larger frame in a register, and only unwind data tells of that.
NO_TABLES = "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -DLARGE_FRAME=3000"


def chain(function, callers):
    return [*chain(callers[function], callers), function] if function else []


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"),
    ("gcc", "-O0"),
    ("gcc", "-O2 -fomit-frame-pointer"),
    ("gcc", "-O2 -mbranch-protection=standard -Wl,-z,force-bti"),
    ("gcc", "-O2 -mbranch-protection=pac-ret+leaf+b-key -march=armv8.3-a"),
    ("gcc", "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables"),
    ("gcc", f"-O2 {NO_TABLES}"),
    ("gcc", f"-O2 {NO_TABLES} -mbranch-protection=pac-ret+leaf"),
    ("clang", "-O2"),
    ("clang", "-O0"),
    ("clang", "-O2 -fomit-frame-pointer"),
    ("clang", "-O2 -mbranch-protection=standard"),
])
def test_every_instruction_has_its_true_stack(emulated, cross_build, compiler, flags):
    library = cross_build(Path(__file__).with_name("frame_shapes.c"), "-shared", "-fPIC",
                          "-nostdlib", *flags.split(), clang=compiler == "clang")
    callers = {**CALLERS, "tail_called": "tail_caller"} if "-O0" in flags else CALLERS
    lines = emulated.execute(emulated.tools / "trap_stacks", library).stdout.splitlines()
    leaves, wrong = set(), []
    for line in lines:
        _, end, *frames = line.split()
        leaves.add(frames[-1])
        named = [frame for frame in frames if frame != "-"]
        if frames[-1] == "@plt":  # the stub for lazy binding, first met on entry's call
            expected = ["entry", "@plt"]
        elif frames[-1] == "-":  # the library's own return from a signal
            expected = chain("interrupted_leaf", callers)
        else:
            expected = [*chain(callers[frames[-1].removesuffix("@plt")], callers), frames[-1]]
        if (end, named) != ("whole", expected):
            wrong.append(line)
    assert wrong == []
    assert leaves >= {*CALLERS, "-", "@plt", "tail_called@plt", "bare_kernel@plt"}
