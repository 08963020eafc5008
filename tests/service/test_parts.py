"""The command, its secrets, and the reading of a scrape that the example shop really gave."""

import math
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.engines.service.command import Command
from harness.engines.service.matching import Wanted, check_held, find_pools
from harness.engines.service.micrometer import Kind, read_scrape
from harness.engines.service.secrets import Secrets
from harness.errors import InputError, RunError
from harness.spec.pool import parse_pool

SCRAPE = Path(__file__).with_name("shop_scrape.txt").read_text(encoding="utf-8")
QUOTES = (Kind.EXECUTOR, "quotes")


@given(st.text())
def test_a_value_is_one_argument_whatever_it_holds(value):
    command = Command.parse([sys.executable, "--a={core}", "${core}", '{"core": 1}'])
    assert command.filled({"core": value})[0][1:] == [f"--a={value}", "${core}", '{"core": 1}']


def test_assignments_before_the_program_are_its_environment():
    command = Command.parse(f"CORE={{core}} NOTE='a b' '{sys.executable}' X=1")
    assert command.filled({"core": "4"}) == ([sys.executable, "X=1"], {"CORE": "4", "NOTE": "a b"})
    assert Command.parse(command.text) == command


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "no program"),
        ("cd shop && java", "no shell"),
        ("java >log", "no shell"),
        ("java 'hush", "quote"),
        ("no-such-program hush", "no-such-program"),
    ],
)
def test_a_command_that_cannot_work_is_refused(text, named):
    with pytest.raises(InputError, match=named) as refusal:
        Command.parse(text)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("words", "env"),
    [
        ([], {"DB_PASSWORD": "hush hush"}),
        ([], {"STRIPE_KEY": "hush"}),
        ([], {"DATABASE_URL": "postgres://me:hush@db/shop"}),
        ([], {"JAVA_TOOL_OPTIONS": "-Xmx1g -Dapi.token=hush -Da=b"}),
        ([], {"SPRING_APPLICATION_JSON": '{"db": {"password": "hush"}}'}),
        (["--spring.datasource.url=jdbc:x://db?user=me&password=hush&ssl=true"], {}),
        (["--client-secret", "hush"], {}),
    ],
)
def test_secrets_are_found_wherever_a_service_is_given_them(words, env):
    plain = {"PWD": "/home/shop", "AUTH_ENABLED": "true", "KEYBOARD": "shop"}
    hidden = Secrets.among(["java", *words], env | plain).hide(f"{words} {env} {plain}")
    assert "hush" not in hidden
    assert hidden.endswith(str(plain))


def test_a_scrape_gives_each_pool_and_the_heap():
    reading = read_scrape(SCRAPE)
    executor, tomcat, hikari = (
        next(each for each in reading.pools.values() if each.kind == kind) for kind in Kind
    )
    assert (executor.core, executor.max, executor.capacity, executor.size) == (10, 33, 200, 3)
    assert (tomcat.max, tomcat.size, hikari.max, hikari.queued) == (200, 10, 10, 0)
    assert (reading.heap_bytes, reading.eden_bytes) == (54_435_672 + 17_282_248, 54_435_672)


def test_javas_largest_integer_is_no_bound():
    text = SCRAPE.replace('{name="quotes"} 200.0', '{name="quotes"} 2.147483647E9')
    assert read_scrape(text).pools[QUOTES].capacity == math.inf


def wanted(pool, name="async", passed=True):
    return Wanted.pool(name, parse_pool(pool), passed=passed)


def test_pools_are_found_by_their_sizes():
    pools = [wanted("10/33/200"), wanted("tomcat", "web"), Wanted("db", Kind.HIKARI, 10)]
    found = find_pools(pools, read_scrape(SCRAPE))
    assert [kind for kind, _ in found.values()] == list(Kind)


@pytest.mark.parametrize("pool", ["9/33/200", "10/34/200", "10/33/201", "10/33/unbounded"])
def test_any_number_that_did_not_take_effect_fails_the_run(pool):
    with pytest.raises(RunError, match=r"did not take effect.*quotes \(10/33/200\)"):
        find_pools([wanted(pool)], read_scrape(SCRAPE))


def test_one_executor_cannot_stand_for_two_pools_or_for_its_namesakes_twin():
    with pytest.raises(RunError, match="did not take effect"):
        find_pools([wanted("10/33/200", "a"), wanted("10/33/200", "b")], read_scrape(SCRAPE))
    twins = SCRAPE + SCRAPE.replace("quotes", "mail").replace("33.0", "50.0")
    with pytest.raises(RunError, match="did not take effect"):
        find_pools([wanted("10/50/200", "quotes")], read_scrape(twins))


def test_a_pool_that_is_neither_passed_nor_shown_is_not_judged():
    assert find_pools([wanted("1/2/3")], read_scrape("")) == {}
    with pytest.raises(RunError, match="nothing sets or shows"):
        find_pools([wanted("1/2/3", passed=False)], read_scrape(""))


def test_a_pool_that_is_resized_during_the_run_fails_it():
    later = read_scrape(SCRAPE.replace("33.0", "64.0"))
    with pytest.raises(RunError, match="10/64/200"):
        check_held([wanted("10/33/200")], {"async": QUOTES}, [read_scrape(SCRAPE), later])
