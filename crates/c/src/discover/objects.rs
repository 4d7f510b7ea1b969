//! The structs that the program's own functions make, and the functions that make and release them.

use std::collections::BTreeMap;

use pathcomb_c_code::{Body, CType, CTypeId, Code, FunctionId};

use super::flow::Subject;
use super::kinds::Kinds;
use super::names;
use super::usage::{Analysis, Nullness, reachable};
use crate::plan::Delivery;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Making {
    pub record: CTypeId,
    pub delivery: Delivery,
}

#[derive(Debug, Default)]
pub struct Objects {
    /// For each struct that is made only by functions. The first maker needs no other of its kind.
    pub makers: BTreeMap<CTypeId, Vec<FunctionId>>,
    /// Each function that gives one of those, be it new or not.
    pub makings: BTreeMap<FunctionId, Making>,
    pub destroyers: BTreeMap<CTypeId, FunctionId>,
    pub finalisers: BTreeMap<CTypeId, FunctionId>,
}

struct Survey<'a> {
    code: &'a Code,
    analysis: &'a Analysis<'a>,
}

impl Objects {
    /// From the public functions that can be called.
    pub fn find(code: &Code, analysis: &Analysis<'_>, functions: &[FunctionId]) -> Objects {
        let (survey, mut objects) = (Survey { code, analysis }, Objects::default());
        let makings: BTreeMap<FunctionId, Making> =
            functions.iter().filter_map(|&function| Some((function, survey.making(function)?))).collect();
        let mut candidates: BTreeMap<CTypeId, Vec<FunctionId>> = BTreeMap::new();
        for (&function, making) in
            makings.iter().filter(|(function, making)| survey.is_fresh(**function, **making))
        {
            candidates.entry(making.record).or_default().push(function);
        }
        candidates.retain(|&record, makers| !survey.is_plain_data(record, makers, functions));

        // A maker is of use once all that it needs can be made.
        while let Some((record, makers)) = candidates.iter().find_map(|(&record, makers)| {
            let is_ready = |&maker: &FunctionId| {
                let mut needs = survey.needs(maker, makings[&maker]);
                needs.all(|(other, may_be_null)| {
                    !candidates.contains_key(&other) || other == record && may_be_null
                })
            };
            let ready: Vec<FunctionId> = makers.iter().copied().filter(is_ready).collect();
            (!ready.is_empty()).then_some((record, ready))
        }) {
            let is_base =
                |&maker: &FunctionId| survey.needs(maker, makings[&maker]).all(|(other, _)| other != record);
            let bases: Vec<FunctionId> = makers.iter().copied().filter(is_base).collect();
            objects.makers.insert(record, if bases.is_empty() { makers } else { bases });
            candidates.remove(&record);
        }
        objects.makings =
            makings.into_iter().filter(|(_, it)| objects.makers.contains_key(&it.record)).collect();

        for &function in functions {
            let [parameter] = code.parameters(function) else { continue };
            let Some(record) = code.pointed_record(parameter.ty) else { continue };
            let (name, is_freed) =
                (&code.function(function).name, analysis.usage(Subject::Parameter(function, 0)).is_freed);
            let gives_pointer = survey.result(function).is_some_and(|ty| code.pointee(ty).is_some());
            if !gives_pointer && (is_freed || names::destroys(name)) {
                // A function that frees through a hook is known only by its name.
                let is_returned = |it: &Making| {
                    it.record == record && matches!(it.delivery, Delivery::Pointer | Delivery::Stored(_))
                };
                if is_freed
                    || objects.makings.values().any(is_returned) && !objects.destroyers.contains_key(&record)
                {
                    objects.destroyers.insert(record, function);
                }
                if !is_freed {
                    objects.finalisers.entry(record).or_insert(function);
                }
            }
        }
        objects
    }

    /// Whether each of its makers takes another of its kind, so that null is the only start.
    pub fn starts_from_null(&self, code: &Code, record: CTypeId) -> bool {
        let takes_one = |maker: &FunctionId| {
            let is_own = |index| self.makings[maker].delivery == Delivery::Initialised(index);
            code.parameters(*maker)
                .iter()
                .enumerate()
                .any(|(index, it)| !is_own(index) && code.pointed_record(it.ty) == Some(record))
        };
        self.makers.get(&record).is_some_and(|makers| makers.iter().all(takes_one))
    }
}

impl Survey<'_> {
    fn result(&self, function: FunctionId) -> Option<CTypeId> {
        Some(self.code.function(function).signature.as_ref()?.result)
    }

    fn is_users(&self, record: CTypeId) -> bool {
        matches!(
            self.code.ty(record),
            CType::Record { file: Some(_), .. } | CType::Record { fields: None, .. }
        )
    }

    fn making(&self, function: FunctionId) -> Option<Making> {
        let code = self.code;
        let is_named_so = names::initialises(&code.function(function).name);
        let mut parameters = code.parameters(function).iter().enumerate();
        let through_parameter = parameters.find_map(|(index, parameter)| {
            let (target, usage) =
                (code.pointee(parameter.ty)?, self.analysis.usage(Subject::Parameter(function, index)));
            if code.is_const(target) || !usage.is_written {
                return None;
            }
            if let Some(record) = code.pointed_record(target) {
                let is_stored = usage.is_written_first && !usage.is_indexed;
                return is_stored.then_some(Making { record, delivery: Delivery::Stored(index) });
            }
            let record = code.record(target)?;
            let fields = code.fields(record).iter().enumerate().take(64);
            let mut scalars =
                fields.filter(|(_, field)| !matches!(code.plain(field.ty), CType::Array { .. }));
            let is_complete =
                usage.is_written_first && scalars.all(|(index, _)| usage.written_fields >> index & 1 == 1);
            let is_first = code.parameters(function)[..index]
                .iter()
                .all(|it| code.pointed_record(it.ty) != Some(record));
            let is_emptied = names::destroys(&code.function(function).name)
                || names::has_word(&code.function(function).name, &["clear", "reset", "set"]);
            let is_filled = is_named_so && is_first && (index == 0 || usage.is_written_first)
                || is_complete
                    && !is_emptied
                    && !usage.is_indexed
                    && (!usage.is_read || names::creates(&code.function(function).name));
            is_filled.then_some(Making { record, delivery: Delivery::Initialised(index) })
        });
        let result = self.result(function)?;
        let by_pointer =
            code.pointed_record(result).map(|record| Making { record, delivery: Delivery::Pointer });
        let by_value = code.record(result).map(|record| Making { record, delivery: Delivery::Value });
        through_parameter.or(by_pointer).or(by_value).filter(|making| self.is_users(making.record))
    }

    /// Whether what the function gives is a new object, rather than a part of another.
    fn is_fresh(&self, function: FunctionId, making: Making) -> bool {
        let is_found = matches!(making.delivery, Delivery::Pointer | Delivery::Stored(_));
        !is_found
            || self.analysis.allocates(function)
            || names::creates(&self.code.function(function).name)
                && self.needs(function, making).all(|(it, _)| it != making.record)
    }

    /// The structs that a maker takes, and for each whether null will do.
    fn needs(&self, function: FunctionId, making: Making) -> impl Iterator<Item = (CTypeId, bool)> {
        let parameters = self.code.parameters(function).iter().enumerate();
        parameters.filter_map(move |(index, parameter)| {
            let is_own =
                matches!(making.delivery, Delivery::Initialised(own) | Delivery::Stored(own) if own == index);
            let mut ty = parameter.ty;
            while let Some(target) = self.code.pointee(ty) {
                ty = target;
            }
            let usage = self.analysis.usage(Subject::Parameter(function, index));
            let may_be_null =
                usage.nullness != Nullness::Untested || !usage.is_dereferenced() && ty != parameter.ty;
            Some((self.code.record(ty).filter(|_| !is_own)?, may_be_null))
        })
    }

    /// Whether its users are likely to fill it in or link it by hand, although functions make it too.
    fn is_plain_data(&self, record: CTypeId, makers: &[FunctionId], functions: &[FunctionId]) -> bool {
        let code = self.code;
        let fields = code.fields(record);
        let is_link = |ty: CTypeId| code.pointed_record(ty) == Some(record);
        if fields.iter().any(|field| is_link(field.ty)) {
            let takes_one = |function: FunctionId| {
                code.parameters(function)
                    .iter()
                    .any(|it| is_link(it.ty) || code.pointee(it.ty).is_some_and(is_link))
            };
            let is_simple = |function: FunctionId| {
                let bodies =
                    reachable(code, &[function]).into_iter().filter_map(|id| code.function(id).body.as_ref());
                bodies.fold(0, |count, body| count + 1 + 2 * usize::from(has_loop(body))) <= 2
            };
            let grows = |&function: &FunctionId| takes_one(function) && self.analysis.allocates(function);
            return makers.iter().all(|&maker| is_simple(maker)) && !functions.iter().any(grows);
        }
        let is_flat = !fields.is_empty()
            && fields.iter().all(|field| {
                !code.holds_pointers(field.ty) && !matches!(code.plain(field.ty), CType::Array { .. })
            });
        let is_special_value = |&maker: &FunctionId| {
            !names::creates(&code.function(maker).name)
                && code
                    .parameters(maker)
                    .iter()
                    .all(|it| code.record(it.ty) == Some(record) || is_link(it.ty))
        };
        is_flat && makers.iter().all(is_special_value)
    }
}

fn has_loop(body: &Body) -> bool {
    (0..body.instructions.len())
        .any(|index| body.successors(index).iter().any(|&next| next as usize <= index))
}
