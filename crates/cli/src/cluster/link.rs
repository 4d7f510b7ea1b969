//! The Python process that speaks to Dask for us.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use pathcomb_sandbox::{Scratch, interrupt};
use serde::Deserialize;

use crate::failure::Failure;

const BRIDGE: &str = include_str!("../../py/bridge.py");
const POLL: Duration = Duration::from_millis(20);
/// How long answers are awaited after Ctrl-C.
const HURRY: Duration = Duration::from_secs(10);
/// How long the bridge may take to tidy up on the cluster.
const PARTING: Duration = Duration::from_secs(3);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    id: u64,
    error: Option<String>,
    /// In the first reply, how many tasks the cluster can do at once.
    pub places: usize,
    pub worker: String,
    pub answer: String,
}

/// None once the bridge has ended.
type Waiting = Mutex<Option<HashMap<u64, Sender<Reply>>>>;

pub struct Link {
    child: Child,
    input: Mutex<Option<ChildStdin>>,
    waiting: Arc<Waiting>,
    next_id: AtomicU64,
    stopped_at: OnceLock<Instant>,
    /// Holds the script and its log. None of the user's modules can be imported from there.
    folder: Scratch,
}

impl Link {
    /// `patience` is for the scheduler to answer, and again for its first worker to come. Gives the first reply too.
    pub fn open(address: &str, commission: &str, patience: Duration) -> Result<(Link, Reply), Failure> {
        let folder = Scratch::new().map_err(|error| Failure::Setup(error.to_string()))?;
        let (python, script) = (python(), folder.path().join("pathcomb_bridge.py"));
        let spawn = || {
            std::fs::write(&script, BRIDGE)?;
            let mut command = Command::new(&python);
            command.arg(&script).args([address, &patience.as_secs_f64().to_string()]);
            command.stdin(Stdio::piped()).stdout(Stdio::piped());
            // Ctrl-C must not end it before the answers are in. It ends with its input, and so with us.
            command.process_group(0).stderr(std::fs::File::create(folder.path().join("log"))?).spawn()
        };
        let mut child = spawn().map_err(|error| {
            Failure::Setup(format!(
                "--cluster needs Python with Dask, and cannot run {}: {error}",
                python.display()
            ))
        })?;
        let (sender, first) = channel();
        let waiting = Arc::new(Mutex::new(Some(HashMap::from([(0, sender)]))));
        let (output, addressees) = (child.stdout.take(), waiting.clone());
        std::thread::spawn(move || {
            let lines =
                output.into_iter().flat_map(|output| BufReader::new(output).lines().map_while(Result::ok));
            for reply in lines.filter_map(|line| serde_json::from_str::<Reply>(&line).ok()) {
                let addressee = lock(&addressees).as_mut().and_then(|all| all.remove(&reply.id));
                let _ = addressee.map(|addressee| addressee.send(reply));
            }
            *lock(&addressees) = None;
        });
        let input = Mutex::new(child.stdin.take());
        let link =
            Link { child, input, waiting, next_id: AtomicU64::new(1), stopped_at: OnceLock::new(), folder };
        link.send(commission);
        let reply = link.receive(&first, interrupt::requested)?;
        Ok((link, reply.ok_or_else(|| Failure::Setup("interrupted before the cluster answered".to_owned()))?))
    }

    /// Has Dask do a task by `end`. None if no answer has come a while after that.
    pub fn ask(
        &self,
        kind: &str,
        task: &str,
        end: Option<Instant>,
        grace: Duration,
    ) -> Result<Option<Reply>, Failure> {
        let (id, (sender, receiver)) = (self.next_id.fetch_add(1, Ordering::Relaxed), channel());
        lock(&self.waiting).as_mut().map(|all| all.insert(id, sender));
        let left = end.map(|end| end.saturating_duration_since(Instant::now()).as_secs_f64());
        self.send(&serde_json::json!({"id": id, "kind": kind, "left": left, "task": task}).to_string());
        self.receive(&receiver, || {
            let stop = || {
                self.send("stop");
                Instant::now()
            };
            interrupt::requested() && self.stopped_at.get_or_init(stop).elapsed() > HURRY
                || end.is_some_and(|end| Instant::now() > end + grace)
        })
    }

    /// If that fails, the bridge has ended, which the wait for its reply reports.
    fn send(&self, line: &str) {
        let _ = lock(&self.input).as_mut().map(|input| writeln!(input, "{line}"));
    }

    fn receive(
        &self,
        receiver: &Receiver<Reply>,
        gives_up: impl Fn() -> bool,
    ) -> Result<Option<Reply>, Failure> {
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(Reply { error: Some(cause), .. }) => return Err(Failure::Setup(cause)),
                Ok(reply) => return Ok(Some(reply)),
                Err(RecvTimeoutError::Timeout) if gives_up() => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let log = crate::source::read(&self.folder.path().join("log")).unwrap_or_default();
                    let cause =
                        log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no cause is known");
                    return Err(Failure::Setup(format!("the connection to the cluster has ended: {cause}")));
                }
            }
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        *lock(&self.input) = None;
        let end = Instant::now() + PARTING;
        while Instant::now() < end && matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(POLL);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// That of the environment which pathcomb is installed in, where its extra is too.
fn python() -> PathBuf {
    let chosen = std::env::var_os("PATHCOMB_CLUSTER_PYTHON").filter(|value| !value.is_empty());
    let beside =
        || Some(std::env::current_exe().ok()?.with_file_name("python3")).filter(|path| path.is_file());
    chosen.map(PathBuf::from).or_else(beside).unwrap_or_else(|| "python3".into())
}

pub(super) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
