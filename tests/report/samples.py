"""Results in shapes that are slow, or hard, to get from real runs."""

from dataclasses import replace
from pathlib import Path

import harness
from harness.analysis.run import Cell, Run
from harness.analysis.verdict import judge
from harness.report.facts import profile_of
from harness.results.assemble import Judged, assemble
from harness.results.model import Answer, Evidence, Snippet, Table
from harness.spec.pool import parse_pool
from tests.support import write_profile

AWKWARD = "=1 <script>window.ran=1</script> | $x$ *a* [b](c) [red] `d` &amp; 주문 通知"
CONTROLS = "\x1b[31m\x07\u202e"
CODE = "ThreadPoolExecutor pool = new ThreadPoolExecutor(16, 16, 60L, TimeUnit.SECONDS);\n  a[i];"


def mixed_profile(path: Path, name: str) -> Path:
    kinds = [
        {"name": name, "share": "50%", "steps": [{"wait": "10ms"}]},
        {"name": "slow", "share": "50%", "steps": [{"wait": "40ms"}]},
    ]
    arrivals = [{"rate": "50/s", "for": "1s", "warmup": True}, {"rate": "100/s", "for": "4s"}]
    profile = {"description": name + CONTROLS, "arrivals": arrivals, "mix": kinds}
    return write_profile(path, profile | {"slo": {"p95": "200ms"}})


def answered(result: harness.Result, verdict: str = "backed") -> harness.Result:
    answer = Answer(
        verdict=verdict,
        headline="It holds at light loads.",
        paragraphs=("It breaks at its own load.",),
        tables=(Table(title="Ranges", header=("load", "outcome"), rows=(("0.5", "holds"),)),),
        snippets=(Snippet(title="Java", language="java", code=CODE),),
        holding_loads=((0.5, 0.7),),
    )
    return replace(result, verdicts=result.verdicts.model_copy(update={"answer": answer}))


def all_failed(like: Evidence, error: str, pools: tuple[str, ...] = ("2/2/0",)) -> Evidence:
    profile = profile_of(like)
    runs = [[Run(Cell(parse_pool(pool)), 0, 1, "jvm", "here", error=error)] for pool in pools]
    cells = [Judged(each, judge(profile.slo, each)) for each in runs]
    return assemble(like.manifest, profile, cells, featured=())


def seen_from_outside(result: harness.Result, url: str) -> Evidence:
    """As `load` gives it: a URL, with no threads, queue or memory."""
    [pool], [row] = result.pools, result.summary_rows
    cell = Cell(replace(pool.cell.pool, executor="external", preset=url))
    pools = (pool.model_copy(update={"name": url, "cell": cell, "engine": "load"}),)
    unseen = dict.fromkeys(("peak_threads", "peak_queue", "peak_memory_mib", "memory_basis"))
    counts = {"http_sent": 120, "http_ok": 100, "http_reset": 0, "http_rejected": 20}
    return replace(
        result,
        verdicts=result.verdicts.model_copy(update={"pools": pools}),
        summary_rows=[row | unseen | counts | {"pool": url}],
    )


def row_of(result: Evidence, name: str) -> int:
    return next(index for index, pool in enumerate(result.pools) if pool.name == name)
