//! Runs the cases in a file of `cases/` natively, on the machine, and on the machine with terms, and compares.
//!
//! `cases/case.h` says what a case is.

use std::collections::BTreeSet;
use std::fmt::{self, Write as _};
use std::path::{Path as FilePath, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use pathcomb_c_code::{Checks, Clang, Code, FloatKind, LENIENT_FLAGS, Unit, link};
use pathcomb_c_machine::{Flow, Machine, Request, Settings, Sign, Surroundings, Val};
use pathcomb_model::{Cause, FindingKind, NoObserver, Outcome, Path, Step, Trace, Watch};
use pathcomb_term::{Arena, Assignment, Const, Domain, Evaluator, Term};

pub static CLANG: LazyLock<Clang> = LazyLock::new(|| Clang::find(None).unwrap());

const TEXTS: [Path; 2] = [Path(1), Path(2)];
const BYTES: Path = Path(3);
const INTEGERS: [Path; 2] = [Path(4), Path(5)];
const FLOATS: [Path; 2] = [Path(6), Path(7)];

/// The arguments of a case.
#[derive(Clone, Default)]
pub struct Input {
    /// `a` and `b`, without zeros.
    pub texts: [Vec<u8>; 2],
    /// `p` and `n`.
    pub bytes: Vec<u8>,
    /// `x` and `y`.
    pub integers: [i64; 2],
    /// `u` and `v`.
    pub floats: [f64; 2],
}

impl fmt::Debug for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, p] = [&self.texts[0], &self.texts[1], &self.bytes].map(|bytes| bytes.escape_ascii());
        write!(formatter, "a \"{a}\", b \"{b}\", p \"{p}\", x y {:?}, u v {:?}", self.integers, self.floats)
    }
}

impl Input {
    pub fn assignment(&self) -> Assignment {
        let mut values = Assignment::default();
        for (path, text) in TEXTS.iter().zip(&self.texts) {
            values.insert(path.length(), Const::int(text.len()));
            values.extend(
                text.iter().zip(0..).map(|(&unit, at)| (path.unit(at, Domain::Letter), Const::int(unit))),
            );
        }
        values.insert(BYTES.length(), Const::int(self.bytes.len()));
        values.extend(self.bytes.iter().zip(0..).map(|(&byte, at)| (BYTES.byte(at), Const::int(byte))));
        for index in 0..2 {
            values.insert(INTEGERS[index].word(Domain::Signed64), Const::int(self.integers[index]));
            values.insert(FLOATS[index].float(), Const::float64(self.floats[index]));
        }
        values
    }

    pub fn of(values: &Assignment) -> Input {
        let number = |var: pathcomb_term::Var| {
            values.get(&var).and_then(Const::as_i64).unwrap_or(var.domain().simplest().into())
        };
        let indices = |path: Path| 0..number(path.length()) as usize;
        Input {
            texts: TEXTS
                .map(|path| indices(path).map(|at| number(path.unit(at, Domain::Letter)) as u8).collect()),
            bytes: indices(BYTES).map(|at| number(BYTES.byte(at)) as u8).collect(),
            integers: INTEGERS.map(|path| number(path.word(Domain::Signed64))),
            floats: FLOATS.map(|path| values.get(&path.float()).and_then(Const::as_f64).unwrap_or(0.0)),
        }
    }

    fn arguments(&self, machine: &mut Machine) -> Flow<Vec<Val>> {
        let mut arguments = Vec::new();
        for (path, text) in TEXTS.into_iter().zip(&self.texts) {
            let units: Vec<u32> = text.iter().map(|&unit| unit.into()).collect();
            arguments.push(machine.input_text(&"a text".into(), path, &units, 1)?);
        }
        arguments.push(machine.input_bytes(&"`p`".into(), BYTES, &self.bytes)?);
        arguments.push(machine.input_length(BYTES, self.bytes.len()));
        for (path, number) in INTEGERS.into_iter().zip(self.integers) {
            arguments.push(machine.input(path.word(Domain::Signed64), number.into(), 64));
        }
        for (path, number) in FLOATS.into_iter().zip(self.floats) {
            arguments.push(machine.input_float(path, number, FloatKind::Double));
        }
        Ok(arguments)
    }

    /// As `cases/driver.h` reads it.
    fn encode(&self, case: usize) -> Vec<u8> {
        let parts = [&self.texts[0], &self.texts[1], &self.bytes];
        let numbers = ([case as u64].into_iter().chain(parts.map(|part| part.len() as u64)))
            .chain(self.integers.map(i64::cast_unsigned))
            .chain(self.floats.map(f64::to_bits));
        numbers.flat_map(u64::to_ne_bytes).chain(parts.into_iter().flatten().copied()).collect()
    }
}

pub struct Run {
    pub trace: Trace,
    /// The bits and the term of the result.
    pub result: Option<(u64, Term)>,
}

impl Run {
    pub fn finding(&self) -> Option<FindingKind> {
        match &self.trace.outcome {
            Outcome::Raised(failure) => match failure.cause {
                Cause::Fault(kind) => Some(kind),
                _ => None,
            },
            _ => None,
        }
    }
}

pub struct Cases {
    unit: Unit,
    code: Arc<Code>,
    machine: Machine,
    pub arena: Arena,
}

fn is_real(case: &str) -> bool {
    case.starts_with("real_")
}

/// All NaNs count as one.
fn canonical(case: &str, bits: u64) -> u64 {
    if is_real(case) && f64::from_bits(bits).is_nan() { f64::NAN.to_bits() } else { bits }
}

impl Cases {
    pub fn load(file: &str) -> Cases {
        let directory = FilePath::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine/cases");
        let unit = Unit { source: PathBuf::from(file), directory, flags: Vec::new() };
        let module = CLANG.compile(&unit, Checks::default()).unwrap_or_else(|error| panic!("{error}"));
        let code = Arc::new(link(&[&module]).unwrap());
        Cases { unit, machine: Machine::new(code.clone(), Settings::default()), code, arena: Arena::new() }
    }

    pub fn names(&self) -> Vec<String> {
        let names = self.code.functions.iter().map(|function| function.name.clone());
        names.filter(|name| name.starts_with("case_") || is_real(name)).collect()
    }

    pub fn run(&mut self, case: &str, input: &Input, terms: bool) -> Run {
        let function = self.code.find(case).unwrap().address();
        let request = Request {
            watch: &Watch { terms, budget: 1_000_000, max_steps: 5_000, ..Watch::default() },
            arena: &mut self.arena,
            observer: &mut NoObserver,
            surroundings: Surroundings::default(),
            deadline: None,
            transcribes: false,
            is_program: false,
        };
        let mut result = None;
        let trace = self.machine.run(request, |machine, observer| {
            let arguments = input.arguments(machine)?;
            let value = machine.call_under_test(function.into(), &arguments, observer)?[0];
            machine.require_defined(value)?;
            let term = match is_real(case) {
                true => machine.float_term(value, FloatKind::Double),
                false => machine.term(value, 64, Sign::Signed),
            };
            let room = machine.temporary(8)?;
            machine.store(room, 8, value)?;
            let bytes: Vec<u8> = machine.inspect(room, 8).unwrap().into_iter().flatten().collect();
            result = Some((canonical(case, u64::from_le_bytes(bytes.try_into().unwrap())), term));
            Ok(())
        });
        Run { trace, result }
    }

    /// The results of the real libc, for pairs of an index into the names and an input.
    fn run_natively(&self, names: &[String], calls: &[(usize, &Input)]) -> Vec<u64> {
        let folder = tempfile::tempdir().unwrap();
        let [source, program, input] = ["main.c", "program", "input"].map(|name| folder.path().join(name));
        let mut text = format!("#include {:?}\n#define CASES", self.unit.source);
        for name in names {
            write!(text, " {}({name})", if is_real(name) { "A_REAL" } else { "A_CASE" }).unwrap();
        }
        std::fs::write(&source, text + "\n#include \"driver.h\"\n").unwrap();
        let mut build = Command::new(CLANG.path());
        build.args(LENIENT_FLAGS).args(["-fno-builtin", "-ffp-contract=off", "-I"]).arg(&self.unit.directory);
        assert!(build.arg(source).args(["-lm", "-o"]).arg(&program).status().unwrap().success());
        let encoded: Vec<u8> = calls.iter().flat_map(|(case, input)| input.encode(*case)).collect();
        std::fs::write(&input, encoded).unwrap();
        let output = Command::new(program).stdin(std::fs::File::open(input).unwrap()).output().unwrap();
        let results: Vec<u64> =
            output.stdout.chunks(8).map(|bytes| u64::from_ne_bytes(bytes.try_into().unwrap())).collect();
        if let Some((case, input)) = calls.get(results.len()) {
            panic!("{} dies natively on {input:?}", names[*case]);
        }
        results
    }

    /// Whether a run with terms says the truth about its own input, and ends as the one without.
    fn check_terms(&self, case: &str, input: &Input, plain: &Run, run: &Run) -> Result<(), String> {
        let bits = |run: &Run| run.result.map(|(bits, _)| bits);
        if (&run.trace.outcome, bits(run)) != (&plain.trace.outcome, bits(plain)) {
            let [with, without] = [run, plain].map(|run| format!("{:?} {:x?}", run.trace.outcome, bits(run)));
            return Err(format!("gives {with} with terms, and {without} without"));
        } else if run.trace.truncated || !run.trace.losses.is_empty() && !case.contains("lossy") {
            return Err(format!("loses its terms: {:?}", run.trace.losses));
        }
        let values = input.assignment();
        let mut evaluator = Evaluator::new(&values);
        if let Some(step) = run.trace.steps.iter().find(|step| !follows(&self.arena, &mut evaluator, step)) {
            return Err(format!("has a step that does not hold: {step:?}"));
        }
        let Some((bits, term)) = run.result else { return Ok(()) };
        let value = evaluator.value(&self.arena, term).unwrap();
        let own = if is_real(case) {
            value.as_f64().map(f64::to_bits)
        } else {
            value.as_i64().map(i64::cast_unsigned)
        };
        match own.map(|own| canonical(case, own)) == Some(bits) {
            true => Ok(()),
            false => Err(format!("has a term that is {value:?}, and not {bits:#x}")),
        }
    }

    /// Whether another input takes the same steps up to one that it does not follow, and otherwise has the same end.
    /// Each term is right for its own run, so then it is right for every input on its path.
    fn check_pair(&self, run: &Run, other: &Run, input: &Input) -> Result<(), String> {
        let (steps, others) = (&run.trace.steps, &other.trace.steps);
        let shared = steps.iter().zip(others).take_while(|(a, b)| a == b).count();
        let term = |run: &Run| (run.result.map(|(_, term)| term), run.finding());
        let agrees = match (steps.get(shared), others.get(shared)) {
            (None, None) => term(run) == term(other),
            (Some(Step::Branch(a)), Some(Step::Branch(b))) => {
                (a.site, a.kind, a.condition) == (b.site, b.kind, b.condition)
            }
            (Some(step @ Step::Assume(_)), _) => {
                !follows(&self.arena, &mut Evaluator::new(&input.assignment()), step)
            }
            _ => false,
        };
        if agrees {
            Ok(())
        } else {
            Err(format!("diverges at {:?} from {:?} on {input:?}", steps.get(shared), others.get(shared)))
        }
    }

    fn check_case(&mut self, case: &str, inputs: &[Input], plain: &[Run]) -> Result<(), String> {
        let about = |input: &Input, fault: String| format!("on {input:?} {fault}");
        let is_risky = case.contains("risky");
        for (input, run) in inputs.iter().zip(plain) {
            if run.result.is_none() && !(is_risky && run.finding().is_some()) {
                return Err(about(input, format!("ends with {:?}", run.trace.outcome)));
            }
        }
        let distinct: BTreeSet<Option<u64>> =
            plain.iter().map(|run| run.result.map(|(bits, _)| bits)).collect();
        if distinct.len() < 2 || is_risky && !distinct.contains(&None) {
            return Err(format!("is not put to the test, as it gives only {distinct:?}"));
        }
        self.arena.clear();
        let runs: Vec<Run> = inputs.iter().map(|input| self.run(case, input, true)).collect();
        for ((input, plain), run) in inputs.iter().zip(plain).zip(&runs) {
            self.check_terms(case, input, plain, run).map_err(|fault| about(input, fault))?;
        }
        for (index, run) in runs.iter().enumerate() {
            let mut others = runs.iter().zip(inputs).take(index);
            others
                .try_for_each(|(other, input)| self.check_pair(run, other, input))
                .map_err(|fault| about(&inputs[index], fault))?;
        }
        Ok(())
    }
}

pub fn follows(arena: &Arena, evaluator: &mut Evaluator<'_>, step: &Step) -> bool {
    match step {
        Step::Branch(branch) => evaluator.holds(arena, branch.condition) == branch.taken,
        Step::Assume(condition) => evaluator.holds(arena, *condition),
        Step::Touch(_) => true,
    }
}

/// Checks every case of a file on every input.
pub fn compare(file: &str, inputs: &[Input]) {
    let mut cases = Cases::load(file);
    let (names, mut faults, mut calls, mut results) = (cases.names(), Vec::new(), Vec::new(), Vec::new());
    assert!(!names.is_empty());
    for (index, case) in names.iter().enumerate() {
        let plain: Vec<Run> = inputs.iter().map(|input| cases.run(case, input, false)).collect();
        faults.extend(cases.check_case(case, inputs, &plain).err().map(|fault| format!("{case} {fault}")));
        for (input, (bits, _)) in
            inputs.iter().zip(plain).filter_map(|(input, run)| Some((input, run.result?)))
        {
            calls.push((index, input));
            results.push(bits);
        }
    }
    let mut differing = BTreeSet::new();
    for ((&(index, input), own), native) in calls.iter().zip(results).zip(cases.run_natively(&names, &calls))
    {
        if own != canonical(&names[index], native) && differing.insert(index) {
            faults.push(format!("{} on {input:?} gives {own:#x}, and {native:#x} natively", names[index]));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Checks that each case of a file ends with the finding that its name starts with, or else returns.
pub fn expect_findings(file: &str, input: &Input) {
    let (mut cases, mut faults) = (Cases::load(file), Vec::new());
    assert!(!cases.names().is_empty());
    for case in cases.names() {
        let [plain, symbolic] = [false, true].map(|terms| cases.run(&case, input, terms));
        let ending = match plain.finding() {
            Some(kind) => kind.to_string().replace('-', "_"),
            None if plain.result.is_some() => "fine".to_owned(),
            None => "blocked".to_owned(),
        };
        if !case.starts_with(&format!("case_{ending}_")) {
            faults.push(format!("{case} ends with {:?}", plain.trace.outcome));
        }
        faults.extend(
            cases.check_terms(&case, input, &plain, &symbolic).err().map(|fault| format!("{case} {fault}")),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
