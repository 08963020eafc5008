"""What `size` and `capacity` share: their engines and their trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from harness.analysis.run import Cell
from harness.api.choosing import Choices
from harness.api.options import OwnServiceOptions, RunOptions, Settings, flag, make_engine
from harness.api.session import Session
from harness.engines.base import Engine
from harness.errors import InputError, quote
from harness.runner.experiment import Experiment
from harness.runner.progress import WithoutNotes
from harness.runner.refusals import refuse_unplayable
from harness.runner.trial import Trial
from harness.wording.refusals import choose_confirmation

_CONFIRMERS = ("python", "jvm", "service", "none")


@dataclass(frozen=True)
class Engines:
    sim: Engine
    real: Engine | None  # It confirms what the simulation finds.

    @property
    def all(self) -> list[Engine]:
        return [self.sim, self.real] if self.real else [self.sim]


def choose_engines(
    settings: Settings, confirm: str | None, choices: Choices, cells: Sequence[Cell]
) -> Engines:
    """`cells` has one of each kind that the search can come to."""
    options = settings.given
    name = str(confirm or ("service" if options.get("service") else "python")).lower()
    if name not in _CONFIRMERS:
        raise InputError(f"--confirm is {quote(confirm)}. Use one of {', '.join(_CONFIRMERS)}.")
    if (engine := str(options.get("engine") or "sim").lower()) != "sim":
        raise InputError(
            f"--engine is {quote(engine)}, but the search always runs on sim. Choose the real "
            "engine with --confirm python or --confirm jvm."
        )
    if options.get("jvm_options") and name != "jvm":
        raise InputError("--jvm-option: nothing here runs a JVM. Add --confirm jvm.")
    if settings.repeats == 1:
        raise InputError("--repeats is 1, and one repeat never backs a pool. Use 2 or more.")
    sim = make_engine(_without(options, "jvm_options", *OwnServiceOptions.__annotations__), "sim")
    refuse_unplayable(Experiment(choices.profile, sim, settings.seed), cells, _check_instead)
    real = _confirmer(name, options, choices)
    # On a cluster it depends on the workers' JDK and cores, so they decide before they play.
    if real and options.get("scheduler") is None:
        experiment = Experiment(choices.profile, real, settings.seed)
        refuse_unplayable(experiment, cells, choose_confirmation)
    return Engines(sim, real)


def _confirmer(name: str, options: RunOptions, choices: Choices) -> Engine | None:
    if name == "service":
        from harness.api.own_service import service_engine  # HTTP is slow to import.

        return service_engine(_without(options, "engine"), choices)
    for key in filter(options.get, OwnServiceOptions.__annotations__):
        raise InputError(f"{flag(key)}: nothing here starts a service. Use --confirm service.")
    return None if name == "none" else make_engine(options, name)


def _without(options: RunOptions, *keys: str) -> RunOptions:
    return cast(RunOptions, {key: value for key, value in options.items() if key not in keys})


def _check_instead(engine: str) -> str:
    return f"`sweep --engine {engine}`, since a search needs the simulator"


def search_trial(session: Session, sim: Engine, *, stored: bool) -> Trial:
    trial = session.trial(sim, stored=stored)
    trial.progress = WithoutNotes(trial.progress)
    return trial


def second_trial(session: Session, sim: Engine) -> Trial:
    """On the next seed, whose traffic has nothing in common with the search's."""
    return session.trial(sim, session.settings.seed + 1, stored=False)
