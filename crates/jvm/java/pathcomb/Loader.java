package pathcomb;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Gets classes from pathcomb, with their probes, and resources from the class path. */
final class Loader extends URLClassLoader {
    private static final int WANTS_CLASS = 0;

    private final Link link;
    private final Set<String> reset = ConcurrentHashMap.newKeySet();

    Loader(Link link, String[] paths) throws MalformedURLException {
        super(new URL[0], Loader.class.getClassLoader());
        this.link = link;
        for (String path : paths) {
            addURL(new File(path).toURI().toURL());
        }
    }

    /** Whether the state of the class, and of its instances that static fields lead to, is reset after each run. */
    boolean isReset(Class<?> type) {
        return type.getClassLoader() == this && reset.contains(type.getName());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Watchdog.allowLoading();
        Output request = new Output().writeByte(WANTS_CLASS).writeText(name);
        Input answer = null;
        try {
            answer = link.ask(request);
        } finally {
            // An exchange that a full stack or heap broke off leaves the link out of step.
            if (answer == null) {
                Runtime.getRuntime().halt(1);
            }
        }
        if (answer.isEmpty()) {
            throw new ClassNotFoundException(name);
        }
        Meter.reserve(answer.readInt());
        if (answer.readBoolean()) {
            reset.add(name);
        }
        byte[] bytes = answer.readBlob();
        return defineClass(name, bytes, 0, bytes.length);
    }
}
