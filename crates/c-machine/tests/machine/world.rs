//! Runs functions in surroundings that a test makes up.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use pathcomb_c_code::{Checks, Unit, link};
use pathcomb_c_machine::{
    Flow, Form, Machine, Request, Settings, Sign, Source, Surroundings, Transcript, Val,
};
use pathcomb_model::{NoObserver, Path, Trace, TypeId, Value, Watch};
use pathcomb_term::{Arena, Assignment, Const, Domain, Term, Var};

use crate::kit::CLANG;

pub const SOURCES: [Source; 12] = [
    Source::Failures,
    Source::Stdin,
    Source::Files,
    Source::Received,
    Source::VariablesSet,
    Source::Variables,
    Source::Random,
    Source::Clock,
    Source::Numbers(Domain::Byte),
    Source::Numbers(Domain::Signed32),
    Source::Numbers(Domain::Signed64),
    Source::Floats,
];
/// How many items of a stream the solver may set.
const SOLVED_ITEMS: usize = 4;

/// The items of each of the [`SOURCES`].
#[derive(Clone, Debug, Default)]
pub struct World([Vec<Value>; SOURCES.len()]);

pub fn collection(items: impl IntoIterator<Item = Value>) -> Value {
    Value::Collection(TypeId::default(), items.into_iter().collect())
}

pub fn bytes(bytes: impl Into<Vec<u8>>) -> Value {
    Value::Bytes(TypeId::default(), bytes.into())
}

fn assign(values: &mut Assignment, path: Path, form: Form, value: &Value) {
    values.extend(value.length().map(|length| (path.length(), Const::int(length))));
    match (form, value) {
        (Form::Word(domain), Value::Int(number)) => {
            _ = values.insert(path.word(domain), Const::int(number.clone()))
        }
        (_, Value::Float(bits)) => _ = values.insert(path.float(), Const::float64(f64::from_bits(*bits))),
        (_, Value::Bytes(_, bytes)) => {
            values.extend(bytes.iter().zip(0..).map(|(&byte, at)| (path.byte(at), Const::int(byte))))
        }
        (_, Value::Text(_, units)) => {
            values.extend(
                units.iter().zip(0..).map(|(&unit, at)| (path.unit(at, Domain::Letter), Const::int(unit))),
            );
        }
        (Form::Collection(&form), _) => {
            value.children(path).into_iter().for_each(|(path, item)| assign(values, path, form, item))
        }
        _ => panic!("{value:?} is no {form:?}"),
    }
}

fn read(values: &Assignment, path: Path, form: Form) -> Value {
    let number =
        |var: Var| values.get(&var).and_then(Const::as_i64).unwrap_or(var.domain().simplest().into());
    let indices = 0..number(path.length()) as usize;
    match form {
        Form::Word(domain) => Value::int(number(path.word(domain))),
        Form::Float => Value::float(values.get(&path.float()).and_then(Const::as_f64).unwrap_or(0.0)),
        Form::Bytes => bytes(Vec::from_iter(indices.map(|at| number(path.byte(at)) as u8))),
        Form::Text => Value::Text(
            TypeId::default(),
            indices.map(|at| number(path.unit(at, Domain::Letter)) as u32).collect(),
        ),
        Form::Collection(&form) => collection(indices.map(|at| read(values, path.item(at), form))),
    }
}

fn path(index: usize) -> Path {
    Path(index as u64 + 1)
}

impl World {
    pub fn with(mut self, source: Source, items: impl IntoIterator<Item = Value>) -> World {
        self.0[SOURCES.iter().position(|&own| own == source).unwrap()] = items.into_iter().collect();
        self
    }

    pub fn with_numbers(self, source: Source, numbers: &[i64]) -> World {
        self.with(source, numbers.iter().map(|&number| Value::int(number)))
    }

    pub fn assignment(&self) -> Assignment {
        let mut values = Assignment::default();
        for (index, (items, source)) in self.0.iter().zip(SOURCES).enumerate() {
            values.insert(path(index).length(), Const::int(items.len()));
            items
                .iter()
                .zip(0..)
                .for_each(|(item, at)| assign(&mut values, path(index).item(at), source.item(), item));
        }
        values
    }

    pub fn of(values: &Assignment) -> World {
        World(std::array::from_fn(|index| {
            let length = values.get(&path(index).length()).and_then(Const::as_i64).unwrap_or(0) as usize;
            let length = if SOURCES[index].passing().is_stream() { SOLVED_ITEMS } else { length };
            (0..length).map(|at| read(values, path(index).item(at), SOURCES[index].item())).collect()
        }))
    }
}

pub struct Run {
    pub trace: Trace,
    /// The value and the term of the result.
    pub result: Option<(i64, Term)>,
    /// Empty for a run with terms.
    pub transcript: Transcript,
}

pub struct Program {
    pub unit: Unit,
    pub machine: Machine,
    pub arena: Arena,
}

impl Program {
    pub fn load(file: &str, flags: &[&str], settings: Settings) -> Program {
        let directory = FilePath::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine/cases");
        let unit =
            Unit { source: PathBuf::from(file), directory, flags: flags.iter().map(Into::into).collect() };
        let module = CLANG.compile(&unit, Checks::default()).unwrap_or_else(|error| panic!("{error}"));
        let machine = Machine::new(Arc::new(link(&[&module]).unwrap()), settings);
        Program { unit, machine, arena: Arena::new() }
    }

    pub fn run(&mut self, name: &str, world: &World, terms: bool) -> Run {
        self.run_with(name, world, terms, |_| Ok(Vec::new()))
    }

    pub fn run_with(
        &mut self,
        name: &str,
        world: &World,
        terms: bool,
        arguments: impl FnOnce(&mut Machine) -> Flow<Vec<Val>>,
    ) -> Run {
        let mut surroundings = Surroundings::default();
        for (index, (items, source)) in world.0.iter().zip(SOURCES).enumerate() {
            surroundings.add(source, path(index), collection(items.clone()));
        }
        let request = Request {
            watch: &Watch { terms, budget: 1_000_000, max_steps: 5_000, ..Watch::default() },
            arena: &mut self.arena,
            observer: &mut NoObserver,
            surroundings,
            deadline: None,
            transcribes: !terms,
            is_program: false,
        };
        let (function, mut result) = (self.machine.code().find(name).unwrap().address(), None);
        let trace = self.machine.run(request, |machine, observer| {
            let arguments = arguments(machine)?;
            let value = machine.call_under_test(function.into(), &arguments, observer)?[0];
            let term = machine.term(value, 64, Sign::Signed);
            result = Some((machine.evaluate(term) as i64, term));
            Ok(())
        });
        Run { trace, result, transcript: self.machine.take_transcript().unwrap_or_default() }
    }
}
