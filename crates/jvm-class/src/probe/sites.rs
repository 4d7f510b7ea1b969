//! Gives the instructions of a method their sites.

use std::sync::Arc;

use pathcomb_model::{RoutineId, Site, SiteId, SiteKind};

use super::idioms;
use crate::{Code, Instruction, Operator, Order, Switch, Test};

/// The sites at one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// The statement that starts here.
    pub statement: Option<SiteId>,
    /// Where the instruction's own steps and losses arise. For a conditional jump it is true when control falls
    /// through, as that is when the condition in the source holds.
    pub site: Option<SiteId>,
    /// On a jump, it is the site after the jump's own. What computes the jump's operand has it too.
    pub comparison: Option<SiteId>,
    /// Whether the site is an operator that can be sabotaged.
    pub is_arithmetic: bool,
    /// The loop that a jump backwards repeats.
    pub repeats: Option<SiteId>,
    /// The decisions that a switch makes, in order. Where all are false, it takes its one remaining target.
    pub arms: Vec<Arm>,
    /// For the call of `hashCode` that starts a switch on a string: the labels.
    pub labels: Vec<Arc<[u16]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arm {
    pub site: SiteId,
    pub target: usize,
}

/// One for each instruction of a method.
pub type Marks = Vec<Mark>;

/// Hands out sites. Those that count are listed, and the others only get a number.
pub(crate) struct Numbering<'a> {
    pub listed: Option<&'a mut Vec<Site>>,
    pub routine: Option<RoutineId>,
    /// The number for the next site that does not count.
    pub unlisted: &'a mut u32,
}

impl Numbering<'_> {
    fn list(&mut self, kind: SiteKind, line: u32) -> Option<SiteId> {
        let sites = self.listed.as_mut()?;
        sites.push(Site { kind, file: 0, line, routine: self.routine });
        Some(SiteId::at(sites.len() - 1))
    }

    fn branch(&mut self, counts: bool, line: u32) -> SiteId {
        counts.then(|| self.list(SiteKind::Branch, line)).flatten().unwrap_or_else(|| {
            *self.unlisted += 1;
            SiteId(*self.unlisted - 1)
        })
    }
}

pub(crate) fn mark(code: &Code, numbering: &mut Numbering<'_>) -> Marks {
    let mut marks = vec![Mark::default(); code.instructions.len()];
    let mut is_hidden = idioms::exceptional_copies(code);
    let mut previous_line = None;
    for (index, instruction) in code.instructions.iter().enumerate() {
        let line = code.lines[index];
        if let Some(switch) = idioms::text_switch(code, index) {
            switch.plumbing.iter().for_each(|&jump| is_hidden[jump] = true);
            marks[index].labels = switch.labels;
        }
        let counts = !is_hidden[index] && !idioms::asks_for_assertions(code, index);
        if !is_hidden[index]
            && previous_line.replace(line) != Some(line)
            && !idioms::is_impossible_default(code, index)
        {
            marks[index].statement = numbering.list(SiteKind::Statement, line);
        }
        match instruction {
            Instruction::If(test, _) => {
                marks[index].site = Some(numbering.branch(counts, line));
                let before = index.checked_sub(1).map(|before| &code.instructions[before]);
                let has_operands = before.is_some_and(|it| {
                    matches!(it, Instruction::Compare { .. }) || idioms::compares_texts(it)
                });
                let compares = match test {
                    Test::Zero(Order::Equal | Order::NotEqual) => has_operands,
                    Test::Zero(_) | Test::Ints(_) => true,
                    Test::Null(_) | Test::References(_) => false,
                };
                if counts && compares {
                    marks[index].comparison = numbering.list(SiteKind::Comparison, line);
                    if has_operands {
                        marks[index - 1].comparison = marks[index].comparison;
                    }
                }
            }
            Instruction::Switch(switch) => {
                let (targets, last) = arms(code, switch);
                for target in targets.into_iter().filter(|&target| target != last) {
                    marks[index].arms.push(Arm { site: numbering.branch(counts, line), target });
                }
            }
            Instruction::Binary(_, operator) if counts => {
                let is_arithmetic = !matches!(operator, Operator::Xor | Operator::UnsignedShr);
                let kind = if is_arithmetic { SiteKind::Arithmetic } else { SiteKind::Operation };
                marks[index].site = numbering.list(kind, line);
                marks[index].is_arithmetic = is_arithmetic && marks[index].site.is_some();
            }
            Instruction::Binary(..)
            | Instruction::ArrayLoad(_)
            | Instruction::ArrayStore(_)
            | Instruction::NewArray(..)
            | Instruction::Invoke(..)
            | Instruction::Dynamic(_) => marks[index].site = numbering.list(SiteKind::Operation, line),
            _ => {}
        }
        if let Instruction::If(_, target) | Instruction::Goto(target) = *instruction
            && target <= index
        {
            marks[index].repeats = numbering.list(SiteKind::Operation, code.lines[target]);
        }
    }
    marks
}

/// The distinct targets of a switch's cases, and the target that is taken when no other is.
fn arms(code: &Code, switch: &Switch) -> (Vec<usize>, usize) {
    let mut targets: Vec<usize> =
        switch.cases.iter().map(|case| case.1).filter(|&it| it != switch.default).collect();
    targets.sort_unstable();
    targets.dedup();
    let last = targets.last().copied().filter(|_| idioms::is_impossible_default(code, switch.default));
    (targets, last.unwrap_or(switch.default))
}
