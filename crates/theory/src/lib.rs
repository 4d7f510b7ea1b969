//! Strings, regular expressions, number parsing and integers of a fixed width as terms, for any language.
//!
//! A [`Text`] is a window on a row of code units, each an integer term. Slices, the results of searches and the
//! groups of a match are windows on the same row, so they copy nothing, and tests on them reuse the row's atoms.
//! The ends of a window are [`Offset`]s, which know their bounds: what is constant folds away.
//!
//! Operations that visit every unit need a *bounded* text. The caller gets one from [`Text::narrowed`], after it
//! has put the bound in the path condition.

mod class;
mod compare;
mod encoding;
mod number;
mod offset;
mod regex;
mod rewrite;
mod search;
mod split;
mod store;
mod text;
pub mod word;

pub use class::CharClass;
pub use encoding::{ByteOrder, integer_from_bytes, integer_to_bytes};
pub use number::{IntegerSyntax, LetterCase, digits_of, fits_digits};
pub use offset::Offset;
pub use regex::{Anchor, Anchoring, Group, Look, Matching, Pattern, Regex, TooLarge};
pub use rewrite::{lower_ascii, upper_ascii};
pub use search::{Found, Side};
pub use split::{Separator, Split};
pub use text::{Cut, Text};
