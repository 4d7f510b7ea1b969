//! What a model works with: the place of one operation, and ways to record what it means.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pathcomb_model::{BranchKind, FindingKind, SiteId};
use pathcomb_term::{Arena, Term};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyFloat, PyInt};

use crate::object::{Obj, big_int, is_number, is_unshared, type_name};
use crate::run::{self, Run, Tag};
use crate::{copy, meter, reach};

/// How the truth that an operation yields relates to its site's outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Polarity {
    Same,
    Opposite,
    Unrelated,
}

/// One operation in progress.
#[derive(Clone, Copy)]
pub struct Cx<'py> {
    pub py: Python<'py>,
    pub site: SiteId,
    polarity: Polarity,
}

/// A [`Cx`] that can be stored, as a lazy iterator must.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    site: SiteId,
    polarity: Polarity,
    run: u64,
}

impl Place {
    /// The operation again, unless its run has ended or is no longer traced. Stored terms are valid only then.
    pub fn resume(self, py: Python<'_>) -> Option<Cx<'_>> {
        (self.run == run::number() && run::is_tracing(py)).then(|| {
            meter::visit(py, self.site);
            Cx { py, site: self.site, polarity: self.polarity }
        })
    }
}

impl<'py> Cx<'py> {
    /// An operation at a site that has no outcomes.
    #[inline]
    pub fn new(py: Python<'py>, site: SiteId) -> Cx<'py> {
        Cx { py, site, polarity: Polarity::Unrelated }
    }

    /// An operation whose truth is the site's outcome, or if `negated` its opposite.
    #[inline]
    pub(crate) fn deciding(py: Python<'py>, site: SiteId, negated: bool) -> Cx<'py> {
        Cx { py, site, polarity: if negated { Polarity::Opposite } else { Polarity::Same } }
    }

    /// For a part of this operation, such as comparing two items while comparing lists.
    pub fn inner(self) -> Cx<'py> {
        Cx::new(self.py, self.site)
    }

    pub fn place(self) -> Place {
        Place { site: self.site, polarity: self.polarity, run: run::number() }
    }

    /// See [`run::is_tracing`].
    #[inline]
    pub fn is_tracing(self) -> bool {
        run::is_tracing(self.py)
    }

    /// See [`run::with`].
    #[inline]
    #[track_caller]
    pub fn with<R>(self, action: impl FnOnce(&mut Run) -> R) -> R {
        run::with(self.py, action)
    }

    /// Lends the arena, on the terms of [`run::with`].
    #[track_caller]
    pub fn terms<R>(self, build: impl FnOnce(&mut Arena) -> R) -> R {
        self.with(|run| build(&mut run.arena))
    }

    #[inline]
    pub fn tag_of(self, object: &Obj<'py>) -> Option<Tag> {
        self.with(|run| run.tag_of(object))
    }

    /// See [`Run::symbolic_int`].
    pub fn symbolic_int(self, object: &Obj<'py>) -> Option<Term> {
        self.with(|run| run.symbolic_int(object))
    }

    /// See [`Run::int_term`].
    pub fn int_term(self, object: &Obj<'py>) -> Option<Term> {
        self.with(|run| run.int_term(object))
    }

    /// See [`Run::float_term`].
    pub fn float_term(self, object: &Obj<'py>) -> Option<Term> {
        self.with(|run| run.float_term(object))
    }

    /// Whether the object, or anything that it holds, is symbolic.
    pub fn holds_symbolic(self, object: &Obj<'py>) -> bool {
        reach::holds_symbolic(self, [object])
    }

    /// An equal `int`, `float`, `str` or `bytes` that carries the tag. A `bytearray` is tagged itself.
    pub fn tag(self, value: Obj<'py>, tag: Tag) -> Obj<'py> {
        if !self.is_tracing() {
            return value;
        }
        // The result of most arithmetic is new, and nothing else holds it.
        let own = if value.is_exact_instance_of::<PyByteArray>() || is_number(&value) && is_unshared(&value) {
            Some(value.clone())
        } else {
            copy::private(&value)
        };
        let Some(own) = own else {
            self.lose(&type_name(&value));
            return value;
        };
        self.with(|run| run.set_tag(&own, tag));
        own
    }

    /// An equal `int` that stands for the term, or a concrete one if the term is constant.
    pub fn tag_int(self, value: Obj<'py>, term: Term) -> Obj<'py> {
        debug_assert!(value.is_instance_of::<PyInt>());
        self.tag_number(value, term, Tag::Int(term))
    }

    /// An equal `float` that stands for the term, or a concrete one if the term is constant.
    pub fn tag_float(self, value: Obj<'py>, term: Term) -> Obj<'py> {
        debug_assert!(value.is_instance_of::<PyFloat>());
        self.tag_number(value, term, Tag::Float(term))
    }

    fn tag_number(self, value: Obj<'py>, term: Term, tag: Tag) -> Obj<'py> {
        if self.terms(|arena| arena.as_const(term).is_some()) {
            self.untagged(value)
        } else if self.tag_of(&value) == Some(tag) {
            value
        } else {
            self.tag(value, tag)
        }
    }

    /// An equal immutable value without a tag. Native operations often return one of their operands.
    pub fn untagged(self, value: Obj<'py>) -> Obj<'py> {
        if self.tag_of(&value).is_none() {
            return value;
        }
        // Going through an operation gives the interpreter's shared object, where it has one.
        let plain = if value.is_exact_instance_of::<PyInt>() {
            value.neg().and_then(|negated| negated.neg()).ok()
        } else {
            None
        };
        plain.filter(|plain| !plain.is(&value)).or_else(|| copy::private(&value)).unwrap_or(value)
    }

    /// Records the truth that this operation yields: a comparison's result, an object's truth, whether a loop goes on.
    pub fn decide(self, condition: Term, holds: bool) {
        self.with(|run| match self.polarity {
            Polarity::Same => run.branch(self.site, BranchKind::Code, condition, holds),
            Polarity::Opposite => {
                let negated = run.arena.not(condition);
                run.branch(self.site, BranchKind::Code, negated, !holds);
            }
            Polarity::Unrelated => run.branch(self.site, BranchKind::Model, condition, holds),
        });
    }

    /// Records a case split inside a model.
    pub fn split(self, condition: Term, holds: bool) {
        self.branch(BranchKind::Model, condition, holds);
    }

    /// Records that the operation fails in this way unless the condition holds. Call it before the operation raises.
    pub fn check(self, kind: FindingKind, condition: Term, holds: bool) {
        self.branch(BranchKind::Check(kind), condition, holds);
    }

    /// Records that the operation is beyond the machine unless the condition holds. That is no fault of the program,
    /// so the search does not aim at it. Returns `holds`.
    pub fn limit(self, condition: Term, holds: bool) -> bool {
        self.assume(self.terms(|arena| arena.literal(condition, holds)));
        holds
    }

    /// See [`Run::branch`].
    pub fn branch(self, kind: BranchKind, condition: Term, taken: bool) {
        self.with(|run| run.branch(self.site, kind, condition, taken));
    }

    /// See [`Run::assume`].
    pub fn assume(self, fact: Term) {
        self.with(|run| run.assume(fact));
    }

    /// Fixes a tagged integer at its present value, where a model cannot go on otherwise. That is a loss.
    pub fn pin(self, object: &Obj<'py>, operation: &str) {
        if let (Some(term), Some(value)) = (self.symbolic_int(object), big_int(object)) {
            self.assume(self.terms(|arena| arena.is(term, value)));
            self.lose(operation);
        }
    }

    /// Records that a symbolic value went into `operation`, named as the user would, and came out concrete.
    pub fn lose(self, operation: &str) {
        let site = if meter::in_file(self.py, self.site) { self.site } else { meter::current_site(self.py) };
        self.with(|run| run.lose(site, operation));
    }

    /// Runs a model if the run is traced. One that panics counts as a loss, and as having declined.
    #[inline]
    pub fn attempt<T>(self, model: impl FnOnce() -> PyResult<Option<T>>) -> PyResult<Option<T>> {
        if !self.is_tracing() {
            return Ok(None);
        }
        catch_unwind(AssertUnwindSafe(model)).unwrap_or_else(|_| {
            self.lose("a model that failed (a fault in pathcomb)");
            Ok(None)
        })
    }
}
