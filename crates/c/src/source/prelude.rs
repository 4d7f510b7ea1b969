//! How a file of ours takes in the user's code, and what the compiler's complaints have taught us about that.

use std::collections::BTreeSet;
use std::fmt::Write;

use pathcomb_c_code::{CType, CTypeId, Code, Function, Global};

use super::{Document, Vocabulary, identifier, indented, literal};

/// The exit status of a run that calls what nothing defines.
const UNDEFINED_STATUS: u8 = 99;

#[derive(Clone, Debug, Default)]
pub struct Prelude {
    /// Macros in place of flags.
    pub definitions: String,
    pub inclusions: String,
    /// Whether the name `main` is the user's.
    pub has_main: bool,
}

impl Prelude {
    /// Includes the first units, by these paths. That shows their types and static functions, with or without a header.
    pub fn new(code: &Code, vocabulary: &Vocabulary, paths: &[String]) -> Prelude {
        let is_included = |function: &&Function| function.body.is_some() && function.unit < paths.len();
        let main = code.find("main").map(|id| code.function(id)).filter(is_included);
        let mut inclusions = String::new();
        if let Some(main) = main {
            // Renamed by a macro, it would no longer return 0 at its closing brace.
            inclusions.push_str("/* The linker knows the program's main by another name, so that this file can have its own. */\n");
            let _ = writeln!(
                inclusions,
                "{} __asm__(\"{}\");",
                prototype(code, main),
                vocabulary.free("program_main")
            );
        }
        for (unit, path) in paths.iter().enumerate() {
            let twins = twins(code, unit);
            for name in &twins {
                let _ = writeln!(
                    inclusions,
                    "#define {name} {}",
                    vocabulary.free(&format!("{name}_of_file_{}", unit + 1))
                );
            }
            let _ = writeln!(inclusions, "#include {}", header_name(path));
            inclusions.extend(twins.iter().map(|name| format!("#undef {name}\n")));
        }
        Prelude { definitions: String::new(), inclusions, has_main: main.is_some() }
    }
}

/// It has no escapes. Between angle brackets only a whole path is found.
fn header_name(path: &str) -> String {
    let name = match std::path::absolute(path) {
        Ok(whole) if path.contains('"') => format!("<{}>", whole.display()),
        _ => format!("\"{path}\""),
    };
    // Lines are joined after trigraphs have been replaced.
    name.replace("??", "?\\\n?")
}

/// The static functions and the variables in a unit's own source whose names something else has too. The first unit
/// keeps its names, as tests use them.
fn twins(code: &Code, unit: usize) -> BTreeSet<&str> {
    let is_source =
        |file: u32| code.files[file as usize].extension().is_none_or(|extension| extension != "h");
    let own = code
        .functions
        .iter()
        .filter(|it| unit > 0 && it.unit == unit && it.place.is_some_and(|(file, _)| is_source(file)));
    let files: BTreeSet<u32> = own.clone().filter_map(|function| Some(function.place?.0)).collect();
    let is_own = |global: &&Global| {
        global
            .site
            .and_then(|site| code.sites.get(site.index()))
            .is_some_and(|site| files.contains(&site.file))
    };
    let variables = code.globals.iter().filter(is_own).map(|global| global.name.as_str());
    let names =
        own.filter(|function| function.is_static).map(|function| function.name.as_str()).chain(variables);
    let all = code.functions.iter().map(|it| &it.name).chain(code.globals.iter().map(|it| &it.name));
    names
        .filter(|name| {
            !name.is_empty() && !name.contains('.') && all.clone().filter(|other| other == name).count() > 1
        })
        .collect()
}

/// That of `main`, without typedefs, as it comes before all headers.
fn prototype(code: &Code, main: &Function) -> String {
    fn spell(code: &Code, ty: CTypeId) -> String {
        match code.ty(ty) {
            CType::Typedef { inner, .. } => spell(code, *inner),
            CType::Const(inner) => format!("{} const", spell(code, *inner)),
            CType::Pointer(inner) => format!("{} *", spell(code, *inner)).replace("* *", "**"),
            CType::Integer { name, .. } => name.clone(),
            _ => "void".to_owned(),
        }
    }
    let Some(signature) = &main.signature else { return "int main()".to_owned() };
    let parameters: Vec<String> = signature.parameters.iter().map(|it| spell(code, it.ty)).collect();
    let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
    format!("{} main({parameters})", spell(code, signature.result))
}

/// The function at which the file starts.
pub fn entry(document: &Document<'_>, prelude: &Prelude, parameters: &str, statements: &[String]) -> String {
    let body: String = statements.iter().map(|statement| indented(statement)).collect();
    if !prelude.has_main {
        return format!("int main({parameters}) {{\n{body}}}\n");
    }
    let head = format!("int {}({parameters})", document.vocabulary.free("own_main"));
    format!("{head} __asm__(\"main\");\n{head} {{\n{body}}}\n")
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amendments {
    /// Names that the user's code has in another sense than a header that we include.
    hidden: BTreeSet<String>,
    /// Functions and globals that the linker cannot find.
    missing: BTreeSet<String>,
    /// Whether several files define one name, as several programs do `main`.
    pub has_twins: bool,
}

impl Amendments {
    /// Learns from a compiler's errors. Says whether there was anything new.
    pub fn learn_from_compiler(&mut self, message: &str, vocabulary: &Vocabulary) -> bool {
        let count = self.hidden.len();
        for (place, complaint) in message.lines().filter_map(|line| line.split_once(" error: ")) {
            let is_clash = ["conflicting", "redefinition", "redeclar", "follows"]
                .iter()
                .any(|it| complaint.contains(it));
            let name = complaint.split('\'').nth(1).map(|name| name.rsplit(' ').next().unwrap_or(name));
            let is_in_header = place.contains("/include/") && place.contains(".h:");
            self.hidden.extend(
                name.filter(|name| is_clash && is_in_header && vocabulary.mentions(name)).map(str::to_owned),
            );
        }
        self.hidden.len() > count
    }

    /// The same for a linker's: that of GNU, gold, lld or mold.
    pub fn learn_from_linker(&mut self, message: &str) -> bool {
        let before = self.clone();
        self.missing.extend(Amendments::undefined(message).map(str::to_owned));
        self.has_twins |= message.contains("multiple definition") || message.contains("duplicate symbol");
        *self != before
    }

    /// The names that a linker could not find.
    pub fn undefined(message: &str) -> impl Iterator<Item = &str> {
        let leads = ["undefined reference to ", "undefined symbol: ", "undefined reference: "];
        let rests =
            message.lines().filter_map(move |line| leads.iter().find_map(|lead| line.split_once(lead)));
        let names = rests.filter_map(|(_, rest)| rest.split(['`', '\'', ' ']).find(|word| !word.is_empty()));
        names.filter(|name| {
            name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_') && *name != "main"
        })
    }

    pub fn link_flags(&self) -> Vec<String> {
        Vec::from_iter(self.has_twins.then(|| "-Wl,--allow-multiple-definition".to_owned()))
    }

    pub(super) fn around_headers(&self, lines: &str) -> String {
        if self.hidden.is_empty() {
            return lines.to_owned();
        }
        let hide: String = self.hidden.iter().map(|name| format!("#define {name} system_{name}\n")).collect();
        let show: String = self.hidden.iter().map(|name| format!("#undef {name}\n")).collect();
        format!("/* The code has its own use for these names. */\n{hide}{lines}{show}")
    }

    /// Stand-ins for what is missing.
    pub(super) fn definitions(&self, code: &Code, vocabulary: &Vocabulary) -> String {
        let mut text = String::new();
        for name in &self.missing {
            let own = vocabulary.free(&format!("missing_{}", identifier(name)));
            let _ = if code.find(name).is_some_and(|id| code.function(id).body.is_some()) {
                writeln!(text, "/* It is defined only inline. */\nextern __typeof__({name}) {name};\n")
            } else if let Some(global) = code.globals.iter().find(|global| global.name == *name) {
                writeln!(
                    text,
                    "/* No source defines it. */\nlong double {own}[{}] __asm__(\"{name}\");\n",
                    global.size / 16 + 1
                )
            } else {
                let message = literal::string(format!("no source defines {name}\n").as_bytes());
                let body = format!("    fputs({message}, stderr);\n    _exit({UNDEFINED_STATUS});");
                writeln!(text, "void {own}(void) __asm__(\"{name}\");\nvoid {own}(void) {{\n{body}\n}}\n")
            };
        }
        text
    }
}
