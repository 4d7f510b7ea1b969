//! A toy language with integers, lists and one class.

use std::collections::HashMap;

use pathcomb_explore::{Exploration, Job, Options, explore};
use pathcomb_model::{
    CallKind, Callable, CallableId, Case, Constant, ConstantId, Executor, Family, FrontEndError, Hit,
    Observer, Origin, Outcome, Parameter, Passing, Path, Program, Routine, RoutineId, Shape, ShapeId, Site,
    SiteKind, SlotId, Symbol, Target, Trace, Type, TypeId, Value, Watch,
};
use pathcomb_solver::Solver;
use pathcomb_term::{Const, Domain};

use crate::machine::{Datum, Ends, LINES_PER_ROUTINE, Machine};

pub const INT: ShapeId = ShapeId(0);
pub const LIST: ShapeId = ShapeId(1);
pub const UNKNOWN: ShapeId = ShapeId(2);
/// Has a number and a next node.
pub const NODE: ShapeId = ShapeId(3);
const NODE_OR_NULL: ShapeId = ShapeId(5);
pub const I32: ShapeId = ShapeId(6);
pub const U8: ShapeId = ShapeId(7);
pub const WORDS: ShapeId = ShapeId(8);
pub const BITS: ShapeId = ShapeId(10);
/// The machine sees texts and byte strings as lists of numbers.
pub const TEXT: ShapeId = ShapeId(11);
pub const BYTES: ShapeId = ShapeId(12);
const NODE_TYPE: TypeId = TypeId(3);

type Body = fn(&mut Machine<'_>, &[Datum]) -> Ends<Datum>;

pub struct Toy {
    pub program: Program,
    bodies: Vec<Body>,
    /// The cases that it has run.
    pub log: Vec<Case>,
}

impl Toy {
    pub fn new() -> Toy {
        let ty = |family, members: &[&str]| Type {
            symbol: Symbol::default(),
            family,
            origin: if family == Family::Object { Origin::Project } else { Origin::Builtin },
            members: members.iter().map(|&member| member.to_owned()).collect(),
            supertypes: Vec::new(),
            makers: if family == Family::Object { vec![CallableId(0)] } else { Vec::new() },
            methods: Vec::new(),
            invariant: None,
        };
        let stored = |name: &str, shape| Parameter {
            name: name.to_owned(),
            shape,
            stored_as: Some(name.to_owned()),
            ..Parameter::default()
        };
        let constructor = Callable {
            kind: CallKind::Constructor,
            parameters: vec![stored("number", INT), stored("next", NODE_OR_NULL)],
            ..Callable::default()
        };
        let program = Program {
            file: "toy".to_owned(),
            types: vec![
                ty(Family::Null, &[]),
                ty(Family::Int, &["add"]),
                ty(Family::Sequence, &["iterate"]),
                ty(Family::Object, &[]),
            ],
            shapes: vec![
                Shape::Int,
                Shape::Collection { ty: TypeId(2), element: INT },
                Shape::Unknown(SlotId(0)),
                Shape::Object(NODE_TYPE),
                Shape::Constant(ConstantId(0)),
                Shape::Choice(vec![ShapeId(4), NODE]),
                Shape::Word(Domain::Signed32),
                Shape::Word(Domain::Byte),
                Shape::Collection { ty: TypeId(2), element: I32 },
                Shape::Word(Domain::Bit),
                Shape::Collection { ty: TypeId(2), element: ShapeId(9) },
                Shape::Text(TypeId(2)),
                Shape::Bytes(TypeId(2)),
            ],
            constants: vec![Constant::default()],
            callables: vec![constructor],
            ..Program::default()
        };
        Toy { program, bodies: Vec::new(), log: Vec::new() }
    }

    /// Adds a target whose statements are on the lines from 0 up to `lines`.
    pub fn function(mut self, shapes: &[ShapeId], lines: u32, body: Body) -> Toy {
        let program = &mut self.program;
        let (routine, callable) =
            (RoutineId::at(program.routines.len()), CallableId::at(program.callables.len()));
        let parameter =
            |(index, &shape)| Parameter { name: format!("p{index}"), shape, ..Parameter::default() };
        program.callables.push(Callable {
            parameters: shapes.iter().enumerate().map(parameter).collect(),
            ..Callable::default()
        });
        program.routines.push(Routine::default());
        program.targets.push(Target {
            name: format!("f{}", routine.0),
            callable,
            routine,
            ..Target::default()
        });
        for line in 0..LINES_PER_ROUTINE {
            let kinds = [SiteKind::Statement, SiteKind::Comparison, SiteKind::Arithmetic];
            let site = |kind| Site {
                file: 0,
                kind: if line < lines { kind } else { SiteKind::Operation },
                line: routine.0 * LINES_PER_ROUTINE + line,
                routine: Some(routine),
            };
            program.sites.extend(kinds.map(site));
        }
        self.bodies.push(body);
        self
    }

    /// Adds a method of nodes that may change its receiver.
    pub fn method(self, shapes: &[ShapeId], lines: u32, body: Body) -> Toy {
        let mut toy = self.function(&[&[NODE], shapes].concat(), lines, body);
        let id = CallableId::at(toy.program.callables.len() - 1);
        let method = &mut toy.program.callables[id.index()];
        (method.kind, method.changes_state) = (CallKind::Method, true);
        toy.program.types[NODE_TYPE.index()].methods.push(id);
        toy
    }

    /// Says how a parameter of the last function is passed.
    pub fn passing(mut self, index: usize, passing: Passing) -> Toy {
        self.program.callables.last_mut().unwrap().parameters[index].passing = passing;
        self
    }

    pub fn explore(&mut self, options: &Options) -> Exploration {
        let mut solver = Solver::new(pathcomb_solver::Program::BundledZ3);
        explore(&self.program.clone(), self, &mut solver, options).unwrap()
    }

    pub fn missed_lines(&self, exploration: &Exploration) -> Vec<u32> {
        exploration.coverage(&self.program, None).missed_lines.iter().map(|missed| missed.line).collect()
    }
}

/// The solver alone, with a budget that small programs never reach.
pub fn symbolic(job: Job) -> Options {
    Options { runs: Some(3_000), uses_mutator: false, ..Options::new(job) }
}

impl Executor for Toy {
    fn execute(&mut self, case: &Case, watch: &Watch, _: &mut dyn Observer) -> Result<Trace, FrontEndError> {
        self.log.push(case.clone());
        let mut machine = Machine::new(watch);
        let outcome = run(&self.program, &self.bodies, case, &mut machine).err().unwrap_or_default();
        let coverage = machine.hits.iter().map(|(&point, &count)| Hit { point, count }).collect();
        let mut trace = Trace { outcome, coverage, ..machine.trace };
        if !watch.terms {
            (trace.steps, trace.losses, trace.events) = Default::default();
        }
        trace.export(&machine.arena);
        Ok(trace)
    }
}

fn run(program: &Program, bodies: &[Body], case: &Case, machine: &mut Machine<'_>) -> Ends<()> {
    let mut built = Built { program, values: HashMap::new() };
    for call in &case.calls {
        let paths: Vec<Path> =
            (0..call.arguments.len()).map(|index| Path::argument(call.id, index)).collect();
        let result = if call.callee == CallableId(0) {
            node(
                machine,
                &mut built,
                Path::result(call.id),
                paths.into_iter().zip(&call.arguments).collect(),
            )?
        } else {
            let parameters = &program.callables[call.callee.index()].parameters;
            let arguments =
                paths.into_iter().zip(&call.arguments).zip(parameters).map(|((path, value), parameter)| {
                    Ok(match build(machine, &mut built, path, value, parameter.shape)? {
                        Datum::List(_, items) if parameter.passing.is_stream() => Datum::Stream(path, items),
                        datum => datum,
                    })
                });
            let arguments = arguments.collect::<Ends<Vec<Datum>>>()?;
            machine.routine = call.callee.0 - 1;
            let result = bodies[machine.routine as usize](machine, &arguments)?;
            let term = |datum: &Datum| if let Datum::Int(term) = datum { Some(*term) } else { None };
            machine.trace.digest = term(&result).map(|term| machine.concrete(term).cast_unsigned());
            result
        };
        machine.trace.results.push(matches!(result, Datum::Object(_)).then_some(NODE_TYPE));
        built.values.insert(Path::result(call.id), result);
    }
    Ok(())
}

/// The values that a run has made so far.
struct Built<'p> {
    program: &'p Program,
    values: HashMap<Path, Datum>,
}

fn build(
    machine: &mut Machine<'_>,
    built: &mut Built<'_>,
    path: Path,
    value: &Value,
    shape: ShapeId,
) -> Ends<Datum> {
    let children = value.children(path);
    let (number_var, element) = match built.program.shapes[shape.index()] {
        Shape::Word(domain) => (path.word(domain), INT),
        Shape::Collection { element, .. } => (path.int(), element),
        _ => (path.int(), INT),
    };
    let mut units = |units: Vec<u32>, domain| {
        let length = machine.input(path.length(), Const::int(units.len()));
        let unit =
            |(at, unit): (usize, u32)| Datum::Int(machine.input(path.unit(at, domain), Const::int(unit)));
        Datum::List(length, units.into_iter().enumerate().map(unit).collect())
    };
    Ok(match value {
        Value::Constant(_) => Datum::Null,
        Value::Text(_, text) => units(text.clone(), built.program.traits.alphabet),
        Value::Bytes(_, bytes) => units(bytes.iter().map(|&byte| byte.into()).collect(), Domain::Byte),
        Value::Int(number) => Datum::Int(machine.input(number_var, Const::Int(number.clone()))),
        Value::Collection(_, items) => {
            let length = machine.input(path.length(), Const::int(items.len()));
            let items = children
                .into_iter()
                .map(|(path, item)| build(machine, built, path, item, element))
                .collect::<Ends<_>>()?;
            built.values.entry(path).or_insert(Datum::List(length, items)).clone()
        }
        Value::Object(..) => node(machine, built, path, children)?,
        Value::Choice(..) => build(machine, built, children[0].0, children[0].1, INT)?,
        Value::Alias(other) => built.values.get(other).cloned().ok_or(Outcome::Rejected)?,
        Value::Scout(_) => Datum::Scout(path, Vec::new()),
        other => panic!("no toy shape has the value {other:?}"),
    })
}

fn node(
    machine: &mut Machine<'_>,
    built: &mut Built<'_>,
    path: Path,
    fields: Vec<(Path, &Value)>,
) -> Ends<Datum> {
    let object = machine.heap.len();
    machine.heap.push(Vec::new());
    built.values.insert(path, Datum::Object(object));
    for (path, value) in fields {
        let field = build(machine, built, path, value, INT)?;
        machine.heap[object].push((field, Some(path)));
    }
    Ok(Datum::Object(object))
}
