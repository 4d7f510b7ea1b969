//! Assertions that state what a function's callers owe it.

use pathcomb_c_code::{Address, Body, Code, Constant, Instruction};
use pathcomb_model::SiteId;

/// How far a way to an abort is followed.
const MAX_DISTANCE: usize = 40;

fn line(code: &Code, body: &Body, index: usize) -> Option<u32> {
    code.sites.get(body.sites[index].index()).map(|site| site.line)
}

fn fails_assertion(code: &Code, body: &Body, index: usize) -> bool {
    let Instruction::Call(call) = body.instructions[index] else { return false };
    let callee = body.calls[call as usize].callee;
    let Some(&Constant::Bits(bits)) = code.constants.get(callee.index()).filter(|_| callee.is_constant())
    else {
        return false;
    };
    code.function_at(Address(bits as u64))
        .is_some_and(|function| code.function(function).name == "__assert_fail")
}

/// The lines that have an `assert`.
pub fn lines(code: &Code, body: &Body) -> Vec<u32> {
    let failing = (0..body.instructions.len()).filter(|&index| fails_assertion(code, body, index));
    failing.filter_map(|index| line(code, body, index)).collect()
}

/// Whether one side of the next branch goes straight to a call that does not return.
pub fn may_abort(body: &Body, comparison: usize) -> bool {
    let next_decision = |mut index: usize| {
        for _ in 0..MAX_DISTANCE {
            let [next] = body.successors(index)[..] else { break };
            index = next as usize;
        }
        index
    };
    let ends = |side: u32| body.instructions[next_decision(side as usize)] == Instruction::Unreachable;
    body.successors(next_decision(comparison)).into_iter().any(ends)
}

/// The assertions that a function starts with, before it has computed or decided anything. A function that does
/// nothing else states a claim with them, and has none.
pub fn preconditions(code: &Code, body: &Body) -> Vec<SiteId> {
    let (lines, mut found) = (lines(code, body), Vec::new());
    for (index, instruction) in body.instructions.iter().enumerate() {
        if line(code, body, index).is_some_and(|line| lines.contains(&line)) {
            found.extend(fails_assertion(code, body, index).then_some(body.sites[index]));
            continue;
        }
        use Instruction::{
            Begin, Copy, Cover, End, Extend, Jump, Load, Local, Merge, Narrow, Offset, Return,
        };
        match instruction {
            Return { count: 0, .. } => return Vec::new(),
            Cover | Merge(_) | Copy { .. } | Extend { .. } | Local { .. } | Begin(_) | End(_) | Jump(_) => {}
            Load { .. } | Offset { .. } | Narrow { .. } => {}
            _ => break,
        }
    }
    found
}
