//! Works out how a test releases what its calls have made, by doing it.

use pathcomb_c_code::CTypeId;
use pathcomb_c_machine::{Flow, Val};

use super::Stage;
use crate::discover::kinds::Kinds;
use crate::plan::{Aftermath, Cleanup, Contents, Datum, Step};

impl Stage<'_> {
    /// Releases each thing that nothing else holds, until none is left. A fault ends that, and its call is not kept.
    pub(super) fn clean_up(&mut self, aftermath: &mut Aftermath) -> Flow<()> {
        let mut open = self.belongings();
        // These only carry a pointer out of a call.
        let is_carrier = |&index: &usize| open.iter().any(|(datum, _)| *datum == Datum::Held(index));
        let carriers: Vec<Val> =
            (0..self.blocks.len()).filter(is_carrier).map(|index| self.blocks[index]).collect();
        let mut released = Vec::new();
        loop {
            aftermath.freed = self.blocks.iter().map(|&block| !self.machine.is_alive(block)).collect();
            let mut next = None;
            for (index, (datum, target)) in open.iter().enumerate() {
                if let Some(pointer) = self.live_pointer(datum).filter(|it| !released.contains(it))
                    && !self.machine.is_held(pointer, &[&carriers[..], &released].concat())
                    && let Some(cleanup) = self.cleanup(datum, *target, pointer)
                {
                    next = Some((index, pointer, cleanup));
                    break;
                }
            }
            let Some((index, pointer, cleanup)) = next else { return Ok(()) };
            match cleanup.function {
                Some(function) => drop(self.machine.call(function.address().into(), &[pointer])?),
                None => self.machine.free(pointer)?,
            }
            open.remove(index);
            released.push(pointer);
            aftermath.cleanups.push(cleanup);
        }
    }

    /// The pointers that the test has, each with the type that it points to, in the order of making.
    fn belongings(&self) -> Vec<(Datum<'static>, CTypeId)> {
        let code = self.code;
        let belonging = |step: &Step| match *step {
            Step::Call(call) => {
                let result = code.function(self.script.calls[call].function).signature.as_ref()?.result;
                Some((Datum::Result(call), code.pointee(result)?))
            }
            Step::Make(index) => {
                let block = &self.script.blocks[index];
                let is_single = block.count.value == 1 && !matches!(block.contents, Contents::Stream(_));
                let held = code.pointee(block.item).map(|target| (Datum::Held(index), target));
                held.or(code.record(block.item).map(|record| (Datum::Address(index), record)))
                    .filter(|_| is_single)
            }
        };
        self.script.steps.iter().filter_map(belonging).collect()
    }

    fn cleanup(&mut self, datum: &Datum<'static>, target: CTypeId, pointer: Val) -> Option<Cleanup> {
        let record = self.code.record(target);
        if self.blocks.contains(&pointer) {
            // The test's own memory. It may hold more only if a function has made it, or has been given it.
            let last = self.script.calls.last()?;
            let function = *self.plan.finalisers.get(&record?).filter(|&&it| it != last.function)?;
            let is_made =
                self.script.calls.iter().any(|call| call.product.as_ref().is_some_and(|(_, it)| it == datum));
            return (is_made || last.arguments.contains(datum))
                .then(|| Cleanup { function: Some(function), pointer: datum.clone() });
        }
        let function = record.and_then(|record| self.plan.destroyers.get(&record)).copied();
        self.machine.is_freeable(pointer).then(|| Cleanup { function, pointer: datum.clone() })
    }
}
