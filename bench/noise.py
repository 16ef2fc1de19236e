"""Figures that differ from run to run: their intervals, and the verdicts that those allow."""

import random
from collections.abc import Callable, Sequence
from statistics import median
from typing import TypeVar

from bench.table import Row, milliseconds, verdict

RESAMPLES = 2000

Round = TypeVar("Round")


def interval(statistic: Callable[[Sequence[Round]], float],
             rounds: Sequence[Round]) -> tuple[float, float]:
    """The 95% bootstrap interval. Whole rounds are resampled, which keeps the pairing."""
    generator = random.Random(0)
    values = sorted(statistic(generator.choices(rounds, k=len(rounds))) for _ in range(RESAMPLES))
    return values[RESAMPLES // 40], values[-1 - RESAMPLES // 40]


def describe(statistic: Callable[[Sequence[Round]], float], rounds: Sequence[Round],
             style: str) -> str:
    low, high = interval(statistic, rounds)
    return f"{statistic(rounds):{style}} ({low:{style}} to {high:{style}})"


def judge(statistic: Callable[[Sequence[Round]], float], rounds: Sequence[Round],
          limit: float) -> str:
    low, high = interval(statistic, rounds)
    return "undecided" if low <= limit < high else verdict(high <= limit)


def slowdown(measure: str, times_s: Sequence[float], baseline: str, baseline_s: Sequence[float],
             highest: float) -> Row:
    """The two series have one time for each round."""
    added = [time_s / base_s - 1 for time_s, base_s in zip(times_s, baseline_s)]
    return Row(measure, milliseconds(median(times_s)),
               f"{baseline}: {milliseconds(median(baseline_s))}", describe(median, added, "+.1%"),
               f"≤ +{highest:.0%}", judge(median, added, highest))
