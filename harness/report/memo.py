"""Works out a fact about a whole result once, however many of its rows ask for it."""

import functools
import weakref
from collections.abc import Callable
from typing import TypeVar

from harness.results.model import Evidence

T = TypeVar("T")


def per_result(function: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """By identity, since a result holds lists and cannot be hashed."""
    known: dict[int, T] = {}

    @functools.wraps(function)
    def remembered(evidence: Evidence) -> T:
        if (key := id(evidence)) not in known:
            known[key] = function(evidence)
            weakref.finalize(evidence, known.pop, key, None)
        return known[key]

    return remembered
