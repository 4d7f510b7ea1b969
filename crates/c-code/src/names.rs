//! The names that functions without a body go by.

/// What glibc gives a second name, ending in 64, for large files.
const LARGE_FILE_FUNCTIONS: &str = "fopen freopen tmpfile fseeko ftello fgetpos fsetpos open openat creat lseek pread \
    pwrite stat fstat lstat fstatat mmap truncate ftruncate mkstemp readdir fcntl getrlimit setrlimit";

/// Each also with the suffixes `f` and `l`.
const MATHEMATICS: &str = "acos asin atan atan2 cos sin tan cosh sinh tanh acosh asinh atanh exp exp2 expm1 log log10 \
    log2 log1p pow sqrt cbrt hypot ceil floor trunc round lround llround rint lrint llrint nearbyint fabs fmod \
    remainder fmin fmax fdim fma copysign ldexp scalbn nextafter erf erfc tgamma nan";

const RETURN_POINTERS_OR_LONGS: &str = "malloc calloc realloc alloca strdup strndup strlen strspn strcspn strchr strrchr \
    strstr strpbrk strtok strerror strcpy strncpy strcat strncat memcpy memmove memset memchr strtol strtoul strtoll \
    strtoull strtod strtof labs llabs";

/// Whether a name is in a list with spaces between.
pub fn has(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

pub fn is_mathematical(name: &str) -> bool {
    has(MATHEMATICS, name) || name.strip_suffix(['f', 'l']).is_some_and(|name| has(MATHEMATICS, name))
}

pub fn returns_no_int(name: &str) -> bool {
    has(RETURN_POINTERS_OR_LONGS, name) || is_mathematical(name)
}

pub fn is_compilers(name: &str) -> bool {
    name.starts_with("llvm.") || name.starts_with("__ubsan_")
}

/// Without glibc's renaming, or an intrinsic's suffix for its types.
pub fn plain_name(mut name: &str) -> &str {
    if name.starts_with("llvm.") {
        while let Some((rest, _)) =
            name.rsplit_once('.').filter(|(_, last)| is_type(last) || *last == "inline")
        {
            name = rest;
        }
        return name;
    }
    let large = || name.strip_suffix("64").filter(|rest| has(LARGE_FILE_FUNCTIONS, rest));
    ["__isoc99_", "__isoc23_", "__sysv_"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .or_else(large)
        .unwrap_or(name)
}

fn is_type(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..])
}
