"""What this process may use of its machine."""

import os

import psutil


def machine_cpus() -> int:
    """The cores that this process may run on."""
    affinity = getattr(psutil.Process(), "cpu_affinity", None)  # Absent on macOS.
    return len(affinity()) if affinity else os.cpu_count() or 1
