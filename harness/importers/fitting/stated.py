"""What the user states beside the evidence: the pools that served it, and task times."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from harness.errors import InputError, quote
from harness.importers.fitting.draft import Bound
from harness.importers.metrics.micrometer import SeenPool
from harness.importers.metrics.timer import Timer
from harness.importers.options import FitOptions
from harness.importers.samples import Floats, scores
from harness.spec.units import parse_duration

if TYPE_CHECKING:
    from harness.spec.pool import PoolSpec

FIRST = ""  # The name of a pool that the user did not name: the one at which requests arrive.
_HIKARI = "spring.datasource.hikari"


@dataclass(frozen=True)
class StatedPool:
    spec: "PoolSpec"
    entry: str | Bound  # For the profile.


def task_times_s(text: str) -> Floats:
    """`80ms`, `mean=100ms`, or figures as in a profile, such as `median=80ms,p99=400ms`."""
    from harness.spec.distributions import Distribution  # Slow to import, and seldom needed.

    try:
        if "=" not in text and ":" not in text:
            return np.array([parse_duration(text)])
        pairs = (
            re.split("[=:]", pair)
            for pair in re.split(r"[,;]\s*(?=[a-z])", text.strip("{} ").lower())
        )
        given = {key.strip(): f"{parse_duration(time):.12f}s" for key, time in pairs}
        if given.keys() == {"mean"} and (mean_s := parse_duration(given["mean"])):
            return Timer(1, mean_s).times_s
        points = Distribution.model_validate(given).points
        knots = np.array([NormalDist().inv_cdf(percent / 100) for percent, _ in points])
        logs = np.array([math.log(seconds) for _, seconds in points])
    except ValueError as error:
        problem = f" {error}" if isinstance(error, InputError) else ""
        raise _bad_task_time(text, problem) from None
    if len(points) < 2:
        raise _bad_task_time(text, "")
    # Log-normal from each point to the next, and on past the outer ones at the same slope.
    piece = (np.searchsorted(knots, scores()) - 1).clip(0, knots.size - 2)
    slopes = np.diff(logs) / np.diff(knots)
    times_s: Floats = np.exp(logs[piece] + slopes[piece] * (scores() - knots[piece]))
    return times_s.clip(max=86_400)


def _bad_task_time(text: str, problem: str) -> InputError:
    return InputError(
        f"--task-time is {quote(text)}.{problem} Give two rising percentiles or more, as in "
        "median=80ms,p99=400ms; or a mean, alone or with one percentile; or one fixed time."
    )


def given_pools(options: FitOptions) -> dict[str, StatedPool]:
    """By --pool, and by --spring with a prefix. These imports are slow, and seldom needed."""
    if not (options.pool or options.spring):
        return {}
    from harness.importers import spring
    from harness.spec.pool import parse_pool

    pools = {}
    if options.spring and (binding := spring.Binding.parse(options.spring)).prefix:
        pools[FIRST] = _bound(binding.file, binding.prefix, options)
    for text in options.pool:
        name, _, notation = text.rpartition("=")
        if name.strip() in pools:
            raise InputError("one pool served the traffic, but two are given. Keep one.")
        pools[name.strip()] = StatedPool(parse_pool(notation), notation.strip())
    return pools


def serving_pool(options: FitOptions, is_web: bool) -> StatedPool | None:
    """The one pool of a source that knows of no others."""
    pools = given_pools(options)
    if len(pools) > 1:
        raise InputError("this source shows only one pool, but several are given. Keep one.")
    if pools or not options.spring:
        return next(iter(pools.values()), None)
    from harness.importers import spring

    file = spring.Binding.parse(options.spring).file
    survey = spring.find_pools(file, options.spring_profile)
    servers = [pool for pool in survey.pools if pool.prefix.lower().startswith("server.")]
    if is_web and len(survey.pools) > 1 and len(servers) == 1:
        return _bound(file, servers[0].prefix, options)
    return _bound(file, "", options)


def _bound(file: Path, prefix: str, options: FitOptions) -> StatedPool:
    from harness.importers import spring

    spec = spring.choose_pool(f"{file}:{prefix}", options.spring_profile)
    return StatedPool(spec, Bound(file, prefix, options.spring_profile))


class Configuration:
    """--spring, for a service whose metrics show what its pools really were."""

    def __init__(self, options: FitOptions) -> None:
        from harness.importers import spring

        self._options = options
        self.file = spring.Binding.parse(options.spring or "").file
        survey = spring.find_pools(self.file, options.spring_profile)
        self._pools = [*survey.pools, *survey.implicit]

    def web(self, seen: SeenPool) -> Bound | None:
        servers = (pool for pool in self._pools if pool.prefix.lower().startswith("server."))
        return self._first(p.prefix for p in servers if seen.max in (None, p.max.value))

    def executor(self, name: str, seen: SeenPool) -> Bound | None:
        """The pool with these very sizes; of several, the one whose prefix holds its name."""
        sizes = (seen.core, seen.max, seen.queue)
        alike = [p for p in self._pools if (p.core.value, p.max.value, p.queue.value) == sizes]
        named = [p for p in alike if re.sub(r"\W", "", p.prefix.rpartition(".")[2]) in name.lower()]
        choices = alike if len(alike) == 1 else named
        return self._first(pool.prefix for pool in choices if not pool.name)

    def connections(self, size: int) -> Bound | None:
        from harness.importers import spring

        profiles = self._options.spring_profile
        configured = spring.read_connections(spring.Binding(self.file, _HIKARI, profiles))
        return Bound(self.file, _HIKARI, profiles) if configured.size == size else None

    def _first(self, prefixes: Iterable[str]) -> Bound | None:
        for prefix in prefixes:
            _bound(self.file, prefix, self._options)  # What cannot be run is refused now.
            return Bound(self.file, prefix, self._options.spring_profile)
        return None
