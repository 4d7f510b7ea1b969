//! Splitting a bounded text into a known number of parts.

use pathcomb_term::{Arena, Term};

use crate::{CharClass, Side, Text};

/// What stands between the parts.
#[derive(Clone, Copy)]
pub enum Separator<'a> {
    /// A text that is not empty. Parts may be empty.
    Text(&'a Text),
    /// Any run of units in the class, also before the first part and after the last. No part is empty.
    Run(&'a CharClass),
}

/// The parts of a text, and the conditions under which there are that many.
#[derive(Clone, Default)]
pub struct Split {
    /// In the order in which they were cut off.
    pub parts: Vec<Text>,
    /// Each condition, in the order of the scan, with the value that it must have.
    pub decisions: Vec<(Term, bool)>,
}

impl Text {
    /// Splits from one side, at no more than `limit` separators, given that this yields `count` parts.
    pub fn split(
        &self,
        arena: &mut Arena,
        separator: Separator<'_>,
        side: Side,
        limit: Option<usize>,
        count: usize,
    ) -> Split {
        let mut split = Split::default();
        let mut rest = self.clone();
        for index in 0..=count {
            if let Separator::Run(class) = separator {
                split.decisions.push((rest.any_in(arena, &class.complement()), index < count));
                if index == count {
                    break;
                }
                rest = rest.strip(arena, class, side).narrowed(arena, 1, None);
            }
            if limit == Some(index) {
                split.parts.push(rest);
                break;
            }
            let (part, remainder) = match separator {
                Separator::Run(class) => {
                    let remainder = rest.strip(arena, &class.complement(), side);
                    let part = rest.beside(arena, &remainder, side).0;
                    (part.narrowed(arena, 1, None), remainder)
                }
                Separator::Text(text) => {
                    let found = rest.find(arena, text, side);
                    split.decisions.push((found.exists, index + 1 < count));
                    if index + 1 >= count {
                        split.parts.push(rest);
                        break;
                    }
                    rest.beside(arena, &found.part, side)
                }
            };
            split.parts.push(part);
            rest = remainder;
        }
        split
    }

    /// Splits into lines, given that there are `count`. Each unit in `breaks` ends a line, and so does a carriage
    /// return together with the line feed after it. A line includes its ending if `keep_ends` is set.
    pub fn lines(&self, arena: &mut Arena, breaks: &CharClass, keep_ends: bool, count: usize) -> Split {
        let mut split = Split::default();
        let mut rest = self.clone();
        let pair = Text::literal(arena, "\r\n");
        for index in 0..=count {
            split.decisions.push((rest.any_in(arena, &CharClass::any()), index < count));
            if index == count {
                break;
            }
            let tail = rest.strip(arena, &breaks.complement(), Side::Start);
            let double = tail.starts_with(arena, &pair);
            let (one, two) = (tail.start.plus(arena, 1), tail.start.plus(arena, 2));
            let next = crate::Offset::choose(arena, double, &two, &one).min(arena, &rest.end);
            let end = if keep_ends { &next } else { &tail.start };
            split.parts.push(rest.part(arena, &rest.start, end));
            rest = rest.part(arena, &next, &rest.end);
        }
        split
    }

    /// What lies between a side and a part, and what lies beyond the part.
    fn beside(&self, arena: &mut Arena, part: &Text, side: Side) -> (Text, Text) {
        let (before, after) = (self.before(arena, part), self.after(arena, part));
        if side == Side::Start { (before, after) } else { (after, before) }
    }
}
