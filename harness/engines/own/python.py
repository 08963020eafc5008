"""A Python function as the task."""

import io
import json
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from harness.engines.driver import Launch
from harness.engines.own.engine import OwnCodeEngine
from harness.engines.process import IMPORT_ROOT
from harness.engines.python.engine import PythonEngine, with_gil
from harness.errors import InputError
from harness.spec.setup import Setup
from harness.workload.draws import Floats
from harness.workload.schedule import Schedule

# Our package is found first, and then no longer stands before the user's.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); "
    "import harness.engines.python.main as m; del sys.path[0]; m.main()"
)
_BEYOND_THE_GIL = 1.2  # Calls that keep more cores than this busy must be letting go of it.


@dataclass(frozen=True)
class PythonTaskEngine(OwnCodeEngine, PythonEngine):
    pickled: bytes = field(default=b"", repr=False)  # The function, if the API was given one.
    module_file: tuple[str, str] = ("", "")  # Its module, which may not be importable by name.

    def prepare(self) -> dict[str, str]:
        self.try_loading()
        return super().prepare() | {"task": self.task}

    def task_launch(self, setup: Setup, schedule: Schedule | None) -> Launch:
        folders = [str(Path.cwd()), *filter(None, sys.path)]
        return Launch(
            [sys.executable, "-P", *with_gil(), "-c", _START, IMPORT_ROOT],
            frames={
                "task": self.task,
                "task_pickled": self.pickled,
                "task_places": json.dumps([folders, *self.module_file]),
            },
        )

    def usable_cores(self, cores: int, cpu_s: Floats, ended_s: Floats) -> int:
        burnt_each_second = np.bincount(ended_s.astype(np.intp), np.minimum(cpu_s, 0.1))
        return cores if burnt_each_second.max() > _BEYOND_THE_GIL else 1


def sent_function(function: Callable[[], object]) -> dict[str, Any]:
    """The settings of an engine that calls this function."""
    named = function.func if isinstance(function, partial) else function
    home = getattr(named, "__module__", None) or ""
    name = f"{home}:{getattr(named, '__qualname__', type(named).__qualname__)}"
    pickler = _Pickler(stream := io.BytesIO())
    try:
        pickler.dump(function)
    except Exception as error:
        raise InputError(
            f"task {name}: each run has a process of its own, and this function cannot be sent "
            f"there ({error}). Define it at the top level of a module that can be imported."
        ) from None
    # The main script is never run again, so its functions travel whole.
    file = "" if home == "__main__" else getattr(sys.modules.get(home), "__file__", None) or ""
    return {"task": name, "pickled": stream.getvalue(), "module_file": (home, file)}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A lock belongs to its process, so the run gets a new one."""

    def reducer_override(self, thing: object) -> Any:
        for make in (threading.Lock, threading.RLock):
            if type(thing) is type(make()):
                return make, ()
        return super().reducer_override(thing)
