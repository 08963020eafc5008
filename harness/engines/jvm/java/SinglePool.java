package poolproof;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The single-thread executors. Their wrappers hide the pool, so its size is counted outside. */
final class SinglePool extends Pool {
    private final ExecutorService executor;

    SinglePool(Run run, int index, Settings settings) {
        super(run, index, settings);
        executor = settings.executor().equals("scheduled")
                ? Executors.newSingleThreadScheduledExecutor()
                : Executors.newSingleThreadExecutor();
    }

    /** The wrappers have no setters, so a `single` with options is built as 1/1/unbounded. */
    static boolean fits(Settings settings) {
        return settings.preset().startsWith("single")
                && settings.policy().equals("abort")
                && !settings.prestart()
                && !settings.coreTimeout();
    }

    @Override
    void execute(Job job) {
        if (peakThreads() == 0 && run.platformThreads() >= settings.threadCap()) {
            ledger.stop(Stop.THREAD_CAP);
            return;
        }
        executor.execute(job);
        noteThreads(1);
    }

    @Override
    ExecutorService executor() {
        return executor;
    }

    @Override
    int threads() {
        return executor.isTerminated() ? 0 : peakThreads();
    }

    @Override
    int queued() {
        return Math.max(0, inPool() - 1);
    }
}
