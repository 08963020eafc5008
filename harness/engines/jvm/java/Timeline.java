package poolproof;

/** Samples of the pools. The arrays are made up front, so that sampling allocates nothing. */
final class Timeline {
    final double[] timeS, memoryBytes;
    final double[] threads, active, queued; // Each sample has one for each pool.
    int size;

    private final Run run;
    private int passed; // How many of the schedule's times for samples.

    Timeline(Run run) {
        this.run = run;
        int most = run.schedule.sampleTimesS.length + 1;
        timeS = new double[most];
        memoryBytes = new double[most];
        threads = new double[most * run.pools.length];
        active = new double[threads.length];
        queued = new double[threads.length];
    }

    double nextAfter(double nowS) {
        double[] timesS = run.schedule.sampleTimesS;
        while (passed < timesS.length && timesS[passed] <= nowS) {
            passed++;
        }
        return passed < timesS.length ? timesS[passed] : Schedule.NEVER;
    }

    void sample(double nowS) {
        timeS[size] = nowS;
        for (Pool pool : run.pools) {
            int place = size * run.pools.length + pool.index;
            threads[place] = pool.threads();
            queued[place] = pool.queued();
            pool.noteQueue((int) queued[place]);
            active[place] = Math.min(pool.load.active, threads[place]);
        }
        synchronized (run.ledger) {
            memoryBytes[size] = run.ledger.retainedBytes;
        }
        size++;
    }
}
