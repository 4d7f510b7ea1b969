//! What a test could see of a value.

use std::sync::Arc;

use pathcomb_jvm_class::{Damage, JavaType, Primitive, Reader};
use pathcomb_jvm_script::{Scalar, Variable};

use super::protocol::{class_name, many};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Seen {
    /// Nothing about it is steady.
    #[default]
    Unknown,
    Null,
    /// All that is steady is that it is not null.
    Present,
    /// With the bits of a `long` or a `double`.
    Scalar(Primitive, i64),
    Text {
        length: usize,
        start: Vec<u16>,
    },
    Enum {
        class: Arc<str>,
        name: String,
    },
    Class(JavaType),
    /// The very object that a statement of the script gave.
    Same(Variable),
    /// Of many items only the first few are here.
    Items {
        kind: Container,
        length: usize,
        items: Vec<Seen>,
    },
    /// Its entries are all here, or none are.
    Map {
        size: usize,
        entries: Vec<(Seen, Seen)>,
    },
    /// With a value for each of its class's views, unless it lies too deep.
    Object {
        class: Arc<str>,
        views: Vec<Seen>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Container {
    /// With the array's own type.
    Array(JavaType),
    List,
    Set,
    /// Any other collection.
    Bag,
}

impl Seen {
    /// As the runtime's `Describer` writes it.
    pub fn read(reader: &mut Reader<'_>) -> Result<Seen, Damage> {
        Ok(match reader.u8()? {
            0 => Seen::Unknown,
            1 => Seen::Null,
            2 => Seen::Present,
            3 => {
                let primitive = Primitive::from_box(&class_name(reader)?);
                Seen::Scalar(primitive.ok_or_else(|| Damage::new("a box is unknown"))?, reader.i64()?)
            }
            4 => Seen::Text { length: reader.u32()? as usize, start: reader.units()? },
            5 => Seen::Enum { class: class_name(reader)?.into(), name: reader.text()? },
            6 => match class_name(reader)?.as_str() {
                "void" => Seen::Present,
                name => Seen::Class(type_named(name)),
            },
            7 => Seen::Same(Variable(reader.u32()? as usize)),
            8 => Seen::read_items(Container::Array(type_named(&class_name(reader)?)), reader)?,
            9 => Seen::read_items(Container::List, reader)?,
            10 => Seen::read_items(Container::Set, reader)?,
            11 => Seen::read_items(Container::Bag, reader)?,
            12 => {
                let (size, items) = (reader.u32()? as usize, many(reader, Seen::read)?);
                let entries = items.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone()));
                Seen::Map { size, entries: unordered(entries.collect(), size, |entry| &entry.0) }
            }
            _ => Seen::Object { class: class_name(reader)?.into(), views: many(reader, Seen::read)? },
        })
    }

    fn read_items(kind: Container, reader: &mut Reader<'_>) -> Result<Seen, Damage> {
        let (length, items) = (reader.u32()? as usize, many(reader, Seen::read)?);
        let items = if kind == Container::Set { unordered(items, length, |item| item) } else { items };
        Ok(Seen::Items { kind, length, items })
    }

    pub fn scalar(&self) -> Option<Scalar> {
        let Seen::Scalar(primitive, bits) = *self else { return None };
        let number = f64::from_bits(bits.cast_unsigned());
        Some(match primitive {
            Primitive::Float => Scalar::Float(number as f32),
            Primitive::Double => Scalar::Double(number),
            _ => Scalar::Whole(primitive, bits),
        })
    }

    /// What two replays have in common.
    pub fn agree(&self, other: &Seen) -> Seen {
        let each = |own: &[Seen], others: &[Seen]| {
            own.iter().zip(others).map(|(it, other)| it.agree(other)).collect()
        };
        match (self, other) {
            _ if self == other => self.clone(),
            (Seen::Unknown | Seen::Null, _) | (_, Seen::Unknown | Seen::Null) => Seen::Unknown,
            (
                Seen::Items { kind, length, items },
                Seen::Items { kind: its_kind, length: its_length, items: others },
            ) if (kind, length) == (its_kind, its_length) => {
                Seen::Items { kind: kind.clone(), length: *length, items: each(items, others) }
            }
            (Seen::Map { size, entries }, Seen::Map { size: its_size, entries: others })
                if size == its_size =>
            {
                let pairs = entries.iter().zip(others).filter(|(own, other)| own.0 == other.0);
                let entries = pairs.map(|(own, other)| (own.0.clone(), own.1.agree(&other.1))).collect();
                Seen::Map { size: *size, entries }
            }
            (Seen::Object { class, views }, Seen::Object { class: its_class, views: others })
                if class == its_class =>
            {
                Seen::Object { class: class.clone(), views: each(views, others) }
            }
            _ => Seen::Present,
        }
    }

    /// The part of it that differs from an earlier state.
    pub fn since(&self, before: &Seen) -> Seen {
        match (self, before) {
            _ if self == before => Seen::Unknown,
            (Seen::Object { class, views }, Seen::Object { class: old_class, views: old })
                if class == old_class =>
            {
                let views: Vec<Seen> = views.iter().zip(old).map(|(now, before)| now.since(before)).collect();
                let is_changed = views.iter().any(|view| *view != Seen::Unknown);
                if is_changed { Seen::Object { class: class.clone(), views } } else { Seen::Unknown }
            }
            (Seen::Present, _) if *before != Seen::Null => Seen::Unknown,
            _ => self.clone(),
        }
    }
}

/// Items whose order means nothing get one that does not depend on hashes. A sample of them would.
fn unordered<T>(mut items: Vec<T>, length: usize, key: impl Fn(&T) -> &Seen) -> Vec<T> {
    items.truncate(if items.len() == length { length } else { 0 });
    items.sort_by_cached_key(|item| match key(item) {
        Seen::Scalar(_, bits) => (*bits, Vec::new()),
        Seen::Text { start, .. } => (0, start.clone()),
        other => (0, format!("{other:?}").encode_utf16().collect()),
    });
    items
}

/// From what `Class.getName` gives.
pub fn type_named(name: &str) -> JavaType {
    let primitive = Primitive::ALL.into_iter().find(|it| it.keyword() == name).map(JavaType::Primitive);
    let array = || JavaType::parse(name).ok().filter(|_| name.starts_with('['));
    primitive.or_else(array).unwrap_or_else(|| JavaType::class(name))
}
