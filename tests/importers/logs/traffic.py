"""Logs of known traffic, for the tests."""

import heapq
from pathlib import Path

import numpy as np

import harness
from harness.spec.pool import parse_pool
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.script import write_script

SAMPLES = Path(__file__).with_name("samples")
EPOCH_MS = 1_741_600_000_000


def fit_text(folder, content, name="log.txt", **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return harness.fit(path, **{"self_check": False, **options})


def jmeter_text(start_s, took_s):
    """As JMeter writes it: whole milliseconds, in order of ending."""
    start_ms, end_ms = np.floor(start_s * 1000), np.floor((start_s + took_s) * 1000)
    rows = (
        f"{EPOCH_MS + start_ms[i]:.0f},{end_ms[i] - start_ms[i]:.0f},Pay,true\n"
        for i in np.argsort(end_ms, kind="stable")
    )
    return "timeStamp,elapsed,label,success\n" + "".join(rows)


def schedule_of(profile):
    script = write_script(profile, seed=11)
    return build_schedule(script, Setup.of(parse_pool("cached")))


def poisson(rng, *stages):
    """Arrival times for consecutive (rate, seconds) stages."""
    parts, from_s = [], 0
    for rate, seconds in stages:
        parts.append(from_s + np.sort(rng.uniform(0, seconds, rng.poisson(rate * seconds))))
        from_s += seconds
    return np.concatenate(parts)


def service_times(rng, count):
    """Log-normal, with a median of 80 ms, a p99 of 400 ms and a mean of 102 ms."""
    return rng.lognormal(np.log(0.08), np.log(5) / 2.326, count)


def closed_loop(rng, users, threads, seconds):
    """The starts and the times taken of users who each send again as soon as they have a reply."""
    free_s, due_s, rows = [0.0] * threads, [0.0] * users, []
    while (start := due_s[0]) < seconds:
        end = max(start, free_s[0]) + service_times(rng, 1)[0]
        heapq.heapreplace(free_s, end)
        heapq.heapreplace(due_s, end + 0.001)
        rows.append((start, end - start))
    return np.array(rows).T


def response_times(start_s, service_s, threads):
    """Behind a fixed pool with an unbounded queue."""
    free_s, took_s = [0.0] * threads, []
    for start, service in zip(start_s, service_s, strict=True):
        end = max(start, free_s[0]) + service
        heapq.heapreplace(free_s, end)
        took_s.append(end - start)
    return np.array(took_s)
