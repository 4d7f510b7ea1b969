//! Conditions of the form `a <= b + constant`, as a graph in which a cycle can be a contradiction.

use std::collections::VecDeque;

use pathcomb_term::{Assignment, Const, Term};
use rustc_hash::FxHashMap;

use super::intervals::Intervals;
use crate::atoms::{Order, Relation};
use crate::circuit::Circuit;
use crate::conditions::{Conditions, Id};
use crate::ranges::INFINITY;
use crate::slice::Slice;
use crate::value::Value;

/// How many `!=` are split into `<` and `>`, one within another.
const MAX_SPLITS: u32 = 4;
const MAX_WORK: u64 = 40_000;
/// The node that stands for the number 0.
const ZERO: usize = 0;

pub enum Outcome {
    Unsat(Vec<Id>),
    /// Values that meet the orders. Other conditions may reject them.
    Candidate(Assignment),
    Open,
}

#[derive(Clone, Copy)]
enum Cause {
    Condition(Id),
    /// The conditions that compare this term with constants.
    Interval(Term),
}

/// Says that `upper >= lower + gap`; or, among the unequal, that `upper != lower + gap`.
#[derive(Clone, Copy)]
struct Edge {
    lower: usize,
    upper: usize,
    gap: i128,
    cause: Cause,
}

impl Edge {
    fn mirrored(self) -> Edge {
        Edge { lower: self.upper, upper: self.lower, ..self }
    }

    /// `upper <= lower + gap - margin`.
    fn opposite(self, margin: i128) -> Edge {
        Edge { gap: margin - self.gap, ..self.mirrored() }
    }
}

#[derive(Default)]
struct Graph {
    nodes: FxHashMap<Term, usize>,
    /// The term and the present value of each node.
    terms: Vec<Term>,
    start: Vec<i128>,
    edges: Vec<Edge>,
    unequal: Vec<Edge>,
    work: u64,
}

/// Values that meet the edges, or the causes of a contradiction, or nothing if the work ran out.
type Solution = Option<Result<Vec<i128>, Vec<Cause>>>;

pub fn solve(
    circuit: &mut Circuit<'_>,
    conditions: &Conditions,
    slice: &Slice,
    intervals: &Intervals,
) -> Outcome {
    let mut graph = Graph { terms: vec![Term::FALSE], start: vec![0], ..Graph::default() };
    for &id in &slice.members {
        if let Some(order) = conditions[id].order {
            graph.add(circuit, order, id);
        }
    }
    for (node, &term) in graph.terms.iter().enumerate().skip(1) {
        let Some((low, high)) = intervals.ranges(circuit.arena, term).hull() else { continue };
        let edge = |gap| Edge { lower: ZERO, upper: node, gap, cause: Cause::Interval(term) };
        graph.edges.extend((low > -INFINITY).then(|| edge(low)));
        graph.edges.extend((high < INFINITY).then(|| edge(high).opposite(0)));
    }
    let mut solution = graph.solve(MAX_SPLITS);
    // Raising zero lowers everything else, and lowering a few values changes less.
    if let Some(Ok(values)) = &mut solution
        && values[ZERO] != 0
    {
        graph.mirror();
        if let Some(Ok(lowered)) = graph.solve(MAX_SPLITS) {
            *values = lowered.iter().map(|value| -value).collect();
        }
    }
    circuit.work += graph.work + 3 * graph.edges.len() as u64;
    match solution {
        None => Outcome::Open,
        Some(Err(causes)) => {
            let mut core = Vec::new();
            for cause in causes {
                match cause {
                    Cause::Condition(id) => core.push(id),
                    Cause::Interval(term) => {
                        core.extend(intervals.get(term).iter().flat_map(|it| it.reasons()))
                    }
                }
            }
            Outcome::Unsat(core)
        }
        Some(Ok(values)) => {
            let assigned = graph.terms.iter().zip(&values).filter_map(|(&term, value)| {
                let input = &circuit.inputs[circuit.input_at(circuit.gate(term)?)?];
                Some((input.var, Const::int(value - values[ZERO])))
            });
            Outcome::Candidate(assigned.collect())
        }
    }
}

impl Graph {
    fn add(&mut self, circuit: &Circuit<'_>, order: Order, id: Id) -> Option<()> {
        let (lower, upper) = (self.node(circuit, order.lower)?, self.node(circuit, order.upper)?);
        let edge = Edge { lower, upper, gap: order.gap, cause: Cause::Condition(id) };
        match order.relation {
            Relation::AtLeast => self.edges.push(edge),
            Relation::Equal => self.edges.extend([edge, edge.opposite(0)]),
            Relation::Unequal => self.unequal.push(edge),
        }
        Some(())
    }

    fn node(&mut self, circuit: &Circuit<'_>, term: Term) -> Option<usize> {
        let &Value::Small(value) = circuit.value(circuit.gate(term)?) else { return None };
        Some(*self.nodes.entry(term).or_insert_with(|| {
            self.terms.push(term);
            self.start.push(value.into());
            self.terms.len() - 1
        }))
    }

    /// Turns it into the graph of the negated values.
    fn mirror(&mut self) {
        self.start.iter_mut().for_each(|value| *value = -*value);
        self.edges.iter_mut().chain(&mut self.unequal).for_each(|edge| *edge = edge.mirrored());
    }

    fn solve(&mut self, splits: u32) -> Solution {
        let values = match self.raise()? {
            Ok(values) => values,
            contradiction => return Some(contradiction),
        };
        let violated = self.unequal.iter().find(|edge| values[edge.upper] == values[edge.lower] + edge.gap);
        let Some(&edge) = violated.filter(|_| splits > 0) else { return Some(Ok(values)) };
        let mut causes = Vec::new();
        for side in [Edge { gap: edge.gap + 1, ..edge }, edge.opposite(1)] {
            self.edges.push(side);
            let solution = self.solve(splits - 1);
            self.edges.pop();
            match solution? {
                Ok(values) => return Some(Ok(values)),
                Err(more) => causes.extend(more),
            }
        }
        Some(Err(causes))
    }

    /// Raises values until every edge is met. A node that pushes itself up lies on a contradiction.
    fn raise(&mut self) -> Solution {
        let mut values = self.start.clone();
        let mut first = vec![usize::MAX; values.len()];
        let edges = self.edges.iter().enumerate();
        let next: Vec<usize> =
            edges.map(|(index, edge)| std::mem::replace(&mut first[edge.lower], index)).collect();
        let mut raised_by: Vec<Option<&Edge>> = vec![None; values.len()];
        let mut queue: VecDeque<usize> = (0..values.len()).collect();
        while let Some(node) = queue.pop_front() {
            let mut index = first[node];
            while let Some(edge) = self.edges.get(index) {
                index = next[index];
                self.work += 1;
                if values[edge.upper] >= values[node] + edge.gap {
                    continue;
                }
                let chain = || std::iter::successors(Some(edge), |edge| raised_by[edge.lower]);
                let on_cycle = chain().inspect(|_| self.work += 1).position(|link| link.lower == edge.upper);
                if let Some(last) = on_cycle {
                    return Some(Err(chain().take(last + 1).map(|link| link.cause).collect()));
                }
                values[edge.upper] = values[node] + edge.gap;
                raised_by[edge.upper] = Some(edge);
                queue.push_back(edge.upper);
            }
            if self.work > MAX_WORK {
                return None;
            }
        }
        Some(Ok(values))
    }
}
