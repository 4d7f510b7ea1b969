//! Removes needless jumps, copies and registers: the cost of running and of pruning follows their number.

use rustc_hash::FxHashSet;

use crate::flow::Flow;
use crate::{Body, Instruction, Operand, Register};

pub(crate) fn tidy(body: &mut Body) {
    shorten_jumps(body);
    compute_in_place(body);
    forward_copies(body);
    remove_dead(body);
    compute_in_place(body);
    shorten_jumps(body);
    renumber(body);
}

fn shorten_jumps(body: &mut Body) {
    let jump = |instruction: &Instruction| {
        if let Instruction::Jump(target) = instruction { Some(*target) } else { None }
    };
    let jumps: Vec<_> = body.instructions.iter().map(jump).collect();
    for index in 0..jumps.len() {
        // Only jumps and branches may go backwards.
        let least =
            if matches!(body.instructions[index], Instruction::Switch(_)) { index as u32 + 1 } else { 0 };
        body.change_targets(index, |target| {
            let chain =
                std::iter::successors(Some(target), |&at| jumps[at as usize].filter(|&next| next >= least));
            chain.take(16).last().unwrap_or(target)
        });
    }
    let mut is_kept = vec![false; jumps.len()];
    let mut waiting = vec![0];
    while let Some(index) = waiting.pop() {
        if !std::mem::replace(&mut is_kept[index as usize], true) {
            waiting.extend(body.successors(index as usize));
        }
    }
    let mut next = jumps.len();
    for index in (0..jumps.len()).rev() {
        is_kept[index] &= !matches!(body.instructions[index], Instruction::Jump(target) if target as usize > index && target as usize <= next);
        if is_kept[index] {
            next = index;
        }
    }
    body.keep(&is_kept);
}

/// A result that is only copied is written to where it goes.
fn compute_in_place(body: &mut Body) {
    let mut reads = vec![0u32; body.widths.len()];
    (0..body.instructions.len())
        .for_each(|index| body.read_registers(index, |register| reads[register as usize] += 1));
    let mut is_kept = vec![true; body.instructions.len()];
    for block in Flow::of(body).blocks {
        let mut previous = block.start;
        for index in block.skip(1) {
            if let Instruction::Copy { to, from } = body.instructions[index]
                && let Some(from) = from.as_register()
                && reads[from as usize] == 1
                && body.written_registers(previous) == (from..from + 1)
                && let Some(result) = body.result_mut(previous)
            {
                *result = to;
                is_kept[index] = false;
            } else {
                previous = index;
            }
        }
    }
    body.keep(&is_kept);
}

/// Within a block, reads the original instead of its copy while both are unchanged.
fn forward_copies(body: &mut Body) {
    let mut written_at = vec![0; body.widths.len()];
    let mut originals: Vec<Option<Operand>> = vec![None; body.widths.len()];
    for block in Flow::of(body).blocks {
        for index in block.clone() {
            if !matches!(body.instructions[index], Instruction::Return { count: 2.., .. }) {
                body.change_operands(index, |operand| {
                    let Some(copy) = operand.as_register().map(|register| register as usize) else {
                        return operand;
                    };
                    let is_current = |original: &Operand| {
                        written_at[copy] > block.start
                            && (original.is_constant() || written_at[original.index()] < written_at[copy])
                    };
                    originals[copy].filter(is_current).unwrap_or(operand)
                });
            }
            let original =
                if let Instruction::Copy { from, .. } = body.instructions[index] { Some(from) } else { None };
            for register in body.written_registers(index) {
                if original != Some(Operand::register(register)) {
                    (written_at[register as usize], originals[register as usize]) = (index + 1, original);
                }
            }
        }
    }
}

fn remove_dead(body: &mut Body) {
    let flow = Flow::of(body);
    let liveness = flow.liveness(body);
    let mut is_kept = vec![true; body.instructions.len()];
    for (block, range) in flow.blocks.iter().enumerate() {
        let mut live: FxHashSet<Register> = flow.live_after(block, &liveness).collect();
        for index in range.clone().rev() {
            let is_used = body.written_registers(index).any(|register| live.contains(&register));
            match body.instructions[index] {
                Instruction::Copy { to, from } => is_kept[index] = is_used && from != Operand::register(to),
                Instruction::Local { .. } | Instruction::Narrow { .. } | Instruction::Overflows { .. } => {
                    is_kept[index] = is_used
                }
                Instruction::Call(call) => body.calls[call as usize].is_result_used = is_used,
                _ => {}
            }
            if is_kept[index] {
                body.written_registers(index).for_each(|register| _ = live.remove(&register));
                body.read_registers(index, |register| _ = live.insert(register));
            }
        }
    }
    body.keep(&is_kept);
}

/// Drops the registers, calls and switches that nothing names. Rows stay rows, as the order is kept.
fn renumber(body: &mut Body) {
    let mut is_used: Vec<_> =
        (0..body.widths.len()).map(|register| register < body.parameter_count as usize).collect();
    for index in 0..body.instructions.len() {
        body.read_registers(index, |register| is_used[register as usize] = true);
        body.written_registers(index).for_each(|register| is_used[register as usize] = true);
    }
    let (mut numbers, mut widths) = (Vec::new(), Vec::new());
    for (&width, is_used) in body.widths.iter().zip(is_used) {
        numbers.push(widths.len() as Register);
        widths.extend(is_used.then_some(width));
    }
    let (mut calls, mut switches) = (Vec::new(), Vec::new());
    for index in 0..body.instructions.len() {
        body.change_operands(index, |operand| {
            operand.as_register().map_or(operand, |register| Operand::register(numbers[register as usize]))
        });
        if let Some(result) = body.result_mut(index) {
            *result = numbers[*result as usize];
        }
        match &mut body.instructions[index] {
            Instruction::Call(call) => {
                calls.push(body.calls[*call as usize].clone());
                *call = calls.len() as u32 - 1;
            }
            Instruction::Switch(switch) => {
                switches.push(body.switches[*switch as usize].clone());
                *switch = switches.len() as u32 - 1;
            }
            _ => {}
        }
    }
    (body.widths, body.calls, body.switches) = (widths, calls, switches);
}
