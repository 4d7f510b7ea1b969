//! Types from the configuration, for parameters that are declared more widely than they are meant.

use std::path::Path;
use std::sync::Arc;

use pathcomb_c_code::{CType, CTypeId, Code, IntegerKind};
use pathcomb_c_machine::Sign;
use pathcomb_model::FrontEndError;
use pathcomb_rules::suggestion;

use crate::Project;
use crate::discover::kinds::Kinds;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeHint {
    /// A name, one after its file's stem and a dot, or `*`.
    pub function: String,
    pub parameter: String,
    pub ty: String,
}

/// The types that need no header, by their names in C.
const INTEGERS: [(&str, u8, Sign, &str); 10] = [
    ("char", 8, Sign::Signed, "char"),
    ("signed char", 8, Sign::Signed, "int8_t"),
    ("unsigned char", 8, Sign::Unsigned, "uint8_t"),
    ("short", 16, Sign::Signed, "int16_t"),
    ("unsigned short", 16, Sign::Unsigned, "uint16_t"),
    ("int", 32, Sign::Signed, "int32_t"),
    ("unsigned", 32, Sign::Unsigned, "uint32_t"),
    ("long", 64, Sign::Signed, "int64_t"),
    ("unsigned long", 64, Sign::Unsigned, "uint64_t"),
    ("_Bool", 8, Sign::Unsigned, "bool"),
];

/// A hint for all functions may be meant for another language, so it counts only where it fits.
pub fn apply(hints: &[TypeHint], project: &mut Project) -> Result<(), FrontEndError> {
    let stem = Path::new(&project.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (general, named): (Vec<_>, Vec<_>) = hints.iter().partition(|hint| hint.function == "*");
    for hint in general.into_iter().chain(named) {
        let name = hint.function.strip_prefix(&format!("{stem}.")).unwrap_or(&hint.function);
        for index in 0..project.code.functions.len() {
            let function = &project.code.functions[index];
            if function.place.is_none() || name != "*" && name != function.name {
                continue;
            }
            if let Err(cause) = retype(Arc::make_mut(&mut project.code), index, hint)
                && name != "*"
            {
                let TypeHint { parameter, ty, .. } = hint;
                return Err(FrontEndError::Setup(format!(
                    "the type hint `{ty}` for `{parameter}` of `{name}`: {cause}"
                )));
            }
        }
    }
    Ok(())
}

fn retype(code: &mut Code, function: usize, hint: &TypeHint) -> Result<(), String> {
    let parameters = code.functions[function].signature.as_ref().map_or(&[][..], |it| &it.parameters);
    let Some(index) = parameters.iter().position(|parameter| parameter.name == hint.parameter) else {
        let advice = suggestion(&hint.parameter, parameters.iter().map(|parameter| &parameter.name));
        return Err(format!("there is no such parameter{advice}"));
    };
    let declared = parameters[index].ty;
    let ty = parse(code, &hint.ty)?;
    let fits = match (code.plain(declared), code.plain(ty)) {
        (CType::Pointer(target), CType::Pointer(_)) => *code.plain(*target) == CType::Void,
        (CType::Integer { width, .. }, CType::Integer { width: own, sign, .. }) => {
            own < width && *sign == Sign::Unsigned
        }
        (CType::Integer { width, .. }, CType::Enumeration { width: own, .. }) => own == width,
        _ => false,
    };
    if !fits && code.bare(ty) != code.bare(declared) {
        return Err(format!(
            "it is declared as `{}`. In C a hint can say what a `void *` points to, or make an integer a narrower \
             unsigned one, a `bool` or an enumeration",
            code.type_name(declared)
        ));
    }
    code.functions[function].signature.iter_mut().for_each(|signature| signature.parameters[index].ty = ty);
    Ok(())
}

fn parse(code: &mut Code, text: &str) -> Result<CTypeId, String> {
    let intern = |code: &mut Code, ty: CType| {
        let index = code.types.iter().position(|known| *known == ty).unwrap_or_else(|| {
            code.types.push(ty);
            code.types.len() - 1
        });
        CTypeId(index as u32)
    };
    let base = text.trim_end_matches(['*', ' ']);
    let words: Vec<&str> = base.split_whitespace().filter(|word| *word != "const").collect();
    let name = words.join(" ");
    let is_named = |ty: &CType| {
        !matches!(ty, CType::Pointer(_) | CType::Array { .. } | CType::Const(_) | CType::Function { .. })
    };
    let known: Vec<(CTypeId, String)> = (0..code.types.len() as u32)
        .map(CTypeId)
        .filter(|&id| is_named(code.ty(id)))
        .map(|id| (id, code.type_name(id)))
        .collect();
    let basic = INTEGERS.iter().find(|(own, .., alias)| name == *own || name == *alias).map(
        |&(own, width, sign, _)| {
            let kind = match own {
                "char" => IntegerKind::Character,
                "_Bool" => IntegerKind::Bool,
                _ => IntegerKind::Number,
            };
            CType::Integer { name: own.to_owned(), width, sign, kind }
        },
    );
    let mut ty = match (known.iter().find(|(_, own)| *own == name), basic) {
        (Some((id, _)), _) => *id,
        (None, Some(basic)) => intern(code, basic),
        (None, None) => {
            return Err(format!(
                "the file uses no type `{name}`{}",
                suggestion(&name, known.iter().map(|it| &it.1))
            ));
        }
    };
    if base.split_whitespace().any(|word| word == "const") {
        ty = intern(code, CType::Const(ty));
    }
    Ok(text[base.len()..].matches('*').fold(ty, |ty, _| intern(code, CType::Pointer(ty))))
}
