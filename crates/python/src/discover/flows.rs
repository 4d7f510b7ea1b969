//! Where parameters go: into other parameters, and into attributes.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Binding, Facts, FunctionId, MemberKind, ParameterId, ParameterKind};
use super::syntax::Expr;

pub struct Flows {
    /// Each pair is a parameter and one that it is passed on to unchanged.
    pub passed: Vec<(ParameterId, ParameterId)>,
    /// Each pair is kept in the same attribute.
    pub stored: Vec<(ParameterId, ParameterId)>,
    /// A forest of the parameters that have the same unknown type.
    parents: BTreeMap<ParameterId, ParameterId>,
}

impl Flows {
    pub fn new(facts: &Facts) -> Flows {
        let mut flows = Flows { passed: Vec::new(), stored: Vec::new(), parents: BTreeMap::new() };
        let mut sources: BTreeMap<ParameterId, BTreeSet<Option<ParameterId>>> = BTreeMap::new();
        let mut keepers = BTreeMap::new();
        for (function, details) in facts.functions.iter().enumerate() {
            let Some(body) = facts.body(function) else { continue };
            let receiver = facts.receiver_name(function);
            let unchanged = |value: &Expr| {
                let name = value.name().filter(|&name| Some(name) != receiver)?;
                let index = details
                    .parameters
                    .iter()
                    .position(|each| each.name == name && !each.kind.is_variadic())?;
                (!body.rebinds(name)).then_some((function, index))
            };
            for (to, value) in
                body.expressions().flat_map(|call| bound_arguments(facts, Some(function), call))
            {
                let from = unchanged(value);
                flows.passed.extend(from.map(|from| (from, to)));
                if to.0 != function {
                    sources.entry(to).or_default().insert(from);
                }
            }
            let (Some(owner), Some(receiver)) = (details.owner, receiver) else { continue };
            let top = facts.lineage(owner).filter(|&base| facts.classes[base].own).last();
            for (place, value) in body.assignments() {
                if let (Some(attribute), Some(parameter)) = (place.attribute_of(receiver), unchanged(value)) {
                    flows.stored.push((*keepers.entry((top, attribute)).or_insert(parameter), parameter));
                }
            }
        }

        // A helper that gets values of several kinds must not tie its callers together.
        let sole_source = |to| sources.get(&to).is_some_and(|all| all.len() == 1);
        let same_name = |from, to| facts.parameter(from).name == facts.parameter(to).name;
        let passed = flows
            .passed
            .iter()
            .filter(|&&(from, to)| (from.0 != to.0 && sole_source(to)) || same_name(from, to));
        let pairs: Vec<_> = passed.chain(&flows.stored).copied().collect();
        for (first, second) in pairs {
            let (one, other) = (flows.representative(first), flows.representative(second));
            if one != other
                && may_share(facts, first)
                && may_share(facts, second)
                && !flows.meet(facts, one, other)
            {
                flows.parents.insert(one.max(other), one.min(other));
            }
        }
        flows
    }

    /// The parameter that stands for all those with the same slot.
    pub fn representative(&self, mut parameter: ParameterId) -> ParameterId {
        while let Some(&parent) = self.parents.get(&parameter) {
            parameter = parent;
        }
        parameter
    }

    /// Whether one function has a parameter in each group. Nothing shows that those two have the same type.
    fn meet(&self, facts: &Facts, one: ParameterId, other: ParameterId) -> bool {
        let group = self.parents.keys().copied().filter(|&member| self.representative(member) == one);
        group.chain([one]).any(|(function, _)| {
            (0..facts.functions[function].parameters.len())
                .any(|index| self.representative((function, index)) == other)
        })
    }
}

fn may_share(facts: &Facts, id: ParameterId) -> bool {
    let parameter = facts.parameter(id);
    parameter.annotation.is_none() && facts.body(id.0).is_none_or(|body| !body.tests_type_of(&parameter.name))
}

/// The project's function that this expression surely means, and how many of its parameters are already bound.
pub fn callee(facts: &Facts, caller: Option<FunctionId>, expr: &Expr) -> Option<(FunctionId, usize)> {
    let owner = caller.and_then(|caller| facts.functions[caller].owner);
    let receiver = caller.and_then(|caller| facts.receiver_name(caller));
    let global = |name: &str| {
        let shadowed = caller
            .and_then(|caller| facts.body(caller))
            .is_some_and(|body| body.parameters.iter().any(|each| each == name));
        // The names of another file's code are not this module's.
        facts.global(name).filter(|_| !shadowed && caller.is_none_or(|caller| facts.functions[caller].local))
    };
    let (member, on_instance) = match expr {
        Expr::Name(name) => {
            return match global(name) {
                Some(Binding::Function(function, _)) => Some((*function, 0)),
                Some(Binding::Class(class)) => Some((facts.constructor(*class)?, 1)),
                _ if Some(name.as_str()) == receiver && name == "cls" => {
                    Some((facts.constructor(owner?)?, 1))
                }
                _ => None,
            };
        }
        Expr::Attribute(base, name) if base.call_of("super").is_some() => {
            (facts.member_in(facts.lineage(owner?).skip(1), name)?, true)
        }
        Expr::Attribute(base, name) if receiver.is_some() && base.name() == receiver => {
            (facts.member(owner?, name)?, true)
        }
        Expr::Attribute(base, name) => match global(base.name()?)? {
            Binding::Class(class) => (facts.member(*class, name)?, false),
            _ => return None,
        },
        _ => return None,
    };
    match member.kind {
        MemberKind::Method => Some((member.function, usize::from(on_instance))),
        MemberKind::Class => Some((member.function, 1)),
        MemberKind::Static => Some((member.function, 0)),
        MemberKind::Getter | MemberKind::Setter | MemberKind::Deleter => None,
    }
}

/// If this is a call of one of the project's functions, the parameter that each argument goes to.
pub fn bound_arguments<'e>(
    facts: &Facts,
    caller: Option<FunctionId>,
    call: &'e Expr,
) -> Vec<(ParameterId, &'e Expr)> {
    let Expr::Call(called, arguments, named) = call else { return Vec::new() };
    let Some((function, bound)) = callee(facts, caller, called) else { return Vec::new() };
    let parameters = facts.functions[function].parameters.iter().enumerate().skip(bound);
    let positional = parameters.clone().take_while(|(_, parameter)| parameter.kind.is_positional());
    let arguments = arguments.iter().take_while(|argument| !argument.is_operation("Starred"));
    let by_position = positional.zip(arguments).map(|((index, _), argument)| (index, argument));
    let by_name = named.iter().filter_map(|(name, argument)| {
        let mut parameters = parameters.clone().filter(|(_, each)| each.kind != ParameterKind::VarKeyword);
        Some((parameters.find(|(_, each)| Some(&each.name) == name.as_ref())?.0, argument))
    });
    by_position.chain(by_name).map(|(index, argument)| ((function, index), argument)).collect()
}
