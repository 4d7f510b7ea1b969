/* More helpers, in the form of support.c: those that look into a running program, for rules and for `diff`. They ask
 * the kernel directly, as the functions of the library may be watched or replaced. */

/*: system_call */
extern long $system_call(long, ...) __asm__("syscall");

/*: say */
static void $say(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    $system_call(SYS_write, 2, text, length);
}

/*: is_text */
static int $is_text(const char *actual, const char *expected, size_t most) {
    size_t index;
    for (index = 0; actual && index < most && actual[index] == expected[index]; index++) {
        if (!expected[index]) return 1;
    }
    return actual && index == most;
}

/*: symbol */
/* The address of a function or variable of this program, static ones too. It passes over `skipped` of that name. */
static void *$symbol(const char *name, int skipped) {
    extern char __ehdr_start[];
    static const char *image;
    const Elf64_Ehdr *header;
    const Elf64_Shdr *sections, *table;
    const Elf64_Sym *entry;
    if (!image) {
        long file = $system_call(SYS_openat, -100L, "/proc/self/exe", 0L);
        long size = $system_call(SYS_lseek, file, 0L, 2L);
        if (size <= 0) return NULL;
        image = (const char *)$system_call(SYS_mmap, 0L, size, (long)PROT_READ, (long)MAP_PRIVATE, file, 0L);
        $system_call(SYS_close, file);
    }
    header = (const Elf64_Ehdr *)image;
    sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB) continue;
        entry = (const Elf64_Sym *)(image + table->sh_offset);
        for (; (const char *)entry < image + table->sh_offset + table->sh_size; entry++) {
            const char *own = image + sections[table->sh_link].sh_offset + entry->st_name;
            if (entry->st_shndx == SHN_UNDEF || !$is_text(own, name, (size_t)-1) || skipped-- > 0) continue;
            return (void *)((header->e_type == ET_DYN ? (size_t)__ehdr_start : 0) + entry->st_value);
        }
    }
    return NULL;
}

/*: at */
/* Where the pointer at a place leads, and so many bytes further. Null stays null. */
static const char *$at(const void *place, long offset) {
    const char *pointer = place ? *(const char *const *)place : NULL;
    return pointer ? pointer + offset : NULL;
}

/*: bits_at */
static unsigned long $bits_at(const void *place, int shift, int width) {
    unsigned long bits = 0;
    while (place && width-- > 0) {
        bits = bits << 1 | (((const unsigned char *)place)[(shift + width) / 8] >> (shift + width) % 8 & 1);
    }
    return bits;
}

/*: intercept */
/* Sends the calls of a function to a wrapper, and gives what the wrapper is to call. The compiler has left room for
 * the jump, unless one to a stub is there already. */
static void *$intercept(const char *name, int skipped, void (*wrapper)(void)) {
    unsigned char *start = $symbol(name, skipped), *rest;
    if (!start) return NULL;
#ifdef __aarch64__
    rest = start + (start[3] >> 2 == 5 ? (int)(*(unsigned *)start << 6) >> 4 : 4);
#else
    rest = start + 5 + (*start == 0xe9 ? (int)$bits_at(start + 1, 0, 32) : 0);
#endif
    $redirect((void (*)(void))start, wrapper);
    return rest;
}

/*: next_call */
/* Numbers the watched calls from 1. One that this file makes of the library has no number. */
static long $next_call(const char *caller) {
    extern char __start_pathcomb_own[], __stop_pathcomb_own[];
    static long count;
    return caller >= __start_pathcomb_own && caller < __stop_pathcomb_own ? 0 : ++count;
}

/*: recording */
static struct { int seen, has_strayed; } $recording;

/*: expect_that */
static void $expect_that(int holds) {
    $recording.has_strayed |= !holds;
}

/*: is_same_handle */
static int $is_same_handle(unsigned long handle) {
    static unsigned long first;
    static int is_known;
    if (!is_known) is_known = 1, first = handle;
    return handle == first;
}

/*: saw */
static void $saw(const char *event) {
    if (!$recording.has_strayed) $say(event);
    $recording.seen++;
}

/*: conclude */
/* Ends the run if it has made the very calls that break the rule. */
static void $conclude(int count, const char *message) {
    if ($recording.has_strayed || $recording.seen != count) return;
    $say(message);
    _exit(1);
}

/*: report_bytes */
/* One line for each value: its bytes in hexadecimal, or a dash where the way to it has a null. */
static void $report_bytes(const void *place, size_t size, int is_string) {
    const unsigned char *bytes = place;
    char digits[3] = {0};
    $say(bytes ? "\npathcomb: value: " : "\npathcomb: value: -");
    for (; bytes && size > 0 && (*bytes || !is_string); size--, bytes++) {
        digits[0] = "0123456789abcdef"[*bytes >> 4];
        digits[1] = "0123456789abcdef"[*bytes & 15];
        $say(digits);
    }
    $say("\n");
}

/*: report_stream */
static void $report_stream(int descriptor) {
    static char bytes[1 << 16];
    long size = (fflush(NULL), $system_call(SYS_pread64, (long)descriptor, bytes, sizeof bytes, 0L));
    $report_bytes(size < 0 ? NULL : bytes, (size_t)size, 0);
}
