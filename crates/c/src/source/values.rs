//! Scalars as C source, by their type.

use pathcomb_c_code::{CType, CTypeId, Code, IntegerKind};
use pathcomb_theory::word::Sign;

use super::{Document, declaration, identifier, literal, spelling};

/// An integer as a value of a type, which may also be a pointer's or a struct's.
pub fn number(code: &Code, ty: CTypeId, value: i128) -> String {
    match code.ty(code.bare(ty)) {
        CType::Integer { kind: IntegerKind::Bool, .. } => u8::from(value != 0).to_string(),
        CType::Integer { kind: IntegerKind::Character, .. } => literal::character(value as u8),
        CType::Enumeration { members, width, sign, .. } => {
            match members.iter().find(|(_, own)| *own == value) {
                Some((name, _)) => name.clone(),
                None => literal::integer(wrapped(value, *width, *sign), *width, *sign == Sign::Signed),
            }
        }
        CType::Integer { width, sign, .. } => {
            literal::integer(wrapped(value, *width, *sign), *width, *sign == Sign::Signed)
        }
        CType::Pointer(_) if value == 0 => "NULL".to_owned(),
        CType::Pointer(_) => {
            format!("({}){value}", spelling(code, ty).unwrap_or_else(|| "void *".to_owned()))
        }
        CType::Record { .. } | CType::Array { .. } => "{0}".to_owned(),
        _ => value.to_string(),
    }
}

/// What a type makes of a number's low bits.
pub fn wrapped(value: i128, width: u8, sign: Sign) -> i128 {
    let unused = 128 - u32::from(width.clamp(1, 128));
    match sign {
        Sign::Signed => value << unused >> unused,
        Sign::Unsigned => (value.cast_unsigned() << unused >> unused).cast_signed(),
    }
}

/// Defines a function of the type that `pointer` points to, which only returns a value. Gives its name.
pub fn callback(document: &mut Document<'_>, pointer: CTypeId, value: i128) -> Option<String> {
    let code = document.code;
    let CType::Pointer(target) = code.ty(code.bare(pointer)) else { return None };
    let CType::Function { result, parameters, is_variadic } = code.ty(code.bare(*target)) else {
        return None;
    };
    let names: Vec<String> = (1..=parameters.len()).map(|number| format!("argument{number}")).collect();
    let declared = parameters.iter().zip(&names).map(|(&ty, name)| declaration(code, ty, name));
    let mut list = declared.collect::<Option<Vec<_>>>()?;
    match list.is_empty() {
        true => list.push("void".to_owned()),
        false => list.extend(is_variadic.then(|| "...".to_owned())),
    }
    let head = declaration(code, *result, &format!("$NAME({})", list.join(", ")))?;
    let ignored: Vec<String> = names.iter().map(|name| format!("(void){name}")).collect();
    let mut body = if ignored.is_empty() { String::new() } else { format!("    {};\n", ignored.join(", ")) };
    let name = match code.ty(code.bare(*result)) {
        CType::Void => "do_nothing".to_owned(),
        ty => {
            let cast =
                matches!(ty, CType::Record { .. }).then(|| Some(format!("({})", spelling(code, *result)?)));
            let value = number(code, *result, value);
            body += &format!("    return {}{value};\n", cast.unwrap_or(Some(String::new()))?);
            format!("return_{}", identifier(&value).to_lowercase())
        }
    };
    Some(document.define_variant(&name, &format!("static {head} {{\n{body}}}")))
}
