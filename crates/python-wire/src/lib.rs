//! What the Python front end and its extension say to each other.
//!
//! The interpreter that has imported the module is given the [`Program`](pathcomb_model::Program) and becomes
//! the *supervisor*. It forks a *runner*, which reads each [`Batch`] from the channel, leaves its traces on
//! the [`Board`] and sends a [`Reply`]. If the runner dies or hangs, the supervisor finishes the batch in its
//! place and forks another.

mod board;
mod traces;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::os::fd::RawFd;

use pathcomb_model::{CallKind, CallableId, Case, Program, Watch};
use serde::{Deserialize, Serialize};

pub use board::{Board, Moment, Phase};
pub use traces::decode_trace;

/// The interpreter's descriptor for the channel.
pub const CHANNEL_FD: RawFd = 3;
/// The interpreter's descriptor for the board.
pub const BOARD_FD: RawFd = 4;

/// Cases to run, each from the state just after the import.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch<'a> {
    pub cases: Cow<'a, [Case]>,
    pub watch: Cow<'a, Watch>,
}

/// The answer to a [`Batch`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The board holds the traces of the first cases, perhaps of none.
    Done,
    /// A fault of our own.
    Broken(String),
}

/// Such as `SIGSEGV`.
pub fn signal_name(signal: libc::c_int) -> String {
    macro_rules! names {
        ($($name:ident)*) => {
            match signal {
                $(libc::$name => stringify!($name).to_owned(),)*
                _ => format!("signal {signal}"),
            }
        };
    }
    names!(SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGTRAP SIGKILL SIGTERM SIGINT SIGALRM SIGPIPE SIGSYS)
}

/// The methods that can show a private state.
pub fn queries(program: &Program) -> BTreeMap<String, Vec<String>> {
    const MOST_QUERIES: usize = 3;
    let of_type = |methods: &[CallableId]| -> Vec<String> {
        (methods.iter().filter_map(|id| program.callables.get(id.index())))
            .filter(|it| it.kind == CallKind::Method && it.parameters.len() == 1 && !it.changes_state)
            .map(|method| method.symbol.expression.clone())
            .filter(|name| !name.starts_with('_'))
            .take(MOST_QUERIES)
            .collect()
    };
    let all = program.types.iter().map(|ty| (ty.symbol.expression.clone(), of_type(&ty.methods)));
    all.filter(|(_, methods)| !methods.is_empty()).collect()
}
