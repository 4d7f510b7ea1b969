//! The syntax of `printf`'s formats.

/// A format may name no argument past this one.
const MAX_ARGUMENTS: usize = 4_096;

pub(super) enum Piece<'f> {
    Literal(&'f [u32]),
    Conversion(Conversion),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub is_left: bool,
    pub has_plus: bool,
    pub has_space: bool,
    pub is_alternative: bool,
    pub has_zeros: bool,
}

/// A width or a precision.
#[derive(Clone, Copy)]
pub(super) enum Amount {
    Given(usize),
    /// The index of an argument.
    Argument(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Conversion {
    pub flags: Flags,
    pub width: Option<Amount>,
    pub precision: Option<Amount>,
    /// The size in bytes that its modifier asks for: that of an integer, or 16 for a `long double`.
    pub size: u8,
    pub letter: u8,
    /// The index of its argument. `%m` has none.
    pub argument: Option<usize>,
}

impl Conversion {
    pub fn is_float(&self) -> bool {
        b"aAeEfFgG".contains(&self.letter)
    }

    /// How many bits its argument is passed in.
    pub fn passed_width(&self) -> u8 {
        match self.letter {
            _ if self.is_float() && self.size == 16 => 128,
            b'c' => 32,
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if self.size <= 4 => 32,
            _ => 64,
        }
    }
}

/// A position in a format, of `printf` or of `scanf`.
pub(in crate::libc) struct Parser<'f> {
    pub rest: &'f [u32],
    /// The index of the argument that comes next.
    pub next: usize,
}

impl Parser<'_> {
    pub fn eat(&mut self, expected: u8) -> bool {
        let is_there = self.rest.first() == Some(&expected.into());
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    pub fn take(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    pub fn number(&mut self) -> Option<usize> {
        let digits = self.rest.iter().map_while(|&unit| char::from_u32(unit)?.to_digit(10));
        let add = |(count, sum): (usize, usize), digit| (count + 1, (10 * sum + digit as usize).min(1 << 40));
        let (count, number) = digits.fold((0, 0), add);
        self.rest = &self.rest[count..];
        (count > 0).then_some(number)
    }

    /// The index of an argument that is given as in `%2$d`.
    pub fn position(&mut self) -> Option<usize> {
        let start = self.rest;
        let position = self.number().filter(|number| (1..=MAX_ARGUMENTS).contains(number) && self.eat(b'$'));
        if position.is_none() {
            self.rest = start;
        }
        position.map(|position| position - 1)
    }

    pub fn next_argument(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// The size in bytes that a modifier asks for. `L` and `ll` are alike, and ask for 16.
    pub fn size(&mut self) -> u8 {
        if self.eat(b'h') {
            if self.eat(b'h') { 1 } else { 2 }
        } else if self.eat(b'l') {
            if self.eat(b'l') { 16 } else { 8 }
        } else if self.eat(b'L') || self.eat(b'q') {
            16
        } else if b"jzZt".iter().any(|&letter| self.eat(letter)) {
            8
        } else {
            4
        }
    }

    fn amount(&mut self) -> Option<Amount> {
        if !self.eat(b'*') {
            return self.number().map(Amount::Given);
        }
        Some(Amount::Argument(self.position().unwrap_or_else(|| self.next_argument())))
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        while let Some(&flag) = b"-+ #0'I".iter().find(|&&flag| self.eat(flag)) {
            match flag {
                b'-' => flags.is_left = true,
                b'+' => flags.has_plus = true,
                b' ' => flags.has_space = true,
                b'#' => flags.is_alternative = true,
                b'0' => flags.has_zeros = true,
                _ => {}
            }
        }
        flags
    }
}

/// None if a conversion is incomplete or unknown.
pub(super) fn parse(format: &[u32]) -> Option<Vec<Piece<'_>>> {
    let (mut parser, mut pieces) = (Parser { rest: format, next: 0 }, Vec::new());
    while !parser.rest.is_empty() {
        if !parser.eat(b'%') {
            let length = parser.rest.iter().take_while(|&&unit| unit != b'%'.into()).count();
            pieces.push(Piece::Literal(parser.rest.split_off(..length)?));
            continue;
        }
        let (position, flags, width) = (parser.position(), parser.flags(), parser.amount());
        let precision = parser.eat(b'.').then(|| parser.amount().unwrap_or(Amount::Given(0)));
        let (size, letter) = match (parser.size(), u8::try_from(parser.take()?).ok()?) {
            (_, b'%') => {
                pieces.push(Piece::Literal(&[b'%' as u32]));
                continue;
            }
            (_, letter @ (b'C' | b'S')) => (8, letter.to_ascii_lowercase()),
            (size, letter) if b"diouxXaAeEfFgGcspnm".contains(&letter) => (size, letter),
            _ => return None,
        };
        let argument = (letter != b'm').then(|| position.unwrap_or_else(|| parser.next_argument()));
        pieces.push(Piece::Conversion(Conversion { flags, width, precision, size, letter, argument }));
    }
    Some(pieces)
}
