"""What `size` and `capacity` share: their engines, their trials and a few words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.analysis.findings import Code
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.api.options import RunOptions, Settings, make_engine
from harness.api.session import Session
from harness.engines.base import Engine
from harness.errors import InputError, quote
from harness.results.assemble import pool_result
from harness.runner.experiment import Experiment
from harness.runner.progress import Progress
from harness.runner.refusals import refuse_unplayable
from harness.runner.trial import Trial
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.wording.account import account_of
from harness.wording.findings import tell
from harness.wording.refusals import choose_confirmation

_CONFIRMERS = ("python", "jvm", "none")
SIMULATED = "These figures are simulated, and not confirmed on a real engine"


@dataclass(frozen=True)
class Engines:
    sim: Engine
    real: Engine | None  # It confirms what the simulation finds.

    @property
    def all(self) -> list[Engine]:
        return [self.sim, self.real] if self.real else [self.sim]


def choose_engines(
    settings: Settings, confirm: str | None, profile: Profile, pools: Sequence[PoolSpec]
) -> Engines:
    options, name = settings.given, str(confirm or "python").lower()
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
    sim = make_engine(options | RunOptions(jvm_options=()), "sim")
    cells = [Cell(profile.setup(pool)) for pool in pools]
    refuse_unplayable(Experiment(profile, sim, settings.seed), cells, choose_confirmation)
    if name == "none":
        return Engines(sim, None)
    real = make_engine(options, name)
    if options.get("scheduler") is None:
        refuse_unplayable(Experiment(profile, real, settings.seed), cells, choose_confirmation)
        real.prepare()
    return Engines(sim, real)


class _WithoutNotes(Progress):
    """A search adds repeats so often that saying so each time would be noise."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def begin(self, what: str, runs: int, estimate_s: float) -> None:
        self._progress.begin(what, runs, estimate_s)

    def advance(self) -> None:
        self._progress.advance()

    def end(self) -> None:
        self._progress.end()


def search_trial(session: Session, sim: Engine, *, stored: bool) -> Trial:
    trial = session.trial(sim, stored=stored)
    trial.progress = _WithoutNotes(trial.progress)
    return trial


def second_trial(session: Session, sim: Engine) -> Trial:
    """On the next seed, whose traffic has nothing in common with the search's."""
    return session.trial(sim, session.settings.seed + 1, stored=False)


def reason(profile: Profile, judged: Judged, sentences: int = 1) -> str:
    return " ".join(account_of(profile, pool_result(profile, judged)).reasons[:sentences])


def hazards_of(judged: Judged) -> Iterator[str]:
    for finding in judged.judgement.findings:
        if finding.effect == "informs" and finding.code != Code.WARM_UP:
            yield f"At load {judged.cell.load:g}: {tell(finding, judged.cell.setup).text}"
