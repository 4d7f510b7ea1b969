//! Parameters and fields, which are inferred alike.

use pathcomb_c_code::{CTypeId, Code, FunctionId};

use super::flow::Subject;
use super::kinds::Kinds;
use super::usage::{Analysis, Usage};

/// A parameter or a field.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub ty: CTypeId,
    pub usage: Usage,
    /// How the pointer that it points to is used.
    pub inner: Usage,
}

impl Member {
    pub fn parameters(code: &Code, analysis: &Analysis<'_>, function: FunctionId) -> Vec<Member> {
        let member = |(index, parameter): (usize, &pathcomb_c_code::SourceParameter)| Member {
            name: parameter.name.clone(),
            ty: parameter.ty,
            usage: analysis.usage(Subject::Parameter(function, index)),
            inner: analysis.usage(Subject::Pointee(function, index)),
        };
        code.parameters(function).iter().enumerate().map(member).collect()
    }

    /// Whether it points to a pointer that the code moves along, such as `const char **cursor`.
    pub fn is_cursor(&self, code: &Code) -> bool {
        let item = code.pointee(self.ty).and_then(|ty| code.pointee(ty));
        item.is_some_and(|item| code.record(item).is_none() || self.inner.is_indexed)
            && !self.usage.is_indexed
            && self.usage.is_read
            && self.inner.is_dereferenced()
    }
}

/// What a member is to the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Alone,
    /// A pointer whose number of items that member gives, or whose end it is.
    Sized(usize),
    /// The number of items of the pointers that are sized by it.
    Count,
    /// The end of that pointer's items.
    End(usize),
    /// A number that does not exceed that member's, or its number of items.
    Within(usize),
}
