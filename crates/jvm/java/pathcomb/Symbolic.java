package pathcomb;

import java.lang.reflect.Array;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Marks inputs anywhere in a program. pathcomb searches for the values that the {@code any} methods return.
 *
 * <p>This file needs nothing but the JDK. Copy it into a project to compile and test drivers without pathcomb.
 */
public final class Symbolic {
    /** An assumption did not hold, so the run does not count. */
    public static final class Rejected extends Error {
        private static final long serialVersionUID = 1;

        Rejected() {
            super("an assumption does not hold");
        }
    }

    private static final class Stream {
        Object values;
        int read;
    }

    private static final Map<Class<?>, Stream> STREAMS = new LinkedHashMap<>();
    private static boolean isRejected;

    private Symbolic() {}

    public static boolean anyBoolean() {
        return (Boolean) next(boolean.class, false);
    }

    public static byte anyByte() {
        return (Byte) next(byte.class, (byte) 0);
    }

    public static char anyChar() {
        return (Character) next(char.class, 'a');
    }

    public static short anyShort() {
        return (Short) next(short.class, (short) 0);
    }

    public static int anyInt() {
        return (Integer) next(int.class, 0);
    }

    public static long anyLong() {
        return (Long) next(long.class, 0L);
    }

    public static float anyFloat() {
        return (Float) next(float.class, 0f);
    }

    public static double anyDouble() {
        return (Double) next(double.class, 0d);
    }

    public static String anyString() {
        return (String) next(String.class, "");
    }

    /** Ends the run, as one that does not count, unless the condition holds. */
    public static void assume(boolean condition) {
        if (!condition) {
            isRejected = true;
            throw new Rejected();
        }
    }

    /**
     * Sets the values that the method for one type returns, in order. After them it returns zero, false, {@code 'a'} or
     * the empty string.
     *
     * @param values an array of a primitive type or of strings
     */
    public static void supply(Object values) {
        Stream stream = new Stream();
        stream.values = values;
        STREAMS.put(values.getClass().getComponentType(), stream);
    }

    private static Object next(Class<?> type, Object plainest) {
        Stream stream = STREAMS.get(type);
        if (stream == null) {
            return plainest;
        }
        int index = stream.read++;
        return index < Array.getLength(stream.values) ? Array.get(stream.values, index) : plainest;
    }

    /** Whether an assumption has failed, even if the program caught the error. */
    static boolean isRejected() {
        return isRejected;
    }

    /** Forgets all that was supplied, and gives how many values were read from each. */
    static int[] reset() {
        int[] reads = new int[STREAMS.size()];
        int index = 0;
        for (Stream stream : STREAMS.values()) {
            reads[index++] = stream.read;
        }
        STREAMS.clear();
        isRejected = false;
        return reads;
    }
}
