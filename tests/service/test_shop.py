import json
import re
import urllib.request

import pytest
import yaml

import harness
from harness.spec.pool import parse_pool
from tests.shop import JAVA, SHOP, running_shop
from tests.support import summary

pytestmark = pytest.mark.maven
URL = "http://127.0.0.1:{port}/checkout"


def sale(shop=SHOP, **changes):
    text = (SHOP / "decisions/sale.yaml").read_text(encoding="utf-8")
    return yaml.safe_load(text.replace("../src", f"{shop.as_posix()}/src")) | changes


def test_a_checkout_is_one_query_and_three_calls(shop_jar):
    with running_shop(shop_jar, {"shop.quotes.max-pool-size": 33}) as url:
        with urllib.request.urlopen(f"{url}/checkout") as response:
            assert json.load(response) == {"goodsCents": 2850, "shippingCents": 400}
        with urllib.request.urlopen(f"{url}/actuator/prometheus") as response:
            metrics = response.read().decode()
    assert 'executor_pool_max_threads{name="quotes"} 33.0' in metrics
    assert 'executor_idle_seconds_count{name="quotes"} 3' in metrics
    for histogram in ("http_server_requests", "executor", "hikaricp_connections_usage"):
        assert f"\n{histogram}_seconds_bucket{{" in metrics


def check(jar, profile, *arguments, **options):
    usual = {"service": [*JAVA, "-jar", jar, *arguments], "url": URL, "warm_up": "300ms"}
    return harness.check(profile, repeats=1, fixes=False, **usual | options)


def test_the_shops_metrics_fill_the_columns(shop_jar):
    """Two threads and a queue of four hold the calls of only two checkouts."""
    result = check(
        shop_jar,
        sale(arrivals=[{"burst": 40}]),
        pool="quotes=1/2/4",
        resource="db=3",
        vary="quotes",
    )
    row, [db] = summary(result), result.resource_rows
    web, quotes = result.pool_rows
    assert row["completed"] + row["aborted"] == 40
    assert 0 < row["aborted"] == quotes["rejected"]
    assert (row["peak_threads"], row["unconfirmed_pools"]) == (2, 0)
    assert 10 < web["peak_threads"] <= 42
    assert (db["size"], db["requests"], db["timeouts"]) == (3, 40, 0)
    assert row["peak_memory_mib"] > 0
    assert "grew no pool past core" in result.explanation


def test_settings_that_the_service_overrides_fail_the_run(shop_jar):
    """An argument beats the environment, as Java code would."""
    spring = f"{SHOP}/src/main/resources/application.yml:shop.quotes"
    result = check(
        shop_jar, {"arrivals": [{"burst": 1}]}, "--shop.quotes.max-pool-size=64", spring=spring
    )
    assert result.verdict == "failed"
    assert (
        "did not take effect: the service's metrics show quotes (10/64/200)" in result.explanation
    )


def test_load_scrapes_a_running_shop_and_a_model_that_is_too_slow_is_found_out(shop_jar, tmp_path):
    profile = sale(arrivals=[{"rate": "60/s", "for": "2s", "pattern": "even"}])
    with running_shop(shop_jar, {"shop.quotes.core-pool-size": 40}) as url:
        result = harness.load(
            f"{url}/checkout", profile, metrics="/actuator/prometheus", repeats=1, out=tmp_path
        )
    assert (summary(result)["completed"], summary(result)["peak_threads"]) == (120, 40)
    assert {row["name"]: row["submitted"] for row in result.pool_rows} == {
        "quotes": 360,
        "web": 120,
    }
    profile["steps"] = [{"wait": "30s"}]
    assert "too slow" in harness.validate(profile, tmp_path).explanation


def test_the_yaml_that_size_prints_gives_the_very_pools_that_it_confirmed(shop_jar, tmp_path):
    profile = sale(arrivals=[{"rate": "60/s", "for": "1s"}], slo={"p50": "2s", "loss": "20%"})
    service = {"service": [*JAVA, "-jar", shop_jar], "url": URL, "warm_up": "300ms"}
    result = harness.size(
        profile | {"long_run": "1m"}, resource="db=1..9", headroom="0%", repeats=2, **service
    )
    data = result.answer.data
    assert {row["unconfirmed_pools"] for row in result.run_rows if row["engine"] == "service"} == {
        0
    }

    [block] = [each.code for each in result.answer.snippets if each.language == "yaml"]
    (tmp_path / "application.yml").write_text(block, encoding="utf-8")
    pasted = {"spring.config.additional-location": tmp_path.as_uri() + "/"}
    with (
        running_shop(shop_jar, pasted) as url,
        urllib.request.urlopen(f"{url}/actuator/prometheus") as page,
    ):
        gauges = dict(re.findall(r"^(\w+)\{.*\} (\S+)$", page.read().decode(), re.MULTILINE))
    web, quotes = (parse_pool(data["pools"][name]) for name in ("web", "quotes"))
    judged = {
        "tomcat_threads_config_max_threads": web.max,
        "executor_pool_core_threads": quotes.core,
        "executor_pool_max_threads": quotes.max,
        "executor_queue_remaining_tasks": quotes.queue,
        "hikaricp_connections_max": data["resources"]["db"],
    }
    assert {name: float(gauges[name]) for name in judged} == judged
    assert (web.max, quotes.max, data["resources"]["db"]) != (200, 50, 10)  # As shipped.
