"""Verdicts as JUnit XML: red whenever the verdict is not `backed`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from harness.analysis.findings import LACK_OF_DATA, Code
from harness.report import facts, tables
from harness.report.text import plain, plain_lines
from harness.results.answers import ToldAnswer
from harness.results.model import Evidence, PoolResult
from harness.wording.account import account_of, finding_text
from harness.wording.answers import answer_of

# A failure is proof against the pool. An error is the lack of proof either way.
_TAGS = {"refuted": "failure", "inconclusive": "error", "failed": "error"}


@dataclass(frozen=True)
class _Case:
    group: str
    name: str
    verdict: str
    message: str
    detail: Sequence[str]


def junit_xml(evidences: Sequence[Evidence]) -> str:
    """A suite for each result, and a case for each SLO clause of each pool."""
    root = ElementTree.Element("testsuites", name="poolproof")
    root.extend([_suite(evidence) for evidence in evidences])
    _count(root)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _suite(evidence: Evidence) -> ElementTree.Element:
    manifest = evidence.manifest
    name = plain(manifest.profile_name)
    suite = ElementTree.Element("testsuite", name=name, timestamp=manifest.created[:19])
    footer = [f"Report: {evidence.folder / 'report.html'}"] if evidence.folder else []
    footer.append(f"Repeat it with: {manifest.command}")
    for case in _cases(evidence):
        element = ElementTree.SubElement(
            suite,
            "testcase",
            classname=f"{name}.{plain(case.group)}",
            name=plain(case.name),
            time="0",
        )
        if tag := _TAGS.get(case.verdict):
            inner = ElementTree.SubElement(
                element, tag, type=case.verdict, message=plain(case.message)
            )
        else:
            inner = ElementTree.SubElement(element, "system-out")
        inner.text = plain_lines("\n".join(dict.fromkeys([case.message, *case.detail, *footer])))
    _count(suite)
    return suite


def _count(element: ElementTree.Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", "0")  # Some readers require it. A clause has no time of its own.


def _cases(evidence: Evidence) -> Iterator[_Case]:
    if answer := answer_of(evidence):
        yield from _search_cases(evidence, answer)
    else:
        for pool in evidence.pools:
            yield from _pool_cases(evidence, pool)


def _search_cases(evidence: Evidence, answer: ToldAnswer) -> Iterator[_Case]:
    """A search tries pools and loads that are meant to fail, so only its answer can be red."""
    kind = evidence.manifest.kind
    yield _Case(kind, "answer", answer.verdict, answer.headline, answer.paragraphs)
    for index in evidence.verdicts.featured:
        if (pool := evidence.pools[index]).verdict == "backed":
            yield from _pool_cases(evidence, pool)


def _pool_cases(evidence: Evidence, pool: PoolResult) -> list[_Case]:
    label = facts.label_of(evidence, pool)
    headline = f"{label}: {pool.verdict} ({facts.basis_of(pool.engine)})."
    told = account_of(evidence.profile, pool)
    detail = [headline, *told.qualifiers, *told.reasons, *told.warnings, *told.advice, *told.fixes]
    cases = []
    for check in pool.judgement.checks:
        name, verdict = tables.clause_name(check), tables.STATUS_VERDICTS[check.status]
        if verdict == "refuted":  # At one of the harness's own caps, a miss proves nothing.
            verdict = pool.verdict
        cases.append(_Case(label, name, verdict, f"{name}: {tables.measured(pool, check)}", detail))
    if not pool.judgement.checks:
        cases += [
            _Case(label, str(clause), "failed", " ".join(told.reasons), detail)
            for clause in evidence.manifest.slo
        ]
    undecided = any(check.status == "open" for check in pool.judgement.checks)
    for code, finding in {each.code: each for each in pool.judgement.findings}.items():
        told_by_clause = undecided and code in LACK_OF_DATA and finding.check is not None
        if finding.effect != "informs" and not told_by_clause:
            blocked = "failed" if code == Code.FAILED else "inconclusive"
            verdict = "refuted" if finding.effect == "refutes" else blocked
            cases.append(
                _Case(label, f"finding: {code}", verdict, finding_text(pool, finding), detail)
            )
    return cases
