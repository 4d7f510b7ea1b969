//! Questions about the types of the source.

use pathcomb_c_code::{CType, CTypeId, Code, Field, FunctionId, IntegerKind, SourceParameter};
use pathcomb_term::Domain;
use pathcomb_theory::word::Sign;

pub trait Kinds {
    /// The type under its typedefs and qualifiers.
    fn plain(&self, ty: CTypeId) -> &CType;
    fn pointee(&self, ty: CTypeId) -> Option<CTypeId>;
    /// The struct or union that a type is, without its typedefs.
    fn record(&self, ty: CTypeId) -> Option<CTypeId>;
    /// The one that it points to.
    fn pointed_record(&self, ty: CTypeId) -> Option<CTypeId>;
    /// Empty for anything but a struct or union that is defined.
    fn fields(&self, ty: CTypeId) -> &[Field];
    fn parameters(&self, function: FunctionId) -> &[SourceParameter];
    fn is_const(&self, ty: CTypeId) -> bool;
    fn has_typedef(&self, ty: CTypeId, test: &dyn Fn(&str) -> bool) -> bool;
    /// Whether strings are made of it.
    fn is_character(&self, ty: CTypeId) -> bool;
    /// Also `void`.
    fn is_byte(&self, ty: CTypeId) -> bool;
    /// An integer that is no character and no truth value.
    fn is_number(&self, ty: CTypeId) -> bool;
    fn is_truth(&self, ty: CTypeId) -> bool;
    fn is_file(&self, ty: CTypeId) -> bool;
    fn holds_pointers(&self, ty: CTypeId) -> bool;
    /// The innermost struct and the index of its field at an offset in a struct.
    fn field_at(&self, record: CTypeId, offset: u64) -> Option<(CTypeId, usize)>;
    /// As the user would write it, as far as messages need that.
    fn type_name(&self, ty: CTypeId) -> String;
}

impl Kinds for Code {
    fn plain(&self, ty: CTypeId) -> &CType {
        self.ty(self.bare(ty))
    }

    fn pointee(&self, ty: CTypeId) -> Option<CTypeId> {
        if let CType::Pointer(target) = self.plain(ty) { Some(*target) } else { None }
    }

    fn record(&self, ty: CTypeId) -> Option<CTypeId> {
        matches!(self.plain(ty), CType::Record { .. }).then(|| self.bare(ty))
    }

    fn pointed_record(&self, ty: CTypeId) -> Option<CTypeId> {
        self.record(self.pointee(ty)?)
    }

    fn fields(&self, ty: CTypeId) -> &[Field] {
        if let CType::Record { fields: Some(fields), .. } = self.plain(ty) { fields } else { &[] }
    }

    fn parameters(&self, function: FunctionId) -> &[SourceParameter] {
        self.function(function).signature.as_ref().map_or(&[], |signature| &signature.parameters)
    }

    fn is_const(&self, ty: CTypeId) -> bool {
        match self.ty(ty) {
            CType::Typedef { inner, .. } => self.is_const(*inner),
            other => matches!(other, CType::Const(_)),
        }
    }

    fn has_typedef(&self, ty: CTypeId, test: &dyn Fn(&str) -> bool) -> bool {
        match self.ty(ty) {
            CType::Typedef { name, inner, .. } => test(name) || self.has_typedef(*inner, test),
            CType::Const(inner) => self.has_typedef(*inner, test),
            _ => false,
        }
    }

    fn is_character(&self, ty: CTypeId) -> bool {
        matches!(self.plain(ty), CType::Integer { kind: IntegerKind::Character, .. })
            || self.has_typedef(ty, &|name| ["wchar_t", "char8_t", "char16_t", "char32_t"].contains(&name))
    }

    fn is_byte(&self, ty: CTypeId) -> bool {
        matches!(self.plain(ty), CType::Void | CType::Integer { width: 8, .. }) && !self.is_truth(ty)
    }

    fn is_number(&self, ty: CTypeId) -> bool {
        matches!(self.plain(ty), CType::Integer { .. }) && !self.is_character(ty) && !self.is_truth(ty)
    }

    fn is_truth(&self, ty: CTypeId) -> bool {
        let is_named_so =
            |name: &str| ["bool", "boolean", "bool_t"].iter().any(|end| name.to_lowercase().ends_with(end));
        matches!(self.plain(ty), CType::Integer { kind, .. } if *kind == IntegerKind::Bool || self.has_typedef(ty, &is_named_so))
    }

    fn is_file(&self, ty: CTypeId) -> bool {
        matches!(self.plain(ty), CType::Record { tag, file: None, .. } if tag == "_IO_FILE")
    }

    fn holds_pointers(&self, ty: CTypeId) -> bool {
        match self.plain(ty) {
            CType::Pointer(_) => true,
            CType::Array { item, .. } => self.holds_pointers(*item),
            _ => self.fields(ty).iter().any(|field| self.holds_pointers(field.ty)),
        }
    }

    fn field_at(&self, record: CTypeId, offset: u64) -> Option<(CTypeId, usize)> {
        let fields = self.fields(record);
        let index = fields.iter().rposition(|field| field.bit_offset / 8 <= offset)?;
        let (mut ty, within) = (fields[index].ty, offset - fields[index].bit_offset / 8);
        while let CType::Array { item, .. } = self.plain(ty) {
            ty = *item;
        }
        match self.record(ty) {
            Some(inner) => self.field_at(inner, within % self.size_of(inner).max(1)),
            None => Some((record, index)),
        }
    }

    fn type_name(&self, ty: CTypeId) -> String {
        match self.ty(ty) {
            CType::Void => "void".to_owned(),
            CType::Integer { name, .. }
            | CType::Float { name, .. }
            | CType::Typedef { name, .. }
            | CType::Other { name, .. } => name.clone(),
            CType::Pointer(target) | CType::Array { item: target, .. } => {
                format!("{} *", self.type_name(*target))
            }
            CType::Record { tag, is_union, .. } => {
                format!("{} {tag}", if *is_union { "union" } else { "struct" })
            }
            CType::Enumeration { tag, .. } => format!("enum {tag}"),
            CType::Function { .. } => "function".to_owned(),
            CType::Const(inner) => self.type_name(*inner),
        }
    }
}

/// The values of an integer type. One of more than 64 bits gets those of 64.
pub fn domain(width: u8, sign: Sign) -> Domain {
    match (width, sign) {
        (..=8, Sign::Signed) => Domain::Signed8,
        (..=8, Sign::Unsigned) => Domain::Byte,
        (..=16, Sign::Signed) => Domain::Signed16,
        (..=16, Sign::Unsigned) => Domain::Unsigned16,
        (..=32, Sign::Signed) => Domain::Signed32,
        (..=32, Sign::Unsigned) => Domain::Unsigned32,
        (_, Sign::Signed) => Domain::Signed64,
        (_, Sign::Unsigned) => Domain::Unsigned64,
    }
}
