"""Random services near their capacity. A verdict on 20 s is held against an hour."""

import math
from dataclasses import dataclass
from random import Random

import harness
from harness.analysis.verdict import Verdict
from harness.spec.pool import parse_pool
from tests.corpus.draws import Profile, between, ms, stage, wait

SHORT_S, HOUR_S = 20, 3600
HOUR_SEED, HOUR_REPEATS = 777, 3
CLEAR_MARGIN = 1.25  # A figure is clearly over its limit, or under it, by this factor.
_SETTLING_HOURS = 40
_HOPELESS = 3  # Times a limit. No hour is played for a case that misses by more in 20 s.
FAR_OVER = "refuted on its own 20 s, by over 3 times a limit"
WRONGLY_BACKED = "backed, but the hour clearly fails"
CLEARLY_HOLDS = "although the hour clearly holds"


@dataclass(frozen=True)
class Case:
    profile: Profile
    busy: float  # The share of its capacity that the steady load needs.


@dataclass(frozen=True)
class Hour:
    verdict: Verdict
    strain: float  # The largest share of a limit that is used, in the hour or in its first minute.
    is_broken: bool  # By a deadlock, or the like.

    @property
    def clearly_fails(self) -> bool:
        """Also where only some of the hours collapse, which leaves their verdict inconclusive."""
        return self.is_broken or (self.verdict != "backed" and self.strain > CLEAR_MARGIN)

    @property
    def clearly_holds(self) -> bool:
        return self.verdict == "backed" and self.strain < 1 / CLEAR_MARGIN


def draw_case(seed: int) -> Case:
    random = Random(f"lasting {seed}")
    busy, per_s = random.uniform(0.6, 1.1), between(random, 25, 100)
    servers = round(between(random, 3, 40))
    held_s = busy * servers / per_s  # For how long a task holds whatever is scarcest.
    shape = random.choice([_plain, _plain, _on_a_resource, _with_subtasks, _with_a_second_pool])
    profile, own_p99_s = shape(random, servers, held_s)
    arrivals = [stage(per_s, SHORT_S)]
    if random.random() < 0.3:
        burst = {"burst": math.ceil(per_s * between(random, 0.1, 1.5))}
        arrivals = [stage(per_s, 5), burst, stage(per_s, SHORT_S - 5)]
    limit_s = own_p99_s * between(random, 1.5, 8)
    if random.random() < 0.3:
        timeout = ms(own_p99_s * between(random, 1.1, 4))
        profile["client"] = {"timeout": timeout, "retries": random.randint(1, 3)}
    slo = {"p99": ms(limit_s), "loss": random.choice(["0.1%", "1%", "5%"])}
    return Case(profile | {"arrivals": arrivals, "slo": slo}, busy)


def _pool(random: Random, threads: int) -> str:
    core = random.choice([threads, threads, random.randint(1, threads)])
    queue = random.choice([0, 10, 50, 200, 1000, *["unbounded"] * 2 * (core == threads)])
    return f"{core}/{threads}/{queue}"


def _plain(random: Random, threads: int, held_s: float) -> tuple[Profile, float]:
    work = wait(random, held_s)
    return {"steps": [work.step], "pool": _pool(random, threads)}, work.p99_s


def _on_a_resource(random: Random, units: int, held_s: float) -> tuple[Profile, float]:
    query, rest = wait(random, held_s), wait(random, held_s * random.uniform(0.1, 1))
    timeout = {"timeout": ms(query.p99_s * between(random, 1, 10))} if random.random() < 0.5 else {}
    return {
        "resources": {"db": {"size": units, **timeout}},
        "steps": [query.step | {"uses": "db"}, rest.step],
        "pool": _pool(random, math.ceil(units * random.uniform(2, 4))),
    }, query.p99_s + rest.mean_s


def _with_subtasks(random: Random, threads: int, held_s: float) -> tuple[Profile, float]:
    """A parent keeps its thread while its one subtask has another, so the pool can deadlock."""
    own, call = wait(random, held_s * 0.6), wait(random, held_s * 0.2)
    steps = [own.step, {"spawn": {"steps": [call.step]}}]
    return {"steps": steps, "pool": _pool(random, threads)}, own.p99_s + call.p99_s


def _with_a_second_pool(random: Random, threads: int, held_s: float) -> tuple[Profile, float]:
    count = random.randint(1, 3)
    call = wait(random, held_s / count)
    return {
        "pools": {"web": "tomcat", "async": _pool(random, threads)},
        "steps": [{"spawn": {"pool": "async", "count": count, "steps": [call.step]}}],
    }, call.p99_s * count**0.3


def check(profile: Profile, **options: object) -> harness.Result:
    return harness.check(profile, **{"engine": "sim", "fixes": False} | options)


def play_hour(profile: Profile, load: float = 1.0, repeats: int = HOUR_REPEATS) -> Hour:
    """The profile with its last stage an hour long, on other seeds, and with no long run."""
    *first, last = profile["arrivals"]
    hour = profile | {"arrivals": [*first, last | {"for": f"{HOUR_S}s"}], "long_run": "0s"}
    judgement = check(hour, seed=HOUR_SEED, repeats=repeats, load=load).pools[0].judgement
    is_broken = any(each.effect == "refutes" for each in judgement.findings)
    return Hour(judgement.verdict, judgement.strain, is_broken)


def outcome(seed: int) -> str:
    """What became of the verdict on one case."""
    profile = draw_case(seed).profile
    row = check(profile).pools[0]
    refuted_at_once = row.verdict == "refuted" and row.long_run is None
    if refuted_at_once and row.judgement.strain > _HOPELESS:
        return FAR_OVER
    hour = play_hour(profile)
    if row.verdict == "backed" and hour.clearly_fails and hour.verdict == "inconclusive":
        if play_hour(profile, repeats=_SETTLING_HOURS).verdict == "backed":
            return f"backed, and the hour is in doubt until {_SETTLING_HOURS} of them back it"
        return WRONGLY_BACKED
    if row.verdict == "backed":
        return WRONGLY_BACKED if hour.clearly_fails else f"backed, and the hour is {hour.verdict}"
    verdict = "refuted by the long run" if row.verdict == "refuted" else row.verdict
    verdict = "refuted on its own 20 s" if refuted_at_once else verdict
    return f"{verdict}, {CLEARLY_HOLDS}" if hour.clearly_holds else verdict


def alike_verdicts(seed: int) -> set[Verdict]:
    """On three ways to write one pool. None ever fills its queue, so none grows or rejects."""
    profile = draw_case(seed).profile
    n = parse_pool(pool_of(profile)).max
    pools = [f"fixed/{n}", f"{n}/{4 * n}/unbounded", f"{n}/{n}/2147483647"]
    return {check(with_pool(profile, pool)).verdict for pool in pools}


def pool_of(profile: Profile) -> str:
    """The one that is near its capacity, or that holds the resource that is."""
    return profile.get("pool") or profile["pools"]["async"]


def with_pool(profile: Profile, pool: str) -> Profile:
    several = "pools" in profile
    return profile | ({"pools": profile["pools"] | {"async": pool}} if several else {"pool": pool})
