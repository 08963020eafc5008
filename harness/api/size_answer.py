"""Gathers the rows and the facts that the result of `size` keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.analysis.findings import Code
from harness.analysis.fixes import Setting
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.analysis.verdict import Verdict
from harness.api.choosing import Choices
from harness.results.answers import (
    Gap,
    Lines,
    Objection,
    Range,
    Shortage,
    SizeAnswer,
    StepDown,
)
from harness.results.ranking import MOST_FEATURED
from harness.search.misses import Miss
from harness.search.screening import only_lacks_tasks, tasks_in, tasks_needed
from harness.search.sizing import Sizing, verdict_of
from harness.spec.setup import Setup


@dataclass
class Conclusion:
    choices: Choices
    sizing: Sizing
    rows: list[Judged] = field(default_factory=list, init=False)

    def answer(self) -> SizeAnswer:
        sizing = self.sizing
        # The last that was tried comes first, since it is the one that counts.
        real = [tuple(map(self._keep, tried)) for tried in reversed(sizing.real)][::-1]
        verdict = verdict_of(sizing.real[-1]) if real else "backed"
        answer = SizeAnswer(
            kind="size",
            verdict="inconclusive" if verdict == "refuted" else verdict,
            loads=tuple(sizing.loads),
            repeats=sizing.repeats,
            ranges=tuple(self._ranges()),
            real=tuple(real),
        )
        if sizing.chosen:
            return answer.model_copy(update=self._found(sizing.chosen))
        return answer if real else answer.model_copy(update=self._none_found())

    def featured(self, answer: SizeAnswer) -> list[int]:
        """The rows to plot: each setup at its highest load."""
        tops = [rows[-1] for rows in (*reversed(answer.real), answer.chosen) if rows]
        tops += [] if answer.present is None else [answer.present]
        objections = [*answer.nearest, *(step.why for step in answer.steps_down)]
        tops += [each.row for each in objections if isinstance(each, Objection)]
        return list(dict.fromkeys(tops))[:MOST_FEATURED]

    def _found(self, setup: Setup) -> dict[str, object]:
        sizing, top = self.sizing, self.sizing.loads[-1]
        chosen = self._simulated([Cell(setup, load) for load in sizing.loads])
        second = sizing.vetting.second_opinion(setup)
        steps = list(sizing.steps_down(setup)) if len(sizing.real) <= 1 else []
        misses = [why for _, why in steps if isinstance(why, Miss)]
        objections = dict(zip((m.cell for m in misses), self._objections(misses), strict=True))
        lines, gaps = self._lines(setup, [self.rows[at] for at in chosen])
        return {
            "chosen": chosen,
            "second": (second.cell.load, second.judgement),
            "lighter_loads": tuple(sizing.vetting.lighter_loads(setup)),
            "steps_down": tuple(
                StepDown(
                    setting=setting, why=objections[why.cell] if isinstance(why, Miss) else why
                )
                for setting, why in steps
            ),
            "runners_up": self._simulated([Cell(each, top) for each in sizing.runners_up(setup)]),
            "present": self._present(),
            "lines": tuple(lines),
            "gaps": tuple(gaps),
        }

    def _none_found(self) -> dict[str, object]:
        sizing, space = self.sizing, self.sizing.space
        shortage: Shortage | None = None
        if not (nearest := self._objections(sizing.nearest())):  # Formulas ruled them all out.
            count = max(filter(space.is_within_budget, space.replicas), default=space.replicas[0])
            shortage, top = sizing.shortage(count), sizing.loads[-1]
            nearest = [Objection(row=self._simulated([Cell(space.roomiest(count), top)])[0])]
        rows, needed = [self.rows[each.row] for each in nearest], tasks_needed(space.profile)
        judgement = nearest[0].second or rows[0].judgement
        is_short = only_lacks_tasks(judgement) and tasks_in(rows[0]) < needed
        is_open = only_lacks_tasks(judgement) and not shortage
        lacks_cpus = any(Code.NEEDS_CPUS in each.judgement.blocks for each in rows)
        verdict: Verdict = "inconclusive" if is_open or lacks_cpus else "refuted"
        return {
            "verdict": verdict,
            "nearest": tuple(nearest),
            "shortage": shortage,
            "tasks_needed": needed if is_short and is_open else None,
        }

    def _ranges(self) -> Iterator[Range]:
        space = self.sizing.space
        axes = [(Setting("replicas"), space.replicas)] if len(space.replicas) > 1 else []
        sized = [(Setting("resource", name), sizes) for name, sizes in space.resources.items()]
        for setting, values in (*axes, *((d.setting, d.values) for d in space.pools), *sized):
            yield Range(setting=setting, least=values[0], most=values[-1])

    def _present(self) -> int | None:
        choices, trial = self.choices, self.sizing.trial
        if (setup := choices.subject()) is None:
            return None
        if not choices.named and choices.written:  # As it was written, without the call's options.
            setup = setup.with_pool(choices.profile.configured(choices.varied, choices.written))
        cell = Cell(setup, self.sizing.loads[-1])
        refused = trial.experiment.engine.refusal(setup, trial.experiment.script(cell, 0))
        return None if refused else self._simulated([cell])[0]

    def _objections(self, misses: Sequence[Miss]) -> list[Objection]:
        rows = self._simulated([miss.cell for miss in misses])
        return [Objection(row=at, second=m.second) for at, m in zip(rows, misses, strict=True)]

    def _simulated(self, cells: Sequence[Cell]) -> tuple[int, ...]:
        """Of a long profile, one repeat in detail is enough for the plots and the causes."""
        sizing = self.sizing
        is_large = sizing.vetting.sieve.excerpt or len(sizing.space.base.pools) > 1
        judged = sizing.trial.assess(cells, sizing.repeats, 1 if is_large else sizing.repeats)
        return tuple(map(self._keep, judged))

    def _keep(self, judged: Judged) -> int:
        keys = [(each.runs[0].engine, each.cell) for each in self.rows]
        if (key := (judged.runs[0].engine, judged.cell)) in keys:
            return keys.index(key)
        self.rows.append(judged)
        return len(keys)

    def _lines(self, setup: Setup, judged: Sequence[Judged]) -> tuple[list[Lines], list[Gap]]:
        from harness.api.snippets import lines_for  # The Spring importer is slow to import.

        runs = (run for each in judged for run in (*each.runs, *each.long_runs))
        never_full = not any(pool["rejected"] for run in runs for pool in run.pools.values())
        space, choices = self.sizing.space, self.choices
        sized = {*(dial.name for dial in space.pools), *choices.pools, *space.resources}
        return lines_for(setup, sized, choices.bindings(), never_full=never_full)
