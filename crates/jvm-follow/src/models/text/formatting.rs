//! `String.format` with a constant template.

use pathcomb_jvm_class::Primitive;
use pathcomb_theory::{LetterCase, Text};

use super::operands::{constant, spelling_at};
use super::printing::{self, Piece};
use crate::{Call, Contents, Machine, Shadow, Value};

/// What follows a `%`.
struct Specifier {
    /// From zero.
    argument: Option<usize>,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

impl Specifier {
    fn read(rest: &mut &str) -> Option<Specifier> {
        let (body, tail) = rest.split_at(rest.find(|it: char| it.is_ascii_alphabetic() || it == '%')?);
        let conversion = tail.chars().next()?;
        *rest = tail.get(if matches!(conversion, 't' | 'T') { 2 } else { 1 }..)?;
        let (argument, body) = match body.split_once('$') {
            Some((number, body)) => (Some(number.parse::<usize>().ok()?.checked_sub(1)?), body),
            None => (None, body),
        };
        let (body, precision) =
            body.split_once('.').map_or((body, None), |(body, it)| (body, it.parse().ok()));
        let (flags, width) = body.split_at(body.find(|it| matches!(it, '1'..='9')).unwrap_or(body.len()));
        Some(Specifier {
            argument,
            flags: flags.to_owned(),
            width: width.parse().unwrap_or(0),
            precision,
            conversion,
        })
    }
}

pub fn format(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let last = call.arguments.len().checked_sub(1)?;
    let template: Vec<u16> =
        spelling_at(machine, call, last.checked_sub(1)?)?.iter().map(|&it| it as u16).collect();
    let (template, arguments) =
        (String::from_utf16(&template).ok()?, printing::array_items(machine, call, last)?);
    let (mut rest, mut pieces, mut next, mut previous) = (&*template, Vec::new(), 0..arguments.len(), None);
    let literal = |machine: &mut Machine, text: &str| {
        Piece::Known(constant(&mut machine.arena, &text.encode_utf16().collect::<Vec<_>>()))
    };
    while let Some((before, after)) = rest.split_once('%').filter(|_| !call.has_thrown()) {
        pieces.push(literal(machine, before));
        rest = after;
        let specifier = Specifier::read(&mut rest)?;
        pieces.push(match specifier.conversion {
            '%' if specifier.width == 0 => literal(machine, "%"),
            'n' => literal(machine, "\n"),
            '%' => Piece::Unknown,
            _ => {
                if !specifier.flags.contains('<') {
                    previous = specifier.argument.or_else(|| next.next());
                }
                let value = arguments.get(previous?)?;
                converted(machine, call, &specifier, value).unwrap_or_else(|| {
                    if machine.involves_inputs(value) {
                        machine.lose(&call.method.label());
                    }
                    Piece::Unknown
                })
            }
        });
    }
    pieces.push(literal(machine, rest));
    printing::finish(machine, call, pieces)
}

fn converted(machine: &mut Machine, call: &Call, specifier: &Specifier, value: &Value) -> Option<Piece> {
    let &Specifier { ref flags, width, precision, conversion, .. } = specifier;
    flags.chars().all(|flag| "-0<".contains(flag)).then_some(())?;
    let primitive = value.object().and_then(|id| Primitive::from_box(machine.class(id)));
    let is_big = value.object().is_some_and(|id| matches!(machine.contents(id), Contents::Integer(_)));
    let text = match (conversion, primitive) {
        ('s', _) | ('c', Some(Primitive::Char)) | ('b', Some(Primitive::Boolean)) => {
            let Piece::Known(text) = printing::piece(machine, call, value, None) else {
                return Some(Piece::Unknown);
            };
            precision.map_or(text.clone(), |count| text.take(&mut machine.arena, count))
        }
        ('d' | 'x' | 'X' | 'o', _) => {
            let radix = [('d', 10), ('o', 8)].iter().find(|(it, _)| *it == conversion).map_or(16, |it| it.1);
            let case = if conversion == 'X' { LetterCase::Upper } else { LetterCase::Lower };
            let numeral = if conversion == 'd' || is_big {
                printing::numeral(machine, value, radix, case)?
            } else {
                let bits = super::parsing::width_of(primitive?);
                printing::unsigned_numeral(machine, value, bits, radix, case)?
            };
            let arena = &mut machine.arena;
            if flags.contains('0') {
                let (sign, digits, zero) = (numeral.sign.clone(), numeral.digits.clone(), arena.int(b'0'));
                let missing = numeral.text(arena).shortfall(arena, width);
                let zeros = Text::cycle(arena, vec![zero], missing);
                return Some(Piece::Known(Text::concat(arena, &[sign, zeros, digits])));
            }
            numeral.text(arena)
        }
        _ => return None,
    };
    let (space, is_left) = (machine.arena.int(b' '), flags.contains('-'));
    Some(Piece::Known(match width {
        0 => text,
        _ => text.padded(&mut machine.arena, width, space, |missing| if is_left { 0 } else { missing }),
    }))
}
