"""One generator process beside Locust's stock users, on the same servers."""

import asyncio
import contextlib
import json
import math
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figure import Figure
from harness.api.load_testing import load
from harness.api.sweeping import check

SECONDS = 2
MOST_LAG_MS = 5
_STEPS_UP = (1.25, 1.6, 2.0, 2.5, 3.2)  # Rates to try, as multiples of FastHttpUser's.
_LOCUSTFILE = """
from locust import {kind}, constant_throughput, task

class Stock({kind}):
    {pacing}

    @task
    def get(self):
        self.client.get("/")
"""


def measure() -> Iterator[Figure]:
    yield from _throughput()
    yield _frozen()
    yield from _agreement()


def _throughput() -> Iterator[Figure]:
    with _server() as url:
        stock = {kind: _stock_rate(url, kind) for kind in ("HttpUser", "FastHttpUser")}
        sustained, lag_ms = 0.0, math.nan
        for rate in (2.1 * stock["HttpUser"], *(stock["FastHttpUser"] * up for up in _STEPS_UP)):
            row = _ours(url, {"rate": f"{rate:.0f}/s", "for": f"{SECONDS}s"})
            if row["loss_rate"] == 0 and row["lag_p99_ms"] < MOST_LAG_MS:
                sustained, lag_ms = max((sustained, lag_ms), (rate, row["lag_p99_ms"]))
            elif row["lag_p99_ms"] > 20 * MOST_LAG_MS:
                break
    for (kind, theirs), target in zip(stock.items(), (2, 1), strict=True):
        yield Figure(
            f"load: requests/s with lag p99 under {MOST_LAG_MS} ms, against {kind} flat out",
            sustained / theirs,
            "×",
            at_least=target,
            detail=f"{sustained:,.0f}/s at a lag p99 of {lag_ms:.1f} ms; {kind} {theirs:,.0f}/s",
        )


def _frozen() -> Figure:
    """A fifth of the requests fall in the freeze, so the true p95 is three quarters of it."""
    with _server(freeze_at_s=4) as url:
        row = _ours(url, {"rate": "200/s", "for": "10s", "pattern": "even"})
    with _server(freeze_at_s=4) as url:
        stats = _stock(url, "HttpUser", 10, "wait_time = constant_throughput(10)")
    times_ms = np.repeat(
        list(map(float, stats["response_times"])), [*stats["response_times"].values()]
    )
    return Figure(
        "load: error in p95 when a server freezes for 2 s of 10 s at 200/s (truly 1,500 ms)",
        abs(row["latency_p95_ms"] - 1500) / 15,
        "%",
        at_most=5,
        detail=f"{row['latency_p95_ms']:,.0f} ms of {row['offered']:,} requests; 20 stock users "
        f"report {np.percentile(times_ms, 95):,.0f} ms of {len(times_ms):,}",
    )


def _agreement() -> Iterator[Figure]:
    arrivals = [{"rate": "600/s", "for": "4s"}]
    profile = {"arrivals": arrivals, "steps": [{"wait": {"median": "80ms", "p99": "400ms"}}]}
    http, python = (
        check(profile, "10/50/200", engine=engine, repeats=1).summary
        for engine in ("http", "python")
    )
    loss, p99_ms = (
        [float(each[key].iloc[0]) for each in (http, python)]
        for key in ("loss_rate", "latency_p99_ms")
    )
    name = "http engine: distance from python in overload"
    detail = f"{loss[0]:.1%} against {loss[1]:.1%}"
    yield Figure(f"{name}, loss", abs(loss[0] - loss[1]) * 100, "points", at_most=2, detail=detail)
    detail = f"{p99_ms[0]:,.0f} ms against {p99_ms[1]:,.0f} ms"
    yield Figure(
        f"{name}, p99", abs(p99_ms[0] / p99_ms[1] - 1) * 100, "%", at_most=10, detail=detail
    )


def _ours(url: str, stage: dict[str, str]) -> dict[str, Any]:
    profile = {"arrivals": [stage], "steps": [{"wait": "0ms"}], "drain": "3s"}
    return load(url, profile, repeats=1).summary_rows[0]


def _stock_rate(url: str, kind: str) -> float:
    stats = _stock(url, kind, SECONDS + 1)
    return float(stats["num_requests"] / (stats["last_request_timestamp"] - stats["start_time"]))


def _stock(url: str, kind: str, seconds: int, pacing: str = "") -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        text = _LOCUSTFILE.format(kind=kind, pacing=pacing)
        Path(folder, "locustfile.py").write_text(text, encoding="utf-8")
        words = f"--headless -u 20 -r 100 -t {seconds} -H {url} --json-file stats".split()
        subprocess.run(
            [sys.executable, "-m", "locust", *words], cwd=folder, capture_output=True, check=True
        )
        stats: dict[str, Any] = json.loads(Path(folder, "stats.json").read_bytes())[0]
    return stats


@contextlib.contextmanager
def _server(freeze_at_s: float = math.inf) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=[listener, freeze_at_s], daemon=True
        )
        process.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with socket.create_connection(listener.getsockname()) as first:
                first.sendall(b"up?")
                first.recv(1)
            yield url
        finally:
            process.kill()
            process.join()


def _serve(listener: socket.socket, freeze_at_s: float) -> None:
    """As little of a server as can be, so that the generator is what limits the rate."""
    loop = asyncio.new_event_loop()
    to_freeze = [freeze_at_s] if freeze_at_s < math.inf else []

    class Answer(asyncio.Protocol):
        def connection_made(self, transport: Any) -> None:
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            if to_freeze and data.startswith(b"GET"):
                loop.call_later(to_freeze.pop(), time.sleep, 2)
            self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    loop.run_until_complete(loop.create_server(Answer, sock=listener, backlog=4096))
    loop.run_forever()
