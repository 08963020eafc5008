package shop;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** Stands in for a remote database and for the carriers, so that the shop needs no network. */
public final class Delays {
    private static final double Z_99 = 2.3263;

    private Delays() {}

    /** The SQL function `slowly`. It runs inside the query, and so holds the connection. */
    public static int slowly(int value) {
        pause(15, 60);
        return value;
    }

    static void remoteCall() {
        pause(60, 500);
    }

    /** Waits for a log-normal time. Thread.sleep would round it to milliseconds. */
    private static void pause(double medianMs, double p99Ms) {
        double sigma = Math.log(p99Ms / medianMs) / Z_99;
        double millis = medianMs * Math.exp(sigma * ThreadLocalRandom.current().nextGaussian());
        long end = System.nanoTime() + (long) (millis * 1e6);
        while (end - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }
}
