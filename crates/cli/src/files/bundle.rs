//! Folders of files that cannot hold a seal, such as inputs. A list beside them holds their checksums.

use std::fs;
use std::io;
use std::path::{Component, Path};

use pathcomb_model::DataFile;

use super::{checksum, folder_of, replace};

const LIST: &str = ".pathcomb";
const HEADING: &str = "pathcomb replaces these files only while all of them are unedited:\n";

/// Whether the files can go into the folder with nothing lost: all that they replace is ours, and unedited.
pub fn fits(folder: &Path, files: &[DataFile]) -> bool {
    if folder.symlink_metadata().is_err() {
        return true;
    }
    let Some(old) = listed(folder) else { return false };
    let is_free = |name: &str| {
        stays_inside(folder, name)
            && (old.iter().any(|old| old == name) || folder.join(name).symlink_metadata().is_err())
    };
    files.iter().all(|file| is_free(&file.name))
}

/// Puts the files in place of those that we wrote before. They must fit.
pub fn write(folder: &Path, files: &[DataFile]) -> io::Result<()> {
    if let Some(file) = files.iter().find(|file| !stays_inside(folder, &file.name)) {
        return Err(io::Error::other(format!("{:?} is no name for a file in it", file.name)));
    }
    for name in listed(folder).into_iter().flatten() {
        fs::remove_file(folder.join(name))?;
    }
    let mut list = HEADING.to_owned();
    for DataFile { name, bytes } in files {
        let path = folder.join(name);
        fs::create_dir_all(folder_of(&path))?;
        replace(&path, &bytes.0)?;
        list += &format!("{:08x} {name}\n", checksum(&bytes.0));
    }
    replace(&folder.join(LIST), list.as_bytes())
}

/// Removes what we wrote, if it is unedited.
pub fn remove(folder: &Path) -> io::Result<()> {
    let Some(names) = listed(folder) else { return Ok(()) };
    names.iter().map(String::as_str).chain([LIST]).try_for_each(|name| fs::remove_file(folder.join(name)))?;
    // It stays if the user has put something there.
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// The files of ours that are still there. None if the folder is not ours, or one of them was edited.
fn listed(folder: &Path) -> Option<Vec<String>> {
    let list =
        fs::read_to_string(folder.join(LIST)).ok().filter(|_| !folder.is_symlink())?.replace("\r\n", "\n");
    let mut names = Vec::new();
    for line in list.strip_prefix(HEADING)?.lines() {
        let (sum, name) = line.split_once(' ').filter(|(_, name)| stays_inside(folder, name))?;
        match fs::read(folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Ok(bytes) if format!("{:08x}", checksum(&bytes)) == sum => names.push(name.to_owned()),
            _ => return None,
        }
    }
    names.sort();
    names.dedup();
    Some(names)
}

/// The names come from the code under test, or from a list that anyone may have changed.
fn stays_inside(folder: &Path, name: &str) -> bool {
    let path = Path::new(name);
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let has_link =
        path.ancestors().any(|part| !part.as_os_str().is_empty() && folder.join(part).is_symlink());
    is_plain
        && !has_link
        && path.file_name().is_some_and(|name| name != LIST)
        && !name.contains(['\n', '\r', '\0'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: &[&str]) -> Vec<DataFile> {
        names.iter().map(|&name| DataFile { name: name.into(), bytes: [0, 255].into() }).collect()
    }

    #[test]
    fn only_unedited_files_of_ours_are_replaced() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("inputs");
        assert!(!fits(root.path(), &files(&["a"])));
        write(&folder, &files(&["a", "deep/b"])).unwrap();
        fs::write(folder.join("mine"), "").unwrap();
        assert!(!fits(&folder, &files(&["mine"])));
        assert!(fits(&folder, &files(&["a", "c"])));

        write(&folder, &files(&["a", "c"])).unwrap();
        assert!(!folder.join("deep/b").exists() && folder.join("mine").exists());
        fs::write(folder.join("c"), "edited").unwrap();
        assert!(!fits(&folder, &files(&["a"])));
        remove(&folder).unwrap();
        assert_eq!(fs::read(folder.join("a")).unwrap(), [0, 255]);
    }

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("inputs");
        write(&folder, &files(&["a"])).unwrap();
        std::os::unix::fs::symlink(root.path(), folder.join("link")).unwrap();
        for name in ["../out", root.path().join("out").to_str().unwrap(), "link/out", LIST, ""] {
            assert!(write(&folder, &files(&[name])).is_err(), "{name}");
        }
        assert!(!root.path().join("out").exists());
    }
}
