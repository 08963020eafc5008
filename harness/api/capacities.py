"""`capacity`: every range of load in which a setup holds."""

from collections.abc import Sequence
from typing import Unpack

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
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
from harness.search.ranges import Band, Survey, loads_to_confirm
from harness.spec.profile_file import ProfileLike
from harness.wording.progress import confirming_loads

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
    """At which loads does the pool, or the whole service, meet the SLO?

    They are found in simulation, and a few are confirmed in real time on the engine named by
    `confirm`: "python" (the default), "jvm" or "none". `load` names loads to play in any case.
    `result.answer.data["holds"]` holds the ranges, in tasks/s.
    """
    settings = read_settings(options)
    loaded = open_profile(profile, spring_profile, settings.progress.note)
    choices = read_choices(loaded, settings, pool, spring, spring_profile)
    if len(setups := choices.setups(choices.under_test())) > 1:
        raise InputError(
            f"capacity takes one pool, and one size of anything else, but these make {len(setups)} "
            "setups. Run it once for each, or compare them with `sweep --load 1,2,4`."
        )
    asked = make_cells(loaded, setups, load)
    engines = choose_engines(settings, confirm, choices, asked)
    own = {"pool": pool, "spring": spring, "spring_profile": spring_profile}
    with open_session(
        "capacity",
        loaded,
        settings,
        engines.all,
        asked={**own, "load": load, "confirm": confirm},
        plan=asked,
    ) as session:
        confirmer = session.trial(engines.real) if engines.real else None
        typical = [Cell(setups[0], 1.0), Cell(setups[0], 1.5)]
        survey = Survey(
            search_trial(session, engines.sim, stored=True),
            second_trial(session, engines.sim),
            setups[0],
            settings.repeats,
            adds_repeats=options.get("repeats") is None,
            later_s=confirmer.forecast(typical, settings.repeats).real_s if confirmer else 0.0,
        )
        bands = survey.run([cell.load for cell in asked])
        real = _confirm(confirmer, bands) if confirmer else []
        rows, answer = capacity_answer(loaded, bands, survey.vetoed, real)
        featured = [*answer.breaks, *answer.real][:MOST_FEATURED]
        return session.conclude(rows, featured, answer)


def _confirm(real: Trial, bands: Sequence[Band]) -> list[Judged]:
    points = loads_to_confirm(bands, MOST_CONFIRMED_LOADS)
    if not points:
        return []
    engine = real.experiment.engine.name
    real.progress.note(confirming_loads([point.cell.load for point in points], engine))
    # A load that took more repeats to settle in simulation needs them here too.
    repeats = {point.cell: len(point.runs) for point in points}
    real.progress.expect(*real.forecast(list(repeats), min(repeats.values())))
    real.assess(list(repeats), min(repeats.values()))
    return [real.assess([cell], count)[0] for cell, count in repeats.items()]
