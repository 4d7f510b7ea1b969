package pathcomb;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Iterator;
import java.util.Map;

/** A value that the condition of a rule needs, and the way to it. See {@code glance.rs}. */
final class Reading {
    private enum Step { END, FIELD, STATIC, ITEM, LENGTH }

    /** The roots that are no argument. */
    private static final int RECEIVER = -1;
    private static final int RESULT = -2;

    /** Whether it is taken before the call. */
    final boolean isOld;
    private final int root;
    /** Names of fields, and indices. */
    private final Object[] steps;

    Reading(Input request) {
        isOld = request.readBoolean();
        root = request.readInt();
        steps = new Object[request.readInt()];
        for (int i = 0; i < steps.length; i++) {
            steps[i] = request.readBoolean() ? request.readName() : (Object) request.readLong();
        }
    }

    /** Writes whether there is such a value, and then each step with its owner, and the value. */
    void write(Object receiver, Object[] arguments, Object result, Output out) {
        int start = out.size;
        try {
            Object value = root == RECEIVER ? receiver : root == RESULT ? result : arguments[root];
            out.writeBoolean(true).writeInt(root);
            for (int i = 0; i < steps.length && value != null; i++) {
                value = steps[i] instanceof Long ? item(value, (Long) steps[i], out) : field(value, (String) steps[i], out);
            }
            Look.shallow(value, out.writeByte(Step.END.ordinal()));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError missing) {
            out.size = start;
            out.writeBoolean(false);
        }
    }

    private static Output step(Step step, Object owner, Output out) {
        return out.writeByte(step.ordinal()).writeInt(Log.numberOf(owner));
    }

    private static int length(Object value) {
        return value instanceof CharSequence ? ((CharSequence) value).length() : Look.size(value);
    }

    private static Object field(Object owner, String name, Output out) throws ReflectiveOperationException {
        Class<?> type = owner instanceof Class ? (Class<?>) owner : owner.getClass();
        for (; type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name) && field.trySetAccessible()) {
                    Step step = Modifier.isStatic(field.getModifiers()) ? Step.STATIC : Step.FIELD;
                    step(step, owner, out).writeText(type.getName()).writeText(name);
                    return field.get(owner);
                }
            }
        }
        if ((name.equals("length") || name.equals("size")) && length(owner) >= 0) {
            Look.shallow(owner, step(Step.LENGTH, owner, out));
            return length(owner);
        }
        // The constants of an interface are inherited too.
        return (owner instanceof Class ? (Class<?>) owner : owner.getClass()).getField(name).get(owner);
    }

    private static Object item(Object owner, long position, Output out) throws NoSuchFieldException {
        int length = length(owner);
        if (length < 0 || owner instanceof Map) {
            throw new NoSuchFieldException();
        } else if (position >= length || position < -length) {
            return null;
        }
        int index = (int) (position < 0 ? position + length : position);
        step(Step.ITEM, owner, out).writeInt(index);
        if (owner instanceof CharSequence) {
            return ((CharSequence) owner).charAt(index);
        } else if (owner.getClass().isArray()) {
            return Array.get(owner, index);
        }
        Iterator<?> items = ((Collection<?>) owner).iterator();
        for (int i = 0; i < index; i++) {
            items.next();
        }
        return items.next();
    }
}
