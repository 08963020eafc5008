import sys

import numpy as np
import pytest

from harness.engines.base import Caps
from harness.engines.codes import Outcome, Stop
from tests.engines.jvm.support import MIB, STUCK, count, play

pytestmark = pytest.mark.jvm

FLOOD = {"arrivals": [{"burst": 3000}], "steps": STUCK, "payload": "64KiB"}


@pytest.mark.parametrize(
    "options",
    [(), ("-XX:+UseG1GC",), ("-Xms256m", "-Xmx1g"), ("-XX:+ExitOnOutOfMemoryError",)],
    ids=" ".join,
)
def test_heap_runs_out_at_the_limit_with_whole_records(options):
    run = play("4/4/unbounded", *options, memory_limit="64MiB", **FLOOD)
    held = count(run, Outcome.UNFINISHED)
    assert run.stop == Stop.OUT_OF_MEMORY
    assert held == pytest.approx(64 * 1024 / 64, rel=0.15)
    assert held + count(run, Outcome.NOT_SUBMITTED) == 3000
    assert np.isfinite(run.records.submitted_s).sum() == held
    assert run.extras["gc_pause_total_ms"] >= run.extras["gc_pause_max_ms"] > 0


@pytest.mark.parametrize("limit", [{}, {"memory_limit": "1GiB"}])
def test_heap_runs_out_under_the_users_own_xmx(limit):
    run = play("4/4/unbounded", "-Xmx64m", **FLOOD, **limit)
    assert run.stop == Stop.OUT_OF_MEMORY
    assert 48 * MIB < run.peak_memory_bytes < 64 * MIB


def test_run_with_no_limit_stops_at_the_cap():
    run = play("4/4/unbounded", caps=Caps(memory_bytes=64 * MIB), **FLOOD)
    assert run.stop == Stop.MEMORY_CAP
    assert count(run, Outcome.UNFINISHED) == pytest.approx(1024, rel=0.02)


@pytest.mark.parametrize("pool", ["fixed/2", "scheduled/2"])
def test_reading_without_payloads_agrees_with_a_real_full_heap(pool):
    run = play(pool, arrivals=[{"burst": 400_000}], steps=STUCK, memory_limit="12MiB")
    assert run.stop == Stop.OUT_OF_MEMORY
    assert run.peak_memory_bytes == pytest.approx(12 * MIB, rel=0.25)


def test_virtual_threads_are_bounded_by_the_heap(newer_jvm):
    run = play("virtual", arrivals=[{"burst": 100_000}], steps=STUCK, memory_limit="12MiB")
    assert run.stop == Stop.OUT_OF_MEMORY
    assert run.peak_threads > Caps().threads


def test_garbage_is_not_counted():
    # 1/1/0 holds one payload, and another while the caller runs it. 500 MiB pass through.
    run = play(
        "1/1/0:caller-runs",
        arrivals=[{"burst": 2000}],
        steps=[{"wait": "0ms"}],
        callers=1,
        payload="256KiB",
        memory_limit="16MiB",
    )
    assert count(run, Outcome.COMPLETED) == 2000
    assert 0.25 * MIB <= run.peak_memory_bytes < MIB


@pytest.mark.skipif(sys.platform != "linux", reason="Java can read it only on Linux")
def test_resident_size_shows_that_payloads_are_really_held():
    deadlocks = [{"uses": "db", "steps": [{"wait": "0ms", "uses": "db"}]}]
    profile = {"arrivals": [{"burst": 400}], "steps": deadlocks, "resources": {"db": 1}}
    small, large = (play("1/1/400", payload=size, **profile) for size in ("1KiB", "256KiB"))
    assert large.extras["peak_rss_mib"] - small.extras["peak_rss_mib"] > 90


def test_the_reading_counts_the_whole_region_that_g1_gives_a_large_payload():
    options = ("-XX:+UseG1GC", "-XX:G1HeapRegionSize=1m")
    held = {"arrivals": [{"burst": 50}], "steps": STUCK, "payload": "600KiB", "drain": "2s"}
    run = play("4/4/unbounded", *options, **held)
    assert run.peak_memory_bytes == pytest.approx(50 * MIB, rel=0.1)
