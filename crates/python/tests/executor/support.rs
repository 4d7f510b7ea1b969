//! Loads a module from source, and builds cases for it.

use std::cell::RefCell;
use std::path::{Path as FilePath, PathBuf};
use std::time::Instant;
use std::{env, fs};

use pathcomb_model::*;
use pathcomb_python::locate::Module;
use pathcomb_python::{Environment, Interpreter, Options, PythonFrontEnd};
use pathcomb_sandbox::Sandbox;
use tempfile::TempDir;

thread_local! {
    static PYTHON: RefCell<Option<PathBuf>> = RefCell::new(env::var_os("PATHCOMB_TEST_PYTHON").map(PathBuf::from));
}

pub fn environment() -> Environment {
    let interpreter = PYTHON.with_borrow(|chosen| Interpreter::find(chosen.as_deref(), FilePath::new(".")));
    Environment::new(interpreter.unwrap(), Sandbox::new().unwrap()).unwrap()
}

/// Runs a test that leans on the interpreter's details with the usual Python and each of `PATHCOMB_TEST_PYTHONS`.
pub fn on_every_python(test: impl Fn()) {
    test();
    for python in env::var_os("PATHCOMB_TEST_PYTHONS").iter().flat_map(env::split_paths) {
        println!("with {}", python.display());
        PYTHON.set(Some(python));
        test();
    }
}

pub struct Subject {
    pub front_end: PythonFrontEnd,
    pub folder: TempDir,
    source: String,
}

/// The first file is the module under test.
pub fn try_load(files: &[(&str, &str)], deadline: Option<Instant>) -> Result<Subject, FrontEndError> {
    try_load_with(files, Options::default(), deadline)
}

pub fn try_load_with(
    files: &[(&str, &str)],
    options: Options,
    deadline: Option<Instant>,
) -> Result<Subject, FrontEndError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let module = Module { shown: files[0].0.into(), ..Module::of_file(folder.path().join(files[0].0))? };
    let front_end = PythonFrontEnd::load(environment(), module, None, options, deadline)?;
    Ok(Subject { front_end, folder, source: files[0].1.into() })
}

pub fn load(source: &str) -> Subject {
    try_load(&[("subject.py", source)], None).unwrap()
}

pub fn int(value: i64) -> Value {
    Value::int(value)
}

pub fn traced() -> Watch {
    Watch { terms: true, ..Watch::default() }
}

impl Subject {
    pub fn program(&self) -> &Program {
        self.front_end.program()
    }

    /// The callable of a target, or the constructor of a class.
    pub fn callable(&self, name: &str) -> CallableId {
        let program = self.program();
        let target = program.targets.iter().find(|target| target.name == name).map(|target| target.callable);
        let maker =
            || program.callables.iter().position(|it| it.symbol.expression == name).map(CallableId::at);
        target.or_else(maker).unwrap_or_else(|| panic!("there is no callable {name}"))
    }

    pub fn ty(&self, name: &str) -> TypeId {
        TypeId::at(self.program().types.iter().position(|ty| ty.symbol.expression == name).unwrap())
    }

    pub fn none(&self) -> Value {
        let index = self.program().constants.iter().position(|it| it.symbol.expression == "None");
        Value::Constant(ConstantId::at(index.unwrap()))
    }

    pub fn text(&self, text: &str) -> Value {
        Value::Text(self.ty("str"), text.chars().map(u32::from).collect())
    }

    pub fn list(&self, items: impl Into<Vec<Value>>) -> Value {
        Value::Collection(self.ty("list"), items.into())
    }

    /// Parameters past the given arguments are omitted.
    fn padded(&self, callee: CallableId, mut arguments: Vec<Value>) -> Vec<Value> {
        arguments.resize(self.program().callables[callee.index()].parameters.len(), Value::Omitted);
        arguments
    }

    pub fn object(&self, class: &str, arguments: impl Into<Vec<Value>>) -> Value {
        let maker = self.callable(class);
        Value::Object(maker, self.padded(maker, arguments.into()))
    }

    pub fn call(&self, id: u32, name: &str, arguments: impl Into<Vec<Value>>) -> Call {
        let callee = self.callable(name);
        Call { id: CallId(id), callee, arguments: self.padded(callee, arguments.into()) }
    }

    pub fn case(&self, name: &str, arguments: impl Into<Vec<Value>>) -> Case {
        Case { calls: vec![self.call(0, name, arguments)] }
    }

    pub fn execute(&mut self, case: &Case, watch: &Watch) -> Trace {
        self.front_end.execute(case, watch, &mut NoObserver).unwrap()
    }

    /// Asks again for whatever a batch leaves out.
    pub fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Vec<Trace> {
        let mut traces = Vec::new();
        while traces.len() < cases.len() {
            traces.extend(self.front_end.execute_all(&cases[traces.len()..], watch).unwrap());
        }
        traces
    }

    /// The site's line, without its indentation.
    pub fn line(&self, site: SiteId) -> &str {
        self.program()
            .line(site)
            .map_or("", |line| self.source.lines().nth(line as usize - 1).unwrap().trim())
    }

    pub fn covers(&self, trace: &Trace, line: &str) -> bool {
        trace.coverage.iter().any(|hit| self.line(hit.point.site()) == line)
    }

    pub fn describe(&self, outcome: &Outcome) -> String {
        match outcome {
            Outcome::Raised(Failure { site, exception, cause }) => {
                let cause = match cause {
                    Cause::Deliberate => "deliberate".to_owned(),
                    Cause::Fault(kind) => kind.to_string(),
                    Cause::Mismatch(kind, types) => {
                        let names = types
                            .iter()
                            .map(|ty| self.program().types[ty.index()].symbol.expression.as_str());
                        format!("{kind} of {}", names.collect::<Vec<_>>().join(" and "))
                    }
                };
                format!("{exception} ({cause}) at `{}`", self.line(*site))
            }
            Outcome::Overran { site, limit } => format!("{limit:?} at `{}`", self.line(*site)),
            Outcome::Crashed { site, signal: what } | Outcome::Blocked { site, effect: what } => {
                format!("{what} at `{}`", self.line(*site))
            }
            other => format!("{other:?}"),
        }
    }

    /// How a case ends, which must not depend on whether it is traced.
    #[track_caller]
    pub fn ending(&mut self, case: &Case) -> String {
        let [plain, symbolic] = [Watch::default(), traced()].map(|watch| self.execute(case, &watch).outcome);
        assert_eq!(self.describe(&plain), self.describe(&symbolic));
        self.describe(&plain)
    }

    #[track_caller]
    pub fn ending_of(&mut self, name: &str, arguments: impl Into<Vec<Value>>) -> String {
        self.ending(&self.case(name, arguments))
    }
}
