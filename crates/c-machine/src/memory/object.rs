//! One allocation: a global, a local whose address is taken, or a block of the heap.

use std::ops::Range;
use std::rc::Rc;

use pathcomb_c_code::FunctionId;
use pathcomb_model::{Path, SiteId};
use pathcomb_term::Term;

use crate::value::Extras;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The id is not in use in this run.
    #[default]
    Absent,
    Function,
    Global,
    Constant,
    /// A global that no unit defines.
    External,
    Stack,
    Heap,
    Argument,
    /// It belongs to the model of libc.
    Library,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Life {
    #[default]
    Alive,
    Freed,
    /// Its scope has ended.
    Expired,
}

/// What the bytes past those that have been laid out hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Rest {
    #[default]
    Undefined,
    Byte(u8),
    /// A text has units of this size, and a zero after them.
    Input {
        path: Path,
        known: Rc<[u8]>,
        text_unit: Option<u8>,
    },
}

/// What a message says about an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Label {
    #[default]
    None,
    Global(u32),
    Slot(FunctionId, u32),
    Named(Rc<str>),
    /// It was allocated at this site, and was this one among the run's allocations.
    Made(SiteId, u32),
}

/// Says which byte of which value with an extra a byte is. It is zero for a plain byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mark(pub u32);

impl Mark {
    pub const PLAIN: Mark = Mark(0);
    pub const UNDEFINED: Mark = Mark::new(Extras::UNDEFINED, 0);

    pub const fn new(extra: u32, byte: usize) -> Mark {
        Mark(extra << 4 | byte as u32)
    }

    pub fn extra(self) -> u32 {
        self.0 >> 4
    }

    pub fn byte(self) -> usize {
        (self.0 & 15) as usize
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// How many of the first bytes can be read, and written, without a look at anything but their marks.
    pub readable: u32,
    pub writable: u32,
    /// Where the size has a term, there may be more bytes than the object has in this run.
    pub bytes: Vec<u8>,
    pub marks: Vec<Mark>,
    pub rest: Rest,
    pub kind: Kind,
    pub life: Life,
    pub size: u64,
    pub size_term: Option<Term>,
    pub label: Label,
    /// The parts of an argument that have not been read yet.
    pub unread: Vec<(Range<u64>, Path)>,
    /// Whether it differs from what a run starts with.
    pub is_changed: bool,
    /// Whether its address may outlive it.
    pub has_escaped: bool,
}

impl Object {
    /// Makes it a new object, and keeps the room that its bytes had.
    pub fn renew(&mut self, kind: Kind, label: Label, size: u64, size_term: Option<Term>, rest: Rest) {
        self.bytes.clear();
        self.marks.clear();
        self.unread.clear();
        (self.kind, self.life, self.label, self.has_escaped) = (kind, Life::Alive, label, false);
        (self.size, self.size_term, self.rest) = (size, size_term, rest);
        (self.readable, self.writable) = (0, 0);
    }

    pub fn end(&mut self, life: Life) {
        (self.life, self.readable, self.writable) = (life, 0, 0);
        self.bytes.clear();
        self.marks.clear();
    }

    pub fn refresh_limits(&mut self) {
        let is_simple = self.life == Life::Alive && self.size_term.is_none() && self.unread.is_empty();
        self.readable = if is_simple { self.size.min(self.bytes.len() as u64) as u32 } else { 0 };
        self.writable = if self.is_changed && self.kind != Kind::Constant { self.readable } else { 0 };
    }

    /// Lays out the bytes up to `end`, unless they are an input's.
    pub fn extend_plainly(&mut self, end: usize) {
        let (byte, mark) =
            if let Rest::Byte(byte) = self.rest { (byte, Mark::PLAIN) } else { (0, Mark::UNDEFINED) };
        self.bytes.resize(end, byte);
        self.marks.resize(end, mark);
    }

    /// The bits of up to eight plain bytes.
    #[inline(always)]
    pub fn plain(&self, offset: usize, size: usize) -> Option<u64> {
        fn read<const N: usize>(object: &Object, offset: usize) -> Option<u64> {
            let marks: &[Mark; N] = object.marks.get(offset..)?.first_chunk()?;
            let mut bytes = [0; 8];
            bytes[..N].copy_from_slice(object.bytes.get(offset..)?.first_chunk::<N>()?);
            (marks.iter().fold(0, |all, mark| all | mark.0) == 0).then(|| u64::from_le_bytes(bytes))
        }
        match size {
            1 => read::<1>(self, offset),
            2 => read::<2>(self, offset),
            4 => read::<4>(self, offset),
            8 => read::<8>(self, offset),
            _ => None,
        }
    }

    /// Writes up to eight plain bytes that have been laid out, and says whether it could.
    #[inline(always)]
    pub fn set_plain(&mut self, offset: usize, size: usize, bits: u64) -> bool {
        fn write<const N: usize>(object: &mut Object, offset: usize, bits: u64) -> Option<()> {
            *object.marks.get_mut(offset..)?.first_chunk_mut()? = [Mark::PLAIN; N];
            object.bytes.get_mut(offset..)?.first_chunk_mut::<N>()?.copy_from_slice(&bits.to_le_bytes()[..N]);
            Some(())
        }
        let written = match size {
            1 => write::<1>(self, offset, bits),
            2 => write::<2>(self, offset, bits),
            4 => write::<4>(self, offset, bits),
            8 => write::<8>(self, offset, bits),
            _ => None,
        };
        written.is_some()
    }
}
