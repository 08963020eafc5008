"""Setups that hold, each with one setting spoiled. The first fix has to name that setting.

One setup can come of two spoilings: a pool that grows too late has a small core or a long queue.
So a queue is sound here if all the threads can work it off within the latency limit, and too long
if they cannot; and a max is too small only if it is below what the busiest stage needs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from harness.analysis.fixes import Setting
from tests.corpus.draws import Profile, Wait, ample, between, ms, stage, wait


@dataclass(frozen=True)
class Plant:
    sound: Profile
    spoiled: Profile
    cure: Setting


@dataclass(frozen=True)
class _Service:
    """One pool's work. It may also have parts with room to spare, which must not get the blame."""

    random: Random
    per_s: float
    work: Wait
    limit_s: float
    has_front: bool  # A Tomcat hands each request to the pool.
    has_cache: bool
    has_cpu: bool

    @property
    def busy(self) -> float:
        return self.per_s * self.work.mean_s

    def drained(self, threads: int) -> float:
        """The tasks that these threads work off within the latency limit."""
        return threads * self.limit_s / self.work.mean_s

    def setting(self, knob, *, larger: bool = True) -> Setting:
        return Setting(knob, "async" * self.has_front, larger)

    def arrivals(self, *middle: Profile) -> list[Profile]:
        return [stage(self.per_s, 8), *middle, stage(self.per_s, 12)]

    def profile(self, pool: str, **given) -> Profile:
        steps, resources = given.pop("steps", [self.work.step]), given.pop("resources", {})
        if self.has_cache:
            steps = [{"wait": ms(self.work.mean_s / 50), "uses": "cache"}, *steps]
            resources = resources | {"cache": ample(self.busy / 50)}
        if self.has_cpu:
            steps = [{"cpu": ms(min(0.15 / self.per_s, self.work.mean_s / 50))}, *steps]
        pools = {"pool": pool}
        if self.has_front:
            pools = {"pools": {"web": "tomcat", "async": pool}}
            steps = [{"spawn": {"pool": "async", "steps": steps}}]
        slo = {"p99": ms(self.limit_s), "loss": given.pop("loss", "0.1%")}
        usual = {"arrivals": self.arrivals(), "steps": steps, "resources": resources, "slo": slo}
        return usual | {"cpus": 1} | pools | given

    def plant(self, sound: str, spoiled: str, cure: Setting, **given) -> Plant:
        return Plant(self.profile(sound, **given), self.profile(spoiled, **given), cure)

    def roomy_pool(self) -> str:
        threads = math.ceil(ample(self.busy) * self.random.uniform(1, 2))
        queue = self.random.choice([50, 200, "unbounded"])
        return f"{threads}/{threads}/{queue}"

    def too_few(self, busy: float) -> int:
        return max(1, math.floor(busy * self.random.uniform(0.5, 1)))


def _small_core(service: _Service) -> Plant:
    random, core = service.random, ample(service.busy)
    most = math.ceil(core * random.uniform(1.5, 4))
    rest = f"{most}/{math.ceil(service.drained(most) * random.uniform(0.3, 0.9))}"
    small = service.too_few(service.busy)
    return service.plant(f"{core}/{rest}", f"{small}/{rest}", service.setting("core"))


def _small_max(service: _Service) -> Plant:
    random, surge = service.random, service.random.choice([1, 2, 3])
    arrivals = service.arrivals(stage(service.per_s * surge, random.uniform(2, 6)))
    small = max(2, service.too_few(service.busy * surge))
    core = random.randint(max(1, small // 3), small - 1)
    queue = random.choice([0, math.ceil(service.drained(core) * random.uniform(0.05, 0.3))])
    sound, spoiled = (f"{core}/{most}/{queue}" for most in (ample(service.busy * surge), small))
    return service.plant(sound, spoiled, service.setting("max"), arrivals=arrivals)


def _short_queue(service: _Service) -> Plant:
    random = service.random
    core = math.ceil(service.busy / random.uniform(0.6, 0.8))
    most = random.choice([core, math.ceil(core * 1.3)])
    burst = math.ceil(service.drained(core) * random.uniform(0.1, 0.3))
    arrivals = service.arrivals(*random.choice([[], [{"burst": burst}]]))
    short = random.randint(int(core != most), 3)
    sound, spoiled = (f"{core}/{most}/{q}" for q in (math.ceil(service.drained(core)), short))
    return service.plant(sound, spoiled, service.setting("queue"), arrivals=arrivals)


def _long_queue(service: _Service) -> Plant:
    """The sound pool needs its short queue: to grow in time, or to shed a spike."""
    random, given = service.random, {}
    if random.random() < 0.5:
        core, most = service.too_few(service.busy), ample(service.busy)
    else:
        core = most = math.ceil(service.busy / random.uniform(0.5, 0.7))
        spike = stage(service.per_s * random.uniform(3, 5), random.uniform(2, 3))
        given = {"arrivals": service.arrivals(spike), "loss": "40%"}
    short = math.ceil(service.drained(core) * random.uniform(0.05, 0.3))
    long = random.choice(["unbounded", math.ceil(service.drained(most) * between(random, 1.5, 20))])
    cure = service.setting("queue", larger=False)
    return service.plant(f"{core}/{most}/{short}", f"{core}/{most}/{long}", cure, **given)


def _inner_resource(service: _Service) -> Plant:
    random, part = service.random, service.random.uniform(0.4, 0.9)
    query = wait(random, service.work.mean_s * part).step | {"uses": "db"}
    steps, others = [{"wait": ms(service.work.mean_s * (1 - part))}, query], {}
    if random.random() < 0.6:
        steps, others = [{"steps": steps, "uses": "session"}], {"session": ample(service.busy)}
    timeout = random.choice([{}, {"timeout": ms(service.limit_s * between(random, 0.5, 10))}])
    pool, needed = service.roomy_pool(), service.busy * part
    sound, spoiled = (
        service.profile(pool, steps=steps, resources=others | {"db": {"size": size, **timeout}})
        for size in (ample(needed), service.too_few(needed))
    )
    return Plant(sound, spoiled, Setting("resource", "db"))


def _cpu(service: _Service) -> Plant:
    random, few = service.random, service.random.choice([0.5, 1, 2])
    cpu_s = min(few * random.uniform(1, 1.8) / service.per_s, service.work.mean_s * 0.9)
    steps = [{"cpu": ms(cpu_s)}, wait(random, service.work.mean_s - cpu_s).step]
    service, pool = replace(service, has_cpu=False), service.roomy_pool()
    sound, spoiled = (service.profile(pool, steps=steps, cpus=cpus) for cpus in (4 * few, few))
    return Plant(sound, spoiled, Setting("cpus"))


def _deadlock(service: _Service) -> Plant:
    """A job holds a thread or a connection while it waits for a second."""
    random, work = service.random, service.work
    first, second = wait(random, work.mean_s * 0.7).step, wait(random, work.mean_s * 0.3).step
    enough = ample(service.busy * 2)
    few = math.ceil(service.busy * random.uniform(1, 1.5))
    if random.random() < 0.5:
        steps = [first, {"spawn": {"steps": [second]}}]
        sound, spoiled = (f"{threads}/{threads}/unbounded" for threads in (enough, few))
        return service.plant(sound, spoiled, service.setting("threads"), steps=steps)
    steps = [{"uses": "db", "steps": [first, second | {"uses": "db"}]}]
    timeout = random.choice([{}, {"timeout": ms(service.limit_s * between(random, 1, 10))}])
    sound, spoiled = (
        service.profile(
            f"{enough}/{enough}/200", steps=steps, resources={"db": {"size": size, **timeout}}
        )
        for size in (enough, few)
    )
    return Plant(sound, spoiled, Setting("resource", "db"))


def _retry_storm(service: _Service) -> Plant:
    """After a burst, a long queue holds only tasks whose clients have left, and come again."""
    random = service.random
    threads = math.ceil(service.busy / random.uniform(0.6, 0.8))
    client = {"timeout": ms(service.limit_s), "retries": random.randint(2, 3)}
    burst = math.ceil(service.drained(threads) * random.uniform(1.1, 1.6))
    short = math.ceil(service.drained(threads) * random.uniform(0.1, 0.3))
    long = random.choice(
        ["unbounded", math.ceil(service.drained(threads) * between(random, 2, 20))]
    )
    return service.plant(
        f"{threads}/{threads}/{short}",
        f"{threads}/{threads}/{long}",
        service.setting("queue", larger=False),
        arrivals=service.arrivals({"burst": burst}),
        client=client,
        loss="25%",
    )


CAUSES: dict[str, Callable[[_Service], Plant]] = {
    "small core": _small_core,
    "small max": _small_max,
    "short queue": _short_queue,
    "long queue": _long_queue,
    "inner resource": _inner_resource,
    "CPU": _cpu,
    "deadlock": _deadlock,
    "retry storm": _retry_storm,
}


def draw_plant(cause: str, seed: int) -> Plant:
    random = Random(f"{cause} {seed}")
    per_s = between(random, 25, 80)
    work = wait(random, between(random, 4, 20) / per_s)
    limit_s = max(work.p99_s, 2 * work.mean_s) * random.uniform(2, 3)
    extras = [random.random() < 0.3 for _ in range(3)]
    return CAUSES[cause](_Service(random, per_s, work, limit_s, *extras))
