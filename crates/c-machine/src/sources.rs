//! Where a run's inputs come from, if they are no arguments, and which functions read from where.

use pathcomb_c_code::Code;
use pathcomb_model::Passing;
use pathcomb_term::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// Whether each allocation fails.
    Allocations,
    /// Whether each file is missing, and whether each operation on a socket fails.
    Failures,
    Stdin,
    /// The contents of each file, in the order in which their names first come up.
    Files,
    /// What each read from a socket receives.
    Received,
    /// Whether each variable of the environment is set, in the order in which their names first come up.
    VariablesSet,
    /// Their values.
    Variables,
    Random,
    /// How far a clock has moved each time it is read.
    Clock,
    /// For the functions that give any value of a type, such as `scanf`.
    Numbers(Domain),
    Floats,
}

/// The `Shape` of a source's values, without the ids of a `Program`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word(Domain),
    Float,
    Text,
    Bytes,
    Collection(&'static Form),
}

impl Form {
    /// The contents of a stream, as chunks that are roughly its lines. [`Machine::input_file`](crate::Machine) takes
    /// such a value.
    pub const STREAM: Form = Form::Collection(&Form::Bytes);
}

impl Source {
    /// A source's value is a collection of these.
    pub fn item(self) -> Form {
        match self {
            Source::Allocations | Source::Failures | Source::VariablesSet => Form::Word(Domain::Bit),
            Source::Stdin | Source::Received => Form::Bytes,
            Source::Files => Form::STREAM,
            Source::Variables => Form::Text,
            Source::Random | Source::Clock => Form::Word(Domain::Unsigned31),
            Source::Numbers(domain) => Form::Word(domain),
            Source::Floats => Form::Float,
        }
    }

    pub fn passing(self) -> Passing {
        match self {
            Source::Allocations | Source::Failures => Passing::Mishaps,
            Source::Stdin => Passing::Surroundings,
            _ => Passing::Stream,
        }
    }

    /// The name of its parameter, which no other source has.
    pub fn name(self) -> String {
        match self {
            Source::Allocations => "failed allocations",
            Source::Failures => "failures",
            Source::Stdin => "stdin",
            Source::Files => "files",
            Source::Received => "received",
            Source::VariablesSet => "variables set",
            Source::Variables => "variables",
            Source::Random => "random",
            Source::Clock => "clock",
            Source::Numbers(domain) => return format!("{domain:?} numbers").to_lowercase(),
            Source::Floats => "floats",
        }
        .to_owned()
    }

    /// What a call of the function of this name may read, in this program. `is_input` says whether it is among
    /// [`Settings::input_functions`](crate::Settings). Any other function with a body reads nothing by itself.
    pub fn read_by(code: &Code, name: &str, is_input: bool) -> Vec<Source> {
        const ANY_NUMBER: [Source; 3] =
            [Source::Numbers(Domain::Signed32), Source::Numbers(Domain::Signed64), Source::Floats];
        if is_input {
            return ANY_NUMBER.to_vec();
        }
        if let Some(suffix) = name.strip_prefix(NONDETERMINISTIC) {
            return Vec::from_iter(nondeterministic(suffix));
        }
        let calls = |names: &[&str]| code.functions.iter().any(|function| names.contains(&&*function.name));
        let stdin = || {
            let is_named = code.globals.iter().any(|global| global.name == "stdin");
            Vec::from_iter((is_named || calls(&["fdopen"])).then_some(Source::Stdin))
        };
        match plain_name(name) {
            "malloc" | "valloc" | "calloc" | "realloc" | "reallocarray" | "aligned_alloc" | "memalign"
            | "posix_memalign" | "strdup" | "strndup" | "wcsdup" => vec![Source::Allocations],
            "getchar" | "gets" | "getwchar" => vec![Source::Stdin],
            "getc" | "fgetc" | "fgets" | "fread" | "getline" | "getdelim" | "getwc" | "fgetwc" | "fgetws"
            | "feof" | "fseek" | "fseeko" | "lseek" | "fstat" => stdin(),
            "scanf" | "vscanf" => [&[Source::Stdin], &ANY_NUMBER[..]].concat(),
            "fscanf" | "vfscanf" => [&stdin(), &ANY_NUMBER[..]].concat(),
            "read" if calls(&["socket"]) => vec![Source::Stdin, Source::Received, Source::Failures],
            "read" => vec![Source::Stdin],
            "fopen" | "freopen" | "open" | "stat" | "lstat" | "access" | "remove" | "unlink" | "rename" => {
                vec![Source::Files, Source::Failures]
            }
            "recv" | "recvfrom" => vec![Source::Received, Source::Failures],
            "socket" | "bind" | "listen" | "accept" | "accept4" | "connect" | "send" | "sendto" => {
                vec![Source::Failures]
            }
            "getenv" | "secure_getenv" | "setenv" => vec![Source::VariablesSet, Source::Variables],
            "rand" | "random" | "rand_r" | "lrand48" | "mrand48" | "drand48" | "arc4random"
            | "arc4random_uniform" | "getpid" | "getppid" => vec![Source::Random],
            "time" | "clock" | "gettimeofday" | "clock_gettime" | "timespec_get" => vec![Source::Clock],
            "klee_int" | "klee_range" => vec![Source::Numbers(Domain::Signed32)],
            "klee_make_symbolic" => [Domain::Byte, Domain::Signed16, Domain::Signed32, Domain::Signed64]
                .map(Source::Numbers)
                .to_vec(),
            _ => Vec::new(),
        }
    }
}

pub(crate) const NONDETERMINISTIC: &str = "__VERIFIER_nondet_";

/// What the function whose name ends in the name of a type returns.
pub(crate) fn nondeterministic(suffix: &str) -> Option<Source> {
    Some(Source::Numbers(match suffix {
        "bool" | "_Bool" => Domain::Bit,
        "char" | "schar" | "s8" => Domain::Signed8,
        "uchar" | "unsigned_char" | "u8" => Domain::Byte,
        "short" | "s16" => Domain::Signed16,
        "ushort" | "u16" => Domain::Unsigned16,
        "int" | "s32" => Domain::Signed32,
        "uint" | "unsigned" | "unsigned_int" | "u32" => Domain::Unsigned32,
        "long" | "longlong" | "loff_t" | "s64" => Domain::Signed64,
        "ulong" | "ulonglong" | "size_t" | "sector_t" | "pthread_t" | "u64" => Domain::Unsigned64,
        "float" | "double" => return Some(Source::Floats),
        _ => return None,
    }))
}

/// A name without what marks the variants of a function that act alike in one thread.
pub(crate) fn plain_name(name: &str) -> &str {
    let name = name.strip_prefix("_IO_").unwrap_or(name);
    name.strip_suffix("_unlocked").unwrap_or(name)
}
