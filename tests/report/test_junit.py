from xml.etree import ElementTree

import pytest

from harness.report.junit import junit_xml
from tests.report.samples import all_failed, answered
from tests.support import level, simulate


def parsed(*results):
    return ElementTree.fromstring(junit_xml(results).encode())


def red(root):
    return int(root.get("failures")) + int(root.get("errors"))


def test_each_clause_is_a_case_and_a_miss_carries_the_explanation(refuted):
    root = parsed(refuted)
    outcomes = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    assert outcomes == {
        "p99 ≤ 800 ms": "failure",
        "loss ≤ 0.1%": "system-out",
        "caller_ran ≤ 0%": "system-out",
    }
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("3", "1", "0")
    assert refuted.pools[0].explanation[0] in root.find(".//failure").text


def test_a_failure_names_the_report(swept):
    assert str(swept.report_path) in parsed(swept).find(".//failure").text


def test_exactly_the_pools_that_are_not_backed_are_red(grid):
    cases = parsed(grid).iter("testcase")
    reds = {case.get("classname") for case in cases if case[0].tag != "system-out"}
    assert reds == {f"profile.{pool.name}" for pool in grid.pools if pool.verdict != "backed"}


OVER_BUDGET = {
    "steps": [{"wait": "10ms", "uses": "db"}],
    "resources": {"db": {"size": 10, "limit": 15}},
    "replicas": 2,
}


@pytest.mark.parametrize(
    ("profile", "pool", "repeats"),
    [
        (level(100, 10, "10ms", slo={"p90": "1s"}), "fixed/8", 1),
        (level(100, 10, slo={"p90": "1s"}) | OVER_BUDGET, "fixed/8", 5),
    ],
    ids=["one repeat", "a passed budget"],
)
def test_it_is_red_when_every_clause_is_met_but_the_pool_is_not_backed(profile, pool, repeats):
    result = simulate(profile, pool, repeats=repeats)
    assert {check.status for check in result.pools[0].judgement.checks} == {"met"}
    assert not result.backed
    assert red(parsed(result)) > 0


def test_a_failed_run_is_an_error_with_its_reason_in_valid_xml(refuted):
    root = parsed(all_failed(refuted, "<b>\x00 ]]> \ufffe 주문"))
    assert root.get("errors") == root.get("tests")
    assert r"<b>\x00 ]]> \ufffe 주문" in root.find(".//error").get("message")


def test_a_search_is_red_only_if_its_answer_is(searched):
    assert any(pool.verdict == "refuted" for pool in searched.pools)
    assert red(parsed(searched)) == 0
    assert red(parsed(answered(searched, "inconclusive"))) == 1


def test_each_decision_is_a_suite_under_its_own_name(awkward, refuted):
    suites = [(suite.get("name"), red(suite)) for suite in parsed(awkward, refuted)]
    assert suites == [("=주문 $x$ [red] &", 0), ("steady", 1)]
