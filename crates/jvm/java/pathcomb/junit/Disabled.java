package pathcomb.junit;

/** Stands in for JUnit's annotation. */
public @interface Disabled {
    String value();
}
