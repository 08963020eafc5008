"""What must hold for any service and any mixture of features."""

import dataclasses
import heapq
import os
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.analysis.tally import Tally
from harness.analysis.windows import Window
from harness.engines.codes import Outcome, Stop
from harness.engines.sim import arming
from harness.engines.sim.costs import INSTANT
from harness.engines.tasks import Part
from harness.workload import arrivals
from harness.workload.program import Op
from tests.engines.sim.strategies import plain_services, services, timed_stages
from tests.engines.sim.support import Played, burst, play, poisson, spawn, wait

CLOSE_S = 1e-5  # Latencies are single precision.
EXPONENTIAL = {"exponential": "1s"}


def check_tasks(run: Played) -> None:
    tasks, totals, script = run.tasks, run.totals, run.script
    arriving = tasks.kind < script.program.arriving_kinds
    assert (tasks.outcome != Outcome.NOT_SUBMITTED).all()
    assert (run.latency_s >= 0).all()
    assert (tasks.due_s + run.latency_s <= np.maximum(totals.stopped_s, tasks.due_s) + 1e-3).all()
    done = ~run.lost
    assert ((run.wait_s >= 0) & (run.wait_s <= run.latency_s + CLOSE_S))[done].all()
    assert not tasks.caller_ran[~done].any()
    policies = {pool.policy for pool in run.setup.specs}
    assert "caller-runs" in policies or not tasks.caller_ran.any()
    assert "abort" in policies or not (tasks.outcome == Outcome.ABORTED).any()
    assert script.profile.client or not (tasks.outcome == Outcome.TIMED_OUT).any()
    if totals.stop in (Stop.DONE, Stop.TIME, Stop.DEADLOCK):  # Each timed task is told of once.
        timed = ~np.array([span.stage.loops for span in script.spans])[tasks.span] & arriving
        due_s = [piece["due_s"] for piece in script.arrivals()]
        assert tasks.due_s[timed].tolist() == np.concatenate([[], *due_s]).tolist()
    if totals.stop == Stop.DONE:
        assert not np.isin(tasks.outcome, (Outcome.UNFINISHED, Outcome.ABANDONED)).any()
        if not script.profile.client:
            assert totals.attempts.completed == (done & arriving).sum()
        assert (done & arriving).sum() <= totals.attempts.completed
        assert totals.attempts.submitted <= arriving.sum() * script.attempts


def check_parts(run: Played) -> None:
    for piece in run.pieces:
        if piece.spent_ms is not None:
            done = piece.outcome == Outcome.COMPLETED
            assert (piece.spent_ms[done] >= -1e-3).all()
            total_ms = piece.spent_ms[done].sum(axis=1)
            assert total_ms == pytest.approx(piece.latency_ms[done], rel=1e-4, abs=0.2)


def check_totals(run: Played) -> None:
    totals, script = run.totals, run.script
    assert 0 <= totals.attempts.useful_s <= totals.attempts.held_s + CLOSE_S
    assert totals.callers.most_at_once <= script.profile.callers
    for spec, pool in zip(run.setup.specs, totals.pools, strict=True):
        assert pool.rejected_while_idle <= pool.rejected <= pool.submitted
        assert pool.started <= pool.submitted - pool.rejected * (spec.policy != "discard-oldest")
        assert totals.stop != Stop.DONE or pool.started == pool.submitted - pool.rejected
        assert 0 <= pool.busy_s <= pool.peak_threads * totals.stopped_s + CLOSE_S
        assert 0 <= pool.longest_wait_s <= pool.waited_s + CLOSE_S
        assert spec.max is None or pool.peak_threads <= spec.max
        assert spec.queue is None or pool.peak_queue <= spec.queue
    for (_, size), resource in zip(run.setup.resources, totals.resources, strict=True):
        assert resource.timeouts <= resource.requests
        assert -CLOSE_S <= resource.held_s <= size * totals.stopped_s + CLOSE_S
        assert 0 <= resource.longest_wait_s <= resource.waited_s + CLOSE_S
    blocked = totals.joining + sum(each.blocked for each in totals.resources)
    if totals.stop == Stop.DONE:
        assert blocked == totals.timeline.active[:, -1].sum() == 0
        assert totals.cpu_s <= run.setup.cores * totals.stopped_s + CLOSE_S
    elif totals.stop == Stop.TIME:
        assert totals.stopped_s == script.stop_s
    elif totals.stop == Stop.DEADLOCK:
        assert blocked > 0
        assert totals.stuck_s <= totals.stopped_s


def check_timeline(run: Played) -> None:
    timeline, sample_times_s = run.totals.timeline, run.script.sample_times_s
    before_s = sample_times_s[sample_times_s < run.totals.stopped_s]
    assert timeline.time_s.tolist() == [*before_s, run.totals.stopped_s]
    assert 0 <= timeline.memory_bytes.min() <= timeline.memory_bytes.max()
    assert timeline.memory_bytes.max() <= run.totals.peak_memory_bytes
    assert (np.diff(timeline.rejected) >= 0).all()
    assert ((timeline.active >= 0) & (timeline.active <= timeline.threads)).all()
    for index, pool in enumerate(run.totals.pools):
        assert timeline.threads[index].max() <= pool.peak_threads
        assert 0 <= timeline.queued[index].min() <= timeline.queued[index].max() <= pool.peak_queue
        assert timeline.rejected[index, -1] == pool.rejected


def assert_same(one: Played, other: Played) -> None:
    np.testing.assert_equal(vars(one.tasks), vars(other.tasks))
    np.testing.assert_equal(dataclasses.asdict(one.totals), dataclasses.asdict(other.totals))


@settings(max_examples=300)
@given(services())
def test_tasks_and_totals_keep_the_contract(service):
    run = play(**service)
    for check in (check_tasks, check_parts, check_totals, check_timeline):
        check(run)


@given(services(), st.integers(2, 9))
def test_nothing_depends_on_where_pieces_are_cut_or_on_detail(service, piece):
    whole = play(**service)
    with mock.patch.object(arrivals, "PIECE", piece):
        assert_same(whole, play(**service | {"detail": not service["detail"]}))


@settings(max_examples=300)
@given(plain_services())
def test_the_shorter_loop_plays_just_what_the_whole_one_does(service):
    short = play(**service)
    assert arming.is_plain(short.script)
    with mock.patch.object(arming, "is_plain", return_value=False):
        whole = play(**service)
    assert_same(short, whole)
    for ours, theirs in zip(short.pieces, whole.pieces, strict=True):
        np.testing.assert_equal(ours.spent_ms, theirs.spent_ms)


@given(services())
def test_a_tally_counts_what_numpy_does(service):
    run = play(**service)
    tally = Tally(run.script, run.setup, detail=True, watch_end=True)
    for piece in run.pieces:
        tally.add(piece)
    arrived = run.tasks.where(run.tasks.kind < run.script.program.arriving_kinds)
    completed_ms = np.sort(arrived.latency_ms[arrived.outcome == Outcome.COMPLETED])
    counts = tally.over(Window())
    assert counts.outcomes.tolist() == np.bincount(arrived.outcome, minlength=8).tolist()
    assert counts.caller_ran == arrived.caller_ran.sum()
    found_ms = counts.latency.at_ranks(np.arange(len(completed_ms)) + 1)
    np.testing.assert_allclose(found_ms, completed_ms, rtol=1e-3, atol=1e-3)
    assert tally.detail.arrived.sum() == len(arrived)
    assert tally.detail.table(tally.kinds_of[()]).sum() == len(completed_ms)


def test_more_jobs_than_a_piece_or_the_first_slots_hold_are_all_settled():
    steps = [{"cpu": "1ms"}, spawn(1, {"wait": EXPONENTIAL}, join=False)]
    client = {"timeout": "100s", "retries": 1}
    run = play("fixed/3000", arrivals=[burst(70_000)], steps=steps, client=client)
    assert run.outcomes == "c" * 140_000
    assert len(run.pieces) > 1


def test_no_index_is_out_of_bounds():
    tests = [
        f"{__file__}::{test.__name__}"
        for test in (
            test_nothing_depends_on_where_pieces_are_cut_or_on_detail,
            test_the_shorter_loop_plays_just_what_the_whole_one_does,
            test_a_tally_counts_what_numpy_does,
            test_more_jobs_than_a_piece_or_the_first_slots_hold_are_all_settled,
        )
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout


def alone_s(schedule, row: int) -> tuple[float, bool]:
    """How long a job of a schedule takes with nothing in its way, and whether it completes."""
    now_s = joined_s = 0.0
    for op in range(schedule.first_op[row], schedule.first_op[row + 1]):
        code, argument = schedule.op_code[op], schedule.op_arg[op]
        if code in (Op.WAIT, Op.CPU):
            now_s += schedule.op_s[op]
        elif code == Op.SPAWN:
            joined_s = max(joined_s, now_s + alone_s(schedule, argument)[0])
        elif code == Op.JOIN:
            now_s = max(now_s, joined_s)
        elif code == Op.FAIL and argument:
            return now_s, False
    return now_s, True


def unhindered(service) -> Played:
    roomy = {
        "pools": dict.fromkeys(service["pools"], "cached"),
        "resources": dict.fromkeys(service["resources"], 10_000),
        "client": {"timeout": "1h", "retries": 2, "backoff": EXPONENTIAL, "multiplier": 2},
    }
    own = {key: service[key] for key in ("arrivals", "mix", "fail") if key in service}
    return play(None, INSTANT, **own, **roomy, cpus=4096, drain="1h")


@given(services(timed_stages.filter(lambda stage: "periodic" not in stage)))
def test_it_plays_the_tasks_that_the_real_engines_are_given(service):
    run = unhindered(service)
    schedule, expected = run.schedule, []
    for task in range(schedule.tasks):
        latency_s = 0.0
        for row in range(task, schedule.tasks * schedule.attempts, schedule.tasks):
            took_s, completes = alone_s(schedule, row)
            latency_s += took_s + (schedule.backoff_s[row - schedule.tasks] if row != task else 0)
            if completes:
                break
        expected.append((schedule.due_s[task], schedule.labels.kind_of[task], completes, latency_s))
    tasks = run.tasks
    played = np.array([tasks.due_s, tasks.kind, ~run.lost, run.latency_s]).T[tasks.kind < 2]
    np.testing.assert_allclose(sorted(played.tolist()), sorted(expected), atol=CLOSE_S)


@pytest.mark.parametrize(
    "stages",
    [
        [{"batch": 4, "delay": "300ms", "for": "60s"}],
        [{"users": users, "think": EXPONENTIAL, "for": "20s"} for users in (3, 5, 2)],
    ],
)
def test_loops_take_the_turns_that_the_real_engines_are_given(stages):
    mix = [{"name": name, "share": "50%", "steps": [{"wait": EXPONENTIAL}]} for name in "ab"]
    run = play("cached", INSTANT, arrivals=stages, mix=mix)
    schedule, expected = run.schedule, []
    for first in np.flatnonzero(~np.isnan(schedule.due_s[schedule.batch_first])):
        batch, due_s = first, schedule.due_s[schedule.batch_first[first]]
        while batch >= 0:
            if due_s >= schedule.batch_closes_s[batch]:
                batch = schedule.batch_instead[batch]
                continue
            rows = schedule.batch_first[batch] + np.arange(schedule.batch_size[batch])
            expected += [(due_s, schedule.service_s[r], schedule.labels.kind_of[r]) for r in rows]
            due_s += schedule.service_s[rows].max() + schedule.batch_delay_s[batch]
            batch = schedule.batch_next[batch]
    played = np.array([run.tasks.due_s, run.latency_s, run.tasks.kind]).T
    assert len(expected) > 50
    np.testing.assert_allclose(played, sorted(expected), atol=CLOSE_S)


@given(st.integers(1, 300), st.integers(1, 350))
def test_a_fixed_pool_gives_each_task_the_thread_that_is_free_first(threads, per_s):
    steps = [{"wait": EXPONENTIAL}]
    run = play(f"fixed/{threads}", INSTANT, arrivals=[poisson(per_s, 9)], steps=steps, drain="2h")
    free_s, expected_s = [0.0] * threads, []
    for due_s, service_s in zip(run.schedule.due_s, run.schedule.service_s, strict=True):
        ended_s = max(due_s, free_s[0]) + service_s
        heapq.heapreplace(free_s, ended_s)
        expected_s.append(ended_s - due_s)
    assert not run.lost.any()
    np.testing.assert_allclose(run.latency_s, expected_s, rtol=1e-6)
    assert run.pool.busy_s == pytest.approx(run.schedule.service_s.sum())


def test_time_is_put_down_to_where_it_went():
    # The second task queues for 3 s. Each then waits 1 s for its second subtask's connection.
    steps = [wait(1), spawn(2, wait(1, uses="db"), pool="calls")]
    pools = {"web": "single", "calls": "fixed/2"}
    run = play(
        None,
        INSTANT,
        detail=True,
        pools=pools,
        arrivals=[burst(2)],
        steps=steps,
        resources={"db": 1},
    )
    web, db = len(Part), len(Part) + 2
    expected_ms = np.zeros((2, db + 1))
    expected_ms[:, Part.WORK], expected_ms[:, db], expected_ms[1, web] = 2000, 1000, 3000
    np.testing.assert_allclose(run.pieces[0].spent_ms, expected_ms)
