import csv
import gzip
import json

import pytest

from harness.errors import InputError
from harness.spec.profile_file import parse_profile
from harness.tables import blocks
from tests.importers.logs.traffic import SAMPLES, fit_text

EXPECTED = list(csv.DictReader((SAMPLES / "expected.csv").read_text("utf-8").splitlines()))
FILES = [row["file"] for row in EXPECTED]
JMETER = "timeStamp,elapsed,label,responseMessage,threadName,success\n"
COMBINED = '::1 - - [18/Feb/2025:12:14:50 +0100] "GET /a?rt=9 HTTP/1.1" 200 14 "-" "App 9.999 (x)"'


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def figures(fit):
    return fit.summary.tasks, fit.summary.duration_s, fit.summary.median_ms


@pytest.mark.parametrize("row", EXPECTED, ids=FILES)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode(),
    ],
    ids=["plain", "gzipped", "windows"],
)
def test_each_sample_gives_its_known_figures(tmp_path, monkeypatch, row, save):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3000)
    found = fit_text(tmp_path, save(sample(row["file"]))).to_json()
    for key in ("tasks", "duration_s", "mean_rate", "median_ms", "p99_ms"):
        assert found[key] == pytest.approx(float(row[key]), abs=0.00051), key


@pytest.mark.parametrize("name", ["jmeter.jtl", "k6.csv", "locust_stats_history.csv"])
def test_a_spreadsheets_version_of_a_log_gives_the_same_profile(tmp_path, name):
    header, *rows = csv.reader(sample(name).splitlines())
    with (tmp_path / "saved").open("w", encoding="utf-8", newline="") as stream:
        table = [["Friday's run"], [], map(str.upper, header)]
        table += [[cell.replace(".", ",") for cell in row] for row in rows]
        csv.writer(stream, delimiter=";").writerows(table)
    saved = fit_text(tmp_path, (tmp_path / "saved").read_bytes())
    assert saved.text == fit_text(tmp_path, sample(name)).text


@pytest.mark.parametrize(
    "content",
    [
        "1741600000100,50,a,200,OK,T,text,true,9,9\n1741600001100,70,a,200,OK,T,text,true,9,9",
        JMETER + "2025/03/10 09:46:40.100,50,a,OK,T,true\n2025/03/10 09:46:41.100,70,a,OK,T,true",
        JMETER + '1741600000100,50,a,"x\ny",T,true\n1741600001100,70,a,OK,T,true',
        JMETER + "1741600000100,50,a,OK,T,true\n1741600001100,70,b,OK,T,true\n"
        '1741600000100,120,both,"Number of samples in transaction : 2, number of...",T,true',
        JMETER + "1741600000100,1070,a,OK,T,true\n"
        "1741600000100,50,a-0,OK,T,true\n1741600001100,70,a-1,OK,T,true",
        '<?xml version="1.0"?>\n<testResults version="1.2">\n'
        '<sample t="120" ts="1741600000100" lb="both"><httpSample t="50" ts="1741600000100"/>\n'
        '<httpSample t="70" ts="1741600001100" s="true"/></sample></testResults>',
        "REQUEST\t1\t\ta\t1741600000100\t1741600000150\tOK\t \n"
        "REQUEST\t2\tg\tb\t1741600001100\t1741600001170\tKO\tfound 500\n",
        "S\t7-0\tREQUEST\t\ta\t1741600000100\t1741600000101\t1741600000149\t1741600000150\tOK\t \n"
        "S\t7-1\tREQUEST\t\ta\t1741600001100\t1741600001101\t1741600001169\t1741600001170\tOK\t \n",
    ],
    ids=["bare", "dates", "lines", "transaction", "sub-results", "xml", "gatling3", "gatling2"],
)
def test_other_forms_of_the_same_two_requests(tmp_path, content):
    assert figures(fit_text(tmp_path, content)) == (2, 1.07, 50)


def test_transactions_are_kept_if_there_is_nothing_else(tmp_path):
    row = "1741600000100,120,both,Number of samples in transaction : 2,T,true\n"
    assert figures(fit_text(tmp_path, JMETER + row)) == (1, 0.12, 120)


def test_jmeter_stamps_that_can_only_be_ends_are_read_as_ends(tmp_path):
    rows, end_ms = "", 1741600000001
    for took_ms in [500, 20] * 10:
        end_ms += took_ms
        rows += f"{end_ms},{took_ms},a,OK,T,true\n"
    fit = fit_text(tmp_path, JMETER + rows)
    assert fit.summary.duration_s == 5.2
    assert fit.closed_loop


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (COMBINED + " 0.250", {}),
        (COMBINED + ' "10.0.0.1" "0.250"', {}),
        (COMBINED + " 0.100, 0.140 0.250 . 1739877290.123", {}),
        (COMBINED + " 512 0.250 [shop-80] [] 10.1.2.3:80 14 - 200", {}),
        (COMBINED + " upstream_response_time=- request_time=0.250", {}),
        (COMBINED + " 250", {"duration_column": "-1", "duration_unit": "ms"}),
        (COMBINED + " took_us=250000", {"duration_column": "took_us"}),
        (json.dumps({"time": "2025-02-18T12:14:50+01:00", "request_time": "0.250"}), {}),
    ],
)
def test_the_time_taken_is_found_however_a_site_logs_it(tmp_path, line, options):
    assert figures(fit_text(tmp_path, line, **options)) == (1, 0.25, 250)


def locust_history(*rows):
    header = "Timestamp,User Count,Type,Name,50%,99%,100%,Total Request Count"
    lines = (f"{1746000000 + second},{row}" for second, row in rows)
    return "\n".join([f"{header},Total Average Response Time", *lines])


def test_locusts_full_history_is_pooled_and_not_taken_from_its_last_row(tmp_path):
    rows = [
        (second, f"5,{name},{ms},{ms},{ms},{100 * second},1")
        for second, ms in enumerate([0] * 7 + [80] * 3 + [7])
        for name in ("GET,/a", ",Aggregated")
    ]
    assert figures(fit_text(tmp_path, locust_history(*rows))) == (1000, 10, 80)
    assert fit_text(tmp_path, locust_history(*rows), names=["/A"]).summary.tasks == 1000


def test_locusts_task_times_come_from_before_it_saturated_the_server(tmp_path):
    rows = [(0, "5,,Aggregated,N/A,N/A,N/A,0,0"), (9, "5,,Aggregated,80,80,80,500,80")]
    fit = fit_text(tmp_path, locust_history(*rows, (20, "99,,Aggregated,700,900,999,2000,600")))
    assert (fit.saturated, fit.summary.median_ms) == (True, 700)
    assert parse_profile(fit.text).steps[0].wait.fixed == pytest.approx(0.08, rel=0.04)
    # It served 1,500 requests in 11 s, at 80 ms each.
    assert parse_profile(fit.text).resources["ceiling"].size == 11


@pytest.mark.parametrize(
    "stamps",
    [
        ("1741600000.5", "1741600002"),
        ("1741600000500000", "1741600002000000"),
        ("2025-03-10T09:59:59.5Z", "2025-03-10T11:00:01+01:00"),
        ("2025-03-10 09:59:59,500", "2025-03-10 10:00:01,000"),
        ("10.03.2025 09:59:59.5", "10.03.2025 10:00:01"),
        ("3/10/2025 11:59:59.5 AM", "3/10/2025 12:00:01 PM"),
        ("13/03/25 23:59:59.5", "14/03/25 00:00:01"),
        ("10 Mar 2025 09:59:59.5 UTC", "10 Mar 2025 10:00:01 UTC"),
    ],
)
def test_any_csv_is_read_whatever_its_date_spelling(tmp_path, stamps):
    content = "At;Took (s)\n" + "".join(f"{stamp};0,25\n" for stamp in stamps)
    fit = fit_text(tmp_path, content, time_column="at", duration_column="took_s")
    assert figures(fit) == (2, 1.75, 250)


def test_values_may_carry_their_own_units(tmp_path):
    content = "start_s,took\n0,1.5s\n1,250 ms\n2,900µs\n"
    fit = fit_text(tmp_path, content, time_column="start_s", duration_column="took")
    assert figures(fit) == (3, 2.0009, 250)


ANY_CSV = {"time_column": "at", "duration_column": "took", "duration_unit": "ms"}
TWO_DAYS = "at,took\n01/02/2025 23:59:59,5\n02/02/2025 00:00:01,5\n"


def test_a_time_format_settles_the_order_of_day_and_month(tmp_path):
    fit = fit_text(tmp_path, TWO_DAYS, time_format="%d/%m/%Y %H:%M:%S", **ANY_CSV)
    assert fit.summary.duration_s == 2.005


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (JMETER, {}, "no readable requests"),
        ("RUN\ta\tb\t1744900000390\t \t3.9.5\n", {}, "no readable requests"),
        (b"\0\0\0\0\x063.13.1", {}, "record at byte 0 is cut off"),
        ("Type,Name,Request Count\n,Aggregated,5\n", {}, "_stats_history.csv"),
        ("timestamp,elapsed\n1741600000,5\n", {}, "--duration-unit"),
        (JMETER + "1741600000100,50,a,OK,T,true\n174160000", {}, "line 3: elapsed is empty"),
        (JMETER + "1.7416E+12,50,a,OK,T,true\n" * 2, {}, "spreadsheet"),
        (JMETER + "1741600000100,5,a,OK,T,true\n0,5,a,OK,T,true", {}, "stray time stamp"),
        ('<testResults><sample t="1" ts="1741600000100"/>', {}, "not valid XML"),
        ("at,what,took\n2025-03-10T09:59:59Z,GET /a,12.345\n", {}, "--duration-unit"),
        ("when,cost\n2025-03-10T09:59:59Z,12.345\n", {}, "--time-column"),
        (COMBINED, {}, r"no time taken.*\$request_time"),
        (COMBINED + " rt=250", {}, "--duration-unit"),
        (f"{COMBINED} 0.250\n{COMBINED}\n", {}, "line 2: the time taken is empty"),
        (sample("k6.json")[:-30], {}, "whole JSON object"),
        (sample("simulation.log") + "REQUEST\t\ta\t17449", {}, "line 58"),
        (sample("jmeter.jtl"), {"names": ["Pay"]}, "Its names include .*'Create parcel'"),
        (sample("jmeter.jtl"), {"since": "1m"}, "no request between"),
        (sample("jmeter.jtl"), {"since": "5"}, "such as 90s"),
        (sample("jmeter.jtl"), {"until": "2025-03-10T09:46:42"}, "with its offset"),
        ("at,took\n1741600000,5\n", ANY_CSV | {"duration_unit": None}, "--duration-unit"),
        ("at,took\n12,5\n", ANY_CSV, "--time-unit"),
        ("at,took\nnoon,5\n", ANY_CSV, "line 2: at is 'noon'.*--time-format"),
        (TWO_DAYS, ANY_CSV, "line 3: .*before or after the month"),
    ],
    ids=lambda value: str(value)[-20:].encode("unicode_escape").decode(),
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        fit_text(tmp_path, content, **options)


@pytest.mark.parametrize("name", ["jmeter.jtl", "k6.json", "access.log"])
def test_bad_rows_are_skipped_on_request_and_counted(tmp_path, name):
    fit = fit_text(tmp_path, sample(name) + "cut off\n", skip_bad_rows=True)
    assert fit.summary == fit_text(tmp_path, sample(name)).summary
    assert "Unreadable rows skipped: 1." in fit.notes


@pytest.mark.parametrize(
    ("name", "pattern", "in_line"),
    [
        ("jmeter.jtl", "quote, with insurance", "Quote, with"),
        ("simulation.log", "home", "\thome\t"),
        ("access.log", "/parcels/*", "GET /parcels/"),
        ("access.log", "POST *", "POST"),
    ],
)
def test_requests_are_chosen_by_name(tmp_path, name, pattern, in_line):
    fit = fit_text(tmp_path, sample(name), names=[pattern])
    assert fit.summary.tasks == sample(name).count(in_line)


@pytest.mark.parametrize("until", ["5s", "2025-03-10T10:46:45.1+01:00"])
def test_a_window_includes_its_start_and_not_its_end(tmp_path, until):
    rows = "".join(f"{1741600000100 + 1000 * i},{i},a,OK,T,true\n" for i in range(9))
    assert figures(fit_text(tmp_path, JMETER + rows, since="2s", until=until)) == (3, 2.004, 3)


def test_a_row_of_k6_with_no_metric_is_not_taken_for_a_request(tmp_path):
    text = "metric_name,timestamp,metric_value\nhttp_req_duration,1741600000,50\n,1741600001,7\n"
    with pytest.raises(InputError, match="line 3: metric_name is empty"):
        fit_text(tmp_path, text)
    assert fit_text(tmp_path, text, skip_bad_rows=True).summary.tasks == 1


def test_even_requests_that_often_fall_on_a_whole_second_keep_their_stamps(tmp_path):
    rows = "".join(f"{1_741_600_000_000 + 500 * row},50\n" for row in range(6000))
    fitted = fit_text(tmp_path, "started,took_ms\n" + rows)
    assert "whole seconds" not in " ".join(fitted.notes)
    assert fitted.profile["arrivals"][0]["pattern"] == "even"
