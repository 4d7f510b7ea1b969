//! What headers only declare. The IR has neither the types and names of a prototype, nor macros, so clang is given
//! a definition for each name that a rule needs.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_c_code::{Code, Function, Unit};
use pathcomb_model::Seen;

use crate::Settings;
use crate::source::parts;

const PREFIX: &str = "pathcomb_declared_";
const STORAGE_WORDS: [&str; 6] = ["extern", "static", "inline", "__inline", "__inline__", "__extension__"];

#[derive(Default)]
pub struct Declared {
    /// Each has some of the definitions.
    codes: Vec<Code>,
    /// All the functions that have a prototype.
    pub names: BTreeSet<String>,
}

impl Declared {
    /// Looks up functions and constants in one more unit. What clang does not take stays unknown.
    pub fn search(&mut self, settings: &Settings, unit: &Unit, functions: &[&str], constants: &[&str]) {
        let functions = Vec::from_iter(functions.iter().filter(|name| self.function(name).is_none()));
        let constants = Vec::from_iter(constants.iter().filter(|name| self.constant(name).is_none()));
        if functions.is_empty() && constants.is_empty() {
            return;
        }
        let text = settings.clang.preprocess(unit).unwrap_or_default();
        let prototypes = prototypes(&text);
        let function = |name: &&&str| {
            let (result, parameters) = prototypes.get(**name)?;
            Some(format!("{result} {PREFIX}{name}{parameters} {{ for (;;); }}\n"))
        };
        let constant = |name: &&&str| {
            let definition =
                format!("double {PREFIX}real_{name} = {name};\nlong {PREFIX}whole_{name} = {name};\n");
            parts(&text).any(|word| word == **name).then_some(definition)
        };
        let definitions: Vec<String> =
            functions.iter().filter_map(function).chain(constants.iter().filter_map(constant)).collect();
        let compile = |text: &String| settings.clang.compile_after(unit, text).ok();
        if definitions.len() > 1
            && let Some(code) = compile(&definitions.concat())
        {
            self.codes.push(code);
        } else {
            self.codes.extend(definitions.iter().filter_map(compile));
        }
        self.names.extend(prototypes.into_keys().map(str::to_owned));
    }

    pub fn function(&self, name: &str) -> Option<(&Code, &Function)> {
        let name = format!("{PREFIX}{name}");
        self.codes.iter().find_map(|code| Some((code, code.function(code.find(&name)?))))
    }

    pub fn constant(&self, name: &str) -> Option<Seen> {
        let bits = |form: &str| {
            let name = format!("{PREFIX}{form}_{name}");
            let global = self.codes.iter().flat_map(|code| &code.globals).find(|it| it.name == name)?;
            Some(global.bytes.as_ref()?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        let (real, whole) = (f64::from_bits(bits("real")?), bits("whole")?);
        Some(match real {
            _ if real == whole.cast_signed() as f64 => Seen::int(whole.cast_signed()),
            _ if real == whole as f64 => Seen::int(whole),
            _ => Seen::Float(real.to_bits(), None),
        })
    }
}

/// For each function in preprocessed text, what stands before its name, and its parameters with their parentheses.
fn prototypes(text: &str) -> BTreeMap<&str, (String, String)> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<&str> = lines.flat_map(|line| parts(line).chain([" "])).collect();
    let (mut found, mut depth, mut start) = (BTreeMap::new(), 0usize, 0);
    // The name before the last parenthesis that was opened at the outermost level, and where both stand.
    let mut open = None;
    for (index, &word) in words.iter().enumerate() {
        if word == "(" && depth == 0 {
            open = (start..index).rfind(|&at| !words[at].trim().is_empty()).map(|name| (name, index));
        }
        depth = match word {
            "(" | "{" | "[" => depth + 1,
            ")" | "}" | "]" => depth.saturating_sub(1),
            _ => depth,
        };
        match (word, open) {
            (";" | "}", _) if depth == 0 => start = index + 1,
            (")", Some((name, first))) if depth == 0 && !words[start..name].contains(&"typedef") => {
                let result = words[start..name].iter().filter(|word| !STORAGE_WORDS.contains(word));
                found
                    .entry(words[name])
                    .or_insert_with(|| (result.copied().collect(), words[first..=index].concat()));
            }
            _ => {}
        }
        open = open.filter(|_| depth > 0);
    }
    found.retain(|name: &&str, _| name.starts_with(char::is_alphabetic) || name.starts_with('_'));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prototype_is_cut_from_its_attributes_and_neighbours() {
        let text = "#define f(x) x\nint a(void) { return b(1); }\nextern FILE *\nb (int (*c)(int)) __attribute__((d));\n\
            typedef int e(int);";
        let found = prototypes(text);
        assert_eq!((found["b"].0.trim(), found["b"].1.as_str()), ("FILE *", "(int (*c)(int))"));
        assert!(["c", "e", "f"].iter().all(|name| !found.contains_key(name)));
    }
}
