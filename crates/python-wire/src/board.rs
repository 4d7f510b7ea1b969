//! Memory that the front end, the supervisor and the runner share. What is on it outlives the runner.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};
use std::time::Duration;

/// Pages are only allocated once they are written.
const SIZE: usize = 32 << 20;
const ROOM: usize = SIZE - size_of::<Header>();
const LENGTH: usize = size_of::<u32>();

/// A reading of the monotonic clock, which unlike an `Instant` means the same in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    pub const NEVER: Moment = Moment(u64::MAX);

    pub fn now() -> Moment {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a valid place for the answer.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
        Moment(time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000)
    }

    #[must_use]
    pub fn after(self, time: Duration) -> Moment {
        Moment(self.0.saturating_add(time.as_micros().try_into().unwrap_or(u64::MAX)))
    }
}

/// What the runner is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It is waiting for a batch, or is in the middle of a message.
    Idle,
    /// It owes a reply, and may be killed.
    Busy,
    /// It is about to be killed, and must not reply.
    Condemned,
}

#[repr(C)]
struct Header {
    phase: AtomicU32,
    site: AtomicU32,
    last_signal: AtomicI32,
    /// How many cases of the batch have been started.
    started: AtomicU32,
    run_deadline: AtomicU64,
    deadline: AtomicU64,
    /// The number of records in the upper half and their bytes in the lower, so that one store adds a record.
    filled: AtomicU64,
}

/// The progress of a batch, and its traces so far.
#[derive(Debug)]
pub struct Board(NonNull<Header>);

// SAFETY: the mapping belongs to no thread, and its header is atomic.
unsafe impl Send for Board {}
// SAFETY: as above. Records are written by one runner at a time, and read only after its reply.
unsafe impl Sync for Board {}

impl Board {
    /// A blank board, and the descriptor by which another process can [open](Board::open) it.
    pub fn create() -> io::Result<(Board, OwnedFd)> {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"pathcomb-board".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(SIZE as u64)?;
        Ok((Board::open(file.as_fd())?, file.into()))
    }

    pub fn open(descriptor: BorrowedFd<'_>) -> io::Result<Board> {
        let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, descriptor.as_raw_fd());
        // SAFETY: the kernel chooses the address, so no memory of ours is replaced.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), SIZE, access, libc::MAP_SHARED, fd, 0) };
        let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        start.map(Board).ok_or_else(io::Error::last_os_error)
    }

    fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned and lives as long as `self`, and any bytes make a valid header.
        unsafe { self.0.as_ref() }
    }

    pub fn phase(&self) -> Phase {
        match self.header().phase.load(Acquire) {
            0 => Phase::Idle,
            1 => Phase::Busy,
            _ => Phase::Condemned,
        }
    }

    pub fn set_phase(&self, phase: Phase) {
        self.header().phase.store(phase as u32, Release);
    }

    /// Ends [`Phase::Busy`]. Of a runner that wants to reply and a supervisor that wants to kill, one succeeds.
    pub fn leave_busy(&self, next: Phase) -> bool {
        self.header().phase.compare_exchange(Phase::Busy as u32, next as u32, AcqRel, Acquire).is_ok()
    }

    /// The site that the current run has reached.
    pub fn site(&self) -> &AtomicU32 {
        &self.header().site
    }

    /// The signal that the runner was handling when it ended.
    pub fn last_signal(&self) -> Option<i32> {
        Some(self.header().last_signal.load(Relaxed)).filter(|&signal| signal != 0)
    }

    /// Zero stands for none.
    pub fn set_last_signal(&self, signal: i32) {
        self.header().last_signal.store(signal, Relaxed);
    }

    /// The time past which nothing may run.
    pub fn deadline(&self) -> Moment {
        Moment(self.header().deadline.load(Relaxed))
    }

    pub fn set_deadline(&self, deadline: Moment) {
        self.header().deadline.store(deadline.0, Relaxed);
    }

    /// Gives the runner until this time for what it is doing now.
    pub fn allow_until(&self, deadline: Moment) {
        self.header().run_deadline.store(deadline.0, Relaxed);
    }

    /// Whether the runner has had its time.
    pub fn is_overdue(&self) -> bool {
        Moment::now() > self.deadline().min(Moment(self.header().run_deadline.load(Relaxed)))
    }

    /// Notes that the case after the recorded ones is running.
    pub fn start_case(&self) {
        self.header().started.store(self.filled().0 as u32 + 1, Release);
    }

    /// Whether a case was started and has no record.
    pub fn is_case_open(&self) -> bool {
        self.header().started.load(Acquire) as usize > self.filled().0
    }

    /// Forgets all records.
    pub fn clear(&self) {
        self.header().started.store(0, Release);
        self.header().filled.store(0, Release);
    }

    fn filled(&self) -> (usize, usize) {
        let filled = self.header().filled.load(Acquire);
        ((filled >> 32) as usize, (filled as u32 as usize).min(ROOM))
    }

    /// Whether the batch should end, as a large record might not fit.
    pub fn is_full(&self) -> bool {
        self.filled().1 > ROOM / 2
    }

    /// Adds a record, whole or not at all. Says whether there was room.
    pub fn record(&self, record: &[u8]) -> bool {
        let (count, used) = self.filled();
        let end = used + LENGTH + record.len();
        if end > ROOM {
            return false;
        }
        // SAFETY: the bytes up to `end` lie in the mapping, and nobody reads them before `filled` covers them.
        unsafe {
            let place = self.0.add(1).cast::<u8>().add(used);
            place.cast::<u32>().write_unaligned(record.len() as u32);
            place.add(LENGTH).as_ptr().copy_from_nonoverlapping(record.as_ptr(), record.len());
        }
        self.header().filled.store((count as u64 + 1) << 32 | end as u64, Release);
        true
    }

    /// Decodes the records in order, up to the first that is damaged. Native code under test can write
    /// anywhere, so `decode` sees a copy.
    pub fn records<T>(&self, mut decode: impl FnMut(&[u8]) -> Option<T>) -> Vec<T> {
        let mut copy = vec![0; self.filled().1];
        // SAFETY: `filled` never exceeds the room in the mapping.
        unsafe { self.0.add(1).cast::<u8>().as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr(), copy.len()) };
        let mut rest = &copy[..];
        std::iter::from_fn(|| {
            let (length, after) = rest.split_first_chunk::<LENGTH>()?;
            let (record, after) = after.split_at_checked(u32::from_ne_bytes(*length) as usize)?;
            rest = after;
            decode(record)
        })
        .collect()
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `open` made, and no reference into it outlives `self`.
        unsafe { libc::munmap(self.0.as_ptr().cast(), SIZE) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_show_in_another_mapping() {
        let (ours, descriptor) = Board::create().unwrap();
        let theirs = Board::open(descriptor.as_fd()).unwrap();
        theirs.start_case();
        assert!(ours.is_case_open());
        assert!(theirs.record(b"one") && theirs.record(b"") && !theirs.record(&vec![0; SIZE]));
        assert!(!ours.is_case_open());
        assert_eq!(ours.records(|record| Some(record.to_vec())), [b"one".to_vec(), Vec::new()]);
    }

    #[test]
    fn a_runner_that_is_replying_cannot_be_condemned() {
        let (board, _) = Board::create().unwrap();
        board.set_phase(Phase::Busy);
        assert!(board.leave_busy(Phase::Idle));
        assert!(!board.leave_busy(Phase::Condemned));
        assert_eq!(board.phase(), Phase::Idle);
    }
}
