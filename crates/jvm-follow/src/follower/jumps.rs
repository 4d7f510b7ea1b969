//! Conditional jumps and switches. Each gives the index of the next instruction.

use pathcomb_jvm_class::{Instruction, Order, Switch, Test};
use pathcomb_model::BranchKind;
use pathcomb_term::Term;
use pathcomb_theory::word::{Relation, Sign, relate};

use super::{Flow, Follower, Frame, Stop};
use crate::Value;
use crate::arithmetic::ordering;
use crate::log::tag;

impl<'r> Follower<'r> {
    pub(super) fn test(&mut self, frame: &mut Frame<'r>, test: Test, target: usize) -> Flow<usize> {
        match test {
            Test::Zero(order) => {
                let operands = [frame.pop()?, Value::int(0)];
                self.jump(frame, order, &operands, 0, target)
            }
            Test::Ints(order) => {
                let (right, left) = (frame.pop()?, frame.pop()?);
                self.jump(frame, order, &[left, right], 0, target)
            }
            Test::Null(order) | Test::References(order) => {
                let right = if matches!(test, Test::Null(_)) { Value::NULL } else { frame.pop()? };
                let is_same = frame.pop()?.concrete == right.concrete;
                let jumps = self.jumps()?;
                let is_expected = jumps == (is_same == (order == Order::Equal));
                is_expected.then_some(if jumps { target } else { frame.index + 1 }).ok_or(Stop::Lost)
            }
        }
    }

    /// Together with the jump that follows it, a comparison is one condition on its operands.
    pub(super) fn compare(&mut self, frame: &mut Frame<'r>, unordered: i8) -> Flow<usize> {
        let (right, left) = (frame.pop()?, frame.pop()?);
        if let Some(&Instruction::If(Test::Zero(order), target)) =
            frame.method.code.instructions.get(frame.index + 1)
        {
            frame.index += 1;
            return self.jump(frame, order, &[left, right], unordered, target);
        }
        frame.stack.push(self.machine.compare(&left, &right, unordered).ok_or(Stop::Lost)?);
        Ok(frame.index + 1)
    }

    fn jumps(&mut self) -> Flow<bool> {
        let Some(next @ (tag::JUMPED | tag::FELL_THROUGH)) = self.log.peek() else {
            return Err(self.interruption());
        };
        self.log.skip(0)?;
        Ok(next == tag::JUMPED)
    }

    fn jump(
        &mut self,
        frame: &Frame<'r>,
        order: Order,
        [left, right]: &[Value; 2],
        unordered: i8,
        target: usize,
    ) -> Flow<usize> {
        let jumps = self.jumps()?;
        if ordering(left.concrete, right.concrete, unordered).map(|it| order.holds(it)) != Some(jumps) {
            return Err(Stop::Lost);
        }
        if let Some(site) =
            frame.method.marks[frame.index].site.filter(|_| left.is_symbolic() || right.is_symbolic())
        {
            let holds = self.machine.order(order, left, right, unordered).ok_or(Stop::Lost)?;
            let falls_through = self.machine.arena.not(holds);
            self.machine.observe(site, BranchKind::Code, falls_through, !jumps);
        }
        Ok(if jumps { target } else { frame.index + 1 })
    }

    pub(super) fn switch(&mut self, frame: &mut Frame<'r>, switch: &Switch) -> Flow<usize> {
        let key = frame.pop()?;
        let target = switch.target(key.concrete.whole().ok_or(Stop::Lost)? as i32);
        let Some(term) = key.is_symbolic().then(|| self.machine.int(&key)).flatten() else {
            return Ok(target);
        };
        for arm in &frame.method.marks[frame.index].arms {
            let keys: Vec<i32> =
                switch.cases.iter().filter(|case| case.1 == arm.target).map(|case| case.0).collect();
            let ranges = keys.chunk_by(|a, b| a.checked_add(1) == Some(*b));
            let ranges: Vec<Term> =
                ranges.map(|run| self.is_between(term, run[0], run[run.len() - 1])).collect();
            let condition = self.machine.arena.any(&ranges);
            self.machine.observe(arm.site, BranchKind::Code, condition, arm.target == target);
            if arm.target == target {
                break;
            }
        }
        Ok(target)
    }

    fn is_between(&mut self, term: Term, low: i32, high: i32) -> Term {
        let arena = &mut self.machine.arena;
        let (first, last) = (arena.int(low), arena.int(high));
        if low == high {
            return relate(arena, Relation::Equal, term, first);
        }
        let above = relate(arena, Relation::AtLeast(Sign::Signed), term, first);
        let below = relate(arena, Relation::AtMost(Sign::Signed), term, last);
        arena.and(above, below)
    }
}
