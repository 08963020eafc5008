"""Grafana's exports, and the saved answers of Prometheus."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.errors import InputError
from harness.spec.profile_file import parse_profile
from harness.workload.durations import mean_s
from tests.importers.logs.traffic import SAMPLES, fit_text

START_S = 1_741_082_400


def export(header, *rows, separator=","):
    lines = (f"2025-03-04 10:0{minute}:00{separator}{row}" for minute, row in enumerate(rows))
    return "\n".join([f'"Time"{separator}{header}', *lines]) + "\n"


def answer(*series):
    """From (labels, values a minute apart). None is a missing sample."""
    result = [
        {
            "metric": labels,
            "values": [[START_S + 60 * n, str(v)] for n, v in enumerate(values) if v is not None],
        }
        for labels, values in series
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


def stages(folder, text, **options):
    profile = parse_profile(fit_text(folder, text, task_time="80ms", **options).text)
    return [(stage.rate, stage.length_s) for stage in profile.arrivals]


@pytest.mark.parametrize(
    "text",
    [
        export("orders", "1.2K req/s", "900 req/s"),
        export("orders", "1.20 K", "900"),
        export("orders", "72K req/m", "54K req/min"),
        export("orders", "1.2K msg/s", "900 msg/s"),
        export("requests per minute", "72000", "54000"),
        "\ufeffsep=;\r\n" + export("orders", "1,2K req/s", "900 req/s", separator=";"),
        export("pod,pod,cpu,note", "700,500,12%,fine", "900,0,15%,"),
        export("a,b,Total", "700,500,1200", "800,100,900"),
        export("/pay,/actuator/health", "1200,5", "900,5"),
        "orders,TIME\n900,04/03/2025 10:01\n1200,04/03/2025 10:00\n",
        "Time,Metric,Value\n"
        + "".join(f"{START_S + s},{pod},{v}\n" for s, v in ((0, 600), (60, 450)) for pod in "ab"),
        export('"http_server_requests_seconds_count{uri=""/a""}"', "28000", "100000", "54000"),
        answer(({"instance": "a"}, [1000, 400]), ({"instance": "b"}, [200, 500, "NaN"])),
        answer(({"__name__": "http_server_requests_seconds_count"}, [8000, 80_000, 54_000])),
    ],
    ids=range(14),
)
def test_the_same_two_minutes_as_people_save_them(tmp_path, text):
    assert stages(tmp_path, text) == [(1200, 60), (900, 60)]


def test_a_missing_sample_takes_the_higher_neighbour(tmp_path):
    text = answer(({"instance": "a"}, [10, None, 50, 10]), ({"instance": "b"}, [1, 2, 3, 4]))
    assert [rate for rate, _ in stages(tmp_path, text)] == [11, 52, 53, 14]


def test_series_are_chosen_by_name_label_and_time(tmp_path):
    text = answer(
        ({"uri": "/pay", "job": "shop"}, [1, 2, 3]),
        ({"uri": "/pay", "job": "till"}, [10, 20, 30]),
        ({"uri": "/list", "job": "shop"}, [100, 200, 300]),
    )
    assert stages(tmp_path, text, names="/pay", label="job=shop", since="1m") == [(2, 60), (3, 60)]


def test_a_week_plays_its_busiest_hour_and_its_highest_minute(tmp_path):
    rates = np.full(7 * 1440, 10)
    rates[3000:3060], rates[9000] = 100, 400
    expected = [(10, 120), (400, 60), (10, 120), (100, 3600)]
    assert stages(tmp_path, answer(({}, rates.tolist()))) == expected


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=75).filter(any))
def test_no_minute_is_played_lighter_than_it_was(tmp_path_factory, rates):
    found = stages(tmp_path_factory.getbasetemp(), answer(({}, rates)))
    played = [rate for rate, length_s in found for _ in range(round(length_s / 60))]
    assert (np.pad(played, (0, len(rates) - len(played))) >= rates).all()
    assert max(played) == max(rates)


def test_latency_panels_give_the_task_times(tmp_path):
    text = export("rate,p50,p99,max", "40 req/s,80 ms,400 ms,2 s", "42 req/s,90 ms,1.2 s,3 s")
    percentiles = parse_profile(fit_text(tmp_path, text).text).steps[0].wait.percentiles
    assert (percentiles[50], percentiles[99], percentiles[100]) == pytest.approx(
        (0.09, 1.2, 3), rel=0.01
    )


def test_rates_of_buckets_give_both_arrivals_and_times(tmp_path):
    text = answer(*(({"le": le}, [n, n]) for le, n in (("0.1", 50), ("0.125", 99), ("+Inf", 100))))
    found = fit_text(tmp_path, text).summary
    assert (found.mean_rate, found.median_ms, found.p99_ms) == pytest.approx(
        (100, 100, 125), rel=0.001
    )


def test_arrivals_and_task_times_come_from_whichever_source_has_them(tmp_path):
    (tmp_path / "rate.csv").write_text(export("orders", "40", "120"), encoding="utf-8")
    log = SAMPLES / "simulation.log"
    both, alone = (
        parse_profile(harness.fit(each, self_check=False).text)
        for each in ([log, tmp_path / "rate.csv"], log)
    )
    assert [stage.rate for stage in both.arrivals] == [40, 120]
    assert both.steps == alone.steps


@pytest.mark.parametrize(
    ("text", "mean"), [("100ms", 0.1), ("mean=100ms", 0.1), ("Median=80ms, p99=400ms", 0.1016)]
)
def test_task_times_are_typed_in_several_ways(tmp_path, text, mean):
    profile = parse_profile(fit_text(tmp_path, export("orders", "1", "2"), task_time=text).text)
    assert mean_s(profile.steps[0].wait) == pytest.approx(mean, rel=0.01)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (export("p99", "1 s", "2 s"), {}, "times, but no rate"),
        (export("orders,p99", "1,0.4", "2,0.5"), {}, "'p99' holds times with no unit"),
        (export("a,b", "1,4", "2,#DIV/0!", "3,5"), {}, "line 3: b is '#DIV/0!'"),
        (export("heap", "1 MiB", "2 MiB"), {}, "neither a rate"),
        (export("orders", "0", "0"), {}, "zero throughout"),
        (export("orders", "1", "2"), {"task_time": "median=80"}, "--task-time.*no unit"),
        (export("orders", "1", "2"), {"task_time": "median=1s,p99=1ms"}, "rising"),
        (export("orders", "1", "2"), {"names": "pay"}, "names include 'orders'"),
        (answer(({}, [1, 1e300])), {}, "stray value"),
        (answer(), {}, "no series"),
        (answer(({}, [1])), {}, "only one moment"),
        (answer(({}, [1, 2]))[:-9], {}, "not a whole answer"),
        ('{"status":"error","errorType":"bad_data","error":"parse error"}', {}, "parse error"),
    ],
    ids=range(13),
)
def test_what_cannot_be_used_is_refused_with_its_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        fit_text(tmp_path, text, **options)
