//! Which functions of a file are explored, and why the others are not.

use std::collections::BTreeSet;

use pathcomb_c_code::{CType, CTypeId, Code, FunctionId};
use pathcomb_model::{FrontEndError, Skipped};

use super::FUZZ_ENTRY;
use super::kinds::Kinds;
use crate::Project;

pub fn all_functions(code: &Code) -> impl Iterator<Item = FunctionId> {
    (0..code.functions.len() as u32).map(FunctionId)
}

pub fn line(code: &Code, function: FunctionId) -> u32 {
    code.function(function).place.map_or(0, |(_, line)| line)
}

pub fn is_header(project: &Project) -> bool {
    project.units.first().is_some_and(|unit| unit.source.extension().is_some_and(|it| it == "h"))
}

fn header_texts(code: &Code) -> Vec<String> {
    let headers = code.files.iter().filter(|file| file.extension().is_some_and(|it| it == "h"));
    headers
        .filter_map(|file| Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned()))
        .collect()
}

fn words(texts: &[String]) -> BTreeSet<&str> {
    texts.iter().flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_')).collect()
}

/// The structs that a header names, and that only a source defines.
pub fn private_records(code: &Code) -> BTreeSet<CTypeId> {
    let texts = header_texts(code);
    let (words, is_source) =
        (words(&texts), |file: u32| code.files[file as usize].extension().is_some_and(|it| it == "c"));
    let is_private = |&id: &CTypeId| matches!(code.ty(id), CType::Record { tag, file: Some(file), .. } if is_source(*file) && !tag.is_empty() && words.contains(tag.as_str()));
    (0..code.types.len() as u32).map(CTypeId).filter(is_private).collect()
}

/// The functions that no header names, in the units of whose other functions some header names one.
pub fn undeclared(code: &Code) -> BTreeSet<FunctionId> {
    let texts = header_texts(code);
    let words = words(&texts);
    let exported =
        all_functions(code).filter(|&id| code.function(id).place.is_some() && !code.function(id).is_static);
    let (declared, others): (Vec<FunctionId>, Vec<FunctionId>) =
        exported.partition(|&id| words.contains(code.function(id).name.as_str()));
    let units: BTreeSet<usize> = declared.iter().map(|&id| code.function(id).unit).collect();
    others.into_iter().filter(|&id| units.contains(&code.function(id).unit)).collect()
}

/// The functions to explore, and the file's others with the reason.
pub fn choose(
    project: &Project,
    selection: Option<&str>,
) -> Result<(Vec<FunctionId>, Vec<Skipped>), FrontEndError> {
    let code = &*project.code;
    let name = |id: FunctionId| code.function(id).name.as_str();
    let in_unit =
        || all_functions(code).filter(|&id| code.function(id).unit == 0 && code.function(id).place.is_some());
    let mut own: Vec<FunctionId> =
        in_unit().filter(|&id| code.function(id).place.is_some_and(|(file, _)| file == 0)).collect();
    own.sort_by_key(|&id| line(code, id));
    let mut entry =
        in_unit().filter(|&id| ["main", FUZZ_ENTRY].contains(&name(id))).min_by_key(|&id| name(id) == "main");
    if let Some(selection) = selection {
        let found = own.iter().copied().chain(in_unit()).find(|&id| name(id) == selection);
        let Some(found) = found else { return Err(unknown_function(project, selection, &own)) };
        (own, entry) = (vec![found], Some(found));
    } else if own.is_empty() {
        // The file only includes the code, as that of a library in one header does.
        own = in_unit().filter(|&id| !code.function(id).is_static).collect();
    }
    own.extend(entry.filter(|entry| !own.contains(entry)));
    let (mut wanted, mut skipped) = (Vec::new(), Vec::new());
    for id in own {
        let advice = || format!("name it as {}::{} to explore it on its own", project.name, name(id));
        let reason = match entry {
            Some(entry) if entry != id => {
                Some(format!("it is explored through `{}`; {}", name(entry), advice()))
            }
            None if code.function(id).is_static && !is_header(project) => {
                Some(format!("it is static; {}", advice()))
            }
            _ => obstacle(code, id),
        };
        match reason {
            Some(reason) => skipped.push(Skipped { name: name(id).to_owned(), line: line(code, id), reason }),
            None => wanted.push(id),
        }
    }
    Ok((wanted, skipped))
}

fn unknown_function(project: &Project, selection: &str, own: &[FunctionId]) -> FrontEndError {
    let distance = |name: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &selection.to_lowercase());
    let names = own.iter().map(|&id| project.code.function(id).name.as_str());
    let advice = match names.min_by_key(distance).filter(|name| distance(name) <= 1 + selection.len() / 4) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("`pathcomb list {}` shows what it has", project.name),
    };
    FrontEndError::Setup(format!("{} defines no function `{selection}`; {advice}", project.name))
}

/// Why a function cannot be called, whatever it does.
pub fn obstacle(code: &Code, id: FunctionId) -> Option<String> {
    let function = code.function(id);
    let is_list = |ty| {
        code.pointee(ty).is_some_and(
            |ty| matches!(code.plain(ty), CType::Record { tag, .. } if tag.starts_with("__va_list")),
        ) || code.has_typedef(ty, &|name| name == "va_list")
    };
    if function.is_variadic && function.name != "main"
        || code.parameters(id).iter().any(|parameter| is_list(parameter.ty))
    {
        Some("it takes a variable number of arguments".to_owned())
    } else {
        function.signature.is_none().then(|| "the types of its parameters are not known".to_owned())
    }
}
