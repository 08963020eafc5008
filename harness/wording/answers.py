"""The answer of a search, in words: the one view that the terminal and every report show."""

from harness.results.answers import CapacityAnswer, SizeAnswer, ToldAnswer
from harness.results.model import Evidence
from harness.wording.capacity import tell_capacity
from harness.wording.size import tell_size


def answer_of(evidence: Evidence) -> ToldAnswer | None:
    answer = evidence.verdicts.answer
    if isinstance(answer, SizeAnswer):
        return tell_size(evidence, answer)
    if isinstance(answer, CapacityAnswer):
        return tell_capacity(evidence, answer)
    return answer
