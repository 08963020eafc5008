"""The JSON in which Prometheus answers a query."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.errors import InputError, quote
from harness.importers.metrics.series import Series, ordered


def is_answer(head: Sequence[str]) -> bool:
    start = "".join(head)[:4000].lstrip()
    return start.startswith("{") and ('"resultType"' in start or '"errorType"' in start)


def data_of(source: object, text: str | bytes) -> Any:
    try:
        answer = json.loads(text)
        if answer.get("status") == "error":
            raise InputError(f"{source} holds an error from Prometheus: {quote(answer['error'])}.")
        return answer.get("data", answer)
    except InputError:
        raise
    except (ValueError, AttributeError, KeyError, RecursionError) as error:
        raise InputError(
            f"{source} is not a whole answer of Prometheus ({error}). Ask it again."
        ) from None


def series_of(source: object, data: Any, name: str) -> list[Series]:
    """`name` is for those that have none, as after rate() or sum()."""
    series = []
    try:
        for result in data["result"]:
            labels = {str(key): str(value) for key, value in result["metric"].items()}
            points = result["values"] if "values" in result else [result["value"]]
            at_s = np.array([point[0] for point in points], np.float64)
            values = np.array([point[1] for point in points], np.float64)
            series.append(ordered(labels.pop("__name__", name), labels, at_s, values))
    except (ValueError, TypeError, AttributeError, LookupError):
        raise InputError(
            f"{source}: series {len(series) + 1} is not a list of times and numbers. Save the "
            "answer of /api/v1/query_range unchanged. Native histograms are not read."
        ) from None
    return [each for each in series if each.values.size]
