//! A case that outlives the tables of the program that it was made for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CallableId, Case, ConstantId, Program, Symbol, TypeId, Value};

/// A case, with the names of what its ids stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PortableCase {
    case: Case,
    callables: Vec<(CallableId, Name)>,
    types: Vec<(TypeId, Name)>,
    constants: Vec<(ConstantId, Name)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Name {
    module: String,
    /// Tells it from the others in its module.
    text: String,
}

impl PortableCase {
    pub fn new(case: &Case, program: &Program) -> PortableCase {
        let mut used = Ids::default();
        used.rewrite(&mut case.clone());
        fn pick<Id: Copy>(ids: &BTreeMap<Id, Id>, name: impl Fn(Id) -> Option<Name>) -> Vec<(Id, Name)> {
            ids.keys().filter_map(|&id| Some((id, name(id)?))).collect()
        }
        PortableCase {
            case: case.clone(),
            callables: pick(&used.callables, |id| callable_name(program, id)),
            types: pick(&used.types, |id| type_name(program, id)),
            constants: pick(&used.constants, |id| constant_name(program, id)),
        }
    }

    /// The case in terms of another program, if that has all it needs. Its values may no longer fit their shapes.
    pub fn resolve(&self, program: &Program) -> Option<Case> {
        let names = Names::of(program);
        let mut ids = Ids {
            callables: pair(&self.callables, &names.callables, CallableId::at),
            types: pair(&self.types, &names.types, TypeId::at),
            constants: pair(&self.constants, &names.constants, ConstantId::at),
            ..Ids::default()
        };
        let mut case = self.case.clone();
        ids.rewrite(&mut case);
        (!ids.has_missed && has_right_arities(&case, program)).then_some(case)
    }
}

/// Turns the cases of one version of a program into those of another.
pub struct Translation(Ids);

impl Translation {
    pub fn new(from: &Program, to: &Program) -> Translation {
        let (own, other) = (Names::of(from), Names::of(to));
        let mut callables = pair(&numbered(own.callables, CallableId::at), &other.callables, CallableId::at);
        let arity = |program: &Program, id: CallableId| program.callables[id.index()].parameters.len();
        callables.retain(|own, other| arity(from, *own) == arity(to, *other));
        Translation(Ids {
            callables,
            types: pair(&numbered(own.types, TypeId::at), &other.types, TypeId::at),
            constants: pair(&numbered(own.constants, ConstantId::at), &other.constants, ConstantId::at),
            ..Ids::default()
        })
    }

    /// The callables of one name in both versions, whatever their parameters.
    pub fn namesakes(from: &Program, to: &Program) -> BTreeMap<CallableId, CallableId> {
        pair(&numbered(Names::of(from).callables, CallableId::at), &Names::of(to).callables, CallableId::at)
    }

    pub fn value(&self, value: &Value) -> Option<Value> {
        let mut value = value.clone();
        let mut is_whole = true;
        visit_values(vec![&mut value], &mut |id| is_whole &= self.0.replace(id));
        is_whole.then_some(value)
    }

    pub fn callable(&self, id: CallableId) -> Option<CallableId> {
        self.0.callables.get(&id).copied()
    }

    /// None if it uses something that the other version lacks. Every value keeps its path, and so its variables.
    pub fn case(&self, case: &Case) -> Option<Case> {
        let mut case = case.clone();
        let mut is_whole = true;
        visit_ids(&mut case, &mut |id| is_whole &= self.0.replace(id));
        is_whole.then_some(case)
    }
}

fn numbered<Id>(names: Vec<Option<Name>>, id: fn(usize) -> Id) -> Vec<(Id, Name)> {
    names.into_iter().enumerate().filter_map(|(index, name)| Some((id(index), name?))).collect()
}

struct Names {
    callables: Vec<Option<Name>>,
    types: Vec<Option<Name>>,
    constants: Vec<Option<Name>>,
}

impl Names {
    fn of(program: &Program) -> Names {
        Names {
            callables: (0..program.callables.len())
                .map(|at| callable_name(program, CallableId::at(at)))
                .collect(),
            types: (0..program.types.len()).map(|at| type_name(program, TypeId::at(at))).collect(),
            constants: (0..program.constants.len())
                .map(|at| constant_name(program, ConstantId::at(at)))
                .collect(),
        }
    }
}

fn name(symbol: &Symbol, detail: &str) -> Name {
    Name { module: symbol.module.clone(), text: format!("{}{detail}", symbol.expression) }
}

fn type_name(program: &Program, id: TypeId) -> Option<Name> {
    Some(name(&program.types.get(id.index())?.symbol, ""))
}

fn constant_name(program: &Program, id: ConstantId) -> Option<Name> {
    let constant = program.constants.get(id.index())?;
    Some(name(&constant.symbol, &format!(": {}", type_name(program, constant.ty)?.text)))
}

fn callable_name(program: &Program, id: CallableId) -> Option<Name> {
    let callable = program.callables.get(id.index())?;
    let owner = program.types.iter().find(|ty| ty.methods.contains(&id) || ty.invariant == Some(id));
    let target = program.targets.iter().find(|target| target.callable == id).map(|target| &target.name);
    let owner = owner.map(|ty| &ty.symbol.expression).or(target).filter(|_| callable.kind.has_receiver());
    let detail = format!(" {:?} {} {}", callable.kind, owner.map_or("", String::as_str), callable.overload);
    Some(name(&callable.symbol, detail.trim_end()))
}

/// Two versions of a file may be modules of different names, so a module counts only where it has to.
fn pair<Id: Copy + Ord>(
    wanted: &[(Id, Name)],
    names: &[Option<Name>],
    id: fn(usize) -> Id,
) -> BTreeMap<Id, Id> {
    let mut by_text: BTreeMap<&str, Vec<(usize, &str)>> = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        name.iter().for_each(|name| by_text.entry(&name.text).or_default().push((index, &name.module)));
    }
    let mut repeats: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    let mut pairs = BTreeMap::new();
    for (own, name) in wanted {
        let Some(alike) = by_text.get(&*name.text) else { continue };
        let exact: Vec<_> = alike.iter().filter(|(_, module)| *module == name.module).collect();
        let candidates = if exact.is_empty() { alike.iter().collect() } else { exact };
        // Entries of one name are paired in their order.
        let repeat = repeats.entry((&name.module, &name.text)).or_default();
        pairs.insert(*own, id(candidates[(*repeat).min(candidates.len() - 1)].0));
        *repeat += 1;
    }
    pairs
}

#[derive(Default)]
struct Ids {
    callables: BTreeMap<CallableId, CallableId>,
    types: BTreeMap<TypeId, TypeId>,
    constants: BTreeMap<ConstantId, ConstantId>,
    has_missed: bool,
}

enum IdMut<'a> {
    Callable(&'a mut CallableId),
    Type(&'a mut TypeId),
    Constant(&'a mut ConstantId),
}

impl Ids {
    fn replace(&self, id: IdMut<'_>) -> bool {
        match id {
            IdMut::Callable(id) => self.callables.get(id).map(|other| *id = *other),
            IdMut::Type(id) => self.types.get(id).map(|other| *id = *other),
            IdMut::Constant(id) => self.constants.get(id).map(|other| *id = *other),
        }
        .is_some()
    }

    /// An id that is not known yet stands for itself from then on.
    fn rewrite(&mut self, case: &mut Case) {
        fn rewrite<Id: Copy + Ord>(ids: &mut BTreeMap<Id, Id>, id: &mut Id) -> bool {
            let is_known = ids.contains_key(id);
            *id = *ids.entry(*id).or_insert(*id);
            is_known
        }
        visit_ids(case, &mut |id| {
            self.has_missed |= !match id {
                IdMut::Callable(id) => rewrite(&mut self.callables, id),
                IdMut::Type(id) => rewrite(&mut self.types, id),
                IdMut::Constant(id) => rewrite(&mut self.constants, id),
            };
        });
    }
}

fn visit_ids(case: &mut Case, visitor: &mut impl FnMut(IdMut<'_>)) {
    let mut values: Vec<&mut Value> = Vec::new();
    for call in &mut case.calls {
        visitor(IdMut::Callable(&mut call.callee));
        values.extend(&mut call.arguments);
    }
    visit_values(values, visitor);
}

fn visit_values(mut values: Vec<&mut Value>, visitor: &mut impl FnMut(IdMut<'_>)) {
    while let Some(value) = values.pop() {
        match value {
            Value::Constant(id) => visitor(IdMut::Constant(id)),
            Value::Text(ty, _) | Value::Bytes(ty, _) => visitor(IdMut::Type(ty)),
            Value::Collection(ty, items) | Value::Record { ty, fields: items, .. } => {
                visitor(IdMut::Type(ty));
                values.extend(items);
            }
            Value::Map(ty, entries) => {
                visitor(IdMut::Type(ty));
                values.extend(entries.iter_mut().flat_map(|(key, value)| [key, value]));
            }
            Value::Object(maker, arguments) => {
                visitor(IdMut::Callable(maker));
                values.extend(arguments);
            }
            Value::Choice(_, inner) => values.push(inner),
            Value::Omitted
            | Value::Bool(_)
            | Value::Int(_)
            | Value::Float(_)
            | Value::Alias(_)
            | Value::Scout(_) => {}
        }
    }
}

fn has_right_arities(case: &Case, program: &Program) -> bool {
    let fits = |callee: CallableId, arguments: &[Value]| {
        program.callables[callee.index()].parameters.len() == arguments.len()
    };
    let mut all_fit =
        !case.calls.is_empty() && case.calls.iter().all(|call| fits(call.callee, &call.arguments));
    case.visit(|_, value| {
        if let Value::Object(maker, arguments) = value {
            all_fit &= fits(*maker, arguments);
        }
    });
    all_fit
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Call, CallId, Callable, Parameter};

    fn program(module: &str, functions: &[(&str, usize)]) -> Program {
        let callable = |&(name, arity): &(&str, usize)| Callable {
            symbol: Symbol { module: module.to_owned(), expression: name.to_owned() },
            parameters: vec![Parameter::default(); arity],
            ..Callable::default()
        };
        Program { callables: functions.iter().map(callable).collect(), ..Program::default() }
    }

    fn call(callee: u32, argument: Value) -> Case {
        Case { calls: vec![Call { id: CallId(0), callee: CallableId(callee), arguments: vec![argument] }] }
    }

    #[test]
    fn a_case_follows_its_names_into_another_version() {
        let (old, new) =
            (program("old", &[("f", 1), ("Box", 0)]), program("new", &[("g", 1), ("Box", 0), ("f", 1)]));
        let boxed = Value::Object(CallableId(1), Vec::new());
        let (case, moved) = (call(0, boxed.clone()), Some(call(2, boxed)));
        assert_eq!(PortableCase::new(&case, &old).resolve(&new), moved);
        assert_eq!(Translation::new(&old, &new).case(&case), moved);
    }

    #[test]
    fn a_case_does_not_follow_into_a_version_that_lacks_its_callee() {
        let (old, case) = (program("m", &[("f", 1)]), call(0, Value::int(1)));
        for new in [program("m", &[("g", 1)]), program("m", &[("f", 2)])] {
            assert_eq!(PortableCase::new(&case, &old).resolve(&new), None);
            assert_eq!(Translation::new(&old, &new).case(&case), None);
        }
    }
}
