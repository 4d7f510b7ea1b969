//! From the arguments of `diff` to pairs of files.

use crate::failure::{Failure, Status};
use crate::languages::{Preparation, Unit};

pub fn resolve(_targets: &[String], _preparation: &Preparation<'_>) -> Result<(Vec<Unit>, Status), Failure> {
    Err(Failure::Setup("this build cannot compare versions".to_owned()))
}
