//! All that a worker needs of the user's machine: the command, and the sources.
//!
//! A worker puts each file at its absolute path below a folder of its own. Relative paths then mean the same there,
//! and taking that folder's name out of an answer gives the user's paths back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use pathcomb_jvm::project::split_class_path;
use pathcomb_model::Bytes;
use serde::{Deserialize, Serialize};

use crate::arguments::Search;
use crate::config::{self, Config};
use crate::failure::Failure;
use crate::languages::{Target, Unit};
use crate::{paths, tree};

const SOURCES: [&str; 12] =
    ["py", "pyi", "c", "h", "inc", "inl", "def", "tbl", "java", "gradle", "kts", "rsp"];
/// They say where a project starts, and may hold absolute paths.
const PROJECT_FILES: [&str; 8] = [
    "pathcomb.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pom.xml",
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
];
const DATABASE: &str = "compile_commands.json";
const REPOSITORIES: [&str; 2] = [".git", ".hg"];
/// Each machine has its own.
const SYSTEM_FOLDERS: [&str; 8] = ["/usr", "/lib", "/lib64", "/bin", "/etc", "/dev", "/proc", "/sys"];
const MOST_BYTES: u64 = 256 << 20;
/// Of a file that is sent only because it lies in a package.
const MOST_DATA_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Commission {
    pub version: String,
    arguments: Vec<String>,
    directory: PathBuf,
    python_path: Vec<PathBuf>,
    /// The interpreter, the compiler and the JDK that the user has named.
    pub tools: [Option<PathBuf>; 3],
    /// Whether the one file must have the subject of each rule.
    pub needs_subjects: bool,
    /// The paths that are sent, with something below them. None lies in another.
    roots: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    files: Vec<(PathBuf, Bytes)>,
}

impl Commission {
    pub fn new(
        search: &Search,
        config: &Config,
        units: &[Unit],
        needs_subjects: bool,
    ) -> Result<Commission, Failure> {
        let directory = paths::real(Path::new("."));
        let python_path: Vec<PathBuf> =
            std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
        let mut toolchain = search.build.toolchain.clone();
        let mut parcel = Parcel::default();
        parcel.folders.insert(directory.clone());
        let places = search.targets.iter().map(|text| Target::parse(text).place);
        let places: BTreeSet<PathBuf> = places.chain(units.iter().map(|unit| unit.file.clone())).collect();
        let places: Vec<PathBuf> = places.iter().filter(|it| it.exists()).map(|it| absolute(it)).collect();
        let projects: BTreeSet<&Path> = places.iter().map(|place| project_of(place, &directory)).collect();
        projects.into_iter().try_for_each(|project| parcel.add(project, Takes::Sources))?;
        for place in &places {
            let holds_classes = place.is_dir() && units.iter().any(|unit| !unit.file.exists());
            parcel.add(place, if holds_classes { Takes::All } else { Takes::Sources })?;
        }
        let flags =
            search.build.configured_flags.iter().flat_map(|(_, flags)| flags).chain(&search.build.passed);
        let in_flags = flags.flat_map(|flag| paths_in(&flag.to_string_lossy()));
        let settings = PROJECT_FILES[..2].iter().map(|name| config.folder.join(name));
        let named = in_flags.chain(python_path.iter().cloned()).chain(search.rules.iter().cloned());
        for path in named.chain(settings).chain(toolchain.config.config.clone()) {
            parcel.add_unless_system(&path, Takes::Sources)?;
        }
        for entry in toolchain.classpath.iter().flat_map(|entries| split_class_path(entries)) {
            parcel.add(&absolute(&entry), Takes::All)?;
        }
        let patterns =
            toolchain.classpath.iter().flat_map(std::env::split_paths).filter(|it| it.ends_with("*"));
        parcel.roots.extend(patterns.map(|pattern| absolute(paths::folder_of(&pattern))));
        toolchain.anchor();
        let is_outermost =
            |root: &&PathBuf| !root.ancestors().skip(1).any(|above| parcel.roots.contains(above));
        Ok(Commission {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            arguments: config::original::recorded(std::env::args_os().skip(1)),
            tools: [toolchain.python, toolchain.clang, toolchain.java],
            roots: parcel.roots.iter().filter(is_outermost).cloned().collect(),
            files: parcel.read()?,
            folders: parcel.folders,
            directory,
            python_path,
            needs_subjects,
        })
    }

    /// Writes the files below `mirror`, and makes this process work there. Gives the arguments as they are then.
    pub fn unpack(&mut self, mirror: &Path) -> std::io::Result<Vec<String>> {
        let files = std::mem::take(&mut self.files);
        let moved = |text: &str| {
            // The mirror may itself lie below a root, so a letter that no path has stands for it at first.
            let roots = self.roots.iter().map(|root| root.to_string_lossy());
            let marked =
                roots.fold(text.to_owned(), |text, root| tree::relocate(&text, &root, &format!("\0{root}")));
            marked.replace('\0', &mirror.to_string_lossy())
        };
        self.folders.iter().try_for_each(|folder| fs::create_dir_all(below(mirror, folder)))?;
        for (path, Bytes(bytes)) in files {
            let names_paths = path.ends_with(DATABASE)
                || path.extension().is_some_and(|extension| extension == "toml" || extension == "rsp");
            let text = str::from_utf8(&bytes).ok().filter(|_| names_paths).map(moved);
            let path = below(mirror, &path);
            fs::create_dir_all(paths::folder_of(&path))?;
            fs::write(path, text.as_ref().map_or(&*bytes, |text| text.as_bytes()))?;
        }
        std::env::set_current_dir(below(mirror, &self.directory))?;
        Ok(self.arguments.iter().map(|word| moved(word)).collect())
    }

    /// The user's `PYTHONPATH`, for a worker.
    pub fn python_path(&self, mirror: &Path) -> impl Iterator<Item = PathBuf> {
        self.python_path.iter().map(|entry| below(mirror, entry))
    }
}

/// Where a worker has what the user's machine has at a path.
pub fn below(mirror: &Path, path: &Path) -> PathBuf {
    absolute(path)
        .strip_prefix("/")
        .ok()
        .filter(|_| path.is_absolute())
        .map_or(path.to_owned(), |it| mirror.join(it))
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// With the data that lies in packages. Whatever else is in a project stays at home.
    Sources,
    All,
}

#[derive(Default)]
struct Parcel {
    roots: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
}

impl Parcel {
    fn add_unless_system(&mut self, path: &Path, takes: Takes) -> Result<(), Failure> {
        let path = absolute(path);
        let is_own = path.parent().is_some() && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
        if is_own && path.exists() { self.add(&path, takes) } else { Ok(()) }
    }

    fn add(&mut self, path: &Path, takes: Takes) -> Result<(), Failure> {
        self.roots.insert(path.to_owned());
        if !path.is_dir() {
            self.files.extend(path.is_file().then(|| path.to_owned()));
            return Ok(());
        }
        let markers = REPOSITORIES.iter().map(|name| path.join(name)).filter(|marker| marker.exists());
        self.folders.extend(markers.chain([path.to_owned()]));
        let files =
            tree::files_in(path).ok_or_else(|| too_much(&format!("{} is too large", path.display())))?;
        self.files.extend(
            files.into_iter().filter(|file| takes == Takes::All || is_source(file) || is_data(file, path)),
        );
        Ok(())
    }

    fn read(&self) -> Result<Vec<(PathBuf, Bytes)>, Failure> {
        let size = |file: &PathBuf| file.metadata().map_or(0, |found| found.len());
        if self.files.iter().map(size).sum::<u64>() > MOST_BYTES {
            return Err(too_much(&format!("they have more than {} MiB", MOST_BYTES >> 20)));
        }
        // What cannot be read or named is missed on the worker, by a message that names it.
        let files = self.files.iter().filter(|file| file.to_str().is_some());
        Ok(files.filter_map(|file| Some((file.clone(), Bytes(fs::read(file).ok()?)))).collect())
    }
}

fn too_much(cause: &str) -> Failure {
    let advice = "a pathcomb.toml marks the folder that is sent";
    Failure::Setup(format!("cannot send the sources to the cluster: {cause}; {advice}"))
}

fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|extension| SOURCES.iter().any(|known| extension == *known))
        || PROJECT_FILES.iter().chain(&[DATABASE, "gradle.properties"]).any(|name| file.ends_with(name))
}

fn is_data(file: &Path, root: &Path) -> bool {
    let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    folders.any(|folder| is_package(folder) || folder.ends_with("src/main/resources"))
        && file.metadata().is_ok_and(|found| found.len() <= MOST_DATA_BYTES)
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

/// The folder that holds what the code at a place may import, include or link with.
fn project_of<'p>(place: &'p Path, here: &'p Path) -> &'p Path {
    let folder = if place.is_dir() { place } else { paths::folder_of(place) };
    let package = folder.ancestors().take_while(|above| is_package(above)).last().unwrap_or(folder);
    let holds = |above: &Path, names: &[&str]| names.iter().any(|name| above.join(name).exists());
    if folder.ancestors().any(|above| above.ends_with("site-packages") || above.ends_with("dist-packages")) {
        return package;
    }
    let marked =
        folder.ancestors().find(|above| holds(above, &REPOSITORIES) || holds(above, &PROJECT_FILES[..1]));
    let built = || folder.ancestors().filter(|above| holds(above, &PROJECT_FILES)).last();
    let worked_in = || Some(here).filter(|here| package.starts_with(here) && here.parent().is_some());
    marked.or_else(built).or_else(worked_in).unwrap_or(package)
}

/// What a compiler's flag may name, as in `util.c`, `-Iinclude`, `@flags` and `--sysroot=root`.
fn paths_in(flag: &str) -> Vec<PathBuf> {
    let leads = ["-I", "-L", "-isystem", "-iquote", "-idirafter", "-include", "--sysroot=", "@", ""];
    let rests = leads.iter().filter_map(|lead| flag.strip_prefix(lead)).filter(|rest| !rest.is_empty());
    let mut paths: Vec<PathBuf> = rests.map(PathBuf::from).collect();
    if let Some(folder) = flag.strip_prefix("-L") {
        let inside = Path::new(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.extend(inside.filter(|file| file.extension().is_some_and(|it| it == "a" || it == "so")));
    }
    paths
}

/// Without `..`, and with its links kept, as a worker has plain folders in their place.
fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}
