package pathcomb;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** The main class of a JVM with probes. It initialises the classes under test, and then runs batches of scripts. */
final class Tracer implements Runnable {
    private static final int HAS_REPORTS = 1;
    private static final long STACK_BYTES = 2 << 20;
    private static final long LOADING_MILLIS = 20_000;
    /** A batch ends early after this long, so that the search can turn to something else. */
    private static final long BATCH_NANOS = 250_000_000;
    private static final int MAX_IDLE_THREADS = 64;

    private final Link link;
    private final InputStream in = System.in;
    private final PrintStream out = System.out;
    private final Locale locale = Locale.getDefault();
    private final Output reports = new Output();
    private final Aftermath.Printed printed = new Aftermath.Printed(Aftermath.MAX_PRINTED);
    private Builder builder;
    private Look look;
    private Set<String> subjects;
    private volatile Run run;
    /** How many threads there were after the last run. */
    private int threads = 1;

    private Tracer(Link link) {
        this.link = link;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Tracer tracer = new Tracer(Link.open());
        Thread runner = new Thread(new ThreadGroup("runs"), tracer, "main", STACK_BYTES);
        runner.start();
        Watchdog.watch(runner, tracer, tracer.link);
    }

    @Override
    public void run() {
        try {
            load(link.receive());
            boolean isSpoilt = false;
            while (true) {
                Input request = link.ask(reports.writeBoolean(isSpoilt));
                isSpoilt = !runBatch(request);
            }
        } catch (Throwable fault) {
            Link.fail(fault);
        }
    }

    private void load(Input request) throws IOException {
        Loader loader = new Loader(link, request.readNames());
        String[] names = request.readNames();
        int listedSites = request.readInt();
        Thread.currentThread().setContextClassLoader(loader);
        Meter.prepare(listedSites);
        Nearness.prepare(listedSites);
        Statics.prepare(loader);
        builder = new Builder(loader);
        look = new Look(link, loader);
        subjects = new HashSet<>(Arrays.asList(names));
        run = new Run(builder, subjects);
        reports.writeByte(HAS_REPORTS);
        Watchdog.beginBatch(LOADING_MILLIS);
        Watchdog.beginRun(LOADING_MILLIS);
        Meter.begin(Long.MAX_VALUE, true);
        Watcher.prepare(request, loader);
        run.load(names, loader);
        // What an initialiser starts belongs to the class, and not to a run.
        threads = Thread.activeCount();
        finish();
    }

    /** Says whether the JVM is fit for more. */
    private boolean runBatch(Input request) {
        boolean wantsLog = request.readBoolean();
        boolean wantsDigest = request.readBoolean();
        boolean wantsAftermath = request.readBoolean();
        long budget = request.readLong();
        Meter.sabotage = request.readInt();
        long runMillis = request.readLong();
        Watchdog.beginBatch(request.readLong());
        reports.size = 0;
        reports.writeByte(HAS_REPORTS);
        long start = System.nanoTime();
        for (int left = request.readInt(); left > 0; left--) {
            Script script = Script.read(request);
            Aftermath aftermath = wantsAftermath ? new Aftermath(request) : null;
            if (wantsAftermath) {
                printed.reset();
                System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
            }
            if (Watcher.isUsed) {
                Watcher.begin();
            }
            run = new Run(builder, subjects);
            Meter.begin(budget, false);
            Log.begin(wantsLog);
            Watchdog.beginRun(runMillis);
            run.execute(script, wantsDigest, aftermath, printed, look);
            // A class whose initialiser was cut short can never be used again.
            boolean isFit = finish() && !Probe.hasBrokenClass;
            if (!isFit || System.nanoTime() - start > BATCH_NANOS || Watchdog.isBatchOver()) {
                return isFit;
            }
        }
        return true;
    }

    /** Reports the run and undoes what it did. Says whether that worked. */
    private boolean finish() {
        Watchdog.endRun();
        blameStrayThreads();
        Meter.end();
        Meter.pauses = 0;
        boolean isRestored = stopStrayThreads();
        Meter.pauses = 1;
        run.report(reports, true);
        Meter.aborted = null;
        try {
            Statics.restore();
        } catch (VirtualMachineError exhausted) {
            isRestored = false;
        }
        Meter.pauses = 0;
        if (System.in != in || System.out != out || Locale.getDefault() != locale) {
            System.setIn(in);
            System.setOut(out);
            Locale.setDefault(locale);
        }
        return isRestored;
    }

    /** A thread that outlives its run would also outlive a test. */
    private void blameStrayThreads() {
        if (Meter.aborted != null || Thread.activeCount() <= threads) {
            return;
        }
        // One that has used up the run's steps meanwhile has been stopped.
        if (!haveThreadsSettled(false) || Meter.aborted != null) {
            Meter.effect = "leaves a thread running";
            Meter.abortSite = Meter.site;
            Meter.aborted = Meter.Ending.BLOCKED;
        }
    }

    /** Says whether that worked. */
    private boolean stopStrayThreads() {
        if (Thread.activeCount() <= threads) {
            return true;
        }
        boolean areIdle = haveThreadsSettled(true);
        threads = Thread.activeCount();
        return areIdle;
    }

    /** Whether the threads of the runs end soon, or wait as those of an idle pool do. */
    private static boolean haveThreadsSettled(boolean interrupts) {
        Thread[] all = new Thread[2 * MAX_IDLE_THREADS];
        int count = Thread.enumerate(all);
        boolean areIdle = count <= MAX_IDLE_THREADS;
        for (int i = 0; i < count && areIdle; i++) {
            areIdle = all[i] == Thread.currentThread() || settles(all[i], interrupts);
        }
        return areIdle;
    }

    private static boolean settles(Thread thread, boolean interrupts) {
        try {
            if (interrupts) {
                thread.interrupt();
            }
            for (int tries = 0; tries < 50; tries++) {
                thread.join(1);
                if (!thread.isAlive() || thread.getState() == Thread.State.WAITING) {
                    return true;
                }
            }
            return thread.isDaemon() && thread.getState() == Thread.State.TIMED_WAITING;
        } catch (InterruptedException stray) {
            return false;
        }
    }

    /** Reports a run that will not stop, and ends the JVM. */
    void abandon() {
        run.report(reports, false);
        link.send(reports.writeBoolean(true));
        Runtime.getRuntime().halt(0);
    }
}
