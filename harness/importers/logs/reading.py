"""Tells which kind a log is."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness.errors import InputError, quote
from harness.importers.logs import gatling, jmeter, k6, lines, locust, patterns, records
from harness.importers.logs.model import Reading
from harness.importers.options import FitOptions
from harness.tables.blocks import open_bytes
from harness.tables.table import find_table

_TOOLS = (jmeter.recognise, k6.recognise, locust.recognise)
_SUMMARIES = ({"name", "requestcount"}, {"label", "samples"})


def recognise_binary(path: Path, options: FitOptions) -> Reading | None:
    with open_bytes(path) as stream:
        start = stream.read(64)
    if b"\x06Result" in start and b"\x06Attack" in start:
        raise InputError(
            f"{path} is in vegeta's binary form. Fit what `vegeta encode --to csv` makes of it."
        )
    return gatling.recognise(path, start, options)


def recognise_tool(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    """The results of a load tool with its own header. `head` has no blank lines."""
    for recognise in () if options.time_column or options.log_format else _TOOLS:
        if reading := recognise(path, head, options):
            if options.name_column or options.duration_column:
                raise InputError(f"{path}: to choose its columns, pass --time-column too.")
            return reading
    _refuse_summaries(path, head)
    return None


def recognise_other(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    if options.log_format:
        return lines.read_format(path, patterns.format_of(path, options.log_format, head), options)
    return (
        records.recognise_json(path, head, options)
        or records.recognise_table(path, head, options)
        or (None if options.time_column else lines.recognise(path, head, options))
    )


def _refuse_summaries(path: Path, head: Sequence[str]) -> None:
    start = " ".join(head[:500])
    if start[0] == "{" and '"metrics"' in start and re.search('"(http_req|root_group)', start):
        raise InputError(
            f"{path} is k6's summary, with no single requests. Run k6 with --out json=results.json "
            "or --out csv=results.csv, and fit that."
        )
    if find_table(path, lambda keys: any(map(keys.issuperset, _SUMMARIES))):
        raise InputError(
            f"{path} is a summary, with no single requests. Use Locust's _stats_history.csv, "
            "or JMeter's results file (-l results.jtl)."
        )


def unknown(path: Path, head: Sequence[str], options: FitOptions) -> InputError:
    records.refuse_missing_columns(path, options)
    return InputError(
        f"{path} holds no requests or metrics in a known form: it starts with {quote(head[0])}. "
        "For a CSV, pass --time-column and --duration-column. For a server's log, paste its "
        "pattern as --log-format. For an application's, give the word before the time taken as "
        "--duration-column."
    )
