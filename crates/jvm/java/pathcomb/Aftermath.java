package pathcomb;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** Which of a script's values show what its last call has left behind. */
final class Aftermath {
    /** Keeps the start of what is written to it. */
    static final class Printed extends ByteArrayOutputStream {
        private final int most;

        Printed(int most) {
            this.most = most;
        }

        @Override
        public synchronized void write(int unit) {
            write(new byte[] {(byte) unit}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int start, int length) {
            super.write(bytes, start, Math.min(length, Math.max(0, most - count)));
        }
    }

    static final int MAX_PRINTED = 20_000;

    /** The first statement of the last call. */
    final int start;
    private final int result;
    private final int[] roots;
    private final String owner;

    Aftermath(Input request) {
        start = request.readInt();
        result = request.readInt();
        roots = new int[request.readInt()];
        for (int i = 0; i < roots.length; i++) {
            roots[i] = request.readInt();
        }
        owner = request.readName();
    }

    void write(Object[] values, boolean hasReturned, Printed printed, Look look, Output out) {
        out.writeText(printed.toString(StandardCharsets.UTF_8)).writeInt(roots.length);
        look.deep(hasReturned ? values[result] : null, out);
        for (int root : roots) {
            look.deep(values[root], out);
        }
        look.statics(owner, out);
    }
}
