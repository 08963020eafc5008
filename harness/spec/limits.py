"""Sizes past which input is refused at once. All are far above real use."""

# Tasks with their retries and subtasks, and their steps. Real engines hold a whole run in memory.
MAX_JOBS_PER_REAL_RUN = 20_000_000
MAX_STEPS_PER_REAL_RUN = 60_000_000
MAX_STEPS_PER_RUN = 50_000_000_000
MAX_SIMULATED_IN_FLIGHT = 5_000_000  # Jobs that are queued or running at once.
MAX_RUN_S = 7 * 24 * 3600  # Of the arrivals, and of the drain after them.
MAX_STAGES = 2_000  # Over all the kinds of a mix.
MAX_KINDS = 100
MAX_STEP_DEPTH = 8
MAX_STEPS_PER_TASK = 10_000
MAX_STEPS_WRITTEN = 20_000  # In a whole profile.
MAX_DISTRIBUTIONS = 500  # Different random durations in a profile.
MAX_POOLS = 16
MAX_RESOURCES = 256
MAX_REPLICAS = 10_000
MAX_CPUS = 4096
MAX_USERS = 1_000_000
MAX_CELLS = 100_000
MAX_REPEATS = 1_000
MAX_CALLERS = 10_000
MAX_THREAD_CAP = 30_000
MAX_POOL_NUMBER = 2**31 - 1  # Java's Integer.MAX_VALUE
