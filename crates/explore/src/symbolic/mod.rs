//! The symbolic search of one target: its execution tree, and the inputs that the solver finds for the open edges.

mod archive;
mod decisions;
mod drawing;
mod frontier;
mod guide;
mod lengths;
mod loans;
mod priority;
mod tree;

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Instant;

use fastrand::Rng;
use pathcomb_model::{BranchKind, Case, Executor, Outcome, SiteId, Trace, TreeDrawing, Watch};
use pathcomb_solver::{Answer, Counters, Effort, Memory, Query, Reason, Solver};
use pathcomb_term::{Arena, Op, Sort, Term, mix};
use rustc_hash::FxHashSet;

pub(crate) use self::frontier::Aim;
use self::frontier::{Frontier, Opening};
pub(crate) use self::lengths::Lengths;
pub(crate) use self::loans::Claim;
pub use self::loans::{Loan, Remainder};
pub(crate) use self::tree::Gap;
use self::tree::{Decision, EdgeId, End, State, Tree};
use crate::corpus::Novelty;
use crate::inputs::{self, Space};
use crate::prune::{ErrorSite, Follower, Lessons, Pruner, Sighting};
use crate::{Error, Options, Pruning, Strategy};

/// How many paths are remembered, so that one that is run again is not counted again.
const MAX_KNOWN_PATHS: usize = 800_000;
/// What a traced run costs beside its steps, in about microseconds.
const RUN_WORK: u64 = 100;

pub(crate) struct Symbolic {
    arena: Arena,
    memory: Memory,
    tree: Tree,
    /// The tree as it was when it was freed.
    drawing: Option<TreeDrawing>,
    frontier: Frontier,
    pruner: Pruner,
    /// Edges that a quick query left undecided.
    deferred: VecDeque<EdgeId>,
    /// Queries for the values on both sides of a comparison.
    boundaries: VecDeque<Boundary>,
    compared: FxHashSet<SiteId>,
    /// The conditions that have held in some run, wherever in the tree.
    held: FxHashSet<Term>,
    paths: FxHashSet<u64>,
    pub lengths: Lengths,
    pub divergences: u64,
    /// How many of the distinct paths end where they were merged.
    pub pruned: u64,
    pub wants_boundaries: bool,
}

struct Boundary {
    path: Vec<Term>,
    goal: Term,
    witness: Rc<Case>,
}

/// An input from the solver, and the edge that it should take.
pub(crate) struct Attempt {
    pub case: Case,
    pub edge: Option<EdgeId>,
    pub claim: Claim,
}

impl Attempt {
    /// A case that the solver did not aim at an edge.
    pub fn of(case: Case) -> Attempt {
        Attempt { case, edge: None, claim: Claim::All }
    }
}

/// What solving needs from the search around it.
pub(crate) struct Context<'a> {
    pub space: &'a Space,
    pub solver: &'a mut Solver,
    pub rng: &'a mut Rng,
    /// Whether no run has reached this aim yet.
    pub is_unreached: &'a dyn Fn(Aim) -> bool,
    pub is_found: &'a dyn Fn(ErrorSite) -> bool,
    pub deadline: Option<Instant>,
}

impl Symbolic {
    pub fn new(options: &Options, pruning: Pruning, wants_boundaries: bool) -> Symbolic {
        let pruner = Pruner::new(pruning);
        let (tree, frontier) = plant(options, &pruner);
        Symbolic {
            arena: Arena::new(),
            memory: Memory::default(),
            tree,
            drawing: None,
            frontier,
            pruner,
            deferred: VecDeque::new(),
            boundaries: VecDeque::new(),
            compared: FxHashSet::default(),
            held: FxHashSet::default(),
            paths: FxHashSet::default(),
            lengths: Lengths::default(),
            divergences: 0,
            pruned: 0,
            wants_boundaries,
        }
    }

    pub fn has_quick_work(&self) -> bool {
        self.tree.open() > 0 || !self.boundaries.is_empty()
    }

    pub fn has_slow_work(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Why the tree, once it has run out, falls short of every feasible path.
    pub fn gaps(&self) -> &BTreeSet<Gap> {
        self.tree.gaps()
    }

    /// Adds a gap that another worker has met.
    pub fn note(&mut self, gap: Gap) {
        self.tree.give_up(None, State::Incomplete(gap));
    }

    pub fn counters(&self) -> Counters {
        self.memory.counters()
    }

    /// Frees the terms and the tree of a target that has stopped. A tree that is to be drawn is drawn first.
    pub fn release(&mut self, space: &Space) {
        if self.tree.archive.is_some() {
            self.drawing = Some(self.draw(space));
        }
        self.replace_tree(Tree::new(false), Frontier::new(Strategy::Auto, false, &Default::default()));
        self.paths = FxHashSet::default();
    }

    /// Frees the terms and the tree of a target that goes on.
    pub fn start_anew(&mut self, options: &Options) {
        let gaps = self.gaps().clone();
        let (tree, frontier) = plant(options, &self.pruner);
        self.replace_tree(tree, frontier);
        gaps.into_iter().chain([Gap::TreeSize]).for_each(|gap| self.note(gap));
    }

    fn replace_tree(&mut self, tree: Tree, frontier: Frontier) {
        (self.tree, self.frontier) = (tree, frontier);
        (self.arena, self.held, self.deferred, self.boundaries) = Default::default();
        self.memory.clear();
        self.pruner.clear();
    }

    /// About how many bytes [`Symbolic::start_anew`] would free.
    pub fn footprint(&self) -> usize {
        self.arena.footprint() + self.memory.footprint() + self.tree.footprint() + self.pruner.footprint()
    }

    /// Gives up an attempt whose run the deadline cut short.
    pub fn abandon(&mut self, attempt: &Attempt) {
        self.tree.give_up(attempt.edge, State::Incomplete(Gap::Limit));
        self.tree.finished.iter_mut().for_each(Vec::clear);
    }

    pub fn draw(&self, space: &Space) -> TreeDrawing {
        self.drawing.clone().unwrap_or_else(|| drawing::draw(&self.tree, &self.arena, space))
    }

    /// How many edges wait to be tried.
    pub fn open(&self) -> usize {
        self.tree.open() + self.deferred.len()
    }

    /// All its effort, in about microseconds, but for that of the runs.
    pub fn work(&self) -> u64 {
        self.counters().work + self.pruner.work
    }

    /// Runs a case with terms. `work` is all that the target has had, of which pruning gets only a share.
    pub fn follow(
        &mut self,
        executor: &mut dyn Executor,
        attempt: &Attempt,
        watch: &Watch,
        context: &mut Context<'_>,
        work: u64,
    ) -> Result<(Trace, Sighting), Error> {
        // A saved path is not worth more for what pruning itself has asked.
        let asked = self.counters().work - self.pruner.solver_work;
        let per_path = RUN_WORK + asked / (1 + self.lengths.count);
        let prunes = attempt.claim == Claim::All && self.pruner.is_affordable(work, per_path);
        let first_cut = prunes.then(|| self.pruner.first_cut(attempt.edge.map(EdgeId::node)));
        let mut follower = Follower {
            pruner: &mut self.pruner,
            solver: context.solver,
            memory: &mut self.memory,
            inputs: &|| inputs::assignment(context.space, &attempt.case),
            is_found: context.is_found,
            deadline: context.deadline,
            first_cut,
            sighting: Sighting::default(),
            assignment: Default::default(),
            queries: 0,
        };
        let trace = executor.follow(&attempt.case, watch, &mut self.arena, &mut follower)?;
        Ok((trace, follower.sighting))
    }

    /// Adds a traced run to the tree, and gives how many runs pruning has earned by it. A run that the solver
    /// did not aim is explored even inside a finished subtree if it is novel, as its types or concrete values may differ.
    pub fn absorb(
        &mut self,
        context: &Context<'_>,
        attempt: Attempt,
        (trace, mut sighting): (Trace, Sighting),
        novelty: Novelty,
    ) -> Result<f64, Error> {
        let state = ending(&trace);
        let is_lost = trace.steps.is_empty() && trace.coverage.is_empty() && state != State::Complete;
        if is_lost {
            self.tree.give_up(attempt.edge, state);
            self.learn(None, context);
            return Ok(0.0);
        }
        let (path, origins) = decisions::of_run(context.space, &attempt.case, &trace.steps, &mut self.arena)?;
        let witness = Rc::new(attempt.case);
        let literals: Vec<Term> =
            path.iter().map(|&(decision, taken)| self.arena.literal(decision.condition, taken)).collect();
        if self.wants_boundaries {
            self.queue_boundaries(&path, &literals, &witness);
        }
        let fork = match attempt.claim {
            Claim::Nothing => return Ok(0.0),
            Claim::All => None,
            Claim::Fork(fork) if self.leads_to(&path, fork) => Some(fork),
            Claim::Fork(_) => {
                self.divergences += 1;
                self.note(Gap::Divergence);
                return Ok(0.0);
            }
        };
        let is_merged = sighting.merged.is_some() && state == State::Complete;
        let borrows = fork.map(|fork| (fork.index, fork.side));
        let end = End { state, is_merged, reopens: novelty > Novelty::None || fork.is_some(), borrows };
        let mut insertion = self.tree.insert(&path, &witness, end, attempt.edge);
        if let Some(fork) = fork {
            self.keep_fork(&mut insertion, &path, fork);
        }
        if self.pruner.is_used() {
            insertion
                .taken
                .iter_mut()
                .for_each(|edge| edge.step = edge.step.and_then(|index| origins[index]));
            self.pruner.add(&insertion.taken, &trace.steps, &mut sighting);
        }
        self.learn(Some(&sighting), context);
        let is_closed =
            is_merged && attempt.edge.is_some_and(|edge| self.tree.state(edge) != Some(State::InFlight));
        let has_diverged = attempt.edge.is_some() && !insertion.took_aimed_edge && !is_closed;
        if has_diverged {
            self.divergences += 1;
            self.tree.give_up(attempt.edge, State::Incomplete(Gap::Divergence));
            self.learn(None, context);
        }
        let earned = self.pruner.reward(&sighting);
        self.frontier.reward_finishing(earned);

        self.held.extend(&literals);
        let mut openings = Vec::new();
        for edge in insertion.opened {
            let (decision, depth) = self.tree.decision(edge);
            let step = origins.get((depth as usize).saturating_sub(1)).copied().flatten();
            let is_fresh = !self.held.contains(&self.arena.literal(decision.condition, edge.side));
            openings.extend(decision.aim(edge.side).map(|aim| Opening { edge, aim, depth, step, is_fresh }));
        }
        self.frontier.add(&openings, &trace, if has_diverged { Novelty::None } else { novelty });

        let hash = literals.iter().fold(0, |hash, &literal| mix(hash, self.arena.hash(literal)));
        if self.paths.len() >= MAX_KNOWN_PATHS {
            self.paths.clear();
        }
        if fork.is_none() && self.paths.insert(hash) {
            self.pruned += u64::from(sighting.merged.is_some());
            let branches = path.iter().filter(|(decision, _)| decision.kind.is_some());
            self.lengths += Lengths::of_one(branches.count() as u64);
        }
        Ok(earned)
    }

    /// Makes merge conditions from the edges that have just been finished.
    fn learn(&mut self, sighting: Option<&Sighting>, context: &Context<'_>) {
        let lessons = Lessons {
            merged: sighting.and_then(|sighting| sighting.merged.as_ref()),
            is_found: context.is_found,
        };
        for (edge, below) in self.tree.finished.as_mut().map(std::mem::take).unwrap_or_default() {
            self.pruner.finish(&mut self.arena, edge, below, &lessons);
        }
    }

    fn queue_boundaries(&mut self, path: &[(Decision, bool)], literals: &[Term], witness: &Rc<Case>) {
        for (depth, (decision, _)) in path.iter().enumerate() {
            let order = match self.arena.as_apply(decision.condition) {
                Some((Op::Not, &[inner])) => inner,
                _ => decision.condition,
            };
            if decision.kind == Some(BranchKind::Code)
                && let Some((Op::Le | Op::Lt, &[low, high])) = self.arena.as_apply(order)
                && self.compared.insert(decision.site)
            {
                let mut goals = vec![self.arena.eq(low, high)];
                if self.arena.sort(low) == Sort::Int {
                    let beyond = self.arena.offset(high, 1);
                    goals.push(self.arena.eq(low, beyond));
                }
                let boundary =
                    |goal| Boundary { path: literals[..depth].to_vec(), goal, witness: witness.clone() };
                self.boundaries.extend(goals.into_iter().map(boundary));
            }
        }
    }

    /// Sends one query. None when it gave no input.
    pub fn attempt(&mut self, context: &mut Context<'_>, effort: Effort) -> Result<Option<Attempt>, Error> {
        if effort == Effort::Quick
            && (self.tree.open() == 0 || context.rng.u8(..8) == 0)
            && let Some(Boundary { path, goal, witness }) = self.boundaries.pop_front()
        {
            let Answer::Sat(changes) = self.solve(context, &path, goal, &witness, effort)? else {
                return Ok(None);
            };
            return Ok(inputs::apply(context.space, &witness, &changes).map(Attempt::of));
        }
        let edge = match effort {
            Effort::Quick => self.frontier.next(&self.tree, context),
            Effort::Thorough => self.next_deferred(context),
        };
        let Some(edge) = edge else { return Ok(None) };
        self.tree.take_off(edge);
        let mut path: Vec<Term> = (self.tree.path(edge).into_iter())
            .map(|(condition, taken)| self.arena.literal(condition, taken))
            .collect();
        let goal = path.pop().unwrap_or(Term::TRUE);
        let witness = self.tree.witness(edge);
        let work = self.memory.counters().work;
        let answer = self.solve(context, &path, goal, &witness, effort)?;
        self.frontier.charge(self.memory.counters().work - work);
        let state = match answer {
            Answer::Sat(changes) => match inputs::apply(context.space, &witness, &changes) {
                Some(case) => return Ok(Some(Attempt { edge: Some(edge), ..Attempt::of(case) })),
                None => State::Incomplete(Gap::InputSize),
            },
            Answer::Unsat(core) => {
                self.pruner.refute(edge.node(), edge.side, core);
                State::Infeasible
            }
            Answer::Unknown(reason)
                if effort == Effort::Quick && matches!(reason, Reason::Effort | Reason::Watchdog) =>
            {
                self.deferred.push_back(edge);
                return Ok(None);
            }
            Answer::Unknown(_) => State::Incomplete(Gap::Undecided),
        };
        self.tree.give_up(Some(edge), state);
        self.learn(None, context);
        Ok(None)
    }

    /// The first deferred edge that leads somewhere new, or else just the first.
    fn next_deferred(&mut self, context: &Context<'_>) -> Option<EdgeId> {
        self.deferred.retain(|&edge| self.tree.state(edge) == Some(State::InFlight));
        let leads_on =
            |&edge: &EdgeId| self.tree.decision(edge).0.aim(edge.side).is_some_and(context.is_unreached);
        let first = self.deferred.iter().position(leads_on);
        self.deferred.remove(first.unwrap_or(0))
    }

    fn solve(
        &mut self,
        context: &mut Context<'_>,
        path: &[Term],
        goal: Term,
        witness: &Case,
        effort: Effort,
    ) -> Result<Answer, Error> {
        let parent = inputs::assignment(context.space, witness);
        let query = Query { path, goal, parent: &parent, effort, deadline: context.deadline };
        Ok(context.solver.solve(&mut self.arena, &mut self.memory, &query)?)
    }
}

/// An empty tree, and the strategy for it.
fn plant(options: &Options, pruner: &Pruner) -> (Tree, Frontier) {
    let mut tree = Tree::new(options.draws_trees);
    tree.finished = pruner.is_used().then(Vec::new);
    (tree, Frontier::new(options.strategy, pruner.is_used(), &options.rules))
}

/// The state of the edge at which a run ended.
fn ending(trace: &Trace) -> State {
    State::Incomplete(match trace.outcome {
        Outcome::Overran { .. } => Gap::Limit,
        Outcome::Blocked { .. } => Gap::Blocked,
        Outcome::Crashed { .. } if trace.steps.is_empty() => Gap::Limit,
        _ if trace.truncated => Gap::PathLength,
        _ if !trace.losses.is_empty() => Gap::Concretised,
        _ => return State::Complete,
    })
}
