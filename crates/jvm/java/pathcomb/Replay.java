package pathcomb;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.TreeSet;
import pathcomb.Script.Form;
import pathcomb.Script.Purpose;
import pathcomb.Script.Statement;
import pathcomb.junit.Assertions;

/** The main class of a JVM without probes. Each request has a stage and jobs, and each job gets an answer. */
final class Replay implements Runnable {
    private enum Ending { RETURNED, THREW, REJECTED, OVERRAN, WAITS }

    private static final int ANSWER = 1;
    private static final int SCRIPT = 0;
    private static final int TEST = 1;
    private static final int LOOK = 3;
    private static final long MILLISECOND = 1_000_000;
    private static final long LOADING_MILLIS = 20_000;
    private static final int MAX_FRAMES = 64;
    private static final int MAX_PRINTED = 2_000;
    /** How often, and for how long, a test is repeated if the code can draw random numbers. */
    private static final int REPEATS = 200;
    private static final long REPEAT_NANOS = 2 * MILLISECOND;

    private final Link link;
    private final Aftermath.Printed printed = new Aftermath.Printed(Aftermath.MAX_PRINTED);
    private Stage stage;
    private Globals globals;
    private Describer describer;
    private Builder builder;
    /** Counts the jobs, so that the watchdog can tell them apart. */
    private long job;
    private long jobMillis = Long.MAX_VALUE;

    private Replay(Link link) {
        this.link = link;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Replay replay = new Replay(Link.open());
        Thread runner = new Thread(replay, "main");
        runner.start();
        replay.watch(runner);
    }

    @Override
    public void run() {
        try {
            while (true) {
                Input request = link.receive();
                begin(LOADING_MILLIS);
                stage = new Stage(request);
                builder = new Builder(stage);
                describer = new Describer(link, stage);
                setStreams();
                globals = new Globals(stage, request.readNames());
                while (!request.isEmpty()) {
                    int kind = request.readByte();
                    begin(request.readLong());
                    Output answer = new Output().writeByte(ANSWER);
                    setStreams();
                    if (kind == SCRIPT) {
                        runScript(request, answer);
                    } else if (kind == LOOK) {
                        runAndLook(request, answer);
                    } else if (kind == TEST) {
                        runTest(request, answer);
                    } else {
                        stage.list(answer.writeByte(Ending.RETURNED.ordinal()));
                    }
                    Thread.interrupted();
                    begin(Long.MAX_VALUE);
                    link.send(answer);
                }
                begin(Long.MAX_VALUE);
                stage.close();
            }
        } catch (Throwable fault) {
            Link.fail(fault);
        }
    }

    private synchronized void begin(long millis) {
        job++;
        jobMillis = millis;
    }

    private void setStreams() {
        printed.reset();
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
        Symbolic.reset();
    }

    /** Answers for a job that has used up its processor time, or has waited as long, and ends the JVM. */
    @SuppressWarnings("deprecation")
    private void watch(Thread runner) throws InterruptedException {
        long watched = -1;
        long start = -1;
        long waited = 0;
        for (long period = 25; runner.isAlive(); Thread.sleep(period)) {
            synchronized (this) {
                if (job != watched || jobMillis == Long.MAX_VALUE) {
                    watched = job;
                    start = -1;
                    waited = 0;
                    continue;
                }
                long used = ManagementFactory.getThreadMXBean().getThreadCpuTime(runner.getId()) / MILLISECOND;
                start = start < 0 ? used : start;
                waited += runner.getState() == Thread.State.RUNNABLE ? 0 : period;
                if (used - start >= jobMillis || waited >= jobMillis) {
                    Ending ending = waited >= jobMillis ? Ending.WAITS : Ending.OVERRAN;
                    Output answer = new Output().writeByte(ANSWER).writeByte(ending.ordinal());
                    link.send(writeStack(runner.getStackTrace(), answer));
                    Runtime.getRuntime().halt(0);
                }
            }
        }
    }

    private void runScript(Input request, Output answer) {
        Statement[] statements = Script.read(request).statements;
        Object[] values = new Object[statements.length];
        int[] roots = new int[request.readInt()];
        for (int i = 0; i < roots.length; i++) {
            roots[i] = request.readInt();
        }
        String owner = request.readName();
        int completed = execute(statements, values, answer);
        answer.writeInt(completed);
        answer.writeText(printed.size() > MAX_PRINTED ? "" : printed.toString(StandardCharsets.UTF_8));
        answer.writeInt(roots.length);
        for (int root : roots) {
            describer.describe(values, root, answer);
        }
        describer.describeStatics(owner, values, answer);
        answer.writeBoolean(stage.restoreSettings());
        globals.restore(describer, answer);
    }

    private void runAndLook(Input request, Output answer) {
        Statement[] statements = Script.read(request).statements;
        Aftermath aftermath = new Aftermath(request);
        Object[] values = new Object[statements.length];
        int completed = execute(statements, values, answer);
        aftermath.write(values, completed == values.length, printed, new Look(link, stage), answer.writeInt(completed));
        answer.writeBoolean(stage.restoreSettings());
    }

    /** Writes how they ended, and gives how many ended normally. */
    private int execute(Statement[] statements, Object[] values, Output answer) {
        int index = 0;
        try {
            for (; index < values.length; index++) {
                Statement statement = statements[index];
                if (statement.purpose != Purpose.REQUIREMENT) {
                    Object value = builder.evaluate(statement, values);
                    // Equal literals in source code are one object.
                    values[index] = statement.form == Form.TEXT ? ((String) value).intern() : value;
                }
            }
            answer.writeByte(Ending.RETURNED.ordinal());
        } catch (Builder.Unbuildable | Symbolic.Rejected refusal) {
            answer.writeByte(Ending.REJECTED.ordinal());
        } catch (Throwable thrown) {
            writeFailure(thrown, answer);
        }
        return index;
    }

    /** Answers with the first exception, and the lines of the assertions that failed. */
    private void runTest(Input request, Output answer) {
        String name = request.readName();
        String[] steps = request.readNames();
        Set<Integer> lines = new TreeSet<>();
        Throwable thrown = null;
        long start = System.nanoTime();
        int runs = 0;
        do {
            Assertions.FAILED_LINES.clear();
            thrown = runSteps(name, steps);
            lines.addAll(Assertions.FAILED_LINES);
        } while (thrown == null && stage.hasChance && ++runs < REPEATS && System.nanoTime() - start < REPEAT_NANOS);
        if (thrown == null) {
            answer.writeByte(Ending.RETURNED.ordinal());
        } else {
            writeFailure(thrown, answer);
        }
        answer.writeInt(lines.size());
        for (int line : lines) {
            answer.writeInt(line);
        }
        stage.restoreSettings();
    }

    /** Calls each of the methods on one new instance, and gives the first exception. */
    private Throwable runSteps(String name, String[] steps) {
        Throwable first = null;
        try {
            Class<?> type = Class.forName(name, true, stage);
            Constructor<?> constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            Object instance = constructor.newInstance();
            for (String step : steps) {
                Method method = type.getDeclaredMethod(step);
                method.setAccessible(true);
                try {
                    method.invoke(instance);
                } catch (InvocationTargetException thrown) {
                    first = first == null ? thrown.getCause() : first;
                }
            }
        } catch (ReflectiveOperationException | LinkageError | SecurityException broken) {
            return broken;
        }
        return first;
    }

    private static void writeFailure(Throwable thrown, Output answer) {
        String message = messageOf(thrown);
        String cause = thrown.getCause() == null ? "" : messageOf(thrown.getCause());
        StackTraceElement[] stack = thrown.getStackTrace();
        // The JDK's words change between its releases.
        boolean isOwn = stack.length > 0 && stack[0].getModuleName() == null
                && (cause.isEmpty() || !message.contains(cause));
        answer.writeByte(Ending.THREW.ordinal()).writeText(thrown.getClass().getName());
        writeStack(stack, answer.writeText(Failures.kind(thrown)).writeText(message).writeBoolean(isOwn));
    }

    private static String messageOf(Throwable thrown) {
        try {
            String message = thrown.getMessage();
            return message == null ? "" : message.substring(0, Math.min(message.length(), MAX_PRINTED));
        } catch (RuntimeException | StackOverflowError broken) {
            return "";
        }
    }

    /** Only the frames outside the JDK. */
    private static Output writeStack(StackTraceElement[] stack, Output answer) {
        int count = 0;
        for (StackTraceElement frame : stack) {
            if (frame.getModuleName() == null && !frame.getClassName().startsWith("pathcomb.") && count++ < MAX_FRAMES) {
                answer.writeBoolean(true).writeText(frame.getClassName()).writeText(frame.getMethodName());
                answer.writeText(frame.getFileName() == null ? "" : frame.getFileName()).writeInt(frame.getLineNumber());
            }
        }
        return answer.writeBoolean(false);
    }
}
