package poolproof;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Burns a thread's own CPU time, so that threads beyond the cores slow each other. */
final class Cpu {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final int SPINS_PER_READING = 1000;
    private static volatile long sink;

    private Cpu() {}

    static void burn(double seconds, Ledger ledger) {
        // A virtual thread has no CPU clock, but it keeps its carrier for as long as it computes.
        long carrierId = THREADS.getCurrentThreadCpuTime() < 0 ? Carrier.id() : 0;
        long endNs = usedNs(carrierId) + Clock.nanos(seconds);
        while (usedNs(carrierId) < endNs && !ledger.stopped()) {
            spin();
        }
    }

    /** 0 for a virtual thread, which has no CPU clock. */
    static long ownNs() {
        return Math.max(0, THREADS.getCurrentThreadCpuTime());
    }

    private static long usedNs(long carrierId) {
        long usedNs = carrierId == 0
                ? THREADS.getCurrentThreadCpuTime()
                : THREADS.getThreadCpuTime(carrierId);
        if (usedNs < 0) {
            throw new UnsupportedOperationException("this JVM does not tell a thread's CPU time");
        }
        return usedNs;
    }

    private static void spin() {
        long state = sink;
        for (int turn = 0; turn < SPINS_PER_READING; turn++) {
            state = state * 6364136223846793005L + 1;
        }
        sink = state;
    }
}
