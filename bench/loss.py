"""Whether the collector keeps up with two busy threads at 0.1 ms, in 8 MB of locked memory."""

from collections.abc import Iterator

from bench.lab import Lab
from bench.table import Row, against_limit


def run(lab: Lab) -> Iterator[Row]:
    for stack_kb in (8, 48):
        lost = 0
        for _ in range(lab.rounds(3)):
            collect = lab.under_sonde(["gaps", "2", "2", str(stack_kb)], 0.1)
            lab.run(["prlimit", f"--memlock={8192 * 1024}", *collect])
            lost += lab.summary()["quality"]["lost_samples"]
        yield against_limit(f"Lost samples at 0.1 ms, two threads, {stack_kb} KB stacks",
                            "{:,}".format, lost, 0)
