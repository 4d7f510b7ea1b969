//! `qsort` and `bsearch`, which make the comparisons that glibc makes, in its order.

use pathcomb_theory::word::Relation;

use super::Model;
use super::allocation::product;
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "qsort" => |machine, call| sort(machine, call, None),
        "qsort_r" => |machine, call| {
            let context = machine.argument(call, 4)?;
            sort(machine, call, Some(context))
        },
        "bsearch" => search,
        _ => return None,
    })
}

struct Array {
    start: Val,
    count: u64,
    size: u64,
    comparator: Val,
    context: Option<Val>,
}

impl Array {
    /// From four neighbouring arguments.
    fn of(machine: &mut Machine, call: &Invocation<'_>, first: usize, context: Option<Val>) -> Flow<Array> {
        let (start, comparator) = (machine.argument(call, first)?, machine.argument(call, first + 3)?);
        let (count, size) =
            (machine.size_argument(call, first + 1)?, machine.size_argument(call, first + 2)?);
        Ok(Array {
            start,
            count: machine.settle_size(count),
            size: machine.settle_size(size),
            comparator,
            context,
        })
    }

    fn item(&self, machine: &mut Machine, index: u64) -> Flow<Val> {
        machine.add(self.start, index.wrapping_mul(self.size).cast_signed())
    }

    fn compare(&self, machine: &mut Machine, a: Val, b: Val) -> Flow<Val> {
        let arguments = [a, b, self.context.unwrap_or_default()];
        let results = machine.call(self.comparator, &arguments[..2 + usize::from(self.context.is_some())])?;
        results.first().copied().ok_or_else(|| machine.unsupported("a comparison that returns nothing"))
    }

    /// Orders the indices of items by a merge sort, which keeps equal ones in order.
    fn sort(&self, machine: &mut Machine, indices: &mut [u64], spare: &mut Vec<u64>) -> Flow<()> {
        if indices.len() < 2 {
            return Ok(());
        }
        let middle = indices.len() / 2;
        self.sort(machine, &mut indices[..middle], spare)?;
        self.sort(machine, &mut indices[middle..], spare)?;
        let (mut left, mut right) = (0, middle);
        spare.clear();
        while left < middle && right < indices.len() {
            let (a, b) = (self.item(machine, indices[left])?, self.item(machine, indices[right])?);
            let order = self.compare(machine, a, b)?;
            let next =
                if is(machine, order, Relation::AtMost(Sign::Signed))? { &mut left } else { &mut right };
            spare.push(indices[*next]);
            *next += 1;
        }
        spare.extend(&indices[left..middle]);
        indices[..spare.len()].copy_from_slice(spare);
        Ok(())
    }

    /// Moves to each place the item whose index is there, one cycle at a time.
    fn arrange(&self, machine: &mut Machine, mut indices: Vec<u64>) -> Flow<()> {
        let (aside, size) = (machine.scratch("qsort", self.size)?, Val::new(self.size));
        for first in 0..self.count {
            if indices[first as usize] == first {
                continue;
            }
            let (mut place, mut to) = (first, self.item(machine, first)?);
            machine.copy(aside, to, size)?;
            loop {
                let source = std::mem::replace(&mut indices[place as usize], place);
                let from = if source == first { aside } else { self.item(machine, source)? };
                machine.copy(to, from, size)?;
                if source == first {
                    break;
                }
                (place, to) = (source, from);
            }
        }
        // A pointer that stayed here would hide a leak.
        machine.fill(aside, Val::ZERO, size, 1)
    }
}

/// Splits the path on how the result of a comparison relates to zero.
fn is(machine: &mut Machine, order: Val, relation: Relation) -> Flow<bool> {
    let holds = machine.compare(relation, 32, order, Val::ZERO)?;
    Ok(machine.is_nonzero(holds, 1))
}

fn sort(machine: &mut Machine, call: &Invocation<'_>, context: Option<Val>) -> Flow<Val> {
    let (start, extent) = (machine.argument(call, 0)?, product(machine, call, 1)?);
    machine.require_room(start, extent, 1, true)?;
    let array = Array::of(machine, call, 0, context)?;
    if array.count > 1 && array.size > 0 {
        // Each item takes a comparison, so a run with more than its budget would not end in time.
        if array.count > machine.watch.budget {
            return Err(machine.unsupported("sorting so many items"));
        }
        let mut indices: Vec<u64> = (0..array.count).collect();
        array.sort(machine, &mut indices, &mut Vec::new())?;
        array.arrange(machine, indices)?;
    }
    Ok(Val::ZERO)
}

fn search(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (key, array) = (machine.argument(call, 0)?, Array::of(machine, call, 1, None)?);
    let (mut low, mut high) = (0, array.count);
    while low < high {
        let middle = low.midpoint(high);
        let item = array.item(machine, middle)?;
        let order = array.compare(machine, key, item)?;
        if is(machine, order, Relation::Equal)? {
            return Ok(item);
        } else if is(machine, order, Relation::Less(Sign::Signed))? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(Val::ZERO)
}
