//! Readers and input streams over a text in memory.
//!
//! A wrapper shares the cursor of what it wraps, as if it had no buffer.

use std::cell::RefCell;
use std::rc::Rc;

use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{CharClass, Side, Text};

use super::arrays;
use super::operands::{
    ascending, bounded, branch, check, check_range, confined, fixed_at, int_at, provided, shadow, text_at,
};
use crate::{Call, Machine, Shadow, Value};

/// The most units that one call copies.
const MAX_COPIED: usize = 1_100;

/// A place in a text.
#[derive(Clone)]
pub struct Cursor {
    text: Text,
    /// The path has decided that the text is at least this long.
    position: usize,
    /// What comes first, from the last of them back.
    unread: Vec<Term>,
}

impl Cursor {
    pub fn new(text: Text) -> Cursor {
        Cursor { text, position: 0, unread: Vec::new() }
    }

    pub fn rest(&self, arena: &mut Arena) -> Text {
        let rest = self.text.narrowed(arena, self.position, None).skip(arena, self.position);
        let unread = Text::from_units(arena, self.unread.iter().rev().copied().collect());
        Text::concat(arena, &[unread, rest])
    }

    /// The next unit, after a split on whether there is one.
    fn read(&mut self, machine: &mut Machine) -> Option<Term> {
        self.unread.pop().or_else(|| {
            branch(machine, |arena| self.text.len().exceeds(arena, self.position)).then(|| {
                self.position += 1;
                self.text.unit(&mut machine.arena, self.position - 1)
            })
        })
    }

    /// Passes as many units as there are, up to a limit, and gives their number once the path has fixed it.
    fn advance(&mut self, machine: &mut Machine, limit: Term) -> Option<usize> {
        let available = self.rest(&mut machine.arena).len().term();
        let count = if branch(machine, |arena| arena.le(limit, available)) { limit } else { available };
        provided(machine, |arena| arena.at_most(count, MAX_COPIED))?;
        let count = usize::try_from(machine.fix(count)?).ok()?;
        self.position += count.saturating_sub(self.unread.len());
        self.unread.truncate(self.unread.len().saturating_sub(count));
        Some(count)
    }

    /// The next line without its ending. The inner None means that the text has ended.
    pub fn line(&mut self, machine: &mut Machine, ends: &CharClass) -> Option<Option<Text>> {
        let rest = self.rest(&mut machine.arena);
        if branch(machine, |arena| rest.is_empty(arena)) {
            return Some(None);
        }
        let rest = bounded(machine, &rest)?;
        if !branch(machine, |arena| rest.any_in(arena, ends)) {
            *self = Cursor::new(Text::literal(&mut machine.arena, ""));
            return Some(Some(rest));
        }
        let arena = &mut machine.arena;
        let (tail, pair) = (rest.strip(arena, &ends.complement(), Side::Start), Text::literal(arena, "\r\n"));
        let ending = if branch(machine, |arena| tail.starts_with(arena, &pair)) { 2 } else { 1 };
        *self = Cursor { position: ending, ..Cursor::new(tail.clone()) };
        Some(Some(rest.before(&mut machine.arena, &tail)))
    }
}

/// The state of a reader, a stream or a scanner.
#[derive(Clone)]
pub struct Source {
    pub cursor: Rc<RefCell<Cursor>>,
    mark: Cursor,
}

impl Source {
    pub fn new(text: Text) -> Source {
        Source { cursor: Rc::new(RefCell::new(Cursor::new(text.clone()))), mark: Cursor::new(text) }
    }

    /// That of the first argument of a constructor.
    pub fn wrapped(machine: &Machine, call: &Call) -> Option<Source> {
        machine.state::<Source>(call.object(1)?).cloned()
    }

    /// The characters of a stream of bytes, provided that they are ASCII.
    pub fn decoded(self, machine: &mut Machine, charset: Option<&Value>) -> Option<Source> {
        arrays::keeps_ascii(machine, charset).then_some(())?;
        let rest = self.cursor.borrow().rest(&mut machine.arena);
        confined(machine, &rest, &CharClass::ascii()).map(|_| self)
    }
}

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if call.method.is_constructor() {
        return construct(machine, call);
    }
    let receiver = call.object(0)?;
    let source = machine.state::<Source>(receiver)?.clone();
    let cursor = &mut *source.cursor.borrow_mut();
    match (&*call.method.name, call.arguments.len()) {
        ("close" | "markSupported", _) => {}
        ("read" | "readNBytes", 2 | 4) => return read_into(machine, call, cursor),
        // It has been closed, or has no room or no mark.
        ("read" | "readLine" | "ready" | "reset" | "unread", _) if call.has_thrown() => {}
        ("read", 1) => return Some(cursor.read(machine).map(Shadow::int).unwrap_or_default()),
        ("readLine", _) => return Some(shadow(cursor.line(machine, &CharClass::chars("\r\n"))?)),
        ("readAllBytes", _) => {
            let rest = cursor.rest(&mut machine.arena);
            let bytes = confined(machine, &rest, &CharClass::ascii())?;
            *cursor = Cursor::new(Text::literal(&mut machine.arena, ""));
            machine.set_array_text(call.result()?.object()?, bytes);
        }
        ("available", _) => return Some(Shadow::int(cursor.rest(&mut machine.arena).len().term())),
        ("ready", _) => {
            // A `StringReader` is ready even at its end, and other readers are not.
            branch(machine, |arena| cursor.rest(arena).is_empty(arena));
        }
        ("skip", _) => {
            let count = int_at(machine, call, 1)?;
            provided(machine, |arena| arena.at_least(count, 0))?;
            cursor.advance(machine, count)?;
        }
        ("mark", _) => {
            fixed_at(machine, call, 1)?;
            machine.state_mut::<Source>(receiver)?.mark = cursor.clone();
        }
        ("reset", _) => *cursor = source.mark.clone(),
        ("unread", _) => {
            let units = match int_at(machine, call, 1) {
                Some(unit) => vec![truncated(&mut machine.arena, unit, call.class.ends_with("Stream"))],
                None => {
                    let text = arrays::portion(machine, call, 1)??;
                    let count = machine.fix(text.len().term())? as usize;
                    (0..count).rev().map(|index| text.unit(&mut machine.arena, index)).collect()
                }
            };
            cursor.unread.extend(units);
        }
        _ => return None,
    }
    Some(Shadow::None)
}

fn truncated(arena: &mut Arena, unit: Term, is_byte: bool) -> Term {
    Word::wrapping(unit, if is_byte { 8 } else { 16 }).value(arena, Sign::Unsigned)
}

fn construct(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let source = match call.method.class.strip_prefix("java/io/")? {
        "StringReader" => Source::new(text_at(machine, call, 1)?),
        "CharArrayReader" | "ByteArrayInputStream" => {
            if call.arguments.len() > 2 {
                // These take a range that is too long without complaint.
                let (start, count) = (int_at(machine, call, 2)?, int_at(machine, call, 3)?);
                let length = machine.int(&machine.array_length(call.object(1)?))?;
                let order = [machine.arena.int(0), start, machine.arena.add(start, count), length];
                provided(machine, |arena| ascending(arena, &order))?;
            }
            Source::new(arrays::portion(machine, call, 1)??)
        }
        "InputStreamReader" => Source::wrapped(machine, call)?.decoded(machine, call.arguments.get(2))?,
        "BufferedReader"
        | "PushbackReader"
        | "FilterReader"
        | "BufferedInputStream"
        | "PushbackInputStream"
        | "FilterInputStream" => {
            if let Some(size) = int_at(machine, call, 2) {
                check(machine, |arena| arena.at_least(size, 1));
            }
            Source::wrapped(machine, call)?
        }
        _ => return None,
    };
    if let Some(made) = call.result().and_then(Value::object) {
        machine.set_state(made, source);
    }
    Some(Shadow::None)
}

/// The result is concrete, since the path fixes it.
fn read_into(machine: &mut Machine, call: &Call, cursor: &mut Cursor) -> Option<Shadow> {
    let array = call.object(1).filter(|&id| machine.component(id).is_some())?;
    let length = machine.int(&machine.array_length(array))?;
    let start = int_at(machine, call, 2).unwrap_or_else(|| machine.arena.int(0));
    let limit = int_at(machine, call, 3).unwrap_or(length);
    let end = machine.arena.add(start, limit);
    if check_range(machine, start, end, length) && !call.has_thrown() {
        let rest = cursor.rest(&mut machine.arena);
        // Whether nothing at all is reported as 0 or as -1 depends on both.
        branch(machine, |arena| rest.is_empty(arena));
        branch(machine, |arena| arena.at_most(limit, 0));
        let (start, count) = (machine.fix(start)? as usize, cursor.advance(machine, limit)?);
        // A buffered source may give less than it has.
        (call.result()?.concrete.whole()?.max(0) as usize == count).then_some(())?;
        arrays::fill(machine, array, start, &rest, count)?;
    }
    Some(Shadow::None)
}
