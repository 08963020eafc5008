"""`poolproof fit` on 5-million-row logs, each beside pandas, and on a week of metrics."""

import json
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

import numpy as np
import polars as pl

from benchmarks.figure import Figure
from benchmarks.timing import time_command, time_python

ROWS = 5_000_000
_AGENT = '"-" "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"'
_COMBINED = '192.0.2.{host} - - [{clf} +0000] "GET /parcels/{id} HTTP/1.1" {status} {id} ' + _AGENT
_VEGETA = "{epoch}000000,{status},{ms}000000,0,{id},,,,{row},GET,http://127.0.0.1:8080/parcels,"
_HEADERS = (
    b"Content-Length: 2\r\nContent-Type: text/plain\r\nDate: Mon, 10 Mar 2025 09:46:40 GMT\r\n"
)
_SPACED = "read_csv(sys.argv[1], sep=' ', header=None)"
# Each kind of log: a line of it below any header, and the quickest way in which pandas reads it.
LOGS = {
    "JMeter": (None, "read_csv(sys.argv[1])"),
    "nginx": (_COMBINED + " rt={s}", _SPACED),
    "Tomcat": (
        '192.0.2.{host} - - [{clf} +0000] "GET /parcels/{id} HTTP/1.1" {status} {id} {ms}000us',
        _SPACED,
    ),
    "HAProxy": (
        "192.0.2.{host}:4000 [{clf_start}] web shop/s1 0/0/1/{ms}/{ms} {status} {id} - - ---- "
        '1/1/0/0/0 0/0 "GET /parcels/{id} HTTP/1.1"',
        _SPACED,
    ),
    "ALB": (
        "https {end} app/shop/0a1b 192.0.2.{host}:4000 192.0.2.9:8080 0.000 {s} 0.000 {status} 200 "
        '120 512 "GET https://shop.example:443/parcels/{id} HTTP/1.1" "demo/1.0" TLS_AES_128_GCM '
        'TLSv1.3 arn:demo "Root=1-{row}" "shop.example" "-" 0 {start} "forward" "-" "-"',
        _SPACED,
    ),
    "Envoy": (
        '[{start}] "GET /parcels/{id} HTTP/1.1" {status} - 0 {id} {ms} {ms} '
        + _AGENT
        + ' "5f0c-{row}" "shop.example" "192.0.2.{host}:8080"',
        _SPACED,
    ),
    "Spring Boot": (
        "{end} INFO 1 --- [task-{host}] d.shop.Mailer : sent {id} took={ms}ms",
        _SPACED,
    ),
    "JSON": (
        '{{"@timestamp":"{end}","uri":"/parcels/{id}","status":{status},"duration_ms":{ms}}}',
        "read_json(sys.argv[1], lines=True)",
    ),
    "vegeta": (_VEGETA + b64encode(_HEADERS).decode(), "read_csv(sys.argv[1], header=None)"),
    "vegeta without headers": (_VEGETA, "read_csv(sys.argv[1], header=None)"),
    "hey": (
        "response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset"
        "\n{s},0.0000,0.0000,0.0000,{s},0.0000,{status},{offset}",
        "read_csv(sys.argv[1])",
    ),
}


def write_jmeter(path: Path, rows: int) -> None:
    """An hour of requests in JMeter's 17 usual columns, some quoted, in order of ending."""
    random = np.random.default_rng(1)
    start = 1_741_600_000_000 + np.sort(random.integers(0, 3_600_000, rows))
    elapsed = random.lognormal(np.log(80), 0.7, rows).astype(np.int64)
    failed = pl.Series(random.random(rows) < 0.01)
    quote = pl.Series(random.random(rows) < 0.3)

    def either(condition: pl.Series, yes: str | None, no: str | None) -> pl.Expr:
        return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))

    pl.select(
        timeStamp=start,
        elapsed=elapsed,
        label=either(quote, "Quote, with insurance", "Create parcel"),
        responseCode=either(failed, "503", "200"),
        responseMessage=either(failed, "Pool is full, try again later", "OK"),
        threadName="Senders 1-" + pl.lit(pl.Series(np.arange(rows) % 5000).cast(pl.String)),
        dataType=pl.lit("text"),
        success=~failed,
        failureMessage=either(failed, 'Wanted code "200", got "503"', None),
        bytes=random.integers(200, 2000, rows),
        sentBytes=233,
        grpThreads=5000,
        allThreads=5000,
        URL="http://shop.example.test/" + either(quote, "quotes", "parcels"),
        Latency=elapsed,
        IdleTime=0,
        Connect=random.integers(0, 3, rows),
    )[np.argsort(start + elapsed, kind="stable")].write_csv(path)


def write_lines(path: Path, line: str, rows: int) -> None:
    """An hour of requests, in order of ending."""
    random = np.random.default_rng(1)
    end = 1_741_600_000_000 + np.sort(random.integers(0, 3_600_000, rows))
    took = random.lognormal(np.log(80), 0.7, rows).astype(np.int64)
    iso, clf, ms = "%Y-%m-%dT%H:%M:%S%.3fZ", "%d/%b/%Y:%H:%M:%S", pl.col("ms")
    values = {
        "row": pl.int_range(rows),
        "host": pl.Series(random.integers(1, 250, rows)),
        "id": pl.Series(random.integers(1, 25_000, rows)),
        "status": pl.Series(np.where(random.random(rows) < 0.001, 503, 200)),
        "ms": ms,
        "s": pl.format("{}.{}", ms // 1000, (ms % 1000).cast(pl.String).str.zfill(3)),
        "epoch": pl.col("end") - ms,
        "offset": ((pl.col("end") - ms - 1_741_599_990_000) / 1000).round(3),
        "start": (pl.col("end") - ms).cast(pl.Datetime("ms")).dt.strftime(iso),
        "end": pl.col("end").cast(pl.Datetime("ms")).dt.strftime(iso),
        "clf_start": (pl.col("end") - ms).cast(pl.Datetime("ms")).dt.strftime(f"{clf}%.3f"),
        "clf": pl.col("end").cast(pl.Datetime("ms")).dt.strftime(clf),
    }
    header, _, line = line.rpartition("\n")
    pieces = (
        piece
        for text, name, _, _ in Formatter().parse(line)
        for piece in ([pl.lit(text), values[name]] if name else [pl.lit(text)])
    )
    lines = pl.DataFrame({"end": end, "ms": took}).select(pl.concat_str(pieces).alias(header))
    lines.write_csv(path, include_header=bool(header), quote_style="never")


def write_week(folder: Path) -> list[Path]:
    """One-minute rates of 50 instances, as Prometheus answers and as Grafana formats them."""
    at_s = 1_741_600_000 + 60 * np.arange(7 * 1440)
    daily = 20 + 15 * np.sin(at_s / 86_400 * 2 * np.pi)
    rates = daily * np.random.default_rng(1).lognormal(0, 0.1, (50, at_s.size))
    result = [
        {
            "metric": {"instance": f"shop-{n}"},
            "values": [*zip(at_s.tolist(), map(str, row), strict=True)],
        }
        for n, row in enumerate(rates.tolist())
    ]
    answer, export = folder / "query_range.json", folder / "grafana.csv"
    answer.write_text(json.dumps({"data": {"resultType": "matrix", "result": result}}), "utf-8")
    times = pl.Series("Time", at_s * 1000).cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%d %H:%M:%S")
    columns = (
        pl.Series(f"shop-{n}", row).round(1).cast(pl.String) + " req/s"
        for n, row in enumerate(rates)
    )
    pl.DataFrame([times, *columns]).write_csv(export)
    return [answer, export]


def measure_week(folder: Path) -> Iterator[Figure]:
    for path in write_week(folder):
        words = ("fit", path, "--task-time", "median=80ms,p99=400ms", "--out", "week.yaml")
        seconds = min(time_command(*words).seconds for _ in range(3))
        yield Figure(f"fit, a week of 50 instances in {path.name}", seconds, "s", at_most=3)


def measure_log(kind: str, log: Path, rounds: int = 3) -> Iterator[Figure]:
    fit = ("-m", "harness", "fit", log, "--out", "fit.yaml")
    pandas = ("-c", f"import sys, pandas; pandas.{LOGS[kind][1]}", log)
    commands = [(*fit, "--no-plot", "--no-self-check"), fit, pandas]
    times = [[time_python(*command).seconds for command in commands] for _ in range(rounds)]
    alone_s, whole_s, pandas_s = map(min, zip(*times, strict=True))
    for name, ours_s in (("alone", alone_s), ("with its plot and self-check", whole_s)):
        detail = f"{ours_s:.2f} s against {pandas_s:.2f} s, each a whole process"
        yield Figure(
            f"fit of {kind} {name}, against pandas",
            pandas_s / ours_s,
            "×",
            at_least=2,
            detail=detail,
        )
    peak_mib = time_python(*fit, watch_memory=True).peak_bytes / 2**20
    yield Figure(f"fit of {kind}, peak memory", peak_mib, "MiB", at_most=1024)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from measure_week(Path(folder))
        log = Path(folder, "requests.log")
        for kind, (line, _) in LOGS.items():
            if line:
                write_lines(log, line, ROWS)
            else:
                write_jmeter(log, ROWS)
            yield from measure_log(kind, log)
