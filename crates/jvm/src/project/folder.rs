//! The Java in a folder.

use std::path::{Path, PathBuf};

/// Beside a build file or a folder `src`, these hold what tools have made.
const OUTPUT_FOLDERS: [&str; 5] = ["target", "build", "out", "bin", "buildSrc"];
const TEST_IMPORTS: [&str; 3] = ["org.junit.", "junit.framework.", "org.testng."];

pub fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}

/// Those to explore, which tests are not.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    // The hyphen is in module-info and package-info.
    let is_source =
        |file: &Path| has_extension(file, "java") && !file.to_string_lossy().ends_with("-info.java");
    let mut found = files(folder, &is_source);
    found.retain(|file| !is_in_test_folder(file) && !imports_test_framework(file));
    found
}

pub fn class_files(folder: &Path) -> Vec<PathBuf> {
    files(folder, &|file| has_extension(file, "class") && !file.to_string_lossy().ends_with("-info.class"))
}

/// Whether it is in a source set such as `src/test/java` or `src/integrationTest/java`.
pub fn is_in_test_folder(file: &Path) -> bool {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
    parts.windows(3).any(|parts| {
        let is_test = parts[1].starts_with("test") || parts[1].ends_with("Test") || parts[1] == "it";
        parts[0] == "src" && is_test && matches!(&*parts[2], "java" | "resources")
    })
}

fn imports_test_framework(file: &Path) -> bool {
    super::source_text(file)
        .unwrap_or_default()
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("import "))
        .any(|name| {
            TEST_IMPORTS.iter().any(|package| name.trim_start_matches("static ").starts_with(package))
        })
}

/// In order. Links to folders are not followed, as they may form a cycle.
pub fn files(folder: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
    entries.sort_by_key(|entry| entry.file_name());
    let is_project = entries
        .iter()
        .any(|entry| entry.file_name() == "src" || super::build_tool::is_build_file(&entry.path()));
    let mut found = Vec::new();
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(is_wanted(&path).then(|| path.strip_prefix(".").unwrap_or(&path).to_owned()));
        } else if !(name.starts_with('.')
            || name == "node_modules"
            || path.join("pyvenv.cfg").is_file()
            || is_project && OUTPUT_FOLDERS.contains(&name.as_str()))
        {
            found.extend(files(&path, is_wanted));
        }
    }
    found
}
