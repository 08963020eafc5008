package poolproof;

/** Whoever owns the thread that runs a job: its pool or, under caller-runs, its submitter's. */
interface Host {
    Host CALLER = new Host() {};

    /**
     * A virtual thread is pinned to its carrier except where its steps block. Otherwise it could be
     * next in line for the ledger's lock with no carrier free, and stall the callers behind it.
     */
    default void setPinned(boolean pinned) {}
}
