"""Results in shapes that are slow, or hard, to get from real runs."""

import math
from dataclasses import replace
from pathlib import Path

import harness
from harness.analysis.judged import Judged
from harness.analysis.run import Cell, Run
from harness.analysis.verdict import judge
from harness.results.answers import Snippet, Table, ToldAnswer
from harness.results.assemble import assemble
from harness.results.model import Evidence
from harness.spec.pool import parse_pool
from harness.spec.setup import Setup
from tests.support import write_profile

AWKWARD = "=1 <script>window.ran=1</script> | $x$ *a* [b](c) [red] `d` &amp; 주문 通知"
CONTROLS = "\x1b[31m\x07\u202e"
CODE = "ThreadPoolExecutor pool = new ThreadPoolExecutor(16, 16, 60L, TimeUnit.SECONDS);\n  a[i];"


# 100 requests a second hold one of 2 connections for 25 ms each, which is more than they can do.
SERVICE = {
    "pools": {"web": "20/20/500", "async": "20/20/100", "mail": "2/2/100"},
    "resources": {"db": 2},
    "arrivals": [{"rate": "100/s", "for": "8s"}],
    "steps": [
        {"wait": "25ms", "uses": "db"},
        {"spawn": {"pool": "async", "count": 2, "steps": [{"wait": "20ms"}]}},
        {"spawn": {"pool": "mail", "join": False, "steps": [{"wait": "5ms"}]}},
    ],
    "slo": {"p99": "500ms"},
    "long_run": "1min",
}


def mixed_profile(path: Path, name: str) -> Path:
    kinds = [
        {"name": name, "share": "50%", "steps": [{"wait": "10ms"}]},
        {"name": "slow", "share": "50%", "steps": [{"wait": "40ms"}]},
    ]
    arrivals = [{"rate": "50/s", "for": "1s", "warmup": True}, {"rate": "100/s", "for": "4s"}]
    profile = {"description": name + CONTROLS, "arrivals": arrivals, "mix": kinds}
    return write_profile(path, profile | {"slo": {"p95": "200ms"}})


def answered(result: harness.Result, verdict: str = "backed") -> harness.Result:
    answer = ToldAnswer(
        kind="told",
        verdict=verdict,
        headline="It holds at light loads.",
        paragraphs=("It breaks at its own load.",),
        tables=(Table(title="Ranges", header=("load", "outcome"), rows=(("0.5", "holds"),)),),
        snippets=(Snippet(title="Java", language="java", code=CODE),),
        holding_loads=((0.5, 0.7),),
    )
    return replace(result, verdicts=result.verdicts.model_copy(update={"answer": answer}))


def all_failed(like: Evidence, error: str, pools: tuple[str, ...] = ("2/2/0",)) -> Evidence:
    profile = like.profile
    runs = [
        [Run(Cell(Setup.of(parse_pool(pool))), 0, 1, "jvm", "here", error=error)] for pool in pools
    ]
    cells = [Judged(each, judge(profile, each)) for each in runs]
    return assemble(like.manifest, profile, cells, featured=())


def seen_from_outside(result: harness.Result, url: str) -> Evidence:
    """As `load` gives it: a URL, with no threads, queue or memory."""
    [pool], [row] = result.verdicts.pools, result.summary_rows
    unseen = [math.nan] * len(pool.series.time_s)
    levels = dict.fromkeys(("threads", "active", "queued", "memory_mib"), unseen)
    peaks = ("peak_threads", "peak_queue", "peak_memory_mib")
    counts = {"http_sent": 120, "http_ok": 100, "http_reset": 0, "http_rejected": 20}
    outside = {
        **{"name": url, "cell": Cell(Setup((), target=url)), "engine": "load"},
        **{"causes": (), "breakdown": None, "fixes": None},
        "series": replace(pool.series, **levels),
        "figures": pool.figures | dict.fromkeys(peaks, math.nan) | counts,
    }
    names = {"pool": url, "setup": url}
    return replace(
        result,
        verdicts=result.verdicts.model_copy(update={"pools": (pool.model_copy(update=outside),)}),
        summary_rows=[row | dict.fromkeys((*peaks, "memory_basis")) | counts | names],
        pool_rows=[],
    )


def row_of(result: Evidence, name: str) -> int:
    return next(index for index, pool in enumerate(result.pools) if pool.name == name)
