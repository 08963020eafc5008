"""Reads every source, and decides which gives the arrivals and which the task times."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError
from harness.importers.logs import gathering, reading
from harness.importers.logs.model import Log, Reading
from harness.importers.metrics import answers, grafana, scrapes
from harness.importers.metrics.files import interpret
from harness.importers.metrics.model import Metrics
from harness.importers.metrics.series import Series
from harness.importers.options import FitOptions
from harness.tables.blocks import read_head, read_text

Sources = Sequence[str | os.PathLike[str]]
_HEAD_LINES = 3000  # An application may log this much before its first request.
_LEAST_PANEL_STEP_S = 5  # Evenly spaced rows that are closer than this may be single requests.


@dataclass(frozen=True)
class Evidence:
    names: list[str]  # Safe to store.
    arrivals: Log | Metrics
    times: Log | Metrics | None  # None if no source has any.
    notes: list[str]


def is_url(source: object) -> bool:
    return bool(re.match(r"(?i)https?://", str(source)))


def read_sources(sources: Sources, options: FitOptions) -> Evidence:
    found = _read_all(sources, options)
    # Whoever adds a source that has only one of the two means it to be used.
    with_arrivals = [each for each in found if isinstance(each, Log) or each.rates]
    if not with_arrivals:
        raise InputError(
            f"{found[0].name} has times, but no rate of requests. Add a source that has, such as "
            "an export of sum(rate(http_server_requests_seconds_count[1m])). If each row is one "
            "request, pass --time-column and --duration-column."
        )
    arrivals = min(with_arrivals, key=lambda each: (has_times(each), isinstance(each, Metrics)))
    times = max(filter(has_times, found), key=_worth_of_times, default=None)
    notes = [note for each in found if each is arrivals or each is times for note in _notes(each)]
    if len(found) > 1:
        from_times = f", and task times from {times.name}" if times else ""
        notes.insert(0, f"Arrivals come from {arrivals.name}{from_times}.")
    return Evidence([each.name for each in found], arrivals, times, notes)


def has_times(source: Log | Metrics) -> bool:
    return not source.reading.untimed if isinstance(source, Log) else source.timer is not None


def _notes(source: Log | Metrics) -> list[str]:
    return source.reading.notes if isinstance(source, Log) else source.notes


def _worth_of_times(source: Log | Metrics) -> int:
    if isinstance(source, Log):
        return 1
    service = source.service
    return 3 if not source.rates else 2 if service and (service.tasks or service.connections) else 0


def _read_all(sources: Sources, options: FitOptions) -> list[Log | Metrics]:
    """Files of a kind are parts of one record: rotated logs, or scrapes taken in turn."""
    if not sources:
        raise InputError("fit needs a source: a file, or the URL of a Prometheus server.")
    found: list[Log | Metrics] = []
    logs: dict[str, list[tuple[Path, Reading]]] = defaultdict(list)
    panels: dict[str, dict[Path, list[Series]]] = defaultdict(dict)
    scraped: list[Path] = []
    for source in dict.fromkeys(sources):
        if is_url(source):
            from harness.importers.metrics.live import read_server  # HTTP is slow to import.

            found.append(read_server(str(source), options))
        elif (what := _recognise(path := Path(source), options)) is None:
            scraped.append(path)
        elif isinstance(what, Reading):
            logs[what.kind].append((path, what))
        else:
            panels[what[0]][path] = what[1]
    found += [gathering.gather(readings, options) for readings in logs.values()]
    for kind, files in panels.items():
        series = [each for part in files.values() for each in part]
        found.append(interpret(", ".join(path.name for path in files), kind, series, options))
    if scraped:
        series, notes = scrapes.read_scrapes(scraped)
        whole = FitOptions(names=options.names, labels=options.labels)
        name = ", ".join(path.name for path in scraped)
        found.append(metrics := interpret(name, "Micrometer", series, whole if found else options))
        metrics.notes[:0] = notes
    if options.labels and all(isinstance(each, Log) for each in found):
        raise InputError("--label chooses among metrics, and a log has none. Use --name.")
    return found


def _recognise(path: Path, options: FitOptions) -> Reading | tuple[str, list[Series]] | None:
    """A log, or a kind of metrics with its series, or None for a scrape."""
    if log := reading.recognise_binary(path, options):
        return log
    head = [text for line in read_head(path, _HEAD_LINES) if (text := line.strip())]
    if not head:
        raise InputError(f"{path} starts with thousands of empty lines. Remove them.")
    is_log = options.time_column or options.duration_column or options.log_format
    if answers.is_answer(head):
        data = answers.data_of(path, read_text(path))
        return "Prometheus", answers.series_of(path, data, grafana.RATE)
    if scrapes.is_scrape(head[:200]):
        return None
    if log := reading.recognise_tool(path, head, options):
        return log
    table = None if is_log else grafana.find_export(path, options, _LEAST_PANEL_STEP_S)
    if not table and (log := reading.recognise_other(path, head, options)):
        return log
    if table := table or (None if is_log else grafana.find_export(path, options)):
        return "Grafana", grafana.read_export(table, options)
    raise reading.unknown(path, head, options)
