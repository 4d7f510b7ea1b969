package pathcomb;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Puts static state back to what it was when its class had been initialised.
 *
 * <p>A fresh class loader would do that too, but would lose compiled code and repeat slow initialisers.
 */
final class Statics {
    /** Larger containers are taken for tables that never change, as each run would have to compare them. */
    private static final int MAX_ITEMS = 2_000;
    private static final int MAX_WEIGHT = 30_000;

    /** A field, or without one a mutable object of the JDK's, and what it held. */
    private static final class Cell {
        Object owner;
        Field field;
        Object saved;
        /** What it held when the outermost running initialiser began. */
        Object earlier;
    }

    private static final List<Cell> CELLS = new ArrayList<>();
    private static final Set<Object> SEEN = Collections.newSetFromMap(new IdentityHashMap<>());
    private static final List<String> INITIALISED = new ArrayList<>();
    private static Loader loader;
    private static int depth;
    private static int weight;

    private Statics() {}

    static void prepare(Loader classes) {
        loader = classes;
    }

    static synchronized void beginInitialiser() {
        if (depth++ == 0) {
            for (Cell cell : CELLS) {
                cell.earlier = copy(cell);
            }
        }
    }

    /**
     * An initialiser may write to other classes, as when it registers itself. That happens only
     * once, so it has to last.
     *
     * @param name that of the class, or null if it failed or its state is not to be reset
     */
    static synchronized void endInitialiser(String name) {
        if (name != null) {
            INITIALISED.add(name);
        }
        if (--depth > 0) {
            return;
        }
        Deque<Object> waiting = new ArrayDeque<>();
        for (Cell cell : CELLS) {
            Object now = copy(cell);
            if (!areSame(cell, now, cell.earlier)) {
                cell.saved = now;
                reach(now, cell.field == null, waiting);
            }
        }
        try {
            while (!INITIALISED.isEmpty()) {
                Class<?> type = Class.forName(INITIALISED.remove(0), false, loader);
                if (loader.isReset(type)) {
                    addFields(type, null, waiting);
                }
            }
            while (!waiting.isEmpty() && weight < MAX_WEIGHT) {
                addObject(waiting.remove(), waiting);
            }
        } catch (ReflectiveOperationException | LinkageError | RuntimeException unreadable) {
            // A field's type is missing, or a container refuses to be read. The rest stays as runs leave it.
            INITIALISED.clear();
        }
    }

    private static Object copy(Cell cell) {
        try {
            Object held = cell.field != null ? cell.field.get(cell.owner) : read(cell.owner);
            return cell.field == null && held == cell.owner ? Contents.copy(held, Array.getLength(held)) : held;
        } catch (IllegalAccessException | RuntimeException unreadable) {
            return cell.saved;
        }
    }

    private static boolean areSame(Cell cell, Object first, Object second) {
        boolean isReference = cell.field != null && !cell.field.getType().isPrimitive();
        return isReference ? first == second : Contents.areSame(first, second);
    }

    private static void addFields(Class<?> type, Object owner, Deque<Object> waiting) throws IllegalAccessException {
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) == (owner == null) && field.trySetAccessible()) {
                Object value = field.get(owner);
                if (!Modifier.isFinal(field.getModifiers())) {
                    add(owner, field, value, 1);
                }
                reach(value, false, waiting);
            }
        }
    }

    private static void addObject(Object object, Deque<Object> waiting) throws IllegalAccessException {
        for (Class<?> type = object.getClass(); type != null && loader.isReset(type); type = type.getSuperclass()) {
            addFields(type, object, waiting);
        }
        Object held = read(object);
        int size = held != null && held.getClass().isArray() ? Array.getLength(held) : 1;
        if (held != null && size <= MAX_ITEMS) {
            Object saved = held == object ? Contents.copy(held, size) : held;
            add(object, null, saved, held instanceof Object[] ? size : size / 16);
            reach(held, true, waiting);
        }
    }

    /** Queues a value or, if it is what a container holds, its items. */
    private static void reach(Object held, boolean isContents, Deque<Object> waiting) {
        Object[] contents = held instanceof Object[] ? (Object[]) held : new Object[0];
        Object[] items = isContents ? contents : new Object[] {held};
        for (Object item : items) {
            if (item != null && !(item instanceof String) && !Contents.isBox(item) && SEEN.add(item)) {
                waiting.add(item);
            }
        }
    }

    private static void add(Object owner, Field field, Object saved, int size) {
        Cell cell = new Cell();
        cell.owner = owner;
        cell.field = field;
        cell.saved = saved;
        CELLS.add(cell);
        weight += 1 + size;
    }

    /** What an array or a mutable object of the JDK's holds. Null for any other. */
    static Object read(Object object) {
        if (object.getClass().isArray()) {
            return object;
        } else if (!Contents.isPlatform(object) || object.getClass().getName().contains("Immutable")) {
            return null;
        } else if (object instanceof Collection) {
            return ((Collection<?>) object).toArray();
        } else if (object instanceof Map) {
            return Contents.flatten((Map<?, ?>) object);
        } else if (object instanceof AtomicReference) {
            return new Object[] {((AtomicReference<?>) object).get()};
        }
        boolean isSpelt = object instanceof StringBuilder || object instanceof StringBuffer
                || object instanceof AtomicInteger || object instanceof AtomicLong || object instanceof AtomicBoolean;
        return isSpelt ? object.toString() : null;
    }

    @SuppressWarnings("unchecked")
    static void write(Object object, Object saved) {
        if (object.getClass().isArray()) {
            System.arraycopy(saved, 0, object, 0, Array.getLength(saved));
        } else if (object instanceof Collection) {
            ((Collection<Object>) object).clear();
            ((Collection<Object>) object).addAll(Arrays.asList((Object[]) saved));
        } else if (object instanceof Map) {
            ((Map<Object, Object>) object).clear();
            Object[] items = (Object[]) saved;
            for (int i = 0; i < items.length; i += 2) {
                ((Map<Object, Object>) object).put(items[i], items[i + 1]);
            }
        } else if (object instanceof AtomicReference) {
            ((AtomicReference<Object>) object).set(((Object[]) saved)[0]);
        } else if (object instanceof AtomicInteger) {
            ((AtomicInteger) object).set(Integer.parseInt((String) saved));
        } else if (object instanceof AtomicLong) {
            ((AtomicLong) object).set(Long.parseLong((String) saved));
        } else if (object instanceof AtomicBoolean) {
            ((AtomicBoolean) object).set(Boolean.parseBoolean((String) saved));
        } else if (object instanceof StringBuilder) {
            ((StringBuilder) object).replace(0, Integer.MAX_VALUE, (String) saved);
        } else {
            ((StringBuffer) object).replace(0, Integer.MAX_VALUE, (String) saved);
        }
    }

    static synchronized void restore() {
        for (int i = 0; i < CELLS.size(); i++) {
            Cell cell = CELLS.get(i);
            try {
                if (cell.field != null) {
                    cell.field.set(cell.owner, cell.saved);
                } else if (!Contents.areSame(read(cell.owner), cell.saved)) {
                    write(cell.owner, cell.saved);
                }
            } catch (IllegalAccessException | RuntimeException refused) {
                // A view that cannot be written would be compared in vain after every run.
                CELLS.remove(i--);
            }
        }
    }
}
