package pathcomb;

/** A case as straight-line Java. The constants are in the order of their numbers in a message. */
final class Script {
    enum Purpose { INPUT, PART_OF_CALL, CALL, REQUIREMENT }

    enum Form { NULL, SCALAR, TEXT, CLASS, ARRAY, COLLECTION, MAP, STAND_IN, APPLY, SUPPLY }

    enum Action { CONSTRUCT, CALL_STATIC, CALL, GET_STATIC, GET, PUT_STATIC, PUT }

    static final class Statement {
        Purpose purpose;
        Form form;
        /** The indices of earlier statements. */
        int[] operands;
        /** Of a scalar or a text. */
        Object value;
        /** A descriptor, the name of a class, or a member as its class, name and descriptor with spaces between. */
        String name;
        Action action;
        /** The methods of a stand-in. */
        String[] members;
    }

    private static final Purpose[] PURPOSES = Purpose.values();
    private static final Form[] FORMS = Form.values();
    private static final Action[] ACTIONS = Action.values();

    final Statement[] statements;

    private Script(Statement[] statements) {
        this.statements = statements;
    }

    static Script read(Input in) {
        Statement[] statements = new Statement[in.readInt()];
        for (int i = 0; i < statements.length; i++) {
            statements[i] = readStatement(in);
        }
        return new Script(statements);
    }

    private static Statement readStatement(Input in) {
        Statement statement = new Statement();
        statement.purpose = PURPOSES[in.readByte()];
        statement.operands = new int[in.readInt()];
        for (int i = 0; i < statement.operands.length; i++) {
            statement.operands[i] = in.readInt();
        }
        Form form = FORMS[in.readByte()];
        statement.form = form;
        if (form == Form.SCALAR) {
            statement.value = box((char) in.readByte(), in.readLong());
        } else if (form == Form.TEXT) {
            statement.value = in.readText();
        } else if (form != Form.NULL && form != Form.SUPPLY) {
            statement.action = form == Form.APPLY ? ACTIONS[in.readByte()] : null;
            statement.name = in.readName();
        }
        if (form == Form.STAND_IN) {
            statement.members = new String[statement.operands.length];
            for (int i = 0; i < statement.members.length; i++) {
                statement.members[i] = in.readName();
            }
        }
        return statement;
    }

    /** The value of a primitive type, given by its letter, that has these bits. */
    static Object box(char letter, long bits) {
        switch (letter) {
            case 'Z': return bits != 0;
            case 'B': return (byte) bits;
            case 'C': return (char) bits;
            case 'S': return (short) bits;
            case 'I': return (int) bits;
            case 'J': return bits;
            case 'F': return Float.intBitsToFloat((int) bits);
            default: return Double.longBitsToDouble(bits);
        }
    }
}
