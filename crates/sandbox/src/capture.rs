//! Running a command to its end, with a time limit and a cap on what is kept of its output.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::{Child, Effects, Error, Policy, Sandbox, spawn_supervised, sys};

/// The start of what a child wrote to one stream.
#[derive(Clone, Debug, Default)]
pub struct Captured {
    /// At most as many bytes as the cap.
    pub bytes: Vec<u8>,
    /// Whether the child wrote more.
    pub truncated: bool,
}

impl Captured {
    /// The bytes as text, with invalid UTF-8 replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

/// How a command ended, and what it wrote.
#[derive(Clone, Debug)]
pub struct Output {
    /// The exit status; death by `SIGKILL` after a time-out.
    pub status: ExitStatus,
    /// Whether we killed it for running too long.
    pub timed_out: bool,
    /// Its standard output.
    pub stdout: Captured,
    /// Its error output.
    pub stderr: Captured,
    /// See [`Child::take_effects`].
    pub effects: Effects,
}

impl Sandbox {
    /// Runs `command` with no input for at most `time`, keeping `cap` bytes of each output stream.
    pub fn run(&self, command: Command, policy: Policy, time: Duration, cap: usize) -> Result<Output, Error> {
        let failed = Error::spawning(&command);
        self.spawn(piped(command), policy)?.wait_with_output(time, cap).map_err(failed)
    }
}

/// Like [`Sandbox::run`], for a trusted program.
pub fn run_supervised(command: Command, time: Duration, cap: usize) -> Result<Output, Error> {
    let failed = Error::spawning(&command);
    spawn_supervised(piped(command))?.wait_with_output(time, cap).map_err(failed)
}

fn piped(mut command: Command) -> Command {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

impl Child {
    /// Waits at most `time` for the child to exit, then kills it. Keeps `cap` bytes of each piped output
    /// stream and discards the rest, so that the child never blocks on a full pipe.
    pub fn wait_with_output(mut self, time: Duration, cap: usize) -> io::Result<Output> {
        let deadline = Instant::now().checked_add(time);
        self.stdin = None;
        let mut streams = [Stream::new(self.stdout.take(), cap), Stream::new(self.stderr.take(), cap)];
        let timed_out = loop {
            let mut fds = [streams[0].readable(), streams[1].readable(), sys::readable(self.exit_fd())];
            sys::poll(&mut fds, deadline)?;
            if fds[2].revents != 0 {
                break false;
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break true;
            }
            for (stream, _) in streams.iter_mut().zip(fds).filter(|(_, fd)| fd.revents != 0) {
                stream.read()?;
            }
        };
        let status = self.kill()?;
        for stream in &mut streams {
            while !stream.captured.truncated && sys::poll(&mut [stream.readable()], Some(Instant::now()))? {
                stream.read()?;
            }
        }
        let [stdout, stderr] = streams.map(|stream| stream.captured);
        Ok(Output { status, timed_out, stdout, stderr, effects: self.take_effects() })
    }
}

struct Stream {
    pipe: Option<File>,
    cap: usize,
    captured: Captured,
}

impl Stream {
    fn new(pipe: Option<impl Into<OwnedFd>>, cap: usize) -> Self {
        Self { pipe: pipe.map(|pipe| File::from(pipe.into())), cap, captured: Captured::default() }
    }

    fn readable(&self) -> libc::pollfd {
        sys::readable(self.pipe.as_ref().map_or(-1, File::as_raw_fd))
    }

    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let mut chunk = [0; 1 << 14];
        let length = pipe.read(&mut chunk)?;
        if length == 0 {
            self.pipe = None;
        }
        let kept = length.min(self.cap - self.captured.bytes.len());
        self.captured.bytes.extend_from_slice(&chunk[..kept]);
        self.captured.truncated |= kept < length;
        Ok(())
    }
}
