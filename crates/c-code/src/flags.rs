//! What clang is told: the user's flags that say what the source means, and ours.

use std::ffi::OsString;
use std::path::PathBuf;

/// One source and how to compile it. A header is compiled as C.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    pub source: PathBuf,
    /// What relative paths start from.
    pub directory: PathBuf,
    pub flags: Vec<OsString>,
}

/// What counts as a finding although C defines it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    pub narrowing: bool,
    pub unsigned: bool,
    pub float_division: bool,
}

impl Checks {
    /// The names for `-fsanitize=` that see the same.
    pub fn sanitizers(self) -> Vec<&'static str> {
        let names = [
            (self.narrowing, "implicit-integer-truncation"),
            (self.unsigned, "unsigned-integer-overflow"),
            (self.float_division, "float-divide-by-zero"),
        ];
        names.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect()
    }
}

/// Silences warnings, also those that newer clangs made errors, such as implicit declarations.
pub const LENIENT_FLAGS: [&str; 3] = ["-w", "-Wno-everything", "-Qunused-arguments"];

/// Only `-O1` and above mark where scopes end. The rest makes the source mean what it does at `-O0`.
pub(crate) const IR_FLAGS: [&str; 20] = [
    "-S",
    "-emit-llvm",
    "-O1",
    "-Xclang",
    "-disable-llvm-passes",
    "-g",
    "-U__OPTIMIZE__",
    "-D__NO_INLINE__",
    "-U_FORTIFY_SOURCE",
    "-D__NO_CTYPE",
    "-ffp-contract=off",
    "-fno-discard-value-names",
    "-fno-stack-protector",
    "-fno-strict-aliasing",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    // The IR has no signs, so these mark what it cannot say.
    "-fsanitize=shift-base,float-cast-overflow,vla-bound",
    "-fsanitize-minimal-runtime",
    "-fno-sanitize-recover=all",
    "-fno-sanitize-ignorelist",
];

const DROPPED_WITH_VALUE: [&str; 14] = [
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-L",
    "-l",
    "-Xlinker",
    "-Xassembler",
    "-z",
    "-u",
    "-T",
    "--param",
];
const KEPT_WITH_VALUE: [&str; 17] = [
    "-I",
    "-D",
    "-U",
    "-B",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-iprefix",
    "-iwithprefix",
    "--sysroot",
    "-target",
    "-Xclang",
    "-Xpreprocessor",
    "-mllvm",
];
const DROPPED: [&str; 12] = [
    "-c",
    "-S",
    "-E",
    "-v",
    "-pg",
    "-shared",
    "-static",
    "-rdynamic",
    "-ftrapv",
    "-fexceptions",
    "-ffast-math",
    "-fsyntax-only",
];
const DROPPED_PREFIXES: [&str; 38] = [
    "-O",
    "-g",
    "-o",
    "-x",
    "-M",
    "-l",
    "-L",
    "-pedantic",
    "-save-temps",
    "--coverage",
    "--param",
    "-emit-",
    "-fsanitize",
    "-fno-sanitize",
    "-flto",
    "-fprofile",
    "-fcoverage",
    "-ftest-coverage",
    "-finstrument",
    "-fstack-protector",
    "-ftrivial-auto-var-init",
    "-fdebug-",
    "-ffile-",
    "-fopenmp",
    "-fplugin",
    "-fuse-ld",
    "-fdiagnostics",
    // These write files of their own, or load code.
    "-ftime-trace",
    "-fproc-stat-report",
    "-fsave-optimization-record",
    "-foptimization-record",
    "-fstack-usage",
    "-fcrash-diagnostics",
    "-fmodule",
    "-fthin",
    "-fcodegen-data",
    "-fpass-plugin",
    "-index-",
];

impl Unit {
    /// The flags without those for optimising, debugging, warnings, instrumentation, output and linking.
    pub fn meaningful_flags(&self) -> Vec<OsString> {
        let mut kept = Vec::new();
        let mut flags = self.flags.iter();
        while let Some(flag) = flags.next() {
            let text = flag.to_string_lossy();
            if DROPPED_WITH_VALUE.contains(&&*text) {
                flags.next();
            } else if KEPT_WITH_VALUE.contains(&&*text) {
                let value = flags.next().filter(|value| !value.as_encoded_bytes().starts_with(b"@"));
                kept.extend(value.into_iter().flat_map(|value| [flag.clone(), value.clone()]));
            } else if is_meaningful(&text) {
                kept.push(flag.clone());
            }
        }
        kept
    }
}

fn is_meaningful(flag: &str) -> bool {
    if let Some(passed) = flag.strip_prefix("-Wp,") {
        return !passed.starts_with("-M") && !passed.contains("_FORTIFY_SOURCE");
    }
    // Clang hands a joined value on as a word of its own, and one that starts with `@` names a file of more flags.
    if let Some((name, _)) = flag.split_once('@').filter(|(name, _)| !name.is_empty())
        && !name.contains('/')
        && !(name.starts_with("-D") && name.contains('='))
    {
        return false;
    }
    // Anything else without a dash is an object or a library.
    flag.starts_with(['-', '@'])
        && !flag.starts_with("-W")
        && !DROPPED.contains(&flag)
        && !DROPPED_PREFIXES.iter().any(|prefix| flag.starts_with(prefix))
}
