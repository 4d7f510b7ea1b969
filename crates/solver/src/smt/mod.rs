//! A conversation with an SMT-LIB solver program.

mod print;
mod process;
mod reply;
mod stack;

use std::fmt::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use pathcomb_sandbox::{bundled, interrupt};
use pathcomb_term::{Arena, Assignment, Node, Term};

use self::process::{Failure, Process};
use self::reply::Expr;
use self::stack::Stack;
use crate::{Reason, SolverError, Z3_VERSION};

/// About how many of Z3's steps take a microsecond.
pub const STEPS_PER_MICROSECOND: u64 = 3;
const START_PATIENCE: Duration = Duration::from_secs(10);
/// Z3 keeps some of what it has learnt after a `pop`, so it is reset after this many checks.
const CHECKS_PER_RESET: u64 = 2_000;
/// A reset costs as much as ten easy checks. In a hurry, another client gets one only after this many.
const CHECKS_PER_HURRIED_RESET: u64 = 100;
/// Beside the trees and a JVM, this keeps a worker within half a gigabyte.
const Z3_MEGABYTES: u32 = 192;
/// Z3 never gives back the memory of a check. After one of this many steps, a new process costs little in comparison.
const STEPS_PER_PROCESS: u64 = 1_500_000;
const OPTIONS: &str = "(set-option :print-success false)(set-option :produce-models true)\
                       (set-option :produce-unsat-cores true)";
/// Z3's incremental core is far slower than this on bit-vectors and floats.
const BIT_BLAST: &str = "(check-sat-using (then simplify propagate-values fpa2bv simplify bit-blast \
                         (cond is-propositional sat smt)))";

/// Which solver to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// The Z3 that ships with pathcomb.
    BundledZ3,
    /// A program and its arguments, such as `cvc5 --incremental`. It must read SMT-LIB from its input and
    /// support `push` and `pop`. Its effort is limited by the clock, as steps have no standard size.
    Command(Vec<String>),
}

/// One satisfiability check.
pub struct Problem<'a> {
    pub arena: &'a Arena,
    pub conditions: &'a [Term],
    /// Whether uninterpreted functions replace the costly operations.
    pub abstracted: bool,
    pub wants_core: bool,
    /// Whether to turn it all into a propositional formula.
    pub bit_blast: bool,
    pub steps: u64,
    pub patience: Duration,
    pub deadline: Option<Instant>,
}

pub enum Verdict {
    Sat(Assignment),
    /// The conditions that were needed, or all of them.
    Unsat(Vec<Term>),
    Unknown(Reason),
}

/// The outcome of a check, and its cost.
pub struct Checked {
    pub verdict: Verdict,
    pub steps: u64,
    pub killed: bool,
}

/// A solver program that is started when it is needed.
pub struct Backend {
    program: Program,
    session: Option<Session>,
    /// Whose problems come next, and whose came last.
    client: u64,
    last_client: u64,
    /// Whether one client's answers may depend on another's problems.
    pub is_hurried: bool,
    checks: u64,
}

struct Session {
    process: Process,
    is_z3: bool,
    version: String,
    stack: Stack,
    /// Z3's running count of steps.
    steps: u64,
    /// How many problems it has checked since it was started or reset.
    checks: u64,
    /// Commands to send ahead of the next check.
    preamble: String,
}

impl Backend {
    pub fn new(program: Program) -> Backend {
        Backend { program, session: None, client: 0, last_client: 0, is_hurried: false, checks: 0 }
    }

    /// Says whose problems come next.
    pub fn serve(&mut self, client: u64) {
        self.client = client;
    }

    /// How many problems it has been given.
    pub fn checks(&self) -> u64 {
        self.checks
    }

    pub fn counts_steps(&self) -> bool {
        self.program == Program::BundledZ3
    }

    pub fn version(&mut self) -> Result<String, SolverError> {
        Ok(self.session()?.version.clone())
    }

    /// Makes later answers independent of earlier checks.
    pub fn reset(&mut self) {
        if let Some(session) = self.session.as_mut().filter(|session| session.checks > 0) {
            session.preamble = format!("(reset){}", session.set_up());
            (session.stack, session.steps, session.checks) = (Stack::default(), 0, 0);
        }
    }

    pub fn check(&mut self, problem: &Problem<'_>) -> Result<Checked, SolverError> {
        let unknown = |reason, steps, killed| Checked { verdict: Verdict::Unknown(reason), steps, killed };
        if interrupt::requested() || problem.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(unknown(Reason::Watchdog, 0, false));
        }
        self.checks += 1;
        let most =
            match (std::mem::replace(&mut self.last_client, self.client) == self.client, self.is_hurried) {
                (true, _) => CHECKS_PER_RESET,
                (false, true) => CHECKS_PER_HURRIED_RESET,
                (false, false) => 0,
            };
        if self.session.as_ref().is_some_and(|session| session.checks >= most) {
            self.reset();
        }
        // A process that was already running may have died for reasons other than this problem.
        let mut may_retry = self.session.is_some();
        loop {
            let outcome = match self.session() {
                Ok(session) => session.check(problem),
                Err(_) if interrupt::requested() => Err(Failure::TimedOut),
                Err(error) => return Err(error),
            };
            // After an error, the solver's stack may differ from ours.
            if matches!(
                outcome,
                Err(_) | Ok((Verdict::Unknown(Reason::Unsupported), _) | (_, STEPS_PER_PROCESS..))
            ) {
                self.session = None;
            }
            return Ok(match outcome {
                Ok((verdict, steps)) => Checked { verdict, steps, killed: false },
                Err(Failure::TimedOut) => unknown(Reason::Watchdog, problem.steps, true),
                Err(Failure::Died(said)) if said.contains("(error") => unknown(Reason::Unsupported, 0, false),
                Err(Failure::Died(_)) if std::mem::take(&mut may_retry) => continue,
                Err(Failure::Died(_)) => unknown(Reason::Crash, problem.steps, false),
            });
        }
    }

    fn session(&mut self) -> Result<&mut Session, SolverError> {
        let session = match self.session.take() {
            Some(session) => session,
            None => Session::start(&self.program)?,
        };
        Ok(self.session.insert(session))
    }
}

impl Session {
    fn start(program: &Program) -> Result<Session, SolverError> {
        let (mut command, arguments) = match program {
            Program::BundledZ3 => {
                (Command::new(bundled::z3()?), vec!["-in".into(), format!("-memory:{Z3_MEGABYTES}")])
            }
            Program::Command(words) => {
                let (name, arguments) = words.split_first().ok_or(SolverError::EmptyCommand)?;
                (Command::new(name), arguments.to_vec())
            }
        };
        command.args(arguments);
        let name = command.get_program().to_string_lossy().into_owned();
        let unusable = |cause: String| SolverError::Unusable { program: name.clone(), cause };
        let process = Process::start(command).map_err(|error| unusable(error.to_string()))?;
        let is_z3 = *program == Program::BundledZ3;
        let (version, preamble) = (String::new(), String::new());
        let mut session =
            Session { process, is_z3, version, stack: Stack::default(), steps: 0, checks: 0, preamble };
        session.version = session.greet().map_err(unusable)?;
        if is_z3 && !is_pinned(&session.version) {
            return Err(SolverError::WrongVersion { program: name, found: session.version });
        }
        Ok(session)
    }

    fn set_up(&self) -> String {
        format!("{OPTIONS}{}\n", if self.is_z3 { "" } else { "(set-logic ALL)" })
    }

    /// The solver's name and version, or why it is of no use.
    fn greet(&mut self) -> Result<String, String> {
        let trial = if self.is_z3 { "" } else { "(push 1)(pop 1)" };
        let greeting = format!("{}(get-info :name)(get-info :version){trial}", self.set_up());
        let excerpt = |text: &str| format!("{:?}", text.trim().chars().take(200).collect::<String>());
        let text = match self.process.exchange(&greeting, Instant::now() + START_PATIENCE) {
            Ok(text) => text,
            Err(Failure::TimedOut) => return Err("it does not answer SMT-LIB commands on its input".into()),
            Err(Failure::Died(said)) if said.trim().is_empty() => return Err("it exited at once".into()),
            Err(Failure::Died(said)) => return Err(format!("it exited after saying {}", excerpt(&said))),
        };
        let reply = reply::parse(&text).unwrap_or_default();
        match [":name", ":version", "error"].map(|key| reply::attribute(&reply, key)) {
            [Some(name), Some(version), None] => Ok(format!("{name} {version}")),
            _ => Err(format!("it answered {}", excerpt(&text))),
        }
    }

    /// The verdict, and the steps that it took.
    fn check(&mut self, problem: &Problem<'_>) -> Result<(Verdict, u64), Failure> {
        let watchdog = Instant::now() + problem.patience;
        let deadline = problem.deadline.map_or(watchdog, |deadline| deadline.min(watchdog));
        self.checks += 1;
        let mut script = std::mem::take(&mut self.preamble);
        self.stack.assert(problem, &mut script);
        if self.is_z3 {
            // The limit is lifted afterwards, or it would cut `push` short. Zero means none.
            let limit = problem.steps.clamp(1, u32::MAX.into());
            let check = if problem.bit_blast { BIT_BLAST } else { "(check-sat)" };
            let _ =
                write!(script, "(set-option :rlimit {limit}){check}(set-option :rlimit 0)(get-info :rlimit)");
        } else {
            script.push_str("(check-sat)");
        }
        let text = self.process.exchange(&script, deadline)?;
        let reply = reply::parse(&text).unwrap_or_default();
        let total = reply::attribute(&reply, ":rlimit").and_then(|count| count.parse().ok());
        let before = std::mem::replace(&mut self.steps, total.unwrap_or(0));
        let steps = self.steps.saturating_sub(before);
        let said = |word| reply.contains(&Expr::Atom(word));
        let verdict = if reply::attribute(&reply, "error").is_some() {
            Verdict::Unknown(if steps >= problem.steps { Reason::Effort } else { Reason::Unsupported })
        } else if said("sat") {
            self.model(problem, deadline)?.map_or(Verdict::Unknown(Reason::Invalid), Verdict::Sat)
        } else if said("unsat") {
            Verdict::Unsat(self.core(problem, deadline)?.unwrap_or_else(|| problem.conditions.to_vec()))
        } else {
            Verdict::Unknown(if said("unknown") { Reason::Effort } else { Reason::Unsupported })
        };
        if text.contains("(error") && self.is_z3 {
            self.preamble = format!("(reset){}", self.set_up());
            (self.stack, self.steps) = (Stack::default(), 0);
        }
        Ok((verdict, steps))
    }

    fn model(&mut self, problem: &Problem<'_>, deadline: Instant) -> Result<Option<Assignment>, Failure> {
        let arena = problem.arena;
        let variables: Vec<_> = (arena.reachable(problem.conditions).into_iter())
            .filter_map(|term| match *arena.node(term) {
                Node::Var(var, sort) => Some((self.stack.name(arena, term), var, sort)),
                _ => None,
            })
            .collect();
        if variables.is_empty() {
            return Ok(Some(Assignment::default()));
        }
        let names: Vec<&str> = variables.iter().map(|(name, ..)| name.as_str()).collect();
        let request = format!("(get-value ({}))", names.join(" "));
        let mut text = self.process.exchange(&request, deadline)?;
        if self.is_z3 && text.contains("root-obj") {
            // An irrational number is of use only as an approximation.
            let request = format!(
                "(set-option :pp.decimal true)(set-option :pp.decimal_precision 40){request}\
                 (set-option :pp.decimal false)"
            );
            text = self.process.exchange(&request, deadline)?;
        }
        let reply = reply::parse(&text).unwrap_or_default();
        let pairs = reply.last().map(Expr::items).filter(|pairs| pairs.len() == variables.len());
        let read = |(pair, (_, var, sort)): (&Expr<'_>, &(_, _, _))| {
            Some((*var, pair.items().get(1)?.value(*sort)?))
        };
        Ok(pairs.and_then(|pairs| pairs.iter().zip(&variables).map(read).collect()))
    }

    fn core(&mut self, problem: &Problem<'_>, deadline: Instant) -> Result<Option<Vec<Term>>, Failure> {
        if !problem.wants_core {
            return Ok(None);
        }
        let text = self.process.exchange("(get-unsat-core)", deadline)?;
        let reply = reply::parse(&text).unwrap_or_default();
        let labels = reply.last().map(Expr::items).unwrap_or_default();
        let is_listed = |&term: &Term| labels.contains(&Expr::Atom(&stack::label(problem.arena, term)));
        let core: Vec<Term> = problem.conditions.iter().copied().filter(is_listed).collect();
        Ok((!core.is_empty() && core.len() >= labels.len()).then_some(core))
    }
}

fn is_pinned(version: &str) -> bool {
    version.starts_with(&format!("Z3 {Z3_VERSION}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_pinned_release_passes_for_the_bundled_z3() {
        assert!(is_pinned(&format!("Z3 {Z3_VERSION}.1")));
        for other in ["Z3 4.8.12".into(), format!("Z3 {Z3_VERSION}0.0"), format!("cvc5 {Z3_VERSION}.0")] {
            assert!(!is_pinned(&other), "{other}");
        }
    }
}
