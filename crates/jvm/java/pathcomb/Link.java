package pathcomb;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;

/** The socket to pathcomb, which is the JVM's standard input. The JVM ends when it is closed. */
final class Link {
    private final DataInputStream in =
            new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in), 1 << 16));
    private final OutputStream out = new FileOutputStream(FileDescriptor.in);

    private Link() {}

    /** Takes the standard streams away from the user's code, and says that the JVM has started. */
    static Link open() throws IOException {
        Link link = new Link();
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        // The native library of channels tries sockets out as it loads, which must not be blamed on a run.
        FileChannel.open(Paths.get("/dev/null")).close();
        link.send(new Output());
        return link;
    }

    synchronized void send(Output message) {
        try {
            byte[] frame = new byte[4 + message.size];
            for (int i = 0; i < 4; i++) {
                frame[i] = (byte) (message.size >> 8 * i);
            }
            System.arraycopy(message.bytes, 0, frame, 4, message.size);
            out.write(frame);
        } catch (IOException closed) {
            Runtime.getRuntime().halt(0);
        }
    }

    synchronized Input receive() {
        try {
            byte[] frame = new byte[Integer.reverseBytes(in.readInt())];
            in.readFully(frame);
            return new Input(frame);
        } catch (IOException closed) {
            Runtime.getRuntime().halt(0);
            throw new IllegalStateException(closed);
        }
    }

    /** Sends a message and waits for the next, with no other thread in between. */
    synchronized Input ask(Output message) {
        send(message);
        return receive();
    }

    /** Ends the JVM for a fault of our own, which pathcomb will show. */
    static void fail(Throwable fault) {
        fault.printStackTrace(new PrintStream(new FileOutputStream(FileDescriptor.err), true));
        Runtime.getRuntime().halt(70);
    }
}
