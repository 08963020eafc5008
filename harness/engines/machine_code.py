"""Compiles a function with numba when it is first called, or loads it from the cache folder."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast

from harness.engines.cache import cache_folder, digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_PACKAGE = Path(__file__).parents[1]
# All that compiled code is made from, or takes a constant from.
_SOURCES = ("analysis/*.py", "engines/*.py", "engines/sim/*.py", "spec/limits.py", "workload/*.py")
_loading = threading.Lock()
_declared: "list[Compiled[..., Any]]" = []


class Compiled(Generic[Arguments, Result]):
    """It runs without the interpreter's lock. `signature` is in any form that numba takes."""

    def __init__(self, function: Callable[Arguments, Result], signature: Any) -> None:
        self._function, self._signature = function, signature
        self._loaded: Callable[Arguments, Result] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return (self._loaded or self.load())(*args, **kwargs)

    def prepare(self) -> None:
        """Compiles it now, if it is not in the cache. Loading numba can wait: it is large."""
        if not self._marker.exists():
            self.load()

    def load(self) -> Callable[Arguments, Result]:
        with _loading:
            self._loaded = self._loaded or self._cached_or_new()
            return self._loaded

    @property
    def _marker(self) -> Path:
        return cache_folder("sim") / _version() / self._function.__name__ / "compiled"

    def _cached_or_new(self) -> Callable[Arguments, Result]:
        for _ in range(2):
            try:
                return self._cached()
            except Exception:  # A damaged cache raises all sorts, and so does a full disk.
                shutil.rmtree(self._marker.parent, ignore_errors=True)
        return self._compile(self._function, cache=False)

    def _cached(self) -> Callable[Arguments, Result]:
        """numba keeps its cache beside a function's source, and looks only at that file's date.

        So it is told of a stand-in with a fixed date, in a folder that is named after all the
        sources. That cache is as good in a new installation, such as the next job's in CI.
        """
        stand_in = self._marker.with_name("source.py")
        if not self._marker.exists():
            _announce()
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.touch()
        os.utime(stand_in, (0, 0))
        code = self._function.__code__.replace(co_filename=str(stand_in))
        loaded = self._compile(FunctionType(code, self._function.__globals__), cache=True)
        self._marker.touch()
        return loaded

    def _compile(self, function: Callable[..., Any], *, cache: bool) -> Callable[Arguments, Result]:
        import numba

        jit = numba.njit(self._signature, nogil=True, cache=cache, error_model="numpy")
        return cast(Callable[Arguments, Result], jit(function))


def compiled_as(
    signature: str,
) -> Callable[[Callable[Arguments, Result]], Compiled[Arguments, Result]]:
    def declare(function: Callable[Arguments, Result]) -> Compiled[Arguments, Result]:
        _declared.append(compiled := Compiled(function, signature))
        return compiled

    return declare


def compile_declared() -> None:
    """Compiles what is not yet in the cache, before that could disturb a real run."""
    for compiled in _declared:
        compiled.prepare()


@cache
def _version() -> str:
    sources = (path for pattern in _SOURCES for path in sorted(_PACKAGE.glob(pattern)))
    facts = (version("numba"), sys.version, os.environ.get("NUMBA_BOUNDSCHECK", ""))
    return digest([*(path.read_bytes() for path in sources), *(fact.encode() for fact in facts)])


@cache
def _announce() -> None:
    print("Compiling the simulator, for this and all later runs...", file=sys.stderr)
