//! Walks the bytecode in step with the log.
//!
//! An instruction that needs an event and finds another has thrown. The exception then unwinds until the log's next
//! handler is one that covers a frame's instruction, or until the call that the log says has returned.

mod calls;
mod inputs;
mod instructions;
mod jumps;
mod looks;

use std::sync::Arc;

use pathcomb_jvm_class::probe::{Followed, Prober};
use pathcomb_jvm_class::{Damage, Kind, Member};
use pathcomb_jvm_script::Script;
use pathcomb_model::{SiteId, Trace};
use pathcomb_term::Arena;
use rustc_hash::FxHashMap;

use self::calls::Closure;
use crate::log::{Log, tag};
use crate::models::language::Streams;
use crate::{Aftermath, ArrayModel, Concrete, DISAGREEMENT, Glance, Machine, ObjectId, Value};

/// Each followed call takes some of our own stack.
const MAX_DEPTH: usize = 150;
const MAX_INSTRUCTIONS: usize = 400_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub arrays: ArrayModel,
    /// Whether to check every unit of every text against the JVM's, which is slow.
    pub is_thorough: bool,
}

/// Why the following of a method ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Thrown,
    /// The log has ended, or nothing more would be recorded.
    Ended,
    /// The log does not fit the code.
    Lost,
}

impl From<Damage> for Stop {
    /// A log that grew too long is cut anywhere.
    fn from(_: Damage) -> Stop {
        Stop::Ended
    }
}

type Flow<T = ()> = Result<T, Stop>;

struct Frame<'r> {
    method: &'r Followed,
    index: usize,
    locals: Vec<Value>,
    /// A `long` or a `double` takes one entry.
    stack: Vec<Value>,
}

impl Frame<'_> {
    fn pop(&mut self) -> Flow<Value> {
        self.stack.pop().ok_or(Stop::Lost)
    }

    fn pop_many(&mut self, count: usize) -> Flow<Vec<Value>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or(Stop::Lost)?))
    }

    fn local(&mut self, slot: u16) -> Flow<&mut Value> {
        self.locals.get_mut(usize::from(slot)).ok_or(Stop::Lost)
    }
}

struct Follower<'r> {
    machine: Machine,
    log: Log<'r>,
    prober: &'r Prober,
    /// By class and name.
    statics: FxHashMap<(Arc<str>, Arc<str>), Value>,
    closures: Vec<Closure>,
    stand_ins: FxHashMap<ObjectId, Vec<(Member, Value)>>,
    streams: Streams,
    depth: usize,
    /// How many of the calls under way may catch an exception and look at its message.
    message_readers: usize,
    instructions: usize,
    glances: &'r mut [Glance],
    /// How many of those have been passed.
    glanced: usize,
    /// Printed text has no terms.
    may_have_printed_inputs: bool,
}

/// What the JVM has reported of a run, beside its outcome.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub log: Vec<u8>,
    /// Whether the log ends before the run did.
    pub is_cut: bool,
    pub glances: Vec<Glance>,
    pub aftermath: Option<Aftermath>,
}

/// Fills in the trace's steps and losses, and the terms of what the runtime has looked at.
pub fn follow(
    script: &Script,
    evidence: &mut Evidence,
    prober: &Prober,
    settings: Settings,
    max_steps: usize,
    trace: &mut Trace,
    arena: &mut Arena,
) {
    let mut follower = Follower {
        machine: Machine::new(settings, max_steps, std::mem::take(arena)),
        log: Log::new(&evidence.log),
        prober,
        statics: FxHashMap::default(),
        closures: Vec::new(),
        stand_ins: FxHashMap::default(),
        streams: Streams::default(),
        depth: 0,
        message_readers: 0,
        instructions: 0,
        glances: &mut evidence.glances,
        glanced: 0,
        may_have_printed_inputs: false,
    };
    let mut values = Vec::with_capacity(script.statements.len());
    let mut ending = match follower.script(script, &mut values) {
        Err(Stop::Thrown) if follower.log.peek() == Some(tag::ESCAPED) => {
            follower.log.skip(0).map_err(Stop::from)
        }
        ending => ending,
    };
    if let Some(aftermath) = &mut evidence.aftermath {
        ending = ending.and_then(|()| follower.look_around(aftermath, &script.outlook(), &values));
        follower.machine.recorder.is_truncated |= ending.is_err();
    }
    let is_lost = ending == Err(Stop::Lost) || ending == Err(Stop::Thrown) && follower.log.peek().is_some();
    if is_lost {
        follower.machine.lose(&format!("the flow of control{DISAGREEMENT}"));
    }
    let steps = follower.machine.steps();
    follower.glances[follower.glanced..].iter_mut().for_each(|glance| glance.step = steps);
    follower.machine.recorder.is_truncated |= evidence.is_cut || is_lost;
    *arena = follower.machine.conclude(trace);
}

impl<'r> Follower<'r> {
    /// Follows a method from its first instruction. A receiver is the first argument.
    fn run(&mut self, id: usize, arguments: &[Value]) -> Flow<Option<Value>> {
        let method = &self.prober.followed()[id];
        let mut locals = Vec::with_capacity(method.code.max_locals.into());
        for argument in arguments {
            locals.push(argument.clone());
            locals.resize(locals.len() + argument.concrete.kind().slots() - 1, Value::NULL);
        }
        locals.resize(locals.len().max(method.code.max_locals.into()), Value::NULL);
        let mut frame = Frame { method, index: 0, locals, stack: Vec::new() };
        let sites = (self.machine.site, self.machine.listed_site);
        let readers = self.message_readers;
        self.message_readers += usize::from(calls::may_read_message(&method.code));
        self.depth += 1;
        let ending = self.run_frame(id, &mut frame);
        self.depth -= 1;
        self.message_readers = readers;
        (self.machine.site, self.machine.listed_site) = sites;
        ending
    }

    fn run_frame(&mut self, id: usize, frame: &mut Frame<'r>) -> Flow<Option<Value>> {
        loop {
            self.instructions += 1;
            self.machine.recorder.is_truncated |=
                self.instructions > MAX_INSTRUCTIONS || self.depth > MAX_DEPTH;
            if self.machine.is_spent() {
                return Err(Stop::Ended);
            }
            match self.step(frame) {
                Ok(Some(result)) => return Ok(result),
                Ok(None) => {}
                Err(Stop::Thrown) => self.catch(id, frame)?,
                Err(stop) => return Err(stop),
            }
        }
    }

    /// Goes on at a handler, if the log says that one of this frame's is next.
    fn catch(&mut self, id: usize, frame: &mut Frame<'r>) -> Flow {
        let [method, target] = self.log.peek_numbers(tag::CAUGHT).ok_or_else(|| self.interruption())?;
        let handlers = &frame.method.code.handlers;
        if method != id || !handlers.iter().any(|it| it.target == target && it.covers.contains(&frame.index))
        {
            return Err(Stop::Thrown);
        }
        self.log.skip(2)?;
        frame.stack = vec![self.logged(Kind::Reference)?.into()];
        frame.index = target;
        Ok(())
    }

    /// What it means that the next event is not the expected one.
    fn interruption(&self) -> Stop {
        if self.log.peek().is_some() { Stop::Thrown } else { Stop::Ended }
    }

    fn logged(&mut self, kind: Kind) -> Flow<Concrete> {
        if !self.log.has_value() {
            return Err(self.interruption());
        }
        Some(self.log.value(&mut self.machine, None)?).filter(|value| value.kind() == kind).ok_or(Stop::Lost)
    }

    /// Passes the event which says that the instruction at an index has completed.
    fn passed(&mut self, index: usize) -> Flow {
        match self.log.peek_numbers(tag::PASSED) {
            Some([logged]) if logged == index => Ok(self.log.skip(1)?),
            _ => Err(self.interruption()),
        }
    }

    fn visit(&mut self, site: SiteId) {
        self.machine.site = site;
        if site.index() < self.prober.outline().sites.len() {
            self.machine.listed_site = site;
        }
    }

    fn read_static(&self, field: &Member, actual: Concrete) -> Value {
        let believed = self.statics.get(&(self.prober.declaring_class(field).clone(), field.name.clone()));
        believed.map_or_else(|| self.machine.value(actual), |believed| self.machine.carry(actual, believed))
    }

    fn write_static(&mut self, field: &Member, value: Value) {
        self.statics.insert((self.prober.declaring_class(field).clone(), field.name.clone()), value);
    }
}
