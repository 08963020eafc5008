"""One run, from the order to play it to its measured result."""

import platform
import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from harness.analysis.measure import measure
from harness.analysis.run import Cell, Run
from harness.analysis.tally import Tally
from harness.engines.base import Engine, Watch
from harness.errors import RunError
from harness.runner.sharing import Played, SharedRuns
from harness.spec.profile import Profile
from harness.workload.demand import expected_tasks
from harness.workload.script import MOST_KEPT_TASKS, Script, write_script

_MOST_KEPT_SCRIPTS = 64


@dataclass(frozen=True)
class Order:
    cell: Cell
    repeat: int
    detail: bool  # Also take what plots and causes need.


class _Scripts:
    """The latest scripts, with their arrivals, for the pools that are still to play."""

    def __init__(self) -> None:
        self._kept: dict[object, Script] = {}  # From the least recently used.
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scripts, ()  # Another machine starts with none.

    def get(self, key: object, write: Callable[[], Script]) -> Script:
        with self._lock:
            if (script := self._kept.pop(key, None)) is None:
                script = write()
                self._make_room(script)
            self._kept[key] = script
            return script

    def has(self, script: Script) -> bool:
        return script in list(self._kept.values())

    def _make_room(self, new: Script) -> None:
        def tasks() -> float:
            sizes = (each.tasks for each in (new, *self._kept.values()))
            return sum(size for size in sizes if size <= MOST_KEPT_TASKS)

        while len(self._kept) >= _MOST_KEPT_SCRIPTS or tasks() > 1.5 * MOST_KEPT_TASKS:
            del self._kept[next(iter(self._kept))]


@dataclass(frozen=True, eq=False)
class Experiment:
    """What all the runs of a command share. It can be pickled, and needs no file."""

    profile: Profile
    engine: Engine
    seed: int
    _scripts: _Scripts = field(default_factory=_Scripts, init=False, repr=False)
    _shared: SharedRuns = field(default_factory=SharedRuns, init=False, repr=False)

    def script(self, cell: Cell, repeat: int) -> Script:
        key = (repeat, cell.load, self.profile.serving(cell.setup))
        return self._scripts.get(key, lambda: self._write(*key))

    def _write(self, repeat: int, load: float, serving: int) -> Script:
        return write_script(self.profile, self.seed, repeat, load, serving)

    def tasks(self, cell: Cell) -> float:
        """How many one run is expected to play."""
        return expected_tasks(self.profile, cell.load, self.profile.serving(cell.setup))

    def play(self, order: Order, watch: Watch) -> Run:
        """A run that fails comes back too, with its reason."""
        run = Run(order.cell, order.repeat, self.seed, self.engine.name, platform.node())
        logs: list[str] = []
        try:
            run = self._play(run, replace(watch, detail=order.detail, on_log=logs.append))
        except RunError as error:
            run = replace(run, error=str(error))
        return replace(run, log=logs[0]) if logs else run

    def _play(self, run: Run, watch: Watch) -> Run:
        setup, tasks = run.cell.setup, (run.repeat, run.cell.load, watch.detail)
        found = self._shared.find(tasks, setup)
        played = found or self._play_anew(run.cell, run.repeat, watch)
        run = measure(run, played.tally, played.playings[-1], self.engine)
        if not (found or self.engine.real):
            self._shared.keep(tasks, setup, played, self._scripts.has)
        return run

    def _play_anew(self, cell: Cell, repeat: int, watch: Watch) -> Played:
        script = self.script(cell, repeat)
        tally = Tally(script, cell.setup, detail=watch.detail, watch_end=self.engine.real)
        totals = self.engine.play(cell.setup, script, replace(watch, on_tasks=tally.add))
        return Played(tally, [totals])


class Dispatcher(Protocol):
    """Where runs are played: on this machine, or on a cluster."""

    def prepare(self, engine: Engine) -> dict[str, str]:
        """Readies the engine wherever it will run. Returns its facts for the manifest."""

    def estimate_s(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> float:
        """Roughly how long `play` will take."""

    def play(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> Generator[Run, None, None]:
        """Yields each order's run once, as it ends, with at most `most` at a time on a machine.

        Closing the generator ends the runs that are still playing.
        """
