//! A project in a temporary folder, and a program that grows as cases are made for it.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use pathcomb_model::{
    Call, CallId, CallKind, Callable, CallableId, Case, Cause, Constant, ConstantId, Failure, Family, Origin,
    Outcome, Parameter, Passing, Program, SiteId, Suite, SuiteCase, Symbol, Target, TestFile, Type, TypeId,
    Value, WrittenCase,
};
use pathcomb_python::locate::{Module, Surroundings};
use pathcomb_python::replay::Replayer;
use pathcomb_python::{Environment, Interpreter};
use pathcomb_sandbox::Sandbox;
use tempfile::TempDir;

pub const STR: TypeId = TypeId(0);
pub const BYTES: TypeId = TypeId(1);
pub const LIST: TypeId = TypeId(2);
pub const TUPLE: TypeId = TypeId(3);
pub const SET: TypeId = TypeId(4);
pub const DICT: TypeId = TypeId(5);
pub const FUNCTION: TypeId = TypeId(6);
pub const NONE: Value = Value::Constant(ConstantId(0));

pub fn text(text: &str) -> Value {
    Value::Text(STR, text.chars().map(u32::from).collect())
}

pub fn int(value: i64) -> Value {
    Value::int(value)
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::Collection(LIST, items.into_iter().collect())
}

pub fn raised(exception: &str) -> Outcome {
    Outcome::Raised(Failure { site: SiteId::NONE, exception: exception.into(), cause: Cause::Deliberate })
}

fn python() -> PathBuf {
    std::env::var_os("PATHCOMB_TEST_PYTHON")
        .expect("PATHCOMB_TEST_PYTHON names a Python with pytest and ruff")
        .into()
}

thread_local! {
    /// The interpreter that this thread's projects are replayed in.
    pub static REPLAYING: RefCell<PathBuf> = RefCell::new(python());
}

fn symbol(module: &str, expression: &str) -> Symbol {
    Symbol { module: module.into(), expression: expression.into() }
}

pub struct Project {
    pub replayer: Replayer,
    pub environment: Environment,
    pub program: Program,
    pub suite: Suite,
    pub deadline: Option<Instant>,
    pub module: Module,
    pub folder: TempDir,
}

impl Project {
    /// The fixture of this file's name, at this place in a new project.
    pub fn new(file: &str) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/replay").join(path.file_name().unwrap()),
            &path,
        )
        .unwrap();
        let surroundings = Surroundings { working_directory: folder.path().into(), search_path: Vec::new() };
        let module = Module::of_file_in(Path::new(file), &surroundings).unwrap();
        let replaying = REPLAYING.with_borrow(Clone::clone);
        let interpreter = Interpreter::find(Some(&replaying), folder.path()).unwrap();
        let environment = Environment::new(interpreter, Sandbox::new().unwrap()).unwrap();
        let mut replayer = Replayer::new(environment.clone(), module.clone());
        replayer.warm_up();

        let ty = |(name, family)| Type {
            symbol: symbol("", name),
            family,
            origin: Origin::Builtin,
            members: Default::default(),
            supertypes: Vec::new(),
            makers: Vec::new(),
            methods: Vec::new(),
            invariant: None,
        };
        let types = [
            ("str", Family::Text),
            ("bytes", Family::Bytes),
            ("list", Family::Sequence),
            ("tuple", Family::Tuple),
            ("set", Family::Set),
            ("dict", Family::Map),
            ("function", Family::Function),
        ];
        let constants = vec![Constant { symbol: symbol("", "None"), ..Constant::default() }];
        let program =
            Program { file: file.into(), types: types.map(ty).into(), constants, ..Program::default() };
        Project { replayer, environment, program, suite: Suite::default(), deadline: None, module, folder }
    }

    /// `f(a, b?)` is a function with an optional `b`, `C()` a constructor and `C.m(self)` a method. Parameters
    /// named `args` and `kwargs` are spread, and `link?` is assigned.
    pub fn callable(&mut self, signature: &str) -> CallableId {
        let (name, parameters) = signature.trim_end_matches(')').split_once('(').unwrap();
        if let Some(known) = self.program.targets.iter().find(|target| target.name == name) {
            return known.callable;
        }
        let (kind, symbol) = match name.split_once('.') {
            Some((_, "__enter__")) => (CallKind::Scope, symbol("", "__enter__")),
            Some((_, member)) => (CallKind::Method, symbol("", member)),
            None if name.starts_with(char::is_uppercase) => {
                (CallKind::Constructor, symbol(&self.module.name, name))
            }
            None => (CallKind::Function, symbol(&self.module.name, name)),
        };
        let parameter = |name: &str| Parameter {
            name: name.trim_end_matches('?').into(),
            optional: name.ends_with('?'),
            passing: match name {
                "link?" => Passing::Assigned,
                "args" => Passing::Spread,
                "kwargs" => Passing::SpreadByName,
                _ => Passing::Either,
            },
            stored_as: (kind == CallKind::Constructor).then(|| name.trim_end_matches('?').into()),
            ..Parameter::default()
        };
        let parameters = parameters.split(", ").filter(|name| !name.is_empty()).map(parameter).collect();
        let id = CallableId::at(self.program.callables.len());
        self.program.callables.push(Callable {
            symbol,
            kind,
            parameters,
            changes_state: true,
            ..Callable::default()
        });
        self.program.targets.push(Target {
            name: name.into(),
            line: id.0,
            callable: id,
            ..Target::default()
        });
        id
    }

    pub fn object(&mut self, signature: &str, arguments: impl Into<Vec<Value>>) -> Value {
        Value::Object(self.callable(signature), arguments.into())
    }

    /// The calls get the ids 0, 1 and so on.
    pub fn case(&mut self, calls: &[(&str, Vec<Value>)], outcome: Outcome) -> SuiteCase {
        let call = |(index, (signature, arguments)): (usize, &(&str, Vec<Value>))| Call {
            id: CallId::at(index),
            callee: self.callable(signature),
            arguments: arguments.clone(),
        };
        let calls: Vec<Call> = calls.iter().enumerate().map(call).collect();
        SuiteCase {
            target: calls.last().unwrap().callee.index(),
            case: Case { calls },
            outcome,
            coverage: Vec::new(),
        }
    }

    pub fn add_calls(&mut self, calls: &[(&str, Vec<Value>)], outcome: Outcome) {
        let case = self.case(calls, outcome);
        self.suite.cases.push(case);
    }

    pub fn add(&mut self, signature: &str, arguments: impl Into<Vec<Value>>) {
        self.add_calls(&[(signature, arguments.into())], Outcome::Returned);
    }

    pub fn tool(&self, arguments: &[&str], hash_seed: &str) {
        let mut command = Command::new(python());
        // The path is left as the `pytest` program would have it, without the working folder.
        let start = format!(
            "import runpy, sys; del sys.path[0]; runpy.run_module({:?}, run_name='__main__')",
            arguments[0]
        );
        command.args(["-B", "-c", &start]).args(&arguments[1..]).current_dir(self.folder.path());
        command
            .env_remove("PYTHONPATH")
            .env("PYTHONHASHSEED", hash_seed)
            .env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{}{}",
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// Writes the tests to `out`, and requires that pytest passes them, twice over, and ruff finds no fault.
    pub fn write(&mut self, out: &str) -> TestFile {
        let folder = self.folder.path().join(out);
        let file =
            self.replayer.write_tests(&self.program, &self.suite, Some(&folder), self.deadline).unwrap();
        println!(
            "{}\n{:#?}",
            file.text,
            file.cases.iter().filter(|it| matches!(it, WrittenCase::Dropped(_))).collect::<Vec<_>>()
        );
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(&file.name).to_string_lossy().into_owned();
        fs::write(&path, &file.text).unwrap();
        self.tool(&["ruff", "format", "--isolated", "--no-cache", "--diff", &path], "0");
        self.tool(&["ruff", "check", "--isolated", "--no-cache", "--extend-select=I", &path], "0");
        // pytest fails when it finds no test.
        if file.text.contains("def test") {
            self.tool(&["pytest", "-q", "-p", "no:cacheprovider", "--keep-duplicates", &path, &path], "4242");
        }
        file
    }

    /// Like [`Project::write`], and no case may be left out.
    pub fn write_all(&mut self) -> String {
        let file = self.write("tests");
        assert!(file.cases.iter().all(|case| matches!(case, WrittenCase::Runs(_))), "{:?}", file.cases);
        file.text
    }
}

/// Requires each passage to be there, whatever the indentation.
#[track_caller]
pub fn assert_has(text: &str, passages: &[&str]) {
    let unindented = |text: &str| text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    let missing: Vec<_> =
        passages.iter().filter(|passage| !unindented(text).contains(&unindented(passage))).collect();
    assert!(missing.is_empty(), "missing: {missing:#?}");
}
