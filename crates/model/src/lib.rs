//! The words that the engine and the front ends share, and their form between processes.
//!
//! A front end describes one source file as a [`Program`]. The engine makes [`Case`]s for its [`Target`]s, the
//! front end runs each and answers with a [`Trace`], and what was learnt ends up in a [`RunResult`].

mod bytes;
mod case;
mod drawing;
mod event;
mod finding;
mod front_end;
mod hint;
mod ids;
mod path;
mod portable;
mod program;
pub mod pruning;
mod result;
mod seen;
mod shape;
mod shard;
mod trace;
mod watch;
pub mod wire;

pub use bytes::{Bytes, DataFile};
pub use case::{Call, Case, Value};
pub use drawing::{DrawnNode, TargetTree, TreeDrawing};
pub use event::{Caller, Event, Monitoring, Move, RuleSubject, SubjectMethod};
pub use finding::{
    BrokenRule, Details, Difference, Finding, FindingKind, Frame, Reproducer, SourceFile, Suspect, Waypoint,
};
pub use front_end::{
    Executor, FrontEnd, FrontEndError, Observation, OracleVerdict, Replayed, Suite, SuiteCase, TestFile,
    WrittenCase,
};
pub use hint::{Hint, Hop, Usage};
pub use ids::{CallId, CallableId, ConstantId, Point, RoutineId, ShapeId, SiteId, SlotId, TypeId};
pub use path::Path;
pub use portable::{PortableCase, Translation};
pub use program::{
    CallKind, Callable, Constant, Parameter, Passing, Program, Routine, Site, SiteKind, Skipped, Symbol,
    Target, Traits,
};
pub use pruning::{NoObserver, Observer};
pub use result::{
    DecisionCoverage, FORMAT, FileCoverage, FileResult, FunctionCoverage, Incident, MissReason, MissedLine,
    PathLengths, Progress, RuleFile, RunResult, Sample, SolverStatistics, SourceText, Statistics, Stop,
    TargetResult, TestCoverage,
};
pub use seen::{Ending, Seen, SeenItems, SeenText};
pub use shape::{Family, Origin, Shape, Type};
pub use shard::{Shard, ShardPart, Sighting, Subjects};
pub use trace::{Branch, BranchKind, Cause, Comparison, Failure, Hit, Limit, Loss, Outcome, Step, Trace};
pub use watch::Watch;
