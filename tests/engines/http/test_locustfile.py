"""Locust's own command, with a team's locustfile and as a remote worker."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness.api.load_testing import load
from tests.engines.http.service import Notes, even, response, service
from tests.support import burst, summary, wait_until, write_profile

LOCUST = [sys.executable, "-m", "locust"]
LOCUSTFILE = """
from harness.locust import OpenArrivalUser, Request

class Orders(OpenArrivalUser):
    profile = "p.yaml"

    def request(self, task_number):
        return Request("PUT", f"/orders/{task_number}", name="/orders")
"""


def test_a_teams_user_plays_the_profile_once_however_many_are_started(tmp_path):
    (tmp_path / "locustfile.py").write_text(LOCUSTFILE, encoding="utf-8")
    write_profile(tmp_path / "p.yaml", even(100, 0.5))
    with service(lambda number: response(503 if number < 5 else 200)) as server:
        words = ["--headless", "-u", "3", "-r", "9", "-H", f"{server.url}/v1", "--json-file", "out"]
        done = subprocess.run([*LOCUST, *words], cwd=tmp_path, capture_output=True, timeout=120)
    assert b"Traceback" not in done.stderr
    lines = sorted(request.line for request in server.received)
    assert lines == sorted(f"PUT /v1/orders/{number} HTTP/1.1" for number in range(50))
    [stats] = json.loads((tmp_path / "out.json").read_bytes())
    assert (stats["name"], stats["num_requests"], stats["num_failures"]) == ("/orders", 50, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="Locust has no --processes there")
@pytest.mark.parametrize("users", [1, 3])
def test_processes_play_the_whole_profile_at_once_whatever_the_users(tmp_path, users):
    """At this spawn rate, the second user would come only after the run has ended."""
    (tmp_path / "locustfile.py").write_text(LOCUSTFILE, encoding="utf-8")
    write_profile(tmp_path / "p.yaml", burst(30, "1ms"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
    with service() as server:
        words = ["--headless", "--processes", "3", "-u", str(users), "-r", "0.001"]
        words += ["--master-bind-host", "127.0.0.1", "--master-bind-port", port]
        words += ["--master-port", port, "-H", server.url]
        locust = psutil.Popen([*LOCUST, *words], cwd=tmp_path, stderr=subprocess.DEVNULL)
        try:
            wait_until(lambda: len(server.received) >= 30, "every share has come", 40)
        finally:
            for process in [*locust.children(), locust]:
                process.kill()
            locust.wait()
    lines = sorted(request.line for request in server.received)
    assert lines == sorted(f"PUT /orders/{number} HTTP/1.1" for number in range(30))


def test_a_remote_worker_takes_its_share_of_every_repeat_and_then_quits(tmp_path):
    notes = Notes()
    with service() as server, ThreadPoolExecutor(1) as thread:
        options = {"workers": 1, "remote_workers": 1, "master_bind": "127.0.0.1:0", "repeats": 2}
        loading = thread.submit(load, server.url, even(50, 0.3), progress=notes, **options)
        wait_until(lambda: notes.find("locust (-f .*)") or loading.done(), "the master is up")
        words = notes.find("locust (-f .*)").split()
        worker = subprocess.run([*LOCUST, *words], cwd=tmp_path, capture_output=True, timeout=120)
        assert worker.returncode == 0, worker.stderr
        assert (summary(loading.result())["completed"], len(server.received)) == (15, 30)
