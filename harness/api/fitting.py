"""`fit`: a profile from logs and metrics."""

import importlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.importers.fitting import saving, writing
from harness.importers.fitting.draft import Draft
from harness.importers.fitting.drafting import draft_profile
from harness.importers.fitting.rehearsal import SelfCheck, plan_rehearsal
from harness.importers.logs.model import Log, Summary
from harness.importers.observation import Observation, observe
from harness.importers.options import FitOptions
from harness.importers.sources import is_url

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Fit:
    profile: dict[str, Any]  # For `check`. Its paths lead from the folder of `out`, if given.
    text: str  # The same as YAML, below its notes.
    kind: str
    summary: Summary
    saturated: bool
    closed_loop: bool
    self_check: SelfCheck | None  # None if it was not asked for, or had nothing to compare with.
    notes: list[str]  # A self-check that failed comes first.
    files: dict[str, Path]  # Of "profile", "plot" and "replay".

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        check = self.self_check and {
            "agrees": self.self_check.agrees,
            "figures": list(map(_figure, map(asdict, self.self_check.comparisons))),
        }
        return {
            **asdict(self.summary),
            "mean_rate": self.summary.mean_rate,
            "format": self.kind,
            "saturated": self.saturated,
            "closed_loop": self.closed_loop,
            "self_check": check,
            "notes": self.notes,
            **{role: str(path) for role, path in self.files.items()},
        }


def _figure(comparison: dict[str, Any]) -> dict[str, Any]:
    """In the units of summary.csv."""
    name = comparison["name"]
    column, scale = ("loss_rate", 1) if name == "loss" else (f"latency_{name}_ms", 1000)
    values = {key: comparison[key] * scale for key in ("observed", "played", "lowest", "highest")}
    finite = {key: round(value, 6) if value < 1e18 else None for key, value in values.items()}
    return comparison | finite | {"name": column}


def fit(
    sources: Source | Sequence[Source],
    out: Source | None = None,
    *,
    replay: bool = False,
    force: bool = False,
    plot: bool = True,
    self_check: bool = True,
    **options: Any,
) -> Fit:
    """A profile from files, or from the URL of a Prometheus server.

    Given `out`, it is saved there with a plot beside it. `options` are those of the command.
    """
    sources, chosen = _listed(sources), _read_options(options)
    files = saving.plan_files(None if out is None else Path(out), replay, plot)
    inputs = [each for each in sources if not is_url(each)]
    inputs += [chosen.spring, chosen.spring.rpartition(":")[0]] if chosen.spring else []
    saving.refuse_to_replace(list(map(Path, inputs)), files, force)
    self_check &= not (replay or chosen.task_time)
    with ThreadPoolExecutor(1) as background:
        if self_check:  # Loading the simulator takes as long as reading millions of rows.
            background.submit(lambda: importlib.import_module("harness.api.self_check").get_ready())
        observation = observe(sources, chosen)
        draft = draft_profile(observation, chosen, replay)
    check = _check(draft, observation) if self_check else None
    heading = f"{observation.kind}: {writing.describe(observation.summary)}."
    notes = observation.notes + draft.notes
    if check:
        notes = [*notes, str(check)] if check.agrees else [str(check), *notes]
    profile = {
        "description": f"Fitted from {', '.join(observation.evidence.names)}",
        **({"replay": files["replay"].name} if replay else {}),
        **writing.profile_data(draft, files["profile"].parent if files else Path()),
    }
    warnings = int(bool(check and not check.agrees))
    text = writing.profile_text(notes[:warnings], heading, notes[warnings:], profile, draft)
    if files:
        _save(files, text, observation, draft, check)
    return Fit(
        profile,
        text,
        observation.kind,
        observation.summary,
        draft.saturated,
        draft.closed_loop,
        check,
        notes,
        files,
    )


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value or ())


def _read_options(options: dict[str, Any]) -> FitOptions:
    """As on the command line, one `name`, `label` or `pool` may be given, or several."""
    for one, several in (("name", "names"), ("label", "labels"), ("pool", "pool")):
        options[several] = _listed(options.pop(one, None)) + _listed(options.pop(several, None))
    if options.get("spring"):
        options["spring"] = os.fspath(options["spring"])
    return FitOptions(**options)


def _check(draft: Draft, observation: Observation) -> SelfCheck | None:
    from harness.api.self_check import play

    rehearsal = plan_rehearsal(draft, observation)
    try:
        return play(rehearsal) if rehearsal else None
    except InputError as refusal:  # As of a pool that only the JVM can play.
        draft.notes.append(f"The profile could not be checked on the simulator: {refusal}")
        return None


def _save(
    files: dict[str, Path],
    text: str,
    observation: Observation,
    draft: Draft,
    check: SelfCheck | None,
) -> None:
    def plot() -> bytes:
        from harness.api.fit_plot import plot_png

        return plot_png(observation, draft, check)

    def trace() -> bytes:
        assert isinstance(observation.evidence.arrivals, Log)
        return saving.replay_csv(observation.evidence.arrivals)

    saving.save(files, {"profile": text.encode, "plot": plot, "replay": trace})
