"""A bar of the rates at which a pool is safe, and at which it is not."""

import itertools
import math
from collections.abc import Iterator

from harness.report import facts
from harness.report.charts import axes, looks
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Dot, Key, Mark, Panel, Rule, Target
from harness.report.plots import labels
from harness.results.model import Evidence
from harness.spec.units import format_number
from harness.workload.demand import mean_rate

NAMES = ("capacity",)
_LOOKS = {"safe": Look("blue"), "unsafe": Look("red"), "not settled": Look("faint")}
_TOP = 0.62  # Of the bar. Above it is room for a label.


def charts(evidence: Evidence) -> Iterator[Chart]:
    if not evidence.answer or evidence.manifest.kind != "capacity":
        return
    pools, holding = evidence.pools, evidence.answer.holding_loads
    rate = mean_rate(evidence.profile)
    known = math.isfinite(rate) and rate > 0
    scale, unit = (rate, "/s") if known else (1.0, "×")

    def show(amount: float) -> str:
        return format_number(amount) + unit

    def state(index: int) -> str:
        if any(low <= pools[index].cell.load <= high for low, high in holding):
            return "safe"
        return "unsafe" if pools[index].verdict == "refuted" else "not settled"

    amounts = {at: pool.cell.load * scale for at, pool in enumerate(pools)}
    real = [at for at in amounts if facts.confirms(evidence, pools[at])]
    played = sorted(amounts.keys() - real, key=amounts.__getitem__)
    title = "Tasks per second, on average" if known else "Load, as a multiple of the profile's"
    x = axes.from_zero(max(*amounts.values(), scale) / 1.08, show, title, ticks=7)
    marks: list[Mark] = [Box(_LOOKS["not settled"], bottom=0, top=_TOP)]
    spans: dict[str, list[str]] = {word: [] for word in _LOOKS}
    for word, group in itertools.groupby(played, state):
        first, *_, last = [*group] * 2
        low, high = amounts[first], amounts[last]
        spans[word].append(span := " to ".join(dict.fromkeys(map(show, (low, high)))))
        target = Target(last if word == "safe" else first, f"{word}: {span}")
        marks.append(Box(_LOOKS[word], low, max(high, low + x.end / 250), 0, _TOP, target))
    marks.append(Rule("x", scale, f"the profile's load, {show(scale)}", Look("ink", 2)))
    safe = f": {labels.users_text(', '.join(spans['safe']), 80)}" if spans["safe"] else ": none"
    keys = [Key(word + safe * (word == "safe"), look) for word, look in _LOOKS.items()]
    if real:
        marks += [Dot(amounts[at], _TOP / 2, looks.RINGS[0], Target(at)) for at in real]
        keys.append(Key(facts.basis_of(pools[real[0]].engine), looks.RINGS[0]))
    panel = Panel(x, axes.Axis(0, 1), marks, height_px=56)
    heading = f"Safe and unsafe rates for {labels.users_text(pools[0].name)}"
    caption = "Safe is where the SLO holds, and unsafe where it is refuted."
    yield Chart("capacity", heading, caption, [panel], keys, labels.source(evidence))
