//! Pointers as plain numbers, so that casts, unions and copies keep their target.

/// Zero is no object. The functions come next, then the globals, then what a run makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

/// Each object has a window of 2^40 addresses, and starts in the middle of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address(pub u64);

const WINDOW_BITS: u32 = 40;
const MIDDLE: u64 = 1 << (WINDOW_BITS - 1);

impl ObjectId {
    /// Keeps every address below 2^63.
    pub const LIMIT: u32 = 1 << 23;

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn start(self) -> Address {
        Address(u64::from(self.0) << WINDOW_BITS | MIDDLE)
    }

    #[inline]
    pub fn at(self, offset: i64) -> Address {
        Address(self.start().0.wrapping_add_signed(offset))
    }
}

impl Address {
    #[inline]
    pub fn object(self) -> ObjectId {
        ObjectId((self.0 >> WINDOW_BITS) as u32)
    }

    #[inline]
    pub fn offset(self) -> i64 {
        (self.0 & (2 * MIDDLE - 1)) as i64 - MIDDLE as i64
    }
}
