//! The body of a method.

use std::sync::Arc;

use crate::decode::{Bootstrap, decode};
use crate::{Attribute, Damage, Instruction, Pool, Reader};

/// An entry of the exception table. Its numbers are indices of instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub covers: std::ops::Range<usize>,
    pub target: usize,
    /// None if it catches everything.
    pub class: Option<Arc<str>>,
    pub(crate) class_index: u16,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub instructions: Vec<Instruction>,
    /// The line of each instruction, or zero.
    pub lines: Vec<u32>,
    pub handlers: Vec<Handler>,
    pub attributes: Vec<Attribute>,
    /// Where each instruction starts in `bytes`, and then where the last ends.
    pub(crate) offsets: Vec<usize>,
    pub(crate) bytes: Vec<u8>,
}

/// What is left of the memory and the work, both in bytes, that the code of one class may take. A few bytes of a file
/// can stand for a long descriptor, or for many constants.
pub(crate) struct Allowance(usize);

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance(256 << 20)
    }
}

impl Allowance {
    pub fn spend(&mut self, amount: usize) -> Result<(), Damage> {
        self.0 = self.0.checked_sub(amount).ok_or_else(|| Damage::new("the class is too complex"))?;
        Ok(())
    }
}

fn weight(instruction: &Instruction) -> usize {
    const PER_LETTER: usize = size_of::<crate::JavaType>() / 4;
    // A primitive parameter has a single letter.
    let parameters = match instruction {
        Instruction::Invoke(_, _, signature) => size_of_val(&signature.parameters[..]),
        Instruction::Dynamic(site) => size_of_val(&site.signature.parameters[..]),
        _ => 0,
    };
    size_of::<Instruction>()
        + parameters
        + match instruction {
            Instruction::Invoke(_, member, _)
            | Instruction::Get { field: member, .. }
            | Instruction::Put { field: member, .. } => {
                PER_LETTER * member.descriptor.len() + member.class.len() + member.name.len()
            }
            Instruction::Dynamic(site) => {
                PER_LETTER * site.descriptor.len() + size_of_val(&site.constants[..])
            }
            Instruction::NewArray(ty, _) => PER_LETTER * ty.descriptor().len(),
            _ => 0,
        }
}

impl Code {
    pub(crate) fn read(
        reader: &mut Reader<'_>,
        pool: &Pool,
        bootstraps: &[Bootstrap],
        allowance: &mut Allowance,
    ) -> Result<Code, Damage> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        if !(1..=u16::MAX.into()).contains(&length) {
            return Err(Damage(format!("the code has {length} bytes")));
        }
        let bytes = reader.take(length as usize)?;
        let (mut instructions, mut offsets, mut stream) = (Vec::new(), vec![0], Reader::new(bytes));
        while !stream.rest().is_empty() {
            let instruction = decode(&mut stream, pool, bootstraps)?;
            allowance.spend(weight(&instruction))?;
            instructions.push(instruction);
            offsets.push(stream.position());
        }
        let start_at = |offset| index_in(&offsets[..offsets.len() - 1], offset);
        for target in instructions.iter_mut().flat_map(Instruction::targets_mut) {
            *target = start_at(*target)?;
        }
        let handlers = reader.list(|reader| {
            let covers = start_at(reader.u16()?.into())?..index_in(&offsets, reader.u16()?.into())?;
            let (target, class_index) = (start_at(reader.u16()?.into())?, reader.u16()?);
            let class = (class_index != 0).then(|| pool.class(class_index).cloned()).transpose()?;
            Ok(Handler { covers, target, class, class_index })
        })?;
        allowance.spend(handlers.len() * instructions.len())?;
        let attributes = Attribute::read_all(reader, pool)?;
        let mut lines = vec![0; instructions.len()];
        for table in attributes.iter().filter(|attribute| &*attribute.name == "LineNumberTable") {
            for (offset, line) in Reader::new(&table.bytes).list(|table| Ok((table.u16()?, table.u16()?)))? {
                if let Ok(index) = start_at(offset.into()) {
                    lines[index] = line.into();
                }
            }
        }
        for index in 1..lines.len() {
            if lines[index] == 0 {
                lines[index] = lines[index - 1];
            }
        }
        Ok(Code {
            max_stack,
            max_locals,
            instructions,
            lines,
            handlers,
            attributes,
            offsets,
            bytes: bytes.to_vec(),
        })
    }

    /// The index of the instruction at an offset. The end of the code counts as one.
    pub fn index_at(&self, offset: usize) -> Result<usize, Damage> {
        index_in(&self.offsets, offset)
    }

    pub fn attribute(&self, name: &str) -> Option<Reader<'_>> {
        Attribute::find(&self.attributes, name)
    }

    /// The least line that it has, or zero.
    pub fn first_line(&self) -> u32 {
        self.lines.iter().copied().filter(|&line| line > 0).min().unwrap_or(0)
    }
}

fn index_in(offsets: &[usize], offset: usize) -> Result<usize, Damage> {
    offsets.binary_search(&offset).map_err(|_| Damage(format!("no instruction starts at offset {offset}")))
}
