//! The machine, and a run from start to end.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use pathcomb_c_code::{Code, Constant, FunctionId};
use pathcomb_model::{
    Cause, Failure, FindingKind, Limit, Loss, Observer, Outcome, SiteId, Step, Trace, Watch,
};
use pathcomb_term::{Arena, Assignment, Const, Term};
use rustc_hash::FxHashMap;

use crate::calls::Frame;
use crate::coverage::Coverage;
use crate::facts::Facts;
use crate::guesses::Guesses;
use crate::hang::Vigil;
use crate::libc::{self, Model};
use crate::memory::Memory;
use crate::record::Recorder;
use crate::rules::Watcher;
use crate::snapshot::Snapshots;
use crate::value::{Blame, Extra, Extras, Val};
use crate::{Fault, Foreign, Surroundings, Transcript, Units, Watchlist};

/// The run is over, or is unwinding. The machine knows why.
#[derive(Debug)]
pub struct Halt(());

pub type Flow<T> = Result<T, Halt>;

pub(crate) enum Ending {
    Outcome(Outcome),
    /// `longjmp` has put the frames in order, and the loop that runs the innermost goes on.
    Jump,
}

#[derive(Default)]
pub struct Settings {
    pub allocations_fail: bool,
    /// Whatever their bodies, these return an input.
    pub input_functions: Vec<String>,
    /// Whether a run that would change a real file ends as blocked. If not, [`Transcript::effect`] says that it would.
    pub blocks_effects: bool,
    /// Whether a block that is lost is no finding.
    pub ignores_leaks: bool,
    pub foreign: Option<Box<dyn Foreign>>,
    pub watchlist: Option<Arc<Watchlist>>,
    /// The functions that rules watch and that nothing defines.
    pub stand_ins: Vec<(String, StandIn)>,
}

/// What a function does that is only declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandIn {
    /// It returns an input, if anything.
    Input,
    /// It returns a new number each time.
    Descriptor,
    /// It returns a pointer to new zeros.
    Object,
}

/// What one run is to do.
pub struct Request<'a> {
    pub watch: &'a Watch,
    /// Where the trace's terms go.
    pub arena: &'a mut Arena,
    pub observer: &'a mut dyn Observer,
    pub surroundings: Surroundings,
    pub deadline: Option<Instant>,
    /// Whether to keep a [`Transcript`].
    pub transcribes: bool,
    /// Whether the last call is that of a program's `main`, for which `exit` is an ordinary end.
    pub is_program: bool,
}

pub struct Machine {
    pub(crate) code: Arc<Code>,
    pub(crate) settings: Settings,
    /// For each function that is not to run its body.
    pub(crate) models: Vec<Option<Model>>,
    pub(crate) usage: libc::Usage,

    /// The code's constants, then the frames' registers.
    pub(crate) registers: Vec<Val>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) memory: Memory,
    pub(crate) extras: Extras,
    /// How many extras the constants have.
    lasting_extras: usize,
    /// Instructions run, and their worth in the work of models.
    pub(crate) cost: u64,
    pub(crate) vigil: Vigil,
    pub(crate) guesses: Guesses,
    pub(crate) coverage: Coverage,
    pub(crate) ending: Option<Ending>,
    /// Whether the last call of the case has begun.
    pub(crate) is_under_test: bool,

    pub(crate) arena: Arena,
    /// Whether terms are built. It ends when a run has too many.
    pub(crate) is_symbolic: bool,
    pub(crate) term_limit: usize,
    pub(crate) assignment: Assignment,
    pub(crate) evaluated: FxHashMap<Term, Const>,
    pub(crate) facts: Facts,
    pub(crate) steps: Vec<Step>,
    pub(crate) losses: Vec<Loss>,
    pub(crate) recorder: Recorder,
    pub(crate) snapshots: Snapshots,
    pub(crate) watcher: Watcher,
    /// For an ending: what has gone to the standard output, and from 1 on to each stream that is an argument.
    pub(crate) printed: BTreeMap<u64, Vec<Units>>,
    pub(crate) exit_status: Option<Val>,

    pub(crate) watch: Watch,
    pub(crate) deadline: Option<Instant>,
    pub(crate) is_program: bool,
    pub(crate) surroundings: Surroundings,
    pub(crate) transcript: Option<Transcript>,
}

/// A run goes on concretely once it has made this many terms.
const MAX_TERMS: usize = 250_000;
const MAX_LOSSES: usize = 50;

impl Machine {
    pub fn new(code: Arc<Code>, settings: Settings) -> Machine {
        let mut extras = Extras::new();
        let constant = |(constant, index): (&Constant, u32)| match constant {
            Constant::Bits(bits) => extras.value(*bits, Extra::default()),
            Constant::Undefined(_) => {
                extras.value(0, Extra { blame: Blame::Local(index), ..Extra::UNDEFINED })
            }
            Constant::Narrowed(address, bounds) => extras.value(
                address.0.into(),
                Extra { bounds: Some((bounds.start, bounds.end)), ..Extra::default() },
            ),
        };
        let registers = code.constants.iter().zip(0..).map(constant).collect();
        let mut machine = Machine {
            models: code.functions.iter().map(|function| libc::model_for(function, &settings)).collect(),
            usage: libc::Usage::default(),
            settings,
            registers,
            frames: Vec::new(),
            memory: Memory::new(&code),
            lasting_extras: extras.len(),
            extras,
            cost: 0,
            vigil: Vigil::default(),
            guesses: Guesses::default(),
            coverage: Coverage::new(&code),
            ending: None,
            is_under_test: false,
            arena: Arena::new(),
            is_symbolic: false,
            term_limit: 0,
            assignment: Assignment::default(),
            evaluated: FxHashMap::default(),
            facts: Facts::default(),
            steps: Vec::new(),
            losses: Vec::new(),
            recorder: Recorder::default(),
            snapshots: Snapshots::default(),
            watcher: Watcher::default(),
            printed: BTreeMap::new(),
            exit_status: None,
            watch: Watch::default(),
            deadline: None,
            is_program: false,
            surroundings: Surroundings::default(),
            transcript: None,
            code,
        };
        machine.define_library_globals();
        machine
    }

    pub fn code(&self) -> &Arc<Code> {
        &self.code
    }

    /// Starts the program afresh, and lets `drive` build arguments and make calls. Its last is
    /// [`Machine::call_under_test`], with the observer that it is given. The driver fills in the trace's results
    /// and digest.
    pub fn run(
        &mut self,
        request: Request<'_>,
        drive: impl FnOnce(&mut Machine, &mut dyn Observer) -> Flow<()>,
    ) -> Trace {
        let Request { watch, arena, observer, surroundings, deadline, transcribes, is_program } = request;
        std::mem::swap(&mut self.arena, arena);
        (self.watch, self.surroundings, self.deadline) = (watch.clone(), surroundings, deadline);
        (self.is_program, self.transcript) = (is_program, transcribes.then(Transcript::default));
        self.reset(observer.first_cut());

        let result = self.run_constructors().and_then(|()| drive(self, observer));
        let outcome = match (result, self.ending.take()) {
            (Err(_), Some(Ending::Outcome(outcome))) => outcome,
            _ => Outcome::Returned,
        };
        observer.take_notes(self.recorder.finish());
        std::mem::swap(&mut self.arena, arena);
        Trace {
            outcome,
            coverage: self.coverage.take_hits(),
            comparisons: self.coverage.take_comparisons(),
            cost: self.cost,
            extents: self.surroundings.take_extents(),
            steps: std::mem::take(&mut self.steps),
            truncated: watch.terms && !self.is_symbolic,
            losses: std::mem::take(&mut self.losses),
            monitoring: self.watcher.monitoring(),
            ..Trace::default()
        }
    }

    /// That of the last run, if it was asked for.
    pub fn take_transcript(&mut self) -> Option<Transcript> {
        self.transcript.take()
    }

    fn reset(&mut self, first_cut: Option<usize>) {
        self.frames.clear();
        self.registers.truncate(self.code.constants.len());
        self.memory.reset();
        self.extras.truncate(self.lasting_extras);
        (self.cost, self.is_under_test, self.is_symbolic) = (0, false, self.watch.terms);
        self.term_limit = self.arena.size() + MAX_TERMS;
        self.vigil = Vigil::new(self.watch.budget);
        self.assignment.clear();
        self.evaluated.clear();
        self.facts.clear();
        self.guesses.clear();
        self.snapshots.reset();
        (self.watcher, self.printed, self.exit_status) = Default::default();
        // No merge condition speaks of what a run leaves behind.
        self.recorder.reset(first_cut.filter(|_| self.watch.terms && !self.watch.ending));
    }

    fn run_constructors(&mut self) -> Flow<()> {
        let constructors: Vec<FunctionId> = self.code.constructors.clone();
        constructors.into_iter().try_for_each(|function| self.call(function.address().into(), &[]).map(drop))
    }

    pub(crate) fn halt(&mut self, ending: Ending) -> Halt {
        self.ending = Some(ending);
        Halt(())
    }

    pub(crate) fn end(&mut self, outcome: Outcome) -> Halt {
        self.halt(Ending::Outcome(outcome))
    }

    /// Ends the run with a finding at the innermost line of the user's. The message is a sentence without its full
    /// stop, such as `divides by zero`.
    pub fn fail(&mut self, kind: FindingKind, message: String) -> Halt {
        self.fail_at(self.site(), kind, message)
    }

    pub(crate) fn fail_at(&mut self, site: SiteId, kind: FindingKind, message: String) -> Halt {
        if self.transcript.is_some() {
            let fault = Fault { kind, message: message.clone(), stack: self.stack(), ..Fault::new(kind) };
            self.transcribe(|transcript| transcript.fault = Some(fault));
        }
        self.end(Outcome::Raised(Failure { site, exception: message, cause: Cause::Fault(kind) }))
    }

    /// Ends a run whose input breaks an assumption.
    pub fn reject(&mut self) -> Halt {
        self.end(Outcome::Rejected)
    }

    /// Ends the run at something that we cannot run, such as `inline assembly`. That is never a finding.
    pub fn unsupported(&mut self, what: &str) -> Halt {
        self.end(Outcome::Blocked {
            site: self.site(),
            effect: format!("meets something unsupported: {what}"),
        })
    }

    pub(crate) fn overrun(&mut self, limit: Limit) -> Halt {
        self.end(Outcome::Overran { site: self.site(), limit })
    }

    /// Ends the run as `exit` does, once its handlers have run.
    pub fn exit(&mut self, status: Val) -> Halt {
        self.check_leaks(&[]).err().unwrap_or_else(|| self.exit_at_once(status))
    }

    /// Ends it as `_exit` does, which looks for no leaks.
    pub(crate) fn exit_at_once(&mut self, status: Val) -> Halt {
        self.transcribe(|transcript| transcript.exit_status = Some(status.bits as u8));
        self.exit_status = Some(status);
        let failure = Failure { site: self.site(), exception: "exit".to_owned(), cause: Cause::Deliberate };
        self.end(if self.is_program { Outcome::Returned } else { Outcome::Raised(failure) })
    }

    /// Notes that an operation's result does not follow the inputs as it should, so the search is not complete.
    pub fn lose(&mut self, operation: &str) {
        if self.watch.terms && self.losses.len() < MAX_LOSSES {
            let loss = Loss { site: self.site(), operation: operation.to_owned() };
            if !self.losses.contains(&loss) {
                self.losses.push(loss);
            }
        }
    }

    /// Counts a model's work, in instructions.
    pub fn charge(&mut self, work: usize) {
        self.cost = self.cost.saturating_add(work as u64);
    }

    /// Edits the transcript, if one is kept.
    pub fn transcribe(&mut self, edit: impl FnOnce(&mut Transcript)) {
        if let Some(transcript) = &mut self.transcript {
            edit(transcript);
        }
    }

    /// Whether anyone reads what the program prints. Such a run has no terms.
    pub fn transcribes(&self) -> bool {
        self.transcript.is_some()
    }
}
