package poolproof;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;

/** A platform or virtual thread for each task. The factories came with JDK 21. */
final class PerTaskPool extends Pool {
    private final boolean virtual;
    private final ExecutorService executor;

    PerTaskPool(Run run, int index, Settings settings) {
        super(run, index, settings);
        virtual = settings.executor().equals("virtual");
        try {
            executor = (ExecutorService) (virtual
                    ? Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
                    : Executors.class.getMethod("newThreadPerTaskExecutor", ThreadFactory.class)
                            .invoke(null, Executors.defaultThreadFactory()));
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    /** Before 21, `per-task` is a hand-off pool with no keep-alive, which never reuses a thread. */
    static boolean fits(Settings settings) {
        return settings.executor().equals("virtual")
                || settings.executor().equals("per-task") && Runtime.version().feature() >= 21;
    }

    @Override
    void execute(Job job) {
        int threads = inPool(); // This job's included.
        int others = run.platformThreads() - platformThreads();
        if (!virtual && others + threads > settings.threadCap() && !executor.isShutdown()) {
            ledger.stop(Stop.THREAD_CAP);
            return;
        }
        executor.execute(job);
        noteThreads(threads);
    }

    @Override
    public void setPinned(boolean pinned) {
        if (virtual) {
            Carrier.setPinned(pinned);
        }
    }

    @Override
    ExecutorService executor() {
        return executor;
    }

    @Override
    int threads() {
        return Math.min(inPool(), peakThreads()); // A job may yet be refused its thread.
    }

    @Override
    int platformThreads() {
        return virtual ? 0 : threads();
    }

    @Override
    int queued() {
        return 0;
    }
}
