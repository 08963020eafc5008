"""Random services that mix every feature of a profile."""

from hypothesis import strategies as st

from harness.engines.base import Caps
from harness.spec.pool import POLICIES
from tests.engines.sim.support import burst, poisson, spawn

POOL_NAMES = ("web", "calls", "mail")

pool_names = st.sampled_from(POOL_NAMES)
times = st.sampled_from(["0ms", "10ms", "300ms", {"exponential": "100ms"}])
leaves = st.one_of(st.fixed_dictionaries({kind: times}) for kind in ("wait", "cpu"))
steps = st.lists(
    st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.fixed_dictionaries(
                {
                    "uses": st.sampled_from(["db", "cache"]),
                    "steps": st.lists(inner, min_size=1, max_size=2),
                }
            ),
            st.builds(spawn, st.integers(1, 2), inner, pool=pool_names, join=st.booleans()),
        ),
        max_leaves=2,
    ),
    min_size=1,
    max_size=3,
)
timed_stages = st.one_of(
    st.builds(burst, st.integers(1, 80)),
    st.builds(poisson, st.integers(5, 60), st.just(2)),
    st.just({"rate": "5/s", "to": "40/s", "for": "1s", "slower": 2}),
    st.just({"batch": 7, "every": "250ms", "for": "1s"}),
    st.just({"periodic": "125ms", "for": "1s"}),
)
looping_stages = st.one_of(
    st.just({"batch": 5, "delay": "200ms", "for": "1s"}),
    st.builds(
        lambda users, think: {"users": users, "think": think, "for": "1s"},
        st.integers(1, 12),
        st.sampled_from(["50ms", {"exponential": "100ms"}]),
    ),
)
resource = st.fixed_dictionaries({"size": st.integers(1, 4)}, optional={"timeout": st.just("90ms")})
options = st.fixed_dictionaries(
    {
        "keep_alive": st.sampled_from(["50ms", "60s"]),
        "core_timeout": st.booleans(),
        "prestart": st.booleans(),
        "growth": st.sampled_from(["queue-first", "threads-first"]),
    }
)


@st.composite
def pools(draw):
    core, policy = draw(st.integers(0, 4)), draw(st.sampled_from(POLICIES))
    most = draw(st.sampled_from([max(core, 1), core + 3, "unbounded"]))
    queue = draw(st.sampled_from([1, 4, "unbounded"] + [0] * (policy != "discard-oldest")))
    return f"{core}/{most}/{queue}:{policy}"


def plain_services():
    """Arguments for `play`, of runs that the simulator's shorter loop can play."""
    waits = st.lists(st.fixed_dictionaries({"wait": times}), min_size=1, max_size=2)
    warmup = st.just(poisson(30, 1) | {"warmup": True})
    stages = st.lists(timed_stages.filter(lambda stage: "periodic" not in stage), min_size=1)
    kinds = st.tuples(waits, waits).map(
        lambda both: [{"name": f"k{n}", "steps": both[n], "share": "50%"} for n in range(2)]
    )
    return st.fixed_dictionaries(
        {
            "arrivals": st.builds(list.__add__, st.lists(warmup, max_size=1), stages),
            "mix": kinds,
            "pool": pools(),
            "pool_options": options,
            "callers": st.sampled_from([1, 3, 200]),
            "drain": st.sampled_from(["100ms", "1h"]),
            "caps": st.sampled_from([Caps(), Caps(threads=9)]),
            "detail": st.booleans(),
        },
        optional={
            "fail": st.just("20%"),
            "payload": st.just("64KiB"),
            "memory_limit": st.just("3MiB"),
        },
    )


def services(stages=timed_stages | looping_stages):
    """Arguments for `play`."""
    arrivals = st.lists(stages, min_size=1, max_size=3)
    mix = st.builds(
        lambda first, second, own, pool: [
            {"name": "a", "steps": first, "share": "100%" if own else "70%"},
            {"name": "b", "steps": second, "pool": pool}
            | ({"arrivals": own} if own else {"share": "30%"}),
        ],
        steps,
        steps,
        st.none() | arrivals,
        pool_names,
    )
    return st.fixed_dictionaries(
        {
            "arrivals": arrivals,
            "mix": mix,
            "pools": st.fixed_dictionaries(dict.fromkeys(POOL_NAMES, pools())),
            "resources": st.fixed_dictionaries({"db": resource, "cache": resource}),
            "pool_options": options,
            "callers": st.sampled_from([1, 3, 200]),
            "cpus": st.sampled_from([0.5, 1, 3]),
            "drain": st.sampled_from(["100ms", "5s", "1h"]),
            "caps": st.sampled_from([Caps(), Caps(), Caps(threads=9)]),
            "detail": st.booleans(),
        },
        optional={
            "fail": st.just("20%"),
            "client": st.just(
                {"timeout": "250ms", "retries": 2, "backoff": {"exponential": "50ms"}}
            ),
            "outage": st.just({"at": "0s", "for": "400ms"}),
            "shutdown": st.just({"at": "50ms", "wait": "1s"}),
            "payload": st.just("64KiB"),
            "memory_limit": st.just("3MiB"),
        },
    )
