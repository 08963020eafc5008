package poolproof;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One schedule played against its pools. The thread that makes it monitors it. */
final class Run {
    private static final double LONGEST_NAP_S = 0.25; // Between looks for a deadlock.

    final Schedule schedule;
    final Ledger ledger;
    final Callers callers;
    final Agenda agenda;
    final Resource[] resources;
    final Pool[] pools;
    final Timeline timeline;
    OwnTask task; // Takes the place of every job's operations, unless it is null.
    private final Heap heap;

    Run(Schedule schedule, Settings[] settings, Heap heap) {
        this.schedule = schedule;
        this.heap = heap;
        ledger = new Ledger(schedule, settings.length, heap);
        callers = new Callers(this);
        agenda = new Agenda(schedule, ledger, callers);
        pools = new Pool[settings.length];
        for (int index = 0; index < pools.length; index++) {
            pools[index] = Pool.create(this, index, settings[index]);
        }
        resources = new Resource[schedule.resourceSize.length];
        for (int index = 0; index < resources.length; index++) {
            resources[index] = new Resource(ledger, schedule.resourceSize[index]);
        }
        timeline = new Timeline(this);
    }

    Pool poolOf(int row) {
        return pools[schedule.poolOf[row]];
    }

    /** The threads of all pools that count towards the cap. */
    int platformThreads() {
        int threads = 0;
        for (Pool pool : pools) {
            threads += pool.platformThreads();
        }
        return threads;
    }

    /** Whether every thread that can take a job has taken one. */
    boolean isSettled() {
        for (Pool pool : pools) {
            if (!pool.isSettled()) {
                return false;
            }
        }
        return true;
    }

    void awaitSettled() {
        while (!isSettled() && ledger.isOpenAt(ledger.clock.now())) {
            LockSupport.parkNanos(Pool.POLL_NS);
        }
    }

    void prepare() {
        try {
            callers.addThread();
            for (Pool pool : pools) {
                pool.prestart();
            }
        } catch (OutOfMemoryError error) {
            fail(error);
        }
    }

    void play(Pauses pauses) {
        timeline.sample(0);
        ledger.clock.start();
        callers.begin();
        try {
            monitor(pauses);
        } catch (OutOfMemoryError error) {
            fail(error);
        }
        heap.freeReserve();
        timeline.sample(ledger.stoppedS);
        pauses.read();
    }

    /** Called with the ledger's lock held. */
    void stopIfDone() {
        if (ledger.open == 0 && agenda.isEmpty()) {
            ledger.stop(Stop.DONE);
        }
    }

    /** Running out of heap or of threads is a finding. Any other error is a crash. */
    void fail(Throwable error) {
        Throwable cause = error;
        while (cause != null && !(cause instanceof OutOfMemoryError)) {
            cause = cause.getCause();
        }
        if (cause != null) {
            synchronized (ledger) { // No job may take what is freed before the run has stopped.
                heap.freeReserve();
                boolean ofThreads = String.valueOf(cause.getMessage()).contains("native thread");
                ledger.stop(ofThreads ? Stop.THREAD_CAP : heap.whenFull());
            }
        } else if (!ledger.stopped()) {
            Main.crash(error);
        }
    }

    /** Ends the threads of a rehearsal, and waits so that none of that falls in the real run. */
    void dismiss() throws InterruptedException {
        ledger.stop(Stop.TIME);
        callers.interrupt();
        for (Pool pool : pools) {
            pool.executor().shutdownNow();
            pool.executor().awaitTermination(Clock.nanos(schedule.stopS), TimeUnit.NANOSECONDS);
        }
    }

    private void monitor(Pauses pauses) {
        Deadlock deadlock = new Deadlock(this);
        double sampleAtS = timeline.nextAfter(0);
        for (double nowS = 0; ledger.isOpenAt(nowS); nowS = ledger.clock.now()) {
            for (Pool pool : pools) {
                pool.shutDownIfDue(nowS);
            }
            if (nowS >= sampleAtS) {
                timeline.sample(nowS);
                sampleAtS = timeline.nextAfter(nowS);
            }
            pauses.read();
            if (deadlock.isCertain(nowS)) {
                ledger.stop(Stop.DEADLOCK);
            }
            double eventS = nowS < schedule.shutdownS ? schedule.shutdownS : Schedule.NEVER;
            double wakeS = Math.min(Math.min(sampleAtS, eventS), nowS + LONGEST_NAP_S);
            if (!ledger.stopped()) { // A lock above may have used up the stop's wake-up.
                ledger.clock.parkUntil(Math.min(wakeS, schedule.stopS));
            }
        }
    }
}
