"""Progress on standard error: one bar in a terminal, and a few plain lines in a log."""

import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from harness.runner.progress import Cost, Forecast
from harness.spec.units import format_duration

_QUICK_S = 2.0  # A shorter command passes in silence.
_LONG_S = 1800.0
_LOG_EVERY_S = 15.0


class TerminalProgress(Forecast):
    def __init__(self) -> None:
        super().__init__()
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._bar: Live | None = None
        self._what, self._share = "", 0.0
        self._since_s: float | None = None  # When it first had something to say.
        self._logged_s = 0.0

    def _begin(self, what: str, runs: int, cost: Cost) -> None:
        super()._begin(what, runs, cost)
        self._what = what
        self._tell()

    def advance(self) -> None:
        super().advance()
        self._tell()

    def close(self) -> None:
        super().close()
        if self._bar:
            self._bar.stop()
        self._bar, self._since_s, self._share = None, None, 0.0

    def note(self, text: str) -> None:
        self._console.print(text)

    def _tell(self) -> None:
        now_s = time.monotonic()
        if self._since_s is None and self.left_s() >= _QUICK_S:
            self._since_s = self._logged_s = now_s
            self._announce()
        elif self._since_s and not self._bar and now_s - self._logged_s > _LOG_EVERY_S:
            self._logged_s = now_s
            self.note(f"{self._share_done():.0%} done, {self._left()} left.")

    def _announce(self) -> None:
        self.note(f"Playing: {self._left()} in all.")
        if self.left_s() > _LONG_S:
            self.note(
                "That is long. Ctrl-C keeps the finished runs for --resume. Fewer setups or loads, "
                "or the simulator alone, would answer sooner."
            )
        if self._console.is_interactive:
            self._bar = Live(
                console=self._console,
                get_renderable=self._line,
                transient=True,
                refresh_per_second=2,
            )
            self._bar.start()

    def _line(self) -> RenderableType:
        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(total=1, completed=self._share_done(), width=30)
        line.add_row(bar, f"{self._left()} left", f"({self._what})")
        return line

    def _share_done(self) -> float:
        """It never goes back, though the time left may grow."""
        spent_s = time.monotonic() - (self._since_s or 0.0)
        self._share = max(self._share, min(spent_s / (spent_s + self.left_s() + 1e-9), 0.99))
        return self._share

    def _left(self) -> str:
        return f"about {format_duration(max(1, round(self.left_s())))}"
