"""`size`: the smallest pools, resources and replicas that meet the SLO."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from harness.analysis.run import Cell
from harness.api.choosing import Choices, Loads, Pools, make_cells, pools_to_vary, read_choices
from harness.api.options import RunOptions, read_option, read_settings
from harness.api.profiles import open_profile
from harness.api.result import Result
from harness.api.searching import choose_engines, search_trial, second_trial
from harness.api.session import open_session
from harness.api.size_answer import Conclusion
from harness.api.size_space import read_space
from harness.api.sweeping import Axis
from harness.search.loads import tidy
from harness.search.sizing import find_size
from harness.search.space import Space
from harness.spec.profile_file import ProfileLike
from harness.spec.units import parse_percentage
from harness.workload.demand import refuse_oversize

DEFAULT_HEADROOM = "20%"
# How long the parts take, in verdicts at the highest load. They are for the estimate alone.
_SEARCH_COST, _COST_OF_A_DIAL, _CONCLUSION_COST = 4.0, 3.0, 2.0


def size(
    profile: ProfileLike,
    *,
    headroom: str | None = None,
    confirm: str | None = None,
    load: Loads = None,
    pool: Pools = None,
    spring: Pools = None,
    spring_profile: str | None = None,
    core: Axis = None,
    max: Axis = None,
    queue: Axis = None,
    policy: str | Sequence[str] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """The smallest setup that is backed at the profile's load and at `headroom` above it.

    It is found in simulation, and confirmed in real time on the engine named by `confirm`:
    "python" (the default), "jvm", "service" or "none". Every pool is sized, or those that `vary`
    names, and so are a `resource` and the `replicas` that are given ranges. The grid's axes narrow
    or widen the search. `result.answer.data` holds the numbers: None if there is no answer.
    """
    settings = read_settings(options)
    loaded = open_profile(profile, spring_profile, settings.progress.note)
    varied = pools_to_vary(loaded, options.get("vary"))
    first_varied = replace(settings, given=options | RunOptions(vary=varied[0]))
    choices = read_choices(loaded, first_varied, pool, spring, spring_profile)
    axes = {"core": core, "max": max, "queue": queue, "policy": policy}
    space, notes = read_space(choices, varied, axes)
    loads = _required_loads(choices, space, load, headroom)
    engines = choose_engines(settings, confirm, choices, _of_each_kind(space, loads[-1]))
    own = {"pool": pool, "spring": spring, "spring_profile": spring_profile}
    with open_session(
        "size",
        loaded,
        settings,
        engines.all,
        asked={**axes, **own, "load": load, "headroom": headroom, "confirm": confirm},
        plan=(space.plan, loads),
        notes=notes,
    ) as session:
        trial = search_trial(session, engines.sim, stored=False)
        real = session.trial(engines.real) if engines.real else None
        cells = [Cell(space.roomiest(space.replicas[-1]), each) for each in loads]
        verdict_s = trial.forecast(cells[-1:], settings.repeats).simulated_s
        real_s = real.forecast(cells, settings.repeats).real_s if real else 0.0
        cost = _SEARCH_COST + _COST_OF_A_DIAL * len(space.dials(space.replicas[-1]))
        settings.progress.expect(verdict_s * (cost + _CONCLUSION_COST), real_s)
        second = second_trial(session, engines.sim)
        sizing = find_size(space, trial, second, loads, options.get("repeats"))
        settings.progress.expect(verdict_s * _CONCLUSION_COST, real_s if sizing.chosen else 0.0)
        if real:
            sizing.confirm(real)
        conclusion = Conclusion(choices, sizing)
        answer = conclusion.answer()
        return session.conclude(conclusion.rows, conclusion.featured(answer), answer)


def _required_loads(
    choices: Choices, space: Space, load: Loads, headroom: str | None
) -> list[float]:
    extra = read_option(
        "headroom", parse_percentage, DEFAULT_HEADROOM if headroom is None else headroom
    )
    loads = sorted(cell.load for cell in make_cells(choices.profile, [space.base], load))
    if extra:
        loads.append(tidy(loads[-1] * (1 + extra), 12))
        refuse_oversize(choices.profile, loads[-1])
    return list(dict.fromkeys(loads))


def _of_each_kind(space: Space, load: float) -> list[Cell]:
    """An engine refuses a pool for its shape, so those of the smallest size stand for all."""
    setup = space.roomiest(space.replicas[-1])
    setup = setup.with_pools({dial.name: dial.shapes[dial.values[0]][0] for dial in space.pools})
    shapes = [{d.name: pool} for d in space.pools for pool in d.shapes[d.values[0]]]
    return [Cell(setup.with_pools(each), load) for each in [{}, *shapes]]
