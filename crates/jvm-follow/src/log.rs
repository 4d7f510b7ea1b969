//! Reads what the runtime's `Log` wrote.

use std::rc::Rc;
use std::sync::Arc;

use num_bigint::BigInt;
use pathcomb_jvm_class::{Damage, Reader};

use crate::{Concrete, Contents, Machine, ObjectId};

/// Only `Optional`s nest, as the items of any other new object are left for later.
const MAX_DEPTH: usize = 200;

/// The first byte of each event.
pub(crate) mod tag {
    pub const INT: u8 = 0;
    pub const LONG: u8 = 1;
    pub const FLOAT: u8 = 2;
    pub const DOUBLE: u8 = 3;
    pub const NULL: u8 = 4;
    /// An object by its number.
    pub const KNOWN: u8 = 5;
    /// An object that gets the next number, with its class and its contents.
    pub const NEW: u8 = 6;
    /// A method's number. Its arguments follow.
    pub const ENTER: u8 = 7;
    /// The index of a call or a checked instruction that has completed.
    pub const PASSED: u8 = 8;
    /// A method's number and the index of a handler. The exception follows.
    pub const CAUGHT: u8 = 9;
    pub const JUMPED: u8 = 10;
    pub const FELL_THROUGH: u8 = 11;
    /// An object and its contents, before or after a call.
    pub const BEFORE: u8 = 12;
    pub const AFTER: u8 = 13;
    /// An exception has ended the run.
    pub const ESCAPED: u8 = 14;
}

pub(crate) struct Log<'l> {
    reader: Reader<'l>,
    objects: Vec<ObjectId>,
    classes: Vec<Arc<str>>,
    /// How many objects enclose the value that is being read.
    depth: usize,
}

impl<'l> Log<'l> {
    pub fn new(bytes: &'l [u8]) -> Log<'l> {
        Log { reader: Reader::new(bytes), objects: Vec::new(), classes: Vec::new(), depth: 0 }
    }

    pub fn position(&self) -> usize {
        self.reader.position()
    }

    /// The object with a number, once the log has reached it.
    pub fn object(&self, number: Option<usize>) -> Option<ObjectId> {
        self.objects.get(number?).copied()
    }

    pub fn peek(&self) -> Option<u8> {
        self.reader.rest().first().copied()
    }

    /// The numbers of the next event, if it has this tag.
    pub fn peek_numbers<const N: usize>(&self, tag: u8) -> Option<[usize; N]> {
        let (mut reader, mut numbers) = (self.reader.clone(), [0; N]);
        (reader.u8() == Ok(tag)).then_some(())?;
        for number in &mut numbers {
            *number = reader.u32().ok()? as usize;
        }
        Some(numbers)
    }

    /// Passes a tag and its numbers.
    pub fn skip(&mut self, numbers: usize) -> Result<(), Damage> {
        self.reader.take(1 + 4 * numbers).map(drop)
    }

    pub fn has_value(&self) -> bool {
        self.peek().is_some_and(|tag| tag <= tag::NEW)
    }

    /// Reads a value. `made` is the object that it is known to be, which has had no number so far.
    pub fn value(&mut self, machine: &mut Machine, made: Option<ObjectId>) -> Result<Concrete, Damage> {
        Ok(match self.reader.u8()? {
            tag::INT => Concrete::Int(self.reader.i32()?),
            tag::LONG => Concrete::Long(self.reader.i64()?),
            tag::FLOAT => Concrete::Float(f32::from_bits(self.reader.u32()?)),
            tag::DOUBLE => Concrete::Double(f64::from_bits(self.reader.u64()?)),
            tag::NULL => Concrete::Null,
            tag::KNOWN => {
                let known = self.objects.get_mut(self.reader.u32()? as usize).ok_or_else(damaged)?;
                *known = made.unwrap_or(*known);
                Concrete::Object(*known)
            }
            tag::NEW => {
                let number = self.reader.u32()? as usize;
                if number == self.classes.len() {
                    self.classes.push(self.reader.text()?.replace('.', "/").into());
                }
                let class = self.classes.get(number).ok_or_else(damaged)?.clone();
                let id = made.unwrap_or_else(|| machine.allocate(class.clone()));
                machine.object_mut(id).class = class;
                self.objects.push(id);
                self.depth += 1;
                (self.depth <= MAX_DEPTH).then(|| self.contents(machine, id)).ok_or_else(damaged)??;
                self.depth -= 1;
                Concrete::Object(id)
            }
            _ => return Err(damaged()),
        })
    }

    /// Takes in the contents that come next under a tag.
    pub fn refresh(&mut self, machine: &mut Machine, tag: u8) -> Result<(), Damage> {
        while self.peek() == Some(tag) {
            self.skip(0)?;
            let id = self.value(machine, None)?.object().ok_or_else(damaged)?;
            self.contents(machine, id)?;
        }
        Ok(())
    }

    fn contents(&mut self, machine: &mut Machine, id: ObjectId) -> Result<(), Damage> {
        let size = usize::try_from(self.reader.i32()?).ok();
        let contents = match self.reader.u8()? {
            0 => Contents::Unknown,
            1 => Contents::Text(self.reader.units()?.into()),
            2 => Contents::Boxed(self.value(machine, None)?),
            3 => {
                let count = self.reader.u32()? as usize;
                Contents::Integer(Rc::new(BigInt::from_signed_bytes_be(self.reader.take(count)?)))
            }
            4 => Contents::Items(Rc::new(self.values(machine)?)),
            5 => Contents::Entries(Rc::new(
                self.values(machine)?.chunks_exact(2).map(|it| (it[0], it[1])).collect(),
            )),
            6 => Contents::Parts(Rc::new(self.values(machine)?)),
            7 => Contents::Head(Rc::new(self.values(machine)?)),
            _ => return Err(damaged()),
        };
        let object = machine.object_mut(id);
        (object.size, object.contents) = (size, contents);
        Ok(())
    }

    fn values(&mut self, machine: &mut Machine) -> Result<Vec<Concrete>, Damage> {
        (0..self.reader.u32()?).map(|_| self.value(machine, None)).collect()
    }
}

fn damaged() -> Damage {
    Damage::new("the log is damaged")
}
