package poolproof;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;

/** The frames of harness/engines/wire.py. Arrays pass in pieces, since the heap may be full. */
final class Wire {
    private static final int PIECE_ITEMS = 4096;

    private final DataInputStream in = new DataInputStream(System.in);
    private final OutputStream out =
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
    private final ByteBuffer piece =
            ByteBuffer.allocate(PIECE_ITEMS * Double.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    Message read() throws IOException {
        Map<String, Object> frames = new HashMap<>();
        while (true) {
            String[] header = readLine().substring(1).split(" ");
            if (header[0].equals("end")) {
                return new Message(frames);
            }
            int count = Integer.parseInt(header[2]);
            frames.put(header[0], switch (header[1]) {
                case "d" -> readDoubles(count);
                case "i" -> readInts(count);
                case "B" -> readBytes(count);
                case "s" -> new String(readBytes(count), UTF_8);
                default -> throw new IOException("a frame has the unknown type " + header[1]);
            });
        }
    }

    /** False once the parent has closed the pipe. */
    boolean awaitByte() {
        try {
            return in.read() >= 0;
        } catch (IOException broken) {
            return false;
        }
    }

    void text(String name, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        header(name, 's', bytes.length);
        out.write(bytes);
    }

    void number(String name, double value) throws IOException {
        doubles(name, new double[] {value}, 1);
    }

    void bytes(String name, byte[] items) throws IOException {
        header(name, 'B', items.length);
        out.write(items);
    }

    void doubles(String name, double[] items, int count) throws IOException {
        header(name, 'd', count);
        for (int from = 0; from < count; from += PIECE_ITEMS) {
            int size = Math.min(PIECE_ITEMS, count - from);
            piece.asDoubleBuffer().put(items, from, size);
            out.write(piece.array(), 0, size * Double.BYTES);
        }
    }

    void floats(String name, float[] items) throws IOException {
        header(name, 'f', items.length);
        for (int from = 0; from < items.length; from += PIECE_ITEMS) {
            int size = Math.min(PIECE_ITEMS, items.length - from);
            piece.asFloatBuffer().put(items, from, size);
            out.write(piece.array(), 0, size * Float.BYTES);
        }
    }

    void end() throws IOException {
        header("end", 's', 0);
        out.flush();
    }

    /** Starts on a new line, in case an agent left one unfinished. */
    private void header(String name, char type, int count) throws IOException {
        out.write(("\n@" + name + " " + type + " " + count + "\n").getBytes(UTF_8));
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (byte next = in.readByte(); next != '\n'; next = in.readByte()) {
            line.append((char) next);
        }
        return line.toString();
    }

    private byte[] readBytes(int count) throws IOException {
        byte[] items = new byte[count];
        in.readFully(items);
        return items;
    }

    private double[] readDoubles(int count) throws IOException {
        double[] items = new double[count];
        for (int from = 0; from < count; from += PIECE_ITEMS) {
            int size = Math.min(PIECE_ITEMS, count - from);
            in.readFully(piece.array(), 0, size * Double.BYTES);
            piece.asDoubleBuffer().get(items, from, size);
        }
        return items;
    }

    private int[] readInts(int count) throws IOException {
        int[] items = new int[count];
        for (int from = 0; from < count; from += PIECE_ITEMS) {
            int size = Math.min(PIECE_ITEMS, count - from);
            in.readFully(piece.array(), 0, size * Integer.BYTES);
            piece.asIntBuffer().get(items, from, size);
        }
        return items;
    }
}
