//! The interpreter that has imported the module with instrumentation, and runs cases.

mod loading;

use std::borrow::Cow;
use std::time::{Duration, Instant};

use pathcomb_model::{Case, FrontEndError, Limit, Outcome, Program, SiteId, Trace, Watch, wire};
use pathcomb_python_wire::{Batch, Board, Moment, Reply, decode_trace};
use pathcomb_sandbox::{ChannelError, interrupt};

use crate::discover::Outline;
use crate::locate::Module;
use crate::{Environment, Options, Process};

/// How often the interrupt flag is looked at.
const SLICE: Duration = Duration::from_millis(50);
/// The supervisor answers well within this time of a run's end, unless something has happened to it.
const SILENCE: Duration = Duration::from_secs(5);

/// An interpreter that has imported the module, and waits for its [`Program`].
pub struct Loaded {
    /// From `_pathcomb.discover.describe`.
    pub facts: String,
    pub outline: Outline,
    pub worker: Worker,
}

#[derive(Debug)]
pub struct Worker {
    process: Process,
    board: Board,
}

/// Why a worker is of no more use.
#[derive(Debug)]
pub enum Failure {
    /// It is gone, or silent. The code under test may be to blame.
    Lost(String),
    Broken(String),
}

impl From<Failure> for FrontEndError {
    fn from(failure: Failure) -> FrontEndError {
        let (Failure::Lost(cause) | Failure::Broken(cause)) = failure;
        FrontEndError::Internal(format!("the Python worker failed: {cause}"))
    }
}

impl Worker {
    pub fn load(
        environment: &Environment,
        module: &Module,
        options: &Options,
        deadline: Option<Instant>,
    ) -> Result<Loaded, FrontEndError> {
        loading::load(environment, module, options, deadline)
    }

    /// Gives it the tables that cases refer to. It must be called once, before [`Worker::run`].
    pub fn start(&mut self, program: &Program) -> Result<(), Failure> {
        self.board.allow_until(Moment::now().after(loading::IMPORT_TIME));
        self.board.set_deadline(Moment::NEVER);
        self.ask(program, false)
    }

    /// The traces of the first cases, of at least one.
    pub fn run(
        &mut self,
        cases: &[Case],
        watch: &Watch,
        deadline: Option<Instant>,
    ) -> Result<Vec<Trace>, Failure> {
        let batch = Batch { cases: Cow::Borrowed(cases), watch: Cow::Borrowed(watch) };
        // A runner can die before its first case, from something that an earlier run set off.
        for _ in 0..3 {
            let now = Instant::now();
            if interrupt::requested() || deadline.is_some_and(|deadline| deadline <= now) {
                let outcome = Outcome::Overran { site: SiteId::NONE, limit: Limit::Time };
                return Ok(vec![Trace { outcome, ..Trace::default() }]);
            }
            self.board.clear();
            self.board.set_deadline(deadline.map_or(Moment::NEVER, |it| Moment::now().after(it - now)));
            self.board.allow_until(Moment::now().after(SILENCE));
            self.ask(&batch, true)?;
            let mut traces = self.board.records(decode_trace);
            traces.truncate(cases.len());
            if !traces.is_empty() {
                return Ok(traces);
            }
        }
        Err(Failure::Lost(format!("its runners end without running anything\n{}", self.process.errors())))
    }

    fn ask(&mut self, request: &impl serde::Serialize, interruptible: bool) -> Result<(), Failure> {
        let frame = wire::encode(request).map_err(|error| Failure::Broken(error.to_string()))?;
        let sent = self.process.channel.send_until(&frame, Some(Instant::now() + loading::IMPORT_TIME));
        let answer = sent.and_then(|()| self.receive(interruptible));
        let answer = answer.map_err(|error| Failure::Lost(format!("{error}\n{}", self.process.errors())))?;
        match wire::decode(&answer).map_err(|error| Failure::Lost(error.to_string()))? {
            Reply::Done => Ok(()),
            Reply::Broken(cause) => Err(Failure::Broken(cause)),
        }
    }

    fn receive(&mut self, interruptible: bool) -> Result<Vec<u8>, ChannelError> {
        let mut overdue_for = Duration::ZERO;
        loop {
            match self.process.channel.receive(Some(Instant::now() + SLICE)) {
                Err(ChannelError::TimedOut) if overdue_for < SILENCE => {}
                answer => return answer,
            }
            if interruptible && interrupt::requested() {
                self.board.set_deadline(Moment::now().min(self.board.deadline()));
            }
            overdue_for = if self.board.is_overdue() { overdue_for + SLICE } else { Duration::ZERO };
        }
    }
}
