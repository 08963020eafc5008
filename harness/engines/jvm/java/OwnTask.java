package poolproof;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/** The user's Runnable or Callable. One instance serves every task, as a Spring bean would. */
final class OwnTask {
    /** What is wrong with the task, and the fix. */
    @SuppressWarnings("serial")
    static final class Unusable extends Exception {
        Unusable(String problem) {
            super(problem);
        }
    }

    private static final int WARM_CALLS = 20_000; // Enough for the optimising compiler,
    private static final double WARM_S = 2; // unless this comes first;
    private static final int FEWEST_CALLS = 9; // but for so many calls
    private static final double LONGEST_S = 5; // it goes on this long.
    private static final int TIMED_CALLS = 200;
    private static final int MOST_CAUSES = 20; // They can form a ring.
    private static final int TRACE_CHARACTERS = 4000;

    private final Callable<?> body;
    private final double[] aloneS = new double[TIMED_CALLS]; // The latest, in a ring.
    private volatile int aloneCalls;
    private volatile Throwable firstFailure;
    private float[] cpuS;

    private OwnTask(Callable<?> body) {
        this.body = body;
    }

    static OwnTask load(String name) throws Unusable {
        if (name.contains(":")) {
            throw new Unusable("that names a Python function. Use --engine python.");
        }
        try {
            Class<?> type = Class.forName(name);
            if (!Callable.class.isAssignableFrom(type) && !Runnable.class.isAssignableFrom(type)) {
                throw new Unusable("it is neither a Runnable nor a Callable. Name one that is.");
            }
            Constructor<?> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            Object made = constructor.newInstance();
            return new OwnTask(made instanceof Callable<?> callable
                    ? callable
                    : Executors.callable((Runnable) made));
        } catch (ClassNotFoundException error) {
            throw new Unusable("there is no such class on the class path. Give its full name, as "
                    + "in com.acme.Render, and its jars or folders with --classpath. A Spring Boot "
                    + "jar hides its classes, so give target/classes and the dependencies.");
        } catch (NoSuchMethodException | InstantiationException | IllegalAccessException error) {
            throw new Unusable("it cannot be made. Give it a constructor with no arguments.");
        } catch (InvocationTargetException error) {
            throw new Unusable("making it failed. Mend that first:\n" + trace(error.getCause()));
        } catch (LinkageError error) {
            throw new Unusable("loading it failed. Mend that first:\n" + trace(error));
        }
    }

    /** Calls it alone for a while. A call that hangs is left behind. */
    void warmUp(int jobs) throws InterruptedException {
        cpuS = new float[jobs];
        Cpu.ownNs(); // Loads its classes.
        Thread caller = new Thread(this::callAlone, "warm-up");
        caller.start();
        caller.join((long) (2000 * LONGEST_S));
    }

    private void callAlone() {
        Clock clock = new Clock();
        clock.start();
        call(); // It pays for first use.
        for (int calls = 0; calls < WARM_CALLS; aloneCalls = ++calls) {
            double nowS = clock.now();
            if (nowS > (calls < FEWEST_CALLS ? LONGEST_S : WARM_S)) {
                break;
            }
            call();
            aloneS[calls % TIMED_CALLS] = clock.now() - nowS;
        }
        firstFailure = null;
    }

    /** Whether it completed. */
    boolean perform(int row, Host host) {
        long beforeNs = Cpu.ownNs();
        host.setPinned(false);
        boolean completed = call();
        host.setPinned(true);
        cpuS[row] = (Cpu.ownNs() - beforeNs) * 1e-9f;
        return completed;
    }

    private boolean call() {
        try {
            body.call();
            return true;
        } catch (OutOfMemoryError error) {
            throw error; // That is a finding about the run.
        } catch (Throwable error) {
            if (firstFailure == null) {
                firstFailure = error;
            }
            return false;
        } finally {
            Thread.interrupted(); // It may have left its thread interrupted.
        }
    }

    void send(Wire wire) throws IOException {
        wire.floats("task_cpu_s", cpuS);
        wire.doubles("alone_s", aloneS, Math.min(aloneCalls, TIMED_CALLS));
        wire.text("first_trace", firstFailure == null ? "" : trace(firstFailure));
    }

    /** Without the frames that led to the user's code. */
    private static String trace(Throwable error) {
        Throwable link = error;
        for (int depth = 0; link != null && depth < MOST_CAUSES; depth++, link = link.getCause()) {
            link.setStackTrace(ownFrames(link.getStackTrace()));
        }
        StringWriter text = new StringWriter();
        error.printStackTrace(new PrintWriter(text));
        String whole = text.toString().strip();
        return whole.substring(0, Math.min(whole.length(), TRACE_CHARACTERS));
    }

    private static StackTraceElement[] ownFrames(StackTraceElement[] frames) {
        int own = 0;
        while (own < frames.length && !frames[own].getClassName().startsWith("poolproof.")) {
            own++;
        }
        while (own > 0 && "java.base".equals(frames[own - 1].getModuleName())) {
            own--;
        }
        return Arrays.copyOf(frames, own);
    }
}
