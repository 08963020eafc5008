"""`validate`: does the model match a real system?"""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.analysis.agreement import Case, Measured, Quantity, hold_against, leads_of
from harness.analysis.metrics import combine, combine_each
from harness.analysis.run import Cell, Run
from harness.api.choosing import Choices, Pools, read_choices
from harness.api.observed import Observed, from_observation, from_result, own_arrivals
from harness.api.options import (
    PathLike,
    RunOptions,
    Settings,
    as_list,
    read_option,
    read_settings,
    refuse_unknown,
)
from harness.api.profiles import open_profile
from harness.api.session import result_path
from harness.engines.sim.engine import SimEngine
from harness.errors import InputError, RunError
from harness.importers.options import FitOptions
from harness.report.validation import FILES, Agreements, publish_validation
from harness.results.files import write_file
from harness.results.folder import refuse_taken, usable
from harness.results.reading import read_evidence
from harness.runner.experiment import Experiment
from harness.runner.local import LocalDispatcher
from harness.runner.progress import Progress
from harness.runner.refusals import refuse_unplayable
from harness.runner.trial import Trial
from harness.spec.profile import Profile
from harness.spec.profile_file import ProfileLike
from harness.spec.setup import Setup
from harness.spec.slo import latency_column
from harness.spec.units import parse_share
from harness.wording.agreement import label_of, sentences_of
from harness.wording.workload import in_one_line
from harness.workload.demand import refuse_oversize
from harness.workload.draws import Floats
from harness.workload.script import Script

DEFAULT_WITHIN = "15%"
MOST_CASES = 50
STORED = "validation.json"
_FEWEST_RUNS, _MOST_RUNS, _MOST_TASKS = 3, 40, 4_000_000
_QUEUEING = 0.1  # A mean wait of this share of the median latency is worth naming.


class Validation(Agreements):
    """The model's figures beside the real ones. `verdict` is agrees, disagrees or inconclusive."""

    @property
    def explanation(self) -> str:
        return " ".join([f"{self.claim} {self.grounds}", *sentences_of(self.decisive)])

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints. Latency is in ms, and loss is a share."""
        return {
            "verdict": self.verdict,
            "within": self.within,
            "explanation": self.explanation,
            "likely": [lead.suspect for lead in self.decisive.leads],
            "figures": [
                {
                    "setup": case.name,
                    "figure": label_of(each.measured),
                    "model": None if math.isnan(each.model) else each.model,
                    "observed": each.measured.value,
                    "verdict": each.verdict,
                }
                for case in self.cases
                for each in case.figures
            ],
            "notes": list(self.notes),
            "folder": str(self.folder) if self.folder else None,
        }


def validate(
    profile: ProfileLike,
    observed: PathLike | Sequence[PathLike],
    *,
    within: str | None = None,
    pool: Pools = None,
    spring: Pools = None,
    spring_profile: str | None = None,
    vary: str | None = None,
    out: PathLike | None = None,
    out_under: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Validation:
    """Plays `profile` with the observed arrivals, and sets its figures beside the observed ones.

    `observed` is a result folder, or anything that `fit` reads. `reading` takes those options of
    `fit` that say how to read a source, such as `names` and `since`.
    """
    refuse_unknown(reading, FitOptions.__annotations__)
    settings = read_settings(RunOptions(vary=vary, out=out, out_under=out_under, progress=progress))
    share = read_option("within", parse_share, DEFAULT_WITHIN if within is None else within)
    if settings.out:
        refuse_taken(settings.out, [STORED, *FILES])
    loaded = open_profile(profile, spring_profile, settings.progress.note)
    choices = read_choices(loaded, settings, pool, spring, spring_profile)
    name, seen, notes = _observe(as_list(observed), loaded, reading)
    if loaded.source.trace:
        notes.append("A replay brings its own arrivals, so the observed ones were not played.")
    cases = tuple(_case(choices, each, share, settings) for each in seen)
    found = Validation(loaded.source.name, name, share, cases, tuple(notes))
    if folder := result_path(settings, f"{loaded.source.name}-validate"):
        found = replace(found, folder=folder)
        with usable(folder):
            folder.mkdir(parents=True, exist_ok=True)
        write_file(folder / STORED, json.dumps(found.to_json(), indent=2) + "\n")
        publish_validation(found, folder)
    return found


def _observe(
    sources: Sequence[PathLike], profile: Profile, reading: dict[str, Any]
) -> tuple[str, list[Observed], list[str]]:
    from harness.importers.observation import observe  # It is slow to import.

    options = FitOptions(**reading)
    judged = (each.percentile for each in profile.clauses if not each.of)
    percentiles = sorted({50, 95, 99, *judged} - {0, 100})
    if not any(map(os.path.isdir, sources)):
        seen = observe(sources, options)
        return ", ".join(seen.evidence.names), [from_observation(seen, percentiles)], []
    if len(sources) > 1 or any(reading.values()):
        raise InputError(
            "a result folder is compared whole. Give it alone, with no option of `fit`."
        )
    evidence = read_evidence(sources[0])
    cases = list(from_result(evidence, percentiles))
    if not 0 < len(cases) <= MOST_CASES:
        raise InputError(
            f"{sources[0]}: it has {len(cases):,} setups whose runs finished. Name a result with "
            f"1 to {MOST_CASES}."
        )
    is_simulated = all(each.engine == "sim" for each in evidence.pools)
    notes = ["That result is itself simulated, so this shows nothing of a real system."]
    return Path(sources[0]).resolve().name, cases, notes * is_simulated


@dataclass(frozen=True, eq=False)
class AsObserved(Experiment):
    """With these very arrivals in the profile's one stage, if they are known."""

    start_s: Floats | None = None

    def _write(self, repeat: int, load: float, serving: int) -> Script:
        script = super()._write(repeat, load, serving)
        return script if self.start_s is None else script.arriving_at(self.start_s)


def _case(choices: Choices, seen: Observed, within: float, settings: Settings) -> Case:
    profile = _with_traffic(choices.profile, seen)
    refuse_oversize(profile, seen.load)
    cell = Cell(setup := _setup(choices, seen.setup), seen.load)
    start_s = None if profile.source.trace else seen.start_s
    experiment = AsObserved(profile, SimEngine(), seen.seed, start_s)
    refuse_unplayable(experiment, [cell])
    settings.progress.note(in_one_line(profile, [seen.load]))
    affordable = int(_MOST_TASKS // max(experiment.tasks(cell), 1))
    trial = Trial(experiment, LocalDispatcher(), progress=settings.progress)
    [judged] = trial.screen([cell], min(max(affordable, _FEWEST_RUNS), _MOST_RUNS))
    if failure := next((run.error for run in judged.runs if run.error), None):
        raise RunError(f"the model could not be played: {failure}")
    figures = tuple(
        hold_against(each, values, 1 if each.is_peak else seen.runs, within, profile.slo.loss)
        for written in seen.figures
        for each in [_renamed(written, setup, seen)]
        if (values := _modelled(each, judged.runs, seen.runs))
    )
    name = ", ".join(f"{key}=" * (len(setup.pools) > 1) + each.label for key, each in setup.pools)
    name += f" at load {seen.load:g}" * (seen.load != 1)
    return Case(name, seen.tasks, figures, tuple(leads_of(figures, _queues_at(judged.runs))))


def _with_traffic(profile: Profile, seen: Observed) -> Profile:
    """Kinds with arrivals of their own keep them, as work that goes on beside the observed."""
    if profile.source.trace:
        return profile
    shared = any(not kind.arrivals for kind in profile.kinds)
    own_differ = bool(seen.own_arrivals) and seen.own_arrivals != own_arrivals(profile)
    if own_differ or shared != bool(seen.traffic["arrivals"]):
        raise InputError(
            f"{profile.source.argument}: it cannot take the observed arrivals, since one of the "
            "two has a `replay`, or kinds with arrivals of their own. Write the same in both."
        )
    return profile.model_copy(update=seen.traffic)


def _setup(choices: Choices, real: Setup | None) -> Setup:
    """The real setup, where it is known. The command's own pools come before it."""
    profile = choices.profile
    pools = {} if real is None or real.target else dict(real.pools)
    if len(pools) == 1 and not pools.keys() & profile.pool_names:
        pools = {choices.varied: next(iter(pools.values()))}
    pools = {name: pools[name] for name in profile.pool_names if name in pools}
    setup = choices.setups(
        choices.named[:1] or as_list(pools.get(choices.varied)) or choices.under_test()
    )[0]
    setup = setup.with_pools(
        {name: each for name, each in pools.items() if name not in choices.pools}
    )
    if real is None or real.target:
        return setup
    return replace(
        setup.with_resources(dict(real.resources)),
        replicas=max(real.replicas, profile.replicas.down + 1),
    )


def _renamed(measured: Measured, setup: Setup, seen: Observed) -> Measured:
    """A lone pool need not have the same name on both sides."""
    real = {each.pool for each in seen.figures if each.pool}
    if measured.pool and len(real) == 1 and not real & dict(setup.pools).keys():
        return replace(measured, pool=setup.pools[setup.varied][0])
    return measured


def _modelled(measured: Measured, runs: Sequence[Run], repeats: int) -> list[float]:
    if measured.is_peak:
        column = f"peak_{measured.quantity}"
        peaks = [run.pools[measured.pool][column] for run in runs if measured.pool in run.pools]
        # A result's peak is the highest of its repeats.
        return [max(np.roll(peaks, -at)[:repeats].tolist()) for at in range(len(peaks))]
    columns = {Quantity.LOSS: "loss_rate", Quantity.THROUGHPUT: "throughput_per_s"}
    column = columns.get(measured.quantity) or latency_column(measured.percentile)
    return [run.metrics.get(column, math.nan) for run in runs]


def _queues_at(runs: Sequence[Run]) -> str | None:
    parts = combine_each([run.pools | run.resources for run in runs])
    waits_ms = {name: np.nan_to_num(each["wait_mean_ms"]) for name, each in parts.items()}
    longest = max(waits_ms, key=waits_ms.__getitem__)
    median_ms = combine(run.metrics for run in runs)["latency_p50_ms"]
    return longest if waits_ms[longest] > _QUEUEING * median_ms else None
