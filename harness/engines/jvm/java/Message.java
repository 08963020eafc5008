package poolproof;

import java.util.Map;

/** The frames of one message, by name. */
record Message(Map<String, Object> frames) {
    boolean has(String name) {
        return frames.containsKey(name);
    }

    String text(String name) {
        return (String) frames.get(name);
    }

    double number(String name) {
        return doubles(name)[0];
    }

    boolean flag(String name) {
        return number(name) != 0;
    }

    /** A size, with Java's own value for "unbounded" in place of -1. */
    int size(String name) {
        return number(name) < 0 ? Integer.MAX_VALUE : (int) number(name);
    }

    double[] doubles(String name) {
        return (double[]) frames.get(name);
    }

    int[] ints(String name) {
        return (int[]) frames.get(name);
    }

    byte[] bytes(String name) {
        return (byte[]) frames.get(name);
    }
}
