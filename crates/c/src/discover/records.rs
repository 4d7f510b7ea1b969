//! Structs as inputs: made by the program's functions, or filled in field by field.

use std::collections::BTreeSet;

use pathcomb_c_code::{CType, CTypeId, Field};
use pathcomb_model::{CallKind, Callable, Family, Origin, Shape, TypeId};
use pathcomb_theory::word::Sign;

use super::Discovery;
use super::flow::Subject;
use super::kinds::Kinds;
use super::members::{Member, Role};
use super::names;
use super::pairs;
use super::slots::Draft;
use super::tables::{Input, symbol};
use super::usage::{Nullness, Usage};
use crate::plan::{Doubt, Fixed, Recipe, Supply};

impl Discovery<'_> {
    pub(super) fn object(&mut self, record: CTypeId) -> Option<Input> {
        let ty = match self.made_types.get(&record) {
            Some(&ty) => ty,
            None => self.filled_type(record)?,
        };
        Some(self.tables.input(Shape::Object(ty), Recipe::Object))
    }

    /// The structs that filling in this one may lead to.
    fn linked(&self, record: CTypeId) -> BTreeSet<CTypeId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![record]);
        while let Some(record) = pending.pop() {
            for field in self.code.fields(record).iter().filter(|_| !self.made_types.contains_key(&record)) {
                let mut ty = field.ty;
                while let CType::Pointer(inner) | CType::Array { item: inner, .. } = self.code.plain(ty) {
                    ty = *inner;
                }
                pending.extend(self.code.record(ty).filter(|&inner| found.insert(inner)));
            }
        }
        found
    }

    pub(super) fn is_recursive(&self, record: CTypeId) -> bool {
        self.linked(record).contains(&record)
    }

    /// Which fields may be null depends on the function, so each set of them has a type of its own.
    fn filled_type(&mut self, record: CTypeId) -> Option<TypeId> {
        let code = self.code;
        let CType::Record { fields: Some(fields), is_union, .. } = code.ty(record) else { return None };
        let linked = self.linked(record);
        let is_relevant = |subject: &&Subject| matches!(subject, Subject::Field(own, _) if *own == record || linked.contains(own));
        let key = (record, self.tested_fields.iter().filter(is_relevant).copied().collect());
        if let Some(&ty) = self.filled_types.get(&key) {
            return Some(ty);
        }
        let name = code.type_name(record);
        let (ty, maker) =
            (self.tables.add_type(&name, Family::Object, Origin::Project), self.tables.reserve_callable());
        self.tables.program.types[ty.index()].makers.push(maker);
        self.filled_types.insert(key, ty);

        let members: Vec<Member> =
            fields.iter().enumerate().map(|(index, field)| self.field(record, index, field)).collect();
        let roles =
            if *is_union { vec![Role::Alone; members.len()] } else { pairs::of_fields(code, &members) };
        let mut draft = Draft::default();
        draft.callee.filled = Some(record);
        draft.callee.doubt = self.doubt_about(fields, *is_union);
        let largest = (0..fields.len()).rev().max_by_key(|&index| code.size_of(fields[index].ty));
        for (index, member) in members.iter().enumerate() {
            let supply = if *is_union && (Some(index) != largest || draft.callee.doubt == Doubt::All) {
                Some(Supply::Fixed(Fixed::Zero))
            } else if let Some(input) =
                self.bounded_field(fields, index).filter(|_| roles[index] == Role::Alone)
            {
                Some(draft.give(&member.name, input))
            } else {
                self.supply(&mut draft, &members, &roles, index, true)
            };
            let unknown = if code.holds_pointers(member.ty) { Fixed::DoubtfulNull } else { Fixed::Zero };
            draft.push(member, supply.unwrap_or(Supply::Fixed(unknown)));
        }
        let Draft { parameters, callee } = draft;
        self.tables.plan.callees[maker.index()] = callee;
        self.tables.program.callables[maker.index()] = Callable {
            symbol: symbol(&name),
            kind: CallKind::Constructor,
            parameters,
            returns: Some(ty),
            ..Callable::default()
        };
        Some(ty)
    }

    fn field(&self, record: CTypeId, index: usize, field: &Field) -> Member {
        let subject = Subject::Field(record, index);
        let nullness =
            if self.tested_fields.contains(&subject) { Nullness::Tested } else { Nullness::Untested };
        let usage = Usage { nullness, ..self.analysis.usage(subject) };
        // Nothing follows the items of a field. Pointers among them may well be null.
        let inner = Usage { nullness: Nullness::Possible, ..Usage::default() };
        Member { name: field.name.clone(), ty: field.ty, usage, inner }
    }

    /// Where one field says how to read another, we cannot tell which of their values belong together.
    fn doubt_about(&self, fields: &[Field], is_union: bool) -> Doubt {
        let code = self.code;
        let is_untyped =
            |field: &Field| code.pointee(field.ty).is_some_and(|ty| *code.plain(ty) == CType::Void);
        let is_tagged = if is_union {
            fields.iter().any(|field| code.holds_pointers(field.ty))
        } else {
            fields.iter().any(is_untyped) && fields.iter().any(|field| names::is_tag(&field.name))
        };
        let calls_back = |field: &Field| matches!(code.pointee(field.ty).map(|ty| code.plain(ty)), Some(CType::Function { result, .. }) if code.pointee(*result).is_some());
        match is_tagged {
            true => Doubt::All,
            false if fields.iter().any(calls_back) => Doubt::Nulls,
            false => Doubt::None,
        }
    }

    /// The values of a bit-field, and of a count or a position in an array of the same struct.
    fn bounded_field(&mut self, fields: &[Field], index: usize) -> Option<Input> {
        let (code, field) = (self.code, &fields[index]);
        let CType::Integer { sign, .. } = *code.plain(field.ty) else { return None };
        if let Some(width) = field.bit_width.map(|width| width.min(62)) {
            let half = 1 << (width - 1);
            return Some(if sign == Sign::Signed {
                self.range(-half, half - 1)
            } else {
                self.range(0, 2 * half - 1)
            });
        }
        let measuring = names::measuring(&field.name);
        let arrays = || {
            fields.iter().filter_map(|other| match *code.plain(other.ty) {
                CType::Array { count: Some(count @ 1..), item } => {
                    Some((other, count, code.is_character(item)))
                }
                _ => None,
            })
        };
        let named = arrays().find(|(array, ..)| measuring.as_ref().is_some_and(|it| it.names(&array.name)));
        let is_general =
            measuring.as_ref().is_some_and(|it| it.is_general() && it.measure != names::Measure::Capacity);
        let is_counted = |is_text: bool| {
            !is_text || measuring.as_ref().is_none_or(|it| it.measure != names::Measure::Count)
        };
        let any = arrays().filter(|&(.., is_text)| is_counted(is_text)).min_by_key(|&(.., is_text)| is_text);
        let (_, count, is_text) = named.or(any.filter(|_| is_general || names::is_position(&field.name)))?;
        let largest = (1u64 << (8 * code.size_of(field.ty).min(4) - 1)) - 1;
        Some(self.range(0, (count - u64::from(measuring.is_none() || is_text)).min(largest) as i64))
    }

    /// Lets the choices in a field wait until it is read, unless building its value goes on the path by itself.
    pub(super) fn defer_fields(&mut self) {
        for &ty in self.filled_types.values() {
            let maker = self.tables.program.types[ty.index()].makers[0].index();
            for slot in 0..self.tables.plan.callees[maker].slots.len() {
                let Supply::Given { argument, recipe, .. } =
                    &self.tables.plan.callees[maker].slots[slot].supply
                else {
                    continue;
                };
                let (argument, shape) =
                    (*argument, self.tables.program.callables[maker].parameters[*argument].shape);
                let is_quiet = self.is_quiet(recipe, shape, &mut BTreeSet::from([ty]));
                let slot = &mut self.tables.plan.callees[maker].slots[slot];
                if let Supply::Given {
                    is_lazy,
                    recipe: Recipe::Choice(_) | Recipe::Object | Recipe::Items(_),
                    ..
                } = &mut slot.supply
                    && is_quiet
                {
                    *is_lazy = true;
                    self.tables.program.callables[maker].parameters[argument].stored_as =
                        Some(slot.name.to_string());
                }
            }
        }
    }

    fn is_quiet(&self, recipe: &Recipe, shape: pathcomb_model::ShapeId, seen: &mut BTreeSet<TypeId>) -> bool {
        let (program, plan) = (&self.tables.program, &self.tables.plan);
        match (recipe, &program.shapes[shape.index()]) {
            (Recipe::Array { .. } | Recipe::Arguments | Recipe::TextInRoom { .. }, _) => false,
            (Recipe::Cell(item), _) => self.is_quiet(item, shape, seen),
            (Recipe::Items(item), Shape::Record { fields, .. }) => {
                fields.first().is_none_or(|&shape| self.is_quiet(item, shape, seen))
            }
            (Recipe::Choice(recipes), Shape::Choice(shapes)) => {
                recipes.iter().zip(shapes).all(|(recipe, &shape)| self.is_quiet(recipe, shape, seen))
            }
            (Recipe::Object, &Shape::Object(ty)) if seen.insert(ty) => {
                program.types[ty.index()].makers.iter().all(|&maker| {
                    let (callee, parameters) =
                        (plan.callee(maker), &program.callables[maker.index()].parameters);
                    callee.function.is_none()
                        && callee.slots.iter().all(|slot| match &slot.supply {
                            Supply::Given { argument, recipe, .. } => {
                                self.is_quiet(recipe, parameters[*argument].shape, seen)
                            }
                            _ => true,
                        })
                })
            }
            _ => true,
        }
    }
}
