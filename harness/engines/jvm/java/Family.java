package poolproof;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;

/** The subtasks that a job has spawned since its last join. The ledger's lock guards the counts. */
final class Family {
    private final Run run;
    private final List<Job> children = new ArrayList<>();
    private final CountDownLatch allEnded = new CountDownLatch(1);
    private int unfinished;
    private boolean joining;
    private boolean allCompleted = true;

    Family(Run run) {
        this.run = run;
    }

    /** Submits a subtask. With no family, nobody will wait for it. */
    static void spawn(Run run, int row, Family family, Host host) {
        Ledger ledger = run.ledger;
        Job child = new Job(run, row, family, host);
        synchronized (ledger) {
            double nowS = ledger.clock.now();
            if (!ledger.isOpenAt(nowS)) {
                return;
            }
            if (family != null) {
                family.unfinished++;
                family.children.add(child);
            }
            ledger.dueS[row] = nowS;
            ledger.submit(row, nowS);
        }
        child.submit();
    }

    void ended(Outcome how) {
        allCompleted &= how == Outcome.COMPLETED;
        if (--unfinished == 0 && joining) {
            run.ledger.blockedInJoin--;
            allEnded.countDown();
        }
    }

    /** Whether all completed. */
    boolean join(Host host) throws InterruptedException {
        synchronized (run.ledger) {
            if (unfinished == 0 || run.ledger.stopped()) {
                return allCompleted;
            }
            joining = true;
            run.ledger.blockedInJoin++;
        }
        host.setPinned(false);
        for (Job child : children) {
            if (child.future != null && run.poolOf(child.row) == host) {
                help(child);
            }
        }
        allEnded.await();
        host.setPinned(true);
        return allCompleted;
    }

    /** A ForkJoinTask's get() may run subtasks on this thread, or bring in a spare one. */
    private static void help(Job child) throws InterruptedException {
        try {
            child.future.get();
        } catch (ExecutionException error) {
            throw new IllegalStateException(error);
        }
    }
}
