package acme;

import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;

/** Classes of the kinds that users bring. */
public final class Samples {
    static class Synchronized implements Callable<String> {
        @Override
        public synchronized String call() throws InterruptedException {
            Thread.sleep(20);
            return "done";
        }
    }

    /** It takes turns to print, throw, overflow its stack and fail in a thread of its own. */
    static class Misbehaves implements Runnable {
        private final AtomicInteger calls = new AtomicInteger();

        Misbehaves() {
            String flags = ManagementFactory.getRuntimeMXBean().getInputArguments().toString();
            if (flags.matches(".*(TieredStopAtLevel|UseSerialGC|-Xmn).*")) {
                throw new IllegalStateException(flags);
            }
        }

        @Override
        public void run() {
            if (Thread.currentThread().getName().equals("warm-up")) {
                return;
            }
            switch (calls.getAndIncrement() % 4) {
                case 0 -> System.out.println("@end s 0");
                case 1 -> throw new IllegalArgumentException("no such order", new Error("why"));
                case 2 -> recurse();
                default -> new Thread(() -> Integer.parseInt("x")).start();
            }
        }

        private static int recurse() {
            return recurse() + 1;
        }
    }

    static class EndsItsProcess implements Runnable {
        @Override
        public void run() {
            System.exit(7);
        }
    }

    static class NeedsAnOrder implements Runnable {
        NeedsAnOrder(String order) {}

        @Override
        public void run() {}
    }

    static class CannotBeMade implements Runnable {
        CannotBeMade() {
            throw new IllegalStateException("no database");
        }

        @Override
        public void run() {}
    }
}
