package pathcomb;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import pathcomb.Script.Action;
import pathcomb.Script.Form;
import pathcomb.Script.Statement;

/** Executes the statements of scripts, for traced runs and plain replays alike. */
final class Builder {
    /** A statement that a compiler would refuse, or that calls a method of null. */
    static final class Unbuildable extends Exception {
        private static final long serialVersionUID = 1;

        Unbuildable(Throwable cause) {
            super(cause);
        }
    }

    private final ClassLoader loader;
    private final Members members;

    Builder(ClassLoader loader) {
        this.loader = loader;
        members = new Members(loader);
    }

    /** The member that a statement of the form {@code APPLY} uses. */
    AccessibleObject member(Statement statement) throws Unbuildable {
        try {
            return members.member(statement.name);
        } catch (ReflectiveOperationException missing) {
            throw new Unbuildable(missing);
        } catch (TypeNotPresentException missing) {
            throw new NoClassDefFoundError(missing.typeName());
        }
    }

    /**
     * The statement's value, boxed, or null if it has none.
     *
     * @param values those of the earlier statements
     * @throws Throwable whatever the user's code throws, or {@link Unbuildable}
     */
    Object evaluate(Statement statement, Object[] values) throws Throwable {
        Object[] operands = new Object[statement.operands.length];
        for (int i = 0; i < operands.length; i++) {
            operands[i] = values[statement.operands[i]];
        }
        try {
            return statement.form == Form.APPLY
                    ? apply(statement.action, member(statement), operands)
                    : make(statement, operands);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        } catch (ReflectiveOperationException | RuntimeException misfit) {
            throw new Unbuildable(misfit);
        }
    }

    private static Object apply(Action action, AccessibleObject member, Object[] operands)
            throws ReflectiveOperationException {
        if (action == Action.CONSTRUCT) {
            return ((Constructor<?>) member).newInstance(operands);
        } else if (action == Action.CALL_STATIC) {
            return ((Method) member).invoke(null, operands);
        } else if (action == Action.CALL) {
            return ((Method) member).invoke(operands[0], Arrays.copyOfRange(operands, 1, operands.length));
        }
        Object owner = action == Action.GET || action == Action.PUT ? operands[0] : null;
        if (action == Action.GET || action == Action.GET_STATIC) {
            return ((Field) member).get(owner);
        }
        ((Field) member).set(owner, operands[operands.length - 1]);
        return null;
    }

    @SuppressWarnings("unchecked")
    private Object make(Statement statement, Object[] operands) throws ReflectiveOperationException {
        switch (statement.form) {
            case CLASS:
                return members.type(statement.name);
            case ARRAY:
                Object array = Array.newInstance(members.type(statement.name), operands.length);
                for (int i = 0; i < operands.length; i++) {
                    Array.set(array, i, operands[i]);
                }
                return array;
            case COLLECTION:
                Collection<Object> collection = (Collection<Object>) empty(statement.name);
                for (Object item : operands) {
                    collection.add(item);
                }
                return collection;
            case MAP:
                Map<Object, Object> map = (Map<Object, Object>) empty(statement.name);
                for (int i = 0; i < operands.length; i += 2) {
                    map.put(operands[i], operands[i + 1]);
                }
                return map;
            case STAND_IN:
                Method[] methods = new Method[operands.length];
                for (int i = 0; i < methods.length; i++) {
                    methods[i] = (Method) members.member(statement.members[i]);
                }
                Class<?>[] interfaces = {members.named(statement.name)};
                return Proxy.newProxyInstance(loader, interfaces, new StandIn(methods, operands));
            case SUPPLY:
                Symbolic.supply(operands[0]);
                return null;
            default:
                return statement.value;
        }
    }

    private Object empty(String name) throws ReflectiveOperationException {
        return ((Constructor<?>) members.member(name + " <init> ()V")).newInstance();
    }
}
