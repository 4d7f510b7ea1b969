//! The texts and indices that a call is given, and the splits that make them fit for the theory.

use std::rc::Rc;

use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Relation, Sign, relate};
use pathcomb_theory::{CharClass, Cut, Offset, Text};

use crate::{Call, Concrete, Contents, DISAGREEMENT, Machine, Shadow, Value};

/// The most units that an operation visits once each.
const MAX_VISITED: usize = 1_200;
/// The most units in a text that is written out anew, which costs terms for each pair of them.
pub const MAX_REWRITTEN: usize = 128;
/// How deep joins may nest before a text is written out. It is below the theory's own limit, which has no cap on size.
const MAX_DEPTH: usize = 15;

/// The state of a builder.
pub struct Buffer {
    pub text: Text,
    /// What the text is joined from, so that appending need not nest one join in another.
    pub parts: Vec<Text>,
}

pub fn branch(machine: &mut Machine, condition: impl FnOnce(&mut Arena) -> Term) -> bool {
    let condition = condition(&mut machine.arena);
    machine.branch(condition)
}

pub fn check(machine: &mut Machine, condition: impl FnOnce(&mut Arena) -> Term) -> bool {
    let condition = condition(&mut machine.arena);
    machine.check(FindingKind::Exception, condition)
}

/// Splits on the condition under which a model is exact. None if it fails.
pub fn provided(machine: &mut Machine, condition: impl FnOnce(&mut Arena) -> Term) -> Option<()> {
    let condition = condition(&mut machine.arena);
    machine.branch_on_size(condition).then_some(())
}

pub fn truth(machine: &mut Machine, condition: impl FnOnce(&mut Arena) -> Term) -> Shadow {
    let condition = condition(&mut machine.arena);
    machine.truth(condition)
}

pub fn constant(arena: &mut Arena, units: &[u16]) -> Text {
    Text::constant(arena, units.iter().map(|&unit| unit.into()))
}

pub fn single(arena: &mut Arena, unit: Term) -> Text {
    Text::from_units(arena, vec![unit])
}

/// A string or a builder that really holds `contents`.
pub fn sequence(machine: &mut Machine, value: &Value, contents: &Contents) -> Option<Text> {
    if let Shadow::Text(text) = &value.shadow {
        return Some(Text::clone(text));
    }
    match (machine.state::<Buffer>(value.object()?), contents) {
        (Some(Buffer { text, .. }), _) => Some(text.clone()),
        (None, Contents::Text(units)) => Some(constant(&mut machine.arena, units)),
        _ => None,
    }
}

/// A string or a builder among the arguments, as it was before the call.
pub fn text_at(machine: &mut Machine, call: &Call, index: usize) -> Option<Text> {
    sequence(machine, call.arguments.get(index)?, call.before.get(index)?)
}

pub fn bounded_at(machine: &mut Machine, call: &Call, index: usize) -> Option<Text> {
    let text = text_at(machine, call, index)?;
    bounded(machine, &text)
}

/// The units of an argument that is the same for all inputs.
pub fn spelling_at(machine: &mut Machine, call: &Call, index: usize) -> Option<Vec<u32>> {
    text_at(machine, call, index)?.as_constant(&mut machine.arena)
}

pub fn int_at(machine: &mut Machine, call: &Call, index: usize) -> Option<Term> {
    machine.int(call.arguments.get(index)?)
}

/// A number among the arguments, once the path has fixed it.
pub fn fixed_at(machine: &mut Machine, call: &Call, index: usize) -> Option<i64> {
    let term = int_at(machine, call, index)?;
    machine.fix(term)
}

/// The same text with a modest bound on its length.
pub fn bounded(machine: &mut Machine, text: &Text) -> Option<Text> {
    // A unit of a join costs terms for each place where a part may start, and its capacity adds up the worst cases.
    let is_joined = text.depth() > 0;
    let as_it_is = if is_joined { MAX_REWRITTEN } else { MAX_VISITED };
    let text = match text.capacity() {
        Some(capacity) if capacity <= as_it_is => text.clone(),
        _ => {
            let bound = machine.bound(text.len().term())?;
            text.narrowed(&mut machine.arena, 0, Some(bound))
        }
    };
    let (capacity, longest) =
        (text.capacity().filter(|&it| it <= MAX_VISITED)?, text.len().high().unwrap_or(0));
    // The join remembers its units. Made one by one, they stop at the run's limit on terms, and not far past it.
    if is_joined && (capacity == longest || capacity > MAX_REWRITTEN) {
        for index in 0..longest {
            text.unit(&mut machine.arena, index);
            (!machine.is_spent()).then_some(())?;
        }
    }
    Some(text)
}

/// The same text, bounded, provided that all its units are in the class.
pub fn confined(machine: &mut Machine, text: &Text, class: &CharClass) -> Option<Text> {
    let text = bounded(machine, text)?;
    provided(machine, |arena| text.all_in(arena, class))?;
    Some(text)
}

/// The parts end to end.
pub fn join(machine: &mut Machine, parts: &[Text]) -> Option<Text> {
    let mut shallow = Vec::with_capacity(parts.len());
    for part in parts {
        shallow.push(if part.depth() < MAX_DEPTH { part.clone() } else { written_out(machine, part)? });
    }
    Some(Text::concat(&mut machine.arena, &shallow))
}

fn written_out(machine: &mut Machine, text: &Text) -> Option<Text> {
    let bound = machine.bound(text.len().term()).filter(|&bound| bound <= 2 * MAX_REWRITTEN)?;
    let arena = &mut machine.arena;
    Some(text.narrowed(arena, 0, Some(bound)).map(arena, |_, unit| unit))
}

/// The condition that each term is at most the next.
pub fn ascending(arena: &mut Arena, terms: &[Term]) -> Term {
    let at_most = |pair: &[Term]| relate(arena, Relation::AtMost(Sign::Signed), pair[0], pair[1]);
    let conditions: Vec<Term> = terms.windows(2).map(at_most).collect();
    arena.all(&conditions)
}

/// Checks that `0 <= start <= end <= length`.
pub fn check_range(machine: &mut Machine, start: Term, end: Term, length: Term) -> bool {
    let zero = machine.arena.int(0);
    let is_in_range = ascending(&mut machine.arena, &[zero, start, end, length]);
    machine.check(FindingKind::OutOfBounds, is_in_range)
}

/// Checks that the text has a unit at the index.
pub fn check_index(machine: &mut Machine, text: &Text, index: Term) -> bool {
    let arena = &mut machine.arena;
    let is_in_range = match natural(arena, index) {
        Some(index) => text.len().exceeds(arena, index),
        None => {
            let (zero, last) = (arena.int(0), arena.offset(text.len().term(), -1));
            ascending(arena, &[zero, index, last])
        }
    };
    machine.check(FindingKind::OutOfBounds, is_in_range)
}

/// The value of a constant that is not negative.
pub fn natural(arena: &Arena, term: Term) -> Option<usize> {
    usize::try_from(arena.as_i128(term)?).ok()
}

/// The unit at an index that is in range.
pub fn unit_at(machine: &mut Machine, text: &Text, index: Term) -> Option<Term> {
    if let Some(index) = natural(&machine.arena, index) {
        return Some(text.unit(&mut machine.arena, index));
    }
    let (text, arena) = (bounded(machine, text)?, &mut machine.arena);
    let distance = arena.sub(text.len().term(), index);
    Some(match natural(arena, distance) {
        Some(distance) => text.unit_from_end(arena, distance),
        None => text.unit_at(arena, index),
    })
}

/// The part between two indices, given that `0 <= start <= end <= length`.
pub fn part(machine: &mut Machine, text: &Text, start: Term, end: Term) -> Option<Text> {
    let (first, last) = (natural(&machine.arena, start), natural(&machine.arena, end));
    let text = if first.is_some() { text.clone() } else { bounded(machine, text)? };
    let arena = &mut machine.arena;
    let text = text.narrowed(arena, last.or(first).unwrap_or(0), None);
    let cut = |arena: &mut Arena, index: Term| match natural(arena, index) {
        Some(index) => Cut::FromStart(Offset::constant(arena, index)),
        None => {
            let distance = arena.sub(text.len().term(), index);
            let anywhere = Cut::FromStart(Offset::new(index, 0, text.len().high()));
            natural(arena, distance).map_or(anywhere, Cut::FromEnd)
        }
    };
    let (from, to, count) = (cut(arena, start), cut(arena, end), arena.sub(end, start));
    let slice = text.slice(arena, &from, &to);
    Some(match natural(arena, count) {
        Some(count) => slice.narrowed(arena, count, Some(count)),
        None => slice,
    })
}

/// The part between two indices after a check of them. The inner None means that it failed.
pub fn checked_part(machine: &mut Machine, text: &Text, start: Term, end: Term) -> Option<Option<Text>> {
    if check_range(machine, start, end, text.len().term()) {
        part(machine, text, start, end).map(Some)
    } else {
        Some(None)
    }
}

/// The nearest position in a bounded text to any index.
pub fn clamped(arena: &mut Arena, index: Term, text: &Text) -> Offset {
    let (is_negative, zero) = (arena.at_most(index, -1), arena.int(0));
    let index = arena.ite(is_negative, zero, index);
    let fixed = natural(arena, index);
    Offset::new(index, fixed.unwrap_or(0), fixed).min(arena, text.len())
}

/// The shadow of a string, or none if the call has thrown.
pub fn shadow(text: Option<Text>) -> Shadow {
    text.map(Shadow::text).unwrap_or_default()
}

/// A string that the JDK has made along the way, with its shadow.
pub fn string_value(machine: &mut Machine, call: &Call, actual: Concrete, text: Text) -> Value {
    let value = machine.checked(actual, Shadow::text(text), || call.method.label());
    if call.arguments.iter().all(|argument| argument.concrete != actual) {
        machine.tie(&value);
    }
    value
}

/// Records a model's own fault, unless the text has these units in this run.
pub fn verify(machine: &mut Machine, call: &Call, text: &Text, units: &[u16]) -> Option<()> {
    let is_right = machine.spells(text, units);
    if !is_right {
        machine.lose(&(call.method.label() + DISAGREEMENT));
    }
    is_right.then_some(())
}

/// The real characters of what the call returned.
pub fn result_units(machine: &Machine, call: &Call) -> Option<Rc<[u16]>> {
    machine.units(call.result()?)
}

/// The name of a `Charset`, a `Locale` or an enum's constant.
pub fn name_of(machine: &Machine, value: &Value) -> Option<String> {
    let Contents::Parts(parts) = machine.contents(value.object()?) else { return None };
    Some(String::from_utf16_lossy(&machine.units(&(*parts.first()?).into())?))
}
