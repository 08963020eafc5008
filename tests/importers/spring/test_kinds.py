"""Which keys make a pool, what each kind defaults to, and which mistakes are flagged."""

import pytest

from harness.importers.spring import find_pools

BOOT = "spring.task.execution.pool"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("45S", 45), ("2m", 120), ("1d", 86400), ("pt1m30s", 90), ("1500ms", 1), ("60", 0)],
)
def test_boot_keep_alive_is_whole_seconds(text, seconds, only_pool):
    assert only_pool(f"{BOOT}.keep-alive: {text}").keep_alive_s.value == seconds


@pytest.mark.parametrize(
    ("keys", "level", "words"),
    [
        ("max-size: 4", "error", "max is 4, below core (8, default)"),
        ("keep-alive: 60", "error", "keep-alive is 0 s"),
        ("keep-alive: 1.5s", "error", "not a duration"),
        ("keep-alive: 1m30s", "error", "not a duration"),
        ("core-size: ten", "error", "not a whole number"),
        ("queue-capacity: 3000000000", "error", "Java int"),
        ("core-size:10", "error", "space after each colon"),
        ("max-size: 50", "warning", "max (50) has no effect"),
        ("core-size: 4", "warning", "queue is unbounded"),
        ("queue-capacity: 5", "warning", "max is unbounded"),
        ("queue-capacity: -1", "warning", "means no queue"),
        ("core-pool-size: 4", "warning", "Boot ignores this key"),
    ],
)
def test_mistakes_are_flagged(keys, level, words, only_pool):
    findings = only_pool(f"{BOOT}:\n  {keys}").findings
    assert [finding.level for finding in findings if words in finding.message] == [level]


def test_sound_pool_has_no_findings(only_pool):
    assert only_pool(f"{BOOT}: {{core-size: 2, max-size: 4, queue-capacity: 8}}").findings == []


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("server.tomcat.threads: {max: 0, max-queue-capacity: 0}", "10/200/unbounded"),
        ("server.tomcat.threads.max: 4", "4/4/unbounded"),
        ("server.tomcat: {max-threads: 800, min-spare-threads: 30}", "10/200/unbounded"),
    ],
)
def test_tomcat(text, sizes, only_pool):
    pool = only_pool(text)
    assert (pool.sizes, pool.growth) == (sizes, "threads-first")
    assert not any("no effect" in finding.message for finding in pool.findings)


@pytest.mark.parametrize(
    ("text", "prefix", "sizes", "keep_alive_s"),
    [
        ("a.pool: {core.size: 1, max.size: 2, queue.capacity: 3}", "a.pool", "1/2/3", None),
        ("a.task: {core: 1, max: 2, queue-size: 3, keep-alive: 9s}", "a.task", "1/2/3", 9),
        ("a: {corePoolSize: 1, blockQueueSize: 3, keepAliveTime: 60}", "a", "1/?/3", None),
        ("a: {coreSize: 1, maximumSize: 2, keepAliveTime: 2, unit: MINUTES}", "a", "1/2/?", 120),
        ("a: {mailCoreSize: 1, mailMaxSize: 2, mailKeepAliveMs: 500}", "a.mail", "1/2/?", 0.5),
        ("a: {pool-size: 1, max-pool-size: 2, max-queue-size: -1}", "a", "1/2/?", None),
        ("a: {min-threads: 1, max-threads: 2, queue: orders}", "a", "1/2/?", None),
        ("redis.listener: {core-pool-size: 1, queue-capacity: 3}", "redis.listener", "1/?/3", None),
    ],
)
def test_own_prefix(text, prefix, sizes, keep_alive_s, only_pool):
    pool = only_pool(text)
    assert (pool.prefix, pool.sizes, pool.keep_alive_s.value) == (prefix, sizes, keep_alive_s)


@pytest.mark.parametrize(
    "text",
    [
        "spring.datasource.task.hikari: {maximum-pool-size: 9, minimum-idle: 1}",
        "c3p0: {minPoolSize: 1, maxPoolSize: 9}",
        "db: {min-pool-size: 1, max-pool-size: 9}",
        "redisson: {threads: 4, connectionPoolSize: 64}",
        "cache: {max-size: 9, queue-size: 5}",
        "task.upload.max-size: 10MB",
        "solr.core: products",
        "game: {score-size: 1, max-size: 2}",
        "resilience4j.bulkhead.instances.a.max-concurrent-calls: 3",
        "server.tomcat.accept-count: 100",
    ],
)
def test_look_alikes_are_no_pools(text, write):
    assert find_pools(write(text), environ={}).pools == []


def test_bulkhead_inherits_from_its_base_and_the_default_config(only_pool):
    pool = only_pool("""
        resilience4j.threadPoolBulkhead:
          configs: {default: {coreThreadPoolSize: 2}, big: {maxThreadPoolSize: 30}}
          instances.slowApi.baseConfig: big
    """)
    assert (pool.sizes, pool.keep_alive_s.value) == ("2/30/100", 0.02)


def test_bulkhead_with_circular_bases_is_refused(only_pool):
    pool = only_pool("resilience4j.thread-pool-bulkhead.configs.a.base-config: a")
    assert pool.findings[0].level == "error"


def test_dynamic_tp_inherits_global_settings(only_pool):
    pool = only_pool("""
        dynamictp:
          globalExecutorProps: {rejectedHandlerType: DiscardPolicy, maximumPoolSize: 6}
          executors: [{threadPoolName: io, executorType: eager, keepAliveTime: 2, unit: MINUTES}]
    """)
    assert (pool.name, pool.sizes, pool.policy.value) == ("io", "1/6/1024", "discard")
    assert (pool.growth, pool.keep_alive_s.value) == ("threads-first", 120)


def test_dynamic_tp_scheduler_has_one_thread_at_least_and_its_own_queue(only_pool):
    keys = "executorType: scheduled, corePoolSize: 0, maximumPoolSize: 9, queueType: DelayQueue"
    pool = only_pool(f"dynamictp.executors: [{{{keys}}}]")
    assert (pool.sizes, pool.findings) == ("1/1/unbounded", [])


def test_hippo4j_inherits_the_default_executor(only_pool):
    pool = only_pool("""
        spring.dynamic.thread-pool:
          default-executor: {core-pool-size: 4, maximum-pool-size: 6, keep-alive-time: 30}
          executors: [{thread-pool-id: a, blocking-queue: SynchronousQueue, queue-capacity: 9}]
    """)
    assert (pool.sizes, pool.keep_alive_s.value) == ("4/6/0", 30)


@pytest.mark.parametrize(
    ("keys", "sizes"),
    [
        ("maximumSize: 30", "10/10/0"),
        ("maximumSize: 30, allowMaximumSizeToDivergeFromCoreSize: true", "10/30/0"),
        ("maxQueueSize: 99", "10/10/5"),
        ("maxQueueSize: 5, maximumSize: 30, allowMaximumSizeToDivergeFromCoreSize: on", "10/10/5"),
        ("maxQueueSize: 4, maximumSize: 30, allowMaximumSizeToDivergeFromCoreSize: on", "10/30/4"),
    ],
)
def test_hystrix_grows_only_if_allowed_and_rejects_at_its_threshold(keys, sizes, only_pool):
    assert only_pool(f"hystrix.threadpool.a: {{{keys}}}").sizes == sizes


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("server.jetty.threads: {max: 50, max-queue-capacity: 0}", "8/50/0"),
        ("server.jetty.threads: {min: -1, max: ''}", "8/200/unbounded"),
        ("server.jetty.max-connections: 30", "8/30/50"),
        ("server.jetty.threads.max: 50\nspring.threads.virtual.enabled: on", "50/50/unbounded"),
        ("server.undertow.threads.worker: ''", None),
    ],
)
def test_jetty_and_undertow(text, played, only_pool):
    assert only_pool(text).played == played


def test_the_scheduler_has_a_concurrency_limit_too(write):
    limit = "spring.task.scheduling.simple.concurrency-limit: 3\n"
    virtual = find_pools(write(f"{limit}spring.threads.virtual.enabled: true")).scheduler
    ordinary = find_pools(write(limit)).scheduler
    assert (virtual.played, ordinary.played) == ("scheduled/3", "scheduled/1")
    assert "does nothing" in ordinary.findings[0].message


def test_dynamic_tp_ignores_global_settings_in_kebab_case(only_pool):
    text = "dynamictp: {global-executor-props.queue-capacity: 7, executors: [{maximumPoolSize: 2}]}"
    pool = only_pool(text)
    assert pool.sizes == "1/2/1024"
    assert "ignores this key" in pool.findings[0].message
