//! From a pattern to an automaton.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Anchor, Look, Pattern};
use crate::CharClass;

/// Larger automata give terms that no solver gets through.
const MAX_STATES: usize = 2000;

pub(super) type StateId = usize;

/// Where the whole pattern has matched.
pub(super) const ACCEPT: StateId = 0;
/// Where the body of a test of the surroundings has matched.
const SEEN: StateId = 1;
const FAIL: StateId = 2;

#[derive(Clone, Copy, Debug)]
pub(super) enum State {
    Accept,
    Seen,
    Fail,
    Consume {
        class: usize,
        next: StateId,
    },
    Fork {
        preferred: StateId,
        other: StateId,
    },
    /// Slot `2 * n` is the start of group `n`, and the one after it the end.
    Save {
        slot: usize,
        next: StateId,
    },
    Anchor {
        anchor: Anchor,
        next: StateId,
    },
    Look {
        behind: usize,
        negated: bool,
        body: StateId,
        next: StateId,
    },
}

/// A compiled pattern. It holds no terms, so it serves any arena.
#[derive(Clone, Debug)]
pub struct Regex {
    pub(super) states: Vec<State>,
    pub(super) classes: Vec<CharClass>,
    pub(super) entry: StateId,
    pub(super) groups: usize,
    reach: Option<usize>,
}

/// A pattern needs too many states, such as for a large count of repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the regular expression needs more than {MAX_STATES} states")
    }
}

impl std::error::Error for TooLarge {}

impl Regex {
    pub fn new(pattern: &Pattern) -> Result<Regex, TooLarge> {
        let mut compiler =
            Compiler { states: vec![State::Accept, State::Seen, State::Fail], ..Compiler::default() };
        let entry = compiler.compile(pattern, Next::both(ACCEPT))?;
        let Compiler { states, classes, groups, .. } = compiler;
        Ok(Regex { states, classes, entry, groups, reach: pattern.reach() })
    }

    /// A bound on how many units a match reads from where it starts. With one, anchored matching needs no
    /// bound on the text.
    pub fn reach(&self) -> Option<usize> {
        self.reach
    }

    /// The number of states. The size of a match's terms is about this times the text's capacity.
    pub fn size(&self) -> usize {
        self.states.len()
    }
}

/// Where to go after a pattern. A loop goes round again only if its turn consumed something, so telling the two
/// cases apart leaves the automaton without any cycle that consumes nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Next {
    if_empty: StateId,
    if_consumed: StateId,
}

impl Next {
    fn both(state: StateId) -> Next {
        Next { if_empty: state, if_consumed: state }
    }
}

#[derive(Default)]
struct Compiler {
    states: Vec<State>,
    classes: Vec<CharClass>,
    groups: usize,
    entries: FxHashMap<(*const Pattern, Next), StateId>,
}

impl Compiler {
    fn compile(&mut self, pattern: &Pattern, next: Next) -> Result<StateId, TooLarge> {
        let next = if pattern.may_be_empty() { next } else { Next::both(next.if_consumed) };
        let key = (std::ptr::from_ref(pattern), next);
        if let Some(&entry) = self.entries.get(&key) {
            return Ok(entry);
        }
        let entry = match pattern {
            Pattern::Class(class) => {
                let class = self.intern(class);
                self.add(State::Consume { class, next: next.if_consumed })?
            }
            Pattern::Sequence(parts) => self.chain(parts.iter(), next)?,
            Pattern::Either(options) => {
                let mut entry = FAIL;
                for option in options.iter().rev() {
                    let preferred = self.compile(option, next)?;
                    entry = if entry == FAIL {
                        preferred
                    } else {
                        self.add(State::Fork { preferred, other: entry })?
                    };
                }
                entry
            }
            Pattern::Repeat { min, max, .. } if max.unwrap_or(*min) > MAX_STATES => return Err(TooLarge),
            Pattern::Repeat { body, min, max, greedy } => {
                let optional =
                    self.optional_turns(body, max.map(|max| max.saturating_sub(*min)), *greedy, next)?;
                self.chain(std::iter::repeat_n(&**body, *min), optional)?
            }
            Pattern::Group(number, body) => {
                self.groups = self.groups.max(*number);
                let slot = 2 * number;
                let close = self
                    .each(next, |this, next| this.add(State::Save { slot: slot + 1, next: next.if_empty }))?;
                let next = self.compile(body, close)?;
                self.add(State::Save { slot, next })?
            }
            Pattern::Anchor(anchor) => self.add(State::Anchor { anchor: *anchor, next: next.if_empty })?,
            Pattern::Look { look, negated, body } => {
                let behind = if let Look::Behind(width) = look { *width } else { 0 };
                let body = self.compile(body, Next::both(SEEN))?;
                self.add(State::Look { behind, negated: *negated, body, next: next.if_empty })?
            }
        };
        self.entries.insert(key, entry);
        Ok(entry)
    }

    /// Builds something for both cases: that nothing was consumed before it, and that something was.
    fn each(
        &mut self,
        next: Next,
        mut build: impl FnMut(&mut Compiler, Next) -> Result<StateId, TooLarge>,
    ) -> Result<Next, TooLarge> {
        let if_consumed = build(self, Next::both(next.if_consumed))?;
        let if_empty = if next.if_empty == next.if_consumed { if_consumed } else { build(self, next)? };
        Ok(Next { if_empty, if_consumed })
    }

    fn chain<'p>(
        &mut self,
        parts: impl DoubleEndedIterator<Item = &'p Pattern>,
        mut next: Next,
    ) -> Result<StateId, TooLarge> {
        for part in parts.rev() {
            next = self.each(next, |this, next| this.compile(part, next))?;
        }
        Ok(next.if_empty)
    }

    fn optional_turns(
        &mut self,
        body: &Pattern,
        count: Option<usize>,
        greedy: bool,
        next: Next,
    ) -> Result<Next, TooLarge> {
        let turn = |this: &mut Compiler, exit: StateId, again: StateId| {
            let entry = this.compile(body, Next { if_empty: exit, if_consumed: again })?;
            let (preferred, other) = if greedy { (entry, exit) } else { (exit, entry) };
            Ok(State::Fork { preferred, other })
        };
        let mut again = next.if_consumed;
        match count {
            Some(0) => return Ok(next),
            Some(count) => {
                for _ in 1..count {
                    let fork = turn(self, next.if_consumed, again)?;
                    again = self.add(fork)?;
                }
            }
            None => {
                again = self.add(State::Fail)?;
                self.states[again] = turn(self, next.if_consumed, again)?;
            }
        }
        self.each(next, |this, exit| {
            if count.is_none() && exit.if_empty == next.if_consumed {
                return Ok(again);
            }
            let fork = turn(this, exit.if_empty, again)?;
            this.add(fork)
        })
    }

    fn add(&mut self, state: State) -> Result<StateId, TooLarge> {
        self.states.push(state);
        if self.states.len() > MAX_STATES { Err(TooLarge) } else { Ok(self.states.len() - 1) }
    }

    fn intern(&mut self, class: &CharClass) -> usize {
        self.classes.iter().position(|known| known == class).unwrap_or_else(|| {
            self.classes.push(class.clone());
            self.classes.len() - 1
        })
    }
}
