import threading
from dataclasses import replace

import pytest

from harness.api.snippets import lines_for
from harness.engines.jvm.jdk import complaint, find_jdk, run_tool
from harness.importers.spring import choose_pool
from harness.pool import Rejected
from harness.spec.pool import PoolSpec
from harness.spec.setup import ONLY_POOL, Setup
from harness.wording.snippets import gap_text, snippet_of

POOLS = [
    PoolSpec(14, 14, 0),
    PoolSpec(2, 4, 8, "caller-runs", keep_alive_s=5, core_timeout=True),
    PoolSpec(3, 3, None, "discard", prestart=True),
    PoolSpec(1, None, 10, "discard-oldest", keep_alive_s=0.25, queue_kind="array"),
]
JAVA_REPORT = """
System.out.println(pool.getCorePoolSize() + " " + pool.getMaximumPoolSize()
    + " " + pool.getQueue().remainingCapacity() + " " + pool.getKeepAliveTime(TimeUnit.MILLISECONDS)
    + " " + pool.allowsCoreThreadTimeOut() + " " + pool.getPoolSize()
    + " " + pool.getQueue().getClass().getSimpleName()
    + " " + pool.getRejectedExecutionHandler().getClass().getSimpleName());
pool.shutdown();
"""


def snippets_for(pool, *, never_full=False):
    lines, gaps = lines_for(Setup.of(pool), [ONLY_POOL], {}, never_full=never_full)
    return list(map(snippet_of, lines)), [gap_text(gap, named=False) for gap in gaps]


def code(pool, title):
    return [each.code for each in snippets_for(pool)[0] if each.title.startswith(title)]


def build(pool):
    names = {}
    exec(code(pool, "Python")[0], names)
    return names["pool"]


def test_the_python_lines_build_a_pool_that_takes_in_max_plus_queue():
    release = threading.Event()
    with build(PoolSpec(2, 4, 8)) as pool:
        try:
            for _ in range(4 + 8):
                pool.execute(release.wait)
            with pytest.raises(Rejected):
                pool.execute(release.wait)
        finally:
            release.set()


@pytest.mark.parametrize("spec", [*POOLS, PoolSpec(2, 4, 8, growth="threads-first")])
def test_the_python_lines_run(spec):
    with build(spec) as pool:
        assert pool.pool_size == (spec.core if spec.prestart else 0)


@pytest.mark.parametrize("pool", POOLS[:3])
def test_the_spring_lines_read_back_as_the_same_pool(pool, tmp_path):
    yaml, *in_code = code(pool, "Spring")
    (path := tmp_path / "application.yml").write_text(yaml, encoding="utf-8")
    assert choose_pool(str(path), None) == replace(pool, policy="abort", prestart=False)
    assert ("Policy()" in "".join(in_code)) == (pool.policy != "abort")
    assert ("Prestart" in "".join(in_code)) == pool.prestart


@pytest.mark.parametrize(
    "settings", [{"keep_alive_s": 1.5}, {"queue_kind": "array"}, {"growth": "threads-first"}]
)
def test_lines_that_would_build_another_pool_are_left_out(settings):
    pool = PoolSpec(2, 4, 8, **settings)
    assert not code(pool, "Spring")
    assert "no lines for Spring" in snippets_for(pool)[1][0]


@pytest.mark.jvm
def test_the_java_lines_build_the_same_pools(tmp_path):
    blocks = "".join(f"{{ {code(pool, 'Java')[0]} {JAVA_REPORT} }}" for pool in POOLS)
    main = f"class Lines {{ public static void main(String[] given) {{ {blocks} }} }}"
    (path := tmp_path / "Lines.java").write_text(
        f"import java.util.concurrent.*; {main}", encoding="utf-8"
    )
    jdk = find_jdk()
    compiled = run_tool([jdk.javac, path])
    assert compiled.returncode == 0, complaint(compiled)
    assert run_tool([jdk.java, "-cp", tmp_path, "Lines"]).stdout.decode().splitlines() == [
        "14 14 0 60000 false 0 SynchronousQueue AbortPolicy",
        "2 4 8 5000 true 0 LinkedBlockingQueue CallerRunsPolicy",
        "3 3 2147483647 60000 false 3 LinkedBlockingQueue DiscardPolicy",
        "1 2147483647 10 250 false 0 ArrayBlockingQueue DiscardOldestPolicy",
    ]
