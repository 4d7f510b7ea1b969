//! Runs the automaton of a syntax over memory, with or without terms. It reads until no state follows.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::CharClass;
use smallvec::SmallVec;

use super::Numeral;
use crate::libc::text::{allows, in_class, is_nonzero};
use crate::{Flow, Machine, Sign};

pub(super) trait State: Copy + PartialEq {
    /// The state after one more character of ASCII.
    fn next(self, character: u8) -> Option<Self>;
    /// Whether a number may end here.
    fn is_complete(self) -> bool;
}

pub(super) fn is_space(character: u8) -> bool {
    matches!(character, b'\t'..=b'\r' | b' ')
}

/// Each character of the longest number, with the state after it.
pub(super) type Characters<S> = SmallVec<[(u8, S); 32]>;

/// None if there are terms to read.
pub(super) fn read_known<S: State>(
    machine: &mut Machine,
    numeral: Numeral,
    mut state: S,
) -> Flow<Option<Characters<S>>> {
    let mut read = Characters::new();
    let goes_on = |[unit]: [u32; 1]| {
        let Some(next) = u8::try_from(unit).ok().and_then(|character| state.next(character)) else {
            return false;
        };
        state = next;
        read.push((unit as u8, state));
        true
    };
    let is_known = machine.scan_known([numeral.start], numeral.unit, numeral.limit, goes_on)?.is_some();
    read.truncate(read.iter().rposition(|(_, state)| state.is_complete()).map_or(0, |last| last + 1));
    Ok(is_known.then_some(read))
}

/// One unit that may have been read.
pub(super) struct Position<S> {
    pub unit: Term,
    /// When the automaton comes this far, and is in each state after it.
    states: Vec<(S, Term)>,
}

impl<S: State> Position<S> {
    pub fn is_in(&self, arena: &mut Arena, test: impl Fn(S) -> bool) -> Term {
        let cases: Vec<Term> =
            self.states.iter().filter(|(state, _)| test(*state)).map(|&(_, when)| when).collect();
        arena.any(&cases)
    }
}

pub(super) struct Reading<S>(pub Vec<Position<S>>);

impl<S: State> Reading<S> {
    pub fn of(machine: &mut Machine, numeral: Numeral, start: S) -> Flow<Reading<S>> {
        let limit = numeral.limit.map(|limit| machine.term(limit, 64, Sign::Unsigned));
        let (mut positions, mut edges): (Vec<Position<S>>, _) = (Vec::new(), Edges(Vec::new()));
        let first = [(start, Term::TRUE)];
        let scan = machine.scan([numeral.start], numeral.unit, numeral.limit, |arena, [unit]| {
            let is_allowed = allows(arena, limit, positions.len());
            let mut states: Vec<(S, Term)> = Vec::new();
            for &(state, was_there) in positions.last().map_or(&first[..], |last| &last.states) {
                for (next, class) in edges.from(state) {
                    let fits = in_class(arena, unit, class);
                    let when = arena.all(&[was_there, fits, is_allowed]);
                    match states.iter_mut().find(|(own, _)| own == next) {
                        Some((_, earlier)) => *earlier = arena.or(*earlier, when),
                        None if when != Term::FALSE => states.push((*next, when)),
                        None => {}
                    }
                }
            }
            let position = Position { unit, states };
            // That the unit is not zero follows, but shows at a glance that a string has a next one.
            let goes_on = [position.is_in(arena, |_| true), is_nonzero(arena, unit)];
            positions.push(position);
            arena.all(&goes_on)
        })?;
        positions.truncate(scan.length.high().unwrap_or(usize::MAX));
        Ok(Reading(positions))
    }

    pub fn visits(&self, arena: &mut Arena, test: impl Fn(S) -> bool) -> Term {
        let cases: Vec<Term> = self.0.iter().map(|position| position.is_in(arena, &test)).collect();
        arena.any(&cases)
    }

    /// That of the longest number.
    pub fn length(&self, arena: &mut Arena) -> Term {
        self.0.iter().zip(1usize..).fold(arena.int(0), |shorter, (position, length)| {
            let (is_complete, length) = (position.is_in(arena, S::is_complete), arena.int(length));
            arena.ite(is_complete, length, shorter)
        })
    }
}

/// For each state that has been met, the characters that lead to each next one.
struct Edges<S>(Vec<(S, Vec<(S, CharClass)>)>);

impl<S: State> Edges<S> {
    fn from(&mut self, state: S) -> &[(S, CharClass)] {
        let index = self.0.iter().position(|(own, _)| *own == state).unwrap_or_else(|| {
            let mut targets: Vec<(S, Vec<u32>)> = Vec::new();
            for (character, next) in
                (1..128).filter_map(|character| Some((character, state.next(character)?)))
            {
                match targets.iter_mut().find(|(own, _)| *own == next) {
                    Some((_, characters)) => characters.push(character.into()),
                    None => targets.push((next, vec![character.into()])),
                }
            }
            self.0.push((
                state,
                targets.into_iter().map(|(next, characters)| (next, CharClass::of(characters))).collect(),
            ));
            self.0.len() - 1
        });
        &self.0[index].1
    }
}
