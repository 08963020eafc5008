package poolproof;

/** Tells when no job can ever move again: see Stop.DEADLOCK in harness/engines/codes.py. */
final class Deadlock {
    private final Run run;
    private long stillAtChanges = -1;
    private double stillSinceS;

    Deadlock(Run run) {
        this.run = run;
    }

    /** The pools and the ledger cannot be read at one instant, so two looks have to agree. */
    boolean isCertain(double nowS) {
        long changes = changesIfStill();
        if (changes >= 0 && changes == stillAtChanges) {
            double patienceS = 0;
            for (Pool pool : run.pools) {
                patienceS = Math.max(patienceS, pool.patienceS());
            }
            return nowS - stillSinceS >= patienceS;
        }
        stillAtChanges = changes;
        stillSinceS = nowS;
        return false;
    }

    private long changesIfStill() {
        Ledger ledger = run.ledger;
        boolean noCallerIsFree = run.callers.allHeld();
        long changes;
        synchronized (ledger) {
            int blocked = ledger.blockedInJoin + ledger.blockedInSpawn;
            for (Resource resource : run.resources) {
                blocked += resource.blockedForGood();
            }
            if (blocked == 0 || blocked < ledger.running) {
                return -1;
            }
            changes = noCallerIsFree || run.agenda.isEmpty() ? ledger.changes : -1;
        }
        return run.isSettled() ? changes : -1;
    }
}
