//! Weakest preconditions: through a step, and through the notes before it.

use pathcomb_model::pruning::{Effects, Note, Reading, Source};
use pathcomb_term::{Arena, Sort, Term, Var};
use rustc_hash::FxHashMap;

use super::condition::{Bound, Condition, as_pin, conjuncts};
use super::substitute::Substitution;
use super::{Lessons, Pruner, StepNote};
use crate::Pruning;

/// What is known about one side of a step.
#[derive(Default)]
pub(super) enum Side {
    #[default]
    Unknown,
    Explored(Condition),
    /// These conditions, its own among them, contradict each other.
    Infeasible(Vec<Term>),
}

/// The condition before a step, from those after it.
pub(super) fn join(arena: &mut Arena, step: &StepNote, sides: [Side; 2]) -> Option<Condition> {
    let mut joined = Condition::default();
    let is_forced = sides.iter().any(|side| matches!(side, Side::Infeasible(_)));
    for (side, taken) in sides.into_iter().zip([false, true]) {
        let (literal, shadow) = (arena.literal(step.condition, taken), arena.literal(step.shadow, taken));
        match side {
            Side::Unknown => return None,
            Side::Infeasible(mut core) => {
                let error = step.error.filter(|_| !taken);
                core.retain(|&reason| reason != literal);
                if shadow == literal && step.reasons.is_empty() {
                    // The core implies the guard, and a later path that has it too needs no query.
                    core.iter().for_each(|&reason| joined.require(arena, reason, error, &[reason]));
                } else {
                    core.extend(&step.reasons);
                    let guard = arena.not(shadow);
                    joined.require(arena, guard, error, &core);
                }
            }
            Side::Explored(mut condition) => {
                let given = conjuncts(arena, shadow);
                let bounds: Vec<Bound> = given.iter().filter_map(|&part| Bound::of(arena, part)).collect();
                for mut atom in condition.atoms {
                    let follows = Bound::of(arena, atom.term)
                        .is_some_and(|own| bounds.iter().any(|bound| bound.implies(own)));
                    if follows || given.contains(&atom.term) {
                        continue;
                    }
                    if let Some(index) = atom.core.iter().position(|&reason| reason == literal) {
                        atom.core.swap_remove(index);
                        atom.core.retain(|&reason| reason != literal);
                        atom.core.extend(&step.reasons);
                        atom.term = arena.implies(shadow, atom.term);
                    }
                    joined.atoms.extend((atom.term != Term::TRUE).then_some(atom));
                }
                joined.pins.append(&mut condition.pins);
                joined.readings.extend(condition.readings);
                joined.paths += condition.paths;
            }
        }
    }
    if !is_forced {
        joined.pins.sort_by_key(|&(var, _)| var);
        joined.pins.dedup();
    }
    joined.merge_bounds(arena);
    Some(joined)
}

impl Pruner {
    /// The condition before some notes. Each merge point among them gets its own, but for the last if that `is_known`.
    pub(super) fn carry(
        &mut self,
        arena: &mut Arena,
        mut condition: Condition,
        notes: Vec<Note>,
        mut is_known: bool,
        context: &Lessons<'_>,
    ) -> Option<Condition> {
        self.work += 2 + condition.size() as u64 / 16;
        for note in notes.into_iter().rev() {
            match note {
                Note::Read(var, reading) => drop(condition.readings.insert(var, reading)),
                Note::Pin(var, reading) => condition.pins.push((var, reading)),
                Note::Guard { condition: term, error, core } => condition.require(arena, term, error, &core),
                Note::Cut(key, effects) => {
                    self.work += 2 + condition.pins.len() as u64 / 12 + condition.atoms.len() as u64;
                    if !std::mem::take(&mut is_known) {
                        condition.atoms.retain(|atom| !self.level.ignores(atom.error, context.is_found));
                        condition = condition.settle(arena, self.level == Pruning::Context)?;
                        self.keep(key, condition.clone());
                    }
                    condition = before_segment(arena, condition, &*effects?)?;
                }
                Note::Start(_) | Note::Step(..) | Note::Unknown => return None,
            }
        }
        Some(condition)
    }
}

/// A condition on the state at a segment's end, as one on the state at its start.
fn before_segment(arena: &mut Arena, after: Condition, effects: &dyn Effects) -> Option<Condition> {
    let mut before = Condition {
        paths: after.paths,
        pins: Vec::with_capacity(after.pins.len() + 8),
        ..Condition::default()
    };
    let mut premises = Vec::new();
    for (var, reading) in after.pins {
        match effects.source(arena, var, reading, &mut premises)? {
            Source::Same => before.pins.push((var, reading)),
            Source::Settled => {}
            Source::Term(term) => {
                let value = reading.term(arena);
                let is_same = arena.eq(term, value);
                before.require(arena, is_same, None, &[]);
            }
        }
    }
    let mut readings: Vec<(Var, Reading)> = after.readings.into_iter().collect();
    readings.sort_unstable_by_key(|&(var, _)| var);
    let mut images: FxHashMap<Var, Term> = FxHashMap::default();
    for (var, reading) in readings {
        let image = match effects.source(arena, var, reading, &mut premises)? {
            Source::Same => {
                before.readings.insert(var, reading);
                arena.var(var, Sort::Int)
            }
            Source::Settled => reading.term(arena),
            Source::Term(term) => term,
        };
        images.insert(var, image);
    }
    let mut substitution = Substitution::default();
    for atom in after.atoms {
        let term = substitution.apply(arena, atom.term, &mut |_, var| images.get(&var).copied())?;
        before.require(arena, term, atom.error, &atom.core);
    }
    premises.retain(|&premise| premise != Term::TRUE);
    for part in premises.into_iter().flat_map(|premise| conjuncts(arena, premise)).collect::<Vec<_>>() {
        // A premise compares a location with the value that it had, which no note may have given.
        match as_pin(arena, part).filter(|(_, reading)| matches!(reading, Reading::Number(_))) {
            Some(pin) => before.pins.push(pin),
            None => before.require(arena, part, None, &[]),
        }
    }
    Some(before)
}
