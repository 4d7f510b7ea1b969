package pathcomb;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import pathcomb.Meter.Ending;
import pathcomb.Script.Action;
import pathcomb.Script.Form;
import pathcomb.Script.Purpose;
import pathcomb.Script.Statement;

/** One run of a script, and its report. */
final class Run {
    /** The log numbers a script's statements from here, above any instruction's index. */
    private static final int FIRST_INDEX = 1 << 16;
    /** The exceptions that the project's code made last. */
    private static final Throwable[] DELIBERATE = new Throwable[16];
    /** How many steps the getters may take that show what a run has left behind. */
    private static final long LOOKING_STEPS = 200_000;
    private static int deliberateCount;
    /** The error of the last precondition that did not hold. */
    static Object refusal;

    private final Builder builder;
    /** The names of the classes under test. */
    private final Set<String> subjects;
    private final List<String> results = new ArrayList<>();
    private Ending ending = Ending.RETURNED;
    private Throwable thrown;
    private String effect;
    private Object callee;
    private boolean hasDigest;
    private long digest;
    private Object[] values;
    /** The index of the last statement that started. */
    private int reached = -1;
    private Output aftermath;

    Run(Builder builder, Set<String> subjects) {
        this.builder = builder;
        this.subjects = subjects;
    }

    static void noteDeliberate(Throwable made) {
        DELIBERATE[deliberateCount++ & DELIBERATE.length - 1] = made;
    }

    /** Initialises the classes. Only the first has to succeed, as no test may need the others. */
    void load(String[] names, ClassLoader loader) {
        for (int i = 0; i < names.length && ending == Ending.RETURNED; i++) {
            try {
                Class.forName(names[i], true, loader);
            } catch (ClassNotFoundException | Error failure) {
                if (i == 0) {
                    fail(failure, Purpose.CALL);
                }
                Meter.aborted = i == 0 || Meter.aborted == Ending.TIME ? Meter.aborted : null;
            }
        }
    }

    void execute(Script script, boolean wantsDigest, Aftermath wanted, Aftermath.Printed printed, Look look) {
        values = new Object[script.statements.length];
        Statement statement = null;
        int index = 0;
        try {
            for (; index < values.length && ending == Ending.RETURNED && Meter.aborted == null; index++) {
                statement = script.statements[index];
                reached = index;
                values[index] = evaluate(statement, index);
                if (statement.purpose == Purpose.CALL && Meter.aborted == null) {
                    results.add(values[index] == null ? "" : values[index].getClass().getName());
                } else if (statement.purpose == Purpose.REQUIREMENT && Boolean.FALSE.equals(values[index])) {
                    ending = Ending.REJECTED;
                }
                if (Watcher.isUsed) {
                    Watcher.give(values[index], results.size());
                }
            }
        } catch (Throwable failure) {
            fail(failure, statement.purpose);
        }
        if (ending != Ending.RETURNED) {
            Log.escaped();
        }
        if (Symbolic.isRejected()) {
            ending = Ending.REJECTED;
        }
        if (wanted != null && reached >= wanted.start && Meter.aborted == null) {
            lookAround(wanted, printed, look);
        }
        if (wantsDigest && statement != null) {
            Meter.pauses++;
            hasDigest = true;
            digest = ending == Ending.RETURNED ? digest(statement, values) : ending.ordinal();
            digest = Digest.mix(digest, thrown == null ? 0 : thrown.getClass().getName().hashCode());
        }
    }

    private void lookAround(Aftermath wanted, Aftermath.Printed printed, Look look) {
        if (ending == Ending.RETURNED || ending == Ending.RAISED) {
            Output whole = new Output();
            Meter.aside(LOOKING_STEPS, () -> wanted.write(values, ending == Ending.RETURNED, printed, look, whole));
            aftermath = whole;
        }
    }

    /** Reports a call of the script to the watcher, as probes report those of the user's code. */
    private Object watch(Statement statement) {
        int first = statement.action == Action.CALL ? 1 : 0;
        Object[] arguments = new Object[statement.operands.length - first];
        Arrays.setAll(arguments, i -> values[statement.operands[first + i]]);
        Object receiver = first == 0 ? null : values[statement.operands[0]];
        String key = first == 0 ? statement.name : statement.name.substring(statement.name.indexOf(' '));
        return Watcher.calling(receiver, arguments, key, Watcher.GENERATED);
    }

    private Object evaluate(Statement statement, int index) throws Throwable {
        callee = statement.form == Form.APPLY ? builder.member(statement) : null;
        if (statement.purpose == Purpose.REQUIREMENT) {
            Meter.isCounting = false;
        }
        boolean isCall = callee != null && !(callee instanceof Field);
        Object watched = isCall && Watcher.isUsed ? watch(statement) : null;
        for (int i = 0; Log.isOn && isCall && i < statement.operands.length; i++) {
            Probe.before(values[statement.operands[i]]);
        }
        Object value = builder.evaluate(statement, values);
        Meter.isCounting = true;
        if (Log.isOn && statement.form != Form.SUPPLY) {
            Log.passed(FIRST_INDEX + index);
            Class<?> type = resultType(statement.action);
            if (!type.isPrimitive()) {
                Probe.result(value);
            } else if (type != void.class) {
                Log.unboxed(value);
            }
            for (int i = 0; isCall && i < statement.operands.length; i++) {
                Probe.after(values[statement.operands[i]]);
            }
        }
        Watcher.returned(value, watched);
        return value;
    }

    private Class<?> resultType(Action action) {
        if (callee == null || callee instanceof Constructor) {
            return Object.class;
        } else if (callee instanceof Method) {
            return ((Method) callee).getReturnType();
        }
        return action == Action.GET || action == Action.GET_STATIC ? ((Field) callee).getType() : void.class;
    }

    /** The last call's result and, if it has none, what it was given. */
    private static long digest(Statement last, Object[] values) {
        Digest digest = new Digest();
        long hash = digest.of(values[values.length - 1]);
        for (int i = 0; values[values.length - 1] == null && i < last.operands.length; i++) {
            hash = Digest.mix(hash, digest.of(values[last.operands[i]]));
        }
        return hash;
    }

    private void fail(Throwable failure, Purpose purpose) {
        if (failure instanceof OutOfMemoryError) {
            ending = Ending.MEMORY;
        } else if (failure instanceof LinkageError || failure instanceof ClassNotFoundException) {
            ending = Ending.BLOCKED;
            effect = linkageTrouble(failure);
        } else if (failure instanceof Builder.Unbuildable || failure instanceof Symbolic.Rejected
                || purpose == Purpose.INPUT || purpose == Purpose.REQUIREMENT
                || failure == refusal && Failures.isFromCallee(failure)) {
            ending = Ending.REJECTED;
        } else {
            // Whether recursion would have ended is for the replay to find out, as with a loop.
            ending = failure instanceof StackOverflowError ? Ending.STEPS : Ending.RAISED;
            thrown = failure;
        }
    }

    private static String linkageTrouble(Throwable failure) {
        String message = String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
        if (failure instanceof ExceptionInInitializerError && failure.getCause() != null) {
            return "throws " + failure.getCause().getClass().getSimpleName() + " in a static initialiser";
        } else if (failure instanceof NoClassDefFoundError && !message.contains(" ")) {
            return "needs " + message.replace('/', '.') + ", which is not on the class path";
        }
        return "fails with " + failure.getClass().getSimpleName() + ": " + message;
    }

    /** Without {@code hasEnded} another thread calls it, for a run that will not stop. */
    void report(Output out, boolean hasEnded) {
        Ending aborted = Meter.aborted;
        Ending outcome = aborted != null ? aborted : ending;
        out.writeByte(outcome.ordinal()).writeInt(aborted != null ? Meter.abortSite : Meter.site);
        if (outcome == Ending.RAISED) {
            writeFailure(out);
        } else if (outcome == Ending.BLOCKED) {
            out.writeText(aborted != null ? Meter.effect : effect);
        }
        out.writeInt(results.size());
        for (String result : results) {
            out.writeText(result);
        }
        int[] reads = Symbolic.reset();
        out.writeInt(reads.length);
        for (int read : reads) {
            out.writeInt(read);
        }
        out.writeBoolean(hasDigest).writeLong(aborted != null ? aborted.ordinal() : digest);
        Meter.report(out);
        Nearness.report(out);
        Log.report(out, hasEnded);
        Watcher.report(out);
        out.writeBlob(aftermath == null ? new byte[0] : aftermath.bytes, aftermath == null ? 0 : aftermath.size);
        Arrays.fill(DELIBERATE, null);
    }

    private void writeFailure(Output out) {
        StackTraceElement[] stack = thrown.getStackTrace();
        boolean isDeliberate = false;
        for (Throwable made : DELIBERATE) {
            isDeliberate |= made == thrown;
        }
        isDeliberate |= Failures.isAnnounced(thrown, stack, callee);
        isDeliberate &= !(thrown instanceof AssertionError);
        out.writeText(thrown.getClass().getSimpleName()).writeText(isDeliberate ? "" : Failures.kind(thrown));
        for (StackTraceElement frame : stack) {
            if (subjects.contains(frame.getClassName())) {
                out.writeText(frame.getClassName()).writeText(frame.getMethodName()).writeInt(frame.getLineNumber());
                return;
            }
        }
        out.writeText("").writeText("").writeInt(-1);
    }
}
