"""How often `compare` raises a false alarm, and how often it catches a known regression."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import harness
from benchmarks.figure import Figure
from benchmarks.timing import busy_cores
from harness.api.comparing import compare
from harness.api.result import Result
from harness.spec.builtin import builtin_profiles
from harness.spec.profile_file import load_profile
from tests.compare.trials import decision, verdicts

TRIES = 100
REAL_TRIES, REPEATS = 20, 5
# Each with a pool that hardly queues, so that slower steps slow p99 by about as much.
SLOWED = {"steady": "50/50/200", "heavy-tail": "50/50/200", "mixed": "50/50/200", "ramp": "cached"}
LOSSY = ("steady", "database", "outbox", "slow-dependency")


def measure() -> Iterator[Figure]:
    yield from false_alarms()
    yield from catches()
    yield from false_alarms_beside_a_busy_core()


def false_alarms() -> Iterator[Figure]:
    plain = verdicts(decision(), decision(), TRIES, same_seed=False)
    name = "compare: false alarms on sim, other seeds"
    yield Figure(name, plain["regressed"], f"in {TRIES}", at_most=0, detail=_tally(plain))
    each = {one: verdicts(one, one, TRIES, same_seed=False) for one in builtin_profiles()}
    total = sum(each.values(), Counter[str]())
    alarmed = [f"{one} {count['regressed']}" for one, count in each.items() if count["regressed"]]
    rate = TRIES * total["regressed"] / total.total()
    detail = f"{_tally(total)}; alarms: {', '.join(alarmed) or 'none'}"
    yield Figure(f"{name}, every built-in profile", rate, f"in {TRIES}", at_most=0.2, detail=detail)


def catches() -> Iterator[Figure]:
    for what, new in {
        "p99 25% worse": decision(1.25),
        "2 points of loss": decision(1, "2%"),
    }.items():
        for same_seed in (True, False):
            counts = verdicts(decision(), new, TRIES, same_seed=same_seed)
            yield _caught(f"{what}, {'the same seed' if same_seed else 'other seeds'}", counts)
    slowed, lossy = Counter[str](), Counter[str]()
    for name, pool in SLOWED.items():
        data = load_profile(name).source.data
        slower = data | {"arrivals": [stage | {"slower": 1.25} for stage in data["arrivals"]]}
        slowed += verdicts(data, slower, TRIES // 4, same_seed=True, pool=pool)
    for name in LOSSY:
        data = load_profile(name).source.data
        lossy += verdicts(data, data | {"fail": "2%"}, TRIES // 4, same_seed=True)
    yield _caught("p99 25% worse, four built-in profiles, the same seed", slowed)
    yield _caught("2 points of loss, four built-in profiles, the same seed", lossy)
    # On `steady` each of these makes p99 about a quarter worse, and the second by fits and starts.
    steady = load_profile("steady").source.data
    for old, new in (("10/50/200", "10/50/260"), ("50/50/200", "14/14/200")):
        counts = verdicts(steady | {"pool": old}, steady | {"pool": new}, TRIES, same_seed=True)
        yield _caught(f"{old} → {new} on steady, the same seed", counts)


def false_alarms_beside_a_busy_core() -> Iterator[Figure]:
    """Each check is compared with the one before it, so 21 checks make 20 tries."""
    with busy_cores(1):
        olds = [_real(decision(stage="2s")) for _ in range(REAL_TRIES + 1)]
    counts = Counter[str](compare(old, new).verdict for old, new in pairwise(olds))
    name = "compare: false alarms on python, one core kept busy"
    yield Figure(name, counts["regressed"], f"in {REAL_TRIES}", at_most=1, detail=_tally(counts))


def _real(profile: dict[str, Any]) -> Result:
    return harness.check(profile, engine="python", repeats=REPEATS)


def _caught(what: str, counts: Counter[str]) -> Figure:
    rate = 20 * counts["regressed"] / counts.total()
    return Figure(f"compare: catches {what}", rate, "in 20", at_least=19, detail=_tally(counts))


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common())
