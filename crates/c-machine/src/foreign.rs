//! Calls of functions that have neither a body nor a model.

use pathcomb_c_code::{Address, FloatKind, ObjectId};
use pathcomb_model::Path;

use crate::calls::Invocation;
use crate::{Flow, Machine, Val};

/// Runs functions natively. Equal calls must give equal results.
pub trait Foreign {
    /// Changes the buffers as the function does. The error says why the call is unsupported.
    fn call(&mut self, call: &mut ForeignCall<'_>) -> Result<ForeignResult, String>;
}

pub struct ForeignCall<'a> {
    pub name: &'a str,
    pub arguments: Vec<ForeignArgument>,
    /// Each object that an argument points into, whole.
    pub buffers: Vec<Vec<u8>>,
    /// The width of the result and, for a float, its kind. None if there is no result.
    pub result: Option<(u8, Option<FloatKind>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignArgument {
    /// Also a null pointer. A signed one is widened to all the bits.
    Integer {
        bits: u64,
        width: u8,
    },
    Float {
        bits: u64,
        kind: FloatKind,
    },
    Pointer {
        buffer: usize,
        offset: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ForeignResult {
    Bits(u64),
    Pointer {
        buffer: usize,
        offset: u64,
    },
    /// A string of the library's own, without its zero.
    Text(Vec<u8>),
}

const MAX_BUFFER: u64 = 1 << 20;

pub(crate) fn call(machine: &mut Machine, invocation: &Invocation<'_>) -> Flow<Val> {
    let Some(mut foreign) = machine.settings.foreign.take() else {
        return Err(machine.unsupported(&format!("`{}` has no body and no model", invocation.name)));
    };
    let result = machine.call_foreign(&mut *foreign, invocation);
    machine.settings.foreign = Some(foreign);
    result
}

impl Machine {
    fn call_foreign(&mut self, foreign: &mut dyn Foreign, invocation: &Invocation<'_>) -> Flow<Val> {
        let name = invocation.name;
        let operation = format!("`{name}`, which ran natively");
        let refuse = |machine: &mut Machine, why: &str| machine.unsupported(&format!("`{name}` {why}"));
        let (mut objects, mut arguments): (Vec<ObjectId>, _) = (Vec::new(), Vec::new());
        for (index, passed) in invocation.arguments.iter().enumerate() {
            let value = self.argument(invocation, index)?;
            let bits = self.concretise(value, &operation) as u64;
            arguments.push(match passed.float {
                _ if passed.width > 64 || passed.is_copy => return Err(refuse(self, "takes a wide value")),
                Some(kind) => ForeignArgument::Float { bits, kind },
                None if passed.is_pointer && bits != 0 => {
                    let (object, offset) = (Address(bits).object(), Address(bits).offset());
                    if !self.is_plain_buffer(object, MAX_BUFFER) || offset < 0 {
                        return Err(refuse(self, "takes a pointer to something other than plain data"));
                    }
                    let buffer = objects.iter().position(|&other| other == object).unwrap_or_else(|| {
                        objects.push(object);
                        objects.len() - 1
                    });
                    ForeignArgument::Pointer { buffer, offset: offset as u64 }
                }
                None if passed.is_signed => {
                    let spare = 64 - u32::from(passed.width);
                    ForeignArgument::Integer {
                        bits: ((bits << spare) as i64 >> spare) as u64,
                        width: passed.width,
                    }
                }
                None => ForeignArgument::Integer { bits, width: passed.width },
            });
        }
        self.lose(&operation);
        let before: Vec<Vec<u8>> =
            objects.iter().map(|&object| self.export_object(object, &operation)).collect::<Flow<_>>()?;
        let mut call = ForeignCall { name, arguments, buffers: before.clone(), result: invocation.result };
        let result = foreign.call(&mut call).map_err(|why| refuse(self, &why))?;
        for ((&object, old), new) in objects.iter().zip(&before).zip(&call.buffers) {
            self.import_object(object, old, new)?;
        }
        match result {
            ForeignResult::Bits(bits) => Ok(Val::new(bits)),
            ForeignResult::Pointer { buffer, offset } => match objects.get(buffer) {
                Some(object) => Ok(object.at(offset as i64).into()),
                None => Err(refuse(self, "returns a pointer of its own")),
            },
            ForeignResult::Text(mut text) => {
                text.push(0);
                // We cannot tell whether the caller owns it, so it may be freed and need not be.
                let (label, size) = (format!("the result of {name}").into(), Val::new(text.len() as u64));
                let pointer = self.argument_object(&label, Path(self.site().0.into()), size, true)?;
                self.write_bytes(pointer, &text)?;
                Ok(pointer)
            }
        }
    }
}
