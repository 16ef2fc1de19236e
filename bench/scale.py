"""Every report and export on a result of ten times the usual size, and on one of the usual."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from bench.lab import Lab
from bench.table import Row, milliseconds, size, verdict

GROWTH = 10
# "About ten times": a table that has outgrown a cache is slower for each row.
HIGHEST_RATIO = 12
SAMPLES, THREADS, FUNCTIONS = 3_600_000, 256, 100_000
RANKS, MPI_EVENTS = 256, 3_600_000
OF_MPI = re.compile(r"mpi-|messages|otf2")
OF_ONE_FUNCTION = ("source", "assembly")
VARIANTS = ["report hotspots --group-by thread,function", "report summary --format html",
            "report hotspots -r RESULT", "report calls --gprof-style"]


@dataclass
class Results:
    analyses: str
    job: str
    hottest: str


def generate(lab: Lab, divisor: int) -> Results:
    plain, analyses, job = (f"{name}-{divisor}" for name in ("plain", "analyses", "job"))
    lab.run(["generate_result", plain,
             *(str(max(2, round(number / divisor))) for number in (SAMPLES, THREADS, FUNCTIONS))])
    lab.run(["generate_analyses", plain, analyses])
    lab.run(["generate_trace", job,
             *(str(round(number / divisor)) for number in (RANKS, MPI_EVENTS))])
    lab.run(["sonde", "finalize", "-r", job])
    rows = json.loads(lab.run(["sonde", "report", "hotspots", "-r", plain, "--format", "json"]))
    return Results(analyses, job, rows[0]["Function"])


def listed(lab: Lab, action: str, heading: str) -> list[str]:
    section = lab.run(["sonde", "help", action]).split(f"\n{heading}:\n")[1].split("\n\n")[0]
    return [f"{action} {name}" for name in re.findall(r"^  (\S+)", section, re.M)]


def cost(lab: Lab, command: str, results: Results) -> tuple[float, float]:
    """Seconds, and the peak of resident bytes."""
    directory = results.job if OF_MPI.search(command) else results.analyses
    words = ["sonde", *command.replace("RESULT", directory).split(), "-r", directory]
    if words[2] in OF_ONE_FUNCTION:
        words += ["--source-object", f"function={results.hottest}"]
    runs = []
    for _ in range(lab.rounds(3)):
        runs.append(lab.measure([*words, "-o", "output"]))
        lab.run(["rm", "-r", "output"])
    return median(run.elapsed_s for run in runs), median(run.peak_resident_bytes for run in runs)


def run(lab: Lab) -> Iterator[Row]:
    divisor = GROWTH if lab.quick else 1
    large, usual = generate(lab, divisor), generate(lab, divisor * GROWTH)
    for command in listed(lab, "report", "Reports") + VARIANTS + listed(lab, "export", "Formats"):
        large_s, large_bytes = cost(lab, command, large)
        usual_s, usual_bytes = cost(lab, command, usual)
        growth = large_s / usual_s, large_bytes / usual_bytes
        yield Row(f"`{command}`", f"{milliseconds(large_s)}, {size(large_bytes)}",
                  f"a tenth: {milliseconds(usual_s)}, {size(usual_bytes)}",
                  "{:.1f}, {:.1f}".format(*growth), f"≤ {HIGHEST_RATIO}",
                  verdict(max(growth) <= HIGHEST_RATIO))
