"""Every command and interface on a small input, a usual one, and one ten times that size."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import harness
from benchmarks.figure import Figure
from benchmarks.fit import write_jmeter
from benchmarks.timing import Timed, time_command, time_python
from tests.support import level

SCALES = (0.1, 1, 10)
TASK = {"median": "12ms", "p99": "70ms"}
SLO = {"p95": "150ms", "loss": "1%"}
CHECK = "check('p.yaml', engine={engine!r}, repeats=2)"
ASSERTION = "def test_pool(assert_backed): assert_backed('p.yaml', engine={engine!r}, repeats=2)"

Work = Callable[[float], Timed]  # Given the scale.
command = partial(time_command, watch_memory=True)
python = partial(time_python, watch_memory=True)


def real_profile(scale: float) -> dict[str, Any]:
    """More tasks in the same three seconds."""
    return level(300 * scale, 3, TASK, slo=SLO, pool="fixed/100")


def sim_profile(scale: float) -> dict[str, Any]:
    """The same traffic for longer."""
    return level(300, 150 * scale, TASK, slo=SLO, pool="4/12/40")


def service_profile(scale: float) -> dict[str, Any]:
    """Looping users on three replicas of two pools and a database, for longer."""
    calls = {"pool": "calls", "count": 2, "steps": [{"wait": TASK}]}
    return {
        "pools": {"web": "tomcat", "calls": "fixed/30"},
        "resources": {"db": 10},
        "replicas": 3,
        "arrivals": [{"users": 900, "think": {"exponential": "1s"}, "for": f"{150 * scale}s"}],
        "steps": [{"wait": TASK, "uses": "db"}, {"spawn": calls}],
        "slo": SLO,
    }


JOBS = (
    ("sim", sim_profile, "45,000 tasks"),
    ("sim", service_profile, "150 s of a service"),
    *((engine, real_profile, "900 tasks in 3 s") for engine in ("python", "jvm", "http")),
)


def interfaces(
    engine: str, profile: Callable[[float], dict[str, Any]], job: str, folder: Path
) -> Iterator[tuple[str, Work]]:
    what = f"on {engine}, 2 × {job}"
    test = folder / "test_pool.py"
    test.write_text(ASSERTION.format(engine=engine), encoding="utf-8")
    for name, words in {
        "`check`": ["-m", "harness", "check", "p.yaml", "--engine", engine, "--repeats", 2],
        "API": ["-c", f"from harness import check; {CHECK.format(engine=engine)}"],
        "pytest": ["-m", "pytest", "-q", test],
    }.items():
        yield f"{name} {what}", lambda scale, words=words: python(*words, profile=profile(scale))


def other_commands(folder: Path) -> Iterator[tuple[str, Work]]:
    def sweep(scale: float) -> Timed:
        grid = ["--core", f"1..{scale * 10:.0f}", "--max", 100, "--queue", "0..90:10"]
        out = ["--engine", "sim", "--out", folder / str(scale)]
        return command("sweep", "p.yaml", *grid, *out, profile=sim_profile(0.1))

    def search(name: str, scale: float) -> Timed:
        return command(name, "p.yaml", "--confirm", "none", profile=sim_profile(scale / 3))

    def probe(engine: str, scale: float) -> Timed:
        return command("probe", "fixed/8", "--tasks", round(1e4 * scale), "--engine", engine)

    def fit(scale: float) -> Timed:
        write_jmeter(folder / "log.jtl", round(300_000 * scale))
        return command("fit", folder / "log.jtl", "--out", "fit.yaml")

    def pools(scale: float) -> Timed:
        lines = (f"client-{number}.read-timeout=5s\n" for number in range(round(500 * scale)))
        path = folder / "application.properties"
        path.write_text("server.tomcat.threads.max=50\n" + "".join(lines), encoding="utf-8")
        return command("pools", path)

    def load(scale: float) -> Timed:
        with harness.serve("fixed/100", real_profile(scale), port=0) as server:
            return command(
                "load", server.url, "p.yaml", "--repeats", 1, profile=real_profile(scale)
            )

    yield "`sweep` on sim, 100 pools", sweep
    yield "`report`, 100 pools", lambda scale: command("report", folder / str(scale))
    yield "`compare`, 100 pools", lambda scale: command("compare", *[folder / str(scale)] * 2)
    for name in ("size", "capacity"):
        yield f"`{name}`, 15,000 tasks", partial(search, name)
    for engine in ("python", "jvm", "sim"):
        yield f"`probe` on {engine}, 10,000 tasks", partial(probe, engine)
    yield "`fit`, 300,000 rows", fit
    yield "`pools`, 500 keys", pools
    yield "`load` on `serve`, 900 requests in 3 s", load


def growth(name: str, work: Work) -> Figure:
    small, usual, large = map(work, SCALES)
    seconds = " / ".join(f"{each.seconds:.1f}" for each in (small, usual, large))
    mib = " / ".join(f"{each.peak_bytes / 2**20:.0f}" for each in (small, usual, large))
    ratio = max(large.seconds / usual.seconds, large.peak_bytes / usual.peak_bytes)
    return Figure(name, ratio, "× for ten times the job", None, 10, f"{seconds} s; {mib} MiB")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        for job in JOBS:
            yield from (growth(*each) for each in interfaces(*job, Path(scratch)))
        yield from (growth(*each) for each in other_commands(Path(scratch)))
