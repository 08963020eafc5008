"""The runs of one cell, together with the verdict on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.analysis.causes import Cause, Diagnosis
from harness.analysis.long_run import LongRun
from harness.analysis.run import Cell, Run
from harness.analysis.verdict import Judgement
from harness.engines.own.timing import TaskTimes
from harness.spec.profile import Profile


@dataclass(frozen=True)
class Judged:
    runs: Sequence[Run]
    judgement: Judgement
    long_run: LongRun | None = None
    long_runs: Sequence[Run] = ()

    @property
    def cell(self) -> Cell:
        return self.runs[0].cell

    @property
    def measured(self) -> list[Run]:
        return [run for run in self.runs if run.error is None]

    @property
    def task_times(self) -> TaskTimes | None:
        times = [run.task_times for run in self.runs if run.task_times]
        return TaskTimes.among(times) if times else None

    @property
    def telling_long_run(self) -> Run | None:
        """The one that fared worst."""
        return max(
            self.long_runs,
            key=lambda run: (
                any(each.effect == "refutes" for each in run.findings),
                run.metrics["loss_rate"],
                run.metrics["latency_p99_ms"],
            ),
            default=None,
        )

    def after(self, long_run: LongRun, runs: Sequence[Run]) -> "Judged":
        return Judged(self.runs, self.judgement.after(long_run), long_run, runs)

    def causes(self, profile: Profile) -> list[Cause]:
        """Of each limit that is broken, as far as the runs were played in enough detail."""
        if not (broken := self.judgement.broken):
            return []
        if (times := self.task_times) and times.limit:
            return []  # The calls hold each other up, so wherever tasks waited is a symptom.
        short, telling = Diagnosis(profile, self.measured), self.telling_long_run
        long = Diagnosis(profile, [telling]) if telling else short
        found = ((long if check.window.long else short).cause(check) for check in broken)
        return list(filter(None, found))
