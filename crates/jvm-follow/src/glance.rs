//! What the runtime's `Watcher` records before or after a call, for one rule.

use pathcomb_jvm_class::{Damage, Member, Reader};

use crate::sight::{Sight, class_name, optional_number};

#[derive(Clone, Debug, PartialEq)]
pub struct Glance {
    pub is_after: bool,
    /// How long the log was.
    pub(crate) position: Option<usize>,
    pub method: String,
    /// The same before and after one call.
    pub serial: u32,
    pub rule: u32,
    pub object: u32,
    pub is_given: bool,
    /// None if the script made the call.
    pub call_place: Option<usize>,
    /// That of the last return from a method with a watched name.
    pub return_place: Option<usize>,
    /// The last statement of the file that had started by that return.
    pub return_statement: Option<usize>,
    /// The same by now.
    pub statement: Option<usize>,
    /// How many of the case's calls had returned.
    pub call: u32,
    /// How many points the run had covered.
    pub covered: usize,
    pub readings: Vec<Option<Read>>,
    /// How many steps came before it. It is filled in as the log is followed.
    pub step: usize,
}

/// A value, and the way to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub(crate) root: i32,
    /// Each with the log's number for the object that it starts from.
    pub(crate) steps: Vec<(Option<usize>, Hop)>,
    pub value: Sight,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hop {
    Field(String),
    Static(Member),
    Item(usize),
    /// That of this text or container.
    Length(Sight),
}

impl Read {
    /// The roots that are no argument.
    pub const RECEIVER: i32 = -1;
    pub const RESULT: i32 = -2;
    pub const MISSING: i32 = -3;

    fn parse(reader: &mut Reader<'_>) -> Result<Option<Read>, Damage> {
        if reader.u8()? == 0 {
            return Ok(None);
        }
        let (root, mut steps) = (reader.i32()?, Vec::new());
        loop {
            let kind = reader.u8()?;
            if kind == 0 {
                return Ok(Some(Read { root, steps, value: Sight::read(reader)? }));
            }
            let owner = optional_number(reader)?;
            let hop = match kind {
                1 => Hop::Field(class_name(reader).and_then(|_| reader.text())?),
                2 => Hop::Static(Member::new(&class_name(reader)?, &reader.text()?, "")),
                3 => Hop::Item(reader.u32()? as usize),
                _ => Hop::Length(Sight::read(reader)?),
            };
            steps.push((owner, hop));
        }
    }
}

impl Glance {
    pub fn read_all(bytes: &[u8]) -> Result<Vec<Glance>, Damage> {
        let (reader, mut glances) = (&mut Reader::new(bytes), Vec::new());
        while !reader.rest().is_empty() {
            glances.push(Glance {
                is_after: reader.u8()? != 0,
                position: optional_number(reader)?,
                method: reader.text()?,
                serial: reader.u32()?,
                rule: reader.u32()?,
                object: reader.u32()?,
                is_given: reader.u8()? != 0,
                call_place: optional_number(reader)?,
                return_place: optional_number(reader)?,
                return_statement: optional_number(reader)?,
                statement: optional_number(reader)?,
                call: reader.u32()?,
                covered: reader.u32()? as usize,
                readings: (0..reader.u32()?).map(|_| Read::parse(reader)).collect::<Result<_, _>>()?,
                step: 0,
            });
        }
        Ok(glances)
    }
}
