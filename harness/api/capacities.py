"""`capacity`: every range of load in which a pool holds."""

from collections.abc import Sequence
from typing import Unpack

from harness.analysis.judged import Judged
from harness.api.capacity_answer import capacity_answer
from harness.api.choosing import Loads, Pools, make_cells, read_choices
from harness.api.options import RunOptions, read_settings
from harness.api.profiles import open_profile
from harness.api.result import Result
from harness.api.searching import choose_engines, search_trial, second_trial
from harness.api.session import open_session
from harness.errors import InputError
from harness.results.ranking import MOST_FEATURED
from harness.runner.trial import Trial
from harness.search.ranges import Stretch, Survey, breaking_points, loads_to_confirm
from harness.spec.loading import ProfileLike

MOST_CONFIRMED_LOADS = 6


def capacity(
    profile: ProfileLike,
    pool: Pools = None,
    *,
    spring: Pools = None,
    spring_profile: str | None = None,
    confirm: str | None = None,
    load: Loads = None,
    **options: Unpack[RunOptions],
) -> Result:
    """At which loads does the pool meet the SLO, from near idle to past saturation?

    They are found in simulation, and a few are confirmed in real time on the engine named by
    `confirm`: "python" (the default), "jvm" or "none". `load` names loads to play in any case.
    `result.answer.data["holds"]` holds the ranges, in tasks/s.
    """
    settings, loaded = read_settings(options), open_profile(profile, spring_profile)
    choices = read_choices(loaded, settings, pool, spring, spring_profile)
    setups = choices.setups(choices.under_test())
    pools = [each.specs[0] for each in setups]
    if len(pools) > 1:
        raise InputError(
            f"capacity takes one pool, and {len(pools)} were given. Run it once for each, or "
            "compare them with `sweep --load 1,2,4`."
        )
    asked = make_cells(loaded, setups, load)
    engines = choose_engines(settings, confirm, loaded, pools)
    own = {"pool": pool, "spring": spring, "spring_profile": spring_profile}
    with open_session(
        "capacity",
        loaded,
        settings,
        engines.all,
        asked={**own, "load": load, "confirm": confirm},
        plan=asked,
    ) as session:
        survey = Survey(
            search_trial(session, engines.sim, stored=True),
            second_trial(session, engines.sim),
            pools[0],
            settings.repeats,
            adds_repeats=options.get("repeats") is None,
        )
        stretches = survey.run([cell.load for cell in asked])
        real = _confirm(session.trial(engines.real), stretches) if engines.real else []
        cells = [point for stretch in stretches for point in stretch.points] + real
        telling = breaking_points(stretches) + real
        featured = [cells.index(point) for point in telling[:MOST_FEATURED]]
        answer = capacity_answer(loaded, stretches, survey.vetoed, real)
        return session.conclude(cells, featured, answer)


def _confirm(real: Trial, stretches: Sequence[Stretch]) -> list[Judged]:
    points = loads_to_confirm(stretches, MOST_CONFIRMED_LOADS)
    if not points:
        return []
    real.progress.note(
        f"Confirming load {', '.join(f'{point.cell.load:g}' for point in points)} on the "
        f"{real.experiment.engine.name} engine, in real time (--confirm none skips this)."
    )
    # A load that took more repeats to settle in simulation needs them here too.
    repeats = {point.cell: len(point.runs) for point in points}
    real.assess(list(repeats), min(repeats.values()))
    return [real.assess([cell], count)[0] for cell, count in repeats.items()]
