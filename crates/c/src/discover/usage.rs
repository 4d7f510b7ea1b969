//! How each parameter and field is used, by its own function and by all that it is handed to.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_c_code::{Code, FunctionId};
use rustc_hash::FxHashMap;

use super::events::{Event, Events};
use super::flow::{Origin, Subject};
use super::kinds::Kinds;
use super::library;

/// How deep a chain of wrappers is followed at least.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nullness {
    #[default]
    Untested,
    /// A callee tests it, or a variable that also takes other values.
    Possible,
    Tested,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub is_read: bool,
    pub is_written: bool,
    /// Whether the code has a write before its first read.
    pub is_written_first: bool,
    /// Whether anything but the first item is used.
    pub is_indexed: bool,
    /// Whether the code looks before its start, so that it must point into something larger.
    pub reaches_back: bool,
    /// Whether it is read up to a zero, whatever any length says.
    pub is_string: bool,
    pub is_zero_tested: bool,
    pub is_terminated: bool,
    pub is_freed: bool,
    pub is_kept: bool,
    pub is_lost: bool,
    /// For a number, whether it is compared with something that the code has worked out.
    pub is_checked: bool,
    pub nullness: Nullness,
    /// For a struct, one bit for each of its first fields.
    pub written_fields: u64,
}

impl Usage {
    pub fn may_be_read(self) -> bool {
        self.is_read || self.is_lost || self.is_kept
    }

    pub fn is_only_written(self) -> bool {
        self.is_written && !self.may_be_read()
    }

    pub fn is_dereferenced(self) -> bool {
        self.is_read || self.is_written
    }
}

pub struct Analysis<'c> {
    code: &'c Code,
    pub events: BTreeMap<FunctionId, Events>,
    usages: FxHashMap<Subject, Usage>,
}

impl<'c> Analysis<'c> {
    pub fn new(code: &'c Code, functions: impl IntoIterator<Item = FunctionId>) -> Analysis<'c> {
        let events = |id| Some((id, Events::of(code, id, code.function(id).body.as_ref()?)));
        let events = functions.into_iter().filter_map(events).collect();
        let mut analysis = Analysis { code, events, usages: FxHashMap::default() };
        for _ in 0..MAX_ROUNDS {
            let mut next = FxHashMap::default();
            for &(origin, event) in analysis.events.values().flat_map(|events| &events.all) {
                analysis.absorb(&mut next, origin, event);
            }
            if std::mem::replace(&mut analysis.usages, next) == analysis.usages {
                break;
            }
        }
        analysis
    }

    pub fn usage(&self, subject: Subject) -> Usage {
        self.usages.get(&subject).copied().unwrap_or_default()
    }

    fn absorb(&self, usages: &mut FxHashMap<Subject, Usage>, origin: Origin, event: Event) {
        if matches!(origin.subject, Subject::Local(_) | Subject::Object(_)) {
            return;
        }
        let usage = usages.entry(origin.subject).or_default();
        let size = origin.subject.target(self.code).map_or(0, |ty| self.code.size_of(ty));
        let is_record = origin.subject.record(self.code).is_some();
        match event {
            Event::Read(length) => {
                usage.is_read = true;
                self.reach(usage, origin, length, size);
            }
            Event::Write(length) => {
                self.write(usage, origin, length);
                self.reach(usage, origin, length, size);
            }
            Event::Index(scale) => {
                usage.is_indexed |= !origin.is_inner && (!is_record || u64::from(scale) == size)
            }
            Event::String => usage.is_string |= !is_record,
            Event::ZeroTest { is_scan } => {
                usage.is_zero_tested = true;
                usage.is_string |= is_scan && !matches!(origin.subject, Subject::Field(..));
            }
            Event::NullTest { is_certain } => {
                usage.nullness =
                    usage.nullness.max(if is_certain { Nullness::Tested } else { Nullness::Possible });
            }
            Event::Free => {
                usage.is_freed = true;
                usage.reaches_back |= origin.offset < 0;
            }
            Event::Terminate => usage.is_terminated = true,
            Event::Check => usage.is_checked = true,
            Event::Keep => usage.is_kept = true,
            Event::Lose => usage.is_lost = true,
            Event::Store(heir) => self.inherit(usage, origin, heir, false),
            Event::Pass(heir) => {
                self.inherit(usage, origin, heir, true);
                if let (Subject::Parameter(caller, own), Subject::Parameter(callee, theirs)) =
                    (origin.subject, heir)
                    && !is_record
                {
                    let inner = Origin {
                        subject: Subject::Pointee(caller, own),
                        offset: 0,
                        is_moved: false,
                        ..origin
                    };
                    self.inherit(
                        usages.entry(inner.subject).or_default(),
                        inner,
                        Subject::Pointee(callee, theirs),
                        true,
                    );
                }
            }
        }
    }

    fn reach(&self, usage: &mut Usage, origin: Origin, length: Option<u64>, size: u64) {
        usage.reaches_back |= origin.is_before();
        let is_past = |length: u64| origin.offset.saturating_add_unsigned(length) > size.cast_signed();
        usage.is_indexed |= match origin.subject.record(self.code) {
            Some(_) => !origin.is_inner && length.map_or(origin.offset == 0, is_past),
            None => origin.is_moved || length.is_none_or(is_past),
        };
    }

    fn write(&self, usage: &mut Usage, origin: Origin, length: Option<u64>) {
        usage.is_written_first |= !usage.is_read;
        usage.is_written = true;
        let start = origin.offset.saturating_mul(8);
        let end = start.saturating_add_unsigned(length.unwrap_or(1).saturating_mul(8));
        let fields = origin.subject.record(self.code).map_or(&[][..], |record| self.code.fields(record));
        for (index, field) in fields.iter().enumerate().take(64) {
            usage.written_fields |=
                u64::from((start..end).contains(&field.bit_offset.cast_signed())) << index;
        }
    }

    /// Adds what is done with the parameter or field that it becomes.
    fn inherit(&self, usage: &mut Usage, origin: Origin, heir: Subject, is_passed: bool) {
        let (theirs, record) = (self.usage(heir), origin.subject.record(self.code));
        if theirs.is_written && theirs.is_written_first && is_passed {
            self.write(usage, origin, None);
        }
        usage.is_read |= theirs.is_read;
        usage.is_written |= theirs.is_written;
        usage.is_lost |= theirs.is_lost;
        usage.is_checked |= theirs.is_checked;
        usage.is_kept |= theirs.is_kept && is_passed;
        usage.reaches_back |= theirs.is_dereferenced() && origin.is_before();
        let is_whole = !origin.is_inner && origin.offset == 0;
        if record.is_some()
            && (origin.is_inner || heir.record(self.code).is_some_and(|own| Some(own) != record))
        {
            return;
        }
        if record.is_none() || heir.record(self.code) == record {
            let is_shifted = !is_whole || origin.is_moved && record.is_none();
            usage.is_indexed |= theirs.is_indexed || is_shifted && theirs.is_dereferenced();
            usage.is_string |= theirs.is_string;
            usage.is_zero_tested |= theirs.is_zero_tested;
            usage.is_terminated |= theirs.is_terminated;
        }
        if is_whole && !origin.is_moved && is_passed {
            usage.is_freed |= theirs.is_freed;
            usage.reaches_back |= theirs.reaches_back;
            usage.nullness = usage.nullness.max(theirs.nullness.min(Nullness::Possible));
            usage.written_fields |= theirs.written_fields;
        }
    }

    fn events_from(&self, function: FunctionId) -> impl Iterator<Item = &Events> {
        reachable(self.code, &[function]).into_iter().filter_map(|id| self.events.get(&id))
    }

    /// The fields that a call of the function may test for null.
    pub fn tested_fields(&self, function: FunctionId) -> BTreeSet<Subject> {
        let is_test = |&&(origin, event): &&(Origin, Event)| match event {
            Event::NullTest { .. } => true,
            Event::Pass(heir) => origin.is_exact() && self.usage(heir).nullness != Nullness::Untested,
            _ => false,
        };
        let tests = self.events_from(function).flat_map(|events| &events.all).filter(is_test);
        tests
            .map(|(origin, _)| origin.subject)
            .filter(|subject| matches!(subject, Subject::Field(..)))
            .collect()
    }

    /// The globals that a call of the function may change.
    pub fn changed_globals(&self, function: FunctionId) -> BTreeSet<usize> {
        let changed = |&(origin, event): &(Origin, Event)| match (origin.subject, event) {
            (Subject::Global(index), Event::Write(_)) => Some(index),
            (Subject::Global(index), Event::Pass(heir)) if self.usage(heir).is_written => Some(index),
            _ => None,
        };
        self.events_from(function).flat_map(|events| &events.all).filter_map(changed).collect()
    }

    /// Whether a call of the function may write anything but its own locals.
    pub fn writes(&self, function: FunctionId) -> bool {
        let is_write = |&(origin, event): &(Origin, Event)| {
            matches!(event, Event::Write(_) | Event::Free) && !matches!(origin.subject, Subject::Local(_))
        };
        self.events_from(function).flat_map(|events| &events.all).any(is_write)
    }

    /// Whether a call of the function may allocate, be it through a hook.
    pub fn allocates(&self, function: FunctionId) -> bool {
        let is_allocator = |function: &pathcomb_c_code::Function| library::allocates(&function.name);
        reachable(self.code, &[function]).into_iter().any(|id| is_allocator(self.code.function(id)))
            || self.events_from(function).any(|events| events.calls_pointer)
                && self.code.functions.iter().any(is_allocator)
    }
}

/// These functions, and all that they may call.
pub fn reachable(code: &Code, starts: &[FunctionId]) -> BTreeSet<FunctionId> {
    let (mut found, mut pending) = (BTreeSet::new(), starts.to_vec());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(&code.function(function).references);
        }
    }
    found
}
