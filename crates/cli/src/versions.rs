//! From the arguments of `diff` to pairs of files.

use pathcomb_model::RunResult;

use crate::failure::{Failure, Status};
use crate::languages::{Preparation, Unit};

/// What a comparison keeps from its start to its end.
#[derive(Default)]
pub struct Comparison;

impl Comparison {
    pub fn resolve(
        &mut self,
        targets: &[String],
        preparation: &Preparation<'_>,
    ) -> Result<(Vec<Unit>, Status), Failure> {
        resolve(targets, preparation)
    }

    pub fn conclude(&self, _result: &mut RunResult) {}
}

pub fn resolve(_targets: &[String], _preparation: &Preparation<'_>) -> Result<(Vec<Unit>, Status), Failure> {
    Err(Failure::Setup("this build cannot compare versions".to_owned()))
}
