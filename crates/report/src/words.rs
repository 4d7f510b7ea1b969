//! The phrases that several reports share.

use pathcomb_model::{FindingKind, MissReason, MissedLine, Stop, TargetResult};

/// Why a line was missed.
pub(crate) fn miss(line: &MissedLine) -> String {
    match line.reason {
        MissReason::Infeasible => "infeasible: no input of the declared types gets there".to_owned(),
        MissReason::NoModel => format!("no model for {}", line.detail),
        MissReason::Budget => "not reached within the budget".to_owned(),
        MissReason::Blocked => format!("blocked: {}", line.detail),
        MissReason::NotTargeted => "no target leads there".to_owned(),
    }
}

/// Why a search may have missed paths. There is no reason if it is exhausted.
pub(crate) fn shortfalls(target: &TargetResult) -> Vec<String> {
    let spelt = |reason: &String| match (target.stop, reason.as_str()) {
        (Stop::Budget, "time") => "the time ran out".to_owned(),
        (Stop::Budget, "runs") => "the budget of runs was spent".to_owned(),
        (Stop::Budget, "findings") => "the limit on findings was reached".to_owned(),
        (Stop::Budget, "interrupted") => "the search was interrupted".to_owned(),
        (Stop::Covered, "coverage") => "the coverage asked for was reached".to_owned(),
        _ => reason.clone(),
    };
    let usual = match target.stop {
        Stop::Exhausted => return Vec::new(),
        _ if !target.reasons.is_empty() => return target.reasons.iter().map(spelt).collect(),
        Stop::Covered => "its code is covered, but paths are left",
        Stop::Bounded => "the search met a bound",
        Stop::Budget => "the budget ended",
        Stop::Failed => "the search failed",
    };
    vec![usual.to_owned()]
}

/// A title for a kind of finding, and what it means.
pub(crate) fn kind(kind: FindingKind) -> (&'static str, &'static str) {
    match kind {
        FindingKind::OutOfBounds => {
            ("Access out of bounds", "An index or a pointer lies outside its array, string or object.")
        }
        FindingKind::NullDereference => ("Null dereference", "A null or None is used as an object."),
        FindingKind::UseAfterFree => {
            ("Use after free", "Memory is used after it was freed or went out of scope.")
        }
        FindingKind::DoubleFree => ("Double free", "The same memory is freed twice."),
        FindingKind::InvalidFree => ("Invalid free", "A pointer that no allocation returned is freed."),
        FindingKind::Leak => ("Leak", "Memory is allocated and then lost without being freed."),
        FindingKind::Uninitialized => ("Uninitialized value", "A value is used before it was set."),
        FindingKind::DivisionByZero => {
            ("Division by zero", "The divisor of a division or remainder is zero.")
        }
        FindingKind::Overflow => ("Overflow", "The result of arithmetic does not fit its type."),
        FindingKind::Assertion => ("Failed assertion", "An assertion, contract or property does not hold."),
        FindingKind::Exception => {
            ("Unintended exception", "An exception that the code does not raise on purpose escapes.")
        }
        FindingKind::Crash => ("Crash", "The process ends abnormally."),
        FindingKind::Hang => ("Hang", "A loop or a recursion does not end."),
        FindingKind::Rule => ("Broken interface rule", "A sequence of calls breaks one of the rules given."),
        FindingKind::Difference => ("Changed behaviour", "Two versions answer the same input differently."),
    }
}
