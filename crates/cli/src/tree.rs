//! A project's files, and texts that name them, on their way to another machine.

use std::path::{Path, PathBuf};

/// The files in a folder and below it, in order, without hidden ones, environments and caches.
/// None if it has more entries than any project.
pub fn files_in(root: &Path) -> Option<Vec<PathBuf>> {
    const MOST_ENTRIES: usize = 500_000;
    let (mut files, mut folders, mut entries) = (Vec::new(), vec![root.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            entries += 1;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(path.is_file().then_some(path));
            } else if !["node_modules", "__pycache__"].iter().any(|name| path.ends_with(name))
                && !["pyvenv.cfg", "conda-meta"].iter().any(|marker| path.join(marker).exists())
            {
                folders.push(path);
            }
        }
        if entries > MOST_ENTRIES {
            return None;
        }
    }
    files.sort();
    Some(files)
}

/// Replaces an absolute path wherever it starts a path in the text, alone or after a flag such as `-I`.
pub fn relocate(text: &str, from: &str, to: &str) -> String {
    let is_in_name = |unit: char| unit.is_alphanumeric() || "_-.+".contains(unit);
    let (mut moved, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from).filter(|_| from.len() > 1) {
        let before = text[..at].rsplit(|unit| !is_in_name(unit) && unit != '/').next().unwrap_or("");
        let starts = before.is_empty() || before.starts_with('-') && !before.contains('/');
        if starts && !text[at + from.len()..].starts_with(is_in_name) {
            moved.extend([&text[done..at], to]);
            done = at + from.len();
        }
    }
    moved + &text[done..]
}

/// As it stands within a string of JSON.
pub fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json[1..json.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::relocate;

    #[test]
    fn only_whole_paths_are_relocated() {
        let text = "/src -I/src/a x=/src:/src/b::f \"/src\" /src2 /lib/src a/src -I/lib/src";
        let moved = "/m/src -I/m/src/a x=/m/src:/m/src/b::f \"/m/src\" /src2 /lib/src a/src -I/lib/src";
        assert_eq!(relocate(text, "/src", "/m/src"), moved);
    }
}
