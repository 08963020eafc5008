package poolproof;

/** One pool's settings, as in harness/spec/pool.py. */
record Settings(
        String executor,
        String preset,
        int core,
        int max,
        int queue,
        String policy,
        double keepAliveS,
        boolean coreTimeout,
        boolean prestart,
        boolean threadsFirst,
        boolean arrayQueue,
        boolean growsWhenFull,
        int threadCap) {

    static final int UNBOUNDED = Integer.MAX_VALUE;

    static Settings of(Message message, String prefix) {
        return new Settings(
                message.text(prefix + "executor"),
                message.text(prefix + "preset"),
                message.size(prefix + "core"),
                message.size(prefix + "max"),
                message.size(prefix + "queue"),
                message.text(prefix + "policy"),
                message.number(prefix + "keep_alive_s"),
                message.flag(prefix + "core_timeout"),
                message.flag(prefix + "prestart"),
                message.text(prefix + "growth").equals("threads-first"),
                message.text(prefix + "queue_kind").equals("array"),
                message.flag(prefix + "grows_when_full"),
                message.size("thread_cap"));
    }

    /** A pool of the same classes, but of other sizes. */
    Settings resized(int threads, int capacity) {
        return new Settings(executor, preset, threads, threads, capacity, policy, keepAliveS,
                coreTimeout, false, threadsFirst, arrayQueue, growsWhenFull, UNBOUNDED);
    }
}
