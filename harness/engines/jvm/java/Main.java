package poolproof;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.concurrent.CountDownLatch;

/** The driver process. Its messages are listed in harness/engines/driver.py. */
public final class Main {
    private static final int CRASHED = 70;

    private Main() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.setOut(System.err); // Standard output belongs to the wire.
        Wire wire = new Wire();
        if (arguments.length > 0) {
            describe(wire);
        } else {
            Thread.setDefaultUncaughtExceptionHandler((thread, error) -> crash(error));
            play(wire);
        }
        Runtime.getRuntime().halt(0);
    }

    static void crash(Throwable error) {
        try {
            StackTraceElement[] frames = error.getStackTrace();
            System.err.println(error + (frames.length == 0 ? "" : " at " + frames[0]));
        } finally {
            Runtime.getRuntime().halt(CRASHED);
        }
    }

    private static void describe(Wire wire) throws IOException {
        wire.text("version", Runtime.version().toString());
        wire.text("name", System.getProperty("java.vm.name"));
        wire.text("collectors", new Pauses().collectorNames());
        wire.number("feature", Runtime.version().feature());
        wire.number("heap_bytes", Runtime.getRuntime().maxMemory());
        wire.end();
    }

    private static void play(Wire wire) throws IOException, InterruptedException {
        Message message;
        try {
            message = wire.read();
        } catch (EOFException parentIsGone) {
            return;
        }
        CountDownLatch begin = new CountDownLatch(1);
        Thread watcher = new Thread(() -> followParent(wire, begin), "parent-watcher");
        watcher.start();
        OwnTask task = null;
        if (message.has("task") && (task = ownTask(message, wire)) == null) {
            watcher.join();
        }

        Schedule schedule = Schedule.of(message);
        Settings[] pools = new Settings[message.size("pools")];
        long[] bytesPerTask = new long[pools.length];
        for (int index = 0; index < pools.length; index++) {
            pools[index] = Settings.of(message, "pool" + index + "_");
            Rehearsal.warmUp(schedule, pools[index]);
            bytesPerTask[index] = Rehearsal.weighTask(schedule, pools[index]);
        }
        Heap heap = Heap.of(message, bytesPerTask);
        Run run = new Run(schedule, pools, heap);
        run.task = task;
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            if (run.task == null || error instanceof OutOfMemoryError) {
                run.fail(error);
            }
        });
        heap.leaveOnlyTheLimit();
        Pauses pauses = new Pauses();
        wire.end();
        begin.await();
        run.prepare(); // Only now, since the keep-alive of a prestarted thread runs from here.
        wire.end();
        run.play(pauses);
        wire.end();
        Report.send(wire, run, pauses);
        watcher.join(); // The parent still reads this process's CPU time.
    }

    /** Null if there is nothing to play, in which case it has answered. */
    private static OwnTask ownTask(Message message, Wire wire)
            throws IOException, InterruptedException {
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setIn(InputStream.nullInputStream());
        Thread.setDefaultUncaughtExceptionHandler(null); // Its own threads may fail.
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> crash(error));
        try {
            OwnTask task = OwnTask.load(message.text("task"));
            if (message.has("first_op")) {
                Clock.sharpen(); // A task may be shorter than the rounding.
                task.warmUp(message.ints("first_op").length - 1);
                return task;
            }
        } catch (OwnTask.Unusable unusable) {
            wire.text("error", unusable.getMessage());
        }
        wire.end();
        return null;
    }

    /** All that it has left to say is "begin". The process ends when it closes the pipe. */
    private static void followParent(Wire wire, CountDownLatch begin) {
        try {
            while (wire.awaitByte()) {
                begin.countDown();
            }
            ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
