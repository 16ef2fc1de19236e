"""Assertions on folded stacks: maps from frames, root first, to seconds."""

import pytest

from harness import time_tolerance

INCOMPLETE = "[incomplete]"
INTERVAL_S = 0.00025
FINE = ("--knob", f"sampling-interval={INTERVAL_S * 1000}")


def containing(stacks, function):
    return {stack: seconds for stack, seconds in stacks.items() if function in stack}


def seconds_in(stacks, function):
    return sum(containing(stacks, function).values())


def assert_within_three_points(stacks, truth, functions):
    whole = sum(stacks.values())
    assert {function: seconds_in(stacks, function) for function in functions} == pytest.approx(
        {function: truth[function] for function in functions}, abs=0.03 * whole)


def attributed(stacks):
    return sum(stacks.values()) - seconds_in(stacks, "[unattributed]")


def assert_times_match(run, functions, stretches=1):
    """Each function's total time is its truth, within the sampling error."""
    stacks = run.folded()
    for function in functions:
        seconds = run.truth[function]
        assert seconds_in(stacks, function) == pytest.approx(
            seconds, abs=time_tolerance(run, seconds, stretches)), function


def assert_called_through(stacks, *chain, may_be_incomplete=False, strangers=()):
    """Every stack of the chain's last function has the whole chain, and none of the strangers.

    Frames that neither names, such as the C library's, are passed over. A stack that is marked
    incomplete, where that is allowed, may lack only the chain's beginning.
    """
    selected = containing(stacks, chain[-1])
    assert selected, f"no sample has {chain[-1]}"
    for stack in selected:
        known = tuple(frame for frame in stack if frame in chain or frame in strangers)
        if stack[0] == INCOMPLETE:
            assert may_be_incomplete, stack
            assert known == chain[-len(known):], stack
        else:
            assert known == chain, stack
