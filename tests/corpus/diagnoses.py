"""What `check` makes of a planted cause."""

from dataclasses import dataclass

import harness
from harness.analysis.causes import Where
from harness.analysis.findings import Code
from harness.analysis.fixes import Fix
from harness.spec.pool import parse_pool
from harness.spec.setup import ONLY_POOL
from tests.corpus.draws import Profile
from tests.corpus.lasting import check
from tests.corpus.planted import draw_plant

_NAMED_IN_WORDS = ("deadlock", "retry storm")
_PLACES = {"resource": Where.RESOURCE, "cpus": Where.CPU}


@dataclass(frozen=True)
class Diagnosis:
    names_it: bool  # The first fix turns the spoiled setting back.
    holds: bool  # With that fix written into the profile, a new `check` backs it.
    agrees: bool  # The first fix changes the pool, resource or CPU that the explanation blames.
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
        _agrees(result, first),
        result.explanation,
    )


def _agrees(result: harness.Result, fix: Fix) -> bool:
    row = result.pools[0]
    if {each.code for each in row.judgement.findings} & {Code.DEADLOCK, Code.BROKEN_DEADLOCK}:
        return fix.setting.knob in ("resource", "threads")
    roots = [(each.root.where, each.root.name or ONLY_POOL) for each in row.causes]
    return roots[:1] == [(_PLACES.get(fix.setting.knob, Where.POOL), fix.setting.name or ONLY_POOL)]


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
