//! The deterministic automaton of a rule, whatever its notation.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::formula::{Node, NodeId, Syntax};

pub(crate) const MAX_STATES: usize = 4_096;
/// In visits of a formula's nodes, or the like. It keeps a refusal well under a second.
const MAX_WORK: u64 = 4_000_000;

/// What a state does on an event of one method. No condition is tested unless the outcome depends on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Transition {
    /// To a state, or to a violation.
    Go(Option<u32>),
    /// The transitions for a false and a true condition.
    Test(usize, Box<[Transition; 2]>),
}

impl Transition {
    fn test(condition: usize, sides: [Transition; 2]) -> Transition {
        match sides {
            [unmet, met] if unmet == met => met,
            _ => Transition::Test(condition, Box::new(sides)),
        }
    }

    fn map(&self, rename: &impl Fn(u32) -> Option<u32>) -> Transition {
        match self {
            Transition::Go(state) => Transition::Go(state.and_then(rename)),
            Transition::Test(condition, sides) => {
                Transition::test(*condition, [sides[0].map(rename), sides[1].map(rename)])
            }
        }
    }

    pub fn visit<'t>(&'t self, visitor: &mut impl FnMut(&'t Transition)) {
        visitor(self);
        if let Transition::Test(_, sides) = self {
            sides.iter().for_each(|side| side.visit(visitor));
        }
    }

    /// Where it may lead.
    pub fn ends(&self) -> Vec<Option<u32>> {
        let mut ends = Vec::new();
        self.visit(&mut |part| ends.extend(if let Transition::Go(end) = part { Some(*end) } else { None }));
        ends
    }
}

/// An event, of whose conditions some are known.
pub(crate) struct Letter {
    pub method: usize,
    known: Vec<Option<bool>>,
    work: u64,
}

/// Why a step could not be taken.
pub(crate) enum Halt {
    Needs(usize),
    TooLarge,
}

impl Letter {
    pub fn condition(&self, condition: usize) -> Result<bool, Halt> {
        self.known[condition].ok_or(Halt::Needs(condition))
    }

    pub fn charge(&mut self, work: usize) -> Result<(), Halt> {
        self.work += work as u64;
        if self.work > MAX_WORK { Err(Halt::TooLarge) } else { Ok(()) }
    }

    /// For a node that [`Syntax::is_event`].
    pub fn meets(&mut self, syntax: &Syntax, node: NodeId) -> Result<bool, Halt> {
        self.charge(1)?;
        Ok(match syntax.nodes[node] {
            Node::Constant(truth) => truth,
            Node::Method(method) => method == self.method,
            Node::Condition(condition) => self.condition(condition)?,
            Node::Unary(_, operand) => !self.meets(syntax, operand)?,
            Node::Binary("&&", left, right) => self.meets(syntax, left)? && self.meets(syntax, right)?,
            Node::Binary("||", left, right) => self.meets(syntax, left)? || self.meets(syntax, right)?,
            Node::Binary("->", left, right) => !self.meets(syntax, left)? || self.meets(syntax, right)?,
            Node::Binary(_, left, right) => self.meets(syntax, left)? == self.meets(syntax, right)?,
        })
    }
}

/// The meaning of a notation.
pub(crate) trait Machine {
    type State: Clone + Eq + Hash;

    fn start(&self) -> Self::State;

    /// None for a violation.
    fn step(&self, state: &Self::State, letter: &mut Letter) -> Result<Option<Self::State>, Halt>;

    /// A state from which no state with this property can be reached is a violation.
    fn may_end(&self, _state: &Self::State) -> bool {
        true
    }
}

/// State 0 is the first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Automaton {
    /// By state and method.
    pub transitions: Vec<Vec<Transition>>,
    /// For each state, the fewest events that could break the rule.
    pub distances: Vec<Option<u32>>,
}

pub(crate) enum Refusal {
    TooLarge,
    MatchesNothing,
}

struct Builder<'m, M: Machine> {
    machine: &'m M,
    states: Vec<M::State>,
    numbers: FxHashMap<M::State, u32>,
    letter: Letter,
}

impl<M: Machine> Builder<'_, M> {
    fn number(&mut self, state: M::State) -> u32 {
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() as u32 - 1
        })
    }

    fn transition(&mut self, state: &M::State) -> Result<Transition, Refusal> {
        // A transition is looked at again in each round of minimising.
        const LEAF_WORK: usize = 16;
        match self.letter.charge(LEAF_WORK).and_then(|()| self.machine.step(state, &mut self.letter)) {
            Ok(next) if self.states.len() <= MAX_STATES => {
                Ok(Transition::Go(next.map(|next| self.number(next))))
            }
            Ok(_) | Err(Halt::TooLarge) => Err(Refusal::TooLarge),
            Err(Halt::Needs(condition)) => {
                let mut side = |truth| {
                    self.letter.known[condition] = Some(truth);
                    self.transition(state)
                };
                let sides = [side(false)?, side(true)?];
                self.letter.known[condition] = None;
                Ok(Transition::test(condition, sides))
            }
        }
    }
}

impl Automaton {
    pub fn build<M: Machine>(machine: &M, syntax: &Syntax) -> Result<Automaton, Refusal> {
        let letter = Letter { method: 0, known: vec![None; syntax.conditions.all.len()], work: 0 };
        let mut builder = Builder { machine, states: Vec::new(), numbers: FxHashMap::default(), letter };
        builder.number(machine.start());
        let mut transitions: Vec<Vec<Transition>> = Vec::new();
        while let Some(state) = builder.states.get(transitions.len()).cloned() {
            let row = (0..syntax.methods.len().max(1)).map(|method| {
                builder.letter.method = method;
                builder.transition(&state)
            });
            transitions.push(row.collect::<Result<_, _>>()?);
        }
        let alive = steps_to(&transitions, |state| machine.may_end(&builder.states[state]));
        if alive[0].is_none() {
            return Err(Refusal::MatchesNothing);
        }
        let pruned = renamed(&transitions, |state| alive[state as usize].map(|_| state));
        let transitions = minimal(&pruned);
        let is_at_risk = |state: usize| transitions[state].iter().any(|it| it.ends().contains(&None));
        let distances =
            steps_to(&transitions, is_at_risk).into_iter().map(|steps| Some(steps? + 1)).collect();
        Ok(Automaton { transitions, distances })
    }

    /// The conditions that an event of this method may test.
    pub fn conditions(&self, method: usize) -> BTreeSet<usize> {
        let mut conditions = BTreeSet::new();
        for row in &self.transitions {
            row[method].visit(&mut |part| {
                conditions.extend(if let Transition::Test(at, _) = part { Some(*at) } else { None })
            });
        }
        conditions
    }
}

fn renamed(transitions: &[Vec<Transition>], rename: impl Fn(u32) -> Option<u32>) -> Vec<Vec<Transition>> {
    transitions.iter().map(|row| row.iter().map(|transition| transition.map(&rename)).collect()).collect()
}

/// For each state, the fewest events that lead to a goal.
fn steps_to(transitions: &[Vec<Transition>], is_goal: impl Fn(usize) -> bool) -> Vec<Option<u32>> {
    let mut sources = vec![Vec::new(); transitions.len()];
    for (state, row) in transitions.iter().enumerate() {
        row.iter().flat_map(Transition::ends).flatten().for_each(|end| sources[end as usize].push(state));
    }
    let mut steps: Vec<Option<u32>> =
        (0..transitions.len()).map(|state| is_goal(state).then_some(0)).collect();
    let mut queue: std::collections::VecDeque<_> =
        (0..steps.len()).filter(|&state| steps[state].is_some()).map(|state| (state, 0)).collect();
    while let Some((state, count)) = queue.pop_front() {
        for &source in &sources[state] {
            if steps[source].is_none() {
                steps[source] = Some(count + 1);
                queue.push_back((source, count + 1));
            }
        }
    }
    steps
}

/// Merges the states that behave alike, and drops those that cannot be reached.
fn minimal(transitions: &[Vec<Transition>]) -> Vec<Vec<Transition>> {
    let mut classes = vec![0; transitions.len()];
    let size: usize = transitions.iter().flatten().map(|transition| transition.ends().len()).sum();
    for round in 0.. {
        // A long chain of states takes a round for each, and is nearly minimal anyway.
        if (round * size) as u64 > MAX_WORK / 4 {
            classes = (0..transitions.len() as u32).collect();
            break;
        }
        let mut numbers = FxHashMap::default();
        let rows = classes.iter().zip(renamed(transitions, |state| Some(classes[state as usize])));
        let number = |row| {
            let next = numbers.len() as u32;
            *numbers.entry(row).or_insert(next)
        };
        let finer: Vec<u32> = rows.map(number).collect();
        if finer == classes {
            break;
        }
        classes = finer;
    }
    let (mut kept, mut numbers) = (vec![0], FxHashMap::from_iter([(classes[0], 0)]));
    let mut next = 0;
    while let Some(&state) = kept.get(next) {
        for end in transitions[state].iter().flat_map(Transition::ends).flatten() {
            numbers.entry(classes[end as usize]).or_insert_with(|| {
                kept.push(end as usize);
                kept.len() as u32 - 1
            });
        }
        next += 1;
    }
    let rows: Vec<_> = kept.into_iter().map(|state| transitions[state].clone()).collect();
    renamed(&rows, |state| numbers.get(&classes[state as usize]).copied())
}
