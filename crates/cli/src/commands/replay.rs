//! `replay`.

use std::num::NonZeroUsize;
use std::path::Path;

use pathcomb_model::{Finding, Replayed};
use pathcomb_report::{json, printable, terminal};

use super::rerun::Rerun;
use crate::arguments::Toolchain;
use crate::failure::{Failure, Status, show};
use crate::files::{MOST_BYTES_OF_A_REPORT, read_bytes};
use crate::languages::LANGUAGES;

pub fn replay(
    path: &Path,
    number: Option<NonZeroUsize>,
    mut toolchain: Toolchain,
) -> Result<Status, Failure> {
    let unreadable = |cause: String| Failure::Setup(format!("cannot read {}: {cause}", path.display()));
    let bytes = read_bytes(path, MOST_BYTES_OF_A_REPORT).map_err(|error| unreadable(error.to_string()))?;
    let result = json::read(&bytes).map_err(unreadable)?;
    let count = result.findings.len();
    if let Some(number) = number.filter(|number| number.get() > count) {
        return Err(Failure::Setup(format!("{} has no finding {number}: it holds {count}", path.display())));
    }
    let Some(first) = result.findings.first() else {
        show("The result holds no finding.\n");
        return Ok(Status::Done);
    };
    // A result from another checkout, such as CI's, is replayed on the code here.
    let there = Path::new(&result.directory);
    if !Path::new(&first.file).exists() && there.is_dir() {
        toolchain.anchor();
        std::env::set_current_dir(there)
            .map_err(|error| Failure::Setup(format!("cannot work in {}: {error}", there.display())))?;
    }
    let (mut status, mut rerun) = (Status::Done, None);
    for (finding, index) in result
        .findings
        .iter()
        .zip(1..)
        .filter(|(_, index)| number.is_none_or(|number| number.get() == *index))
    {
        show(&terminal::finding(index, finding));
        let replayed = match (&finding.details.case, &mut rerun) {
            (None, _) => run(finding, &toolchain),
            (Some(case), None) => rerun.insert(Rerun::prepare(&result, &toolchain)?).replay(finding, case),
            (Some(case), Some(rerun)) => rerun.replay(finding, case),
        };
        match replayed {
            Ok(replayed) => {
                let verdict = if replayed.reproduced { "reproduced" } else { "not reproduced" };
                show(&format!("\n   {verdict}: {}\n\n", printable(&replayed.observed)));
                status = status.worse(if replayed.reproduced { Status::Findings } else { Status::Done });
            }
            Err(failure) => status = status.worse(failure.report()),
        }
    }
    Ok(rerun.map_or(status, |rerun| status.worse(rerun.status)))
}

fn run(finding: &Finding, toolchain: &Toolchain) -> Result<Replayed, Failure> {
    let name = &finding.reproducer.language;
    let language = LANGUAGES.into_iter().find(|language| language.name().eq_ignore_ascii_case(name));
    let unknown = || {
        let (file, line) = (&finding.file, finding.line);
        Failure::Setup(format!("the finding at {file}:{line} has no code to run in a language that we know"))
    };
    language.ok_or_else(unknown)?.replay(finding, toolchain)
}
