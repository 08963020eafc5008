"""`load`, against servers that count what reaches them."""

import base64
import json
import shutil
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import psutil
import pytest

from harness.api.load_testing import load
from harness.errors import InputError
from tests.engines.http.service import CLOSE, RESET, Notes, client_counts, even, response, service
from tests.support import COMMAND, burst, run_command, summary, wait_until, write_profile


def test_a_frozen_server_is_offered_every_request_and_the_freeze_shows_in_p95():
    """Of 2,000 requests, 400 fall in the freeze and wait 0 to 2 s. The slowest 100 wait 1.5 s."""

    def answer(number):
        since_s = time.monotonic() - server.received[0].at_s
        time.sleep(6 - since_s if 4 <= since_s < 6 else 0)
        return response()

    with service(answer) as server:
        result = load(server.url, even(200, 10, slo={"p95": "500ms"}), repeats=1)
    row = summary(result)
    assert (row["offered"], row["completed"], len(server.received)) == (2000, 2000, 2000)
    assert row["latency_p95_ms"] > 1450
    assert row["latency_p50_ms"] < 1450
    assert "locust" not in sys.modules


def test_each_request_goes_out_once_and_each_ending_is_told_apart():
    cut_short = response()[:-1] + CLOSE
    answers = [response(), response(503), response(429), response(500), response(302)]
    answers += [RESET, cut_short, b"not HTTP\r\n\r\n", b"", response(204)[:-2]]
    notes = Notes()
    with service(lambda number: answers[number % 10]) as server:
        profile = even(200, 0.5, client={"timeout": "2s"})
        row = summary(load(server.url, profile, repeats=1, progress=notes))
    assert len(server.received) == 100
    assert client_counts(row) == {
        **{"sent": 100, "ok": 20, "rejected": 20, "other_status": 20},
        **{"reset": 20, "error": 10, "timed_out": 10},
    }
    assert [row[key] for key in ("completed", "aborted", "failed", "timed_out")] == [20, 20, 50, 10]
    assert row["rejection_rate"] == 0.2
    assert "10 × 302, 10 × 500" in notes.texts[-1]


def test_a_port_where_nothing_listens_is_an_error_and_no_verdict(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = run_command("load", url, "steady", "--out", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "cannot connect to 127.0.0.1" in done.stderr


def test_connections_refused_under_load_are_failures_and_not_rejections():
    def answer(number):
        server.shutdown()
        server.server_close()
        return response() + CLOSE

    profile = burst(1, "1ms")
    profile["arrivals"] += [{"rate": "0/s", "for": "1s"}, {"burst": 9}]
    with service(answer) as server:
        row = summary(load(server.url, profile | {"drain": "1s"}, repeats=1))
    assert row["http_refused"] > 0
    assert (row["failed"], row["aborted"]) == (row["http_refused"] + row["http_reset"], 0)


def test_any_framing_of_a_response_is_read_and_a_closed_connection_is_not_reused():
    answers = [
        b"HTTP/1.0 200 OK\r\n\r\nto the end" + CLOSE,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + response(),
        b"HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n" + bytes(300_000),
        b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n" + CLOSE,
        response() + CLOSE,
    ]
    profile = even(60, 0.1)
    profile["arrivals"] += [{"rate": "0/s", "for": "1s"}, {"burst": 5}]
    with service(lambda number: answers[number % 6]) as server:
        assert client_counts(summary(load(server.url, profile, repeats=1))) == {
            "sent": 11,
            "ok": 11,
        }


def test_a_head_request_waits_for_no_body():
    with service(lambda number: response()[:-2]) as server:
        row = summary(load(server.url, even(20, 0.2, drain="3s"), method="head", repeats=1))
    assert row["completed"] == 4


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes a certificate with openssl")
def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    words = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*words.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with service(tls=tls) as server:
        url = server.url.replace("http", "https")
        untrusted = load(url, even(50, 0.2), repeats=1)
        assert (untrusted.verdict, server.received) == ("failed", [])
        assert "SSL_CERT_FILE" in untrusted.pools[0].explanation[0]
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        assert summary(load(url, even(50, 0.2), repeats=1))["completed"] == 10


def test_the_live_page_counts_requests_and_its_stop_button_fails_the_run():
    notes = Notes()
    with service() as server, ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load, server.url, even(50, 60), web_port=0, progress=notes)
        wait_until(lambda: len(server.received) > 5, "requests have come")
        page = HTTPConnection(notes.find("live page: http://(.*)"), timeout=60)
        for method, path, text in [
            ("GET", "/", b"Locust"),
            ("GET", "/stats/requests", b'"GET"'),
            ("POST", "/stop", b"stopped"),
        ]:
            page.request(method, path)
            assert text in page.getresponse().read()
        page.close()
        result = loading.result()
    assert result.verdict == "failed"
    assert "stopped from Locust" in result.pools[0].explanation[0]


def test_requests_left_unanswered_are_unfinished():
    with service(lambda number: b"") as server:
        result = load(server.url, burst(3, "1ms", drain="500ms"), repeats=1)
    assert client_counts(summary(result)) == {"sent": 3, "unanswered": 3}
    assert (summary(result)["unfinished"], result.backed) == (3, False)


def test_workers_share_the_schedule_and_its_retries():
    profile = even(101, 1, client={"timeout": "20s", "retries": 1, "backoff": "2s"})
    with service(lambda number: response(418 if number < 11 else 200)) as server:
        row = summary(load(server.url, profile, rejected="418", workers=2, repeats=1))
    assert client_counts(row) == {"sent": 112, "ok": 101, "rejected": 11}
    assert (row["offered"], row["completed"], len(server.received)) == (101, 101, 112)


def test_the_command_sends_credentials_and_stores_none(tmp_path):
    (tmp_path / "headers.txt").write_bytes(b"\xef\xbb\xbfX-Key: hush-header\r\n\r\n")
    write_profile(tmp_path / "p.yaml", even(300, 0.3, slo={"p50": "30s"}))
    with service() as server:
        url = server.url.replace("//", "//me:hush%40word@") + "/orders/hush-path?token=hush-query"
        done = run_command(
            *("load", url, "p.yaml", "--method", "POST", "-H", "@headers.txt"),
            *("--body", "hush-body", "--repeats", 2, "--out", "out", "--junit", "j.xml", "--json"),
            cwd=tmp_path,
        )
    assert done.returncode in (0, 3), done.stderr  # 3 if a busy machine made it lag.
    first, basic = server.received[0], base64.b64encode(b"me:hush@word")
    assert first.line == "POST /orders/hush-path?token=hush-query HTTP/1.1"
    assert first.body == b"hush-body"
    assert first.headers["X-Key"] == "hush-header"
    assert first.headers["Authorization"] == f"Basic {basic.decode()}"
    [row] = json.loads(done.stdout)["summary"]
    assert (row["pool"], row["completed"]) == (f"{server.url}/orders/...?token=...", 90)
    assert len(server.received) == 180
    unknown = ("core", "max", "queue", "peak_threads", "peak_queue", "peak_memory_mib")
    assert {row[key] for key in (*unknown, "wait_p99_ms")} == {None}
    files = [each for each in (tmp_path / "out").rglob("*") if each.is_file()]
    assert {"runs.csv", "summary.csv", "report.html"} <= {each.name for each in files}
    kept = b"".join(each.read_bytes() for each in [*files, tmp_path / "j.xml"])
    kept += (done.stdout + done.stderr).encode()
    assert b"hush" not in kept
    assert basic not in kept


def test_locust_listens_only_on_loopback_and_dies_with_the_command(tmp_path):
    write_profile(tmp_path / "p.yaml", even(20, 60))
    with service() as server:
        words = ["load", server.url, "p.yaml", "--workers", "2", "--web-port", "0", "-H", "K: hush"]
        command = psutil.Popen([*COMMAND, *words], cwd=tmp_path, stderr=subprocess.DEVNULL)
        try:
            wait_until(lambda: server.received, "a request has come")
            children = command.children(recursive=True)
            sockets = [each for child in children for each in child.net_connections()]
            listening = [each.laddr.ip for each in sockets if each.status == "LISTEN"]
            assert listening == ["127.0.0.1"] * 2  # The master and the page.
            assert "hush" not in str([child.cmdline() for child in children])
        finally:
            command.kill()
            command.wait()
        wait_until(lambda: not any(map(_alive, children)), "Locust has gone")


def _alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("more", "options", "named"),
    [
        ({"outage": {"at": "1s", "for": "1s"}}, {}, "`outage`"),
        ({"shutdown": {"at": "1s"}}, {}, "`shutdown`"),
        ({"arrivals": [{"burst": 1, "slower": 2}]}, {}, "`slower`"),
        ({"slo": {"memory": "1MiB", "caller_ran": "1%"}}, {}, "`slo.memory`, `slo.caller_ran`"),
        ({"arrivals": [{"batch": 2, "delay": "1s", "for": "2s"}]}, {"workers": 2}, "`delay`"),
        ({}, {"headers": ["hush"]}, "header 1 has no colon"),
        ({}, {"headers": {"K": "hush\r\nL: 1"}}, "line break"),
        ({}, {"method": "GET /"}, "not a method"),
        ({}, {"body": "@missing.json"}, "missing.json"),
        ({}, {"rejected": "5xx"}, "--rejected"),
        ({}, {"workers": -1}, "--workers"),
        ({}, {"master_bind": "127.0.0.1"}, "--remote-workers"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_load(more, options, named):
    with service() as server, pytest.raises(InputError, match=named) as refusal:
        load(server.url, even(10, 1) | more, **options)
    assert not server.received
    assert "hush" not in str(refusal.value)


def test_a_taken_port_for_the_page_is_refused():
    with service() as server, pytest.raises(InputError, match="cannot listen"):
        load(server.url, even(10, 1), web_port=server.server_address[1])
