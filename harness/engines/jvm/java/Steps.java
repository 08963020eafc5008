package poolproof;

/** Performs the operations of one job. */
final class Steps {
    private final Run run;
    private final int row;
    private final Host host;
    private Family family;
    private double nowS; // The end of the last operation.

    Steps(Run run, int row, Host host) {
        this.run = run;
        this.row = row;
        this.host = host;
    }

    /** Whether the job completed. */
    boolean perform() throws InterruptedException {
        int[] firstOp = run.schedule.firstOp;
        Ledger ledger = run.ledger;
        nowS = ledger.startedS[row];
        for (int op = firstOp[row]; op < firstOp[row + 1]; op++) {
            boolean succeeded = perform(op);
            nowS = ledger.clock.now();
            if (!ledger.isOpenAt(nowS)) {
                return false;
            }
            ledger.opEndedS[op] = (float) (nowS - ledger.startedS[row]);
            if (!succeeded) {
                releaseHeldAt(op);
                return false;
            }
        }
        return true;
    }

    private boolean perform(int op) throws InterruptedException {
        int argument = run.schedule.opArg[op];
        double seconds = run.schedule.opS[op];
        switch (run.schedule.opCode[op]) {
            case Schedule.WAIT -> sleep(seconds);
            case Schedule.CPU -> Cpu.burn(seconds, run.ledger);
            case Schedule.RELEASE -> run.resources[argument].release();
            case Schedule.SPAWN -> spawn(argument);
            case Schedule.DETACH -> Family.spawn(run, argument, null, host);
            case Schedule.ACQUIRE -> {
                return run.resources[argument].acquire(seconds, host);
            }
            case Schedule.JOIN -> {
                return join();
            }
            case Schedule.FAIL -> {
                return argument == 0;
            }
            default -> throw new IllegalArgumentException("operation " + run.schedule.opCode[op]);
        }
        return true;
    }

    private void sleep(double seconds) throws InterruptedException {
        Clock clock = run.ledger.clock;
        double endS = nowS + seconds;
        if (endS >= run.schedule.outageFromS && endS < run.schedule.outageToS) {
            endS = run.schedule.outageToS;
        }
        host.setPinned(false);
        for (; nowS < endS; nowS = clock.now()) {
            clock.parkUntil(endS);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        host.setPinned(true);
    }

    private void spawn(int child) {
        if (family == null) {
            family = new Family(run);
        }
        Family.spawn(run, child, family, host);
    }

    private boolean join() throws InterruptedException {
        Family joined = family;
        family = null;
        return joined == null || joined.join(host);
    }

    /** Gives back each unit that was taken before the failed operation, and not yet returned. */
    private void releaseHeldAt(int failedOp) {
        Schedule schedule = run.schedule;
        int[] held = new int[run.resources.length];
        for (int op = schedule.firstOp[row]; op < failedOp; op++) {
            if (schedule.opCode[op] == Schedule.ACQUIRE) {
                held[schedule.opArg[op]]++;
            } else if (schedule.opCode[op] == Schedule.RELEASE) {
                held[schedule.opArg[op]]--;
            }
        }
        for (int resource = 0; resource < held.length; resource++) {
            for (int unit = 0; unit < held[resource]; unit++) {
                run.resources[resource].release();
            }
        }
    }
}
