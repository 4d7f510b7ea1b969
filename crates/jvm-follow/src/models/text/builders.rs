//! `StringBuilder`, `StringBuffer`, and the writers that collect a text.

use pathcomb_jvm_class::Signature;
use pathcomb_term::Term;
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{Offset, Text};

use super::operands::{
    Buffer, ascending, branch, check, check_index, check_range, checked_part, confined, int_at, join,
    natural, part, provided, single, text_at, verify,
};
use super::printing::{self, Piece};
use super::{arrays, characters, classes, strings};
use crate::{Call, Machine, Shadow, Value};

/// A greater capacity or length only costs memory.
const MODEST: usize = 4_096;
/// More parts than this are taken for one.
const MAX_PARTS: usize = 64;

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let pieces = match &*call.method.name {
        "<init>" => match int_at(machine, call, 1) {
            Some(capacity) => {
                if check(machine, |arena| arena.at_least(capacity, 0)) {
                    provided(machine, |arena| characters::within(arena, capacity, 0, MODEST as i64));
                }
                return Some(Shadow::None);
            }
            None => Some(vec![Piece::Known(text_at(machine, call, 1)?)]),
        },
        "ensureCapacity" | "trimToSize" | "flush" | "close" | "equals" | "hashCode" => {
            return Some(Shadow::None);
        }
        "toCharArray" => return arrays::from_string(machine, call),
        "append" | "appendCodePoint" | "write" | "insert" | "delete" | "deleteCharAt" | "replace"
        | "setCharAt" | "setLength" | "reverse" | "reset" => {
            let text = text_at(machine, call, 0)?;
            edited(machine, call, &text)?
        }
        _ => return strings::read(machine, call),
    };
    if let Some(pieces) = pieces.filter(|_| !call.has_thrown()) {
        let builder = if call.method.is_constructor() { call.result()? } else { &call.arguments[0] };
        set(machine, call, builder, pieces)?;
    }
    Some(Shadow::None)
}

/// What a builder held before the call.
pub fn held(machine: &mut Machine, call: &Call, index: usize) -> Option<Vec<Piece>> {
    let parts = match machine.state::<Buffer>(call.object(index)?) {
        Some(buffer) if buffer.parts.len() < MAX_PARTS => buffer.parts.clone(),
        _ => vec![text_at(machine, call, index)?],
    };
    Some(parts.into_iter().map(Piece::Known).collect())
}

/// Says what a builder holds after the call.
pub fn set(machine: &mut Machine, call: &Call, builder: &Value, pieces: Vec<Piece>) -> Option<()> {
    let actual = machine.units(builder)?;
    let resolved = printing::resolve(machine, pieces, &actual)?;
    let runs = resolved.chunk_by(|first, next| first.len().fixed().and(next.len().fixed()).is_some());
    let parts: Vec<Text> = runs.map(|run| join(machine, run)).collect::<Option<_>>()?;
    let text = join(machine, &parts)?;
    verify(machine, call, &text, &actual)?;
    machine.set_state(builder.object()?, Buffer { text, parts });
    Some(())
}

/// What the builder holds afterwards. The inner None means that a check failed.
fn edited(machine: &mut Machine, call: &Call, text: &Text) -> Option<Option<Vec<Piece>>> {
    let (length, index) = (text.len().term(), int_at(machine, call, 1));
    let nothing = Text::literal(&mut machine.arena, "");
    let (start, end, piece) = match &*call.method.name {
        "append" | "appendCodePoint" | "write" => {
            let held = held(machine, call, 0)?;
            return Some(added(machine, call, 1)?.map(|piece| held.into_iter().chain([piece]).collect()));
        }
        "reset" => return Some(Some(Vec::new())),
        "reverse" => {
            let text = confined(machine, text, &classes::surrogates().complement())?;
            return Some(Some(vec![Piece::Known(text.reversed(&mut machine.arena))]));
        }
        "setLength" => return Some(resized(machine, text, index?)?.map(|text| vec![Piece::Known(text)])),
        "insert" if check_range(machine, index?, index?, length) => {
            (index?, index?, added(machine, call, 2)?)
        }
        "deleteCharAt" | "setCharAt" if check_index(machine, text, index?) => {
            let new = int_at(machine, call, 2).map_or(nothing, |unit| single(&mut machine.arena, unit));
            (index?, machine.arena.offset(index?, 1), Some(Piece::Known(new)))
        }
        "delete" | "replace" => {
            let end = int_at(machine, call, 2)?;
            let end = if branch(machine, |arena| ascending(arena, &[end, length])) { end } else { length };
            let new = if call.arguments.len() == 3 { nothing } else { text_at(machine, call, 3)? };
            (index?, end, check_range(machine, index?, end, length).then_some(Piece::Known(new)))
        }
        _ => return Some(None),
    };
    let (Some(piece), zero) = (piece, machine.arena.int(0)) else { return Some(None) };
    let (before, after) = (part(machine, text, zero, start)?, part(machine, text, end, length)?);
    Some(Some(vec![Piece::Known(before), piece, Piece::Known(after)]))
}

/// What the arguments from `index` on stand for. The inner None means that a check failed.
fn added(machine: &mut Machine, call: &Call, index: usize) -> Option<Option<Piece>> {
    let signature = Signature::parse(&call.method.descriptor).ok()?;
    let (ty, name) = (signature.parameters.get(index - 1)?, &*call.method.name);
    let range = int_at(machine, call, index + 1).zip(int_at(machine, call, index + 2));
    let text = match (name, &*ty.descriptor(), range) {
        (_, "[C", _) => arrays::portion(machine, call, index)?,
        ("appendCodePoint", ..) => {
            let point = int_at(machine, call, index)?;
            characters::code_point_text(machine, point)
        }
        ("write", "I", _) => {
            let unit =
                Word::wrapping(int_at(machine, call, index)?, 16).value(&mut machine.arena, Sign::Unsigned);
            Some(single(&mut machine.arena, unit))
        }
        (_, _, Some((start, second))) => {
            let end = if name == "write" { machine.arena.add(start, second) } else { second };
            let source = text_at(machine, call, index)?;
            checked_part(machine, &source, start, end)?
        }
        _ => return Some(Some(printing::piece(machine, call, &call.arguments[index], ty.unboxed()))),
    };
    Some(text.map(Piece::Known))
}

fn resized(machine: &mut Machine, text: &Text, length: Term) -> Option<Option<Text>> {
    let (zero, old) = (machine.arena.int(0), text.len().term());
    if !check_range(machine, length, length, length) {
        return Some(None);
    } else if branch(machine, |arena| ascending(arena, &[length, old])) {
        return part(machine, text, zero, length).map(Some);
    }
    provided(machine, |arena| arena.at_most(length, MODEST))?;
    let arena = &mut machine.arena;
    let missing = arena.sub(length, old);
    let fixed = natural(arena, missing);
    let padding = Text::cycle(arena, vec![zero], Offset::new(missing, fixed.unwrap_or(0), fixed));
    join(machine, &[text.clone(), padding]).map(Some)
}
