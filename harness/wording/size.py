"""The answer of `size`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.analysis.findings import Code
from harness.analysis.fixes import Setting
from harness.analysis.verdict import Verdict, worst
from harness.results.answers import Objection, Shortage, SizeAnswer, StepDown, ToldAnswer
from harness.results.model import Evidence, PoolResult
from harness.spec.pool import show_bound
from harness.spec.setup import Setup
from harness.spec.units import format_count, format_number
from harness.wording import remarks, size_tables
from harness.wording.account import account_of
from harness.wording.phrases import listed, show_ms, whole
from harness.wording.searches import SIMULATED, full_name, hazards_of, provisos, reason
from harness.wording.snippets import gap_text, snippet_of


def tell_size(evidence: Evidence, answer: SizeAnswer) -> ToldAnswer:
    teller = _Teller(evidence, answer)
    headline, *paragraphs = teller.found() if answer.chosen else teller.none_found()
    snippets = tuple(map(snippet_of, answer.lines))
    return ToldAnswer(
        kind="told",
        verdict=answer.verdict,
        headline=f"{headline}{provisos(evidence.profile, evidence.pools[0].cell.setup)}.",
        paragraphs=tuple(paragraphs),
        tables=tuple(each for each in size_tables.tables(evidence, answer) if each.rows),
        snippets=snippets,
        data=teller.data() | {"snippets": {each.title: each.code for each in snippets}},
    )


@dataclass(frozen=True)
class _Teller:
    evidence: Evidence
    answer: SizeAnswer

    @property
    def is_lone(self) -> bool:
        """Whether a lone pool is all that was searched."""
        knobs = {each.setting.knob for each in self.answer.ranges}
        return len(self.evidence.pools[0].cell.setup.pools) == 1 and knobs == {"threads"}

    @property
    def noun(self) -> str:
        return "pool" if self.is_lone else "setup"

    def found(self) -> Iterator[str]:
        answer, profile, top = self.answer, self.evidence.profile, self._row(self.answer.chosen)
        name = self._name(top.cell.setup)
        if not answer.real:
            yield f"Use {name}: the smallest {self.noun} that is backed in simulation"
        elif answer.verdict == "backed":
            yield f"Use {name}: backed in simulation, and confirmed on the {self._engine} engine"
        else:
            yield f"{name} is backed in simulation, but unconfirmed on the {self._engine} engine"
        yield " ".join(self._grounds(top))
        yield from [f"{SIMULATED}. --confirm python or jvm does that."] * (not answer.real)
        yield from self._real_misses()
        yield from map(self._why_not_fewer, answer.steps_down)
        yield from hazards_of(top)
        if not any(clause.percentile for clause in profile.clauses) and top.figures["peak_queue"]:
            yield (
                "The SLO sets no limit on latency, so tasks may queue for any time: p99 is "
                f"{show_ms(top.figures['latency_p99_ms'])}. If that matters, add one, as in "
                "`slo: {p99: 500ms}`."
            )
        yield from remarks.assumptions(profile, top)
        named = len(top.cell.setup.pools) > 1
        yield from filter(None, [" ".join(gap_text(gap, named=named) for gap in answer.gaps)])

    def none_found(self) -> Iterator[str]:
        answer = self.answer
        if answer.real:
            yield f"No {self.noun} was confirmed: real threads did worse than the simulation"
            yield from self._real_misses()
            yield "Search again from a larger size, with --max, or with more --headroom."
            return
        nearest = self.evidence.pools[answer.nearest[0].row]
        if answer.tasks_needed:
            tasks = whole(nearest.figures["offered"] * answer.repeats, "task")
            yield f"The profile is too short to back any {self.noun}"
            yield (
                f"{answer.repeats} repeats hold {tasks}, and this SLO takes at least "
                f"{answer.tasks_needed:,} to back. Lengthen the profile, or raise --repeats."
            )
        else:
            outcome = "meets the SLO" if answer.verdict == "refuted" else "could be backed"
            yield f"No {self.noun} {outcome} with {self._ranges()}"
            if shortage := answer.shortage:
                yield f"{self._shortage(shortage)} {_cure(self.evidence, shortage)}"
            yield self._objection("The nearest", answer.nearest[0], 3)
            if nearest.verdict != "backed":
                yield from account_of(self.evidence.profile, nearest).advice
        yield f"{SIMULATED}."

    def data(self) -> dict[str, Any]:
        answer, rows = self.answer, self.evidence.pools
        setup = self._row(answer.chosen).cell.setup if answer.chosen else None
        pool = setup and setup.pool
        return {
            "pool": pool and pool.label,
            "core": pool and pool.core,
            "max": pool and show_bound(pool.max),
            "queue": pool and show_bound(pool.queue),
            "policy": pool and pool.policy,
            "pools": setup and {name: each.label for name, each in setup.pools},
            "resources": setup and dict(setup.resources),
            "replicas": setup and setup.replicas,
            "confirmed_on": self._engine if answer.real and answer.verdict == "backed" else None,
            "loads": list(answer.loads),
            "repeats": answer.repeats,
            "runners_up": [rows[at].cell.setup.specs[0].label for at in answer.runners_up],
        }

    @property
    def _engine(self) -> str:
        return self._row(self.answer.real[-1]).engine

    def _row(self, rows: Sequence[int]) -> PoolResult:
        """At the highest load."""
        return self.evidence.pools[rows[-1]]

    def _name(self, setup: Setup) -> str:
        return setup.specs[0].full_name if self.is_lone else full_name(setup)

    def _verdict(self, rows: Sequence[int]) -> Verdict:
        return worst(self.evidence.pools[at].verdict for at in rows)

    def _grounds(self, top: PoolResult) -> Iterator[str]:
        answer = self.answer
        loads = listed([f"{load:g}" for load in answer.loads])
        yield f"Simulated, it is backed at load {loads}, over {answer.repeats} repeats."
        yield from remarks.lasting(self.evidence.profile, top)
        lighter = answer.lighter_loads
        at_lighter = f", nor do {len(lighter)} lighter loads, down to {min(lighter, default=0):g}"
        yield f"A second seed shows nothing against it{at_lighter * bool(lighter)}."
        if len(answer.real) <= 1:
            minimal = "" if self.is_lone else ", and no one number can be lowered a step"
            yield f"The search allowed {self._ranges()}{minimal}."

    def _ranges(self) -> str:
        spans = []
        for each in self.answer.ranges:
            ends = (
                "any number of" if math.isinf(n) else f"{n:,.0f}" for n in (each.least, each.most)
            )
            spans.append(f"{' to '.join(dict.fromkeys(ends))} {self._what(each.setting)}")
        return listed(spans) or "the numbers as they are"

    def _what(self, setting: Setting) -> str:
        if setting.knob == "resource":
            return f"units of `{setting.name}`"
        several = len(self.evidence.pools[0].cell.setup.pools) > 1
        return setting.knob + f" in `{setting.name}`" * (several and setting.knob == "threads")

    def _real_misses(self) -> Iterator[str]:
        for tried in self.answer.real:
            if (verdict := self._verdict(tried)) != "backed":
                miss = self._row([at for at in tried if self.evidence.pools[at].verdict == verdict])
                yield (
                    f"{self._name(miss.cell.setup)} qualified in simulation, but its verdict on "
                    f"the {miss.engine} engine at load {miss.cell.load:g} is {verdict}. "
                    f"{reason(self.evidence.profile, miss)}"
                )

    def _why_not_fewer(self, step: StepDown) -> str:
        question = f"Why not fewer {self._what(step.setting)}?"
        if isinstance(step.why, Shortage):
            return f"{question} {self._shortage(step.why)}"
        setup = self.evidence.pools[step.why.row].cell.setup
        short = None if self.is_lone else size_tables.value_text(setup, step.setting)
        return f"{question} {self._objection('The nearest', step.why, 1 + self.is_lone, short)}"

    def _objection(
        self, subject: str, objection: Objection, sentences: int, name: str | None = None
    ) -> str:
        row = self.evidence.pools[objection.row]
        where = f"load {row.cell.load:g}"
        if objection.second:
            where += " on a second seed"
            row = row.model_copy(update={"judgement": objection.second, "causes": ()})
        return (
            f"{subject}, {name or self._name(row.cell.setup)}, is {row.verdict} at {where}. "
            f"{reason(self.evidence.profile, row, sentences)}"
        )

    def _shortage(self, shortage: Shortage) -> str:
        what = "CPU cores" if shortage.setting.knob == "cpus" else self._what(shortage.setting)
        each = f" on each of {format_count(shortage.replicas, 'replica')}" * (shortage.replicas > 1)
        if each and (down := self.evidence.profile.replicas.down):
            each += f" ({down} down)"
        return (
            f"At load {self.answer.loads[-1]:g} the work keeps {format_number(shortage.needs)} "
            f"{what} busy{each}, and there can be only {format_number(shortage.has)}."
        )


def _cure(evidence: Evidence, shortage: Shortage) -> str:
    setting, profile = shortage.setting, evidence.profile
    if setting.knob == "threads":
        return "Search larger sizes with --max."
    if setting.knob == "cpus":
        unstated = any(Code.NEEDS_CPUS in each.judgement.blocks for each in evidence.pools)
        return "Say how many there are, with `cpus`." if unstated else "Add CPUs or replicas."
    if profile.resources[setting.name].limit:
        return "No number of threads can help. Hold it for less time, or raise its size or `limit`."
    most = 2 * math.ceil(shortage.needs)
    return f"No number of threads can help. Search it too: --resource {setting.name}=1..{most}."
