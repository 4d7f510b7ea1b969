//! How deeply the plainest value of a type is nested. The engine takes the first maker, so that must be one that ends.

use std::rc::Rc;

use pathcomb_jvm_class::{Access, JavaType};

use super::form::Form;
use super::generics::Scope;
use super::invocation::{Input, Invocation, Taker};
use super::library::Method;
use super::makers::Makers;
use super::platform::CLOSED_INTERFACES;
use super::usage::{Null, Usage};

/// A type that needs more nesting cannot be made.
const MAX_HEIGHT: u32 = 6;
/// What a stand-in, or a null that may do, counts as. Real objects of less height are preferred.
pub const MAKESHIFT: u32 = 3;

impl Makers<'_> {
    pub fn usage(&self, input: &Input) -> Rc<Usage> {
        match &input.taker {
            Taker::Receiver(_) | Taker::Outer => Rc::new(Usage { is_needed: true, ..Usage::default() }),
            Taker::Operand(method, index) => self.usages.operand(method, *index),
            Taker::Field(field) => self.usages.field(field),
        }
    }

    /// Of an instance that a maker gives.
    pub fn height(&self, ty: &JavaType) -> Option<u32> {
        (1..=MAX_HEIGHT).find(|&height| self.has_maker_within(ty, height))
    }

    pub fn height_of(&self, maker: &Invocation) -> Option<u32> {
        (1..=MAX_HEIGHT).find(|&height| self.is_within(maker, height))
    }

    pub fn can_give(&self, input: &Input) -> bool {
        (0..=MAX_HEIGHT).any(|height| self.can_give_within(input, height))
    }

    pub fn has_value(&self, ty: &JavaType) -> bool {
        (0..=MAX_HEIGHT).any(|height| self.has_value_within(ty, height))
    }

    fn is_within(&self, maker: &Invocation, height: u32) -> bool {
        maker.inputs.iter().all(|input| self.can_give_within(input, height - 1))
    }

    fn can_give_within(&self, input: &Input, height: u32) -> bool {
        let takes_null = || {
            let usage = self.usage(input);
            usage.null != Null::Unforeseen || !usage.is_needed
        };
        match &input.taker {
            Taker::Receiver(ty) => self.has_value_within(ty, height),
            _ => {
                input.is_optional
                    || input.is_link && takes_null()
                    || self.has_value_within(&input.ty, height)
                    || height >= MAKESHIFT && takes_null()
            }
        }
    }

    fn has_value_within(&self, ty: &JavaType, height: u32) -> bool {
        match Form::of(self.library, ty) {
            Form::Enum(class) => class.fields.iter().any(|field| field.access.has(Access::ENUM)),
            Form::Object => self.has_maker_within(ty, height) || height >= MAKESHIFT && self.can_stand_in(ty),
            _ => true,
        }
    }

    fn has_maker_within(&self, ty: &JavaType, height: u32) -> bool {
        let has_maker = |ty: &JavaType| self.of(ty).iter().any(|maker| self.is_within(maker, height));
        let work = || has_maker(ty) || self.subtypes(ty).iter().any(has_maker);
        height > 0 && self.within.get(&(ty.clone(), height), || false, work)
    }

    pub fn can_stand_in(&self, ty: &JavaType) -> bool {
        let is_open = |class: &super::class::Class| {
            class.is_interface() && class.permitted().is_none() && !CLOSED_INTERFACES.contains(&&*class.name)
        };
        self.library.class_of(ty).is_some_and(|class| is_open(&class) && self.library.can_see(&class))
            && self.library.trouble(ty).is_none()
    }

    /// What a stand-in has to implement.
    pub fn abstract_methods(&self, ty: &JavaType) -> Vec<(Method, Scope)> {
        let is_objects = |method: &Method| {
            let (_, name, descriptor) = method.member.key();
            self.library
                .class(super::generics::OBJECT)
                .is_some_and(|it| it.method(name, descriptor).is_some())
        };
        let mut methods = self.library.methods(ty);
        methods.retain(|(method, _)| method.access.has(Access::ABSTRACT) && !is_objects(method));
        methods
    }
}
