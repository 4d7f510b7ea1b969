use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use pathcomb_sandbox::{Effect, Effects, Limits, Output, Policy, Sandbox, Scratch, Support};

/// Long enough that only a hang reaches it.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// `attempt` prints how one line of code ended: `ok`, or the name of its error number.
const PRELUDE: &str = "
import ctypes, errno, os, resource, signal, socket, sys, threading, time
def attempt(code):
    try:
        exec(code, globals())
        print('ok', flush=True)
    except OSError as error:
        print(errno.errorcode[error.errno], flush=True)
def native(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), name)
";

/// The interpreter itself, since a version manager's launcher starts processes and writes files.
static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    let launcher = env::var_os("PATHCOMB_TEST_PYTHON").unwrap_or("python3".into());
    let output = Command::new(launcher).args(["-c", "import sys; print(sys.executable)"]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
});

pub fn python(code: &str) -> Command {
    let mut command = Command::new(&*PYTHON);
    command.args(["-ISB", "-c", &format!("{PRELUDE}{code}")]);
    command
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

pub fn confined() -> Sandbox {
    let sandbox = Sandbox::new().unwrap();
    assert!(sandbox.support().monitor, "these tests need seccomp notifications");
    sandbox
}

pub fn unmonitored() -> Sandbox {
    Sandbox::with_support(Support { monitor: false, ..Support::probe() }).unwrap()
}

pub fn run(sandbox: &Sandbox, command: Command) -> Output {
    run_limited(sandbox, command, Limits::default())
}

pub fn run_limited(sandbox: &Sandbox, command: Command, limits: Limits) -> Output {
    let scratch = Scratch::new().unwrap();
    let output = sandbox.run(command, Policy::new(scratch.path()).limits(limits), PATIENCE, 1 << 16).unwrap();
    assert!(!output.timed_out, "{}", output.stderr.text());
    output
}

/// The words that a successful child printed.
pub fn words(output: &Output) -> Vec<String> {
    assert!(output.status.success(), "{}: {}{}", output.status, output.stdout.text(), output.stderr.text());
    output.stdout.text().split_whitespace().map(String::from).collect()
}

/// Runs one line of Python, with `target` defined, and returns how it ended and what was noticed.
pub fn attempt(sandbox: &Sandbox, target: impl AsRef<Path>, code: &str) -> (String, Effects) {
    let mut command = python("target = sys.argv[1]\nattempt(sys.argv[2])");
    command.arg(target.as_ref()).arg(code);
    let output = run(sandbox, command);
    (words(&output).concat(), output.effects)
}

pub fn only(effect: Effect) -> Effects {
    [effect].into_iter().collect()
}

/// A command that runs the test `name` of this binary again, as a process that [`is_replica`].
pub fn replica(name: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([name, "--exact", "--nocapture", "--quiet"]).env("PATHCOMB_TEST_REPLICA", "1");
    command
}

pub fn is_replica() -> bool {
    env::var_os("PATHCOMB_TEST_REPLICA").is_some()
}

/// Skips to the line that starts with `label`, and returns the rest of it.
pub fn read_labelled(reader: &mut BufReader<impl Read>, label: &str) -> String {
    let rest = reader.lines().find_map(|line| Some(line.unwrap().strip_prefix(label)?.trim().to_owned()));
    rest.unwrap_or_else(|| panic!("no line starts with {label}"))
}

pub fn exists(pid: &str) -> bool {
    Path::new("/proc").join(pid).exists()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
