//! How tests make the JDK's types. Its makers are listed, since many of them open files, start threads or read the clock.

/// Each type with its makers, the plainest first. A maker is a member of that type's class or, before a dot, of another
/// class, with the start of its descriptor.
const MAKERS: &[(&str, &[&str])] = &[
    ("java/lang/Byte", &["valueOf(B)"]),
    ("java/lang/Short", &["valueOf(S)"]),
    ("java/lang/Character", &["valueOf(C)"]),
    ("java/lang/Long", &["valueOf(J)"]),
    ("java/lang/Float", &["valueOf(F)"]),
    ("java/lang/StringBuilder", &["<init>(Ljava/lang/String;)"]),
    ("java/lang/StringBuffer", &["<init>(Ljava/lang/String;)"]),
    ("java/lang/Appendable", &["java/lang/StringBuilder.<init>(Ljava/lang/String;)"]),
    ("java/lang/Readable", &["java/io/StringReader.<init>(Ljava/lang/String;)"]),
    ("java/lang/ClassLoader", &["getSystemClassLoader()"]),
    ("java/math/BigInteger", &["valueOf(J)"]),
    ("java/math/BigDecimal", &["valueOf(J)", "valueOf(JI)"]),
    ("java/math/MathContext", &["DECIMAL64", "UNLIMITED"]),
    ("java/io/Reader", &["java/io/StringReader.<init>(Ljava/lang/String;)"]),
    ("java/io/StringReader", &["<init>(Ljava/lang/String;)"]),
    ("java/io/BufferedReader", &["<init>(Ljava/io/Reader;)"]),
    ("java/io/LineNumberReader", &["<init>(Ljava/io/Reader;)"]),
    ("java/io/PushbackReader", &["<init>(Ljava/io/Reader;)"]),
    ("java/io/InputStreamReader", &["<init>(Ljava/io/InputStream;Ljava/nio/charset/Charset;)"]),
    ("java/io/StreamTokenizer", &["<init>(Ljava/io/Reader;)"]),
    ("java/io/Writer", &["java/io/StringWriter.<init>()"]),
    ("java/io/StringWriter", &["<init>()"]),
    ("java/io/BufferedWriter", &["<init>(Ljava/io/Writer;)"]),
    ("java/io/PrintWriter", &["<init>(Ljava/io/Writer;)"]),
    ("java/io/InputStream", &["java/io/ByteArrayInputStream.<init>([B)"]),
    ("java/io/ByteArrayInputStream", &["<init>([B)"]),
    ("java/io/BufferedInputStream", &["<init>(Ljava/io/InputStream;)"]),
    ("java/io/PushbackInputStream", &["<init>(Ljava/io/InputStream;)"]),
    ("java/io/DataInput", &["java/io/DataInputStream.<init>(Ljava/io/InputStream;)"]),
    ("java/io/DataInputStream", &["<init>(Ljava/io/InputStream;)"]),
    ("java/io/OutputStream", &["java/io/ByteArrayOutputStream.<init>()"]),
    ("java/io/ByteArrayOutputStream", &["<init>()"]),
    ("java/io/PrintStream", &["<init>(Ljava/io/OutputStream;)"]),
    ("java/io/DataOutput", &["java/io/DataOutputStream.<init>(Ljava/io/OutputStream;)"]),
    ("java/io/DataOutputStream", &["<init>(Ljava/io/OutputStream;)"]),
    ("java/io/ObjectOutputStream", &["<init>(Ljava/io/OutputStream;)"]),
    ("java/net/URI", &["create(Ljava/lang/String;)"]),
    ("java/nio/ByteBuffer", &["wrap([B)"]),
    ("java/nio/CharBuffer", &["wrap([C)"]),
    ("java/nio/ByteOrder", &["BIG_ENDIAN", "LITTLE_ENDIAN"]),
    (
        "java/nio/charset/Charset",
        &[
            "java/nio/charset/StandardCharsets.UTF_8",
            "java/nio/charset/StandardCharsets.ISO_8859_1",
            "java/nio/charset/StandardCharsets.UTF_16",
        ],
    ),
    ("java/sql/Date", &["<init>(J)"]),
    ("java/sql/Time", &["<init>(J)"]),
    ("java/sql/Timestamp", &["<init>(J)"]),
    ("java/text/ParsePosition", &["<init>(I)"]),
    ("java/text/FieldPosition", &["<init>(I)"]),
    ("java/text/NumberFormat", &["getInstance(Ljava/util/Locale;)"]),
    ("java/text/DateFormat", &["java/text/SimpleDateFormat.<init>(Ljava/lang/String;Ljava/util/Locale;)"]),
    ("java/text/SimpleDateFormat", &["<init>(Ljava/lang/String;Ljava/util/Locale;)"]),
    ("java/time/Clock", &["fixed(Ljava/time/Instant;Ljava/time/ZoneId;)"]),
    ("java/time/Duration", &["ofSeconds(J)", "ofMillis(J)"]),
    ("java/time/Instant", &["ofEpochSecond(J)", "ofEpochMilli(J)"]),
    ("java/time/LocalDate", &["ofEpochDay(J)", "of(ILjava/time/Month;I)"]),
    ("java/time/LocalDateTime", &["of(Ljava/time/LocalDate;Ljava/time/LocalTime;)"]),
    ("java/time/LocalTime", &["of(II)", "ofSecondOfDay(J)"]),
    ("java/time/MonthDay", &["from(Ljava/time/temporal/TemporalAccessor;)"]),
    ("java/time/OffsetDateTime", &["of(Ljava/time/LocalDateTime;Ljava/time/ZoneOffset;)"]),
    ("java/time/OffsetTime", &["of(Ljava/time/LocalTime;Ljava/time/ZoneOffset;)"]),
    ("java/time/Period", &["of(III)"]),
    ("java/time/Year", &["of(I)"]),
    ("java/time/YearMonth", &["of(ILjava/time/Month;)"]),
    ("java/time/ZoneId", &["java/time/ZoneOffset.UTC", "java/time/ZoneOffset.ofHours(I)"]),
    ("java/time/ZoneOffset", &["UTC", "ofHours(I)"]),
    ("java/time/ZonedDateTime", &["of(Ljava/time/LocalDateTime;Ljava/time/ZoneId;)"]),
    ("java/time/format/DateTimeFormatter", &["ISO_LOCAL_DATE", "ISO_LOCAL_DATE_TIME"]),
    ("java/time/temporal/Temporal", &["java/time/LocalDate.ofEpochDay(J)"]),
    ("java/time/temporal/TemporalAccessor", &["java/time/LocalDate.ofEpochDay(J)"]),
    ("java/time/temporal/TemporalAmount", &["java/time/Duration.ofSeconds(J)", "java/time/Period.ofDays(I)"]),
    (
        "java/time/temporal/TemporalUnit",
        &["java/time/temporal/ChronoUnit.DAYS", "java/time/temporal/ChronoUnit.SECONDS"],
    ),
    ("java/util/BitSet", &["valueOf([B)"]),
    (
        "java/util/Calendar",
        &["java/util/GregorianCalendar.<init>(III)", "java/util/GregorianCalendar.<init>(IIIIII)"],
    ),
    ("java/util/GregorianCalendar", &["<init>(III)", "<init>(IIIIII)"]),
    ("java/util/Comparator", &["naturalOrder()", "reverseOrder()"]),
    ("java/util/Currency", &["getInstance(Ljava/util/Locale;)"]),
    ("java/util/Date", &["<init>(J)"]),
    ("java/util/EnumMap", &["<init>(Ljava/lang/Class;)", "<init>(Ljava/util/Map;)"]),
    ("java/util/EnumSet", &["of(Ljava/lang/Enum;)", "noneOf(Ljava/lang/Class;)", "allOf(Ljava/lang/Class;)"]),
    ("java/util/Enumeration", &["java/util/Collections.enumeration(Ljava/util/Collection;)"]),
    ("java/util/Iterator", &["java/util/List.iterator()"]),
    ("java/util/ListIterator", &["java/util/List.listIterator()"]),
    ("java/util/Locale", &["US", "GERMANY", "ROOT", "JAPAN"]),
    ("java/util/Map$Entry", &["java/util/Map.entry(Ljava/lang/Object;Ljava/lang/Object;)"]),
    ("java/util/Optional", &["of(Ljava/lang/Object;)", "empty()"]),
    ("java/util/OptionalDouble", &["of(D)", "empty()"]),
    ("java/util/OptionalInt", &["of(I)", "empty()"]),
    ("java/util/OptionalLong", &["of(J)", "empty()"]),
    ("java/util/Random", &["<init>(J)"]),
    ("java/util/Scanner", &["<init>(Ljava/lang/String;)"]),
    ("java/util/Spliterator", &["java/util/List.spliterator()"]),
    ("java/util/SplittableRandom", &["<init>(J)"]),
    ("java/util/StringJoiner", &["<init>(Ljava/lang/CharSequence;)"]),
    ("java/util/StringTokenizer", &["<init>(Ljava/lang/String;)"]),
    ("java/util/TimeZone", &["getTimeZone(Ljava/time/ZoneId;)", "getTimeZone(Ljava/lang/String;)"]),
    ("java/util/UUID", &["<init>(JJ)"]),
    ("java/util/concurrent/CompletableFuture", &["completedFuture(Ljava/lang/Object;)"]),
    (
        "java/util/concurrent/CompletionStage",
        &["java/util/concurrent/CompletableFuture.completedFuture(Ljava/lang/Object;)"],
    ),
    (
        "java/util/concurrent/Future",
        &["java/util/concurrent/CompletableFuture.completedFuture(Ljava/lang/Object;)"],
    ),
    ("java/util/concurrent/atomic/AtomicBoolean", &["<init>(Z)"]),
    ("java/util/concurrent/atomic/AtomicInteger", &["<init>(I)"]),
    ("java/util/concurrent/atomic/AtomicLong", &["<init>(J)"]),
    ("java/util/concurrent/atomic/AtomicReference", &["<init>(Ljava/lang/Object;)"]),
    ("java/util/concurrent/locks/Lock", &["java/util/concurrent/locks/ReentrantLock.<init>()"]),
    ("java/util/logging/Level", &["INFO", "SEVERE", "FINE"]),
    ("java/util/logging/Logger", &["getAnonymousLogger()"]),
    ("java/util/random/RandomGenerator", &["java/util/Random.<init>(J)"]),
    ("java/util/regex/Matcher", &["java/util/regex/Pattern.matcher(Ljava/lang/CharSequence;)"]),
    ("java/util/regex/Pattern", &["compile(Ljava/lang/String;)"]),
    ("java/util/stream/DoubleStream", &["java/util/Arrays.stream([D)"]),
    ("java/util/stream/IntStream", &["java/util/Arrays.stream([I)"]),
    ("java/util/stream/LongStream", &["java/util/Arrays.stream([J)"]),
    ("java/util/stream/Stream", &["java/util/Collection.stream()"]),
    ("java/awt/Color", &["<init>(I)"]),
    ("java/awt/Dimension", &["<init>(II)"]),
    ("java/awt/Point", &["<init>(II)"]),
    ("java/awt/Rectangle", &["<init>(IIII)"]),
    ("java/awt/geom/Point2D", &["java/awt/geom/Point2D$Double.<init>(DD)"]),
    ("java/awt/geom/Rectangle2D", &["java/awt/geom/Rectangle2D$Double.<init>(DDDD)"]),
    ("javax/xml/namespace/QName", &["<init>(Ljava/lang/String;)"]),
];

pub const THROWABLE_MAKERS: &[&str] = &["<init>(Ljava/lang/String;)", "<init>()"];

/// A container is the first of these that fits.
pub const COLLECTIONS: [&str; 14] = [
    "java/util/ArrayList",
    "java/util/LinkedHashSet",
    "java/util/ArrayDeque",
    "java/util/TreeSet",
    "java/util/LinkedList",
    "java/util/Vector",
    "java/util/Stack",
    "java/util/PriorityQueue",
    "java/util/concurrent/LinkedBlockingQueue",
    "java/util/concurrent/LinkedBlockingDeque",
    "java/util/concurrent/ConcurrentLinkedQueue",
    "java/util/concurrent/ConcurrentLinkedDeque",
    "java/util/concurrent/CopyOnWriteArrayList",
    "java/util/concurrent/CopyOnWriteArraySet",
];

pub const MAPS: [&str; 7] = [
    "java/util/LinkedHashMap",
    "java/util/TreeMap",
    "java/util/Hashtable",
    "java/util/Properties",
    "java/util/IdentityHashMap",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/ConcurrentSkipListMap",
];

/// Of the methods that a class inherits from the JDK, these prepare its instances.
pub const CHANGERS: [&str; 6] = ["add", "put", "push", "offer", "remove", "clear"];

/// Interfaces that the JDK's own code expects only its own classes to implement.
pub const CLOSED_INTERFACES: [&str; 3] =
    ["java/nio/file/Path", "java/lang/reflect/Type", "java/lang/annotation/Annotation"];

pub fn makers(class: &str) -> Option<&'static [&'static str]> {
    MAKERS.iter().find(|(made, _)| *made == class).map(|(_, makers)| *makers)
}

/// The class, the name and the start of the descriptor in an entry of the table.
pub fn parts<'t>(made: &'t str, maker: &'t str) -> (&'t str, &'t str, &'t str) {
    let (class, member) = maker.split_once('.').unwrap_or((made, maker));
    let (name, descriptor) = member.split_at(member.find('(').unwrap_or(member.len()));
    (class, name, descriptor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Image, Jdk};

    #[test]
    fn the_jdk_has_every_maker() {
        let image = Image::of(&Jdk::find(None).unwrap()).unwrap();
        for (made, makers) in MAKERS {
            for (class, name, descriptor) in makers.iter().map(|maker| parts(made, maker)) {
                let file = image.load(class).expect(class);
                let mut members = file.methods.iter().chain(&file.fields).map(|it| &it.member);
                assert!(
                    members.any(|it| &*it.name == name && it.descriptor.starts_with(descriptor)),
                    "{class}.{name}"
                );
            }
        }
    }
}
