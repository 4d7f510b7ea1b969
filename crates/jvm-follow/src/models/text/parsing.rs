//! Numbers, truth values and the constants of enums from their texts.

use pathcomb_jvm_class::Primitive;
use pathcomb_term::{Arena, Sort, Term};
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{Anchoring, CharClass, IntegerSyntax, Regex, Text};

use super::characters::valid_radix;
use super::operands::{bounded, branch, check, constant, fixed_at, provided, text_at};
use super::{classes, comparing, regex_syntax};
use crate::{Call, Contents, Machine, Shadow};

/// Each digit multiplies the terms' coefficients.
const MAX_DIGITS: usize = 128;
/// The floats whose value is modelled.
pub const PLAIN_DECIMAL: &str = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)";
/// What `Double.valueOf` accepts between blanks.
const FLOAT: &str = r"[+-]?(?:NaN|Infinity|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|0[xX](?:\p{XDigit}+(?:\.\p{XDigit}*)?|\.\p{XDigit}+)[pP][+-]?\d+)[fFdD]?)";

/// A text that is read as a whole number.
pub struct Parsed {
    pub is_well_formed: Term,
    pub value: Term,
    /// The most digits that it may have.
    digits: usize,
    radix: u32,
}

impl Parsed {
    pub fn new(machine: &mut Machine, text: &Text, radix: u32) -> Option<Parsed> {
        let mut text = bounded(machine, text).filter(|text| text.capacity() <= Some(MAX_DIGITS))?;
        if provided(machine, |arena| text.all_in(arena, &CharClass::ascii())).is_none() {
            text = text.map(&mut machine.arena, classes::ascii_digit);
        }
        let (arena, syntax) = (&mut machine.arena, IntegerSyntax { base: radix, ..IntegerSyntax::default() });
        let is_well_formed = Regex::new(&syntax.pattern()).ok()?.accepts(arena, &text);
        Some(Parsed {
            is_well_formed,
            value: text.integer_value(arena, radix),
            digits: text.len().high()?,
            radix,
        })
    }

    /// The condition that a well-formed number fits in a signed type.
    pub fn fits(&self, arena: &mut Arena, width: u8) -> Term {
        let limit = u128::from(self.radix).checked_pow(self.digits as u32);
        if limit.is_some_and(|limit| limit <= 1 << (width - 1)) {
            return Term::TRUE;
        }
        arena.between(self.value, Sign::Signed.least(width), Sign::Signed.greatest(width))
    }
}

pub fn width_of(primitive: Primitive) -> u8 {
    match primitive {
        Primitive::Byte => 8,
        Primitive::Short => 16,
        Primitive::Long => 64,
        _ => 32,
    }
}

/// The methods and constructors of boxes and `BigInteger` that take a string.
pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (class, name, descriptor) = call.key();
    let is_parser = name.starts_with("parse") || matches!(name, "valueOf" | "<init>" | "decode");
    (is_parser && descriptor.starts_with("(Ljava/lang/String;")).then_some(())?;
    let (index, primitive) = (usize::from(name == "<init>"), Primitive::from_box(class));
    let text = text_at(machine, call, index)?;
    match primitive {
        Some(Primitive::Boolean) => {
            let word = Text::literal(&mut machine.arena, "true");
            let is_true = comparing::equal_ignoring_case(machine, &text, &word)?;
            return Some(machine.truth(is_true));
        }
        Some(Primitive::Float) => return float(machine, &text, Sort::Float32),
        Some(Primitive::Double) => return float(machine, &text, Sort::Float64),
        _ => {}
    }
    let radix = if call.arguments.len() > index + 1 { fixed_at(machine, call, index + 1)? } else { 10 };
    let Some(radix) = valid_radix(radix) else { return Some(Shadow::None) };
    let parsed = if name == "decode" { decoded(machine, &text) } else { Parsed::new(machine, &text, radix) }?;
    if !check(machine, |_| parsed.is_well_formed) {
        return Some(Shadow::None);
    }
    let Some(width) = primitive.map(width_of) else { return Some(Shadow::Integer(parsed.value)) };
    if name.starts_with("parseUnsigned") {
        check(machine, |arena| {
            let minus = Text::literal(arena, "-");
            let is_signed = text.starts_with(arena, &minus);
            let conditions =
                [arena.not(is_signed), arena.at_most(parsed.value, Sign::Unsigned.greatest(width))];
            arena.all(&conditions)
        });
        return Some(Shadow::Word(Word::exact(parsed.value, width, Sign::Unsigned)));
    }
    check(machine, |arena| parsed.fits(arena, width));
    Some(Shadow::Word(Word::exact(parsed.value, width.max(32), Sign::Signed)))
}

/// A number whose prefix gives its radix.
fn decoded(machine: &mut Machine, text: &Text) -> Option<Parsed> {
    let mut starts = |syntax: &str| {
        let translation = regex_syntax::own(syntax)?;
        Some(branch(machine, |arena| {
            translation.regex.matching(arena, text, Anchoring::Prefix).exists(arena)
        }))
    };
    let (sign, mut prefix) = (usize::from(starts("[+-]")?), (0, 10));
    for (syntax, length, radix) in [("0[xX]", 2, 16), ("#", 1, 16), ("0(?s:.)", 1, 8)] {
        if starts(&format!("[+-]?{syntax}"))? {
            prefix = (length, radix);
            break;
        }
    }
    let digits =
        text.narrowed(&mut machine.arena, sign + prefix.0, None).skip(&mut machine.arena, sign + prefix.0);
    let (parsed, arena) = (Parsed::new(machine, &digits, prefix.1)?, &mut machine.arena);
    let is_unsigned = digits.take(arena, 1).all_in(arena, &CharClass::chars("+-").complement());
    let (is_negative, negated) =
        (text.take(arena, 1).any_in(arena, &CharClass::chars("-")), arena.neg(parsed.value));
    Some(Parsed {
        is_well_formed: arena.and(is_unsigned, parsed.is_well_formed),
        value: arena.ite(is_negative, negated, parsed.value),
        ..parsed
    })
}

fn float(machine: &mut Machine, text: &Text, sort: Sort) -> Option<Shadow> {
    let text = bounded(machine, text).filter(|text| text.capacity() <= Some(MAX_DIGITS))?;
    let between_blanks = |syntax| regex_syntax::own(&format!(r"[\x00- ]*{syntax}[\x00- ]*"));
    let (any, plain) = (between_blanks(FLOAT)?, between_blanks(PLAIN_DECIMAL)?);
    if !check(machine, |arena| any.regex.accepts(arena, &text)) {
        return Some(Shadow::None);
    }
    provided(machine, |arena| plain.regex.accepts(arena, &text))?;
    Some(Shadow::Float(text.decimal_value(&mut machine.arena, sort)))
}

/// `Enum.valueOf`. The runtime gives the names of an enum's constants after that of its class.
pub fn enum_constant(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (Contents::Parts(parts), text) = (call.before.first()?, text_at(machine, call, 1)?) else {
        return None;
    };
    let names = machine.units(&(*parts.get(1)?).into())?;
    let arena = &mut machine.arena;
    let is_named = |name: &[u16]| {
        let name = constant(arena, name);
        text.equals(arena, &name)
    };
    let cases: Vec<Term> =
        names.split(|&unit| unit == b';'.into()).filter(|it| !it.is_empty()).map(is_named).collect();
    if check(machine, |arena| arena.any(&cases)) {
        cases.into_iter().any(|case| machine.branch(case));
    }
    Some(Shadow::None)
}
