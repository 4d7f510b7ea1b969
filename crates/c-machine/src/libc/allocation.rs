//! `malloc` and its kin, and the functions that move bytes without looking at them.

use pathcomb_c_code::Overflow;
use pathcomb_theory::word::Arithmetic;

use super::Model;
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "malloc" | "valloc" => |machine, call| allocate(machine, call, 0),
        "aligned_alloc" | "memalign" => |machine, call| allocate(machine, call, 1),
        "calloc" => calloc,
        "posix_memalign" => posix_memalign,
        "realloc" => |machine, call| {
            let (pointer, size) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
            let moved = machine.reallocate(pointer, size)?;
            or_null(machine, moved)
        },
        "reallocarray" => |machine, call| {
            let (pointer, size) = (machine.argument(call, 0)?, product(machine, call, 1)?);
            let moved = machine.reallocate(pointer, size)?;
            or_null(machine, moved)
        },
        "free" => |machine, call| {
            let pointer = machine.argument(call, 0)?;
            machine.free(pointer).map(|()| Val::ZERO)
        },
        "memcpy" | "memmove" | "llvm.memcpy" | "llvm.memmove" | "llvm.memcpy.inline" => |machine, call| {
            let (to, from, size) =
                (machine.argument(call, 0)?, machine.argument(call, 1)?, machine.size_argument(call, 2)?);
            machine.copy(to, from, size).map(|()| to)
        },
        "memset" | "llvm.memset" | "llvm.memset.inline" => |machine, call| {
            let (to, byte, size) =
                (machine.argument(call, 0)?, machine.argument(call, 1)?, machine.size_argument(call, 2)?);
            machine.fill(to, byte, size, 1).map(|()| to)
        },
        _ => return None,
    })
}

impl Machine {
    /// An argument of type `size_t`, which a call without a prototype may give as an `int`.
    pub(crate) fn size_argument(&mut self, call: &Invocation<'_>, index: usize) -> Flow<Val> {
        let (value, width) = (self.argument(call, index)?, call.arguments[index].width);
        Ok(if width < 64 { self.resize(value, width, 64, Sign::Unsigned) } else { value })
    }

    /// The address of `errno`.
    pub(crate) fn errno(&mut self) -> Flow<Val> {
        self.scratch("errno", 4)
    }

    pub(crate) fn set_errno(&mut self, number: i32) -> Flow<()> {
        let errno = self.errno()?;
        self.store(errno, 4, Val::signed(number.into()))
    }
}

/// The block, or null with `errno` set.
pub(super) fn or_null(machine: &mut Machine, block: Option<Val>) -> Flow<Val> {
    block.map_or_else(|| machine.set_errno(::libc::ENOMEM).map(|()| Val::ZERO), Ok)
}

fn allocate(machine: &mut Machine, call: &Invocation<'_>, size_at: usize) -> Flow<Val> {
    let size = machine.size_argument(call, size_at)?;
    let block = machine.allocate(size, false)?;
    or_null(machine, block)
}

/// The product of two neighbouring arguments, or the greatest size if that does not fit.
pub(super) fn product(machine: &mut Machine, call: &Invocation<'_>, first: usize) -> Flow<Val> {
    let (count, size) = (machine.size_argument(call, first)?, machine.size_argument(call, first + 1)?);
    let overflows = machine.overflows(Arithmetic::Mul, 64, Sign::Unsigned, count, size)?;
    if machine.is_nonzero(overflows, 1) {
        return Ok(Val::new(u64::MAX));
    }
    machine.integer(Arithmetic::Mul, 64, Overflow::Fails(Sign::Unsigned), count, size)
}

fn calloc(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let size = product(machine, call, 0)?;
    let block = machine.allocate(size, true)?;
    or_null(machine, block)
}

fn posix_memalign(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (result, size) = (machine.argument(call, 0)?, machine.size_argument(call, 2)?);
    match machine.allocate(size, false)? {
        Some(block) => machine.store(result, 8, block).map(|()| Val::ZERO),
        None => Ok(Val::signed(::libc::ENOMEM.into())),
    }
}
