//! A solver program that reads commands and can be killed.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use pathcomb_sandbox::{Child, interrupt, spawn_supervised};

/// How often a wait looks at the clock and the interrupt flag.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_REPLY_BYTES: usize = 64 << 20;
/// Echoed after each batch of commands, to show where the reply ends.
const END_MARK: &str = "pathcomb-end";

/// Why there is no reply. The process is of no more use.
#[derive(Debug)]
pub enum Failure {
    TimedOut,
    /// It ended or babbled, after writing this.
    Died(String),
}

pub struct Process {
    /// A socket stands in for a pair of pipes because it has time-outs.
    stream: UnixStream,
    _child: Child,
}

impl Process {
    pub fn start(mut command: Command) -> io::Result<Process> {
        let (stream, theirs) = UnixStream::pair()?;
        stream.set_read_timeout(Some(POLL_INTERVAL))?;
        stream.set_write_timeout(Some(POLL_INTERVAL))?;
        let theirs = OwnedFd::from(theirs);
        command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
        let child = spawn_supervised(command).map_err(io::Error::other)?;
        Ok(Process { stream, _child: child })
    }

    /// Sends commands and returns all that they print.
    pub fn exchange(&mut self, commands: &str, deadline: Instant) -> Result<String, Failure> {
        let request = format!("{commands}\n(echo \"{END_MARK}\")\n");
        let mut unsent = request.as_bytes();
        let mut reply = Vec::new();
        let mut buffer = [0; 8192];
        loop {
            if interrupt::requested() || Instant::now() >= deadline {
                return Err(Failure::TimedOut);
            }
            if !unsent.is_empty() {
                match self.stream.write(unsent) {
                    Ok(sent) => {
                        unsent = &unsent[sent..];
                        continue;
                    }
                    // It may be waiting for us to read.
                    Err(error) if is_transient(&error) => {}
                    // Its last words tell why it is gone.
                    Err(_) => unsent = &[],
                }
            }
            match self.stream.read(&mut buffer) {
                Ok(count @ 1..) if reply.len() < MAX_REPLY_BYTES => reply.extend(&buffer[..count]),
                Err(error) if is_transient(&error) => continue,
                _ => return Err(Failure::Died(String::from_utf8_lossy(&reply).into_owned())),
            }
            if let Some(text) = before_end_mark(&reply) {
                return Ok(String::from_utf8_lossy(text).into_owned());
            }
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

/// The standard has `echo` print the quotes, and Z3 leaves them out.
fn before_end_mark(reply: &[u8]) -> Option<&[u8]> {
    let line = reply.strip_suffix(b"\n")?.trim_ascii_end();
    match line.strip_suffix(b"\"") {
        Some(quoted) => quoted.strip_suffix(END_MARK.as_bytes())?.strip_suffix(b"\""),
        None => line.strip_suffix(END_MARK.as_bytes()),
    }
}
