//! Imports, and what it takes for them to succeed.

use std::path::{Path, PathBuf};

use super::Definitions;
use super::body::MOST_ITEMS;
use crate::locate::{self, Module};
use crate::source::{Expr, Names, Section, Stmt, print};

/// The helpers for what only a coroutine can do.
pub const COLLECT: &str = "collect";
pub const ENTER: &str = "enter_and_leave";

/// Where a file goes, and what it has to do to import the module from there.
#[derive(Clone, Debug)]
pub struct Placement {
    pub module: Module,
    pub folder: PathBuf,
    /// The folders that it has to put on `sys.path`.
    missing_roots: Vec<PathBuf>,
    pub needs_shim: bool,
}

/// Without links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    let existing =
        path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    let Some((mut whole, rest)) = existing else { return path };
    for part in rest {
        if part == ".." {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}

impl Placement {
    /// For code that is run with the module's roots on its path.
    pub fn anywhere(module: &Module) -> Placement {
        Placement {
            module: module.clone(),
            folder: PathBuf::new(),
            missing_roots: Vec::new(),
            needs_shim: false,
        }
    }

    /// For a file in `out`, which is `tests` unless it is given.
    pub fn new(module: &Module, out: Option<&Path>, is_installed: bool, needs_shim: bool) -> Placement {
        let folder = resolved(out.unwrap_or(Path::new("tests")));
        // For a test file and for each conftest.py above it, pytest adds the first folder that is no package.
        let base = |folder: &Path| {
            folder.ancestors().find(|above| !above.join("__init__.py").exists()).map(Path::to_owned)
        };
        let with_conftest = folder.ancestors().take(2).filter(|above| above.join("conftest.py").exists());
        let added: Vec<PathBuf> =
            [folder.as_path()].into_iter().chain(with_conftest).filter_map(base).collect();
        let roots = module.roots.iter().skip(usize::from(is_installed));
        let missing_roots = roots.filter(|root| root.is_dir() && !added.contains(root)).cloned().collect();
        Placement { module: module.clone(), folder, missing_roots, needs_shim }
    }

    fn section(&self, module: &str) -> Section {
        let top = module.split('.').next().unwrap_or_default();
        let is_own = |root: &PathBuf| {
            let is_library = root.ends_with("site-packages") || root.ends_with("dist-packages");
            !is_library && (root.join(top).is_dir() || root.join(format!("{top}.py")).exists())
        };
        if locate::is_standard(top) {
            Section::Standard
        } else if top != "pytest" && self.module.roots.iter().any(is_own) {
            Section::Project
        } else {
            Section::ThirdParty
        }
    }

    /// `sys.path.insert(0, ...)`, by the way from the file itself.
    fn path_lines(&self, root: &Path, names: &mut Names) -> Vec<Stmt> {
        let shared = self.folder.iter().zip(root).take_while(|(a, b)| a == b).count();
        let file = names.member("pathlib", "Path").call([Expr::name("__file__")]).method("resolve", []);
        let mut folder = match self.folder.iter().count() - shared {
            0 => file.attribute("parent"),
            levels => file.attribute("parents").index(Expr::atom(levels)),
        };
        let below: PathBuf = root.iter().skip(shared).collect();
        let insert = |folder: Expr, names: &mut Names| {
            Stmt::Expr(
                names
                    .module("sys")
                    .attribute("path")
                    .method("insert", [Expr::atom(0), Expr::builtin("str", [folder])]),
            )
        };
        if !below.as_os_str().is_empty() {
            let below = Expr::text(&below.to_string_lossy());
            if !print::fits(
                &Stmt::Expr(Expr::builtin("str", [folder.clone().binary("/", below.clone())])),
                print::INDENT,
            ) {
                let name = names.define("ROOT");
                return vec![
                    Stmt::assign(&name, folder),
                    insert(Expr::Name(name).method("joinpath", [below]), names),
                ];
            }
            folder = folder.binary("/", below);
        }
        vec![insert(folder, names)]
    }
}

fn shim(names: &mut Names) -> Vec<Stmt> {
    let stand_in = Expr::Name(names.define("pyexz3"));
    let modules = names.module("sys").attribute("modules");
    let decorator = Expr::atom("lambda **values: lambda function: function");
    vec![
        Stmt::Keyword("# Stands in for PyExZ3's decorators, which the module imports."),
        Stmt::Assign(stand_in.clone(), "=", names.member("types", "SimpleNamespace").call([])),
        Stmt::Assign(stand_in.clone().attribute("symbolic"), "=", decorator),
        Stmt::Assign(stand_in.clone().attribute("concrete"), "=", stand_in.clone().attribute("symbolic")),
        Stmt::Expr(modules.clone().method("setdefault", [Expr::text("symbolic"), stand_in.clone()])),
        Stmt::Expr(modules.method("setdefault", [Expr::text("symbolic.args"), stand_in])),
    ]
}

fn helpers(names: &Names, definitions: &mut Definitions) {
    let collect = format!(
        "(items):\n    taken = []\n    async for item in items:\n        taken.append(item)\n        \
         if len(taken) == {MOST_ITEMS}:\n            break\n    return taken\n"
    );
    let enter = "(manager):\n    async with manager as value:\n        return value\n";
    for (hint, rest) in [(ENTER, enter), (COLLECT, &collect)] {
        if let Some(name) = names.defined(hint).filter(|name| definitions.used.contains(*name)) {
            definitions.blocks.insert(0, format!("async def {name}{rest}"));
        }
    }
}

/// The imports that the definitions need. Adds to those the helpers that they call.
pub fn write(placement: &Placement, names: &mut Names, definitions: &mut Definitions) -> String {
    helpers(names, definitions);
    let mut preparation: Vec<Stmt> =
        placement.missing_roots.iter().rev().flat_map(|root| placement.path_lines(root, names)).collect();
    if placement.needs_shim {
        preparation.extend(shim(names));
    }
    definitions.uses(&preparation);

    // What needs preparation comes after it, even if it is installed.
    let top = |module: &str| module.split('.').next().map(str::to_owned);
    let waits = |module: &str| !preparation.is_empty() && top(module) == top(&placement.module.name);
    let section = |module: &str| if waits(module) { Section::Project } else { placement.section(module) };
    let mut sections = names.imports(|name| definitions.used.contains(name), section);
    let paragraph = |lines: Vec<String>| lines.join("\n") + "\n";
    let project = sections.remove(&Section::Project).map(paragraph);
    let preparation = (!preparation.is_empty()).then(|| print::block(&preparation, 0));
    sections.into_values().map(paragraph).chain(preparation).chain(project).collect::<Vec<_>>().join("\n")
}
