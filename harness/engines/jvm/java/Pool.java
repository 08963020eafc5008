package poolproof;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** An executor under test, and a way to read its size whatever its class. */
abstract class Pool implements Host {
    static final long POLL_NS = 50_000;

    final Run run;
    final int index;
    final Ledger ledger;
    final Ledger.Load load;
    final Settings settings;
    private final double shutdownS;
    private final AtomicInteger peakQueue = new AtomicInteger();
    private final AtomicInteger peakThreads = new AtomicInteger();

    Pool(Run run, int index, Settings settings) {
        this.run = run;
        this.index = index;
        this.ledger = run.ledger;
        this.load = ledger.loads[index];
        this.settings = settings;
        this.shutdownS = run.schedule.shutdownS;
    }

    static Pool create(Run run, int index, Settings settings) {
        if (settings.executor().equals("work-stealing")) {
            return new StealingPool(run, index, settings);
        }
        if (PerTaskPool.fits(settings)) {
            return new PerTaskPool(run, index, settings);
        }
        return SinglePool.fits(settings)
                ? new SinglePool(run, index, settings)
                : new SizedPool(run, index, settings);
    }

    abstract ExecutorService executor();

    abstract int threads();

    abstract int queued();

    int platformThreads() {
        return threads();
    }

    void prestart() {}

    void onStart() {}

    /** Whether this thread is running a job in the middle of another job's join. */
    boolean isHelping() {
        return false;
    }

    /** For how long a standstill must last to be a deadlock. */
    double patienceS() {
        return 0;
    }

    void execute(Job job) {
        executor().execute(job);
    }

    final void submit(Job job) {
        shutDownIfDue(ledger.submittedS[job.row]);
        try {
            execute(job);
        } catch (RejectedExecutionException aborted) {
            ledger.reject(job.row);
            job.drop(Outcome.ABORTED);
        }
        noteQueue(queued());
    }

    final void shutDownIfDue(double nowS) {
        if (nowS >= shutdownS) {
            synchronized (this) {
                if (!executor().isShutdown()) {
                    executor().shutdown();
                }
            }
        }
    }

    /** Whether every thread that can take a job has taken one. */
    final boolean isSettled() {
        int queued = queued();
        return load.waiting == queued && (queued == 0 || load.active >= threads());
    }

    /** The jobs that it has been given and has not finished. */
    final int inPool() {
        synchronized (ledger) {
            return load.waiting + load.active;
        }
    }

    final void noteQueue(int queued) {
        raise(peakQueue, queued);
    }

    final void noteThreads(int threads) {
        raise(peakThreads, threads);
    }

    final int peakQueue() {
        return peakQueue.get();
    }

    int peakThreads() {
        return peakThreads.get();
    }

    private static void raise(AtomicInteger peak, int value) {
        int known = peak.get();
        while (value > known && !peak.compareAndSet(known, value)) {
            known = peak.get();
        }
    }
}
