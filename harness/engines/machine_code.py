"""Functions that numba compiles once, and that later processes load from the cache folder.

Loading takes only llvmlite. numba itself would add half a second and 100 MiB to every command.
"""

import ctypes
import gzip
import importlib
import os
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from harness.engines.cache import cache_folder, digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Kind = tuple[np.dtype[Any], int]  # Of an argument: its items, and its dimensions. A number has 0.
ENTRY = "entry"
_PACKAGE = Path(__file__).parents[1]
# All that compiled code is made from, or takes a constant from, beside its own package.
_SOURCES = ("analysis/*.py", "engines/*.py", "engines/sim/*.py", "spec/limits.py", "workload/*.py")
_loading = threading.Lock()
_declared: "list[Compiled[..., Any]]" = []


class Compiled(Generic[Arguments, Result]):
    """A function of numbers and contiguous arrays, which runs without the interpreter's lock.

    It cannot allocate. It returns nothing, or a tuple of `results`, each an int or a float.
    """

    def __init__(
        self, module: str, name: str, arguments: Sequence[Kind], results: Sequence[type] = ()
    ) -> None:
        self._module, self._name, self._kinds, self._results = module, name, arguments, results
        self._entry: Callable[..., int] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        words: list[Any] = []
        for value, (item, dimensions) in zip(cast(Any, args), self._kinds, strict=True):
            if not dimensions:
                words.append(value)
            elif value.dtype == item and value.ndim == dimensions and value.flags.c_contiguous:
                words += value.ctypes.data, *value.shape
            else:
                raise TypeError(f"{self._name} takes contiguous {item} in {dimensions} dimensions")
        results = (ctypes.c_double * len(self._results))()
        if (self._entry or self.load())(results, *words):
            raise RuntimeError(f"{self._name} raised an exception")
        return cast(Result, tuple(kind(x) for kind, x in zip(self._results, results, strict=True)))

    def load(self) -> Callable[..., int]:
        with _loading:
            self._entry = self._entry or self._linked(self._object_code())
            return self._entry

    def _object_code(self) -> bytes:
        version = _version(self._module.rpartition(".")[0])
        path = cache_folder("compiled") / f"{self._name}-{version}.gz"
        with suppress(OSError, EOFError, zlib.error):  # gzip's checksum shows a damaged file.
            if code := gzip.decompress(path.read_bytes()):
                return code
        from harness.engines.compiler import compile_function

        _announce()
        function = getattr(importlib.import_module(self._module), self._name)
        function = getattr(function, "__wrapped__", function)
        code = compile_function(function, self._kinds, len(self._results))
        with suppress(OSError):  # A folder that cannot be written is done without.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(code))
        return code

    def _linked(self, code: bytes) -> Callable[..., int]:
        import llvmlite.binding as llvm

        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        words: list[Any] = []
        for item, dimensions in self._kinds:
            shape = [ctypes.c_ssize_t] * dimensions
            words += [ctypes.c_void_p, *shape] if shape else [np.ctypeslib.as_ctypes_type(item)]
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, *words)
        return prototype(self._engine.get_function_address(ENTRY))


def kinds(signature: str) -> list[Kind]:
    """From NumPy's codes, with a colon for each dimension: `f8 i8: f4::`."""
    return [(np.dtype(word.rstrip(":")), word.count(":")) for word in signature.split()]


def compiled_as(
    signature: str, *results: type
) -> Callable[[Callable[Arguments, Result]], Compiled[Arguments, Result]]:
    def declare(function: Callable[Arguments, Result]) -> Compiled[Arguments, Result]:
        compiled: Any = Compiled(function.__module__, function.__name__, kinds(signature), results)
        compiled.__wrapped__ = function
        _declared.append(compiled)
        return cast(Compiled[Arguments, Result], compiled)

    return declare


def load_declared() -> None:
    """Now, before compiling could disturb a real run."""
    for compiled in _declared:
        compiled.load()


def this_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"  # As numba chooses.
    return target.create_target_machine(*_processor(), opt=3, reloc=reloc, jit=True)


def _processor() -> tuple[str, str]:
    import llvmlite.binding as llvm

    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list the features on every system.
        return llvm.get_host_cpu_name(), ""


@cache
def _version(package: str) -> str:
    import llvmlite

    sources = [path for pattern in _SOURCES for path in sorted(_PACKAGE.glob(pattern))]
    sources += sorted(_PACKAGE.parent.joinpath(*package.split(".")).glob("*.py"))
    facts = (llvmlite.__version__, sys.platform, *_processor(), os.getenv("NUMBA_BOUNDSCHECK", ""))
    return digest([*(path.read_bytes() for path in sources), *(fact.encode() for fact in facts)])


@cache
def _announce() -> None:
    print("Compiling machine code, for this and all later runs...", file=sys.stderr)
