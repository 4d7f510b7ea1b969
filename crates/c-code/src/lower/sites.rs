//! Which lines, branches and operators count towards coverage.

use pathcomb_model::{SiteId, SiteKind};

use super::Lowering;
use crate::Instruction;
use crate::ir::{Lead, Local, Op, Statement};

/// The labels of control flow that the source does not show.
const HIDDEN_LABELS: [&str; 10] = [
    "vaarg.",
    "arrayinit.",
    "cmpxchg.",
    "atomic_op",
    "atomic_cont",
    "complex_mul_",
    "vla-init.",
    "fpclassify_",
    "indirectgoto",
    "cleanup",
];

impl Lowering<'_> {
    pub(super) fn site(&mut self, kind: SiteKind) -> SiteId {
        let Some(place) = self.place else { return SiteId::NONE };
        let mut new = || self.program.site(kind, self.unit, place, Some(self.function));
        match kind {
            SiteKind::Operation => *self.operations.entry((place.file, place.line)).or_insert_with(new),
            _ => new(),
        }
    }

    pub(super) fn cover_line(&mut self) {
        if self.place.is_some_and(|place| self.covered.insert((place.file, place.line))) {
            self.emit_as(SiteKind::Statement, Instruction::Cover);
        }
    }

    /// Moves to the statement's line, and covers that if the statement is code of the user's.
    pub(super) fn enter(&mut self, statement: &Statement) {
        let Some(place) = statement.place else { return };
        self.place = Some(place);
        let is_bookkeeping = |address: &crate::ir::Typed| {
            ["cleanup.dest", "saved_stack"].iter().any(|name| self.name(address.local()).starts_with(name))
        };
        let is_real = match &statement.op {
            _ if place.lead == Lead::ClosingBrace || self.is_hidden(self.label) && !self.is_rejoined() => {
                false
            }
            Op::Jump(_) | Op::Return(None) => place.lead == Lead::Jump,
            Op::Store { address, .. } | Op::Load(address) if is_bookkeeping(address) => {
                place.lead == Lead::Jump
            }
            Op::Phi(_) | Op::Unreachable => false,
            op => op.callee(self.symbols).is_none_or(|name| {
                !name.starts_with("llvm.lifetime.") && !name.starts_with("llvm.stackrestore")
            }),
        };
        if is_real {
            self.cover_line();
        }
    }

    pub(super) fn is_hidden(&self, label: Local) -> bool {
        // Clang numbers its repeated labels, and a label of the user's has no dot.
        let name = self.definition.name(label);
        HIDDEN_LABELS.iter().any(|hidden| name.starts_with(hidden))
            && (!name.starts_with("cleanup") || name.contains('.'))
    }

    /// Whether the current block is where hidden control flow ends, and the user's code goes on.
    fn is_rejoined(&self) -> bool {
        let name = self.definition.name(self.label);
        ["end", "cont"].iter().any(|word| name.contains(word))
    }

    /// The kind of site for an operator. Clang names what it adds on its own with a dot, or not at all.
    pub(super) fn kind_of(&self, statement: &Statement) -> SiteKind {
        let name = self.name(statement.result);
        match statement.op {
            _ if statement.is_sanitizers => SiteKind::Operation,
            Op::Compare(..) | Op::FloatCompare(..)
                if name.starts_with("cmp") || name.starts_with("tobool") =>
            {
                SiteKind::Comparison
            }
            Op::Integer(_, crate::Overflow::Fails(_), ..) => SiteKind::Arithmetic,
            Op::Integer(..) | Op::Float(..)
                if name.starts_with(char::is_alphabetic) && !name.contains('.') =>
            {
                if name.starts_with("lnot") { SiteKind::Operation } else { SiteKind::Arithmetic }
            }
            _ => SiteKind::Operation,
        }
    }
}
