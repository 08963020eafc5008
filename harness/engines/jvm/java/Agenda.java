package poolproof;

import java.util.PriorityQueue;

/** What the clients submit, and when: timed tasks, retries, loops. Needs the ledger's lock. */
final class Agenda {
    static final int NONE = -1;

    private record Event(double timeS, int row, boolean isTimeout) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            int byTime = Double.compare(timeS, other.timeS);
            return byTime != 0 ? byTime : Integer.compare(row, other.row);
        }
    }

    private final Schedule schedule;
    private final Ledger ledger;
    private final Callers callers;
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final boolean[] awaited; // Per attempt: something follows from its being over.
    private final int[] unsettled; // Per batch.
    private final double[] lastSettledS;
    private final boolean[] anyCompleted;
    private final int[] openSolos; // Per periodic job: its attempts that are queued or running.
    private int nextTimed = -1;
    private int pending; // Submissions among the events, and time-outs that may still strike.

    Agenda(Schedule schedule, Ledger ledger, Callers callers) {
        this.schedule = schedule;
        this.ledger = ledger;
        this.callers = callers;
        awaited = new boolean[schedule.tasks() * schedule.attempts];
        unsettled = schedule.batchSize.clone();
        lastSettledS = new double[unsettled.length];
        anyCompleted = new boolean[unsettled.length];
        int solos = 0;
        for (int solo : schedule.soloOf) {
            solos = Math.max(solos, solo + 1);
        }
        openSolos = new int[solos];
        advance();
    }

    /** Whether nothing more will be submitted, unless a job ends first. */
    boolean isEmpty() {
        return pending == 0 && nextTimed == schedule.tasks();
    }

    double nextS() {
        return Math.min(nextTimedS(), events.isEmpty() ? Schedule.NEVER : events.peek().timeS);
    }

    /** The earliest attempt that is due, which the caller must submit; or NONE. */
    int take(double nowS) {
        while (nextS() <= nowS) {
            int row = nextTimed;
            if (nextTimedS() == nextS()) {
                advance();
            } else {
                Event event = events.poll();
                row = event.row;
                if (event.isTimeout) {
                    over(row, event.timeS, false);
                    continue;
                }
                pending--;
            }
            if (!overlaps(row)) {
                return await(row);
            }
            ledger.passOver(row);
        }
        return NONE;
    }

    private boolean overlaps(int row) {
        int solo = soloOf(row);
        if (solo == NONE) {
            return false;
        }
        if (openSolos[solo] > 0 && row < schedule.tasks()) {
            return true;
        }
        openSolos[solo]++;
        return false;
    }

    void ended(int row, double nowS, Outcome how) {
        if (soloOf(row) != NONE) {
            openSolos[soloOf(row)]--;
        }
        if (how == Outcome.DISCARDED && hasTimeout()) {
            return; // Its client hears nothing, and waits for the time-out.
        }
        double deadlineS = deadlineS(row);
        over(row, Math.min(nowS, deadlineS), how == Outcome.COMPLETED && nowS <= deadlineS);
    }

    private int await(int row) {
        awaited[row] = hasRetry(row) || batchOf(row) != NONE;
        if (awaited[row] && hasTimeout()) {
            pending++;
            events.add(new Event(deadlineS(row), row, true));
        }
        return row;
    }

    private void over(int row, double timeS, boolean completed) {
        if (!awaited[row]) {
            return;
        }
        awaited[row] = false;
        pending -= hasTimeout() ? 1 : 0;
        if (!completed && hasRetry(row)) {
            fallDue(row + schedule.tasks(), timeS + schedule.backoffS[row]);
        } else if (batchOf(row) != NONE) {
            settle(batchOf(row), timeS, completed);
        }
    }

    private void settle(int batch, double timeS, boolean completed) {
        lastSettledS[batch] = Math.max(lastSettledS[batch], timeS);
        anyCompleted[batch] |= completed;
        if (--unsettled[batch] > 0) {
            return;
        }
        double refusalS = anyCompleted[batch] ? 0 : schedule.batchRefusalS[batch];
        double beganS = ledger.dueS[schedule.batchFirst[batch]];
        double soonestS = beganS + Math.max(schedule.shortestTurnS, refusalS);
        double dueS = Math.max(lastSettledS[batch], soonestS) + schedule.batchDelayS[batch];
        int next = schedule.batchNext[batch];
        while (next != NONE && dueS >= schedule.batchClosesS[next]) {
            next = schedule.batchInstead[next];
        }
        for (int place = 0; next != NONE && place < schedule.batchSize[next]; place++) {
            fallDue(schedule.batchFirst[next] + place, dueS);
        }
    }

    private void fallDue(int row, double dueS) {
        if (dueS < nextS()) {
            callers.wakeLeader();
        }
        ledger.dueS[row] = dueS;
        pending++;
        events.add(new Event(dueS, row, false));
    }

    private void advance() {
        do {
            nextTimed++;
        } while (nextTimed < schedule.tasks() && Double.isNaN(schedule.dueS[nextTimed]));
    }

    private double nextTimedS() {
        return nextTimed < schedule.tasks() ? schedule.dueS[nextTimed] : Schedule.NEVER;
    }

    private double deadlineS(int row) {
        return ledger.dueS[row] + schedule.timeoutS;
    }

    private boolean hasTimeout() {
        return schedule.timeoutS != Schedule.NEVER;
    }

    private boolean hasRetry(int row) {
        return schedule.isAttempt(row + schedule.tasks());
    }

    private int soloOf(int row) {
        return openSolos.length == 0 ? NONE : schedule.soloOf[row % schedule.tasks()];
    }

    private int batchOf(int row) {
        return schedule.batchOf.length == 0 ? NONE : schedule.batchOf[row % schedule.tasks()];
    }
}
