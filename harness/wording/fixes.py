"""The changes that were played, and what came of them."""

import math
from collections.abc import Iterator

from harness.analysis.fixes import Fix, Fixes, Setting
from harness.spec.units import format_count
from harness.wording.checks import figure
from harness.wording.phrases import capitalised, listed

_MOST_FUTILE = 4


def fix_lines(fixes: Fixes, *, simulated: bool) -> Iterator[str]:
    """`simulated` says that the verdict itself was, so that the fixes need not say so."""
    if not fixes.reproduced:
        yield "The simulator does not show this miss, so it could test no fix."
        return
    opening = "" if simulated else "In simulation, "
    works = any(fix.verdict == "backed" for fix in fixes.found)
    if not works:
        helps = " These help most." if fixes.found else ""
        yield capitalised(f"{opening}no single change is enough.{helps}")
    for at, fix in enumerate(fixes.found):
        figures = ", ".join(figure(each) for each in fix.checks if not math.isnan(each.value))
        outcome = "would hold" if fix.verdict == "backed" else f"would be {fix.verdict}"
        outcome = "would hold too" if at and works else outcome
        text = f"{opening * (works and not at)}{change_text(fix)} {outcome}"
        yield capitalised(f"{text}{f' ({figures})' if figures else ''}.")
        if works and not at and fix.setting.knob == "queue" and not fix.setting.larger:
            yield "A shorter queue makes the pool grow, or reject tasks, before they wait too long."
    tried = {(fix.setting.knob, fix.setting.name) for fix in fixes.found}
    futile = [each for each in fixes.futile if (each.knob, each.name) not in tried]
    if 0 < len(directions := _directions(futile)) <= _MOST_FUTILE:
        yield capitalised(f"{listed(directions, 'or')} would not help.")


def change_text(fix: Fix) -> str:
    """Such as `core 14`."""
    setting, value = fix.setting, fix.value
    if setting.knob == "resource":
        return f"{format_count(value, 'unit')} of `{setting.name}`"
    nouns = {"threads": "thread", "cpus": "CPU", "replicas": "replica"}
    text = (
        format_count(value, nouns[setting.knob])
        if setting.knob in nouns
        else f"{setting.knob} {value:,}"
    )
    return text + _of_pool(setting)


def _of_pool(setting: Setting) -> str:
    return f" in `{setting.name}`" if setting.name else ""


def _directions(settings: list[Setting]) -> list[str]:
    """Of a queue that was tried both ways, and of several pools, only the gist."""
    pools = {each.name for each in settings if each.knob in ("core", "max", "queue", "threads")}
    if len(pools) > 1:
        settings = [each for each in settings if each.larger and each.knob != "queue"]
    both_ways = {
        each for each in settings if Setting(each.knob, each.name, not each.larger) in settings
    }
    has_max = {each.name for each in settings if each.knob == "max"}
    return list(
        dict.fromkeys(
            f"another {each.knob} size{_of_pool(each)}"
            if each in both_ways and each.knob == "queue"
            else _direction(each)
            for each in settings
            if not (each.knob == "threads" and each.name in has_max)
        )
    )


def _direction(setting: Setting) -> str:
    more = "more" if setting.larger else "fewer"
    if setting.knob == "resource":
        return f"{more} units of `{setting.name}`"
    text = {
        "core": "a larger core",
        "max": "a larger max",
        "queue": "a longer queue" if setting.larger else "a shorter queue",
        "cpus": "more CPUs",
    }.get(setting.knob, f"{more} {setting.knob}")
    return text + _of_pool(setting)
