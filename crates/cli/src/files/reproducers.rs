//! Saving the programs that show findings.

use std::path::{Path, PathBuf};

use pathcomb_model::{DataFile, Finding, Reproducer};

use super::{bundle, cannot_write, suffix};
use crate::failure::Failure;

/// Gives each reproducer a folder in `out`, and notes that in its finding.
pub fn save_reproducers(out: &Path, findings: &mut [Finding]) -> Result<(), Failure> {
    let mut taken: Vec<PathBuf> = Vec::new();
    for finding in findings.iter_mut().filter(|finding| !finding.reproducer.code.is_empty()) {
        let source = Path::new(&finding.file);
        let files = files(&finding.reproducer, source);
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let mut folders = (1..)
            .map(suffix)
            .map(|suffix| out.join(format!("{stem}_{}_{}{suffix}", finding.line, finding.kind)));
        let folder = folders.find(|it| !taken.contains(it) && bundle::fits(it, &files)).unwrap_or_default();
        bundle::write(&folder, &files).map_err(|error| cannot_write(&folder, &error))?;
        finding.reproducer.saved_in = folder.display().to_string();
        taken.push(folder);
    }
    Ok(())
}

fn files(reproducer: &Reproducer, source: &Path) -> Vec<DataFile> {
    let file = |name: &str, bytes: &[u8]| DataFile { name: name.to_owned(), bytes: bytes.into() };
    let name = match &*reproducer.name {
        "" => &*Path::new("reproducer")
            .with_extension(source.extension().unwrap_or_default())
            .display()
            .to_string(),
        name => name,
    };
    let mut files = reproducer.files.clone();
    files.push(file(name, reproducer.code.as_bytes()));
    files.extend((!reproducer.stdin.is_empty()).then(|| file(Reproducer::STDIN, &reproducer.stdin.0)));
    if !reproducer.commands.is_empty() {
        let script =
            format!("#!/bin/sh\nset -e\ncd \"$(dirname \"$0\")\"\n{}\n", reproducer.commands.join("\n"));
        files.push(file(Reproducer::SCRIPT, script.as_bytes()));
    }
    files
}
