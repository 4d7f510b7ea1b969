//! What functions without a body do with inputs.

use std::ops::Range;

use crate::names::{has, is_mathematical};

pub struct Behaviour {
    /// Whether it brings new input, or may fail by chance.
    pub is_source: bool,
    /// The arguments that it writes through.
    pub written: Range<usize>,
}

const ALL: usize = usize::MAX;

/// These compute from their arguments and what those point to, or only print.
const DETERMINED: [(&str, Range<usize>); 4] = [
    (
        "strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strchr strrchr strchrnul strstr strcasestr \
         strspn strcspn strpbrk memcmp bcmp memchr memrchr memmem wcslen wcsnlen wcscmp wcsncmp wcschr wcsrchr \
         wcsstr wmemcmp wmemchr atoi atol atoll atof abs labs llabs imaxabs div ldiv lldiv ffs htons htonl ntohs \
         ntohl isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper \
         isxdigit tolower toupper iswalpha iswdigit iswspace iswxdigit towlower towupper __ctype_b_loc \
         __ctype_tolower_loc __ctype_toupper_loc __errno_location localeconv strerror \
         printf fprintf dprintf vprintf vfprintf wprintf fwprintf puts fputs putchar putc fputc putwchar fputws \
         fwrite fflush perror srand srandom free exit _exit _Exit abort __assert_fail",
        0..0,
    ),
    (
        "memcpy memmove mempcpy memset bzero explicit_bzero strcpy strncpy stpcpy stpncpy strcat strncat wcscpy \
         wcsncpy wcscat wcsncat wmemcpy wmemmove wmemset sprintf snprintf vsprintf vsnprintf swprintf \
         llvm.memcpy llvm.memmove llvm.memset llvm.va_copy",
        0..1,
    ),
    (
        "strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold frexp frexpf modf modff bcopy",
        1..2,
    ),
    ("sscanf swscanf", 2..ALL),
];

/// Any other function may write through all its arguments.
const SOURCES: [(&str, Range<usize>); 5] = [
    (
        "getchar getc fgetc ungetc feof ferror fopen fclose fseek ftell getenv rand random malloc calloc realloc strdup strndup",
        0..0,
    ),
    ("fgets fgetws gets fread klee_make_symbolic", 0..1),
    ("read pread recv", 1..2),
    ("scanf", 1..ALL),
    ("fscanf", 2..ALL),
];

pub fn behaviour(name: &str) -> Behaviour {
    let find =
        |table: &[(&str, Range<usize>)]| table.iter().find(|row| has(row.0, name)).map(|row| row.1.clone());
    let is_pure = || name.starts_with("llvm.") || is_mathematical(name);
    match find(&DETERMINED).or_else(|| is_pure().then_some(0..0)) {
        Some(written) => Behaviour { is_source: false, written },
        None => Behaviour { is_source: true, written: find(&SOURCES).unwrap_or(0..ALL) },
    }
}
