//! What a run took from its surroundings and gave to them, so that it can be repeated natively.

use std::collections::BTreeMap;

use pathcomb_c_code::FunctionId;
use pathcomb_model::{FindingKind, Path, SiteId};

use crate::Sighting;

/// Sockets have descriptors from this one on, which no real file is likely to have. `read`, `write` and `close` on
/// one of them are `recv`, `send` and nothing.
pub const FIRST_SOCKET: u32 = 512;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// All of it: the end of the file follows. It is a regular file, and no terminal.
    pub stdin: Vec<u8>,
    /// The name and the first contents of each file that was opened for reading or asked about, once for each name,
    /// in order. One that was missing has none. A name may be any text but the empty one, which is always missing.
    pub files: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    /// One for each [`Machine::input_file`](crate::Machine::input_file), in order.
    pub streams: Vec<GivenStream>,
    /// The variables that were asked for, once each. One that was not set has no value.
    pub environment: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    /// What each read from a socket received, in order. One that failed, with `ECONNRESET`, has nothing.
    pub received: Vec<Option<Vec<u8>>>,
    /// For each function that returns an input, such as `rand`, the bits of its results in order. Only their low
    /// bits count, and a float has those of its own type. These need more than a stub that returns them:
    ///
    /// | function | its stub |
    /// |---|---|
    /// | `time` | also stores the result, if it is given a pointer |
    /// | `gettimeofday`, `clock_gettime`, `timespec_get` | takes two entries, for the struct's two fields |
    /// | `socket`, `bind`, `listen`, `connect`, `accept`, `accept4`, `send`, `sendto` | sets `errno` to `ECONNRESET` for -1 |
    /// | `accept`, `accept4`, and `recvfrom` too | give a peer's address that is all zeros, and leave its length |
    ///
    /// `send` also stands for `write` on a socket.
    pub returns: BTreeMap<String, Vec<u64>>,
    /// The name and the bytes of each object that `klee_make_symbolic` was given, in order.
    pub marked: Vec<(String, Vec<u8>)>,
    /// Which of the allocations that the user's code made during the call under test failed, counted from zero.
    pub failed_allocations: Vec<u64>,
    /// For each of those, the function that made it, and which of its [`Transcript::calls`] that was, counted from one.
    pub failed_calls: Vec<(String, u64)>,
    /// Each function that a model stood in for, and how often the call under test called it.
    pub calls: BTreeMap<String, u64>,
    /// What went to the standard output.
    pub output: Vec<u8>,
    /// The first thing that a repetition would do to the real file system, such as `writes a file`.
    pub effect: Option<String>,
    /// If `exit` was called.
    pub exit_status: Option<u8>,
    pub fault: Option<Fault>,
    /// The events of rules, in order.
    pub sightings: Vec<Sighting>,
}

impl Transcript {
    pub(crate) fn note_call(&mut self, name: &str, is_counted: bool) {
        match self.calls.get_mut(name) {
            Some(count) => *count += u64::from(is_counted),
            None => drop(self.calls.insert(name.to_owned(), is_counted.into())),
        }
    }

    pub(crate) fn note_return(&mut self, name: &str) {
        while self.failed_calls.len() < self.failed_allocations.len() {
            self.failed_calls.push((name.to_owned(), self.calls.get(name).copied().unwrap_or(0)));
        }
    }
}

/// A `FILE *` argument. It is a regular file, open for reading and writing at its start, and a run does only one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenStream {
    pub path: Path,
    pub contents: Vec<u8>,
    pub written: Vec<u8>,
    pub is_closed: bool,
}

/// Each stack has the innermost call first, and for each function the site that it has come to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FindingKind,
    pub message: String,
    pub stack: Vec<(FunctionId, SiteId)>,
    /// Where the memory at fault was allocated or declared.
    pub allocated: Vec<(FunctionId, SiteId)>,
    pub freed: Vec<(FunctionId, SiteId)>,
}

impl Fault {
    pub(crate) fn new(kind: FindingKind) -> Fault {
        Fault { kind, message: String::new(), stack: Vec::new(), allocated: Vec::new(), freed: Vec::new() }
    }
}
