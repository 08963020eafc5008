package poolproof;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Short runs on throw-away pools of the same classes. Those under test are made after them. */
final class Rehearsal {
    private static final double WARM_UP_S = 0.1; // As many jobs as the run has in this time,
    private static final int FEWEST_JOBS = 24; // but enough to load every class,
    private static final int COMPILING_JOBS = 400; // and to compile now what the run would later,
    private static final int MOST_JOBS = 3000; // and no more than the compiler needs.
    private static final double GAP_S = 20e-6;
    private static final double LONGEST_S = 5; // Reached only on a starved machine.
    private static final int THREADS = 2;
    private static final int WEIGHED_JOBS = 32;

    private Rehearsal() {}

    /** Loads and compiles the code that the run will use, the rejection policy's included. */
    static void warmUp(Schedule real, Settings settings) throws InterruptedException {
        double perWarmUp = real.jobs() * WARM_UP_S / Math.max(real.durationS, WARM_UP_S);
        double wanted = Math.max(perWarmUp, Math.min(real.jobs(), COMPILING_JOBS));
        int jobs = (int) Math.max(FEWEST_JOBS, Math.min(MOST_JOBS, wanted));
        byte work = real.uses(Schedule.CPU) ? Schedule.CPU : Schedule.WAIT;
        Schedule schedule = real.resourceSize.length > 0
                ? repeated(jobs, Schedule.ACQUIRE, work, Schedule.WAIT, Schedule.RELEASE)
                : repeated(jobs, work, Schedule.WAIT);
        schedule.resourceSize = new int[] {THREADS};
        schedule.callers = THREADS;
        for (int row = FEWEST_JOBS / 2; row < jobs; row++) { // The rest are a burst that overflows.
            schedule.dueS[row] = row * GAP_S;
        }
        Run run = throwAway(schedule, settings.resized(THREADS, Math.min(settings.queue(), 4)));
        run.prepare();
        run.play(new Pauses());
        run.dismiss();
    }

    /**
     * The heap that this executor keeps for a task that has not ended: its wrapper and queue node,
     * or its thread and a virtual thread's stack. The JVM counts what blocked tasks allocate.
     */
    static long weighTask(Schedule real, Settings settings) throws InterruptedException {
        // The first jobs pay for what is allocated only once. A virtual thread's stack shrinks
        // when its code has been compiled, as it will be in a run of many jobs.
        boolean virtual = settings.executor().equals("virtual");
        int settlingJobs = 4 + (virtual ? Math.min(MOST_JOBS, real.jobs() / 8) : 0);
        Schedule schedule = repeated(settlingJobs + WEIGHED_JOBS, Schedule.ACQUIRE);
        schedule.resourceSize = new int[] {0};
        Run run = throwAway(schedule, settings.queue() == 0
                ? settings.resized(schedule.jobs(), 0)
                : settings.resized(1, schedule.jobs()));
        run.ledger.clock.start();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        hold(run, 0, settlingJobs);
        long[] ids = threads.getAllThreadIds();
        long[] before = threads.getThreadAllocatedBytes(ids);
        hold(run, settlingJobs, schedule.jobs());
        long[] after = threads.getThreadAllocatedBytes(ids);
        run.dismiss();
        long bytes = 0;
        for (int index = 0; index < ids.length; index++) {
            bytes += Math.max(0, after[index] - before[index]); // -1 once a thread has ended.
        }
        return bytes / WEIGHED_JOBS;
    }

    private static void hold(Run run, int fromRow, int toRow) {
        for (int row = fromRow; row < toRow; row++) {
            synchronized (run.ledger) {
                run.ledger.submit(row, 0);
            }
            new Job(run, row, null, Host.CALLER).submit();
        }
        run.awaitSettled();
    }

    private static Run throwAway(Schedule schedule, Settings settings) {
        Heap weightless = new Heap(new long[1], 0, Long.MAX_VALUE, 0);
        return new Run(schedule, new Settings[] {settings}, weightless);
    }

    /** Jobs that are due at once, and each perform these operations as briefly as they can. */
    private static Schedule repeated(int jobs, byte... program) {
        Schedule schedule = new Schedule();
        schedule.dueS = new double[jobs];
        schedule.poolOf = new int[jobs];
        schedule.firstOp = new int[jobs + 1];
        schedule.opCode = new byte[jobs * program.length];
        schedule.opArg = new int[schedule.opCode.length];
        schedule.opS = new double[schedule.opCode.length];
        for (int op = 0; op < schedule.opCode.length; op++) {
            schedule.firstOp[op / program.length + 1] = op + 1;
            schedule.opCode[op] = program[op % program.length];
            schedule.opS[op] = schedule.opCode[op] == Schedule.ACQUIRE ? Schedule.NEVER : 1e-6;
        }
        schedule.stopS = LONGEST_S;
        return schedule;
    }
}
