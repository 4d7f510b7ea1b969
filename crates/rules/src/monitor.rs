//! The monitors of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use pathcomb_model::{
    Branch, BranchKind, Caller, Cause, Event, Failure, FindingKind, Loss, Monitoring, Move, Outcome, Step,
    Trace,
};
use pathcomb_term::{Arena, Term};
use rustc_hash::FxBuildHasher;

use crate::automaton::Transition;
use crate::evaluate::{Division, Evaluator};
use crate::rule::{Rule, Rules};
use crate::watched::Moment;

/// A long run keeps only its first moves.
const MAX_MOVES: usize = 2_000;

/// One monitor for each rule and object.
#[derive(Clone, Debug)]
pub struct Monitors {
    division: Division,
    monitors: BTreeMap<(u32, u64), Monitor>,
    monitoring: Monitoring,
}

#[derive(Clone, Debug, Default, Hash)]
struct Monitor {
    state: u32,
    has_moved: bool,
    loan: Option<Loan>,
}

/// The case has handed the object to the user's code, which may expect it in some state that the case knows
/// nothing of. That code is surely at fault only if its calls are wrong from every state.
#[derive(Clone, Debug, Hash)]
struct Loan {
    call: u32,
    was_fresh: bool,
    possible: BTreeSet<u32>,
}

/// What the monitors made of an event.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Taken {
    /// For the path, in order.
    pub branches: Vec<Branch>,
    pub loss: Option<Loss>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Holds,
    /// The run ends in this way: it has broken the rule, or is rejected as the case itself has.
    Ends(Outcome),
}

impl Monitors {
    pub fn new(division: Division) -> Monitors {
        Monitors { division, monitors: BTreeMap::new(), monitoring: Monitoring::default() }
    }

    /// Two runs whose monitors have the same digest are judged alike from here on.
    pub fn digest(&self) -> u64 {
        if self.monitors.is_empty() { 0 } else { FxBuildHasher.hash_one(&self.monitors) }
    }

    /// For the trace.
    pub fn monitoring(&self) -> &Monitoring {
        &self.monitoring
    }

    /// Starts an object's monitor anew, because its handle now stands for another.
    pub fn forget(&mut self, rule: u32, object: u64) {
        self.monitors.remove(&(rule, object));
    }

    /// Moves one monitor. The event's terms are in `arena`.
    pub fn take(&mut self, rules: &Rules, event: &Event, arena: &mut Arena) -> Taken {
        let Some(rule) = rules.all().get(event.rule as usize) else { return Taken::default() };
        let Some(method) = rule.method(&event.method) else { return Taken::default() };
        let binds_caller = rule.watched.moment == Moment::Call;
        let is_assumed = binds_caller && event.caller == Caller::Generated;
        let mut reader =
            Reader { rule, method, event, arena, division: self.division, taken: Taken::default() };
        let monitor = self.monitors.entry((event.rule, event.object)).or_default();
        let Some(state) = reader.follow(monitor.state, Some(is_assumed)) else { return reader.taken };

        let is_lent = binds_caller && event.is_given && !is_assumed;
        let is_first_use = is_lent && !monitor.has_moved;
        if !is_lent {
            monitor.loan = None;
        } else if monitor.loan.as_ref().is_none_or(|loan| loan.call != event.call) {
            let possible = (0..rule.automaton.transitions.len() as u32).collect();
            monitor.loan = Some(Loan { call: event.call, was_fresh: is_first_use, possible });
        }
        if let Some(loan) = &mut monitor.loan {
            let step = |&from: &u32| reader.follow(from, None).unwrap_or(Some(from));
            loan.possible = loan.possible.iter().filter_map(step).collect();
        }
        let from = monitor.state;
        (monitor.state, monitor.has_moved) = (state.unwrap_or(from), true);
        if self.monitoring.moves.len() < MAX_MOVES || state.is_none() {
            let Event { rule, object, site, call, step, .. } = *event;
            let step = step + reader.taken.branches.len() as u32;
            self.monitoring.moves.push(Move {
                rule,
                object,
                method: method as u32,
                call,
                from,
                site,
                step,
                state,
                is_first_use,
                is_assumed,
            });
        }
        if state.is_none() {
            let excuse = monitor.loan.as_ref().filter(|loan| !loan.possible.is_empty());
            self.monitoring.is_doubtful = excuse.is_some();
            reader.taken.verdict =
                Verdict::Ends(if is_assumed || excuse.is_some_and(|loan| !loan.was_fresh) {
                    Outcome::Rejected
                } else {
                    let cause = Cause::Fault(FindingKind::Rule);
                    Outcome::Raised(Failure { site: event.site, exception: rule.name.clone(), cause })
                });
        }
        reader.taken
    }

    /// Takes the events out of a finished trace, whose terms are in `arena`. The trace gains the monitors'
    /// branches, and ends where a monitor ends it.
    pub fn judge(mut self, rules: &Rules, trace: &mut Trace, arena: &mut Arena) {
        let (mut own, mut copied) = (std::mem::take(&mut trace.steps).into_iter(), 0);
        let mut has_ended = false;
        for mut event in std::mem::take(&mut trace.events) {
            trace.steps.extend(own.by_ref().take((event.step as usize).saturating_sub(copied)));
            copied = copied.max(event.step as usize);
            event.step = trace.steps.len() as u32;
            let is_on_path = !trace.truncated || own.len() > 0;
            let taken = self.take(rules, &event, arena);
            trace.steps.extend(taken.branches.into_iter().filter(|_| is_on_path).map(Step::Branch));
            let loss = taken.loss.filter(|loss| !trace.losses.contains(loss));
            trace.losses.extend(loss);
            if let Verdict::Ends(outcome) = taken.verdict {
                (trace.outcome, trace.truncated, has_ended) = (outcome, !is_on_path, true);
                trace.results.truncate(event.call as usize);
                break;
            }
        }
        trace.steps.extend(own.filter(|_| !has_ended));
        trace.monitoring = self.monitoring;
    }
}

/// Tests the conditions of one event.
struct Reader<'a> {
    rule: &'a Rule,
    method: usize,
    event: &'a Event,
    arena: &'a mut Arena,
    division: Division,
    taken: Taken,
}

impl Reader<'_> {
    /// Where the event leads from a state, unless it lacks a value. With `is_assumed`, the tests join the path.
    fn follow(&mut self, state: u32, is_assumed: Option<bool>) -> Option<Option<u32>> {
        let mut transition = &self.rule.automaton.transitions[state as usize][self.method];
        loop {
            let (condition, sides) = match transition {
                Transition::Go(state) => return Some(*state),
                Transition::Test(condition, sides) => (*condition, sides),
            };
            let holds = self.test(condition, false)? == Term::TRUE;
            if let Some(is_assumed) = is_assumed {
                let term = self.test(condition, true)?;
                let fatal =
                    sides.iter().position(|side| *side == Transition::Go(None)).filter(|_| !is_assumed);
                let (kind, is_kept) = match fatal {
                    Some(side) => (BranchKind::Check(FindingKind::Rule), side == 0),
                    None => (BranchKind::Model, true),
                };
                if self.arena.as_const(term).is_none() {
                    let condition = self.arena.literal(term, is_kept);
                    self.taken.branches.push(Branch {
                        site: self.event.site,
                        kind,
                        condition,
                        taken: holds == is_kept,
                    });
                }
            }
            transition = &sides[usize::from(holds)];
        }
    }

    fn test(&mut self, condition: usize, uses_terms: bool) -> Option<Term> {
        let (rule, event) = (self.rule, self.event);
        let carried = &rule.carried[self.method];
        let values = |reading| event.values.get(carried.binary_search(&reading).ok()?)?.as_ref();
        let (expression, used) = &rule.conditions.all[condition];
        let lose = |what: String| {
            Some(Loss { site: event.site, operation: format!("{what} in the rule `{}`", rule.name) })
        };
        if let Some(&missing) = used.iter().find(|&&reading| values(reading).is_none()) {
            self.taken.loss = lose(format!("the missing `{}`", rule.conditions.readings[missing].0));
            return None;
        }
        let mut evaluator = Evaluator {
            arena: self.arena,
            values: &values,
            division: self.division,
            uses_terms,
            is_approximate: false,
        };
        let term = evaluator.holds(expression);
        if evaluator.is_approximate {
            self.taken.loss = lose("a comparison of two texts".to_owned());
        }
        Some(term)
    }
}
