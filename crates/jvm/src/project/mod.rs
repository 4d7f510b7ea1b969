//! From the targets that the user names to compiled classes.

mod build_tool;
mod classes;
mod encoding;
mod folder;
mod gradle;
mod javac;
mod maven;
mod plan;
mod source;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathcomb_model::{FrontEndError, Reproducer};

pub use self::classes::{Classes, split_class_path};
pub(crate) use self::encoding::source_text;
pub use self::plan::plan;
use self::source::Source;
use crate::{Setup, Subject};

/// A target of the command: a source, a class file, a jar, a folder, or the name of a class or a package.
#[derive(Clone, Debug)]
pub struct Request {
    pub place: PathBuf,
    /// The name after `::`.
    pub selection: Option<String>,
}

/// Whether a file is one that a [`Request`] can name.
pub fn is_target(file: &Path) -> bool {
    ["java", "class", "jar"].iter().any(|it| folder::has_extension(file, it))
        || build_tool::is_build_file(file)
}

/// Whether a folder holds Java to explore.
pub fn holds_sources(folder: &Path) -> bool {
    !folder::sources(folder).is_empty() || !folder::class_files(folder).is_empty()
}

/// One source file to explore, or the classes that were compiled from one.
#[derive(Clone, Debug)]
pub struct Planned {
    /// As the user named it. Where there are only classes, it is made from the name of the top-level one.
    pub file: String,
    pub selection: Option<String>,
    /// Whether it was found in a folder, a package or a jar.
    pub is_implied: bool,
    /// Where its project keeps tests.
    pub test_folder: Option<PathBuf>,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Compiled(Source, Arc<Classes>),
    /// It is compiled by itself, against this class path, when its turn comes.
    Waiting(Source, Vec<PathBuf>),
    /// With javac's message.
    Refused(String),
    /// A top-level class.
    Class(String, Arc<Classes>),
}

impl Planned {
    /// The subject's class path is valid while the [`Classes`] live.
    pub fn load(&self, setup: &Setup) -> Result<(Subject, Arc<Classes>), FrontEndError> {
        let (found, classes) = match &self.origin {
            Origin::Compiled(source, classes) => (classes.of_source(source)?, classes.clone()),
            Origin::Waiting(source, class_path) => {
                let classes = javac::compile_alone(setup, source, class_path)?;
                (classes.of_source(source)?, classes)
            }
            Origin::Refused(message) => return Err(FrontEndError::Setup(message.clone())),
            Origin::Class(name, classes) => (classes.nest(name)?, classes.clone()),
        };
        let (file, selection) = (self.file.clone(), self.selection.clone());
        Ok((Subject { file, class_path: classes.path.clone(), classes: found, selection }, classes))
    }
}

/// Records in a finding's reproducer what [`reopen`] needs. Our own folders of classes will be gone by then.
pub fn record(setup: &Setup, classes: &Classes, reproducer: &mut Reproducer) {
    reproducer.roots = classes.given.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    reproducer.flags = setup.compile_flags.iter().map(|flag| flag.to_string_lossy().into_owned()).collect();
}

/// The classes to replay a finding on. If its source file is there, that is compiled as it is now.
pub fn reopen(
    setup: &Setup,
    file: &str,
    reproducer: &Reproducer,
    announce: &dyn Fn(&str),
) -> Result<Arc<Classes>, FrontEndError> {
    // A finding may stand in a file that the explored one calls.
    let file = reproducer.sources.first().map_or(file, |source| &source.file);
    let roots: Vec<PathBuf> = reproducer.roots.iter().map(PathBuf::from).collect();
    let class_path = setup.class_path.clone().or((!roots.is_empty()).then_some(roots));
    // A result may come from anywhere, and other flags would let it make javac run code or write files.
    let is_harmless = |flag: &&String| {
        ["--release", "-source", "-target", "-encoding"].contains(&flag.as_str())
            || flag.starts_with(|first: char| first.is_ascii_alphanumeric())
                && flag.chars().all(|unit| unit.is_ascii_alphanumeric() || "-.".contains(unit))
                && !flag.ends_with(".java")
    };
    let compile_flags = reproducer.flags.iter().filter(is_harmless).map(Into::into).collect();
    let setup = Setup { class_path, compile_flags, ..setup.clone() };
    match &setup.class_path {
        Some(class_path) if !Path::new(file).is_file() => Classes::open(class_path.clone()),
        _ => {
            let planned = plan(&setup, &[Request { place: file.into(), selection: None }], announce)?;
            let planned =
                planned.first().ok_or_else(|| FrontEndError::Setup(format!("{file} has no class")))?;
            Ok(planned.load(&setup)?.1)
        }
    }
}

fn setup_error(message: impl ToString) -> FrontEndError {
    FrontEndError::Setup(message.to_string())
}
