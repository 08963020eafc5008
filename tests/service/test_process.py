"""A service's life, from its start to the end of its last process."""

import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from harness.engines.http.fetch import fetch
from harness.engines.http.target import Origin, Request
from harness.engines.service.process import ServiceProcess
from harness.engines.service.secrets import Secrets
from harness.errors import RunError
from tests.support import ROOT, wait_until

STAND_IN = [sys.executable, str(Path(__file__).with_name("stand_in.py"))]
OWNER = """
import sys, time
from harness.engines.service.process import Secrets, ServiceProcess
with ServiceProcess(sys.argv[1:], {}, Secrets()):
    time.sleep(120)
"""


@pytest.fixture
def origin():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return Origin("127.0.0.1", taken.getsockname()[1])


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_service_is_ready_only_when_its_probe_succeeds(origin):
    env = {"DB_PASSWORD": "hush"}
    with ServiceProcess([*STAND_IN, str(origin.port)], env, Secrets.among([], env)) as service:
        service.await_ready(origin, Request(path="/ready"), threading.Event())
        assert fetch(origin, Request(path="/work"), 30)[0] == 200
    assert service.log.splitlines() == ["started with [] and ...", "serving /work after 4 probes"]


def test_a_service_that_does_not_start_fails_with_the_end_of_its_log(origin):
    script = "for line in range(99): print('line', line)\nraise SystemExit(3)"
    with (
        ServiceProcess([sys.executable, "-c", script], {}, Secrets()) as service,
        pytest.raises(RunError, match="exited with code 3 before it was ready") as failure,
    ):
        service.await_ready(origin, None, threading.Event())
    assert str(failure.value).splitlines()[1:] == [f"line {line}" for line in range(84, 99)]


def test_a_service_that_is_never_ready_says_what_it_answered(origin):
    with ServiceProcess([*STAND_IN, str(origin.port)], {}, Secrets()) as service:
        service.await_ready(origin, None, threading.Event())
        with pytest.raises(RunError, match="--ready gets status 404"):
            service.await_ready(origin, Request(path="/typo"), threading.Event(), limit_s=0)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize(
    ("ending", "words"), [("SIGINT", []), ("SIGKILL", []), ("SIGKILL", ["stubborn"])]
)
def test_the_whole_tree_ends_however_its_owner_does(tmp_path, origin, ending, words):
    command = [sys.executable, "-c", OWNER, *STAND_IN, str(origin.port), "family", *words]
    env = {"PYTHONPATH": str(ROOT)}
    with psutil.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL) as owner:
        try:
            wait_until((tmp_path / "pids").exists, "the service has started its family")
            tree = owner.children(recursive=True)
            assert {each.pid for each in tree} > set(
                map(int, (tmp_path / "pids").read_text().split())
            )
        finally:
            owner.send_signal(getattr(signal, ending))
    wait_until(lambda: not any(map(alive, tree)), "the whole tree has gone", 30)
