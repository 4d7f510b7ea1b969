//! Finds classes in folders and jars.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::{ClassError, ClassFile, Damage};

/// No real class file is near this size, but an entry of a damaged jar may inflate without end.
const MAX_BYTES: u64 = 16 << 20;

/// Whether the name is one of those that the JDK keeps for itself.
pub fn is_platform(class: &str) -> bool {
    ["java/", "jdk/", "sun/"].iter().any(|prefix| class.starts_with(prefix))
}

#[derive(Debug)]
struct Entry {
    path: PathBuf,
    jar: Option<Mutex<ZipArchive<BufReader<File>>>>,
}

/// Folders and jars, searched in order. The JDK's own classes are not on it.
#[derive(Debug, Default)]
pub struct ClassPath {
    entries: Vec<Entry>,
    parsed: Mutex<FxHashMap<String, Arc<ClassFile>>>,
}

impl ClassPath {
    /// Every path must exist. They are made absolute, as a JVM runs in another folder.
    pub fn open(paths: impl IntoIterator<Item = PathBuf>) -> Result<ClassPath, ClassError> {
        let entry = |given: PathBuf| {
            let path = given.canonicalize().map_err(|cause| failure(given.display(), cause))?;
            if path.is_dir() {
                return Ok(Entry { path, jar: None });
            }
            let file = File::open(&path).map_err(|cause| failure(given.display(), cause))?;
            let jar =
                ZipArchive::new(BufReader::new(file)).map_err(|cause| failure(given.display(), cause))?;
            Ok(Entry { path, jar: Some(Mutex::new(jar)) })
        };
        Ok(ClassPath {
            entries: paths.into_iter().map(entry).collect::<Result<_, _>>()?,
            ..ClassPath::default()
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.path.as_path())
    }

    /// The index, among the paths, of the first that has the class.
    pub fn origin(&self, class: &str) -> Option<usize> {
        let name = format!("{class}.class");
        self.entries.iter().position(|entry| match &entry.jar {
            Some(jar) => jar.lock().unwrap_or_else(PoisonError::into_inner).index_for_name(&name).is_some(),
            None => entry.path.join(&name).is_file(),
        })
    }

    pub fn is_folder(&self, origin: usize) -> bool {
        self.entries.get(origin).is_some_and(|entry| entry.jar.is_none())
    }

    /// The names of the classes at one of the paths, sorted.
    pub fn classes(&self, origin: usize) -> Vec<String> {
        let mut files = Vec::new();
        match self.entries.get(origin) {
            Some(Entry { jar: Some(jar), .. }) => {
                files.extend(
                    jar.lock().unwrap_or_else(PoisonError::into_inner).file_names().map(String::from),
                );
            }
            Some(Entry { path, .. }) => list_files(path, "", &mut files),
            None => {}
        }
        // A hyphen marks module-info, package-info and META-INF.
        let names =
            files.iter().filter_map(|file| file.strip_suffix(".class")).filter(|it| !it.contains('-'));
        let mut names: Vec<String> = names.map(String::from).collect();
        names.sort();
        names
    }

    pub fn load(&self, class: &str) -> Result<Option<Arc<ClassFile>>, ClassError> {
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = parsed().get(class) {
            return Ok(Some(known.clone()));
        }
        let Some((bytes, file)) = self.bytes(class)? else { return Ok(None) };
        let found = Arc::new(ClassFile::parse(&bytes, &file)?);
        if &*found.name != class {
            return Err(failure(file, format!("it holds the class {}", found.name.replace('/', "."))));
        }
        parsed().insert(class.to_owned(), found.clone());
        Ok(Some(found))
    }

    /// A class's bytes, and the name of their file.
    pub fn bytes(&self, class: &str) -> Result<Option<(Vec<u8>, String)>, ClassError> {
        let Some(entry) = self.origin(class).map(|origin| &self.entries[origin]) else { return Ok(None) };
        let (name, mut bytes) = (format!("{class}.class"), Vec::new());
        let (file, read) = match &entry.jar {
            Some(jar) => {
                let mut jar = jar.lock().unwrap_or_else(PoisonError::into_inner);
                let read = jar
                    .by_name(&name)
                    .and_then(|file| Ok(file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?));
                (format!("{}!/{name}", entry.path.display()), read)
            }
            None => {
                let path = entry.path.join(name);
                let read =
                    File::open(&path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
                (path.display().to_string(), read.map_err(ZipError::from))
            }
        };
        match read {
            Ok(size) if size as u64 > MAX_BYTES => {
                Err(failure(file, format!("it is larger than {} MiB", MAX_BYTES >> 20)))
            }
            Ok(_) => Ok(Some((bytes, file))),
            Err(ZipError::Io(cause)) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(ZipError::Io(cause)) => Err(failure(file, cause)),
            Err(cause) => Err(failure(file, cause)),
        }
    }
}

fn failure(file: impl ToString, cause: impl ToString) -> ClassError {
    ClassError { file: file.to_string(), damage: Damage(cause.to_string()) }
}

/// Links to folders are not followed, as they may form a cycle.
fn list_files(folder: &Path, prefix: &str, files: &mut Vec<String>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            list_files(&entry.path(), &format!("{name}/"), files);
        } else {
            files.push(name);
        }
    }
}
