package poolproof;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;

/** How much heap a task retains, and how much the run may have. */
final class Heap {
    private static final int RESERVE_BYTES = (2 << 20) - 64; // Whole regions of a small G1 heap.
    private static final int BALLAST_PIECE_BYTES = 32 << 10;
    private static final long WEIGHED_BYTES = 12 << 20;
    private static final int MOST_WEIGHED_PAYLOADS = 4096;

    final long[] bytesPerTask; // In each pool, apart from its payload.
    final long bytesPerPayload;
    final long capBytes;
    private final long limitBytes;
    private final boolean hasLimit;
    private volatile List<byte[]> reserve; // Given up when the heap is full, to send the records.

    Heap(long[] bytesPerTask, long bytesPerPayload, long capBytes, long limitBytes) {
        this.bytesPerTask = bytesPerTask;
        this.bytesPerPayload = bytesPerPayload;
        this.capBytes = capBytes;
        this.limitBytes = limitBytes;
        hasLimit = limitBytes > 0 || Boolean.getBoolean("poolproof.usersHeap");
    }

    /** Under a `memory_limit`, only a real OutOfMemoryError ends the run. */
    static Heap of(Message message, long[] bytesPerTask) {
        long ceilingBytes = (long) message.number("ceiling_bytes");
        boolean isLimit = message.number("ceiling_stop") == Stop.OUT_OF_MEMORY.ordinal();
        long limitBytes = isLimit ? ceilingBytes : 0;
        long capBytes = isLimit ? Long.MAX_VALUE : ceilingBytes;
        long bytesPerPayload = weighPayload((long) message.number("payload_bytes"));
        return new Heap(bytesPerTask, bytesPerPayload, capBytes, limitBytes);
    }

    static long[] newPayload(long bytes) {
        return new long[(int) ((bytes + 7) / 8)];
    }

    /** What a payload takes in this collector's heap: G1 gives a large one whole regions. */
    private static long weighPayload(long bytes) {
        long roomBytes = Runtime.getRuntime().maxMemory() / 4;
        if (bytes == 0 || bytes > roomBytes) {
            return bytes;
        }
        long fitting = Math.min(WEIGHED_BYTES, roomBytes) / bytes;
        long[][] held = new long[(int) Math.max(1, Math.min(fitting, MOST_WEIGHED_PAYLOADS))][];
        long before = liveBytes();
        for (int index = 0; index < held.length; index++) {
            held[index] = newPayload(bytes);
        }
        long each = (liveBytes() - before) / held.length;
        Reference.reachabilityFence(held);
        return Math.max(bytes, each); // A collector that counts in pages may read low.
    }

    private static long liveBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    /** Clears away start-up's garbage. Under a limit, fills the heap until just that is free. */
    void leaveOnlyTheLimit() {
        reserve = new ArrayList<>();
        reserve.add(new byte[RESERVE_BYTES]);
        long usedBytes = liveBytes();
        if (limitBytes > 0) {
            long spareBytes = Runtime.getRuntime().maxMemory() - usedBytes - limitBytes;
            for (; spareBytes > BALLAST_PIECE_BYTES; spareBytes -= BALLAST_PIECE_BYTES) {
                reserve.add(new byte[BALLAST_PIECE_BYTES]);
            }
            System.gc();
        }
    }

    void freeReserve() {
        reserve = null;
    }

    Stop whenFull() {
        return hasLimit ? Stop.OUT_OF_MEMORY : Stop.MEMORY_CAP;
    }
}
