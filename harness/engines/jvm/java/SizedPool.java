package poolproof;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;

/** A ThreadPoolExecutor: from its factory if it has one, or else from its constructor. */
final class SizedPool extends Pool implements ThreadFactory {
    private final ThreadFactory usualThreads = Executors.defaultThreadFactory();
    private final ThreadPoolExecutor executor;
    private List<Thread> prestarting;

    SizedPool(Run run, int index, Settings settings) {
        super(run, index, settings);
        executor = build();
        if (!settings.executor().equals("scheduled")) {
            executor.setKeepAliveTime(Clock.nanos(settings.keepAliveS()), NANOSECONDS);
            executor.allowCoreThreadTimeOut(settings.coreTimeout());
            executor.setRejectedExecutionHandler(new RecordingPolicy(this));
        }
    }

    private ThreadPoolExecutor build() {
        if (settings.executor().equals("scheduled")) {
            return (ThreadPoolExecutor) Executors.newScheduledThreadPool(settings.core(), this);
        }
        if (settings.preset().equals("cached")) {
            return (ThreadPoolExecutor) Executors.newCachedThreadPool(this);
        }
        if (settings.preset().startsWith("fixed/")) {
            return (ThreadPoolExecutor) Executors.newFixedThreadPool(settings.core(), this);
        }
        return new ThreadPoolExecutor(
                settings.core(), settings.max(), 0, NANOSECONDS, Queues.create(this), this);
    }

    @Override
    public Thread newThread(Runnable worker) {
        if (run.platformThreads() >= settings.threadCap()) {
            ledger.stop(Stop.THREAD_CAP);
            return null;
        }
        if (settings.growsWhenFull() && threads() >= Math.max(settings.core(), 1)) {
            ledger.noteGrowth();
        }
        Thread thread = usualThreads.newThread(worker);
        if (prestarting != null) {
            prestarting.add(thread);
        }
        return thread;
    }

    /** Waits until the new threads are idle, as they would be long before real traffic came. */
    @Override
    void prestart() {
        if (!settings.prestart()) {
            return;
        }
        List<Thread> started = new ArrayList<>();
        prestarting = started;
        executor.prestartAllCoreThreads();
        prestarting = null;
        for (Thread thread : started) {
            while (thread.getState() == Thread.State.RUNNABLE) {
                LockSupport.parkNanos(POLL_NS);
            }
        }
    }

    @Override
    ExecutorService executor() {
        return executor;
    }

    @Override
    int threads() {
        return executor.getPoolSize();
    }

    @Override
    int queued() {
        return executor.getQueue().size();
    }

    @Override
    int peakThreads() {
        return executor.getLargestPoolSize();
    }
}
