"""In the driver: loads the user's function, warms it up, and calls it in place of a job's steps."""

import importlib
import importlib.util
import inspect
import json
import pickle
import pkgutil
import sys
import threading
import traceback
from array import array
from collections import deque
from collections.abc import Callable
from time import perf_counter, thread_time
from typing import Any

from harness.engines.wire import Message

_ALONE_CALLS, _ALONE_S = 200, 0.5  # The warm-up ends with either,
_FEWEST_CALLS, _LONGEST_S = 8, 5.0  # but for so many calls it goes on this long.
_TRACE_CHARACTERS = 4000


class UnusableError(Exception):
    """What is wrong with the task, and the fix."""


class OwnTask:
    def __init__(self, message: Message) -> None:
        self._function = _load(message)
        self._first_trace = ""
        self._alone_s: deque[float] = deque()
        self._cpu_s = array("f")

    def warm_up(self, jobs: int) -> None:
        """Calls it alone for a while. A call that hangs is left behind."""
        self._cpu_s = array("f", [0]) * jobs
        answers: list[object] = []
        caller = threading.Thread(target=self._call_alone, args=[answers], daemon=True)
        caller.start()
        caller.join(2 * _LONGEST_S)
        if answers and _is_unstarted(answers[0]):
            raise UnusableError(_UNSTARTED)

    def _call_alone(self, answers: list[object]) -> None:
        began_s = perf_counter()
        self._call(lambda: answers.append(self._function()))  # It pays for first use.
        while len(self._alone_s) < _ALONE_CALLS:
            enough = len(self._alone_s) >= _FEWEST_CALLS
            if (now_s := perf_counter()) - began_s > (_ALONE_S if enough else _LONGEST_S):
                break
            self._call(self._function)
            self._alone_s.append(perf_counter() - now_s)
        self._first_trace = ""

    def run(self, row: int, started_s: float) -> bool:
        """Whether it completed."""
        before_s = thread_time()
        completed = self._call(self._function)
        self._cpu_s[row] = thread_time() - before_s
        return completed

    def _call(self, function: Callable[[], object]) -> bool:
        try:
            function()
        except BaseException as error:  # Even sys.exit ends only its own task.
            if not self._first_trace:
                self._first_trace = _trace(error)
            return False
        return True

    def results(self) -> dict[str, Any]:
        return {
            "task_cpu_s": self._cpu_s,
            "alone_s": array("d", self._alone_s.copy()),
            "first_trace": self._first_trace,
        }


_UNSTARTED = (
    "calling it only makes a coroutine or a generator, and runs none of its code. "
    "Name a plain function, such as one that calls asyncio.run()."
)


def _is_unstarted(answer: object) -> bool:
    return inspect.iscoroutine(answer) or inspect.isgenerator(answer) or inspect.isasyncgen(answer)


def _load(message: Message) -> Callable[[], object]:
    folders, module, file = json.loads(message["task_places"])
    sys.path[:] = dict.fromkeys([*folders, *sys.path])
    try:
        if file:
            _import_from(module, file)
        pickled = bytes(message["task_pickled"])
        function = pickle.loads(pickled) if pickled else _named(message["task"])
    except UnusableError:
        raise
    except BaseException as error:
        raise UnusableError(f"importing it failed. Mend that first:\n{_trace(error)}") from None
    _refuse_uncallable(function)
    loaded: Callable[[], object] = function
    return loaded


def _import_from(name: str, file: str) -> None:
    """pytest, for one, loads modules that are not on the path."""
    try:
        importlib.import_module(name)
    except ModuleNotFoundError:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def _named(task: str) -> Any:
    name, _, attribute = task.partition(":")
    if not attribute or not all(part.isidentifier() for part in f"{name}.{attribute}".split(".")):
        raise UnusableError(
            "write a Python function as MODULE:FUNCTION, as in shop.orders:handle. "
            "For a Java class, add --engine jvm and --classpath."
        )
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UnusableError(
            f"{sys.executable} finds no module {name}. Run from your project's folder, with "
            "poolproof installed in its environment."
        ) from None
    try:
        return pkgutil.resolve_name(task)
    except AttributeError:
        raise UnusableError(f"{name} has no {attribute}. Name one of its functions.") from None


def _refuse_uncallable(function: Any) -> None:
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise UnusableError(_UNSTARTED)
    if not callable(function):
        raise UnusableError(f"it is a {type(function).__name__}. Name a function.")
    try:
        inspect.signature(function).bind()
    except TypeError as error:
        raise UnusableError(
            f"it is called with no arguments ({error}). Name a function that passes them."
        ) from None
    except ValueError:
        pass  # A built-in may not tell.


def _trace(error: BaseException) -> str:
    """Without the frames that led to the user's code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(
        ("harness.", "importlib")
    ):
        trace = trace.tb_next
    text = "".join(traceback.format_exception(type(error), error, trace)).rstrip()
    return text[-_TRACE_CHARACTERS:].encode(errors="replace").decode()
