"""A limit, its figure, and the stretch of time that it is for."""

import math

from harness.analysis.checks import Check
from harness.analysis.windows import Stretch, Window
from harness.spec.units import format_duration
from harness.wording.phrases import capitalised

NOT_LASTING = "Simulation shows that it does not last"


def window_text(window: Window) -> str:
    """Such as `the first minute of stage 1`. It follows `in`."""
    if window.stretch == Stretch.CONTINUATION:
        return "the long run"
    stage = f"stage {window.stage}" + (f" of {window.kind}" if window.kind else "")
    minute = {
        Stretch.WHOLE: "",
        Stretch.WARMUP: "the warm-up",
        Stretch.FIRST_MINUTE: f"the first minute of {stage}",
        Stretch.GROWTH: "the minute in which the pool began to grow",
    }[window.stretch]
    if not window.long:
        return minute
    return f"{minute}, in the long run" if minute else "a second playing of the profile"


def within(window: Window) -> str:
    return f" in {window_text(window)}" if window else ""


def check_name(check: Check) -> str:
    return f"{check.clause}{within(check.window)}"


def measured(check: Check) -> str:
    """The figure, with its interval."""
    show = check.clause.show
    if math.isnan(check.value):
        return "not measured: no task completed"
    if check.clause.kind == "share" and check.value == 0:
        bound = f" (so under {show(check.high)})" if check.clause.limit else ""
        return f"0 of {check.tasks:,} tasks{bound}"
    if math.isinf(check.high):
        return f"{show(check.value)} (too little data for an upper bound)"
    if show(check.low) == show(check.high):
        return show(check.value)
    return f"{show(check.value)} (95% interval {show(check.low)} to {show(check.high)})"


def figure(check: Check) -> str:
    """Such as `p99 520 ms`."""
    return f"{check.clause.name} {check.clause.show(check.value)}"


def miss(check: Check) -> str:
    """Such as `p99 is 1.66 s, over the limit of 800 ms`."""
    clause, show = check.clause, check.clause.show
    unsure = "on average " if check.status == "open" else ""
    barely = "just " if show(check.value) == show(clause.limit) else ""
    side = "under" if clause.kind == "rate" else "over"
    name = f"the {clause.name}" if clause.key == "max" else clause.name
    text = f"{name} is {show(check.value)}"
    limit = f"{unsure}{barely}{side} the limit of {show(clause.limit)}"
    if not check.window.long:
        opening = capitalised(text) if clause.key.isalpha() else text  # `p99` keeps its case.
        return f"{opening}{within(check.window)}, {limit}"
    if check.window.stretch == Stretch.CONTINUATION:
        since = (
            "" if math.isnan(check.since_s) else f" (first after {format_duration(check.since_s)})"
        )
        return f"{NOT_LASTING}: as the last load goes on, {text}, {limit}{since}"
    if check.window.stretch == Stretch.WHOLE:
        again = "a second playing of the profile, on the same threads"
        return f"Simulation shows that {again}, fares worse: {text}, {limit}"
    minute = window_text(Window(check.window.stretch, False, check.window.stage, check.window.kind))
    return f"{NOT_LASTING}: in {minute}, {text}, {limit}"
