//! `scanf` on a stream of chunks. Each conversion takes from one chunk, and leaves the character that ended it.
//!
//! A number after white space is not read from digits. It is an input of its own, whose digits the real file gets,
//! so the solver reaches any value at once. Its chunk only says that it is there, and what follows it.

use pathcomb_c_code::FloatKind;
use pathcomb_term::{Domain, Term};
use pathcomb_theory::CharClass;

use super::cursor::{Cursor, Position};
use super::format::{Conversion, Syntax};
use super::text::{TextInput, float_kind};
use super::{Field, Input, Step, Stop};
use crate::libc::io::{Chunk, END, Reader, spaces};
use crate::libc::operands::{is, is_in, join, single};
use crate::{Flow, Machine, Sign, Source, Units, Val, Word};

/// The chunk of a number starts with this if its second byte stands where the number should.
const NO_NUMBER: u8 = b'?';
/// It starts with this if its second byte follows the number. Otherwise what the format expects does.
const OWN_ENDING: u8 = b'!';

pub(super) struct StreamInput(pub Reader);

/// All that has been put back, the next character first.
pub(super) fn take_all_pushed(machine: &mut Machine, reader: Reader) -> Flow<Vec<Val>> {
    std::iter::from_fn(|| reader.take_pushed(machine).transpose()).collect()
}

/// A text of characters that were put back, and of what follows them.
pub(super) fn input_after(machine: &mut Machine, pushed: &[Val], rest: Units) -> TextInput {
    let parts = pushed.iter().map(|&character| single(machine, character, 8)).chain([rest]).collect();
    TextInput { cursor: Cursor::new(join(machine, parts)), unit: 1 }
}

/// Puts back those of the characters that a cursor has not passed, and says whether there were any.
pub(super) fn return_pushed(
    machine: &mut Machine,
    reader: Reader,
    pushed: &[Val],
    cursor: &Cursor,
) -> Flow<bool> {
    let unread =
        (0..pushed.len()).rev().take_while(|&index| !machine.branch(cursor.position.is_past(index))).count();
    for &character in pushed.iter().rev().take(unread) {
        reader.put_back(machine, character)?;
    }
    Ok(unread > 0)
}

/// Whether a chunk starts with a marker and has a byte after it.
fn is_marked(machine: &mut Machine, chunk: &Chunk, marker: u8) -> Term {
    let (is_long, first) = (chunk.has_more_than(machine, 1), chunk.byte(machine, 0));
    let is_marker = contains(machine, &CharClass::of([marker.into()]), first);
    machine.arena().and(is_long, is_marker)
}

fn contains(machine: &mut Machine, class: &CharClass, character: Val) -> Term {
    let term = machine.term(character, 32, Sign::Unsigned);
    class.contains(machine.arena(), term)
}

/// Any integer of a type, and its digits.
fn any_integer(machine: &mut Machine, width: u8, base: u32, sign: Sign) -> Flow<(Val, String)> {
    let (domain, own_width) = if width == 64 { (Domain::Signed64, 64) } else { (Domain::Signed32, 32) };
    let value = machine.next_word(Source::Numbers(domain), domain, own_width)?;
    let (mut number, range) = (machine.term(value, own_width, sign), sign.span(width));
    if width < own_width {
        // That keeps the term linear, as wrapping would not.
        let (whole, arena) = (machine.term(value, own_width, Sign::Signed), machine.arena());
        let (fits, zero) = (arena.between(whole, range.low, range.high), arena.int(0));
        number = arena.ite(fits, whole, zero);
    }
    let digits = match (base, machine.evaluate(number)) {
        (8, number) => format!("{number:o}"),
        (16, number) => format!("{number:x}"),
        (_, number) => number.to_string(),
    };
    Ok((machine.lift(Word::exact(number, width, sign)), digits))
}

/// Any float of a kind, and its digits.
fn any_float(machine: &mut Machine, kind: FloatKind) -> Flow<(Val, String)> {
    let value = machine.next_float(kind)?;
    let digits = match (kind, machine.known_float(value, kind).unwrap_or(0.0)) {
        (_, number) if number.is_nan() => if number.is_sign_negative() { "-nan" } else { "nan" }.to_owned(),
        (FloatKind::Single, number) => format!("{:?}", number as f32),
        (_, number) => format!("{number:?}"),
    };
    Ok((value, digits))
}

impl StreamInput {
    /// Ends a conversion before a character, which may be [`END`].
    fn leave_at(&self, machine: &mut Machine, chunk: &Chunk, character: Val, has_looked: Term) -> Flow<()> {
        if machine.transcribes() && character.bits != END.into() {
            chunk.note(machine, &Units::of_bytes(&[character.bits as u8]))?;
        }
        let is_end = contains(machine, &CharClass::of([END]), character);
        let met_end = machine.arena().and(has_looked, is_end);
        self.0.channel.set_eof(machine, met_end)?;
        chunk.leave(machine)?;
        self.0.put_back(machine, character).map(drop)
    }

    fn any_number(
        &self,
        machine: &mut Machine,
        conversion: &Conversion,
        expected: Option<u32>,
    ) -> Step<Field> {
        let chunk = Chunk::current(machine, self.0.channel)?;
        let exists = chunk.exists(machine);
        if !machine.branch(exists) {
            return chunk.run_dry(machine).map(|()| Err(Stop::End));
        }
        let (is_no_number, second) = (is_marked(machine, &chunk, NO_NUMBER), chunk.byte(machine, 1));
        if machine.branch(is_no_number) {
            let would_fit = contains(machine, &conversion.starts().union(&spaces()), second);
            let obstacle = machine.choose(would_fit, Val::new(NO_NUMBER.into()), second, 32);
            return self.leave_at(machine, &chunk, obstacle, Term::FALSE).map(|()| Err(Stop::Mismatch));
        }
        let (value, digits) = match conversion.syntax {
            Syntax::Integer { base, is_signed } => {
                let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
                any_integer(machine, 8 * conversion.size.min(8), base, sign)?
            }
            _ => any_float(machine, float_kind(machine, conversion))?,
        };
        chunk.note(machine, &Units::of_bytes(digits.as_bytes()))?;
        let (endings, is_followed) = (conversion.continues().complement(), chunk.is_followed(machine));
        let usual = expected.filter(|&unit| endings.has(unit)).unwrap_or(b'\n'.into());
        let usual = machine.choose(is_followed, Val::new(usual.into()), Val::new(END.into()), 32);
        let conditions = [is_marked(machine, &chunk, OWN_ENDING), contains(machine, &endings, second)];
        let has_own = machine.arena().all(&conditions);
        let ending = machine.choose(has_own, second, usual, 32);
        self.leave_at(machine, &chunk, ending, Term::TRUE)?;
        self.0.end_loosely(machine).map(|()| Ok(Field::Number(value)))
    }

    fn characters(&self, machine: &mut Machine, count: usize) -> Step<Field> {
        let mut parts = Vec::new();
        while parts.len() < count
            && let Some(character) = self.0.take_byte(machine)?
        {
            parts.push(single(machine, character, 8));
        }
        Ok(if parts.is_empty() { Err(Stop::End) } else { Ok(Field::Text(join(machine, parts))) })
    }

    /// Reads the very bytes that were put back, and then those of the chunk.
    fn spelled_out(&self, machine: &mut Machine, conversion: &Conversion) -> Step<Field> {
        let pushed = take_all_pushed(machine, self.0)?;
        if pushed.first().is_some_and(|&first| !is_in(machine, first, &conversion.starts())) {
            let nothing = Cursor::new(Units::Known(Vec::new()));
            return return_pushed(machine, self.0, &pushed, &nothing).map(|_| Err(Stop::Mismatch));
        }
        let (chunk, continues) = (Chunk::current(machine, self.0.channel)?, conversion.continues());
        let delimiter = [b'\n'].into_iter().chain(0..=u8::MAX).find(|&byte| !continues.has(byte.into()));
        let rest = chunk.look(machine, delimiter, conversion.width.map(|width| width + 1));
        let mut input = input_after(machine, &pushed, rest);
        let result = input.convert(machine, conversion, None)?;
        let cursor = &input.cursor;
        if return_pushed(machine, self.0, &pushed, cursor)? {
            return Ok(result);
        }
        if machine.transcribes() {
            let taken = cursor.since(machine.arena(), &Position::default());
            let taken = machine.evaluate_units(&taken).split_off(pushed.len());
            chunk.note(machine, &Units::Known(taken))?;
        }
        // Otherwise the delimiter has stopped it, unless this is the last chunk.
        let may_take_all = delimiter.is_none() || result.is_err();
        let is_at_end = cursor.is_at_end(machine.arena());
        if !(may_take_all && machine.branch(is_at_end)) {
            let next = cursor.next_unit(machine, END);
            self.leave_at(machine, &chunk, next, cursor.met_end)?;
            if result.is_ok() && delimiter == Some(b'\n') {
                self.0.end_loosely(machine)?;
            }
        } else if machine.branch(cursor.met_end) {
            chunk.run_dry(machine)?;
        } else {
            chunk.leave(machine)?;
        }
        Ok(result)
    }
}

impl Input for StreamInput {
    fn skip_space(&mut self, machine: &mut Machine) -> Flow<()> {
        self.0.skip_space(machine)
    }

    fn expect(&mut self, machine: &mut Machine, unit: u32) -> Step<()> {
        match self.0.take_byte(machine)? {
            None => Ok(Err(Stop::End)),
            Some(character) if is(machine, character, unit) => Ok(Ok(())),
            Some(character) => self.0.put_back(machine, character).map(|_| Err(Stop::Mismatch)),
        }
    }

    fn count(&mut self, machine: &mut Machine) -> Flow<Val> {
        Err(machine.unsupported("`%n` on a stream"))
    }

    fn convert(
        &mut self,
        machine: &mut Machine,
        conversion: &Conversion,
        expected: Option<u32>,
    ) -> Step<Field> {
        match conversion.syntax {
            Syntax::Characters => self.characters(machine, conversion.width.unwrap_or(1)),
            Syntax::Integer { .. } | Syntax::Float
                if conversion.width.is_none() && self.0.take_fresh_start(machine)? =>
            {
                self.any_number(machine, conversion, expected)
            }
            _ => self.spelled_out(machine, conversion),
        }
    }
}
