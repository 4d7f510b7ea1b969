//! Big-endian numbers, as class files hold them.

/// What is wrong with some bytes, as a phrase.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub String);

impl Damage {
    pub fn new(phrase: impl Into<String>) -> Damage {
        Damage(phrase.into())
    }
}

/// Reads from the front of a slice.
#[derive(Clone, Debug)]
pub struct Reader<'b> {
    bytes: &'b [u8],
    position: usize,
}

macro_rules! numbers {
    ($($name:ident),*) => {$(
        #[inline]
        pub fn $name(&mut self) -> Result<$name, Damage> {
            let bytes = self.rest().first_chunk().ok_or_else(ends_early)?;
            self.position += size_of::<$name>();
            Ok($name::from_be_bytes(*bytes))
        }
    )*};
}

impl<'b> Reader<'b> {
    pub fn new(bytes: &'b [u8]) -> Reader<'b> {
        Reader { bytes, position: 0 }
    }

    numbers!(u8, i8, u16, i16, u32, i32, u64, i64);

    pub fn take(&mut self, count: usize) -> Result<&'b [u8], Damage> {
        let taken = self.rest().get(..count).ok_or_else(ends_early)?;
        self.position += count;
        Ok(taken)
    }

    /// A count of 16 bits, and then that many items.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Damage>,
    ) -> Result<Vec<T>, Damage> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    /// A count of 32 bits, and then that many UTF-16 code units.
    pub fn units(&mut self) -> Result<Vec<u16>, Damage> {
        let count = self.u32()? as usize;
        Ok(self.take(2 * count)?.chunks_exact(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])).collect())
    }

    /// The same as text, with lone surrogates replaced.
    pub fn text(&mut self) -> Result<String, Damage> {
        Ok(String::from_utf16_lossy(&self.units()?))
    }

    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub fn rest(&self) -> &'b [u8] {
        &self.bytes[self.position..]
    }

    /// What has been read since an earlier position.
    pub(crate) fn since(&self, start: usize) -> &'b [u8] {
        &self.bytes[start..self.position]
    }
}

fn ends_early() -> Damage {
    Damage::new("it ends too early")
}

pub(crate) trait Put {
    fn put16(&mut self, value: u16);
    fn put32(&mut self, value: u32);
}

impl Put for Vec<u8> {
    fn put16(&mut self, value: u16) {
        self.extend(value.to_be_bytes());
    }

    fn put32(&mut self, value: u32) {
        self.extend(value.to_be_bytes());
    }
}
