"""Random pieces of a profile, each with what queueing arithmetic needs to know of it."""

import math
from dataclasses import dataclass
from random import Random
from statistics import NormalDist
from typing import Any

Profile = dict[str, Any]
_Z_99 = NormalDist().inv_cdf(0.99)


@dataclass(frozen=True)
class Wait:
    written: object
    mean_s: float
    p99_s: float

    @property
    def step(self) -> Profile:
        return {"wait": self.written}


def between(random: Random, low: float, high: float) -> float:
    """Each doubling is as likely as any other."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.4f}ms"


def stage(per_s: float, length_s: float) -> Profile:
    return {"rate": f"{per_s:.4f}/s", "for": f"{length_s:g}s"}


def wait(random: Random, mean_s: float) -> Wait:
    """Constant, exponential, or log-normal with a p99 of 2 to 8 times its median."""
    shape = random.choice(["constant", "exponential", "log-normal", "log-normal"])
    if shape == "constant":
        return Wait(ms(mean_s), mean_s, mean_s)
    if shape == "exponential":
        return Wait({"exponential": ms(mean_s)}, mean_s, mean_s * math.log(100))
    tail = random.uniform(2, 8)
    median_s = mean_s / math.exp((math.log(tail) / _Z_99) ** 2 / 2)
    return Wait({"median": ms(median_s), "p99": ms(median_s * tail)}, mean_s, median_s * tail)


def ample(busy: float) -> int:
    """So many servers that a task seldom finds them all taken."""
    return math.ceil(busy + 4 * math.sqrt(busy) + 2)
