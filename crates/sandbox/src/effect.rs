//! What a run tried to do to the world outside.

use std::fmt;

/// A kind of attempt that makes a run unfit to become a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// Started a process, or replaced its program.
    Spawn,
    /// Signalled or adjusted another process.
    Signal,
    /// Opened, bound or connected a socket.
    Network,
    /// Created, changed or removed a file outside the scratch folder.
    Write,
    /// Made a call that administers the system, such as `mount`, `ptrace` or `setsid`.
    Privileged,
    /// Ran into the limit on processes, threads or file size.
    Limit,
}

impl Effect {
    /// Every kind, in the order of their discriminants.
    pub const ALL: [Self; 6] =
        [Self::Spawn, Self::Signal, Self::Network, Self::Write, Self::Privileged, Self::Limit];

    pub(crate) fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Spawn => "starts a process",
            Self::Signal => "signals another process",
            Self::Network => "uses the network",
            Self::Write => "writes outside its temporary folder",
            Self::Privileged => "makes a privileged system call",
            Self::Limit => "exceeds a limit on processes, threads or file size",
        })
    }
}

/// A set of [`Effect`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Effects(pub(crate) u8);

impl Effects {
    /// Whether nothing was attempted.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `effect` was attempted.
    pub fn contains(self, effect: Effect) -> bool {
        self.0 & effect.bit() != 0
    }

    /// The members, in the order of [`Effect::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |&effect| self.contains(effect))
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        Self(effects.into_iter().fold(0, |bits, effect| bits | effect.bit()))
    }
}

impl fmt::Debug for Effects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
