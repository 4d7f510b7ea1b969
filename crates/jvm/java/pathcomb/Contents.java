package pathcomb;

import java.io.CharArrayWriter;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/** A copy of what an object holds, for the follower's type of the same name. */
final class Contents {
    private static final int UNKNOWN = 0;
    private static final int TEXT = 1;
    private static final int BOXED = 2;
    private static final int INTEGER = 3;
    private static final int ITEMS = 4;
    private static final int ENTRIES = 5;
    private static final int PARTS = 6;
    private static final int HEAD = 7;

    private static final int MAX_ITEMS = 1_100;
    private static final int HEAD_ITEMS = 256;
    private static final int MAX_UNITS = 20_000;
    private static final Contents NOTHING = new Contents(UNKNOWN, -1, null);

    private final int kind;
    private final int size;
    /** A string, a box, a {@code BigInteger} or an array. */
    private final Object data;

    /** A part that is logged as a number, and not as its box. */
    private static final class Unboxed {
        final Object box;

        Unboxed(Object box) {
            this.box = box;
        }
    }

    private Contents(int kind, int size, Object data) {
        this.kind = kind;
        this.size = size;
        this.data = data;
    }

    static boolean isBox(Object object) {
        return object instanceof Integer || object instanceof Character || object instanceof Boolean
                || object instanceof Long || object instanceof Double || object instanceof Float
                || object instanceof Byte || object instanceof Short;
    }

    /** Whether its class is the JDK's. */
    static boolean isPlatform(Object object) {
        return object.getClass().getClassLoader() == null;
    }

    static Contents atFirstSight(Object object) {
        if (object instanceof String) {
            return text((String) object);
        } else if (isBox(object)) {
            return new Contents(BOXED, -1, object);
        } else if (object instanceof Object[]) {
            // Its items are left for later, or one reference would bring in a whole graph.
            return new Contents(UNKNOWN, ((Object[]) object).length, null);
        } else if (object.getClass().isArray()) {
            return array(object);
        } else if (object.getClass() == BigInteger.class) {
            return ((BigInteger) object).bitLength() > MAX_UNITS ? NOTHING : new Contents(INTEGER, -1, object);
        } else if (object instanceof Enum) {
            return parts(((Enum<?>) object).name(), new Unboxed(((Enum<?>) object).ordinal()));
        } else if (object instanceof Pattern) {
            return parts(((Pattern) object).pattern(), new Unboxed(((Pattern) object).flags()));
        } else if (object instanceof Optional) {
            return parts(((Optional<?>) object).isPresent() ? ((Optional<?>) object).get() : (Object) null);
        } else if (object instanceof Class) {
            Class<?> type = (Class<?>) object;
            return type.isEnum() ? parts(type.getName(), constantNames(type)) : parts(type.getName());
        }
        return object instanceof Locale || object instanceof Charset ? parts(object.toString()) : NOTHING;
    }

    /** Joined by semicolons, and read without running the enum's code. Null if a class that it needs is missing. */
    private static String constantNames(Class<?> type) {
        StringBuilder names = new StringBuilder();
        try {
            for (Field field : type.getDeclaredFields()) {
                if (field.isEnumConstant()) {
                    names.append(field.getName()).append(';');
                }
            }
        } catch (LinkageError missing) {
            return null;
        }
        return names.toString();
    }

    /** Null if the object is of no kind that is read again and again. */
    static Contents ofMutable(Object object) {
        if (object.getClass().isArray()) {
            return array(object);
        } else if (object instanceof StringBuilder || object instanceof StringBuffer) {
            return text((CharSequence) object);
        } else if (object instanceof AtomicInteger) {
            return parts(new Unboxed(((AtomicInteger) object).get()));
        } else if (object instanceof AtomicLong) {
            return parts(new Unboxed(((AtomicLong) object).get()));
        } else if (object instanceof AtomicBoolean) {
            return parts(new Unboxed(((AtomicBoolean) object).get()));
        } else if (object instanceof AtomicReference) {
            return parts(new Object[] {((AtomicReference<?>) object).get()});
        } else if (object.getClass() == StringWriter.class) {
            return text(((StringWriter) object).getBuffer());
        } else if (object.getClass() == CharArrayWriter.class) {
            return text(object.toString());
        } else if (!isPlatform(object)
                || !(object instanceof Collection || object instanceof Map || object instanceof Map.Entry)) {
            return null;
        }
        // A view may call the user's code, or be out of date.
        Meter.pauses++;
        try {
            return container(object);
        } catch (RuntimeException unreadable) {
            return NOTHING;
        } finally {
            Meter.pauses--;
        }
    }

    private static Contents container(Object object) {
        if (object instanceof Map.Entry) {
            return parts(((Map.Entry<?, ?>) object).getKey(), ((Map.Entry<?, ?>) object).getValue());
        }
        int size = object instanceof Map ? ((Map<?, ?>) object).size() : ((Collection<?>) object).size();
        if (size > MAX_ITEMS) {
            return new Contents(UNKNOWN, size, null);
        } else if (object instanceof Collection) {
            return new Contents(ITEMS, size, ((Collection<?>) object).toArray());
        }
        return new Contents(ENTRIES, size, flatten((Map<?, ?>) object));
    }

    /** Keys and values in turn. */
    static Object[] flatten(Map<?, ?> map) {
        Object[] items = new Object[2 * map.size()];
        int index = 0;
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            items[index++] = entry.getKey();
            items[index++] = entry.getValue();
        }
        return items;
    }

    /** The first elements of an array. */
    static Object copy(Object array, int length) {
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    /** Whether two values are equal, where the items of arrays of references have to be identical. */
    static boolean areSame(Object first, Object second) {
        if (!(first instanceof Object[] && second instanceof Object[])) {
            return Objects.deepEquals(first, second);
        }
        Object[] left = (Object[]) first;
        Object[] right = (Object[]) second;
        int index = 0;
        while (index < left.length && index < right.length && left[index] == right[index]) {
            index++;
        }
        return index == left.length && index == right.length;
    }

    private static Contents text(CharSequence text) {
        int size = text.length();
        return size > MAX_UNITS ? new Contents(UNKNOWN, size, null) : new Contents(TEXT, size, text.toString());
    }

    private static Contents array(Object array) {
        int size = Array.getLength(array);
        if (size <= MAX_ITEMS) {
            return new Contents(ITEMS, size, copy(array, size));
        }
        return array instanceof Object[]
                ? new Contents(UNKNOWN, size, null)
                : new Contents(HEAD, size, copy(array, HEAD_ITEMS));
    }

    private static Contents parts(Object... parts) {
        return new Contents(PARTS, -1, parts);
    }

    /** About how much work it was to read. */
    int weight() {
        return 1 + (data instanceof Object[] ? ((Object[]) data).length : Math.min(size, MAX_UNITS) / 16);
    }

    boolean isSame(Contents other) {
        return other != null && kind == other.kind && size == other.size && areSame(data, other.data);
    }

    void write(Output out) {
        out.writeInt(size).writeByte(kind);
        if (kind == TEXT) {
            out.writeText((String) data);
        } else if (kind == BOXED) {
            Log.writeUnboxed(data);
        } else if (kind == INTEGER) {
            byte[] bytes = ((BigInteger) data).toByteArray();
            out.writeBlob(bytes, bytes.length);
        } else if (data instanceof Object[]) {
            out.writeInt(((Object[]) data).length);
            for (Object item : (Object[]) data) {
                if (item instanceof Unboxed) {
                    Log.writeUnboxed(((Unboxed) item).box);
                } else {
                    Log.writeObject(item);
                }
            }
        } else if (kind != UNKNOWN) {
            out.writeInt(Array.getLength(data));
            for (int i = 0; i < Array.getLength(data); i++) {
                Log.writeUnboxed(Array.get(data, i));
            }
        }
    }
}
