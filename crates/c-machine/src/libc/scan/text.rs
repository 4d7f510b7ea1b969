//! `scanf` on a text. It takes the characters that glibc takes, which may be more than make a number.

use pathcomb_c_code::{Architecture, FloatKind};
use pathcomb_term::Term;
use pathcomb_theory::CharClass;

use super::cursor::{Cursor, Position};
use super::format::{Conversion, Syntax};
use super::{Field, Input, Step, Stop};
use crate::libc::io::spaces;
use crate::libc::numerals::{Numeral, parse_float, parse_integer};
use crate::libc::operands::WIDE;
use crate::{Flow, Machine, Sign, Val};

/// How many characters a number may have.
const MAX_NUMERAL: u64 = 1 << 14;

/// A text, whose characters have this size.
pub(super) struct TextInput {
    pub cursor: Cursor,
    pub unit: u8,
}

pub(super) fn float_kind(machine: &Machine, conversion: &Conversion) -> FloatKind {
    match (conversion.size, machine.code.architecture) {
        (..8, _) => FloatKind::Single,
        (8, _) => FloatKind::Double,
        (_, Architecture::X86_64) => FloatKind::Extended,
        (_, Architecture::AArch64) => FloatKind::Quadruple,
    }
}

fn either_case(letter: char) -> CharClass {
    CharClass::range(letter, letter).ignoring_ascii_case()
}

impl TextInput {
    /// Splits the path on whether a unit of a class comes next, and takes it if so.
    fn accepts(&mut self, machine: &mut Machine, class: &CharClass) -> bool {
        let sees = self.cursor.sees(machine.arena(), class);
        let is_there = machine.branch(sees);
        if is_there {
            self.cursor.take_one(machine.arena(), class);
        }
        is_there
    }

    /// Why nothing fits here.
    fn stop(&mut self, machine: &mut Machine) -> Stop {
        let is_at_end = self.cursor.is_at_end(machine.arena());
        if !machine.branch(is_at_end) {
            return Stop::Mismatch;
        }
        self.cursor.met_end = Term::TRUE;
        Stop::End
    }

    /// Takes the characters of an integer, and says whether they make one.
    fn take_integer(&mut self, machine: &mut Machine, mut base: u32) -> Term {
        let (zero, mut has_zero) = (CharClass::chars("0"), Term::FALSE);
        self.cursor.take_one(machine.arena(), &CharClass::chars("+-"));
        if base == 16 {
            has_zero = self.cursor.take_one(machine.arena(), &zero);
            self.cursor.take_if(machine.arena(), has_zero, &either_case('x'), false);
        } else if base == 0 && self.accepts(machine, &zero) {
            (has_zero, base) = (Term::TRUE, if self.accepts(machine, &either_case('x')) { 16 } else { 8 });
        }
        let arena = machine.arena();
        let has_digits = self.cursor.take_run(arena, &CharClass::digits(if base == 0 { 10 } else { base }));
        // It looks past an integer even if the field is full.
        self.cursor.limit(None);
        self.cursor.peek(arena);
        arena.or(has_zero, has_digits)
    }

    /// Takes the letters of a word. One that differs is taken too.
    fn take_word(&mut self, machine: &mut Machine, word: &str) -> bool {
        let is_whole = word.chars().all(|letter| self.accepts(machine, &either_case(letter)));
        if !is_whole {
            self.cursor.peek(machine.arena());
            self.cursor.take_one(machine.arena(), &CharClass::any());
        }
        is_whole
    }

    fn take_float(&mut self, machine: &mut Machine) -> Term {
        let signs = CharClass::chars("+-");
        self.cursor.take_one(machine.arena(), &signs);
        if self.accepts(machine, &either_case('n')) {
            let is_whole = self.take_word(machine, "an");
            return machine.arena().bool(is_whole);
        } else if self.accepts(machine, &either_case('i')) {
            let is_whole = self.take_word(machine, "nf") && {
                self.cursor.peek(machine.arena());
                !self.accepts(machine, &either_case('i')) || self.take_word(machine, "nity")
            };
            return machine.arena().bool(is_whole);
        }
        let arena = machine.arena();
        let has_zero = self.cursor.take_one(arena, &CharClass::chars("0"));
        let has_prefix = self.cursor.take_if(arena, has_zero, &either_case('x'), false);
        let is_hex = machine.branch(has_prefix);
        let (digits, marker) =
            if is_hex { (CharClass::digits(16), 'p') } else { (CharClass::digits(10), 'e') };
        let (arena, cursor) = (machine.arena(), &mut self.cursor);
        let has_whole = cursor.take_run(arena, &digits);
        let has_point = cursor.take_one(arena, &CharClass::chars("."));
        let has_fraction = cursor.take_if(arena, has_point, &digits, true);
        let has_digits = arena.any(&[if is_hex { Term::FALSE } else { has_zero }, has_whole, has_fraction]);
        let has_marker = cursor.take_if(arena, has_digits, &either_case(marker), false);
        cursor.take_if(arena, has_marker, &signs, false);
        cursor.take_if(arena, has_marker, &CharClass::digits(10), true);
        cursor.peek(arena);
        arena.or(has_digits, if is_hex { has_point } else { Term::FALSE })
    }

    /// What it has passed since a position, where `strtol` and `strtod` can read it.
    fn numeral(&self, machine: &mut Machine, start: &Position) -> Flow<Numeral> {
        let units = self.cursor.padded_since(machine.arena(), start);
        if machine.count(&units).bits >= MAX_NUMERAL {
            return Err(machine.unsupported("so long a number"));
        }
        let room = machine.scratch("scanned numeral", MAX_NUMERAL * u64::from(WIDE))?;
        machine.write(room, &units, self.unit, true)?;
        Ok(Numeral { start: room, unit: self.unit, limit: None })
    }
}

impl Input for TextInput {
    fn skip_space(&mut self, machine: &mut Machine) -> Flow<()> {
        self.cursor.take_run(machine.arena(), &spaces());
        self.cursor.peek(machine.arena());
        Ok(())
    }

    fn expect(&mut self, machine: &mut Machine, unit: u32) -> Step<()> {
        Ok(if self.accepts(machine, &CharClass::of([unit])) { Ok(()) } else { Err(self.stop(machine)) })
    }

    fn count(&mut self, machine: &mut Machine) -> Flow<Val> {
        Ok(self.cursor.count(machine))
    }

    fn convert(&mut self, machine: &mut Machine, conversion: &Conversion, _: Option<u32>) -> Step<Field> {
        let starts = self.cursor.sees(machine.arena(), &conversion.starts());
        if !machine.branch(starts) {
            return Ok(Err(self.stop(machine)));
        }
        let start = self.cursor.position.clone();
        self.cursor.limit(conversion.width.or(matches!(conversion.syntax, Syntax::Characters).then_some(1)));
        let is_whole = match conversion.syntax {
            Syntax::Integer { base, .. } => self.take_integer(machine, base),
            Syntax::Float => self.take_float(machine),
            Syntax::Characters | Syntax::Run(_) => {
                self.cursor.take_run(machine.arena(), &conversion.starts());
                self.cursor.peek(machine.arena());
                Term::TRUE
            }
        };
        self.cursor.limit(None);
        if !machine.branch(is_whole) {
            return Ok(Err(Stop::Mismatch));
        }
        Ok(Ok(match conversion.syntax {
            Syntax::Integer { base, is_signed } => {
                let (numeral, sign) =
                    (self.numeral(machine, &start)?, if is_signed { Sign::Signed } else { Sign::Unsigned });
                Field::Number(parse_integer(machine, numeral, base, sign, 8 * conversion.size.min(8))?.value)
            }
            Syntax::Float => {
                let numeral = self.numeral(machine, &start)?;
                Field::Number(parse_float(machine, numeral, float_kind(machine, conversion))?.value)
            }
            Syntax::Characters | Syntax::Run(_) => Field::Text(self.cursor.since(machine.arena(), &start)),
        }))
    }
}
