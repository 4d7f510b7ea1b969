//! Which monitor a handle leads to, and whose object it is.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_model::Seen;

use super::probe::Reached;
use super::{Hook, Watcher, Watchlist};
use crate::memory::{Kind, Label};
use crate::{Flow, Leaf, Machine, Probe, Sign, Val};

/// The object of a rule about the whole program. No handle is null.
pub(super) const PROGRAM: u64 = 0;
/// The first of the objects whose handles depend on inputs.
const FIRST_SYMBOLIC: u64 = 0x5eed << 48;

/// An object that has a monitor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    /// The generated call during which a watched function made it.
    pub made_in: Option<u32>,
    /// Tells it from the earlier objects with its handle. It is for transcripts alone.
    pub serial: u64,
}

impl Machine {
    /// None for a handle that stands for a failure, or that has no value.
    pub(super) fn object_at(
        &mut self,
        list: &Watchlist,
        rule: u32,
        probe: &Probe,
        arguments: &[Val],
        results: &[Val],
    ) -> Flow<Option<u64>> {
        let Reached::Value(value) = self.reach(probe, arguments, results)? else { return Ok(None) };
        let Leaf::Integer(bits) = probe.leaf else {
            return Ok(if self.is_nonzero(value, 64) {
                Some(self.settle_pointer(value)?.bits)
            } else {
                None
            });
        };
        let Some(Seen::Int(number, own)) = self.see_integer(value, bits) else { return Ok(None) };
        let term = own.unwrap_or_else(|| self.arena.int(number));
        let is_failure = self.arena.at_most(term, -1);
        if bits.sign == Sign::Signed && list.openers(rule).next().is_some() && self.branch(is_failure) {
            return Ok(None);
        }
        // A number that is an input is told from the others, rather than tried with each of its values.
        let mut others: Vec<_> =
            self.watcher.symbolic.iter().filter(|it| it.0 == rule).map(|it| (it.1, it.2)).collect();
        if own.is_some() {
            let known =
                self.watcher.known.range((rule, 0)..=(rule, u64::MAX)).map(|(&(_, object), _)| object);
            let plain: Vec<u64> = known.filter(|&object| others.iter().all(|it| it.1 != object)).collect();
            for object in plain {
                let Seen::Int(number, _) = crate::Bits { shift: 0, ..bits }.number(object.into()) else {
                    continue;
                };
                others.push((self.arena.int(number), object));
            }
        }
        for (other, object) in others {
            let is_same = self.arena.eq(term, other);
            if self.branch(is_same) {
                return Ok(Some(object));
            }
        }
        if own.is_none() {
            return Ok(Some(self.evaluate(term) as u64));
        }
        let object = FIRST_SYMBOLIC + self.watcher.symbolic.len() as u64;
        self.watcher.symbolic.push((rule, term, object));
        Ok(Some(object))
    }

    /// Whether the code that runs now has got the object from its caller, who may have done anything with it.
    pub(super) fn is_given(&mut self, list: &Watchlist, hook: &Hook, object: u64) -> bool {
        if let Some(call) = self.watcher.known.get(&(hook.rule, object)).and_then(|known| known.made_in) {
            return call != self.watcher.call;
        } else if !hook.has_pointer() {
            return !list.owns_state;
        }
        let id = Address(object).object();
        self.pin_object(id);
        let memory = self.memory.get(id);
        match (memory.kind, &memory.label) {
            (Kind::Stack, _) => false,
            (Kind::Heap, Label::Made(_, number)) => *number < self.watcher.earlier_blocks,
            (Kind::Argument, _) => true,
            _ => !list.owns_state,
        }
    }

    /// Whether an object that no watched function has made may have been opened out of sight, as `stdin` is.
    pub(super) fn comes_open(&mut self, hook: &Hook, object: u64) -> bool {
        let memory = self.memory.get(Address(object).object());
        // The standard streams are globals of the library's, which have no label.
        let is_users_global = matches!(memory.label, Label::Global(_));
        !hook.has_pointer() || !is_users_global && !matches!(memory.kind, Kind::Stack | Kind::Heap)
    }

    /// A local's scope has ended. The next one at its address is another object.
    pub(crate) fn forget_local(&mut self, id: ObjectId) {
        let Watcher { known, monitors, .. } = &mut self.watcher;
        known.retain(|&(rule, object), _| {
            let is_gone = Address(object).object() == id;
            if is_gone {
                monitors.forget(rule, object);
            }
            !is_gone
        });
    }
}
