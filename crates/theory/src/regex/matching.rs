//! The terms of one match.

use pathcomb_term::{Arena, Term};
use rustc_hash::FxHashMap;

use super::Anchor;
use super::compile::{ACCEPT, Regex, State, StateId};
use crate::{Found, Offset, Text};

/// Where a match must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchoring {
    /// From the first position to the end of the text.
    Whole,
    /// From the first position.
    Prefix,
    /// At the leftmost position that has a match.
    Anywhere,
}

/// Whether a group took part in a match, and what it captured last.
pub type Group = Found;

/// A state at a position of the text's row.
type Place = (StateId, usize);

/// One attempt to match a text.
pub struct Matching<'r> {
    regex: &'r Regex,
    text: Text,
    whole: bool,
    /// Whether the match can be finished from each place that was reached.
    viable: FxHashMap<Place, Term>,
    /// The keys of `viable`, each after all that it depends on.
    order: Vec<Place>,
    consumes: FxHashMap<(usize, usize), Term>,
    /// For each position at which the match may start, whether there is one from there.
    starts: Vec<(usize, Term)>,
}

impl Regex {
    /// Matches a text. It must be bounded, unless the match is anchored and [`Regex::reach`] has a value.
    pub fn matching(&self, arena: &mut Arena, text: &Text, anchoring: Anchoring) -> Matching<'_> {
        self.matching_in(arena, text, text, anchoring)
    }

    /// Matches from the start of `rest`, a part of `text`. Anchors and looks behind see all of `text`.
    pub fn matching_in(
        &self,
        arena: &mut Arena,
        text: &Text,
        rest: &Text,
        anchoring: Anchoring,
    ) -> Matching<'_> {
        let anywhere = anchoring == Anchoring::Anywhere;
        assert!(
            text.capacity().is_some() || (!anywhere && self.reach().is_some()),
            "this match needs a bounded text"
        );
        let mut matching = Matching {
            regex: self,
            text: text.clone(),
            whole: anchoring == Anchoring::Whole,
            viable: FxHashMap::default(),
            order: Vec::new(),
            consumes: FxHashMap::default(),
            starts: Vec::new(),
        };
        let latest = if anywhere { text.end.bound() } else { rest.start.bound() };
        for position in rest.start.low()..=latest {
            let allowed = if anywhere {
                let within = [rest.start.at_most(arena, position), text.end.at_least(arena, position)];
                arena.all(&within)
            } else {
                rest.start.is(arena, position)
            };
            let viable = matching.explore(arena, (self.entry, position));
            matching.starts.push((position, arena.and(allowed, viable)));
        }
        matching
    }

    /// Whether the whole text matches.
    pub fn accepts(&self, arena: &mut Arena, text: &Text) -> Term {
        self.matching(arena, text, Anchoring::Whole).exists(arena)
    }
}

impl Matching<'_> {
    /// Whether there is a match.
    pub fn exists(&self, arena: &mut Arena) -> Term {
        let starts: Vec<Term> = self.starts.iter().map(|&(_, starts)| starts).collect();
        arena.any(&starts)
    }

    /// Each group by its number, given that there is a match. Group 0 is the match itself.
    pub fn groups(&self, arena: &mut Arena) -> Vec<Group> {
        let first = self.text.start.low();
        let width = self.order.iter().map(|&(_, position)| position + 1 - first).max().unwrap_or(1);
        let mut slots = vec![vec![Term::FALSE; width]; 2 * self.regex.groups + 2];
        let mut arrivals: FxHashMap<Place, Vec<Term>> = FxHashMap::default();
        let starts: Vec<_> = self.starts.iter().filter(|(_, starts)| *starts != Term::FALSE).collect();
        let mut none_earlier = Term::TRUE;
        for (index, &&(position, starts_here)) in starts.iter().enumerate() {
            let chosen =
                if index + 1 == starts.len() { none_earlier } else { arena.and(none_earlier, starts_here) };
            let not_here = arena.not(starts_here);
            none_earlier = arena.and(none_earlier, not_here);
            slots[0][position - first] = chosen;
            arrivals.insert((self.regex.entry, position), vec![chosen]);
        }
        for &place in self.order.iter().rev() {
            let Some(ways) = arrivals.remove(&place) else { continue };
            let (passed, (state, position)) = (arena.any(&ways), place);
            let slot = match self.regex.states[state] {
                State::Save { slot, .. } => Some(slot),
                _ => (state == ACCEPT).then_some(1),
            };
            if let Some(slot) = slot {
                let mark = &mut slots[slot][position - first];
                *mark = arena.or(*mark, passed);
            }
            for (next, condition) in self.moves(arena, place).into_iter().flatten() {
                let taken = arena.and(passed, condition);
                if taken != Term::FALSE {
                    arrivals.entry(next).or_default().push(taken);
                }
            }
        }
        let group = |(number, slots): (usize, &[Vec<Term>])| {
            let start = Offset::last(arena, first, &slots[0]);
            let end = if number == 0
                && self.whole
                && slots[1].iter().filter(|&&mark| mark != Term::FALSE).count() > 1
            {
                self.text.end.clone()
            } else {
                Offset::last(arena, first, &slots[1])
            };
            let exists = if self.is_certain(number) { Term::TRUE } else { arena.any(&slots[1]) };
            Found { exists, part: self.text.part(arena, &start, &end) }
        };
        slots.chunks(2).enumerate().map(group).collect()
    }

    /// Whether every way through the automaton captures the group.
    fn is_certain(&self, number: usize) -> bool {
        let mut seen = vec![false; self.regex.states.len()];
        let mut stack = vec![self.regex.entry];
        while let Some(state) = stack.pop() {
            if std::mem::replace(&mut seen[state], true) {
                continue;
            }
            match self.regex.states[state] {
                State::Save { slot, .. } if slot == 2 * number + 1 => {}
                State::Fork { preferred, other } => stack.extend([preferred, other]),
                State::Consume { next, .. }
                | State::Save { next, .. }
                | State::Anchor { next, .. }
                | State::Look { next, .. } => stack.push(next),
                State::Accept | State::Seen | State::Fail => {}
            }
        }
        number == 0 || !seen[ACCEPT]
    }

    /// Where the winning path goes from a place that it passes, and when.
    fn moves(&self, arena: &mut Arena, (state, position): Place) -> [Option<(Place, Term)>; 2] {
        let only = |place| [Some((place, Term::TRUE)), None];
        match self.regex.states[state] {
            State::Accept | State::Seen | State::Fail => [None, None],
            State::Consume { next, .. } => only((next, position + 1)),
            State::Save { next, .. } | State::Anchor { next, .. } | State::Look { next, .. } => {
                only((next, position))
            }
            State::Fork { preferred, other } => {
                let (preferred, other) = ((preferred, position), (other, position));
                let works = self.viable[&preferred];
                if self.viable.get(&other) == Some(&Term::FALSE) {
                    return only(preferred);
                }
                [Some((preferred, works)), Some((other, arena.not(works)))]
            }
        }
    }

    fn explore(&mut self, arena: &mut Arena, root: Place) -> Term {
        let mut stack = vec![root];
        while let Some(&place) = stack.last() {
            if self.viable.contains_key(&place) {
                stack.pop();
                continue;
            }
            match self.viability(arena, place) {
                Ok(viable) => {
                    self.viable.insert(place, viable);
                    self.order.push(place);
                }
                Err(needed) => stack.push(needed),
            }
        }
        self.viable[&root]
    }

    /// Whether the match can be finished from a place within the text, or the place to look at first.
    fn viability(&mut self, arena: &mut Arena, (state, position): Place) -> Result<Term, Place> {
        let (guard, next) = match self.regex.states[state] {
            State::Accept if self.whole => return Ok(self.text.end.at_most(arena, position)),
            State::Accept | State::Seen => return Ok(Term::TRUE),
            State::Fail => return Ok(Term::FALSE),
            State::Fork { preferred, other } => {
                return Ok(arena.or(self.known((preferred, position))?, self.known((other, position))?));
            }
            State::Consume { class, next } => (self.consumes(arena, class, position), (next, position + 1)),
            State::Save { next, .. } => (Term::TRUE, (next, position)),
            State::Anchor { anchor: Anchor::Start, next } => {
                (self.text.start.at_least(arena, position), (next, position))
            }
            State::Anchor { anchor: Anchor::End, next } => {
                (self.text.end.at_most(arena, position), (next, position))
            }
            State::Look { behind, negated, body, next } => {
                let seen = match position.checked_sub(behind).filter(|&from| from >= self.text.start.low()) {
                    Some(from) if behind == 0 => self.known((body, from))?,
                    Some(from) => {
                        let (matches, room) =
                            (self.known((body, from))?, self.text.start.at_most(arena, from));
                        arena.and(room, matches)
                    }
                    None => Term::FALSE,
                };
                (arena.literal(seen, !negated), (next, position))
            }
        };
        if guard == Term::FALSE { Ok(guard) } else { Ok(arena.and(guard, self.known(next)?)) }
    }

    fn known(&self, place: Place) -> Result<Term, Place> {
        self.viable.get(&place).copied().ok_or(place)
    }

    fn consumes(&mut self, arena: &mut Arena, class: usize, position: usize) -> Term {
        *self.consumes.entry((class, position)).or_insert_with(|| {
            let present = self.text.end.exceeds(arena, position);
            if present == Term::FALSE {
                return present;
            }
            let unit = self.text.store.unit(arena, position);
            let member = self.regex.classes[class].contains(arena, unit);
            arena.and(present, member)
        })
    }
}
