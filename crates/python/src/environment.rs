//! Starting our Python parts in the user's interpreter, inside the sandbox.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use include_dir::{Dir, include_dir};
use pathcomb_model::FrontEndError;
use pathcomb_sandbox::{Channel, Child, Policy, Sandbox, Scratch};

use crate::Interpreter;

static PYTHON_PARTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/py");

/// `_pathcomb.boot.CHANNEL`.
const CHANNEL: RawFd = 3;
/// `_pathcomb.cache._DESCRIPTOR`.
const CACHE: RawFd = 5;
const LOOKUP_TIME: Duration = Duration::from_secs(30);
const ERRORS_SHOWN: u64 = 8000;

/// What `_pathcomb.cache` appends to. Both sides of a `diff` share it. Without it, loading is only slower.
static COMPILED: LazyLock<Option<File>> =
    LazyLock::new(|| Some(tempfile::Builder::new().append(true).tempfile().ok()?.into_file()));

/// Replaces the working folder, which `-c` puts first on the path, just long enough to import our package.
const BOOT: &str = "import sys; sys.path.insert(0, sys.argv[1]); import _pathcomb.boot as b; b.main()";

/// A forked process has no pool threads, and they would count against the sandbox's limits.
const THREAD_POOLS: [&str; 7] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
];

/// Settings that would make the code behave otherwise than under a plain `pytest`, or stop for a person.
const UNWANTED: [&str; 7] = [
    "PYTHONPATH",
    "PYTHONINSPECT",
    "PYTHONOPTIMIZE",
    "PYTHONWARNINGS",
    "PYTHONDEVMODE",
    "PYTHONFAULTHANDLER",
    "PYTHONBREAKPOINT",
];

/// An interpreter, a sandbox, and our Python parts unpacked for them. Clones share the unpacked files, which
/// go with the last one.
#[derive(Clone, Debug)]
pub struct Environment(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    interpreter: Interpreter,
    sandbox: Sandbox,
    parts: Scratch,
}

/// A sandboxed interpreter. Dropping it ends it and removes its files.
#[derive(Debug)]
pub struct Process {
    pub child: Child,
    /// Its other end is `_pathcomb.boot.receive` and `send`.
    pub channel: Channel,
    /// Holds the working folder, `work`, and the folder for temporary files, `tmp`.
    pub scratch: Scratch,
    errors: File,
    _environment: Environment,
}

impl Process {
    /// The end of what it wrote to its error output.
    pub fn errors(&self) -> String {
        let length = self.errors.metadata().map_or(0, |file| file.len());
        let mut tail = vec![0; length.min(ERRORS_SHOWN) as usize];
        let read = self.errors.read_at(&mut tail, length.saturating_sub(ERRORS_SHOWN)).unwrap_or(0);
        String::from_utf8_lossy(&tail[..read]).trim().to_owned()
    }
}

impl Environment {
    pub fn new(interpreter: Interpreter, sandbox: Sandbox) -> Result<Environment, FrontEndError> {
        let parts = Scratch::new().map_err(setup)?;
        unpack(&PYTHON_PARTS, parts.path())
            .map_err(|error| setup(format!("cannot write to {}: {error}", parts.path().display())))?;
        Ok(Environment(Arc::new(Shared { interpreter, sandbox, parts })))
    }

    pub fn interpreter(&self) -> &Interpreter {
        &self.0.interpreter
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.0.sandbox
    }

    /// Runs `main()` of `_pathcomb.<entry>`. That module is imported with the project out of sight; then `roots`
    /// and the user's `PYTHONPATH` go to the front of `sys.path`. Input is empty and output is discarded.
    pub fn spawn(&self, entry: &str, roots: &[PathBuf], hash_seed: u32) -> Result<Process, FrontEndError> {
        self.spawn_with(entry, roots, hash_seed, Vec::new())
    }

    /// Like [`Environment::spawn`]. Also hands over descriptors, each under its number.
    pub(crate) fn spawn_with(
        &self,
        entry: &str,
        roots: &[PathBuf],
        hash_seed: u32,
        descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> Result<Process, FrontEndError> {
        let failed = |error: io::Error| setup(format!("cannot prepare to start Python: {error}"));
        let scratch = Scratch::new().map_err(setup)?;
        let (work, temporary) = (scratch.path().join("work"), scratch.path().join("tmp"));
        fs::create_dir(&work).and_then(|()| fs::create_dir(&temporary)).map_err(failed)?;
        let errors = tempfile::tempfile_in(scratch.path()).map_err(failed)?;
        let (channel, theirs) = Channel::pair().map_err(failed)?;

        let inherited = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
        let roots = roots.iter().cloned().chain(inherited.iter().flat_map(std::env::split_paths));
        let mut command = Command::new(&self.0.interpreter.path);
        command.args(["-B", "-c", BOOT]).arg(self.0.parts.path()).arg(entry);
        command.args(roots.filter_map(|root| std::path::absolute(Path::new(".").join(root)).ok()));
        for name in UNWANTED {
            command.env_remove(name);
        }
        command.envs(THREAD_POOLS.map(|name| (name, "1")));
        command.env("PYTHONHASHSEED", hash_seed.to_string()).env("TMPDIR", temporary).env("PWD", &work);
        command.current_dir(work).stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(errors.try_clone().map_err(failed)?);

        let compiled = COMPILED.as_ref().and_then(|file| Some((CACHE, file.try_clone().ok()?.into())));
        let policy = (descriptors.into_iter().chain(compiled))
            .fold(Policy::new(scratch.path()).inherit(CHANNEL, theirs), |it, (number, fd)| {
                it.inherit(number, fd)
            });
        let child = self.0.sandbox.spawn(command, policy).map_err(setup)?;
        Ok(Process { child, channel, scratch, errors, _environment: self.clone() })
    }

    /// The source file that `import name` would load from the working folder, found without running any of it.
    /// For a package that is its `__init__.py`, and for a namespace package its folder.
    pub fn find_module(&self, name: &str) -> Result<PathBuf, FrontEndError> {
        let mut process = self.spawn("find", &[".".into()], 0)?;
        let deadline = Some(Instant::now() + LOOKUP_TIME);
        let answer = (process.channel.send(name.as_bytes()).and_then(|()| process.channel.receive(deadline)))
            .map_err(|error| setup(format!("cannot look for {name}: {error}\n{}", process.errors())))?;
        let path = PathBuf::from(OsString::from_vec(answer));
        if path.as_os_str().is_empty() {
            let python = self.0.interpreter.path.display();
            Err(setup(format!("{name} is neither a file nor a module that {python} can import")))
        } else if path.is_absolute() && (path.is_dir() || path.extension().is_some_and(|it| it == "py")) {
            Ok(path)
        } else {
            Err(setup(format!("the module {name} has no Python source ({})", path.display())))
        }
    }
}

fn setup(cause: impl ToString) -> FrontEndError {
    FrontEndError::Setup(cause.to_string())
}

fn unpack(folder: &Dir<'_>, root: &Path) -> io::Result<()> {
    fs::create_dir_all(root.join(folder.path()))?;
    for file in folder.files() {
        fs::write(root.join(file.path()), file.contents())?;
    }
    let is_cache = |folder: &Dir<'_>| {
        folder
            .path()
            .file_name()
            .is_some_and(|name| name == "__pycache__" || name.as_encoded_bytes()[0] == b'.')
    };
    folder.dirs().filter(|folder| !is_cache(folder)).try_for_each(|folder| unpack(folder, root))
}
