//! The library functions that get a wrapper, which goes on to the real one.

use pathcomb_c_machine::FIRST_SOCKET;

use super::{Document, Interception};

/// A name, a result, parameters, and a body in which `REAL` is the library's function.
type Wrapper = (&'static str, &'static str, &'static str, &'static str);

/// With the arguments of the real call in place of a body, and the result of a failure.
const ALLOCATORS: [(Wrapper, &str); 15] = [
    (("malloc", "void *", "size_t size", "size"), "NULL"),
    (("valloc", "void *", "size_t size", "size"), "NULL"),
    (("calloc", "void *", "size_t count, size_t size", "count, size"), "NULL"),
    (("realloc", "void *", "void *block, size_t size", "block, size"), "NULL"),
    (("reallocarray", "void *", "void *block, size_t count, size_t size", "block, count, size"), "NULL"),
    (("aligned_alloc", "void *", "size_t alignment, size_t size", "alignment, size"), "NULL"),
    (("memalign", "void *", "size_t alignment, size_t size", "alignment, size"), "NULL"),
    (
        ("posix_memalign", "int", "void **block, size_t alignment, size_t size", "block, alignment, size"),
        "ENOMEM",
    ),
    (("strdup", "char *", "const char *text", "text"), "NULL"),
    (("strndup", "char *", "const char *text, size_t most", "text, most"), "NULL"),
    (("wcsdup", "wchar_t *", "const wchar_t *text", "text"), "NULL"),
    (("getline", "long", "char **line, size_t *size, FILE *file", "line, size, file"), "-1"),
    (("getdelim", "long", "char **line, size_t *size, int end, FILE *file", "line, size, end, file"), "-1"),
    (("vasprintf", "int", "char **text, const char *format, va_list rest", "text, format, rest"), "-1"),
    (("asprintf", "int", "char **text, const char *format, ...", ""), "-1"),
];

const ASPRINTF: &str = "extern int vasprintf(char **, const char *, va_list);\nva_list rest;\nint length;\n\
    va_start(rest, format);\nlength = FAILS ? -1 : vasprintf(text, format, rest);\nva_end(rest);\nreturn length;";

const FILES: [Wrapper; 12] = [
    (
        "fopen",
        "FILE *",
        "const char *name, const char *mode",
        "return REAL($local_path(name, *mode != 'r'), mode);",
    ),
    (
        "freopen",
        "FILE *",
        "const char *name, const char *mode, FILE *file",
        "return REAL($local_path(name, *mode != 'r'), mode, file);",
    ),
    (
        "open",
        "int",
        "const char *name, int flags, ...",
        "return REAL($local_path(name, flags & O_CREAT), flags & ~O_EXCL, 0600);",
    ),
    ("creat", "int", "const char *name, unsigned mode", "return REAL($local_path(name, 1), mode);"),
    ("access", "int", "const char *name, int mode", "return REAL($local_path(name, 0), mode);"),
    ("stat", "int", "const char *name, struct stat *facts", "return REAL($local_path(name, 0), facts);"),
    ("lstat", "int", "const char *name, struct stat *facts", "return stat(name, facts);"),
    ("remove", "int", "const char *name", "return *$local_path(name, 0) ? *$given_file(name, NULL, 0) : -1;"),
    ("unlink", "int", "const char *name", "return *$local_path(name, 0) ? *$given_file(name, NULL, 0) : -1;"),
    ("rename", "int", "const char *from, const char *to", "(void)from, (void)to;\nreturn 0;"),
    ("mkdir", "int", "const char *name, unsigned mode", "(void)name, (void)mode;\nreturn 0;"),
    ("rmdir", "int", "const char *name", "(void)name;\nreturn 0;"),
];
/// With 64-bit offsets, glibc's headers add `64` to these.
const RENAMED: [&str; 6] = ["fopen", "freopen", "open", "creat", "stat", "lstat"];

const DESCRIPTORS: [Wrapper; 3] = [
    (
        "read",
        "long",
        "int from, void *buffer, size_t size",
        "return from < SOCKET ? REAL(from, buffer, size) : $or_reset($next_chunk(&$fake_network, buffer, size));",
    ),
    (
        "write",
        "long",
        "int to, const void *bytes, size_t size",
        "return to < SOCKET ? REAL(to, bytes, size) : $or_reset($next_value(&$fake_send));",
    ),
    ("close", "int", "int descriptor", "return descriptor < SOCKET ? REAL(descriptor) : 0;"),
];

const COPY: &str = "wchar_t *to, const wchar_t *from";
const COUNTED: &str = "wchar_t *to, const wchar_t *from, size_t count";
const MOVE: &str = "$touch(from, count, WIDE);\n$touch(to, count, WIDE);\nreturn REAL(to, from, count);";
const BYTES: &str = "void *to, const void *from, size_t count";
const COMPARE: &str = "size_t at = 0;\nwhile (at < count && left[at] && left[at] == right[at]) at++;\n\
    if (at < count) $touch(right + at, 1, WIDE);\n";
const PARSE: &str = "char *own;\ndouble number = REAL(text, &own);\n$touch(text, own - text + 1, 1);\n\
    if (end) *end = own;\nreturn number;";

/// What AddressSanitizer does not look into, in some version.
const UNSEEN: [Wrapper; 21] = [
    ("wcslen", "size_t", "const wchar_t *text", "return $measure(text, WIDE, -1);"),
    ("wcscpy", "wchar_t *", COPY, "$touch(to, $measure(from, WIDE, -1) + 1, WIDE);\nreturn REAL(to, from);"),
    (
        "wcsncpy",
        "wchar_t *",
        COUNTED,
        "$measure(from, WIDE, count);\n$touch(to, count, WIDE);\nreturn REAL(to, from, count);",
    ),
    (
        "wcscat",
        "wchar_t *",
        COPY,
        "$touch(to + $measure(to, WIDE, -1), $measure(from, WIDE, -1) + 1, WIDE);\nreturn REAL(to, from);",
    ),
    (
        "wcsncat",
        "wchar_t *",
        COUNTED,
        "$touch(to + $measure(to, WIDE, -1), $measure(from, WIDE, count) + 1, WIDE);\nreturn REAL(to, from, count);",
    ),
    ("wmemcpy", "wchar_t *", COUNTED, MOVE),
    ("wmemmove", "wchar_t *", COUNTED, MOVE),
    (
        "wmemset",
        "wchar_t *",
        "wchar_t *to, wchar_t unit, size_t count",
        "$touch(to, count, WIDE);\nreturn REAL(to, unit, count);",
    ),
    (
        "wmemcmp",
        "int",
        "const wchar_t *left, const wchar_t *right, size_t count",
        "$touch(left, count, WIDE);\n$touch(right, count, WIDE);\nreturn REAL(left, right, count);",
    ),
    (
        "wcscmp",
        "int",
        "const wchar_t *left, const wchar_t *right",
        "size_t count = -1;\nCOMPAREreturn REAL(left, right);",
    ),
    (
        "wcsncmp",
        "int",
        "const wchar_t *left, const wchar_t *right, size_t count",
        "COMPAREreturn REAL(left, right, count);",
    ),
    (
        "wcschr",
        "wchar_t *",
        "const wchar_t *text, wchar_t unit",
        "while (*text && *text != unit) text++;\nreturn REAL(text, unit);",
    ),
    (
        "wcsrchr",
        "wchar_t *",
        "const wchar_t *text, wchar_t unit",
        "$measure(text, WIDE, -1);\nreturn REAL(text, unit);",
    ),
    (
        "fputws",
        "int",
        "const wchar_t *text, FILE *file",
        "$measure(text, WIDE, -1);\nreturn REAL(text, file);",
    ),
    (
        "fgetws",
        "wchar_t *",
        "wchar_t *to, int count, FILE *file",
        "if (!REAL(to, count, file)) return NULL;\n$measure(to, WIDE, -1);\nreturn to;",
    ),
    ("gets", "char *", "char *to", "if (!REAL(to)) return NULL;\n$measure(to, 1, -1);\nreturn to;"),
    (
        "stpcpy",
        "char *",
        "char *to, const char *from",
        "$touch(to, $measure(from, 1, -1) + 1, 1);\nreturn REAL(to, from);",
    ),
    ("mempcpy", "void *", BYTES, "return (char *)memcpy(to, from, count) + count;"),
    ("strtod", "double", "const char *text, char **end", PARSE),
    ("strtof", "float", "const char *text, char **end", PARSE),
    (
        "atof",
        "double",
        "const char *text",
        "extern double strtod(const char *, char **);\nchar *end;\n\
        double number = strtod(text, &end);\n$touch(text, end - text + 1, 1);\nreturn number;",
    ),
];

/// The functions with a format, by their names without `v`, and the parameters before that format.
const PRINTERS: [(&str, &str, &str); 7] = [
    ("printf", "", ""),
    ("fprintf", "FILE *file, ", "file, "),
    ("sprintf", "char *to, ", "to, "),
    ("snprintf", "char *to, size_t size, ", "to, size, "),
    ("wprintf", "", ""),
    ("fwprintf", "FILE *file, ", "file, "),
    ("swprintf", "wchar_t *to, size_t size, ", "to, size, "),
];

/// Lets an allocator fail on request, and gives the helper that says when. None for a function that is no allocator.
pub fn allocator(document: &mut Document<'_>, name: &str, seals: bool) -> Option<String> {
    let ((_, result, parameters, arguments), failure) = ALLOCATORS.iter().find(|(it, _)| it.0 == name)?;
    let fake = document.define(&format!("fake_{name}"), format!("static struct $fake $fake_{name};"));
    let fails = format!("$fails_now(&{fake})");
    let body = match name {
        "asprintf" => ASPRINTF.replace("FAILS", &fails),
        "malloc" | "calloc" if seals => {
            format!(
                "return {fails} ? NULL : $seal_if_empty(REAL({arguments}), {});",
                arguments.replace(',', " *")
            )
        }
        _ => format!("return {fails} ? {failure} : REAL({arguments});"),
    };
    if seals || !document.wraps(name) {
        document.wrap(name, result, parameters, &body);
    }
    Some(fake)
}

/// Keeps a function that takes a file's name away from real files.
pub fn file_function(document: &mut Document<'_>, name: &str) {
    let Some((_, result, parameters, body)) = FILES.iter().find(|it| it.0 == name) else { return };
    document.wrap(name, result, parameters, body);
    if document.interception == Interception::Linker && RENAMED.contains(&name) && has_large_files(document) {
        document.wrap(&format!("{name}64"), result, parameters, body);
    }
    if name == "lstat" {
        file_function(document, "stat");
    }
}

fn has_large_files(document: &Document<'_>) -> bool {
    document.vocabulary.mentions("_FILE_OFFSET_BITS")
}

/// Lets `read`, `write` or `close` take a socket that is not there.
pub fn descriptor_function(document: &mut Document<'_>, name: &str) {
    if let Some((_, result, parameters, body)) = DESCRIPTORS.iter().find(|it| it.0 == name) {
        document.wrap(name, result, parameters, &body.replace("SOCKET", &FIRST_SOCKET.to_string()));
    }
}

/// Shows the sanitizers what a library function does to memory, if they would not see that.
pub fn expose(document: &mut Document<'_>, name: &str) {
    if let Some((_, result, parameters, body)) = UNSEEN.iter().find(|it| it.0 == name) {
        document.wrap(
            name,
            result,
            parameters,
            &body.replace("COMPARE", COMPARE).replace("WIDE", "sizeof(wchar_t)"),
        );
    }
    let plain = name.strip_prefix('v').unwrap_or(name);
    let Some((_, leading, arguments)) = PRINTERS.iter().find(|it| it.0 == plain) else { return };
    let unit = if plain.contains('w') { "wchar_t" } else { "char" };
    if unit == "char" && !document.vocabulary.mentions("wchar_t") {
        return;
    }
    let (rest, start, end, callee) = match plain == name {
        true => ("...", "va_list rest;\nva_start(rest, format);\n", "va_end(rest);\n", format!("v{name}")),
        false => ("va_list rest", "", "", "REAL".to_owned()),
    };
    let written = if plain == "swprintf" { "if (size > 0) $measure(to, sizeof *to, size);\n" } else { "" };
    let body = format!(
        "int length;\n{start}$touch_strings(format, sizeof *format, rest);\nlength = {callee}({arguments}format, rest);\n\
         {end}{written}return length;"
    );
    document.wrap(name, "int", &format!("{leading}const {unit} *format, {rest}"), &body);
}
