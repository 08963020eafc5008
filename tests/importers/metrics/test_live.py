"""`fit URL`, against a real Prometheus."""

import json
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harness
from harness.importers.observation import observe
from harness.importers.options import FitOptions
from harness.spec.units import parse_duration, parse_rate
from tests.importers.metrics.prometheus import PASSWORD, backfill, running_prometheus
from tests.shop import SHOP, running_shop
from tests.support import run_command, simulate, summary, wait_until

pytestmark = pytest.mark.prometheus
MINUTES = 8 * 1440  # More points than one query may ask for.
BUSY = slice(11_000, 11_060)


def history(end_s):
    """Three instances at 2/s each, and at 10/s for an hour, in which one restarts and one is
    missed twice. Requests take 100 ms. Another service has an endpoint of the same name."""
    at_s = end_s - 60 * np.arange(MINUTES)[::-1]
    per_minute = np.full(MINUTES, 120)
    per_minute[BUSY] = 600
    series = [("shop", name, "/checkout") for name in "abc"]
    series += [("shop", "a", "/actuator/health"), ("till", "z", "/checkout")]
    for ending, scale in (("count", 1), ("sum", 0.1)):
        for job, instance, uri in series:
            counts, kept = np.cumsum(per_minute), np.ones(MINUTES, bool)
            if instance == "b":
                counts[11_030:] -= counts[11_029]
            kept[11_020:11_022] = instance != "c"
            labels = f'job="{job}",instance="{instance}",method="GET",status="200",uri="{uri}"'
            for count, at in zip(counts[kept].tolist(), at_s[kept].tolist(), strict=True):
                yield f"http_server_requests_seconds_{ending}{{{labels}}} {count * scale} {at}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    backfill(folder, history(int(time.time()) - 4 * 3600))
    with running_prometheus(folder, user="reader") as url:
        yield url


def with_login(url, password=PASSWORD):
    return url.replace("//", f"//reader:{password}@")


def test_days_of_many_instances_give_the_busiest_hour_despite_a_restart_and_a_gap(server):
    fitted = harness.fit(with_login(server), since="9d", label="job=shop", self_check=False)
    assert fitted.summary.tasks == pytest.approx(3 * (120 * MINUTES + 480 * 60), rel=0.002)
    stages = fitted.profile["arrivals"]
    assert [parse_rate(stage["rate"]) for stage in stages] == pytest.approx([30], rel=0.01)
    assert parse_duration(stages[0]["for"]) == 3600
    assert fitted.profile["replicas"] == 3
    assert observe(
        [with_login(server)], FitOptions(labels=["job=shop"])
    ).timer.mean_s == pytest.approx(0.1)


def test_several_services_are_not_added_up(server):
    with pytest.raises(harness.InputError, match=r"'shop', 'till'.*--label job="):
        harness.fit(with_login(server), name="/checkout")


def test_no_credential_is_stored_or_shown(server, tmp_path):
    url = with_login(server) + "/?token=hunter2"
    done = run_command("fit", url, "--label", "job=shop", "--out", "a.yaml", "--json", cwd=tmp_path)
    refused = run_command("fit", with_login(server, "hunter2"), cwd=tmp_path)
    assert (done.returncode, refused.returncode) == (0, 2)
    assert "answered 401" in refused.stderr
    shown = [done.stdout, done.stderr, refused.stderr, (tmp_path / "a.yaml").read_text("utf-8")]
    assert not any(secret in text for text in shown for secret in ("hunter2", "reader"))


def test_a_name_that_the_server_lacks_is_refused_with_those_that_it_has(server):
    with pytest.raises(harness.InputError, match=r"Its names include .*'GET /checkout'"):
        harness.fit(with_login(server), name='/a"} or up{')


@pytest.mark.maven
def test_one_command_drafts_the_whole_shop(shop_jar, tmp_path):
    def get(url):
        with urllib.request.urlopen(url) as response:
            return response.read()

    def has_seen(count):
        query = "query=sum(http_server_requests_seconds_count%7Buri=%22/checkout%22%7D)"
        found = json.loads(get(f"{prometheus}/api/v1/query?{query}"))["data"]["result"]
        return found and float(found[0]["value"][1]) == count

    pattern = '%h %l %u %t "%r" %s %b %D'
    logging = {"enabled": "true", "buffered": "false", "directory": tmp_path, "pattern": pattern}
    settings = {f"server.tomcat.accesslog.{key}": value for key, value in logging.items()}
    with running_shop(shop_jar, settings) as shop, running_prometheus(tmp_path, shop) as prometheus:
        get(f"{shop}/checkout")
        wait_until(lambda: has_seen(1), "the first request is scraped")
        (tmp_path / "before.txt").write_bytes(get(f"{shop}/actuator/prometheus"))
        with ThreadPoolExecutor(4) as users:
            list(users.map(get, [f"{shop}/checkout"] * 150))
        (tmp_path / "after.txt").write_bytes(get(f"{shop}/actuator/prometheus"))
        wait_until(lambda: has_seen(151), "the last request is scraped")
        config = SHOP / "src" / "main" / "resources" / "application.yml"
        live = harness.fit(prometheus, name="/checkout", since="10m", self_check=False)
        scrapes = [tmp_path / "after.txt", tmp_path / "before.txt"]
        saved = harness.fit(scrapes, spring=config, self_check=False)

    assert (saved.summary.tasks, live.summary.tasks) == (150, pytest.approx(150, rel=0.1))
    # Tomcat's own log tells of the same requests.
    logs = sorted(tmp_path.glob("access_log*"))
    logged = harness.fit(logs, name="/checkout", log_format=pattern, self_check=False).summary
    assert logged.tasks == 151
    assert logged.median_ms == pytest.approx(saved.summary.median_ms, rel=0.2)
    # With threads to spare, a request takes a query and the slowest of three quotes.
    calm = summary(simulate(saved.profile, "quotes=fixed/100", fixes=False, load=0.5))
    assert calm["latency_p50_ms"] == pytest.approx(145, rel=0.3)
    assert live.profile["pools"] == {"web": "tomcat", "quotes": "10/50/200"}
    assert live.profile["resources"]["db"]["size"] == 10
    bound = [*saved.profile["pools"].values(), saved.profile["resources"]["db"]]
    prefixes = [entry["spring"].rpartition(":")[2] for entry in bound]
    assert prefixes == ["server.tomcat.threads", "shop.quotes", "spring.datasource.hikari"]
    for fitted in (live, saved):
        steps = fitted.profile["steps"]
        assert fitted.profile["cpus"] >= 1
        assert "cpu:" in fitted.text
        [spawn] = [step["spawn"] for step in steps if "spawn" in step]
        assert (spawn["pool"], spawn["count"], spawn.get("join")) == ("quotes", 3, None)
        assert [step["uses"] for step in steps if "uses" in step] == ["db"]
        # The shop's carriers answer in a median of 60 ms.
        assert 0.045 < parse_duration(spawn["steps"][-1]["wait"]["percentiles"][50]) < 0.09
