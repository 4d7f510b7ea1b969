//! Code that compilers write, which no user should be asked to cover.

use std::sync::Arc;

use super::watch::follows_new;
use crate::Instruction::{self, *};
use crate::{Access, ClassFile, Code, Definition, Kind, Literal, Member, Order, Test};

/// How many objects the arguments of `super(…)` may make before it is no longer looked for.
const MAX_MADE: usize = 64;

/// A switch on a string, compiled to a switch on its hash and tests for equality.
pub(crate) struct TextSwitch {
    pub labels: Vec<Arc<[u16]>>,
    /// The jumps that stand for no decision in the source.
    pub plumbing: Vec<usize>,
}

/// Whether the whole method is the compiler's.
pub(crate) fn is_generated(class: &ClassFile, method: &Definition, code: &Code) -> bool {
    let (_, name, descriptor) = method.member.key();
    let is_enum = class.superclass.as_deref() == Some("java/lang/Enum");
    let is_of_record = |instruction: &Instruction| matches!(instruction, Dynamic(site) if &*site.bootstrap.class == "java/lang/runtime/ObjectMethods");
    class.access.has(Access::SYNTHETIC)
        || method.is_synthetic() && !name.starts_with("lambda$")
        || is_enum && name == "values" && descriptor.starts_with("()")
        || is_enum && name == "valueOf" && descriptor.starts_with("(Ljava/lang/String;)")
        || (name, descriptor, code.instructions.len()) == ("<init>", "()V", 3)
            && method.access.has(Access::PRIVATE)
        || code.instructions.iter().any(is_of_record)
}

/// The switch that the call of `hashCode` at an index starts, if it starts one.
pub(crate) fn text_switch(code: &Code, index: usize) -> Option<TextSwitch> {
    let [Invoke(_, hash, _), Switch(switch), ..] = code.instructions.get(index..)? else { return None };
    if hash.key() != ("java/lang/String", "hashCode", "()I") {
        return None;
    }
    let mut found = TextSwitch { labels: Vec::new(), plumbing: vec![index + 1] };
    for &(_, first) in switch.cases.iter().filter(|case| case.1 != switch.default) {
        let mut at = first;
        while let Some(
            [
                Load(Kind::Reference, _),
                Push(Literal::Text(label)),
                Invoke(_, equals, _),
                If(test, target),
                ..,
            ],
        ) = code.instructions.get(at..)
            && &*equals.name == "equals"
        {
            found.labels.push(label.clone());
            // javac numbers the labels and switches again, where Eclipse jumps straight to the arm.
            let is_numbered = *test == Test::Zero(Order::Equal);
            found.plumbing.extend(is_numbered.then_some(at + 3));
            at = if is_numbered && *target > at { *target } else { at + 4 };
        }
        if at == first {
            return None;
        }
    }
    (!found.labels.is_empty()).then_some(found)
}

/// Whether the jump at an index asks if assertions are enabled.
pub(crate) fn asks_for_assertions(code: &Code, index: usize) -> bool {
    match index.checked_sub(1).map(|before| &code.instructions[before]) {
        Some(Get { field, .. }) => &*field.name == "$assertionsDisabled",
        Some(Invoke(_, method, _)) => &*method.name == "desiredAssertionStatus",
        _ => false,
    }
}

/// The instructions that throw for those of a method's leading assertions that read a parameter. They state what its
/// callers owe it, unless it does nothing else, and so makes a claim with them.
pub(crate) fn preconditions(method: &Definition, code: &Code) -> Vec<usize> {
    let instructions = &code.instructions;
    let first = u16::from(!method.is_static());
    let reads_parameter = |it: &Instruction| matches!(it, Load(_, slot) if *slot >= first);
    let end_of_assertion = |start: usize| match instructions.get(start + 1)? {
        If(_, end) if asks_for_assertions(code, start + 1) && *end > start + 2 => {
            (instructions[end - 1] == Throw).then_some(*end)
        }
        _ => None,
    };
    let (mut at, mut found) = (0, Vec::new());
    if method.member.is_constructor() {
        // The superclass's constructor and the initialisers of fields come first.
        let constructs = |at: &usize| instructions[*at].callee().is_some_and(Member::is_constructor);
        let delegation =
            (0..instructions.len()).filter(constructs).take(MAX_MADE).find(|&at| !follows_new(code, at));
        at = delegation.map_or(0, |at| at + 1);
        let is_own_work =
            |it: &Instruction| reads_parameter(it) || matches!(it, If(..) | Switch(_) | Store(..));
        while end_of_assertion(at).is_none() && instructions.get(at).is_some_and(|it| !is_own_work(it)) {
            at += 1;
        }
    }
    while let Some(end) = end_of_assertion(at) {
        let is_message =
            |it: &&Instruction| matches!(it, New(class) if &**class == "java/lang/AssertionError");
        if instructions[at..end].iter().take_while(|it| !is_message(it)).any(reads_parameter) {
            found.push(end - 1);
        }
        at = end;
    }
    if instructions.get(at) == Some(&Return(None)) && !method.member.is_constructor() {
        Vec::new()
    } else {
        found
    }
}

/// Whether the code at an index is the default that a compiler gives an exhaustive switch.
pub(crate) fn is_impossible_default(code: &Code, index: usize) -> bool {
    matches!(&code.instructions[index], New(class)
        if matches!(&**class, "java/lang/MatchException" | "java/lang/IncompatibleClassChangeError"))
}

/// For each instruction, whether it lies in a copy of a `finally` block or of the closing of a resource that runs only
/// on an exception, or wraps the failure of a record's accessor in a pattern.
pub(crate) fn exceptional_copies(code: &Code) -> Vec<bool> {
    let mut is_copy = vec![false; code.instructions.len()];
    for handler in &code.handlers {
        let body = &code.instructions[handler.target..];
        let end = match body {
            [Store(Kind::Reference, _), New(class), ..] if &**class == "java/lang/MatchException" => {
                body.iter().position(|instruction| *instruction == Throw)
            }
            [Store(Kind::Reference, kept), ..] => {
                let rethrow = body.windows(2).position(|pair| pair == [Load(Kind::Reference, *kept), Throw]);
                let suppresses =
                    |it: &Instruction| it.callee().is_some_and(|it| &*it.name == "addSuppressed");
                let is_closing = |end: usize| {
                    handler.class.as_deref() == Some("java/lang/Throwable")
                        && body[..end].iter().any(suppresses)
                };
                rethrow.filter(|&end| handler.class.is_none() || is_closing(end)).map(|end| end + 1)
            }
            _ => None,
        };
        if let Some(end) = end {
            is_copy[handler.target..=handler.target + end].fill(true);
        }
    }
    is_copy
}

/// Whether the method compares a string with its one argument.
pub(crate) fn compares_texts(instruction: &Instruction) -> bool {
    let Invoke(_, method, signature) = instruction else { return false };
    &*method.class == "java/lang/String"
        && signature.parameters.len() == 1
        && matches!(&*method.name, "equals" | "equalsIgnoreCase" | "startsWith" | "endsWith" | "contains")
}
