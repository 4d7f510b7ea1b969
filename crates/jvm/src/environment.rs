//! What all the JVMs of one command share.

use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use include_dir::{Dir, File, include_dir};
use pathcomb_jvm_class::ClassPath;
use pathcomb_jvm_follow::Settings;
use pathcomb_model::FrontEndError;
use pathcomb_sandbox::{Sandbox, Scratch, run_supervised};
use rustc_hash::FxBuildHasher;

use crate::Jdk;

static JAVA_PARTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/java");
const COMPILE_TIME: Duration = Duration::from_secs(120);

/// Variables through which a JVM would take options that are not ours.
pub(crate) const OPTION_VARIABLES: [&str; 4] =
    ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH"];

#[derive(Clone, Debug)]
pub struct Environment {
    pub jdk: Jdk,
    pub sandbox: Sandbox,
    pub settings: Settings,
    runtime: PathBuf,
    /// Whether a JVM must open files whose names are not ASCII.
    pub(crate) has_wide_names: bool,
    /// Holds the runtime where there is no cache.
    _scratch: Option<Arc<Scratch>>,
}

impl Environment {
    /// Compiles the runtime with the JDK, unless the user's cache has it.
    pub fn new(jdk: Jdk, sandbox: Sandbox) -> Result<Environment, FrontEndError> {
        let sources = sources(&JAVA_PARTS);
        let texts: Vec<_> = sources.iter().map(|file| (file.path(), file.contents())).collect();
        let name = format!("java-{}-{:016x}", jdk.release, hash_of(&(&jdk, texts)));
        let cache = cache_folder().filter(|it| it.join(&name).is_dir() || is_writable(it));
        let (folder, scratch) = match cache {
            Some(cache) => (cache, None),
            None => {
                let scratch = Scratch::new().map_err(|cause| FrontEndError::Setup(cause.to_string()))?;
                (scratch.path().to_owned(), Some(Arc::new(scratch)))
            }
        };
        let runtime = folder.join(name);
        if !runtime.is_dir() {
            compile(&jdk, &sources, &folder, &runtime).map_err(|cause| {
                FrontEndError::Setup(format!(
                    "cannot compile pathcomb's runtime with {}: {cause}",
                    jdk.tool("javac").display()
                ))
            })?;
        }
        Ok(Environment {
            jdk,
            sandbox,
            settings: Settings::default(),
            has_wide_names: !runtime.as_os_str().is_ascii(),
            runtime,
            _scratch: scratch,
        })
    }

    /// For JVMs that load classes with names like these.
    pub(crate) fn fit<'n>(
        &self,
        class_path: &ClassPath,
        mut names: impl Iterator<Item = &'n str>,
    ) -> Environment {
        let is_plain = class_path.paths().all(|path| path.as_os_str().is_ascii()) && names.all(str::is_ascii);
        Environment { has_wide_names: self.has_wide_names || !is_plain, ..self.clone() }
    }

    /// The folder of the runtime's classes.
    pub fn runtime(&self) -> &Path {
        &self.runtime
    }

    /// A command that runs javac, tuned for a short life.
    pub fn javac(&self) -> Command {
        javac(&self.jdk)
    }
}

fn javac(jdk: &Jdk) -> Command {
    let mut command = Command::new(jdk.tool("javac"));
    command.args([
        "-J-XX:TieredStopAtLevel=1",
        "-J-XX:+UseSerialGC",
        "-J-Xmx2g",
        "-J-XX:-UsePerfData",
        "-encoding",
        "UTF-8",
    ]);
    for name in OPTION_VARIABLES {
        command.env_remove(name);
    }
    allow_wide_names(&mut command);
    command
}

/// In the C locale, which containers have by default, a JVM cannot open a file whose name is not ASCII.
pub(crate) fn allow_wide_names(command: &mut Command) {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(env::var_os).find(|it| !it.is_empty());
    if locale.is_none_or(|it| it == "C" || it == "POSIX") {
        command.env("LC_ALL", "C.UTF-8");
    }
}

fn hash_of(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn sources<'d>(folder: &'d Dir<'d>) -> Vec<&'d File<'d>> {
    folder.files().chain(folder.dirs().flat_map(sources)).collect()
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("pathcomb"))
}

fn is_writable(folder: &Path) -> bool {
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
}

/// The classes appear all at once, as another command may be doing the same.
fn compile(jdk: &Jdk, sources: &[&File<'_>], folder: &Path, runtime: &Path) -> io::Result<()> {
    let work = tempfile::tempdir_in(folder)?;
    let (classes, mut command) = (work.path().join("classes"), javac(jdk));
    // Concatenation by `invokedynamic` would slow each JVM's start.
    command.current_dir(work.path()).args(["-proc:none", "-XDstringConcat=inline", "-d"]).arg(&classes);
    for source in sources {
        let path = work.path().join(source.path());
        fs::create_dir_all(path.parent().unwrap_or(work.path()))?;
        fs::write(&path, source.contents())?;
        command.arg(source.path());
    }
    let output = run_supervised(command, COMPILE_TIME, 1 << 14).map_err(io::Error::other)?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{}\n{}", output.status, output.stderr.text().trim_end())));
    }
    fs::rename(classes, runtime).or_else(|error| if runtime.is_dir() { Ok(()) } else { Err(error) })
}
