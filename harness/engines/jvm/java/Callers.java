package poolproof;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * The submitting threads. One leads, and submits whatever falls due. When caller-runs gives it a
 * job it passes the lead on, so arrivals are delayed only while every caller is held.
 */
final class Callers implements Runnable {
    private final Run run;
    private final Semaphore lead = new Semaphore(0);
    private final List<Thread> threads = new ArrayList<>();
    private volatile Thread leader;
    private int held;
    private int stalledBy = Agenda.NONE; // The job that took the last free caller.

    Callers(Run run) {
        this.run = run;
    }

    synchronized void addThread() {
        Thread thread = new Thread(this, "caller");
        threads.add(thread);
        thread.start();
    }

    void begin() {
        lead.release();
    }

    void wakeLeader() {
        LockSupport.unpark(leader);
    }

    synchronized void interrupt() {
        for (Thread thread : threads) {
            thread.interrupt();
        }
    }

    synchronized boolean allHeld() {
        return held == run.schedule.callers;
    }

    /** The leader is about to run this job itself. */
    synchronized void hold(int row) {
        recordHeld(row);
        leader = null;
        lead.release();
        held++;
        if (allHeld()) {
            stalledBy = row;
        } else if (held == threads.size()) {
            addThread();
        }
    }

    synchronized void free() {
        held--;
        if (stalledBy != Agenda.NONE) {
            recordHeld(stalledBy);
            stalledBy = Agenda.NONE;
        }
    }

    @Override
    public void run() {
        try {
            while (!run.ledger.stopped()) {
                if (leader != Thread.currentThread()) {
                    lead.acquire();
                    leader = Thread.currentThread();
                }
                submitOrWait();
            }
        } catch (InterruptedException dismissed) {
            // A rehearsal is over.
        }
    }

    private void submitOrWait() {
        Ledger ledger = run.ledger;
        if (run.schedule.lockstep) {
            run.awaitSettled();
        }
        int row;
        double nextS;
        synchronized (ledger) {
            double nowS = ledger.clock.now();
            if (!ledger.isOpenAt(nowS)) {
                return;
            }
            row = run.agenda.take(nowS);
            nextS = run.agenda.nextS();
            if (row != Agenda.NONE) {
                ledger.submit(row, nowS);
            }
            run.stopIfDone();
        }
        if (ledger.stopped()) {
            return;
        }
        if (row == Agenda.NONE) {
            ledger.clock.parkUntil(nextS);
            return;
        }
        new Job(run, row, null, Host.CALLER).submit();
        if (leader == Thread.currentThread()) {
            recordHeld(row);
        }
    }

    private void recordHeld(int row) {
        run.ledger.heldS[row] = (float) (run.ledger.clock.now() - run.ledger.submittedS[row]);
    }
}
