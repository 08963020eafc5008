"""The JVM's command line. Where two flags disagree, the later one wins."""

import re
from collections.abc import Sequence

from harness.engines.base import Caps
from harness.engines.codes import Stop
from harness.spec.pool import PoolSpec
from harness.workload.schedule import Schedule

_MIB = 2**20
_COLLECTOR = re.compile(r"-XX:\+Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC")
_LARGEST_HEAP = re.compile(r"-Xmx|-XX:MaxHeapSize=|-XX:MaxRAM")
_OTHER_HEAP = re.compile(r"-Xm[sn]|-XX:(Initial|Min)(Heap|RAM)|-XX:(Max)?New(Size|Ratio)")

_DRIVER_BYTES = 12 * _MIB  # Its classes' objects, and its reserve for sending the records.
_RECORD_BYTES_PER_JOB = 56
_BATCH_BYTES = 64
_OP_BYTES = 17
_YOUNG_BYTES = 16 * _MIB  # Small, so that a pause has little to copy.
_FIRST_HEAP_BYTES = 96 * _MIB
_SLOT_BYTES = 4  # Of an array queue.

# Many JVMs share a few cores, so each keeps its compiler cheap. The user's options override these.
_FRUGAL = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:ArchiveRelocationMode=0",  # The JVMs then share the pages of the archived classes.
)
_DEFAULTS = (
    "-XX:-UsePerfData",
    "-XX:+SuppressFatalErrorMessage",
    "-XX:MarkSweepDeadRatio=0",  # Garbage left in place would read as retained heap.
)
# Standard output carries the records, which must outlive a full heap. Only the driver calls
# System.gc(), before the run.
_REQUIRED = (
    "-Xlog:all=off:stdout",
    "-XX:-PrintGC",
    "-XX:-PrintGCDetails",
    "-XX:+DisplayVMOutputToStderr",
    "-XX:-ExitOnOutOfMemoryError",
    "-XX:-CrashOnOutOfMemoryError",
    "-XX:-DisableExplicitGC",
)


def launch_flags(options: Sequence[str], *, frugal: bool = True) -> list[str]:
    """Unless it is `frugal`, the JVM chooses its compilers, its collector and its generations."""
    collector = [] if _has(_COLLECTOR, options) else ["-XX:+UseSerialGC"]
    return [*_DEFAULTS, *([*_FRUGAL, *collector] if frugal else []), *options, *_REQUIRED]


def run_flags(
    options: Sequence[str],
    pools: Sequence[PoolSpec],
    schedule: Schedule,
    caps: Caps,
    heap_bytes: int,
    *,
    frugal: bool = True,
) -> list[str]:
    """`heap_bytes` is the largest heap that the JVM has under the options alone."""
    heap = _heap_flags(options, pools, schedule, caps, heap_bytes)
    flags = launch_flags(options, frugal=frugal) + (heap if frugal else heap[:1])
    if schedule.pin_cpus:
        flags.insert(0, f"-XX:ActiveProcessorCount={schedule.cpus}")
    if any(pool.executor == "virtual" for pool in pools):  # See Carrier.java.
        packages = ("java.lang", "jdk.internal.vm")
        flags += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]
    return flags


def array_queue_bytes(pools: Sequence[PoolSpec]) -> int:
    return sum(pool.queue or 0 for pool in pools if pool.queue_kind == "array") * _SLOT_BYTES


def _heap_flags(
    options: Sequence[str],
    pools: Sequence[PoolSpec],
    schedule: Schedule,
    caps: Caps,
    heap_bytes: int,
) -> list[str]:
    """The first sets the largest heap. Any others are frugal."""
    own_bytes = (
        _DRIVER_BYTES
        + schedule.jobs * _RECORD_BYTES_PER_JOB
        + len(schedule.op_code) * _OP_BYTES
        + len(schedule.batch_size) * _BATCH_BYTES
        + len(schedule.sample_times_s) * 8 * (3 + 3 * len(pools))
        + array_queue_bytes(pools)
    )
    ceiling_bytes, why = caps.memory_ceiling(schedule.memory_limit_bytes)
    is_limit = why == Stop.OUT_OF_MEMORY
    # Under a limit the driver fills the surplus. A collector needs room beyond the cap.
    most_bytes = (
        own_bytes + ceiling_bytes + (0 if is_limit else ceiling_bytes // 4 + 2 * _YOUNG_BYTES)
    )
    if _has(_LARGEST_HEAP, options) and not (is_limit and ceiling_bytes < heap_bytes):
        return ["-Dpoolproof.usersHeap=true"]
    if _has(_OTHER_HEAP, options) and not is_limit:
        return [] if heap_bytes >= most_bytes else [_size("-Xmx", most_bytes)]
    flags = [
        _size("-Xmx", most_bytes),
        _size("-Xms", min(most_bytes, own_bytes + _FIRST_HEAP_BYTES)),
    ]
    if not _has(_COLLECTOR, options) and not _has(_OTHER_HEAP, options):
        flags.append(_size("-Xmn", min(_YOUNG_BYTES, most_bytes // 4)))
    return flags


def _has(flag: re.Pattern[str], options: Sequence[str]) -> bool:
    return any(flag.match(option) for option in options)


def _size(flag: str, size_bytes: int) -> str:
    return f"{flag}{-(-size_bytes // _MIB)}m"
