"""Describes a plan and this machine, for manifest.json."""

import hashlib
import json
import platform
from datetime import UTC, datetime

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
    """The repr of `plan` stands for whatever else decides which runs are played, and how."""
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
        plan_digest=_digest(
            repr((kind, workload, profile.clauses, profile.long_run, engine, seed, plan)).encode()
        ),
        notes=notes,
    )


def _workload_digest(profile: Profile) -> str:
    # Defaults are left out, so that a key which a later release adds does not change the digest.
    settings = profile.model_dump(mode="json", exclude=_NOT_WORKLOAD, exclude_defaults=True)
    trace = profile.source.trace
    rows = (trace.arrival_s.tobytes(), trace.service_s.tobytes()) if trace else ()
    return _digest(json.dumps(settings, sort_keys=True).encode(), *rows)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
