//! Runs a native program in the sandbox.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pathcomb_model::{DataFile, FrontEndError};
use pathcomb_sandbox::{Child, Effects, Limits, Policy, Sandbox, Scratch};

use super::build::{Workshop, write_file};
use super::time_left;

const LOOK_PERIOD: Duration = Duration::from_millis(20);
/// Sanitizers allow no limit on the address space, so we watch what is in use.
const MAX_RESIDENT: u64 = 3 << 30;
/// On a busy machine, the clock runs this many times faster than a process's own time.
const CONTENTION: u32 = 10;
/// How much of the end of the error output is read.
const TAIL: u64 = 16 << 20;

pub struct Launch<'a> {
    pub program: &'a Path,
    pub arguments: Vec<String>,
    /// The only variables that it has, but for those that find libraries.
    pub environment: Vec<(&'static str, String)>,
    pub stdin: &'a [u8],
    /// What its working folder holds.
    pub files: &'a [DataFile],
    /// Whether its standard output is wanted.
    pub keeps_output: bool,
    /// How much processor time it gets.
    pub patience: Duration,
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// It used up its time, its memory or its room for output.
    Endless,
    /// The deadline came first.
    Late,
}

pub struct Ran {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub effects: Effects,
    /// Whether anything is left in its working folder.
    pub has_litter: bool,
}

impl Launch<'_> {
    /// Runs it up to `starts` times, while it dies without a word, as a sanitizer's runtime may before `main`.
    pub fn run_steadily(
        &self,
        sandbox: &Sandbox,
        workshop: &Workshop,
        starts: usize,
    ) -> Result<Ran, FrontEndError> {
        let ran = self.run(sandbox, workshop)?;
        let is_stillborn = ran.ending == Ending::Signalled(libc::SIGSEGV) && ran.stderr.is_empty()
            || ran.stderr.contains("FATAL: MemorySanitizer can not mmap");
        if is_stillborn && starts > 1 { self.run_steadily(sandbox, workshop, starts - 1) } else { Ok(ran) }
    }

    fn run(&self, sandbox: &Sandbox, workshop: &Workshop) -> Result<Ran, FrontEndError> {
        let failed =
            |error: &dyn std::fmt::Display| FrontEndError::Setup(format!("cannot run native code: {error}"));
        let scratch = Scratch::new().map_err(|error| failed(&error))?;
        for file in self.files {
            if !is_plain_path(file.name.as_bytes()) {
                return Err(FrontEndError::Setup(format!("`{}` is no name for an input file", file.name)));
            }
            write_file(&scratch.path().join(&file.name), &file.bytes.0)?;
        }
        let stdin = workshop.write(&workshop.fresh(".in"), self.stdin)?;
        let (errors, output) = (workshop.fresh(".err"), self.keeps_output.then(|| workshop.fresh(".out")));
        let mut command = Command::new(self.program);
        command.args(&self.arguments).env_clear().envs(self.environment.iter().cloned());
        command.envs(std::env::var_os("LD_LIBRARY_PATH").map(|folders| ("LD_LIBRARY_PATH", folders)));
        command.stdin(File::open(stdin).map_err(|error| failed(&error))?);
        let sink = output.as_ref().map(File::create).transpose().map_err(|error| failed(&error))?;
        command.stdout(sink.map_or(Stdio::null(), Stdio::from));
        command.stderr(File::create(&errors).map_err(|error| failed(&error))?);
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe {
            command.pre_exec(|| {
                // Runtimes before clang 18 crash where the kernel spreads mappings as widely as newer ones do.
                libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
                Ok(())
            });
        }
        let policy = Policy::new(scratch.path()).limits(Limits { address_space: None, ..Limits::default() });
        let mut child = sandbox.spawn(command, policy).map_err(|error| failed(&error))?;
        let ending = self.wait(&mut child).map_err(|error| failed(&error))?;
        let _ = child.kill();
        let stderr = String::from_utf8_lossy(&tail(&errors).map_err(|error| failed(&error))?).into_owned();
        let stdout = output.as_deref().map_or(Ok(Vec::new()), tail).map_err(|error| failed(&error))?;
        let _ = fs::remove_file(errors);
        let has_litter = fs::read_dir(scratch.path()).is_ok_and(|mut entries| entries.next().is_some());
        Ok(Ran { ending, stdout, stderr, effects: child.take_effects(), has_litter })
    }

    fn wait(&self, child: &mut Child) -> std::io::Result<Ending> {
        let started = Instant::now();
        loop {
            if let Some(status) = child.wait_timeout(LOOK_PERIOD)? {
                return Ok(match status.signal() {
                    Some(libc::SIGXFSZ) => Ending::Endless,
                    Some(signal) => Ending::Signalled(signal),
                    None => Ending::Exited(status.code().unwrap_or(0)),
                });
            }
            let (time, resident) = usage(child.id()).unwrap_or_default();
            if time >= self.patience
                || resident > MAX_RESIDENT
                || started.elapsed() >= self.patience * CONTENTION
            {
                return Ok(Ending::Endless);
            } else if time_left(self.deadline).is_none() {
                return Ok(Ending::Late);
            }
        }
    }
}

/// Whether a path names a file below the working folder, in a way that any file system takes.
pub fn is_plain_path(path: &[u8]) -> bool {
    let is_plain = |name: &str| !["", ".", ".."].contains(&name) && !name.contains(char::is_control);
    path.len() < 200 && str::from_utf8(path).is_ok_and(|path| path.split('/').all(is_plain))
}

/// The processor time and the resident bytes of a process.
fn usage(process: u32) -> Option<(Duration, u64)> {
    let text = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The fields after the name are counted from 3.
    let fields: Vec<&str> = text.rsplit_once(") ")?.1.split(' ').collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    // SAFETY: `sysconf` only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    Some((Duration::from_millis(10 * (field(14)? + field(15)?)), field(24)? * page))
}

fn tail(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL)))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
