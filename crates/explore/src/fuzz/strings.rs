//! Edits of texts and byte strings for code that reads them unit by unit.

use pathcomb_model::{Case, Value};

use super::Generator;
use crate::inputs::Layout;

pub(super) const MAX_UNITS: usize = 4_200;
/// Values at the edges of the usual types and buffers.
const EDGES: [i64; 22] = {
    let (int, long) = (i32::MAX as i64, i64::MAX);
    [
        0,
        1,
        -1,
        10,
        16,
        32,
        64,
        100,
        127,
        128,
        255,
        256,
        1_024,
        4_096,
        32_767,
        32_768,
        65_535,
        int,
        int + 1,
        -int - 1,
        long,
        -long - 1,
    ]
};
const BRACKETS: [[u8; 2]; 6] = [*b"()", *b"[]", *b"{}", *b"<>", *b"\"\"", *b"''"];

/// The units of a text or a byte string.
pub(super) fn units(value: &Value) -> Option<Vec<u32>> {
    match value {
        Value::Text(_, units) => Some(units.clone()),
        Value::Bytes(_, bytes) => Some(bytes.iter().map(|&byte| byte.into()).collect()),
        _ => None,
    }
}

/// Lets a function edit a text or a byte string as a text.
pub(super) fn edit_units(value: &mut Value, edit: impl FnOnce(&mut Vec<u32>)) {
    match value {
        Value::Text(_, units) => edit(units),
        Value::Bytes(_, bytes) => {
            let mut units = Vec::with_capacity(bytes.len() + 16);
            units.extend(bytes.iter().map(|&byte| u32::from(byte)));
            edit(&mut units);
            bytes.clear();
            bytes.extend(units.iter().map(|&unit| unit as u8));
        }
        _ => {}
    }
}

pub(super) fn is_string(value: &Value) -> bool {
    matches!(value, Value::Text(..) | Value::Bytes(..))
}

/// How a number can be written into a string.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Unit,
    Bytes { count: usize, is_big_endian: bool },
    Decimal,
    Hexadecimal,
}

impl Spelling {
    pub const ALL: [Spelling; 9] = {
        const fn bytes(count: usize, is_big_endian: bool) -> Spelling {
            Spelling::Bytes { count, is_big_endian }
        }
        let (unit, decimal, hexadecimal) = (Spelling::Unit, Spelling::Decimal, Spelling::Hexadecimal);
        [
            unit,
            decimal,
            hexadecimal,
            bytes(2, false),
            bytes(2, true),
            bytes(4, false),
            bytes(4, true),
            bytes(8, false),
            bytes(8, true),
        ]
    };

    /// The units, if the number fits when it is read with or without a sign. `top` is the greatest unit.
    pub fn of(self, number: i128, top: u32) -> Option<Vec<u32>> {
        let digits = |text: String| Some(text.bytes().map(u32::from).collect());
        match self {
            Spelling::Unit if (-128..0).contains(&number) => Some(vec![(number as u8).into()]),
            Spelling::Unit => u32::try_from(number).ok().filter(|&unit| unit <= top).map(|unit| vec![unit]),
            Spelling::Bytes { count, is_big_endian } => {
                let place = |index: usize| if is_big_endian { count - 1 - index } else { index };
                let fits = (-1 << (8 * count - 1)..1 << (8 * count)).contains(&number);
                fits.then(|| (0..count).map(|index| ((number >> (8 * place(index))) as u8).into()).collect())
            }
            Spelling::Decimal => digits(number.to_string()),
            Spelling::Hexadecimal => digits(format!("{:x}", u64::try_from(number).ok()?)),
        }
    }
}

impl Generator<'_> {
    /// The position of one of the case's strings. Of two the longer is taken, as runs have made it grow.
    pub(super) fn pick_string(&mut self, case: &Case, layout: &Layout) -> Option<usize> {
        let strings = || (0..layout.len()).filter(|&index| is_string(layout.value(case, index)));
        let count = Some(strings().count()).filter(|&count| count > 0)?;
        let picks = [(); 2].map(|()| strings().nth(self.rng.usize(..count)));
        picks.into_iter().flatten().max_by_key(|&index| layout.value(case, index).length())
    }

    pub(super) fn change_string(&mut self, value: &mut Value) {
        let is_binary = matches!(value, Value::Bytes(..)) && self.rng.bool();
        edit_units(value, |units| {
            match self.rng.u8(..20) {
                0..4 if is_binary => self.change_number(units),
                0..3 if units.len() < 100 => self.change_text(units),
                0..11 => self.add_token(units),
                11..13 => self.splice(units),
                13 | 14 if !units.is_empty() => self.change_unit(units),
                _ => self.rearrange(units),
            }
            units.truncate(MAX_UNITS);
        });
    }

    /// A place between units, often the end, where a parser that wants more has stopped.
    fn place(&mut self, units: &[u32]) -> usize {
        if self.chance(0.2) { units.len() } else { self.rng.usize(..=units.len()) }
    }

    /// A stretch, most often a short one.
    fn stretch(&mut self, units: &[u32]) -> std::ops::Range<usize> {
        let (start, most) =
            (self.rng.usize(..units.len().max(1)), [1, 2, 4, 8, 32, MAX_UNITS][self.rng.usize(..6)]);
        start..(start + self.rng.usize(1..=most)).min(units.len())
    }

    /// Puts a piece in, or over what is there.
    pub(super) fn put(&mut self, units: &mut Vec<u32>, piece: &[u32]) {
        let at = self.place(units);
        let end = if self.rng.bool() { at } else { (at + piece.len()).min(units.len()) };
        units.splice(at..end, piece.iter().copied());
    }

    fn change_unit(&mut self, units: &mut [u32]) {
        let unit = &mut units[self.rng.usize(..units.len())];
        *unit = match self.rng.u8(..4) {
            0 | 1 => *unit ^ 1 << self.rng.u8(..8),
            2 => (*unit + self.rng.u32(248..=264)) % 256,
            _ => self.rng.u8(..).into(),
        };
    }

    fn number(&mut self, units: &[u32]) -> i128 {
        let literal = self.rng.choice(&self.literals.ints).and_then(|literal| literal.try_into().ok());
        let number: i128 = match (self.rng.u8(..8), literal) {
            (0..3, Some(literal)) => literal,
            (3, _) => self.rng.usize(..=units.len()) as i128,
            _ => EDGES[self.rng.usize(..EDGES.len())].into(),
        };
        number.saturating_add([0, 0, 0, 1, -1][self.rng.usize(..5)])
    }

    fn change_number(&mut self, units: &mut Vec<u32>) {
        let spelling = Spelling::ALL[self.rng.usize(..Spelling::ALL.len())];
        let number = self.number(units);
        self.put(units, &spelling.of(number, u8::MAX.into()).unwrap_or_else(|| vec![(number as u8).into()]));
    }

    fn add_token(&mut self, units: &mut Vec<u32>) {
        let literals = self.literals;
        match (self.rng.u8(..13), self.rng.choice(&literals.units), self.rng.choice(&literals.texts)) {
            (0..4, Some(&unit), _) => self.put(units, &[unit]),
            (0..6, _, Some(token)) => self.put(units, token),
            (10 | 11, _, Some(token)) => {
                // A token takes the place of a word.
                let is_letter = |unit: &&u32| char::from_u32(**unit).is_some_and(char::is_alphanumeric);
                let at = self.rng.usize(..=units.len());
                let start = at - units[..at].iter().rev().take_while(is_letter).count();
                let end = at + units[at..].iter().take_while(is_letter).count();
                units.splice(start..end, token.iter().copied());
            }
            (12, Some(&mark), Some(token)) => {
                let parts = if self.rng.bool() { [&[mark][..], token] } else { [token, &[mark][..]] };
                self.put(units, &parts.concat());
            }
            (6, ..) => {
                let (pair, inner) = (BRACKETS[self.rng.usize(..BRACKETS.len())], self.stretch(units));
                units.insert(inner.end, pair[1].into());
                units.insert(inner.start, pair[0].into());
            }
            (7, ..) => {
                // Another number takes the place of the next one that is written out.
                let is_digit = |unit: &u32| (48..58).contains(unit);
                let from = self.rng.usize(..=units.len());
                let start = from + units[from..].iter().position(is_digit).unwrap_or(0);
                let end = start + units[start..].iter().take_while(|unit| is_digit(unit)).count();
                let number = self.number(units);
                units.splice(start..end, number.to_string().bytes().map(u32::from));
            }
            _ => {
                let piece = self.piece();
                self.put(units, &piece);
            }
        }
    }

    /// Takes a part of a string of another kept case.
    fn splice(&mut self, units: &mut Vec<u32>) {
        let mut strings = Vec::new();
        if let Some(donor) = self.donor {
            donor.visit(|_, value| {
                strings.extend((is_string(value) && value.length() > Some(0)).then_some(value))
            });
        }
        let Some(other) = self.rng.choice(strings).and_then(self::units) else {
            return self.add_token(units);
        };
        let (at, part) = (self.place(units), self.stretch(&other));
        match self.rng.u8(..8) {
            0 => *units = other,
            1..3 => drop(units.splice(at.., other[part.start..].iter().copied())),
            3..6 => {
                let replaced = if self.rng.bool() { at..at } else { self.stretch(units) };
                units.splice(replaced, other);
            }
            _ => self.put(units, &other[part]),
        }
    }

    fn rearrange(&mut self, units: &mut Vec<u32>) {
        let part = self.stretch(units);
        match self.rng.u8(..16) {
            _ if part.is_empty() => self.add_token(units),
            0..6 => drop(units.drain(part)),
            6..8 => units.truncate(part.start),
            8 => self.rng.shuffle(&mut units[part]),
            9..13 => {
                let copy = units[part].to_vec();
                self.put(units, &copy);
            }
            _ => {
                // A long repeat fills a buffer or nests deeply. It makes a slow run, so it is rare.
                let most = if self.chance(0.15) { 1 << self.rng.u8(6..=12) } else { 16 };
                let added = self.rng.usize(most / 2..=most + most / 8).next_multiple_of(part.len());
                let copies: Vec<u32> = units[part.clone()].iter().copied().cycle().take(added).collect();
                units.splice(part.end..part.end, copies);
            }
        }
    }
}
