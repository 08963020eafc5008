import json
import urllib.request

import pytest

from tests.shop import running_shop

pytestmark = pytest.mark.maven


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
