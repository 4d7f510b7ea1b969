//! Compiles sources that no build tool has.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::{Scratch, run_supervised};

use super::classes::Classes;
use super::source::Source;
use super::{Origin, encoding, folder, setup_error};
use crate::Setup;

const COMPILE_TIME: Duration = Duration::from_secs(600);
/// How often files are compiled together again, without those that were refused.
const ROUNDS: usize = 3;
/// With more files than this, their folders are there as a whole, subtypes included.
const FEW: usize = 8;
/// How many sources are copied, if some have to be spelt differently for javac.
const MAX_COPIES: usize = 20_000;
const MAX_MESSAGE_LINES: usize = 30;
const UNMAPPABLE: &str = "unmappable character";

/// What becomes of each of some sources under one root. One that javac refuses costs only those that need it.
pub(super) fn compile_together(
    setup: &Setup,
    sources: &[Source],
    class_path: &[PathBuf],
) -> Result<Vec<Origin>, FrontEndError> {
    let mut origins: Vec<_> =
        sources.iter().map(|it| Origin::Waiting(it.clone(), class_path.to_vec())).collect();
    let mut batch: Vec<usize> = (0..sources.len()).collect();
    for _ in 0..ROUNDS {
        let chosen: Vec<&Source> = batch.iter().map(|&index| &sources[index]).collect();
        let message = match compile(setup, &chosen, class_path)? {
            Ok(classes) => {
                batch
                    .iter()
                    .for_each(|&at| origins[at] = Origin::Compiled(sources[at].clone(), classes.clone()));
                break;
            }
            Err(message) => message,
        };
        let count = batch.len();
        batch.retain(|&index| {
            let own = if count == 1 { message.clone() } else { errors_in(&message, &sources[index].path) };
            // Programs that share a folder may each have a class of the same name, and compile by themselves.
            if !own.is_empty() && (count == 1 || !message.contains("duplicate class")) {
                origins[index] = Origin::Refused(refusal(&sources[index], &own));
            }
            own.is_empty()
        });
        if batch.is_empty() || batch.len() == count {
            break;
        }
    }
    Ok(origins)
}

pub(super) fn compile_alone(
    setup: &Setup,
    source: &Source,
    class_path: &[PathBuf],
) -> Result<Arc<Classes>, FrontEndError> {
    compile(setup, &[source], class_path)?.map_err(|message| setup_error(refusal(source, &message)))
}

/// The classes, or else javac's message.
type Compiled = Result<Result<Arc<Classes>, String>, FrontEndError>;

/// Subtypes beside the sources are compiled too, unless that fails.
fn compile(setup: &Setup, sources: &[&Source], class_path: &[PathBuf]) -> Compiled {
    let root = sources.first().map(|source| source.root()).unwrap_or_default();
    let mut files: Vec<PathBuf> = sources.iter().map(|source| source.path.clone()).collect();
    for subtype in sources.iter().filter(|_| sources.len() <= FEW).flat_map(|source| source.subtypes()) {
        if !files.iter().any(|file| file.file_name() == subtype.file_name()) {
            files.push(subtype);
        }
    }
    match run(setup, &files, &root, class_path)? {
        Err(_) if files.len() > sources.len() => run(setup, &files[..sources.len()], &root, class_path),
        compiled => Ok(compiled),
    }
}

/// If javac stumbles over a byte order mark, it gets a copy of the tree that has none.
fn run(setup: &Setup, files: &[PathBuf], root: &Path, class_path: &[PathBuf]) -> Compiled {
    let encoding = files.first().and_then(|file| encoding::declared(file));
    let message = match invoke(setup, files, root, encoding.as_deref(), class_path)? {
        Err(message) if message.contains("illegal character") || message.contains(UNMAPPABLE) => message,
        compiled => return Ok(compiled),
    };
    let (tree, mut has_mark) = (Scratch::new().map_err(setup_error)?, false);
    let copy_of = |file: &PathBuf| {
        let folder =
            Path::new(".").join(file).parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
        tree.path()
            .join(folder.strip_prefix(root).unwrap_or("".as_ref()))
            .join(file.file_name().unwrap_or_default())
    };
    let others = folder::files(root, &|file| folder::has_extension(file, "java"));
    for file in others.iter().take(MAX_COPIES).chain(files) {
        has_mark |= encoding::copy_for_javac(file, &copy_of(file)).unwrap_or(false);
    }
    if !has_mark {
        return Ok(Err(message));
    }
    let copies: Vec<PathBuf> = files.iter().map(copy_of).collect();
    let restore = |message: String, (copy, file): (&PathBuf, PathBuf)| {
        message.replace(&*copy.to_string_lossy(), &file.to_string_lossy())
    };
    let originals = copies.iter().zip(files.iter().map(|file| argument(file)));
    let compiled = invoke(setup, &copies, tree.path(), encoding.as_deref(), class_path)?;
    let top = tree.path().to_owned();
    Ok(compiled.map_err(|message| originals.chain([(&top, root.to_owned())]).fold(message, restore)))
}

fn invoke(
    setup: &Setup,
    files: &[PathBuf],
    root: &Path,
    encoding: Option<&str>,
    class_path: &[PathBuf],
) -> Compiled {
    let folder = Scratch::new().map_err(setup_error)?;
    let mut javac = setup.environment.javac();
    javac.args(["-J-Duser.language=en", "-g", "-parameters", "-proc:none", "-nowarn", "-Xprefer:source"]);
    javac.args(encoding.into_iter().flat_map(|name| ["-encoding", name]));
    let mut entries: Vec<&Path> =
        class_path.iter().map(PathBuf::as_path).chain([setup.environment.runtime()]).collect();
    // On the source path a module's declaration would hide the class path, where javac finds sources too.
    if root.join("module-info.java").is_file() {
        entries.insert(0, root);
    } else {
        javac.arg("-sourcepath").arg(root);
    }
    let entries =
        std::env::join_paths(entries).map_err(|_| setup_error("a path on the class path has a colon"))?;
    javac.arg("-cp").arg(entries).args(&setup.compile_flags).arg("-d").arg(folder.path());
    javac.args(files.iter().map(|file| argument(file)));
    let output = run_supervised(javac, COMPILE_TIME, 1 << 20).map_err(setup_error)?;
    if !output.status.success() {
        let message = output.stderr.text().trim_end().to_owned();
        return Ok(Err(if message.is_empty() {
            format!("javac ended with {}", output.status)
        } else {
            message
        }));
    }
    Classes::new(Some(folder), class_path, setup.class_path.as_deref().unwrap_or_default()).map(Ok)
}

/// javac would take some names for options.
fn argument(file: &Path) -> PathBuf {
    if file.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(file) } else { file.to_owned() }
}

/// The lines of javac's message that are about one file.
fn errors_in(message: &str, file: &Path) -> String {
    let (start, mut is_own) = (format!("{}:", argument(file).display()), false);
    let lines = message.lines().filter(|line| {
        if line.contains(": error: ") || line.ends_with(" errors") || line.ends_with("1 error") {
            is_own = line.starts_with(&start);
        }
        is_own
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn refusal(source: &Source, message: &str) -> String {
    let mut lines: Vec<&str> = message.lines().take(MAX_MESSAGE_LINES).collect();
    if message.lines().any(|line| line == "java.lang.StackOverflowError") {
        lines = vec!["It nests too deeply for javac."];
    } else if message.lines().any(|line| line.starts_with("java.lang.OutOfMemoryError")) {
        lines = vec!["javac needs more than 2 GiB for it."];
    } else if message.contains("does not exist") {
        lines.push("Name the jars that it needs with --classpath.");
    } else if message.contains(UNMAPPABLE) {
        lines.push("Name its encoding after the targets, as in `-- -encoding ISO-8859-1`.");
    }
    // The mark under a quoted line counts a tab as one column.
    format!("cannot compile {}:\n{}", source.path.display(), lines.join("\n").replace('\t', " "))
}
