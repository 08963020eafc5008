"""Saved answers of `/actuator/prometheus`: one, or several from which to take differences."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.errors import InputError, quote
from harness.importers.metrics.series import Series, is_counter
from harness.importers.samples import Floats
from harness.tables.blocks import read_text

_SAMPLE = re.compile(r"[a-zA-Z_:][\w:]*(\{.*\})?[ \t]+[-+\d.eENaInf]+([ \t]+\d+)?\s*(#.*)?")
_Key = tuple[str, frozenset[tuple[str, str]]]


def is_scrape(head: Sequence[str]) -> bool:
    lines = [line.strip() for line in head if line.strip()]
    known = [line for line in lines if re.match("# (HELP|TYPE) ", line) or _SAMPLE.fullmatch(line)]
    return 2 * len(known) > len(lines) and any("_" in line for line in known)


@dataclass(frozen=True)
class _Scrape:
    path: Path
    values: dict[_Key, float]

    def gauge(self, name: str) -> float | None:
        return next((value for key, value in self.values.items() if key[0] == name), None)

    @property
    def uptime_s(self) -> float:
        uptime_s = self.gauge("process_uptime_seconds")
        if not (uptime_s and 0 < uptime_s < 1e10):
            raise InputError(
                f"{self.path} has no process_uptime_seconds, so the time that its counts cover "
                "is unknown. Save the whole of /actuator/prometheus, or name a Prometheus server."
            )
        return uptime_s


def _read(path: Path) -> _Scrape:
    from prometheus_client.parser import text_string_to_metric_families  # Slow to import.

    values = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        try:
            # Line by line, so that an error has its place. An exemplar may follow a value.
            for family in text_string_to_metric_families(line.partition(" # {")[0]):
                for sample in family.samples:
                    values[sample.name, frozenset(sample.labels.items())] = sample.value
        except (ValueError, IndexError):
            raise InputError(
                f"{path}, line {number}: {quote(line)} is not a metric with its value. "
                "Save the scrape again, as with curl -o."
            ) from None
    return _Scrape(path, values)


def read_scrapes(paths: Sequence[Path]) -> tuple[list[Series], list[str]]:
    """Series on one clock, with an `instance` for each process, and notes."""
    processes: dict[float, list[_Scrape]] = defaultdict(list)
    for scrape in sorted(map(_read, paths), key=lambda scrape: scrape.uptime_s):
        processes[scrape.gauge("process_start_time_seconds") or 0].append(scrape)
    notes = []
    ended = [
        s for s, scrapes in processes.items() if s and s + scrapes[-1].uptime_s < max(processes)
    ]
    for started_s in ended:
        names = " and ".join(scrape.path.name for scrape in processes.pop(started_s))
        notes.append(f"The service restarted after {names}, so that is left out.")
    if any(len(scrapes) == 1 for scrapes in processes.values()):
        notes.append(
            "One scrape averages all the time since the service started, idle hours and warm-up "
            "too, so the peak is higher than this rate. Give two scrapes from the busiest time."
        )
    clocks_s = [_clock_s(scrapes) for scrapes in processes.values()]
    span_s = min(clock_s[-1] for clock_s in clocks_s)
    series = []
    for instance, (scrapes, clock_s) in enumerate(zip(processes.values(), clocks_s, strict=True)):
        scale = span_s / clock_s[-1]  # Each replica keeps its rate, on the clock that all share.
        for key in scrapes[-1].values:
            values = np.array([scrape.values.get(key, 0) for scrape in scrapes])
            counts = is_counter(key[0])
            if len(scrapes) == 1:
                values = np.r_[0 if counts else values, values]
            elif key[0].endswith("_max") or "quantile" in dict(key[1]):
                values[0] = values[1]  # The first tells of the time before.
            labels = dict(key[1]) | {"instance": str(instance)}
            series.append(Series(key[0], labels, clock_s * scale, values * scale**counts))
    return series, notes


def _clock_s(scrapes: Sequence[_Scrape]) -> Floats:
    clock_s: Floats = np.array([0] * (len(scrapes) == 1) + [scrape.uptime_s for scrape in scrapes])
    if not np.diff(clock_s).all():
        raise InputError(
            f"{' and '.join(str(scrape.path) for scrape in scrapes)} hold the same moment twice. "
            "Scrape again a few minutes later."
        )
    return clock_s - float(clock_s[0])
