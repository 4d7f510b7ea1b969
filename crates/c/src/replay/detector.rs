//! Which sanitizers see which findings, and how they are to be built and run.

use std::collections::BTreeSet;

use pathcomb_c_code::Checks;
use pathcomb_model::FindingKind;

/// The last three keep each call in the source a call.
const PATCHABLE: [&str; 5] = [
    "-fpatchable-function-entry=5",
    "-fcf-protection=none",
    "-fno-builtin",
    "-Dalways_inline=noinline",
    "-D__always_inline__=__noinline__",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Detector {
    /// For `-fsanitize=`.
    names: BTreeSet<&'static str>,
    /// Whether MemorySanitizer waits for a use of a value, rather than report passing or returning it.
    is_lazy: bool,
    /// Whether each function starts with room for a jump to a wrapper.
    is_patchable: bool,
}

impl Detector {
    /// The least that shows a finding to the user.
    pub fn showing(kind: FindingKind, checks: Checks) -> Detector {
        let mut names = match kind {
            FindingKind::OutOfBounds => vec!["address", "array-bounds"],
            FindingKind::NullDereference => vec!["address", "null"],
            FindingKind::Crash => vec!["address", "unreachable", "vla-bound", "builtin"],
            FindingKind::Uninitialized => vec!["memory"],
            FindingKind::DivisionByZero => vec!["integer-divide-by-zero"],
            FindingKind::Overflow => {
                vec!["signed-integer-overflow", "shift", "float-cast-overflow", "vla-bound", "builtin"]
            }
            FindingKind::Assertion | FindingKind::Hang | FindingKind::Rule => Vec::new(),
            _ => vec!["address"],
        };
        let belongs = |name: &&str| {
            kind == if name.starts_with("float") {
                FindingKind::DivisionByZero
            } else {
                FindingKind::Overflow
            }
        };
        names.extend(checks.sanitizers().into_iter().filter(belongs));
        Detector {
            names: names.into_iter().collect(),
            is_lazy: false,
            is_patchable: kind == FindingKind::Rule,
        }
    }

    /// What also says where it happens.
    pub fn locating(kind: FindingKind, checks: Checks) -> Detector {
        Detector::showing(if kind == FindingKind::Assertion { FindingKind::DoubleFree } else { kind }, checks)
    }

    /// What no test may offend.
    pub fn for_tests() -> Detector {
        Detector { names: BTreeSet::from(["address"]), ..Detector::default() }
    }

    pub fn join(mut self, other: Detector) -> Detector {
        self.names.extend(other.names);
        self.is_patchable |= other.is_patchable;
        self
    }

    pub fn lazy(self) -> Detector {
        Detector { is_lazy: true, ..self }
    }

    pub fn is_plain(&self) -> bool {
        self.names.is_empty()
    }

    /// For both compiling and linking. One that `goes_on` reports all that it sees, as far as it can.
    pub fn flags(&self, goes_on: bool) -> Vec<String> {
        let mut flags =
            Vec::from_iter(PATCHABLE.into_iter().filter(|_| self.is_patchable).map(str::to_owned));
        if !self.is_plain() {
            flags.push(format!("-fsanitize={}", Vec::from_iter(self.names.iter().copied()).join(",")));
        }
        if self.names.contains("memory") {
            flags.push(format!("-f{}sanitize-memory-param-retval", if self.is_lazy { "no-" } else { "" }));
            flags.extend(goes_on.then(|| "-fsanitize-recover=memory".to_owned()));
        } else if !goes_on && self.names.iter().any(|&name| name != "address") {
            flags.push("-fno-sanitize-recover=all".to_owned());
        }
        flags
    }
}

/// The variable that lets a sanitizer see more of a kind than it would by default.
pub fn options(kind: FindingKind) -> Option<(&'static str, &'static str)> {
    match kind {
        // An index can jump over a narrow red zone.
        FindingKind::OutOfBounds => Some(("ASAN_OPTIONS", "redzone=2048:allocator_may_return_null=1")),
        FindingKind::UseAfterFree => Some(("ASAN_OPTIONS", "detect_stack_use_after_return=1")),
        FindingKind::Crash => Some(("ASAN_OPTIONS", "handle_abort=1:handle_sigill=1:handle_sigtrap=1")),
        FindingKind::Uninitialized => Some(("MSAN_OPTIONS", "check_printf=1")),
        // A stale pointer would hide it.
        FindingKind::Leak => Some(("LSAN_OPTIONS", "use_stacks=0:use_registers=0")),
        _ => None,
    }
}

/// The variables for a run in the sandbox. LeakSanitizer cannot work there.
pub fn environment(kind: Option<FindingKind>) -> Vec<(&'static str, String)> {
    let variable = |(name, more): (&'static str, &str)| {
        let own = kind.and_then(options).filter(|(own, _)| *own == name).map_or("", |(_, options)| options);
        (name, format!("symbolize=0:color=never:allocator_may_return_null=1:{more}:{own}"))
    };
    let address = match kind {
        // Only this unwinder gets through libc.
        Some(FindingKind::Leak) => "detect_leaks=0:fast_unwind_on_malloc=0",
        Some(_) => "detect_leaks=0:handle_abort=1:detect_odr_violation=0",
        None => "detect_leaks=0:exitcode=87:malloc_context_size=0:detect_stack_use_after_return=0",
    };
    [("ASAN_OPTIONS", address), ("MSAN_OPTIONS", "halt_on_error=0"), ("UBSAN_OPTIONS", "")]
        .map(variable)
        .into()
}
