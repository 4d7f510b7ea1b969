//! The syntax tree of a regular expression. Flags such as case and line modes are already applied in it.

use crate::CharClass;

/// A regular expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// One unit.
    Class(CharClass),
    Sequence(Vec<Pattern>),
    /// Earlier alternatives are preferred.
    Either(Vec<Pattern>),
    /// Once `min` turns are done, a turn that consumes nothing is the last.
    Repeat {
        body: Box<Pattern>,
        min: usize,
        max: Option<usize>,
        greedy: bool,
    },
    /// Captures under a number from 1.
    Group(usize, Box<Pattern>),
    Anchor(Anchor),
    /// Tests the surroundings and consumes nothing. Groups inside it capture nothing.
    Look {
        look: Look,
        negated: bool,
        body: Box<Pattern>,
    },
}

/// An end of the text. Line ends and word boundaries are written with [`Pattern::Look`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
}

/// Where a test of the surroundings looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Ahead,
    /// The body always matches this many units.
    Behind(usize),
}

impl Pattern {
    /// Exactly these characters.
    pub fn literal(text: &str) -> Pattern {
        Pattern::Sequence(text.chars().map(|unit| Pattern::Class(CharClass::range(unit, unit))).collect())
    }

    /// Once if possible, and otherwise not at all.
    pub fn optional(self) -> Pattern {
        Pattern::Repeat { body: Box::new(self), min: 0, max: Some(1), greedy: true }
    }

    /// As often as possible, and at least `min` times.
    pub fn repeated(self, min: usize) -> Pattern {
        Pattern::Repeat { body: Box::new(self), min, max: None, greedy: true }
    }

    /// Where this pattern matches, or does not, without consuming it.
    pub fn looking(self, look: Look, negated: bool) -> Pattern {
        Pattern::Look { look, negated, body: Box::new(self) }
    }

    /// Where exactly one neighbour is in `word`; if `negated`, everywhere else.
    pub fn boundary(word: &CharClass, negated: bool) -> Pattern {
        let side = |look, absent| Pattern::Class(word.clone()).looking(look, absent);
        let case = |absent| {
            Pattern::Sequence(vec![side(Look::Behind(1), absent), side(Look::Ahead, absent == negated)])
        };
        Pattern::Either(vec![case(false), case(true)])
    }

    /// Whether it might match without consuming anything.
    pub fn may_be_empty(&self) -> bool {
        match self {
            Pattern::Class(_) => false,
            Pattern::Sequence(parts) => parts.iter().all(Pattern::may_be_empty),
            Pattern::Either(options) => options.iter().any(Pattern::may_be_empty),
            Pattern::Repeat { body, min, .. } => *min == 0 || body.may_be_empty(),
            Pattern::Group(_, body) => body.may_be_empty(),
            Pattern::Anchor(_) | Pattern::Look { .. } => true,
        }
    }

    /// The units that a group may capture. Group 0 is the whole pattern.
    pub fn alphabet(&self, group: usize) -> CharClass {
        match self {
            Pattern::Class(class) if group == 0 => class.clone(),
            Pattern::Sequence(parts) | Pattern::Either(parts) => {
                parts.iter().fold(CharClass::default(), |all, part| all.union(&part.alphabet(group)))
            }
            Pattern::Group(number, body) if *number == group => body.alphabet(0),
            Pattern::Group(_, body) | Pattern::Repeat { body, .. } => body.alphabet(group),
            Pattern::Class(_) | Pattern::Anchor(_) | Pattern::Look { .. } => CharClass::default(),
        }
    }

    /// The fewest units that a group captures, if the pattern has that group. Group 0 is the whole pattern.
    pub fn shortest(&self, group: usize) -> Option<usize> {
        let each = |part: &Pattern| part.shortest(group);
        match self {
            Pattern::Group(number, body) if *number == group => body.shortest(0),
            Pattern::Class(_) => (group == 0).then_some(1),
            Pattern::Anchor(_) | Pattern::Look { .. } => (group == 0).then_some(0),
            Pattern::Sequence(parts) if group == 0 => {
                Some(parts.iter().filter_map(each).fold(0, usize::saturating_add))
            }
            Pattern::Sequence(parts) | Pattern::Either(parts) => parts.iter().filter_map(each).min(),
            Pattern::Repeat { body, min, .. } if group == 0 => {
                Some(each(body).unwrap_or(0).saturating_mul(*min))
            }
            Pattern::Group(_, body) | Pattern::Repeat { body, .. } => each(body),
        }
    }

    /// A bound on how many units it reads from where it starts, if there is one.
    pub(super) fn reach(&self) -> Option<usize> {
        match self {
            Pattern::Class(_) => Some(1),
            Pattern::Sequence(parts) => {
                parts.iter().try_fold(0usize, |sum, part| sum.checked_add(part.reach()?))
            }
            Pattern::Either(options) => {
                options.iter().try_fold(0, |most, option| Some(option.reach()?.max(most)))
            }
            Pattern::Repeat { body, max, .. } => body.reach()?.checked_mul((*max)?),
            Pattern::Group(_, body) | Pattern::Look { body, .. } => body.reach(),
            Pattern::Anchor(_) => Some(0),
        }
    }
}
