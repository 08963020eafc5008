"""What the calls of a user's own code showed."""

from collections.abc import Iterator

from harness.engines.own.timing import Limit, TaskTimes
from harness.spec.units import format_count, format_duration, format_number, format_share

FIRST_TRACE = "The first exception that your task threw:"


def call_remarks(times: TaskTimes, *, has_fixes: bool) -> Iterator[str]:
    wall, cpu = times.wall, times.cpu
    yield (
        f"A call took a median of {format_duration(wall.at(50))} (p99 "
        f"{format_duration(wall.at(99))}), and a mean of {format_duration(cpu.mean_s)} of CPU."
    )
    if times.failed:
        yield f"{format_share(times.failed / times.calls)} of the calls threw."
    if has_fixes and not times.limit:
        yield (
            "The simulator assumes that more calls at once would be no slower, so check a fix "
            "with --task too."
        )


def limit_text(limit: Limit, cores: int) -> str:
    rate = f"about {format_number(float(f'{limit.per_s:.3g}'))} calls end each second"
    if limit.is_cpu:
        gil = " In Python, the GIL allows only one." if cores == 1 else ""
        return (
            f"The pool is not the limit: the calls keep {format_count(cores, 'CPU core')} busy, so "
            f"at most {rate} however many threads there are.{gil}"
        )
    return (
        "The pool is not the limit: calls slow down as more run at once, from "
        f"{format_duration(limit.alone.mean_s)} alone to {format_duration(limit.crowded_s)} with "
        f"{limit.at_once:,.0f} running. At most {rate}, however many threads there are. Look for a "
        "lock, the GIL, a connection pool or a busy CPU."
    )
