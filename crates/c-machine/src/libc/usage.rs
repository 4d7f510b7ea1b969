//! What a program does with the library, as far as its code shows. The models spare themselves what it cannot need.

use pathcomb_c_code::{Address, Call, Code, Constant, Operand};

use super::io::{Channel, define_standard_file};
use crate::{Flow, Machine, Val};

const SEEKING: [&str; 11] =
    ["fseek", "fseeko", "ftell", "ftello", "rewind", "fgetpos", "fsetpos", "lseek", "stat", "lstat", "fstat"];
const WIDE_OUTPUT: [&str; 9] =
    ["wprintf", "fwprintf", "vwprintf", "vfwprintf", "fputws", "fputwc", "putwc", "putwchar", "fwide"];

/// It is the same for all runs.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// Whether it may come back to a part of a file, or ask for a size. Files are not read in chunks then.
    pub revisits_files: bool,
    /// The literal names of files that it opens for reading. What it writes to one of those is kept.
    pub read_names: Vec<Vec<u8>>,
    /// Whether the orientation of a stream can matter.
    pub prints_wide: bool,
    /// Whether it is a task for a verifier, to which `abort` is an assumption.
    pub is_verifier_task: bool,
    /// The addresses of `stdin`, `stdout` and `stderr`, where it names them.
    pub standard_files: [Option<Val>; 3],
    pub options: OptionGlobals,
}

/// The addresses of `optarg`, `optind` and `optopt`.
#[derive(Clone, Copy, Default)]
pub(crate) struct OptionGlobals {
    pub argument: Val,
    pub index: Val,
    pub unknown: Val,
}

fn address(code: &Code, operand: Operand) -> Option<Address> {
    match code.constants.get(operand.index()).filter(|_| operand.is_constant())? {
        Constant::Bits(bits) => Some(Address(*bits as u64)),
        _ => None,
    }
}

/// An argument that is a constant string.
fn literal<'c>(code: &'c Code, call: &Call, index: usize) -> Option<&'c [u8]> {
    let address = address(code, call.arguments.get(index)?.value).filter(|address| address.offset() == 0)?;
    let global = code.globals.get(address.object().index().checked_sub(code.global_object(0).index())?)?;
    global.bytes.as_ref().filter(|_| global.is_constant)?.split(|&byte| byte == 0).next()
}

/// Whether a call opens a file, and may read it.
fn opens_for_reading(code: &Code, call: &Call) -> bool {
    let callee = address(code, call.callee).and_then(|address| code.function_at(address));
    match callee.map(|callee| code.function(callee).name.as_str()) {
        Some("fopen" | "freopen") => literal(code, call, 1).is_none_or(|mode| mode.starts_with(b"r")),
        Some("open") => {
            let flags = call.arguments.get(1).and_then(|flags| address(code, flags.value));
            flags.is_none_or(|flags| flags.0 as i32 & libc::O_ACCMODE != libc::O_WRONLY)
        }
        _ => false,
    }
}

impl Usage {
    fn of(code: &Code) -> Usage {
        let names = || code.functions.iter().map(|function| crate::sources::plain_name(&function.name));
        let bodies = code.functions.iter().filter_map(|function| function.body.as_ref());
        let readers: Vec<&Call> =
            bodies.flat_map(|body| &body.calls).filter(|call| opens_for_reading(code, call)).collect();
        Usage {
            revisits_files: readers.len() > 1 || names().any(|name| SEEKING.contains(&name)),
            read_names: readers.iter().filter_map(|call| Some(literal(code, call, 0)?.to_vec())).collect(),
            prints_wide: names().any(|name| WIDE_OUTPUT.contains(&name)),
            is_verifier_task: names().any(|name| name.starts_with("__VERIFIER_") || name == "reach_error"),
            ..Usage::default()
        }
    }
}

impl Machine {
    /// Defines the globals of libc that the program names, such as `stdin`.
    pub(crate) fn define_library_globals(&mut self) {
        self.usage = Usage::of(&self.code);
        // It fails only if the program alone has too many objects, and so every run does too.
        let _ = self.define_globals();
    }

    fn define_globals(&mut self) -> Flow<()> {
        for (name, number) in ["stdin", "stdout", "stderr"].into_iter().zip(0..) {
            let file = define_standard_file(self, Channel(number))?;
            self.usage.standard_files[number as usize] = self.named_global(name, &file.bits.to_le_bytes());
        }
        self.named_global("opterr", &1u32.to_le_bytes());
        self.usage.options = OptionGlobals {
            argument: self.library_global("optarg", &[0; 8])?,
            index: self.library_global("optind", &1u32.to_le_bytes())?,
            unknown: self.library_global("optopt", &u32::from(b'?').to_le_bytes())?,
        };
        Ok(())
    }

    /// Its address, if the program names it. It starts with these bytes, unless the program defines it.
    fn named_global(&mut self, name: &str, bytes: &[u8]) -> Option<Val> {
        let index = self.code.globals.iter().position(|global| global.name == name)?;
        let id = self.code.global_object(index);
        if self.code.globals[index].bytes.is_none() {
            self.memory.define(id, bytes);
        }
        Some(id.start().into())
    }

    fn library_global(&mut self, name: &str, bytes: &[u8]) -> Flow<Val> {
        if let Some(global) = self.named_global(name, bytes) {
            return Ok(global);
        }
        let global = self.scratch(name, bytes.len() as u64)?;
        self.memory.define(Address(global.bits).object(), bytes);
        Ok(global)
    }
}
