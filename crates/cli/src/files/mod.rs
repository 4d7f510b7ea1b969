//! Writing files without losing anything of the user's.

mod bundle;
mod reproducers;

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pathcomb_model::TestFile;

use crate::failure::Failure;
use crate::languages::{Comment, Unit};
use crate::paths::folder_of;

pub use reproducers::save_reproducers;

/// Starts the last line of a test file. The checksum after it shows whether the file is still as we wrote it.
const SEAL: &str = "pathcomb replaces this file only while it is unedited: ";

/// Nothing larger is read as one.
pub const MOST_BYTES_OF_A_REPORT: u64 = 256 << 20;

/// Writes a report. It replaces an earlier one, which `is_report` recognises, and nothing else.
pub struct ReportFile<'a>(&'a Path);

impl<'a> ReportFile<'a> {
    /// Fails now, and not after the search, if the report could not be written.
    pub fn claim(path: &'a Path, is_report: impl Fn(&[u8]) -> bool) -> Result<ReportFile<'a>, Failure> {
        let problem = if path.is_dir() {
            Some("it is a folder".to_owned())
        } else if path.is_file() {
            let is_free = read_bytes(path, MOST_BYTES_OF_A_REPORT)
                .is_ok_and(|bytes| bytes.trim_ascii().is_empty() || is_report(&bytes));
            (!is_free).then(|| {
                "it holds something other than a report of pathcomb; remove it or name another file"
                    .to_owned()
            })
        } else {
            fs::create_dir_all(folder_of(path)).err().map(|error| error.to_string())
        };
        problem.map_or(Ok(ReportFile(path)), |problem| {
            Err(Failure::Setup(format!("cannot write {}: {problem}", path.display())))
        })
    }

    pub fn write(&self, text: &str) -> Result<(), Failure> {
        // A device or a pipe, such as /dev/stdout, cannot be replaced, and a link should stay one.
        let is_special = fs::symlink_metadata(self.0).is_ok_and(|found| !found.is_file());
        let written = if is_special { fs::write(self.0, text) } else { replace(self.0, text.as_bytes()) };
        written.map_err(|error| cannot_write(self.0, &error))
    }
}

pub fn read_bytes(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (fs::File::open(path)?, Vec::new());
    // A pipe or a device does not know its size.
    if file.metadata()?.len() > most_bytes
        || file.take(most_bytes + 1).read_to_end(&mut bytes)? as u64 > most_bytes
    {
        return Err(io::Error::other(format!("it has more than {} MiB", most_bytes >> 20)));
    }
    Ok(bytes)
}

/// A file in UTF-8, without its byte order mark.
pub fn read_text(path: &Path, most_bytes: u64) -> io::Result<String> {
    let bytes = read_bytes(path, most_bytes)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8; save the file as UTF-8"))
    })
}

/// Fails now, and not after the search, if a file is in the way of the folder.
pub fn claim_folder(path: &Path) -> Result<(), Failure> {
    match path.ancestors().find(|ancestor| ancestor.exists()) {
        Some(file) if !file.is_dir() => Err(Failure::Setup(format!(
            "cannot write to {}: {} is no folder",
            path.display(),
            file.display()
        ))),
        _ => Ok(()),
    }
}

/// The folder that tests go to.
pub struct TestFolder {
    /// The one that the user has named.
    chosen: Option<PathBuf>,
    /// The files of this command, which no other module's tests may take.
    written: Mutex<Vec<PathBuf>>,
}

impl TestFolder {
    pub fn new(chosen: Option<&Path>) -> TestFolder {
        TestFolder { chosen: chosen.map(Path::to_owned), written: Mutex::default() }
    }

    pub fn path<'a>(&'a self, unit: &'a Unit) -> &'a Path {
        self.chosen.as_deref().or(unit.test_folder.as_deref()).unwrap_or(Path::new("tests"))
    }

    /// Writes the tests under the first of their names that is free, or holds unedited tests of the same module.
    /// Gives that path, and the first that was passed over.
    pub fn write(
        &self,
        tests: &TestFile,
        unit: &Unit,
        is_ambiguous: bool,
    ) -> Result<(PathBuf, Option<PathBuf>), Failure> {
        let name = if is_ambiguous { &tests.qualified_name } else { &tests.name };
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let comment = unit.language.comment();
        let stem_of = |attempt| unit.language.test_stem(stem, unit.selection.as_deref(), attempt);
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let mut passed_over = None;
        let mut paths =
            (1..).map(|attempt| self.path(unit).join(format!("{}.{extension}", stem_of(attempt))));
        let is_free = |path: &PathBuf| {
            !written.contains(path)
                && (path.symlink_metadata().is_err() || is_ours(path, &tests.text, comment))
                && (tests.inputs.is_empty() || bundle::fits(&inputs_of(path), &tests.inputs))
        };
        let path = paths.find(|path| {
            let is_free = is_free(path);
            if !is_free {
                passed_over.get_or_insert_with(|| path.clone());
            }
            is_free
        });
        let path = path.unwrap_or_default();
        let [old, new] =
            [Path::new(&tests.name), &path].map(|it| it.file_stem().unwrap_or_default().to_string_lossy());
        let text = unit.language.renamed(&tests.text, &old, &new);
        fs::create_dir_all(folder_of(&path))
            .and_then(|()| replace(&path, sealed(&text, comment).as_bytes()))
            .map_err(|error| cannot_write(&path, &error))?;
        let inputs = inputs_of(&path);
        if tests.inputs.is_empty() { bundle::remove(&inputs) } else { bundle::write(&inputs, &tests.inputs) }
            .map_err(|error| cannot_write(&inputs, &error))?;
        written.push(path.clone());
        Ok((path, passed_over))
    }
}

/// What is added to a name, one after the other, until it is free.
pub fn suffix(attempt: usize) -> String {
    match attempt {
        1 => String::new(),
        2 => "_pathcomb".to_owned(),
        _ => format!("_pathcomb_{}", attempt - 1),
    }
}

fn inputs_of(test_file: &Path) -> PathBuf {
    let mut folder = test_file.with_extension("").into_os_string();
    folder.push("_inputs");
    folder.into()
}

/// Whether the file is one that we wrote for the same module, and is unedited.
fn is_ours(path: &Path, new_text: &str, comment: Comment) -> bool {
    let is_plain = path.symlink_metadata().is_ok_and(|found| found.is_file());
    let Some(old) = is_plain.then(|| fs::read_to_string(path).ok()).flatten() else { return false };
    let old = old.replace("\r\n", "\n");
    let is_intact = old
        .rsplit_once(&format!("\n\n{}{SEAL}", comment.0))
        .is_some_and(|(body, _)| sealed(body, comment) == old);
    is_intact && title(&old) == title(new_text)
}

/// The line that names the module. A licence may stand before it.
fn title(text: &str) -> Option<&str> {
    text.lines().find(|line| line.contains("written by pathcomb")).or(text.lines().next())
}

fn sealed(text: &str, (open, close): Comment) -> String {
    format!("{text}\n\n{open}{SEAL}{:08x}{close}\n", checksum(text.as_bytes()))
}

/// FNV-1a: it guards against accidents, and must stay the same in every release.
fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Readers see the old file or the new one, never half of it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".pathcomb")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Setup(format!("cannot write {}: {error}", path.display()))
}
