//! The types of the source, from the debug information.

use pathcomb_theory::word::Sign;

use crate::{Code, FloatKind};

pub(crate) const MAX_FIELDS: u64 = 1_000_000;
const MAX_DEPTH: u32 = 500;

/// An index into [`Code::types`]. A type that several units define alike has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CTypeId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CType {
    Void,
    /// The name is as in the source, such as `unsigned long`.
    Integer {
        name: String,
        width: u8,
        sign: Sign,
        kind: IntegerKind,
    },
    Float {
        name: String,
        kind: FloatKind,
    },
    Pointer(CTypeId),
    /// A flexible array has no count.
    Array {
        item: CTypeId,
        count: Option<u64>,
    },
    /// The tag is empty if there is none. A type that is only declared has no fields and no size.
    Record {
        tag: String,
        is_union: bool,
        size: u64,
        fields: Option<Vec<Field>>,
        file: Option<u32>,
    },
    Enumeration {
        tag: String,
        width: u8,
        sign: Sign,
        members: Vec<(String, i128)>,
    },
    Function {
        result: CTypeId,
        parameters: Vec<CTypeId>,
        is_variadic: bool,
    },
    /// The file is the user's that declares it, and none for a system header.
    Typedef {
        name: String,
        inner: CTypeId,
        file: Option<u32>,
    },
    Const(CTypeId),
    /// Such as a complex number or a vector.
    Other {
        name: String,
        size: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerKind {
    Number,
    /// Plain `char`. The signed and the unsigned one are numbers.
    Character,
    Bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: CTypeId,
    pub bit_offset: u64,
    /// Only a bit-field has one.
    pub bit_width: Option<u8>,
}

impl Code {
    /// Every program has it among its types.
    pub fn byte() -> CType {
        CType::Integer {
            name: "unsigned char".to_owned(),
            width: 8,
            sign: Sign::Unsigned,
            kind: IntegerKind::Number,
        }
    }

    pub fn ty(&self, id: CTypeId) -> &CType {
        &self.types[id.0 as usize]
    }

    /// The first type that is too large to walk, as the analyses do.
    pub(crate) fn overgrown_type(&self) -> Option<&CType> {
        let mut weights = vec![None; self.types.len()];
        let mut all = self.types.iter().zip(0..);
        all.find(|&(_, id)| self.weight(CTypeId(id), &mut weights, 0) > MAX_FIELDS).map(|(ty, _)| ty)
    }

    /// How many fields a type has at all its levels. An array counts as one item.
    fn weight(&self, id: CTypeId, known: &mut [Option<u64>], depth: u32) -> u64 {
        let mut inner =
            |id: CTypeId| known[id.0 as usize].unwrap_or_else(|| self.weight(id, known, depth + 1));
        let weight = match self.ty(id) {
            _ if depth > MAX_DEPTH => MAX_FIELDS + 1,
            CType::Record { fields: Some(fields), .. } => {
                fields.iter().fold(1, |sum, field| if sum > MAX_FIELDS { sum } else { sum + inner(field.ty) })
            }
            CType::Array { item: id, .. } | CType::Typedef { inner: id, .. } | CType::Const(id) => inner(*id),
            _ => 1,
        };
        *known[id.0 as usize].insert(weight)
    }

    /// The type under any typedefs and qualifiers.
    pub fn bare(&self, mut id: CTypeId) -> CTypeId {
        while let CType::Typedef { inner, .. } | CType::Const(inner) = self.ty(id) {
            id = *inner;
        }
        id
    }

    /// In bytes. Zero for a type that has no size.
    pub fn size_of(&self, id: CTypeId) -> u64 {
        match self.ty(id) {
            CType::Void | CType::Function { .. } => 0,
            CType::Integer { width, .. } | CType::Enumeration { width, .. } => u64::from(*width).div_ceil(8),
            CType::Float { kind, .. } => u64::from(kind.width() / 8).next_power_of_two(),
            CType::Pointer(_) => 8,
            CType::Array { item, count } => self.size_of(*item).saturating_mul(count.unwrap_or(0)),
            CType::Record { size, .. } | CType::Other { size, .. } => *size,
            CType::Typedef { inner, .. } | CType::Const(inner) => self.size_of(*inner),
        }
    }
}
