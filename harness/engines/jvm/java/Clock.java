package poolproof;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** Seconds from the start of the run. It stands at 0 until then. */
final class Clock {
    private long originNs;
    private volatile boolean started;

    void start() {
        originNs = System.nanoTime();
        started = true;
    }

    double now() {
        return started ? (System.nanoTime() - originNs) * 1e-9 : 0;
    }

    /** May return early. Thread.sleep would round to milliseconds on JDK 17. */
    void parkUntil(double timeS) {
        LockSupport.parkNanos(nanos(timeS - now()) + 1);
    }

    /** Asks Linux not to round waits up by 50 microseconds, for this thread and those it starts. */
    static void sharpen() {
        try {
            Path thread = Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName();
            Files.writeString(Path.of("/proc", thread.toString(), "timerslack_ns"), "1000");
        } catch (IOException notLinux) {
            // Waits stay as they are.
        }
    }

    /** Infinity becomes a time that is long enough, and does not overflow. */
    static long nanos(double seconds) {
        return (long) Math.min(seconds * 1e9, 1e18);
    }
}
