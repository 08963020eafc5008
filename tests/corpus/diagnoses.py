"""What `check` makes of a planted cause."""

from dataclasses import dataclass

import harness
from harness.analysis.findings import Code
from harness.analysis.fixes import Fix
from harness.spec.pool import parse_pool
from tests.corpus.draws import Profile
from tests.corpus.lasting import check
from tests.corpus.planted import Plant, draw_plant

_NAMED_IN_WORDS = ("deadlock", "retry storm")


@dataclass(frozen=True)
class Diagnosis:
    names_it: bool  # The first fix turns the spoiled setting back.
    holds: bool  # With that fix written into the profile, a new `check` backs it.
    agrees: bool  # The cause that is stated is the one that the first fix removes.
    explanation: str


def diagnose(cause: str, seed: int) -> Diagnosis | None:
    """None if this draw plants nothing: the sound setup is not backed, or the other not refuted."""
    plant = draw_plant(cause, seed)
    if not check(plant.sound).backed:
        return None
    result = check(plant.spoiled, fixes=True)
    if result.verdict != "refuted":
        return None
    fixes = result.pools[0].fixes
    if not fixes or not fixes.found:
        return Diagnosis(False, False, False, result.explanation)
    first = fixes.found[0]
    is_told = cause not in _NAMED_IN_WORDS or cause in result.explanation.lower()
    return Diagnosis(
        first.setting == plant.cure and is_told,
        check(with_fix(plant.spoiled, first)).backed,
        _agrees(result, plant, first),
        result.explanation,
    )


def _agrees(result: harness.Result, plant: Plant, fix: Fix) -> bool:
    row = result.pools[0]
    if {each.code for each in row.judgement.findings} & {Code.DEADLOCK, Code.BROKEN_DEADLOCK}:
        return fix.setting.knob in ("resource", "threads")
    return (
        bool(row.causes)
        and row.causes[0].root.where == plant.root
        and (row.causes[0].root.name or "pool") == (fix.setting.name or "pool")
    )


def with_fix(profile: Profile, fix: Fix) -> Profile:
    knob, name, value = fix.setting.knob, fix.setting.name, fix.value
    if knob == "cpus":
        return profile | {"cpus": value}
    if knob == "resource":
        old = profile["resources"][name]
        new = old | {"size": value} if isinstance(old, dict) else value
        return profile | {"resources": profile["resources"] | {name: new}}
    pool = parse_pool(profile["pools"][name] if name else profile["pool"])
    core = value if knob in ("core", "threads") else pool.core
    most = value if knob in ("max", "threads") else pool.max
    queue = value if knob == "queue" else pool.queue
    new = f"{core}/{most}/{'unbounded' if queue is None else queue}"
    return profile | ({"pools": profile["pools"] | {name: new}} if name else {"pool": new})
