from pathlib import Path

import pytest

from harness.errors import InputError
from harness.importers.spring import choose_pool
from harness.importers.spring.binding import split_argument
from harness.spec.pool import PoolSpec, parse_pool

FILES = Path(__file__).parent / "files"
VIRTUAL = "spring.threads.virtual.enabled: true\n"


def choose(name, **options):
    return choose_pool(f"{FILES}/application-{name}", None, **options)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("plain.yml", PoolSpec(10, 50, 200, keep_alive_s=45, core_timeout=True)),
        ("plain.yml:spring.task.scheduling", parse_pool("scheduled/3")),
        ("plain.yml:server.tomcat", PoolSpec(10, 200, 8092, prestart=True, growth="threads-first")),
        ("maven.yml:threadPool", PoolSpec(6, 18, 96, keep_alive_s=240)),
        ("libraries.yml:pricing", PoolSpec(9, 27, 450, "caller-runs", keep_alive_s=35)),
        ("libraries.yml:spring.dynamic.tp.executors[1]", PoolSpec(1, 3, 5000, keep_alive_s=80)),
        ("libraries.yml:carrier", PoolSpec(3, 11, 22, keep_alive_s=0.5)),
    ],
)
def test_pool_carries_all_its_settings(name, spec):
    assert choose(name) == spec


@pytest.mark.parametrize(
    ("argument", "parts"),
    [
        (r"C:\app\a.yml", (r"C:\app\a.yml", "")),
        (r"C:\app\a.yml:x.y[0]", (r"C:\app\a.yml", "x.y[0]")),
        ("C:a.yml", ("C:a.yml", "")),
        ("odd:folder/a.yml", ("odd:folder/a.yml", "")),
        ("a.yml:x", ("a.yml", "x")),
    ],
)
def test_drive_letter_is_no_prefix(argument, parts):
    assert split_argument(argument) == parts


@pytest.mark.parametrize("name", ["tomcat.yml", "tomcat.yml:nothing.here"])
def test_pools_are_listed_when_none_is_singled_out(name):
    with pytest.raises(InputError, match=r"(?s)Choose one.*5/unbounded/75.*20/160/400"):
        choose(name)


def test_unknown_values_are_asked_for_and_the_answer_works(monkeypatch):
    name = "placeholders.properties:billing.executor"
    with pytest.raises(InputError, match=r"(?s)EXECUTOR_MAXPOOLSIZE.*PARCEL_BILLING_BACKLOG"):
        choose(name)
    monkeypatch.setenv("BILLING_EXECUTOR_MAXPOOLSIZE", "9")
    monkeypatch.setenv("PARCEL_BILLING_BACKLOG", "40")
    assert choose(name) == PoolSpec(5, 9, 40, keep_alive_s=20)


def test_keep_alive_is_asked_for_only_where_it_matters(write, monkeypatch):
    with pytest.raises(InputError, match="MAILER_ASYNC_KEEPALIVESECONDS"):
        choose("legacy.yml")
    assert choose("legacy.yml", keep_alive_s=5).keep_alive_s == 5
    monkeypatch.setenv("MAILER_ASYNC_KEEPALIVESECONDS", "7")
    assert choose("legacy.yml").keep_alive_s == 7
    fixed = write("a: {core-size: 4, max-size: 4, queue-capacity: 9}")
    assert choose_pool(str(fixed), None).label == "4/4/9"


def test_assumed_policy_and_mistyped_profile_are_told():
    lines = []
    choose_pool(str(FILES / "application-maven.yml"), "prdo", notify=lines.append)
    assert "prdo" in lines[0]
    assert "no rejection policy" in lines[1]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("", "virtual"),
        ("spring.task.execution.pool.core-size: ${NOT_NEEDED}", "virtual"),
        ("spring.task.execution.simple.concurrency-limit: 9", "9/9/unbounded"),
    ],
)
def test_virtual_threads_replace_the_pool(text, label, write):
    assert choose_pool(str(write(VIRTUAL + text)), None).label == label


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("spring.task.execution.pool.max-size: 4", "below core"),
        ("spring.task.execution.pool.keep-alive: 60", "keep-alive is 0 s"),
        ("server.tomcat.threads.max: 4\na: 1\na: 2", "repeats the key of line 2"),
        ("server.port: 80", "no executor"),
        ("dynamictp.executors: [{maximumPoolSize: 2, executorType: ordered}]", "modelled"),
        (
            "spring.profiles.active: @env@\n---\nspring.profiles: a\nserver.tomcat.threads.max: 4",
            "--spring-profile",
        ),
    ],
)
def test_what_cannot_be_run_faithfully_is_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        choose_pool(str(write(text)), None)
