"""Holds the answers of `size`, on the random services, against an hour at their headroom."""

import harness
from harness.spec.pool import parse_pool
from tests.corpus.draws import Profile
from tests.corpus.lasting import HOUR_SEED, draw_case, play_hour, with_pool

HEADROOM = 1.2
SPARE_THREADS = 2
HOLDS, NO_POOL = "holds, and is within two threads of the smallest", "no pool was found"
_QUEUES = (0, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)


def outcome(seed: int) -> str:
    profile = draw_case(seed).profile
    several = _varying(profile)
    result = harness.size(profile, confirm="none", headroom="20%", **several)
    if result.verdict != "backed":
        return "no pool was found, but one holds" if _any_holds(profile, _wide_range()) else NO_POOL
    answer = result.answer.data["pools"]["async"] if several else result.answer.data["pool"]
    hour = play_hour(with_pool(profile, answer), HEADROOM)
    if hour.verdict == "refuted" or hour.strain > 1:
        return "misses the hour" + " clearly" * hour.clearly_fails
    fewer = parse_pool(answer).max - SPARE_THREADS - 1
    return "has threads to spare" if fewer > 0 and _any_holds(profile, [fewer]) else HOLDS


def _wide_range() -> list[int]:
    return [round(4 * 1.6**step) for step in range(9)]


def _any_holds(profile: Profile, threads: list[int]) -> bool:
    """The hour's average hides a burst, so a pool has to be backed on the 20 s as well."""
    pools = [f"{n}/{n}/{queue}" for n in threads for queue in _QUEUES]
    short = harness.sweep(
        profile | {"long_run": "0s"},
        pools,
        engine="sim",
        seed=HOUR_SEED,
        load=HEADROOM,
        repeats=10,
        fixes=False,
        **_varying(profile),
    )
    hopeful = (row.cell.pool.label for row in short.verdicts.pools if row.verdict == "backed")
    return any(
        play_hour(with_pool(profile, pool), HEADROOM).verdict == "backed" for pool in hopeful
    )


def _varying(profile: Profile) -> dict[str, str]:
    return {"vary": "async"} if "pools" in profile else {}
