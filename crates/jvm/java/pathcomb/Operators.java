package pathcomb;

/** The operators that can be sabotaged, numbered as the rewriter's {@code Operator}. */
final class Operators {
    private static final int ADD = 0;
    private static final int SUB = 1;
    private static final int MUL = 2;
    private static final int DIV = 3;
    private static final int REM = 4;
    private static final int SHL = 5;
    private static final int SHR = 6;
    private static final int AND = 8;
    private static final int OR = 9;
    private static final int[] NEIGHBOURS = {SUB, ADD, DIV, MUL, MUL, SHR, SHL, SHL, OR, AND};

    private Operators() {}

    /** Counts a site, and gives the operator to apply there. */
    static int at(int code) {
        int site = code >>> 4;
        Meter.hit(site << 1 | 1);
        return site == Meter.sabotage && Meter.pauses == 0 ? NEIGHBOURS[code & 15] : code & 15;
    }

    static int apply(int operator, int left, int right) {
        return (int) apply(operator, (long) left, operator == SHL || operator == SHR ? right & 31L : right);
    }

    static long apply(int operator, long left, long right) {
        switch (operator) {
            case ADD: return left + right;
            case SUB: return left - right;
            case MUL: return left * right;
            case DIV: return left / right;
            case REM: return left % right;
            case SHL: return left << right;
            case SHR: return left >> right;
            case AND: return left & right;
            default: return left | right;
        }
    }

    static double apply(int operator, double left, double right) {
        switch (operator) {
            case ADD: return left + right;
            case SUB: return left - right;
            case MUL: return left * right;
            case DIV: return left / right;
            default: return left % right;
        }
    }
}
