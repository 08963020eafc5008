"""The stretches of a run that are judged alone, since its average would hide them."""

from dataclasses import dataclass
from enum import StrEnum

MINUTE_S = 60.0


class Stretch(StrEnum):
    WHOLE = "whole"  # All the measured stages.
    WARMUP = "warm-up"
    FIRST_MINUTE = "first-minute"  # Of a stage that is longer.
    GROWTH = "growth"  # The minute in which a full queue first made a pool grow.
    CONTINUATION = "continuation"  # The last load going on.


@dataclass(frozen=True)
class Window:
    """It is false if it is simply the whole of an ordinary run."""

    stretch: Stretch = Stretch.WHOLE
    long: bool = False  # In the long run, where the whole is the second playing.
    stage: int = 0  # From 1.
    kind: str = ""  # The kind whose stage that is, if it has arrivals of its own.

    def __bool__(self) -> bool:
        return self.long or self.stretch != Stretch.WHOLE
