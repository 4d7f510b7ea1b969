//! The IR's types, and where their parts lie.

use rustc_hash::FxHashMap;

use super::Typed;
use crate::FloatKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Pointer,
    Integer(u32),
    Float(FloatKind),
    Array(TypeId, u64),
    Vector(TypeId, u64),
    /// Only a struct of the source is `is_struct`: not a union, nor what clang makes up for a value.
    Record {
        fields: Vec<TypeId>,
        is_packed: bool,
        is_struct: bool,
    },
}

/// One scalar in a value.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub offset: u64,
    pub width: u8,
    pub float: Option<FloatKind>,
    pub is_pointer: bool,
}

/// One index of a `getelementptr`.
pub enum Step<'a> {
    Index(&'a Typed, u64),
    /// The bound is the size of an array that pointers must not leave.
    Field {
        offset: u64,
        bound: Option<u32>,
    },
}

#[derive(Debug)]
struct Entry {
    ty: Type,
    size: u64,
    align: u64,
    offsets: Vec<u64>,
    depth: u32,
    /// How many types a walk over all its parts meets.
    weight: u64,
}

#[derive(Debug)]
pub struct Types {
    entries: Vec<Entry>,
    ids: FxHashMap<Type, TypeId>,
    /// It differs between versions of LLVM.
    pub wide_integer_align: u64,
}

const MAX_SIZE: u64 = 1 << 56;
pub const MAX_WIDTH: u32 = 2048;
const MAX_DEPTH: u32 = 200;
const MAX_WEIGHT_IN_REGISTERS: u64 = 160;

impl TypeId {
    pub const VOID: TypeId = TypeId(0);
    pub const POINTER: TypeId = TypeId(1);
    pub const BIT: TypeId = TypeId(2);
    pub const BYTE: TypeId = TypeId(3);
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types { entries: Vec::new(), ids: FxHashMap::default(), wide_integer_align: 8 };
        for ty in [Type::Void, Type::Pointer, Type::Integer(1), Type::Integer(8)] {
            types.intern(ty);
        }
        types
    }
}

impl Types {
    /// None if it is absurdly large or deep.
    pub fn intern(&mut self, ty: Type) -> Option<TypeId> {
        if let Some(&id) = self.ids.get(&ty) {
            return Some(id);
        }
        let entry = self.lay_out(ty).filter(|entry| entry.size < MAX_SIZE && entry.depth < MAX_DEPTH)?;
        let id = TypeId(self.entries.len() as u32);
        self.ids.insert(entry.ty.clone(), id);
        self.entries.push(entry);
        Some(id)
    }

    fn lay_out(&self, ty: Type) -> Option<Entry> {
        let mut entry = Entry { ty: Type::Void, size: 0, align: 1, offsets: Vec::new(), depth: 0, weight: 1 };
        match &ty {
            Type::Void => {}
            Type::Pointer => (entry.size, entry.align) = (8, 8),
            Type::Integer(width) => {
                entry.size = u64::from(width.div_ceil(8));
                entry.align = entry.size.next_power_of_two().min(self.wide_integer_align);
            }
            Type::Float(kind) => {
                entry.size = u64::from(kind.width() / 8);
                entry.align = entry.size.next_power_of_two();
            }
            Type::Vector(item, _) if self.is_wide(*item) => return None,
            Type::Array(item, count) | Type::Vector(item, count) => {
                let item = self.entry(*item);
                entry.size = item.size.checked_mul(*count)?;
                let is_array = matches!(ty, Type::Array(..));
                entry.align = if is_array { item.align } else { entry.size.checked_next_power_of_two()? };
                entry.depth = item.depth + 1;
                entry.weight = item.weight.saturating_mul(*count).saturating_add(1);
            }
            Type::Record { fields, is_packed, .. } => {
                for field in fields.iter().map(|&field| self.entry(field)) {
                    let align = if *is_packed { 1 } else { field.align };
                    let offset = entry.size.checked_next_multiple_of(align)?;
                    entry.offsets.push(offset);
                    entry.size = offset.checked_add(field.size)?;
                    entry.align = entry.align.max(align);
                    entry.depth = entry.depth.max(field.depth + 1);
                    entry.weight = entry.weight.saturating_add(field.weight);
                }
            }
        }
        Some(Entry { ty, size: entry.size.checked_next_multiple_of(entry.align)?, ..entry })
    }

    fn entry(&self, id: TypeId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    pub fn get(&self, id: TypeId) -> &Type {
        &self.entry(id).ty
    }

    pub fn size(&self, id: TypeId) -> u64 {
        self.entry(id).size
    }

    /// Whether it is an integer that takes several registers.
    pub fn is_wide(&self, id: TypeId) -> bool {
        matches!(self.get(id), Type::Integer(129..))
    }

    /// If it fits one register.
    pub fn scalar(&self, id: TypeId) -> Option<Leaf> {
        let (width, float) = match *self.get(id) {
            Type::Pointer => (64, None),
            Type::Integer(width @ 1..=128) => (width as u8, None),
            Type::Float(kind) => (kind.width(), Some(kind)),
            _ => return None,
        };
        Some(Leaf { offset: 0, width, float, is_pointer: id == TypeId::POINTER })
    }

    /// The type and the offset of a field or an item.
    pub fn part(&self, id: TypeId, index: u64) -> Option<(TypeId, u64)> {
        match self.get(id) {
            Type::Array(item, count) | Type::Vector(item, count) if index < *count => {
                Some((*item, self.size(*item) * index))
            }
            Type::Record { fields, .. } => {
                Some((*fields.get(index as usize)?, self.entry(id).offsets[index as usize]))
            }
            _ => None,
        }
    }

    /// Its scalars in order, unless they do not fit a few registers.
    pub fn leaves(&self, id: TypeId) -> Option<Vec<Leaf>> {
        match self.get(id) {
            Type::Void => Some(Vec::new()),
            &Type::Integer(width @ 129..=MAX_WIDTH) => {
                let limb = |start: u32| Leaf {
                    offset: u64::from(start / 8),
                    width: (width - start).min(64) as u8,
                    float: None,
                    is_pointer: false,
                };
                Some((0..width).step_by(64).map(limb).collect())
            }
            Type::Pointer | Type::Integer(_) | Type::Float(_) => Some(vec![self.scalar(id)?]),
            _ if self.entry(id).weight > MAX_WEIGHT_IN_REGISTERS => None,
            _ => {
                let mut leaves = Vec::new();
                for (part, start) in (0..).map_while(|index| self.part(id, index)) {
                    let inner = self.leaves(part)?.into_iter();
                    leaves.extend(inner.map(|leaf| Leaf { offset: start + leaf.offset, ..leaf }));
                }
                Some(leaves)
            }
        }
    }

    /// The type of a nested part, and how many scalars come before it.
    pub fn locate(&self, mut id: TypeId, path: &[u64]) -> Option<(TypeId, usize)> {
        self.leaves(id)?;
        let mut before = 0;
        for &index in path {
            for earlier in 0..index {
                before += self.leaves(self.part(id, earlier)?.0)?.len();
            }
            id = self.part(id, index)?.0;
        }
        Some((id, before))
    }

    /// The steps of a `getelementptr`, and the type that it arrives at.
    pub fn steps<'a>(&self, source: TypeId, indices: &'a [Typed]) -> Option<(Vec<Step<'a>>, TypeId)> {
        let mut steps: Vec<_> =
            indices.iter().take(1).map(|first| Step::Index(first, self.size(source))).collect();
        let mut ty = source;
        for index in indices.iter().skip(1) {
            if let Type::Array(item, _) | Type::Vector(item, _) = *self.get(ty) {
                steps.push(Step::Index(index, self.size(item)));
                ty = item;
            } else {
                let index = u64::try_from(index.bits()?).ok()?;
                let (field, offset) = self.part(ty, index)?;
                steps.push(Step::Field { offset, bound: self.bound(ty, index as usize) });
                ty = field;
            }
        }
        Some((steps, ty))
    }

    fn bound(&self, record: TypeId, index: usize) -> Option<u32> {
        let Type::Record { fields, is_struct: true, .. } = self.get(record) else { return None };
        let Type::Array(_, count) = *self.get(fields[index]) else { return None };
        let may_be_padding =
            |&ty: &TypeId| ty == TypeId::BYTE || matches!(self.get(ty), Type::Array(TypeId::BYTE, _));
        let rest = &fields[index + 1..];
        let is_flexible = count <= 1 && rest.len() <= 1 && rest.iter().all(may_be_padding);
        u32::try_from(self.size(fields[index])).ok().filter(|&size| size > 0 && !is_flexible)
    }

    /// Whether any struct has an array that pointers must not leave.
    pub fn has_bounds(&self) -> bool {
        let mut records = self.entries.iter().zip(0..);
        records
            .any(|(entry, id)| (0..entry.offsets.len()).any(|index| self.bound(TypeId(id), index).is_some()))
    }

    /// The bound of the field of type `array` that starts at this offset in `outer`, if there is one.
    pub fn bound_at(&self, mut outer: TypeId, mut offset: u64, array: TypeId) -> Option<u32> {
        loop {
            let index = match self.get(outer) {
                Type::Array(item, _) => offset.checked_div(self.size(*item))?,
                Type::Record { is_struct: true, .. } => {
                    self.entry(outer).offsets.iter().rposition(|&start| start <= offset)? as u64
                }
                _ => return None,
            };
            let (part, start) = self.part(outer, index)?;
            if part == array && start == offset {
                return self.bound(outer, index as usize);
            }
            (outer, offset) = (part, offset - start);
        }
    }
}
