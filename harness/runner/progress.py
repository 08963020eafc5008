"""What the runner tells whoever is waiting, and how long that wait is likely to be."""

import time
from collections.abc import Callable
from typing import NamedTuple

_TRUSTED_S = 1.0  # The estimates' own pace counts for as much as this many seconds of measurement.
_LEAST_LEFT = 0.1  # Of what was expected, for as long as a command has not said that it is done.


class Cost(NamedTuple):
    """By the dispatchers' estimates."""

    simulated_s: float = 0.0
    real_s: float = 0.0


class Progress:
    """Says nothing. The command line overrides these."""

    def expect(self, simulated_s: float, real_s: float = 0.0) -> None:
        """All that the command expects to play from now on."""

    def begin(self, what: str, runs: int, estimate_s: float) -> None:
        """A round of runs starts."""

    def begin_real(self, what: str, runs: int, estimate_s: float) -> None:
        """A round starts that takes real time, however fast the machine is."""
        self.begin(what, runs, estimate_s)

    def advance(self) -> None:
        """One run has ended."""

    def end(self) -> None:
        """The round is over."""

    def close(self) -> None:
        """The command has no more to play for this profile."""

    def note(self, text: str) -> None:
        """Something that the user should know now."""


class WithoutNotes(Progress):
    """A search adds repeats so often that saying so each time would be noise."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def expect(self, simulated_s: float, real_s: float = 0.0) -> None:
        self._progress.expect(simulated_s, real_s)

    def begin(self, what: str, runs: int, estimate_s: float) -> None:
        self._progress.begin(what, runs, estimate_s)

    def advance(self) -> None:
        self._progress.advance()

    def end(self) -> None:
        self._progress.end()


class Forecast(Progress):
    """The time that a whole command has left. It learns how fast this machine simulates."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._expected = self._later = self._round = Cost()
        self._estimated_s = self._took_s = _TRUSTED_S  # Of the simulated rounds so far.
        self._began_s, self._runs, self._done = 0.0, 1, 0

    def expect(self, simulated_s: float, real_s: float = 0.0) -> None:
        self._expected = self._later = Cost(simulated_s, real_s)

    def begin(self, what: str, runs: int, estimate_s: float) -> None:
        self._begin(what, runs, Cost(simulated_s=estimate_s))

    def begin_real(self, what: str, runs: int, estimate_s: float) -> None:
        self._begin(what, runs, Cost(real_s=estimate_s))

    def advance(self) -> None:
        self._done += 1

    def end(self) -> None:
        if self._round.simulated_s:
            self._estimated_s += self._round.simulated_s
            self._took_s += self._clock() - self._began_s
        self._round = Cost()

    def close(self) -> None:
        self.expect(0.0)

    def left_s(self) -> float:
        spent_s, done = self._clock() - self._began_s, self._done / self._runs
        simulated_s, real_s = self._round
        pace = self._took_s / self._estimated_s
        if simulated_s:  # A round that has outlasted its share shows that the pace is slower.
            since = (self._took_s + spent_s) / (self._estimated_s + simulated_s * done)
            overdue = (self._took_s + spent_s) / (self._estimated_s + simulated_s * (done + 1) / 2)
            pace = since if done > 0.5 else max(pace, overdue)
            round_s = max(simulated_s * pace - spent_s, simulated_s * pace * (1 - done) / 2)
        else:  # It trusts the estimate at the start, and the pace so far towards the end.
            round_s = (1 - done) * (max(real_s - spent_s, 0) + spent_s * done * bool(real_s))
        later_s = max(self._later.simulated_s, self._expected.simulated_s * _LEAST_LEFT)
        return round_s + later_s * pace + self._later.real_s

    def _begin(self, what: str, runs: int, cost: Cost) -> None:
        self._later = Cost(*(max(a - b, 0.0) for a, b in zip(self._later, cost, strict=True)))
        self._round, self._began_s, self._runs, self._done = cost, self._clock(), runs, 0
