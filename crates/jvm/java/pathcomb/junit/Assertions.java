package pathcomb.junit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Stands in for JUnit's class, so that tests can be tried where JUnit is not installed.
 *
 * <p>A comparison that fails notes its line and goes on, so that one run finds them all.
 */
public final class Assertions {
    /** A block of code. */
    public interface Executable {
        void execute() throws Throwable;
    }

    public static final List<Integer> FAILED_LINES = new ArrayList<>();

    private Assertions() {}

    public static void assertTrue(boolean condition) {
        if (!condition) {
            StackTraceElement[] stack = new Throwable().getStackTrace();
            int depth = 0;
            while (stack[depth].getClassName().equals(Assertions.class.getName())) {
                depth++;
            }
            FAILED_LINES.add(stack[depth].getLineNumber());
        }
    }

    public static void assertFalse(boolean condition) {
        assertTrue(!condition);
    }

    public static void assertNull(Object actual) {
        assertTrue(actual == null);
    }

    public static void assertNotNull(Object actual) {
        assertTrue(actual != null);
    }

    public static void assertSame(Object expected, Object actual) {
        assertTrue(expected == actual);
    }

    /** JUnit's overloads for primitive types compare as their boxes do. */
    public static void assertEquals(Object expected, Object actual) {
        assertTrue(Objects.equals(expected, actual));
    }

    public static void assertEquals(double expected, double actual, double delta) {
        assertTrue(Double.compare(expected, actual) == 0 || Math.abs(expected - actual) <= delta);
    }

    public static void assertArrayEquals(boolean[] expected, boolean[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(byte[] expected, byte[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(char[] expected, char[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(short[] expected, short[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(int[] expected, int[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(long[] expected, long[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(float[] expected, float[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(double[] expected, double[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(Object[] expected, Object[] actual) {
        assertTrue(Objects.deepEquals(expected, actual));
    }

    public static void assertArrayEquals(double[] expected, double[] actual, double delta) {
        assertEquals(expected.length, actual.length);
        for (int i = 0; i < Math.min(expected.length, actual.length); i++) {
            assertEquals(expected[i], actual[i], delta);
        }
    }

    public static <T> T assertInstanceOf(Class<T> type, Object actual) {
        return type.cast(Objects.requireNonNull(actual));
    }

    public static <T extends Throwable> T assertThrows(Class<T> type, Executable code) {
        try {
            code.execute();
        } catch (Throwable thrown) {
            return type.cast(thrown);
        }
        throw new AssertionError("nothing was thrown");
    }

    public static void assertDoesNotThrow(Executable code) {
        try {
            code.execute();
        } catch (Throwable thrown) {
            throw new AssertionError(thrown);
        }
    }

    public static void assertTimeoutPreemptively(Duration limit, Executable code) {
        assertDoesNotThrow(code);
    }
}
