//! How a function that initialises something says that all went well.

use pathcomb_c_code::{Body, CType, Code, Constant, FunctionId, Instruction, Operand};
use pathcomb_theory::word::Relation;

use super::kinds::Kinds;

fn constant(code: &Code, operand: Operand) -> Option<u128> {
    match code.constants.get(operand.index()).filter(|_| operand.is_constant()) {
        Some(Constant::Bits(bits)) => Some(*bits),
        _ => None,
    }
}

/// The status for success. Where there are only 0 and 1, it is the one that fewer checks lead to, or else the later.
pub fn success(code: &Code, function: FunctionId) -> Option<i128> {
    let function = code.function(function);
    let (body, result) = (function.body.as_ref()?, function.signature.as_ref()?.result);
    let (CType::Integer { width, .. } | CType::Enumeration { width, .. }) = *code.plain(result) else {
        return None;
    };
    let returned: Vec<Operand> = (body.instructions.iter())
        .filter_map(|it| if let Instruction::Return { first, .. } = it { Some(*first) } else { None })
        .collect();
    let is_returned = |to| returned.contains(&Operand::register(to));
    let statuses_at = |instruction: &Instruction| match *instruction {
        Instruction::Return { first, .. } => [constant(code, first), None],
        Instruction::Copy { to, from } if is_returned(to) => [constant(code, from), None],
        Instruction::Select { then, otherwise, .. } => {
            [otherwise, then].map(|it| constant(code, it).filter(|&bits| bits >> (width - 1) == 1))
        }
        _ => [None, None],
    };
    let statuses: Vec<(usize, u128)> = (body.instructions.iter().enumerate())
        .flat_map(|(index, it)| statuses_at(it).into_iter().flatten().map(move |status| (index, status)))
        .collect();
    match statuses.first() {
        _ if code.is_truth(result) => Some(1),
        _ if statuses.iter().any(|&(_, status)| status > 1) => Some(0),
        Some(&(_, first)) if statuses.iter().any(|&(_, status)| status != first) => {
            let [zero, one] = checks(code, body, &statuses);
            Some(i128::from(if zero == one { first == 0 } else { zero > one }))
        }
        _ => None,
    }
}

/// For the statuses 0 and 1, how many branches give up with it: early, or on finding a null.
fn checks(code: &Code, body: &Body, statuses: &[(usize, u128)]) -> [usize; 2] {
    const BOTH: u8 = 3;
    /// What follows a null is a failure more surely than any other early end is.
    const NULL_WEIGHT: usize = 4;
    // For each instruction, a bit for each status that may follow.
    let mut ahead = vec![0u8; body.instructions.len()];
    statuses.iter().for_each(|&(index, status)| ahead[index] = 1 << status);
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for index in (0..ahead.len()).rev() {
            let all =
                body.successors(index).iter().fold(ahead[index], |all, &next| all | ahead[next as usize]);
            has_grown |= std::mem::replace(&mut ahead[index], all) != all;
        }
    }
    let mut counts = [0, 0];
    let mut count = |side: u8, weight: usize| {
        if let 1 | 2 = side {
            counts[usize::from(side) - 1] += weight;
        }
    };
    for (index, instruction) in
        body.instructions.iter().enumerate().filter(|(index, _)| ahead[*index] == BOTH)
    {
        // A `goto` out of a scope goes through a switch.
        let sides = Vec::from_iter(body.successors(index).into_iter().map(|next| ahead[next as usize]));
        match (instruction, index.checked_sub(1).map(|before| body.instructions[before])) {
            (Instruction::Branch { .. }, Some(Instruction::Compare { relation, width: 64, a, b, .. }))
                if constant(code, b) == Some(0) && is_made(body, a) =>
            {
                count(sides[usize::from(relation != Relation::Equal)], NULL_WEIGHT);
            }
            _ if sides.contains(&BOTH) => sides.iter().for_each(|&side| count(side, 1)),
            _ => {}
        }
    }
    counts
}

/// Whether a value is no parameter, and so may be the result of an allocation.
fn is_made(body: &Body, value: Operand) -> bool {
    value.as_register().is_some_and(|register| register >= body.parameter_count)
}
