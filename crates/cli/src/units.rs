//! From the targets on the command line to the source files to explore.

use std::path::{Path, PathBuf};

use pathcomb_report::printable;

use crate::arguments::Build;
use crate::failure::{Failure, Status, note};
use crate::languages::{LANGUAGES, Language, Preparation, Target, Unit};
use crate::paths::folder_of;

/// The files of the targets, each once, language by language. A language that cannot start is reported and costs
/// the others nothing but the status.
pub fn resolve(targets: &[String], preparation: &Preparation<'_>) -> Result<(Vec<Unit>, Status), Failure> {
    let mut shares: Vec<(&dyn Language, Vec<Target>)> = Vec::new();
    for target in targets.iter().map(|text| Target::parse(text)) {
        for language in target.languages(preparation.build)? {
            match shares.iter_mut().find(|(known, _)| known.name() == language.name()) {
                Some((_, share)) => share.push(target.clone()),
                None => shares.push((language, vec![target.clone()])),
            }
        }
    }
    if !preparation.build.passed.is_empty() && !shares.iter().any(|(language, _)| language.is_compiled()) {
        note("pathcomb: the arguments after `--` are for a compiler, and no target needs one");
    }
    let (mut units, mut failures) = (Vec::new(), Vec::new());
    for (language, share) in shares {
        let build = &preparation.build.for_language(language.name());
        match language.units(&share, &Preparation { build, rules: preparation.rules.clone(), ..*preparation })
        {
            Ok(found) => units.extend(found),
            Err(failure) => failures.push(failure),
        }
    }
    let fatal = failures.pop_if(|_| units.is_empty());
    let status = failures.iter().map(Failure::report).fold(Status::Done, Status::worse);
    fatal.map_or(Ok((units, status)), Err)
}

impl Target {
    pub fn parse(text: &str) -> Target {
        match text.rsplit_once("::") {
            Some((place, name)) if !Path::new(text).exists() => {
                Target { place: place.into(), selection: Some(name.to_owned()) }
            }
            _ => Target { place: text.into(), selection: None },
        }
    }

    /// Only a folder may have several.
    fn languages(&self, build: &Build) -> Result<Vec<&'static dyn Language>, Failure> {
        let (path, place) = (&self.place, printable(&self.place.to_string_lossy()));
        let mut all = LANGUAGES.into_iter();
        if path.is_dir() {
            self.refuse_selection_in_folder()?;
            let found: Vec<_> = all.filter(|language| language.holds_sources(path)).collect();
            let names = LANGUAGES.map(Language::name).join(" or ");
            let problem = || Failure::Setup(format!("{place} holds no {names} file to explore"));
            return (!found.is_empty()).then_some(found).ok_or_else(problem);
        }
        if path.exists() && !path.is_file() {
            return Err(Failure::Setup(format!("{place} is a pipe or a device; save the code in a file")));
        }
        let found = match (path.exists(), all.clone().find(|language| language.recognises_file(path))) {
            (true, None) => {
                let kinds = LANGUAGES.map(Language::file_kinds).join(", and not ");
                return Err(Failure::Setup(format!("{place} is not {kinds}")));
            }
            (true, language) => language,
            (false, Some(_)) => None,
            (false, None) => all.find(|language| language.recognises_name(&place, build)),
        };
        found
            .map(|language| vec![language])
            .ok_or_else(|| Failure::Setup(format!("{place}: no such file or folder{}", nearest(path))))
    }

    pub fn refuse_selection_in_folder(&self) -> Result<(), Failure> {
        self.selection.as_ref().map_or(Ok(()), |name| {
            let place = self.place.display();
            Err(Failure::Setup(format!("{place} is a folder: name the file that defines `{name}`")))
        })
    }
}

/// Suggests a path that exists, and differs in the first part that does not.
fn nearest(path: &Path) -> String {
    let Some(wrong) = path.ancestors().find(|start| folder_of(start).is_dir()) else { return String::new() };
    let rest = path.strip_prefix(wrong).unwrap_or(path);
    let entries = folder_of(wrong).read_dir().into_iter().flatten().flatten();
    let candidates = entries
        .map(|entry| wrong.with_file_name(entry.file_name()).components().chain(rest.components()).collect());
    let likeness = |other: &Path| {
        let part = |path: &Path| {
            path.iter()
                .nth(wrong.iter().count().saturating_sub(1))
                .map(|it| Path::new(it).with_extension("").display().to_string())
        };
        strsim::normalized_damerau_levenshtein(
            &part(path).unwrap_or_default(),
            &part(other).unwrap_or_default(),
        )
    };
    let alike = candidates
        .filter(|it: &PathBuf| it.exists() && it.extension() == path.extension() && likeness(it) >= 0.5);
    let meant = alike.max_by(|a, b| likeness(a).total_cmp(&likeness(b)).then(b.cmp(a)));
    meant.map(|it| printable(&format!("; did you mean {}?", it.display()))).unwrap_or_default()
}
