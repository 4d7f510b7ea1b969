//! From the names in a condition to ways through registers and memory.

use pathcomb_c_code::{AbiPassing, CType, CTypeId, Code, Field, Signature};
use pathcomb_c_machine::{Bits, Leaf, Probe, Start};
use pathcomb_model::Seen;
use pathcomb_rules::{Access, suggestion};

use crate::discover::kinds::Kinds;

/// A function's signature, and the code that has its types.
#[derive(Clone, Copy)]
pub struct Interface<'a> {
    pub code: &'a Code,
    pub signature: &'a Signature,
    pub is_variadic: bool,
    /// Whether it is known from a header alone.
    pub is_declared: bool,
}

/// A value that has been reached.
#[derive(Clone)]
pub struct Way<'a> {
    code: &'a Code,
    pub ty: CTypeId,
    start: Start,
    /// The registers that hold the value that the way starts at, from `start` on.
    pieces: &'a [(u32, u8)],
    /// How far into that value it leads.
    within: u64,
    offsets: Vec<i64>,
    /// Of a bit-field: the bits before it in its first byte, and its own.
    bits: Option<(u8, u8)>,
    /// What it leads to instead, as past the end of an array.
    dead_end: Option<Leaf>,
}

const ADDRESS: &[(u32, u8)] = &[(0, 64)];

impl<'a> Interface<'a> {
    /// As a manual page has them: glibc's headers start each with two underscores.
    pub fn parameter_names(self) -> impl Iterator<Item = &'a str> {
        let names = self.signature.parameters.iter().map(|parameter| parameter.name.as_str());
        names.map(move |name| name.strip_prefix("__").filter(|_| self.is_declared).unwrap_or(name))
    }

    pub fn parameter(self, index: usize) -> Way<'a> {
        let count = |passing: &AbiPassing| if let AbiPassing::Pieces(all) = passing { all.len() } else { 1 };
        let parameters = &self.signature.parameters;
        let first = usize::from(self.signature.result_passing == AbiPassing::Memory)
            + parameters[..index].iter().map(|parameter| count(&parameter.passing)).sum::<usize>();
        Way::new(self.code, parameters[index].ty, Start::Argument(first), &parameters[index].passing)
    }

    pub fn named(self, name: &str) -> Option<Way<'a>> {
        Some(self.parameter(self.parameter_names().position(|own| own == name)?))
    }

    pub fn result(self) -> Way<'a> {
        let passing = &self.signature.result_passing;
        let start = if *passing == AbiPassing::Memory { Start::Argument(0) } else { Start::Result(0) };
        Way::new(self.code, self.signature.result, start, passing)
    }
}

impl<'a> Way<'a> {
    fn new(code: &'a Code, ty: CTypeId, start: Start, passing: &'a AbiPassing) -> Way<'a> {
        let (pieces, offsets) = match passing {
            AbiPassing::Pieces(pieces) => (&pieces[..], Vec::new()),
            AbiPassing::Memory => (ADDRESS, vec![0]),
        };
        Way { code, ty, start, pieces, within: 0, offsets, bits: None, dead_end: None }
    }

    /// One that only a library defines has no type. All that rules name of those are pointers, as `stdin` is.
    pub fn global(code: &'a Code, index: usize) -> Way<'a> {
        let global = &code.globals[index];
        let pointer =
            code.types.iter().position(|ty| matches!(ty, CType::Pointer(_))).filter(|_| global.size == 8);
        let ty = global.ty.or(pointer.map(|index| CTypeId(index as u32)));
        let way = Way::new(code, ty.unwrap_or_default(), Start::Global(index), &AbiPassing::Memory);
        Way { dead_end: ty.is_none().then_some(Leaf::Missing), ..way }
    }

    pub fn fixed(code: &'a Code, leaf: Leaf) -> Way<'a> {
        Way {
            dead_end: Some(leaf),
            ..Way::new(code, CTypeId::default(), Start::Nothing, &AbiPassing::Memory)
        }
    }

    pub fn is_result(&self) -> bool {
        matches!(self.start, Start::Result(_))
    }

    /// How many pointers in a row its type is. None for what can be no handle.
    pub fn depth(&self) -> Option<usize> {
        let count = std::iter::successors(self.code.pointee(self.ty), |&ty| self.code.pointee(ty)).count();
        let is_number = matches!(self.code.plain(self.ty), CType::Integer { .. } | CType::Enumeration { .. });
        (count > 0 || is_number).then_some(count)
    }

    /// Whether it points to what could be a handle itself.
    pub fn may_carry(&self) -> bool {
        self.code.pointee(self.ty).is_some_and(|ty| Way { ty, ..self.clone() }.depth().is_some())
    }

    pub fn field_names(&self) -> Vec<String> {
        let record = self.code.pointee(self.ty).unwrap_or(self.ty);
        members(self.code, record).into_iter().map(|field| field.name).collect()
    }

    /// Goes to what a pointer points to.
    pub fn follow(mut self) -> Way<'a> {
        if let Some(ty) = self.code.pointee(self.ty) {
            self.offsets.push(0);
            self.ty = ty;
        }
        self
    }

    fn advance(&mut self, bytes: u64) {
        match self.offsets.last_mut() {
            Some(offset) => *offset = offset.wrapping_add_unsigned(bytes),
            None => self.within += bytes,
        }
    }

    /// The error says what the type lacks.
    pub fn step(self, access: &Access) -> Result<Way<'a>, String> {
        let (code, names, is_pointer) = (self.code, self.field_names(), self.code.pointee(self.ty).is_some());
        let mut way = self.follow();
        match (access, code.plain(way.ty)) {
            (Access::Field(name), _) => {
                let Some(field) = members(code, way.ty).into_iter().find(|field| field.name == *name) else {
                    return Err(format!(
                        "`{}` has no field `{name}`{}",
                        code.type_name(way.ty),
                        suggestion(name, names)
                    ));
                };
                way.advance(field.bit_offset / 8);
                way.ty = field.ty;
                way.bits = field.bit_width.map(|width| ((field.bit_offset % 8) as u8, width));
            }
            (&Access::Index(index), _) if is_pointer => {
                let index = u64::try_from(index).map_err(|_| "a pointer has no end to count from")?;
                way.advance(index.saturating_mul(code.size_of(way.ty)).min(u32::MAX.into()));
            }
            (&Access::Index(index), &CType::Array { item, count }) => {
                let index = if index < 0 {
                    count.and_then(|it| it.checked_add_signed(index))
                } else {
                    Some(index as u64)
                };
                match index.filter(|&index| index < count.unwrap_or(u32::MAX.into())) {
                    Some(index) => way.advance(index.saturating_mul(code.size_of(item))),
                    None => way.dead_end = Some(Leaf::Fixed(Seen::Null)),
                }
                way.ty = item;
            }
            (Access::Index(_), _) => return Err(format!("`{}` has no items", code.type_name(way.ty))),
        }
        Ok(way)
    }

    pub fn handle(&self, is_early: bool) -> Probe {
        let probe = self.probe(is_early);
        if probe.leaf == Leaf::String { Probe { leaf: Leaf::Pointer, ..probe } } else { probe }
    }

    pub fn probe(&self, is_early: bool) -> Probe {
        let fixed = |leaf| Probe { start: Start::Nothing, offsets: Vec::new(), leaf, is_early };
        let code = self.code;
        let piece = self.pieces.iter().rposition(|&(offset, _)| u64::from(offset) <= self.within);
        let piece = match (&self.dead_end, piece) {
            (Some(leaf), _) => return fixed(leaf.clone()),
            (None, None) => return fixed(Leaf::Fixed(Seen::Null)),
            (None, Some(piece)) => piece,
        };
        let start = match self.start {
            Start::Argument(first) => Start::Argument(first + piece),
            Start::Result(first) => Start::Result(first + piece),
            other => other,
        };
        let is_in_memory = !self.offsets.is_empty();
        let skipped =
            if is_in_memory { 0 } else { 8 * (self.within - u64::from(self.pieces[piece].0)) as u8 };
        let is_text = |item: CTypeId| code.is_character(item) && code.is_byte(item);
        let leaf = match *code.plain(self.ty) {
            CType::Integer { width, sign, .. } | CType::Enumeration { width, sign, .. } => {
                let (shift, width) = self.bits.unwrap_or((0, width));
                Leaf::Integer(Bits { shift: skipped + shift, width, sign })
            }
            CType::Float { kind, .. } if skipped == 0 => Leaf::Float(kind),
            CType::Pointer(target) if is_text(target) => Leaf::String,
            CType::Pointer(_) => Leaf::Pointer,
            CType::Array { item, count } if is_text(item) && is_in_memory => {
                Leaf::Characters(count.unwrap_or(u64::MAX))
            }
            CType::Array { item, count: Some(count) } if !is_text(item) => Leaf::array(count),
            CType::Record { .. } => Leaf::Fixed(Seen::Object(code.type_name(self.ty), Vec::new())),
            _ => Leaf::Missing,
        };
        Probe { start, offsets: self.offsets.clone(), leaf, is_early }
    }
}

/// The fields of a struct, with those of its anonymous members in their place.
pub fn members(code: &Code, record: CTypeId) -> Vec<Field> {
    let own = |field: &Field| match field.name.is_empty() {
        false => vec![field.clone()],
        true => (members(code, field.ty).into_iter())
            .map(|inner| Field { bit_offset: field.bit_offset + inner.bit_offset, ..inner })
            .collect(),
    };
    code.fields(record).iter().flat_map(own).collect()
}
