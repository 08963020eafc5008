"""Cases mostly wait, so those that come next are played while the present one is."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from harness.engines.base import Watch, engine_class

pytest.register_assert_rewrite(*(f"tests.engines.conformance.{n}" for n in ("invariants", "jobs")))

from tests.engines.conformance.cases import Case, Played  # noqa: E402
from tests.engines.conformance.invariants import check_invariants  # noqa: E402

SIDE_BY_SIDE = 24


@cache
def prepare(name: str) -> None:
    engine_class(name)().prepare()


class Player:
    def __init__(self, upcoming: list[tuple[str, Case]]) -> None:
        self._upcoming = upcoming
        self._threads = ThreadPoolExecutor(SIDE_BY_SIDE)
        self._futures = {}
        self._starting = threading.Lock()  # Start-ups, one at a time, leave a core for the runs.
        self._cancelled = threading.Event()

    def result(self, name: str, case: Case) -> Played:
        place = self._upcoming.index((name, case))
        for each in self._upcoming[place : place + 3 * SIDE_BY_SIDE]:
            if each not in self._futures:
                self._futures[each] = self._threads.submit(self._play, *each)
        return self._futures[name, case].result()

    def _play(self, name: str, case: Case) -> Played:
        turn = [self._starting]

        def give_way() -> None:
            while turn:
                turn.pop().release()

        self._starting.acquire()
        try:
            prepare(name)
            engine = engine_class(name)(caps=case.caps)
            assert engine.refusal(case.setup, case.script) is None
            return case.play(engine, Watch(self._cancelled, give_way))
        finally:
            give_way()

    def close(self) -> None:
        self._cancelled.set()
        self._threads.shutdown(cancel_futures=True)


@pytest.fixture(scope="module")
def player(request):
    """One for each file. Another file may go to another pytest worker, and its cases would then go
    on starting processes here, during tests that have nothing to do with them."""
    wanted = [
        item.callspec.params["run"]
        for item in request.session.items
        if item.path == request.path
        and "player" in item.fixturenames
        and not item.get_closest_marker("skip")
    ]
    player = Player(wanted)
    yield player
    player.close()


@pytest.fixture
def run(request, player) -> Played:
    name, case = request.param
    played = player.result(name, case)
    check_invariants(played)
    return played
