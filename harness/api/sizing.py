"""`size`: the smallest pool that meets the SLO."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.api.choosing import Loads, make_cells, read_choices
from harness.api.options import RunOptions, read_model, read_option, read_settings
from harness.api.profiles import open_profile
from harness.api.result import Result
from harness.api.searching import choose_engines, search_trial, second_trial
from harness.api.session import open_session
from harness.api.size_answer import size_answer
from harness.api.sweeping import Axis
from harness.results.ranking import MOST_FEATURED
from harness.search.loads import tidy
from harness.search.sizing import Dossier, Sizing, choose_repeats, dossier, find_size
from harness.search.smallest import Search, smallest_first
from harness.spec.grid import Grid
from harness.spec.loading import ProfileLike
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.spec.units import parse_percentage
from harness.workload.demand import refuse_oversize

MOST_THREADS = 512
QUEUE_LADDER = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
DEFAULT_HEADROOM = "20%"


def size(
    profile: ProfileLike,
    *,
    headroom: str | None = None,
    confirm: str | None = None,
    load: Loads = None,
    core: Axis = None,
    max: Axis = None,
    queue: Axis = None,
    policy: str | Sequence[str] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """The smallest pool that is backed at the profile's load and at `headroom` above it.

    It is found in simulation, and confirmed in real time on the engine named by `confirm`:
    "python" (the default), "jvm" or "none". The grid's axes narrow or widen the search.
    `result.answer.data` holds the pool, or None if there is none.
    """
    settings, loaded = read_settings(options), open_profile(profile)
    axes = {"core": core, "max": max, "queue": queue, "policy": policy}
    pools, notes = _search_space(axes)
    choices = read_choices(loaded, settings, None, None, None)
    pools = sorted((choices.configured(choices.varied, each) for each in pools), key=smallest_first)
    loads = _required_loads(loaded, pools[0], load, headroom)
    engines = choose_engines(settings, confirm, loaded, pools)
    with open_session(
        "size",
        loaded,
        settings,
        engines.all,
        asked={**axes, "load": load, "headroom": headroom, "confirm": confirm},
        plan=(pools, loads),
        notes=notes,
    ) as session:
        trial, repeats = search_trial(session, engines.sim, stored=False), settings.repeats
        if options.get("repeats") is None:
            repeats = choose_repeats(trial, pools, loads, repeats)
        search = Search(trial, second_trial(session, engines.sim), loads, repeats)
        reported = session.trial(engines.sim)
        real = session.trial(engines.real) if engines.real else None
        sizing = find_size(search, pools, reported, real)
        # The profile's own pool is shown beside the answer, as it was written.
        own = loaded.setup().pool if loaded.pool else None
        playable = own and not engines.sim.refusal(
            loaded.setup(), trial.experiment.script(Cell(loaded.setup()), 0)
        )
        present = dossier(search, reported, own) if own and playable else None
        return session.conclude(*_cells(sizing, present), size_answer(loaded, sizing, present))


def _search_space(axes: Mapping[str, object]) -> tuple[list[PoolSpec], list[str]]:
    given = read_model(Grid, axes)
    sizes = () if given.core or given.max else tuple(range(1, MOST_THREADS + 1))
    return given.over(Grid.model_construct(max=sizes, queue=QUEUE_LADDER)).pools()


def _required_loads(
    profile: Profile, pool: PoolSpec, load: Loads, headroom: str | None
) -> list[float]:
    extra = read_option(
        "headroom", parse_percentage, DEFAULT_HEADROOM if headroom is None else headroom
    )
    loads = sorted(cell.load for cell in make_cells(profile, [profile.setup(pool)], load))
    if extra:
        loads.append(tidy(loads[-1] * (1 + extra), 12))
        refuse_oversize(profile, loads[-1])
    return list(dict.fromkeys(loads))


def _cells(sizing: Sizing, present: Dossier | None) -> tuple[list[Judged], list[int]]:
    """The rows of the result, and which of them to plot: each pool at its highest load."""
    candidates = [each for each in (sizing.chosen, sizing.smaller, *sizing.nearest) if each]
    simulated = [each.required for each in candidates] + sizing.runners_up
    dossiers = [*reversed(sizing.real), *simulated[:1], *filter(None, [present]), *simulated[1:]]
    every = [cell for each in dossiers for cell in each.cells]
    every += [cell for each in candidates for cell in each.lighter]
    cells = {(each.runs[0].engine, each.cell): each for each in reversed(every)}
    pools = list(dict.fromkeys(each.pool for each in dossiers))
    keys = sorted(cells, key=lambda key: (pools.index(key[1].setup.specs[0]), key[0], key[1].load))
    tops = [(each.cells[-1].runs[0].engine, each.cells[-1].cell) for each in dossiers]
    featured = [keys.index(top) for top in dict.fromkeys(tops)][:MOST_FEATURED]
    return [cells[key] for key in keys], featured
