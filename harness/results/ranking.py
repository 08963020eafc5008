"""Which pools of a result are the best, and which few are worth a closer look."""

import math
from collections.abc import Sequence
from typing import Protocol

from harness.analysis.run import Cell
from harness.analysis.verdict import Judgement, Verdict
from harness.spec.setup import Setup

MOST_FEATURED = 4
_BEST_FIRST: tuple[Verdict, ...] = ("backed", "inconclusive", "refuted", "failed")


class Ranked(Protocol):
    @property
    def cell(self) -> Cell: ...
    @property
    def judgement(self) -> Judgement: ...


def footprint(setup: Setup) -> tuple[float, ...]:
    """Orders setups from the smallest: fewest replicas, then threads, units and room to queue."""
    pools = setup.specs
    return (
        setup.replicas,
        sum(pool.most_threads for pool in pools),
        sum(size for _, size in setup.resources),
        sum(math.inf if pool.queue is None else pool.queue for pool in pools),
        sum(pool.core for pool in pools),
    )


def strain(result: Ranked) -> float:
    return result.judgement.strain


def best_first(pools: Sequence[Ranked]) -> list[int]:
    """Backed pools from the smallest, then the others from the nearest to passing."""

    def rank(index: int) -> tuple[float, ...]:
        result = pools[index]
        tier = _BEST_FIRST.index(result.judgement.verdict)
        size = footprint(result.cell.setup)
        return (tier, -result.cell.load, *size) if tier == 0 else (tier, strain(result), *size)

    return sorted(range(len(pools)), key=rank)


def choose_featured(pools: Sequence[Ranked], subject: Setup | None) -> tuple[int, ...]:
    """The pool under test, the best, the one with most room, and the worst; or all of a few."""
    ranked = [index for index in best_first(pools) if pools[index].judgement.checks]
    under_test = [index for index in reversed(ranked) if pools[index].cell.setup == subject]
    roomiest = sorted(ranked, key=lambda index: strain(pools[index]))
    wanted = under_test[:1] + ranked[:1] + roomiest[:1] + ranked[-1:]
    wanted += ranked if len(ranked) <= MOST_FEATURED else []
    return tuple(dict.fromkeys(wanted))[:MOST_FEATURED]
