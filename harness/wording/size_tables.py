"""The tables in the answer of `size`."""

import math
from collections.abc import Iterator

from harness.analysis.checks import Check
from harness.analysis.fixes import Setting
from harness.analysis.verdict import Judgement
from harness.results.answers import SizeAnswer, Table
from harness.results.model import Evidence, PoolResult
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.spec.slo import Clause
from harness.spec.units import format_count, format_share


def tables(evidence: Evidence, answer: SizeAnswer) -> Iterator[Table]:
    if answer.chosen:
        setup = evidence.pools[answer.chosen[-1]].cell.setup
        is_lone = len(setup.pools) == 1 and all(r.setting.knob == "threads" for r in answer.ranges)
        yield from [] if is_lone else [_sizes(evidence, answer)]
        yield _margins(evidence, answer)
        yield from [_alternatives(evidence, answer)] if is_lone else []
    elif nearest := [evidence.pools[each.row] for each in answer.nearest]:
        header = ("setup", "load", "verdict", *(each.name for each in _clauses(evidence.profile)))
        rows = [(e.name, f"{e.cell.load:g}", *_figures(evidence.profile, e)) for e in nearest]
        yield Table(title="The nearest, simulated", header=header, rows=tuple(rows))


def value_text(setup: Setup, setting: Setting) -> str:
    if setting.knob == "replicas":
        return format_count(setup.replicas, "replica")
    if setting.knob == "resource":
        return f"{dict(setup.resources)[setting.name]:,}"
    return dict(setup.pools)[setting.name].label


def _sizes(evidence: Evidence, answer: SizeAnswer) -> Table:
    top, profile = evidence.pools[answer.chosen[-1]], evidence.profile
    setup = top.cell.setup
    present = None if answer.present is None else evidence.pools[answer.present]
    before = present.cell.setup if present else None
    busy = {
        row.get("resource") or row.get("name") or row.get("pool"): row.get("busy_rate")
        for row in (*evidence.pool_rows, *evidence.resource_rows)
        if (row["setup"], row["load"], row["engine"]) == (top.name, top.cell.load, top.engine)
    }

    def share(rate: object) -> str:
        return format_share(round(rate, 2)) if isinstance(rate, int | float) else ""

    def row(label: str, setting: Setting, note: str) -> tuple[str, ...]:
        written = value_text(before, setting) if before else ""
        return label, value_text(setup, setting), written, note

    rows = []
    if setup.replicas > 1 or any(each.setting.knob == "replicas" for each in answer.ranges):
        cpu = share(top.figures.get("cpu_busy_rate"))
        rows.append(row("replicas", Setting("replicas"), cpu and f"{cpu} of their CPUs"))
    rows += [row(name, Setting("threads", name), share(busy.get(name))) for name, _ in setup.pools]
    for name, size in setup.resources:
        note, limit = share(busy.get(name)), profile.resources[name].limit
        in_all = size * (setup.replicas + profile.replicas.surge)
        note += f"; {in_all:,} in all, of {limit:,} allowed" if limit else ""
        rows.append(row(name, Setting("resource", name), note))
    written = f"as written ({present.verdict})" if present else "as written"
    header = ("part", "use", written, f"busy at load {top.cell.load:g}")
    return Table(title="Sizes", header=header, rows=tuple(rows))


def _margins(evidence: Evidence, answer: SizeAnswer) -> Table:
    profile, seed = evidence.profile, evidence.manifest.seed
    shown = [evidence.pools[at] for at in (*(answer.real or [()])[-1], *answer.chosen)]
    judged = [(f"{e.engine}, seed {seed}", e.cell.load, e.judgement, str(e.verdict)) for e in shown]
    judged += [(f"sim, seed {seed + 1}", *answer.second, "no objection")] if answer.second else []
    rows = [
        (where, f"{load:g}", verdict, *map(_margin, _checks(profile, judgement)))
        for where, load, judgement, verdict in judged
    ]
    header = ("engine", "load", "verdict", *map(str, _clauses(profile)))
    return Table(title="Margins", header=header, rows=tuple(rows))


def _alternatives(evidence: Evidence, answer: SizeAnswer) -> Table:
    profile, rows = evidence.profile, evidence.pools
    chosen = rows[answer.chosen[-1]]
    winner = chosen.cell.setup.specs[0]
    others = [(rows[at], _trade(rows[at].cell.setup.specs[0], winner)) for at in answer.runners_up]
    if answer.present not in (None, answer.chosen[-1]):
        others.append((rows[answer.present or 0], "the pool as written"))
    shown = [(chosen, "the answer"), *others] if others else []
    return Table(
        title=f"Runners-up, simulated at load {answer.loads[-1]:g}",
        header=("pool", "verdict", *(clause.name for clause in _clauses(profile)), "trades"),
        rows=tuple((each.name, *_figures(profile, each), trade) for each, trade in shown),
    )


def _trade(pool: PoolSpec, winner: PoolSpec) -> str:
    more = pool.most_threads - winner.most_threads
    changes = ["unbounded threads" if math.isinf(more) else format_count(more, "more thread")]
    if pool.queue != winner.queue:
        longer = pool.queue is None or (winner.queue is not None and pool.queue > winner.queue)
        changes.append("more room for bursts, and for waiting" if longer else "a shorter queue")
    return "; ".join([*changes, *[pool.policy] * (pool.policy != winner.policy)])


def _clauses(profile: Profile) -> list[Clause]:
    """Without the limit on caller-runs that every SLO implies."""
    return [each for each in profile.clauses if each.key != "caller_ran" or each.limit]


def _checks(profile: Profile, judgement: Judgement) -> list[Check | None]:
    """The whole run's, unless only some stretch of time breaks the limit."""
    whole = (check for check in judgement.checks if not check.window)
    by_name = {check.clause.name: check for check in (*whole, *judgement.broken)}
    return [by_name.get(clause.name) for clause in _clauses(profile)]


def _figure(check: Check | None) -> str:
    return "" if check is None or math.isnan(check.value) else check.clause.show(check.value)


def _margin(check: Check | None) -> str:
    if not (check and check.value > 0 and check.clause.limit):
        return _figure(check)
    spare = 1 - check.strain
    return f"{_figure(check)} ({abs(spare):.0%} {'spare' if spare >= 0 else 'over'})"


def _figures(profile: Profile, row: PoolResult) -> list[str]:
    return [row.verdict, *map(_figure, _checks(profile, row.judgement))]
