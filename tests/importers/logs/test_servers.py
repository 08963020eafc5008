"""Servers' and applications' logs: by sight, and by the pattern that wrote them."""

import json
import struct
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.errors import InputError
from harness.importers.observation import observe
from harness.spec.profile_file import parse_profile
from tests.importers.logs.traffic import EPOCH_MS, fit_text, poisson, service_times

REAL = Path(__file__).with_name("files")
CLF = "[04/Mar/2025:10:00:0{s} +0000]"
REQUEST = '"GET /quote?a=1 HTTP/1.1" {status}'
ISO = "2025-03-04T10:00:0{s}.000Z"
COMMON = f"192.0.2.7 - - {CLF} {REQUEST} 512"
COMBINED = COMMON + ' "-" "demo \\"1.0\\" 7"'
HAPROXY = "192.0.2.7:4000 [04/Mar/2025:10:00:0{s}.000] web shop/s1 0/0/1/-1/{ms} {status} 512 - - "
HAPROXY += '---- 1/1/0/0/0 0/0 "GET /quote HTTP/1.1"'
ISTIO = (
    f'[{ISO}] {REQUEST} - via_upstream - "-" 0 512 {{ms}} 7 "-" "demo" "id" "shop" "192.0.2.9:80"'
)


def two_requests(line):
    """Stamped 1 s apart. The first fails after 2 s, and the second succeeds after 250 ms."""
    lines = (
        line.format(s=s, status=status, ms=ms, us=1000 * ms, ns=10**6 * ms, t=f"{ms / 1000:.3f}")
        for s, status, ms in ((4, 503, 2000), (5, 200, 250))
    )
    return "\n".join(lines) + "\n"


def assert_read(fitted, marks):
    found = fitted.summary
    assert (found.tasks, found.failed, found.median_ms, found.p99_ms) == (2, 1, 250, 2000)
    assert found.duration_s == {"start": 2, "end": 3}[marks]


def as_line(record):
    return (
        json.dumps(record)
        .replace("{", "{{")
        .replace("}", "}}")
        .replace('"<', "{")
        .replace('>"', "}")
        .replace("{{s}}", "{s}")
    )


@pytest.mark.parametrize(
    ("line", "marks"),
    [
        (ISTIO, "start"),
        ("Mar  4 10:00:09 edge haproxy[41]: " + HAPROXY, "start"),
        (COMBINED + " {t}", "end"),
        (COMBINED + ' urt="0.001" rt={t} uct="0.000"', "end"),
        (f"{ISO} INFO a.Api : done, status={{status}}, elapsed: {{ms}} ms, items=3", "end"),
        ("2025-03-04 10:00:0{s},000 INFO a.Api - status={status} took {t} seconds.", "end"),
        (f"time={ISO} path=/quote status={{status}} duration_us={{us}}", "end"),
        (as_line({"ts": ISO, "status": "<status>", "duration": "<t>", "resp_headers": {}}), "end"),
        (as_line({"StartUTC": ISO, "DownstreamStatus": "<status>", "Duration": "<ns>"}), "start"),
        (
            as_line({"timestamp": ISO, "code": "<status>", "latency": "<ns>", "bytes_in": 5}),
            "start",
        ),
        (as_line({"logged": ISO, "http": {"status": "<status>", "latencyMs": "<ms>"}}), "end"),
    ],
    ids=range(11),
)
def test_formats_that_are_known_by_sight(tmp_path, line, marks):
    assert_read(fit_text(tmp_path, two_requests(line)), marks)


@pytest.mark.parametrize(
    ("pattern", "line", "marks"),
    [
        (
            r'LogFormat "%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\" %D %I" timed',
            COMBINED + " {us} 77",
            "start",
        ),
        (
            '%h %T %{ms}T %{end:%F %T}t "%r" %>s',
            f"::1 0 {{ms}} 2025-03-04 10:00:0{{s}} {REQUEST}",
            "end",
        ),
        (
            'server.tomcat.accesslog.pattern=%{begin}t %a "%r" %s (%{ms}T)',
            f"{CLF} ::1 {REQUEST} ({{ms}})",
            "start",
        ),
        (
            'pattern="%{end:msec}t|%m|%U%q|%s|&quot;%{Host}i&quot;|%D"',
            '174108240{s}000|GET|/quote?a=1|{status}|"shop"|{us}',
            "end",
        ),
        (
            "log_format main '$remote_addr [$time_local] \"$request\" '\n"
            "    '$status $upstream_response_time $request_time $msec';",
            f"::1 {CLF} {REQUEST} 9.000, 8.000 : 0.001 {{t}} 1741082400.000",
            "end",
        ),
        (
            "%START_TIME%;%REQ(:METHOD)%;%REQ(:PATH)%;%BYTES_SENT%;%DURATION%;%RESPONSE_CODE%\\n",
            f"{ISO};GET;/quote;9000;{{ms}};{{status}}",
            "start",
        ),
        (
            'log-format "%ci:%cp [%tr] %ft %b/%s %TR/%Tw/%Tc/%Tr/%Ta %ST %B %CC %CS %tsc '
            '%ac/%fc/%bc/%sc/%rc %sq/%bq %{+Q}r"',
            "Mar  4 10:00:09 edge haproxy[41]: " + HAPROXY,
            "start",
        ),
    ],
    ids=["httpd", "httpd-end", "boot", "tomcat", "nginx", "envoy", "haproxy"],
)
def test_a_pattern_is_pasted_from_the_servers_configuration(tmp_path, pattern, line, marks):
    text = two_requests(line)
    assert_read(fit_text(tmp_path, text, log_format=pattern, names=["/quote"]), marks)


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        (COMMON + " {ms}", {}, "%D is microseconds.*--duration-unit us or ms"),
        (COMBINED + " 300 {us}", {}, "no time taken.*--log-format"),
        (COMMON, {"log_format": "common"}, r"no time taken\. In Spring Boot[^.]*\.tomcat"),
        (
            COMMON,
            {"log_format": '$remote_addr - - [$time_local] "$request" $status $bytes_sent'},
            r"no time taken\. In nginx",
        ),
        (COMMON, {"log_format": "%t %D"}, "no line of the form"),
        (COMMON, {"log_format": "%h %D"}, "no time stamp"),
        (as_line({"time": ISO, "cost": 1}), {}, "--duration-column.*'cost'"),
        (as_line({"time": ISO, "duration": 1}), {}, "--duration-unit"),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_is_asked_for(tmp_path, line, options, message):
    with pytest.raises(InputError, match=message):
        fit_text(tmp_path, two_requests(line), **options)


@pytest.mark.parametrize("marks", ["start", "end"])
def test_the_order_of_the_lines_shows_what_their_stamps_mark(tmp_path, marks):
    rng = np.random.default_rng(1)
    start_s = poisson(rng, (20, 50))
    end_s = start_s + 10 * service_times(rng, start_s.size).clip(max=0.9)
    stamp_s = start_s if marks == "start" else end_s
    lines = (
        COMMON.replace(":0{s}", f":{int(stamp_s[at]):02}").format(status=200)
        + f" {1e6 * (end_s - start_s)[at]:.0f}\n"
        for at in np.argsort(end_s)
    )
    assert f"read as the {marks}s" in " ".join(fit_text(tmp_path, "".join(lines)).notes)


def test_a_log_without_times_gives_arrivals_for_times_from_elsewhere(tmp_path):
    fitted = fit_text(tmp_path, two_requests(COMMON), task_time="80ms")
    assert (fitted.summary.tasks, fitted.summary.median_ms) == (2, None)
    assert parse_profile(fitted.text).steps[0].wait.fixed == 0.08


def test_several_logs_are_one_record(tmp_path):
    paths = [tmp_path / "a.log", tmp_path / "b.log"]
    for path, line in zip(paths, two_requests(ISTIO).splitlines(), strict=True):
        path.write_text(line, encoding="utf-8")
    assert_read(harness.fit(paths, self_check=False), "start")


def test_actuators_exchanges_are_read_with_their_iso_durations(tmp_path):
    lines = two_requests(
        as_line(
            {"timestamp": ISO, "response": {"status": "<status>"}, "timeTaken": "PT<>S"}
        ).replace("<>", "{t}")
    )
    document = {"exchanges": list(map(json.loads, lines.splitlines()))}
    assert_read(fit_text(tmp_path, json.dumps(document, indent=2)), "start")


@pytest.mark.parametrize("path", sorted(REAL.glob("*.gz")), ids=lambda path: path.stem)
def test_logs_that_the_real_programs_wrote(path):
    """HAProxy 2.6, httpd 2.4, nginx 1.22, Traefik 3.7, hey 0.1.4 and vegeta 12 each saw 40 requests
    to a service that slept 100 ms. Every tenth slept 300 ms, and every twentieth got a 503."""
    found = harness.fit(path, self_check=False).summary
    assert (found.tasks, found.failed) == (40, 2)
    assert 100 < found.median_ms < 110 and 300 < found.p99_ms < 310


def test_vegetas_binary_results_name_the_command_that_converts_them():
    with pytest.raises(InputError, match="vegeta encode --to csv"):
        harness.fit(REAL / "vegeta.bin")


@settings(max_examples=40)
@given(
    st.sampled_from(["T%H:%M:%S.{}Z", " %H:%M:%S,{}", "T%H:%M:%S.{}+02:00", "T%H:%M:%S.{}000Z"]),
    st.lists(st.tuples(st.integers(0, 10**8), st.integers(1, 9999)), min_size=2),
    st.sampled_from(["", " x", ";x", ",", "."]),
)
def test_an_applications_stamps_and_times_are_read_to_the_millisecond(
    tmp_path_factory, clock, rows, odd_ending
):
    def line(at_ms: int, took_ms: int) -> str:
        at = datetime(2025, 2, 28, 12) + timedelta(milliseconds=at_ms)
        return f"{at:%Y-%m-%d{clock.format(f'{at_ms % 1000:03}')}} INFO a.Api : took={took_ms}ms"

    path = tmp_path_factory.getbasetemp() / "application.log"
    path.write_text("\n".join(line(*row) for row in [(1, 1), *rows]) + odd_ending, "utf-8")
    log = observe([path]).evidence.arrivals
    starts_ms = np.array([0, *(at_ms - took_ms for at_ms, took_ms in rows)])
    np.testing.assert_allclose(log.start_s * 1000, starts_ms - starts_ms.min(), atol=1e-3)
    np.testing.assert_allclose(log.took_s * 1000, [1, *(took_ms for _, took_ms in rows)])


def test_sub_results_with_their_parents_label_count_once(tmp_path):
    rows = [(0, 120), (0, 50), (50, 70), (1000, 30)]
    text = "".join(f"{EPOCH_MS + at},{ms},Home,T 1-1,true\n" for at, ms in rows)
    found = fit_text(tmp_path, "timeStamp,elapsed,label,threadName,success\n" + text).summary
    assert (found.tasks, found.p99_ms) == (3, 70)


def test_gatlings_binary_log_with_every_kind_of_record(tmp_path):
    """Laid out as Gatling's LogFileDataWriter does."""

    def ints(*values):
        return struct.pack(f">{len(values)}i", *values)

    def string(text, coder=0):
        data = text.encode("utf-16-le" if coder else "latin-1")
        return ints(len(data)) + (data + bytes([coder]) if data else b"")

    no_end = (-EPOCH_MS + 2**31) % 2**32 - 2**31
    run = b"\0" + string("3.14.3") + string("Demo") + struct.pack(">q", EPOCH_MS) + string("")
    records = [
        run + ints(1) + string("buyers") + ints(1, 3) + b"abc",
        b"\2" + ints(0) + b"\1" + ints(0),
        b"\1" + ints(1, 1) + string("pay") + ints(2) + string("注文", 1) + ints(0, 2000),
        b"\0" + ints(3) + string("found 503"),
        b"\4" + ints(4) + string("crashed") + ints(5),
        b"\1" + ints(1, -1, -2, 1000, 1250) + b"\1" + ints(5) + string(""),
        b"\1" + ints(0, -2, 1100, no_end) + b"\1" + ints(-5),
        b"\3" + ints(1, -1, 0, 2000, 2250) + b"\0",
    ]
    assert_read(fit_text(tmp_path, b"".join(records), names=["注文"]), "start")
    with pytest.raises(InputError, match="cut off"):
        fit_text(tmp_path, b"".join(records)[:-20])
