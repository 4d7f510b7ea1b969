//! Assertions that state what a function's callers owe it.

use pathcomb_c_code::{Body, Code, Instruction};
use pathcomb_model::SiteId;

/// How far a way to an abort is followed.
const MAX_DISTANCE: usize = 40;
const ASSUMPTIONS: [&str; 5] =
    ["llvm.assume", "klee_assume", "__VERIFIER_assume", "__CPROVER_assume", "assume"];

fn line(code: &Code, body: &Body, index: usize) -> Option<u32> {
    code.sites.get(body.sites[index].index()).map(|site| site.line)
}

fn calls(code: &Code, body: &Body, index: usize, names: &[&str]) -> bool {
    let Instruction::Call(call) = body.instructions[index] else { return false };
    code.callee(&body.calls[call as usize]).is_some_and(|id| names.contains(&code.function(id).name.as_str()))
}

fn fails_assertion(code: &Code, body: &Body, index: usize) -> bool {
    calls(code, body, index, &["__assert_fail"])
}

/// The `__builtin_unreachable()` that one side of a branch consists of.
fn ruled_out(body: &Body, branch: usize) -> Option<usize> {
    let Instruction::Branch { then, otherwise, .. } = body.instructions[branch] else { return None };
    let first = |side: u32| {
        let is_marker =
            |index: &usize| matches!(body.instructions[*index], Instruction::Cover | Instruction::Merge(_));
        (side as usize..body.instructions.len()).find(|index| !is_marker(index))
    };
    [then, otherwise]
        .into_iter()
        .filter_map(first)
        .find(|&index| body.instructions[index] == Instruction::Unreachable)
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

/// The assertions and the unreachable branches that a function starts with, before it has computed or decided
/// anything. A function that does nothing else states a claim with them, and has none.
pub fn preconditions(code: &Code, body: &Body) -> Vec<SiteId> {
    let (mut lines, mut found, mut impossible) = (lines(code, body), Vec::new(), Vec::new());
    for index in 0..body.instructions.len() {
        let end = ruled_out(body, index);
        if end.is_some() || calls(code, body, index, &ASSUMPTIONS) {
            lines.extend([index].into_iter().chain(end).filter_map(|index| line(code, body, index)));
            impossible.extend(end);
        }
    }
    for (index, instruction) in body.instructions.iter().enumerate() {
        if line(code, body, index).is_some_and(|line| lines.contains(&line)) {
            found.extend(
                (fails_assertion(code, body, index) || impossible.contains(&index))
                    .then_some(body.sites[index]),
            );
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
