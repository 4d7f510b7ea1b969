package pathcomb;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Makes a class read {@link ShiftedClock} in place of the JDK's clock. No instruction moves. */
final class ClockPatch {
    private static final byte UTF8 = 1;
    private static final byte LONG = 5;
    private static final byte DOUBLE = 6;
    private static final byte CLASS = 7;
    private static final byte METHOD = 10;
    private static final byte NAME_AND_TYPE = 12;
    /** The size of each kind of constant after its tag. */
    private static final int[] SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int COUNT_OFFSET = 8;
    private static final byte NEW = (byte) 0xbb;
    private static final byte DUP = 0x59;
    private static final byte INVOKE_SPECIAL = (byte) 0xb7;
    private static final byte INVOKE_STATIC = (byte) 0xb8;
    private static final Set<String> REPLACEMENTS = new HashSet<>();

    static {
        for (Method method : ShiftedClock.class.getMethods()) {
            MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
            REPLACEMENTS.add(method.getName() + type.toMethodDescriptorString());
        }
    }

    private final byte[] bytes;
    private final ByteBuffer buffer;
    /** Where each constant's tag is. */
    private final int[] offsets;
    private final int poolEnd;
    private final Output added = new Output();
    private int count;

    ClockPatch(byte[] original) {
        bytes = original.clone();
        buffer = ByteBuffer.wrap(bytes);
        count = buffer.getChar(COUNT_OFFSET);
        offsets = new int[count];
        int at = COUNT_OFFSET + 2;
        for (int index = 1; index < count; index++) {
            byte tag = bytes[at];
            offsets[index] = at;
            at += 1 + SIZES[tag] + (tag == UTF8 ? buffer.getChar(at + 1) : 0);
            index += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
        poolEnd = at;
    }

    boolean namesChance() {
        for (int index = 1; index < offsets.length; index++) {
            if (bytes[offsets[index]] == METHOD) {
                String name = text(part(part(index, 1), 0));
                if (owner(index).contains("Random") || name.startsWith("random") || name.equals("shuffle")) {
                    return true;
                }
            }
        }
        return false;
    }

    byte[] apply() {
        for (int index = 1; index < offsets.length; index++) {
            if (bytes[offsets[index]] == METHOD && owner(index).startsWith("java/")) {
                redirect(index);
            }
        }
        buffer.putChar(COUNT_OFFSET, (char) count);
        ByteBuffer patched = ByteBuffer.allocate(bytes.length + added.size).put(bytes, 0, poolEnd);
        return patched.put(added.bytes, 0, added.size).put(bytes, poolEnd, bytes.length - poolEnd).array();
    }

    private void redirect(int method) {
        String owner = owner(method);
        String name = text(part(part(method, 1), 0));
        String descriptor = text(part(part(method, 1), 1));
        boolean constructs = name.equals("<init>") && descriptor.equals("()V");
        name = (constructs ? "new" : name) + owner.substring(owner.lastIndexOf('/') + 1);
        descriptor = constructs ? "()L" + owner + ";" : descriptor;
        if (!REPLACEMENTS.contains(name + descriptor) || count > Character.MAX_VALUE - 8) {
            return;
        }
        int clock = add(CLASS, add("pathcomb/ShiftedClock"));
        int signature = add(NAME_AND_TYPE, add(name), add(descriptor));
        if (!constructs) {
            buffer.putChar(offsets[method] + 1, (char) clock).putChar(offsets[method] + 3, (char) signature);
            return;
        }
        int type = part(method, 0);
        int factory = add(METHOD, clock, signature);
        byte[] old = {NEW, (byte) (type >> 8), (byte) type, DUP, INVOKE_SPECIAL, (byte) (method >> 8), (byte) method};
        byte[] call = {INVOKE_STATIC, (byte) (factory >> 8), (byte) factory, 0, 0, 0, 0};
        for (int at = poolEnd; at + old.length <= bytes.length; at++) {
            if (bytes[at] == NEW && Arrays.equals(bytes, at, at + old.length, old, 0, old.length)) {
                System.arraycopy(call, 0, bytes, at, call.length);
            }
        }
    }

    /** One of the constants that a constant refers to. */
    private int part(int index, int position) {
        return buffer.getChar(offsets[index] + 1 + 2 * position);
    }

    private String owner(int method) {
        return text(part(part(method, 0), 0));
    }

    private String text(int index) {
        return new String(bytes, offsets[index] + 3, part(index, 0), StandardCharsets.ISO_8859_1);
    }

    private int add(String text) {
        added.writeByte(UTF8).writeByte(text.length() >> 8).writeByte(text.length());
        for (byte letter : text.getBytes(StandardCharsets.US_ASCII)) {
            added.writeByte(letter);
        }
        return count++;
    }

    private int add(byte tag, int... parts) {
        added.writeByte(tag);
        for (int part : parts) {
            added.writeByte(part >> 8).writeByte(part);
        }
        return count++;
    }
}
