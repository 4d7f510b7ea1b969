//! Looking at other processes: their family, their memory and the files that they name.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use libc::pid_t;

use crate::syscalls::{FileArgument, Link};

/// The parent and thread count in the text of `/proc/PID/stat`. Does not allocate.
pub fn parent_and_threads(stat: &[u8]) -> Option<(pid_t, u32)> {
    // The program's name comes first, in parentheses, and may hold any byte.
    let end_of_name = stat.iter().rposition(|&byte| byte == b')')?;
    let mut fields = std::str::from_utf8(&stat[end_of_name + 1..]).ok()?.split_ascii_whitespace();
    Some((fields.nth(1)?.parse().ok()?, fields.nth(15)?.parse().ok()?))
}

/// Each process's id, folder, parent and thread count.
fn processes() -> impl Iterator<Item = (pid_t, PathBuf, pid_t, u32)> {
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let (parent, threads) = parent_and_threads(&fs::read(entry.path().join("stat")).ok()?)?;
        Some((pid, entry.path(), parent, threads))
    })
}

/// A count of processes and of their threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    pub processes: u32,
    pub threads: u32,
}

/// Counts `leader`, its descendants, and the orphans that its parent adopted.
pub fn count_family(leader: pid_t) -> Census {
    let mut children: HashMap<pid_t, Vec<(pid_t, u32)>> = HashMap::new();
    let mut pending = Vec::new();
    for (pid, _, parent, threads) in processes() {
        children.entry(parent).or_default().push((pid, threads));
        if pid == leader {
            pending.push(parent);
        }
    }
    let mut census = Census::default();
    while let Some(parent) = pending.pop() {
        for (pid, threads) in children.remove(&parent).unwrap_or_default() {
            census.processes += 1;
            census.threads += threads;
            pending.push(pid);
        }
    }
    census
}

/// The number of threads that count against our user's `RLIMIT_NPROC`.
pub fn count_own_users_threads() -> u32 {
    // SAFETY: `getuid` has no preconditions.
    let user = unsafe { libc::getuid() };
    let is_ours = |folder: &Path| fs::metadata(folder).is_ok_and(|folder| folder.uid() == user);
    processes().filter(|(_, folder, ..)| is_ours(folder)).map(|(.., threads)| threads).sum()
}

/// A thread of a child, stopped in a system call.
#[derive(Clone, Copy, Debug)]
pub struct Thread(pub pid_t);

impl Thread {
    /// Whether the thread exists and is part of `process`.
    pub fn belongs_to(self, process: pid_t) -> bool {
        // SAFETY: signal 0 only checks that the target exists.
        unsafe { libc::syscall(libc::SYS_tgkill, process, self.0, 0) == 0 }
    }

    /// Writes one byte of the thread's memory, and says whether that worked.
    pub fn write_byte(self, address: u64, mut byte: u8) -> bool {
        let local = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: 1 };
        // SAFETY: `local` describes `byte`; the kernel checks the other process's address.
        unsafe { libc::process_vm_writev(self.0, &local, 1, &remote, 1, 0) == 1 }
    }

    /// Reads a NUL-terminated path from the thread's memory.
    pub fn read_path(self, address: u64) -> Option<PathBuf> {
        const PAGE: usize = 4096;
        let mut bytes = vec![0u8; PAGE];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: PAGE };
        // In two parts, because the page after the string may not be mapped.
        let first = PAGE - address as usize % PAGE;
        let remote = [
            libc::iovec { iov_base: address as *mut _, iov_len: first },
            libc::iovec { iov_base: address.wrapping_add(first as u64) as *mut _, iov_len: PAGE - first },
        ];
        // SAFETY: `local` describes `bytes`; the kernel checks the other process's addresses.
        let read = unsafe { libc::process_vm_readv(self.0, &local, 1, remote.as_ptr(), 2, 0) };
        let length = bytes[..usize::try_from(read).ok()?].iter().position(|&byte| byte == 0)?;
        bytes.truncate(length);
        Some(OsString::from_vec(bytes).into())
    }

    /// The file that a call of this thread names, as an absolute path without symbolic links.
    pub fn resolve(self, file: FileArgument, arguments: &[u64; 6]) -> Option<PathBuf> {
        let path = match file.path.map(|index| arguments[index]) {
            None | Some(0) => PathBuf::new(),
            Some(address) => self.read_path(address)?,
        };
        let start = match file.descriptor.map(|index| arguments[index] as i32) {
            _ if path.is_absolute() => PathBuf::from("/"),
            None | Some(libc::AT_FDCWD) => fs::read_link(format!("/proc/{}/cwd", self.0)).ok()?,
            Some(fd) => fs::read_link(format!("/proc/{}/fd/{fd}", self.0)).ok()?,
        };
        let text = path.as_os_str().as_encoded_bytes();
        let follow = text.ends_with(b"/")
            || text.ends_with(b"/.")
            || match file.link {
                Link::Followed => true,
                Link::Kept => false,
                Link::ByFlags(index) => arguments[index] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
            };
        self.walk(start, &path, follow, &mut 40)
    }

    /// Unlike `canonicalize`, this accepts missing files, and reads `/proc/self` as the thread would.
    fn walk(self, mut at: PathBuf, path: &Path, follow_last: bool, links_left: &mut u32) -> Option<PathBuf> {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::RootDir => at = PathBuf::from("/"),
                Component::ParentDir => drop(at.pop()),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name)
                    if at == Path::new("/proc") && (name == "self" || name == "thread-self") =>
                {
                    at.push(self.0.to_string());
                }
                Component::Normal(name) => {
                    at.push(name);
                    if (follow_last || components.peek().is_some())
                        && let Ok(target) = fs::read_link(&at)
                    {
                        *links_left = links_left.checked_sub(1)?;
                        at.pop();
                        at = self.walk(at, &target, true, links_left)?;
                    }
                }
            }
        }
        Some(at)
    }
}
