package pathcomb;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** The main class of a JVM that compiles in memory, and so is quick from the second time on. It runs no user's code. */
final class Javac extends ForwardingJavaFileManager<StandardJavaFileManager> {
    private static final List<String> OPTIONS = Arrays.asList(
            "-proc:none", "-g", "-nowarn", "-Xlint:none", "-Xmaxerrs", "10000", "-XDshould-stop.ifError=FLOW");

    private final Map<String, ByteArrayOutputStream> classes = new TreeMap<>();

    private Javac(StandardJavaFileManager files) {
        super(files);
    }

    public static void main(String[] arguments) throws IOException {
        Link link = Link.open();
        try {
            JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
            Javac javac = new Javac(compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8));
            while (true) {
                link.send(javac.compile(compiler, link.receive()));
            }
        } catch (Throwable fault) {
            Link.fail(fault);
        }
    }

    /** Answers with the errors, each with its line if it is in the text, and the classes. */
    private Output compile(JavaCompiler compiler, Input request) throws IOException {
        List<File> classPath = new ArrayList<>();
        for (String path : request.readNames()) {
            classPath.add(new File(path));
        }
        fileManager.setLocation(StandardLocation.CLASS_PATH, classPath);
        fileManager.setLocation(StandardLocation.SOURCE_PATH, List.of());
        String text = request.readName();
        JavaFileObject source = new SimpleJavaFileObject(URI.create("memory:/Tests.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoresErrors) {
                return text;
            }
        };
        classes.clear();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        compiler.getTask(Writer.nullWriter(), this, diagnostics, OPTIONS, null, List.of(source)).call();
        Output answer = new Output();
        for (Diagnostic<? extends JavaFileObject> error : diagnostics.getDiagnostics()) {
            if (error.getKind() == Diagnostic.Kind.ERROR) {
                boolean isInText = error.getSource() == source;
                answer.writeBoolean(true).writeInt(isInText ? (int) error.getLineNumber() : 0);
                answer.writeText(isInText ? error.getMessage(Locale.ROOT) : error.toString());
            }
        }
        answer.writeBoolean(false).writeInt(classes.size());
        for (Map.Entry<String, ByteArrayOutputStream> entry : classes.entrySet()) {
            answer.writeText(entry.getKey()).writeBlob(entry.getValue().toByteArray(), entry.getValue().size());
        }
        return answer;
    }

    @Override
    public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject near) {
        return new SimpleJavaFileObject(URI.create("memory:/" + classes.size() + kind.extension), kind) {
            @Override
            public OutputStream openOutputStream() {
                classes.put(name, new ByteArrayOutputStream());
                return classes.get(name);
            }
        };
    }
}
