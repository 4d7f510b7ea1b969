//! Where the two versions that the arguments of `diff` name lie.

use std::path::{Path, PathBuf};

use super::export::{Export, Repository};
use crate::failure::Failure;
use crate::languages::Target;
use crate::paths::real;

const USAGE: &str =
    "give two files or folders, or a git revision and a target, as in `pathcomb diff HEAD~1 src`";

/// A file or folder in both versions.
pub struct Counterparts {
    pub old: PathBuf,
    pub new: PathBuf,
    /// The name after `::`.
    pub selection: Option<String>,
}

#[derive(Default)]
pub struct Sides {
    pub places: Vec<Counterparts>,
    /// The same versions for another command.
    pub arguments: Vec<String>,
    /// The old revision, and then the new one unless that is the work tree.
    pub exports: Vec<Export>,
    /// The work tree.
    pub root: PathBuf,
}

impl Sides {
    pub fn of(arguments: &[String]) -> Result<Sides, Failure> {
        let parts: Vec<(PathBuf, Option<String>)> = arguments.iter().map(|text| split(text)).collect();
        match &parts[..] {
            [(old, former), (new, latter)] if old.exists() && !is_revision_too(arguments) => {
                if !new.exists() {
                    return Err(Failure::Setup(format!("{}: no such file or folder", new.display())));
                } else if old.is_dir() != new.is_dir() {
                    return Err(Failure::Setup(format!(
                        "one version is a file and the other a folder; {USAGE}"
                    )));
                } else if former.is_some() && latter.is_some() && former != latter {
                    return Err(Failure::Setup(
                        "a function is compared with the one of the same name".to_owned(),
                    ));
                }
                let selection = former.clone().or(latter.clone());
                let places = vec![Counterparts { old: old.clone(), new: new.clone(), selection }];
                Ok(Sides { places, arguments: arguments.to_vec(), ..Sides::default() })
            }
            _ => Sides::of_revisions(arguments, &parts),
        }
    }

    fn of_revisions(arguments: &[String], parts: &[(PathBuf, Option<String>)]) -> Result<Sides, Failure> {
        let Some(first) = arguments.first() else { return Err(Failure::Setup(USAGE.to_owned())) };
        let unknown = |detail: &str| {
            Failure::Setup(match parts[0].0.exists() {
                true => USAGE.to_owned(),
                false => format!("{first} is neither a file, a folder nor a git revision{detail}"),
            })
        };
        let near = parts[1..].iter().map(|(place, _)| &**place).find(|place| place.exists());
        let repository = Repository::around(near.unwrap_or(Path::new(".")))
            .map_err(|cause| unknown(&format!(" ({cause})")))?;
        let range = first.split_once("..").filter(|(_, new)| !new.starts_with('.'));
        let (commits, targets) = match (range, arguments.get(1).filter(|_| !parts[1].0.exists())) {
            (Some((old, new)), _) => (vec![repository.commit(old), repository.commit(new)], 1),
            (_, Some(second)) if repository.commit(second).is_some() => {
                (vec![repository.commit(first), repository.commit(second)], 2)
            }
            _ => (vec![repository.commit(first)], 1),
        };
        let commits: Vec<String> = commits.into_iter().collect::<Option<_>>().ok_or_else(|| unknown(""))?;
        let arguments = [&commits[..], &arguments[targets..]].concat();
        let exports: Vec<Export> =
            commits.iter().map(|commit| repository.export(commit)).collect::<Result<_, _>>()?;
        let here = [(PathBuf::from("."), None)];
        let counterparts = |(place, selection): &(PathBuf, Option<String>)| {
            let inner = real(place).strip_prefix(&repository.root).map(Path::to_owned).map_err(|_| {
                Failure::Setup(format!(
                    "{} is outside the repository {}",
                    place.display(),
                    repository.root.display()
                ))
            })?;
            let new = exports.get(1).map_or_else(|| place.clone(), |export| export.root.join(&inner));
            let old = exports[0].root.join(&inner);
            if !new.exists() && !old.exists() {
                return Err(Failure::Setup(format!(
                    "{}: neither version has this file or folder",
                    place.display()
                )));
            }
            Ok(Counterparts { old, new, selection: selection.clone() })
        };
        let places = if parts.len() > targets { &parts[targets..] } else { &here };
        let places = places.iter().map(counterparts).collect::<Result<_, _>>()?;
        Ok(Sides { places, arguments, exports, root: repository.root })
    }
}

/// A branch may share its name with a folder, as `main` does. It is meant if the other argument is a file.
fn is_revision_too(arguments: &[String]) -> bool {
    Path::new(&arguments[0]).is_dir()
        && split(&arguments[1]).0.is_file()
        && Repository::around(Path::new("."))
            .is_ok_and(|repository| repository.commit(&arguments[0]).is_some())
}

fn split(text: &str) -> (PathBuf, Option<String>) {
    let Target { place, selection } = Target::parse(text);
    (place, selection)
}
