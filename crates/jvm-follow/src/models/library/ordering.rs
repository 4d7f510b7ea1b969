//! The equality and the natural order of items, and sorting.
//!
//! Once the path says how some items compare, the JDK moves them in the same way for all inputs. So instead of repeating
//! its algorithms, a model decides the order and then looks where each item has gone.

use std::cmp::Ordering;

use pathcomb_term::{Op, Term};
use pathcomb_theory::word::{Relation, relate};

use super::{CONCRETE, LESS, in_order};
use crate::{Call, Concrete, Contents, Machine, Shadow, Value};

/// So many numbers are sorted within one path, by terms that choose the lesser and the greater.
const MAX_NETWORK: usize = 8;
/// Among more candidates than this, a search goes by halves.
const MAX_ONE_BY_ONE: usize = 8;
const MAX_RANKED: usize = 128;

/// The natural order of two real numbers, boxes or strings.
fn real_order(machine: &Machine, a: &Value, b: &Value) -> Option<Ordering> {
    let (a, b) = (machine.unboxed(a.concrete), machine.unboxed(b.concrete));
    if let (Some(a), Some(b)) = (a.real(), b.real()) {
        let [a, b] = [a, b].map(|number| if number.is_nan() { f64::NAN } else { number });
        return Some(a.total_cmp(&b));
    } else if let (Some(a), Some(b)) = (a.whole(), b.whole()) {
        return Some(a.cmp(&b));
    }
    match (machine.contents(a.object()?), machine.contents(b.object()?)) {
        (Contents::Text(a), Contents::Text(b)) => Some(a.cmp(b)),
        (Contents::Integer(a), Contents::Integer(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// [`Machine::equality`], which makes no terms for two concrete strings, as a large table has many.
pub(super) fn equal(machine: &mut Machine, a: &Value, b: &Value) -> Option<Term> {
    let is_string = |it: &Value| {
        !it.is_symbolic() && it.object().is_some_and(|id| machine.class(id) == "java/lang/String")
    };
    if is_string(a) && is_string(b) {
        return Some(machine.arena.bool(real_order(machine, a, b)?.is_eq()));
    }
    machine.equality(a, b)
}

/// The condition that one number, box or string comes before another.
pub(super) fn precedes(machine: &mut Machine, a: &Value, b: &Value) -> Option<Term> {
    let order = real_order(machine, a, b)?;
    if !a.is_symbolic() && !b.is_symbolic() {
        return Some(machine.arena.bool(order.is_lt()));
    } else if let (Some(a), Some(b)) = (machine.int(a), machine.int(b)) {
        return Some(relate(&mut machine.arena, LESS, a, b));
    } else if let (Some(a), Some(b)) = (machine.text(a), machine.text(b)) {
        let a = if b.capacity().is_some() { a } else { machine.bounded(&a)? };
        return Some(a.precedes(&mut machine.arena, &b));
    }
    // NaN comes last, and the negative zero before the other.
    let (a, b) = (machine.float(a)?, machine.float(b)?);
    let arena = &mut machine.arena;
    let is_less = arena.try_apply(Op::Lt, &[a, b]).ok()?;
    let zeros = [arena.apply(Op::FloatEq, &[a, b]), arena.apply(Op::IsNegative, &[a])];
    let cases = [arena.all(&zeros), arena.apply(Op::IsNan, &[b])];
    let (is_special, differs) = (arena.any(&cases), arena.ne(a, b));
    let is_specially_less = arena.and(is_special, differs);
    Some(arena.or(is_less, is_specially_less))
}

/// -1, 0 or 1.
pub(super) fn three_way(machine: &mut Machine, is_less: Term, is_equal: Term) -> Shadow {
    let [less, equal, greater] = [-1, 0, 1].map(|number| machine.arena.int(number));
    let rest = machine.arena.ite(is_equal, equal, greater);
    Shadow::int(machine.arena.ite(is_less, less, rest))
}

pub(super) fn of_integers(machine: &mut Machine, a: Term, b: Term) -> Shadow {
    let [is_less, is_equal] = [LESS, Relation::Equal].map(|it| relate(&mut machine.arena, it, a, b));
    three_way(machine, is_less, is_equal)
}

pub(super) fn comparison(machine: &mut Machine, a: &Value, b: &Value) -> Option<Shadow> {
    let (is_less, is_equal) = (precedes(machine, a, b)?, equal(machine, a, b)?);
    Some(three_way(machine, is_less, is_equal))
}

/// Splits the path on the natural order of two values, and gives it.
pub(super) fn decide_order(machine: &mut Machine, a: &Value, b: &Value) -> Option<Ordering> {
    let is_less = precedes(machine, a, b)?;
    if machine.branch(is_less) {
        return Some(Ordering::Less);
    }
    let is_equal = equal(machine, a, b)?;
    Some(if machine.branch(is_equal) { Ordering::Equal } else { Ordering::Greater })
}

/// Splits the path on where a key stands among others, whose own order it has decided already.
pub(super) fn rank(machine: &mut Machine, key: &Value, others: &[Value]) -> Option<()> {
    if !others.iter().chain([key]).any(|it| machine.involves_inputs(it)) {
        return Some(());
    } else if others.iter().any(|other| real_order(machine, key, other).is_none()) {
        return None;
    }
    let mut sorted = others.to_vec();
    sorted.sort_by(|a, b| real_order(machine, a, b).unwrap_or(Ordering::Equal));
    search(machine, key, &sorted).map(drop)
}

/// Splits the path as the JDK's binary search goes, and gives what that returns.
pub(super) fn search(machine: &mut Machine, key: &Value, items: &[Value]) -> Option<i32> {
    let (mut low, mut end) = (0, items.len());
    while low < end {
        let middle = (low + end - 1) / 2;
        match decide_order(machine, &items[middle], key)? {
            Ordering::Less => low = middle + 1,
            Ordering::Greater => end = middle,
            Ordering::Equal => return Some(middle as i32),
        }
    }
    Some(-1 - low as i32)
}

/// Splits the path on which of the conditions is the first to hold, if any does.
pub(super) fn locate(machine: &mut Machine, conditions: &[Term]) -> Option<usize> {
    let end = conditions.iter().position(|&it| it == Term::TRUE).map_or(conditions.len(), |at| at + 1);
    let open: Vec<usize> = (0..end).filter(|&at| conditions[at] != Term::FALSE).collect();
    let mut is_among = |indices: &[usize]| {
        let any = machine.arena.any(&indices.iter().map(|&at| conditions[at]).collect::<Vec<_>>());
        machine.branch(any)
    };
    let mut rest = Some(&open[..]).filter(|all| is_among(all))?;
    while rest.len() > 1 {
        let (first, second) = rest.split_at(if rest.len() > MAX_ONE_BY_ONE { rest.len() / 2 } else { 1 });
        rest = if is_among(first) { first } else { second };
    }
    rest.first().copied()
}

/// Splits the path on which of the new boxes equal a known or an earlier one. Only then does [`twin`] give the same item
/// for all inputs, since equal boxes may be one object.
pub(super) fn distinguish(machine: &mut Machine, known: &[Value], new: &[Value]) {
    let is_box = |it: &&Value| machine.unboxed(it.concrete) != it.concrete;
    let mut distinct: Vec<&Value> = known.iter().filter(is_box).collect();
    for item in new.iter().filter(is_box).take(MAX_RANKED).collect::<Vec<_>>() {
        let conditions: Vec<Term> =
            distinct.iter().map(|other| equal(machine, item, other).unwrap_or(Term::FALSE)).collect();
        if locate(machine, &conditions).is_none() {
            distinct.push(item);
        }
    }
}

/// The first of the items that is the real object, or has the real number.
pub(super) fn twin(machine: &Machine, items: &[Value], actual: Concrete) -> Option<usize> {
    let actual = machine.unboxed(actual);
    items.iter().position(|item| machine.unboxed(item.concrete) == actual)
}

/// The real value with the shadow of its twin.
pub(super) fn recognise(machine: &Machine, items: &[Value], actual: Concrete) -> Value {
    twin(machine, items, actual).map_or_else(|| machine.value(actual), |at| machine.carry(actual, &items[at]))
}

fn rank_all(machine: &mut Machine, items: &[Value]) -> Option<()> {
    if !items.iter().any(|it| machine.involves_inputs(it)) {
        return Some(());
    }
    (items.len() <= MAX_RANKED).then_some(())?;
    (1..items.len()).try_for_each(|at| rank(machine, &items[at], &items[..at]))
}

type MakeShadow = fn(Term) -> Shadow;

/// Their terms and the way to make a shadow of one, if all are integers.
fn integers(machine: &mut Machine, items: &[Value]) -> Option<(Vec<Term>, MakeShadow)> {
    let make: MakeShadow = match machine.unboxed(items.first()?.concrete) {
        Concrete::Int(_) => Shadow::int,
        Concrete::Long(_) => Shadow::long,
        _ => Shadow::Integer,
    };
    Some((items.iter().map(|it| machine.int(it)).collect::<Option<_>>()?, make))
}

fn has_comparator(call: &Call) -> bool {
    call.method.descriptor.contains("Comparator;)") && call.arguments.last().is_some_and(|it| !it.is_null())
}

/// The items after a call that has sorted them, given the real ones.
pub(super) fn sorted(
    machine: &mut Machine,
    call: &Call,
    items: &[Value],
    after: &[Concrete],
) -> Option<Vec<Value>> {
    if !has_comparator(call)
        && items.len() <= MAX_NETWORK
        && let Some((mut terms, make)) = integers(machine, items)
    {
        for at in (1..terms.len()).flat_map(|end| (0..end).rev()) {
            (terms[at], terms[at + 1]) = in_order(machine, terms[at], terms[at + 1]);
        }
        let check = |(&actual, term)| machine.checked(actual, make(term), || call.method.label());
        return Some(after.iter().zip(terms).map(check).collect());
    }
    let moved: Vec<Value> = after.iter().map(|&actual| recognise(machine, items, actual)).collect();
    if call.callbacks.is_empty() {
        // A comparator of the JDK's is taken for the natural order or its reverse, unless it shows otherwise.
        let goes = |way| moved.windows(2).any(|pair| real_order(machine, &pair[0], &pair[1]) == Some(way));
        let is_other =
            goes(Ordering::Less) && goes(Ordering::Greater) && moved.iter().any(Value::is_symbolic);
        if rank_all(machine, items).is_none() || is_other {
            machine.lose(&call.method.label());
        }
    }
    Some(moved)
}

/// The result of `min` or `max` among items, of which there are some.
pub(super) fn extreme(machine: &mut Machine, call: &Call, items: &[Value]) -> Option<Shadow> {
    if !has_comparator(call)
        && let Some((terms, make)) = integers(machine, items)
    {
        let pick = |best, term| {
            let (lesser, greater) = in_order(machine, best, term);
            if &*call.method.name == "min" { lesser } else { greater }
        };
        return terms.into_iter().reduce(pick).map(make);
    } else if call.callbacks.is_empty() {
        rank_all(machine, items)?;
    }
    Some(recognise(machine, items, call.result()?.concrete).shadow)
}

/// `compare` of a comparator that the JDK made. Only the sign of its answer is on the path.
pub(super) fn ask_comparator(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if call.callbacks.is_empty() {
        rank_all(machine, call.arguments.get(1..)?)?;
    }
    CONCRETE
}
