//! Types as C source.

use pathcomb_c_code::{CType, CTypeId, Code};

/// Declares a name, or anything else that may stand in a name's place. None for a type that has no name.
pub fn declaration(code: &Code, ty: CTypeId, name: &str) -> Option<String> {
    let after = |base: &str| {
        Some(if name.starts_with('[') {
            format!("{base}{name}")
        } else {
            format!("{base} {name}").trim_end().to_owned()
        })
    };
    let grouped = || if name.starts_with('*') { format!("({name})") } else { name.to_owned() };
    match code.ty(ty) {
        CType::Void => after("void"),
        CType::Integer { name, .. } | CType::Float { name, .. } | CType::Typedef { name, .. } => after(name),
        CType::Record { tag, .. } if tag.is_empty() => None,
        CType::Record { tag, is_union, .. } => {
            after(&format!("{} {tag}", if *is_union { "union" } else { "struct" }))
        }
        CType::Enumeration { tag, .. } if tag.is_empty() => after("unsigned"),
        CType::Enumeration { tag, .. } => after(&format!("enum {tag}")),
        CType::Other { .. } => None,
        CType::Pointer(target) => declaration(code, *target, &format!("*{name}")),
        CType::Const(inner) => match code.ty(*inner) {
            CType::Pointer(_) => declaration(code, *inner, format!("const {name}").trim_end()),
            _ => Some(format!("const {}", declaration(code, *inner, name)?)),
        },
        CType::Array { item, count } => declaration(
            code,
            *item,
            &format!("{}[{}]", grouped(), count.map_or(String::new(), |it| it.to_string())),
        ),
        CType::Function { result, parameters, is_variadic } => {
            let mut list = parameters.iter().map(|&ty| spelling(code, ty)).collect::<Option<Vec<_>>>()?;
            match (list.is_empty(), is_variadic) {
                (true, false) => list.push("void".to_owned()),
                (false, true) => list.push("...".to_owned()),
                _ => {}
            }
            declaration(code, *result, &format!("{}({})", grouped(), list.join(", ")))
        }
    }
}

pub fn spelling(code: &Code, ty: CTypeId) -> Option<String> {
    declaration(code, ty, "")
}

/// The type without its outermost `const`. It keeps a typedef unless that has the `const` in it.
pub fn unqualified(code: &Code, ty: CTypeId) -> CTypeId {
    match code.ty(ty) {
        CType::Const(inner) => unqualified(code, *inner),
        CType::Typedef { inner, .. } if unqualified(code, *inner) != *inner => unqualified(code, *inner),
        _ => ty,
    }
}
