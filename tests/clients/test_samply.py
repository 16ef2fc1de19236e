"""samply's unwinder is a second opinion on Sonde's, on a compiler's deep and varied stacks."""

import gzip
import json
import math
from collections import Counter

from bench.workloads import compiler
from harness import Run, share_tolerance

INTERVAL_S = 0.001


def samply_depths(profile):
    """How many of the compiler's samples have each number of frames: whole stacks, and cut ones.

    perf copies 64 KB, so of a deeper stack samply has only the inner part, under a false root.
    """
    [thread] = [thread for thread in profile["threads"] if thread["name"] == "cc1plus"]
    table, shapes = thread["stackTable"], []
    for prefix, frame in zip(table["prefix"], table["frame"]):
        shapes.append((frame, 1) if prefix is None else (shapes[prefix][0], shapes[prefix][1] + 1))
    sampled = [shapes[stack] for stack in thread["samples"]["stack"] if stack is not None]
    [(true_root, _)] = Counter(root for root, _ in sampled).most_common(1)
    return (Counter(depth for root, depth in sampled if root == true_root),
            Counter(depth for root, depth in sampled if root != true_root))


def weight_up_to(depths, limit):
    return sum(weight for depth, weight in depths.items() if depth <= limit)


def test_stack_depths_agree_with_samply(sonde, build, samply):
    sonde.require_perf()
    directory = sonde.cwd / "result"
    run = Run(sonde, directory, sonde.execute(
        "perf", "record", "--quiet", "--no-bpf-event", "--no-buildid-cache", "-e", "cpu-clock:u",
        "-c", 2_000_003, "--user-callchains", "--call-graph", "dwarf,65528", "-m", 256,
        "-o", "perf.data", "--",
        sonde.binary, "collect", "hotspots", "-r", directory, "--",
        *compiler(sonde.cwd, build.sources, True)))
    sonde.execute(samply, "import", "--save-only", "perf.data", "-o", "profile.json.gz")
    with gzip.open(sonde.cwd / "profile.json.gz") as file:
        whole, cut = samply_depths(json.load(file))

    ours = Counter()
    for stack, seconds in run.folded("--inline-mode", "off").items():
        # The recording that samply reads has no time in the kernel.
        if ("toplev::main" in stack or stack[0] == "[incomplete]") and stack[-1] != "[kernel]":
            ours[len(stack)] += seconds / INTERVAL_S

    theirs = whole + cut
    assert theirs.total() > 200 and cut.total() < 0.1 * theirs.total()
    for limit in range(1, max(ours | theirs) + 1):
        our_share = weight_up_to(ours, limit) / ours.total()
        # A stack that samply cut has at least as many frames as it shows.
        least, most = (weight_up_to(depths, limit) / theirs.total() for depths in (whole, theirs))
        their_share = min(max(our_share, least), most)
        share = (our_share + their_share) / 2
        tolerance = math.hypot(share_tolerance(share, ours.total()),
                               share_tolerance(share, theirs.total()))
        assert abs(our_share - their_share) <= tolerance + 0.005, f"up to {limit} frames"
