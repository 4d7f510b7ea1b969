//! Gives the old version the inputs of the new one.
//!
//! The form of an argument is inferred from the code that uses it, so two versions may disagree about it. One case
//! would then be two inputs. So the old version takes over the new one's tables, in terms of its own functions and
//! types. A function whose parameters have changed their types stays apart.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use pathcomb_c_code::{CType, CTypeId, Code, FunctionId};
use pathcomb_model::{Callable, CallableId, Program};

use crate::CFrontEnd;
use crate::discover::discover;
use crate::discover::kinds::Kinds;
use crate::plan::{Callee, Fixed, Plan, Supply};

/// In the place of an overload, it keeps a callable from being paired with its namesake.
const APART: &str = "apart";

pub fn align(new: &mut CFrontEnd, old: &mut CFrontEnd) {
    // Null is a fair argument if either version tests for it.
    let nullable = &old.plan.nullable;
    if !nullable.is_subset(&new.plan.nullable)
        && let Ok((program, plan)) = discover(&new.settings, &new.project, new.selection.as_deref(), nullable)
    {
        new.install(program, plan);
    }
    let made = new.plan.callees.iter().filter_map(|callee| Some(callee.product?.record)).collect();
    let mut matcher =
        Matcher { new: &new.project.code, old: &old.project.code, made, records: BTreeMap::new() };
    let (mut program, mut plan) = (Program::clone(&old.program), Plan::clone(&old.plan));
    (program.callables, program.types) = (new.program.callables.clone(), new.program.types.clone());
    (program.shapes, program.constants) = (new.program.shapes.clone(), new.program.constants.clone());
    plan.constants.clear();
    for (fixed, constant) in new.plan.constants.iter().zip(&mut program.constants) {
        let own = matcher.fixed(*fixed);
        constant.symbol.expression.push_str(if own.is_none() { APART } else { "" });
        plan.constants.push(own.unwrap_or(Fixed::Stub));
    }

    // The functions come first, as they show which structs are the same.
    let mut callees: Vec<_> =
        new.plan.callees.iter().map(|callee| matcher.function(callee, &old.plan)).collect();
    for (own, callee) in callees.iter_mut().zip(&new.plan.callees).filter(|(_, it)| it.function.is_none()) {
        *own = matcher.filler(callee);
    }
    for (callable, _) in program.callables.iter_mut().zip(&callees).filter(|(_, own)| own.is_none()) {
        callable.overload = APART.to_owned();
    }
    plan.callees = callees.into_iter().map(Option::unwrap_or_default).collect();
    for target in &mut program.targets {
        let former = old.plan.callee(target.callable);
        target.predecessors.clear();
        let index =
            plan.callees.iter().position(|callee| callee.function == former.function).unwrap_or_else(|| {
                let symbol = old.program.callables[target.callable.index()].symbol.clone();
                program.callables.push(Callable {
                    symbol,
                    overload: APART.to_owned(),
                    ..Callable::default()
                });
                plan.callees.push(Callee::default());
                plan.callees.len() - 1
            });
        target.callable = CallableId::at(index);
    }
    (old.program, old.plan) = (program, Rc::new(plan));
    old.runner.set_plan(old.plan.clone());
}

/// Takes things from the new version to the old one.
struct Matcher<'a> {
    new: &'a Code,
    old: &'a Code,
    /// The structs that functions make. What is in them may differ.
    made: BTreeSet<CTypeId>,
    records: BTreeMap<CTypeId, CTypeId>,
}

impl Matcher<'_> {
    fn namesake(&self, function: FunctionId) -> Option<FunctionId> {
        let name = &self.new.function(function).name;
        let named = self.old.functions.iter().zip(0..).filter(|(function, _)| function.name == *name);
        named.min_by_key(|(function, _)| function.unit).map(|(_, index)| FunctionId(index))
    }

    fn fixed(&self, fixed: Fixed) -> Option<Fixed> {
        match fixed {
            Fixed::Function(function) => self.namesake(function).map(Fixed::Function),
            other => Some(other),
        }
    }

    fn function(&mut self, callee: &Callee, own_plan: &Plan) -> Option<Callee> {
        let function = self.namesake(callee.function?)?;
        let (own, other) = (self.old.function(function), self.new.function(callee.function?));
        let (signature, result) = (own.signature.as_ref()?, other.signature.as_ref()?.result);
        let (types, known) =
            (Vec::from_iter(signature.parameters.iter().map(|it| it.ty)), self.records.clone());
        let is_same = types.len() == callee.slots.len()
            && callee.slots.iter().zip(&types).all(|(slot, &ty)| self.unify(slot.ty, ty))
            && (callee.product.is_none() || self.unify(result, signature.result));
        if !is_same {
            self.records = known;
            return None;
        }
        let former = own_plan.callees.iter().find(|it| it.function == Some(function));
        let is_offered =
            |&(_, source): &(usize, _)| callee.sources.iter().any(|(_, offered)| *offered == source);
        let mut callee = Callee {
            function: Some(function),
            preconditions: former.map(|it| it.preconditions.clone()).unwrap_or_default(),
            null_checks: former.map(|it| it.null_checks.clone()).unwrap_or_default(),
            lacks_sources: former.is_some_and(|it| !it.sources.iter().all(is_offered)),
            ..self.retyped(callee, &types)?
        };
        if let Some(product) = &mut callee.product {
            product.record = *self.records.get(&product.record)?;
        }
        Some(callee)
    }

    fn filler(&self, callee: &Callee) -> Option<Callee> {
        let record = *self.records.get(&callee.filled?)?;
        let types = Vec::from_iter(self.old.fields(record).iter().map(|field| field.ty));
        Some(Callee { filled: Some(record), ..self.retyped(callee, &types)? })
    }

    fn retyped(&self, callee: &Callee, types: &[CTypeId]) -> Option<Callee> {
        let mut callee = Some(callee.clone()).filter(|it| it.slots.len() == types.len())?;
        for (slot, &ty) in callee.slots.iter_mut().zip(types) {
            slot.ty = ty;
            if let Supply::Fixed(fixed) = &mut slot.supply {
                *fixed = self.fixed(*fixed)?;
            }
        }
        Some(callee)
    }

    /// Whether each value of the new type means the same in the old one.
    fn unify(&mut self, new: CTypeId, old: CTypeId) -> bool {
        use CType::{Array, Enumeration, Float, Function, Integer, Other, Pointer, Record, Void};
        let (new_code, old_code) = (self.new, self.old);
        match (new_code.plain(new), old_code.plain(old)) {
            (Void, Void) | (Function { .. }, Function { .. }) | (Other { .. }, Other { .. }) => true,
            (Integer { width, sign, .. }, Integer { width: own, sign: own_sign, .. }) => {
                (width, sign) == (own, own_sign)
            }
            (Float { kind, .. }, Float { kind: own, .. }) => kind == own,
            (Enumeration { members, .. }, Enumeration { members: own, .. }) => {
                own.iter().all(|(name, value)| members.iter().all(|it| it.0 != *name || it.1 == *value))
            }
            (Pointer(target), Pointer(own)) => self.unify(*target, *own),
            (Array { item, count }, Array { item: own, count: own_count }) => {
                count == own_count && self.unify(*item, *own)
            }
            (Record { .. }, Record { .. }) => {
                let (new, old) = (new_code.bare(new), old_code.bare(old));
                if let Some(known) = self.records.insert(new, old) {
                    return known == old;
                }
                let (fields, own) = (new_code.fields(new), old_code.fields(old));
                self.made.contains(&new)
                    || new_code.is_file(new)
                    || fields.len() == own.len()
                        && fields.iter().zip(own).all(|(field, own)| {
                            (&field.name, field.bit_width) == (&own.name, own.bit_width)
                                && self.unify(field.ty, own.ty)
                        })
            }
            _ => false,
        }
    }
}
