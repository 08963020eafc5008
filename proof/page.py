"""Fills the tables and the plot of docs/proof.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.report.charts.png import to_png
from harness.report.charts.svg import to_svg
from harness.report.plots.agreement import Pair, agreement_chart
from harness.spec.units import format_duration
from proof.setups import CALM, Setup

PAGE = Path(__file__).parents[1] / "docs" / "proof.md"
P99_WITHIN, LOSS_WITHIN = 0.10, 0.01


@dataclass(frozen=True)
class Figures:
    p99_ms: float
    loss: float
    verdict: str | None


@dataclass(frozen=True)
class Row:
    setup: Setup
    model: Figures
    real: Figures
    p99_range_ms: tuple[float, float]  # Of the model's mean of five runs, 19 times in 20.

    @property
    def p99_error(self) -> float:
        return self.model.p99_ms / self.real.p99_ms - 1

    @property
    def loss_error(self) -> float:
        return self.model.loss - self.real.loss

    @property
    def hits(self) -> tuple[bool, bool, bool]:
        same_verdict = self.model.verdict == self.real.verdict
        return abs(self.p99_error) <= P99_WITHIN, abs(self.loss_error) <= LOSS_WITHIN, same_verdict


def write_page(predictions: Sequence[Row], mechanics: Sequence[Row]) -> None:
    text = PAGE.read_text(encoding="utf-8")
    for name, rows in (("predictions", predictions), ("mechanics", mechanics)):
        print(table := _table(rows, verdicts=rows is predictions))
        text = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1{table}\2", text)
    PAGE.write_text(text, encoding="utf-8")
    pairs = [
        Pair(
            f"{number}. p99",
            row.model.p99_ms,
            row.real.p99_ms,
            _ms,
            "agrees" if row.hits[0] else "disagrees",
            row.p99_range_ms,
        )
        for number, row in enumerate(predictions, 1)
    ]
    chart = agreement_chart(pairs, P99_WITHIN, "The example shop, in setups that it had never run")
    PAGE.with_suffix(".png").write_bytes(to_png(to_svg(replace(chart, title="Predicted p99"))))


def _table(rows: Sequence[Row], *, verdicts: bool) -> str:
    hits = [f"{sum(each)} of {len(rows)}" for each in zip(*(row.hits for row in rows), strict=True)]
    summary = f"The p99 is within 10% in {hits[0]} setups, and loss is within 1 point in {hits[1]}."
    summary += f" The verdict is the same in {hits[2]}." * verdicts
    header = ["", "Setup", "Load", "Real p99", "Model", "Real loss", "Model", "Verdict"]
    lines = [header, ["---"] * len(header), *(_cells(*each) for each in enumerate(rows, 1))]
    shown = (line if verdicts else line[1:2] + line[3:-1] for line in lines)
    return "\n".join([summary, "", *(f"| {' | '.join(line)} |" for line in shown), "", ""])


def _cells(number: int, row: Row) -> list[str]:
    model, real = row.model, row.real
    judged = [
        f"{_ms(model.p99_ms)} ({round(100 * row.p99_error):+}%)".replace("+0%", "0%"),
        f"{model.loss:.1%}",
        f"{real.verdict}" + f"; model: {model.verdict}" * (model.verdict != real.verdict),
    ]
    p99, loss, verdict = (
        text if hit else f"**{text}**" for text, hit in zip(judged, row.hits, strict=True)
    )
    load = f"{row.setup.rate_per_s}/s"
    return [
        str(number),
        _name(row.setup),
        load,
        _ms(real.p99_ms),
        p99,
        f"{real.loss:.1%}",
        loss,
        verdict,
    ]


def _name(setup: Setup) -> str:
    parts = [setup.quotes]
    if setup.tomcat_threads != CALM.tomcat_threads:
        parts.append(f"Tomcat {setup.tomcat_threads}")
    if setup.connections != CALM.connections:
        parts.append(f"Hikari {setup.connections}")
    if setup.connection_timeout_ms != CALM.connection_timeout_ms:
        parts.append(f"time-out {setup.connection_timeout_ms} ms")
    return ", ".join(parts)


def _ms(value: float) -> str:
    return format_duration(value / 1000)
