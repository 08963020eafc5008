"""What this process may use of its machine, within its container's limits."""

import contextlib
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_MEMORY_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")  # In versions 2 and 1.


def machine_cpus() -> int:
    """The cores that it may run on or, if that is less, its CPU quota rounded up."""
    import loky

    return int(loky.cpu_count())


def machine_bytes() -> int:
    limits = [psutil.virtual_memory().total]
    for name in _MEMORY_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # With no limit it says "max".
            limits.append(int((_CGROUP / name).read_bytes()))
    return min(limits)


def free_bytes() -> int:
    """What is left for the processes that this one starts."""
    left = machine_bytes() - psutil.Process().memory_info().rss
    return max(0, min(psutil.virtual_memory().available, left))
