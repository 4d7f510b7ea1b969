//! Reading units one after another until a test says stop, as the string functions do. Only the units that the
//! real function would read need to be within bounds and have a value.

use pathcomb_model::{FindingKind, Value};
use pathcomb_term::{Arena, Op, Term};
use pathcomb_theory::word::{Relation, Sign, relate};
use pathcomb_theory::{Offset, Text};

use super::{Access, Place, Units};
use crate::value::Blame;
use crate::{Flow, Machine, Val};

/// The path is split on whether a scan goes past this many units that might have ended it, and four times as many.
const FIRST_SPLIT: usize = 16;
/// A scan that has at most this many units left makes no more splits.
const SHORT_TAIL: i128 = 16;

/// What [`Machine::scan`] read.
pub struct Scan<const N: usize> {
    /// The units that may have been read, each as unsigned.
    pub units: Vec<[Term; N]>,
    /// For each of those, whether the test let the scan go on there, had it come so far.
    pub passes: Vec<Term>,
    /// The index of the unit at which the test said stop, or else the limit.
    pub length: Offset,
}

impl Machine {
    fn starts<const N: usize>(&mut self, pointers: [Val; N], unit: u8) -> Flow<[Place; N]> {
        let mut places =
            [Place { object: Default::default(), offset: 0, term: None, bounds: None, address: 0 }; N];
        for (place, pointer) in places.iter_mut().zip(pointers) {
            *place = self.resolve(pointer)?;
            self.require(place, u64::from(unit).into(), Access::Read)?;
            self.fix(place);
        }
        Ok(places)
    }

    /// Scans units that have no terms, from several pointers in step, and gives how many passed the test. None if
    /// it met a term, and [`Machine::scan`] must start over. In a run without terms it never does.
    pub fn scan_known<const N: usize>(
        &mut self,
        pointers: [Val; N],
        unit: u8,
        limit: Option<Val>,
        mut goes_on: impl FnMut([u32; N]) -> bool,
    ) -> Flow<Option<u64>> {
        let Some(limit) = limit.map_or(Some(u64::MAX), |limit| self.known(limit)) else { return Ok(None) };
        if limit == 0 {
            return Ok(Some(0));
        }
        let mut places = self.starts(pointers, unit)?;
        let ends = places.map(|place| self.limits(&place).1);
        if places.iter().any(|place| self.size_term(place.object).is_some()) {
            return Ok(None);
        }
        for count in 0..limit {
            let mut units = [0; N];
            for ((place, end), own) in places.iter_mut().zip(ends).zip(&mut units) {
                if place.offset + i64::from(unit) > end {
                    return Err(self.fail_access(place, unit.into(), Access::Read));
                }
                let object = self.memory.get(place.object);
                let is_quick = !self.recorder.is_on() && object.unread.is_empty();
                *own = match object.plain(place.offset as usize, unit.into()).filter(|_| is_quick) {
                    Some(bits) => bits as u32,
                    None => {
                        let value = self.cell(place.object, place.offset as u64, unit)?;
                        let Some(bits) = self.known(value) else { return Ok(None) };
                        self.require_defined(value)?;
                        bits as u32
                    }
                };
                place.offset += i64::from(unit);
            }
            self.charge(1);
            if !goes_on(units) {
                return Ok(Some(count));
            }
        }
        Ok(Some(limit))
    }

    /// Scans units as terms. The test gives the condition under which the scan goes past the units that it is shown.
    pub fn scan<const N: usize>(
        &mut self,
        pointers: [Val; N],
        unit: u8,
        limit: Option<Val>,
        mut goes_on: impl FnMut(&mut Arena, [Term; N]) -> Term,
    ) -> Flow<Scan<N>> {
        let limit = limit.map(|limit| self.term(limit, 64, Sign::Unsigned));
        let is_allowed = |arena: &mut Arena, index: usize| {
            let index = arena.int(index);
            limit.map_or(Term::TRUE, |limit| relate(arena, Relation::Greater(Sign::Signed), limit, index))
        };
        let (mut units, mut passes) = (Vec::new(), Vec::new());
        let is_started = is_allowed(&mut self.arena, 0);
        if !self.branch_on_size(is_started) {
            return Ok(Scan { units, passes, length: Offset::constant(&mut self.arena, 0) });
        }
        let places = self.starts(pointers, unit)?;
        let (mut tracker, mut split) = (Tracker::default(), FIRST_SPLIT);
        for index in 0.. {
            let here = places
                .map(|place| Place { offset: place.offset + (index * usize::from(unit)) as i64, ..place });
            let Some(read) = self.read_step(&here, unit, &mut tracker)? else { break };
            units.push(read);
            passes.push(goes_on(&mut self.arena, read));
            let is_allowed = is_allowed(&mut self.arena, index + 1);
            tracker.pass(&mut self.arena, passes[index], is_allowed);
            let is_short = |place: &Place| {
                i128::from(self.limits(place).1 - place.offset) <= SHORT_TAIL * i128::from(unit)
            };
            if tracker.doubts >= split && !here.iter().any(is_short) {
                split *= 4;
                self.flush(&mut tracker, unit)?;
                let running = tracker.running(&mut self.arena);
                tracker.is_over |= !self.branch_on_size(running);
                tracker.conditions.clear();
            }
            if tracker.is_over {
                break;
            }
        }
        self.flush(&mut tracker, unit)?;
        self.charge(units.len());
        let length = first_stop(&mut self.arena, &tracker.goes_past);
        Ok(Scan { units, passes, length })
    }

    /// The next unit of each place. None if one is surely out of bounds.
    fn read_step<const N: usize>(
        &mut self,
        places: &[Place; N],
        unit: u8,
        tracker: &mut Tracker,
    ) -> Flow<Option<[Term; N]>> {
        let mut read = [Term::FALSE; N];
        for (place, own) in places.iter().zip(&mut read) {
            let (offset, size) = (self.arena.int(place.offset), self.arena.int(unit));
            let is_inside = self.is_inside(place, offset, size);
            tracker.need(&mut self.arena, is_inside, Need::Inside(*place));
            if is_inside == Term::FALSE {
                return Ok(None);
            }
            let value = self.cell(place.object, place.offset as u64, unit)?;
            let extra = *self.extras.of(value);
            if extra.undefined != 0 {
                tracker.need(
                    &mut self.arena,
                    extra.defined_if.unwrap_or(Term::FALSE),
                    Need::Defined(extra.blame),
                );
                if extra.defined_if.is_none() {
                    return Ok(None);
                }
            }
            *own = self.term(value, 8 * unit, Sign::Unsigned);
        }
        Ok(Some(read))
    }

    /// Checks what the units so far need, in one step for each kind of finding.
    fn flush(&mut self, tracker: &mut Tracker, unit: u8) -> Flow<()> {
        let needs = std::mem::take(&mut tracker.needs);
        let broken = needs.iter().find(|(condition, _)| !self.holds(*condition)).map(|(_, need)| *need);
        let all: Vec<Term> = needs.iter().map(|(condition, _)| *condition).collect();
        let is_fine = self.arena.all(&all);
        if self.arena.as_const(is_fine).is_none()
            && needs.iter().any(|(_, need)| matches!(need, Need::Defined(_)))
        {
            // The first need that is broken decides the kind, so one for a value counts only after no earlier one.
            let (mut earlier, mut lacks) = (Term::TRUE, Term::FALSE);
            for (condition, need) in &needs {
                if matches!(need, Need::Defined(_)) {
                    let unmet = self.arena.not(*condition);
                    let is_first = self.arena.and(earlier, unmet);
                    lacks = self.arena.or(lacks, is_first);
                } else {
                    earlier = self.arena.and(earlier, *condition);
                }
            }
            let has_values = self.arena.not(lacks);
            self.verify(has_values, !matches!(broken, Some(Need::Defined(_))), FindingKind::Uninitialized);
        }
        if let Some(Need::Defined(blame)) = broken {
            return Err(self.fail_undefined(blame));
        }
        if needs.iter().any(|(_, need)| matches!(need, Need::Inside(_))) {
            self.verify(is_fine, broken.is_none(), FindingKind::OutOfBounds);
        }
        match broken {
            Some(Need::Inside(place)) => Err(self.fail_access(&place, unit.into(), Access::Read)),
            _ => Ok(()),
        }
    }

    /// The string at a pointer, without its zero, and of at most `limit` units.
    pub fn string(&mut self, pointer: Val, unit: u8, limit: Option<Val>) -> Flow<Units> {
        let mut known = Vec::new();
        let keep = |[unit]: [u32; 1]| {
            known.extend((unit != 0).then_some(unit));
            unit != 0
        };
        if self.scan_known([pointer], unit, limit, keep)?.is_some() {
            return Ok(Units::Known(known));
        }
        let scan = self.scan([pointer], unit, limit, |arena, [unit]| {
            let zero = arena.int(0);
            relate(arena, Relation::NotEqual, unit, zero)
        })?;
        // Within the string, a unit that is zero past some length is never that.
        let within = |[unit]: [Term; 1]| match self.arena.as_apply(unit) {
            Some((Op::Ite, &[_, zero, letter])) if self.arena.as_i128(zero) == Some(0) => letter,
            _ => unit,
        };
        let units = scan.units.into_iter().map(within).collect();
        let text = Text::prefix_of(&mut self.arena, units, scan.length);
        Ok(text.as_constant(&mut self.arena).map_or(Units::Symbolic(text), Units::Known))
    }

    /// Tells the mutator that the call under way compared these, which were not equal.
    pub fn report_comparison(&mut self, left: &[u8], right: &[u8]) {
        let [left, right] = [left, right].map(|bytes| Value::Bytes(Default::default(), bytes.to_vec()));
        self.coverage.compare_values(self.site(), left, right);
    }
}

#[derive(Clone, Copy)]
enum Need {
    Inside(Place),
    Defined(Blame),
}

/// What is known about how far a scan gets.
#[derive(Default)]
struct Tracker {
    /// What must hold for it to come to the next unit, since the last split.
    conditions: Vec<Term>,
    /// For each unit, whether the test and the limit let it go on.
    goes_past: Vec<(Term, Term)>,
    /// How many units may have ended it.
    doubts: usize,
    is_over: bool,
    needs: Vec<(Term, Need)>,
}

impl Tracker {
    fn running(&mut self, arena: &mut Arena) -> Term {
        arena.all(&self.conditions)
    }

    fn pass(&mut self, arena: &mut Arena, passes: Term, is_allowed: Term) {
        self.goes_past.push((passes, is_allowed));
        self.is_over |= passes == Term::FALSE || is_allowed == Term::FALSE;
        self.doubts += usize::from(passes != Term::TRUE || is_allowed != Term::TRUE);
        let mut pending = vec![passes, is_allowed];
        while let Some(condition) = pending.pop() {
            // Among the parts of a test may be just what the next unit needs.
            if let Some((Op::And, parts)) = arena.as_apply(condition) {
                pending.extend(parts);
                continue;
            } else if condition == Term::TRUE || self.conditions.contains(&condition) {
                continue;
            }
            // Each lower bound on a length makes the one before it needless.
            let bound = lower_bound(arena, condition);
            let is_weaker = |old: &Term| {
                bound.zip(lower_bound(arena, *old)).is_some_and(|(new, old)| new.0 == old.0 && new.1 >= old.1)
            };
            self.conditions.retain(|old| !is_weaker(old));
            self.conditions.push(condition);
        }
    }

    fn need(&mut self, arena: &mut Arena, condition: Term, need: Need) {
        if condition == Term::TRUE || self.conditions.contains(&condition) {
            return;
        }
        let running = self.running(arena);
        self.needs.push((arena.implies(running, condition), need));
    }
}

/// Reads `subject > limit`.
fn lower_bound(arena: &Arena, condition: Term) -> Option<(Term, i128)> {
    let (Op::Not, &[inner]) = arena.as_apply(condition)? else { return None };
    let (Op::Le, &[subject, limit]) = arena.as_apply(inner)? else { return None };
    Some((subject, arena.as_i128(limit)?))
}

/// How many units a scan went past. The path says that it stopped among those given.
fn first_stop(arena: &mut Arena, goes_past: &[(Term, Term)]) -> Offset {
    let is_sure = |&&(passes, is_allowed): &&(Term, Term)| passes == Term::TRUE && is_allowed == Term::TRUE;
    let sure = goes_past.iter().take_while(is_sure).count();
    let Some(&(first, _)) = goes_past.get(sure) else { return Offset::constant(arena, sure) };
    // Unless the limit may have ended it, it was the test, and so it did not go past the last.
    let stops_at_last =
        |&(passes, is_allowed): &(Term, Term)| passes == Term::FALSE || is_allowed == Term::TRUE;
    let most = goes_past.len() - usize::from(goes_past.last().is_some_and(stops_at_last));
    // Where each unit passes just if one length is beyond it, that length is the answer.
    if let Some((length, limit)) = lower_bound(arena, first) {
        let follows = |(index, &(passes, is_allowed)): (usize, &(Term, Term))| {
            let is_last = sure + index + 1 == goes_past.len() && passes == Term::FALSE;
            let beyond = limit + index as i128;
            let is_alike = lower_bound(arena, passes) == Some((length, beyond));
            is_allowed == Term::TRUE && is_alike || is_last && arena.span(length).high <= beyond
        };
        if goes_past[sure..].iter().enumerate().all(follows) {
            let (rest, least) = (arena.offset(length, sure as i128 - limit), arena.int(sure));
            let term = if arena.span(length).low >= limit { rest } else { arena.ite(first, rest, least) };
            return Offset::new(term, sure, Some(most));
        }
    }
    let mut length = arena.int(most);
    for (index, &(passes, is_allowed)) in goes_past.iter().enumerate().skip(sure).rev() {
        let (here, next) = (arena.int(index), arena.int(index + 1));
        let onward = arena.ite(is_allowed, length, next);
        length = arena.ite(passes, onward, here);
    }
    Offset::new(length, sure, Some(most))
}
