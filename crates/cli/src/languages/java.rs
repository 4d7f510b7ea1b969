//! Java.

use std::path::Path;
use std::sync::Once;

use pathcomb_jvm::project::{self, Planned, Request};
use pathcomb_jvm::{ArrayModel, Conventions, Environment, JavaFrontEnd, Jdk, Setup, TypeHint};
use pathcomb_model::{Finding, FrontEnd, Replayed};
use pathcomb_report::printable;

use super::{Comment, Examination, Language, Loader, Preparation, Target, Unit};
use crate::arguments::{ArrayModelName, Build, Toolchain};
use crate::failure::{Failure, note};

pub struct Java;

impl Language for Java {
    fn name(&self) -> &'static str {
        "Java"
    }

    fn file_kinds(&self) -> &'static str {
        "a Java file (.java, .class, .jar, pom.xml, build.gradle)"
    }

    fn recognises_file(&self, file: &Path) -> bool {
        project::is_target(file)
    }

    fn recognises_name(&self, name: &str, build: &Build) -> bool {
        let is_letter = |unit: char| unit.is_alphanumeric() || matches!(unit, '_' | '$');
        build.toolchain.classpath.is_some()
            && name.split('.').all(|part| !part.is_empty() && part.chars().all(is_letter))
    }

    fn holds_sources(&self, folder: &Path) -> bool {
        project::holds_sources(folder)
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn units(&self, targets: &[Target], preparation: &Preparation<'_>) -> Result<Vec<Unit>, Failure> {
        let build = preparation.build;
        let hint = |hint: &super::TypeHint| TypeHint {
            function: hint.function.clone(),
            parameter: hint.parameter.clone(),
            ty: hint.ty.clone(),
        };
        let mut setup = Setup {
            conventions: Conventions {
                invariants: build.invariants.clone(),
                initialisers: build.initialisers.clone(),
                type_hints: preparation.type_hints.iter().map(hint).collect(),
            },
            compile_flags: build.passed.clone(),
            rules: preparation.rules.clone(),
            compares: preparation.compares,
            ..setup(&build.toolchain)?
        };
        setup.environment.settings.arrays = match build.arrays {
            ArrayModelName::Auto => ArrayModel::Auto,
            ArrayModelName::Theory => ArrayModel::Theory,
            ArrayModelName::Cells => ArrayModel::Cells,
        };
        let request =
            |target: &Target| Request { place: target.place.clone(), selection: target.selection.clone() };
        let requests: Vec<Request> = targets.iter().map(request).collect();
        let unit = |planned: Planned| Unit {
            language: &Java,
            file: planned.file.clone().into(),
            selection: planned.selection.clone(),
            is_implied: planned.is_implied,
            test_folder: planned.test_folder.clone(),
            load: loader(setup.clone(), planned, preparation),
        };
        Ok(project::plan(&setup, &requests, &announce)?.into_iter().map(unit).collect())
    }

    fn replay(&self, finding: &Finding, toolchain: &Toolchain) -> Result<Replayed, Failure> {
        let setup = setup(toolchain)?;
        let classes = project::reopen(&setup, &finding.file, &finding.reproducer, &announce)?;
        Ok(pathcomb_jvm::replay(&setup.environment, &classes.path, finding)?)
    }

    fn examine(&self, toolchain: &Toolchain) -> Examination {
        let jdk = Jdk::find(toolchain.java.as_deref()).map_err(|error| error.to_string());
        let jdk = jdk.map(|jdk| format!("JDK {} at {}", jdk.version, jdk.home.display()));
        Examination { is_chosen: toolchain.java.is_some(), needs: vec![("java", jdk)], extras: Vec::new() }
    }

    fn comment(&self) -> Comment {
        ("// ", "")
    }

    /// Build tools run the classes whose names end in `Test`.
    fn test_stem(&self, stem: &str, selection: Option<&str>, attempt: usize) -> String {
        let (class, attempt) = match stem.strip_suffix("PathcombTest") {
            Some(class) => (class, attempt + usize::from(selection.is_none())),
            None => (stem.strip_suffix("Test").unwrap_or(stem), attempt),
        };
        let words = selection.into_iter().flat_map(|name| name.split(|unit: char| !unit.is_alphanumeric()));
        let words = words.filter(|word| class.rsplit('/').next() != Some(word));
        let part: String = words
            .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
            .collect();
        match attempt {
            1 => format!("{class}{part}Test"),
            2 => format!("{class}{part}PathcombTest"),
            _ => format!("{class}{part}Pathcomb{}Test", attempt - 1),
        }
    }

    /// The class is named after its file.
    fn renamed(&self, text: &str, old: &str, new: &str) -> String {
        let head = |name| pathcomb_jvm::ascii(&format!("class {name} {{\n"));
        text.replacen(&head(old), &head(new), 1)
    }
}

fn announce(text: &str) {
    note(&format!("pathcomb: {}", printable(text)));
}

fn setup(toolchain: &Toolchain) -> Result<Setup, Failure> {
    let environment = Environment::new(Jdk::find(toolchain.java.as_deref())?, toolchain.sandbox()?)?;
    let class_path = toolchain.classpath.as_deref().map(project::split_class_path);
    Ok(Setup { class_path, ..Setup::new(environment)? })
}

fn loader(setup: Setup, planned: Planned, preparation: &Preparation<'_>) -> Loader {
    let Preparation { only_lists, writes_tests, compares, .. } = *preparation;
    let announced = Once::new();
    Box::new(move |deadline| {
        let mut front_end = JavaFrontEnd::new(&setup, &planned)?;
        if !only_lists {
            announced.call_once(|| {
                for trouble in &front_end.discovery().troubles {
                    announce(&format!("parts of {} are left out, as {trouble}", planned.file));
                }
            });
            // Most files of two versions are the same, and need no JVM. The others start theirs with the first run.
            if !front_end.program().targets.is_empty() && !compares {
                if writes_tests {
                    front_end.expect_tests()?;
                }
                front_end.start(deadline)?;
            }
        }
        Ok(Box::new(front_end))
    })
}
