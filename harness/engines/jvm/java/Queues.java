package poolproof;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;

/** The JDK's queues, with Tomcat's rule for growth and a record of what discard-oldest evicts. */
final class Queues {
    private Queues() {}

    @SuppressWarnings("serial")
    static BlockingQueue<Runnable> create(Pool pool) {
        int capacity = pool.settings.queue();
        if (capacity == 0) {
            return new SynchronousQueue<>();
        }
        if (pool.settings.arrayQueue()) {
            return new ArrayBlockingQueue<>(capacity) {
                @Override
                public boolean offer(Runnable job) {
                    return !prefersNewThread(pool) && super.offer(job);
                }

                @Override
                public Runnable poll() {
                    return evicted(super.poll());
                }
            };
        }
        return new LinkedBlockingQueue<>(capacity) {
            @Override
            public boolean offer(Runnable job) {
                return !prefersNewThread(pool) && super.offer(job);
            }

            @Override
            public Runnable poll() {
                return evicted(super.poll());
            }
        };
    }

    /** Tomcat's queue claims to be full while no thread is idle and the pool can still grow. */
    private static boolean prefersNewThread(Pool pool) {
        if (!pool.settings.threadsFirst()) {
            return false;
        }
        int threads = pool.threads();
        return threads < pool.settings.max() && pool.inPool() > threads;
    }

    /** Workers use take() and the timed poll(). Only DiscardOldestPolicy calls the plain one. */
    private static Runnable evicted(Runnable job) {
        if (job != null) {
            ((Job) job).drop(Outcome.DISCARDED);
        }
        return job;
    }
}
