//! The words that the engine and the front ends share, and their form between processes.
//!
//! A front end describes one source file as a [`Program`]. The engine makes [`Case`]s for its [`Target`]s, the
//! front end runs each and answers with a [`Trace`], and what was learnt ends up in a [`RunResult`].

mod bytes;
mod case;
mod drawing;
mod finding;
mod front_end;
mod hint;
mod ids;
mod path;
mod program;
pub mod pruning;
mod result;
mod shape;
mod trace;
mod watch;
pub mod wire;

pub use bytes::{Bytes, DataFile};
pub use case::{Call, Case, Value};
pub use drawing::{DrawnNode, TreeDrawing};
pub use finding::{Finding, FindingKind, Frame, Reproducer, SourceFile, Suspect};
pub use front_end::{
    Executor, FrontEnd, FrontEndError, OracleVerdict, Replayed, Suite, SuiteCase, TestFile, WrittenCase,
};
pub use hint::{Hint, Hop, Usage};
pub use ids::{CallId, CallableId, ConstantId, Point, RoutineId, ShapeId, SiteId, SlotId, TypeId};
pub use path::Path;
pub use program::{
    CallKind, Callable, Constant, Parameter, Passing, Program, Routine, Site, SiteKind, Skipped, Symbol,
    Target, Traits,
};
pub use pruning::{NoObserver, Observer};
pub use result::{
    FORMAT, FileCoverage, FileResult, Incident, MissReason, MissedLine, PathLengths, RunResult,
    SolverStatistics, Statistics, Stop, TargetResult,
};
pub use shape::{Family, Origin, Shape, Type};
pub use trace::{
    Branch, BranchKind, CallEvent, Cause, Comparison, Failure, Hit, Limit, Loss, Outcome, Step, Trace,
};
pub use watch::Watch;
