//! The constant pool.

use std::sync::Arc;

use crate::{Damage, Dispatch, Handle, JavaType, Literal, Member, Reader};

#[derive(Clone, Debug)]
enum Entry {
    /// Index zero, the second half of a wide number, a module or a package.
    Unused,
    Text(Arc<str>, Arc<[u16]>),
    Number(Literal),
    Class(u16),
    String(u16),
    Member(u16, u16),
    NameAndType(u16, u16),
    Handle(u8, u16),
    MethodType(u16),
    /// The index of a bootstrap method, and a name and type.
    Dynamic(u16, u16),
}

#[derive(Clone, Debug)]
pub struct Pool {
    entries: Vec<Entry>,
    /// The entries as the file has them.
    pub(crate) raw: Vec<u8>,
}

impl Pool {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Pool, Damage> {
        let (count, start) = (usize::from(reader.u16()?), reader.position());
        let mut entries = vec![Entry::Unused];
        while entries.len() < count {
            let tag = reader.u8()?;
            entries.push(match tag {
                1 => {
                    let length = reader.u16()?;
                    let units = decode_text(reader.take(length.into())?)?;
                    Entry::Text(String::from_utf16_lossy(&units).into(), units.into())
                }
                3 => Entry::Number(Literal::Int(reader.i32()?)),
                4 => Entry::Number(Literal::Float(f32::from_bits(reader.u32()?))),
                5 => Entry::Number(Literal::Long(reader.i64()?)),
                6 => Entry::Number(Literal::Double(f64::from_bits(reader.u64()?))),
                7 => Entry::Class(reader.u16()?),
                8 => Entry::String(reader.u16()?),
                9..=11 => Entry::Member(reader.u16()?, reader.u16()?),
                12 => Entry::NameAndType(reader.u16()?, reader.u16()?),
                15 => Entry::Handle(reader.u8()?, reader.u16()?),
                16 => Entry::MethodType(reader.u16()?),
                17 | 18 => Entry::Dynamic(reader.u16()?, reader.u16()?),
                19 | 20 => reader.u16().map(|_| Entry::Unused)?,
                _ => return Err(Damage(format!("constant {} has the unknown tag {tag}", entries.len()))),
            });
            if matches!(tag, 5 | 6) {
                entries.push(Entry::Unused);
            }
        }
        Ok(Pool { entries, raw: reader.since(start).to_vec() })
    }

    /// One more than the last index.
    pub(crate) fn count(&self) -> usize {
        self.entries.len()
    }

    fn entry(&self, index: u16) -> &Entry {
        self.entries.get(usize::from(index)).unwrap_or(&Entry::Unused)
    }

    /// A `Utf8` entry.
    pub fn text(&self, index: u16) -> Result<&Arc<str>, Damage> {
        match self.entry(index) {
            Entry::Text(text, _) => Ok(text),
            _ => Err(misfit(index, "a text")),
        }
    }

    /// The name in a `Class` entry. That of an array is its descriptor.
    pub fn class(&self, index: u16) -> Result<&Arc<str>, Damage> {
        match self.entry(index) {
            Entry::Class(name) => self.text(*name),
            _ => Err(misfit(index, "a class")),
        }
    }

    /// The names in all `Class` entries.
    pub fn classes(&self) -> impl Iterator<Item = &Arc<str>> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Class(name) => self.text(*name).ok(),
            _ => None,
        })
    }

    pub fn name_and_type(&self, index: u16) -> Result<(Arc<str>, Arc<str>), Damage> {
        match self.entry(index) {
            Entry::NameAndType(name, ty) => Ok((self.text(*name)?.clone(), self.text(*ty)?.clone())),
            _ => Err(misfit(index, "a name and type")),
        }
    }

    pub fn member(&self, index: u16) -> Result<Member, Damage> {
        let Entry::Member(class, rest) = self.entry(index) else { return Err(misfit(index, "a member")) };
        let (name, descriptor) = self.name_and_type(*rest)?;
        Ok(Member { class: self.class(*class)?.clone(), name, descriptor })
    }

    pub fn literal(&self, index: u16) -> Result<Literal, Damage> {
        Ok(match self.entry(index) {
            Entry::Number(number) => number.clone(),
            Entry::String(text) => match self.entry(*text) {
                Entry::Text(_, units) => Literal::Text(units.clone()),
                _ => return Err(misfit(*text, "a text")),
            },
            Entry::Class(name) => Literal::Class(self.text(*name)?.clone()),
            Entry::MethodType(descriptor) => Literal::MethodType(self.text(*descriptor)?.clone()),
            Entry::Handle(kind, member) => {
                let dispatch = match kind {
                    5 | 9 => Some(Dispatch::Virtual),
                    6 => Some(Dispatch::Static),
                    7 | 8 => Some(Dispatch::Special),
                    _ => None,
                };
                Literal::Handle(Handle { dispatch, member: self.member(*member)? })
            }
            Entry::Dynamic(_, rest) => {
                Literal::Computed(JavaType::parse(&self.name_and_type(*rest)?.1)?.kind())
            }
            _ => return Err(misfit(index, "a loadable value")),
        })
    }

    /// The kind of a method handle, and the index of its member.
    pub(crate) fn handle(&self, index: u16) -> Option<(u8, u16)> {
        match self.entry(index) {
            Entry::Handle(kind, member) => Some((*kind, *member)),
            _ => None,
        }
    }

    /// The index of a call site's bootstrap method, and that of its name and type.
    pub(crate) fn dynamic(&self, index: u16) -> Result<(u16, u16), Damage> {
        match self.entry(index) {
            Entry::Dynamic(bootstrap, rest) => Ok((*bootstrap, *rest)),
            _ => Err(misfit(index, "a call site")),
        }
    }
}

fn misfit(index: u16, expected: &str) -> Damage {
    Damage(format!("constant {index} is not {expected}"))
}

/// Modified UTF-8 spells each UTF-16 code unit by itself.
fn decode_text(bytes: &[u8]) -> Result<Vec<u16>, Damage> {
    let mut units = Vec::with_capacity(bytes.len());
    let mut reader = Reader::new(bytes);
    while !reader.rest().is_empty() {
        let (bits, following) = match reader.u8()? {
            first @ 0..0x80 => (first, 0),
            first @ 0xc0..0xe0 => (first & 0x1f, 1),
            first @ 0xe0..0xf0 => (first & 0x0f, 2),
            _ => return Err(Damage::new("a text is not in modified UTF-8")),
        };
        let rest = reader.take(following)?.iter();
        units.push(rest.fold(u16::from(bits), |unit, byte| unit << 6 | u16::from(byte & 0x3f)));
    }
    Ok(units)
}

pub(crate) fn encode_text(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for unit in units {
        let low = 0x80 | (unit & 0x3f) as u8;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, low]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, 0x80 | (unit >> 6 & 0x3f) as u8, low]),
        }
    }
    bytes
}
