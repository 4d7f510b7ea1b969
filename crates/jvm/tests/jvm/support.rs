//! Compiles fixtures, and compares their terms with what the JVM computes.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use fastrand::Rng;
use pathcomb_jvm::{ArrayModel, Environment, Jdk, Tracer};
use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_class::{Access, ClassPath};
use pathcomb_jvm_follow::DISAGREEMENT;
use pathcomb_jvm_script::{Action, Bindings, Operation};
use pathcomb_model::{Call, CallId, CallableId, Case, Outcome, Path, Program, Step, Trace, Value, Watch};
use pathcomb_sandbox::Sandbox;
use pathcomb_term::{Arena, Assignment, Evaluator};
use tempfile::TempDir;

use crate::inputs::{Generator, binding, intern, parameters};

/// One for each JDK under test. Every unit of every text is checked in them.
pub fn environments() -> &'static [Environment] {
    static ALL: LazyLock<Vec<Environment>> = LazyLock::new(|| {
        let homes: Vec<PathBuf> = match env::var_os("PATHCOMB_TEST_JDKS") {
            Some(homes) => env::split_paths(&homes).collect(),
            None => {
                let path = env::var_os("PATH").unwrap_or_default();
                let javac =
                    env::split_paths(&path).find_map(|folder| folder.join("javac").canonicalize().ok());
                vec![
                    javac.expect("these tests need a JDK on the path").ancestors().nth(2).unwrap().to_owned(),
                ]
            }
        };
        let environment = |home: &PathBuf| {
            let mut environment = Environment::new(Jdk::at(home).unwrap(), Sandbox::new().unwrap()).unwrap();
            environment.settings.is_thorough = true;
            environment
        };
        homes.iter().map(environment).collect()
    });
    &ALL
}

/// Compiles sources, each with its class's name, into a folder.
pub fn compile(environment: &Environment, sources: &[(&str, &str)], flags: &[&str]) -> TempDir {
    let (folder, mut javac) = (TempDir::new().unwrap(), environment.javac());
    javac
        .current_dir(&folder)
        .args(["-proc:none", "-g", "-d", ".", "-cp"])
        .arg(environment.runtime())
        .args(flags);
    for (name, source) in sources {
        fs::write(folder.path().join(format!("{name}.java")), source).unwrap();
        javac.arg(format!("{name}.java"));
    }
    let output = javac.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

pub struct Options {
    /// How many inputs each method gets.
    pub runs: usize,
    /// What texts are put together from. A `char` is the first unit of one.
    pub pieces: &'static [&'static str],
    /// The most items in a container, or pieces in a text.
    pub max_length: usize,
    /// How likely a number is to be far from zero.
    pub extremes: f64,
    /// Only the methods whose names start with this are run.
    pub prefix: &'static str,
    pub allows_losses: bool,
}

impl Default for Options {
    fn default() -> Options {
        let pieces = &["a", "b", "A", "1", " ", "-", "é"];
        Options { runs: 24, pieces, max_length: 4, extremes: 0.25, prefix: "", allows_losses: false }
    }
}

/// A class and those nested in it, on a JVM with probes.
pub struct Subject {
    pub tracer: Tracer,
    pub outline: Outline,
    pub program: Program,
    pub bindings: Bindings,
    pub folder: Arc<TempDir>,
    name: String,
}

impl Subject {
    /// With the first JDK under test.
    pub fn compile(name: &str, source: &str) -> Subject {
        let environment = &environments()[0];
        Subject::load(environment.clone(), Arc::new(compile(environment, &[(name, source)], &[])), name)
    }

    pub fn load(environment: Environment, folder: Arc<TempDir>, name: &str) -> Subject {
        let class_path = Arc::new(ClassPath::open([folder.path().to_owned()]).unwrap());
        let names = class_path.classes(0).into_iter().filter(|class| class.split('$').next() == Some(name));
        let outline = Outline::new(names.map(|class| class_path.load(&class).unwrap().unwrap()).collect());
        let tracer = Tracer::start(environment, class_path, outline.clone(), None).unwrap();
        let program = Program { sites: outline.sites.clone(), ..Program::default() };
        Subject { tracer, outline, program, bindings: Bindings::default(), folder, name: name.to_owned() }
    }

    /// The same classes on a JVM of their own.
    pub fn with_arrays(&self, arrays: ArrayModel) -> Subject {
        let mut environment = environments()[0].clone();
        environment.settings.arrays = arrays;
        Subject::load(environment, self.folder.clone(), &self.name)
    }

    /// The class's static method with this name.
    pub fn callable(&mut self, name: &str) -> CallableId {
        let class = &self.outline.classes[0];
        let method = class.methods.iter().find(|method| &*method.member.name == name).expect(name);
        let generic =
            method.attribute("Signature").map(|mut it| &**class.pool.text(it.u16().unwrap()).unwrap());
        let operation = Operation { action: Action::CallStatic, member: method.member.clone() };
        CallableId::at(intern(&mut self.bindings.callables, binding(operation, parameters(method, generic))))
    }

    pub fn case(&mut self, method: &str, arguments: Vec<Value>) -> Case {
        Case { calls: vec![Call { id: CallId(0), callee: self.callable(method), arguments }] }
    }

    pub fn run_all(&mut self, cases: &[Case], watch: &Watch) -> Vec<Trace> {
        let mut traces = Vec::new();
        while traces.len() < cases.len() {
            traces.extend(
                self.tracer.run(&self.program, &self.bindings, &cases[traces.len()..], watch, None).unwrap(),
            );
        }
        traces
    }

    pub fn run(&mut self, method: &str, arguments: Vec<Value>, watch: &Watch) -> Trace {
        let case = self.case(method, arguments);
        self.run_all(&[case], watch).remove(0)
    }

    /// Runs each public static method on random inputs. No run may lose a value, each model's result and each method's
    /// must evaluate to the JVM's, and one run's path must predict that of every other up to where they part.
    pub fn agrees_everywhere(&mut self, options: &Options) {
        let methods = self.outline.classes[0]
            .methods
            .iter()
            .filter(|it| it.is_static() && it.access.has(Access::PUBLIC));
        let names: Vec<_> =
            methods.map(|it| it.member.name.clone()).filter(|it| it.starts_with(options.prefix)).collect();
        assert!(!names.is_empty(), "no method starts with {:?}", options.prefix);
        let faults =
            names.iter().filter_map(|name| Some(format!("{name}: {}", self.fault_in(name, options)?)));
        let faults: Vec<String> = faults.collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    fn fault_in(&mut self, method: &str, options: &Options) -> Option<String> {
        let (callee, mut rng) = (self.callable(method), Rng::with_seed(7));
        let parameters = self.bindings.callables[callee.index()].parameters.clone();
        let mut generate = |_| {
            let assignment = Assignment::default();
            let mut generator =
                Generator { rng: &mut rng, options, bindings: &mut self.bindings, assignment };
            let arguments = parameters
                .iter()
                .enumerate()
                .map(|(at, it)| generator.value(&it.ty, Path::argument(CallId(0), at)));
            (
                Case { calls: vec![Call { id: CallId(0), callee, arguments: arguments.collect() }] },
                generator.assignment,
            )
        };
        let (cases, assignments): (Vec<_>, Vec<_>) = (0..options.runs).map(&mut generate).unzip();
        let (mut traces, mut arena) =
            (self.run_all(&cases, &Watch { terms: true, ..Watch::default() }), Arena::new());
        for (trace, case) in traces.iter_mut().zip(&cases) {
            trace.import(&mut arena).unwrap();
            let loss = trace
                .losses
                .iter()
                .find(|loss| !options.allows_losses || loss.operation.ends_with(DISAGREEMENT));
            if let Some(loss) = loss {
                return Some(format!(
                    "loses {} (line {:?}) on {}",
                    loss.operation,
                    self.program.line(loss.site),
                    show(case)
                ));
            } else if matches!(trace.outcome, Outcome::Blocked { .. } | Outcome::Crashed { .. }) {
                return Some(format!("{:?} on {}", trace.outcome, show(case)));
            }
        }
        if traces.iter().all(|trace| trace.outcome == Outcome::Rejected) {
            return Some("every run is rejected".to_owned());
        }
        for ((other, case), assignment) in traces.iter().zip(&cases).zip(&assignments) {
            let mut evaluator = Evaluator::new(assignment);
            for (trace, first) in traces.iter().zip(&cases) {
                if let Some(step) = divergence(&arena, trace, other, &mut evaluator) {
                    return Some(format!("step {step} of {} does not predict {}", show(first), show(case)));
                }
            }
        }
        None
    }
}

/// The first step of a trace that another run lacks, though its inputs satisfy all the steps before.
fn divergence(
    arena: &Arena,
    trace: &Trace,
    other: &Trace,
    other_inputs: &mut Evaluator<'_>,
) -> Option<usize> {
    for (index, &step) in trace.steps.iter().enumerate() {
        let expected = match step {
            Step::Branch(branch) => Step::Branch(pathcomb_model::Branch {
                taken: other_inputs.holds(arena, branch.condition),
                ..branch
            }),
            Step::Assume(fact) if !other_inputs.holds(arena, fact) => return None,
            _ => step,
        };
        if other.steps.get(index).map_or(!other.truncated, |found| *found != expected) {
            return Some(index);
        } else if expected != step {
            return None;
        }
    }
    let ends_alike = std::mem::discriminant(&trace.outcome) == std::mem::discriminant(&other.outcome);
    let is_exact = [trace, other].iter().all(|it| it.losses.is_empty() && !it.truncated);
    (is_exact && !ends_alike).then_some(trace.steps.len())
}

fn show(case: &Case) -> String {
    fn list<'v>(values: impl IntoIterator<Item = &'v Value>) -> String {
        values.into_iter().map(text).collect::<Vec<_>>().join(", ")
    }
    fn text(value: &Value) -> String {
        match value {
            Value::Int(number) => number.to_string(),
            Value::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            Value::Text(_, units) => {
                format!("{:?}", String::from_utf16_lossy(&Vec::from_iter(units.iter().map(|&it| it as u16))))
            }
            Value::Collection(_, items) | Value::Object(_, items) => format!("[{}]", list(items)),
            Value::Map(_, entries) => {
                format!("{{{}}}", list(entries.iter().flat_map(|(key, value)| [key, value])))
            }
            other => format!("{other:?}"),
        }
    }
    format!("({})", list(&case.calls[0].arguments))
}
