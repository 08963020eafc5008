"""From what was observed to a draft."""

from harness.errors import InputError
from harness.importers.fitting import stated
from harness.importers.fitting.arrivals import stages_of
from harness.importers.fitting.draft import Draft, Kind
from harness.importers.fitting.service import draft_service
from harness.importers.fitting.workload import Workload
from harness.importers.logs.model import Log
from harness.importers.metrics.timer import assumptions
from harness.importers.observation import Observation
from harness.importers.options import FitOptions
from harness.importers.sources import Evidence
from harness.spec.limits import MAX_RUN_S
from harness.spec.replay import MAX_ROWS

_GIVE_TIMES = "pass --task-time median=80ms,p99=400ms with your own figures"


def draft_profile(observation: Observation, options: FitOptions, replay: bool) -> Draft:
    evidence = observation.evidence
    arrivals, times = evidence.arrivals, None if options.task_time else evidence.times
    if replay:
        _refuse_unplayable(evidence, options)
    stages, notes = (
        (None, []) if isinstance(times, Log) and times is arrivals else stages_of(arrivals)
    )
    if times and not isinstance(times, Log) and times.service:
        draft = draft_service(times.service, stages or [], options)
    else:
        pool = stated.serving_pool(options, is_web=observation.kind != "application")
        if isinstance(times, Log):
            workload = Workload(times, pool)
            draft = workload.replay() if replay else workload.fit(options.keep_queueing, stages)
        else:
            if options.task_time:
                times_s = stated.task_times_s(options.task_time)
                notes += ["--task-time stands in for the recorded times."] * bool(evidence.times)
            elif times and times.timer:
                times_s = times.timer.times_s
                notes += assumptions({"the requests' times": times.timer})
            else:
                raise _no_times(evidence)
            draft = Draft(times_s, [Kind("task", [{"wait": times_s}])], stages or [])
        draft.pools = {"pool": pool.entry} if pool else {}
    if not draft.calm_s[-1] <= MAX_RUN_S:
        raise InputError(f"{', '.join(evidence.names)} has tasks of over a week. Check the units.")
    draft.notes[:0] = notes
    return draft


def _no_times(evidence: Evidence) -> InputError:
    source = evidence.arrivals
    if isinstance(source, Log):
        return InputError(
            f"{source.name} is an access log, but its lines show no time taken. "
            f"{source.reading.untimed} To use its arrivals alone, {_GIVE_TIMES}."
        )
    return InputError(
        f"{source.name} has the rate of requests, but not how long they take. Add a source that "
        f"has, such as a saved /actuator/prometheus or a log, or {_GIVE_TIMES}."
    )


def _refuse_unplayable(evidence: Evidence, options: FitOptions) -> None:
    log = evidence.arrivals
    if not isinstance(log, Log) or log.reading.stand_ins:
        raise InputError(
            f"{log.name} holds totals, and no single requests to replay. Drop --replay."
        )
    if evidence.times is not log or options.task_time:
        raise InputError("--replay takes both arrivals and times from one log. Drop --replay.")
    if log.summary.tasks > MAX_ROWS:
        raise InputError(
            f"{log.name} has {log.summary.tasks:,} requests, and a replay takes {MAX_ROWS:,}. "
            "Choose some with --since, --until or --name."
        )
