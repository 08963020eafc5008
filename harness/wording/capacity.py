"""The answer of `capacity`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.analysis.findings import Code
from harness.analysis.verdict import Verdict
from harness.results.answers import CapacityAnswer, Stretch, Table, ToldAnswer
from harness.results.model import Evidence, PoolResult
from harness.spec.units import format_number
from harness.wording import remarks
from harness.wording.phrases import listed
from harness.wording.searches import SIMULATED, full_name, hazards_of, provisos, reason

_TOO_FEW = "too few tasks to tell"
_PLACES = {"backed": "inside", "refuted": "outside"}


def tell_capacity(evidence: Evidence, answer: CapacityAnswer) -> ToldAnswer:
    teller, setup = _Teller(evidence, answer), evidence.pools[0].cell.setup
    paragraphs = [
        *teller.breaks(),
        *teller.open_ends(),
        *[text for each in teller.holding for text in hazards_of(teller.rows(each)[-1])][:1],
        *remarks.assumptions(evidence.profile, evidence.pools[0]),
        *teller.confirmation(),
    ]
    holds = [[answer.amounts[each.rows[end]] for end in (0, -1)] for each in teller.holding]
    return ToldAnswer(
        kind="told",
        verdict=answer.verdict,
        own_verdict=teller.own_verdict,
        headline=f"{teller.ranges()} {teller.own_load()}",
        paragraphs=tuple(paragraphs),
        tables=(teller.table(),),
        holding_loads=answer.holding_loads,
        stretches=answer.stretches,
        data={
            "pool": setup.pool and setup.pool.label,
            "holds": holds,
            "holds_unit": answer.unit,
            "holding_loads": [list(each) for each in answer.holding_loads],
            "own_load": _PLACES.get(teller.own_verdict, "undecided"),
            "confirmed_on": teller.confirmed_on,
        },
    )


@dataclass(frozen=True)
class _Teller:
    evidence: Evidence
    answer: CapacityAnswer

    @property
    def holding(self) -> list[Stretch]:
        return [each for each in self.answer.stretches if each.state == "holds"]

    @property
    def own(self) -> tuple[Stretch, int]:
        """The stretch and the row of the profile's own load."""
        played = ((each, at) for each in self.answer.stretches for at in each.rows)
        return min(played, key=lambda pair: abs(self.evidence.pools[pair[1]].cell.load - 1))

    @property
    def own_verdict(self) -> Verdict:
        if self.answer.verdict == "failed":
            return "failed"
        if (state := self.own[0].state) == "holds":
            return self.answer.verdict
        return "refuted" if state == "misses" else "inconclusive"

    @property
    def confirmed_on(self) -> str | None:
        played = [self._real_in(each) for each in self.holding]
        if played and self.answer.verdict == "backed":
            engines = [each and each.verdict == "backed" and each.engine for each in played]
            return str(engines[0]) if all(engines) else None
        return None

    def rows(self, stretch: Stretch) -> list[PoolResult]:
        return [self.evidence.pools[at] for at in stretch.rows]

    def ranges(self) -> str:
        answer, setup = self.answer, self.evidence.pools[0].cell.setup
        checked = f", and spot-checked on the {self.confirmed_on} engine" * bool(self.confirmed_on)
        basis = f"(simulated{checked}{provisos(self.evidence.profile, setup)})"
        spans = ", and at ".join(f"{self._span(each.rows)} {answer.unit}" for each in self.holding)
        verb = "holds" if spans or answer.verdict == "refuted" else "could be backed"
        return f"{full_name(setup)} {verb} at {spans or 'no load'} {basis}."

    def own_load(self) -> str:
        stretch, at = self.own
        own = f"The profile's own load, {self._span([at])} {self.answer.unit},"
        if stretch.state == "holds":
            room = f", with room for {stretch.high_load - 1:.0%} more" * self.answer.scales
            return f"{own} is inside{room}."
        if stretch.state == "misses":
            return f"{own} is {'outside: there it misses' if self.holding else 'refuted'}" + (
                " the SLO." if self.holding else "."
            )
        return f"{own} is undecided: {self._doubt([self.evidence.pools[at]])}."

    def breaks(self) -> Iterator[str]:
        for at in self.answer.breaks:
            row = self.evidence.pools[at]
            yield f"At {self._at(at)} it is {row.verdict}. {reason(self.evidence.profile, row, 2)}"
        if vetoed := self.answer.vetoed:
            yield (
                f"At load {listed([f'{load:g}' for load in vetoed])} it passed once, but not with "
                "other random arrivals. That counts as undecided."
            )

    def open_ends(self) -> Iterator[str]:
        """The edges that come from the search, and not from the setup."""
        first, last = self.answer.stretches[0], self.answer.stretches[-1]
        if not self.answer.scales:
            yield "A periodic job keeps its period at any load, so only one load was played."
            return
        if first.state == "holds":
            yield f"Nothing lighter than {self._at(first.rows[0])} was played."
        elif first.state == "undecided" and self._doubt(self.rows(first)) == _TOO_FEW:
            yield (
                f"Up to {self._at(first.rows[-1])} nothing is refuted, but the runs have too few "
                "tasks to back the SLO. A longer profile would settle that."
            )
        if last.state == "holds":
            yield f"It still holds at {self._at(last.rows[-1])}, the highest load that was played."

    def confirmation(self) -> Iterator[str]:
        rows, agreed = self.evidence.pools, []
        if not self.answer.real:
            yield f"{SIMULATED}."
            return
        simulated = {rows[at].cell: rows[at] for s in self.answer.stretches for at in s.rows}
        for at in self.answer.real:
            played, verdict = rows[at], rows[at].verdict
            if verdict == (expected := simulated[played.cell].verdict):
                agreed.append(f"{self._at(at)}: {verdict}")
                continue
            says = "disagrees" if verdict in ("backed", "refuted") else "did not settle it"
            yield (
                f"The {played.engine} engine {says} at {self._at(at)}: {verdict}, where the "
                f"simulation says {expected}. {reason(self.evidence.profile, played)}"
                + " So that range is left out."
                * (verdict == "refuted")
            )
        if agreed:
            engine = rows[self.answer.real[0]].engine
            yield f"The {engine} engine agrees at {'; '.join(agreed)}. The edges are simulated."

    def table(self) -> Table:
        engines = [self.evidence.pools[at].engine for at in self.answer.real[:1]]
        rows = []
        for stretch in self.answer.stretches:
            loads = _from_to([f"{stretch.low_load:g}", f"{stretch.high_load:g}"])
            real = self._real_in(stretch)
            checked = f"{real.verdict} at load {real.cell.load:g}" if real else ""
            state = self._state(stretch)
            rows.append((self._span(stretch.rows), loads, state, *[checked] * len(engines)))
        header = (self.answer.unit, "load", "simulated", *engines)
        return Table(title="From near idle to past saturation", header=header, rows=tuple(rows))

    def _real_in(self, stretch: Stretch) -> PoolResult | None:
        real = (self.evidence.pools[at] for at in self.answer.real)
        return next((r for r in real if stretch.low_load <= r.cell.load <= stretch.high_load), None)

    def _span(self, rows: Sequence[int]) -> str:
        return _from_to([format_number(self.answer.amounts[rows[end]]) for end in (0, -1)])

    def _at(self, row: int) -> str:
        load = self.evidence.pools[row].cell.load
        return f"{self._span([row])} {self.answer.unit} (load {load:g})"

    def _state(self, stretch: Stretch) -> str:
        if stretch.state == "holds":
            return "holds"
        if stretch.state == "undecided":
            return f"undecided: {self._doubt(self.rows(stretch))}"
        checks = (check for row in self.rows(stretch) for check in row.judgement.checks)
        missed = dict.fromkeys(check.clause.name for check in checks if check.status == "missed")
        return f"misses {', '.join(missed)}" if missed else "fails"

    def _doubt(self, rows: Sequence[PoolResult]) -> str:
        blocks = {code for row in rows for code in row.judgement.blocks}
        if Code.NEEDS_CPUS in blocks:
            return "it takes more than one CPU core"
        if Code.STILL_GROWING in blocks:
            return "its backlog keeps growing"
        if all(row.verdict == "backed" and row.cell.load not in self.answer.vetoed for row in rows):
            return "real threads did worse"
        fewest = min(row.figures.get("offered", 0) * row.repeats for row in rows)
        return _TOO_FEW if fewest < self.answer.tasks_needed else "too close to call"


def _from_to(ends: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys(ends))
