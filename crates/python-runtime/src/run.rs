//! The start and end of a run, and its symbolic state.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use pathcomb_model::{Branch, BranchKind, Loss, Path, SiteId, Step, Trace, Watch};
use pathcomb_term::{Arena, Op, Term};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gil::GilCell;
use crate::models::{containers, numbers, text};
use crate::object::{Obj, address, big_int, float, small_int};
use crate::{meter, nearness};

/// A run goes on concretely once it has this many terms or tagged objects.
const MAX_TERMS: usize = 100_000;
const MAX_LOSSES: usize = 64;

/// What a symbolic object stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Int(Term),
    Float(Term),
    /// A `str`, `bytes` or `bytearray`. The number means something to [`text::State`] alone.
    Text(u32),
}

/// The attributes of one object that have yet to be read.
pub(crate) struct Unread {
    pub(crate) _owner: Py<PyAny>,
    pub(crate) attributes: Vec<(String, Path)>,
}

/// The symbolic state of the present run.
#[derive(Default)]
pub struct Run {
    pub arena: Arena,
    pub numbers: numbers::State,
    pub text: text::State,
    pub containers: containers::State,
    /// By address. Holding each object keeps its address from being used again.
    tags: FxHashMap<usize, (Tag, Py<PyAny>)>,
    pub(crate) unread: FxHashMap<usize, Unread>,
    pub(crate) steps: Vec<Step>,
    /// How many objects have been looked through for symbolic values.
    pub(crate) searched: usize,
    decided: FxHashSet<Term>,
    losses: Vec<Loss>,
    max_steps: usize,
    truncated: bool,
}

static RUN: GilCell<Option<Run>> = GilCell::new(None);
static TRACING: AtomicBool = AtomicBool::new(false);
static NUMBER: AtomicU64 = AtomicU64::new(0);

/// Lends the run's state. `action` must not call into Python, nor drop the last reference to a user's object.
#[inline]
#[track_caller]
pub fn with<R>(py: Python<'_>, action: impl FnOnce(&mut Run) -> R) -> R {
    #[cold]
    #[inline(never)]
    fn first(run: &mut Option<Run>) -> &mut Run {
        run.get_or_insert_default()
    }
    RUN.with(py, |run| match run {
        Some(run) => action(run),
        None => action(first(run)),
    })
}

/// Whether operations are being recorded as terms. That ends early in a run that grows too long.
#[inline]
pub fn is_tracing(py: Python<'_>) -> bool {
    TRACING.load(Relaxed) && RUN.try_with(py, |_| ()).is_some()
}

/// Differs from run to run. An object that keeps terms and may outlive its run tells by this that they are stale.
pub fn number() -> u64 {
    NUMBER.load(Relaxed)
}

/// Starts a run. Build its inputs after this.
pub fn begin(py: Python<'_>, watch: &Watch) {
    release(py);
    NUMBER.fetch_add(1, Relaxed);
    nearness::take(py);
    meter::begin(py, watch);
    with(py, |run| run.max_steps = watch.max_steps);
    TRACING.store(watch.terms, Relaxed);
}

/// Ends the run. The outcome is the one it was [aborted](meter::abort) with, and otherwise `Returned`; results, hints
/// and the digest are left to the caller.
pub fn finish(py: Python<'_>) -> Trace {
    let mut trace = stop(py);
    conclude(py, &mut trace);
    trace
}

/// Moves the terms of a [stopped](stop) run into its trace, and lets go of its tags.
pub(crate) fn conclude(py: Python<'_>, trace: &mut Trace) {
    if !trace.steps.is_empty() || trace.ending.is_some() {
        with(py, |run| trace.export(&run.arena));
    }
    release(py);
}

/// Ends the run but keeps its tags, and leaves the trace's terms in its arena.
pub(crate) fn stop(py: Python<'_>) -> Trace {
    TRACING.store(false, Relaxed);
    let (coverage, cost, aborted) = meter::finish(py);
    let comparisons = nearness::take(py);
    with(py, |run| Trace {
        outcome: aborted.unwrap_or_default(),
        coverage,
        comparisons,
        cost,
        steps: std::mem::take(&mut run.steps),
        truncated: run.truncated,
        losses: std::mem::take(&mut run.losses),
        ..Trace::default()
    })
}

fn release(py: Python<'_>) {
    use std::mem::take;
    TRACING.store(false, Relaxed);
    // These are dropped after the borrow has ended, as that can run finalisers.
    let _held = with(py, |run| {
        if run.arena.size() > 2 {
            run.arena.clear();
        }
        run.numbers = numbers::State::default();
        run.steps.clear();
        run.losses.clear();
        run.decided = FxHashSet::default();
        run.truncated = false;
        run.searched = 0;
        (take(&mut run.tags), take(&mut run.unread), take(&mut run.text), take(&mut run.containers))
    });
}

impl Run {
    #[inline]
    pub fn tag_of(&self, object: &Obj<'_>) -> Option<Tag> {
        self.tag_at(address(object))
    }

    #[inline]
    pub(crate) fn tag_at(&self, address: usize) -> Option<Tag> {
        self.tags.get(&address).map(|(tag, _)| *tag)
    }

    /// Tags this very object, which must be a private copy or mutable. [`Cx::tag`](crate::cx::Cx::tag) sees to that.
    pub fn set_tag(&mut self, object: &Obj<'_>, tag: Tag) {
        self.tags.insert(address(object), (tag, object.clone().unbind()));
        self.check_size();
    }

    /// Makes an object concrete.
    pub fn remove_tag(&mut self, object: &Obj<'_>) {
        self.tags.remove(&address(object));
    }

    /// The term of a tagged integer.
    pub fn symbolic_int(&self, object: &Obj<'_>) -> Option<Term> {
        match self.tag_of(object)? {
            Tag::Int(term) => Some(term),
            _ => None,
        }
    }

    /// The term of any `int` or `bool`: a constant unless it is tagged.
    pub fn int_term(&mut self, object: &Obj<'_>) -> Option<Term> {
        object.cast::<PyInt>().ok()?;
        self.symbolic_int(object).or_else(|| match small_int(object) {
            Some(value) => Some(self.arena.int(value)),
            None => Some(self.arena.int(big_int(object)?)),
        })
    }

    /// The term of any `float`: a constant unless it is tagged.
    pub fn float_term(&mut self, object: &Obj<'_>) -> Option<Term> {
        object.cast::<PyFloat>().ok()?;
        match self.tag_of(object) {
            Some(Tag::Float(term)) => Some(term),
            _ => Some(self.arena.float64(float(object)?)),
        }
    }

    /// Records a condition's value, unless it is constant or this run has decided it before.
    pub fn branch(&mut self, site: SiteId, kind: BranchKind, condition: Term, taken: bool) {
        if self.is_new(condition) {
            self.push(Step::Branch(Branch { site, kind, condition, taken }));
        }
    }

    /// Records a fact whose opposite the engine is never to try.
    pub fn assume(&mut self, fact: Term) {
        if self.is_new(fact) {
            self.push(Step::Assume(fact));
        }
    }

    fn is_new(&mut self, condition: Term) -> bool {
        let atom = match self.arena.as_apply(condition) {
            Some((Op::Not, &[inner])) => inner,
            _ => condition,
        };
        self.arena.as_const(atom).is_none() && self.decided.insert(atom)
    }

    pub(crate) fn push(&mut self, step: Step) {
        if !TRACING.load(Relaxed) {
            return;
        }
        if self.steps.len() < self.max_steps {
            self.steps.push(step);
            self.check_size();
        } else {
            self.truncate();
        }
    }

    pub(crate) fn lose(&mut self, site: SiteId, operation: &str) {
        let known = self.losses.iter().any(|loss| loss.site == site && loss.operation == operation);
        if !known && self.losses.len() < MAX_LOSSES && TRACING.load(Relaxed) {
            self.losses.push(Loss { site, operation: operation.to_owned() });
        }
    }

    fn check_size(&mut self) {
        if self.arena.size().max(self.tags.len()) > MAX_TERMS {
            self.truncate();
        }
    }

    /// Goes on concretely, and says so in the trace.
    pub fn truncate(&mut self) {
        self.truncated |= TRACING.swap(false, Relaxed);
    }
}
