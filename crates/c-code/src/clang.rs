//! Finding the user's clang, and running it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use pathcomb_sandbox::{Output, Scratch, run_supervised};

use crate::flags::IR_FLAGS;
use crate::module::absolute;
use crate::names::returns_no_int;
use crate::{Checks, Code, Error, LENIENT_FLAGS, Module, Unit, link};

/// Stands in for `<klee/klee.h>`.
pub const KLEE_HEADER: &str = include_str!("klee.h");

const OLDEST_VERSION: u32 = 14;
const TIME_LIMIT: Duration = Duration::from_secs(300);
const OUTPUT_LIMIT: usize = 128 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clang {
    path: PathBuf,
    version: u32,
}

impl Clang {
    /// The choice, or else `PATHCOMB_CLANG`, `clang`, or the newest `clang-N` on the path.
    pub fn find(choice: Option<&Path>) -> Result<Clang, Error> {
        let named = env::var_os("PATHCOMB_CLANG").filter(|name| !name.is_empty()).map(PathBuf::from);
        if let Some(path) = choice.or(named.as_deref()) {
            return Clang::at(path);
        }
        Clang::at(Path::new("clang")).or_else(|error| newest().map_or(Err(error), |path| Clang::at(&path)))
    }

    fn at(name: &Path) -> Result<Clang, Error> {
        let refuse = |reason: &str| Error::NoClang(format!("`{}` {reason}", name.display()));
        let path = locate(name).ok_or_else(|| refuse("was not found"))?;
        let mut command = Command::new(&path);
        command.arg("--version");
        let output = run_supervised(command, TIME_LIMIT, 1 << 16)
            .map_err(|error| refuse(&format!("cannot be run: {error}")))?;
        let text = output.stdout.text();
        let version = (text.split_once("clang version "))
            .and_then(|(_, rest)| rest.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok())
            .ok_or_else(|| refuse("is not clang"))?;
        if version < OLDEST_VERSION {
            return Err(refuse(&format!("is clang {version}")));
        }
        Ok(Clang { path, version })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn compile(&self, unit: &Unit, checks: Checks) -> Result<Module, Error> {
        let (text, headers) = self.translate(unit, checks)?;
        Module::read(&text, unit, &headers)
    }

    /// Compiles and links one text.
    pub fn compile_text(&self, text: &str, checks: Checks) -> Result<Code, Error> {
        let source = PathBuf::from("source.c");
        let scratch = Scratch::new().map_err(|error| failure(&source, error))?;
        fs::write(scratch.path().join(&source), text).map_err(|error| failure(&source, error))?;
        let unit = Unit { source, directory: scratch.path().to_owned(), flags: Vec::new() };
        link(&[&self.compile(&unit, checks)?])
    }

    /// Compiles and links a text that follows a unit's source.
    pub fn compile_after(&self, unit: &Unit, text: &str) -> Result<Code, Error> {
        let scratch = Scratch::new().map_err(|error| failure(&unit.source, error))?;
        let source = scratch.path().join("sequel.c");
        fs::write(&source, text).map_err(|error| failure(&unit.source, error))?;
        let first = ["-include".into(), absolute(&unit.directory, &unit.source).into()];
        let unit =
            Unit { source, directory: unit.directory.clone(), flags: [&unit.flags[..], &first].concat() };
        link(&[&self.compile(&unit, Checks::default())?])
    }

    /// The unit's IR, and the files that it reads apart from the system's.
    pub fn translate(&self, unit: &Unit, checks: Checks) -> Result<(String, Vec<PathBuf>), Error> {
        let source = &unit.source;
        let scratch = scratch_with_headers(source)?;
        let mut flags = unit.meaningful_flags();
        let mut has_builtins = false;
        loop {
            let mut all = flags.clone();
            all.extend((!has_builtins).then(|| "-fno-builtin".into()));
            let output = self.run(unit, &all, checks, scratch.path())?;
            let (text, message) = (output.stdout.text(), output.stderr.text());
            if output.status.success() && (has_builtins || !lacks_prototypes(&text)) {
                let rule = fs::read(scratch.path().join("headers")).unwrap_or_default();
                let headers =
                    prerequisites(&rule).iter().map(|path| absolute(&unit.directory, path)).collect();
                return Ok((text.into_owned(), headers));
            }
            // A project that is built with gcc has flags that clang does not know.
            let count = flags.len();
            flags.retain(|flag| !is_refused(flag, &message));
            if flags.len() == count && std::mem::replace(&mut has_builtins, true) {
                let message = match output.status.signal() {
                    Some(signal) => {
                        format!("{message}clang died of signal {signal}; the code may be nested too deeply")
                    }
                    None => message.trim_end().to_owned(),
                };
                return Err(Error::Compile { file: source.clone(), message });
            }
        }
    }

    /// The unit with its headers in place and its macros expanded, and with their `#define` lines.
    pub fn preprocess(&self, unit: &Unit) -> Result<String, Error> {
        let scratch = scratch_with_headers(&unit.source)?;
        let flags = [unit.meaningful_flags(), ["-E", "-P", "-dD"].map(OsString::from).to_vec()].concat();
        Ok(self.run(unit, &flags, Checks::default(), scratch.path())?.stdout.text().into_owned())
    }

    fn run(&self, unit: &Unit, flags: &[OsString], checks: Checks, scratch: &Path) -> Result<Output, Error> {
        let mut command = Command::new(&self.path);
        if !unit.directory.as_os_str().is_empty() {
            command.current_dir(&unit.directory);
        }
        command.args(flags).args(IR_FLAGS).args(LENIENT_FLAGS);
        command.args(checks.sanitizers().iter().map(|name| format!("-fsanitize={name}")));
        if unit.source.extension().is_some_and(|extension| extension == "h") {
            command.arg("-femit-all-decls");
        }
        command.arg("-idirafter").arg(scratch);
        command.args(["-MMD", "-MT", "unit", "-MF"]).arg(scratch.join("headers"));
        command.args(["-o", "-", "-x", "c"]);
        match unit.source.as_os_str().as_encoded_bytes().first() {
            Some(b'-' | b'@') => command.arg(Path::new(".").join(&unit.source)),
            _ => command.arg(&unit.source),
        };
        let output = run_supervised(command, TIME_LIMIT, OUTPUT_LIMIT)
            .map_err(|error| failure(&unit.source, error))?;
        let reason = match (output.stdout.truncated, output.timed_out) {
            (true, _) => format!("its IR has more than {} MiB", OUTPUT_LIMIT >> 20),
            (_, true) => format!("clang takes more than {} s for it", TIME_LIMIT.as_secs()),
            _ => return Ok(output),
        };
        Err(Error::Refused { file: unit.source.clone(), reason })
    }
}

/// Finds clang, and compiles and links one text.
pub fn from_source(text: &str) -> Result<Code, Error> {
    static FOUND: std::sync::OnceLock<Clang> = std::sync::OnceLock::new();
    let clang = match FOUND.get() {
        Some(clang) => clang,
        None => Clang::find(None).map(|clang| FOUND.get_or_init(|| clang))?,
    };
    clang.compile_text(text, Checks::default())
}

fn scratch_with_headers(source: &Path) -> Result<Scratch, Error> {
    let scratch = Scratch::new().map_err(|error| failure(source, error))?;
    let klee = scratch.path().join("klee");
    let written = fs::create_dir(&klee).and_then(|()| fs::write(klee.join("klee.h"), KLEE_HEADER));
    written.map(|()| scratch).map_err(|error| failure(source, error))
}

fn failure(file: &Path, reason: impl ToString) -> Error {
    Error::Run { file: file.to_owned(), reason: reason.to_string() }
}

fn folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn locate(name: &Path) -> Option<PathBuf> {
    let candidates = match name.components().count() {
        1 => folders().iter().map(|folder| folder.join(name)).collect(),
        _ => vec![name.to_owned()],
    };
    std::path::absolute(candidates.into_iter().find(|path| path.is_file())?).ok()
}

fn newest() -> Option<PathBuf> {
    let entries = folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let numbered = entries.filter_map(|entry| {
        let version: u32 = entry.file_name().to_str()?.strip_prefix("clang-")?.parse().ok()?;
        Some((version, entry.path()))
    });
    numbered.max().map(|(_, path)| path)
}

fn is_refused(flag: &OsStr, message: &str) -> bool {
    let quoted = format!("'{}'", flag.to_string_lossy());
    let refusals = ["unknown argument", "unsupported option"];
    message.lines().any(|line| {
        refusals
            .iter()
            .filter_map(|refusal| line.split_once(refusal))
            .any(|(_, rest)| rest.trim_start_matches([':', ' ']).starts_with(&quoted))
    })
}

/// Whether a function of libc that returns no `int` is called without a declaration. Only with its built-in
/// functions does clang know better then.
fn lacks_prototypes(text: &str) -> bool {
    let declarations = text.lines().filter(|line| line.starts_with("declare "));
    let mut names = declarations.filter_map(|line| Some(line.split_once(" i32 @")?.1.split_once("(...)")?.0));
    names.any(returns_no_int)
}

/// The paths after the colon of a rule for `make`.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut bytes = rule.iter().copied().skip_while(|&byte| byte != b':').skip(1).peekable();
    while let Some(byte) = bytes.next() {
        let literal = match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#')) | (b'$', Some(b'$')) => bytes.next(),
            (b'\\', Some(b'\n')) | (b' ' | b'\n', _) => None,
            _ => Some(byte),
        };
        match (literal, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
    }
    words.into_iter().filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}
