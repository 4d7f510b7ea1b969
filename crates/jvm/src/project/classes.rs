//! A class path, and the classes of one source file on it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use pathcomb_jvm_class::{ClassFile, ClassPath};
use pathcomb_model::FrontEndError;
use pathcomb_sandbox::Scratch;

use super::source::Source;
use super::{folder, setup_error};

#[derive(Debug)]
pub struct Classes {
    pub path: Arc<ClassPath>,
    /// The entries that the user has named.
    pub(super) given: Vec<PathBuf>,
    /// Our own folders among the entries.
    folders: Vec<Arc<Scratch>>,
}

/// As `java` reads it: `lib/*` stands for the jars in `lib`.
pub fn split_class_path(text: &OsStr) -> Vec<PathBuf> {
    let expand = |entry: PathBuf| {
        let folder = entry.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
        match folder.read_dir().ok().filter(|_| entry.ends_with("*")) {
            Some(entries) => {
                let jars =
                    entries.flatten().map(|it| it.path()).filter(|it| folder::has_extension(it, "jar"));
                jars.collect::<BTreeSet<_>>().into_iter().collect()
            }
            None => vec![entry],
        }
    };
    env::split_paths(text).filter(|entry| !entry.as_os_str().is_empty()).flat_map(expand).collect()
}

impl Classes {
    /// Of entries that the user has named.
    pub fn open(entries: Vec<PathBuf>) -> Result<Arc<Classes>, FrontEndError> {
        Classes::new(None, &entries, &entries)
    }

    /// A folder of ours goes first.
    pub(super) fn new(
        own: Option<Scratch>,
        entries: &[PathBuf],
        given: &[PathBuf],
    ) -> Result<Arc<Classes>, FrontEndError> {
        let all = own.iter().map(|folder| folder.path().to_owned()).chain(entries.iter().cloned());
        Ok(Arc::new(Classes {
            path: Arc::new(ClassPath::open(all).map_err(setup_error)?),
            given: given
                .iter()
                .map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone()))
                .collect(),
            folders: own.into_iter().map(Arc::new).collect(),
        }))
    }

    /// Reflection fails on a whole class if the signature of one member names a class that cannot be loaded. Empty
    /// classes of those names keep the other members usable.
    pub(crate) fn with_placeholders(
        classes: Arc<Classes>,
        names: &BTreeSet<String>,
    ) -> Result<Arc<Classes>, FrontEndError> {
        if names.is_empty() {
            return Ok(classes);
        }
        let folder = Scratch::new().map_err(setup_error)?;
        // A damaged class file may name anything, such as a path that leads out of the folder.
        for name in
            names.iter().filter(|name| name.split('/').all(|part| !part.is_empty() && !part.contains('.')))
        {
            let file = folder.path().join(format!("{name}.class"));
            fs::create_dir_all(file.parent().unwrap_or(folder.path()))
                .and_then(|()| fs::write(&file, empty_class(name)))
                .map_err(|cause| setup_error(format!("cannot write {}: {cause}", file.display())))?;
        }
        let all = [folder.path()].into_iter().chain(classes.path.paths()).map(PathBuf::from);
        let path = Arc::new(ClassPath::open(all).map_err(setup_error)?);
        let folders = classes.folders.iter().cloned().chain([Arc::new(folder)]).collect();
        Ok(Arc::new(Classes { path, given: classes.given.clone(), folders }))
    }

    /// The classes of the first entry that were compiled from the file, the one named after it first.
    pub(super) fn of_source(&self, source: &Source) -> Result<Vec<Arc<ClassFile>>, FrontEndError> {
        let (main, file_name) = (source.main_class(), source.file_name());
        let mut found = Vec::new();
        for name in self.path.classes(self.path.origin(&main).unwrap_or(0)) {
            if name.rsplit_once('/').map_or("", |(package, _)| package) != source.package {
                continue;
            }
            let is_named = is_in_nest(&name, &main);
            match self.path.load(&name) {
                Ok(class) => {
                    found.extend(class.filter(|it| it.source_file().map_or(is_named, |it| it == file_name)))
                }
                Err(error) if is_named => return Err(setup_error(error)),
                Err(_) => {}
            }
        }
        found.sort_by_key(|class| !is_in_nest(&class.name, &main));
        Ok(found)
    }

    /// A top-level class, and those inside it. A damaged one of these costs only the targets that need it.
    pub(super) fn nest(&self, top: &str) -> Result<Vec<Arc<ClassFile>>, FrontEndError> {
        let first = self.path.load(top).map_err(setup_error)?;
        let names = self.path.origin(top).map(|origin| self.path.classes(origin)).unwrap_or_default();
        let inside = names.iter().filter(|name| *name != top && is_in_nest(name, top));
        Ok(first.into_iter().chain(inside.filter_map(|name| self.path.load(name).ok()?)).collect())
    }

    /// Of one entry of the path.
    pub(super) fn top_level(&self, origin: usize) -> Vec<String> {
        let all = self.path.classes(origin);
        let is_nested = |name: &str| {
            name.match_indices('$').any(|(at, _)| all.binary_search_by(|it| it[..].cmp(&name[..at])).is_ok())
        };
        all.iter().filter(|name| !is_nested(name)).cloned().collect()
    }
}

fn is_in_nest(class: &str, top: &str) -> bool {
    class.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('$'))
}

/// The file of a public class without members.
fn empty_class(name: &str) -> Vec<u8> {
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 5];
    for (index, name) in [(1, name), (3, "java/lang/Object")] {
        bytes.push(1);
        bytes.extend((name.len() as u16).to_be_bytes());
        bytes.extend(name.bytes().chain([7, 0, index]));
    }
    // The flags, the class, its superclass, and four empty tables.
    bytes.extend([0x21, 2, 4, 0, 0, 0, 0].into_iter().flat_map(u16::to_be_bytes));
    bytes
}
