package pathcomb;

import pathcomb.Meter.Ending;

/** What rewritten classes call. The rewriter's {@code probes.rs} says where, and packs the numbers. */
public final class Probe {
    private static final int SITE_SHIFT = 5;
    private static final int IS_LOGGED = 1 << 3;
    private static final int HAS_COMPARISON = 1 << 4;
    /** For each order, whether it holds for less, equal and greater: three bits each, from the lowest. */
    private static final int HOLDS = 0b011_100_110_001_101_010;
    /** A larger array would make a slow test, and the heap may not hold it. */
    private static final int MAX_ARRAY = 1 << 23;

    /** Whether a run was aborted in a static initialiser. */
    static boolean hasBrokenClass;

    private Probe() {}

    public static void statement(int site) {
        Meter.site = site;
        Meter.hit(site << 1 | 1);
    }

    public static void tick() {
        Meter.spend(1);
    }

    public static void turn(int site) {
        Meter.turn(site);
    }

    public static void allocating(int length) {
        if (length > MAX_ARRAY && Meter.pauses == 0) {
            throw Meter.abort(Ending.MEMORY, null);
        }
        Meter.spend(Math.max(length, 0) >> 10);
    }

    public static void forbid(String effect) {
        throw Meter.abort(Ending.BLOCKED, effect);
    }

    public static void initialising() {
        Meter.pauses++;
        Watchdog.allowLoading();
        Statics.beginInitialiser();
    }

    public static void initialised(String name) {
        hasBrokenClass |= Meter.aborted == Ending.TIME;
        try {
            Statics.endInitialiser(name);
        } finally {
            Meter.pauses--;
        }
    }

    /** Whether control falls through a jump that compares two numbers. */
    public static boolean passes(int left, int right, int code) {
        return branch(left < right ? 0 : left == right ? 1 : 2, code);
    }

    /** The same, for a comparison whose operands no earlier probe has seen. */
    public static boolean notes(int left, int right, int code) {
        Nearness.wholes((code >>> SITE_SHIFT) + 1, left, right);
        return passes(left, right, code);
    }

    public static boolean passes(Object left, Object right, int code) {
        return branch(left == right ? 1 : 0, code);
    }

    private static boolean branch(int ordering, int code) {
        Meter.spend(1);
        int site = code >>> SITE_SHIFT;
        int order = code & 7;
        boolean compares = (code & HAS_COMPARISON) != 0;
        if (compares && site + 1 == Meter.sabotage && Meter.pauses == 0) {
            // An equality is negated, and an order moves its boundary.
            order = order < 2 ? order ^ 1 : 7 - order;
        }
        int outcome = ~HOLDS >> 3 * order + ordering & 1;
        Meter.hit(site << 1 | outcome);
        if (compares) {
            Meter.hit(site + 1 << 1 | outcome);
        }
        if (Log.isOn && (code & IS_LOGGED) != 0) {
            Log.branch(outcome != 0);
        }
        return outcome != 0;
    }

    public static void select(int key, String table) {
        Meter.spend(1);
        int arm = table.charAt(3);
        for (int low = 0, high = (table.length() - 4) / 3 - 1; low <= high; ) {
            int middle = low + high >>> 1;
            int known = number(table, 4 + 3 * middle);
            arm = known == key ? table.charAt(6 + 3 * middle) : arm;
            low = known <= key ? middle + 1 : low;
            high = known >= key ? middle - 1 : high;
        }
        int first = number(table, 0);
        for (int i = 0; i <= arm && i < table.charAt(2); i++) {
            Meter.hit(first + i << 1 | (i == arm ? 1 : 0));
        }
    }

    private static int number(String table, int index) {
        return table.charAt(index) << 16 | table.charAt(index + 1);
    }

    public static int compare(long left, long right, int code) {
        Nearness.wholes(code >>> 1, left, right);
        return Long.compare(left, right);
    }

    public static int compare(float left, float right, int code) {
        return compare((double) left, (double) right, code);
    }

    public static int compare(double left, double right, int code) {
        Nearness.reals(code >>> 1, left, right);
        return left < right ? -1 : left == right ? 0 : left > right || (code & 1) != 0 ? 1 : -1;
    }

    public static void texts(Object left, Object right, int site) {
        if (left instanceof String && right instanceof String) {
            Nearness.texts(site, (String) left, (String) right);
        }
    }

    public static int compute(int left, int right, int code) {
        return Operators.apply(Operators.at(code), left, right);
    }

    public static long compute(long left, long right, int code) {
        return Operators.apply(Operators.at(code), left, right);
    }

    public static long compute(long left, int distance, int code) {
        return Operators.apply(Operators.at(code), left, (long) distance);
    }

    /** A double has enough digits for the rounding to a float to give what the operator on floats would. */
    public static float compute(float left, float right, int code) {
        return (float) Operators.apply(Operators.at(code), (double) left, (double) right);
    }

    public static double compute(double left, double right, int code) {
        return Operators.apply(Operators.at(code), left, right);
    }

    public static void enter(int method) {
        Meter.spend(1);
        if (Log.isOn) {
            Log.enter(method);
        }
    }

    public static void passed(int index) {
        if (Log.isOn) {
            Log.passed(index);
        }
    }

    public static void caught(Object thrown, int method, int index) {
        if (Log.isOn) {
            Log.caught(thrown, method, index);
        }
    }

    public static void value(int value) {
        if (Log.isOn) {
            Log.number(Log.INT, value);
        }
    }

    public static void value(long value) {
        if (Log.isOn) {
            Log.number(Log.LONG, value);
        }
    }

    public static void value(float value) {
        if (Log.isOn) {
            Log.number(Log.FLOAT, Float.floatToRawIntBits(value));
        }
    }

    public static void value(double value) {
        if (Log.isOn) {
            Log.number(Log.DOUBLE, Double.doubleToRawLongBits(value));
        }
    }

    public static void value(Object value) {
        if (Log.isOn) {
            Log.object(value);
        }
    }

    public static void before(Object argument) {
        if (Log.isOn) {
            Log.look(Log.BEFORE, argument);
        }
    }

    public static void after(Object argument) {
        if (Log.isOn) {
            Log.look(Log.AFTER, argument);
        }
    }

    public static void result(Object value) {
        value(value);
        after(value);
    }

    public static Object calling(Object receiver, Object[] arguments, String key, int place) {
        return Watcher.calling(receiver, arguments, key, place);
    }

    public static void returning(int place) {
        Watcher.returning(place);
    }

    public static void returned(Object result, Object token) {
        Watcher.returned(result, token);
    }

    /** One of a method's leading assertions has failed. */
    public static void refusing(Object error) {
        Run.refusal = error;
    }

    /** The project's code has constructed an object. */
    public static void made(Object object) {
        raising(object);
        result(object);
    }

    public static void raising(Object object) {
        if (object instanceof Throwable) {
            Run.noteDeliberate((Throwable) object);
        }
    }
}
