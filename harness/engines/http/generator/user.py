"""The open-arrival user, for a team's own locustfile. Import it from `harness.locust`."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from locust import User, task
from locust.exception import StopUser
from locust.runners import LocalRunner, WorkerRunner

from harness.engines.http.generator.player import Outgoing, Player
from harness.engines.http.plans import client_plan, sharing_refusal
from harness.engines.http.target import REJECTED, Request, parse_url
from harness.errors import InputError, PoolproofError
from harness.spec.loading import ProfileLike, load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule, oversize
from harness.workload.script import write_script


class OpenArrivalUser(User):
    """Sends a profile's arrivals to `host`, however slowly the responses come.

    One user in each process plays that process's share, once; further users add no load.
    Locust's statistics get each response time as counted from when the request was due.
    """

    abstract = True
    profile: ClassVar[ProfileLike]
    load: ClassVar[float] = 1.0
    seed: ClassVar[int] = 1
    rejected: ClassVar[Collection[int]] = REJECTED
    _playing: ClassVar[set[type]] = set()

    def request(self, task_number: int) -> Request:
        """What to send for a task. Its path is added to that of `host`."""
        return Request()

    @task
    def play_profile(self) -> None:
        kind, environment = type(self), self.environment
        if kind not in self._playing:
            self._playing.add(kind)
            environment.events.test_stop.add_listener(lambda **_: self._playing.discard(kind))
            try:
                self._player().play()
            except PoolproofError:
                environment.process_exit_code = 2
                raise
            finally:
                self._leave()
        raise StopUser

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
