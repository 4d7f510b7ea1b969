package pathcomb;

import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Finds the classes and members that scripts name. */
final class Members {
    private final ClassLoader loader;
    private final Map<String, Class<?>> types = new HashMap<>();
    private final Map<String, AccessibleObject> members = new HashMap<>();

    Members(ClassLoader loader) {
        this.loader = loader;
    }

    Class<?> named(String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, loader);
    }

    Class<?> type(String descriptor) throws ClassNotFoundException {
        Class<?> type = types.get(descriptor);
        if (type == null) {
            type = named("[" + descriptor).getComponentType();
            types.put(descriptor, type);
        }
        return type;
    }

    /** A field, a method or a constructor, by its class, name and descriptor with spaces between. */
    AccessibleObject member(String key) throws ReflectiveOperationException {
        AccessibleObject member = members.get(key);
        if (member == null) {
            String[] parts = key.split(" ");
            member = find(named(parts[0]), parts[1], parts[2]);
            member.trySetAccessible();
            members.put(key, member);
        }
        return member;
    }

    private AccessibleObject find(Class<?> owner, String name, String descriptor) throws ReflectiveOperationException {
        if (!descriptor.startsWith("(")) {
            return field(owner, name);
        }
        Class<?>[] parameters = MethodType.fromMethodDescriptorString(descriptor, loader).parameterArray();
        if (name.equals("<init>")) {
            return owner.getDeclaredConstructor(parameters);
        }
        for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && Arrays.equals(method.getParameterTypes(), parameters)) {
                    return method;
                }
            }
        }
        return owner.getMethod(name, parameters);
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    return field;
                }
            }
        }
        return owner.getField(name);
    }
}
