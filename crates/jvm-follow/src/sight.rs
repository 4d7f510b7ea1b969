//! Values as the runtime's `Look` writes them.

use num_bigint::BigInt;
use pathcomb_jvm_class::{Damage, Member, Primitive, Reader};
use pathcomb_model::{Seen, SeenItems, SeenText};
use pathcomb_term::Term;

use crate::Concrete;

/// The runtime nests values far less deeply.
const MAX_DEPTH: usize = 32;

/// A value. Its terms are filled in as the log is followed.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    /// The log's number for the object.
    pub(crate) number: Option<usize>,
    pub form: Form,
}

/// Classes are named as in class files.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Null,
    Scalar(Primitive, Concrete, Option<Term>),
    Integer(BigInt, Option<Term>),
    /// A string or a builder, or the name of an enum's member or of a class. Its type is a class.
    Text(SeenText),
    /// A map has its keys and values in turn.
    Items {
        kind: String,
        is_ordered: bool,
        length: usize,
        length_term: Option<Term>,
        items: Vec<Sight>,
    },
    Object(String, Vec<Viewed>),
    Cycle(u32),
    Opaque(String),
    /// What a getter gave instead of a result.
    Thrown(String),
}

/// What a field holds or a getter gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewed {
    pub label: String,
    pub(crate) member: Member,
    /// Whether the log has a call for it.
    pub(crate) is_called: bool,
    pub value: Sight,
}

/// What the last call of a script has left behind.
#[derive(Clone, Debug, PartialEq)]
pub struct Aftermath {
    pub printed: Vec<u16>,
    pub result: Sight,
    pub roots: Vec<Sight>,
    pub statics: Sight,
}

/// Knows what the runtime does not about a class.
pub trait Namer {
    fn name(&self, class: &str) -> String;

    /// Whether its views show all that could tell two instances apart.
    fn is_shown(&self, class: &str) -> bool;
}

pub(crate) fn optional_number(reader: &mut Reader<'_>) -> Result<Option<usize>, Damage> {
    Ok(reader.i32()?.try_into().ok())
}

pub(crate) fn class_name(reader: &mut Reader<'_>) -> Result<String, Damage> {
    Ok(reader.text()?.replace('.', "/"))
}

impl Aftermath {
    pub fn read(reader: &mut Reader<'_>) -> Result<Aftermath, Damage> {
        let (printed, count, result) = (reader.units()?, reader.u32()?, Sight::read(reader)?);
        let roots = (0..count).map(|_| Sight::read(reader)).collect::<Result<_, _>>()?;
        Ok(Aftermath { printed, result, roots, statics: Sight::read(reader)? })
    }
}

impl Sight {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Sight, Damage> {
        Sight::read_at(reader, 0)
    }

    fn read_at(reader: &mut Reader<'_>, depth: usize) -> Result<Sight, Damage> {
        let (tag, number) = (reader.u8()?, optional_number(reader)?);
        let form = match tag {
            _ if depth > MAX_DEPTH => return Err(Damage::new("a value is nested too deeply")),
            0 => Form::Null,
            1 => {
                let primitive = Primitive::from_box(&class_name(reader)?);
                let (primitive, bits) =
                    (primitive.ok_or_else(|| Damage::new("a box is unknown"))?, reader.i64()?);
                let concrete = match primitive {
                    Primitive::Long => Concrete::Long(bits),
                    Primitive::Float => Concrete::Float(f64::from_bits(bits.cast_unsigned()) as f32),
                    Primitive::Double => Concrete::Double(f64::from_bits(bits.cast_unsigned())),
                    _ => Concrete::Int(bits as i32),
                };
                Form::Scalar(primitive, concrete, None)
            }
            2 => {
                let count = reader.u32()? as usize;
                Form::Integer(BigInt::from_signed_bytes_be(reader.take(count)?), None)
            }
            3 => {
                let (ty, units) = (class_name(reader)?, reader.units()?);
                Form::Text(SeenText { ty, units: units.into_iter().map(u32::from).collect(), terms: None })
            }
            4 => {
                let (kind, is_ordered, length) = (reader.text()?, reader.u8()? != 0, reader.u32()? as usize);
                let items = (0..reader.u32()?).map(|_| Sight::read_at(reader, depth + 1));
                Form::Items {
                    kind,
                    is_ordered,
                    length,
                    length_term: None,
                    items: items.collect::<Result<_, _>>()?,
                }
            }
            5 => {
                let class = class_name(reader)?;
                let views = (0..reader.u32()?).map(|_| Viewed::read(reader, depth + 1));
                Form::Object(class, views.collect::<Result<_, _>>()?)
            }
            6 => Form::Cycle(reader.u32()?),
            7 => Form::Opaque(class_name(reader)?),
            8 => Form::Thrown(class_name(reader)?),
            _ => return Err(Damage::new("a value has an unknown tag")),
        };
        Ok(Sight { number, form })
    }

    pub fn seen(&self, namer: &dyn Namer) -> Seen {
        match &self.form {
            Form::Null => Seen::Null,
            Form::Scalar(Primitive::Boolean, concrete, term) => {
                Seen::Bool(concrete.whole() != Some(0), *term)
            }
            Form::Scalar(_, concrete, term) => match concrete.real() {
                Some(number) => Seen::Float(number.to_bits(), *term),
                None => Seen::Int(concrete.whole().unwrap_or(0).into(), *term),
            },
            Form::Integer(number, term) => Seen::Int(number.clone(), *term),
            Form::Text(text) => {
                let ty = if text.ty == "java/lang/String" { String::new() } else { namer.name(&text.ty) };
                Seen::Text(SeenText { ty, ..text.clone() })
            }
            Form::Items { kind, is_ordered, length, length_term, items } => {
                let entry = |pair: &[Sight]| Seen::entry(pair[0].seen(namer), pair[1].seen(namer));
                Seen::Items(SeenItems {
                    ty: kind.clone(),
                    is_ordered: *is_ordered,
                    length: *length,
                    length_term: *length_term,
                    items: match &**kind {
                        "Map" => items.chunks_exact(2).map(entry).collect(),
                        _ => items.iter().map(|item| item.seen(namer)).collect(),
                    },
                })
            }
            Form::Object(class, views) => {
                let shown = views.iter().map(|view| (view.label.clone(), view.value.seen(namer)));
                let rest = (!namer.is_shown(class)).then(|| (String::new(), Seen::Opaque(namer.name(class))));
                Seen::Object(namer.name(class), shown.chain(rest).collect())
            }
            Form::Cycle(levels) => Seen::Cycle(*levels),
            Form::Opaque(class) => Seen::Opaque(namer.name(class)),
            Form::Thrown(class) => Seen::Object(format!("throws {}", namer.name(class)), Vec::new()),
        }
    }
}

impl Viewed {
    fn read(reader: &mut Reader<'_>, depth: usize) -> Result<Viewed, Damage> {
        let view = reader.text()?;
        let [label, class, name, descriptor] = view.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(Damage::new("a view has no member"));
        };
        let (label, member) = (label.to_owned(), Member::new(class, name, descriptor));
        Ok(Viewed { label, member, is_called: reader.u8()? != 0, value: Sight::read_at(reader, depth)? })
    }
}
