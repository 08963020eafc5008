"""What a source of metrics yields."""

from dataclasses import dataclass, field

from harness.importers.metrics.micrometer import Service
from harness.importers.metrics.series import Rates
from harness.importers.metrics.timer import Timer


@dataclass
class Metrics:
    name: str  # Safe to store: a file's name, or a server's address without credentials.
    kind: str
    rates: Rates | None = None
    failed: float = 0.0  # Of the requests in `rates`.
    closer: Rates | None = None  # The part of `rates` to play, if it was read more finely.
    timer: Timer | None = None  # Of the chosen requests together.
    service: Service | None = None
    notes: list[str] = field(default_factory=list)
