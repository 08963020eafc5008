package poolproof;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A downstream pool, such as database connections: a fair semaphore, and who waits for it. */
final class Resource {
    private final Ledger ledger;
    private final int size;
    private final Semaphore units;
    // The ledger's lock guards the rest. Counting demand tells a thread that is blocked from one
    // that has its unit and has yet to wake.
    private int demand;
    private int askingWithTimeout;

    Resource(Ledger ledger, int size) {
        this.ledger = ledger;
        this.size = size;
        units = new Semaphore(size, true);
    }

    boolean acquire(double timeoutS, Host host) throws InterruptedException {
        boolean timed = timeoutS != Schedule.NEVER;
        count(1, timed, 1);
        boolean taken = true;
        host.setPinned(false);
        if (timed) {
            taken = units.tryAcquire(Clock.nanos(timeoutS), TimeUnit.NANOSECONDS);
        } else {
            units.acquire();
        }
        host.setPinned(true);
        count(-1, timed, taken ? 0 : -1);
        return taken;
    }

    void release() {
        count(0, false, -1);
        units.release();
    }

    int blockedForGood() {
        return askingWithTimeout == 0 ? Math.max(0, demand - size) : 0;
    }

    private void count(int moreAsking, boolean timed, int moreDemand) {
        synchronized (ledger) {
            double nowS = ledger.clock.now();
            if (ledger.isOpenAt(nowS)) {
                demand += moreDemand;
                askingWithTimeout += timed ? moreAsking : 0;
                ledger.changes++;
            }
        }
    }
}
