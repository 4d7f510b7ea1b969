//! The value of a term for given values of its variables.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::semantics::compute;
use crate::{Arena, Const, Node, Op, Term, Var};

/// Values of variables. A variable that is missing, or has a value of another sort, has its default.
pub type Assignment = FxHashMap<Var, Const>;

/// Evaluates terms of one arena under one assignment, and remembers what it has computed.
pub struct Evaluator<'a> {
    assignment: &'a Assignment,
    values: FxHashMap<Term, Const>,
}

impl<'a> Evaluator<'a> {
    pub fn new(assignment: &'a Assignment) -> Evaluator<'a> {
        Evaluator { assignment, values: FxHashMap::default() }
    }

    /// Goes on from the values that [`Evaluator::into_values`] gave, under an assignment that has only grown.
    pub fn resume(assignment: &'a Assignment, values: FxHashMap<Term, Const>) -> Evaluator<'a> {
        Evaluator { assignment, values }
    }

    pub fn into_values(self) -> FxHashMap<Term, Const> {
        self.values
    }

    /// Whether a condition is true. It is not when it needs a number too large to compute.
    pub fn holds(&mut self, arena: &Arena, condition: Term) -> bool {
        self.value(arena, condition) == Some(Const::Bool(true))
    }

    /// The term's value, unless it needs a number too large to compute.
    pub fn value(&mut self, arena: &Arena, root: Term) -> Option<Const> {
        // Each entry is a term and how many of its operands have been looked at.
        let mut stack: SmallVec<[(Term, usize); 32]> = SmallVec::new();
        if self.known(arena, root).is_none() {
            stack.push((root, 0));
        }
        while let Some((term, mut seen)) = stack.pop() {
            let value = match arena.node(term) {
                Node::Const(value) => value.clone(),
                Node::Var(var, sort) => {
                    let assigned = self.assignment.get(var).filter(|value| value.sort() == *sort);
                    assigned.cloned().unwrap_or_else(|| var.default_value(*sort))
                }
                Node::Apply(op, operands) => match self.advance(arena, *op, operands, &mut seen) {
                    Ok(value) => value?,
                    Err(needed) => {
                        stack.extend([(term, seen), (needed, 0)]);
                        continue;
                    }
                },
            };
            self.values.insert(term, value);
        }
        self.known(arena, root).cloned()
    }

    /// The result of an operation, or the operand that is needed next. Operands that cannot matter are skipped.
    fn advance(
        &self,
        arena: &Arena,
        op: Op,
        operands: &[Term],
        seen: &mut usize,
    ) -> Result<Option<Const>, Term> {
        let value = |term| self.known(arena, term).ok_or(term);
        match op {
            Op::Ite => {
                let chosen =
                    if *value(operands[0])? == Const::Bool(true) { operands[1] } else { operands[2] };
                Ok(Some(value(chosen)?.clone()))
            }
            Op::And | Op::Or => {
                let decisive = Const::Bool(op == Op::Or);
                while let Some(&operand) = operands.get(*seen) {
                    if *value(operand)? == decisive {
                        return Ok(Some(decisive));
                    }
                    *seen += 1;
                }
                Ok(Some(Const::Bool(op == Op::And)))
            }
            _ if operands.len() == 2 => Ok(compute(op, &[value(operands[0])?, value(operands[1])?])),
            _ => {
                let values: SmallVec<[&Const; 3]> =
                    operands.iter().map(|&term| value(term)).collect::<Result<_, _>>()?;
                Ok(compute(op, &values))
            }
        }
    }

    fn known<'s>(&'s self, arena: &'s Arena, term: Term) -> Option<&'s Const> {
        arena.as_const(term).or_else(|| self.values.get(&term))
    }
}

impl Arena {
    /// The value of one term. For several, an [`Evaluator`] shares the work.
    pub fn evaluate(&self, term: Term, assignment: &Assignment) -> Option<Const> {
        Evaluator::new(assignment).value(self, term)
    }
}
