"""The time that sampling takes from the program, beside the cost of the interrupt alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from bench.lab import Lab, rotations
from bench.noise import describe, judge
from bench.table import Row

HIGHEST_RATIO = 1.25
HIGHEST_TICK_COST = 0.005
STACK_KB = 8
LOOP = ["gaps", "0.3", "1", str(STACK_KB)]


@dataclass
class Round:
    """The fractions of the loop's time that each profiler took, beyond the bare run's gaps."""

    sonde: float
    sonde_with_tick: float
    perf: float


def measure_rounds(lab: Lab, interval_ms: float) -> list[Round]:
    commands: dict[str, Callable[[], list[str]]] = {
        "bare": lambda: LOOP,
        "sonde": lambda: lab.under_sonde(LOOP, interval_ms, "perf"),
        "auto": lambda: lab.under_sonde(LOOP, interval_ms),
        "perf": lambda: lab.under_perf(LOOP, interval_ms, stacks=False),
    }
    gaps: dict[str, list[float]] = {name: [] for name in commands}
    for name in rotations(list(commands), lab.rounds(30)):
        gaps[name].append(float(lab.run(commands[name]()).split()[1]))
    return [Round(sonde - bare, auto - bare, perf - bare)
            for bare, sonde, auto, perf in zip(*gaps.values())]


def sonde_cost(rounds: Sequence[Round]) -> float:
    return median(each.sonde for each in rounds)


def perf_cost(rounds: Sequence[Round]) -> float:
    return median(each.perf for each in rounds)


def auto_cost(rounds: Sequence[Round]) -> float:
    return median(each.sonde_with_tick for each in rounds)


def tick_cost(rounds: Sequence[Round]) -> float:
    return median(each.sonde_with_tick - each.sonde for each in rounds)


def cost_ratio(rounds: Sequence[Round]) -> float:
    return sonde_cost(rounds) / perf_cost(rounds) if perf_cost(rounds) > 0 else float("inf")


def run(lab: Lab) -> Iterator[Row]:
    for interval_ms in (1, 0.1):
        rounds = measure_rounds(lab, interval_ms)
        yield Row(f"Time taken from the program at {interval_ms} ms, `--sampler perf`",
                  describe(sonde_cost, rounds, ".2%"),
                  f"perf, no stacks: {describe(perf_cost, rounds, '.2%')}",
                  describe(cost_ratio, rounds, ".2f"), f"≤ {HIGHEST_RATIO}",
                  judge(cost_ratio, rounds, HIGHEST_RATIO))
        if interval_ms == 1:
            yield Row("What the timer adds to that", describe(tick_cost, rounds, ".2%"),
                      f"`--sampler auto` in all: {describe(auto_cost, rounds, '.2%')}", "",
                      f"≤ {HIGHEST_TICK_COST:.1%}", judge(tick_cost, rounds, HIGHEST_TICK_COST))
