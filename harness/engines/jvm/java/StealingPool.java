package poolproof;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;

/** A ForkJoinPool. A thread that joins may run other jobs meanwhile, or be given a stand-in. */
final class StealingPool extends Pool {
    private static final double STAND_IN_S = 1;

    private final ForkJoinPool executor;
    private final ThreadLocal<Boolean> insideJob = new ThreadLocal<>();

    StealingPool(Run run, int index, Settings settings) {
        super(run, index, settings);
        executor = (ForkJoinPool) Executors.newWorkStealingPool(settings.core());
    }

    @Override
    void execute(Job job) {
        job.future = executor.submit(() -> runNested(job));
    }

    private void runNested(Job job) {
        Boolean outer = insideJob.get();
        insideJob.set(outer != null);
        job.run();
        insideJob.set(outer);
    }

    @Override
    boolean isHelping() {
        return insideJob.get();
    }

    /** Its factory takes no thread factory, so the cap is checked as each job starts. */
    @Override
    void onStart() {
        noteThreads(threads());
        if (run.platformThreads() > settings.threadCap()) {
            ledger.stop(Stop.THREAD_CAP);
        }
    }

    /** Nothing shows that a joining thread is about to help or be replaced, so give it time. */
    @Override
    double patienceS() {
        return ledger.blockedInJoin > 0 ? STAND_IN_S : 0;
    }

    @Override
    ExecutorService executor() {
        return executor;
    }

    @Override
    int threads() {
        return Math.min(executor.getPoolSize(), settings.threadCap());
    }

    @Override
    int platformThreads() {
        return executor.getPoolSize();
    }

    @Override
    int queued() {
        synchronized (ledger) {
            return Math.max(0, load.waiting - Math.max(0, settings.core() - load.active));
        }
    }
}
