"""The open-arrival user, for a team's own locustfile. Import it from `harness.locust`."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar

import gevent
from locust import User, events, task
from locust.env import Environment
from locust.exception import StopUser
from locust.runners import LocalRunner, MasterRunner, WorkerRunner

from harness.engines.http.generator.player import Outgoing, Player
from harness.engines.http.plans import client_plan, sharing_refusal
from harness.engines.http.target import REJECTED, Request, parse_url
from harness.errors import InputError, PoolproofError
from harness.spec.profile_file import ProfileLike, load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule, oversize
from harness.workload.script import write_script


class OpenArrivalUser(User):
    """Sends a profile's arrivals to `host`, however slowly the responses come.

    Each process plays its share once, as the test starts, however many users it is given.
    Locust's statistics get each response time as counted from when the request was due.
    """

    abstract = True
    profile: ClassVar[ProfileLike]
    load: ClassVar[float] = 1.0
    seed: ClassVar[int] = 1
    rejected: ClassVar[Collection[int]] = REJECTED
    _players: ClassVar[dict[type, Any]] = {}  # The greenlet of each kind that has begun.

    def request(self, task_number: int) -> Request:
        """What to send for a task. Its path is added to that of `host`."""
        return Request()

    @task
    def play_profile(self) -> None:
        self._begin(self.environment)  # An environment with events of its own has not yet.
        raise StopUser

    @classmethod
    def _begin(cls, environment: Environment) -> None:
        """The player is none of Locust's users, which it spreads, ramps up and stops at will."""
        if cls not in cls._players:
            cls.host = environment.host or cls.host
            cls._players[cls] = gevent.spawn(cls(environment)._play)
            environment.events.test_stopping.add_listener(cls._end)  # type: ignore[no-untyped-call]

    @classmethod
    def _end(cls, **_: Any) -> None:
        if player := cls._players.pop(cls, None):
            player.kill()

    def _play(self) -> None:
        try:
            self.on_start()
            self._player().play()
        except Exception as error:
            self.environment.process_exit_code = 2
            logging.error("%s", error, exc_info=not isinstance(error, PoolproofError))
            self.environment.events.user_error.fire(
                user_instance=self, exception=error, tb=error.__traceback__
            )
        finally:
            self.on_stop()  # type: ignore[no-untyped-call]
            self._leave()

    def _leave(self) -> None:
        """A headless local run has nothing more to do once its only kind of user has played."""
        runner, options = self.environment.runner, self.environment.parsed_options
        headless = isinstance(runner, LocalRunner) and options and options.headless
        if runner and headless and len(runner.user_classes) == 1:
            runner.greenlet.spawn(runner.greenlet.kill, block=False)

    def _player(self) -> Player:
        if not hasattr(self, "profile"):
            raise InputError(f"{type(self).__name__} has no `profile`. Set it to a profile's file.")
        profile, (index, shares) = load_profile(self.profile), self._share()
        script, setup = (
            write_script(profile, self.seed, load=self.load),
            Setup((), target=self.host),
        )
        if refusal := sharing_refusal(profile, shares):
            raise InputError(f"{refusal.problem}. {refusal.fix}")
        if problem := oversize(script, setup, own_times=False):
            raise InputError(f"{problem}. Shorten the stages.")
        origin, base = parse_url(self.host or "")
        schedule = build_schedule(script, setup, own_times=False)
        tasks = range(index, schedule.tasks, shares)

        def request_for(row: int) -> Outgoing:
            request = self.request(tasks[row % len(tasks)])
            placed = replace(request, path=base.rstrip("/") + request.path)
            return Outgoing(request.method, request.label, origin.encode(placed))

        plan = client_plan(schedule, index, shares)
        return Player(plan, origin, request_for, self.rejected, self.environment.events.request)

    def _share(self) -> tuple[int, int]:
        runner, options = self.environment.runner, self.environment.parsed_options
        if not isinstance(runner, WorkerRunner) or options is None:
            return 0, 1
        if runner.worker_index >= options.expect_workers:
            raise InputError("this worker has no share. Give the master --expect-workers.")
        return runner.worker_index, options.expect_workers


def _begin_all(environment: Environment) -> None:
    runner = environment.runner
    if runner is None or isinstance(runner, MasterRunner):
        return
    # A worker learns just after the test's start which kinds of user the master has chosen.
    while isinstance(runner, WorkerRunner) and not runner.target_user_classes_count:
        gevent.sleep(0.001)
    chosen = runner.target_user_classes_count if isinstance(runner, WorkerRunner) else None
    for kind in runner.user_classes:
        if issubclass(kind, OpenArrivalUser) and (chosen is None or kind.__name__ in chosen):
            kind._begin(environment)


events.test_start.add_listener(lambda environment, **_: gevent.spawn(_begin_all, environment))  # type: ignore[no-untyped-call]
