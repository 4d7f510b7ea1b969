//! Conditions on one variable that has few values, decided by trying them all.

use pathcomb_term::{Arena, Node, Sort, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::atoms::Membership;
use crate::ranges::Ranges;
use crate::value::Value;

const MAX_VALUES: i128 = 256;
/// This many take 16 megabytes. A condition with more new terms is left to the later stages.
const MAX_TABLES: usize = 4_096;

/// The values of recent terms, for each value of their variable. A constant has one entry.
#[derive(Default)]
pub struct Tables {
    tables: FxHashMap<Term, Box<[Value]>>,
    /// In the units of a circuit's work.
    pub work: u64,
}

impl Tables {
    pub fn footprint(&self) -> usize {
        self.tables.len() * MAX_VALUES as usize * size_of::<Value>()
    }

    /// The values of its only variable for which a condition holds.
    pub fn membership(&mut self, arena: &mut Arena, condition: Term, var: Var) -> Option<Membership> {
        let (Some(low), Some(high)) = var.domain().range() else { return None };
        if high - low >= MAX_VALUES {
            return None;
        }
        if self.tables.len() > MAX_TABLES / 2 {
            self.tables.clear();
        }
        self.fill(arena, condition, low as i64, (high - low + 1) as usize)?;
        let table = self.tables.get(&condition).filter(|table| !table.contains(&Value::Undefined))?;
        let members =
            (low..=high).zip(table.iter().cycle()).filter(|(_, holds)| **holds == Value::Bool(true));
        let ranges = Ranges::of_sorted(members.map(|(value, _)| value));
        Some(Membership { subject: arena.var(var, Sort::Int), ranges })
    }

    fn fill(&mut self, arena: &Arena, root: Term, low: i64, count: usize) -> Option<()> {
        for term in self.missing(arena, root)? {
            let table = match arena.node(term) {
                Node::Const(value) => [value.clone().into()].into(),
                Node::Var(..) => (low..).take(count).map(Value::Small).collect(),
                Node::Apply(op, operands) => {
                    let operands: SmallVec<[&[Value]; 4]> =
                        operands.iter().map(|it| &*self.tables[it]).collect();
                    let entry = |row: usize| {
                        let operand = |index: usize| operands[index].get(row).unwrap_or(&operands[index][0]);
                        let (value, work) = Value::apply(*op, operands.len(), operand);
                        self.work += work;
                        value
                    };
                    (0..count).map(entry).collect()
                }
            };
            self.tables.insert(term, table);
        }
        Some(())
    }

    /// The parts of a term that have no table, operands first, unless they are too many.
    fn missing(&self, arena: &Arena, root: Term) -> Option<Vec<Term>> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(term) = pending.pop() {
            if !self.tables.contains_key(&term) && found.insert(term) {
                pending.extend(arena.operands(term));
            }
            if found.len() > MAX_TABLES / 2 {
                return None;
            }
        }
        let mut found: Vec<Term> = found.into_iter().collect();
        found.sort_unstable();
        Some(found)
    }
}
