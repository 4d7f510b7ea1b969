//! Removes what differs between clangs, and turns the sanitizers' branches into checks.

use pathcomb_model::FindingKind;
use pathcomb_theory::word::{Arithmetic, Sign};
use rustc_hash::FxHashMap;

use super::{Block, Cast, Definition, Local, Op, Statement, Symbol, TypeId, Typed, Value};
use crate::Overflow;

const SHIFT: &str = "a left shift of a signed number does not fit its type";
const WRAP: &str = "an unsigned result does not fit its type";

pub fn simplify(definition: &mut Definition, symbols: &[Symbol]) {
    let mut equals = FxHashMap::default();
    straighten(definition, symbols, &mut equals);
    for statement in definition.blocks.iter_mut().flat_map(|block| &mut block.statements) {
        if let (Some(result), Op::Cast(Cast::Reinterpret, from)) = (statement.result, &statement.op)
            && (from.ty, statement.ty) == (TypeId::POINTER, TypeId::POINTER)
            && is_small(&from.value)
        {
            equals.insert(result, resolve(&from.value, &equals).clone());
            statement.op = Op::Nothing;
        }
    }
    for block in &mut definition.blocks {
        for statement in &mut block.statements {
            if let Op::Declare(address, _) = &mut statement.op
                && let Some(Value::Local(original)) = equals.get(address)
            {
                *address = *original;
            }
            for operand in statement.op.operands_mut() {
                if operand.local().is_some() {
                    operand.value = resolve(&operand.value, &equals).clone();
                }
            }
        }
        absorb_checks(&mut block.statements, symbols);
    }
    remove_unused(definition);
}

fn is_small(value: &Value) -> bool {
    matches!(value, Value::Local(_) | Value::Symbol(_) | Value::Bits(_) | Value::Zero)
}

fn resolve<'a>(mut value: &'a Value, equals: &'a FxHashMap<Local, Value>) -> &'a Value {
    // Only damaged text has cycles.
    for _ in 0..16 {
        match value {
            Value::Local(local) if equals.contains_key(local) => value = &equals[local],
            _ => break,
        }
    }
    value
}

fn handled(block: &Block, symbols: &[Symbol]) -> Option<(FindingKind, &'static str)> {
    let mut callees = block.statements.iter().filter_map(|statement| statement.op.callee(symbols));
    let name = callees.find_map(|name| name.strip_prefix("__ubsan_handle_"))?;
    let message = match name.split('_').next()? {
        "divrem" => return Some((FindingKind::DivisionByZero, "a float is divided by zero")),
        "shift" => SHIFT,
        "add" | "sub" | "mul" | "negate" => WRAP,
        "float" => "a float does not fit the integer type that it is converted to",
        "vla" => "the length of a variable-length array is not positive",
        "implicit" => "an implicit conversion to a narrower type changes the value",
        _ => return None,
    };
    Some((FindingKind::Overflow, message))
}

/// Joins the blocks that a sanitizer split.
fn straighten(definition: &mut Definition, symbols: &[Symbol], equals: &mut FxHashMap<Local, Value>) {
    let handlers: FxHashMap<_, _> =
        definition.blocks.iter().filter_map(|block| Some((block.label, handled(block, symbols)?))).collect();
    if handlers.is_empty() {
        return;
    }
    let mut joined: Vec<Block> = Vec::new();
    let mut renamed = FxHashMap::default();
    for mut block in std::mem::take(&mut definition.blocks) {
        if handlers.contains_key(&block.label) && !joined.is_empty() {
            continue;
        }
        if let Some(last) = block.statements.last_mut()
            && let Op::Branch(condition, then, otherwise) = last.op.clone()
        {
            if let Some(&(kind, message)) = handlers.get(&otherwise) {
                let jump = Statement { op: Op::Jump(then), is_sanitizers: true, ..last.clone() };
                last.op = Op::Check(condition, kind, message);
                block.statements.push(jump);
            } else if last.is_sanitizers && definition.name(then).starts_with("check") {
                // It skips the test of a shift whose amount is bad, which fails anyway.
                last.op = Op::Jump(then);
            }
        }
        let continues = |previous: &&mut Block| {
            let last = previous.statements.last();
            last.is_some_and(|last| {
                last.is_sanitizers && matches!(last.op, Op::Jump(next) if next == block.label)
            })
        };
        let Some(previous) = joined.last_mut().filter(continues) else {
            joined.push(block);
            continue;
        };
        previous.statements.pop();
        renamed.insert(block.label, previous.label);
        for statement in block.statements {
            match (&statement.op, statement.result) {
                (Op::Phi(incoming), Some(result)) => {
                    let last = incoming.last().map(|(last, _)| &last.value).filter(|last| is_small(last));
                    equals.extend(last.map(|last| (result, last.clone())));
                }
                _ => previous.statements.push(statement),
            }
        }
    }
    for statement in joined.iter_mut().flat_map(|block| &mut block.statements) {
        if let Op::Phi(incoming) = &mut statement.op {
            for (_, label) in incoming {
                *label = renamed.get(label).copied().unwrap_or(*label);
            }
        }
    }
    definition.blocks = joined;
}

/// Lets shifts and unsigned arithmetic check themselves. To negate an unsigned number says that wrapping around is
/// meant, so neither that nor arithmetic on its result, as in `-x - 1`, is checked.
fn absorb_checks(statements: &mut [Statement], symbols: &[Symbol]) {
    let mut is_shift_checked = false;
    let mut unsigned: Option<(Option<Local>, Op)> = None;
    let mut negation: Option<Local> = None;
    for statement in statements {
        let callee = statement.op.callee(symbols).filter(|_| statement.is_sanitizers);
        match &mut statement.op {
            Op::Check(Typed { value: Value::Bits(1), .. }, ..) => statement.op = Op::Nothing,
            Op::Check(condition, _, SHIFT) if condition.local().is_some() => {
                is_shift_checked = true;
                statement.op = Op::Nothing;
            }
            Op::Integer(Arithmetic::Shl, overflow, ..) if is_shift_checked => {
                is_shift_checked = false;
                *overflow = Overflow::Fails(Sign::Signed);
            }
            Op::Call { arguments, .. } if arguments.len() == 2 => {
                let op = match callee.and_then(|name| name.split_once(".with.overflow")) {
                    Some(("llvm.uadd", _)) => Arithmetic::Add,
                    Some(("llvm.usub", _)) => Arithmetic::Sub,
                    Some(("llvm.umul", _)) => Arithmetic::Mul,
                    _ => continue,
                };
                let (a, b) = (arguments[0].value.clone(), arguments[1].value.clone());
                let is_meant = is_negation(op, &a)
                    || negation.is_some() && [&a, &b].iter().any(|it| it.local() == negation);
                let overflow = if is_meant { Overflow::Wraps } else { Overflow::Fails(Sign::Unsigned) };
                unsigned = Some((statement.result, Op::Integer(op, overflow, a, b)));
            }
            Op::Extract(pair, path) if path[..] == [0] => {
                if let Some((_, op)) = unsigned.as_ref().filter(|(result, _)| *result == pair.local()) {
                    if matches!(op, Op::Integer(op, _, a, _) if is_negation(*op, a)) {
                        negation = statement.result;
                    }
                    (statement.op, statement.is_sanitizers) = (op.clone(), false);
                }
            }
            Op::Check(_, _, WRAP) if unsigned.take().is_some() => statement.op = Op::Nothing,
            _ => {}
        }
    }
}

fn is_negation(op: Arithmetic, left: &Typed) -> bool {
    op == Arithmetic::Sub && matches!(left.value, Value::Bits(0) | Value::Zero)
}

fn remove_unused(definition: &mut Definition) {
    let mut uses = vec![0u32; definition.names.len()];
    for local in
        definition.statements().flat_map(|statement| statement.op.operands()).filter_map(Typed::local)
    {
        uses[local as usize] += 1;
    }
    for block in &mut definition.blocks {
        for statement in block.statements.iter_mut().rev().filter(|statement| statement.is_sanitizers) {
            if statement.result.is_some_and(|result| uses[result as usize] == 0) {
                for local in statement.op.operands().into_iter().filter_map(Typed::local) {
                    uses[local as usize] -= 1;
                }
                statement.op = Op::Nothing;
            }
        }
        block.statements.retain(|statement| !matches!(statement.op, Op::Nothing));
    }
}
