"""Whatever a file holds, the answer is a value or an InputError."""

import json

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from harness.errors import InputError
from harness.importers.spring import choose_pool, display, find_pools
from harness.spec.yaml_nodes import MAX_DEPTH, MAX_FILE_BYTES, compose, read_text

PREFIXES = [
    *("spring.task.execution.pool", "spring.task.scheduling.pool", "server.tomcat.threads", "a"),
    *("dynamictp.executors[0]", "spring.dynamic.thread-pool.executors[0]"),
    *("server.jetty.threads", "server.undertow.threads", "hystrix.threadpool.a"),
    "resilience4j.thread-pool-bulkhead.instances.a",
]
NAMES = (
    "worker min maxQueueSize "
    "core-size maxSize max size queue-capacity keep-alive corePoolSize maximumPoolSize unit "
    "keepAliveTime queueType executorType baseConfig rejectedHandlerType allowCoreThreadTimeOut"
)
SWITCHES = (
    "spring.profiles spring.profiles.active spring.profiles.include spring.profiles.group.a a . [ "
    "spring.config.import spring.config.activate.on-profile spring.threads.virtual.enabled "
    "spring.task.execution.simple.concurrency-limit"
)
PIECES = "${ } : a ! & | ( ) , @a@ #{ PT 1 0 - s . true scheduled 2147483647 / .yml \0"
PIECES += " * ; optional: [.yml] classpath:"
SYNTAX = [*"[]{}:-?,#'\"\\\n\t !|>%@=", ": ", "&a ", "*a", "<<: ", "---\n", "a", "!!int ", "\\u"]

keys = st.builds("{}.{}".format, st.sampled_from(PREFIXES), st.sampled_from(NAMES.split()))
texts = st.lists(st.sampled_from(PIECES.split()), max_size=4).map("".join)
settings = st.dictionaries(
    keys | st.sampled_from(SWITCHES.split()), st.integers(-1, 20) | texts, max_size=8
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


def answer_or_refuse(path, content, prefix=""):
    path.write_bytes(content)
    try:
        survey = find_pools(path, environ={})
        json.dumps(display.as_json(survey), allow_nan=False)
        assert display.as_text(survey).replace("\n", "").isprintable()
        spec = choose_pool(f"{path}:{prefix}", None)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert spec.core >= 0
        assert spec.max is None or spec.max >= spec.core


@given(st.lists(settings, max_size=3), st.sampled_from(["", *PREFIXES]))
def test_any_settings(folder, documents, prefix):
    answer_or_refuse(folder / "settings.yml", yaml.safe_dump_all(documents).encode(), prefix)


@pytest.mark.parametrize("name", ["a.yml", "b.properties"])
@given(st.binary() | st.lists(st.sampled_from(SYNTAX)).map(lambda parts: "".join(parts).encode()))
@example(b"a: !!int ''\n? [b]\n: c\n<<: 1")
def test_any_bytes(folder, name, content):
    answer_or_refuse(folder / name, content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: &a [*a]", "inside the value"),
        ("- " * (MAX_DEPTH + 1) + "a", "levels deep"),
        ("".join(f"- &a{n + 1} [*a{n}]\n" for n in range(99)).replace("*a0", "x"), "levels deep"),
        ("- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
    ],
    ids=["recursive", "deep", "deep by aliases", "wide by aliases"],
)
def test_yaml_past_a_limit_is_refused(text, message):
    with pytest.raises(InputError, match=rf"a\.yml:\d+: .*{message}"):
        compose(text, "a.yml")


def test_missing_and_oversized_files_are_refused(write, tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path / "absent.yml")
    with pytest.raises(InputError, match="over the limit"):
        read_text(write(b" " * (MAX_FILE_BYTES + 1)))


@pytest.mark.parametrize(
    ("text", "message"),
    [("a=" + "b,\\\n" * 1001, "1,000 lines"), ("a" * 1001 + "=1", "1,000 characters")],
    ids=["lines", "key"],
)
def test_properties_past_a_limit_are_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        find_pools(write(text, "a.properties"))
