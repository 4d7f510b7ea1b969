//! Warns of exclusions and type hints that match nothing.
//!
//! A command may load only a part of the project, so what it has not seen is looked for in the other files.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pathcomb_model::Program;
use pathcomb_rules::{Rules, suggestion};

use super::{Config, Exclusion, Hint};
use crate::languages::Unit;
use crate::notes::remark;
use crate::paths;
use crate::source::{self, Syntax};

/// In a folder with more entries than this, nothing is said to be missing.
const MOST_ENTRIES: usize = 200_000;

/// What the loaded files have shown of the configuration's names.
#[derive(Default)]
pub struct Usage(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// The real paths of the files whose functions are all known.
    files: BTreeSet<PathBuf>,
    /// The names of the functions, each with its module in front, and their parameters if those are known.
    functions: BTreeMap<String, Option<BTreeSet<String>>>,
    /// The indices of those that have matched.
    exclusions: BTreeSet<usize>,
}

impl Usage {
    pub fn observe(&self, config: &Config, unit: &Unit, program: &Program) {
        if config.hints.is_empty() && config.exclusions.is_empty() {
            return;
        }
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let matching =
            config.exclusions_for(&unit.file).into_iter().filter(|(_, it)| it.names_some_of(program));
        seen.exclusions.extend(matching.map(|(index, _)| index));
        let file = paths::real(&unit.file);
        // The folders stand in for the package.
        let stem = if file.ends_with("__init__.py") {
            paths::folder_of(&file).to_owned()
        } else {
            file.with_extension("")
        };
        let module = stem.to_string_lossy().replace('/', ".");
        let qualified = |name: &str| {
            let name = name.split('(').next().unwrap_or(name);
            // A Java file has the name of its class.
            let class = name.split_once('.').filter(|_| Syntax::of(&file) == Some(Syntax::Java));
            let module = class.and_then(|_| module.rsplit_once('.')).map_or(&*module, |(package, _)| package);
            format!("{module}.{name}")
        };
        for name in
            program.routines.iter().map(|it| &it.name).chain(program.skipped.iter().map(|it| &it.name))
        {
            seen.functions.entry(qualified(name)).or_default();
        }
        for target in &program.targets {
            let parameters = &program.callables[target.callable.index()].parameters;
            let known = seen.functions.entry(qualified(&target.name)).or_default().get_or_insert_default();
            known.extend(parameters.iter().map(|parameter| parameter.name.clone()));
        }
        seen.files.extend(unit.selection.is_none().then_some(file));
    }

    pub fn warn(&self, config: &Config) {
        let seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sources = LazyCell::new(|| sources_in(&config.folder));
        for (_, exclusion) in
            config.exclusions.iter().enumerate().filter(|it| !seen.exclusions.contains(&it.0))
        {
            if let Some(cause) =
                sources.as_ref().and_then(|all| seen.fault_of_exclusion(exclusion, config, all))
            {
                remark(&format!("{}: `{}` matches {cause}", exclusion.place, exclusion.text));
            }
        }
        let is_elsewhere = |word: &str| {
            let mentions = |file: &PathBuf| {
                !seen.files.contains(file) && source::read(file).is_some_and(|text| has_word(&text, word))
            };
            sources.as_ref().is_none_or(|all| all.iter().any(mentions))
        };
        for hint in &config.hints {
            if let Some(cause) = seen.fault_of_hint(hint, is_elsewhere) {
                remark(&format!("{}: this type is not used, as {cause}", hint.place));
            }
        }
    }
}

impl Seen {
    fn fault_of_exclusion(
        &self,
        exclusion: &Exclusion,
        config: &Config,
        sources: &[PathBuf],
    ) -> Option<String> {
        let name = |file: &PathBuf| paths::relative(file, &config.folder);
        let files: Vec<_> =
            sources.iter().chain(&self.files).filter(|it| exclusion.applies_to(&name(it))).collect();
        let (pattern, function) = exclusion.text.rsplit_once("::").unwrap_or((&exclusion.text, ""));
        if files.is_empty() {
            // Hidden folders and environments are not searched, and are never explored either.
            let names = sources.iter().map(|file| name(file).with_extension("").display().to_string());
            let advice = suggestion(&Path::new(pattern).with_extension("").to_string_lossy(), names);
            let advice = if advice.contains("did you mean") { &*advice } else { "" };
            return (!config.folder.join(pattern).exists()).then(|| format!("no source file{advice}"));
        }
        let is_settled =
            !exclusion.is_for_whole_files() && files.iter().all(|file| self.files.contains(*file));
        is_settled.then(|| format!("no function{}", self.nearest_function(function)))
    }

    fn fault_of_hint(&self, Hint { hint, .. }: &Hint, is_elsewhere: impl Fn(&str) -> bool) -> Option<String> {
        let (function, parameter) = (&hint.function, &hint.parameter);
        let is_for_all = function == "*";
        let endings =
            ["", ".__init__", ".<init>", ".new"].map(|constructor| format!(".{function}{constructor}"));
        let is_meant = |name: &str| is_for_all || endings.iter().any(|ending| name.ends_with(ending));
        let meant: Vec<_> =
            self.functions.iter().filter(|it| is_meant(it.0)).map(|it| it.1.as_ref()).collect();
        let parameters = || meant.iter().flatten().copied().flatten();
        let last = function.rsplit('.').next().unwrap_or(function);
        if self.files.is_empty() || parameters().any(|known| known == parameter) {
            None
        } else if is_for_all {
            (!is_elsewhere(parameter)).then(|| format!("no function has a parameter `{parameter}`"))
        } else if meant.is_empty() {
            (!is_elsewhere(last)).then(|| format!("there is no `{function}`{}", self.nearest_function(last)))
        } else {
            let is_settled = meant.iter().all(Option::is_some);
            is_settled.then(|| {
                format!("`{function}` has no parameter `{parameter}`{}", suggestion(parameter, parameters()))
            })
        }
    }

    fn nearest_function(&self, wrong: &str) -> String {
        suggestion(wrong, self.functions.keys().filter_map(|name| name.rsplit('.').next()))
    }
}

/// Whether each rule's subject may be somewhere in the project, though not in the files that a command loads.
pub fn may_have_subjects(config: &Config, rules: &Rules) -> bool {
    let sources = LazyCell::new(|| sources_in(&config.folder));
    rules.all().iter().map(|rule| &rule.watched.subject).filter(|subject| !subject.is_empty()).all(
        |subject| {
            let Some(sources) = &*sources else { return true };
            let is_own = |package: &str| {
                let names =
                    sources.iter().flat_map(|file| file.strip_prefix(&config.folder)).flat_map(Path::iter);
                names.filter_map(|name| Path::new(name).file_stem()).any(|name| name == package)
            };
            // Code can use a library's type without naming it. Maven's folders are called `java` too.
            let is_borrowed =
                subject.split_once('.').is_some_and(|(first, _)| first == "java" || !is_own(first));
            let name = subject.rsplit(['.', ' ']).next().unwrap_or(subject);
            is_borrowed
                || sources.iter().any(|file| source::read(file).is_some_and(|text| has_word(&text, name)))
        },
    )
}

fn has_word(text: &str, word: &str) -> bool {
    source::words_of(text).any(|found| found == word)
}

fn sources_in(root: &Path) -> Option<Vec<PathBuf>> {
    let (mut sources, mut folders, mut entries) = (Vec::new(), vec![root.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                sources.extend(Syntax::of(&path).map(|_| path));
            } else if !is_hidden && !path.ends_with("node_modules") && !path.join("pyvenv.cfg").exists() {
                folders.push(path);
            }
            entries += 1;
        }
        if entries > MOST_ENTRIES {
            return None;
        }
    }
    Some(sources)
}
