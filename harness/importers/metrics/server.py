"""Asks a Prometheus server, with GET requests alone. No message or result holds a credential."""

import base64
import http.client
import os
import urllib.error
import urllib.request
from collections import defaultdict
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import numpy as np

from harness.errors import InputError
from harness.importers.metrics.answers import data_of, series_of
from harness.importers.metrics.series import Labels, Series, ordered

TOKEN_VARIABLE = "PROMETHEUS_TOKEN"
MOST_POINTS = 10_000  # Prometheus refuses a range of more than 11,000.
_PATIENCE_S = 150  # Its own limit on a query is two minutes.
_MOST_BYTES = 512 << 20


class Server:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            address = parts.netloc.rpartition("@")[2]
            is_valid = parts.hostname and parts.port != 0 and "@" not in parts.path
        except ValueError:
            is_valid = False
        if not is_valid:
            raise InputError(
                "the server's address is not a URL. Write it like http://prometheus:9090, with "
                "any password percent-encoded."
            )
        self.name = f"{parts.scheme}://{address}"  # A path or a query may hold a token.
        path = parts.path.rstrip("/")
        if path.endswith(("/actuator/prometheus", "/metrics")):
            raise InputError(
                f"{self.name} is a service, and not a Prometheus server. Save two scrapes a few "
                "minutes apart, as with curl -o before.txt, and fit both files."
            )
        self._base = self.name + path.partition("/api/v1")[0].removesuffix("/graph")
        self._query = parts.query
        self._authorization = None
        if parts.username is not None:
            pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
        elif token := os.environ.get(TOKEN_VARIABLE, "").strip():
            self._authorization = f"Bearer {token}"

    def _get(self, endpoint: str, **parameters: object) -> Any:
        query = "&".join(filter(None, [urlencode(parameters), self._query]))
        try:
            request = urllib.request.Request(f"{self._base}/api/v1/{endpoint}?{query}")
            if self._authorization:  # Not passed on, should the server redirect.
                request.add_unredirected_header("Authorization", self._authorization)
            with urllib.request.urlopen(request, timeout=_PATIENCE_S) as response:
                body = response.read(_MOST_BYTES)
        except urllib.error.HTTPError as error:
            raise InputError(f"{self.name} answered {error.code}. {_advice(error.code)}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            # Only the system's own words are shown: others may repeat the URL or the token.
            cause = getattr(error, "reason", error)
            words = cause.strerror if isinstance(cause, OSError) else None
            raise InputError(
                f"cannot reach {self.name}: {words or type(cause).__name__}. Check the address."
            ) from None
        if not body.lstrip().startswith(b"{"):
            raise InputError(f"{self.name} does not answer as Prometheus does. {_advice(404)}")
        return data_of(self.name, body)

    def label_sets(self, selector: str, from_s: float, to_s: float) -> list[Labels]:
        found = self._get("series", **{"match[]": selector, "start": from_s, "end": to_s})
        if not (isinstance(found, list) and all("__name__" in each for each in found)):
            raise InputError(f"{self.name} does not answer as Prometheus does. {_advice(404)}")
        return found

    def at(self, query: str, time_s: float, name: str = "") -> list[Series]:
        return series_of(self.name, self._get("query", query=query, time=time_s), name)

    def over(self, query: str, from_s: int, to_s: int, step_s: int) -> list[Series]:
        """A sample for each step after `from_s`, in as many requests as that takes."""
        pieces: dict[frozenset[tuple[str, str]], list[Series]] = defaultdict(list)
        for start_s in range(from_s + step_s, to_s + 1, MOST_POINTS * step_s):
            end_s = min(to_s, start_s + (MOST_POINTS - 1) * step_s)
            data = self._get("query_range", query=query, start=start_s, end=end_s, step=step_s)
            for series in series_of(self.name, data, "rate"):
                pieces[frozenset(series.labels.items())].append(series)
        return [
            ordered(
                "rate",
                dict(labels),
                np.concatenate([part.at_s for part in parts]),
                np.concatenate([part.values for part in parts]),
            )
            for labels, parts in pieces.items()
        ]


def _advice(status: int) -> str:
    if status in (401, 403):
        return f"Put user:password@ in the URL, or a bearer token in {TOKEN_VARIABLE}."
    if status in (400, 413, 414, 422, 429) or status >= 500:
        return "It could not run a query. Ask for less, with --since, --name or --label job=NAME."
    return "Give the address below which /api/v1/query answers, such as http://prometheus:9090."
