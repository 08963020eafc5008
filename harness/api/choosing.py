"""Works out which setups and loads a call asks for."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from harness.analysis.run import Cell
from harness.api.options import Settings, as_list, flag, read_model, read_option
from harness.api.profiles import has_bindings
from harness.errors import InputError, quote
from harness.spec.fields import key_spelling, suggest
from harness.spec.grid import parse_axis, parse_loads
from harness.spec.limits import MAX_CELLS, MAX_REPLICAS
from harness.spec.pool import PoolSpec, parse_count, parse_pool
from harness.spec.profile import Profile
from harness.spec.service import PoolOptions
from harness.spec.setup import Setup
from harness.workload.demand import refuse_oversize

if TYPE_CHECKING:
    from harness.importers.spring import Binding

Pools = str | Sequence[str] | Mapping[str, str] | None
Loads = float | str | Sequence[float | str] | None


@dataclass(frozen=True)
class Choices:
    """What a call puts in place of a profile's own numbers. Each may have several values."""

    profile: Profile
    options: PoolOptions  # For the varied pool.
    varied: str
    pools: dict[str, list[PoolSpec]]  # As they were typed, before any options.
    resources: dict[str, Sequence[int]]
    replicas: Sequence[int]
    springs: Sequence[tuple[str, str]] = ()  # Each pool's name, with its --spring.
    spring_profile: str | None = None

    @property
    def named(self) -> list[PoolSpec]:
        """The call's own candidates for the varied pool."""
        return self.pools.get(self.varied, [])

    @property
    def written(self) -> PoolSpec | None:
        """The profile's varied pool, before any options."""
        entry = self.profile.pool_entries.get(self.varied)
        return entry.written if entry else None

    def under_test(self) -> list[PoolSpec]:
        if candidates := self.named or as_list(self.written):
            return candidates
        raise InputError(
            f"{self.profile.source.argument}: no pool to test. Add --pool 10/50/200 or --spring "
            "FILE, or put `pool: 10/50/200` in the profile."
        )

    def configured(self, name: str, pool: PoolSpec) -> PoolSpec:
        pool = self.profile.configured(name, pool)
        return self.options.apply(pool) if name == self.varied else pool

    def from_grid(self, name: str, pool: PoolSpec) -> PoolSpec:
        """A named pool keeps its kind through a grid. A lone `pool` does not."""
        return self.profile.pools[name].with_sizes_of(pool) if self.profile.pools else pool

    def setups(self, candidates: Iterable[PoolSpec]) -> list[Setup]:
        """Every combination of these varied pools with the call's other values."""
        pools = {
            name: list(dict.fromkeys(self.configured(name, pool) for pool in each))
            for name, each in (self.pools | {self.varied: list(candidates)}).items()
        }
        axes = [*pools.values(), *self.resources.values(), self.replicas]
        if (count := math.prod(map(len, axes))) > MAX_CELLS:
            raise InputError(
                f"these options make {count:,} setups, over the limit of {MAX_CELLS:,}. Use fewer "
                "values, or wider steps, as in 5..50:5."
            )
        own = self.profile.setup({name: each[0] for name, each in pools.items()})
        own = replace(own, varied=self.profile.pool_names.index(self.varied))
        return [
            replace(own, replicas=replicas)
            .with_pools(dict(zip(pools, chosen, strict=True)))
            .with_resources(dict(zip(self.resources, sizes, strict=True)))
            for chosen in product(*pools.values())
            for sizes in product(*self.resources.values())
            for replicas in self.replicas
        ]

    def bindings(self) -> "dict[str, Binding]":
        """Of each pool and resource whose numbers came from a Spring configuration."""
        from harness.importers.spring import Binding

        profile = self.profile
        written = {
            name: Binding.parse(each.read_from, profile.source.folder, each.spring_profile)
            for name, each in {**profile.pool_entries, **profile.resources}.items()
            if each.read_from
        }
        given = {n: Binding.parse(text, profiles=self.spring_profile) for n, text in self.springs}
        return written | given

    def subject(self) -> Setup | None:
        """The setup that the call or the profile names, whatever the axes of a sweep."""
        if not (candidates := self.named or as_list(self.written)):
            return None
        resources = {name: sizes for name, sizes in self.resources.items() if len(sizes) == 1}
        replicas = self.replicas if len(self.replicas) == 1 else [self.profile.replicas.count]
        return replace(self, resources=resources, replicas=replicas).setups(candidates[:1])[0]


def read_choices(
    profile: Profile, settings: Settings, pool: Pools, spring: Pools, spring_profile: str | None
) -> Choices:
    given, options = settings.given, read_model(PoolOptions, settings.given)
    varied = pools_to_vary(profile, given.get("vary"))[0]
    if len(as_list(given.get("vary"))) > 1 or "," in str(given.get("vary")):
        raise InputError("--vary: only `size` can vary several pools. Name one.")
    pools: dict[str, list[PoolSpec]] = {}
    for name, text in _by_name("pool", pool, profile.pool_names, varied):
        pools.setdefault(name, []).append(parse_pool(text))
    springs = _by_name("spring", spring or None, profile.pools, varied)
    if springs:
        from harness.importers.spring import choose_pool

        choose = partial(
            choose_pool, keep_alive_s=options.keep_alive_s, notify=settings.progress.note
        )
        for name, text in springs:
            pools.setdefault(name, []).append(choose(text, spring_profile))
    elif spring_profile and not has_bindings(profile):
        raise InputError("--spring-profile has no effect without a config. Add --spring FILE.")
    return Choices(
        profile,
        options,
        varied,
        pools,
        read_resources(profile, settings),
        read_replicas(profile, settings),
        springs,
        spring_profile,
    )


def pools_to_vary(profile: Profile, vary: object) -> list[str]:
    """Those that `--vary` names, or else all, from the first."""
    names = [key_spelling(part) for each in as_list(vary) for part in str(each).split(",")]
    return [
        _known("vary", name, profile.pool_names, "pool") for name in names
    ] or profile.pool_names


def read_resources(profile: Profile, settings: Settings) -> dict[str, Sequence[int]]:
    only = next(iter(profile.resources)) if len(profile.resources) == 1 else None
    named = _by_name("resource", settings.given.get("resource"), profile.resources, only)
    return {name: _counts("resource", sizes, 1, 10**9) for name, sizes in named}


def read_replicas(profile: Profile, settings: Settings) -> Sequence[int]:
    if (given := settings.given.get("replicas")) is None:
        return [profile.replicas.count]
    counts = _counts("replicas", given, 1, MAX_REPLICAS)
    if min(counts) <= (down := profile.replicas.down):
        raise InputError(
            f"--replicas: the profile has {down} down, so of {min(counts)} none would serve. "
            f"Start from {down + 1}."
        )
    return counts


def _counts(option: str, values: object, least: int, most: int) -> Sequence[int]:
    counts = read_option(
        option, lambda each: parse_axis(each, partial(parse_count, what="it")), values
    )
    if not least <= min(counts) <= max(counts) <= most:
        raise InputError(f"{flag(option)}: use whole numbers from {least} to {most:,}.")
    return counts


def _by_name(
    option: str, given: object, known: Iterable[str], default: str | None
) -> list[tuple[str, str]]:
    """Reads NAME=VALUE, a bare VALUE for the default name, or a mapping."""
    noun, pairs = "resource" if option == "resource" else "pool", []
    for each in as_list(given):
        name, equals, value = str(each).partition("=")
        # A file's name may have an equals sign in it.
        if equals and (option != "spring" or key_spelling(name) in known):
            pairs.append((_known(option, key_spelling(name), known, noun), value))
        elif default is None:
            raise InputError(f"{flag(option)}: {quote(each)} names no {noun}. Write NAME=VALUE.")
        else:
            pairs.append((default, str(each)))
    return pairs


def _known(option: str, name: str, known: Iterable[str], noun: str) -> str:
    if name in (names := list(known)):
        return name
    fix = suggest(name, names) if names else f"Declare it in the profile, under `{noun}s`."
    raise InputError(f"{flag(option)}: the profile has no {noun} {quote(name)}. {fix}")


def make_cells(profile: Profile, setups: Sequence[Setup], load: Loads) -> list[Cell]:
    loads = read_option("load", parse_loads, 1 if load is None else load)
    if len(setups) * len(loads) > MAX_CELLS:
        raise InputError(
            f"{len(setups):,} pools at {len(loads):,} loads are over the limit of {MAX_CELLS:,} "
            "cells. Use fewer of either."
        )
    for extreme in {min(loads), max(loads)}:
        refuse_oversize(profile, extreme)
    return [Cell(setup, each) for setup in setups for each in loads]
