//! The frames of a `StackMapTable`, after section 4.7.4 of the JVM specification.
//!
//! They are read into their full form, in which one can be moved or copied without regard to its neighbours.

use std::collections::BTreeMap;

use super::emit::Constants;
use crate::bytes::Put;
use crate::code::Allowance;
use crate::{Code, Damage, Definition, JavaType, Kind, Reader, Signature};

const ONE_ITEM: u8 = 247;
const SAME: u8 = 251;
const FULL: u8 = 255;
const UNINITIALISED_THIS: u8 = 6;
const OBJECT: u8 = 7;
const UNINITIALISED: u8 = 8;

/// A verification type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Plain(u8),
    Object(u16),
    /// What the `new` at an index made.
    Uninitialised(usize),
}

#[derive(Clone, Default)]
pub(super) struct Frame {
    locals: Vec<Type>,
    stack: Vec<Type>,
}

/// The frames of one method.
pub(super) struct Frames {
    pub initial: Frame,
    /// By the index of the instruction.
    pub at: BTreeMap<usize, Frame>,
}

impl Frame {
    /// That of a handler which needs no local variable.
    pub fn catching(constants: &mut Constants) -> Frame {
        Frame { locals: Vec::new(), stack: vec![Type::Object(constants.class("java/lang/Throwable"))] }
    }

    fn initial(method: &Definition, signature: &Signature, constants: &mut Constants) -> Frame {
        let receiver = (!method.is_static()).then(|| match method.member.is_constructor() {
            true => Type::Plain(UNINITIALISED_THIS),
            false => Type::Object(constants.class(&method.member.class)),
        });
        let parameters = signature.parameters.iter().map(|ty| match (ty, ty.kind()) {
            (JavaType::Class(name, _), _) => Type::Object(constants.class(name)),
            (_, Kind::Reference) => Type::Object(constants.class(&ty.descriptor())),
            (_, Kind::Int) => Type::Plain(1),
            (_, Kind::Float) => Type::Plain(2),
            (_, Kind::Double) => Type::Plain(3),
            (_, Kind::Long) => Type::Plain(4),
        });
        Frame { locals: receiver.into_iter().chain(parameters).collect(), stack: Vec::new() }
    }
}

impl Frames {
    pub fn read(
        method: &Definition,
        signature: &Signature,
        code: &Code,
        constants: &mut Constants,
    ) -> Result<Frames, Damage> {
        let mut frames =
            Frames { initial: Frame::initial(method, signature, constants), at: BTreeMap::new() };
        let Some(mut table) = code.attribute("StackMapTable") else { return Ok(frames) };
        let ty = |table: &mut Reader<'_>| {
            Ok(match table.u8()? {
                OBJECT => Type::Object(table.u16()?),
                UNINITIALISED => Type::Uninitialised(code.index_at(table.u16()?.into())?),
                tag => Type::Plain(tag),
            })
        };
        let (mut locals, mut next) = (frames.initial.locals.clone(), 0);
        let mut allowance = Allowance::default();
        for _ in 0..table.u16()? {
            let (form, distance) = match table.u8()? {
                short @ 0..64 => (SAME, short.into()),
                short @ 64..128 => (ONE_ITEM, (short - 64).into()),
                form @ ONE_ITEM.. => (form, table.u16()?),
                other => return Err(Damage(format!("a frame has the unknown type {other}"))),
            };
            let mut stack = Vec::new();
            match form {
                ONE_ITEM => stack.push(ty(&mut table)?),
                FULL => (locals, stack) = (table.list(ty)?, table.list(ty)?),
                ..SAME => locals.truncate(locals.len().saturating_sub((SAME - form).into())),
                _ => locals.extend((SAME..form).map(|_| ty(&mut table)).collect::<Result<Vec<_>, _>>()?),
            }
            allowance.spend(size_of_val(&locals[..]))?;
            let offset = next + usize::from(distance);
            frames.at.insert(code.index_at(offset)?, Frame { locals: locals.clone(), stack });
            next = offset + 1;
        }
        Ok(frames)
    }
}

/// The table of frames at these offsets. `own_start` gives the offset of the `new` at an index.
pub(super) fn write(frames: &BTreeMap<usize, &Frame>, own_start: &dyn Fn(usize) -> usize) -> Vec<u8> {
    let mut out = Vec::new();
    out.put16(frames.len() as u16);
    let (mut previous, mut next) = (None, 0);
    for (&offset, frame) in frames {
        let is_same = previous.replace(&frame.locals) == Some(&frame.locals) && frame.stack.is_empty();
        out.push(if is_same { SAME } else { FULL });
        out.put16((offset - next) as u16);
        next = offset + 1;
        for types in [&frame.locals, &frame.stack].into_iter().filter(|_| !is_same) {
            out.put16(types.len() as u16);
            for &ty in types {
                let (tag, operand) = match ty {
                    Type::Plain(tag) => (tag, None),
                    Type::Object(class) => (OBJECT, Some(class)),
                    Type::Uninitialised(index) => (UNINITIALISED, Some(own_start(index) as u16)),
                };
                out.push(tag);
                out.extend(operand.into_iter().flat_map(u16::to_be_bytes));
            }
        }
    }
    out
}
