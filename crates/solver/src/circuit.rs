//! Conditions laid out flat, so that changing a variable evaluates only what depends on it.

use std::ops::Range;

use pathcomb_term::{Arena, Assignment, Const, Node, Op, Sort, Term, Var};
use rustc_hash::FxHashMap;

use crate::slice::{in_domain, value_of};
use crate::value::Value;

/// A gate's position, which is above that of its operands.
pub type Gate = usize;

/// A variable of the circuit.
#[derive(Clone)]
pub struct Input {
    pub gate: Gate,
    pub var: Var,
    pub sort: Sort,
    /// The parent's value.
    pub original: Const,
}

struct Wiring {
    term: Term,
    op: Option<Op>,
    operands: Range<u32>,
    /// The head of the list of its users, in `uses`.
    first_use: u32,
    is_root: bool,
}

const NO_USE: u32 = u32::MAX;

pub struct Circuit<'a> {
    pub arena: &'a Arena,
    pub inputs: Vec<Input>,
    /// How many gates have been evaluated or visited, weighted by cost.
    pub work: u64,
    gates: FxHashMap<Term, Gate>,
    wiring: Vec<Wiring>,
    operands: Vec<Gate>,
    /// A user, and the next entry for the same operand.
    uses: Vec<(u32, u32)>,
    roots: Vec<Gate>,
    values: Vec<Value>,
    broken: usize,
    /// One bit for each gate that has to be evaluated again.
    stale: Vec<u64>,
    history: Vec<(Gate, Value)>,
}

impl<'a> Circuit<'a> {
    /// Starts from the parent's values, but for those outside their domain.
    pub fn new(arena: &'a Arena, conditions: &[Term], parent: &Assignment) -> Circuit<'a> {
        let room = conditions.len() * 4 + 8;
        let mut circuit = Circuit {
            arena,
            inputs: Vec::new(),
            work: 0,
            gates: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            wiring: Vec::with_capacity(room),
            operands: Vec::with_capacity(room),
            uses: Vec::with_capacity(room),
            roots: Vec::with_capacity(conditions.len()),
            values: Vec::with_capacity(room),
            broken: 0,
            stale: Vec::new(),
            history: Vec::new(),
        };
        let mut pending = Vec::new();
        for &condition in conditions {
            pending.push((condition, false));
            while let Some((term, expanded)) = pending.pop() {
                if expanded {
                    circuit.add(term, parent);
                } else if !circuit.gates.contains_key(&term) {
                    pending.push((term, true));
                    pending.extend(arena.operands(term).iter().rev().map(|&operand| (operand, false)));
                }
            }
            let root = circuit.gates[&condition];
            if !std::mem::replace(&mut circuit.wiring[root].is_root, true) {
                circuit.roots.push(root);
            }
        }
        circuit.broken = circuit.broken_roots().count();
        circuit.stale = vec![0; circuit.size().div_ceil(64)];
        circuit
    }

    fn add(&mut self, term: Term, parent: &Assignment) {
        let gate = self.wiring.len();
        let start = self.operands.len() as u32;
        for operand in self.arena.operands(term) {
            let operand = self.gates[operand];
            self.operands.push(operand);
            let next = std::mem::replace(&mut self.wiring[operand].first_use, self.uses.len() as u32);
            self.uses.push((gate as u32, next));
        }
        let (op, operands) = (self.arena.as_apply(term).map(|(op, _)| op), start..self.operands.len() as u32);
        self.wiring.push(Wiring { term, op, operands, first_use: NO_USE, is_root: false });
        self.gates.insert(term, gate);
        self.work += 3;
        let value = match *self.arena.node(term) {
            Node::Const(ref value) => value.as_i64().map_or_else(|| value.clone().into(), Value::Small),
            Node::Var(var, sort) => {
                let original = value_of(parent, var, sort);
                let start =
                    if in_domain(var, &original) { original.clone() } else { var.default_value(sort) };
                self.inputs.push(Input { gate, var, sort, original });
                start.into()
            }
            Node::Apply(op, _) => self.evaluate(gate, op),
        };
        self.values.push(value);
    }

    pub fn size(&self) -> usize {
        self.wiring.len()
    }

    pub fn gate(&self, term: Term) -> Option<Gate> {
        self.gates.get(&term).copied()
    }

    pub fn term(&self, gate: Gate) -> Term {
        self.wiring[gate].term
    }

    /// None for constants and variables.
    pub fn op(&self, gate: Gate) -> Option<Op> {
        self.wiring[gate].op
    }

    pub fn operands(&self, gate: Gate) -> &[Gate] {
        let range = &self.wiring[gate].operands;
        &self.operands[range.start as usize..range.end as usize]
    }

    pub fn is_constant(&self, gate: Gate) -> bool {
        self.arena.as_const(self.term(gate)).is_some()
    }

    /// The position in `inputs` of a variable's gate.
    pub fn input_at(&self, gate: Gate) -> Option<usize> {
        self.inputs.binary_search_by_key(&gate, |input| input.gate).ok()
    }

    pub fn value(&self, gate: Gate) -> &Value {
        &self.values[gate]
    }

    /// The present value of the input at this position.
    pub fn current(&self, input: usize) -> Const {
        self.values[self.inputs[input].gate].to_const().expect("variables are only given constants")
    }

    pub fn holds(&self, condition: Term) -> bool {
        self.gate(condition).is_some_and(|gate| self.values[gate] == Value::Bool(true))
    }

    /// How many conditions do not hold.
    pub fn broken(&self) -> usize {
        self.broken
    }

    pub fn broken_roots(&self) -> impl DoubleEndedIterator<Item = Gate> {
        self.roots.iter().copied().filter(|&root| self.values[root] != Value::Bool(true))
    }

    /// The value of every variable.
    pub fn model(&self) -> Assignment {
        self.inputs.iter().enumerate().map(|(index, input)| (input.var, self.current(index))).collect()
    }

    /// Gives an input a value, unless that is of the wrong sort or outside its domain.
    pub fn set(&mut self, input: usize, value: Const) {
        self.stage(input, value);
        self.settle();
    }

    /// Takes the values that a model has for the variables.
    pub fn load(&mut self, model: &Assignment) {
        for input in 0..self.inputs.len() {
            if let Some(value) = model.get(&self.inputs[input].var) {
                self.stage(input, value.clone());
            }
        }
        self.settle();
    }

    /// A state that [`Circuit::undo`] can return to.
    pub fn checkpoint(&self) -> usize {
        self.history.len()
    }

    pub fn undo(&mut self, checkpoint: usize) {
        while self.history.len() > checkpoint
            && let Some((gate, value)) = self.history.pop()
        {
            self.replace(gate, value);
        }
    }

    fn stage(&mut self, input: usize, value: Const) {
        let Input { gate, var, sort, .. } = self.inputs[input];
        self.work += 2;
        if value.sort() == sort && in_domain(var, &value) {
            self.change(gate, value.into());
        }
    }

    fn settle(&mut self) {
        for word in 0..self.stale.len() {
            while self.stale[word] != 0 {
                let gate = word * 64 + self.stale[word].trailing_zeros() as usize;
                self.stale[word] &= self.stale[word] - 1;
                if let Some(op) = self.op(gate) {
                    let value = self.evaluate(gate, op);
                    self.change(gate, value);
                }
            }
        }
    }

    fn change(&mut self, gate: Gate, value: Value) {
        if self.values[gate] == value {
            return;
        }
        let before = self.replace(gate, value);
        self.history.push((gate, before));
        let mut entry = self.wiring[gate].first_use;
        while let Some(&(user, next)) = self.uses.get(entry as usize) {
            self.stale[user as usize / 64] |= 1 << (user % 64);
            entry = next;
        }
    }

    fn replace(&mut self, gate: Gate, value: Value) -> Value {
        if self.wiring[gate].is_root {
            self.broken += usize::from(value != Value::Bool(true));
            self.broken -= usize::from(self.values[gate] != Value::Bool(true));
        }
        std::mem::replace(&mut self.values[gate], value)
    }

    fn evaluate(&mut self, gate: Gate, op: Op) -> Value {
        let operands = self.operands(gate);
        let (value, work) = Value::apply(op, operands.len(), |index| &self.values[operands[index]]);
        self.work += work;
        value
    }
}
