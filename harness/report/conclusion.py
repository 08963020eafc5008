"""What a report concludes: its claim, verdict and reason, what to do, and what stays unproven."""

from collections.abc import Iterator

from harness.report import facts, standouts
from harness.report.blocks import Opening
from harness.report.text import listed, sentence
from harness.results.model import Evidence
from harness.spec.units import format_duration

_SEARCHES = {
    "size": "There is a pool, among those searched, that meets the SLO",
    "capacity": "There are loads at which {pool} meets the SLO",
}
_ENGINE_LIMITS = {
    "sim": "Simulated figures come from a model of the pool, and its memory is an estimate. "
    "They do not show what a real scheduler or garbage collector would add.",
    "python": "Python threads followed the JDK's rules, but no JVM ran: thread start-up, memory "
    "and pauses differ there. Use --engine jvm for evidence about a Java service.",
    "jvm": "The executor was real, but its tasks were stand-ins that wait and burn CPU. Your own "
    "code's locks, allocation and garbage collection are not in these figures.",
}
_OVER_HTTP = "Latency is what the client saw, so it includes the client's own time and the network."


def opening(evidence: Evidence) -> Opening:
    terms = f"({facts.slo_text(evidence)}) under the workload “{evidence.manifest.profile_name}”"
    if answer := evidence.answer:
        search = _SEARCHES.get(evidence.manifest.kind, "{pool} meets the SLO")
        claim = f"{search.format(pool=evidence.pools[facts.featured(evidence)[0]].name)} {terms}."
        grounds = f"({facts.effort(evidence)})."
        return Opening(answer.verdict, claim, grounds, sentence(answer.headline))
    who, index = subject(evidence)
    deciding = evidence.pools[index]
    loads = sorted({pool.cell.load for pool in evidence.pools})
    at_loads = f" at {listed([facts.show_load(load) for load in loads])} its load"
    if len(loads) > 4:
        at_loads = f" at {len(loads)} loads from {loads[0]:g}× to {loads[-1]:g}× its own"
    claim = f"{who} meets the SLO {terms}{at_loads if loads != [1] else ''}."
    grounds = f"({facts.effort(evidence)})"
    reason = next(iter(facts.account(evidence, index).reasons), "")
    if len(evidence.pools) > 1:
        reason = f"For {facts.label_of(evidence, deciding)}: {reason}"
    if len(verdicts := facts.verdicts_by_pool(evidence)) > 1:
        grounds += f"; of the {len(verdicts):,} pools: {facts.tally([*verdicts.values()])}"
    return Opening(deciding.verdict, claim, f"{grounds}.", reason)


def subject(evidence: Evidence) -> tuple[str, int]:
    """What the claim is about, and the row that decides it."""
    verdicts = facts.verdicts_by_pool(evidence)
    first = evidence.pools[facts.featured(evidence)[0]]
    if len(verdicts) > 1 and evidence.manifest.kind != "sweep":
        return f"Each of these {len(verdicts):,} pools", standouts.deciding(evidence, None)
    if len(verdicts) > 1 and not facts.under_test(evidence):
        return f"At least one of these {len(verdicts):,} pools", standouts.best(evidence)
    noun = "The service at" if first.cell.pool.executor == "external" else "The pool"
    options = first.cell.pool.options if first.name == first.cell.pool.label else []
    settings = f" ({', '.join(options)})" if options else ""
    return f"{noun} {first.name}{settings}", standouts.deciding(evidence, first.name)


def recommendation(evidence: Evidence) -> str:
    """For a result that is no search. It never recommends a pool that fails at any load."""
    verdicts = facts.verdicts_by_pool(evidence)
    pool = evidence.pools[index := standouts.best(evidence)]
    name, verdict = pool.name, pool.verdict
    if verdict == "failed":
        return "Fix what made the run fail, and repeat it."
    if pool.cell.pool.executor == "external" and verdict != "inconclusive":
        kept = "keeps the SLO, so nothing here calls for a change"
        return f"{name} {kept if verdict == 'backed' else 'misses the SLO: give it more capacity'}."
    if verdict == "inconclusive" and len(verdicts) > 1:
        return f"None of these pools is backed yet. {name} is one that these runs do not refute."
    if verdict == "inconclusive":
        return f"Do not rely on {name} yet: these runs neither back nor refute it."
    if verdict == "refuted":
        which = name if len(verdicts) == 1 else "any of these pools"
        return (
            f"Do not use {which} for this workload. The size command searches for one that holds."
        )
    everywhere = " at every load tried" if facts.several_loads(evidence) else ""
    words = [f"Keep {name}: it is backed{everywhere}."]
    if [*verdicts.values()].count("backed") > 1:
        words = [f"Of the pools that are backed{everywhere}, {name} {standouts.MEASURE}."]
    elif len(verdicts) > 1:
        words = [f"Of these pools, only {name} is backed{everywhere}."]
    words.append(standouts.cost(evidence, index))
    if len(verdicts) > 1:
        words.append("The size command also checks lighter loads, and leaves headroom.")
    if pool.engine == "sim":
        words.append("Confirm it with --engine jvm or --engine python before you rely on it.")
    return " ".join(words)


def caveats(evidence: Evidence) -> Iterator[str]:
    """What this result does not prove."""
    pools, manifest = evidence.pools, evidence.manifest
    yield "The verdict is for the workload described here. Other traffic can fare differently."
    if facts.several_loads(evidence):
        yield "Loads between and beyond those played were not tried."
    else:
        yield (
            "Only one load was played. A pool can fail at a lighter load as well as at a heavier "
            "one, since it grows only under pressure: try others with --load."
        )
    for engine in dict.fromkeys(pool.engine for pool in pools):
        yield _ENGINE_LIMITS.get(engine, _OVER_HTTP)
    profile = facts.profile_of(evidence)
    if facts.is_external(evidence):
        yield "The service's threads, queue and memory cannot be seen from outside."
    elif not profile.resources and not profile.uses_cpu:
        yield (
            "The tasks share no CPU and no downstream pool, so more threads never slow each "
            "other here. In production they may."
        )
    if manifest.duration_s:
        length = format_duration(manifest.duration_s)
        yield f"A run lasted {length}: slow leaks and rarer events than that would not show."
    if not any(clause.kind == "percentile" for clause in manifest.slo):
        yield "The SLO has no limit on latency, so latency was not judged."
    if any(pool.lower_bounds for pool in pools):
        yield "Where tasks were left unfinished, the percentiles are lower bounds, marked ≥."
    if len({pool.name for pool in pools}) > 1:
        yield "Pools whose intervals overlap may not differ, and pools not listed were not judged."
