//! Assertions that state what a function's callers owe it.

use pathcomb_c_code::{Body, Code, Constant, Instruction, Operand};
use pathcomb_model::SiteId;
use pathcomb_theory::word::Relation;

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
    let (mut is_check, mut failures) = (vec![false; body.instructions.len()], Vec::new());
    for index in 0..body.instructions.len() {
        let failure = ruled_out(body, index).or(fails_assertion(code, body, index).then_some(index));
        if failure.is_some() || calls(code, body, index, &ASSUMPTIONS) {
            is_check[start(code, body, index)..=failure.unwrap_or(index).max(index)].fill(true);
            failures.extend(failure);
        }
    }
    let (mut found, mut locals) = (Vec::new(), Vec::new());
    for (index, instruction) in body.instructions.iter().enumerate() {
        use Instruction::{
            Begin, Call, Copy, Cover, End, Extend, Jump, Load, Local, Merge, Narrow, Offset, Return, Store,
            Unreachable,
        };
        let is_local = |address: Operand| locals.contains(&address);
        match *instruction {
            Local { to, .. } => locals.push(Operand::register(to)),
            Offset { to, base, .. } | Narrow { to, base, .. } if is_local(base) => {
                locals.push(Operand::register(to))
            }
            _ if is_check[index] => found.extend(failures.contains(&index).then_some(body.sites[index])),
            Return { count: 0, .. } => return Vec::new(),
            Cover | Merge(_) | Copy { .. } | Extend { .. } | Begin(_) | End(_) | Jump(_) | Unreachable => {}
            Load { .. } | Offset { .. } | Narrow { .. } => {}
            // Old C declares and initialises its locals before the first statement.
            Store { address, .. } if is_local(address) => {}
            Call(call)
                if calls(code, body, index, &["llvm.memset", "llvm.memcpy"])
                    && body.calls[call as usize].arguments.first().is_some_and(|it| is_local(it.value)) => {}
            _ => break,
        }
    }
    found
}

/// Where the statement starts that has this instruction. Its condition may go on for some lines.
fn start(code: &Code, body: &Body, index: usize) -> usize {
    let own = line(code, body, index);
    let statement =
        (0..=index).rev().take_while(|&at| line(code, body, at).is_none_or(|line| Some(line) >= own));
    statement.filter(|&at| line(code, body, at) == own).last().unwrap_or(index)
}

/// The assertions that only ask whether a parameter or a field is null.
pub fn null_checks(code: &Code, body: &Body) -> Vec<SiteId> {
    let is_null_check = |&index: &usize| {
        use Instruction::{Branch, Compare, Cover, Jump, Load, Merge, Offset};
        let all = &body.instructions[start(code, body, index)..index];
        let is_zero = |it: Operand| it.is_constant() && code.constants[it.index()] == Constant::Bits(0);
        let is_fetched = |it: Operand| {
            it.as_register().is_some_and(|own| {
                own < body.parameter_count || all.iter().any(|it| matches!(it, Load { to, .. } if *to == own))
            })
        };
        all.iter().all(|instruction| match *instruction {
            Compare { relation: Relation::NotEqual, width: 64, a, b, .. } => is_fetched(a) && is_zero(b),
            Branch { .. } | Cover | Jump(_) | Load { .. } | Merge(_) | Offset { .. } => true,
            _ => false,
        }) && all.iter().any(|it| matches!(it, Compare { .. }))
    };
    let failing = (0..body.instructions.len()).filter(|&index| fails_assertion(code, body, index));
    failing.filter(is_null_check).map(|index| body.sites[index]).collect()
}
