package poolproof;

import java.util.concurrent.Future;

/** One submission to a pool: it holds the payload, and records how it starts and ends. */
final class Job implements Runnable {
    final int row;
    Future<?> future; // Only in a work-stealing pool, whose joins need it.
    boolean inCaller; // Caller-runs has given it back to the thread that submitted it.
    boolean started;

    private final Run run;
    private Object kept; // An attempt's payload, or the family of a subtask that is waited for.
    private final Host submitter;

    Job(Run run, int row, Family family, Host submitter) {
        this.run = run;
        this.row = row;
        this.submitter = submitter;
        long payloadBytes = isAttempt() ? run.schedule.payloadBytes : 0;
        kept = payloadBytes > 0 ? Heap.newPayload(payloadBytes) : family;
    }

    void submit() {
        run.poolOf(row).submit(this);
    }

    @Override
    public void run() {
        try {
            Pool pool = run.poolOf(row);
            pool.setPinned(true);
            boolean takesThread = !inCaller && !pool.isHelping();
            if (start(takesThread)) {
                Host host = inCaller ? submitter : pool;
                boolean completed = run.task == null
                        ? new Steps(run, row, host).perform()
                        : run.task.perform(row, host);
                end(completed ? Outcome.COMPLETED : Outcome.FAILED, takesThread);
            }
            pool.setPinned(false);
            if (run.ledger.stopped() && pool.queued() > 0) {
                Thread.sleep(Long.MAX_VALUE); // Leave the queue as it was when the run stopped.
            }
        } catch (InterruptedException dismissed) {
            // A rehearsal is over.
        } catch (RuntimeException | Error error) {
            run.fail(error); // Some executors would hide it in a future.
        }
    }

    private boolean isAttempt() {
        return run.schedule.isAttempt(row);
    }

    void drop(Outcome how) {
        end(how, false);
    }

    private boolean start(boolean takesThread) {
        Ledger ledger = run.ledger;
        synchronized (ledger) {
            double nowS = ledger.clock.now();
            if (!ledger.isOpenAt(nowS)) {
                return false;
            }
            started = true;
            ledger.start(row, nowS, takesThread);
            ledger.blockedInSpawn += inCaller && !isAttempt() ? 1 : 0;
        }
        if (inCaller && isAttempt()) {
            run.callers.hold(row);
        }
        run.poolOf(row).onStart();
        return true;
    }

    private void end(Outcome how, boolean freesThread) {
        Ledger ledger = run.ledger;
        if (started && inCaller && isAttempt()) {
            run.callers.free();
        }
        synchronized (ledger) {
            double nowS = ledger.clock.now();
            if (!ledger.isOpenAt(nowS)) {
                return;
            }
            ledger.end(row, nowS, how, freesThread);
            if (isAttempt()) {
                run.agenda.ended(row, nowS, how);
            } else {
                ledger.blockedInSpawn -= started && inCaller ? 1 : 0;
                if (kept instanceof Family family) {
                    family.ended(how);
                }
            }
            kept = null;
            run.stopIfDone();
        }
    }
}
