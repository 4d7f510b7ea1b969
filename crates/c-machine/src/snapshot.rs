//! Resuming the call under test after a long stretch of concrete work, rather than doing that again.
//!
//! A snapshot is the state of a run with terms, shortly after the step that followed such a stretch. It serves
//! any case of the same structure whose inputs satisfy its steps: evaluating its terms for those inputs gives
//! the concrete state that a run from the start would have come to.

use std::rc::Rc;

use num_traits::ToPrimitive;
use pathcomb_c_code::ObjectId;
use pathcomb_model::{Case, Path, Step, Value};
use pathcomb_term::{Arena, Assignment, Const, Domain, Evaluator, Sort, Term, Var, mix};
use rustc_hash::FxHashMap;

use crate::calls::Frame;
use crate::coverage::Coverage;
use crate::memory::{Ledger, Mark, Object, Rest};
use crate::record::Progress;
use crate::rules::Watcher;
use crate::surroundings::Consumption;
use crate::value::{Extra, Extras, Symbol, mask};
use crate::{Machine, Val};

/// The least work that a snapshot must save, and how many times its own size that must be.
const MIN_SAVING: u64 = 20_000;
const SAVING_PER_ITEM: u64 = 8;
const MAX_SNAPSHOTS: usize = 24;
const MAX_BYTES: usize = 24 << 20;

#[derive(Default)]
pub(crate) struct Snapshots {
    /// The last used last.
    kept: Vec<Rc<Snapshot>>,
    /// The structure of the case under way, if it may leave snapshots.
    structure: Option<u64>,
    /// The run's cost at its last step or snapshot, and the work without a step before that.
    last_cost: u64,
    stretch: u64,
    pub is_wanted: bool,
    /// How many runs have resumed.
    pub resumed: u64,
}

struct Snapshot {
    structure: u64,
    /// All terms below are in this arena.
    arena: Arena,
    variables: Vec<(Var, Sort)>,
    steps: Vec<Step>,
    extras: Vec<Extra>,
    registers: Vec<Val>,
    frames: Vec<Frame>,
    objects: Vec<(ObjectId, Object)>,
    ledger: Ledger,
    coverage: Coverage,
    consumption: Consumption,
    progress: Progress,
    watcher: Watcher,
    cost: u64,
    bytes: usize,
}

impl Snapshots {
    pub fn reset(&mut self) {
        (self.structure, self.last_cost, self.stretch, self.is_wanted) = (None, 0, 0, false);
    }

    pub fn note_step(&mut self, cost: u64) {
        self.stretch = self.stretch.max(cost - std::mem::replace(&mut self.last_cost, cost));
        self.is_wanted = self.structure.is_some() && self.stretch >= MIN_SAVING;
    }
}

/// Every term of a state.
fn terms_of<'s>(
    steps: &'s mut [Step],
    extras: &'s mut [Extra],
    objects: &'s mut [(ObjectId, Object)],
) -> Vec<&'s mut Term> {
    let mut terms: Vec<&mut Term> = Vec::new();
    for step in steps {
        match step {
            Step::Branch(branch) => terms.push(&mut branch.condition),
            Step::Assume(condition) => terms.push(condition),
            Step::Touch(_) => {}
        }
    }
    for Extra { symbol, defined_if, .. } in extras {
        terms.extend(symbol.as_mut().map(|symbol| match symbol {
            Symbol::Integer(word) => &mut word.term,
            Symbol::Float(term) => term,
        }));
        terms.extend(defined_if);
    }
    terms.extend(objects.iter_mut().filter_map(|(_, object)| object.size_term.as_mut()));
    terms
}

fn move_terms(mut terms: Vec<&mut Term>, from: &Arena, to: &mut Arena) {
    let table = from.export(terms.iter_mut().map(|term| &mut **term));
    to.import(table, terms).expect("a table that was just exported is whole");
}

/// A case as the snapshots see it.
struct Inputs<'c> {
    values: FxHashMap<Path, &'c Value>,
    /// By the variable's name without its domain.
    numbers: FxHashMap<Var, Const>,
}

/// What decides how the arguments are built, without a step. The surroundings are read through steps alone.
fn structure_of(case: &Case, surroundings: &[Path]) -> u64 {
    fn add(hash: u64, path: Path, value: &Value, surroundings: &[Path]) -> u64 {
        let own = match value {
            _ if surroundings.contains(&path) => return hash,
            Value::Int(_) | Value::Float(_) | Value::Text(..) | Value::Bytes(..) => 0,
            Value::Omitted => 1,
            Value::Bool(flag) => 2 + u64::from(*flag),
            Value::Constant(constant) => mix(4, constant.0.into()),
            Value::Object(maker, _) => mix(5, maker.0.into()),
            Value::Alias(target) => target.0,
            _ => 6,
        };
        let children = value.children(path).into_iter();
        children.fold(mix(mix(hash, path.0), own), |hash, (path, child)| add(hash, path, child, surroundings))
    }
    case.calls.iter().fold(0, |hash, call| {
        let arguments = call.arguments.iter().enumerate();
        arguments.fold(mix(hash, call.callee.0.into()), |hash, (index, value)| {
            add(hash, Path::argument(call.id, index), value, surroundings)
        })
    })
}

impl<'c> Inputs<'c> {
    fn of(case: &'c Case) -> Inputs<'c> {
        let mut inputs = Inputs { values: FxHashMap::default(), numbers: FxHashMap::default() };
        case.visit(|path, value| {
            inputs.values.insert(path, value);
            let mut set = |var: Var, value| inputs.numbers.insert(var.without_domain(), value);
            match value {
                Value::Int(number) => drop(set(path.int(), Const::Int(number.clone()))),
                Value::Float(bits) => drop(set(path.float(), Const::float64(f64::from_bits(*bits)))),
                Value::Text(_, units) => units
                    .iter()
                    .enumerate()
                    .for_each(|(at, &unit)| drop(set(path.unit(at, Domain::Any), Const::int(unit)))),
                Value::Bytes(_, bytes) => bytes
                    .iter()
                    .enumerate()
                    .for_each(|(at, &byte)| drop(set(path.byte(at), Const::int(byte)))),
                _ => {}
            }
            if let Some(length) = value.length() {
                set(path.length(), Const::int(length));
            }
        });
        inputs
    }

    fn assignment(&self, variables: &[(Var, Sort)]) -> Assignment {
        let value = |&(var, sort): &(Var, Sort)| {
            (var, self.numbers.get(&var.without_domain()).cloned().unwrap_or_else(|| var.default_value(sort)))
        };
        variables.iter().map(value).collect()
    }
}

impl Machine {
    /// Called at a merge point of the call under test, before anything is done there.
    pub(crate) fn take_snapshot(&mut self) {
        let (stretch, first) = (std::mem::take(&mut self.snapshots.stretch), self.code.constants.len());
        self.snapshots.is_wanted = false;
        let Some(structure) = self
            .snapshots
            .structure
            .filter(|_| self.is_symbolic && self.losses.is_empty() && !self.has_called_stub())
            .filter(|_| self.watcher.is_plain())
        else {
            return;
        };
        let changed = &self.memory.ledger.changed;
        let bytes: usize = changed.iter().map(|&id| 100 + 5 * self.memory.get(id).bytes.len()).sum();
        let items = bytes / 256 + self.code.sites.len() / 16 + 8 * (self.extras.len() + self.steps.len());
        let mut extras: Vec<Extra> =
            (0..self.extras.len() as u32).map(|index| *self.extras.get(index)).collect();
        // The bits of a wide float do not follow from its term's sort.
        let has_wide_float =
            extras.iter().any(|extra| matches!(extra.symbol, Some(Symbol::Float(_))) && extra.high != 0);
        if stretch < SAVING_PER_ITEM * items as u64 || bytes > MAX_BYTES || has_wide_float {
            return;
        }
        let mut objects: Vec<_> = changed.iter().map(|&id| (id, self.memory.get(id).clone())).collect();
        let (mut arena, mut steps) = (Arena::new(), self.steps.clone());
        move_terms(terms_of(&mut steps, &mut extras, &mut objects), &self.arena, &mut arena);
        self.snapshots.kept.push(Rc::new(Snapshot {
            structure,
            arena,
            variables: self.assignment.iter().map(|(&var, value)| (var, value.sort())).collect(),
            steps,
            extras,
            registers: self.registers[first..self.top()].to_vec(),
            frames: self.frames.clone(),
            objects,
            ledger: self.memory.ledger.clone(),
            coverage: self.coverage.clone(),
            consumption: self.surroundings.consumption(),
            progress: self.recorder.progress(),
            watcher: self.watcher.clone(),
            cost: self.cost,
            bytes,
        }));
        let kept = &mut self.snapshots.kept;
        while kept.len() > MAX_SNAPSHOTS
            || kept.iter().map(|snapshot| snapshot.bytes).sum::<usize>() > 4 * MAX_BYTES
        {
            kept.remove(0);
        }
    }

    /// Puts the machine where the farthest snapshot that serves the case is, and says whether there was one.
    pub(crate) fn resume(&mut self, case: &Case) -> bool {
        let is_heard = self.transcribes() || self.watch.ending;
        let may_skip = !is_heard && self.watch.sabotage.is_none() && self.losses.is_empty();
        if !may_skip || !self.is_symbolic && self.snapshots.kept.is_empty() {
            return false;
        }
        let structure = structure_of(case, &self.surroundings.paths());
        (self.snapshots.structure, self.snapshots.last_cost) = (Some(structure), self.cost);
        let is_candidate = |snapshot: &&Rc<Snapshot>| {
            snapshot.structure == structure
                && snapshot.cost <= self.watch.budget
                && self.recorder.can_resume(&snapshot.progress)
        };
        let mut candidates: Vec<Rc<Snapshot>> =
            self.snapshots.kept.iter().filter(is_candidate).cloned().collect();
        if candidates.is_empty() {
            return false;
        }
        candidates.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.cost));
        let inputs = Inputs::of(case);
        for snapshot in candidates {
            let assignment = inputs.assignment(&snapshot.variables);
            let mut evaluator = Evaluator::new(&assignment);
            let is_taken = |step: &Step| match *step {
                Step::Branch(branch) => evaluator.holds(&snapshot.arena, branch.condition) == branch.taken,
                Step::Assume(condition) => evaluator.holds(&snapshot.arena, condition),
                Step::Touch(_) => true,
            };
            if snapshot.steps.iter().all(is_taken) {
                self.restore(&snapshot, &inputs, &mut evaluator);
                self.assignment.extend(assignment.clone().into_iter().filter(|_| self.is_symbolic));
                self.snapshots.kept.retain(|other| !Rc::ptr_eq(other, &snapshot));
                self.snapshots.kept.push(snapshot);
                return true;
            }
        }
        false
    }

    fn restore(&mut self, snapshot: &Snapshot, inputs: &Inputs<'_>, evaluator: &mut Evaluator<'_>) {
        let (mut steps, mut extras, mut objects) =
            (snapshot.steps.clone(), snapshot.extras.clone(), snapshot.objects.clone());
        let mut value_of = |term: Term| evaluator.value(&snapshot.arena, term);
        let bits: Vec<Option<u128>> =
            extras.iter().map(|extra| bits_of(extra.symbol?, &mut value_of)).collect();
        for (_, object) in &mut objects {
            object.size = object
                .size_term
                .and_then(&mut value_of)
                .and_then(|size| size.as_int()?.to_u64())
                .unwrap_or(object.size);
        }
        if self.is_symbolic {
            move_terms(terms_of(&mut steps, &mut extras, &mut objects), &snapshot.arena, &mut self.arena);
            self.facts.clear();
            for step in &steps {
                if let Step::Branch(branch) = step {
                    let literal = self.arena.literal(branch.condition, branch.taken);
                    self.facts.learn(&mut self.arena, literal);
                }
            }
            self.steps = steps;
        } else {
            for extra in &mut extras {
                let is_defined = extra.defined_if.take().and_then(&mut value_of) == Some(Const::Bool(true));
                *extra = if is_defined {
                    Extra { bounds: extra.bounds, high: extra.high, ..Extra::default() }
                } else {
                    Extra { symbol: None, ..*extra }
                };
            }
        }
        let intern = |(extra, bits): (Extra, &Option<u128>)| {
            self.extras.intern(Extra { high: bits.map_or(extra.high, |bits| (bits >> 64) as u64), ..extra })
        };
        let indices: Vec<u32> = extras.into_iter().zip(&bits).map(intern).collect();

        self.registers.truncate(self.code.constants.len());
        // A register that has not been written yet may hold a value of another run.
        let refresh = |value: &Val| match indices.get(value.extra as usize) {
            Some(&extra) => {
                Val { bits: bits[value.extra as usize].map_or(value.bits, |bits| bits as u64), extra }
            }
            None => Val::ZERO,
        };
        self.registers.extend(snapshot.registers.iter().map(refresh));
        self.memory.reset();
        self.memory.ledger = snapshot.ledger.clone();
        for (id, mut object) in objects {
            for (byte, mark) in object
                .bytes
                .iter_mut()
                .zip(&mut object.marks)
                .filter(|(_, mark)| mark.extra() > Extras::UNDEFINED)
            {
                let old = mark.extra() as usize;
                *byte = bits[old].map_or(*byte, |bits| bits.to_le_bytes()[mark.byte()]);
                *mark =
                    Mark::new(indices[old], if indices[old] > Extras::UNDEFINED { mark.byte() } else { 0 });
            }
            if let Rest::Input { path, known, .. } = &mut object.rest {
                *known = match inputs.values.get(path) {
                    Some(Value::Text(_, units)) => units.iter().map(|&unit| unit as u8).collect(),
                    Some(Value::Bytes(_, bytes)) => bytes.as_slice().into(),
                    _ => Rc::default(),
                };
            }
            if !self.is_symbolic {
                object.size_term = None;
                object.unread.clear();
            }
            object.refresh_limits();
            *self.memory.peek_mut(id) = object;
        }
        (self.frames, self.coverage, self.cost) =
            (snapshot.frames.clone(), snapshot.coverage.clone(), snapshot.cost);
        self.surroundings.resume(&snapshot.consumption, &inputs.values);
        self.recorder.resume(&snapshot.progress);
        self.watcher = snapshot.watcher.clone();
        (self.snapshots.last_cost, self.snapshots.resumed) = (self.cost, self.snapshots.resumed + 1);
    }

    /// How many runs so far have resumed from a snapshot.
    pub fn resumed_runs(&self) -> u64 {
        self.snapshots.resumed
    }
}

fn bits_of(symbol: Symbol, value_of: &mut impl FnMut(Term) -> Option<Const>) -> Option<u128> {
    match symbol {
        Symbol::Integer(word) => Some(crate::terms::low_bits(&value_of(word.term)?) & mask(word.width)),
        Symbol::Float(term) => Some(crate::terms::low_bits(&value_of(term)?)),
    }
}
