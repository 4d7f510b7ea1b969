package pathcomb;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;

/** The user's classes, loaded afresh, in one of the surroundings in which a test may find itself. */
final class Stage extends URLClassLoader {
    private static final long HOUR = 3_600_000;
    /** The first of each is the user's own. */
    private static final Locale[] LOCALES = {Locale.getDefault(), Locale.GERMANY, Locale.JAPAN};
    private static final String[] ZONES = {TimeZone.getDefault().getID(), "Asia/Kathmandu", "America/St_Johns"};
    private static final long[] CLOCK_SHIFTS = {0, 99_991 * HOUR + 1_391_500, 12_347 * HOUR + 2_477_250};

    /** Whether a class that was loaded can draw random numbers. */
    volatile boolean hasChance;

    private final int variant;
    private final Map<String, byte[]> compiled = new HashMap<>();
    private final List<String> loaded = new ArrayList<>();
    private final Properties properties;

    Stage(Input request) throws IOException {
        super(new URL[0], Stage.class.getClassLoader());
        for (String path : request.readNames()) {
            addURL(new File(path).toURI().toURL());
        }
        for (int left = request.readInt(); left > 0; left--) {
            compiled.put(request.readName(), request.readBlob());
        }
        variant = request.readByte();
        clearAssertionStatus();
        setDefaultAssertionStatus(variant != 1);
        Thread.currentThread().setContextClassLoader(this);
        ShiftedClock.shift = CLOCK_SHIFTS[variant];
        System.setProperty("user.timezone", ZONES[variant]);
        properties = (Properties) System.getProperties().clone();
        restoreSettings();
    }

    /** Undoes changes to the settings of the whole JVM, and says whether there were any. */
    boolean restoreSettings() {
        boolean isChanged = !Locale.getDefault().equals(LOCALES[variant])
                || !TimeZone.getDefault().getID().equals(ZONES[variant]);
        // The JDK adds some properties of its own when they are first needed.
        for (Map.Entry<Object, Object> entry : System.getProperties().entrySet()) {
            String key = entry.getKey().toString();
            boolean isLazy = key.startsWith("sun.") || key.startsWith("jdk.") || key.startsWith("java.");
            isChanged |= !isLazy && !entry.getValue().equals(properties.get(key));
        }
        if (isChanged) {
            Locale.setDefault(LOCALES[variant]);
            TimeZone.setDefault(TimeZone.getTimeZone(ZONES[variant]));
            System.setProperties((Properties) properties.clone());
        }
        return isChanged;
    }

    /** Writes the names of the classes that have been loaded. */
    synchronized void list(Output answer) {
        answer.writeInt(loaded.size());
        for (String name : loaded) {
            answer.writeText(name);
        }
    }

    @Override
    protected synchronized Class<?> findClass(String name) throws ClassNotFoundException {
        loaded.add(name);
        if (variant == 0 && compiled.isEmpty()) {
            return super.findClass(name);
        }
        byte[] bytes = compiled.containsKey(name) ? compiled.get(name) : read(name);
        if (variant != 0) {
            ClockPatch patch = new ClockPatch(bytes);
            hasChance |= patch.namesChance();
            bytes = patch.apply();
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    private byte[] read(String name) throws ClassNotFoundException {
        URL url = findResource(name.replace('.', '/') + ".class");
        if (url == null) {
            throw new ClassNotFoundException(name);
        }
        try (InputStream stream = url.openStream()) {
            return stream.readAllBytes();
        } catch (IOException unreadable) {
            throw new ClassNotFoundException(name, unreadable);
        }
    }
}
