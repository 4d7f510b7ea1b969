//! Whether each rule has a subject, where no one process loads all the files.

use std::sync::{Mutex, PoisonError};

use pathcomb_model::{Program, Subjects};
use pathcomb_rules::Rules;

use crate::failure::{Failure, Status};

#[derive(Default)]
pub struct Census(Mutex<Subjects>);

impl Census {
    pub fn count(&self, program: &Program) {
        self.add(Subjects {
            files: 1,
            found: program.subjects.iter().map(|subject| subject.rule).collect(),
            possible: program.possible_subjects.iter().cloned().collect(),
        });
    }

    pub fn add(&self, more: Subjects) {
        let mut subjects = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        subjects.files += more.files;
        subjects.found.extend(more.found);
        subjects.possible.extend(more.possible);
    }

    pub fn subjects(&self) -> Subjects {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Reports the rules that have watched nothing. If one of the `files` was not loaded, that may have the subject.
pub fn report_unknown(rules: &Rules, subjects: &Subjects, files: usize) -> Status {
    let possible: Vec<String> = subjects.possible.iter().cloned().collect();
    (0..rules.all().len())
        .filter(|&rule| subjects.files == files && !subjects.found.contains(&(rule as u32)))
        .map(|rule| Failure::Setup(rules.unknown_subject(rule, &possible).to_string()).report())
        .fold(Status::Done, Status::worse)
}
