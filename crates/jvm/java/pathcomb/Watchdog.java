package pathcomb;

import pathcomb.Meter.Ending;

/** Ends a run that waits, or spends its time where there are no probes. */
final class Watchdog {
    private static final long MILLISECOND = 1_000_000;
    private static final long PERIOD_MILLIS = 50;
    /** A call that breaks a rule often waits for ever, as a second {@code acquire} does. */
    private static final long WATCHING_PERIOD_MILLIS = 5;
    private static final long LOADING = 10_000 * MILLISECOND;
    /** How long an aborted run may take to unwind. */
    private static final long GRACE = 200 * MILLISECOND;

    private static volatile boolean isWatching;
    private static volatile long runEnd;
    private static volatile long batchEnd;

    private Watchdog() {}

    static void beginBatch(long millis) {
        batchEnd = System.nanoTime() + millis * MILLISECOND;
    }

    static boolean isBatchOver() {
        return System.nanoTime() - batchEnd > 0;
    }

    static synchronized void beginRun(long millis) {
        runEnd = System.nanoTime() + millis * MILLISECOND;
        isWatching = true;
    }

    /** Gives the run more time, as it is loading or initialising a class. */
    static void allowLoading() {
        runEnd = System.nanoTime() + LOADING;
    }

    static synchronized void endRun() {
        isWatching = false;
        Thread.interrupted();
    }

    /** Watches the thread for as long as it lives. */
    static void watch(Thread runner, Tracer tracer, Link link) throws InterruptedException {
        while (runner.isAlive()) {
            Thread.sleep(Watcher.isUsed ? WATCHING_PERIOD_MILLIS : PERIOD_MILLIS);
            synchronized (Watchdog.class) {
                long now = System.nanoTime();
                Thread.State state = runner.getState();
                boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
                if (isWatching && waits && Watcher.hasEnded(link)) {
                    Meter.abort(Ending.REJECTED, null);
                    runEnd = now - 1;
                }
                long late = Math.max(now - runEnd, now - batchEnd);
                if (isWatching && late > 0) {
                    Meter.abort(Ending.TIME, null);
                    runner.interrupt();
                    if (late > GRACE) {
                        tracer.abandon();
                    }
                }
            }
        }
    }
}
