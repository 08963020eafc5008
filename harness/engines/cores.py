"""Keeps a run to some of the machine's cores, and tells how much others used them."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from harness.engines.base import Refusal
from harness.machine import machine_cpus
from harness.spec.setup import Setup

_runs_on: Counter[int] = Counter()
_choosing = threading.Lock()


def can_pin() -> bool:
    return hasattr(psutil.Process, "cpu_affinity")


def cores_refusal(setup: Setup) -> Refusal | None:
    """Why this machine cannot stand in for the cores that tasks share, if it cannot."""
    wanted, cores = setup.cores, machine_cpus()
    if wanted == cores:
        return None
    if wanted % 1:
        return Refusal(f"it cannot give tasks a part of a core (`cpus: {wanted:g}`)", "sim")
    if wanted > cores:
        return Refusal(f"it cannot play `cpus: {wanted:g}` on this machine of {cores}", "sim")
    if can_pin():
        return None
    problem = f"this system cannot keep tasks to {wanted:g} of its {cores} cores"
    return Refusal(problem, "sim", f"To use them all, write `cpus: {cores}`.")


@contextmanager
def least_used(count: int | None) -> Iterator[list[int]]:
    """That many of the cores with the fewest runs kept to them. No cores: it needs no pinning."""
    chosen: list[int] = []
    with _choosing:
        cores = psutil.Process().cpu_affinity() if can_pin() else []
        if count and count < len(cores):
            first = os.getpid() % len(cores)  # Other commands then start elsewhere.
            chosen = sorted(cores[first:] + cores[:first], key=_runs_on.__getitem__)[:count]
        _runs_on.update(chosen)
    try:
        yield chosen
    finally:
        with _choosing:
            _runs_on.subtract(chosen)


def pin(process: psutil.Process, cores: list[int]) -> None:
    if not cores:
        return
    with suppress(psutil.NoSuchProcess):  # Its next message will tell why it went.
        process.cpu_affinity(cores)
        if sys.platform == "linux":  # There that moves only the first thread.
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, cores)


def busy_s(cores: Sequence[int]) -> list[float]:
    """How long each of these cores has worked so far; with none given, each of the machine's."""
    worked = [
        sum(getattr(times, kind, 0.0) for kind in ("user", "nice", "system", "steal"))
        for times in psutil.cpu_times(percpu=True)
    ]
    # A container may number its cores as the host does, and list only its own.
    return [worked[core] for core in cores] if cores and max(cores) < len(worked) else worked
