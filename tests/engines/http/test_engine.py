"""What the conformance suite does not cover: the client's view, and the refusals."""

import pytest

import harness
from harness.errors import InputError
from tests.engines.http.service import client_counts
from tests.support import burst, summary


def test_http_shows_the_clients_view_and_the_pools():
    """`make bench` measures how close its times are to those of the python engine."""
    http = summary(
        harness.check(burst(50, "2s"), "20/20/10", engine="http", repeats=1, fixes=False)
    )
    assert http["aborted"] == 50 - 20 - 10
    assert client_counts(http) == {
        "sent": http["pool_received"],
        "ok": http["pool_completed"],
        "rejected": http["pool_dropped"],
    }
    assert (http["pool_received"], http["pool_dropped"]) == (50, http["aborted"])
    assert 2000 <= http["pool_latency_p50_ms"] < http["latency_p50_ms"]


def test_a_client_that_times_out_leaves_its_task_running():
    profile = burst(2, "1s", client={"timeout": "100ms"})
    row = summary(harness.check(profile, "fixed/2", engine="http", repeats=1))
    assert (row["timed_out"], row["http_timed_out"], row["pool_completed"]) == (2, 2, 2)


def test_what_http_cannot_play_is_refused_by_name():
    with pytest.raises(InputError, match=r"cannot probe.*--engine python"):
        harness.probe("2/4/8", 13, engine="http")
    with pytest.raises(InputError, match=r"discard leaves a `client`.*--engine python"):
        harness.check(burst(1, "1ms", client={"timeout": "1s"}), "1/1/1:discard", engine="http")
