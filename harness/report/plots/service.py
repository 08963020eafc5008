"""A service drawn as its pools and resources, with the bottleneck marked."""

import math
from collections.abc import Iterator, Sequence

from harness.analysis.causes import Spot, Where
from harness.report import parts, standouts
from harness.report.charts.axes import Axis
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Dot, Key, Line, Mark, Note, Panel
from harness.report.memo import per_result
from harness.report.parts import Role, ServicePart
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.profile import Profile
from harness.spec.steps import Step

NAMES = ("service",)
_MOST_PARTS = 12
_ROW_PX, _CARD_PX, _LANE = 68, 56, 0.055  # A lane is a share of the width.
_OUTLINES: dict[Role, Look] = {
    "": Look("muted", 1),
    "symptom": Look("orange", 2, (6, 3)),
    "bottleneck": Look("red", 3),
}
_CALLS = {
    True: Key("waits for", Look("ink", 1.3)),
    False: Key("hands off to", Look("ink", 1.3, (3, 3))),
}
# For a pool and what its tasks use: whether they wait for it.
Calls = dict[tuple[str, Spot], bool]


def charts(evidence: Evidence) -> Iterator[Chart]:
    if chart := chart_of(evidence, standouts.subject(evidence)):
        yield chart


def chart_of(evidence: Evidence, index: int) -> Chart | None:
    pool, every = evidence.pools[index], [*parts.service_parts(evidence, index)]
    if not parts.is_service(pool) or len(every) < 2:
        return None
    kept = sorted(every, key=lambda part: (not part.role, -(parts.BUSY.of(part.figures) > 0.5)))
    shown = [part for part in every if part in kept[:_MOST_PARTS]]
    calls = _calls(evidence)
    callers = [part.spot for part in shown if any(part.spot.name == name for name, _ in calls)]
    lane = min(_LANE, 0.3 / max(len(callers), 1))
    lefts = [lane * sum(part.spot in callers for part in shown[:row]) for row in range(len(shown))]
    marks, used = [], set[bool]()
    for row, part in enumerate(shown):
        marks += _card(part, lefts[row], row * _ROW_PX)
        for above, caller in enumerate(shown[:row]):
            if (waits := calls.get((caller.spot.name, part.spot))) is not None:
                used.add(waits)
                start = lefts[above] + lane / 2, above * _ROW_PX + _CARD_PX
                end = lefts[row], row * _ROW_PX + _CARD_PX * (above + 1) / (row + 1)
                marks += _arrow(start, end, _CALLS[waits].look or Look())
    height = len(shown) * _ROW_PX - (_ROW_PX - _CARD_PX)
    panel = Panel(Axis(0, 1), Axis(height, 0), marks, height_px=height)
    keys = [Key("busy", Look("blue"))]
    keys += [key for waits, key in _CALLS.items() if waits in used]
    caption = _caption(evidence.profile, shown, len(every), calls)
    title = labels.titled("The service", evidence, index)
    return Chart("service", title, caption, [panel], keys, labels.source(evidence))


def _card(part: ServicePart, left: float, top: float) -> list[Mark]:
    figures, inset = part.figures, left + 0.012
    metrics = [each for each in (parts.BUSY, parts.WAIT) if not math.isnan(each.of(figures))]
    metrics += [parts.REFUSED] * (parts.REFUSED.of(figures) > 0)
    told = ", ".join(f"{each.label.split()[-1]} {each.text(figures)}" for each in metrics)
    busy = parts.BUSY.of(figures)
    bar, ink = (top + 43, top + 49), "red" if part.role == "bottleneck" else "blue"
    name = f"{labels.users_text(part.name, 12)}: {labels.users_text(part.size, 21)}"
    return [
        Box(_OUTLINES[part.role], left, 1, top, top + _CARD_PX),
        Note(inset, top + 14, name, ink="ink", bold=True),
        Note(
            0.99,
            top + 14,
            part.role,
            "end",
            "red" if part.role == "bottleneck" else "ink",
            bold=True,
        ),
        Note(inset, top + 31, told, ink="muted"),
        Box(Look("faint"), inset + 0.008, 0.98, *bar),
        *(
            []
            if math.isnan(busy)
            else [Box(Look(ink), inset + 0.008, inset + 0.008 + busy * (0.972 - inset), *bar)]
        ),
    ]


def _arrow(start: tuple[float, float], end: tuple[float, float], look: Look) -> list[Mark]:
    elbow = Line([start[0], start[0], end[0]], [start[1], end[1], end[1]], look)
    return [elbow, Dot(*end, Look("ink", marker="arrow"))]


@per_result
def _calls(evidence: Evidence) -> Calls:
    profile = evidence.profile
    calls: Calls = {}

    def visit(steps: Sequence[Step], pool: str) -> None:
        for step in steps:
            if step.uses:
                calls[pool, Spot(Where.RESOURCE, step.uses)] = True
            if step.cpu:
                calls[pool, parts.CPU] = True
            visit(step.steps or [], pool)
            for call in step.spawn.calls if step.spawn else ():
                key = pool, Spot(Where.POOL, call.pool or pool)
                calls[key] = calls.get(key, False) or bool(step.spawn and step.spawn.join)
                visit(call.steps, call.pool or pool)

    for kind in profile.kinds:
        visit(kind.steps, kind.pool or profile.pool_names[0])
    return calls


def _caption(profile: Profile, shown: Sequence[ServicePart], count: int, calls: Calls) -> str:
    words = ["Figures are for one replica."] * (profile.replicas.count > 1)
    words.append("Busy is the mean share in use, of the most that it may have.")
    words.append("A wait is the mean time in a pool's queue, or for a unit of a resource.")
    if any(part.role == "symptom" for part in shown):
        words.append("A symptom is full only because it waits for something further in.")
    order = profile.pool_names
    for name, spot in calls:  # Arrows only run downwards.
        if spot.where == Where.POOL and order.index(spot.name) <= order.index(name):
            words.append(f"{name} also submits to {'itself' if name == spot.name else spot.name}.")
    if count > len(shown):
        words.append(f"It shows {len(shown)} of the {count} parts.")
    return " ".join(words)
