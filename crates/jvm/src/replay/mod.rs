//! Runs cases on JVMs without probes, to confirm findings and to write tests.

pub(crate) mod appearance;
mod breach;
mod compare;
mod compiler;
mod confirm;
pub(crate) mod observe;
pub(crate) mod protocol;
mod runner;
pub(crate) mod seen;
mod suite;
mod trial;
pub(crate) mod views;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_jvm_class::{ClassFile, ClassPath};
use pathcomb_model::FrontEndError;

use self::appearance::Appearance;
use self::compiler::Compiler;
pub use self::confirm::replay;
use crate::discover::Library;
use crate::{Environment, Setup};

/// Serves the classes of one source file.
pub struct Replayer {
    environment: Environment,
    library: Rc<Library>,
    pub appearance: Appearance,
    compiler: Option<Compiler>,
    test_folder: Option<PathBuf>,
}

impl std::fmt::Debug for Replayer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Replayer").field("class", &self.subject()).finish_non_exhaustive()
    }
}

impl Replayer {
    /// The top-level class comes first. No JVM starts until one is needed.
    pub fn new(setup: &Setup, class_path: Arc<ClassPath>, classes: &[Arc<ClassFile>]) -> Replayer {
        let environment = setup.environment.clone();
        let library =
            Rc::new(Library::new(class_path, setup.image.clone(), environment.jdk.release, classes));
        Replayer {
            environment,
            appearance: Appearance::new(library.clone()),
            library,
            compiler: None,
            test_folder: None,
        }
    }

    /// Lets javac load its own classes while the search runs, which takes it longer than compiling the tests.
    pub fn expect_tests(&mut self) -> Result<(), FrontEndError> {
        let mut compiler = Compiler::start(&self.environment, &self.library.class_path)?;
        compiler.warm_up();
        self.compiler = Some(compiler);
        Ok(())
    }

    pub fn expects_tests(&self) -> bool {
        self.compiler.is_some()
    }

    pub fn set_test_folder(&mut self, folder: &Path) {
        self.test_folder = Some(folder.to_owned());
    }

    fn subject(&self) -> &str {
        self.library.own.first().map_or("", |class| &class.name)
    }

    fn own_classes(&self) -> Vec<String> {
        self.library.own.iter().map(|class| class.name.to_string()).collect()
    }
}

/// The deadline, but no sooner than `least` from now: work that is cut short loses what the search has found.
pub(crate) fn at_least(deadline: Option<Instant>, least: Duration) -> Option<Instant> {
    deadline.map(|deadline| deadline.max(Instant::now() + least))
}

/// Empty if there is no such line.
fn source_line(file: &str, line: u32) -> String {
    let text = crate::project::source_text(file.as_ref()).unwrap_or_default();
    text.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default().to_owned()
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
