package pathcomb;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A hash of what a test could assert about a value. Identities play no part in it. */
final class Digest {
    private static final int MAX_DEPTH = 4;
    private static final int MAX_VALUES = 2_000;

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> own) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> type = own; type != null && type.getClassLoader() != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic() && field.trySetAccessible()) {
                        fields.add(field);
                    }
                }
            }
            return fields;
        }
    };

    private int values;

    static long mix(long hash, long next) {
        return Long.rotateLeft(hash ^ next, 29) * 0x9e3779b97f4a7c15L + 1;
    }

    long of(Object value) {
        try {
            return of(value, 0);
        } catch (IllegalAccessException | LinkageError | RuntimeException unreadable) {
            return 0;
        }
    }

    private long of(Object value, int depth) throws IllegalAccessException {
        if (value == null || depth > MAX_DEPTH || values++ > MAX_VALUES) {
            return 0;
        } else if (value instanceof Enum) {
            return ((Enum<?>) value).name().hashCode();
        } else if (value instanceof Optional) {
            return ((Optional<?>) value).isPresent() ? mix(1, of(((Optional<?>) value).get(), depth)) : 1;
        }
        long hash = 2;
        if (value.getClass().isArray()) {
            for (int i = 0; i < Math.min(Array.getLength(value), MAX_VALUES); i++) {
                hash = mix(hash, of(Array.get(value, i), depth + 1));
            }
        } else if (!Contents.isPlatform(value)) {
            for (Field field : FIELDS.get(value.getClass())) {
                hash = mix(hash, of(field.get(value), depth + 1));
            }
        } else if (value instanceof Map) {
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                hash += mix(of(entry.getKey(), depth + 1) * 31, of(entry.getValue(), depth + 1));
            }
        } else if (value instanceof Collection) {
            for (Object item : (Collection<?>) value) {
                hash = value instanceof Set ? hash + mix(3, of(item, depth + 1)) : mix(hash, of(item, depth + 1));
            }
        } else if (value instanceof Comparable || value instanceof Number || value instanceof CharSequence) {
            hash = value.toString().hashCode();
        }
        return hash;
    }
}
