package pathcomb;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A message from pathcomb. */
final class Input {
    private final ByteBuffer buffer;

    Input(byte[] bytes) {
        buffer = ByteBuffer.wrap(bytes);
    }

    boolean isEmpty() {
        return !buffer.hasRemaining();
    }

    int readByte() {
        return buffer.get() & 0xff;
    }

    boolean readBoolean() {
        return readByte() != 0;
    }

    int readInt() {
        return buffer.getInt();
    }

    long readLong() {
        return buffer.getLong();
    }

    byte[] readBlob() {
        byte[] bytes = new byte[readInt()];
        buffer.get(bytes);
        return bytes;
    }

    String readName() {
        return new String(readBlob(), StandardCharsets.UTF_8);
    }

    String[] readNames() {
        String[] names = new String[readInt()];
        for (int i = 0; i < names.length; i++) {
            names[i] = readName();
        }
        return names;
    }

    String readText() {
        char[] units = new char[readInt()];
        for (int i = 0; i < units.length; i++) {
            units[i] = buffer.getChar();
        }
        return new String(units);
    }
}
