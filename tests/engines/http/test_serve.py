import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.api.load_testing import load
from harness.api.serving import serve
from harness.engines.http.server import standalone
from harness.errors import InputError, RunError
from tests.engines.http.service import client_counts, even
from tests.support import COMMAND, burst, summary, wait_until, write_profile


def fetch(url: str, path: str = "/", body: bytes | None = None) -> tuple[int, str]:
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request("POST" if body else "GET", path, body)
        answer = connection.getresponse()
        return answer.status, answer.read().decode().strip()
    finally:
        connection.close()


def metric(url: str, name: str, **labels: str) -> float:
    families = text_string_to_metric_families(fetch(url, "/metrics")[1])
    [value] = (
        sample.value
        for family in families
        for sample in family.samples
        if (sample.name, sample.labels) == (f"poolproof_{name}", labels)
    )
    return value


def send_in_order(threads, url: str, count: int):
    answers = []
    for sent in range(1, count + 1):
        answers.append(threads.submit(fetch, url))
        wait_until(lambda sent=sent: metric(url, "submitted_total") == sent, "it is submitted")
    return answers


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(standalone, "GRACE_S", 0.05)


@pytest.mark.parametrize(
    ("policy", "dropped", "word"),
    [("abort", 2, "aborted"), ("discard", 2, "discarded"), ("discard-oldest", 1, "discarded")],
)
def test_the_task_that_a_policy_drops_gets_503(policy, dropped, word, impatient):
    with ThreadPoolExecutor(3) as threads:
        with serve(f"1/1/1:{policy}", burst(1, "1h"), port=0) as server:
            answers = send_in_order(threads, server.url, 3)
            assert answers.pop(dropped).result() == (503, word)
            assert metric(server.url, "tasks_total", outcome=word) == 1
            names = ("caller_ran_total", "threads", "queued_tasks")
            assert [metric(server.url, name) for name in names] == [0, 1, 1]
        assert [answer.result() for answer in answers] == [(503, "abandoned")] * 2


def test_caller_runs_answers_200_from_beyond_the_pool():
    with (
        ThreadPoolExecutor(3) as threads,
        serve("1/1/0:caller-runs", burst(1, "1s"), port=0) as server,
    ):
        assert list(threads.map(fetch, [server.url] * 3)) == [(200, "completed")] * 3
        assert metric(server.url, "caller_ran_total") == 2
        assert metric(server.url, "peak_threads") == 1


def test_client_and_server_agree_exactly_under_overload():
    profile = even(1000, 1, fail="10%") | {"steps": [{"wait": "20ms"}]}
    with serve("2/4/8", profile, port=0) as server:
        counts = client_counts(summary(load(server.url, profile, repeats=1)))
        assert counts == {
            "sent": metric(server.url, "submitted_total"),
            "ok": metric(server.url, "tasks_total", outcome="completed"),
            "rejected": metric(server.url, "tasks_total", outcome="aborted"),
            "other_status": metric(server.url, "tasks_total", outcome="failed"),
        }
    assert counts["sent"] == 1000


def test_a_request_can_ask_only_so_much(monkeypatch, impatient):
    monkeypatch.setattr(standalone, "MOST_OPEN_TASKS", 2)
    with ThreadPoolExecutor(2) as threads, serve("single", burst(1, "1h"), port=0) as server:
        assert fetch(server.url, body=bytes(2**20 + 1))[0] == 413
        send_in_order(threads, server.url, 2)
        assert fetch(server.url) == (503, "the server is full or stopping")
        assert metric(server.url, "turned_away_total") == 2


def test_it_serves_more_requests_than_it_drew_tasks(monkeypatch):
    monkeypatch.setattr(standalone, "MOST_OPEN_TASKS", 2)
    with serve("single", burst(1, "0ms"), port=0) as server:
        assert [fetch(server.url, "/?wait=1h", b"x") for _ in range(5)] == [(200, "completed")] * 5


def test_an_unbounded_pool_ends_at_the_thread_cap():
    with (
        ThreadPoolExecutor(3) as threads,
        serve("cached", burst(1, "1h"), port=0, max_threads=2) as server,
    ):
        send_in_order(threads, server.url, 3)
        with pytest.raises(RunError, match="thread cap"):
            server.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_its_address_and_lets_open_tasks_end(stop, tmp_path):
    profile = write_profile(tmp_path / "p.yaml", burst(1, "700ms"))
    words = [*COMMAND, "serve", "single", profile, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(words, **pipes) as command, ThreadPoolExecutor(1) as threads:
        try:
            url = command.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            [answer] = send_in_order(threads, url, 1)
            command.send_signal(stop)
            assert answer.result() == (200, "completed")
            assert command.wait(60) == 0
            assert [line.split()[0] for line in command.stderr] == ["Workload"]
        finally:
            command.kill()


def test_what_it_cannot_play_and_a_taken_port_are_refused():
    with pytest.raises(InputError, match="`outage`"):
        serve("single", "outage", port=0)
    with pytest.raises(InputError, match="--engine jvm"):
        serve("virtual", "steady", port=0)
    with serve("single", "steady", port=0) as server, pytest.raises(InputError, match="listen"):
        serve("single", "steady", port=urlsplit(server.url).port)
