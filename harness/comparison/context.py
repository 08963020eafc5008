"""What else differs between two results, and could be behind a change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from harness.results.model import Evidence

Topic = Literal[
    "unmatched", "workload", "engine", "machine", "software", "SLO", "setup", "streams", "seed"
]


@dataclass(frozen=True)
class Note:
    topic: Topic
    # What only that side has. For the workload, `new` has the keys of the profile that differ.
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    decision: str = ""


def context_notes(old: Evidence, new: Evidence, decision: str) -> Iterator[Note]:
    before, after = old.manifest, new.manifest
    if before.workload_digest != after.workload_digest:
        keys = sorted({*before.profile, *after.profile})
        edited = tuple(key for key in keys if before.profile.get(key) != after.profile.get(key))
        yield Note("workload", (), edited, decision)
    new_facts = _facts(new)
    for topic, was in _facts(old).items():
        if set(was) != set(now := new_facts[topic]):
            gone, come = (tuple(x for x in a if x not in b) for a, b in ((was, now), (now, was)))
            yield Note(topic, gone, come, decision)
    if before.streams != after.streams:
        yield Note("streams", decision=decision)
    elif before.seed != after.seed:
        yield Note("seed", decision=decision)


def _facts(result: Evidence) -> dict[Topic, list[str]]:
    manifest, setups = result.manifest, [row.cell.setup for row in result.verdicts.pools]
    hosts = {f"host {run['machine']}" for run in result.run_rows if run.get("machine")}
    options = {option for setup in setups for pool in setup.specs for option in pool.options}
    # Whatever all the rows share is in none of their names. Format 1 did not store it.
    shared = set.intersection(
        *(
            {
                *(f"{name}={pool.label}" for name, pool in setup.pools if len(setup.pools) > 1),
                *(f"{name}={each.size}" for name, each in result.profile.resources.items()),
                f"replicas={setup.replicas}",
            }
            for setup in setups
        )
    )
    return {
        "engine": [manifest.engine, *_listed(manifest.engine_facts)],
        "machine": [*_listed(manifest.machine), *sorted(hosts)],
        "software": _listed(manifest.versions),
        "SLO": [str(clause) for clause in manifest.slo],
        "setup": sorted({*options, *shared}),
    }


def _listed(facts: Mapping[str, object]) -> list[str]:
    return [f"{key} {value}" for key, value in facts.items() if value != ""]
