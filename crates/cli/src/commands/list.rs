//! `list`.

use pathcomb_report::terminal;
use pathcomb_sandbox::interrupt;

use crate::arguments::Build;
use crate::failure::{Failure, Status, show};
use crate::languages::Preparation;
use crate::{schedule, units};

pub fn list(targets: &[String], build: &Build) -> Result<Status, Failure> {
    let preparation = Preparation {
        build,
        jobs: schedule::cores(),
        deadline: None,
        writes_tests: false,
        only_lists: true,
        rules: Default::default(),
        compares: false,
        type_hints: &[],
    };
    let (units, mut status) = units::resolve(targets, &preparation)?;
    let mut count = 0;
    for unit in units.iter().take_while(|_| !interrupt::requested()) {
        match (unit.load)(None) {
            Ok(front_end) => {
                count += front_end.program().targets.len();
                show(&terminal::list(front_end.program()));
            }
            Err(error) => status = status.worse(Failure::from(error).report()),
        }
    }
    if count == 0 && status == Status::Done {
        return Err(Failure::Setup("there is no function or method to explore".to_owned()));
    }
    Ok(status)
}
