package pathcomb;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/** The events of a run with terms. The follower's {@code log.rs} says what each means. */
final class Log {
    static final int INT = 0;
    static final int LONG = 1;
    static final int FLOAT = 2;
    static final int DOUBLE = 3;
    private static final int NULL = 4;
    private static final int KNOWN = 5;
    private static final int NEW = 6;
    private static final int ENTER = 7;
    private static final int PASSED = 8;
    private static final int CAUGHT = 9;
    private static final int JUMPED = 10;
    private static final int FELL_THROUGH = 11;
    static final int BEFORE = 12;
    static final int AFTER = 13;
    private static final int ESCAPED = 14;

    private static final int MAX_BYTES = 1 << 20;
    /** How many items may be read in one run, whether or not they have changed. */
    private static final int MAX_LOOKS = 2_000_000;

    private static final class Entry {
        int number;
        Contents logged;
    }

    static boolean isOn;

    private static final Output OUT = new Output();
    private static final Map<Class<?>, Integer> CLASSES = new HashMap<>();
    private static Map<Object, Entry> objects;
    private static Thread runner;
    private static boolean isCut;
    private static int looks;

    private Log() {}

    static void begin(boolean isWanted) {
        OUT.size = 0;
        CLASSES.clear();
        objects = isWanted ? new IdentityHashMap<>() : null;
        runner = Thread.currentThread();
        isCut = false;
        looks = 0;
        isOn = isWanted;
    }

    /** Writes the log, or only says that it is cut if the run is still going on. */
    static void report(Output out, boolean hasEnded) {
        isOn = false;
        out.writeBoolean(isCut || !hasEnded).writeBlob(OUT.bytes, hasEnded ? OUT.size : 0);
    }

    private static boolean isOpen() {
        if (OUT.size > MAX_BYTES || looks > MAX_LOOKS) {
            isCut = true;
            isOn = false;
        }
        if (!isOn || Meter.pauses > 0 || Meter.aborted != null) {
            return false;
        }
        // What another thread does is missing from the path.
        boolean isRunner = Thread.currentThread() == runner;
        if (!isRunner) {
            isCut = true;
        }
        return isRunner;
    }

    /** How much has been written, or -1 if what happens now is not logged. */
    static int position() {
        return isOn && Thread.currentThread() == runner ? OUT.size : -1;
    }

    /** The number under which the log has an object, or -1. */
    static int numberOf(Object object) {
        Entry entry = objects != null && Thread.currentThread() == runner ? objects.get(object) : null;
        return entry == null ? -1 : entry.number;
    }

    static void enter(int method) {
        if (isOpen()) {
            OUT.writeByte(ENTER).writeInt(method);
        }
    }

    static void passed(int index) {
        if (isOpen()) {
            OUT.writeByte(PASSED).writeInt(index);
        }
    }

    static void caught(Object thrown, int method, int index) {
        if (isOpen()) {
            OUT.writeByte(CAUGHT).writeInt(method).writeInt(index);
            writeObject(thrown);
        }
    }

    static void branch(boolean fallsThrough) {
        if (isOpen()) {
            OUT.writeByte(fallsThrough ? FELL_THROUGH : JUMPED);
        }
    }

    static void escaped() {
        if (isOpen()) {
            OUT.writeByte(ESCAPED);
        }
    }

    static void number(int tag, long bits) {
        if (isOpen()) {
            writeNumber(tag, bits);
        }
    }

    /** Logs the number in a box. */
    static void unboxed(Object box) {
        if (isOpen()) {
            writeUnboxed(box);
        }
    }

    static void object(Object object) {
        if (isOpen()) {
            writeObject(object);
        }
    }

    /** Logs what a mutable object holds, unless the log has that already. */
    static void look(int tag, Object object) {
        Contents contents = object != null && isOpen() ? Contents.ofMutable(object) : null;
        if (contents == null) {
            return;
        }
        looks += contents.weight();
        Entry entry = objects.get(object);
        if (entry == null || !contents.isSame(entry.logged)) {
            OUT.writeByte(tag);
            writeObject(object);
            objects.get(object).logged = contents;
            contents.write(OUT);
        }
    }

    private static void writeNumber(int tag, long bits) {
        if (tag == INT || tag == FLOAT) {
            OUT.writeByte(tag).writeInt((int) bits);
        } else {
            OUT.writeByte(tag).writeLong(bits);
        }
    }

    static void writeUnboxed(Object box) {
        if (box instanceof Boolean) {
            writeNumber(INT, (Boolean) box ? 1 : 0);
        } else if (box instanceof Character) {
            writeNumber(INT, (Character) box);
        } else if (box instanceof Float) {
            writeNumber(FLOAT, Float.floatToRawIntBits((Float) box));
        } else if (box instanceof Double) {
            writeNumber(DOUBLE, Double.doubleToRawLongBits((Double) box));
        } else {
            writeNumber(box instanceof Long ? LONG : INT, ((Number) box).longValue());
        }
    }

    static void writeObject(Object object) {
        Entry entry = objects.get(object);
        if (object == null) {
            OUT.writeByte(NULL);
        } else if (entry != null) {
            OUT.writeByte(KNOWN).writeInt(entry.number);
        } else {
            entry = new Entry();
            entry.number = objects.size();
            entry.logged = Contents.atFirstSight(object);
            objects.put(object, entry);
            Integer known = CLASSES.putIfAbsent(object.getClass(), CLASSES.size());
            OUT.writeByte(NEW).writeInt(known == null ? CLASSES.size() - 1 : known);
            if (known == null) {
                OUT.writeText(object.getClass().getName());
            }
            entry.logged.write(OUT);
        }
    }
}
