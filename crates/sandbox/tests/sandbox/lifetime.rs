use std::io::BufReader;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::thread;
use std::time::Duration;

use pathcomb_sandbox::{Child, Policy, Sandbox, Scratch, interrupt, spawn_supervised};

use crate::support::*;

/// Prints the ids of itself, a child, and an orphan that leaves the session if it may.
const FAMILY: &str = "
reader, writer = os.pipe()
child = os.fork() or time.sleep(1000)
if not os.fork():
    if not os.fork():
        attempt('os.setsid()')
        os.write(writer, b'%d' % os.getpid())
        time.sleep(1000)
    os._exit(0)
os.wait()
print('family', os.getpid(), child, int(os.read(reader, 20)), flush=True)
sys.stdin.read()
";

/// One family for each way to spawn, and the ids of all their members.
fn families(scratch: &Path) -> (Vec<Child>, Vec<String>) {
    let mut pids = Vec::new();
    let spawn = |sandbox: Option<Sandbox>| {
        let mut command = python(FAMILY);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = match sandbox {
            Some(sandbox) => sandbox.spawn(command, Policy::new(scratch)).unwrap(),
            None => spawn_supervised(command).unwrap(),
        };
        let line = read_labelled(&mut BufReader::new(child.stdout.as_mut().unwrap()), "family");
        assert!(line.starts_with(&format!("{} ", child.id())));
        pids.extend(line.split(' ').map(String::from));
        child
    };
    let children = [Some(confined()), Some(Sandbox::unconfined()), None].map(spawn).into();
    assert!(pids.iter().all(|pid| exists(pid)));
    (children, pids)
}

#[test]
fn a_keeper_holds_no_copy_of_our_heap() {
    let heap = std::hint::black_box(vec![1u8; 64 << 20]);
    let mut command = Command::new("cat");
    command.stdin(Stdio::piped());
    let mut child = spawn_supervised(command).unwrap();
    let field = |pid: u64, name: &str| -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    };
    let keeper = field(child.id().into(), "PPid:");
    let has_shed = (0..3_000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        field(keeper, "RssAnon:") < 32 << 10
    });
    assert!(has_shed && heap.iter().step_by(4096).all(|&byte| byte == 1));
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn dropping_a_child_kills_and_reaps_its_family() {
    let scratch = Scratch::new().unwrap();
    let (children, pids) = families(scratch.path());
    drop(children);
    assert!(!pids.iter().any(|pid| exists(pid)));
}

#[test]
fn a_child_that_exits_takes_its_family_along() {
    let scratch = Scratch::new().unwrap();
    let (mut children, pids) = families(scratch.path());
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert!(!pids.iter().any(|pid| exists(pid)));
}

#[test]
fn children_outlive_the_thread_that_spawned_them() {
    let scratch = Scratch::new().unwrap();
    let folder = scratch.path().to_owned();
    let (mut children, _) = thread::spawn(move || families(&folder)).join().unwrap();
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
}

#[test]
fn a_crash_shows_as_its_signal() {
    assert_eq!(run(&confined(), python("ctypes.string_at(0)")).status.signal(), Some(libc::SIGSEGV));
}

/// A replica in a process group of its own, like a job in a shell.
struct Job {
    process: std::process::Child,
    output: BufReader<ChildStdout>,
}

impl Job {
    fn start(mut command: Command) -> Self {
        let mut process =
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the group is that of our own unreaped child.
        assert_eq!(unsafe { libc::killpg(self.process.id() as i32, signal) }, 0);
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn nothing_survives_our_sigkill() {
    if is_replica() {
        let (_children, pids) = families(&std::env::temp_dir());
        println!("pids {}", pids.join(" "));
        std::io::stdin().lines().next();
        return;
    }
    let scratch = Scratch::new().unwrap();
    let mut command = replica("lifetime::nothing_survives_our_sigkill");
    command.env("TMPDIR", scratch.path());
    let mut job = Job::start(command);
    let pids = read_labelled(&mut job.output, "pids");
    job.signal(libc::SIGKILL);
    eventually("the families are gone", || !pids.split(' ').any(exists));
}

#[test]
fn the_first_interrupt_spares_children_and_the_second_ends_everything() {
    if is_replica() {
        interrupt::install().unwrap();
        let scratch = Scratch::new().unwrap();
        let (mut children, pids) = families(scratch.path());
        assert!(!interrupt::requested());
        println!("scratch {}\npids {}", scratch.path().display(), pids.join(" "));
        eventually("the flag is set", interrupt::requested);
        // Also outlasts the time in which a second signal counts as an echo of the first.
        let pause = Duration::from_millis(100);
        let spared = children.iter_mut().all(|child| child.wait_timeout(pause).unwrap().is_none());
        println!("spared {spared}");
        std::io::stdin().lines().next();
        return;
    }
    let mut job =
        Job::start(replica("lifetime::the_first_interrupt_spares_children_and_the_second_ends_everything"));
    let scratch = read_labelled(&mut job.output, "scratch");
    let pids = read_labelled(&mut job.output, "pids");
    job.signal(libc::SIGINT);
    assert_eq!(read_labelled(&mut job.output, "spared"), "true");
    let _input = job.process.stdin.take();
    job.signal(libc::SIGTERM);
    assert_eq!(job.process.wait().unwrap().code(), Some(128 + libc::SIGTERM));
    eventually("the families are gone", || !pids.split(' ').any(exists));
    assert!(!Path::new(&scratch).exists());
}
