//! The inputs of drivers: what `Symbolic`, `Verifier` and `System.in` give.

use std::collections::BTreeSet;

use pathcomb_jvm_class::JavaType;
use pathcomb_jvm_script::{ParameterBinding, Role};
use pathcomb_model::{CallableId, Parameter, Passing, Shape};
use rustc_hash::FxHashSet;

use super::catalogue::Catalogue;
use super::generics::{STRING, simple_name};
use super::invocation::Invocation;
use super::reach::Ambient;
use super::usage::Usage;

impl Catalogue<'_> {
    /// Only those of a case's last call count, so a target also gets those of all that prepares its inputs.
    pub(super) fn add_surroundings(&mut self) {
        let read_by = |invocation: &Invocation| {
            let finish = invocation.finish.as_ref().and_then(|it| self.library.method(&it.member));
            self.makers.reach.ambients(invocation.method.clone().into_iter().chain(finish))
        };
        let own: Vec<BTreeSet<Ambient>> = self.invocations.iter().map(read_by).collect();
        if own.iter().all(BTreeSet::is_empty) {
            return;
        }
        let targets: BTreeSet<_> = self.tables.program.targets.iter().map(|target| target.callable).collect();
        for target in targets {
            let all: BTreeSet<_> = self.preparers(target).iter().flat_map(|id| &own[id.index()]).collect();
            all.into_iter().for_each(|ambient| self.add_ambient(target, ambient));
        }
    }

    /// The callable, and the makers and changers of all that it takes.
    fn preparers(&self, callable: CallableId) -> FxHashSet<CallableId> {
        let program = &self.tables.program;
        let shapes_of = |id: CallableId| program.callables[id.index()].parameters.iter().map(|it| it.shape);
        let (mut found, mut seen) = (FxHashSet::from_iter([callable]), FxHashSet::default());
        let mut waiting: Vec<_> = shapes_of(callable).collect();
        while let Some(shape) = waiting.pop() {
            match &program.shapes[shape.index()] {
                _ if !seen.insert(shape) => {}
                Shape::Choice(parts) | Shape::Record { fields: parts, .. } => waiting.extend(parts),
                Shape::Collection { element, .. } => waiting.push(*element),
                Shape::Map { key, value, .. } => waiting.extend([key, value]),
                Shape::Object(id) => {
                    let subtypes = program.types.iter().filter(|ty| ty.supertypes.contains(id));
                    let types = subtypes.chain([&program.types[id.index()]]);
                    for &preparer in types.flat_map(|ty| ty.makers.iter().chain(&ty.methods)) {
                        found.insert(preparer);
                        waiting.extend(shapes_of(preparer));
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn add_ambient(&mut self, callable: CallableId, ambient: &Ambient) {
        let (name, shape, passing, binding) = match ambient {
            Ambient::Stream(item) => (
                format!("any {}", simple_name(item)),
                self.array(item, &Usage::default(), 1),
                Passing::Stream,
                ParameterBinding { ty: JavaType::array(item.clone()), role: Role::Stream },
            ),
            Ambient::StandardInput => (
                "System.in".to_owned(),
                self.tables.shape(Shape::Text(self.tables.string)),
                Passing::Surroundings,
                ParameterBinding { ty: JavaType::class(STRING), role: Role::StandardInput },
            ),
        };
        let parameter = Parameter { name, shape, passing, ..Parameter::default() };
        self.tables.program.callables[callable.index()].parameters.push(parameter);
        self.tables.bindings.callables[callable.index()].parameters.push(binding);
    }
}
