package pathcomb;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes what a test could see of a value. pathcomb says which getters and fields show the state of each class. */
final class Describer {
    private enum Tag { UNKNOWN, NULL, PRESENT, SCALAR, TEXT, ENUM, CLASS, SAME, ARRAY, LIST, SET, BAG, MAP, OBJECT }

    private static final int WANTS_VIEWS = 0;
    private static final int MAX_TEXT = 400;
    private static final int MAX_ITEMS = 40;
    /** Of the items in a container, only the first few are looked into. */
    private static final int OPENED_ITEMS = 4;
    private static final int MAX_VALUES = 300;
    /** Looking into an object takes two levels, and into a container one. */
    private static final int LEVELS = 5;

    private final Link link;
    private final Members members;
    private final Map<String, String[]> views = new HashMap<>();
    private Object[] variables = {};
    private int budget;

    Describer(Link link, ClassLoader loader) {
        this.link = link;
        members = new Members(loader);
    }

    /** One of a script's values. */
    void describe(Object[] values, int root, Output out) {
        variables = values;
        budget = MAX_VALUES;
        write(values[root], root, LEVELS, out);
    }

    /** The static members of a class, if one is named. */
    void describeStatics(String owner, Object[] values, Output out) {
        variables = values;
        budget = MAX_VALUES;
        if (owner.isEmpty()) {
            tag(Tag.UNKNOWN, out);
        } else {
            writeViews(owner, null, LEVELS, out);
        }
    }

    /** A value that needs no looking into. */
    void describeAlone(Object value, Output out) {
        write(value, 0, 0, out);
    }

    private static Output tag(Tag tag, Output out) {
        return out.writeByte(tag.ordinal());
    }

    /** A value may be said to be the same as one of the variables before {@code known}. */
    private void write(Object value, int known, int levels, Output out) {
        int start = out.size;
        try {
            budget--;
            if (!writeConstant(value, out) && !writeSame(value, known, out)) {
                writeCompound(value, budget > 0 ? levels : 0, out);
            }
        } catch (RuntimeException | Error refusal) {
            out.size = start;
            tag(Tag.PRESENT, out);
        }
    }

    private boolean writeSame(Object value, int known, Output out) {
        for (int i = 0; i < known; i++) {
            if (variables[i] == value) {
                tag(Tag.SAME, out).writeInt(i);
                return true;
            }
        }
        return false;
    }

    private static boolean writeConstant(Object value, Output out) {
        if (value == null) {
            tag(Tag.NULL, out);
        } else if (value instanceof String) {
            String text = (String) value;
            tag(Tag.TEXT, out).writeInt(text.length()).writeText(text.substring(0, Math.min(text.length(), MAX_TEXT)));
        } else if (value instanceof Enum) {
            Enum<?> member = (Enum<?>) value;
            tag(Tag.ENUM, out).writeText(member.getDeclaringClass().getName()).writeText(member.name());
        } else if (value instanceof Class) {
            tag(Tag.CLASS, out).writeText(((Class<?>) value).getName());
        } else if (Contents.isBox(value)) {
            tag(Tag.SCALAR, out).writeText(value.getClass().getName()).writeLong(bits(value));
        } else {
            return false;
        }
        return true;
    }

    static long bits(Object box) {
        if (box instanceof Boolean) {
            return (Boolean) box ? 1 : 0;
        } else if (box instanceof Character) {
            return (Character) box;
        }
        boolean isFloating = box instanceof Float || box instanceof Double;
        return isFloating ? Double.doubleToLongBits(((Number) box).doubleValue()) : ((Number) box).longValue();
    }

    private void writeCompound(Object value, int levels, Output out) {
        List<Object> items = new ArrayList<>();
        if (levels == 0) {
            tag(Tag.PRESENT, out);
            return;
        } else if (value.getClass().isArray()) {
            int length = Array.getLength(value);
            tag(Tag.ARRAY, out).writeText(value.getClass().getName()).writeInt(length);
            for (int i = 0; i < Math.min(length, MAX_ITEMS); i++) {
                items.add(Array.get(value, i));
            }
        } else if (value instanceof Collection) {
            tag(value instanceof List ? Tag.LIST : value instanceof Set ? Tag.SET : Tag.BAG, out);
            out.writeInt(((Collection<?>) value).size());
            for (Iterator<?> rest = ((Collection<?>) value).iterator(); rest.hasNext() && items.size() < MAX_ITEMS; ) {
                items.add(rest.next());
            }
        } else if (value instanceof Map) {
            tag(Tag.MAP, out).writeInt(((Map<?, ?>) value).size());
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                if (items.size() >= MAX_ITEMS) {
                    break;
                }
                items.add(entry.getKey());
                items.add(entry.getValue());
            }
        } else {
            writeViews(value.getClass().getName(), value, levels, out);
            return;
        }
        out.writeInt(items.size());
        for (int i = 0; i < items.size(); i++) {
            write(items.get(i), variables.length, i < OPENED_ITEMS ? levels - 1 : Math.min(levels - 1, 1), out);
        }
    }

    /** Those of an instance, or without one the static ones. */
    private void writeViews(String type, Object instance, int levels, Output out) {
        String key = instance == null ? "static " + type : type;
        if (!views.containsKey(key)) {
            Output question = new Output().writeByte(WANTS_VIEWS).writeText(type).writeBoolean(instance == null);
            views.put(key, link.ask(question).readNames());
        }
        String[] names = levels < 2 ? new String[0] : views.get(key);
        tag(Tag.OBJECT, out).writeText(type).writeInt(names.length);
        for (String name : names) {
            Object value;
            try {
                AccessibleObject member = members.member(name);
                value = member instanceof Field ? ((Field) member).get(instance) : ((Method) member).invoke(instance);
            } catch (ReflectiveOperationException | RuntimeException | LinkageError refusal) {
                tag(Tag.UNKNOWN, out);
                continue;
            }
            write(value, variables.length, levels - 2, out);
        }
    }
}
