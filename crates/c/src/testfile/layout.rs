//! How the test file takes in the user's code, and so which command builds it.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

use pathcomb_model::SourceFile;

use crate::replay::{Native, Parts, source_file};
use crate::source::{Interception, Prelude, command, literal};

/// What neither gcc nor clang can do without libm, without the suffixes for other types.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fdim floor fma fmax \
    fmin fmod hypot ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nan nearbyint nextafter pow \
    remainder rint round sin sinh sqrt tan tanh tgamma trunc";
const WITH_VALUE: [&str; 7] = ["-I", "-D", "-U", "-iquote", "-isystem", "-idirafter", "-include"];

/// The first that builds is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// All the units are included, and no flag is needed.
    Bare,
    WithFlags,
    /// The other units are compiled on their own.
    Separate,
    /// The same for code that only a lenient clang takes.
    Lenient,
}

pub struct Recipe {
    pub layout: Layout,
    pub needs_libm: bool,
    pub compiler: PathBuf,
    /// As whole paths.
    included: Vec<PathBuf>,
    linked: Vec<String>,
    flags: Vec<String>,
    definitions: String,
}

impl Recipe {
    /// The layouts that may work.
    pub fn all(native: &Native<'_>) -> Vec<Recipe> {
        let (project, code) = (native.project, &*native.project.code);
        let units: Vec<SourceFile> = project.units.iter().map(source_file).collect();
        let mut options: Vec<Vec<String>> = Vec::new();
        for unit in &units {
            let mut flags = unit.flags.iter().cloned();
            while let Some(flag) = flags.next() {
                let value = if WITH_VALUE.contains(&flag.as_str()) { flags.next() } else { None };
                let option = Vec::from_iter([flag].into_iter().chain(value));
                options.extend((!options.contains(&option)).then_some(option));
            }
        }
        let is_dispensable = |option: &Vec<String>| {
            [
                "-D",
                "-U",
                "-I",
                "-std=",
                "-iquote",
                "-isystem",
                "-idirafter",
                "-fPI",
                "-fpi",
                "-fvisibility",
                "-pipe",
            ]
            .iter()
            .any(|it| option[0].starts_with(it))
        };
        let layouts = [
            (Layout::Bare, options.iter().all(is_dispensable) && !native.vocabulary.includes_klee),
            (Layout::WithFlags, !options.is_empty() || native.vocabulary.includes_klee),
            (Layout::Separate, true),
            (Layout::Lenient, true),
        ];
        let recipe = |layout: Layout| {
            let (included, linked) =
                units.split_at(if layout <= Layout::WithFlags { units.len() } else { 1 });
            let mut flags = if layout == Layout::Bare { Vec::new() } else { options.concat() };
            flags.extend(["-Wno-everything".to_owned()].into_iter().filter(|_| layout == Layout::Lenient));
            Recipe {
                layout,
                needs_libm: code
                    .functions
                    .iter()
                    .any(|function| function.body.is_none() && is_math(&function.name)),
                compiler: system_compiler()
                    .filter(|_| layout != Layout::Lenient)
                    .unwrap_or_else(|| native.settings.clang.path().to_owned()),
                included: included.iter().map(|unit| real(Path::new(&unit.file))).collect(),
                linked: linked.iter().map(|unit| unit.file.clone()).collect(),
                flags,
                definitions: if layout == Layout::Bare { definitions(&options) } else { String::new() },
            }
        };
        layouts
            .into_iter()
            .filter(|(_, is_possible)| *is_possible)
            .map(|(layout, _)| recipe(layout))
            .collect()
    }

    pub fn interception(&self) -> Interception {
        if self.layout <= Layout::WithFlags { Interception::Macros } else { Interception::Linker }
    }

    /// For a file in this folder, or anywhere.
    pub fn prelude(&self, native: &Native<'_>, folder: Option<&Path>) -> Prelude {
        let path = |file: &PathBuf| {
            let folder = folder.filter(|folder| !relative(file, folder).to_string_lossy().contains('"'));
            folder.map_or(file.clone(), |folder| relative(file, folder)).display().to_string()
        };
        let paths: Vec<String> = self.included.iter().map(path).collect();
        Prelude {
            definitions: self.definitions.clone(),
            ..Prelude::new(&native.project.code, &native.vocabulary, &paths)
        }
    }

    /// `link_flags` are those that the text needs.
    pub fn parts(&self, native: &Native<'_>, file: &str, link_flags: &[String]) -> Parts {
        let files = [file].into_iter().chain(self.linked.iter().map(String::as_str));
        let sources =
            files.map(|file| SourceFile { file: file.to_owned(), flags: self.flags.clone() }).collect();
        let mut link_flags = [link_flags, &native.link_flags()].concat();
        link_flags.retain(|flag| flag != "-lm");
        link_flags.extend(self.needs_libm.then(|| "-lm".to_owned()));
        Parts { sources, link_flags }
    }

    /// The comment at the top. Its first line tells this file's tests from another's.
    pub fn head(&self, native: &Native<'_>, folder: &Path, name: &str, link_flags: &[String]) -> String {
        let is_relative = !self.linked.is_empty()
            || self.flags.iter().any(|flag| flag.trim_start_matches("-I").starts_with('.'));
        let here = std::env::current_dir().unwrap_or_default();
        let file = if is_relative { relative(&real_folder(folder).join(name), &here) } else { name.into() };
        let parts = self.parts(native, &file.display().to_string(), link_flags);
        let inputs = format!("{}_inputs", file.with_extension("").display());
        let compiler = if self.layout == Layout::Lenient { "clang" } else { "cc" };
        let klee = ["-I", &inputs].into_iter().filter(|_| native.vocabulary.includes_klee).map(str::to_owned);
        let mut words: Vec<String> =
            [compiler.to_owned()].into_iter().chain(self.flags.clone()).chain(klee).collect();
        words.extend(parts.sources.into_iter().map(|source| source.file).chain(parts.link_flags));
        let place = match is_relative {
            true => format!(
                ", in the folder {}/ as seen from here",
                literal::remark(&relative(&here, folder).display().to_string())
            ),
            false => String::new(),
        };
        format!(
            "/* Tests for {}, written by pathcomb.\n *\n * They record what the code does today, which may not be what it should do. To build and run them{place}:\n \
             *\n *     {} -o run-tests && ./run-tests\n *\n * Give the names of tests to run only those.\n */\n",
            literal::remark(&relative(&self.included[0], folder).display().to_string()),
            literal::remark(&command(&words)),
        )
    }
}

fn is_math(name: &str) -> bool {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    MATH.split_whitespace()
        .any(|known| name.strip_prefix(known).is_some_and(|suffix| ["", "f", "l"].contains(&suffix)))
}

fn definitions(options: &[Vec<String>]) -> String {
    let mut text = String::new();
    for option in options.iter().map(|option| option.concat().replace('\n', " ")) {
        if let Some(definition) = option.strip_prefix("-D") {
            let (head, value) = definition.split_once('=').unwrap_or((definition, "1"));
            let name = head.split('(').next().unwrap_or(head);
            let _ = writeln!(text, "#undef {name}\n#define {head} {value}");
        } else if let Some(name) = option.strip_prefix("-U") {
            let _ = writeln!(text, "#undef {name}");
        }
    }
    if text.is_empty() { text } else { text + "\n" }
}

fn system_compiler() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join("cc"))
        .find(|path| path.is_file())
}

/// A whole path whose folders are no symbolic links, as far as they exist.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::ParentDir)) => {
            real_folder(parent).parent().unwrap_or(parent).to_owned()
        }
        (Some(parent), Some(name)) => real_folder(parent).join(name),
        _ => path,
    }
}

fn real_folder(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().unwrap_or_else(|_| real(path))
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    let folder = real_folder(folder);
    let shared = path.components().zip(folder.components()).take_while(|(own, other)| own == other).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(path.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}
