//! `strchr`, `strstr` and their kin. A search that may find nothing splits the path once.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::Text;
use pathcomb_theory::word::{Arithmetic, Relation, relate};

use super::WIDE;
use super::comparing::glimpse;
use super::walk::{Reach, Set, Stop, Wanted};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::ctype::{lower, lower_term};
use crate::{Flow, Machine, Units, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "strchr" | "index" => |machine, call| first(machine, call, 1, Reach::String),
        "wcschr" => |machine, call| first(machine, call, WIDE, Reach::String),
        "rawmemchr" => |machine, call| first(machine, call, 1, Reach::Endless),
        "memchr" => first_within::<1>,
        "wmemchr" => first_within::<WIDE>,
        "strchrnul" => first_or_end::<1>,
        "wcschrnul" => first_or_end::<WIDE>,
        "strrchr" | "rindex" => last_in_string::<1>,
        "wcsrchr" => last_in_string::<WIDE>,
        "memrchr" => |machine, call| {
            let ((start, mut wanted), count) =
                (start_and_unit(machine, call, 1)?, machine.size_argument(call, 2)?);
            let units = machine.read(start, count, 1)?;
            last(machine, start, &units, 1, &mut wanted)
        },
        "strspn" => span::<1, true>,
        "wcsspn" => span::<WIDE, true>,
        "strcspn" => span::<1, false>,
        "wcscspn" => span::<WIDE, false>,
        "strpbrk" => first_of::<1>,
        "wcspbrk" => first_of::<WIDE>,
        "strstr" => substring::<1, false>,
        "wcsstr" | "wcswcs" => substring::<WIDE, false>,
        "strcasestr" => substring::<1, true>,
        "memmem" => |machine, call| {
            let (start, count) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
            let (needle, length) = (machine.argument(call, 2)?, machine.size_argument(call, 3)?);
            let needle = machine.read(needle, length, 1)?;
            occurrence(machine, start, 1, Reach::Units(count), &needle, false)
        },
        _ => return None,
    })
}

fn start_and_unit(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<(Val, Set)> {
    let (start, wanted) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    Ok((start, Set::of_unit(machine, wanted, unit)))
}

fn start_and_set(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<(Val, Set)> {
    let (start, members) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    Ok((start, Set::of_string(machine, members, unit)?))
}

fn pointer_or_null(machine: &mut Machine, start: Val, stop: &Stop, unit: u8) -> Flow<Val> {
    if machine.branch(stop.is_hit) { machine.beyond(start, stop.index, unit) } else { Ok(Val::ZERO) }
}

fn first(machine: &mut Machine, call: &Invocation<'_>, unit: u8, reach: Reach) -> Flow<Val> {
    let (start, mut wanted) = start_and_unit(machine, call, unit)?;
    let stop = machine.search(start, unit, reach, &mut wanted)?;
    pointer_or_null(machine, start, &stop, unit)
}

fn first_within<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let count = machine.size_argument(call, 2)?;
    first(machine, call, UNIT, Reach::Units(count))
}

fn first_or_end<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (start, mut wanted) = start_and_unit(machine, call, UNIT)?;
    let stop = machine.search(start, UNIT, Reach::String, &mut wanted)?;
    machine.beyond(start, stop.index, UNIT)
}

fn first_of<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (start, mut wanted) = start_and_set(machine, call, UNIT)?;
    let stop = machine.search(start, UNIT, Reach::String, &mut wanted)?;
    pointer_or_null(machine, start, &stop, UNIT)
}

fn span<const UNIT: u8, const OF_MEMBERS: bool>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (start, set) = start_and_set(machine, call, UNIT)?;
    let mut wanted = if OF_MEMBERS { Set::Outside(Box::new(set)) } else { set };
    Ok(machine.search(start, UNIT, Reach::String, &mut wanted)?.index)
}

fn last_in_string<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (start, mut wanted) = start_and_unit(machine, call, UNIT)?;
    let (string, character) = (machine.string(start, UNIT, None)?, machine.argument(call, 1)?);
    let character = machine.fit(character, 8 * UNIT);
    if !machine.is_nonzero(character, 8 * UNIT) {
        let length = machine.count(&string);
        return machine.beyond(start, length, UNIT);
    }
    last(machine, start, &string, UNIT, &mut wanted)
}

fn last(machine: &mut Machine, start: Val, units: &Units, unit: u8, wanted: &mut Set) -> Flow<Val> {
    if let (Units::Known(units), true) = (units, wanted.is_known()) {
        let index = units.iter().rposition(|&unit| wanted.is_hit(unit));
        return index.map_or(Ok(Val::ZERO), |index| machine.beyond(start, Val::new(index as u64), unit));
    }
    let arena = machine.arena();
    let (text, mut index, mut hits) = (units.text(arena), arena.int(0), Vec::new());
    for (position, unit) in text.units(arena).into_iter().enumerate() {
        let (is_present, is_wanted) = (text.len().exceeds(arena, position), wanted.condition(arena, unit));
        let (is_hit, position) = (arena.and(is_present, is_wanted), arena.int(position));
        index = arena.ite(is_hit, position, index);
        hits.push(is_hit);
    }
    let stop = Stop { is_hit: arena.any(&hits), index: machine.lift_size(index) };
    pointer_or_null(machine, start, &stop, unit)
}

fn substring<const UNIT: u8, const IGNORES_CASE: bool>(
    machine: &mut Machine,
    call: &Invocation<'_>,
) -> Flow<Val> {
    let (start, pattern) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let needle = machine.string(pattern, UNIT, None)?;
    let found = occurrence(machine, start, UNIT, Reach::String, &needle, IGNORES_CASE)?;
    if found == Val::ZERO && UNIT == 1 {
        let [left, right] = [start, pattern].map(|pointer| glimpse(machine, pointer, 32, true));
        machine.report_comparison(&left, &right);
    }
    Ok(found)
}

fn occurrence(
    machine: &mut Machine,
    start: Val,
    unit: u8,
    reach: Reach,
    needle: &Units,
    ignores_case: bool,
) -> Flow<Val> {
    let length = machine.count(needle);
    if !machine.is_nonzero(length, 64) {
        return Ok(start);
    }
    let mut ending =
        Ending { needle, ignores_case, seen: Vec::new(), seen_terms: Vec::new(), backwards: Vec::new() };
    let stop = machine.search(start, unit, reach, &mut ending)?;
    if !machine.branch(stop.is_hit) {
        return Ok(Val::ZERO);
    }
    let end = machine.scaled(stop.index, 1, 1);
    let index = machine.combine_sizes(Arithmetic::Sub, end, length)?;
    machine.beyond(start, index, unit)
}

/// The last unit of an occurrence of a needle, which is not empty. Nothing after that is read.
struct Ending<'a> {
    needle: &'a Units,
    ignores_case: bool,
    seen: Vec<u32>,
    seen_terms: Vec<Term>,
    /// The needle's units from its end, each with whether it is long enough to have it.
    backwards: Vec<(Term, Term)>,
}

impl Ending<'_> {
    fn folded(&self, arena: &mut Arena, unit: Term) -> Term {
        if self.ignores_case { lower_term(arena, unit) } else { unit }
    }

    fn reverse(&self, arena: &mut Arena, needle: &Text) -> Vec<(Term, Term)> {
        let at = |distance| {
            let unit = needle.unit_from_end(arena, distance);
            (self.folded(arena, unit), needle.len().at_least(arena, distance))
        };
        (1..=needle.capacity().unwrap_or(0)).map(at).collect()
    }
}

impl Wanted for Ending<'_> {
    fn is_known(&self) -> bool {
        matches!(self.needle, Units::Known(_))
    }

    fn is_hit(&mut self, unit: u32) -> bool {
        let Units::Known(needle) = self.needle else { return false };
        self.seen.push(unit);
        let is_same = |(&a, &b): (&u32, &u32)| a == b || self.ignores_case && lower(a) == lower(b);
        self.seen.len() >= needle.len() && self.seen.iter().rev().zip(needle.iter().rev()).all(is_same)
    }

    fn condition(&mut self, arena: &mut Arena, unit: Term) -> Term {
        if self.seen_terms.is_empty() {
            let needle = self.needle.text(arena);
            self.backwards = self.reverse(arena, &needle);
        }
        self.seen_terms.push(self.folded(arena, unit));
        let mut seen = self.seen_terms.iter().rev();
        let agrees = |&(wanted, is_present): &(Term, Term)| {
            let is_same =
                seen.next().map_or(Term::FALSE, |&unit| relate(arena, Relation::Equal, unit, wanted));
            arena.implies(is_present, is_same)
        };
        let conditions: Vec<Term> = self.backwards.iter().map(agrees).collect();
        arena.all(&conditions)
    }
}
