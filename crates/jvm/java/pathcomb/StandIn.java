package pathcomb;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Behaves as an anonymous class whose methods return fixed values. */
final class StandIn implements InvocationHandler {
    private final Method[] methods;
    private final Object[] answers;

    StandIn(Method[] methods, Object[] answers) {
        this.methods = methods;
        this.answers = answers;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        String name = method.getName();
        for (int i = 0; i < methods.length; i++) {
            if (methods[i].getName().equals(name)
                    && Arrays.equals(methods[i].getParameterTypes(), method.getParameterTypes())) {
                return answers[i];
            }
        }
        if (method.getDeclaringClass() == Object.class) {
            if (name.equals("toString")) {
                return "stand-in@" + Integer.toHexString(System.identityHashCode(proxy));
            }
            return name.equals("equals") ? (Object) (proxy == arguments[0]) : (Object) System.identityHashCode(proxy);
        }
        if (method.isDefault()) {
            return invokeDefault(proxy, method, arguments);
        }
        Class<?> type = method.getReturnType();
        return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
    }

    /** The JDK's own interfaces are closed to the first way, and the second came with Java 16. */
    private static Object invokeDefault(Object proxy, Method method, Object[] arguments) throws Throwable {
        Class<?> owner = method.getDeclaringClass();
        if (!owner.getModule().isNamed()) {
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                    .unreflectSpecial(method, owner)
                    .asFixedArity()
                    .bindTo(proxy)
                    .invokeWithArguments(arguments);
        }
        try {
            return InvocationHandler.class
                    .getMethod("invokeDefault", Object.class, Method.class, Object[].class)
                    .invoke(null, proxy, method, arguments);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        } catch (NoSuchMethodException old) {
            throw new Symbolic.Rejected();
        }
    }
}
