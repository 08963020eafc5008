"""A large log is skimmed. That must give what reading every line in full does."""

import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import InputError
from harness.importers.logs import scans
from harness.importers.logs.parsed import Parsed
from harness.importers.logs.reading import recognise_other, recognise_tool
from harness.importers.observation import observe
from harness.importers.options import FitOptions
from harness.tables import blocks

ROWS = 400
MIDNIGHT_MS = 1_741_651_200_000
REQUEST = '"{method} {path}?q=1 HTTP/1.1"'
COMBINED = "::1 - - [{clf} +0000] " + REQUEST + ' {status} {row} "-" "demo \\"{row}\\" é"'
JMETER = "timeStamp,elapsed,label,responseMessage,threadName,success,URL"
K6 = "metric_name,timestamp,metric_value,expected_response,name"
# Each is a header or None, and the lines of one request.
LOGS = {
    "nginx": (None, COMBINED + " rt={s}"),
    "nginx-bare": (None, COMBINED + " {upstream_s} {s}"),
    "ingress": (None, COMBINED + " 80 {s} [shop-80] [] 192.0.2.9:80 512 {upstream_s} 200 ab"),
    "httpd": (None, COMBINED + " {ms}000"),
    "envoy": (None, "[{start}Z] " + REQUEST + ' {status} - 0 {row} {ms} 1 "-" "a b" "id-{row}"'),
    "haproxy": (
        None,
        "::1:4{row} [{clf_start}] web a/b 0/0/1/{row}/{ms} {status} 5 - - ---- 1/1/0/0/0 0/0 "
        + REQUEST,
    ),
    "alb": (
        None,
        "https {end}000Z app/a a:1 b:2 0.000 {s} 0.000 {status} 200 1 5 "
        + REQUEST
        + ' "x" "-" 0 {start}000Z "forward"',
    ),
    "gatling": ("RUN\tDemo", "REQUEST\t\t{method} {path}\t{start_ms}\t{end_ms}\t{ok}\t "),
    "spring": (
        None,
        "{local}  INFO 1 --- [{row:>5}] a.B : {method} {path} status={status} took={ms}ms.",
    ),
    "mixed-units": (None, "{local} {method} {path} status={status} took {spelled}"),
    "json": (
        None,
        '{{"time":"{end}Z","method":"{method}","uri":"{path}","status":{status},"took_ms":{ms}}}',
    ),
    "ecs": (
        None,
        '{{"@timestamp": "{end}Z", "message": "a \\"b\\", c", "status": "{status}", "url": '
        '{{"path": "{method} {path}"}}, "event": {{"duration": {ns}}}, "tags": [1, 2]}}',
    ),
    "json-twins": (
        None,
        '{{"up":{{"status":200,"took_ms":{ms}}},"time":"{end}Z","uri":"{method} {path}",'
        '"status":{status},"took_ms":{ms}}}',
    ),
    "vegeta": (None, "{start_ms}000000,{status},{ns},0,5,,,,{row},{method},http://a{path},"),
    "csv": ("Label;Took (s);Started;Status", '"{method} {path}";{comma_s};{start};{status}'),
    "clock-12h": ("started,took_ms,status,url", "{am_pm},{ms},{status},{method} {path}"),
    "jmeter": (JMETER, '{start_ms},{ms},{method} {kind},"a, {status}",T {row},{success},u{row}'),
    "k6": (
        K6,
        "http_reqs,{end_ms},1,,\nhttp_req_duration,{end_ms},{ms}.0,{success},{method} {path}",
    ),
    "k6-json": (
        None,
        '{{"metric":"http_req_duration","type":"Point","data":{{"time":"{end}Z","value":{ms},'
        '"tags":{{"expected_response":"{success}","name":"{method} {path}"}}}}}}',
    ),
}
PIECES = [*',;:" \t\r\n\\-.0{}é\0', "", "9" * 20, "1e3", "ms", '\\"', '\\\\"', "took=7ms ", "\r\n"]


def took_ms(row):
    return 0 if row % 50 == 49 else 40 + row * 7919 % 1500


def has_failed(row):
    return row % 9 == 4


def values_of(row):
    """Requests end five minutes apart, and so pass noon, midnight and a change of the clocks."""
    ms, end_ms = took_ms(row), MIDNIGHT_MS + (row - 150) * 301_007
    end, start = (
        datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=at) for at in (end_ms, end_ms - ms)
    )
    local = end.astimezone(timezone(timedelta(hours=1 + (row > 200))))
    kind = "/quote" if row % 3 else "/orders"
    return {
        "row": row,
        "ms": ms,
        "ns": ms * 10**6,
        "s": f"{ms / 1000:.3f}",
        "comma_s": f"{ms / 1000:.4f}".replace(".", ","),
        "upstream_s": f"{ms / 2000:.3f}" if row % 7 else "-",
        "spelled": f"{ms}ms" if ms < 1000 else f"{ms / 1000} s",
        "start_ms": end_ms - ms,
        "end_ms": end_ms,
        "start": start.isoformat(timespec="milliseconds")[:-6],
        "end": end.isoformat(timespec="milliseconds")[:-6],
        "local": local.isoformat(" ", timespec="milliseconds").replace(".", ","),
        "clf": f"{end:%d/%b/%Y:%H:%M:%S}",
        "clf_start": f"{start:%d/%b/%Y:%H:%M:%S.%f}"[:-3],
        "am_pm": f"{start:%Y-%m-%d %I:%M:%S.%f} {'PM' if start.hour > 11 else 'AM'}",
        "method": "GET" if row % 2 else "POST",
        "kind": kind,
        "path": f"{kind}/{row}",
        "status": 503 if has_failed(row) else 200,
        "ok": "KO" if has_failed(row) else "OK",
        "success": "false" if has_failed(row) else "true",
    }


@cache
def text_of(kind):
    header, line = LOGS[kind]
    lines = [header] * bool(header) + [line.format(**values_of(row)) for row in range(ROWS)]
    return "\n".join(lines) + "\n"


@contextmanager
def blocks_of(size, skimmed):
    """Yields how many requests of each block were like an example, and so were never read."""
    spared, made = [], Parsed.__init__

    def noting(parsed, *fields, **named):
        made(parsed, *fields, **named)
        spared.append(parsed.like.size - np.unique(parsed.like).size)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        patch.setattr(scans, "SMALLEST_BYTES", 64 if skimmed else 2**40)
        patch.setattr(Parsed, "__init__", noting)
        yield spared


def read(folder, text, **options):
    path = folder / "log.txt"
    path.write_bytes(text.encode())
    return observe([path], FitOptions(**options)).evidence.arrivals


def requests_in(folder, text, size, skimmed, skip_bad_rows=False):
    """Counts each stamp, time taken, failure and name; or gives the error."""
    path, found = folder / "log.txt", Counter()
    path.write_bytes(text.encode())
    head = [line for line in blocks.read_head(path, 3000) if line.strip()]
    with blocks_of(size, skimmed):
        try:
            options = FitOptions(skip_bad_rows=skip_bad_rows)
            log = recognise_tool(path, head, options) or recognise_other(path, head, options)
            for batch in log.batches if log else ():
                rows = np.flatnonzero(~np.isnan(batch.stamp_ms + batch.took_ms))
                columns = batch.stamp_ms.round(2), batch.took_ms.round(2), batch.failed
                names = batch.names_of(rows) if batch.names_of else [None] * rows.size
                found.update(zip(*(each[rows].tolist() for each in columns), names, strict=True))
        except InputError as error:
            return str(error)
    return found


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_skimmed_log_gives_the_requests_that_were_written(tmp_path, kind, newline):
    with blocks_of(2**20, skimmed=True) as spared:
        log = read(tmp_path, text_of(kind).replace("\n", newline))
    written = [values_of(row) for row in range(ROWS)]
    assert log.took_s * 1000 == pytest.approx([each["ms"] for each in written], abs=1e-3)
    assert log.failed.tolist() == [each["status"] == 503 for each in written]
    names = [f"{each['method']} {each['kind']}" + "/*" * (kind != "jmeter") for each in written]
    assert log.names.to_list() == names
    start_s = np.array([each["start_ms"] - written[0]["start_ms"] for each in written]) / 1000
    has_whole_seconds = "{clf}" in LOGS[kind][1]
    assert log.start_s == pytest.approx(start_s, abs=3 if has_whole_seconds else 1e-6)
    assert max(spared) > ROWS / 2


@settings(max_examples=int(os.environ.get("SKIMMING_EXAMPLES", 250)))
@given(
    kind=st.sampled_from(sorted(LOGS)),
    edits=st.lists(
        st.tuples(st.integers(0, 10**6), st.integers(0, 3), st.sampled_from(PIECES)),
        min_size=1,
        max_size=8,
    ),
    size=st.sampled_from([9000, 2**20]),
    skip_bad_rows=st.booleans(),
)
def test_damage_never_makes_skimming_lose_or_misread_a_request(
    tmp_path_factory, kind, edits, size, skip_bad_rows
):
    """It may overlook damage beside a request's parts, and then gives the request as it was."""
    text, folder = text_of(kind), tmp_path_factory.getbasetemp()
    for at, length, piece in edits:
        at = at * 7919 % len(text)
        text = text[:at] + piece + text[at + length :]
    skimmed = requests_in(folder, text, size, True, skip_bad_rows)
    in_full = requests_in(folder, text, size, False, skip_bad_rows)
    if isinstance(in_full, str) and not isinstance(skimmed, str):
        in_full = requests_in(folder, text, size, False, skip_bad_rows=True)
    if isinstance(skimmed, str):
        assert isinstance(in_full, str)
        assert skimmed == in_full or line_of(skimmed) > line_of(in_full)
    elif skimmed != in_full:
        assert not in_full - skimmed
        written = requests_in(folder, text_of(kind), size, False)
        assert {each[:3] for each in skimmed - in_full} <= {each[:3] for each in written}


def line_of(error):
    return int(re.search(r"line (\d+)", error)[1])


@pytest.mark.parametrize(
    ("kind", "lookalike"),
    [
        ("envoy", '[{start}Z] "- - -" {status} - 0 {row} {ms} 1 "-" "a b" "id-{row}"'),
        ("mixed-units", "{local} {method} {path} status={status} spent {spelled}"),
        ("ecs", LOGS["ecs"][1].replace('"event"', '"error"')),
        ("spring", "{local}  INFO 1 --- [{row:>5}] a.B : {method} {path} status=200 size={ms}kB."),
    ],
)
def test_lines_that_only_look_like_requests_are_left_out(tmp_path, kind, lookalike):
    others = "".join(lookalike.format(**values_of(row)) + "\n" for row in range(100))
    with blocks_of(2**20, skimmed=True):
        log = read(tmp_path, text_of(kind) + others)
    assert log.summary.tasks == ROWS
    assert "Lines left out for not being timed requests: 100." in log.reading.notes


def test_a_stray_quote_that_swallows_an_example_loses_none_of_its_followers(tmp_path):
    lines = [f'"a";{MIDNIGHT_MS + row};5;200' for row in range(100)]
    lines[40:42] = f'"a"b";{MIDNIGHT_MS};5;200', f'"a"";{MIDNIGHT_MS};5;200'
    lines[60:] = [line.replace(";200", ";503") for line in lines[60:]]
    with blocks_of(2**20, skimmed=True):
        log = read(tmp_path, "\n".join(["label;started;took_ms;status", *lines]))
    assert log.summary.failed == 40


def test_jmeters_parents_and_idle_samplers_are_found_in_skimmed_blocks(tmp_path):
    lines = [JMETER]
    for row in range(300):
        at, thread = MIDNIGHT_MS + 1000 * row, f"T {row % 7}"
        lines += [
            f"{at},90,page,OK,{thread},true,u",
            f"{at},50,page-0,OK,{thread},true,u",
            f"{at + 100},80,moved,OK,{thread},true,u",
            f"{at + 101},60,moved,OK,{thread},true,u",
            f"{at + 200},0,script,OK,{thread},true,null",
            f"{at + 200},0,cached,OK,{thread},true,u",
            f'{at + 300},70,broken,"one\n{at},5,inside,OK,T,true,u\nend",{thread},false,u',
            f"{at},400,visit,Number of samples in transaction : 4,{thread},true,null",
        ]
    with blocks_of(30_000, skimmed=True) as spared:
        log = read(tmp_path, "\n".join(lines))
    assert log.took_s.tolist() == pytest.approx([0.05, 0.06, 0, 0.07] * 300)
    assert max(spared) > 300


def test_the_scanner_stays_within_its_arrays():
    test = test_damage_never_makes_skimming_lose_or_misread_a_request
    name = f"{__file__}::{test.__name__}"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", name],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "SKIMMING_EXAMPLES": "60"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
