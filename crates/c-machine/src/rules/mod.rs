//! The events of interface rules, and their monitors.
//!
//! The monitors are the one part of a run's state that is not in its memory. So all of it goes into the key of each
//! merge point, and into each snapshot. What an event reads is pinned, so that two states with one key, which meet
//! the same conditions, have the same events from there on.

mod handles;
mod probe;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use pathcomb_c_code::{Body, FunctionId, Instruction};
use pathcomb_model::{Caller, Event, FindingKind, Monitoring, Outcome, Seen, SiteId};
use pathcomb_rules::{Division, Moment, Monitors, Rules, Verdict};
use pathcomb_term::Term;
use rustc_hash::FxBuildHasher;

use self::handles::{Known, PROGRAM};
pub use self::probe::{Leaf, MAX_PROBED_TEXT, Probe, Start};
use crate::calls::Passed;
use crate::record::Shadow;
use crate::{Fault, Flow, Machine, Val};

/// What the rules watch in one program.
#[derive(Clone, Debug, Default)]
pub struct Watchlist {
    pub rules: Arc<Rules>,
    /// In the order of their functions.
    pub hooks: Vec<Hook>,
    /// Whether the target is the whole program, so that no caller can have used its globals.
    pub owns_state: bool,
}

/// One function under one rule.
#[derive(Clone, Debug)]
pub struct Hook {
    pub function: FunctionId,
    pub rule: u32,
    pub method: String,
    pub handle: Handle,
    /// One for each of the rule's readings at this method.
    pub probes: Vec<Probe>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handle {
    Program,
    Taken(Probe),
    /// It is known once the call has returned, and stands for a new object.
    Made(Probe),
}

/// An event for a transcript, and the call that had it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Its object is never that of an earlier handle.
    pub event: Event,
    /// An index into the hooks.
    pub hook: usize,
    /// How many calls of the rule's functions came before. None for an opening that the run is taken to have missed.
    pub ordinal: Option<u64>,
    pub is_at_return: bool,
}

impl Watchlist {
    fn of(&self, function: FunctionId) -> std::ops::Range<usize> {
        let before = |function| self.hooks.partition_point(|hook| hook.function < function);
        before(function)..before(FunctionId(function.0 + 1))
    }

    fn openers(&self, rule: u32) -> impl Iterator<Item = (usize, &Hook)> {
        let hooks = self.hooks.iter().enumerate();
        hooks.filter(move |(_, hook)| hook.rule == rule && matches!(hook.handle, Handle::Made(_)))
    }

    fn moment(&self, hook: &Hook) -> Moment {
        self.rules.all()[hook.rule as usize].watched.moment
    }
}

impl Hook {
    fn handle_probe(&self) -> Option<&Probe> {
        match &self.handle {
            Handle::Program => None,
            Handle::Taken(probe) | Handle::Made(probe) => Some(probe),
        }
    }

    fn has_pointer(&self) -> bool {
        self.handle_probe().is_some_and(|probe| probe.leaf == Leaf::Pointer)
    }
}

/// The state of the rules in one run.
#[derive(Clone)]
pub(crate) struct Watcher {
    monitors: Monitors,
    /// By rule and object.
    known: BTreeMap<(u32, u64), Known>,
    /// The rule, the term and the object of each handle that depends on an input.
    symbolic: Vec<(u32, Term, u64)>,
    pending: Vec<Pending>,
    /// How many generated calls have begun, and how many blocks there were before the last.
    call: u32,
    earlier_blocks: u32,
    /// For transcripts: how many calls each rule has watched, and how many objects there have been.
    counts: BTreeMap<u32, u64>,
    serials: u64,
}

/// A watched call that is under way.
#[derive(Clone)]
struct Pending {
    hook: usize,
    /// How many frames there are while it runs, its own included if it has one.
    frames: usize,
    has_frame: bool,
    /// None until it has been made.
    object: Option<u64>,
    caller: Caller,
    site: SiteId,
    /// The last statement that its own frame has begun, if its event is a return.
    last_statement: Option<SiteId>,
    /// Those that are read once it has returned.
    arguments: Vec<Val>,
    values: Vec<Option<Seen>>,
    ordinal: u64,
}

impl Default for Watcher {
    fn default() -> Watcher {
        Watcher {
            monitors: Monitors::new(Division::Truncated),
            known: BTreeMap::new(),
            symbolic: Vec::new(),
            pending: Vec::new(),
            call: 0,
            earlier_blocks: 0,
            counts: BTreeMap::new(),
            serials: 0,
        }
    }
}

impl Watcher {
    pub fn monitoring(&self) -> Monitoring {
        self.monitors.monitoring().clone()
    }

    #[inline(always)]
    pub fn is_within_call(&self) -> bool {
        !self.pending.is_empty()
    }

    #[inline(always)]
    pub fn has_objects(&self) -> bool {
        !self.known.is_empty()
    }

    pub fn begin_generated_call(&mut self, blocks: u32) {
        (self.call, self.earlier_blocks) = (self.call + 1, blocks);
    }

    pub fn note_statement(&mut self, frames: usize, site: SiteId) {
        let own = self.pending.iter_mut().rev().take_while(|pending| pending.frames == frames);
        own.flat_map(|pending| &mut pending.last_statement).for_each(|last| *last = site);
    }

    /// Drops the calls that a `longjmp` has left.
    pub fn unwind(&mut self, frames: usize) {
        self.pending.retain(|pending| pending.frames <= frames);
    }

    /// Whether it means the same for other inputs on the same path, as a snapshot must.
    pub fn is_plain(&self) -> bool {
        let is_plain = |pending: &Pending| {
            pending.arguments.iter().all(|value| value.extra == 0)
                && !pending.values.iter().flatten().any(has_terms)
        };
        self.symbolic.is_empty() && self.pending.iter().all(is_plain)
    }
}

fn has_terms(seen: &Seen) -> bool {
    match seen {
        Seen::Int(_, term) | Seen::Float(_, term) => term.is_some(),
        Seen::Text(text) => text.terms.is_some(),
        _ => false,
    }
}

/// By its terms where it has some, as the values differ between the runs of one path.
fn hash_seen(seen: Option<&Seen>, hasher: &mut impl Hasher) {
    seen.map(std::mem::discriminant).hash(hasher);
    match seen {
        Some(Seen::Int(_, Some(term)) | Seen::Float(_, Some(term))) => (true, term).hash(hasher),
        Some(Seen::Int(number, None)) => (false, number).hash(hasher),
        Some(Seen::Float(bits, None)) => (false, bits).hash(hasher),
        Some(Seen::Text(text)) => (&text.terms, text.terms.is_none().then_some(&text.units)).hash(hasher),
        _ => {}
    }
}

impl Machine {
    #[inline]
    pub(crate) fn is_watched(&self, function: FunctionId) -> bool {
        self.settings.watchlist.as_ref().is_some_and(|list| !list.of(function).is_empty())
    }

    /// For the key of a merge point.
    pub(crate) fn watcher_digest(&self) -> u64 {
        let watcher = &self.watcher;
        if !watcher.has_objects() && !watcher.is_within_call() && watcher.symbolic.is_empty() {
            return 0;
        }
        let mut hasher = FxBuildHasher.build_hasher();
        (watcher.monitors.digest(), &watcher.symbolic, watcher.call, watcher.known.len()).hash(&mut hasher);
        watcher.known.iter().for_each(|(key, known)| (key, known.made_in).hash(&mut hasher));
        for pending in &watcher.pending {
            (pending.hook, pending.frames, pending.object, pending.last_statement).hash(&mut hasher);
            for &value in &pending.arguments {
                (self.extras.of(value), self.known(value)).hash(&mut hasher);
            }
            pending.values.iter().for_each(|value| hash_seen(value.as_ref(), &mut hasher));
        }
        hasher.finish()
    }

    /// A watched function is about to run. Gives how many watched calls were under way before it.
    pub(crate) fn before_watched(
        &mut self,
        function: FunctionId,
        passed: &[Passed],
        caller: Caller,
    ) -> Flow<usize> {
        let (Some(list), earlier) = (self.settings.watchlist.clone(), self.watcher.pending.len()) else {
            return Ok(0);
        };
        let arguments: Vec<Val> = passed.iter().map(|passed| passed.value).collect();
        let has_frame = self.models[function.index()].is_none();
        for index in list.of(function) {
            let hook = &list.hooks[index];
            let count = self.watcher.counts.entry(hook.rule).or_default();
            let ordinal = std::mem::replace(count, *count + 1);
            for probe in hook.probes.iter().chain(hook.handle_probe()) {
                if let Some(passed) = argument_of(probe).and_then(|index| passed.get(index)) {
                    self.pin(passed.value, passed.width, passed.shadow);
                }
            }
            let object = match &hook.handle {
                Handle::Program => Some(PROGRAM),
                Handle::Made(_) => None,
                Handle::Taken(probe) => match self.object_at(&list, hook.rule, probe, &arguments, &[])? {
                    None => continue,
                    object => object,
                },
            };
            if self.is_subjects_business(&list, hook.rule, object) {
                continue;
            }
            let is_return = list.moment(hook) == Moment::Return;
            let mut pending = Pending {
                hook: index,
                frames: self.frames.len() + usize::from(has_frame),
                has_frame,
                object,
                caller,
                site: self.site(),
                last_statement: (is_return && has_frame).then_some(SiteId::NONE),
                arguments: Vec::new(),
                values: vec![None; hook.probes.len()],
                ordinal,
            };
            for (value, probe) in pending.values.iter_mut().zip(&hook.probes).filter(|it| it.1.is_early) {
                *value = self.probe(probe, &arguments, &[])?;
            }
            if let Some(object) = object.filter(|_| !is_return) {
                let values = std::mem::take(&mut pending.values);
                self.have_event(&list, &pending, object, values, false)?;
            } else {
                let late = || hook.probes.iter().chain(hook.handle_probe()).filter(|probe| !probe.is_early);
                let is_kept = |index: usize| late().any(|probe| argument_of(probe) == Some(index));
                let kept = |(index, &value)| if is_kept(index) { value } else { Val::ZERO };
                pending.arguments = arguments.iter().enumerate().map(kept).collect();
            }
            self.watcher.pending.push(pending);
        }
        Ok(earlier)
    }

    /// Whether a call is made within one on the same object, or on an object that is still being made.
    fn is_subjects_business(&self, list: &Watchlist, rule: u32, object: Option<u64>) -> bool {
        let is_new = object.is_none_or(|object| !self.watcher.known.contains_key(&(rule, object)));
        let mut outer = self.watcher.pending.iter().filter(|pending| list.hooks[pending.hook].rule == rule);
        outer.any(|pending| if pending.object.is_some() { pending.object == object } else { is_new })
    }

    /// A model has returned, or has halted if there is no result.
    pub(crate) fn after_watched_model(&mut self, earlier: usize, result: Option<Val>) -> Flow<()> {
        let ended = self.watcher.pending.split_off(earlier.min(self.watcher.pending.len()));
        result.map_or(Ok(()), |result| self.finish_calls(ended, &[result], self.site()))
    }

    /// The innermost frame is about to return these values, each with its width.
    pub(crate) fn leave_watched(&mut self, body: &Body, results: &[(Val, u8, Shadow)]) -> Flow<()> {
        let is_own = |pending: &Pending| pending.has_frame && pending.frames == self.frames.len();
        let Some(first) = self.watcher.pending.iter().position(is_own) else { return Ok(()) };
        if self.is_result_watched(first) {
            results.iter().for_each(|&(value, width, shadow)| self.pin(value, width, shadow));
        }
        let results: Vec<Val> = results.iter().map(|&(value, ..)| value).collect();
        let ended = self.watcher.pending.split_off(first);
        // Clang joins several `return` statements at the closing brace, which is no statement.
        let (site, code) = (self.site(), &self.code);
        let line = |site: SiteId| code.sites.get(site.index()).map(|site| (site.file, site.line));
        let last =
            ended.iter().find_map(|pending| pending.last_statement).filter(|&last| last != SiteId::NONE);
        let is_statement = || {
            let mut all = body.instructions.iter().zip(&body.sites);
            all.any(|(instruction, &own)| *instruction == Instruction::Cover && line(own) == line(site))
        };
        let site = last.filter(|&last| line(last) != line(site) && !is_statement()).unwrap_or(site);
        self.finish_calls(ended, &results, site)
    }

    /// Whether an event of the calls from `first` on reads their result.
    pub(crate) fn is_result_watched(&self, first: usize) -> bool {
        let hooks = self.settings.watchlist.iter().flat_map(|list| {
            self.watcher.pending.iter().skip(first).map(|pending| &list.hooks[pending.hook])
        });
        let mut probes = hooks.flat_map(|hook| hook.probes.iter().chain(hook.handle_probe()));
        probes.any(|probe| matches!(probe.start, Start::Result(_)))
    }

    fn finish_calls(&mut self, ended: Vec<Pending>, results: &[Val], site: SiteId) -> Flow<()> {
        let Some(list) = self.settings.watchlist.clone() else { return Ok(()) };
        for mut pending in ended {
            let hook = &list.hooks[pending.hook];
            let object = match (pending.object, list.moment(hook), hook.handle_probe()) {
                (Some(object), Moment::Return, _) => object,
                (None, _, Some(probe)) => {
                    let object = self.object_at(&list, hook.rule, probe, &pending.arguments, results)?;
                    let Some(object) = object else { continue };
                    self.watcher.monitors.forget(hook.rule, object);
                    self.meet(hook.rule, object, Some(self.watcher.call));
                    object
                }
                _ => continue,
            };
            if list.moment(hook) == Moment::Return {
                pending.site = site;
            }
            let mut values = std::mem::take(&mut pending.values);
            for (value, probe) in values.iter_mut().zip(&hook.probes).filter(|it| !it.1.is_early) {
                *value = self.probe(probe, &pending.arguments, results)?;
            }
            self.have_event(&list, &pending, object, values, true)?;
        }
        Ok(())
    }

    fn meet(&mut self, rule: u32, object: u64, made_in: Option<u32>) {
        self.watcher.serials += 1;
        self.watcher.known.insert((rule, object), Known { made_in, serial: self.watcher.serials });
    }

    fn have_event(
        &mut self,
        list: &Watchlist,
        pending: &Pending,
        object: u64,
        values: Vec<Option<Seen>>,
        is_at_return: bool,
    ) -> Flow<()> {
        let hook = &list.hooks[pending.hook];
        let event = Event {
            rule: hook.rule,
            method: hook.method.clone(),
            object,
            site: pending.site,
            caller: pending.caller,
            is_given: self.is_given(list, hook, object),
            call: self.watcher.call.saturating_sub(1),
            step: self.steps.len() as u32,
            values,
        };
        if !self.watcher.known.contains_key(&(hook.rule, object)) {
            self.meet(hook.rule, object, None);
            if list.moment(hook) == Moment::Call && self.comes_open(hook, object) {
                self.assume_opened(list, &event);
            }
        }
        let taken = self.watcher.monitors.take(&list.rules, &event, &mut self.arena);
        for branch in taken.branches {
            self.decide(branch.site, branch.kind, branch.condition, branch.taken);
        }
        if let Some(loss) = taken.loss {
            self.lose(&loss.operation);
        }
        self.note_sighting(Sighting {
            event,
            hook: pending.hook,
            ordinal: Some(pending.ordinal),
            is_at_return,
        });
        let Verdict::Ends(outcome) = taken.verdict else { return Ok(()) };
        if let (Outcome::Raised(failure), true) = (&outcome, self.transcribes()) {
            let mut stack = self.stack();
            stack.drain(
                ..usize::from(is_at_return && pending.has_frame && list.moment(hook) == Moment::Call)
                    .min(stack.len()),
            );
            stack.iter_mut().take(1).for_each(|(_, site)| *site = failure.site);
            let message = format!("breaks the rule \"{}\"", failure.exception);
            let fault = Fault { message, stack, ..Fault::new(FindingKind::Rule) };
            self.transcribe(|transcript| transcript.fault = Some(fault));
        }
        Err(self.end(outcome))
    }

    /// Gives an object the event of the first opener that its rule allows.
    fn assume_opened(&mut self, list: &Watchlist, first_use: &Event) {
        let opening = |hook: &Hook| Event {
            method: hook.method.clone(),
            site: SiteId::NONE,
            caller: Caller::Generated,
            values: vec![None; hook.probes.len()],
            ..first_use.clone()
        };
        for (index, hook) in list.openers(first_use.rule) {
            let (event, mut monitors) = (opening(hook), self.watcher.monitors.clone());
            if monitors.take(&list.rules, &event, &mut self.arena).verdict == Verdict::Holds {
                self.watcher.monitors = monitors;
                return self.note_sighting(Sighting {
                    event,
                    hook: index,
                    ordinal: None,
                    is_at_return: false,
                });
            }
        }
    }

    fn note_sighting(&mut self, mut sighting: Sighting) {
        if let Some(transcript) = &mut self.transcript {
            let known = self.watcher.known.get(&(sighting.event.rule, sighting.event.object));
            sighting.event.object = known.map_or(0, |known| known.serial);
            transcript.sightings.push(sighting);
        }
    }
}

fn argument_of(probe: &Probe) -> Option<usize> {
    if let Start::Argument(index) = probe.start { Some(index) } else { None }
}
