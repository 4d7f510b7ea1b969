//! A function's signature in types that any file can spell, and that are passed as its own are.

use pathcomb_c_code::{AbiPassing, CType, CTypeId, Code, IntegerKind};
use pathcomb_c_machine::{Sign, Start};

use super::probes::Interface;
use crate::discover::kinds::Kinds;

/// What a variadic function passes on beside its parameters: all its registers, and as many words of the stack.
const MORE_WORDS: usize = 16;
const MORE_FLOATS: usize = 8;

pub struct Tap {
    /// The result's and then each parameter's, as declarations of `@`.
    types: Vec<String>,
    is_variadic: bool,
    /// For each register, the address of its value in a wrapper.
    arguments: Vec<String>,
    results: Vec<String>,
}

/// The parts of a wrapper. Its result is called `returned`.
pub struct Wrapping {
    pub typedefs: String,
    pub result: String,
    pub parameters: String,
    /// Of the real function.
    pub pointer: String,
    pub arguments: String,
}

impl Tap {
    pub fn new(Interface { code, signature, is_variadic, .. }: Interface<'_>) -> Option<Tap> {
        let places = |name: &str, passing: &AbiPassing| match passing {
            AbiPassing::Memory => vec![format!("&(void *){{&{name}}}")],
            AbiPassing::Pieces(pieces) => (pieces.iter())
                .map(
                    |&(offset, _)| {
                        if offset == 0 { format!("&{name}") } else { format!("(char *)&{name} + {offset}") }
                    },
                )
                .collect(),
        };
        let mut results = places("returned", &signature.result_passing);
        let mut arguments = if signature.result_passing == AbiPassing::Memory {
            std::mem::take(&mut results)
        } else {
            Vec::new()
        };
        for (parameter, number) in signature.parameters.iter().zip(1..) {
            arguments.extend(places(&format!("argument{number}"), &parameter.passing));
        }
        let types = [signature.result].into_iter().chain(signature.parameters.iter().map(|it| it.ty));
        let types = types.map(|ty| alike(code, ty, "@")).collect::<Option<_>>()?;
        Some(Tap { types, is_variadic, arguments, results })
    }

    pub fn place(&self, start: Start) -> Option<&String> {
        match start {
            Start::Argument(index) => self.arguments.get(index),
            Start::Result(index) => self.results.get(index),
            Start::Global(_) | Start::Nothing => None,
        }
    }

    /// `stem` starts the names of its structs.
    pub fn wrapping(&self, stem: &str) -> Wrapping {
        let mut typedefs = String::new();
        let spell = |(index, ty): (usize, &String)| match ty.strip_suffix('@').filter(|_| !ty.contains('{')) {
            Some(plain) => plain.trim_end().to_owned(),
            None => {
                typedefs += &format!("typedef {};\n", ty.replace('@', &format!("{stem}_{index}")));
                format!("{stem}_{index}")
            }
        };
        let mut types: Vec<String> = self.types.iter().enumerate().map(spell).collect();
        let result = types.remove(0);
        let or_void = |list: Vec<String>| if list.is_empty() { "void".to_owned() } else { list.join(", ") };
        let fixed = types.iter().cloned().chain(self.is_variadic.then(|| "...".to_owned())).collect();
        let pointer = format!("{result} (*)({})", or_void(fixed));
        if self.is_variadic {
            types.extend(std::iter::repeat_n("long".to_owned(), MORE_WORDS));
            types.extend(std::iter::repeat_n("double".to_owned(), MORE_FLOATS));
        }
        let names: Vec<String> = (1..=types.len()).map(|number| format!("argument{number}")).collect();
        let parameters = types.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}").replace("* ", "*"));
        Wrapping {
            typedefs,
            result,
            parameters: or_void(parameters.collect()),
            pointer,
            arguments: names.join(", "),
        }
    }
}

/// Declares a name with a type of the same layout. None for a vector or a complex number.
fn alike(code: &Code, ty: CTypeId, name: &str) -> Option<String> {
    Some(match code.plain(ty) {
        CType::Void => format!("void {name}"),
        CType::Pointer(_) => format!("void *{name}"),
        CType::Float { name: own, .. } => format!("{own} {name}"),
        CType::Integer { kind: IntegerKind::Bool, .. } => format!("_Bool {name}"),
        CType::Integer { width, sign, .. } | CType::Enumeration { width, sign, .. } => {
            let size = match width {
                ..=8 => "char",
                9..=16 => "short",
                17..=32 => "int",
                33..=64 => "long",
                _ => "__int128",
            };
            let sign = if *sign == Sign::Unsigned {
                "unsigned "
            } else if size == "char" {
                "signed "
            } else {
                ""
            };
            format!("{sign}{size} {name}")
        }
        CType::Array { item, count } => alike(code, *item, &format!("{name}[{}]", count.unwrap_or(0)))?,
        CType::Record { is_union, .. } => {
            let mut fields = String::new();
            for (field, number) in code.fields(ty).iter().zip(1..) {
                let width = field.bit_width.map_or(String::new(), |width| format!(" : {width}"));
                fields += &format!("{}{width}; ", alike(code, field.ty, &format!("field{number}"))?);
            }
            format!("{} {{ {fields}}} {name}", if *is_union { "union" } else { "struct" })
        }
        _ => return None,
    })
}
