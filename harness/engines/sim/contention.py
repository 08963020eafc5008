"""What running jobs contend for: the cores, and the units of each resource."""

from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.containers import enter, plan_soon, take_first
from harness.engines.sim.state import BURNING, Job, Jobs, Resource, RunState, State, Trees
from harness.engines.tasks import Part
from harness.workload.program import NONE


@compiled
def share_cpus(run: RunState, jobs: Jobs, trees: Trees, slot: int, cpu_s: float) -> int:
    """Starts a job's CPU step; or, given NONE, ends the step that is done and returns its job."""
    if slot == NONE:
        run.progress_s = run.first_s[BURNING]
        slot = take_first(run, jobs, trees, BURNING)
        run.burning -= 1
        jobs[slot].spent_s[Part.CPU.value] += run.now_s - jobs[slot].since_s
    else:
        slowdown = max(1.0, run.burning / run.cpus)
        run.progress_s += (run.now_s - run.progress_at_s) / slowdown
        enter(run, jobs, trees, BURNING, slot, run.progress_s + cpu_s)
        run.burning += 1
        jobs[slot].since_s = run.now_s + cpu_s  # From when it is late.
        run.cpu_s += cpu_s * jobs[slot].measured
    slowdown = max(1.0, run.burning / run.cpus)
    run.progress_at_s = run.now_s
    run.burnt_s = run.now_s + max(run.first_s[BURNING] - run.progress_s, 0.0) * slowdown
    return slot


@inlined
def acquire(run: RunState, jobs: Jobs, slot: int, index: int) -> bool:
    """Takes a unit, or else joins the line for one."""
    job, resource = jobs[slot], run.resources[index]
    resource.requests += job.measured
    if resource.free:
        resource.free -= 1
        resource.holders += job.measured
        resource.held_s -= run.now_s * job.measured
        return True
    if resource.blocked:
        jobs[resource.tail].behind = slot
    else:
        resource.head = slot
    resource.tail = slot
    resource.blocked += 1
    job.state, job.since_s = State.BLOCKED.value, run.now_s
    run.alarm_s = min(run.alarm_s, run.now_s + resource.timeout_s)
    return False


@compiled
def leave_line(run: RunState, jobs: Jobs, resource: Resource) -> int:
    """The first in line is also the first to time out."""
    slot = resource.head
    job = jobs[slot]
    waited_s = run.now_s - job.since_s
    resource.head, job.state = job.behind, State.RUNNING.value
    resource.blocked -= 1
    job.spent_s[resource.part] += waited_s
    if job.measured:
        resource.waited_s += waited_s
        resource.longest_wait_s = max(resource.longest_wait_s, waited_s)
    return slot


@compiled
def release(run: RunState, jobs: Jobs, trees: Trees, job: Job, index: int) -> None:
    resource, change = run.resources[index], 0 - job.measured
    if resource.blocked:
        slot = leave_line(run, jobs, resource)
        change += jobs[slot].measured
        plan_soon(run, jobs, trees, slot, run.now_s + run.wake_s)
    else:
        resource.free += 1
    resource.holders += change
    resource.held_s -= run.now_s * change
