package pathcomb;

import java.util.Arrays;

/** A message for pathcomb. Numbers are big-endian. */
final class Output {
    byte[] bytes = new byte[1 << 10];
    int size;

    private void reserve(int count) {
        if (size + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (size + count));
        }
    }

    Output writeByte(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
        return this;
    }

    Output writeBoolean(boolean value) {
        return writeByte(value ? 1 : 0);
    }

    Output writeInt(int value) {
        reserve(4);
        for (int shift = 24; shift >= 0; shift -= 8) {
            bytes[size++] = (byte) (value >> shift);
        }
        return this;
    }

    Output writeLong(long value) {
        return writeInt((int) (value >> 32)).writeInt((int) value);
    }

    /** The first {@code count} bytes, after their number. */
    Output writeBlob(byte[] blob, int count) {
        writeInt(count).reserve(count);
        System.arraycopy(blob, 0, bytes, size, count);
        size += count;
        return this;
    }

    /** For {@code Reader::units} and {@code Reader::text}. */
    Output writeText(String text) {
        writeInt(text.length()).reserve(2 * text.length());
        for (int i = 0; i < text.length(); i++) {
            char unit = text.charAt(i);
            bytes[size++] = (byte) (unit >> 8);
            bytes[size++] = (byte) unit;
        }
        return this;
    }
}
