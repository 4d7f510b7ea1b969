//! The syntax of `scanf`'s formats.

use pathcomb_theory::CharClass;

use crate::libc::io::spaces;
use crate::libc::print::Parser;

pub(super) enum Directive {
    Space,
    Literal(u32),
    /// `%n`, with the size of its integer and the index of its argument.
    Count(u8, Option<usize>),
    Conversion(Conversion),
}

pub(super) enum Syntax {
    /// A base of zero is that of the number's prefix.
    Integer {
        base: u32,
        is_signed: bool,
    },
    Float,
    Characters,
    /// A run of the characters in a class.
    Run(CharClass),
}

pub(super) struct Conversion {
    pub syntax: Syntax,
    pub width: Option<usize>,
    /// The size in bytes that its modifier asks for.
    pub size: u8,
    /// Whether it stores a pointer to a new block.
    pub allocates: bool,
    /// The index of its argument, unless it stores nothing.
    pub argument: Option<usize>,
}

impl Conversion {
    /// The characters that it can start with.
    pub fn starts(&self) -> CharClass {
        match &self.syntax {
            Syntax::Integer { base: 0, .. } => CharClass::chars("+-0123456789"),
            Syntax::Integer { base, .. } => CharClass::digits(*base).union(&CharClass::chars("+-")),
            Syntax::Float => CharClass::chars("+-0123456789.iInN"),
            Syntax::Characters => CharClass::any(),
            Syntax::Run(class) => class.clone(),
        }
    }

    /// The characters that might not end it.
    pub fn continues(&self) -> CharClass {
        match &self.syntax {
            Syntax::Integer { base: base @ (8 | 10), .. } => CharClass::digits(*base),
            Syntax::Integer { .. } => CharClass::digits(16).union(&CharClass::chars("xX")),
            Syntax::Float => CharClass::chars("0123456789.eExXiI("),
            _ => self.starts(),
        }
    }
}

/// The class after `%[`.
fn class(parser: &mut Parser<'_>) -> Option<CharClass> {
    let (is_negated, mut ranges) = (parser.eat(b'^'), Vec::new());
    while ranges.is_empty() || !parser.eat(b']') {
        let unit = parser.take()?;
        match (ranges.last(), parser.rest.first()) {
            (Some(&(_, low)), Some(&high)) if unit == b'-'.into() && high != b']'.into() && low <= high => {
                ranges.push((low, parser.take()?));
            }
            _ => ranges.push((unit, unit)),
        }
    }
    let class = CharClass::new(ranges);
    Some(if is_negated { class.complement() } else { class })
}

/// None if a conversion is incomplete or unknown. The white space that a conversion skips is a directive too.
pub(super) fn parse(format: &[u32]) -> Option<Vec<Directive>> {
    let (mut parser, mut directives, spaces) = (Parser { rest: format, next: 0 }, Vec::new(), spaces());
    let skip = |directives: &mut Vec<Directive>| {
        if !matches!(directives.last(), Some(Directive::Space)) {
            directives.push(Directive::Space);
        }
    };
    while let Some(unit) = parser.take() {
        if spaces.has(unit) {
            skip(&mut directives);
            continue;
        } else if unit != b'%'.into() {
            directives.push(Directive::Literal(unit));
            continue;
        }
        let (position, is_suppressed, _) = (parser.position(), parser.eat(b'*'), parser.eat(b'\''));
        let (width, allocates, mut size) =
            (parser.number().filter(|&width| width > 0), parser.eat(b'm'), parser.size());
        let letter = u8::try_from(parser.take()?).ok()?;
        if !b"cCn[".contains(&letter) {
            skip(&mut directives);
        }
        if letter == b'%' {
            directives.push(Directive::Literal(unit));
            continue;
        } else if matches!(letter, b'C' | b'S') {
            size = 8;
        }
        let argument = (!is_suppressed).then(|| position.unwrap_or_else(|| parser.next_argument()));
        let syntax = match letter {
            b'n' => {
                directives.push(Directive::Count(size.min(8), argument));
                continue;
            }
            b'd' => Syntax::Integer { base: 10, is_signed: true },
            b'i' => Syntax::Integer { base: 0, is_signed: true },
            b'u' => Syntax::Integer { base: 10, is_signed: false },
            b'o' => Syntax::Integer { base: 8, is_signed: false },
            b'x' | b'X' => Syntax::Integer { base: 16, is_signed: false },
            b'c' | b'C' => Syntax::Characters,
            b's' | b'S' => Syntax::Run(spaces.complement()),
            b'[' => Syntax::Run(class(&mut parser)?),
            _ if b"aAeEfFgG".contains(&letter) => Syntax::Float,
            _ => return None,
        };
        directives.push(Directive::Conversion(Conversion { syntax, width, size, allocates, argument }));
    }
    Some(directives)
}
