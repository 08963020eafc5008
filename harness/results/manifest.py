"""Describes a plan and this machine, for manifest.json."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from harness.machine import machine_bytes, machine_cpus
from harness.results.model import Manifest
from harness.spec.profile import Profile
from harness.version import __version__
from harness.workload.draws import STREAMS_VERSION

_NOT_WORKLOAD = {
    "description",
    "slo",
    "pool",
    "pools",
    "long_run",
    "pool_options",
    "grid",
    "replay",
}


def new_manifest(
    profile: Profile,
    *,
    kind: str,
    command: str,
    engine: str,
    engine_facts: dict[str, str],
    seed: int,
    repeats: int,
    plan: object,
    notes: tuple[str, ...] = (),
) -> Manifest:
    """`plan` holds whatever else decides which runs are played, and how."""
    workload = _workload_digest(profile)
    return Manifest(
        kind=kind,
        command=command,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        profile_name=profile.source.name,
        profile=profile.source.data,
        duration_s=profile.duration_s,
        slo=profile.clauses,
        engine=engine,
        engine_facts=engine_facts,
        seed=seed,
        streams=STREAMS_VERSION,
        repeats=repeats,
        versions={
            "poolproof": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,  # Its random streams decide the schedules.
        },
        machine={
            "system": platform.system(),
            "architecture": platform.machine(),
            "cpus": machine_cpus(),
            "memory_gib": round(machine_bytes() / 2**30),
        },
        workload_digest=workload,
        plan_digest=data_digest(
            (kind, workload, profile.clauses, profile.long_run, engine, seed, plan)
        ),
        notes=notes,
    )


def _workload_digest(profile: Profile) -> str:
    # Defaults are left out, so that a key which a later release adds does not change the digest.
    settings = profile.model_dump(mode="json", exclude=_NOT_WORKLOAD, exclude_defaults=True)
    trace = profile.source.trace
    rows = (trace.arrival_s.tobytes(), trace.service_s.tobytes()) if trace else ()
    return _digest(json.dumps(settings, sort_keys=True).encode(), *rows)


def data_digest(value: object) -> str:
    """Leaves out fields at their defaults, so that a later release may add some."""
    return _digest(json.dumps(value, sort_keys=True, default=_as_data).encode())


def _as_data(value: Any) -> object:
    if public := getattr(value, "public_data", None):
        return public()
    if is_dataclass(value):
        # What is kept out of a repr is a secret, or state.
        own = ((each, getattr(value, each.name)) for each in fields(value) if each.repr)
        return {each.name: held for each, held in own if held != _default(each)}
    if isinstance(value, set | frozenset):
        return sorted(map(data_digest, value))
    if isinstance(value, range):
        return [value.start, value.stop, value.step]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else os.fspath(value)


def _default(field: Field[object]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
