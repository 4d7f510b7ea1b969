//! Pruning by interpolation.
//!
//! When a subtree has been explored in full, what it relied on is carried backwards, by weakest preconditions, to
//! each merge point above it. The result is a [`Condition`] on the state there. A run that comes to the merge point
//! in a state that implies it can show nothing new, and is cut.
//!
//! Any condition that is stronger than the weakest precondition is sound. So unsat cores and the other
//! heuristics here only decide how often a condition is of use, never whether it is right.

mod backward;
mod condition;
mod implication;
mod substitute;

use std::collections::VecDeque;
use std::rc::Rc;

use pathcomb_model::pruning::Note;
use pathcomb_model::{BranchKind, FindingKind, SiteId, Step};
use pathcomb_term::{Arena, Term};
use rustc_hash::FxHashMap;

use self::backward::Side;
use self::condition::Condition;
pub(crate) use self::implication::{Follower, Sighting};
use crate::Pruning;

/// How many conditions a merge point keeps, and how many pins and atoms all of them may have.
const MAX_PER_POINT: usize = 48;
const MAX_STORED: usize = 1_000_000;
/// What pruning may cost before it has to pay, in about microseconds, and its share of all work after that.
const ALLOWANCE: u64 = 300_000;
const SHARE: u64 = 10;
/// A pruned run earns one run for this many doublings of the paths that it stands for, up to a limit.
const DOUBLINGS_PER_CREDIT: f64 = 8.0;
const MAX_CREDIT: f64 = 16.0;

/// An error that a guard rules out.
pub(crate) type ErrorSite = (SiteId, FindingKind);

/// The conditions of one target, and the notes that its unfinished edges will need to make more.
pub(crate) struct Pruner {
    level: Pruning,
    /// By the index of their node in the tree.
    stakes: Vec<Stake>,
    /// By the key of their merge point, the newest last.
    conditions: FxHashMap<u64, VecDeque<Rc<Condition>>>,
    /// The keys of all conditions, the oldest first.
    order: VecDeque<u64>,
    stored: usize,
    /// How many notes the stakes hold.
    noted: usize,
    /// In about microseconds.
    pub work: u64,
    /// The part of that which went into queries.
    pub solver_work: u64,
    /// How many runs its cuts have earned.
    earned: f64,
    /// How often each implication was in doubt since it was last proven.
    unproven: FxHashMap<Term, u32>,
}

/// What is known about one node of the tree.
#[derive(Default)]
struct Stake {
    /// None for a decision that the front end did not report.
    step: Option<StepNote>,
    /// How many cuts a run makes before it.
    cuts: usize,
    /// The notes from the step to the next, or to the run's end.
    pieces: [Option<Vec<Note>>; 2],
    sides: [Side; 2],
}

impl Stake {
    fn noted(&self) -> usize {
        self.pieces.iter().flatten().map(Vec::len).sum()
    }
}

struct StepNote {
    /// Over inputs, and over the state.
    condition: Term,
    shadow: Term,
    reasons: Vec<Term>,
    error: Option<ErrorSite>,
}

/// An edge that a run was the first to take.
pub(crate) struct NewEdge {
    pub node: u32,
    pub side: bool,
    pub is_new_node: bool,
    /// The index of the run's step that it is, unless it is a choice of the engine's.
    pub step: Option<usize>,
}

/// What is below an edge that has been explored in full.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Below {
    /// The end of the run that was just added.
    End,
    Node(u32),
    /// Something that no condition can stand for.
    Unknown,
}

impl Pruner {
    pub fn new(level: Pruning) -> Pruner {
        let (stakes, conditions, order, unproven) = Default::default();
        Pruner {
            level,
            stakes,
            conditions,
            order,
            stored: 0,
            noted: 0,
            work: 0,
            solver_work: 0,
            earned: 0.0,
            unproven,
        }
    }

    /// Forgets all that rests on the tree and its terms, but not what it has cost and earned.
    pub fn clear(&mut self) {
        let Pruner { level, work, solver_work, earned, .. } = *self;
        *self = Pruner { work, solver_work, earned, ..Pruner::new(level) };
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        80 * self.stored + 2 * size_of::<Note>() * self.noted + size_of_val(&self.stakes[..])
    }

    pub fn is_used(&self) -> bool {
        self.level != Pruning::None
    }

    /// Whether it has cost little beside all work on the target, or has paid for itself.
    pub fn is_affordable(&self, all_work: u64, work_per_path: u64) -> bool {
        self.is_used() && self.work <= ALLOWANCE + all_work / SHARE + self.earned as u64 * work_per_path
    }

    /// The cut from which notes are needed to explore below a node.
    pub fn first_cut(&self, node: Option<u32>) -> usize {
        node.and_then(|node| self.stakes.get(node as usize)).map_or(1, |stake| stake.cuts.max(1))
    }

    /// Credits a pruned run, and gives how many runs it has earned.
    pub fn reward(&mut self, sighting: &Sighting) -> f64 {
        let earned = sighting.merged.as_ref().map_or(0.0, |(_, condition)| credit(condition.paths));
        self.earned += earned;
        earned
    }

    /// Shares a run's notes out among the edges that it was the first to take.
    pub fn add(&mut self, edges: &[NewEdge], steps: &[Step], sighting: &mut Sighting) {
        let (mut pieces, mut index, mut cuts) =
            (FxHashMap::default(), 0, sighting.first_cut.saturating_sub(1));
        let mut current: Option<(usize, Option<StepNote>, usize, Vec<Note>)> = None;
        let previous_branch =
            |end: usize| steps[..end].iter().rposition(|step| matches!(step, Step::Branch(_)));
        self.work += sighting.notes.len() as u64 / 2;
        for note in std::mem::take(&mut sighting.notes) {
            match note {
                Note::Start(at) => {
                    (index, current) = (at, previous_branch(at).map(|step| (step, None, cuts, Vec::new())))
                }
                Note::Step(shadow, reasons) => {
                    let mut later = steps.iter().enumerate().skip(index);
                    let Some((at, Step::Branch(branch))) =
                        later.find(|(_, step)| matches!(step, Step::Branch(_)))
                    else {
                        break;
                    };
                    let error = if let BranchKind::Check(kind) = branch.kind {
                        Some((branch.site, kind))
                    } else {
                        None
                    };
                    let step = StepNote { condition: branch.condition, shadow, reasons, error };
                    pieces.extend(
                        current
                            .replace((at, Some(step), cuts, Vec::new()))
                            .map(|(at, a, b, c)| (at, (a, b, c))),
                    );
                    index = at + 1;
                }
                note => {
                    cuts += usize::from(matches!(note, Note::Cut(..)));
                    if let Some((.., notes)) = &mut current {
                        notes.push(note);
                    }
                }
            }
        }
        pieces.extend(current.map(|(at, a, b, c)| (at, (a, b, c))));
        for edge in edges {
            if self.stakes.len() <= edge.node as usize {
                self.stakes.resize_with(edge.node as usize + 1, Stake::default);
            }
            let (stake, piece) =
                (&mut self.stakes[edge.node as usize], edge.step.and_then(|step| pieces.remove(&step)));
            let (step, cuts, notes) =
                piece.map_or((None, 0, None), |(step, cuts, notes)| (step, cuts, Some(notes)));
            self.noted -= stake.noted();
            if edge.is_new_node {
                *stake = Stake { step, cuts, ..Stake::default() };
            }
            stake.pieces[usize::from(edge.side)] = notes;
            self.noted += stake.noted();
        }
    }

    /// The solver has shown that no input takes an edge.
    pub fn refute(&mut self, node: u32, side: bool, core: Vec<Term>) {
        if let Some(stake) = self.stakes.get_mut(node as usize) {
            stake.sides[usize::from(side)] = Side::Infeasible(core);
        }
    }

    /// Learns from an edge that is finished. Those below it have been given before.
    pub fn finish(
        &mut self,
        arena: &mut Arena,
        (node, side): (u32, bool),
        below: Below,
        context: &Lessons<'_>,
    ) {
        let Some(stake) = self.stakes.get_mut(node as usize) else { return };
        let (mut piece, before) = (stake.pieces[usize::from(side)].take(), stake.cuts);
        self.noted -= piece.as_ref().map_or(0, Vec::len);
        let mut is_known = false;
        let condition = match (below, context.merged) {
            (Below::Unknown, _) => None,
            (Below::End, None) => Some(Condition::of_one_path()),
            (Below::End, Some((cut, condition))) => {
                // The edge may have been followed further before its merge point had this condition.
                let is_cut = |(_, note): &(usize, &Note)| matches!(note, Note::Cut(..));
                let nth = cut.checked_sub(before + 1);
                let last = piece
                    .as_ref()
                    .zip(nth)
                    .and_then(|(notes, nth)| notes.iter().enumerate().filter(is_cut).nth(nth));
                let length = last.map(|(index, _)| index + 1);
                piece = piece.zip(length).map(|(mut notes, length)| {
                    notes.truncate(length);
                    notes
                });
                is_known = true;
                Some(condition.clone())
            }
            (Below::Node(child), _) => {
                let stake = self.stakes.get_mut(child as usize).map(std::mem::take).unwrap_or_default();
                self.noted -= stake.noted();
                stake.step.and_then(|step| backward::join(arena, &step, stake.sides))
            }
        };
        let carried = condition
            .zip(piece)
            .and_then(|(condition, notes)| self.carry(arena, condition, notes, is_known, context));
        self.stakes[node as usize].sides[usize::from(side)] = carried.map_or(Side::Unknown, Side::Explored);
    }

    fn keep(&mut self, key: u64, condition: Condition) {
        self.stored += condition.size();
        let kept = self.conditions.entry(key).or_default();
        kept.push_back(Rc::new(condition));
        if kept.len() > MAX_PER_POINT {
            self.stored -= kept.pop_front().map_or(0, |old| old.size());
        } else {
            self.order.push_back(key);
        }
        while self.stored > MAX_STORED
            && let Some(key) = self.order.pop_front()
        {
            self.stored -=
                self.conditions.get_mut(&key).and_then(VecDeque::pop_front).map_or(0, |old| old.size());
        }
    }
}

/// The runs earned by cutting this many paths. A tree without end has small subtrees to cut for ever, and comes no
/// nearer to an end by that, so those must not pay for themselves.
fn credit(paths: f64) -> f64 {
    (paths.max(1.0).log2() / DOUBLINGS_PER_CREDIT).min(MAX_CREDIT)
}

/// What learning needs from the search around it.
pub(crate) struct Lessons<'a> {
    /// The cut at which the run that was just added was pruned, and the condition that it met there.
    pub merged: Option<&'a (usize, Condition)>,
    pub is_found: &'a dyn Fn(ErrorSite) -> bool,
}

impl Pruning {
    /// Whether a state may be pruned although it might fail with this error. Its run would end there.
    fn ignores(self, error: Option<ErrorSite>, is_found: &dyn Fn(ErrorSite) -> bool) -> bool {
        error.is_some_and(|error| self == Pruning::Branch || self == Pruning::Error && is_found(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_subtree_earns_more_than_the_run_that_cut_it() {
        assert_eq!(credit(1.0), 0.0);
        assert!(credit(100.0) < 1.0);
        assert_eq!(credit(2f64.powi(40)), 5.0);
        assert_eq!(credit(f64::INFINITY), MAX_CREDIT);
    }
}
