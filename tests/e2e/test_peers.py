"""On real programs, Sonde agrees with perf sampling the very same run, and its stacks are whole."""

import math
from pathlib import Path

import pytest

import perf_peer
from bench.workloads import WORKLOADS
from harness import share_tolerance
from stack_checks import INCOMPLETE, attributed, seconds_in

pytestmark = pytest.mark.real_program


@pytest.fixture(scope="module", params=WORKLOADS)
def both(request, module_sonde, build):
    command = WORKLOADS[request.param](module_sonde.cwd, build.sources, True)
    return perf_peer.collect_under_perf(module_sonde, command, request.param)


def test_every_function_above_one_percent_agrees_with_perf(both):
    run, samples = both
    rows = [row for row in run.report("hotspots", "--inline-mode", "off")
            if row["Function"] not in ("[unattributed]", "[kernel]")]
    paths = {Path(sample.module).name: sample.module for sample in samples}
    ours = perf_peer.shares(run.sonde, [
        (paths.get(row["Module"], row["Module"]), row["Function"], float(row["CPU Time"]))
        for row in rows])
    theirs = perf_peer.shares(run.sonde, [(each.module, each.function, 1) for each in samples])
    our_samples = sum(float(row["CPU Time"]) for row in rows) / perf_peer.INTERVAL_S

    hot = [key for key in ours | theirs if max(ours[key], theirs[key]) > 0.01]
    assert len(hot) >= 2
    disagreements = {}
    for key in hot:
        share = (ours[key] + theirs[key]) / 2
        tolerance = math.hypot(share_tolerance(share, our_samples),
                               share_tolerance(share, len(samples)))
        if abs(ours[key] - theirs[key]) > tolerance:
            disagreements[key] = f"Sonde {ours[key]:.2%}, perf {theirs[key]:.2%}"
    assert not disagreements


def test_stacks_are_complete(both):
    stacks = both[0].folded()
    assert seconds_in(stacks, INCOMPLETE) <= 0.005 * attributed(stacks)


def test_stacks_called_complete_begin_where_threads_do(both):
    run, _ = both
    stacks = run.folded("--inline-mode", "off")
    whole = {stack: seconds for stack, seconds in stacks.items()
             if stack[0] not in (INCOMPLETE, "[unattributed]")}
    beginnings = ("__libc_start_main", "start_thread", "_dl_start", "_dl_init")
    stray = {stack: seconds for stack, seconds in whole.items()
             if not any(frame.startswith(beginnings) for frame in stack[:2])}
    assert sum(stray.values()) <= 0.005 * sum(whole.values()), stray
