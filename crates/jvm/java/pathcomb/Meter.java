package pathcomb;

import java.util.Arrays;

/** What every run counts: coverage, cost and the current site. */
final class Meter {
    /** How a run ended, in the order of the numbers in a report. */
    enum Ending { RETURNED, REJECTED, RAISED, STEPS, TIME, MEMORY, BLOCKED }

    /** Ends a run. Every later branch throws it again, so it cannot be swallowed. */
    static final class Abort extends Error {
        private static final long serialVersionUID = 1;

        Abort() {
            super(null, null, false, false);
        }
    }

    private static final Abort ABORT = new Abort();

    static long cost;
    /** The last statement of the file under test that started. */
    static int site;
    static int sabotage = -1;
    /** False in an invariant, whose coverage no test will have. */
    static boolean isCounting;
    /** Above zero while a class is initialised or the runtime looks at objects. Nothing counts then. */
    static volatile int pauses;
    /** Why the run was aborted, or null. */
    static volatile Ending aborted;
    static int abortSite;
    static String effect;
    /** How many points the run has covered. */
    static int touchedCount;

    /** Negative between runs, which stops what is left of their threads. */
    private static volatile long budget = -1;
    private static boolean countsPauses;
    private static byte[] counts = new byte[0];
    private static int[] touched = new int[0];
    /** By a loop's site: how often it turned in the last half of the budget. */
    private static int[] lateTurns;
    private static boolean hasLateTurns;

    private Meter() {}

    static void prepare(int listedSites) {
        lateTurns = new int[listedSites];
    }

    static synchronized void reserve(int sites) {
        if (counts.length < 2 * sites) {
            touched = Arrays.copyOf(touched, 4 * sites);
            counts = Arrays.copyOf(counts, 4 * sites);
        }
    }

    static void begin(long steps, boolean isLoading) {
        if (hasLateTurns) {
            Arrays.fill(lateTurns, 0);
        }
        hasLateTurns = false;
        countsPauses = isLoading;
        isCounting = true;
        cost = 0;
        site = -1;
        pauses = 0;
        aborted = null;
        budget = steps;
    }

    /** Lets the runtime call the user's code after the run, with so many steps. That covers nothing. */
    static void aside(long steps, Runnable work) {
        long spent = cost;
        int reached = site;
        isCounting = false;
        budget = cost + steps;
        work.run();
        cost = spent;
        site = reached;
        if (aborted != Ending.TIME) {
            aborted = null;
        }
    }

    static void end() {
        budget = -1;
    }

    static void hit(int point) {
        if (pauses > 0 && !countsPauses || !isCounting) {
            return;
        }
        byte count = counts[point];
        if (count == 0) {
            touch(point);
        } else if (count != -1) {
            counts[point] = (byte) (count + 1);
        }
    }

    private static synchronized void touch(int point) {
        if (counts[point] == 0 && touchedCount < touched.length) {
            touched[touchedCount++] = point;
            counts[point] = 1;
        }
    }

    static void spend(int amount) {
        if (pauses == 0 ? (cost += amount) > budget : aborted == Ending.TIME) {
            throw abort(Ending.STEPS, null);
        }
    }

    static void turn(int loop) {
        if (cost > budget / 2 && aborted == null) {
            lateTurns[loop]++;
            hasLateTurns = true;
        }
        spend(1);
    }

    static Abort abort(Ending ending, String what) {
        if (aborted == null && budget >= 0) {
            abortSite = ending == Ending.STEPS ? endlessLoop() : site;
            effect = what;
            aborted = ending;
            budget = -1;
        }
        return ABORT;
    }

    /** Of the loops that still turn, the outermost turns least. Without one, recursion is to blame. */
    private static int endlessLoop() {
        int found = -1;
        for (int loop = 0; hasLateTurns && loop < lateTurns.length; loop++) {
            if (lateTurns[loop] > 2 && (found < 0 || lateTurns[loop] < lateTurns[found])) {
                found = loop;
            }
        }
        return found < 0 ? site : found;
    }

    /** Writes the cost and the coverage, and forgets the coverage. */
    static synchronized void report(Output out) {
        out.writeLong(cost).writeInt(touchedCount);
        for (int i = 0; i < touchedCount; i++) {
            out.writeInt(touched[i]).writeByte(counts[touched[i]]);
            counts[touched[i]] = 0;
        }
        touchedCount = 0;
    }
}
