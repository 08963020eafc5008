"""Says how a model differs from a real system, and what it is likely to lack."""

import math
from collections.abc import Iterator

from harness.analysis.agreement import Agreement, Case, Figure, Lead, Measured, Quantity, Suspect
from harness.spec.units import format_duration, format_number, format_share

CLAIMS: dict[Agreement, str] = {
    "agrees": "The model agrees with",
    "disagrees": "The model disagrees with",
    "inconclusive": "It is not settled whether the model agrees with",
}
_WAYS = {  # If the model's figure is the lower, and if it is the higher.
    Quantity.LATENCY: ("is too quick", "is too slow"),
    Quantity.LOSS: ("loses too few tasks", "loses too many tasks"),
    Quantity.THROUGHPUT: ("completes too few tasks", "completes too many tasks"),
    Quantity.THREADS: ("starts too few threads", "starts too many threads"),
    Quantity.QUEUE: ("queues too few tasks", "queues too many tasks"),
}


def label_of(measured: Measured) -> str:
    if measured.quantity == Quantity.LATENCY:
        return f"p{measured.percentile:g}"
    return (
        f"{measured.pool} peak {measured.quantity}".strip()
        if measured.is_peak
        else str(measured.quantity)
    )


def show(quantity: Quantity, value: float) -> str:
    if math.isnan(value):
        return "none"
    if quantity == Quantity.LATENCY:
        return format_duration(value / 1000)
    if quantity == Quantity.LOSS:
        return format_share(value)
    return f"{format_number(value)}/s" if quantity == Quantity.THROUGHPUT else f"{value:,.0f}"


def error_of(figure: Figure) -> str:
    if math.isnan(figure.gap):
        return ""
    if figure.measured.quantity == Quantity.LOSS:
        return f"{100 * figure.gap:+.1f} points"
    if figure.measured.is_peak or not figure.measured.value:
        return f"{figure.gap:+,.0f}"
    return f"{round(100 * figure.gap / figure.measured.value):+,}%"


def sentences_of(case: Case) -> Iterator[str]:
    wrong = [each for each in case.figures if each.verdict == "disagrees"]
    for quantity, ways in _WAYS.items():
        for higher, way in enumerate(ways):
            erring = [f for f in wrong if f.measured.quantity == quantity and (f.gap > 0) == higher]
            if erring:
                yield f"The model {way}: {_side_by_side(erring[-1])}."
    if any(
        each.gap < 0 and each.measured.quantity in (Quantity.LATENCY, Quantity.LOSS)
        for each in wrong
    ):
        yield "So it can back a pool that would fail."
    yield from map(_likely, case.leads)
    if case.verdict == "inconclusive":
        yield from _doubts(case)


def _side_by_side(figure: Figure) -> str:
    seen = figure.measured
    model, real = (show(seen.quantity, each) for each in (figure.model, seen.value))
    return f"its {label_of(seen)} is {model}, and the real one is {real}"


def _doubts(case: Case) -> Iterator[str]:
    if not any(each.measured.quantity == Quantity.LATENCY for each in case.figures):
        yield "No latencies were observed. Add a log, or metrics with a histogram."
        return
    unsettled = [f for f in case.figures if f.verdict == "inconclusive" and not f.measured.is_peak]
    yield (
        f"The observations cannot settle {', '.join(label_of(f.measured) for f in unsettled)}. "
        "Observe more requests, use finer histogram buckets, or allow more with --within."
    )


def _likely(lead: Lead) -> str:
    match lead.suspect:
        case Suspect.MISSING_STEP:
            return (
                f"Quick and slow tasks alike take about {format_duration(lead.size / 1000)} "
                "longer. A step is likely missing, such as a call, or a wait for a connection."
            )
        case Suspect.SCALED_TIMES:
            return (
                f"Quick and slow tasks alike take {lead.size:.2g} times the model's time. The "
                "times in `steps` are likely off by that factor."
            )
        case Suspect.MISSING_LIMIT:
            return (
                "The slow tasks differ most. The profile likely lacks something that they wait "
                "for, such as a connection pool or a lock, or its times need a longer tail."
            )
        case Suspect.FALSE_QUEUE:
            return (
                f"The model's tasks wait for `{lead.place}`. The real one is likely larger, or the "
                "times in `steps` are too long, as when they already include waiting."
            )
        case Suspect.LONG_TAIL:
            return "The slow tasks differ most. The times in `steps` likely have too long a tail."
        case Suspect.OTHER_SHAPE:
            return "The times in `steps` likely have another spread. Take them from `fit`."
        case Suspect.MISSING_LOSS:
            return (
                "The profile likely lacks a time-out or a `fail` share, or the real pool or its "
                "queue is smaller."
            )
        case Suspect.FALSE_LOSS:
            return "The real pool, its queue or a time-out is likely larger than the profile's."
        case Suspect.OTHER_POOL:
            return "The real pool likely has other settings, or serves other work too."
