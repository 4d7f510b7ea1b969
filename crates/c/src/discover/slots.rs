//! From the parameters of a function, or the fields of a struct, to the parameters of a callable.

use pathcomb_c_code::CType;
use pathcomb_model::Parameter;
use pathcomb_term::Domain;

use super::Discovery;
use super::kinds::Kinds;
use super::members::{Member, Role};
use super::names::{self, Measure};
use super::tables::{BYTES, Input};
use super::usage::Nullness;
use super::values::{Extent, Want};
use crate::plan::{Callee, Fixed, Slot, Supply};

/// A callable and its plan, as they grow.
#[derive(Default)]
pub struct Draft {
    pub parameters: Vec<Parameter>,
    pub callee: Callee,
}

impl Draft {
    /// Adds a parameter, and gives its index.
    pub fn add(&mut self, parameter: Parameter) -> usize {
        self.parameters.push(parameter);
        self.parameters.len() - 1
    }

    pub fn give(&mut self, name: &str, input: Input) -> Supply {
        let argument =
            self.add(Parameter { name: name.to_owned(), shape: input.shape, ..Parameter::default() });
        Supply::Given { argument, recipe: input.recipe, is_lazy: false }
    }

    pub fn push(&mut self, member: &Member, supply: Supply) {
        self.callee.slots.push(Slot { name: member.name.as_str().into(), ty: member.ty, supply });
    }
}

impl Discovery<'_> {
    /// None if we can make no value for the member.
    pub(super) fn supply(
        &mut self,
        draft: &mut Draft,
        members: &[Member],
        roles: &[Role],
        index: usize,
        is_field: bool,
    ) -> Option<Supply> {
        let (code, member) = (self.code, &members[index]);
        let sized = || (0..roles.len()).filter(|&other| roles[other] == Role::Sized(index)).collect();
        let extent = match roles[index] {
            Role::Count if code.pointee(member.ty).is_some() => return Some(Supply::CountCell(sized())),
            Role::Count => return Some(Supply::Count(sized())),
            Role::End(start) => return Some(Supply::End(start)),
            Role::Within(slot) => {
                let shape = self.word(Domain::Unsigned16).shape;
                let argument =
                    draft.add(Parameter { name: member.name.clone(), shape, ..Parameter::default() });
                return Some(Supply::Within { argument, slot });
            }
            Role::Sized(other) if roles[other] != Role::Count => Extent::End,
            Role::Sized(other) => {
                let measure = names::measuring(&members[other].name).map_or(Measure::Any, |it| it.measure);
                let is_small = code.is_byte(members[other].ty)
                    || code.pointee(member.ty).is_some_and(|it| code.size_of(it) > 1);
                Extent::Stated(measure, if is_small { Domain::Byte } else { Domain::Unsigned16 })
            }
            Role::Alone => Extent::Unstated,
        };
        let is_source = |(other, it): (usize, &Member)| {
            other != index
                && code.pointee(it.ty).is_some_and(|ty| code.is_character(ty))
                && !it.usage.is_written
        };
        let has_source = index == 0 && members.iter().enumerate().any(is_source);
        let is_free_position = |(it, role): (&Member, &Role)| {
            *role == Role::Alone
                && code.is_number(it.ty)
                && names::is_position(&it.name)
                && !it.usage.is_checked
        };
        let has_free_position = members.iter().zip(roles).any(is_free_position);
        let want = Want {
            name: &member.name,
            ty: member.ty,
            usage: member.usage,
            inner: member.inner,
            extent,
            is_field,
            has_source,
            has_free_position,
        };
        if !is_field && extent == Extent::Unstated && self.is_out(member) {
            return Some(self.out(draft, want));
        }
        let input = self.input(want)?;
        Some(draft.give(&member.name, input))
    }

    /// Whether it points to one item that the function only writes.
    fn is_out(&self, member: &Member) -> bool {
        let (code, usage) = (self.code, member.usage);
        let Some(target) = code.pointee(member.ty) else { return false };
        let is_item = match code.plain(target) {
            CType::Void | CType::Function { .. } => false,
            CType::Record { size, .. } => {
                *size > 0 && !code.is_file(target) && !self.objects.makers.contains_key(&code.bare(target))
            }
            _ => !code.is_character(target),
        };
        let is_set_first = usage.is_written_first && code.pointee(target).is_some() && !usage.is_lost;
        is_item && !usage.is_indexed && !code.is_const(target) && (usage.is_only_written() || is_set_first)
    }

    fn out(&mut self, draft: &mut Draft, want: Want<'_>) -> Supply {
        if want.usage.nullness == Nullness::Untested {
            return Supply::Fixed(Fixed::Out);
        }
        let room = self.tables.constant("out", BYTES, Fixed::Out);
        let input = self.or_null(room, want);
        draft.give(want.name, input)
    }
}
