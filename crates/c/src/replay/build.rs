//! Compiles our C files, and links them with the user's.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pathcomb_c_code::KLEE_HEADER;
use pathcomb_model::{FrontEndError, SourceFile};
use pathcomb_sandbox::{Scratch, run_supervised};

use super::{in_parallel, time_left};

const MESSAGE_LIMIT: usize = 4 << 20;
/// Older binutils cannot read the debug information that newer clangs write by default.
const DEBUG_FLAGS: [&str; 2] = ["-gdwarf-4", "-gline-tables-only"];

/// What a program is made of. Relative paths start from the working directory.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    /// The first is ours, and changes from build to build.
    pub sources: Vec<SourceFile>,
    pub link_flags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildError {
    /// With all that the compiler said.
    Compile(String),
    Link(String),
    Late,
}

impl BuildError {
    /// The first thing that went wrong, in a line.
    pub fn summary(&self) -> &str {
        let (BuildError::Compile(message) | BuildError::Link(message)) = self else {
            return "the time ran out";
        };
        let causes = ["error", "undefined reference", "cannot find", "multiple definition"];
        let line = message
            .lines()
            .find_map(|line| causes.iter().find_map(|cause| line.find(cause)).map(|at| &line[at..]));
        line.unwrap_or(message.lines().next().unwrap_or("the compiler failed"))
    }

    pub fn lacks_runtime(&self) -> bool {
        let names_runtime = |line: &str| line.contains("libclang_rt") && line.contains("No such file");
        matches!(self, BuildError::Link(message) if message.lines().any(names_runtime))
    }
}

/// A folder for builds, in which each of the user's files is compiled once for each set of flags.
pub struct Workshop {
    scratch: Scratch,
    objects: Mutex<HashMap<Vec<String>, PathBuf>>,
    count: AtomicUsize,
}

impl Workshop {
    pub fn new() -> Result<Workshop, FrontEndError> {
        let scratch = Scratch::new().map_err(|error| FrontEndError::Setup(error.to_string()))?;
        let workshop = Workshop { scratch, objects: Mutex::default(), count: AtomicUsize::new(0) };
        workshop.write(Path::new("include/klee/klee.h"), KLEE_HEADER.as_bytes())?;
        Ok(workshop)
    }

    /// What finds `<klee/klee.h>`.
    pub fn header_flags(&self) -> [String; 2] {
        ["-idirafter".to_owned(), self.scratch.path().join("include").display().to_string()]
    }

    /// What a build needs whose addresses we look up.
    pub fn own_flags(&self) -> Vec<String> {
        self.header_flags().into_iter().chain(DEBUG_FLAGS.map(str::to_owned)).collect()
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.scratch.path())
    }

    /// A path that nothing has yet.
    pub fn fresh(&self, suffix: &str) -> PathBuf {
        self.scratch.path().join(format!("{}{suffix}", self.count.fetch_add(1, Ordering::Relaxed)))
    }

    /// Writes a file, at a path that is fresh or relative, and gives its whole path.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<String, FrontEndError> {
        let path = self.scratch.path().join(path);
        write_file(&path, bytes).map(|()| path.display().to_string())
    }

    pub fn build(
        &self,
        compiler: &Path,
        parts: &Parts,
        deadline: Option<Instant>,
    ) -> Result<PathBuf, BuildError> {
        let objects = in_parallel(&parts.sources, |source| self.compile(compiler, source, deadline));
        let (program, mut command) = (self.fresh(""), Command::new(compiler));
        command.args(objects.into_iter().collect::<Result<Vec<_>, _>>()?);
        command.args(&parts.link_flags).arg("-o").arg(&program);
        call(command, deadline, BuildError::Link).map(|()| program)
    }

    fn compile(
        &self,
        compiler: &Path,
        source: &SourceFile,
        deadline: Option<Instant>,
    ) -> Result<PathBuf, BuildError> {
        let objects = || self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let key = [&[compiler.display().to_string(), source.file.clone()], &source.flags[..]].concat();
        if let Some(object) = objects().get(&key) {
            return Ok(object.clone());
        }
        let (object, mut flags) = (self.fresh(".o"), source.flags.clone());
        loop {
            let mut command = Command::new(compiler);
            command
                .args(&flags)
                .args(["-c", "-x", "c"])
                .arg(Path::new(".").join(&source.file))
                .arg("-o")
                .arg(&object);
            let Err(error) = call(command, deadline, BuildError::Compile) else { break };
            let count = flags.len();
            flags.retain(|flag| !is_refused(flag, &error));
            if flags.len() == count {
                return Err(error);
            }
        }
        objects().insert(key, object.clone());
        Ok(object)
    }
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), FrontEndError> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.map_err(|error| FrontEndError::Setup(format!("cannot write {}: {error}", path.display())))
}

/// Whether a flag is one for another compiler.
fn is_refused(flag: &str, error: &BuildError) -> bool {
    let refusals = ["unknown argument", "unsupported option", "unrecognized command"];
    let names_it = |line: &str| {
        let rest = refusals.iter().find_map(|refusal| line.split_once(refusal));
        rest.and_then(|(_, rest)| rest.split('\'').nth(1)) == Some(flag)
    };
    matches!(error, BuildError::Compile(message) if message.lines().any(names_it))
}

fn call(
    mut command: Command,
    deadline: Option<Instant>,
    failure: fn(String) -> BuildError,
) -> Result<(), BuildError> {
    // We read its messages.
    command.env("LC_ALL", "C");
    let time = time_left(deadline).ok_or(BuildError::Late)?;
    match run_supervised(command, time, MESSAGE_LIMIT) {
        Ok(output) if output.timed_out => Err(BuildError::Late),
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(failure(output.stderr.text().into_owned())),
        Err(error) => Err(failure(error.to_string())),
    }
}
