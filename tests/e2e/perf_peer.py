"""Samples one run with both perf and Sonde, and puts their function names on a common footing."""

import re
from collections import Counter, defaultdict, namedtuple
from functools import cache
from pathlib import Path

import harness

# Sonde's default. At shorter intervals it copies less of each stack, to fit its buffers.
INTERVAL_S = 0.001
# Shares no factor with Sonde's interval, so that the two timers do not fire in step.
PERF_PERIOD_NS = 337_001
UNNAMED = "(no symbol)"

PerfSample = namedtuple("PerfSample", "tid function module stack_pointer")
SCRIPT_LINE = re.compile(r"\s*(\d+)/(\d+)\s+[0-9a-f]+ (.*) \((.*)\)\s+ABI:\d+\s+SP:(0x[0-9a-f]+)")


def collect_under_perf(sonde, command, name):
    """Returns Sonde's run, and perf's samples of all but the collector."""
    sonde.require_perf()
    directory = sonde.cwd / f"result-{name}"
    process = sonde.execute(
        "perf", "record", "--quiet", "--no-bpf-event", "--no-buildid-cache", "-e", "cpu-clock:u",
        "-c", PERF_PERIOD_NS, "--user-regs=sp", "-o", "perf.data", "--",
        "sh", "-c", 'echo truth collector_pid $$; exec "$@"', "sh",
        sonde.binary, "collect", "hotspots", "-r", directory, "--", *command)
    run = harness.Run(sonde, directory, process)
    script = sonde.execute("perf", "script", "--no-inline", "-F", "pid,tid,ip,sym,dso,uregs")
    samples = []
    for line in script.stdout.splitlines():
        pid, tid, function, module, stack_pointer = SCRIPT_LINE.match(line).groups()
        if int(pid) != run.truth["collector_pid"]:
            samples.append(PerfSample(tid, function, module, int(stack_pointer, 16)))
    return run, samples


def plain_name(name):
    """Without a clone's suffix, a symbol's version, or template arguments and parameters."""
    if name == "[unknown]" or name.startswith("func@0x"):
        return UNNAMED
    return re.split(r"[.@(<\[ ]", name.replace("(anonymous namespace)::", ""))[0]


@cache
def preferred_aliases(sonde, module):
    """Maps each name of a function with several, such as malloc and __libc_malloc, to one."""
    if not Path(module).is_file():
        return {}
    listing = sonde.execute("nm", "-C", "--defined-only", "-D", module, check=False).stdout
    build_id = re.search(r"Build ID: (..)(\w+)", sonde.execute("readelf", "-n", module).stdout)
    debug_files = ["/usr/lib/debug/.build-id/{}/{}.debug".format(*build_id.groups())
                   ] if build_id else []
    listing += sonde.execute("nm", "-C", "--defined-only", module, *debug_files, check=False).stdout
    names_at = defaultdict(set)
    for address, name in re.findall(r"(?m)^([0-9a-f]+) [tTwW] (.*)", listing):
        names_at[address].add(plain_name(name))
    return {name: min(names) for names in names_at.values() if len(names) > 1 for name in names}


def shares(sonde, weights):
    """Turns (module's path, function, weight) triples into each function's share of the whole."""
    totals = Counter()
    for module, function, weight in weights:
        name = plain_name(function)
        totals[Path(module).name, preferred_aliases(sonde, module).get(name, name)] += weight
    whole = totals.total()
    return Counter({key: weight / whole for key, weight in totals.items()})


def share_deeper_than(samples, depth_bytes):
    """Depth counts from the highest stack pointer that was seen in the same stack."""
    def stack_of(sample):
        return sample.tid, sample.stack_pointer >> 24  # An exec moves the stack far away.

    tops = defaultdict(int)
    for sample in samples:
        tops[stack_of(sample)] = max(tops[stack_of(sample)], sample.stack_pointer)
    return sum(tops[stack_of(s)] - s.stack_pointer > depth_bytes for s in samples) / len(samples)
