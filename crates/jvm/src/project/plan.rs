//! Lists the source files that the targets lead to, and has them compiled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathcomb_jvm_class::ClassFile;
use pathcomb_model::FrontEndError;

use super::build_tool::{Build, is_build_file};
use super::classes::Classes;
use super::source::Source;
use super::{Origin, Planned, Request, folder, javac, setup_error};
use crate::Setup;
use crate::discover::INPUT_CLASSES;

/// Sources come first, each once. `announce` is told before a build tool runs.
pub fn plan(
    setup: &Setup,
    requests: &[Request],
    announce: &dyn Fn(&str),
) -> Result<Vec<Planned>, FrontEndError> {
    let (mut sources, mut compiled) = (Vec::<Planned>::new(), Vec::new());
    let given = setup.class_path.clone().unwrap_or_default();
    // A wrong entry is reported now, and not as a package that javac misses.
    let libraries = Classes::open(given.clone())?;
    let mut seen = std::collections::BTreeSet::new();
    for request in requests {
        let (files, is_implied) = source_files(&request.place)?;
        if files.is_empty() {
            compiled.extend(plan_classes(request, &given, &libraries)?);
        }
        for file in files.iter().filter(|it| seen.insert((it.canonicalize().ok(), request.selection.clone())))
        {
            let source = Source::read(file)?;
            if !(is_implied && INPUT_CLASSES.contains(&source.main_class().as_str())) {
                let (file, selection) = (file.display().to_string(), request.selection.clone());
                let origin = Origin::Waiting(source, given.clone());
                sources.push(Planned { file, selection, is_implied, test_folder: None, origin });
            }
        }
    }
    build(setup, &mut sources, announce)?;
    compile(setup, &mut sources)?;
    for planned in compiled {
        if !sources.iter().any(|known| (&known.file, &known.selection) == (&planned.file, &planned.selection))
        {
            sources.push(planned);
        }
    }
    Ok(sources)
}

/// With whether they were found in a folder.
fn source_files(place: &Path) -> Result<(Vec<PathBuf>, bool), FrontEndError> {
    let name = place.display();
    if place.is_dir() {
        Ok((folder::sources(place), true))
    } else if is_build_file(place) {
        let files =
            folder::sources(place.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref()));
        let none = || setup_error(format!("the project of {name} has no Java file to explore"));
        (!files.is_empty()).then_some((files, true)).ok_or_else(none)
    } else if !folder::has_extension(place, "java") {
        Ok((Vec::new(), false))
    } else if folder::is_in_test_folder(place) {
        Err(setup_error(format!("{name} is among its project's tests; name the code that they test")))
    } else {
        Ok((vec![place.to_owned()], false))
    }
}

/// Gives each source of a Maven or Gradle project its classes. One that the tool has left out gets the class path.
fn build(setup: &Setup, planned: &mut [Planned], announce: &dyn Fn(&str)) -> Result<(), FrontEndError> {
    let mut builds: BTreeMap<Build, BTreeMap<PathBuf, Vec<&mut Planned>>> = BTreeMap::new();
    let here = std::env::current_dir().unwrap_or_default();
    for entry in planned {
        if let Some((build, module)) = Build::of(entry.file.as_ref()) {
            entry.test_folder = Some(module.strip_prefix(&here).unwrap_or(&module).join("src/test/java"));
            builds.entry(build).or_default().entry(module).or_default().push(entry);
        }
    }
    for (build, modules) in builds.into_iter().filter(|_| setup.class_path.is_none()) {
        let folders: Vec<_> = modules.keys().cloned().collect();
        let mut class_paths = build.class_paths(&setup.environment.jdk, &folders, announce)?;
        for (module, entries) in modules {
            let class_path = class_paths.remove(&module).unwrap_or_default();
            let classes = Classes::new(None, &class_path, &[])?;
            for entry in entries {
                if let Origin::Waiting(source, _) = entry.origin.clone() {
                    let is_built = classes
                        .path
                        .origin(&source.main_class())
                        .is_some_and(|it| classes.path.is_folder(it));
                    entry.origin = match is_built {
                        true => Origin::Compiled(source, classes.clone()),
                        false => Origin::Waiting(source, class_path.clone()),
                    };
                }
            }
        }
    }
    Ok(())
}

/// One javac serves all the files under a root.
fn compile(setup: &Setup, planned: &mut [Planned]) -> Result<(), FrontEndError> {
    let mut groups: BTreeMap<_, Vec<(Source, &mut Planned)>> = BTreeMap::new();
    for entry in planned {
        if let Origin::Waiting(source, class_path) = entry.origin.clone() {
            groups.entry((source.root(), class_path)).or_default().push((source, entry));
        }
    }
    for ((_, class_path), group) in groups {
        let (sources, entries): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let origins = javac::compile_together(setup, &sources, &class_path)?;
        entries.into_iter().zip(origins).for_each(|(entry, origin)| entry.origin = origin);
    }
    Ok(())
}

/// For a jar, a class file, a folder of them, or a name.
fn plan_classes(
    request: &Request,
    given: &[PathBuf],
    libraries: &Arc<Classes>,
) -> Result<Vec<Planned>, FrontEndError> {
    let Request { place, selection } = request;
    if !place.exists() {
        return plan_name(&place.to_string_lossy(), selection.clone(), libraries);
    }
    let with =
        |entry: &Path| Classes::open([entry.to_owned()].into_iter().chain(given.iter().cloned()).collect());
    let mut found = Vec::new();
    if place.is_file() && folder::has_extension(place, "jar") {
        let classes = with(place)?;
        if let Some(name) = selection {
            return plan_member(name, &classes)
                .ok_or_else(|| setup_error(format!("{} has no class `{name}`", place.display())));
        }
        found.extend(classes.top_level(0).into_iter().map(|name| of_class(name, None, true, &classes)));
    } else if place.is_file() {
        let (root, name) = root_of(place)?;
        return plan_name(&name, selection.clone(), &with(&root)?);
    } else {
        let (folder, mut roots) = (place.canonicalize().map_err(setup_error)?, Vec::<PathBuf>::new());
        let mut damage = None;
        for file in folder::class_files(&folder) {
            if !roots.iter().any(|root| file.starts_with(root)) {
                roots.extend(root_of(&file).map_err(|error| damage = Some(error)).map(|(root, _)| root));
            }
        }
        damage.filter(|_| roots.is_empty()).map_or(Ok(()), Err)?;
        for root in roots {
            let classes = with(&root)?;
            let names = classes.top_level(0).into_iter().filter(|name| root.join(name).starts_with(&folder));
            found.extend(names.map(|name| of_class(name, None, true, &classes)));
        }
    }
    found.retain(|planned| !INPUT_CLASSES.contains(&planned.file.trim_end_matches(".java")));
    if found.is_empty() {
        Err(setup_error(format!("{} holds no class to explore", place.display())))
    } else {
        Ok(found)
    }
}

/// The entry of a class path under which a class file is found, and the name of its class.
fn root_of(file: &Path) -> Result<(PathBuf, String), FrontEndError> {
    let unreadable = |cause| setup_error(format!("cannot read {}: {cause}", file.display()));
    let bytes = std::fs::read(file).map_err(unreadable)?;
    let name = ClassFile::parse(&bytes, &file.to_string_lossy()).map_err(setup_error)?.name.to_string();
    let path = file.canonicalize().map_err(unreadable)?;
    let root =
        path.ancestors().nth(name.split('/').count()).filter(|_| path.ends_with(format!("{name}.class")));
    let misplaced = || {
        setup_error(format!(
            "{} holds {}, so its path must end in {name}.class",
            file.display(),
            name.replace('/', ".")
        ))
    };
    Ok((root.ok_or_else(misplaced)?.to_owned(), name))
}

/// For a class, a nested class or a package.
fn plan_name(
    name: &str,
    selection: Option<String>,
    classes: &Arc<Classes>,
) -> Result<Vec<Planned>, FrontEndError> {
    let (dotted, path) = (name.replace('/', "."), name.replace('.', "/"));
    let full = [Some(dotted.clone()), selection.clone()].into_iter().flatten().collect::<Vec<_>>().join(".");
    if let Some(found) = plan_qualified(&full, classes) {
        return Ok(found);
    }
    let is_in_package = |class: &String| class.rsplit_once('/').is_some_and(|(package, _)| package == path);
    let origins = (0..classes.path.paths().count()).filter(|_| selection.is_none());
    let names = origins.flat_map(|origin| classes.top_level(origin)).filter(is_in_package);
    let found: Vec<_> = names.map(|name| of_class(name, None, true, classes)).collect();
    let missing = || setup_error(format!("there is no class or package {dotted} on the class path"));
    (!found.is_empty()).then_some(found).or_else(|| plan_member(&full, classes)).ok_or_else(missing)
}

/// For a name that starts with that of a top-level class. The rest selects within it.
fn plan_qualified(name: &str, classes: &Arc<Classes>) -> Option<Vec<Planned>> {
    let ends = name.match_indices(['.', '$']).map(|(at, _)| at).chain([name.len()]);
    let mut splits = ends.map(|end| (name[..end].replace('.', "/"), name.get(end + 1..)));
    let (top, rest) = splits.find(|(top, _)| classes.path.origin(top).is_some())?;
    Some(vec![of_class(top, rest.map(String::from), false, classes)])
}

/// The same, where the package may be left out.
fn plan_member(name: &str, classes: &Arc<Classes>) -> Option<Vec<Planned>> {
    plan_qualified(name, classes).or_else(|| {
        let (first, rest) =
            name.split_once(['.', '$']).map_or((name, None), |(first, rest)| (first, Some(rest)));
        let mut all = (0..classes.path.paths().count()).flat_map(|origin| classes.top_level(origin));
        let top = all.find(|class| class.rsplit('/').next() == Some(first))?;
        Some(vec![of_class(top, rest.map(String::from), false, classes)])
    })
}

fn of_class(name: String, selection: Option<String>, is_implied: bool, classes: &Arc<Classes>) -> Planned {
    let file = format!("{name}.java");
    Planned { file, selection, is_implied, test_folder: None, origin: Origin::Class(name, classes.clone()) }
}
