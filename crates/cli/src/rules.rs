//! Reads the rule files, and sees to it that every name in them means something.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pathcomb_model::{FrontEndError, Program, RuleFile, RunResult};
use pathcomb_report::printable;
use pathcomb_rules::Rules;

use crate::failure::{Failure, Status, note};
use crate::languages::Unit;

/// Past what the parser takes, so that it is the parser that refuses.
const MOST_BYTES: u64 = 2 << 20;

pub fn load(files: &[PathBuf]) -> Result<Arc<Rules>, Failure> {
    let mut rules = Rules::default();
    for (index, file) in files.iter().enumerate() {
        if !files[..index].iter().any(|earlier| earlier.canonicalize().ok() == file.canonicalize().ok()) {
            let added = rules.add(&file.display().to_string(), &read(file)?);
            added.map_err(|error| Failure::Setup(error.to_string()))?;
        }
    }
    rules.warnings().iter().for_each(|warning| note(&printable(&format!("pathcomb: {warning}"))));
    Ok(Arc::new(rules))
}

fn read(file: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|opened| opened.take(MOST_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| Failure::Setup(format!("cannot read {}: {error}", file.display())))?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let (line, column) =
            (valid.split('\n').count(), valid.rsplit('\n').next().unwrap_or("").chars().count() + 1);
        Failure::Setup(format!("{}:{line}:{column}: a rule file must be saved as UTF-8", file.display()))
    })
}

/// Which subjects the files have. A subject need be in only one of them.
pub struct Audit {
    rules: Arc<Rules>,
    tally: Mutex<Tally>,
}

struct Tally {
    is_found: Vec<bool>,
    possible: Vec<String>,
    /// How many files have yet to be loaded.
    waiting: usize,
}

impl Audit {
    /// Makes each unit check the rules as it is loaded.
    pub fn attend(rules: &Arc<Rules>, units: &mut [Unit]) -> Arc<Audit> {
        let tally =
            Tally { is_found: vec![false; rules.all().len()], possible: Vec::new(), waiting: units.len() };
        let audit = Arc::new(Audit { rules: rules.clone(), tally: Mutex::new(tally) });
        let is_alone = units.len() == 1;
        for unit in units.iter_mut().filter(|_| !rules.is_empty()) {
            let unloaded = Box::new(|_| Err(FrontEndError::Internal("a file lost its loader".to_owned())));
            let (load, audit) = (std::mem::replace(&mut unit.load, unloaded), audit.clone());
            let is_audited = AtomicBool::new(false);
            unit.load = Box::new(move |deadline| {
                let front_end = load(deadline)?;
                // A helper loads the file again.
                if is_audited.swap(true, Ordering::Relaxed) {
                    return Ok(front_end);
                }
                audit.examine(front_end.program())?;
                // With nothing else to wait for, the user is spared the search.
                match is_alone.then(|| audit.take_unknown()).filter(|errors| !errors.is_empty()) {
                    Some(errors) => Err(FrontEndError::Setup(errors.join("\n"))),
                    None => Ok(front_end),
                }
            });
        }
        audit
    }

    /// For a command that looks at only a part of the project that the rules are for.
    pub fn excuse_absent_subjects(&self) {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner).is_found.fill(true);
    }

    fn examine(&self, program: &Program) -> Result<(), FrontEndError> {
        let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        tally.waiting = tally.waiting.saturating_sub(1);
        tally.possible.extend_from_slice(&program.possible_subjects);
        program.subjects.iter().for_each(|subject| tally.is_found[subject.rule as usize] = true);
        let checked = program.subjects.iter().try_for_each(|subject| self.rules.check(subject));
        checked.map_err(|error| FrontEndError::Setup(error.to_string()))
    }

    /// The errors for the subjects that no file has, once all are loaded. Each is given once.
    fn take_unknown(&self) -> Vec<String> {
        let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        let unknown = (0..tally.is_found.len()).filter(|&rule| !tally.is_found[rule] && tally.waiting == 0);
        let errors: Vec<_> =
            unknown.map(|rule| self.rules.unknown_subject(rule, &tally.possible).to_string()).collect();
        if !errors.is_empty() {
            tally.is_found.fill(true);
        }
        errors
    }

    /// Keeps the rules for a replay, and reports those that have watched nothing.
    pub fn conclude(&self, result: &mut RunResult) -> Status {
        let file = |(file, text): (&str, &str)| RuleFile { file: file.to_owned(), text: text.to_owned() };
        result.rules = self.rules.files().map(file).collect();
        let errors = self.take_unknown().into_iter().map(|error| Failure::Setup(error).report());
        errors.fold(Status::Done, Status::worse)
    }
}
