"""How long a real program's perf.data takes to import."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab, rotations
from bench.table import Row, against_peer, milliseconds

Figures = dict[str, float]


def run_sonde(lab: Lab) -> Figures:
    """Sonde also names the addresses and prints a summary, which samply leaves to its viewer."""
    shutil.rmtree(lab.result, ignore_errors=True)
    command = ["sonde", "import", str(lab.perf_data), "-r", str(lab.result)]
    return {"sonde": lab.measure(command).elapsed_s}


def run_samply(lab: Lab) -> Figures:
    command = ["samply", "import", "-s", str(lab.perf_data), "-o", "profile.json.gz"]
    return {"samply": lab.measure(command).elapsed_s} if lab.has_samply else {}


def run(lab: Lab) -> Iterator[Row]:
    for name, command in lab.workloads.items():
        lab.run(lab.under_perf(command, stacks=True))
        series = defaultdict(list)
        for importer in rotations([run_sonde, run_samply], lab.rounds(5)):
            for key, value in importer(lab).items():
                series[key].append(value)
        typical = {key: median(values) for key, values in series.items()}
        yield against_peer(f"Import of perf.data, {name}", milliseconds, typical["sonde"],
                           "samply import", typical.get("samply"), 1)
