//! What the functions of the C library do with their arguments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It reads up to a zero.
    ReadsString,
    Reads,
    Writes,
    /// It reads a string and writes after it.
    Appends,
    Changes,
    Frees,
    /// It is the number of bytes or characters at the pointers that are read or written.
    Bounds,
    /// It stores one value there.
    Sets,
}

/// One effect for each argument, and the one for any further arguments.
pub fn effects(name: &str) -> Option<(&'static [Effect], Effect)> {
    use Effect::{Appends, Bounds, Changes, Frees, Reads, ReadsString, Sets, Writes};
    const NO: Effect = Effect::None;
    let name = name.trim_start_matches("llvm.");
    let narrow = name.replacen("wcs", "str", 1).replacen("wmem", "mem", 1);
    Some(match narrow.as_str() {
        "memcpy" | "memmove" | "mempcpy" => (&[Writes, Reads, Bounds], NO),
        "memset" => (&[Writes, NO, Bounds], NO),
        "bzero" | "explicit_bzero" | "fgets" | "fgetws" | "getcwd" => (&[Writes, Bounds], NO),
        "memcmp" | "bcmp" | "strncmp" | "strncasecmp" => (&[Reads, Reads, Bounds], NO),
        "memchr" | "memrchr" => (&[Reads, NO, Bounds], NO),
        "memmem" => (&[Reads, NO, Reads], NO),
        "strnlen" | "strndup" => (&[Reads, Bounds], NO),
        "strcpy" | "stpcpy" => (&[Writes, ReadsString], NO),
        "strncpy" | "stpncpy" => (&[Writes, Reads, Bounds], NO),
        "strlcpy" => (&[Writes, ReadsString, Bounds], NO),
        "strcat" => (&[Appends, ReadsString], NO),
        "strncat" | "strlcat" => (&[Appends, Reads], NO),
        "strtok" | "strtok_r" => (&[Appends, ReadsString, Sets], NO),
        "strlen" | "strdup" | "strchr" | "strrchr" | "strchrnul" | "atoi" | "atol" | "atoll" | "atof"
        | "puts" | "fputs" | "getenv" | "perror" | "open" | "remove" | "unlink" | "system" => {
            (&[ReadsString], NO)
        }
        "strcmp" | "strcasecmp" | "strcoll" | "strstr" | "strcasestr" | "strspn" | "strcspn" | "strpbrk"
        | "fopen" => (&[ReadsString, ReadsString], NO),
        "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "strtof" | "strtold" | "strtoimax"
        | "strtoumax" => (&[ReadsString, Sets], NO),
        // A precision may bound what `%s` reads, so these say nothing of a terminator.
        "printf" | "vprintf" => (&[ReadsString], Reads),
        "fprintf" | "vfprintf" | "dprintf" => (&[NO, ReadsString], Reads),
        "sprintf" | "vsprintf" => (&[Writes, ReadsString], Reads),
        "snprintf" | "vsnprintf" | "swprintf" | "strftime" => (&[Writes, Bounds, ReadsString], Reads),
        "scanf" => (&[ReadsString], Sets),
        "sscanf" => (&[ReadsString, ReadsString], Sets),
        "fscanf" => (&[NO, ReadsString], Sets),
        "fread" => (&[Writes], NO),
        "fwrite" => (&[Reads], NO),
        "read" | "recv" | "recvfrom" | "pread" => (&[NO, Writes, Bounds], NO),
        "write" | "send" | "sendto" | "pwrite" => (&[NO, Reads, Bounds], NO),
        "qsort" => (&[Changes, Bounds], NO),
        "bsearch" => (&[Reads, Reads], NO),
        "free" | "realloc" | "reallocarray" => (&[Frees], NO),
        "frexp" | "modf" => (&[NO, Sets], NO),
        "time" => (&[Sets], NO),
        _ if name.starts_with("objectsize") || name.starts_with("prefetch") => (&[], NO),
        _ => return None,
    })
}

pub fn allocates(name: &str) -> bool {
    let names = [
        "malloc",
        "calloc",
        "realloc",
        "reallocarray",
        "aligned_alloc",
        "posix_memalign",
        "strdup",
        "strndup",
    ];
    names.contains(&name)
}
