"""Keys that are written for a pool give that pool when they are read."""

import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import InputError
from harness.importers.spring import (
    Binding,
    Connections,
    as_environment,
    as_yaml,
    connection_properties,
    pool_properties,
    read_connections,
    read_pool,
)
from harness.spec.pool import POLICIES, PoolSpec, parse_pool

FILE = """
server.tomcat: {maxConnections: 300, threads.max: 40}
mail.executor:
  corePoolSize: 1
  max_pool_size: 2
  queue.capacity: 3
  keepAliveMs: 500
  rejection-policy: CALLER_RUNS
resilience4j.thread-pool-bulkhead.instances.slowApi: {coreThreadPoolSize: 1, maxThreadPoolSize: 2}
server.jetty.threads.max: 9
hystrix.threadpool.geo.coreSize: 2
dynamictp.executors:
  - {threadPoolName: a, maximumPoolSize: 2}
  - {threadPoolName: b, maximumPoolSize: 3, password: hunter2}
"""
# What keys can set besides the sizes, and what each kind fixes.
KINDS = {
    "spring.task.execution": ({"keep_alive_s", "core_timeout"}, {}),
    "server.tomcat": (set(), {"prestart": True, "growth": "threads-first"}),
    "server.jetty": ({"keep_alive_s"}, {"prestart": True, "growth": "threads-first"}),
    "geo": (set(), {}),
    "mail.executor": ({"keep_alive_s", "policy"}, {}),
    "slowApi": ({"keep_alive_s"}, {}),
}


@st.composite
def pools(draw):
    core = draw(st.integers(1, 400))
    return PoolSpec(
        core,
        draw(st.integers(core, 9000)),
        draw(st.none() | st.integers(1, 9000)),
        draw(st.sampled_from(POLICIES)),
        keep_alive_s=draw(st.integers(1, 600)),
        core_timeout=draw(st.booleans()),
        prestart=draw(st.booleans()),
    )


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("written") / "application.yml"


def pasted(path, prefix, *sets, over=FILE):
    path.write_text(f"{over}\n---\n{as_yaml(sets)}", encoding="utf-8")
    return Binding(path, prefix)


@given(pools(), st.sampled_from(sorted(KINDS)))
def test_pasted_keys_give_the_same_pool(path, drawn, prefix):
    settable, fixed = KINDS[prefix]
    given = {name: getattr(drawn, name) for name in settable}
    spec = PoolSpec(drawn.core, drawn.max, drawn.queue, **given, **fixed)
    path.write_text(FILE, encoding="utf-8")
    written = pool_properties(spec, Binding(path, prefix))
    assert written.unset == {}
    assert read_pool(pasted(path, prefix, written)) == spec


@given(pools())
def test_what_no_key_sets_is_all_that_differs(path, spec):
    written = pool_properties(spec)
    assert set(written.unset) <= {"policy", "prestart"}
    assert replace(read_pool(pasted(path, written.prefix, written)), **written.unset) == spec


@given(pools())
def test_a_second_unbound_pool_gets_a_prefix_from_its_name(path, spec):
    first = pool_properties(parse_pool("1/2/3"))
    second = pool_properties(spec, name="Mail Out", beside=[first])
    assert (second.prefix, second.is_new, second.unset) == ("app.mail-out.executor", True, {})
    assert read_pool(pasted(path, second.prefix, first, second)) == spec


def test_the_users_spellings_and_units_are_kept(write):
    spec = PoolSpec(4, 8, 16, "discard-oldest", keep_alive_s=2, prestart=True)
    written = pool_properties(spec, Binding(write(FILE), "mail.executor"))
    assert written.values == {
        "mail.executor.corePoolSize": "4",
        "mail.executor.max_pool_size": "8",
        "mail.executor.queue.capacity": "16",
        "mail.executor.keepAliveMs": "2000",
        "mail.executor.rejection-policy": "DISCARD_OLDEST",
    }
    assert written.unset == {"prestart": True}


def test_dynamic_tp_needs_a_queue_type_for_a_hand_off(write):
    written = pool_properties(parse_pool("2/4/0"), Binding(write(FILE), "b"))
    assert written.values["dynamictp.executors[1].queueType"] == "SynchronousQueue"
    assert written.unset == {}


def test_tomcat_has_no_hand_off():
    assert pool_properties(replace(parse_pool("tomcat"), queue=0)).unset == {"queue": 0}


@pytest.mark.parametrize("label", ["virtual", "scheduled/4"])
def test_other_executors(label, path):
    written = pool_properties(parse_pool(label))
    assert read_pool(pasted(path, written.prefix, written, over="a: 1")).label == label
    assert ("server.tomcat.threads" in written.affects) == (label == "virtual")


def test_a_limit_on_virtual_threads_stays_one(write):
    path = write("spring: {threads.virtual.enabled: true}")
    written = pool_properties(parse_pool("9/9/0"), Binding(path))
    assert written.values["spring.task.execution.simple.concurrency-limit"] == "9"
    assert (written.unset, written.affects) == ({}, ())


@pytest.mark.parametrize(("timeout_s", "read_s"), [(None, 30), (2.5, 2.5), (math.inf, None)])
def test_connections(timeout_s, read_s, path):
    written = connection_properties(7, timeout_s=timeout_s)
    assert read_connections(pasted(path, written.prefix, written)) == Connections(7, read_s)


def test_a_timeout_that_hikari_refuses_is_not_written():
    written = connection_properties(7, timeout_s=0.1)
    assert written.values["spring.datasource.hikari.connection-timeout"] == "250"
    assert written.unset == {"timeout_s": 0.1}


def test_sets_share_one_block():
    sets = [pool_properties(parse_pool("scheduled/4")), connection_properties(7)]
    assert as_yaml(sets).splitlines() == [
        "spring:",
        "  task:",
        "    scheduling:",
        "      pool:",
        "        size: 4",
        "  datasource:",
        "    hikari:",
        "      maximum-pool-size: 7",
    ]
    with pytest.raises(InputError, match="both 7 and 8"):
        as_yaml([*sets, connection_properties(8)])


def test_environment_keeps_inherited_json_and_the_rest_of_a_list(write):
    in_list = pool_properties(parse_pool("4/8/16"), Binding(write(FILE), "b"))
    inherited = {"SPRING_APPLICATION_JSON": '{"a": {"b": 1}}'}
    variables = as_environment([in_list, connection_properties(7)], inherited)
    assert variables["SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE"] == "7"
    keys = json.loads(variables["SPRING_APPLICATION_JSON"])
    assert (keys["a.b"], keys["dynamictp.executors[0].threadPoolName"]) == ("1", "a")
    assert keys["dynamictp.executors[1].maximumPoolSize"] == "8"
    assert "hunter2" not in as_yaml([in_list]) + repr(in_list)
