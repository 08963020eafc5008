package poolproof;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Sends the records of a run that has stopped. */
final class Report {
    private Report() {}

    static void send(Wire wire, Run run, Pauses pauses) throws IOException {
        sendJobs(wire, run.ledger);
        sendPools(wire, run);
        wire.number("stop", run.ledger.stop.ordinal());
        wire.number("stopped_s", run.ledger.stoppedS);
        wire.number("grew_s", run.ledger.grewS);
        wire.number("peak_memory_bytes", run.ledger.peakBytes);
        wire.number("extra_peak_rss_mib", peakResidentMib());
        wire.number("extra_gc_pause_total_ms", pauses.totalMs);
        wire.number("extra_gc_pause_max_ms", pauses.longestMs);
        if (run.task != null) {
            run.task.send(wire);
        }
        wire.end();
    }

    private static void sendJobs(Wire wire, Ledger ledger) throws IOException {
        int jobs = ledger.outcome.length;
        wire.doubles("due_s", ledger.dueS, jobs);
        wire.doubles("submitted_s", ledger.submittedS, jobs);
        wire.doubles("started_s", ledger.startedS, jobs);
        wire.doubles("ended_s", ledger.endedS, jobs);
        wire.bytes("outcome", ledger.outcome);
        wire.bytes("rejected", ledger.rejected);
        wire.floats("held_s", ledger.heldS);
        wire.floats("op_ended_s", ledger.opEndedS);
    }

    private static void sendPools(Wire wire, Run run) throws IOException {
        Timeline timeline = run.timeline;
        int pools = run.pools.length;
        wire.doubles("time_s", timeline.timeS, timeline.size);
        wire.doubles("memory_bytes", timeline.memoryBytes, timeline.size);
        wire.doubles("threads", timeline.threads, timeline.size * pools);
        wire.doubles("active", timeline.active, timeline.size * pools);
        wire.doubles("queued", timeline.queued, timeline.size * pools);
        double[] peakThreads = new double[pools];
        double[] peakQueue = new double[pools];
        for (Pool pool : run.pools) {
            peakThreads[pool.index] = pool.peakThreads();
            peakQueue[pool.index] = pool.peakQueue();
        }
        wire.doubles("peak_threads", peakThreads, pools);
        wire.doubles("peak_queue", peakQueue, pools);
    }

    /** NaN except on Linux: Java has no call for it. */
    private static double peakResidentMib() {
        try (InputStream in = new FileInputStream("/proc/self/status")) {
            String status = new String(in.readAllBytes(), StandardCharsets.US_ASCII);
            int label = status.indexOf("VmHWM:");
            if (label < 0) {
                return Double.NaN;
            }
            String kib = status.substring(label + "VmHWM:".length(), status.indexOf("kB", label));
            return Long.parseLong(kib.trim()) / 1024.0;
        } catch (IOException notLinux) {
            return Double.NaN;
        }
    }
}
