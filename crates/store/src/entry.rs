//! One kept case, and its way back into a program that may have changed since.

use std::collections::BTreeSet;

use pathcomb_model::{CallableId, Case, PortableCase, Program, Value};
use serde::{Deserialize, Serialize};

/// All far above what the search makes.
const MOST_CALLS: usize = 256;
const MOST_INTEGER_BITS: u64 = 1 << 16;
/// The search numbers new calls from the highest id on.
const HIGHEST_CALL_ID: u32 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// The name of the target that the last call is of.
    pub target: String,
    /// The kind and the place of the bug that it showed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bug: Option<String>,
    pub case: PortableCase,
}

impl Entry {
    /// The case in terms of the program, if the search could have made it there. Its values may still have to be
    /// fitted to their shapes.
    pub fn revive(&self, program: &Program) -> Option<Case> {
        self.case.resolve(program).filter(|case| is_sound(case, program))
    }
}

fn is_sound(case: &Case, program: &Program) -> bool {
    let ids: BTreeSet<u32> = case.calls.iter().map(|call| call.id.0).collect();
    let mut is_sound = case.calls.len() <= MOST_CALLS
        && ids.len() == case.calls.len()
        && ids.last() <= Some(&HIGHEST_CALL_ID)
        && case.calls.iter().all(|call| omits_only_options(call.callee, &call.arguments, program));
    case.visit(|path, value| {
        is_sound &= match value {
            Value::Scout(_) => false,
            Value::Int(number) => number.bits() <= MOST_INTEGER_BITS,
            Value::Text(_, units) => units.iter().all(|&unit| unit <= u32::from(char::MAX)),
            Value::Object(maker, arguments) => omits_only_options(*maker, arguments, program),
            Value::Record { names, fields, .. } if !names.is_empty() && names.len() != fields.len() => false,
            Value::Record { names, .. } if names.iter().collect::<BTreeSet<_>>().len() != names.len() => {
                false
            }
            Value::Collection(..) | Value::Map(..) | Value::Record { .. } => {
                value.children(path).iter().all(|(_, item)| *item.chosen() != Value::Omitted)
            }
            _ => true,
        };
    });
    is_sound
}

/// A parameter may have lost its default since the case was kept.
fn omits_only_options(callee: CallableId, arguments: &[Value], program: &Program) -> bool {
    let mut pairs = arguments.iter().zip(&program.callables[callee.index()].parameters);
    pairs.all(|(argument, parameter)| parameter.optional || *argument.chosen() != Value::Omitted)
}
