/* The helpers of reproducers and tests. Each starts at a line that names it, and a file gets those that it mentions.
 * A name with a dollar sign loses that, and changes if the user's code has it. A line that ends in a question mark and
 * a name is kept only where that helper is in use. */

/*: copy_of */
/* A copy on the heap, with no byte to spare. */
static void *$copy_of(const void *bytes, size_t size) {
    void *copy = malloc(size);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

/*: stream_of */
/* A temporary file that holds these bytes. */
static FILE *$stream_of(const void *bytes, size_t size) {
    extern int mkstemp(char *), unlinkat(int, const char *, int);
    extern FILE *fdopen(int, const char *);
    char path[4096];
    FILE *file;
    sprintf(path, "%.4000s/test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    file = fdopen(mkstemp(path), "w+");
    if (!file || unlinkat(0, path, 0) != 0 || fwrite(bytes, 1, size, file) != size) {
        perror(path);
        _exit(2);
    }
    rewind(file);
    return file;
}

/*: descriptor_of */
static int $descriptor_of(FILE *file) {
    extern int fileno(FILE *);
    return fileno(file);
}

/*: given_stdin */
static void $given_stdin(const char *bytes, size_t size) {
    dup2($descriptor_of($stream_of(bytes, size)), 0);
}

/*: given_variable */
/* Sets a variable of the environment, or removes it. */
static void $given_variable(const char *name, const char *value) {
    extern int setenv(const char *, const char *, int), unsetenv(const char *);
    if (value) setenv(name, value, 1);
    else unsetenv(name);
}

/*: given_files */
static struct { char name[4096], path[32]; } $given_files[64];

/*: given_file_count */
static int $given_file_count;

/*: given_file */
/* Lets a temporary file stand in for the one of this name. Without bytes, that one is missing. */
static const char *$given_file(const char *name, const char *bytes, size_t size) {
    char *path = $given_files[$given_file_count % 64].path;
    sprintf($given_files[$given_file_count++ % 64].name, "%.4095s", name);
    path[0] = '\0';
    if (bytes) sprintf(path, "/dev/fd/%d", $descriptor_of($stream_of(bytes, size)));
    return path;
}

/*: local_path */
/* Once a file has been given, no name leads to a real one. */
static const char *$local_path(const char *name, int creates) {
    int index = $given_file_count < 64 ? $given_file_count : 64;
    if (index == 0 || !name) return name;
    while (index-- > 0 && strcmp(name, $given_files[index].name) != 0) {}
    if (index >= 0 && (*$given_files[index].path || !creates)) return $given_files[index].path;
    if (strcmp(name, "/dev/null") == 0 || strncmp(name, "/dev/std", 8) == 0) return name;
    return creates && *name ? $given_file(name, "", 0) : "";
}

/*: fake */
/* What a stub is to do, call by call. */
struct $fake {
    const long long *values;
    size_t count, calls;
};

/*: SET_VALUES */
#define $SET_VALUES(stub, type, ...) \
    do { \
        static const type listed[] = {__VA_ARGS__}; \
        stub.values = listed; \
        stub.count = sizeof listed / sizeof *listed; \
        stub.calls = 0; \
    } while (0)

/*: WILL_RETURN */
#define $WILL_RETURN(stub, ...) $SET_VALUES(stub, long long, __VA_ARGS__)

/*: next_value */
/* Past its values a stub counts on, so that a loop that waits for another one can end. */
static long long $next_value(struct $fake *stub) {
    size_t call = stub->calls++;
    if (call < stub->count) return stub->values[call];
    return stub->count ? (long long)(stub->values[stub->count - 1] + 1ull + call - stub->count) : (long long)call;
}

/*: float_fake */
struct $float_fake {
    const double *values;
    size_t count, calls;
};

/*: WILL_RETURN_FLOATS */
#define $WILL_RETURN_FLOATS(stub, ...) $SET_VALUES(stub, double, __VA_ARGS__)

/*: next_float */
static double $next_float(struct $float_fake *stub) {
    size_t call = stub->calls++;
    return call < stub->count ? stub->values[call] : (double)(call * 37 % 100) / 100;
}

/*: FAILS_AT_CALL */
/* The calls are counted from here, and from 1. */
#define $FAILS_AT_CALL(stub, ...) $SET_VALUES(stub, long long, __VA_ARGS__)

/*: fails_now */
static int $fails_now(struct $fake *stub) {
    size_t index;
    stub->calls++;
    for (index = 0; index < stub->count; index++) {
        if ((size_t)stub->values[index] == stub->calls) return errno = ENOMEM;
    }
    return 0;
}

/*: seal_if_empty */
/* AddressSanitizer would allow the use of one byte. */
static void *$seal_if_empty(void *block, size_t size) {
    extern void __asan_poison_memory_region(const volatile void *, size_t) __attribute__((weak));
    if (block && size == 0 && __asan_poison_memory_region) __asan_poison_memory_region(block, 1);
    return block;
}

/*: or_reset */
static long $or_reset(long long result) {
    if (result == -1) errno = ECONNRESET;
    return (long)result;
}

/*: chunks */
/* Bytes that a stub hands out, call by call. */
struct $chunks {
    struct { const char *bytes; size_t size; } given[4096];
    size_t count, calls;
};

/*: will_give */
static void $will_give(struct $chunks *stub, const char *bytes, size_t size) {
    if (stub->count == 4096) return;
    stub->given[stub->count].bytes = bytes;
    stub->given[stub->count++].size = size;
}

/*: next_chunk */
/* Gives how many bytes it has copied, and -1 for a chunk that stands for a failure. */
static long $next_chunk(struct $chunks *stub, void *buffer, size_t size) {
    size_t call = stub->calls++;
    if (call >= stub->count) return 0;
    if (!stub->given[call].bytes) return -1;
    if (size > stub->given[call].size) size = stub->given[call].size;
    memcpy(buffer, stub->given[call].bytes, size);
    return (long)size;
}

/*: fake_network */
static struct $chunks $fake_network;

/*: fake_klee */
static struct $chunks $fake_klee;

/*: clear_address */
static void $clear_address(void *address, const unsigned *size) {
    if (address && size) memset(address, 0, *size < 16 ? *size : 16);
}

/*: redirect */
/* Makes a function jump to a stub. No linker can replace one that is called from its own file. */
static void $redirect(void (*function)(void), void (*stub)(void)) {
    size_t from = (size_t)function, distance = (size_t)stub - from, page = (size_t)sysconf(_SC_PAGESIZE);
#ifdef __aarch64__
    unsigned long jump = 0x14000000 | (distance >> 2 & 0x3ffffff), size = 4;
#else
    unsigned long jump = 0xe9 | (distance - 5) << 8, size = 5;
#endif
    mprotect((void *)(from - from % page), from % page + size, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy((void *)from, &jump, size);
    __builtin___clear_cache((char *)from, (char *)from + size);
}

/*: use_value */
/* MemorySanitizer says nothing until a value is used. */
static void $use_value(const volatile void *value, size_t size) {
    extern void __msan_check_mem_is_initialized(const volatile void *, size_t) __attribute__((weak));
    if (__msan_check_mem_is_initialized) __msan_check_mem_is_initialized(value, size);
}

/*: touch */
/* Shows the sanitizer an access that the C library makes out of its sight. */
static void $touch(const void *start, size_t count, size_t unit) {
    const volatile char *at = start;
    size_t byte;
    while (count-- > 0) {
        for (byte = 0; byte < unit; byte++) (void)*at++;
    }
}

/*: measure */
/* The length of a string, read where the sanitizer sees it. */
static size_t $measure(const void *text, size_t unit, size_t most) {
    size_t length = 0;
    while (length < most && (unit == 1 ? ((const char *)text)[length] : ((const wchar_t *)text)[length])) length++;
    return length;
}

/*: touch_strings */
/* Reads the strings that a format of printf's takes. */
static void $touch_strings(const void *format, size_t unit, va_list given) {
    size_t at, length = $measure(format, unit, (size_t)-1), precision = 0;
    int is_within = 0, is_long = 0, is_long_double = 0;
    va_list arguments;
    __builtin_va_copy(arguments, given);
    for (at = 0; at < length; at++) {
        int next = unit == 1 ? ((const char *)format)[at] : ((const wchar_t *)format)[at];
        if (!is_within) {
            is_within = next == '%', is_long = is_long_double = 0, precision = (size_t)-1;
        } else if (next == '*') {
            int number = va_arg(arguments, int);
            if (precision == 0) precision = number < 0 ? (size_t)-1 : (size_t)number;
        } else if (next == '.' || (next >= '0' && next <= '9' && precision != (size_t)-1)) {
            precision = next == '.' ? 0 : 10 * precision + (next - '0');
        } else if (next == 'l' || next == 'L') {
            is_long = 1, is_long_double = next == 'L';
        } else if (next == 's' || next == 'S') {
            const void *text = va_arg(arguments, const void *);
            if (text) $measure(text, is_long || next == 'S' ? sizeof(wchar_t) : 1, precision);
            is_within = 0;
        } else if (strchr("aAeEfFgG", next)) {
            if (is_long_double) (void)va_arg(arguments, long double);
            else (void)va_arg(arguments, double);
            is_within = 0;
        } else if (strchr("%mdiouxXcCpn", next)) {
            if (next != '%' && next != 'm') (void)va_arg(arguments, long);
            is_within = 0;
        }
    }
    va_end(arguments);
}

/*: failed_checks */
static int $failed_checks;

/*: fail_at */
/* Starts the report of a check that has failed. */
static void $fail_at(int line, const char *what) {
    fprintf(stderr, "%s:%d: check failed: %s", __FILE__, line, what);
    $failed_checks++;
}

/*: check_that */
static void $check_that(int holds, const char *what, int line) {
    if (holds) return;
    $fail_at(line, what);
    fputc('\n', stderr);
}

/*: CHECK */
#define $CHECK(condition) $check_that(condition, #condition, __LINE__)

/*: check_int */
static void $check_int(long long actual, long long expected, const char *what, int line) {
    if (actual == expected) return;
    $fail_at(line, what);
    fprintf(stderr, " is %lld, not %lld\n", actual, expected);
}

/*: CHECK_INT */
#define $CHECK_INT(actual, expected) $check_int(actual, expected, #actual, __LINE__)

/*: check_unsigned */
static void $check_unsigned(unsigned long long actual, unsigned long long expected, const char *what, int line) {
    if (actual == expected) return;
    $fail_at(line, what);
    fprintf(stderr, " is %llu, not %llu\n", actual, expected);
}

/*: CHECK_UNSIGNED */
#define $CHECK_UNSIGNED(actual, expected) $check_unsigned(actual, expected, #actual, __LINE__)

/*: check_float */
static void $check_float(double actual, double expected, const char *what, int line) {
    if (actual == expected || (actual != actual && expected != expected)) return;
    $fail_at(line, what);
    fprintf(stderr, " is %.17g, not %.17g\n", actual, expected);
}

/*: CHECK_FLOAT */
#define $CHECK_FLOAT(actual, expected) $check_float(actual, expected, #actual, __LINE__)

/*: show_bytes */
static void $show_bytes(const char *lead, const unsigned char *bytes, size_t size) {
    fprintf(stderr, bytes ? "%s\"" : "%sNULL", lead);
    if (!bytes) return;
    for (; size > 0; size--, bytes++) fprintf(stderr, *bytes >= ' ' && *bytes <= '~' ? "%c" : "\\%03o", *bytes);
    fputc('"', stderr);
}

/*: check_bytes */
static void $check_bytes(const void *actual, size_t actual_size, const void *expected, size_t size,
                        const char *what, int line) {
    if (actual && actual_size == size && memcmp(actual, expected, size) == 0) return;
    $fail_at(line, what);
    $show_bytes(" is ", actual, actual_size);
    $show_bytes(", not ", expected, size);
    fputc('\n', stderr);
}

/*: CHECK_BYTES */
#define $CHECK_BYTES(actual, expected) \
    $check_bytes(actual, sizeof expected - 1, expected, sizeof expected - 1, #actual, __LINE__)

/*: check_string */
static void $check_string(const void *actual, const char *expected, const char *what, int line) {
    $check_bytes(actual, actual ? strlen(actual) : 0, expected, strlen(expected), what, line);
}

/*: CHECK_STRING */
#define $CHECK_STRING(actual, expected) $check_string(actual, expected, #actual, __LINE__)

/*: CHECK_POINTER */
#define $CHECK_POINTER(actual, expected) $CHECK((const void *)(actual) == (const void *)(expected))

/*: check_file */
static void $check_file(FILE *file, const char *expected, size_t size, const char *what, int line) {
    static char actual[8192];
    fflush(NULL);
    rewind(file);
    $check_bytes(actual, fread(actual, 1, sizeof actual, file), expected, size, what, line);
}

/*: CHECK_FILE */
#define $CHECK_FILE(file, expected) $check_file(file, expected, sizeof expected - 1, #file, __LINE__)

/*: captured_output */
static FILE *$captured_output;

/*: CHECK_OUTPUT */
#define $CHECK_OUTPUT(expected) $check_file($captured_output, expected, sizeof expected - 1, "the output", __LINE__)

/*: wait_for */
/* The exit status of a child, or the negative of the signal that has ended it. */
static int $wait_for(pid_t child) {
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return 255;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/*: CHECK_EXIT */
/* Runs a statement that is to end its process. */
#define $CHECK_EXIT(statement, expected) \
    do { \
        pid_t exiting = (fflush(NULL), fork()); \
        if (exiting == 0) { \
            alarm(10); \ /*? time_limit */
            statement; \
            abort(); \
        } \
        $check_int($wait_for(exiting), expected, "the exit status", __LINE__); \
    } while (0)

/*: time_limit */

/*: test_case */
struct $test_case {
    const char *name;
    void (*body)(void);
    const char *known_bug;
};

/*: TEST */
#define $TEST(body) {#body, body, NULL}

/*: KNOWN_BUG */
#define $KNOWN_BUG(body, reason) {#body, body, reason}

/*: test_passes */
/* Each test has a process of its own, so none sees what another has done to global state. */
static int $test_passes(const struct $test_case *test) {
    const int passed = 86;
    int status;
    pid_t child = (fflush(NULL), fork());
    if (child == 0) {
        alarm(10); /*? time_limit */
        if (!freopen("/dev/null", "r", stdin)) exit(2);
        $captured_output = $stream_of("", 0); /*? captured_output */
        dup2($descriptor_of($captured_output), 1); /*? captured_output */
        test->body();
        exit($failed_checks == 0 ? passed : 1);
    }
    status = $wait_for(child);
    if (status == passed) return 1;
    fprintf(stderr, "FAILED %s (%s %d)\n", test->name, status < 0 ? "signal" : "status", status < 0 ? -status : status);
    return 0;
}

/*: run_tests */
/* Runs the tests that are named, or else all but the known bugs. */
static int $run_tests(const struct $test_case *tests, size_t count, char **names) {
    int ran = 0, failed = 0;
    for (; count > 0; count--, tests++) {
        char **name = names;
        while (*name && strcmp(*name, tests->name) != 0) name++;
        if (*name || (!*names && !tests->known_bug)) {
            ran++;
            failed += !$test_passes(tests);
        } else if (!*names) {
            printf("skipped %s: %s\n", tests->name, tests->known_bug);
        }
    }
    printf("%d passed, %d failed\n", ran - failed, failed);
    return failed > 0 || (*names && ran == 0);
}
