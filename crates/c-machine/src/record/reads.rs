//! The shadows of what is read, and pinning them.

use pathcomb_c_code::{ObjectId, Operand};
use pathcomb_model::pruning::{Note, Reading};
use pathcomb_term::{Node, Op, Sort, Term};
use pathcomb_theory::word::fits;

use super::Shadow;
use super::location::{Cell, Location};
use crate::memory::{Kind, MAX_OBJECTS};
use crate::{Flow, Machine, Val};

/// Nothing is learnt from a segment that relies on more bytes at once.
const MAX_PINNED_REGION: u64 = 1 << 14;

impl Machine {
    /// Sets a register, counted from the first of all.
    #[inline]
    pub(crate) fn assign(&mut self, index: usize, value: Val, shadow: Shadow) {
        self.registers[index] = value;
        if self.recorder.is_on {
            self.recorder.segment.writes.registers.insert(index as u32, shadow);
        }
    }

    pub(crate) fn shadow(&mut self, base: u32, operand: Operand, width: u8) -> Shadow {
        let Some(register) = operand.as_register().filter(|_| self.recorder.is_on) else {
            return Shadow::FIXED;
        };
        self.register_shadow(base + register, width)
    }

    fn register_shadow(&mut self, index: u32, width: u8) -> Shadow {
        let shadow = match self.recorder.segment.writes.registers.get(&index) {
            Some(&shadow) => shadow,
            None => self.read_from_start(Cell::Register(index, width), self.registers[index as usize]),
        };
        self.simplest(shadow)
    }

    /// Without what has been pinned since.
    fn simplest(&self, shadow: Shadow) -> Shadow {
        let is_settled = |term: Term| term == Term::TRUE || self.recorder.segment.relied_on.contains(&term);
        Shadow {
            term: shadow.term.filter(|&term| !is_settled(term)),
            premise: if is_settled(shadow.premise) { Term::TRUE } else { shadow.premise },
        }
    }

    /// The shadow of a value that has been there since the segment started.
    fn read_from_start(&mut self, cell: Cell, value: Val) -> Shadow {
        let var = Location::Value(cell).var();
        if let Some(&shadow) = self.recorder.segment.reads.get(&var) {
            return shadow;
        }
        let (form, reading) = (self.form(value, cell.width()), self.reading(value, cell.width()));
        self.recorder.note(Note::Pin(Location::Form(cell).var(), Reading::Number(form)));
        // An input as it came in is the same on every path, and conditions on it are best kept in its own terms.
        let is_input = match reading {
            Reading::Term(term) => match self.arena.node(term) {
                Node::Apply(Op::Ite, operands) => {
                    operands[1..].iter().all(|&arm| self.arena.as_apply(arm).is_none())
                }
                node => matches!(node, Node::Var(..)),
            },
            Reading::Number(_) => false,
        };
        let shadow = if is_input {
            self.recorder.note(Note::Pin(var, reading));
            Shadow::FIXED
        } else {
            self.recorder.note(Note::Read(var, reading));
            Shadow { term: Some(self.arena.var(var, Sort::Int)), premise: Term::TRUE }
        };
        self.recorder.segment.reads.insert(var, shadow);
        shadow
    }

    /// The condition under which a value is the same as in this run.
    pub(super) fn pin_condition(&mut self, value: Val, width: u8, shadow: Shadow) -> Term {
        let Some(term) = shadow.term else { return shadow.premise };
        let own = self.reading(value, width).term(&mut self.arena);
        let is_same = self.arena.eq(term, own);
        let range = self.range_relied_on(value, term);
        self.arena.all(&[shadow.premise, is_same, range])
    }

    /// What a word's operations take for granted because of an earlier check.
    fn range_relied_on(&mut self, value: Val, term: Term) -> Term {
        let Some(word) = self.steady_word(value) else { return Term::TRUE };
        let span = self.arena.span(word.term);
        word.exact.map_or(Term::TRUE, |sign| fits(&mut self.arena, term, span, sign, word.width))
    }

    /// What follows relies on a value being as it is.
    pub(crate) fn pin(&mut self, value: Val, width: u8, shadow: Shadow) {
        if !self.recorder.is_on || shadow == Shadow::FIXED {
            return;
        }
        self.recorder.require(shadow.premise);
        let Some(term) = shadow.term.filter(|&term| self.recorder.segment.relied_on.insert(term)) else {
            return;
        };
        if let &Node::Var(var, _) = self.arena.node(term)
            && var.as_location().is_some()
        {
            let reading = self.reading(value, width);
            self.recorder.note(Note::Pin(var, reading));
            let range = self.range_relied_on(value, term);
            self.recorder.require(range);
        } else {
            let condition = self.pin_condition(value, width, Shadow { premise: Term::TRUE, ..shadow });
            self.recorder.require(condition);
        }
    }

    pub(crate) fn pin_register(&mut self, index: usize) {
        let frame = self.frames.iter().rev().find(|frame| frame.base as usize <= index);
        let body = frame
            .filter(|frame| frame.is_followed)
            .and_then(|frame| Some((frame.base, self.code.function(frame.function).body.as_ref()?)));
        if let Some((base, body)) = body.filter(|_| self.recorder.is_on) {
            let width = body.widths[index - base as usize];
            let shadow = self.register_shadow(index as u32, width);
            self.pin(self.registers[index], width, shadow);
        }
    }

    pub(super) fn cell_shadow(&mut self, id: ObjectId, offset: u64, size: u8, value: Val) -> Shadow {
        if self.memory.get(id).kind == Kind::Constant {
            return Shadow::FIXED;
        }
        let (cell, length) = (Cell::Memory(id, offset as u32, size), u64::from(size));
        let Some(log) =
            self.recorder.segment.writes.objects.get(&id).filter(|log| log.is_renewed || !log.is_plain())
        else {
            let shadow = self.read_from_start(cell, value);
            return self.simplest(shadow);
        };
        if log.is_plain() {
            return Shadow::FIXED;
        }
        let (misses, is_renewed) = (log.misses(&mut self.arena, id, offset, length), log.is_renewed);
        let pieces: smallvec::SmallVec<[_; 2]> = log.overlapping(offset, length).collect();
        let mut shadow = match pieces[..] {
            [] if is_renewed => Shadow::FIXED,
            [] => self.read_from_start(cell, value),
            [(start, piece)] if (start, piece.size) == (offset, length) => piece.value.shadow,
            _ => {
                for byte in log.untouched(offset, length) {
                    self.pin_bytes(id, byte, 1);
                }
                let pins: Vec<Term> = pieces.iter().map(|(_, piece)| piece.value.pin).collect();
                Shadow { term: None, premise: self.arena.all(&pins) }
            }
        };
        pieces.iter().for_each(|(_, piece)| self.recorder.require(piece.placement));
        if self.form(value, 8 * size) == 0 {
            shadow.premise = self.arena.and(shadow.premise, misses);
        } else {
            self.recorder.require(misses);
        }
        self.simplest(shadow)
    }

    #[inline]
    pub(crate) fn pin_cell(&mut self, id: ObjectId, offset: u64, size: u8, value: Val) {
        if self.recorder.is_on {
            let shadow = self.cell_shadow(id, offset, size, value);
            self.pin(value, 8 * size, shadow);
        }
    }

    fn pin_bytes(&mut self, id: ObjectId, offset: u64, size: u8) {
        match self.peek(id, offset, size) {
            Some(value) => self.pin_cell(id, offset, size, value),
            None => self.recorder.unknown(),
        }
    }

    pub(crate) fn pin_region(&mut self, id: ObjectId, mut offset: u64, size: u64) -> Flow<()> {
        let log = self.recorder.segment.writes.objects.get(&id);
        let is_fixed = self.memory.get(id).kind == Kind::Constant
            || log.is_some_and(|log| log.is_renewed && log.is_plain());
        if !self.recorder.is_on || is_fixed {
            return Ok(());
        } else if size > MAX_PINNED_REGION {
            self.recorder.unknown();
            return Ok(());
        }
        let end = offset + size;
        self.lay_out(id, end)?;
        while offset < end {
            let size = self.cell_size(id, offset, end - offset);
            self.pin_bytes(id, offset, size);
            offset += u64::from(size);
        }
        Ok(())
    }

    /// What follows relies on an object's kind, life and size.
    #[inline]
    pub(crate) fn pin_object(&mut self, id: ObjectId) {
        let is_lasting = matches!(
            self.memory.get(id).kind,
            Kind::Function | Kind::Global | Kind::Constant | Kind::External
        );
        if !self.recorder.is_on || is_lasting || id.0 == 0 || id.index() >= MAX_OBJECTS {
            return;
        }
        let log = self.recorder.segment.writes.objects.entry(id).or_default();
        if !std::mem::replace(&mut log.is_pinned, true) && !log.is_renewed {
            self.pin_location(Location::Status(id));
            self.pin_location(Location::Size(id));
        }
    }

    pub(super) fn pin_location(&mut self, location: Location) {
        let note =
            self.read_location(location).map_or(Note::Unknown, |reading| Note::Pin(location.var(), reading));
        self.recorder.note(note);
    }

    /// The next decision is on a one-bit value with this shadow.
    pub(crate) fn expect_flag(&mut self, shadow: Shadow) {
        if self.recorder.is_on {
            self.recorder.require(shadow.premise);
            self.recorder.expected = shadow.term.map(|term| self.is_set(term));
        }
    }

    /// The condition that a one-bit value is set, in a state where its term is zero or one.
    pub(super) fn is_set(&mut self, term: Term) -> Term {
        let is_flag = self.arena.span(term).is_within(pathcomb_term::Span::between(0, 1));
        if !is_flag {
            let range = self.arena.between(term, 0, 1);
            self.recorder.require(range);
        }
        self.arena.is(term, 1)
    }
}
