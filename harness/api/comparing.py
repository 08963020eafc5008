"""`compare`: did it get worse?"""

import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.api.options import PathLike, read_option
from harness.api.result import to_frame
from harness.comparison.changes import Change
from harness.comparison.matching import Match, Matches, match_results
from harness.comparison.metrics import Tolerance
from harness.report.comparison import comparison_markdown
from harness.results.folder import folder_name
from harness.results.model import Evidence, Row
from harness.results.reading import MANIFEST, read_evidence
from harness.spec.units import parse_percentage, parse_share
from harness.wording.comparison import crossing_text, doubt_text, note_text, remark_text, sentences

if TYPE_CHECKING:
    from pandas import DataFrame

Comparable = PathLike | Evidence


class Comparison(Matches):
    """Its `verdict` is "regressed", "no-regression" or "inconclusive"."""

    @property
    def regressed(self) -> bool:
        return self.verdict == "regressed"

    @property
    def explanation(self) -> str:
        return "\n".join(sentences(self))

    @property
    def notes(self) -> tuple[str, ...]:
        """What else differs between the two results, and what was left out."""
        return tuple(map(note_text, self.context))

    @cached_property
    def changes(self) -> "DataFrame":
        """A row for each pool and figure."""
        return to_frame(self._rows())

    def to_markdown(self) -> str:
        return comparison_markdown(self)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "verdict": self.verdict,
            "explanation": self.explanation,
            "notes": list(self.notes),
            "tolerance": self.tolerance.ratio,
            "loss_tolerance": self.tolerance.share,
            "pools": [
                {
                    **_identity(match),
                    "verdict": match.verdict,
                    "crossed_slo": match.has_crossed,
                    "faults": [crossing_text(match, each) for each in match.crossings],
                    "doubts": list(map(doubt_text, match.doubts)),
                }
                for match in self.matches
            ],
            "changes": self._rows(),
        }

    def _rows(self) -> list[Row]:
        return [_identity(match) | _row(each) for match in self.matches for each in match.changes]

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"


def compare(
    old: Comparable,
    new: Comparable,
    *,
    tolerance: str | None = None,
    loss_tolerance: str | None = None,
) -> Comparison:
    """Did any pool cross its SLO, or get worse beyond the noise and the tolerance?

    Each side is a result, its folder, or the folder in which `check` put several decisions.
    `tolerance` ("10%") is a part of the old latency, throughput or memory. `loss_tolerance`
    ("0.5%") is a part of all tasks, for loss and caller_ran.
    """
    limits = {}
    if tolerance is not None:
        limits["ratio"] = read_option("tolerance", parse_percentage, tolerance)
    if loss_tolerance is not None:
        limits["share"] = read_option("loss_tolerance", parse_share, loss_tolerance)
    before, after = _by_name(old), _by_name(new)
    if ("" in before) != ("" in after):  # A lone decision gets no folder of its own.
        before, after = (
            {name or folder_name(each.manifest.profile_name): each for name, each in side.items()}
            for side in (before, after)
        )
    return Comparison(**vars(match_results(before, after, Tolerance(**limits))))


def _by_name(given: Comparable) -> dict[str, Evidence]:
    if isinstance(given, Evidence):
        return {"": given}
    folder = Path(given)
    inner = [] if any(folder.glob(MANIFEST)) else sorted(folder.glob(f"*/{MANIFEST}"))
    return {each.parent.name: read_evidence(each.parent) for each in inner} or {
        "": read_evidence(folder)
    }


def _identity(match: Match) -> Row:
    return {"pool": match.name, "old_verdict": match.old.verdict, "new_verdict": match.new.verdict}


def _row(change: Change) -> Row:
    figures = {name: getattr(change, name) for name in ("old", "new", "change", "low", "high")}
    return {
        "metric": change.metric.column,
        **{name: None if math.isnan(value) else value for name, value in figures.items()},
        "test": "paired" if change.paired else "unpaired",
        "status": change.status,
        "remark": remark_text(change) or None,
    }
