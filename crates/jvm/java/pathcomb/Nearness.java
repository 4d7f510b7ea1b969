package pathcomb;

import java.util.ArrayList;
import java.util.List;

/** How near one comparison came to equality, which steers the mutator. */
final class Nearness {
    private static final int JUST_BELOW = 1;
    private static final int EQUAL = 2;
    private static final int JUST_ABOVE = 4;
    private static final int WHOLE = 1;
    private static final int REAL = 2;
    private static final int TEXT = 3;
    private static final int MAX_TEXT = 256;

    private static final List<Nearness> NOTED = new ArrayList<>();
    private static Nearness[] bySite;

    private final int site;
    private int boundaries;
    /** Zero until unequal operands have been seen. */
    private int kind;
    private double distance;
    private long left;
    private long right;
    private String leftText;
    private String rightText;

    private Nearness(int site) {
        this.site = site;
    }

    static void prepare(int listedSites) {
        bySite = new Nearness[listedSites];
    }

    private static Nearness at(int site) {
        Nearness known = bySite[site];
        return known != null ? known : add(site);
    }

    private static synchronized Nearness add(int site) {
        Nearness added = new Nearness(site);
        if (Meter.pauses == 0 && bySite[site] == null) {
            bySite[site] = added;
            NOTED.add(added);
        }
        return added;
    }

    static void wholes(int site, long left, long right) {
        Nearness record = at(site);
        record.boundaries |= left < right && left + 1 == right ? JUST_BELOW : 0;
        record.boundaries |= left > right && left - 1 == right ? JUST_ABOVE : 0;
        record.note(WHOLE, left == right, Math.abs((double) left - right), left, right);
    }

    static void reals(int site, double left, double right) {
        long leftBits = Double.doubleToLongBits(left);
        at(site).note(REAL, left == right, Math.abs(left - right), leftBits, Double.doubleToLongBits(right));
    }

    static void texts(int site, String left, String right) {
        if (left.length() > MAX_TEXT || right.length() > MAX_TEXT) {
            return;
        }
        int differences = Math.abs(left.length() - right.length());
        for (int i = Math.min(left.length(), right.length()) - 1; i >= 0; i--) {
            differences += left.charAt(i) == right.charAt(i) ? 0 : 1;
        }
        Nearness record = at(site);
        if (record.note(TEXT, differences == 0, differences, 0, 0)) {
            record.leftText = left;
            record.rightText = right;
        }
    }

    /** Whether these are the nearest unequal operands so far. */
    private boolean note(int operands, boolean isEqual, double gap, long first, long second) {
        boundaries |= isEqual ? EQUAL : 0;
        if (isEqual || kind != 0 && !(gap < distance)) {
            return false;
        }
        kind = operands;
        distance = gap < Double.MAX_VALUE ? gap : Double.MAX_VALUE;
        left = first;
        right = second;
        return true;
    }

    /** Writes what has been noted, and forgets it. */
    static synchronized void report(Output out) {
        out.writeInt(NOTED.size());
        for (Nearness record : NOTED) {
            int kind = record.kind == TEXT && record.rightText == null ? 0 : record.kind;
            out.writeInt(record.site).writeByte(record.boundaries).writeByte(kind);
            if (kind == TEXT) {
                out.writeText(record.leftText).writeText(record.rightText);
            } else if (kind != 0) {
                out.writeLong(record.left).writeLong(record.right);
            }
            bySite[record.site] = null;
        }
        NOTED.clear();
    }
}
