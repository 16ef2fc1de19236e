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

PerfSample = namedtuple("PerfSample", "function module")
SCRIPT_LINE = re.compile(r"\s*(\d+)\s+[0-9a-f]+ (.*) \((.*)\)")


def collect_under_perf(sonde, command, name):
    """Returns Sonde's run, and perf's samples of all but the collector."""
    sonde.require_perf()
    directory = sonde.cwd / f"result-{name}"
    process = sonde.execute(
        "perf", "record", "--quiet", "--no-bpf-event", "--no-buildid-cache", "-e", "cpu-clock:u",
        "-c", PERF_PERIOD_NS, "-o", "perf.data", "--",
        "sh", "-c", 'echo truth collector_pid $$; exec "$@"', "sh",
        sonde.binary, "collect", "hotspots", "-r", directory, "--", *command)
    run = harness.Run(sonde, directory, process)
    script = sonde.execute("perf", "script", "--no-inline", "-F", "pid,ip,sym,dso")
    samples = []
    for line in script.stdout.splitlines():
        pid, function, module = SCRIPT_LINE.match(line).groups()
        if int(pid) != run.truth["collector_pid"]:
            samples.append(PerfSample(function, module))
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
