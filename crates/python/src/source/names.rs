//! Chooses the names of imports and variables so that none hides another, and writes the imports.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pathcomb_model::{Program, Symbol};

use super::{Expr, print};
use crate::locate::is_identifier;

/// The built-ins and fixtures that generated code may use.
const RESERVED: &str = "abs bool bytearray bytes callable complex dict dir divmod float format frozenset hash int \
    isinstance iter len list next object range repr reversed round set slice sorted str sum tuple type vars \
    pytest capsys monkeypatch tmp_path request _";
/// The modules that generated code may import after its variables have been named.
const LIBRARIES: &str =
    "asyncio copy decimal gc importlib itertools logging math operator os random signal sys";
/// What pytest looks for in a test module, beside tests.
const HOOKS: &str = "setup teardown setup_module teardown_module setup_function teardown_function setUpModule \
    tearDownModule pytestmark pytest_plugins pytest_generate_tests";

fn lists(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// The groups of imports, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Standard,
    ThirdParty,
    Project,
}

/// `from module import member`, or `import module` without a member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Import {
    module: String,
    member: Option<String>,
}

/// The global names of one file.
#[derive(Clone, Debug, Default)]
pub struct Names {
    imports: HashMap<Import, String>,
    definitions: HashMap<String, String>,
    /// Built-ins in use, imports and definitions.
    globals: HashSet<String>,
    /// The modules whose package has bound their name to something else.
    pub hidden_modules: Vec<String>,
    /// Every variable of every test.
    locals: HashSet<String>,
}

/// The first name of an expression, and the rest.
fn split(expression: &str) -> (&str, &str) {
    expression
        .split_at(expression.find(|it: char| !unicode_ident::is_xid_continue(it)).unwrap_or(expression.len()))
}

impl Names {
    /// What `module` defines keeps its own name in a clash with any other module.
    pub fn new(program: &Program, module: &str) -> Names {
        let callables = program.callables.iter().filter(|it| !it.kind.has_receiver()).map(|it| &it.symbol);
        let symbols: Vec<&Symbol> = (callables.chain(program.types.iter().map(|it| &it.symbol)))
            .chain(program.constants.iter().map(|it| &it.symbol))
            .collect();
        let mut names = Names::default();
        names.globals.extend(RESERVED.split_whitespace().map(str::to_owned));
        names.imports.insert(Import { module: "pytest".into(), member: None }, "pytest".into());
        let builtins = symbols.iter().filter(|symbol| symbol.module.is_empty());
        names.globals.extend(builtins.map(|symbol| split(&symbol.expression).0.to_owned()));
        for symbol in symbols.into_iter().filter(|symbol| symbol.module == module) {
            names.symbol(symbol);
        }
        names
    }

    pub fn symbol(&mut self, symbol: &Symbol) -> Expr {
        self.member(&symbol.module, &symbol.expression)
    }

    /// An expression whose first name is imported from `module`, unless that is empty.
    pub fn member(&mut self, module: &str, expression: &str) -> Expr {
        let requoted =
            if expression.contains(['"', '\\']) { expression.into() } else { expression.replace('\'', "\"") };
        let expression = requoted.as_str();
        let (first, rest) = split(expression);
        let head = if !module.is_empty() && module != "builtins" {
            self.import(Import { module: module.into(), member: Some(first.into()) })
        } else if !is_identifier(expression) {
            return Expr::atom(expression);
        } else if self.imports.values().any(|name| name == first) {
            return self.module("builtins").attribute(expression);
        } else {
            self.globals.insert(first.into());
            Expr::name(first)
        };
        if rest.is_empty() { head } else { Expr::Suffixed(Box::new(head), rest.into()) }
    }

    /// The module itself.
    pub fn module(&mut self, module: &str) -> Expr {
        self.import(match module.rsplit_once('.') {
            Some((package, last)) => Import { module: package.into(), member: Some(last.into()) },
            None => Import { module: module.into(), member: None },
        })
    }

    /// A module of the project.
    pub fn module_object(&mut self, module: &str) -> Expr {
        match self.hidden_modules.iter().any(|hidden| hidden == module) {
            true => self.member("importlib", "import_module").call([Expr::text(module)]),
            false => self.module(module),
        }
    }

    /// The name of something that the file itself defines: `hint`, if that is free.
    pub fn define(&mut self, hint: &str) -> String {
        if let Some(name) = self.defined(hint) {
            return name.to_owned();
        }
        let name = numbered(hint, |name| self.is_free(name));
        self.globals.insert(name.clone());
        self.definitions.insert(hint.into(), name.clone());
        name
    }

    pub fn defined(&self, hint: &str) -> Option<&str> {
        self.definitions.get(hint).map(String::as_str)
    }

    /// Whether some test has a variable of this name.
    pub fn is_local(&self, name: &str) -> bool {
        self.locals.contains(name)
    }

    fn is_free(&self, name: &str) -> bool {
        let collected = name.starts_with("test") || name.starts_with("Test") || lists(HOOKS, name);
        !collected && !self.globals.contains(name) && !self.locals.contains(name)
    }

    fn import(&mut self, import: Import) -> Expr {
        if let Some(name) = self.imports.get(&import) {
            return Expr::name(name);
        }
        let own = import.member.as_ref().unwrap_or(&import.module);
        let owner = import.module.rsplit('.').next().unwrap_or_default().trim_matches('_');
        let alias = match &import.member {
            Some(member) if member.starts_with(char::is_uppercase) => {
                format!("{}{member}", camel_case(owner))
            }
            Some(member) => format!("{owner}_{member}"),
            None => format!("{own}_module"),
        };
        let alias = if alias.to_lowercase().starts_with("test") { format!("the_{alias}") } else { alias };
        let name = if self.is_free(own) { own.clone() } else { numbered(&alias, |name| self.is_free(name)) };
        self.globals.insert(name.clone());
        self.imports.insert(import, name.clone());
        Expr::Name(name)
    }

    /// One statement for each import so far, so that one that fails costs no other.
    pub fn each_import(&self) -> Vec<String> {
        let statement = |(Import { module, member }, name): (&Import, &String)| match member {
            Some(member) => format!("from {module} import {member} as {name}"),
            None => format!("import {module} as {name}"),
        };
        let others = self.imports.iter().filter(|(import, _)| import.module != "pytest");
        others.map(statement).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The statements that import the names in `used`, sorted as isort does.
    pub fn imports(
        &self,
        used: impl Fn(&str) -> bool,
        section: impl Fn(&str) -> Section,
    ) -> BTreeMap<Section, Vec<String>> {
        let mut lines = BTreeSet::new();
        let mut members: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut add = |module: &str, first: Option<&str>, line: String| {
            lines.insert((section(module), first.is_some(), natural(module), first.map(member_order), line));
        };
        for (Import { module, member }, name) in self.imports.iter().filter(|(_, name)| used(name)) {
            match member {
                None if name == module => add(module, None, format!("import {module}")),
                None => add(module, None, format!("import {module} as {name}")),
                Some(member) if member == name => members.entry(module).or_default().push(member),
                Some(member) => {
                    add(module, Some(member), from_import(module, &[&format!("{member} as {name}")]))
                }
            }
        }
        for (module, mut list) in members {
            list.sort_by_key(|member| member_order(member));
            add(module, list.first().copied(), from_import(module, &list));
        }
        let mut sections: BTreeMap<Section, Vec<String>> = BTreeMap::new();
        for (section, .., line) in lines {
            sections.entry(section).or_default().push(line);
        }
        sections
    }
}

fn from_import(module: &str, members: &[&str]) -> String {
    let line = format!("from {module} import {}", members.join(", "));
    if print::width(&line) <= print::COLUMNS {
        return line;
    }
    format!("from {module} import (\n    {},\n)", members.join(",\n    "))
}

/// A key that ignores case at first, and compares runs of digits as numbers.
fn natural(name: &str) -> (String, String) {
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
        let text: String = run.iter().collect();
        if matches!(run[0], '1'..='9') { format!("1{text:0>24}") } else { text }
    });
    (runs.collect(), name.to_owned())
}

/// Constants, then classes, then the rest.
fn member_order(name: &str) -> (u8, (String, String)) {
    let is_constant =
        name.len() > 1 && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    (if is_constant { 0 } else { 2 - u8::from(name.starts_with(char::is_uppercase)) }, natural(name))
}

fn numbered(hint: &str, is_free: impl Fn(&str) -> bool) -> String {
    let gap = if hint.ends_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
    let mut name = hint.to_owned();
    for number in 2.. {
        if is_free(&name) {
            break;
        }
        name = format!("{hint}{gap}{number}");
    }
    name
}

fn camel_case(name: &str) -> String {
    (name.split('_'))
        .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        .collect()
}

/// `HTTPServer.get` gives `http_server_get`.
pub fn snake_case(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let mut out = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|at| letters[at]);
        let starts_word = letter.is_uppercase()
            && (before.is_some_and(|it| !it.is_uppercase())
                || letters.get(index + 1).is_some_and(|it| it.is_lowercase()));
        let is_kept = letter != '_' && unicode_ident::is_xid_continue(letter);
        if (starts_word || !is_kept) && !out.is_empty() && !out.ends_with('_') {
            out.push('_');
        }
        if is_kept {
            out.extend(letter.to_lowercase());
        }
    }
    out.trim_end_matches('_').to_owned()
}

/// The variables of one test, each with the hint that it was made from.
#[derive(Clone, Debug, Default)]
pub struct Locals(HashMap<String, String>);

impl Locals {
    pub fn fresh(&mut self, hint: &str, names: &mut Names) -> String {
        let is_global = |name: &str| names.globals.contains(name) || lists(LIBRARIES, name);
        let base = match hint.trim_matches('_') {
            "list" | "set" | "tuple" | "iter" => "items".to_owned(),
            "dict" => "mapping".to_owned(),
            "str" => "text".to_owned(),
            "timedelta" => "duration".to_owned(),
            "datetime" => "moment".to_owned(),
            // Linters find these easy to mistake for digits.
            word @ ("l" | "I" | "O") => format!("{word}_"),
            word if is_identifier(word) && !is_global(word) => word.to_owned(),
            word if is_identifier(&format!("{word}_")) && !word.is_empty() => format!("{word}_"),
            _ => "value".to_owned(),
        };
        let name = numbered(&base, |name| !is_global(name) && !self.0.contains_key(name));
        names.locals.insert(name.clone());
        self.0.insert(name.clone(), hint.to_owned());
        name
    }

    pub fn hint(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}
