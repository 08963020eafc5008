"""Writes a draft as a short profile, for a person to read and edit."""

import math
import os
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from harness.importers.fitting.draft import Bound, Draft, Kind
from harness.importers.fitting.percentiles import fit_percentiles
from harness.importers.fitting.stages import Stage
from harness.importers.logs.model import Summary
from harness.importers.samples import Floats, percentile
from harness.spec.units import format_duration, format_number

_WIDTH = 100


def describe(summary: Summary) -> str:
    parts = [f"{summary.tasks:,} request{'s' * (summary.tasks != 1)} in "]
    parts[0] += format_duration(summary.duration_s)
    parts[0] += "" if summary.mean_rate is None else f" ({format_number(summary.mean_rate)}/s)"
    parts += [f"{summary.failed:,} failed"] * bool(summary.failed)
    for name, figure_ms in (("median", summary.median_ms), ("p99", summary.p99_ms)):
        parts += [] if figure_ms is None else [f"{name} {format_duration(figure_ms / 1000)}"]
    return ", ".join(parts)


def profile_data(draft: Draft, folder: Path) -> dict[str, Any]:
    """The profile as plain data, for a file in this folder."""
    data: dict[str, Any] = {"resources": draft.resources}
    if len(draft.pools) > 1:
        data = {"pools": draft.pools} | data
    data |= {"replicas": draft.replicas if draft.replicas > 1 else None, "cpus": draft.cpus}
    if any(not kind.stages for kind in draft.kinds):
        data["arrivals"] = draft.stages
    if len(draft.kinds) == 1:
        data["steps"] = draft.kinds[0].steps
    else:
        data["mix"] = list(map(_kind_data, draft.kinds))
    if len(draft.pools) == 1:
        [data["pool"]] = draft.pools.values()
    successes = np.searchsorted(draft.calm_s, draft.slowest_success_s, "right")
    data["slo"] = starting_slo(draft.calm_s[: max(successes, 1)])
    return {key: _plain(value, folder) for key, value in data.items() if value}


def starting_slo(calm_s: Floats) -> dict[str, str]:
    """Twice the calm p99, rounded up to one digit."""
    limit_s = max(2 * percentile(calm_s, 99), 0.01)
    step = 10.0 ** math.floor(math.log10(limit_s))
    return {"p99": _duration(math.ceil(limit_s / step - 1e-9) * step), "loss": "0.1%"}


def _kind_data(kind: Kind) -> dict[str, Any]:
    source = (
        {"arrivals": kind.stages} if kind.stages else {"share": f"{_number(100 * kind.share)}%"}
    )
    slo = None if kind.calm_s is None else starting_slo(kind.calm_s)
    data = {"name": kind.name, "pool": kind.pool, **source, "steps": kind.steps, "slo": slo}
    return {key: value for key, value in data.items() if value is not None}


def _plain(value: Any, folder: Path) -> Any:
    match value:
        case dict():
            return {key: _plain(each, folder) for key, each in value.items()}
        case list():
            return [_plain(each, folder) for each in value]
        case Stage():
            return stage_data(value)
        case np.ndarray():
            points = {int(p) if p % 1 == 0 else p: s for p, s in fit_percentiles(value).items()}
            written = {percent: _duration(seconds) for percent, seconds in points.items()}
            return {"percentiles": written} if len(written) > 1 else written[50]
        case Bound(file, prefix, profiles):
            same_drive = file.resolve().drive == folder.resolve().drive
            path = (
                os.path.relpath(file.resolve(), folder.resolve()) if same_drive else file.resolve()
            )
            entry = {"spring": f"{Path(path).as_posix()}:{prefix}", "spring_profile": profiles}
            return {key: each for key, each in entry.items() if each}
    return value


def stage_data(stage: Stage) -> dict[str, Any]:
    data: dict[str, Any] = {"burst": stage.burst}
    if not stage.burst:
        rate, to = (f"{_number(round(value, 9))}/s" for value in (stage.rate, stage.to))
        data = {"rate": rate, "to": to != rate and to, "for": _duration(stage.length_s)}
    data["pattern"] = stage.even and "even"
    data["slower"] = stage.slower != 1 and float(f"{stage.slower:.3g}")
    return {key: value for key, value in data.items() if value}


def profile_text(
    warnings: Sequence[str], heading: str, notes: Sequence[str], data: dict[str, Any], draft: Draft
) -> str:
    lines = [line for warning in warnings for line in _comment(warning, "# WARNING: ", "#   ")]
    lines += _comment(heading, "# ", "# ")
    lines += [line for note in notes for line in _comment(note, "# - ", "#   ")]
    for key, value in data.items():
        if key == "arrivals":
            lines += ["arrivals:", *_stage_lines(draft.stages)]
            continue
        if key == "slo":
            lines += ["# A starting point: twice the p99 at calm times. Say what you really need."]
        lines += _dump({key: value}).splitlines()
    return "\n".join(lines) + "\n"


def _comment(text: str, first: str, others: str) -> list[str]:
    printable = "".join(c if c.isprintable() else "?" for c in text)
    return textwrap.wrap(
        printable, _WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def _stage_lines(stages: Sequence[Stage]) -> Iterator[str]:
    for stage in stages:
        keys = ", ".join(f"{key}: {value}" for key, value in stage_data(stage).items())
        yield f"  - {{{keys}}}".ljust(52) + f"  # at {format_duration(stage.start_s)}"


class _Indenting(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _dump(data: dict[str, Any]) -> str:
    is_flat = not any(isinstance(value, dict | list) for value in data.values())
    return yaml.dump(
        data,
        Dumper=_Indenting,
        default_flow_style=False if is_flat else None,
        allow_unicode=True,
        sort_keys=False,
        width=_WIDTH - 16,
    )


def _number(value: float) -> str:
    return np.format_float_positional(value, 4, fractional=False, trim="-")


def _duration(seconds: float) -> str:
    seconds = round(seconds, 9)
    return f"{_number(seconds * 1000)}ms" if seconds < 1 else f"{_number(seconds)}s"
