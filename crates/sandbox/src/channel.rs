//! Messages between processes: a little-endian `u32` length, then that many bytes.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use crate::sys;

const HEADER: usize = size_of::<u32>();
const READ_SIZE: usize = 1 << 16;

/// Why a frame was not sent or received.
#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    /// The deadline passed. After a receive, the channel can still be used.
    #[error("the other process did not answer in time")]
    TimedOut,
    /// The other end is closed, perhaps in the middle of a frame.
    #[error("the other process closed the connection")]
    Closed,
    /// A frame exceeds the cap. After a receive, the channel is of no more use.
    #[error("a message of {size} bytes exceeds the limit of {limit}")]
    TooLarge {
        /// The frame's length.
        size: usize,
        /// The cap.
        limit: usize,
    },
    /// Any other failure of the socket.
    #[error("cannot talk to the other process: {0}")]
    Io(io::Error),
}

impl From<io::Error> for ChannelError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Self::Closed,
            _ => Self::Io(error),
        }
    }
}

/// One end of a stream of frames. It reads ahead, so only one process may receive on it.
#[derive(Debug)]
pub struct Channel {
    stream: UnixStream,
    max_frame: usize,
    received: Vec<u8>,
    /// How much of `received` has been handed out.
    consumed: usize,
}

impl Channel {
    /// The cap on a frame's length unless [`Channel::with_max_frame`] sets another.
    pub const DEFAULT_MAX_FRAME: usize = 256 << 20;

    /// A channel over a connected Unix stream socket.
    pub fn new(socket: impl Into<OwnedFd>) -> Self {
        let stream = UnixStream::from(socket.into());
        Self { stream, max_frame: Self::DEFAULT_MAX_FRAME, received: Vec::new(), consumed: 0 }
    }

    /// Two connected ends. One can go to [`crate::Policy::inherit`].
    pub fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(one, other)| (Self::new(one), Self::new(other)))
    }

    /// Caps the length of frames in both directions.
    #[must_use]
    pub fn with_max_frame(mut self, bytes: usize) -> Self {
        self.max_frame = bytes.min(u32::MAX as usize);
        self
    }

    /// Sends one frame, for as long as that takes. Never raises `SIGPIPE`.
    pub fn send(&mut self, frame: &[u8]) -> Result<(), ChannelError> {
        self.send_until(frame, None)
    }

    /// Sends one frame unless the other end stops reading until the deadline. After a time-out part of
    /// the frame may be gone, and nothing more should be sent.
    pub fn send_until(&mut self, frame: &[u8], deadline: Option<Instant>) -> Result<(), ChannelError> {
        self.check_size(frame.len())?;
        let bytes = [&(frame.len() as u32).to_le_bytes(), frame].concat();
        let (fd, mut rest) = (self.stream.as_raw_fd(), &bytes[..]);
        while !rest.is_empty() {
            let flags = libc::MSG_NOSIGNAL | libc::MSG_DONTWAIT;
            // SAFETY: the pointer and the length describe `rest`.
            match sys::check(unsafe { libc::send(fd, rest.as_ptr().cast(), rest.len(), flags) }) {
                Ok(sent) => rest = &rest[sent as usize..],
                Err(error) => self.wait_after(error, libc::POLLOUT, deadline)?,
            }
        }
        Ok(())
    }

    /// The next frame. What arrived of it before a time-out is kept for the next call, so a caller can
    /// wait in short slices and look at the interrupt flag in between.
    pub fn receive(&mut self, deadline: Option<Instant>) -> Result<Vec<u8>, ChannelError> {
        loop {
            if let Some((header, rest)) = self.received[self.consumed..].split_first_chunk::<HEADER>() {
                let size = u32::from_le_bytes(*header) as usize;
                self.check_size(size)?;
                if let Some(frame) = rest.get(..size) {
                    self.consumed += HEADER + size;
                    return Ok(frame.to_vec());
                }
            }
            self.read_more(deadline)?;
        }
    }

    fn read_more(&mut self, deadline: Option<Instant>) -> Result<(), ChannelError> {
        self.received.drain(..std::mem::take(&mut self.consumed));
        self.received.reserve(READ_SIZE);
        let (fd, room) = (self.stream.as_raw_fd(), self.received.spare_capacity_mut());
        // SAFETY: the pointer and the length describe `room`.
        match sys::check(unsafe { libc::recv(fd, room.as_mut_ptr().cast(), room.len(), libc::MSG_DONTWAIT) })
        {
            Ok(0) => return Err(ChannelError::Closed),
            // SAFETY: the kernel has filled that many bytes of the spare capacity.
            Ok(read) => unsafe { self.received.set_len(self.received.len() + read as usize) },
            Err(error) => self.wait_after(error, libc::POLLIN, deadline)?,
        }
        Ok(())
    }

    /// Waits for `events` if `error` only says that the socket was not ready.
    fn wait_after(
        &self,
        error: io::Error,
        events: i16,
        deadline: Option<Instant>,
    ) -> Result<(), ChannelError> {
        if !matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) {
            return Err(error.into());
        }
        let ready =
            sys::poll(&mut [libc::pollfd { fd: self.stream.as_raw_fd(), events, revents: 0 }], deadline)?;
        if ready { Ok(()) } else { Err(ChannelError::TimedOut) }
    }

    fn check_size(&self, size: usize) -> Result<(), ChannelError> {
        if size > self.max_frame {
            Err(ChannelError::TooLarge { size, limit: self.max_frame })
        } else {
            Ok(())
        }
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

impl From<Channel> for OwnedFd {
    fn from(channel: Channel) -> Self {
        channel.stream.into()
    }
}
