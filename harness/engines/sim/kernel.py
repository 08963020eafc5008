"""Compiles the event loop, or loads it from the cache folder."""

import importlib.util
import os
import shutil
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness.engines.cache import cache_folder, digest
from harness.engines.sim.arming import JOB, RUN
from harness.workload.arrivals import ARRIVAL

Kernel = Callable[[Any, Any, Any, Any], None]
_PACKAGE = Path(__file__).parents[2]
# All that the compiled code is made from, or takes a constant from.
_SOURCES = ("engines/sim/*.py", "engines/codes.py", "engines/tasks.py", "workload/*.py")
_loading = threading.Lock()


def load_kernel() -> Kernel:
    with _loading:
        return _kernel()


@cache
def _kernel() -> Kernel:
    from harness.engines.sim import events  # With it comes numba, which is slow and large.

    sources = (path for pattern in _SOURCES for path in sorted(_PACKAGE.glob(pattern)))
    facts = (version("numba"), sys.version, str(RUN), os.environ.get("NUMBA_BOUNDSCHECK", ""))
    key = digest([*(path.read_bytes() for path in sources), *(fact.encode() for fact in facts)])
    folder = cache_folder("sim") / key
    for _ in range(2):
        try:
            return _cached(Path(events.__file__), folder)
        except Exception:  # A damaged cache raises all sorts, and so does a full disk.
            shutil.rmtree(folder, ignore_errors=True)
    return _compile(events.simulate, cache=False)


def _cached(original: Path, folder: Path) -> Kernel:
    """numba keeps its cache beside a function's source, and looks only at that one file's date.

    So it is given a copy, in a folder that is named after all the sources, and with a fixed date.
    That cache is as good in a new installation, such as the next job's in CI.
    """
    source, done = folder / "events.py", folder / "compiled"
    if not done.exists():
        print("Compiling the simulator, for this and all later runs...", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, draft := folder / f"events.{os.getpid()}")
        draft.replace(source)
    os.utime(source, (0, 0))
    spec = importlib.util.spec_from_file_location("poolproof_kernel", source)
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    kernel = _compile(module.simulate, cache=True)
    done.touch()
    return kernel


def _compile(simulate: Callable[..., None], *, cache: bool) -> Kernel:
    import numba

    record = numba.from_dtype
    signature = numba.void(record(RUN), record(JOB)[::1], numba.int64[:, ::1], record(ARRIVAL)[::1])
    kernel: Kernel = numba.njit(signature, nogil=True, cache=cache, error_model="numpy")(simulate)
    return kernel
