"""The colours of a heat map."""

import math
from dataclasses import dataclass

from harness.report.charts.axes import round_ratios
from harness.report.charts.looks import Look
from harness.report.charts.model import Key
from harness.report.facts import Metric

# ColorBrewer's YlOrBr, by Cynthia Brewer.
_RAMP = [
    bytes.fromhex(each)
    for each in ("fffbd0", "fee391", "fec44f", "fe9929", "ec7014", "cc4c02", "993404", "662506")
]
_MOST_KEYS = 6


@dataclass(frozen=True)
class Shades:
    """By ratio, from `low` up. Zero, and all below `low`, get the lightest."""

    metric: Metric
    low: float
    high: float

    @classmethod
    def spanning(cls, values: list[float], metric: Metric) -> "Shades":
        positive = [value for value in values if value > 0]
        if metric.column.endswith("_rate"):
            return cls(metric, min([*positive, 1e-3]) / 3, max([*positive, 0.01]))
        low = min(positive, default=1)
        # At least a doubling, or differences within the noise would look stark.
        return cls(metric, low, max([*positive, 2 * low]))

    def fill(self, value: float) -> Look:
        if math.isnan(value):
            return Look("#d8dde3")
        along = self._depth(value) * (len(_RAMP) - 1)
        at = min(int(along), len(_RAMP) - 2)
        mixed = (
            round(a + (b - a) * (along - at)) for a, b in zip(*_RAMP[at : at + 2], strict=True)
        )
        return Look(f"#{bytes(mixed).hex()}")

    def text_ink(self, value: float) -> str:
        return "#ffffff" if self._depth(value) > 0.66 else "#14171c"

    def keys(self) -> list[Key]:
        lightest = 0 if self.metric.column.endswith("_rate") else self.low
        between = round_ratios(self.low, self.high, _MOST_KEYS - 2)
        values = [lightest, *(each for each in between if 0.1 < self._depth(each) < 0.9), self.high]
        return [Key(self.metric.show(value), self.fill(value)) for value in values]

    def _depth(self, value: float) -> float:
        ratio = value / self.low if value > self.low else 1
        return min(math.log(ratio) / math.log(self.high / self.low), 1)
