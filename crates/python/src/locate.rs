//! Which files to explore, and the name under which each is imported.

mod imports;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::{env, fs};

use pathcomb_model::FrontEndError;
use unicode_ident::{is_xid_continue, is_xid_start};

use imports::Imports;

/// The public top-level modules of every supported CPython.
const STANDARD_MODULES: &str = include_str!("locate/standard_modules.txt");
const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
/// Instrumenting takes several hundred times a file's size in memory.
const MOST_SOURCE_MIB: u64 = 2;
const PROJECT_MARKERS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", ".git", ".hg"];
const INSTALL_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
const TEST_FOLDERS: [&str; 2] = ["test", "tests"];
/// Left out unless they are packages.
const GENERATED_FOLDERS: [&str; 5] = ["build", "dist", "node_modules", "__pycache__", "__pypackages__"];
const TOOL_FILES: [&str; 6] = ["conftest.py", "setup.py", "noxfile.py", "__main__.py", "test.py", "tests.py"];

/// A source file, and how to import it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// As the user named it.
    pub shown: String,
    /// Absolute.
    pub file: PathBuf,
    /// Dotted.
    pub name: String,
    /// The folders for `sys.path`. The name starts from the first.
    pub roots: Vec<PathBuf>,
}

/// What decides a module's name, beside the files themselves.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub working_directory: PathBuf,
    /// The entries of `PYTHONPATH`.
    pub search_path: Vec<PathBuf>,
}

impl Surroundings {
    pub fn of_this_process() -> Surroundings {
        Surroundings {
            working_directory: env::current_dir().unwrap_or_default(),
            search_path: env::var_os("PYTHONPATH").iter().flat_map(env::split_paths).collect(),
        }
    }

    fn folder(&self, path: &Path) -> Option<PathBuf> {
        self.working_directory.join(path).canonicalize().ok()
    }
}

impl Module {
    /// Names the file as a test that is run from the same place would import it.
    pub fn of_file(path: impl AsRef<Path>) -> Result<Module, FrontEndError> {
        Module::of_file_in(path.as_ref(), &Surroundings::of_this_process())
    }

    pub fn of_file_in(path: &Path, surroundings: &Surroundings) -> Result<Module, FrontEndError> {
        let shown = path.display().to_string();
        let fail = |problem: String| FrontEndError::Setup(format!("{shown}: {problem}"));
        let source = read_source(&surroundings.working_directory.join(path)).map_err(fail)?;
        let (Some(folder), Some(file_name), true) =
            (path.parent().and_then(|parent| surroundings.folder(parent)), path.file_name(), is_python(path))
        else {
            return Err(fail("is not a `.py` file".into()));
        };
        let file = folder.join(file_name);
        if file.to_str().is_none() {
            return Err(fail(
                "tests cannot import it, because its path is not valid UTF-8; rename it".into(),
            ));
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if !is_identifier(&stem) {
            return Err(fail(format!(
                "tests cannot import it, because `{stem}` is not a valid module name; rename or exclude the file"
            )));
        }

        let imports = Imports::in_source(&source);
        let depth = imports.depth.max(usize::from(stem == "__init__"));
        let search_path: Vec<_> =
            surroundings.search_path.iter().filter_map(|entry| surroundings.folder(entry)).collect();
        let here = surroundings.folder(Path::new(""));
        let (root, name) = candidate_roots(&folder, &imports, &search_path, here.as_deref())
            .into_iter()
            .filter(|root| folder.strip_prefix(root).is_ok_and(|inner| inner.iter().count() >= depth))
            .find_map(|root| Some((root, dotted_name(root, &file)?)))
            .ok_or_else(|| fail(why_unnamed(&folder, &stem, depth)))?;

        let mut roots = vec![root.to_owned()];
        let beside = imports.reach_into(&folder) && !is_package(&folder);
        for extra in beside.then(|| folder.clone()).into_iter().chain(search_path.iter().cloned()) {
            if !roots.contains(&extra) {
                roots.push(extra);
            }
        }
        Ok(Module { shown, file, name, roots })
    }
}

/// The bytes of a source file, or what is wrong with it.
fn read_source(file: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    let metadata = fs::metadata(file).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("is not a regular file".into());
    }
    if metadata.len() > MOST_SOURCE_MIB << 20 {
        return Err(format!(
            "is larger than {MOST_SOURCE_MIB} MiB, the limit for a Python file; split it or exclude it"
        ));
    }
    match fs::read(file).map_err(unreadable)? {
        source if source.starts_with(b"\xff\xfe") || source.starts_with(b"\xfe\xff") => {
            Err("is saved as UTF-16, which Python cannot read; save it as UTF-8".into())
        }
        source => Ok(source),
    }
}

/// The folders from which a file in `folder` may be named, the best first.
fn candidate_roots<'a>(
    folder: &'a Path,
    imports: &Imports,
    search_path: &[PathBuf],
    here: Option<&Path>,
) -> Vec<&'a Path> {
    let package = folder.ancestors().take_while(|above| is_package(above)).last();
    let outside = package.and_then(Path::parent).unwrap_or(folder);
    let needs_package = package.is_some() || imports.depth > 0;
    let own_imports = package.map(Imports::in_folder).unwrap_or_default();
    let imported = |above: &&Path| imports.names_folder(above) || own_imports.names_folder(above);

    let mut roots = Vec::new();
    roots.extend(outside.ancestors().find(|above| is_named(above, &INSTALL_FOLDERS)));
    roots.extend(outside.ancestors().filter(|above| search_path.iter().any(|entry| entry == above)));
    // A script that imports its neighbours by their bare names is run from its own folder.
    if !needs_package && imports.reach_into(folder) {
        roots.push(folder);
    }
    let project: Vec<_> = match outside.ancestors().position(is_project) {
        Some(top) => outside.ancestors().take(top + 1).collect(),
        None => outside.ancestors().collect(),
    };
    roots.extend(package.iter().chain(&project).copied().filter(imported).filter_map(Path::parent));
    roots.extend(project.iter().find(|above| is_named(above, &["src"])));
    roots.extend(project.iter().filter(|above| {
        let worked_in = here.is_some_and(|here| here.starts_with(above));
        (here == Some(above) && above.parent().is_some())
            || (is_project(above) && (needs_package || worked_in))
    }));
    // Going further up turns a name that is taken by a standard module into a free one.
    roots.extend(outside.ancestors());
    roots.extend(package.map(|_| folder));
    roots
}

/// None where an `import` statement could not spell the name, or would find a standard module.
fn dotted_name(root: &Path, file: &Path) -> Option<String> {
    let inner = file.strip_prefix(root).ok()?.with_extension("");
    let mut parts = inner.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?;
    parts.pop_if(|last| *last == "__init__");
    (!is_standard(parts.first()?) && parts.iter().all(|part| is_identifier(part))).then(|| parts.join("."))
}

fn why_unnamed(folder: &Path, stem: &str, depth: usize) -> String {
    if depth == 0 {
        format!("tests cannot import it, because the standard library has a module `{stem}`; rename the file")
    } else if let Some(name) =
        folder.file_name().and_then(|name| name.to_str()).filter(|name| is_standard(name))
    {
        format!(
            "`{name}` is a package of the standard library, so tests cannot import code of yours by that name"
        )
    } else {
        format!(
            "it has to be imported as part of a package, but the folders of `{}` do not make a package name \
             that is valid and free; rename the folder",
            folder.display()
        )
    }
}

/// The Python files in a folder and below it, in a fixed order, without tests, tools, files that define
/// nothing, and installed or generated code.
pub fn files_in(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, FrontEndError> {
    let folder = folder.as_ref();
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .map_err(|error| FrontEndError::Setup(format!("{}: cannot be read: {error}", folder.display())))?;
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') {
            continue;
        }
        if path.is_dir() {
            // A link may lead in a circle.
            if !path.is_symlink() && holds_own_code(&path) {
                files.extend(files_in(&path)?);
            }
        } else if path.is_file() && is_python(&path) && is_own_code(&path, &name) {
            files.push(path);
        }
    }
    Ok(files)
}

fn holds_own_code(folder: &Path) -> bool {
    let environment = ["pyvenv.cfg", "conda-meta"].iter().any(|marker| folder.join(marker).exists());
    let generated = is_named(folder, &GENERATED_FOLDERS) && !is_package(folder);
    !(environment || generated || is_named(folder, &TEST_FOLDERS) || is_named(folder, &INSTALL_FOLDERS))
}

fn is_own_code(file: &Path, name: &str) -> bool {
    if name.starts_with("test_") || TOOL_FILES.contains(&name) {
        return false;
    }
    // Loading it will say what is wrong.
    let Ok(source) = read_source(file) else { return true };
    let text = String::from_utf8_lossy(&source);
    // Ordinary modules have such names too, as in `primality_test.py`.
    let is_test =
        name.ends_with("_test.py") && text.lines().any(|it| it.trim_start().starts_with("def test"));
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    !is_test && words.any(|word| matches!(word, "def" | "class" | "lambda"))
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

fn is_project(folder: &Path) -> bool {
    PROJECT_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|name| names.iter().any(|known| name == *known))
}

pub(crate) fn is_standard(name: &str) -> bool {
    STANDARD_MODULES.split_whitespace().any(|module| module == name)
}

/// Whether Python source can use the text as a name.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| is_xid_start(first) || first == '_')
        && name.chars().all(is_xid_continue)
        && !KEYWORDS.split_whitespace().any(|keyword| keyword == name)
}
