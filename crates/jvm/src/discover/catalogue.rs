//! Enters callables, and the types that they need, into the tables.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pathcomb_jvm_class::JavaType;
use pathcomb_jvm_script::{Action, CallableBinding, Operation, ParameterBinding, Role};
use pathcomb_model::{CallKind, Callable, CallableId, Parameter, Passing, Shape, ShapeId, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conventions::precondition;
use super::generics::{Generic, STRING, erasure};
use super::invocation::{Input, Invocation, Taker};
use super::library::{Library, Method};
use super::makers::Makers;
use super::tables::{Tables, symbol};
use super::versions;

type CallableKey = (Operation, Option<Operation>, Vec<JavaType>, Option<JavaType>, bool);

pub struct Catalogue<'l> {
    pub library: &'l Library,
    pub makers: &'l Makers<'l>,
    pub tables: Tables,
    pub(super) stand_in_nesting: u32,
    /// Whether the callable under way takes a value whose class is our guess.
    pub(super) has_guessed: bool,
    /// What is wrong with the first type hint that cannot be followed.
    pub(super) wrong_hint: Option<String>,
    callables: FxHashMap<CallableKey, CallableId>,
    /// Parallel to the program's callables.
    pub(super) invocations: Vec<Invocation>,
    /// Types that have yet to get their makers, each with its distance.
    pub(super) waiting: VecDeque<(JavaType, u32)>,
    wanted: FxHashSet<JavaType>,
    /// Of makers.
    pub(super) heights: BTreeMap<CallableId, u32>,
}

impl<'l> Catalogue<'l> {
    pub fn new(makers: &'l Makers<'l>) -> Catalogue<'l> {
        Catalogue {
            library: makers.library,
            makers,
            tables: Tables::new(),
            stand_in_nesting: 0,
            has_guessed: false,
            wrong_hint: None,
            callables: FxHashMap::default(),
            invocations: Vec::new(),
            waiting: VecDeque::new(),
            wanted: FxHashSet::default(),
            heights: BTreeMap::new(),
        }
    }

    /// The type must have a height.
    pub(super) fn object(&mut self, ty: &JavaType, distance: u32) -> ShapeId {
        if self.wanted.insert(ty.clone()) {
            let is_own = ty.class_name().is_some_and(|name| self.library.is_own(name));
            let distance = if is_own && distance <= 2 { 0 } else { distance.max(1) };
            let place = self.waiting.partition_point(|(_, other)| *other <= distance);
            self.waiting.insert(place, (ty.clone(), distance));
        }
        let id = self.tables.object(ty);
        self.tables.shape(Shape::Object(id))
    }

    /// `distance` is that of its inputs. To the engine a maker has no receiver, so that it chooses that like any input.
    pub fn callable(&mut self, invocation: &Invocation, is_maker: bool, distance: u32) -> CallableId {
        let Invocation { operation, finish, gives, declared, .. } = invocation.clone();
        let kind = match operation.action {
            Action::Construct => CallKind::Constructor,
            Action::Call if !is_maker => CallKind::Method,
            _ => CallKind::Function,
        };
        let mut inputs = invocation.inputs.clone();
        inputs.retain(|input| !input.is_optional || self.makers.has_value(&input.ty));
        let made_as = |input: &Input| match &input.taker {
            Taker::Receiver(ty) => ty.clone(),
            _ => input.ty.clone(),
        };
        let key = (
            operation.clone(),
            finish.clone(),
            inputs.iter().map(made_as).collect(),
            gives,
            kind.has_receiver(),
        );
        if let Some(known) = self.callables.get(&key) {
            return *known;
        }
        let method = invocation.method.as_ref();
        self.has_guessed = method.is_some_and(takes_variable);
        let parameter = |input: &Input| Parameter {
            name: input.name.clone(),
            shape: self.input_shape(input, distance),
            passing: match &input.role {
                Role::Applied(operation) if operation.action == Action::Put => Passing::Assigned,
                Role::Applied(_) => Passing::ByName,
                _ => Passing::ByPosition,
            },
            optional: input.is_optional,
            stored_as: input.stored_as.clone(),
        };
        let parameters = inputs.iter().map(parameter).collect();
        let has_guessed = self.has_guessed;
        let operands = inputs.iter().filter(|input| input.role == Role::Operand).map(|input| &input.ty);
        let made = invocation.gives.iter().filter(|_| kind == CallKind::Constructor);
        let callable = Callable {
            overload: versions::list(operands.chain(made)),
            symbol: symbol(&if kind.has_receiver() {
                operation.member.name.to_string()
            } else {
                operation.member.label()
            }),
            kind,
            parameters,
            returns: None,
            changes_state: method.is_some_and(|method| self.changes_state(method, inputs.len())),
            precondition: method.and_then(|method| self.precondition(method, invocation, distance)),
        };
        let parameters = inputs.into_iter().map(|it| ParameterBinding { ty: it.ty, role: it.role }).collect();
        let id = self
            .tables
            .add_callable(callable, CallableBinding { operation, parameters, finish, result: declared });
        self.tables.doubts.guessing.extend(has_guessed.then_some(id));
        self.callables.insert(key, id);
        self.invocations.push(invocation.clone());
        id
    }

    fn changes_state(&self, method: &Method, inputs: usize) -> bool {
        let usages = &self.makers.usages;
        let first = usize::from(method.member.is_constructor());
        (first..first + inputs).any(|index| usages.operand(method, index).is_changed)
            || usages.changes_statics(method)
    }

    fn precondition(&mut self, method: &Method, of: &Invocation, distance: u32) -> Option<CallableId> {
        let found = precondition(self.library, method).filter(|it| !it.class.is_platform)?;
        let action = if found.is_static() { Action::CallStatic } else { Action::Call };
        let requirement = Invocation {
            operation: Operation { action, member: found.member.clone() },
            inputs: of.inputs.iter().filter(|input| input.role == Role::Operand).cloned().collect(),
            method: Some(found),
            finish: None,
            gives: None,
            declared: None,
        };
        Some(self.callable(&requirement, false, distance))
    }

    pub fn finish(mut self) -> Tables {
        for (index, invocation) in self.invocations.iter().enumerate() {
            self.tables.program.callables[index].returns = match &invocation.gives {
                Some(ty) if ty.class_name() == Some(STRING) => Some(self.tables.string),
                Some(ty @ JavaType::Class(..)) => Some(self.tables.object(ty)),
                _ => None,
            };
        }
        self.relate_types();
        self.add_surroundings();
        self.lead_with_plainest();
        self.tables
    }

    fn relate_types(&mut self) {
        for (ty, &id) in &self.tables.objects {
            let ancestors = self.library.ancestors(&self.makers.face(ty).unwrap_or_else(|| ty.clone()));
            let names = ancestors.into_iter().flat_map(|it| [erasure(&it), it]);
            let found: BTreeSet<_> = names.filter_map(|it| self.tables.objects.get(&it).copied()).collect();
            self.tables.program.types[id.index()].supertypes =
                found.into_iter().filter(|&it| it != id).collect();
        }
    }

    /// The engine lists a type's own makers and then its subtypes', and takes the first for the plainest value. Where
    /// another is plainer, a copy of that goes in front.
    fn lead_with_plainest(&mut self) {
        let types = self.tables.program.types.clone();
        let wanted: BTreeSet<_> = self.wanted.iter().map(|ty| self.tables.objects[ty].index()).collect();
        for (index, ty) in wanted.into_iter().map(|index| (index, &types[index])) {
            let subtypes = types.iter().filter(|other| other.supertypes.contains(&TypeId::at(index)));
            let all: Vec<_> = [ty].into_iter().chain(subtypes).flat_map(|it| &it.makers).collect();
            if let Some(&&plainest) = all.iter().min_by_key(|maker| self.heights.get(maker))
                && plainest != *all[0]
            {
                let (program, bindings) = (&self.tables.program, &self.tables.bindings);
                let (callable, binding) =
                    (&program.callables[plainest.index()], &bindings.callables[plainest.index()]);
                let copy = self.tables.add_callable(callable.clone(), binding.clone());
                if self.tables.doubts.guessing.contains(&plainest) {
                    self.tables.doubts.guessing.insert(copy);
                }
                self.tables.program.types[index].makers.insert(0, copy);
            }
        }
    }
}

/// Old code casts what a type variable without a bound stands for, as a sorted container does.
fn takes_variable(method: &Method) -> bool {
    let is_variable = |part: &Generic| matches!(part, Generic::Variable(_));
    method
        .class
        .signature_of(method)
        .is_some_and(|it| it.parameters.iter().any(|it| it.has_part(&is_variable)))
}
