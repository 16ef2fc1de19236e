"""How soon a real program's profile can be read, and how much disk it takes."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from bench.lab import Lab, rotations
from bench.table import Row, against_peer, milliseconds, size

Figures = dict[str, float]


def run_sonde(lab: Lab, command: list[str]) -> Figures:
    whole = lab.measure(lab.under_sonde(lab.observed(command)))
    sizes = {path.name: path.stat().st_size for path in lab.result.rglob("*") if path.is_file()}
    return {"sonde_s": whole.end_s - lab.observations()[0].end_s,
            "result_bytes": sum(sizes.values()), "journal_bytes": sizes["journal-0"]}


def run_peers(lab: Lab, command: list[str]) -> Figures:
    """The peers are not charged for the time that `perf record` takes to finish its file."""
    lab.run(lab.under_perf(lab.observed(command), stacks=True))
    report = lab.measure(["perf", "report", "--stdio", "--no-inline", "-i", str(lab.perf_data)])
    figures = {"perf_s": report.elapsed_s, "perf_bytes": lab.perf_data.stat().st_size}
    if lab.has_samply:
        output = lab.folder / "profile.json.gz"
        imported = lab.measure(["samply", "import", "-s", str(lab.perf_data), "-o", str(output)])
        figures.update(samply_s=imported.elapsed_s, samply_bytes=output.stat().st_size)
    return figures


def run(lab: Lab) -> Iterator[Row]:
    for name, command in lab.workloads.items():
        if not lab.quick:
            lab.run(command)  # Fills the page cache.
        series = defaultdict(list)
        for profile in rotations([run_sonde, run_peers], lab.rounds(3)):
            for key, value in profile(lab, command).items():
                series[key].append(value)
        typical = {key: median(values) for key, values in series.items()}

        yield against_peer(f"Exit to summary, {name}", milliseconds, typical["sonde_s"],
                           "samply import", typical.get("samply_s"), 1)
        yield against_peer(f"Exit to summary, {name}", milliseconds, typical["sonde_s"],
                           "perf report", typical["perf_s"], 0.1 if name == "g++" else None)
        yield against_peer(f"Whole result, {name}", size, typical["result_bytes"],
                           "perf.data", typical["perf_bytes"], 1 / 25)
        yield against_peer(f"Journal, {name}", size, typical["journal_bytes"],
                           "samply's file", typical.get("samply_bytes"), 1)
