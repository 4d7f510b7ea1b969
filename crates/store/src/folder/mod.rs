//! The folder, and how several commands share it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::Entry;
use crate::format::{self, Unreadable};
use crate::merge::merge;

/// Of all files of cases. Past it, those that were written longest ago are removed.
const MOST_BYTES: u64 = 128 << 20;
/// A command holds the lock for milliseconds, unless it has been suspended.
const PATIENCE: Duration = Duration::from_secs(5);
const CASES: &str = "jsonl";
const DAMAGED: &str = "damaged";

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("{} is damaged ({cause}); it was set aside as {}, and the search starts afresh", .file.display(), .aside.display())]
    SetAside { file: PathBuf, aside: PathBuf, cause: String },
    #[error("{} is of format {format}, from a newer pathcomb; it is neither used nor changed", .file.display())]
    Newer { file: PathBuf, format: u32 },
    #[error("cannot keep cases in {}: {cause}; --no-store does without", .folder.display())]
    Unusable { folder: PathBuf, cause: io::Error },
}

pub struct Store {
    folder: PathBuf,
    most_bytes: u64,
}

impl Store {
    /// The folder is made when the first case is kept.
    pub fn at(folder: PathBuf) -> Store {
        Store { folder, most_bytes: MOST_BYTES }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The entries of a source file, which must have the same name in every command.
    pub fn load(&self, source: &Path) -> Result<Vec<Entry>, Trouble> {
        let file = self.file_of(source);
        match self.read(&file)? {
            Ok(entries) => Ok(entries),
            // Another command may be replacing it.
            Err(_) => self.lock().and_then(|_lock| self.read_or_set_aside(&file)),
        }
    }

    /// When entries of a source file were last saved, if ever.
    pub fn last_saved(&self, source: &Path) -> Option<SystemTime> {
        self.file_of(source).metadata().ok()?.modified().ok()
    }

    /// Adds the new entries to what is stored by now, in place of the superseded ones.
    pub fn save(&self, source: &Path, new: &[Entry], superseded: &[&Entry]) -> Vec<Trouble> {
        let (file, mut troubles) = (self.file_of(source), Vec::new());
        let saved = self.lock().and_then(|_lock| {
            let stored = match self.read_or_set_aside(&file) {
                Err(trouble @ Trouble::SetAside { .. }) => {
                    troubles.push(trouble);
                    Vec::new()
                }
                stored => stored?,
            };
            self.replace(&file, &format::write(&merge(new, &stored, superseded)))
                .map_err(|it| self.unusable(it))
        });
        troubles.extend(saved.err());
        troubles
    }

    /// Takes the entries of a source file out of use.
    pub fn set_aside(&self, source: &Path, cause: &str) -> Trouble {
        self.lock()
            .map_or_else(|trouble| trouble, |_lock| self.move_aside(&self.file_of(source), cause.to_owned()))
    }

    /// Keeps the folder within its size.
    pub fn trim(&self) {
        let is_ours = |path: &Path| path.extension().is_some_and(|it| it == CASES || it == DAMAGED);
        let describe = |entry: fs::DirEntry| {
            let facts = entry.metadata().ok().filter(|_| is_ours(&entry.path()))?;
            Some((facts.modified().ok()?, facts.len(), entry.path()))
        };
        let Ok(entries) = self.check().and_then(|()| self.cases().read_dir()) else { return };
        let mut files: Vec<_> = entries.flatten().filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.iter().rev() {
            total += size;
            if total > self.most_bytes {
                // Whoever is reading it keeps it open, and whoever is merging into it makes it anew.
                let _ = fs::remove_file(path);
            }
        }
    }

    fn cases(&self) -> PathBuf {
        self.folder.join("cases")
    }

    fn file_of(&self, source: &Path) -> PathBuf {
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let plain = name.chars().take(60).map(|unit| if unit.is_ascii_alphanumeric() { unit } else { '_' });
        let hash = format::checksum(source.as_os_str().as_encoded_bytes());
        self.cases().join(format!("{}-{hash}.{CASES}", plain.collect::<String>()))
    }

    fn read(&self, file: &Path) -> Result<Result<Vec<Entry>, Unreadable>, Trouble> {
        if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Err(Unreadable::Damaged("it is no ordinary file".to_owned())));
        }
        let mut bytes = Vec::new();
        match File::open(file).and_then(|it| it.take(format::MOST_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Ok(Vec::new())),
            Err(error) => Err(self.unusable(error)),
            Ok(_) => match format::read(&bytes) {
                Err(Unreadable::Newer(format)) => Err(Trouble::Newer { file: file.to_owned(), format }),
                read => Ok(read),
            },
        }
    }

    /// The lock must be held, as for the next two.
    fn read_or_set_aside(&self, file: &Path) -> Result<Vec<Entry>, Trouble> {
        self.read(file)?.map_err(|unreadable| match unreadable {
            Unreadable::Damaged(cause) => self.move_aside(file, cause),
            Unreadable::Newer(format) => Trouble::Newer { file: file.to_owned(), format },
        })
    }

    fn move_aside(&self, file: &Path, cause: String) -> Trouble {
        let aside = file.with_extension(DAMAGED);
        match fs::rename(file, &aside) {
            Ok(()) => Trouble::SetAside { file: file.to_owned(), aside, cause },
            Err(error) => self.unusable(error),
        }
    }

    /// The draft has one name, so that killed commands leave at most one behind.
    fn replace(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        let draft = self.cases().join("draft");
        let _ = fs::remove_file(&draft);
        // Without the sync, a power cut may leave the new name with no content.
        create(&draft, bytes)?.sync_data()?;
        fs::rename(&draft, file)
    }

    /// A checkout may bring any links with it, and nothing may be written or removed through them.
    fn check(&self) -> io::Result<()> {
        let is_linked = self.folder.is_symlink() || self.cases().is_symlink();
        if is_linked { Err(io::Error::other("it is a link, or `cases` in it is")) } else { Ok(()) }
    }

    /// Makes the folder, and keeps other commands from changing it until the result is dropped.
    fn lock(&self) -> Result<Lock, Trouble> {
        let locked = self.check().and_then(|()| fs::create_dir_all(self.cases())).and_then(|()| {
            let ignore = self.folder.join(".gitignore");
            if ignore.symlink_metadata().is_ok_and(|found| found.len() == 0) {
                // A command was killed while it wrote this.
                let _ = fs::remove_file(&ignore);
            }
            let _ = create(&ignore, b"*\n");
            let mut options = File::options();
            Lock::take(
                options
                    .append(true)
                    .create(true)
                    .custom_flags(libc::O_NOFOLLOW)
                    .open(self.folder.join("lock"))?,
            )
        });
        locked.map_err(|error| self.unusable(error))
    }

    fn unusable(&self, cause: io::Error) -> Trouble {
        Trouble::Unusable { folder: self.folder.clone(), cause }
    }
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let mut file = File::create_new(path)?;
    io::Write::write_all(&mut file, bytes).map(|()| file)
}

/// The kernel releases it when its process dies.
struct Lock(File);

impl Lock {
    fn take(file: File) -> io::Result<Lock> {
        let (lock, end) = (Lock(file), Instant::now() + PATIENCE);
        while let Err(error) = lock.apply(libc::LOCK_EX | libc::LOCK_NB) {
            if error.kind() != ErrorKind::WouldBlock {
                return Err(error);
            } else if Instant::now() > end {
                return Err(io::Error::other("another command holds its lock"));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(lock)
    }

    fn apply(&self, operation: i32) -> io::Result<()> {
        // SAFETY: the descriptor is open for as long as `self` lives, and the call touches no memory.
        if unsafe { libc::flock(self.0.as_raw_fd(), operation) } == 0 {
            Ok(())
        } else {
            Err(io::Error::last_os_error())
        }
    }
}

impl Drop for Lock {
    /// Closing the file would not do: a process that another thread has just forked shares it.
    fn drop(&mut self) {
        let _ = self.apply(libc::LOCK_UN);
    }
}

#[cfg(test)]
mod tests;
