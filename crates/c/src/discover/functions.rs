//! Functions as callables.

use std::collections::BTreeSet;

use pathcomb_c_code::{CType, CTypeId, FunctionId};
use pathcomb_c_machine::Source;
use pathcomb_model::{CallKind, Callable, CallableId, Parameter, Passing, Program, Shape};

use super::flow::parameter_registers;
use super::kinds::Kinds;
use super::members::{Member, Role};
use super::objects::Making;
use super::pairs;
use super::slots::Draft;
use super::tables::{ARRAY, Input, TEXT, symbol};
use super::usage::{Nullness, reachable};
use super::{Discovery, assertions, names, status};
use crate::plan::{Delivery, Doubt, Fixed, Product, Recipe, Supply};

impl Discovery<'_> {
    /// Fills in the callable of a function, or says why there can be none.
    pub(super) fn define(&mut self, function: FunctionId, id: CallableId) -> Result<(), String> {
        let (code, own) = (self.code, self.code.function(function));
        let mut members = Member::parameters(code, &self.analysis, function);
        for (index, member) in members.iter_mut().enumerate().filter(|_| self.settings.compares) {
            let key = (own.name.clone(), index);
            if member.usage.nullness == Nullness::Tested || self.nullable.contains(&key) {
                member.usage.nullness = Nullness::Tested;
                self.tables.plan.nullable.insert(key);
            }
        }
        let mut draft = Draft::default();
        let mut receiver = None;
        if self.is_main(function) {
            self.supply_program(&mut draft, function, &members);
        } else {
            receiver = self.supply_function(&mut draft, function, &members)?;
            let is_harness = own.name == super::FUZZ_ENTRY;
            let body = own.body.as_ref().filter(|_| !is_harness);
            draft.callee.preconditions =
                body.map(|body| assertions::preconditions(code, body)).unwrap_or_default();
            draft.callee.null_checks =
                body.map(|body| assertions::null_checks(code, body)).unwrap_or_default();
        }
        let making = self.objects.makings.get(&function);
        draft.callee.function = Some(function);
        draft.callee.product = making.map(|&Making { record, delivery }| {
            let success =
                matches!(delivery, Delivery::Initialised(_)).then(|| status::success(code, function));
            Product { ty: self.made_types[&record], record, delivery, success: success.flatten() }
        });
        // With a key or an index, a function such as `map_delete` destroys only a part.
        let is_option = |it: &Member| {
            code.is_truth(it.ty)
                || code.pointee(it.ty).is_some_and(|ty| matches!(code.plain(ty), CType::Function { .. }))
        };
        let is_destroyer = names::destroys(&own.name)
            && (members.iter().skip(1).all(is_option) || names::destroys_all(&own.name));
        draft.callee.is_final = is_destroyer && making.is_none() || self.undeclared.contains(&function);
        let changes_state = !draft.callee.is_final
            && self.public.contains(&function)
            && match receiver.map(|index| &members[index]) {
                Some(it) => {
                    code.pointee(it.ty).is_some_and(|ty| !code.is_const(ty)) && self.analysis.writes(function)
                }
                None => {
                    making.is_none()
                        && self.setup != Some(function)
                        && !self.is_entry(function)
                        && self.changes_globals(function)
                }
            };
        if let Some(index) = receiver.filter(|_| changes_state) {
            let ty = code.pointed_record(members[index].ty).map(|record| self.made_types[&record]);
            ty.into_iter().for_each(|ty| self.tables.program.types[ty.index()].methods.push(id));
        }
        self.add_surroundings(&mut draft, function);
        self.tables.program.callables[id.index()] = Callable {
            overload: String::new(),
            symbol: symbol(&own.name),
            kind: if receiver.is_some() { CallKind::Method } else { CallKind::Function },
            parameters: draft.parameters,
            returns: draft.callee.product.map(|product| product.ty),
            changes_state,
            precondition: None,
        };
        self.tables.plan.callees[id.index()] = draft.callee;
        Ok(())
    }

    /// The search takes a receiver from the first maker, or from a target. Where that would leave makers out, and no
    /// call could change the object anyway, it is an argument like any other.
    pub(super) fn open_receivers(&mut self, targets: &[CallableId]) {
        let Program { callables, shapes, types, .. } = &mut self.tables.program;
        for callable in callables.iter_mut().filter(|callable| callable.kind == CallKind::Method) {
            if let Shape::Object(ty) = shapes[callable.parameters[0].shape.index()]
                && let ty = &types[ty.index()]
                && ty.methods.is_empty()
                && !ty.makers.iter().skip(1).all(|maker| targets.contains(maker))
            {
                callable.kind = CallKind::Function;
            }
        }
    }

    /// Whether it changes a global that another public function names.
    fn changes_globals(&self, function: FunctionId) -> bool {
        let changed = self.analysis.changed_globals(function);
        !changed.is_empty() && self.public.iter().any(|&other| self.names_any(other, &changed))
    }

    /// The calls that change a global which a function names.
    pub(super) fn predecessors(&self, function: FunctionId) -> Vec<CallableId> {
        let all = self.tables.program.callables.iter().zip(&self.tables.plan.callees).enumerate();
        let changers =
            all.filter(|(_, (callable, _))| callable.changes_state && callable.kind == CallKind::Function);
        let is_felt = |other: FunctionId| self.names_any(function, &self.analysis.changed_globals(other));
        changers
            .filter(|(_, (_, callee))| callee.function.is_some_and(is_felt))
            .map(|(index, _)| CallableId::at(index))
            .collect()
    }

    fn names_any(&self, function: FunctionId, globals: &BTreeSet<usize>) -> bool {
        let mut named =
            reachable(self.code, &[function]).into_iter().flat_map(|id| &self.code.function(id).globals);
        named.any(|global| globals.contains(global))
    }

    fn supply_program(&mut self, draft: &mut Draft, function: FunctionId, members: &[Member]) {
        let (mut is_read, registers) = (false, parameter_registers(self.code, function));
        if let Some(body) = &self.code.function(function).body {
            for index in 0..body.instructions.len() {
                body.read_registers(index, |register| {
                    is_read |= registers.iter().take(2).any(|own| *own == Some(register))
                });
            }
        }
        for (index, member) in members.iter().enumerate() {
            let supply = match index {
                0 if members.len() > 1 => Supply::Count(vec![1]),
                0 => Supply::Fixed(Fixed::Integer(1)),
                1 if is_read => {
                    let element = self.tables.shape(Shape::Text(TEXT));
                    let arguments =
                        self.tables.input(Shape::Collection { ty: ARRAY, element }, Recipe::Arguments);
                    draft.give("argv", arguments)
                }
                1 => Supply::Fixed(Fixed::NoArguments),
                _ => Supply::Fixed(Fixed::Blank),
            };
            draft.push(member, supply);
        }
    }

    /// Gives the index of the parameter that is the receiver.
    fn supply_function(
        &mut self,
        draft: &mut Draft,
        function: FunctionId,
        members: &[Member],
    ) -> Result<Option<usize>, String> {
        let (code, name) = (self.code, &self.code.function(function).name);
        let roles = match members.len() {
            2 if name == super::FUZZ_ENTRY => vec![Role::Sized(1), Role::Count],
            _ => pairs::of_parameters(code, &self.analysis, function),
        };
        let made_in = match self.objects.makings.get(&function).map(|making| making.delivery) {
            Some(Delivery::Initialised(index) | Delivery::Stored(index)) => Some(index),
            _ => None,
        };
        let made = |it: &Self, index: usize| {
            let record = code.pointed_record(members[index].ty).or(code.record(members[index].ty))?;
            let is_free = Some(index) != made_in
                && roles[index] == Role::Alone
                && !it.objects.starts_from_null(code, record);
            it.made_types.get(&record).copied().filter(|_| is_free)
        };
        let receiver = (0..members.len()).find_map(|index| Some((index, made(self, index)?)));
        let mut supply_of_receiver = receiver.map(|(index, ty)| {
            let input: Input = self.tables.input(Shape::Object(ty), Recipe::Object);
            draft.give(&members[index].name, input)
        });
        self.tested_fields = self.analysis.tested_fields(function);
        self.has_null_callback = false;
        let is_array =
            |it: &Member| it.usage.is_indexed && code.pointee(it.ty).is_some_and(|ty| !code.is_character(ty));
        self.has_unsized_array = members.iter().zip(&roles).any(|(it, role)| {
            is_array(it)
                && *role == Role::Alone
                && !it.usage.is_string
                && code.pointed_record(it.ty).is_none()
        });
        for (index, member) in members.iter().enumerate() {
            let supply = match supply_of_receiver.take_if(|_| receiver.is_some_and(|(own, _)| own == index)) {
                Some(supply) => supply,
                None if made_in == Some(index) => {
                    Supply::Fixed(if member.usage.is_written_first { Fixed::Out } else { Fixed::Blank })
                }
                None if name == super::FUZZ_ENTRY && index == 0 => {
                    let bytes = self
                        .tables
                        .input(Shape::Bytes(super::tables::BYTES), Recipe::Bytes { is_guessed: false });
                    draft.give(&member.name, bytes)
                }
                None => self.supply(draft, members, &roles, index, false).ok_or_else(|| {
                    format!(
                        "there is no way to make its parameter `{}`, a `{}`",
                        member.name,
                        code.type_name(member.ty)
                    )
                })?,
            };
            draft.push(member, supply);
        }
        if let Some(member) =
            receiver.map(|(index, _)| &members[index]).filter(|it| it.usage.nullness != Nullness::Untested)
        {
            let shape = self.tables.shape(Shape::Bool);
            let flag = draft.add(Parameter {
                name: format!("{} is null", member.name),
                shape,
                ..Parameter::default()
            });
            let doubt = if member.usage.nullness == Nullness::Tested { Doubt::None } else { Doubt::Nulls };
            draft.callee.without_receiver = Some((flag, doubt));
        }
        let records: Vec<CTypeId> =
            members.iter().filter_map(|member| code.pointed_record(member.ty)).collect();
        let is_linked = |&record: &CTypeId| {
            code.fields(record).iter().any(|it| code.pointed_record(it.ty) == Some(record))
        };
        let is_untyped = |it: &Member| {
            code.pointee(it.ty).is_some_and(|ty| *code.plain(ty) == CType::Void && !code.is_const(ty))
        };
        // No user of the library has such a struct, so it has rules that we do not know.
        let is_private = |record: &CTypeId| {
            matches!(code.ty(*record), CType::Record { file: Some(0), .. })
                && !self.made_types.contains_key(record)
        };
        draft.callee.doubt = match self.has_null_callback {
            _ if self.undeclared.contains(&function) && records.iter().any(is_private) => Doubt::All,
            _ if receiver.is_some() && names::destroys(name) && members.iter().any(is_untyped) => Doubt::All,
            _ if names::takes_member(name) && records.iter().skip(1).any(is_linked) => Doubt::All,
            true => Doubt::Nulls,
            false => Doubt::None,
        };
        Ok(receiver.map(|(index, _)| index))
    }

    fn add_surroundings(&mut self, draft: &mut Draft, function: FunctionId) {
        if let Some((setup, ty)) = self.setup.zip(self.setup_type)
            && setup != function
            && (self.is_entry(function) || self.names_any(function, &self.analysis.changed_globals(setup)))
        {
            let shape = self.tables.shape(Shape::Object(ty));
            let parameter = Parameter {
                name: "setup".to_owned(),
                shape,
                passing: Passing::Surroundings,
                ..Parameter::default()
            };
            draft.callee.setup = Some(draft.add(parameter));
        }
        // The makers of its arguments and earlier calls read the same surroundings.
        let has_objects = self
            .code
            .parameters(function)
            .iter()
            .any(|it| !matches!(self.code.plain(it.ty), CType::Integer { .. }));
        let makers = self.objects.makers.values().flatten().copied().filter(|_| has_objects);
        let own: Vec<FunctionId> =
            [function].into_iter().chain(self.code.constructors.iter().copied()).collect();
        let mut sources = self.sources(&own);
        let more = self.sources(&makers.chain(self.setup).collect::<Vec<_>>());
        let more: Vec<Source> =
            more.into_iter().filter(|it| it.passing() != Passing::Mishaps && !sources.contains(it)).collect();
        sources.extend(more);
        for source in sources {
            let element = self.tables.form(source.item());
            let shape = self.tables.shape(Shape::Collection { ty: ARRAY, element });
            let parameter =
                Parameter { name: source.name(), shape, passing: source.passing(), ..Parameter::default() };
            let argument = draft.add(parameter);
            draft.callee.sources.push((argument, source));
        }
    }

    fn sources(&self, functions: &[FunctionId]) -> Vec<Source> {
        let mut found = Vec::new();
        for function in reachable(self.code, functions).into_iter().map(|id| self.code.function(id)) {
            let is_input = self.settings.input_functions.contains(&function.name);
            if function.body.is_none() || is_input {
                for source in Source::read_by(self.code, &function.name, is_input) {
                    let is_wanted = source != Source::Allocations || self.settings.allocations_fail;
                    if is_wanted && !found.contains(&source) {
                        found.push(source);
                    }
                }
            }
        }
        found
    }
}
