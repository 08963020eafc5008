package poolproof;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * The record of every job, and how many are in each state.
 *
 * <p>Its lock also guards the agenda and the families. Nothing is recorded once the run has
 * stopped, so that the records are whole however suddenly that happens.
 */
final class Ledger {
    /** The jobs that one pool has been given and has not finished. */
    static final class Load {
        volatile int waiting; // Submitted, and neither started nor dropped.
        volatile int active; // Its threads that are inside a job.
    }

    final Clock clock = new Clock();
    final double[] dueS, submittedS, startedS, endedS;
    final byte[] outcome, rejected;
    final float[] heldS;
    final float[] opEndedS; // Each job writes its own, without the lock.
    final Load[] loads;

    volatile Stop stop;
    double stoppedS;
    double grewS = Double.NaN;
    int open; // Submitted, and neither ended nor dropped.
    int running; // Started and not ended, wherever they run.
    int blockedInJoin;
    int blockedInSpawn; // Their own thread is running the subtask, under caller-runs.
    long changes;
    long retainedBytes;
    long peakBytes;

    private final Schedule schedule;
    private final Heap heap;
    private final Thread monitor = Thread.currentThread();

    Ledger(Schedule schedule, int pools, Heap heap) {
        this.schedule = schedule;
        this.heap = heap;
        int jobs = schedule.jobs();
        dueS = never(jobs);
        System.arraycopy(schedule.dueS, 0, dueS, 0, schedule.tasks());
        submittedS = never(jobs);
        startedS = never(jobs);
        endedS = never(jobs);
        outcome = new byte[jobs];
        rejected = new byte[jobs];
        heldS = new float[jobs];
        opEndedS = new float[schedule.opCode.length];
        Arrays.fill(opEndedS, Float.NaN);
        loads = new Load[pools];
        for (int index = 0; index < pools; index++) {
            loads[index] = new Load();
        }
    }

    boolean stopped() {
        return stop != null;
    }

    /** The first reason stands. This allocates nothing, so it works with a full heap. */
    synchronized void stop(Stop why) {
        if (stop == null) {
            stoppedS = Math.min(clock.now(), schedule.stopS);
            stop = why;
            LockSupport.unpark(monitor);
        }
    }

    /** The run stops on time even if the monitor wakes late. */
    boolean isOpenAt(double nowS) {
        if (nowS >= schedule.stopS) {
            stop(Stop.TIME);
        }
        return stop == null;
    }

    /** Like the next three, this is called with the lock held, while the run is open. */
    void submit(int row, double nowS) {
        submittedS[row] = nowS;
        outcome[row] = (byte) Outcome.UNFINISHED.ordinal();
        loadOf(row).waiting++;
        open++;
        changes++;
        retainedBytes += weight(row);
        peakBytes = Math.max(peakBytes, retainedBytes);
        if (retainedBytes > heap.capBytes) {
            stop(Stop.MEMORY_CAP);
        }
    }

    /** A periodic job has found its last firing unfinished. */
    void passOver(int row) {
        endedS[row] = dueS[row];
        outcome[row] = (byte) Outcome.DISCARDED.ordinal();
    }

    void start(int row, double nowS, boolean takesThread) {
        startedS[row] = nowS;
        loadOf(row).active += takesThread ? 1 : 0;
        loadOf(row).waiting--;
        running++;
        changes++;
    }

    void end(int row, double nowS, Outcome how, boolean freesThread) {
        if (Double.isNaN(startedS[row])) {
            loadOf(row).waiting--;
        } else {
            running--;
        }
        loadOf(row).active -= freesThread ? 1 : 0;
        open--;
        endedS[row] = nowS;
        outcome[row] = (byte) how.ordinal();
        changes++;
        retainedBytes -= weight(row);
    }

    synchronized void reject(int row) {
        if (stop == null) {
            rejected[row] = 1;
        }
    }

    /** A full queue has made a pool start a thread. */
    synchronized void noteGrowth() {
        double nowS = clock.now();
        if (Double.isNaN(grewS) && nowS >= schedule.measuredFromS && isOpenAt(nowS)) {
            grewS = nowS;
        }
    }

    private Load loadOf(int row) {
        return loads[schedule.poolOf[row]];
    }

    private long weight(int row) {
        long payloadBytes = schedule.isAttempt(row) ? heap.bytesPerPayload : 0;
        return heap.bytesPerTask[schedule.poolOf[row]] + payloadBytes;
    }

    private static double[] never(int jobs) {
        double[] times = new double[jobs];
        Arrays.fill(times, Double.NaN);
        return times;
    }
}
