//! The meaning of a regular expression over calls.

use std::collections::BTreeSet;

use crate::automaton::{Halt, Letter, Machine};
use crate::formula::{Node, NodeId, Syntax};

enum Place {
    End,
    /// An event that meets the node leads to the next place.
    Expect(NodeId, usize),
    Fork(usize, usize),
}

/// Thompson's automaton. A state is the set of places that the events so far lead to.
pub(crate) struct Pattern<'a> {
    syntax: &'a Syntax,
    places: Vec<Place>,
    first: usize,
}

impl<'a> Pattern<'a> {
    pub fn new(syntax: &'a Syntax, root: NodeId) -> Pattern<'a> {
        let mut pattern = Pattern { syntax, places: vec![Place::End], first: 0 };
        pattern.first = pattern.before(root, 0);
        pattern
    }

    fn add(&mut self, place: Place) -> usize {
        self.places.push(place);
        self.places.len() - 1
    }

    /// The place from which a match of the node leads to `next`.
    fn before(&mut self, node: NodeId, next: usize) -> usize {
        match self.syntax.nodes[node] {
            Node::Binary(";", left, right) => {
                let middle = self.before(right, next);
                self.before(left, middle)
            }
            Node::Binary("|", left, right) => {
                let fork = Place::Fork(self.before(left, next), self.before(right, next));
                self.add(fork)
            }
            Node::Unary("?", operand) => {
                let fork = Place::Fork(self.before(operand, next), next);
                self.add(fork)
            }
            Node::Unary(sign @ ("*" | "+"), operand) => {
                let again = self.add(Place::End);
                let body = self.before(operand, again);
                self.places[again] = Place::Fork(body, next);
                if sign == "*" { again } else { body }
            }
            _ => self.add(Place::Expect(node, next)),
        }
    }

    /// The places past all forks, and how many were visited.
    fn closure(&self, mut waiting: Vec<usize>) -> (Vec<usize>, usize) {
        let mut visited = BTreeSet::new();
        while let Some(place) = waiting.pop() {
            if let (true, Place::Fork(left, right)) = (visited.insert(place), &self.places[place]) {
                waiting.extend([left, right]);
            }
        }
        let count = visited.len();
        (visited.into_iter().filter(|&place| !matches!(self.places[place], Place::Fork(..))).collect(), count)
    }
}

impl Machine for Pattern<'_> {
    type State = Vec<usize>;

    fn start(&self) -> Vec<usize> {
        self.closure(vec![self.first]).0
    }

    fn step(&self, state: &Vec<usize>, letter: &mut Letter) -> Result<Option<Vec<usize>>, Halt> {
        let mut reached = Vec::new();
        for &place in state {
            if let Place::Expect(event, next) = self.places[place]
                && letter.meets(self.syntax, event)?
            {
                reached.push(next);
            }
        }
        let (places, visited) = self.closure(reached);
        letter.charge(visited)?;
        Ok((!places.is_empty()).then_some(places))
    }

    fn may_end(&self, state: &Vec<usize>) -> bool {
        state.contains(&0)
    }
}
