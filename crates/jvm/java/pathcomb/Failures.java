package pathcomb;

import java.lang.reflect.Executable;
import java.util.Locale;

/** What an exception that ends a call means. */
final class Failures {
    /** Classes whose one job is to throw on their caller's behalf. */
    private static final String[] GUARDS = {".Objects", ".Preconditions", ".Validate", ".Assert", ".Intrinsics"};

    private Failures() {}

    /** The kind of finding that it is, unless it is deliberate. */
    static String kind(Throwable thrown) {
        if (thrown instanceof AssertionError) {
            return "assertion";
        } else if (thrown instanceof IndexOutOfBoundsException) {
            return "out-of-bounds";
        } else if (thrown instanceof NullPointerException) {
            return "null-dereference";
        }
        String message = thrown.getClass() == ArithmeticException.class ? thrown.getMessage() : null;
        boolean divides = message != null && message.toLowerCase(Locale.ROOT).contains("by zero");
        return divides ? "division-by-zero" : "exception";
    }

    /** Whether the user's code asked for it without making it: it is checked or declared, or a guard threw it. */
    static boolean isAnnounced(Throwable thrown, StackTraceElement[] stack, Object callee) {
        if (!(thrown instanceof RuntimeException || thrown instanceof Error)) {
            return true;
        }
        if (callee instanceof Executable) {
            for (Class<?> declared : ((Executable) callee).getExceptionTypes()) {
                if (declared.isInstance(thrown) && !declared.isAssignableFrom(RuntimeException.class)) {
                    return true;
                }
            }
        }
        int depth = 0;
        while (depth < stack.length && isGuard(stack[depth].getClassName())) {
            depth++;
        }
        // The JDK uses guards too, and then the fault is its caller's.
        return depth > 0 && depth < stack.length && stack[depth].getModuleName() == null;
    }

    /** Whether it was made by the very method that a script called. */
    static boolean isFromCallee(Throwable thrown) {
        int frames = 0;
        for (StackTraceElement frame : thrown.getStackTrace()) {
            // The classes that reflection generates are in no module.
            boolean isOurs = frame.getClassName().startsWith("pathcomb.") || frame.getClassName().startsWith("jdk.");
            frames += frame.getModuleName() == null && !isOurs ? 1 : 0;
        }
        return frames == 1;
    }

    private static boolean isGuard(String name) {
        for (String guard : GUARDS) {
            if (name.endsWith(guard) || name.contains(guard + "$")) {
                return true;
            }
        }
        return false;
    }
}
