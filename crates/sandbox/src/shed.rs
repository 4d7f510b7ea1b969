//! Lets a fork that never calls `exec` give back its copy of the heap.
//!
//! The copy costs nothing at first, but each page that the parent then changes or frees is kept for the fork alone.

use std::ops::Range;

/// Smaller mappings are not worth it, and include those of the dynamic loader.
const LEAST_BYTES: usize = 256 << 10;

/// Neither allocates nor locks.
///
/// # Safety
/// Afterwards the process must use no memory but this thread's stack and its thread-local variables, and what is
/// mapped from files.
pub unsafe fn heap() {
    let mut buffer = [0u8; 4096];
    // SAFETY: the path is a C string, and each pointer and length describe a part of `buffer`. That the dropped
    // pages are not needed is the caller's promise.
    unsafe {
        let needed = [buffer.as_ptr() as usize, libc::__errno_location() as usize];
        let (file, mut kept) = (libc::open(c"/proc/self/maps".as_ptr(), libc::O_RDONLY), 0);
        while let filled @ 1.. = libc::read(file, buffer[kept..].as_mut_ptr().cast(), buffer.len() - kept) {
            let end = kept + filled as usize;
            let whole = buffer[..end].iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
            for range in buffer[..whole].split(|&byte| byte == b'\n').filter_map(anonymous) {
                if range.len() >= LEAST_BYTES && !needed.iter().any(|address| range.contains(address)) {
                    libc::madvise(range.start as *mut _, range.len(), libc::MADV_DONTNEED);
                }
            }
            buffer.copy_within(whole..end, 0);
            kept = end - whole;
        }
        libc::close(file);
    }
}

/// The addresses in a line of `/proc/self/maps`, if they are private, writable and of no file.
fn anonymous(line: &[u8]) -> Option<Range<usize>> {
    let mut fields = std::str::from_utf8(line).ok()?.split_ascii_whitespace();
    let (start, end) = fields.next()?.split_once('-')?;
    let is_heap = fields.next()? == "rw-p" && matches!(fields.nth(3), None | Some("[heap]"));
    is_heap.then_some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}
