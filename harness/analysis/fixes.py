"""A change to one setting, and what came of playing it."""

from dataclasses import dataclass
from typing import Literal

from harness.analysis.checks import Check
from harness.analysis.verdict import Verdict

# "threads" is core and max together.
Knob = Literal["core", "max", "queue", "threads", "resource", "cpus", "replicas"]


@dataclass(frozen=True)
class Setting:
    knob: Knob
    name: str = ""  # The resource; or the pool, if there are several.
    larger: bool = True  # The way in which it is turned.

    @property
    def label(self) -> str:
        """As in `--json`."""
        if self.knob == "resource":
            return self.name
        return f"{self.name}.{self.knob}" if self.name else self.knob


@dataclass(frozen=True)
class Fix:
    setting: Setting
    value: int | float
    verdict: Verdict
    checks: tuple[Check, ...]  # What became of the limits that were broken.


@dataclass(frozen=True)
class Fixes:
    """All simulated, long run included."""

    # The best first. If none is backed, they are those that help most.
    found: tuple[Fix, ...] = ()
    futile: tuple[Setting, ...] = ()  # No value of these helps much.
    reproduced: bool = True  # False if the simulator does not miss as the real engine did.
