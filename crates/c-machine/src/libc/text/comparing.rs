//! `strcmp` and its kin. As in glibc, bytes give their difference, and wide characters one or minus one.

use pathcomb_c_code::{Address, Architecture};
use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Relation, relate};

use super::{WIDE, allows, is_nonzero, limit};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::ctype::{lower, lower_term};
use crate::{Flow, Machine, Sign, Val, Word};

/// How many bytes of each operand the mutator is told.
const MAX_REPORTED: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Operands {
    Strings,
    StringsOfAnyCase,
    Memory,
}

pub(super) fn find(name: &str) -> Option<Model> {
    use Operands::{Memory, Strings, StringsOfAnyCase};
    Some(match name {
        "strcmp" | "strcoll" => |machine, call| compare(machine, call, 1, Strings, false),
        "wcscmp" | "wcscoll" => |machine, call| compare(machine, call, WIDE, Strings, false),
        "strncmp" => |machine, call| compare(machine, call, 1, Strings, true),
        "wcsncmp" => |machine, call| compare(machine, call, WIDE, Strings, true),
        "strcasecmp" => |machine, call| compare(machine, call, 1, StringsOfAnyCase, false),
        "wcscasecmp" => |machine, call| compare(machine, call, WIDE, StringsOfAnyCase, false),
        "strncasecmp" => |machine, call| compare(machine, call, 1, StringsOfAnyCase, true),
        "wcsncasecmp" => |machine, call| compare(machine, call, WIDE, StringsOfAnyCase, true),
        "memcmp" | "bcmp" | "__memcmpeq" => |machine, call| compare(machine, call, 1, Memory, true),
        "wmemcmp" => |machine, call| compare(machine, call, WIDE, Memory, true),
        _ => return None,
    })
}

fn compare(
    machine: &mut Machine,
    call: &Invocation<'_>,
    unit: u8,
    operands: Operands,
    is_limited: bool,
) -> Flow<Val> {
    let pointers = [machine.argument(call, 0)?, machine.argument(call, 1)?];
    let limit = limit(machine, call, 2, is_limited)?;
    if let (Operands::Memory, Some(count)) = (operands, limit) {
        // It may read all of both, though only the bytes up to a difference need to have a value.
        pointers.into_iter().try_for_each(|pointer| machine.require_room(pointer, count, unit, false))?;
    }
    let is_signed = unit == WIDE && machine.code.architecture == Architecture::X86_64;
    let comparison =
        Comparison { unit, operands, sign: if is_signed { Sign::Signed } else { Sign::Unsigned } };
    let result = match comparison.of_known(machine, pointers, limit)? {
        Some(result) => result,
        None => comparison.of_terms(machine, pointers, limit)?,
    };
    if result.bits != 0 && unit == 1 {
        let most = limit.map_or(MAX_REPORTED, |limit| limit.bits.min(MAX_REPORTED));
        let [left, right] =
            pointers.map(|pointer| glimpse(machine, pointer, most, operands != Operands::Memory));
        machine.report_comparison(&left, &right);
    }
    Ok(result)
}

/// The first bytes at a pointer, for the mutator alone.
pub(super) fn glimpse(
    machine: &Machine,
    pointer: Val,
    most: u64,
    ends_at_zero: bool,
) -> smallvec::SmallVec<[u8; 32]> {
    let address = Address(pointer.bits);
    let bytes =
        machine.memory.get(address.object()).bytes.get(address.offset() as usize..).unwrap_or_default();
    bytes.iter().copied().take(most as usize).take_while(|&byte| byte != 0 || !ends_at_zero).collect()
}

struct Comparison {
    unit: u8,
    operands: Operands,
    sign: Sign,
}

impl Comparison {
    fn gives_difference(&self) -> bool {
        self.unit == 1
    }

    fn of_known(&self, machine: &mut Machine, pointers: [Val; 2], limit: Option<Val>) -> Flow<Option<Val>> {
        let mut last = [0; 2];
        let goes_on = |units: [u32; 2]| {
            last = if self.operands == Operands::StringsOfAnyCase { units.map(lower) } else { units };
            last[0] == last[1] && (last[0] != 0 || self.operands == Operands::Memory)
        };
        let is_known = machine.scan_known(pointers, self.unit, limit, goes_on)?.is_some();
        let [a, b] = last
            .map(|unit| if self.sign == Sign::Signed { unit.cast_signed().into() } else { i64::from(unit) });
        Ok(is_known.then(|| Val::signed(if self.gives_difference() { a - b } else { (a - b).signum() })))
    }

    fn of_terms(&self, machine: &mut Machine, pointers: [Val; 2], limit: Option<Val>) -> Flow<Val> {
        let mut pairs = Vec::new();
        machine.scan(pointers, self.unit, limit, |arena, units| {
            let is_folded = self.operands == Operands::StringsOfAnyCase;
            let [a, b] = units.map(|unit| if is_folded { lower_term(arena, unit) } else { unit });
            let is_same = relate(arena, Relation::Equal, a, b);
            let are_within = units.map(|unit| {
                if self.operands == Operands::Memory { Term::TRUE } else { is_nonzero(arena, unit) }
            });
            // Where the units are the same, either says whether both strings go on, and a constant says it best.
            pairs.push((a, b, is_same, are_within[usize::from(arena.as_const(b).is_some())]));
            arena.all(&[is_same, are_within[0], are_within[1]])
        })?;
        let limit = limit.map(|limit| machine.term(limit, 64, Sign::Unsigned));
        let arena = machine.arena();
        let (mut is_equal, mut is_less, mut difference) = (Term::TRUE, Term::FALSE, arena.int(0));
        for (index, (a, b, is_same, is_within)) in pairs.into_iter().enumerate().rev() {
            let [a, b] =
                [a, b].map(|unit| Word::exact(unit, 8 * self.unit, Sign::Unsigned).value(arena, self.sign));
            let (is_rest_equal, is_allowed) =
                (arena.implies(is_within, is_equal), allows(arena, limit, index));
            let are_both = arena.and(is_same, is_rest_equal);
            is_equal = arena.implies(is_allowed, are_both);
            // These two count only if there is a difference, and then the first one does.
            let (is_below, own) = (relate(arena, Relation::Less(Sign::Signed), a, b), arena.sub(a, b));
            let is_later = arena.and(is_same, is_less);
            (is_less, difference) = (arena.or(is_below, is_later), arena.ite(is_same, difference, own));
        }
        let [below, above] = if self.gives_difference() {
            by_sign(arena, difference)
        } else {
            [-1, 1].map(|sign| arena.int(sign))
        };
        let (zero, unequal) = (arena.int(0), arena.ite(is_less, below, above));
        let result = arena.ite(is_equal, zero, unequal);
        Ok(machine.lift(Word::exact(result, 32, Sign::Signed)))
    }
}

/// A number where it is negative, and where it is positive, in forms whose spans show that. So a test of the result
/// against zero leaves only conditions on units.
fn by_sign(arena: &mut Arena, number: Term) -> [Term; 2] {
    let [minus_one, one] = [-1, 1].map(|value| arena.int(value));
    let (is_negative, is_not_positive) = (arena.at_most(number, -1), arena.at_most(number, 0));
    [arena.ite(is_negative, number, minus_one), arena.ite(is_not_positive, one, number)]
}
