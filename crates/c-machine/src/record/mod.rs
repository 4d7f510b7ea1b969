//! The notes from which the engine learns when a state need not be explored.
//!
//! While it records, the machine keeps beside each value a [`Shadow`]: the same value over the locations at the
//! start of the segment. Sums, constant multiples and comparisons are followed, so that a condition on them becomes a
//! bound. Anything else *pins* its operands to the values that they have in this run, which is always sound. Where
//! an operation cannot fail, that waits until something relies on its result.

mod follow;
mod location;
mod reads;
mod writes;

use pathcomb_c_code::{Body, ObjectId};
use pathcomb_model::pruning::{self, MergePoint, Note, Reading};
use pathcomb_model::{FindingKind, Observer, Outcome, SiteId};
use pathcomb_term::{Arena, Term, Var, mix};
use rustc_hash::{FxHashMap, FxHashSet};

use self::location::Location;
use self::writes::{Piece, Writes, Written};
use crate::{Flow, Machine};

/// Between two steps, each merge point cuts the run at most this often. Loops without inputs are then one segment.
const MAX_CUTS_IN_A_ROW: u8 = 2;
/// A segment with more guards pins all that it reads from then on, as a long loop would give one for each turn.
const CROWDED: usize = 200;
const MAX_NOTES: usize = 100_000;

/// Under `premise`, a value is `term`, or without one the same as in this run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shadow {
    term: Option<Term>,
    premise: Term,
}

impl Shadow {
    pub const FIXED: Shadow = Shadow { term: None, premise: Term::TRUE };
}

/// How often each merge point has cut the run since it had this many steps.
type Recent = (usize, FxHashMap<u64, u8>);

#[derive(Default)]
pub(crate) struct Recorder {
    first_cut: Option<usize>,
    /// Where merge points count: from this many steps on.
    merges_after: Option<usize>,
    cuts: usize,
    recent: Recent,
    is_on: bool,
    notes: Vec<Note>,
    segment: Segment,
    /// The condition, over the state, of the decision that the instruction under way is about to make.
    expected: Option<Term>,
}

/// How far a run has come with its cuts, if it counts them.
pub(crate) struct Progress(Option<(usize, Recent)>);

#[derive(Default)]
struct Segment {
    writes: Writes,
    /// The locations that have been read.
    reads: FxHashMap<Var, Shadow>,
    /// The conditions that are guards already, and the terms that are pinned.
    relied_on: FxHashSet<Term>,
    guards: usize,
}

impl Recorder {
    pub fn reset(&mut self, first_cut: Option<usize>) {
        (self.first_cut, self.merges_after, self.cuts, self.is_on) = (first_cut, None, 0, false);
        self.recent.1.clear();
        self.expected = None;
    }

    /// The call under test starts. Until it makes a step, there is one path and nothing to merge.
    pub fn begin(&mut self, steps: usize) {
        self.merges_after = self.first_cut.map(|_| steps);
    }

    /// It has returned, and what is left of the run is not all in the machine's state.
    pub fn end_merges(&mut self) {
        self.merges_after = None;
    }

    pub fn progress(&self) -> Progress {
        Progress(self.wants_merges().then(|| (self.cuts, self.recent.clone())))
    }

    /// Whether the run would have no notes yet at that point.
    pub fn can_resume(&self, progress: &Progress) -> bool {
        self.first_cut.is_none_or(|first| progress.0.as_ref().is_some_and(|(cuts, _)| *cuts < first))
    }

    pub fn resume(&mut self, progress: &Progress) {
        (self.cuts, self.recent) = progress.0.clone().unwrap_or_default();
    }

    pub fn stop(&mut self) {
        self.is_on = false;
    }

    pub fn finish(&mut self) -> Vec<Note> {
        self.stop();
        self.take_segment();
        std::mem::take(&mut self.notes)
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    #[inline(always)]
    pub fn wants_merges(&self) -> bool {
        self.merges_after.is_some()
    }

    fn note(&mut self, note: Note) {
        if self.is_on {
            self.notes.push(note);
            if self.notes.len() >= MAX_NOTES {
                self.notes.push(Note::Unknown);
                (self.is_on, self.first_cut) = (false, None);
            }
        }
    }

    /// What follows relies on something that no condition can state.
    pub fn unknown(&mut self) {
        self.note(Note::Unknown);
    }

    /// The path no longer says all that the run does, so it can neither be pruned nor learnt from.
    pub fn give_up(&mut self) {
        self.unknown();
        (self.is_on, self.first_cut, self.merges_after) = (false, None, None);
    }

    fn guard(&mut self, condition: Term, error: Option<(SiteId, FindingKind)>, core: Vec<Term>) {
        if self.is_on && condition != Term::TRUE && self.segment.relied_on.insert(condition) {
            self.segment.guards += 1;
            self.note(Note::Guard { condition, error, core });
        }
    }

    fn require(&mut self, condition: Term) {
        self.guard(condition, None, Vec::new());
    }

    /// What follows relies on these conditions of the path.
    pub fn rely_on(&mut self, reasons: Vec<Term>) {
        for reason in reasons {
            self.guard(reason, None, vec![reason]);
        }
    }

    /// The run makes a step on a condition that `reasons` have simplified.
    pub fn step(&mut self, condition: Term, reasons: Vec<Term>) {
        match self.expected.take() {
            Some(expected) => self.note(Note::Step(expected, reasons)),
            None => {
                self.rely_on(reasons);
                self.note(Note::Step(condition, Vec::new()));
            }
        }
    }

    /// The run makes no step, as `reasons` decide the condition.
    pub fn decided(
        &mut self,
        arena: &mut Arena,
        taken: bool,
        error: Option<(SiteId, FindingKind)>,
        reasons: Vec<Term>,
    ) {
        match self.expected.take() {
            Some(expected) => self.guard(arena.literal(expected, taken), error, reasons),
            None => self.rely_on(reasons),
        }
    }

    /// The instruction is done. If it made no decision, its condition did not depend on inputs.
    pub fn conclude(&mut self, arena: &mut Arena, taken: bool, error: Option<(SiteId, FindingKind)>) {
        if self.expected.is_some() {
            self.decided(arena, taken, error.filter(|_| taken), Vec::new());
        }
    }

    pub fn renewed(&mut self, id: ObjectId) {
        if self.is_on {
            self.segment.writes.objects.entry(id).or_default().renew();
        }
    }

    /// Some bytes of an object of `object_size` bytes got what does not follow the state.
    pub fn wrote(&mut self, id: ObjectId, object_size: u64, offset: u64, size: u64) {
        if self.is_on && size > 0 {
            let log = self.segment.writes.objects.entry(id).or_default();
            log.size = object_size;
            log.write(offset, Piece { size, value: Written::FIXED, placement: Term::TRUE });
        }
    }

    /// Something without a value was written to an object.
    pub fn spoil(&mut self, id: ObjectId) {
        if self.is_on {
            self.segment.writes.objects.entry(id).or_default().is_spoilt = true;
        }
    }

    pub fn count_blocks(&mut self, change: i32) {
        self.segment.writes.blocks += if self.is_on { change } else { 0 };
    }

    pub fn pin_blocks(&mut self, count: u32) {
        let at_start = i128::from(count) - i128::from(self.segment.writes.blocks);
        self.note(Note::Pin(Location::Blocks.var(), Reading::Number(at_start)));
    }

    fn take_segment(&mut self) -> Writes {
        self.segment.reads.clear();
        self.segment.relied_on.clear();
        self.segment.guards = 0;
        std::mem::take(&mut self.segment.writes)
    }

    fn is_due(&mut self, place: u64, steps: usize) -> bool {
        if self.recent.0 != steps {
            self.recent.0 = steps;
            self.recent.1.clear();
        }
        let count = self.recent.1.entry(place).or_default();
        *count = count.saturating_add(1);
        *count <= MAX_CUTS_IN_A_ROW
    }

    fn cut(&mut self, key: u64, steps: usize) {
        self.cuts += 1;
        if self.is_on {
            let writes = self.take_segment();
            self.note(Note::Cut(key, Some(Box::new(writes))));
        } else if self.first_cut.is_some_and(|first| self.cuts >= first) {
            self.is_on = true;
            self.notes.extend([Note::Start(steps), Note::Cut(key, None)]);
        }
    }
}

impl Machine {
    /// Lets the observer stop the run where paths join.
    pub(crate) fn merge(&mut self, body: &Body, index: u32, observer: &mut dyn Observer) -> Flow<()> {
        let has_steps = self.recorder.merges_after.is_some_and(|steps| self.steps.len() > steps);
        let Some(frame) = self.frames.last().filter(|frame| frame.is_followed && has_steps) else {
            return Ok(());
        };
        let place = u64::from(frame.function.0) << 32 | u64::from(frame.pc);
        if !self.recorder.is_due(place, self.steps.len()) {
            return Ok(());
        }
        let keys = body.merge_keys[index as usize]
            .iter()
            .map(|register| self.registers[(frame.base + register) as usize]);
        let start = mix(frame.context, place) ^ u64::from(self.has_called_stub()) ^ self.watcher_digest();
        let key = keys.filter(|value| value.extra == 0).fold(start, |key, value| mix(key, value.bits));
        let steps = std::mem::take(&mut self.steps);
        let flow =
            observer.at_merge_point(&MergePoint { key, cut: self.recorder.cuts + 1, steps: &steps }, self);
        self.steps = steps;
        self.recorder.cut(key, self.steps.len());
        if flow == pruning::Flow::Stop { Err(self.end(Outcome::Pruned)) } else { Ok(()) }
    }
}
