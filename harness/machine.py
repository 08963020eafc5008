"""What this process may use of its machine, within its container's limits."""

import contextlib
from pathlib import Path

import psutil

_CGROUP, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_MEMORY_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # In versions 2 and 1.


def machine_cpus() -> int:
    """The cores that it may run on or, if that is less, its CPU quota rounded up."""
    import loky

    return int(loky.cpu_count())


def machine_bytes() -> int:
    """No library but Dask reads a cgroup's memory limit, and that one only at the top."""
    limits = [psutil.virtual_memory().total]
    for line in _MEMBERSHIP.read_text("utf-8").splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, own = line.split(":", 2)
        group = Path(own.lstrip("/"))
        for each in (group, *group.parents) if controller in _MEMORY_LIMITS else ():
            limit = _CGROUP / controller / each / _MEMORY_LIMITS[controller]
            with contextlib.suppress(OSError, ValueError):  # With no limit it says "max".
                limits.append(int(limit.read_bytes()))
    return min(limits)


def free_bytes() -> int:
    """What is left for the processes that this one starts."""
    left = machine_bytes() - psutil.Process().memory_info().rss
    return max(0, min(psutil.virtual_memory().available, left))
