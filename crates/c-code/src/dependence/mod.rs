//! Where inputs have a say, and where paths join.
//!
//! Registers, classes of memory and conditions of control are the nodes of one graph for the whole program, and what
//! can be reached from the sources of input is dependent. The answer only steers pruning, so it may err either way.

mod control;
mod influence;
mod library;
mod regions;

use std::collections::BTreeSet;

use influence::{Influence, Reach};

use crate::flow::Flow;
use crate::{Body, Code, FunctionId, Instruction, ObjectId, Register};

/// The shape of one body.
struct Shape {
    flow: Flow,
    live: Vec<Vec<Register>>,
}

/// `stored` are the functions and globals whose address is in the initial value of a global.
pub(crate) fn analyse(code: &mut Code, stored: &[ObjectId]) {
    let shape = |body: &Body| {
        let flow = Flow::of(body);
        Shape { live: flow.liveness(body), flow }
    };
    let shapes: Vec<_> = code.functions.iter().map(|function| function.body.as_ref().map(shape)).collect();
    let reach = Influence::reach(code, &shapes, stored);
    for ((function, shape), index) in code.functions.iter_mut().zip(&shapes).zip(0..) {
        if let (Some(body), Some(shape)) = (&mut function.body, shape) {
            annotate(body, shape, &reach, FunctionId(index));
        }
    }
}

fn annotate(body: &mut Body, shape: &Shape, reach: &Reach, function: FunctionId) {
    let count = body.instructions.len();
    body.is_independent = !reach.is_active(function);
    let mut keys =
        if body.is_independent { vec![None; count] } else { merge_points(body, shape, reach, function) };
    let (mut merge_keys, mut is_dependent) = (Vec::new(), Vec::new());
    body.rewrite(|index, old, new| {
        if let Some(keys) = keys[index].take() {
            new.push((Instruction::Merge(merge_keys.len() as u32), old.1));
            merge_keys.push(keys);
            is_dependent.push(false);
        }
        new.push(old);
        is_dependent.push(reach.has_instruction(function, index));
    });
    (body.merge_keys, body.is_dependent) = (merge_keys, is_dependent);
}

/// For each instruction that a merge point goes before, its keys.
fn merge_points(
    body: &Body,
    shape: &Shape,
    reach: &Reach,
    function: FunctionId,
) -> Vec<Option<Vec<Register>>> {
    let is_key = |register: &Register| !reach.has_register(function, *register);
    let mut points = vec![None; body.instructions.len()];
    for (block, range) in shape.flow.blocks.iter().enumerate() {
        let mut live: BTreeSet<_> = shape.flow.live_after(block, &shape.live).filter(is_key).collect();
        for index in range.clone().rev() {
            let next = body.instructions.get(index + 1);
            if reach.may_fork(function, index) && !matches!(next, None | Some(Instruction::Unreachable)) {
                points[index + 1] = Some(live.iter().copied().collect());
            }
            body.written_registers(index).for_each(|register| _ = live.remove(&register));
            body.read_registers(index, |register| live.extend(Some(register).filter(is_key)));
        }
        if shape.flow.predecessors[block].len() + usize::from(block == 0) > 1 {
            points[range.start] = Some(live.into_iter().collect());
        }
    }
    points
}
