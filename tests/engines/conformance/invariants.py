"""What holds for the tasks and totals of every run, on every engine."""

import numpy as np
import pytest

from harness.engines.codes import Outcome, Stop
from harness.engines.tasks import part_count
from tests.engines.conformance.cases import SLACK_S, Played, at_least
from tests.engines.conformance.jobs import check_records


def check_invariants(run: Played) -> None:
    _check_tasks(run)
    _check_totals(run)
    _check_stop(run)
    _check_timeline(run)
    if run.records:
        check_records(run)


def _check_tasks(run: Played) -> None:
    tasks = run.every
    completed = tasks.where(tasks.outcome == Outcome.COMPLETED)
    assert (tasks.latency_ms >= 0).all()
    assert (completed.wait_ms >= 0).all()
    assert (completed.wait_ms <= completed.latency_ms).all()
    assert at_least(run.stopped_s, completed.due_s + completed.latency_ms / 1000)
    assert completed.caller_ran.sum() == tasks.caller_ran.sum()
    if len(completed):
        assert completed.spent_ms.shape[1] == part_count(run.case.setup)
        assert (completed.spent_ms >= -0.01).all()
        assert completed.spent_ms.sum(axis=1) == pytest.approx(completed.latency_ms, abs=0.1)


def _check_totals(run: Played) -> None:
    setup, attempts = run.case.setup, run.attempts
    assert (len(run.pools), len(run.resources)) == (len(setup.pools), len(setup.resources))
    for pool in run.pools:
        assert 0 <= pool.rejected_while_idle <= pool.rejected <= pool.submitted
        assert pool.started <= pool.submitted
        assert 0 <= pool.longest_wait_s <= pool.waited_s + 1e-6
        assert 0 <= pool.busy_s <= pool.peak_threads * run.stopped_s + SLACK_S
    for resource, (_, size) in zip(run.resources, setup.resources, strict=True):
        assert resource.timeouts <= resource.requests
        assert 0 <= resource.longest_wait_s <= resource.waited_s + 1e-9
        assert -SLACK_S <= resource.held_s <= size * run.stopped_s * 1.2 + SLACK_S
    assert max(attempts.rejected, attempts.completed) <= attempts.submitted
    assert attempts.submitted <= sum(pool.submitted for pool in run.pools)
    assert 0 <= attempts.useful_s <= attempts.held_s + 1e-6
    assert run.callers.most_at_once <= run.case.script.profile.callers


def _check_stop(run: Played) -> None:
    assert np.isnan(run.stuck_s) == (run.stop != Stop.DEADLOCK)
    if run.stop == Stop.DONE:
        assert not np.isin(run.every.outcome, (Outcome.UNFINISHED, Outcome.ABANDONED)).any()
        assert not sum(run.blocked)
    elif run.stop == Stop.TIME:
        assert at_least(run.stopped_s, run.case.script.stop_s)
    elif run.stop == Stop.DEADLOCK:
        assert sum(run.blocked) > 0
        assert run.stuck_s <= run.stopped_s


def _check_timeline(run: Played) -> None:
    timeline, samples = run.timeline, len(run.timeline.time_s)
    assert {column.shape[-1] for column in vars(timeline).values()} == {samples}
    assert (timeline.time_s[:-1] == run.case.script.sample_times_s[: samples - 1]).all()
    assert (np.diff(timeline.time_s) >= 0).all()
    assert abs(timeline.time_s[-1] - run.stopped_s) <= SLACK_S
    assert (np.diff(timeline.rejected) >= 0).all()
    assert timeline.blocked.min() >= 0
    assert timeline.blocked[-1] == sum(run.blocked[:-1])
    assert timeline.memory_bytes.max() <= run.peak_memory_bytes
    for at, (pool, spec) in enumerate(zip(run.pools, run.case.setup.specs, strict=True)):
        assert 0 <= timeline.active[at].min() <= timeline.active[at].max() <= pool.peak_threads
        assert timeline.threads[at].max() <= pool.peak_threads
        assert spec.executor == "virtual" or pool.peak_threads <= run.case.caps.threads
        assert 0 <= timeline.queued[at].min() <= timeline.queued[at].max() <= pool.peak_queue
        assert spec.max is None or pool.peak_threads <= spec.max
        assert spec.queue is None or pool.peak_queue <= spec.queue
