//! From the arguments of `diff` to pairs of files.

mod export;
mod sides;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use pathcomb_diff::{Pair, Remarks};
use pathcomb_model::{FrontEndError, RunResult};

use self::sides::{Counterparts, Sides};
use crate::changes::Changes;
use crate::failure::{Failure, Status};
use crate::languages::{Preparation, Unit};
use crate::paths::real;
use crate::units;

const FEW_FILES: usize = 8;

/// What a comparison keeps from its start to its end.
#[derive(Default)]
pub struct Comparison {
    sides: Sides,
    remarks: Arc<Mutex<Remarks>>,
    /// Whole files that only one version has, and which.
    lone_files: Vec<(String, &'static str)>,
    edited: BTreeSet<PathBuf>,
    favour: u64,
    /// Whole files that no edit reaches.
    skipped: Vec<String>,
}

impl Comparison {
    /// One unit for each file that both versions have and that may behave differently, the edited ones first.
    pub fn resolve(
        &mut self,
        targets: &[String],
        preparation: &Preparation<'_>,
    ) -> Result<(Vec<Unit>, Status), Failure> {
        let (pairs, status) = self.pairs(targets, preparation)?;
        let (edited, same): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(_, is_edited)| *is_edited);
        let mut units: Vec<Unit> = edited.into_iter().map(|(unit, _)| unit).collect();
        self.edited = units.iter().map(|unit| unit.file.clone()).collect();
        let (near, far) = self.by_nearness(same.into_iter().map(|(unit, _)| unit).collect());
        units.extend(near);
        if self.sides.exports.is_empty() {
            // A folder may rely on an edited file outside it.
            units.extend(far);
        } else {
            self.skipped = far.iter().map(Unit::name).collect();
        }
        // An edited file gets three times as much as all the others.
        self.favour = 3 * (units.len() - self.edited.len()).max(1) as u64;
        Ok((units, status))
    }

    /// Of files that were not edited, those whose text leads to an edit, and the others. A few are simply loaded.
    fn by_nearness(&self, same: Vec<Unit>) -> (Vec<Unit>, Vec<Unit>) {
        let (old, new) = match (&self.sides.exports[..], &self.sides.places[..]) {
            _ if same.len() <= FEW_FILES => return (same, Vec::new()),
            ([old], _) => (&old.root, &self.sides.root),
            ([old, new], _) => (&old.root, &new.root),
            (_, [place]) if place.old.is_dir() => (&place.old, &place.new),
            _ => return (same, Vec::new()),
        };
        let mut changes = Changes::between(old, new);
        changes.spread(same.iter().map(|unit| &*unit.file));
        same.into_iter().partition(|unit| changes.touches_file(&unit.file))
    }

    /// How many times its usual share of the time a file gets.
    pub fn favour(&self, unit: &Unit) -> u64 {
        if self.edited.contains(&unit.file) { self.favour } else { 1 }
    }

    /// One unit for each file that both versions have, and whether that file itself was edited.
    pub fn pairs(
        &mut self,
        targets: &[String],
        preparation: &Preparation<'_>,
    ) -> Result<(Vec<(Unit, bool)>, Status), Failure> {
        self.sides = Sides::of(targets)?;
        if preparation.writes_tests && self.sides.exports.len() > 1 {
            return Err(Failure::Setup(
                "tests are written for the work tree; name one revision, or leave out --out".to_owned(),
            ));
        }
        let (mut pairs, mut status) = (Vec::new(), Status::Done);
        for place in &self.sides.places {
            if !place.old.exists() || !place.new.exists() {
                let fate = if place.new.exists() { "was added" } else { "was removed" };
                self.lone_files.push((place.new.display().to_string(), fate));
                continue;
            }
            let mut side = |path: &Path| {
                let selection = place.selection.iter().map(|name| format!("::{name}"));
                let target: String = [path.display().to_string()].into_iter().chain(selection).collect();
                units::resolve(&[target], preparation).map(|(units, prepared)| {
                    status = status.worse(prepared);
                    units
                })
            };
            let (news, mut olds) =
                (side(&place.new)?, side(&place.old).map_err(|failure| self.of_old(failure))?);
            for new in news {
                let Some(index) = olds.iter().position(|old| are_counterparts(place, old, &new)) else {
                    self.lone_files.push((new.name(), "was added"));
                    continue;
                };
                let old = olds.remove(index);
                if old.language.name() != new.language.name() {
                    return Err(Failure::Setup(format!(
                        "{} and {} are not of one language",
                        old.name(),
                        new.name()
                    )));
                }
                let is_same = std::fs::read(&old.file)
                    .ok()
                    .is_some_and(|text| Some(text) == std::fs::read(&new.file).ok());
                pairs.push((self.pair(old, new, preparation.writes_tests), !is_same));
            }
            self.lone_files.extend(olds.iter().map(|old| (old.name(), "was removed")));
        }
        Ok((pairs, status))
    }

    fn of_old(&self, failure: Failure) -> Failure {
        match failure {
            Failure::Setup(cause) => Failure::Setup(format!("in the old version: {}", self.shown(&cause))),
            other => other,
        }
    }

    fn pair(&self, old: Unit, new: Unit, writes_tests: bool) -> Unit {
        let (remarks, comment, renames) = (self.remarks.clone(), new.language.comment(), self.renames());
        let (load_old, load_new) = (old.load, new.load);
        let load = move |deadline| {
            let new = load_new(deadline)?;
            let old = load_old(deadline).map_err(|error| match error {
                FrontEndError::Setup(cause) => {
                    FrontEndError::Setup(format!("in the old version: {}", renamed(&cause, &renames)))
                }
                other => other,
            })?;
            Ok(Box::new(Pair::new(old, new, comment, remarks.clone())) as _)
        };
        // The selection is part of the test file's name, which must not be that of the file's own suite.
        let marked = new.selection.iter().map(|name| format!("{name}.")).chain(["diff".to_owned()]).collect();
        let selection = if writes_tests { Some(marked) } else { new.selection };
        Unit { load: Box::new(load), is_implied: true, selection, ..new }
    }

    /// The folders of the revisions, and the way from here to the work tree that each stands for.
    fn renames(&self) -> Vec<(String, String)> {
        let here = real(Path::new("."));
        let rename = |export: &export::Export| {
            let (inner, start) = match here.strip_prefix(&self.sides.root) {
                Ok(inner) => (inner, "../".repeat(inner.components().count())),
                Err(_) => (Path::new(""), format!("{}/", self.sides.root.display())),
            };
            let folder = |path: PathBuf| format!("{}/", path.components().collect::<PathBuf>().display());
            let below = inner.components().next().map(|_| (folder(export.root.join(inner)), String::new()));
            below.into_iter().chain([(folder(export.root.clone()), start)])
        };
        self.sides.exports.iter().flat_map(rename).collect()
    }

    /// A text with the user's names for files that lie in a revision's folder.
    pub fn shown(&self, text: &str) -> String {
        renamed(text, &self.renames())
    }

    /// Adds what was skipped, and what a replay needs.
    pub fn conclude(&self, result: &mut RunResult) {
        let remarks = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        remarks.amend(&mut result.targets);
        let unchanged = remarks.unchanged.iter().map(|(file, name)| self.shown(&format!("{file}::{name}")));
        let unchanged = unchanged.chain(self.skipped.iter().map(|file| self.shown(file)));
        result.unchanged = unchanged.collect::<BTreeSet<_>>().into_iter().collect();
        let lone = self.lone_files.iter().map(|(file, fate)| format!("{file} {fate}"));
        let odd = remarks.incomparable.iter().map(|(file, name, fate)| format!("{file}::{name} {fate}"));
        result.incomparable =
            lone.chain(odd).map(|line| self.shown(&line)).collect::<BTreeSet<_>>().into_iter().collect();

        let mut files: Vec<&mut String> = Vec::new();
        files.extend(result.targets.iter_mut().map(|target| &mut target.file));
        files.extend(result.files.iter_mut().map(|file| &mut file.file));
        files.extend(result.incidents.iter_mut().map(|incident| &mut incident.file));
        for finding in &mut result.findings {
            finding
                .details
                .difference
                .iter_mut()
                .for_each(|it| it.versions.clone_from(&self.sides.arguments));
            files.extend(finding.details.path.iter_mut().map(|waypoint| &mut waypoint.file));
            files.push(&mut finding.file);
        }
        let renames = self.renames();
        files.into_iter().for_each(|file| *file = renamed(file, &renames));
    }
}

fn renamed(text: &str, renames: &[(String, String)]) -> String {
    renames.iter().fold(text.to_owned(), |text, (folder, name)| text.replace(folder, name))
}

fn are_counterparts(place: &Counterparts, old: &Unit, new: &Unit) -> bool {
    let (old_file, new_file) = (real(&old.file), real(&new.file));
    let (old_place, new_place) = (real(&place.old), real(&place.new));
    // The files of a compilation database lie beside or above it.
    let inner = |file: &Path, place: &Path| {
        place
            .ancestors()
            .enumerate()
            .find_map(|(up, start)| Some((up, file.strip_prefix(start).ok()?.to_owned())))
    };
    old.selection == new.selection && inner(&old_file, &old_place) == inner(&new_file, &new_place)
}
