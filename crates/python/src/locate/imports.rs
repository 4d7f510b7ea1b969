//! What import statements tell about a file's place in its project.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{is_identifier, is_python, is_standard, read_source};

/// How many files of a package are read to learn what it calls itself.
const FILES_READ: usize = 40;

#[derive(Debug, Default)]
pub(super) struct Imports {
    /// The most leading dots of any relative import.
    pub depth: usize,
    /// The first names of absolute imports, without standard modules.
    names: BTreeSet<String>,
}

impl Imports {
    pub fn in_source(source: &[u8]) -> Imports {
        let mut imports = Imports::default();
        imports.read(source);
        imports
    }

    pub fn in_folder(folder: &Path) -> Imports {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let files: BTreeSet<_> =
            entries.map(|entry| entry.path()).filter(|path| is_python(path) && path.is_file()).collect();
        let mut imports = Imports::default();
        for file in files.iter().take(FILES_READ) {
            imports.read(&read_source(file).unwrap_or_default());
        }
        imports
    }

    /// Whether the folder is imported as a top-level package.
    pub fn names_folder(&self, folder: &Path) -> bool {
        folder.file_name().and_then(|name| name.to_str()).is_some_and(|name| self.names.contains(name))
    }

    /// Whether something directly in the folder is imported as a top-level module.
    pub fn reach_into(&self, folder: &Path) -> bool {
        self.names
            .iter()
            .any(|name| folder.join(name).is_dir() || folder.join(format!("{name}.py")).is_file())
    }

    /// Goes by lines, so that it also serves for a file with a syntax error.
    fn read(&mut self, source: &[u8]) {
        let text = String::from_utf8_lossy(source);
        let mut in_string = false;
        for line in text.trim_start_matches('\u{feff}').lines() {
            let words: Vec<_> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            match words.as_slice() {
                _ if in_string => {}
                ["from", module, keyword, ..] if keyword.starts_with("import") => self.add(module),
                ["import", rest @ ..] => {
                    rest.join(" ")
                        .split(',')
                        .flat_map(|part| part.split_whitespace().next())
                        .for_each(|module| self.add(module));
                }
                _ => {}
            }
            in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        }
    }

    fn add(&mut self, module: &str) {
        self.depth = self.depth.max(module.len() - module.trim_start_matches('.').len());
        let first = module.split('.').next().unwrap_or_default();
        if is_identifier(first) && !is_standard(first) {
            self.names.insert(first.to_owned());
        }
    }
}
