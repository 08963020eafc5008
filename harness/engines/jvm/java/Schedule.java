package poolproof;

/** What to play. The fields and the rules are those of harness/workload/schedule.py. */
final class Schedule {
    static final byte WAIT = 0, CPU = 1, ACQUIRE = 2, RELEASE = 3, SPAWN = 4, JOIN = 5, FAIL = 6;
    static final byte DETACH = 7;
    static final double NEVER = Double.POSITIVE_INFINITY;

    double[] dueS;
    int[] poolOf;
    int[] firstOp;
    byte[] opCode;
    int[] opArg;
    double[] opS;
    double durationS;
    double stopS;
    double measuredFromS;
    double[] sampleTimesS = {0};
    int callers = 1;
    long payloadBytes;
    int[] resourceSize = {};
    int attempts = 1;
    double timeoutS = NEVER;
    double[] backoffS = {};
    int[] soloOf = {};
    int[] batchOf = {};
    int[] batchFirst = {};
    int[] batchSize = {};
    int[] batchNext = {};
    int[] batchInstead = {};
    double[] batchDelayS = {};
    double[] batchRefusalS = {};
    double[] batchClosesS = {};
    double shortestTurnS;
    double outageFromS = NEVER;
    double outageToS = NEVER;
    double shutdownS = NEVER;
    boolean lockstep;

    static Schedule of(Message message) {
        Schedule schedule = new Schedule();
        schedule.dueS = message.doubles("due_s");
        schedule.poolOf = message.ints("pool_of");
        schedule.firstOp = message.ints("first_op");
        schedule.opCode = message.bytes("op_code");
        schedule.opArg = message.ints("op_arg");
        schedule.opS = message.doubles("op_s");
        schedule.durationS = message.number("duration_s");
        schedule.stopS = message.number("stop_s");
        schedule.measuredFromS = message.number("measured_from_s");
        schedule.sampleTimesS = message.doubles("sample_times_s");
        schedule.callers = message.size("callers");
        schedule.payloadBytes = (long) message.number("payload_bytes");
        schedule.resourceSize = message.ints("resource_size");
        schedule.attempts = message.size("attempts");
        schedule.timeoutS = message.number("timeout_s");
        schedule.backoffS = message.doubles("backoff_s");
        schedule.soloOf = message.ints("solo_of");
        schedule.batchOf = message.ints("batch_of");
        schedule.batchFirst = message.ints("batch_first");
        schedule.batchSize = message.ints("batch_size");
        schedule.batchNext = message.ints("batch_next");
        schedule.batchInstead = message.ints("batch_instead");
        schedule.batchDelayS = message.doubles("batch_delay_s");
        schedule.batchRefusalS = message.doubles("batch_refusal_s");
        schedule.batchClosesS = message.doubles("batch_closes_s");
        schedule.shortestTurnS = message.number("shortest_turn_s");
        schedule.outageFromS = message.number("outage_from_s");
        schedule.outageToS = message.number("outage_to_s");
        schedule.shutdownS = message.number("shutdown_s");
        schedule.lockstep = message.flag("lockstep");
        return schedule;
    }

    int tasks() {
        return dueS.length;
    }

    int jobs() {
        return firstOp.length - 1;
    }

    /** Whether the row is a client's attempt, as opposed to a subtask. */
    boolean isAttempt(int row) {
        return row < tasks() * attempts;
    }

    boolean uses(byte op) {
        for (byte code : opCode) {
            if (code == op) {
                return true;
            }
        }
        return false;
    }
}
