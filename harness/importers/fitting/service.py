"""Drafts a whole service from what Micrometer reports of it."""

import math
import re
from collections.abc import Sequence

from harness.errors import InputError, quote
from harness.importers.fitting import stated
from harness.importers.fitting.arrivals import scaled
from harness.importers.fitting.attribution import Budget, find_callers, spread
from harness.importers.fitting.draft import Draft, Kind
from harness.importers.fitting.stages import Stage
from harness.importers.metrics.micrometer import SeenPool, Service, Work
from harness.importers.metrics.timer import Timer, assumptions, merged
from harness.importers.observation import WEB_POOL
from harness.importers.options import FitOptions
from harness.importers.samples import pooled
from harness.spec.units import format_duration, format_share

_MOST_KINDS, _MOST_EXECUTORS = 20, 8
_HIKARI_TIMEOUT = "30s"  # Its default. The metrics do not show it.
_NO_TIMES = "To time them, wrap it with ExecutorServiceMetrics.monitor."


def draft_service(service: Service, stages: list[Stage], options: FitOptions) -> Draft:
    return _Drafter(service, stages, options).draft


class _Drafter:
    def __init__(self, service: Service, stages: list[Stage], options: FitOptions) -> None:
        self.service = service
        self.given = stated.given_pools(options)
        self.configuration = stated.Configuration(options) if options.spring else None
        self.requests, self.chosen = _budgets(service)
        self.tasks: list[Budget] = []
        self.on_their_own: dict[
            Budget, str
        ] = {}  # Tasks that no request accounts for, and their pool.
        self.timers = {each.name: each.work.timer for each in self.chosen if each.work.timer}
        self.draft = draft = Draft(self.chosen[0].times_s, stages=stages, replicas=service.replicas)
        self._add_first_pool()
        self._add_executors()
        for name, (size, loans) in service.connections.items():
            self._add_connections(name, size, loans)
        self._add_cpu()
        self._add_kinds()
        if self.given:
            raise InputError(
                f"--pool: the service has no pool {quote(next(iter(self.given)))} in use. "
                f"It has {', '.join(draft.pools) or 'one, which needs no name'}."
            )
        draft.notes += assumptions(self.timers)

    def _add_first_pool(self) -> None:
        seen, name = self.service.web, WEB_POOL
        entry: object = self.configuration.web(seen) if self.configuration else None
        if not self.service.is_web:
            name = self.chosen[0].name
            entry = self._executor_entry(name) if name in self.service.pools else None
        elif entry is None and seen.max:
            # Tomcat starts threads before it queues, so it acts as a pool of fixed size does.
            entry = "tomcat" if seen.max == 200 else f"{seen.max:.0f}/{seen.max:.0f}/unbounded"
        if given := self.given.pop(stated.FIRST, None) or self.given.pop(name, None):
            entry = given.entry
        if entry:
            self.draft.pools[self._new_name(name)] = entry

    def _new_name(self, name: str) -> str:
        name = re.sub(r"\W+", "_", name).strip("_").lower() or "pool"
        while name in self.draft.pools or name in self.draft.resources:
            name += "_2"
        return name

    def _executor_entry(self, name: str) -> object:
        seen = self.service.pools[name]
        if given := self.given.pop(name, None):
            return given.entry
        if self.configuration and (bound := self.configuration.executor(name, seen)):
            return bound
        if self.configuration:
            self.draft.notes.append(
                f"{name} is really {_sizes(seen)}, and {self.configuration.file.name} has no such "
                "pool. The profile follows the metrics."
            )
        return _sizes(seen)

    def _add_executors(self) -> None:
        pools, tasks, notes = self.service.pools, self.service.tasks, self.draft.notes
        others = [name for name in pools if name not in self.service.requests]
        timed = {n: t for n in others if n in tasks and (t := tasks[n].timer)}
        busiest = sorted(timed, key=lambda name: -tasks[name].count * timed[name].mean_s)
        for name in busiest[:_MOST_EXECUTORS] if self.service.is_web else []:
            self._add_executor(name, timed[name])
            others.remove(name)
        for name in others:
            why = f"its tasks have no times. {_NO_TIMES}" if name in tasks else "it shows no tasks."
            why = "it does other work." if name in timed else why
            notes.append(f"The pool {name} is {_sizes(pools[name])}. It is left out, since {why}")

    def _add_executor(self, name: str, timer: Timer) -> None:
        task = Budget(name, self.service.tasks[name], timer.times_s)
        callers, count = find_callers(task.work, self.requests)
        self.tasks.append(task)
        if callers and not set(callers) & set(self.chosen):
            self.draft.notes.append(f"The pool {name} is left out, since other requests use it.")
            return
        if not self.draft.pools:
            self.draft.pools[WEB_POOL] = "tomcat"
            self.draft.notes.append(
                "The web server's threads are taken to be Tomcat's 200. "
                "server.tomcat.mbeanregistry.enabled=true adds them to the metrics."
            )
        self.draft.pools[pool := self._new_name(name)] = self._executor_entry(name)
        self.timers[f"the tasks of {name}"] = timer
        if not callers:
            self.on_their_own[task] = pool
            self.draft.notes.append(
                f"No request accounts for the tasks of {name}, so they arrive on their own. If "
                "requests wait for them, make them a `spawn` step."
            )
            return
        waits = [caller.call(pool, task, count) for caller in callers]
        self.draft.notes.append(
            f"Going by counts and times, each {_listed(callers)} gives {name} {count} "
            f"task{'s at once' * (count > 1)}, and {'waits' if any(waits) else 'does not wait'}."
        )

    def _add_connections(self, name: str, size: int, loans: Work) -> None:
        assert loans.timer
        is_only = len(self.service.connections) == 1
        resource = self._new_name("db" if is_only else name)
        bound = self.configuration.connections(size) if self.configuration and is_only else None
        self.draft.resources[resource] = bound or {"size": size, "timeout": _HIKARI_TIMEOUT}
        self.timers[f"the connections of {name}"] = timer = loans.timer
        holders, count = find_callers(loans, [*self.requests, *self.tasks])
        if holders and all(each.has_room(count * timer.mean_s) for each in holders):
            for holder in holders:
                holder.hold(resource, loans, timer.times_s, count)
            return
        total_s = loans.count * timer.mean_s
        shares = spread(total_s, self.requests, self.tasks) or {
            each: total_s / sum(other.done for other in self.requests) for each in self.requests
        }
        for holder, mean_s in shares.items():
            holder.hold(resource, loans, timer.times_s * mean_s / max(timer.mean_s, 1e-9), 1)
        self.draft.notes.append(
            f"Counts do not show who uses {resource}, so all do, in proportion to their times."
        )

    def _add_cpu(self) -> None:
        service = self.service
        if not (service.cpu_s and service.cpus):
            return
        shares, placed_s = spread(service.cpu_s, self.requests, self.tasks), 0.0
        for budget, seconds in shares.items():
            budget.compute(seconds := min(seconds, budget.left_s))
            placed_s += budget.done * seconds
        self.draft.cpus = service.cpus
        each_s = service.cpu_s / sum(each.done for each in self.requests)
        self.draft.notes.append(
            f"The process used {format_duration(each_s)} of CPU for each request, with garbage "
            "collection, compiling and background work. That overstates it at a light load."
            + f" Only {format_share(placed_s / service.cpu_s)} of it fits inside requests."
            * (placed_s < 0.9 * service.cpu_s)
        )

    def _add_kinds(self) -> None:
        draft, total = self.draft, sum(each.work.count for each in self.chosen)
        draft.kinds = [Kind(b.name, b.all_steps(), b.work.count / total) for b in self.chosen]
        draft.calm_s = pooled(
            [each.calm_s() for each in self.chosen], [k.share for k in draft.kinds]
        )
        for task, pool in self.on_their_own.items():
            stages = scaled(draft.stages, task.work.count / total)
            draft.kinds.append(
                Kind(f"{pool} tasks", task.all_steps(), 0, stages, pool, task.calm_s())
            )
        if others := sum(each.work.count for each in self.requests) - total:
            draft.notes.append(
                f"Other requests, {format_share(others / (others + total))} of all, are left out, "
                "though they share these pools. Without --name they are all in the profile."
            )


def _budgets(service: Service) -> tuple[list[Budget], list[Budget]]:
    """All requests, and the chosen ones. Past the few that take most time, they are merged."""
    parts = []
    for names in (service.chosen, sorted(service.requests.keys() - set(service.chosen))):
        timed = [(n, w, w.timer) for n in names if (w := service.requests[n]).timer]
        timed.sort(key=lambda each: -each[1].count * each[2].mean_s)
        if rest := timed[_MOST_KINDS - 1 :] if len(timed) > _MOST_KINDS else []:
            timer = merged([timer for _, _, timer in rest])
            work = Work(sum(w.count for _, w, _ in rest), sum(w.failed for _, w, _ in rest), timer)
            timed[_MOST_KINDS - 1 :] = [(f"{len(rest)} others", work, timer)]
        parts.append([Budget(name, work, timer.times_s) for name, work, timer in timed])
    return parts[0] + parts[1], parts[0]


def _sizes(seen: SeenPool) -> str:
    """An executor that reports no queue has an unbounded one."""
    sizes = (seen.core, seen.max or seen.core or 1, seen.queue)
    return "/".join("unbounded" if size in (None, math.inf) else f"{size:.0f}" for size in sizes)


def _listed(budgets: Sequence[Budget]) -> str:
    return " or ".join(each.name for each in budgets) if len(budgets) < 3 else "request"
