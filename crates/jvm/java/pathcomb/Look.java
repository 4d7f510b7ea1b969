package pathcomb;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;

/** Writes a value for rules and for comparisons, with the log's number of each object. See {@code sight.rs}. */
final class Look {
    private enum Tag { NULL, SCALAR, INTEGER, TEXT, ITEMS, OBJECT, CYCLE, OPAQUE, THROWN }

    private static final int WANTS_VIEWS = 2;
    /** The index under which the log has the call of a getter. No instruction and no statement has it. */
    private static final int GETTER_INDEX = (1 << 16) - 1;
    private static final int LEVELS = 8;
    private static final int MAX_VALUES = 1_000;
    private static final int MAX_GETTERS = 64;
    private static final int MAX_UNITS = 20_000;

    private final Link link;
    private final Members members;
    private final Map<String, String[]> views = new HashMap<>();
    private final List<Object> enclosing = new ArrayList<>();
    private int values;
    private int getters;

    Look(Link link, ClassLoader loader) {
        this.link = link;
        members = new Members(loader);
    }

    /** The length of an array, a collection or a map, and otherwise -1. */
    static int size(Object value) {
        if (value instanceof Collection) {
            return ((Collection<?>) value).size();
        } else if (value instanceof Map) {
            return ((Map<?, ?>) value).size();
        }
        return value.getClass().isArray() ? Array.getLength(value) : -1;
    }

    /** Of a container only the length, and of any other object only its class. */
    static void shallow(Object value, Output out) {
        if (writePlain(value, out)) {
            return;
        }
        int size = size(value);
        if (size < 0) {
            tag(Tag.OPAQUE, value, out).writeText(value.getClass().getName());
        } else {
            writeHead(value, size, out).writeInt(0);
        }
    }

    void deep(Object value, Output out) {
        begin();
        write(value, out);
    }

    /** The static state of a class. */
    void statics(String owner, Output out) {
        begin();
        writeViews(owner, null, out);
    }

    private void begin() {
        enclosing.clear();
        values = MAX_VALUES;
        getters = MAX_GETTERS;
    }

    private static Output tag(Tag tag, Object value, Output out) {
        return out.writeByte(tag.ordinal()).writeInt(Log.numberOf(value));
    }

    private static boolean writePlain(Object value, Output out) {
        if (value == null) {
            tag(Tag.NULL, null, out);
        } else if (Contents.isBox(value)) {
            tag(Tag.SCALAR, value, out).writeText(value.getClass().getName()).writeLong(Describer.bits(value));
        } else if (value.getClass() == BigInteger.class) {
            byte[] bytes = ((BigInteger) value).toByteArray();
            tag(Tag.INTEGER, value, out).writeBlob(bytes, bytes.length);
        } else if (value instanceof String || value instanceof StringBuilder || value instanceof StringBuffer) {
            String text = value.toString();
            text = text.length() > MAX_UNITS ? text.substring(0, MAX_UNITS) + "\u2026" + text.hashCode() : text;
            tag(Tag.TEXT, value, out).writeText(value.getClass().getName()).writeText(text);
        } else if (value instanceof Enum) {
            Enum<?> member = (Enum<?>) value;
            tag(Tag.TEXT, null, out).writeText(member.getDeclaringClass().getName()).writeText(member.name());
        } else if (value instanceof Class) {
            tag(Tag.TEXT, null, out).writeText("java.lang.Class").writeText(((Class<?>) value).getSimpleName());
        } else {
            return false;
        }
        return true;
    }

    /** A container is named after its interface, as a caller should not care how that is implemented. */
    private static Output writeHead(Object value, int size, Output out) {
        String kind = value instanceof Map ? "Map" : value instanceof Set ? "Set" : value instanceof List ? "List"
                : value instanceof Collection ? "Collection" : "array";
        boolean isOrdered = !(value instanceof Map || value instanceof Set || value instanceof PriorityQueue);
        return tag(Tag.ITEMS, value, out).writeText(kind).writeBoolean(isOrdered).writeInt(size);
    }

    private void write(Object value, Output out) {
        values--;
        if (writePlain(value, out)) {
            return;
        }
        for (int up = 1; up <= enclosing.size(); up++) {
            if (enclosing.get(enclosing.size() - up) == value) {
                tag(Tag.CYCLE, null, out).writeInt(up);
                return;
            }
        }
        boolean isContainer = value instanceof Collection || value instanceof Map || value.getClass().isArray();
        List<Object> items = new ArrayList<>();
        int size = isContainer ? list(value, items) : 0;
        if (size < 0 || values <= 0 || enclosing.size() >= LEVELS) {
            tag(Tag.OPAQUE, value, out).writeText(value.getClass().getName());
            return;
        }
        enclosing.add(value);
        if (isContainer) {
            writeHead(value, size, out).writeInt(items.size());
            for (Object item : items) {
                write(item, out);
            }
        } else {
            writeViews(value.getClass().getName(), value, out);
        }
        enclosing.remove(enclosing.size() - 1);
    }

    /** Adds the first items, or keys and values in turn. Gives the container's size, or -1 if it refuses. */
    private int list(Object container, List<Object> items) {
        // The user's own containers may be endless, so their steps count, but the follower expects none of them.
        boolean isLogged = Log.isOn;
        Log.isOn = false;
        try {
            int size = size(container);
            if (container.getClass().isArray()) {
                for (int i = 0; i < Math.min(size, values); i++) {
                    items.add(Array.get(container, i));
                }
                return size;
            }
            boolean isMap = container instanceof Map;
            Iterator<?> rest = (isMap ? ((Map<?, ?>) container).entrySet() : (Collection<?>) container).iterator();
            while (items.size() < values && rest.hasNext()) {
                Object item = rest.next();
                items.add(isMap ? ((Map.Entry<?, ?>) item).getKey() : item);
                if (isMap) {
                    items.add(((Map.Entry<?, ?>) item).getValue());
                }
            }
            return size;
        } catch (RuntimeException | Error refusal) {
            return -1;
        } finally {
            Log.isOn = isLogged;
        }
    }

    /** Each view is a label and a member, with spaces between. */
    private void writeViews(String type, Object instance, Output out) {
        String key = instance == null ? "static " + type : type;
        if (!views.containsKey(key)) {
            Output question = new Output().writeByte(WANTS_VIEWS).writeText(type).writeBoolean(instance == null);
            views.put(key, link.ask(question).readNames());
        }
        tag(Tag.OBJECT, instance, out).writeText(type).writeInt(views.get(key).length);
        for (String view : views.get(key)) {
            out.writeText(view);
            Object value;
            try {
                AccessibleObject member = members.member(view.substring(view.indexOf(' ') + 1));
                if (member instanceof Method && getters-- <= 0) {
                    tag(Tag.OPAQUE, null, out.writeBoolean(false)).writeText("");
                    continue;
                }
                value = member instanceof Field ? ((Field) member).get(instance) : get((Method) member, instance);
                out.writeBoolean(member instanceof Method);
            } catch (InvocationTargetException thrown) {
                Log.escaped();
                Tag tag = thrown.getCause() instanceof Exception ? Tag.THROWN : Tag.OPAQUE;
                tag(tag, null, out.writeBoolean(true)).writeText(thrown.getCause().getClass().getName());
                continue;
            } catch (ReflectiveOperationException | RuntimeException | LinkageError refusal) {
                tag(Tag.OPAQUE, null, out.writeBoolean(false)).writeText("");
                continue;
            }
            write(value, out);
        }
    }

    /** The call is logged as one of a script is, so that its result gets a term. */
    private static Object get(Method getter, Object instance) throws ReflectiveOperationException {
        if (!getter.canAccess(instance)) {
            throw new IllegalAccessException();
        }
        Probe.value(instance);
        Probe.before(instance);
        Object value = getter.invoke(instance);
        Probe.passed(GETTER_INDEX);
        if (getter.getReturnType().isPrimitive()) {
            Log.unboxed(value);
        } else {
            Probe.result(value);
        }
        return value;
    }
}
