"""What every command that plays runs does around them: set up, store, and report."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.analysis.fixes import Fixes
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.api.options import Settings, command_line
from harness.api.output_files import check_junit, write_junit
from harness.api.result import Result
from harness.engines.base import Engine
from harness.errors import PoolproofError
from harness.results.answers import StoredAnswer
from harness.results.assemble import assemble
from harness.results.folder import (
    PROFILE_COPY,
    ResultFolder,
    claim_folder,
    fresh_folder,
    refuse_taken,
)
from harness.results.manifest import new_manifest
from harness.results.model import Manifest
from harness.runner.experiment import Dispatcher, Experiment
from harness.runner.local import LocalDispatcher
from harness.runner.trial import Trial
from harness.spec.grid import parse_loads
from harness.spec.profile import Profile, Source
from harness.spec.setup import Setup
from harness.wording.workload import in_one_line


@dataclass(frozen=True)
class Session:
    profile: Profile
    settings: Settings
    manifest: Manifest
    dispatcher: Dispatcher
    folder: ResultFolder | None

    def trial(self, engine: Engine, seed: int | None = None, *, stored: bool = True) -> Trial:
        """A trial that is not `stored` leaves no trace, as suits the many runs of a search."""
        settings = self.settings
        experiment = Experiment(self.profile, engine, settings.seed if seed is None else seed)
        jobs = settings.jobs if engine.real else settings.given.get("jobs")
        trial = Trial(experiment, self.dispatcher, jobs, settings.progress)
        if stored and self.folder:
            trial.on_run = self.folder.add
            trial.remember(self.folder.earlier)
        return trial

    def conclude(
        self,
        cells: Sequence[Judged],
        featured: Sequence[int],
        answer: StoredAnswer | None = None,
        *,
        subject: Setup | None = None,
        fixes: Mapping[Cell, Fixes | None] | None = None,
    ) -> Result:
        self.settings.progress.close()
        evidence = assemble(
            self.manifest, self.profile, cells, featured, answer, subject=subject, fixes=fixes
        )
        if self.folder:
            from harness.report.publish import publish  # Slow to import, and not always needed.

            evidence = replace(evidence, folder=self.folder.path)
            self.folder.finish(evidence)
            publish(evidence, self.folder.path)
        result = Result.of(evidence)
        write_junit(self.settings.given.get("junit"), [result])
        return result


@contextlib.contextmanager
def open_session(
    kind: str,
    profile: Profile,
    settings: Settings,
    engines: Sequence[Engine],
    *,
    asked: Mapping[str, object],
    plan: object,
    notes: Sequence[str] = (),
    target: str | None = None,
) -> Iterator[Session]:
    """Everything that can refuse does so here, before any load starts.

    The first engine is the result's own. `asked` holds the command's own options as given, for
    the command that repeats it, and `target` an argument that goes before the profile.
    """
    given = settings.given
    check_junit(given.get("junit"))
    loads = parse_loads(asked.get("load") or 1)
    external = any((target, given.get("service"), given.get("task")))
    settings.progress.note(in_one_line(profile, loads, external=external))
    with contextlib.ExitStack() as stack:
        stack.callback(settings.progress.close)
        dispatcher = stack.enter_context(_dispatcher(given.get("scheduler")))
        facts = {key: fact for each in engines for key, fact in dispatcher.prepare(each).items()}
        public = {key: text for each in engines for key, text in each.public_options().items()}
        argument = profile.source.argument
        words = [
            kind,
            *filter(None, [target]),
            PROFILE_COPY if argument == Source.argument else argument,
        ]
        manifest = new_manifest(
            profile,
            kind=kind,
            command=command_line(words, {**asked, **given, **public, "seed": settings.seed}),
            engine=engines[0].name,
            engine_facts=facts,
            seed=settings.seed,
            repeats=settings.repeats,
            plan=(plan, engines),
            notes=tuple(notes),
        )
        folder = None
        if path := result_path(settings, f"{profile.source.name}-{kind}"):
            resume = given.get("resume", False)
            folder = stack.enter_context(
                claim_folder(path, manifest, _report_files(), resume=resume)
            )
        for note in notes:
            settings.progress.note(note)
        try:
            yield Session(profile, settings, manifest, dispatcher, folder)
        except KeyboardInterrupt as interrupt:
            if folder:
                _keep_finished(folder, interrupt)
            raise


def result_path(settings: Settings, stem: str) -> Path | None:
    parent = settings.given.get("out_under")
    return settings.out or (None if parent is None else fresh_folder(Path(parent), stem))


def refuse_used(settings: Settings, path: Path) -> None:
    if not settings.given.get("resume"):
        refuse_taken(path, _report_files())


def _report_files() -> list[str]:
    from harness.report.publish import file_names

    return file_names()


def _dispatcher(scheduler: str | None) -> contextlib.AbstractContextManager[Dispatcher]:
    if scheduler is None:
        return contextlib.nullcontext(LocalDispatcher())
    from harness.cluster.connection import connect  # Dask is an extra.

    return connect(scheduler)


def _keep_finished(folder: ResultFolder, interrupt: KeyboardInterrupt) -> None:
    with contextlib.suppress(PoolproofError):  # The journal has them in any case.
        kept = folder.write_finished()
        interrupt.add_note(
            f"Finished runs kept: {kept}. To go on, add: --out {folder.path} --resume"
        )
