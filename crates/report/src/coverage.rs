//! The coverage of each file, where several searches may have had a part in it.

use std::collections::BTreeMap;

use pathcomb_model::{DecisionCoverage, FileCoverage, FileResult, MissReason, RunResult};

/// One source file.
pub(crate) struct Covered<'a> {
    pub file: &'a str,
    /// The searches that ran.
    pub parts: Vec<&'a FileResult>,
    /// Its `tests` are empty: they are in the parts, each with its file.
    pub coverage: FileCoverage,
}

/// The files that were explored, in the order of the result.
pub(crate) fn by_file(result: &RunResult) -> Vec<Covered<'_>> {
    let mut files: Vec<Covered<'_>> = Vec::new();
    let mut indices: BTreeMap<&str, usize> = BTreeMap::new();
    for part in result.files.iter().filter(|part| part.error.is_none()) {
        let index = *indices.entry(&part.file).or_insert(files.len());
        if let Some(known) = files.get_mut(index) {
            join(&mut known.coverage, &part.coverage);
            known.parts.push(part);
        } else {
            let coverage = FileCoverage { tests: Vec::new(), ..part.coverage.clone() };
            files.push(Covered { file: &part.file, parts: vec![part], coverage });
        }
    }
    files
}

fn join(whole: &mut FileCoverage, part: &FileCoverage) {
    whole.covered_lines.extend(&part.covered_lines);
    whole.covered_lines.sort_unstable();
    whole.covered_lines.dedup();

    whole.missed_lines.extend(part.missed_lines.iter().cloned());
    whole.missed_lines.retain(|missed| whole.covered_lines.binary_search(&missed.line).is_err());
    // A line that one search proved out of its reach may be within another's.
    whole.missed_lines.sort_by_key(|missed| {
        (missed.line, missed.reason == MissReason::NotTargeted, missed.reason == MissReason::Infeasible)
    });
    whole.missed_lines.dedup_by_key(|missed| missed.line);

    let place = |all: &[DecisionCoverage], index: usize| {
        (all[index].line, all[..index].iter().rev().take_while(|it| it.line == all[index].line).count())
    };
    let mut decisions: BTreeMap<(u32, usize), DecisionCoverage> = BTreeMap::new();
    for all in [&whole.decisions, &part.decisions] {
        for (index, decision) in all.iter().enumerate() {
            let known = decisions.entry(place(all, index)).or_insert(*decision);
            known.when_true |= decision.when_true;
            known.when_false |= decision.when_false;
        }
    }
    whole.decisions = decisions.into_values().collect();
    whole.branches = 2 * whole.decisions.len();
    whole.covered_branches =
        whole.decisions.iter().map(|it| usize::from(it.when_true) + usize::from(it.when_false)).sum();

    whole.functions.extend(part.functions.iter().cloned());
    whole.functions.sort_by(|a, b| (a.line, &a.name, !a.entered).cmp(&(b.line, &b.name, !b.entered)));
    whole.functions.dedup_by(|a, b| (a.line, &a.name) == (b.line, &b.name));
}
