"""Small applications whose configuration is easy to misread.

What is expected of each comes from starting Spring Boot or the library, or from its source.
"""

from pathlib import Path

import pytest

from harness.errors import InputError
from harness.importers.spring import choose_pool, find_pools

APPLICATIONS = Path(__file__).parent / "applications"
BOOT = "spring.task.execution.pool"


def main_file(name):
    return next((APPLICATIONS / name).rglob("application.*"))


def choose(name, prefix="", **options):
    return choose_pool(f"{main_file(name)}:{prefix}", None, **options)


@pytest.mark.parametrize(
    ("name", "core"),
    [
        ("comment-at-separator", 8),
        ("includes-add-up", 32),
        ("import-order", 32),
        ("file-import", 32),
    ],
)
def test_core_of_boots_executor(name, core):
    assert choose(name, BOOT).core == core


@pytest.mark.parametrize(
    ("name", "label", "growth"),
    [
        ("max-connections", "10/20/10", "threads-first"),
        ("concurrency-limit", "2/2/unbounded", "queue-first"),
        ("old-tomcat-key", "10/200/8092", "threads-first"),
        ("dtp-eager-queue", "4/8/500", "threads-first"),
        ("dtp-upper-case", "4/8/500", "queue-first"),
        ("dtp-global", "4/8/2000", "queue-first"),
        ("hystrix", "20/20/0", "queue-first"),
        ("jetty", "12/96/300", "threads-first"),
        ("undertow", "96/96/unbounded", "queue-first"),
        ("build-token", "3/30/500", "queue-first"),
    ],
)
def test_the_only_pool_is_listed_and_played(name, label, growth):
    (listed,) = find_pools(main_file(name)).pools
    pool = choose(name)
    assert (listed.played, pool.label, pool.growth) == (label, label, growth)


@pytest.mark.parametrize(
    ("name", "level", "words"),
    [
        ("old-profile-key", "warning", "application.yml:3: Boot 3 refuses to start"),
        ("include-in-profile", "error", "application-prod.properties:1: Boot refuses to start"),
        ("dtp-zero-queue", "error", "application.properties:4: dynamic-tp refuses to start"),
        ("bulkhead-base", "warning", "refuses to start on more than 5 processors"),
        ("group-elsewhere", "warning", "No file was found for the profile workers"),
        ("comment-at-separator", "warning", "application.properties:3: a #--- beside a comment"),
        ("old-tomcat-key", "warning", "Boot ignores this key"),
        ("max-connections", "warning", "only 20 of the 200 threads"),
        ("dtp-upper-case", "warning", "takes it for common"),
        ("dtp-global", "warning", "the global queueCapacity overrides"),
    ],
)
def test_the_trap_is_flagged(name, level, words):
    survey = find_pools(main_file(name))
    findings = survey.findings + [each for pool in survey.pools for each in pool.findings]
    assert [each.level for each in findings if words in each.message] == [level]


def test_an_empty_duration_leaves_the_default():
    assert choose("empty-duration").keep_alive_s == 60


def test_old_adapters_are_listed_and_not_played():
    pools = find_pools(main_file("dtp-old-adapters")).pools
    assert [pool.sizes for pool in pools] == ["20/90/?"] * 3
    with pytest.raises(InputError, match="tomcatTp resizes this pool"):
        choose("dtp-old-adapters", "server.tomcat")


def test_a_missing_keep_alive_has_an_easy_way_out():
    with pytest.raises(InputError, match="Only the keep-alive is missing: add --keep-alive 60s"):
        choose("no-keep-alive")
    assert choose("no-keep-alive", keep_alive_s=60).label == "3/30/500"
