//! The texts of values, and concatenation.
//!
//! Most numbers are printed without a split, since such texts are seldom looked at. Small ones, such as the values of
//! characters, tend to be read again, so the path fixes their lengths.

use pathcomb_jvm_class::{Literal, Primitive, Signature};
use pathcomb_term::{Arena, Span, Term};
use pathcomb_theory::word::Sign;
use pathcomb_theory::{Cut, LetterCase, Offset, Text, digits_of, fits_digits};

use super::characters::{valid_radix, within};
use super::operands::{constant, fixed_at, join, provided, result_units, sequence, single, text_at};
use crate::{Call, Contents, Machine, Shadow, Value};

/// The numbers of digits that a `BigInteger` is held to.
const DIGIT_BOUNDS: [u32; 3] = [20, 48, 128];
/// The greatest magnitude of a small number.
const SMALL: i128 = 1 << 17;
/// In a recipe, these stand for the next argument and the next constant.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

/// A part of a new text.
pub enum Piece {
    Known(Text),
    /// It is concrete, and only the whole text shows what it is.
    Unknown,
}

/// The texts of the pieces, given what they really came to together.
pub fn resolve(machine: &mut Machine, pieces: Vec<Piece>, actual: &[u16]) -> Option<Vec<Text>> {
    let is_unknown = |piece: &Piece| matches!(piece, Piece::Unknown);
    let gap = pieces.iter().position(is_unknown).zip(pieces.iter().rposition(is_unknown));
    let known = |pieces: &[Piece]| -> Vec<Text> {
        let text = |piece: &Piece| if let Piece::Known(text) = piece { Some(text.clone()) } else { None };
        pieces.iter().filter_map(text).collect()
    };
    let Some((first, last)) = gap else { return Some(known(&pieces)) };
    for text in known(&pieces[first..last]) {
        text.as_constant(&mut machine.arena)?;
    }
    let (before, after) = (known(&pieces[..first]), known(&pieces[last..]));
    let mut length = |texts: &[Text]| -> Option<usize> {
        texts.iter().map(|text| usize::try_from(machine.evaluate_int(text.len().term())?).ok()).sum()
    };
    let middle = actual.get(length(&before)?..actual.len().checked_sub(length(&after)?)?)?;
    let middle = constant(&mut machine.arena, middle);
    Some([before, vec![middle], after].concat())
}

/// What `String.valueOf` gives for an argument, which has a primitive type or else is an object.
pub fn piece(machine: &mut Machine, call: &Call, value: &Value, primitive: Option<Primitive>) -> Piece {
    if let Some(text) = printed(machine, call, value, primitive) {
        return Piece::Known(text);
    }
    if machine.involves_inputs(value) {
        let class = value.object().map(|id| machine.class(id)).or(primitive.map(Primitive::box_class));
        let name = class.and_then(|class| class.rsplit('/').next()).unwrap_or("Object");
        machine.lose(&format!("{}.toString", if name.contains('[') { "Object" } else { name }));
    }
    Piece::Unknown
}

fn printed(machine: &mut Machine, call: &Call, value: &Value, primitive: Option<Primitive>) -> Option<Text> {
    let asked = call.callbacks.iter().find(|callback| {
        &*callback.method.name == "toString"
            && callback.arguments.first().is_some_and(|receiver| receiver.concrete == value.concrete)
    });
    let value = asked.and_then(|callback| callback.ending.value()).unwrap_or(value);
    if value.is_null() {
        return Some(Text::literal(&mut machine.arena, "null"));
    }
    let contents = value.object().map(|id| machine.contents(id).clone()).unwrap_or_default();
    match value.object().map_or(primitive, |id| Primitive::from_box(machine.class(id))) {
        Some(Primitive::Float | Primitive::Double) => None,
        Some(Primitive::Char) => {
            let unit = machine.int(value)?;
            Some(single(&mut machine.arena, unit))
        }
        Some(Primitive::Boolean) => {
            let (condition, arena) = (machine.condition(value)?, &mut machine.arena);
            let (yes, no) = (Text::literal(arena, "true"), Text::literal(arena, "false"));
            Some(Text::choose(arena, condition, &yes, &no))
        }
        Some(_) => {
            numeral(machine, value, 10, LetterCase::Lower).map(|numeral| numeral.text(&mut machine.arena))
        }
        None if matches!(contents, Contents::Integer(_)) => {
            numeral(machine, value, 10, LetterCase::Lower).map(|numeral| numeral.text(&mut machine.arena))
        }
        None => sequence(machine, value, &contents),
    }
}

/// A whole number in writing.
pub struct Numeral {
    /// A minus or nothing.
    pub sign: Text,
    pub digits: Text,
}

impl Numeral {
    /// Given that the magnitude fits in `count` digits.
    fn new(arena: &mut Arena, number: Term, radix: u32, count: u32, case: LetterCase) -> Numeral {
        let is_natural = if arena.span(number).low >= 0 { Term::TRUE } else { arena.at_least(number, 0) };
        let negated = arena.neg(number);
        let magnitude = arena.ite(is_natural, number, negated);
        let mut steps = Vec::new();
        for zeros in 0..count - 1 {
            let is_shorter = fits_digits(arena, magnitude, radix, count - 1 - zeros);
            steps.push(arena.not(is_shorter));
        }
        let (zeros, places) =
            (Offset::from_steps(arena, 0, &steps), digits_of(arena, magnitude, radix, count, case));
        let digits = Text::from_units(arena, places).slice(arena, &Cut::FromStart(zeros), &Cut::FromEnd(0));
        let (minus, signs) = (arena.int(b'-'), Offset::from_steps(arena, 0, &[is_natural]));
        Numeral { sign: Text::prefix_of(arena, vec![minus], signs), digits }
    }

    pub fn text(self, arena: &mut Arena) -> Text {
        Text::concat(arena, &[self.sign, self.digits])
    }
}

/// A number, its box or a `BigInteger`.
pub fn numeral(machine: &mut Machine, value: &Value, radix: u32, case: LetterCase) -> Option<Numeral> {
    let number = machine.int(value)?;
    if machine.arena.span(number).is_within(Span::between(-SMALL, SMALL)) {
        return small_numeral(machine, number, radix, case);
    }
    let count = match machine.word(value) {
        Some(word) => digit_count(&mut machine.arena, number, word.width, radix),
        None => DIGIT_BOUNDS.into_iter().find(|&count| {
            let fits = |arena: &mut Arena| {
                let negated = arena.neg(number);
                let sides = [number, negated].map(|side| fits_digits(arena, side, radix, count));
                arena.all(&sides)
            };
            provided(machine, fits).is_some()
        })?,
    };
    Some(Numeral::new(&mut machine.arena, number, radix, count, case))
}

fn small_numeral(machine: &mut Machine, number: Term, radix: u32, case: LetterCase) -> Option<Numeral> {
    let is_natural = provided(machine, |arena| within(arena, number, 0, i64::MAX)).is_some();
    let magnitude = if is_natural { number } else { machine.arena.neg(number) };
    let fits = |count: &u32| {
        provided(machine, |arena| within(arena, magnitude, i64::MIN, i64::from(radix).pow(*count) - 1))
            .is_some()
    };
    let (count, arena) = ((1..=SMALL.ilog(radix.into()) + 1).find(fits)?, &mut machine.arena);
    let digits = digits_of(arena, magnitude, radix, count, case);
    Some(Numeral {
        sign: Text::literal(arena, if is_natural { "" } else { "-" }),
        digits: Text::from_units(arena, digits),
    })
}

/// The low `width` bits of a number or its box.
pub fn unsigned_numeral(
    machine: &mut Machine,
    value: &Value,
    width: u8,
    radix: u32,
    case: LetterCase,
) -> Option<Numeral> {
    let (word, arena) = (machine.word(value)?, &mut machine.arena);
    let number =
        if width < word.width { word.truncate(arena, width) } else { word }.value(arena, Sign::Unsigned);
    let count = digit_count(arena, number, width, radix);
    Some(Numeral::new(arena, number, radix, count, case))
}

/// The most digits that a number of at most `width` bits can have.
fn digit_count(arena: &mut Arena, number: Term, width: u8, radix: u32) -> u32 {
    let span = arena.span(number);
    let greatest = span.low.unsigned_abs().max(span.high.unsigned_abs()).min((1 << width) - 1);
    greatest.checked_ilog(radix.into()).unwrap_or(0) + 1
}

/// The methods of boxes and `BigInteger` that print.
pub fn number(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (value, name) = (call.arguments.first()?, &*call.method.name);
    let radix = match name {
        "toString" | "toUnsignedString" if call.arguments.len() == 2 => {
            valid_radix(fixed_at(machine, call, 1)?).unwrap_or(10)
        }
        "toString" => {
            return printed(machine, call, value, Primitive::from_box(&call.class)).map(Shadow::text);
        }
        "toUnsignedString" => 10,
        "toHexString" => 16,
        "toOctalString" => 8,
        "toBinaryString" => 2,
        _ => return None,
    };
    let numeral = if name == "toString" {
        numeral(machine, value, radix, LetterCase::Lower)?
    } else {
        let width = machine.word(value)?.width;
        unsigned_numeral(machine, value, width, radix, LetterCase::Lower)?
    };
    Some(Shadow::text(numeral.text(&mut machine.arena)))
}

/// `String.valueOf` and `Objects.toString`.
pub fn value_of(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let primitive = Signature::parse(&call.method.descriptor).ok()?.parameters.first()?.unboxed();
    let piece = piece(machine, call, call.arguments.first()?, primitive);
    finish(machine, call, vec![piece])
}

/// The shadow of the string that a call has made of the pieces.
pub fn finish(machine: &mut Machine, call: &Call, pieces: Vec<Piece>) -> Option<Shadow> {
    if call.result().is_none_or(Value::is_null) || matches!(pieces[..], [Piece::Unknown]) {
        return Some(Shadow::None);
    }
    let actual = result_units(machine, call)?;
    let parts = resolve(machine, pieces, &actual)?;
    join(machine, &parts).map(Shadow::text)
}

/// The `+` of strings.
pub fn concatenate(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let types = Signature::parse(&call.method.descriptor).ok()?.parameters;
    let (mut arguments, mut constants) = (call.arguments.iter().zip(&types), call.constants.iter());
    let recipe = match constants.next() {
        Some(Literal::Text(recipe)) => recipe.to_vec(),
        _ => vec![ARGUMENT; types.len()],
    };
    let mut pieces = Vec::new();
    for run in recipe.chunk_by(|a, b| [a, b].iter().all(|unit| !matches!(**unit, ARGUMENT | CONSTANT))) {
        pieces.push(match run {
            [ARGUMENT] => {
                let (value, ty) = arguments.next()?;
                piece(machine, call, value, ty.unboxed())
            }
            [CONSTANT] => match constants.next()? {
                Literal::Text(units) => Piece::Known(constant(&mut machine.arena, units)),
                _ => Piece::Unknown,
            },
            units => Piece::Known(constant(&mut machine.arena, units)),
        });
    }
    finish(machine, call, pieces)
}

/// The items of an array among the arguments, once the path has fixed their number.
pub fn array_items(machine: &mut Machine, call: &Call, index: usize) -> Option<Vec<Value>> {
    let array = call.object(index).filter(|&id| machine.class(id).starts_with('['))?;
    let length = machine.int(&machine.array_length(array))?;
    machine.fix(length)?;
    machine.elements(array, &call.before[index])
}

/// `String.join`.
pub fn joined(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (separator, items) = (text_at(machine, call, 0)?, array_items(machine, call, 1)?);
    let mut pieces = Vec::new();
    for item in items {
        pieces.extend((!pieces.is_empty()).then(|| Piece::Known(separator.clone())));
        pieces.push(piece(machine, call, &item, None));
    }
    finish(machine, call, pieces)
}
