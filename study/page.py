"""Turns the answers into the page. Its sentences are in templates/, and branch on the results."""

import io
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import jinja2

from harness.report.facts import MARKS, Metric, latency, show_mib, show_ms
from harness.results.files import write_file
from harness.results.model import Manifest
from harness.spec.units import (
    format_count,
    format_duration,
    format_number,
    format_share,
    format_size,
)
from harness.wording.phrases import listed
from study import executors, growth, lab, memory, plots, policies, region, spring
from study.lab import Lab, Outcome
from study.style import styled

PAGE, PICTURES = "is-10-50-200-right.md", "study"
_DPI = 110
_DOUBTS = {
    "noise": "the harness ran late",
    "chance": "too few runs to tell",
    "still-growing": "queue still filling",
    "near-saturation": "nearly always busy",
}


@dataclass(frozen=True)
class Answers:
    manifest: Manifest  # Of any run on the usual JVM.
    region: region.Region
    growth: growth.Growth
    memory: memory.Memory
    policies: policies.Policies
    executors: executors.Executors
    spring: spring.Spring

    @property
    def worst_lag_ms(self) -> float:
        """Of the real runs whose latency is shown."""
        replacements = self.region.replacements
        timed: list[Outcome] = [
            *self.region.growing.real.values(),
            *self.region.grown.real.values(),
            *(each.full_core for each in replacements),
            *(each.smallest for each in replacements if each.smallest),
            *self.policies.by_policy.values(),
            self.policies.few_callers,
            *self.executors.waiting,
            *self.executors.computing,
        ]
        return max(float(outcome["lag_p99_ms"]) for outcome in timed)


def write_page(run: Lab, answers: Answers, folder: Path) -> Path:
    text = render("page", run, **vars(answers), worst_lag_ms=answers.worst_lag_ms)
    files = {PAGE: text.encode()}
    with styled():
        for name, figure in {
            "map": plots.draw_region(answers.region),
            "growth": plots.draw_growth(answers.growth),
            "memory": plots.draw_memory(answers.memory),
            "policies": plots.draw_policies(answers.policies),
        }.items():
            figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
            files[f"{PICTURES}/{name}.png"] = png.getvalue()
    for name, content in files.items():
        write_file(folder / name, content)
    return folder / PAGE


def render(template: str, run: Lab, **answers: object) -> str:
    """A template sees the answers by name, and the settings of each question under `plan`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("study"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=format_number,
        duration=format_duration,
        share=format_share,
        size=format_size,
        count=format_count,
        ms=show_ms,
        verdict=verdict_text,
        latency=lambda outcome, percentile=99: latency(percentile).text(outcome.row),
        process_memory=lambda outcome: Metric("peak_rss_mib", "", show_mib).text(outcome.row),
        span=lambda values, show="number": span_text(values, environment.filters[show]),
        names=lambda names: listed([f"`{name}`" for name in names]),
    )
    modules = (region, growth, memory, policies, executors)
    plan = {module.__name__.removeprefix("study."): module for module in modules}
    text = environment.get_template(f"{template}.md.j2").render(
        answers, run=run, lab=lab, plan=plan, pictures=PICTURES
    )
    return "\n\n".join(map(_reflow, filter(str.strip, text.split("\n\n")))) + "\n"


def verdict_text(outcome: Outcome) -> str:
    doubts = ", ".join(_DOUBTS.get(code, code) for code in dict.fromkeys(outcome.doubts))
    doubts = "in the long run" if outcome.fails_later else doubts
    return f"{MARKS[outcome.verdict]} {outcome.verdict}" + (f" ({doubts})" if doubts else "")


def span_text(values: Iterable[float], show: Callable[[float], str]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(show, (ordered[0], ordered[-1]))))


def _reflow(block: str) -> str:
    """A template breaks its lines where it branches. Tables, headings and images keep theirs."""
    if (block := block.strip()).startswith(("|", "#", "!")):
        return block
    return textwrap.fill(
        " ".join(block.split()), 120, break_long_words=False, break_on_hyphens=False
    )
