package pathcomb;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The static state of some classes that a test could put back, and which of it a replay has changed. */
final class Globals {
    private static final int MAX_ROUTE = 3;
    private static final int MAX_ITEMS = 20_000;
    private static final int MAX_CELLS = 2_000;

    /** A field, or the contents of the array or container in it. */
    private static final class Cell {
        /** From a static field on. */
        Field[] route;
        Object owner;
        Object value;
        /** Null if the cell is the field itself. */
        Object contents;
    }

    private final ClassLoader loader;
    private final List<String> names;
    private final List<Cell> cells = new ArrayList<>();
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    Globals(ClassLoader loader, String[] names) {
        this.loader = loader;
        this.names = Arrays.asList(names);
        List<Class<?>> types = new ArrayList<>();
        // One initialiser may write to another class, so all of them come first.
        for (String name : names) {
            try {
                types.add(Class.forName(name, true, loader));
            } catch (ClassNotFoundException | Error unusable) {
                continue;
            }
        }
        for (Class<?> type : types) {
            addFields(type, null, new Field[0]);
        }
    }

    private void addFields(Class<?> type, Object owner, Field[] way) {
        try {
            for (Field field : type.getDeclaredFields()) {
                boolean fits = Modifier.isStatic(field.getModifiers()) == (owner == null) && !field.isSynthetic();
                if (fits && cells.size() < MAX_CELLS && field.trySetAccessible()) {
                    Field[] route = Arrays.copyOf(way, way.length + 1);
                    route[way.length] = field;
                    addField(route, owner, field.get(owner));
                }
            }
        } catch (IllegalAccessException | LinkageError | RuntimeException unreadable) {
            // The rest stays as replays leave it, and a test that depends on it fails in some order.
            return;
        }
    }

    private void addField(Field[] route, Object owner, Object value) {
        if (!Modifier.isFinal(route[route.length - 1].getModifiers())) {
            add(route, owner, value, null);
        }
        if (value == null || !seen.add(value)) {
            return;
        }
        Object contents = Statics.read(value);
        int size = contents != null && contents.getClass().isArray() ? Array.getLength(contents) : 0;
        if (contents != null && size <= MAX_ITEMS) {
            add(route, owner, value, contents == value ? Contents.copy(value, size) : contents);
        }
        Class<?> type = value.getClass();
        for (; route.length < MAX_ROUTE && type.getClassLoader() == loader; type = type.getSuperclass()) {
            if (names.contains(type.getName())) {
                addFields(type, value, route);
            }
        }
    }

    private void add(Field[] route, Object owner, Object value, Object contents) {
        Cell cell = new Cell();
        cell.route = route;
        cell.owner = owner;
        cell.value = value;
        cell.contents = contents;
        cells.add(cell);
    }

    /** Puts back what has changed, and writes what that was. */
    void restore(Describer describer, Output out) {
        for (int i = 0; i < cells.size(); i++) {
            Cell cell = cells.get(i);
            if (restore(cell)) {
                out.writeBoolean(true).writeInt(i).writeInt(cell.route.length);
                for (Field field : cell.route) {
                    out.writeText(field.getDeclaringClass().getName()).writeText(field.getName());
                }
                out.writeText(cell.contents == null ? "" : cell.value.getClass().getName());
                boolean isArray = cell.contents != null && cell.contents.getClass().isArray();
                Object held = cell.contents == null ? cell.value : cell.contents;
                describer.describeAlone(isArray ? (Object) Array.getLength(held) : held, out);
            }
        }
        out.writeBoolean(false);
    }

    private static boolean restore(Cell cell) {
        Field field = cell.route[cell.route.length - 1];
        try {
            if (cell.contents != null) {
                boolean isChanged = !Contents.areSame(Statics.read(cell.value), cell.contents);
                if (isChanged) {
                    Statics.write(cell.value, cell.contents);
                }
                return isChanged;
            }
            Object now = field.get(cell.owner);
            field.set(cell.owner, cell.value);
            return field.getType().isPrimitive() ? !now.equals(cell.value) : now != cell.value;
        } catch (IllegalAccessException | RuntimeException refused) {
            return false;
        }
    }
}
