//! Reads a trace from memory that the code under test could have written to.

use pathcomb_model::Trace;
use postcard::de_flavors::{Flavor, Slice};
use postcard::{Deserializer, Error, Result};
use serde::Deserialize;

/// How many bytes of stack reading may take. The deepest real trace needs a small part of this.
const MOST_STACK: usize = 512 << 10;

/// None for bytes that are no trace.
pub fn decode_trace(bytes: &[u8]) -> Option<Trace> {
    let source = Shallow { bytes: Slice::new(bytes), start: stack_position() };
    Trace::deserialize(&mut Deserializer::from_flavor(source)).ok()
}

/// Bytes that end when values nest too deeply. The format itself has no notion of depth.
struct Shallow<'de> {
    bytes: Slice<'de>,
    start: usize,
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl<'de> Flavor<'de> for Shallow<'de> {
    type Remainder = &'de [u8];
    type Source = &'de [u8];

    #[inline]
    fn pop(&mut self) -> Result<u8> {
        if stack_position().abs_diff(self.start) > MOST_STACK {
            return Err(Error::DeserializeBadEncoding);
        }
        self.bytes.pop()
    }

    fn size_hint(&self) -> Option<usize> {
        self.bytes.size_hint()
    }

    fn try_take_n(&mut self, count: usize) -> Result<&'de [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> Result<&'de [u8]> {
        self.bytes.finalize()
    }
}
