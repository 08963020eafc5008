"""A survey for people and for programs."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from harness.importers.spring.boot import EXECUTOR, VIRTUAL_SWITCH
from harness.importers.spring.keys import printable
from harness.importers.spring.model import UNBOUNDED, Pool
from harness.importers.spring.survey import Survey


def as_json(survey: Survey) -> dict[str, Any]:
    return {
        "pools": [_pool_json(pool) for pool in survey.pools],
        "scheduler": _pool_json(survey.scheduler) if survey.scheduler else None,
        "virtual_threads": survey.virtual_threads,
        "files": [str(file) for file in survey.files],
        "profiles": survey.profiles,
        "other_profiles": survey.other_profiles,
        "findings": [asdict(finding) for finding in survey.findings],
    }


def _pool_json(pool: Pool) -> dict[str, Any]:
    return {
        "prefix": pool.prefix,
        **{name: _plain(setting.value) for name, setting in pool.settings.items()},
        "played": pool.played,
        "growth": pool.growth,
        "virtual": pool.virtual,
        "kind": pool.kind,
        "name": pool.name,
        "origins": {name: setting.origin for name, setting in pool.settings.items()},
        "findings": [asdict(finding) for finding in pool.findings],
    }


def _plain(value: float | str | bool | None) -> float | str | bool | None:
    if value == UNBOUNDED:
        return "unbounded"
    return int(value) if isinstance(value, float) and value.is_integer() else value


def as_text(survey: Survey) -> str:
    blocks = [_heading(survey), *map(_pool_lines, survey.listed)]
    return "\n\n".join("\n".join(block) for block in blocks)


def _heading(survey: Survey) -> Iterator[str]:
    yield f"Files: {printable(', '.join(map(str, survey.files)))}"
    others = f" (not active: {', '.join(survey.other_profiles)})" if survey.other_profiles else ""
    yield f"Profiles: {', '.join(survey.profiles) or '?'}{others}"
    if survey.virtual_threads:
        yield f"Virtual threads: on ({VIRTUAL_SWITCH})"
    yield from map(str, survey.findings)
    if not survey.pools:
        yield f"No executor is configured. Boot's own, {EXECUTOR}, keeps its defaults."


def _pool_lines(pool: Pool) -> Iterator[str]:
    yield f"{pool.title}  {pool.sizes}  [{pool.kind}, {pool.growth}]"
    for name, setting in pool.settings.items():
        value = _plain(setting.value)
        if isinstance(value, bool):
            value = "on" if value else "off"
        elif value is not None and name.endswith("_s"):
            value = f"{value} s"
        label = name.removesuffix("_s").replace("_", "-")
        yield f"  {label:<15} {'?' if value is None else value:<14} {setting.origin}"
    if pool.admission and pool.played:
        yield f"  With its limits on connections, it is played as {pool.played}."
    for finding in pool.findings:
        yield f"  {finding}"
