//! Python.

use std::path::{Path, PathBuf};

use pathcomb_model::{Finding, Replayed};
use pathcomb_python::locate::{self, Module};
use pathcomb_python::replay::replay_finding;
use pathcomb_python::{Environment, Interpreter, Options, PythonFrontEnd, TypeHint};
use pathcomb_sandbox::bundled;

use super::{Comment, Examination, Language, Loader, Preparation, Target, Unit};
use crate::arguments::{Build, Toolchain};
use crate::failure::Failure;

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "Python"
    }

    fn file_kinds(&self) -> &'static str {
        "a Python source file (.py)"
    }

    fn recognises_file(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "py")
    }

    fn recognises_name(&self, name: &str, _: &Build) -> bool {
        name.split('.').all(locate::is_identifier)
    }

    fn holds_sources(&self, folder: &Path) -> bool {
        // `units` reports a folder that cannot be read.
        locate::files_in(folder).map_or(true, |files| !files.is_empty())
    }

    fn is_compiled(&self) -> bool {
        false
    }

    fn units(&self, targets: &[Target], preparation: &Preparation<'_>) -> Result<Vec<Unit>, Failure> {
        let near = targets.iter().map(|target| &*target.place).find(|path| path.exists());
        let environment = environment(&preparation.build.toolchain, near.unwrap_or(Path::new(".")))?;
        let type_hints = (preparation.type_hints.iter().cloned())
            .map(|super::TypeHint { function, parameter, ty }| TypeHint { function, parameter, ty })
            .collect();
        let options = Options {
            compares: preparation.compares,
            writes_tests: preparation.writes_tests,
            rules: preparation.rules.clone(),
            type_hints,
        };
        let mut units: Vec<Unit> = Vec::new();
        for target in targets {
            let (files, is_implied) = files(target, &environment)?;
            for file in files {
                let is_listed = units.iter().any(|unit| {
                    unit.file.file_name() == file.file_name()
                        && unit.selection == target.selection
                        && unit.file.canonicalize().ok() == file.canonicalize().ok()
                });
                if !is_listed {
                    let selection = target.selection.clone();
                    let load = loader(environment.clone(), file.clone(), selection.clone(), options.clone());
                    units.push(Unit {
                        language: &Python,
                        file,
                        selection,
                        is_implied,
                        test_folder: None,
                        load,
                    });
                }
            }
        }
        Ok(units)
    }

    fn replay(&self, finding: &Finding, toolchain: &Toolchain) -> Result<Replayed, Failure> {
        let here = Path::new(".");
        Ok(replay_finding(&environment(toolchain, &here.join(&finding.file))?, finding, here)?)
    }

    fn examine(&self, toolchain: &Toolchain) -> Examination {
        let python = Interpreter::find(toolchain.python.as_deref(), Path::new("."));
        let pytest = python.iter().map(|python| {
            let advice = format!(
                "it is needed only to run the tests: {} -m pip install pytest",
                python.path.display()
            );
            ("pytest", if python.has_pytest { Ok("installed".to_owned()) } else { Err(advice) })
        });
        let extras = pytest.collect();
        let python = python.map(|python| format!("CPython {} at {}", python.version, python.path.display()));
        let extension = bundled::python_runtime().map(|path| path.display().to_string());
        let needs = vec![
            ("python", python.map_err(|error| error.to_string())),
            ("extension", extension.map_err(|error| error.to_string())),
        ];
        Examination { is_chosen: toolchain.python.is_some(), needs, extras }
    }

    fn comment(&self) -> Comment {
        ("# ", "")
    }
}

/// The sandboxed Python for code at or near a path.
fn environment(toolchain: &Toolchain, near: &Path) -> Result<Environment, Failure> {
    let sandbox = toolchain.sandbox()?;
    Ok(Environment::new(Interpreter::find(toolchain.python.as_deref(), near)?, sandbox)?)
}

/// The target's files, and whether they were found in a folder.
fn files(target: &Target, environment: &Environment) -> Result<(Vec<PathBuf>, bool), Failure> {
    let mut path = target.place.clone();
    if !path.exists() {
        let found = environment.find_module(&path.to_string_lossy())?;
        let here = std::env::current_dir().unwrap_or_default();
        path = found.strip_prefix(here).unwrap_or(&found).to_owned();
    }
    if !path.is_dir() {
        return Ok((vec![path], false));
    }
    target.refuse_selection_in_folder()?;
    let files = locate::files_in(&path)?;
    if files.is_empty() {
        return Err(Failure::Setup(format!("{} holds no Python file to explore", target.place.display())));
    }
    Ok((files, true))
}

fn loader(environment: Environment, file: PathBuf, selection: Option<String>, options: Options) -> Loader {
    Box::new(move |deadline| {
        let module = Module::of_file(&file)?;
        Ok(Box::new(PythonFrontEnd::load(
            environment.clone(),
            module,
            selection.as_deref(),
            options.clone(),
            deadline,
        )?))
    })
}
