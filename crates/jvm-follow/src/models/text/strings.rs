//! The methods of `String`, and those that its builders share with it.

use pathcomb_theory::Text;
use pathcomb_theory::word::Word;

use super::operands::{bounded, check_index, checked_part, int_at, join, shadow, text_at, truth, unit_at};
use super::{arrays, classes, comparing, formatting, matchers, printing, rewriting, searching};
use crate::{Call, Machine, Shadow};

/// The hash of a longer text has coefficients that no solver copes with.
const MAX_HASHED: usize = 96;

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    match &*call.method.name {
        "<init>" | "valueOf" | "copyValueOf" if call.method.descriptor.starts_with("([") => {
            arrays::to_string(machine, call)
        }
        "<init>" => text_at(machine, call, 1).map(Shadow::text),
        "valueOf" => printing::value_of(machine, call),
        "format" | "formatted" => formatting::format(machine, call),
        "join" => printing::joined(machine, call),
        "intern" => text_at(machine, call, 0).map(Shadow::text),
        "concat" => {
            let parts = [text_at(machine, call, 0)?, text_at(machine, call, 1)?];
            join(machine, &parts).map(Shadow::text)
        }
        "hashCode" => {
            let text = text_at(machine, call, 0)?;
            hash(machine, &text)
        }
        "isBlank" => {
            let text = text_at(machine, call, 0)?;
            let text = bounded(machine, &text)?;
            Some(truth(machine, |arena| text.all_in(arena, &classes::whitespace())))
        }
        "toCharArray" | "getBytes" => arrays::from_string(machine, call),
        "matches" | "split" | "replaceAll" | "replaceFirst" => matchers::on_string(machine, call),
        "equals" => {
            let is_equal = machine.equality(&call.arguments[0], &call.arguments[1])?;
            Some(machine.truth(is_equal))
        }
        _ => read(machine, call).or_else(|| rewriting::apply(machine, call)),
    }
}

/// What only reads a string or a builder.
pub fn read(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let text = text_at(machine, call, 0)?;
    match &*call.method.name {
        "toString" => Some(Shadow::text(text)),
        "length" | "size" => Some(Shadow::int(text.len().term())),
        "isEmpty" => Some(truth(machine, |arena| text.is_empty(arena))),
        "charAt" => {
            let index = int_at(machine, call, 1)?;
            if !check_index(machine, &text, index) {
                return Some(Shadow::None);
            }
            unit_at(machine, &text, index).map(Shadow::int)
        }
        "substring" | "subSequence" => {
            let (start, end) = (int_at(machine, call, 1)?, int_at(machine, call, 2));
            checked_part(machine, &text, start, end.unwrap_or(text.len().term())).map(shadow)
        }
        "getChars" => arrays::get_chars(machine, call, &text),
        "indexOf" | "lastIndexOf" | "contains" => searching::search(machine, call, &text),
        name if name.contains("odePoint") => searching::code_points(machine, call, &text),
        _ => comparing::apply(machine, call),
    }
}

fn hash(machine: &mut Machine, text: &Text) -> Option<Shadow> {
    let text = bounded(machine, text).filter(|text| text.len().high() <= Some(MAX_HASHED))?;
    let arena = &mut machine.arena;
    let (mut hash, factor) = (arena.int(0), arena.int(31));
    for (index, unit) in text.units(arena).into_iter().enumerate() {
        let (is_present, scaled) = (text.len().exceeds(arena, index), arena.mul(hash, factor));
        let longer = arena.add(scaled, unit);
        hash = arena.ite(is_present, longer, hash);
    }
    Some(Shadow::Word(Word::wrapping(hash, 32)))
}
