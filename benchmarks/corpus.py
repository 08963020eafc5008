"""How often verdicts, sizes and fixes are right, on the seeded corpora of tests/corpus.

Run as a module, it counts a slice of one: `python -m benchmarks.corpus lasting 1000 1250`.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator

from benchmarks.figure import Figure
from tests.corpus import lasting, sizes
from tests.corpus.diagnoses import diagnose
from tests.corpus.planted import CAUSES

# Seeds below these are for the tests, and for looking into faults.
SEEDS = {
    "lasting": range(1000, 2000),
    "alike": range(1000, 1100),
    "size": range(1000, 1122),
    "planted": range(1000, 1200),
}
_SAME, _RIGHT, _NOT_PLANTED = "the same verdict", "right", "nothing was planted"


def _alike(seed: int) -> str:
    verdicts = lasting.alike_verdicts(seed)
    return _SAME if len(verdicts) == 1 else " or ".join(sorted(verdicts))


def _planted(seed: int) -> str:
    cause = list(CAUSES)[seed % len(CAUSES)]
    if (found := diagnose(cause, seed)) is None:
        return _NOT_PLANTED
    tests = {"another fix": found.names_it, "not backed": found.holds, "other blame": found.agrees}
    faults = [name for name, passed in tests.items() if not passed]
    return f"{cause}: {', '.join(faults)}" if faults else _RIGHT


OUTCOMES: dict[str, Callable[[int], str]] = {
    "lasting": lasting.outcome,
    "alike": _alike,
    "size": sizes.outcome,
    "planted": _planted,
}


def measure() -> Iterator[Figure]:
    counts = {name: Counter(map(OUTCOMES[name], seeds)) for name, seeds in SEEDS.items()}

    def figure(title: str, corpus: str, faults: int, allowed: float, uncounted: str = "") -> Figure:
        cases = counts[corpus].total() - counts[corpus][uncounted]
        detail = "; ".join(f"{count} {name}" for name, count in counts[corpus].most_common())
        return Figure(title, faults, f"of {cases:,}", at_most=allowed * cases, detail=detail)

    def others(corpus: str, *fine: str) -> int:
        return sum(count for name, count in counts[corpus].items() if name not in fine)

    wrong = counts["lasting"][lasting.WRONGLY_BACKED]
    yield figure("backed on 20 s, and clearly refuted on an hour", "lasting", wrong, 0)
    yield figure(
        "pools that behave alike, with unlike verdicts", "alike", others("alike", _SAME), 0
    )
    missized = others("size", sizes.HOLDS, sizes.NO_POOL)
    yield figure("sizes that fail, or are too large", "size", missized, 0)
    missed = others("planted", _RIGHT, _NOT_PLANTED)
    yield figure("planted causes that the first fix misses", "planted", missed, 0.02, _NOT_PLANTED)


if __name__ == "__main__":
    corpus, first, stop = sys.argv[1:]
    for each in range(int(first), int(stop)):
        print(each, OUTCOMES[corpus](each), sep="\t", flush=True)
