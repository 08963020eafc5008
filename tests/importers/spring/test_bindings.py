"""Pools and connections that a profile binds to a Spring file."""

import pytest

from harness.errors import InputError
from harness.importers.spring import Binding, Connections, read_connections, read_pool

HIKARI = "spring.datasource.hikari"


def test_file_starts_from_the_given_folder_and_takes_profiles(write, tmp_path):
    write("spring.task.execution.pool: {core-size: 2, max-size: 4, queue-capacity: 8}")
    write("spring.task.execution.pool.max-size: 6", "application-prod.yml")
    (tmp_path / "decisions").mkdir()
    text = "../application.yml:spring.task.execution"
    assert read_pool(Binding.parse(text, tmp_path / "decisions")).label == "2/4/8"
    assert read_pool(Binding.parse(text, tmp_path / "decisions", "prod")).label == "2/6/8"


@pytest.mark.parametrize(
    ("keys", "label"),
    [
        ("{}", f"10/200/{8192 + 100 - 200}"),
        ("{max-connections: 20, accept-count: 10}", "10/20/10"),
        ("{max-connections: 4}", "4/4/100"),
        ("{max-connections: -1, accept-count: 0}", "10/200/8092"),
        ("{max-connections: 2147483647}", "10/200/unbounded"),
        ("{threads.max-queue-capacity: 50}", "10/200/50"),
        ("{threads.max-queue-capacity: 50, max-connections: 251}", "10/200/50"),
        ("{threads.max-queue-capacity: 50, max-connections: 250}", "10/200/150"),
        ("{max-connections: 30}\nspring.threads.virtual.enabled: true", "30/30/100"),
    ],
)
def test_tomcat_admits_only_so_many_connections(keys, label, write):
    assert read_pool(Binding(write(f"server.tomcat: {keys}"), "server.tomcat")).label == label


@pytest.mark.parametrize(
    ("text", "prefix", "expected"),
    [
        ("a: 1", HIKARI, Connections(10, 30)),
        (f"{HIKARI}: {{maximumPoolSize: 4, connection-timeout: 250}}", "", Connections(4, 0.25)),
        (f"{HIKARI}.connection-timeout: 0", "spring.datasource", Connections(10, None)),
        (f"{HIKARI}: {{maximum-pool-size: 4, minimum-idle: 9}}", HIKARI, Connections(4, 30)),
        (f"{HIKARI}.max-pool-size: 50", HIKARI, Connections(10, 30)),
        ("app.orders: {jdbc-url: x}", "app.orders", Connections(10, 30)),
        ("app.orders.configuration.maximum-pool-size: 7", "app.orders", Connections(7, 30)),
    ],
)
def test_hikari(text, prefix, expected, write):
    assert read_connections(Binding(write(text), prefix)) == expected


def test_a_size_that_hikari_ignores_is_told(write):
    lines = []
    read_connections(Binding(write(f"{HIKARI}.max-pool-size: 50")), notify=lines.append)
    assert "application.yml:1: Hikari ignores" in lines[0]


@pytest.mark.parametrize(
    ("text", "prefix", "message"),
    [
        (f"{HIKARI}.maximum-pool-size: 0", HIKARI, r"yml:1: .* below 1.*Raise it"),
        (f"{HIKARI}.connection-timeout: 249", HIKARI, r"yml:1: .* below 250 ms"),
        (f"{HIKARI}.connection-timeout: 30s", HIKARI, r"yml:1: .* whole milliseconds"),
        (f"{HIKARI}.maximum-pool-size: ${{a}}\na: ${{b}}\nb: ${{a}}", HIKARI, "yml:1: .*circular"),
        ("spring.datasource.type: a.BasicDataSource", HIKARI, "yml:1: .*not Hikari's"),
        ("a.db.jdbc-url: x", "a.bd", r"(?s)no Hikari pool is under a.bd.*a.db \(application.yml:1"),
    ],
)
def test_connections_that_cannot_be_known_are_refused(text, prefix, message, write):
    with pytest.raises(InputError, match=message):
        read_connections(Binding(write(text), prefix))


@pytest.mark.parametrize(
    ("prefix", "message"),
    [
        ("mail.executor", r"application.yml:2: mail.executor.queue-capacity is missing.*Add the"),
        ("mial.executor", r"(?s)no pool fits mial.executor.*2/2/\? \(application.yml:2"),
    ],
)
def test_what_the_file_lacks_is_named_with_a_line(prefix, message, write):
    path = write("a: 1\nmail.executor: {core-size: 2, max-size: 2}")
    with pytest.raises(InputError, match=message):
        read_pool(Binding(path, prefix))


def test_a_circle_of_imports_is_refused(write):
    write("a: 1\nspring.config.import: application.yml", "pools.yml")
    with pytest.raises(InputError, match=r"pools.yml:2: .*circle.*Remove it"):
        read_pool(Binding(write("spring.config.import: pools.yml"), "server.tomcat"))
