"""What is kept of a set of tasks: enough to judge them together with other repeats."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

from harness.analysis.windows import Window
from harness.ranks import nearest_rank

# The points of a percentile curve, about evenly spaced on its logarithmic axis.
CURVE = (0, 10, 25, 50, 60, 70, 80, 85, 90, 93, 95, 97, 98, 98.5, 99, 99.3, 99.5, 99.7, 99.9, 99.99)
_SPREAD_KEPT = 5  # Standard deviations of rank, either side of a judged percentile.
_MOST_RANKS = 400  # Per judged percentile.


def _decode(value: Any) -> NDArray[np.float32]:
    return value if isinstance(value, np.ndarray) else np.frombuffer(base64.b64decode(value), "<f4")


PackedFloats = Annotated[
    NDArray[np.float32],
    PlainValidator(_decode),
    PlainSerializer(lambda values: base64.b64encode(values.astype("<f4").tobytes()).decode()),
]


@lru_cache(maxsize=4096)
def kept_ranks(count: int, judged: tuple[float, ...]) -> NDArray[np.int64]:
    """The ranks whose latencies a sample keeps: the curve's, and those around each judged one."""
    if count <= _MOST_RANKS:
        return np.arange(1, count + 1)
    parts = [np.array([nearest_rank(percentile, count) for percentile in (*CURVE, *judged, 100)])]
    for percentile in judged:
        share = percentile / 100
        reach = math.ceil(_SPREAD_KEPT * (math.sqrt(count * share * (1 - share)) + 1))
        step = math.ceil(2 * reach / _MOST_RANKS)
        parts.append(np.arange(-reach, reach + 1, step) + nearest_rank(percentile, count))
    return np.unique(np.concatenate(parts).clip(1, count))


@dataclass(frozen=True, eq=False)
class Sample:
    offered: int
    completed: int
    caller_ran: int
    judged: tuple[float, ...]  # The SLO's percentiles.
    latency_ms: PackedFloats  # At `ranks`.
    per_s: float = math.nan  # The throughput of the whole service.
    of: tuple[str, ...] = ()  # As in a `Clause`.
    window: Window = Window()

    @property
    def ranks(self) -> NDArray[np.int64]:
        return kept_ranks(self.completed, self.judged)

    def percentile_ms(self, percentile: float) -> float:
        """For the curve's percentiles and the judged ones; for others, the next one above."""
        return self.percentiles_ms([percentile])[0] if self.completed else math.nan

    def percentiles_ms(self, percentiles: Sequence[float]) -> list[float]:
        """The same for several at once, if any task completed."""
        places = self.ranks.searchsorted([nearest_rank(p, self.completed) for p in percentiles])
        found: list[float] = self.latency_ms[places].tolist()
        return found

    def count(self, key: str) -> int:
        """The tasks that count against the SLO's `loss` or `caller_ran`."""
        return self.offered - self.completed if key == "loss" else self.caller_ran
