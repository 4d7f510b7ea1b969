package pathcomb;

import java.lang.StackWalker.Option;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Records the calls that interface rules watch. pathcomb's monitors judge them. */
final class Watcher {
    /** The place of a call that the script makes. */
    static final int GENERATED = -1;

    private static final int WANTS_VERDICT = 3;
    private static final String CONSTRUCTOR = "<init>";
    /** Later calls go unwatched. */
    private static final int MAX_BYTES = 2 << 20;

    private static final class Rule {
        int number;
        boolean isOnReturn;
        final List<Class<?>> subjects = new ArrayList<>();
        /** By the name of a method with its descriptor, or else with its number of parameters, or else alone. */
        final Map<String, Reading[]> readings = new HashMap<>();

        /** The subject that a class belongs to, or null. */
        Class<?> subjectOf(Class<?> type) {
            for (Class<?> subject : subjects) {
                if (subject.isAssignableFrom(type)) {
                    return subject;
                }
            }
            return null;
        }
    }

    /** A method as a call names it. */
    private static final class Callee {
        /** Only for a static method or a constructor. */
        Class<?> owner;
        String name;
        /** For each rule. Null where it has no event. */
        Reading[][] readings;
    }

    private static final class Call {
        Callee callee;
        /** The subject's class for a static method, and null for a constructor that has yet to return. */
        Object receiver;
        Object[] arguments;
        int place;
        int serial;
        Thread thread;
        final List<Rule> rules = new ArrayList<>();
    }

    /** Whether there are rules. */
    static boolean isUsed;

    private static final List<Rule> RULES = new ArrayList<>();
    private static final Map<String, Callee> CALLEES = new HashMap<>();
    private static final List<Call> UNDER_WAY = new ArrayList<>();
    private static final Map<Object, Integer> NUMBERS = new IdentityHashMap<>();
    private static final Set<Object> GIVEN = Collections.newSetFromMap(new IdentityHashMap<>());
    private static final Output OUT = new Output();
    private static ClassLoader loader;
    /** How many bytes hold whole records. */
    private static volatile int size;
    private static int judgedSize;
    private static volatile boolean isOn;
    private static int generatedCall;
    private static int serials;
    private static int returnPlace;
    private static int returnSite;

    private Watcher() {}

    static void prepare(Input request, ClassLoader classes) {
        loader = classes;
        for (int left = request.readInt(); left > 0; left--) {
            Rule rule = new Rule();
            rule.number = request.readInt();
            rule.isOnReturn = request.readBoolean();
            for (String name : request.readNames()) {
                Class<?> subject = named(name);
                if (subject != null) {
                    rule.subjects.add(subject);
                }
            }
            for (int methods = request.readInt(); methods > 0; methods--) {
                String key = request.readName();
                Reading[] readings = new Reading[request.readInt()];
                for (int i = 0; i < readings.length; i++) {
                    readings[i] = new Reading(request);
                }
                rule.readings.putIfAbsent(key, readings);
            }
            RULES.add(rule);
        }
        isUsed = !RULES.isEmpty();
    }

    /** Null if it cannot be loaded, and so has no calls. */
    private static Class<?> named(String name) {
        try {
            return Class.forName(name.replace('/', '.'), false, loader);
        } catch (ClassNotFoundException | LinkageError missing) {
            return null;
        }
    }

    static synchronized void begin() {
        UNDER_WAY.clear();
        NUMBERS.clear();
        GIVEN.clear();
        OUT.size = 0;
        size = 0;
        judgedSize = 0;
        generatedCall = 0;
        isOn = isUsed;
    }

    /** Notes one of the script's values, and how many of its calls have returned. */
    static synchronized void give(Object value, int calls) {
        GIVEN.add(value);
        generatedCall = calls;
    }

    /**
     * Gives what {@link #returned} needs, or null if no rule watches the call.
     *
     * @param key the class, the name and the descriptor, with spaces between. With a receiver the class is left out
     */
    static Object calling(Object receiver, Object[] arguments, String key, int place) {
        boolean isOpen = isOn && Meter.pauses == 0 && Meter.isCounting && Meter.aborted == null && size < MAX_BYTES;
        return isOpen ? start(receiver, arguments, key, place) : null;
    }

    private static synchronized Call start(Object receiver, Object[] arguments, String key, int place) {
        Callee callee = callee(key, arguments.length);
        Class<?> type = receiver == null ? callee.owner : receiver.getClass();
        Call call = null;
        for (int i = 0; i < RULES.size() && type != null; i++) {
            Rule rule = RULES.get(i);
            Class<?> subject = callee.readings[i] == null ? null : rule.subjectOf(type);
            Object object = receiver != null || callee.name.equals(CONSTRUCTOR) ? receiver : subject;
            if (subject != null && !isOwnBusiness(rule, object)) {
                call = call == null ? new Call() : call;
                call.receiver = object;
                call.rules.add(rule);
            }
        }
        if (call == null) {
            return null;
        }
        call.callee = callee;
        call.arguments = arguments;
        call.place = place;
        call.serial = serials++;
        call.thread = Thread.currentThread();
        if (place == GENERATED && call.receiver != null) {
            GIVEN.add(call.receiver);
        }
        UNDER_WAY.add(call);
        returnPlace = -1;
        for (Rule rule : call.rules) {
            record(call, rule, false, null);
        }
        return call;
    }

    private static Callee callee(String key, int arity) {
        Callee callee = CALLEES.get(key);
        if (callee == null) {
            String[] parts = key.split(" ", 3);
            callee = new Callee();
            callee.owner = parts[0].isEmpty() ? null : named(parts[0]);
            callee.name = parts[1];
            callee.readings = new Reading[RULES.size()][];
            for (int i = 0; i < RULES.size(); i++) {
                Map<String, Reading[]> known = RULES.get(i).readings;
                Reading[] similar = known.getOrDefault(parts[1] + " " + arity, known.get(parts[1]));
                callee.readings[i] = known.getOrDefault(parts[1] + parts[2], similar);
            }
            CALLEES.put(key, callee);
        }
        return callee;
    }

    /** Whether a call that has an event for the rule is under way on the object, or is still constructing it. */
    private static boolean isOwnBusiness(Rule rule, Object object) {
        for (int i = UNDER_WAY.size() - 1; i >= 0 && object != null; i--) {
            Call call = UNDER_WAY.get(i);
            boolean isOnIt = call.receiver == null
                    ? call.callee.owner == object.getClass() && !NUMBERS.containsKey(object)
                    : call.receiver == object;
            if (isOnIt && call.thread == Thread.currentThread() && call.rules.contains(rule)) {
                if (call.place == GENERATED || isOnStack(call.callee.name, object)) {
                    return true;
                }
                UNDER_WAY.remove(i);
            }
        }
        return false;
    }

    /** No probe says when a call has thrown. */
    private static boolean isOnStack(String method, Object receiver) {
        Class<?> type = receiver instanceof Class ? (Class<?>) receiver : receiver.getClass();
        return StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.SHOW_HIDDEN_FRAMES))
                .walk(frames -> frames.anyMatch(frame ->
                        frame.getMethodName().equals(method) && frame.getDeclaringClass().isAssignableFrom(type)));
    }

    /** A method that may be a subject's is about to return. */
    static void returning(int place) {
        returnPlace = place;
        returnSite = Meter.site;
    }

    static void returned(Object result, Object token) {
        if (token != null) {
            finish((Call) token, result);
        }
    }

    private static synchronized void finish(Call call, Object result) {
        UNDER_WAY.removeIf(other -> other.thread == call.thread && other.serial - call.serial >= 0);
        boolean constructs = call.receiver == null;
        call.receiver = constructs ? result : call.receiver;
        for (Rule rule : call.rules) {
            if (rule.isOnReturn && isOn && Meter.aborted == null) {
                record(call, rule, true, constructs ? null : result);
            }
        }
    }

    private static void record(Call call, Rule rule, boolean isAfter, Object result) {
        // A constructor has no old values, so an invariant that needs some is not asked.
        if (call.receiver == null) {
            return;
        }
        NUMBERS.putIfAbsent(call.receiver, NUMBERS.size());
        OUT.size = size;
        OUT.writeBoolean(isAfter).writeInt(Log.position()).writeText(call.callee.name).writeInt(call.serial);
        OUT.writeInt(rule.number).writeInt(NUMBERS.get(call.receiver)).writeBoolean(GIVEN.contains(call.receiver));
        OUT.writeInt(call.place).writeInt(isAfter ? returnPlace : -1).writeInt(returnSite).writeInt(Meter.site);
        Reading[] readings = call.callee.readings[RULES.indexOf(rule)];
        OUT.writeInt(generatedCall).writeInt(Meter.touchedCount).writeInt(readings.length);
        // The size of a user's collection is no part of the run.
        Meter.pauses++;
        try {
            for (Reading reading : readings) {
                if (!rule.isOnReturn || reading.isOld != isAfter) {
                    reading.write(call.receiver, call.arguments, result, OUT);
                } else {
                    OUT.writeBoolean(false);
                }
            }
        } finally {
            Meter.pauses--;
        }
        size = OUT.size;
    }

    /** Asks whether the calls so far have ended the run. It is for a run that waits, perhaps because they have. */
    static boolean hasEnded(Link link) {
        int recorded = size;
        if (!isOn || recorded == judgedSize) {
            return false;
        }
        judgedSize = recorded;
        return link.ask(new Output().writeByte(WANTS_VERDICT).writeBlob(OUT.bytes, recorded)).readBoolean();
    }

    static void report(Output out) {
        isOn = false;
        int recorded = size;
        out.writeBlob(OUT.bytes, recorded);
    }
}
