//! What the values of one random case have in common.
//!
//! Real inputs are seldom independent: numbers index the collections beside them, rows are as long as the table is
//! high, and the keys of a map turn up again among its values. A theme makes such agreement likely.

use fastrand::Rng;
use num_traits::ToPrimitive;
use pathcomb_model::{Case, Value};

use super::chance;

#[derive(Clone, Copy, Debug)]
pub(super) struct Theme {
    /// The usual length of an outer collection, and the number of distinct indices and labels.
    pub scale: usize,
    pub numbers: Numbers,
    pub rows: Rows,
    /// Whether texts are one-letter labels.
    pub has_labels: bool,
    /// Whether unknown types that could be numbers or texts are all texts.
    pub prefers_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Numbers {
    /// `scale` numbers from this one on.
    Indices(i64),
    Bits,
    Small,
    Positive,
    Wild,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Rows {
    Square,
    Ragged,
    Fixed(usize),
}

impl Theme {
    pub fn random(rng: &mut Rng) -> Theme {
        let scale = match rng.u8(..20) {
            0..2 => 1,
            2..14 => rng.usize(2..=4),
            14..19 => rng.usize(5..=9),
            _ => rng.usize(10..=40),
        };
        let numbers = match rng.u8(..20) {
            0..8 => Numbers::Indices(0),
            8..10 => Numbers::Indices(1),
            10 => Numbers::Bits,
            11..14 => Numbers::Small,
            14..18 => Numbers::Positive,
            _ => Numbers::Wild,
        };
        let rows = match rng.u8(..10) {
            0..4 => Rows::Square,
            4..8 => Rows::Ragged,
            _ => Rows::Fixed(rng.usize(1..=3)),
        };
        let prefers_text = chance(rng, 0.08);
        Theme {
            scale,
            numbers,
            rows,
            has_labels: chance(rng, if prefers_text { 0.8 } else { 0.3 }),
            prefers_text,
        }
    }

    /// A theme that mostly agrees with the values that a case has.
    pub fn like(case: &Case, rng: &mut Rng) -> Theme {
        let mut theme = Theme::random(rng);
        let (mut sizes, mut longest_text) = (Vec::new(), 0);
        for argument in case.calls.iter().flat_map(|call| &call.arguments) {
            match argument.chosen() {
                Value::Collection(_, items) => sizes.push(items.len()),
                Value::Map(_, entries) => sizes.push(entries.len()),
                Value::Int(number) => sizes.extend(number.to_usize()),
                Value::Text(_, units) => longest_text = longest_text.max(units.len()),
                _ => {}
            }
        }
        sizes.retain(|size| (1..=40).contains(size));
        if chance(rng, 0.7) {
            let size = if rng.bool() { sizes.first() } else { sizes.iter().max() };
            theme.scale = size.copied().unwrap_or(theme.scale);
            theme.has_labels = longest_text == 1 || longest_text == 0 && theme.has_labels;
        }
        theme
    }
}
