//! `ctype.h` and `wctype.h` in the C locale, with the very results of glibc.

use std::ops::RangeInclusive;

use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Arithmetic, Relation, relate};

use super::Model;
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val, Word};

/// A name, its bit in glibc's table, and its members.
type Class = (&'static str, u16, &'static [(u8, u8)]);

const CLASSES: [Class; 12] = [
    ("upper", 0x100, &[(b'A', b'Z')]),
    ("lower", 0x200, &[(b'a', b'z')]),
    ("alpha", 0x400, &[(b'A', b'Z'), (b'a', b'z')]),
    ("digit", 0x800, &[(b'0', b'9')]),
    ("xdigit", 0x1000, &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')]),
    ("space", 0x2000, &[(b'\t', b'\r'), (b' ', b' ')]),
    ("print", 0x4000, &[(b' ', b'~')]),
    ("graph", 0x8000, &[(b'!', b'~')]),
    ("blank", 0x1, &[(b'\t', b'\t'), (b' ', b' ')]),
    ("cntrl", 0x2, &[(0, 0x1f), (0x7f, 0x7f)]),
    ("punct", 0x4, &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    ("alnum", 0x8, &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]),
];
const UPPER: &Class = &CLASSES[0];
const LOWER: &Class = &CLASSES[1];
/// What the tables cover: a `char` of either sign, and `EOF`.
const TABLED: RangeInclusive<i32> = -128..=255;

pub(super) fn find(name: &str) -> Option<Model> {
    macro_rules! by_index {
        ($index:expr, $is_wide:literal: $($each:literal)*) => {
            [$(classify::<$each, $is_wide> as Model),*][$index]
        };
    }
    let index = |prefix: &str| {
        name.strip_prefix(prefix).and_then(|rest| CLASSES.iter().position(|class| class.0 == rest))
    };
    if let Some(index) = index("is") {
        return Some(by_index!(index, false: 0 1 2 3 4 5 6 7 8 9 10 11));
    } else if let Some(index) = index("isw") {
        return Some(by_index!(index, true: 0 1 2 3 4 5 6 7 8 9 10 11));
    }
    Some(match name {
        "tolower" | "_tolower" => |machine, call| change_case(machine, call, UPPER, false),
        "toupper" | "_toupper" => |machine, call| change_case(machine, call, LOWER, false),
        "towlower" => |machine, call| change_case(machine, call, UPPER, true),
        "towupper" => |machine, call| change_case(machine, call, LOWER, true),
        "isascii" => |machine, call| {
            let character = machine.argument(call, 0)?;
            machine.compare(Relation::Less(Sign::Unsigned), 32, character, Val::new(0x80))
        },
        "toascii" => |machine, call| {
            let character = machine.argument(call, 0)?;
            machine.integer(Arithmetic::And, 32, pathcomb_c_code::Overflow::Wraps, character, Val::new(0x7f))
        },
        "__ctype_b_loc" => |machine, call| {
            table(machine, call, 2, |character| CLASSES.iter().map(|class| bit(class, character)).sum())
        },
        "__ctype_tolower_loc" => {
            |machine, call| table(machine, call, 4, |character| other_case(UPPER, character, false))
        }
        "__ctype_toupper_loc" => {
            |machine, call| table(machine, call, 4, |character| other_case(LOWER, character, false))
        }
        _ => return None,
    })
}

pub(super) fn lower(unit: u32) -> u32 {
    other_case(UPPER, unit.cast_signed(), true).cast_unsigned()
}

pub(super) fn lower_term(arena: &mut Arena, unit: Term) -> Term {
    other_case_term(arena, UPPER, unit)
}

fn bit(&(_, bit, members): &Class, character: i32) -> i32 {
    let is_member = members.iter().any(|&(low, high)| (low.into()..=high.into()).contains(&character));
    if is_member { bit.into() } else { 0 }
}

fn is_between(arena: &mut Arena, term: Term, low: i32, high: i32) -> Term {
    let bounds = [(Relation::AtLeast(Sign::Signed), low), (Relation::AtMost(Sign::Signed), high)];
    let bounds = if low == high { &[(Relation::Equal, low)][..] } else { &bounds };
    let holds = |&(relation, limit): &(Relation, i32)| {
        let limit = arena.int(limit);
        relate(arena, relation, term, limit)
    };
    let conditions: Vec<Term> = bounds.iter().map(holds).collect();
    arena.all(&conditions)
}

fn is_member(arena: &mut Arena, (_, _, members): &Class, term: Term) -> Term {
    let cases: Vec<Term> =
        members.iter().map(|&(low, high)| is_between(arena, term, low.into(), high.into())).collect();
    arena.any(&cases)
}

fn classify<const CLASS: usize, const IS_WIDE: bool>(
    machine: &mut Machine,
    call: &Invocation<'_>,
) -> Flow<Val> {
    test(machine, call, &CLASSES[CLASS], IS_WIDE)
}

fn test(machine: &mut Machine, call: &Invocation<'_>, class: &Class, is_wide: bool) -> Flow<Val> {
    // glibc reads outside its table for these. No sanitizer sees that, and nothing says what it finds there.
    let refuse = |machine: &mut Machine| {
        machine.unsupported(&format!("`{}` of a number that is no character", call.name))
    };
    let character = machine.argument(call, 0)?;
    if let Some(bits) = machine.known(character) {
        let is_valid = is_wide || TABLED.contains(&(bits as i32));
        return if is_valid { Ok(Val::signed(bit(class, bits as i32).into())) } else { Err(refuse(machine)) };
    }
    let term = machine.term(character, 32, Sign::Signed);
    let is_valid = is_between(machine.arena(), term, *TABLED.start(), *TABLED.end());
    if !is_wide && !machine.branch_on_size(is_valid) {
        return Err(refuse(machine));
    }
    let is_member = is_member(machine.arena(), class, term);
    Ok(machine.choose(is_member, Val::new(class.1.into()), Val::ZERO, 32))
}

/// The distance from a class of letters to the other.
fn case_shift(from: &Class) -> i32 {
    if from.1 == UPPER.1 { 0x20 } else { -0x20 }
}

/// The tables read a negative `char` as unsigned, unless it is `EOF`.
fn other_case(from: &Class, character: i32, is_wide: bool) -> i32 {
    match character {
        -128..=-2 if !is_wide => character + 256,
        _ if bit(from, character) != 0 => character + case_shift(from),
        _ => character,
    }
}

fn other_case_term(arena: &mut Arena, from: &Class, term: Term) -> Term {
    let (is_letter, other) = (is_member(arena, from, term), arena.offset(term, case_shift(from)));
    arena.ite(is_letter, other, term)
}

fn change_case(machine: &mut Machine, call: &Invocation<'_>, from: &Class, is_wide: bool) -> Flow<Val> {
    let character = machine.argument(call, 0)?;
    if let Some(bits) = machine.known(character) {
        return Ok(Val::signed(other_case(from, bits as i32, is_wide).into()));
    }
    let term = machine.term(character, 32, Sign::Signed);
    let arena = machine.arena();
    let is_negative = if is_wide { Term::FALSE } else { is_between(arena, term, -128, -2) };
    let (unsigned, changed) = (arena.offset(term, 256), other_case_term(arena, from, term));
    let result = arena.ite(is_negative, unsigned, changed);
    Ok(machine.lift(Word::exact(result, 32, Sign::Signed)))
}

/// The address of a pointer to the entry for zero.
fn table(machine: &mut Machine, call: &Invocation<'_>, size: usize, entry: fn(i32) -> i32) -> Flow<Val> {
    let holder = machine.scratch(call.name, 8)?;
    if machine.load(holder, 8)? == Val::ZERO {
        let bytes: Vec<u8> =
            TABLED.flat_map(|character| entry(character).to_le_bytes().into_iter().take(size)).collect();
        let entries = machine.scratch(call.name, bytes.len() as u64)?;
        machine.write_bytes(entries, &bytes)?;
        let middle = machine.add(entries, -i64::from(*TABLED.start()) * size as i64)?;
        machine.store(holder, 8, middle)?;
    }
    Ok(holder)
}
