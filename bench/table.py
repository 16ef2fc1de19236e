"""A benchmark's findings, and their Markdown table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

Unit = Callable[[float], str]


@dataclass
class Row:
    measure: str
    sonde: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    verdict: str = ""


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs"


def nanoseconds(seconds: float) -> str:
    return f"{seconds * 1e9:.1f} ns"


def percent(share: float) -> str:
    return f"{share:.1%}"


def size(byte_count: float) -> str:
    return f"{byte_count / 1e6:,.1f} MB" if byte_count >= 1e6 else f"{byte_count / 1e3:,.1f} KB"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def against_limit(measure: str, unit: Unit, value: float, limit: float, peer: str = "") -> Row:
    return Row(measure, unit(value), peer, "", f"≤ {unit(limit)}", verdict(value <= limit))


def against_peer(measure: str, unit: Unit, value: float, peer: str, peer_value: float | None,
                 highest_ratio: float | None) -> Row:
    """A `peer_value` of None means that the peer is not installed."""
    target = "" if highest_ratio is None else f"≤ {highest_ratio:g}"
    if peer_value is None:
        return Row(measure, unit(value), f"{peer}: not installed", "", target, "not measured")
    ratio = value / peer_value
    return Row(measure, unit(value), f"{peer}: {unit(peer_value)}", f"{ratio:.3g}", target,
               "" if highest_ratio is None else verdict(ratio <= highest_ratio))


def print_cells(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header() -> None:
    print_cells(["Measure", "Sonde", "Compared with", "Ratio", "Target", "Verdict"])
    print_cells(["---"] * 6)
