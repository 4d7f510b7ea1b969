//! A source file, and the tree that its package implies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pathcomb_model::FrontEndError;

use super::text::{package, words};
use super::{folder, setup_error, source_text};

/// How many files of a folder are searched for subtypes.
const MAX_SIBLINGS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// As the user named it.
    pub path: PathBuf,
    /// With slashes.
    pub package: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source, FrontEndError> {
        let text = source_text(path)
            .map_err(|cause| setup_error(format!("cannot read {}: {cause}", path.display())))?;
        Ok(Source { path: path.to_owned(), package: package(&text) })
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The class that it is named after.
    pub fn main_class(&self) -> String {
        let name = self.file_name();
        format!("{}/{}", self.package, name.trim_end_matches(".java")).trim_start_matches('/').to_owned()
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The folder of the unnamed package, or its own folder if that is not named after the package.
    pub fn root(&self) -> PathBuf {
        let folder = self.folder().canonicalize().unwrap_or_else(|_| self.folder().to_owned());
        let depth = if folder.ends_with(&self.package) { Path::new(&self.package).iter().count() } else { 0 };
        folder.ancestors().nth(depth).unwrap_or(&folder).to_owned()
    }

    /// The files beside it that extend or implement a type which it names. javac would not look at them by itself, and
    /// they may be the only way to make an input.
    pub fn subtypes(&self) -> Vec<PathBuf> {
        let text_of = |path: &Path| source_text(path).unwrap_or_default();
        let text = text_of(&self.path);
        let own: Vec<&str> = words(&text).collect();
        let entries = self.folder().read_dir().into_iter().flatten().flatten();
        let siblings: BTreeSet<_> =
            entries.map(|it| it.path()).filter(|it| folder::has_extension(it, "java")).collect();
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut named: BTreeSet<String> =
            siblings.iter().map(|it| stem(it)).filter(|it| own.contains(&&**it)).collect();
        let declared = own.windows(2).filter(|pair| matches!(pair[0], "class" | "interface"));
        let declared: Vec<_> = declared.map(|pair| pair[1]).collect();
        let mut headers = Vec::new();
        for path in siblings.iter().filter(|it| stem(it) != stem(&self.path)).take(MAX_SIBLINGS) {
            let text = text_of(path);
            let all: Vec<&str> = words(&text).collect();
            let is_part = package(&text) == self.package && !all.contains(&"junit");
            // A nested type is another's to extend only under the name of its file.
            let is_same_file = all.contains(&&*stem(&self.path));
            let header = all.split(|word| *word == "{").next().unwrap_or_default();
            let parents = header.iter().skip_while(|word| !matches!(**word, "extends" | "implements"));
            let parents = parents.map(|it| {
                if is_same_file && declared.contains(it) { stem(&self.path) } else { (*it).to_owned() }
            });
            headers.extend(is_part.then(|| (path, parents.collect::<Vec<_>>())));
        }
        let mut found = Vec::new();
        while let Some(at) =
            headers.iter().position(|(_, parents)| parents.iter().any(|it| named.contains(it)))
        {
            let (path, _) = headers.remove(at);
            named.insert(stem(path));
            found.push(path.clone());
        }
        found
    }
}
