"""`check` and `sweep`: verdicts on pools that the user names."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from harness.analysis.run import Cell
from harness.api.choosing import Choices, Loads, Pools, make_cells, read_choices
from harness.api.options import (
    RunOptions,
    Settings,
    as_list,
    make_engine,
    read_model,
    read_settings,
)
from harness.api.output_files import check_junit, write_junit
from harness.api.own_code import task_engine, without_steps
from harness.api.profiles import open_profile
from harness.api.result import Decisions, Result
from harness.api.session import open_session, refuse_used, result_path
from harness.engines.base import Engine
from harness.errors import InputError
from harness.results.folder import folder_name
from harness.results.ranking import choose_featured
from harness.runner.experiment import Experiment
from harness.runner.refusals import refuse_unplayable
from harness.search.fixes import find_fixes, needs_fixing
from harness.spec.builtin import builtin_profiles
from harness.spec.grid import Grid
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.spec.profile_file import ProfileLike, profiles_under
from harness.spec.setup import Setup

_FEW_CELLS = 8  # Up to this many simulated cells have every repeat played in detail.
Axis = int | str | Sequence[int | str] | None


@dataclass(frozen=True)
class _Plan:
    kind: str
    profile: Profile
    engine: Engine
    cells: list[Cell]
    subject: Setup | None
    asked: dict[str, object]
    notes: Sequence[str] = ()


def check(
    profile: ProfileLike,
    pool: Pools = None,
    *,
    spring: Pools = None,
    spring_profile: str | None = None,
    load: Loads = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Does the pool meet the profile's SLO, and if not, why?

    `profile` is a file, a built-in name or a dict. Unless `repeats` is given, repeats are added
    while only chance stands in the way of a verdict. Nothing is written unless `out` is given.
    """
    return check_all(
        [_open(profile, spring_profile, read_settings(options))],
        pool,
        spring=spring,
        spring_profile=spring_profile,
        load=load,
        **options,
    ).results[0]


def check_all(
    profiles: ProfileLike | Sequence[ProfileLike],
    pool: Pools = None,
    *,
    spring: Pools = None,
    spring_profile: str | None = None,
    load: Loads = None,
    **options: Unpack[RunOptions],
) -> Decisions:
    """`check` for several profiles, or for every YAML file under a folder."""
    settings = read_settings(options)
    asked: dict[str, object] = {
        "pool": pool,
        "spring": spring,
        "spring_profile": spring_profile,
        "load": load,
    }
    plans = []
    given = [profiles] if isinstance(profiles, Mapping) else as_list(profiles)
    for profile in _load_all(given, spring_profile, settings):
        choices = read_choices(profile, settings, pool, spring, spring_profile)
        setups, engine = choices.setups(choices.under_test()), _engine(options, choices)
        cells = playable_cells(profile, engine, setups, load, settings)
        plans.append(_Plan("check", profile, engine, cells, setups[0], asked))
    if len(plans) == 1:
        return Decisions((_carry_out(plans[0], settings),))
    check_junit(junit := options.get("junit"))
    each_own = replace(settings, given=options | {"junit": None})
    results = [
        _carry_out(plan, replace(each_own, out=out))
        for plan, out in zip(plans, _subfolders(plans, settings), strict=True)
    ]
    write_junit(junit, results)
    return Decisions(tuple(results))


def sweep(
    profile: ProfileLike,
    pool: Pools = None,
    *,
    core: Axis = None,
    max: Axis = None,
    queue: Axis = None,
    policy: str | Sequence[str] | None = None,
    spring: Pools = None,
    spring_profile: str | None = None,
    load: Loads = None,
    **options: Unpack[RunOptions],
) -> Result:
    """A verdict on each pool of a grid, and on any pools named beside it.

    An axis is a value, a list, a range, or text such as "10..50:5". Those left out come from the
    profile's `grid`, or else from its `pool`.
    """
    settings = read_settings(options)
    loaded = _open(profile, spring_profile, settings)
    axes = {"core": core, "max": max, "queue": queue, "policy": policy}
    choices = read_choices(loaded, settings, pool, spring, spring_profile)
    pools, notes = _sweep_pools(choices, read_model(Grid, axes))
    engine = _engine(options, choices)
    cells = playable_cells(loaded, engine, choices.setups(pools), load, settings)
    asked = dict(axes, pool=pool, spring=spring, spring_profile=spring_profile, load=load)
    plan = _Plan("sweep", loaded, engine, cells, choices.subject(), dict(asked), notes)
    return _carry_out(plan, settings)


def _open(profile: ProfileLike, spring_profile: str | None, settings: Settings) -> Profile:
    needs_steps = not any(map(settings.given.get, ("service", "url", "task", "classpath")))
    opened = open_profile(profile, spring_profile, settings.progress.note, needs_steps=needs_steps)
    return without_steps(opened, settings.progress.note) if settings.given.get("task") else opened


def _engine(options: RunOptions, choices: Choices) -> Engine:
    if any(map(options.get, ("task", "classpath"))):
        return task_engine(options)
    if not any(map(options.get, ("service", "url"))):
        return make_engine(options)
    from harness.api.own_service import service_engine  # HTTP is slow to import.

    return service_engine(options, choices)


def playable_cells(
    profile: Profile, engine: Engine, setups: Sequence[Setup], load: Loads, settings: Settings
) -> list[Cell]:
    cells = make_cells(profile, setups, load)
    # On a cluster it depends on the workers' JDK and cores, so they decide before they play.
    if not (settings.given.get("scheduler") and engine.real):
        heaviest = max(cell.load for cell in cells)
        experiment = Experiment(profile, engine, settings.seed)
        refuse_unplayable(experiment, (cell for cell in cells if cell.load == heaviest))
    return cells


def _sweep_pools(choices: Choices, grid: Grid) -> tuple[list[PoolSpec], list[str]]:
    profile, named, own = choices.profile, choices.named, choices.written
    if named and not grid:
        return named, []
    if not grid and not profile.grid:
        if own is None:
            raise InputError(
                f"{profile.source.argument}: no pools to sweep. Give a grid, as in --core 10,25 "
                "--max 50 --queue 0,200, or name pools with --pool."
            )
        return [own], []
    # The profile's own pool stands beside its own grid, but not beside one from the call.
    beside = named or ([] if grid else as_list(own))
    grid = grid.over(profile.grid)
    if not grid.complete and (base := next(iter(named), own)):
        grid = grid.around(base)
    pools, notes = grid.pools()
    return [choices.from_grid(choices.varied, each) for each in pools] + beside, notes


def _carry_out(plan: _Plan, settings: Settings) -> Result:
    with open_session(
        plan.kind,
        plan.profile,
        settings,
        [plan.engine],
        asked=plan.asked,
        plan=plan.cells,
        notes=plan.notes,
    ) as session:
        trial, repeats = session.trial(plan.engine), settings.repeats
        adds_repeats = settings.given.get("repeats") is None
        judge = trial.settle if adds_repeats and plan.kind == "check" else trial.assess
        is_few = len(plan.cells) <= _FEW_CELLS
        settings.progress.expect(*trial.forecast(plan.cells, repeats))
        judged = judge(plan.cells, repeats, repeats if is_few else 1)
        featured = choose_featured(judged, plan.subject)
        for index in () if is_few else featured:
            [judged[index]] = trial.in_detail([judged[index]])
        to_fix = [
            judged[index]
            for index in (featured if settings.given.get("fixes") is not False else ())
            if plan.kind == "check" or judged[index].cell.setup == plan.subject
        ]
        fixes = {
            each.cell: find_fixes(trial, each, repeats, adds_repeats=adds_repeats)
            for each in filter(needs_fixing, to_fix)
        }
        return session.conclude(judged, featured, subject=plan.subject, fixes=fixes)


def _load_all(
    given: Sequence[ProfileLike], spring_profile: str | None, settings: Settings
) -> list[Profile]:
    profiles, problems = [], []
    for each in (each for one in given for each in _expand(one)):
        try:
            profiles.append(_open(each, spring_profile, settings))
        except InputError as error:
            problems.append(str(error))
    if problems or not profiles:
        raise InputError("\n".join(problems) or "no profile was given. Name at least one.")
    return profiles


def _expand(given: ProfileLike) -> Sequence[ProfileLike]:
    if not isinstance(given, str | os.PathLike) or not os.path.isdir(given):  # noqa: PTH112
        return [given]
    found = profiles_under(Path(given))
    if not found and given not in builtin_profiles():
        raise InputError(f"{given}: this folder has no .yaml or .yml file. Name one that does.")
    return found or [given]


def _subfolders(plans: Sequence[_Plan], settings: Settings) -> list[Path | None]:
    parent = result_path(settings, "decisions")
    if parent is None:
        return [None] * len(plans)
    seen: Counter[str] = Counter()
    folders: list[Path | None] = []
    for plan in plans:
        name = folder_name(plan.profile.source.name)
        seen[name.lower()] += 1
        folder = parent / (name if (count := seen[name.lower()]) == 1 else f"{name}~{count}")
        refuse_used(settings, folder)
        folders.append(folder)
    return folders
