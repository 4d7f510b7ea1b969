//! Random numbers and texts, and random changes to them.

use num_traits::ToPrimitive;
use pathcomb_term::{BigInt, Domain};

use super::Generator;
use super::theme::Numbers;

const DIGITS: &str = "0123456789";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MARKS: &str = " -._,/:+=()[]{}*#%@'\"\\\n\t";
const FOREIGN: &str = "éßÅ٣中\u{0}";
const SPECIAL_FLOATS: [f64; 8] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e-9, 1e18, 1e308, -1.0];
const MAX_TEXT: usize = 200;

/// The label with this number: `a`, `b`, and after `z`, `aa`.
pub(super) fn label(count: usize) -> Vec<u32> {
    vec![u32::from('a') + (count % 26) as u32; 1 + count / 26]
}

fn bits(domain: Domain) -> u32 {
    match domain.range() {
        (Some(low), Some(high)) => (high - low).ilog2() + 1,
        _ => u64::BITS,
    }
}

impl Generator<'_> {
    pub(super) fn int(&mut self) -> BigInt {
        let from_code = if self.theme.numbers == Numbers::Wild {
            0.4
        } else if self.nesting == 0 {
            0.08
        } else {
            0.01
        };
        if self.chance(from_code)
            && let Some(literal) = self.rng.choice(&self.literals.ints)
        {
            return literal + [0, 0, 1, -1][self.rng.usize(..4)];
        }
        let scale = self.theme.scale as i64;
        BigInt::from(match self.theme.numbers {
            Numbers::Indices(first) => first + self.rng.i64(0..scale),
            Numbers::Bits => self.rng.i64(0..2),
            Numbers::Small => self.rng.i64(-2..=scale + 2),
            Numbers::Positive => self.rng.i64(1..=(4 * scale).max(20)),
            Numbers::Wild => {
                let digits = if self.chance(0.8) { self.rng.u32(1..4) } else { self.rng.u32(4..16) };
                self.rng.i64(0..10i64.pow(digits)) * if self.chance(0.3) { -1 } else { 1 }
            }
        })
    }

    /// It may lie outside the domain, into which it is wrapped before it runs.
    pub(super) fn word(&mut self, domain: Domain) -> BigInt {
        let extreme = if self.theme.numbers == Numbers::Wild { 0.4 } else { 0.04 };
        if self.chance(extreme) { self.extreme(domain) } else { self.int() }
    }

    pub(super) fn changed_word(&mut self, number: &BigInt, domain: Domain) -> BigInt {
        match self.rng.u8(..10) {
            0 => self.extreme(domain),
            1 => number ^ (BigInt::from(1) << self.rng.u32(..bits(domain))),
            _ => self.changed_int(number),
        }
    }

    /// A value at or beside a limit of the type or a power of two, or else any of its values.
    fn extreme(&mut self, domain: Domain) -> BigInt {
        let (Some(low), Some(high)) = domain.range() else { return self.int() };
        let power = 1i128 << self.rng.u32(..bits(domain));
        BigInt::from(match self.rng.u8(..10) {
            0..3 => high - self.rng.i128(0..4) / 3,
            3..5 => low + self.rng.i128(0..4) / 3,
            5..7 => power + self.rng.i128(-1..=1),
            7 => -power + self.rng.i128(-1..=1),
            _ => self.rng.i128(low..=high),
        })
    }

    pub(super) fn int_between(&mut self, low: i64, high: i64) -> i64 {
        match self.int().to_i64().filter(|number| (low..=high).contains(number)) {
            Some(number) if self.rng.bool() => number,
            _ => self.rng.i64(low..=high.max(low)),
        }
    }

    pub(super) fn changed_int(&mut self, number: &BigInt) -> BigInt {
        match self.rng.u8(..16) {
            0..3 => number + 1,
            3..6 => number - 1,
            6 => number + self.rng.i64(-10..=10),
            7 => -number,
            8 => number * [2, 10, 1000][self.rng.usize(..3)],
            9 => number / 2,
            10 => self.rng.choice(&self.literals.ints).cloned().unwrap_or_default(),
            11 => self.rng.i64(-1..=2).into(),
            _ => self.int(),
        }
    }

    pub(super) fn float(&mut self) -> f64 {
        let whole = self.int().to_f64().unwrap_or(0.0);
        match self.rng.u8(..20) {
            0 if self.nesting == 0 || self.theme.numbers == Numbers::Wild => {
                SPECIAL_FLOATS[self.rng.usize(..SPECIAL_FLOATS.len())]
            }
            1..4 => self.rng.choice(&self.literals.floats).copied().unwrap_or(whole),
            4..9 => f64::from(self.rng.u8(1..10)) / 10.0,
            9..13 => whole + f64::from(self.rng.u8(1..4)) / 4.0,
            _ => whole,
        }
    }

    pub(super) fn changed_float(&mut self, number: f64) -> f64 {
        match self.rng.u8(..10) {
            0 => number + 1.0,
            1 => number - 1.0,
            2 => -number,
            3 => number * [2.0, 10.0, 1000.0][self.rng.usize(..3)],
            4 => number / [2.0, 10.0, 1000.0][self.rng.usize(..3)],
            5 => SPECIAL_FLOATS[self.rng.usize(..SPECIAL_FLOATS.len())],
            _ => self.float(),
        }
    }

    pub(super) fn text(&mut self) -> Vec<u32> {
        if self.theme.has_labels && self.chance(0.95) {
            return label(self.rng.usize(..self.theme.scale));
        }
        if self.chance(0.04) {
            return self.document(0).chars().map(u32::from).take(MAX_TEXT).collect();
        }
        let pieces = [0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 5][self.rng.usize(..11)];
        (0..pieces).flat_map(|_| self.piece()).take(MAX_TEXT).collect()
    }

    pub(super) fn bytes(&mut self) -> Vec<u8> {
        if self.rng.bool() {
            return self.text().into_iter().map(|unit| unit as u8).collect();
        }
        (0..self.rng.usize(..=2 * self.theme.scale)).map(|_| self.rng.u8(..)).collect()
    }

    /// A JSON text. Programs parse these with native code, which neither the solver nor small edits get through.
    fn document(&mut self, depth: u32) -> String {
        // Texts that are neighbours in the code are often a key and its value, or the keys of one object.
        let first = self.rng.usize(..self.literals.texts.len().max(1));
        let literals = self.literals;
        let word = |place: usize| {
            let units = literals
                .texts
                .get(first + place)
                .into_iter()
                .flatten()
                .filter_map(|&unit| char::from_u32(unit));
            format!(
                "\"{}\"",
                units.filter(|&unit| unit != '"' && unit != '\\' && !unit.is_control()).collect::<String>()
            )
        };
        match self.rng.u8(..if depth < 2 { 10 } else { 4 }) {
            0 | 1 => self.int().to_string(),
            2 => word(0),
            3 => ["true", "false", "null", "0.5"][self.rng.usize(..4)].to_owned(),
            4 | 5 => format!(
                "[{}]",
                (0..self.rng.u8(..3)).map(|_| self.document(depth + 1)).collect::<Vec<_>>().join(", ")
            ),
            _ => {
                let entries = (0..self.rng.usize(..5)).map(|place| {
                    let value = if self.chance(0.4) { word(place + 1) } else { self.document(depth + 1) };
                    format!("{}: {value}", word(place))
                });
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// A word, a number, a mark, or a text from the code.
    pub(super) fn piece(&mut self) -> Vec<u32> {
        if self.chance(0.4)
            && let Some(literal) = self.rng.choice(&self.literals.texts)
        {
            return literal.clone();
        }
        let (alphabet, length) = match self.rng.u8(..10) {
            0..2 => (DIGITS, self.rng.usize(1..=3)),
            2..4 => (DIGITS, self.rng.usize(4..=20)),
            4..6 => (&LOWER[..self.theme.scale.min(LOWER.len())], self.rng.usize(1..=6)),
            6 => (LOWER, self.rng.usize(1..=8)),
            7 => (UPPER, self.rng.usize(1..=4)),
            _ => (MARKS, 1),
        };
        (0..length).map(|_| self.unit_of(alphabet)).collect()
    }

    fn unit_of(&mut self, alphabet: &str) -> u32 {
        alphabet.chars().nth(self.rng.usize(..alphabet.chars().count())).map_or(0, u32::from)
    }

    /// A character that is mostly of the same class as its neighbour.
    fn unit_like(&mut self, neighbour: Option<u32>) -> u32 {
        let classes = [DIGITS, LOWER, UPPER, MARKS];
        let same = classes.into_iter().find(|class| class.chars().any(|unit| Some(unit.into()) == neighbour));
        match (self.rng.u8(..20), same) {
            (0..12, Some(class)) => self.unit_of(class),
            (12, _) => self.unit_of(FOREIGN),
            (13..16, _) => {
                let literal = self.rng.choice(&self.literals.texts);
                literal.and_then(|literal| self.rng.choice(literal)).copied().unwrap_or(' '.into())
            }
            _ => {
                let class = classes[self.rng.usize(..classes.len())];
                self.unit_of(class)
            }
        }
    }

    pub(super) fn change_text(&mut self, units: &mut Vec<u32>) {
        let at = self.rng.usize(..=units.len());
        let end = self.rng.usize(at..=units.len());
        let edge = [0, at, units.len()][self.rng.usize(..3)];
        match self.rng.u8(..16) {
            0..5 if at < units.len() => units[at] = self.unit_like(Some(units[at])),
            5 if !units.is_empty() => {
                let last = units.len() - 1;
                units[last] = self.unit_like(Some(units[last]));
            }
            6 | 7 => units.insert(edge, self.unit_like(units.get(edge.saturating_sub(1)).copied())),
            8 if at < units.len() => drop(units.remove(at)),
            9 => drop(units.drain(at..end)),
            10 => drop(units.splice(at..at, units[at..end].to_vec())),
            11 | 12 => drop(units.splice(edge..edge, self.piece())),
            13 => {
                let piece = self.piece();
                units.splice(edge.min(at)..(edge.min(at) + piece.len()).min(units.len()), piece);
            }
            _ => *units = self.text(),
        }
        units.truncate(MAX_TEXT);
    }

    /// Cuts a text, or pads it with characters like its own.
    pub(super) fn resize_text(&mut self, units: &mut Vec<u32>, length: usize) {
        units.truncate(length);
        while units.len() < length {
            let like = units.last().copied().unwrap_or('0'.into());
            units.push(if self.chance(0.9) && (48..58).contains(&like) {
                self.unit_of(DIGITS)
            } else {
                like
            });
        }
    }
}
