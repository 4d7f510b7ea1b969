//! Edits that the operands of a comparison suggest: where one of them is in the input, the other goes.

use num_traits::ToPrimitive;
use pathcomb_model::{Case, Comparison, Shape, Value};

use super::Generator;
use super::strings::{MAX_UNITS, Spelling, edit_units, is_string, units};
use crate::inputs::Layout;

const MAX_LENGTH: usize = 200;

impl Generator<'_> {
    /// Tries to bring one comparison to equality, or just past it.
    pub(super) fn tip(&mut self, case: &mut Case, layout: &Layout, leads: &[&Comparison]) -> bool {
        let Some((left, right)) = self.rng.choice(leads).and_then(|lead| lead.nearest.as_ref()) else {
            return false;
        };
        let (seen, wanted) = if self.chance(0.65) { (left, right) } else { (right, left) };
        let positions = |fits: &dyn Fn(&Value) -> bool| -> Vec<usize> {
            (0..layout.len())
                .filter(|&index| !layout.positions[index].is_stream() && fits(layout.value(case, index)))
                .collect()
        };
        let is_number = |value: &Value| matches!(value, Value::Int(_) | Value::Float(_));
        if is_number(seen) && is_number(wanted) {
            let exact = positions(&|value| is_number(value) && number(value) == number(seen));
            let sized = positions(&|value| value.length().map(|length| length as f64) == number(seen));
            let any = positions(&is_number);
            let nudge = [0, 0, 1, -1][self.rng.usize(..4)];
            let new_length = number(wanted).and_then(|length| (length + f64::from(nudge)).to_usize());
            let longest = if self.space.has_numeric_units() { MAX_UNITS } else { MAX_LENGTH };
            if let Some(new_length) = new_length.filter(|&length| length <= longest)
                && (exact.is_empty() || self.rng.bool())
                && let Some(index) = self.rng.choice(sized)
            {
                self.resize(case, layout, index, new_length);
                return true;
            }
            let candidates = if exact.is_empty() || self.chance(0.2) { any } else { exact };
            let Some(index) = self.rng.choice(candidates) else { return false };
            let direction = if self.chance(0.8) { 1 } else { -1 };
            match (layout.value_mut(case, index), seen, wanted) {
                (Value::Int(own), Value::Int(seen), Value::Int(wanted)) => {
                    *own += (wanted - seen) * direction + nudge
                }
                (own, ..) => {
                    let moved = number(own).unwrap_or(0.0) + number(wanted).unwrap_or(0.0)
                        - number(seen).unwrap_or(0.0)
                        + f64::from(nudge);
                    *own = if matches!(own, Value::Int(_)) {
                        Value::int(moved as i64)
                    } else {
                        Value::float(moved)
                    };
                }
            }
            if let (Value::Int(own), &Shape::Range(low, high)) =
                (layout.value_mut(case, index), self.space.shape(layout.positions[index].shape))
            {
                *own = own.clone().max(low.into()).min(high.into());
            }
            return true;
        }
        let (Some(seen), Some(wanted)) = (units(seen), units(wanted)) else { return false };
        let holders =
            positions(&|value| units(value).is_some_and(|own| !occurrences(&own, &seen).is_empty()));
        let candidates = if holders.is_empty() { positions(&is_string) } else { holders };
        let Some(index) = self.rng.choice(candidates) else { return false };
        let mut own = units(layout.value(case, index)).unwrap_or_default();
        let found = occurrences(&own, &seen);
        let at = if self.chance(0.4) { found.last().copied() } else { self.rng.choice(found) };
        match at {
            Some(at) => drop(own.splice(at..at + seen.len(), wanted)),
            None => own = wanted,
        }
        edit_units(layout.value_mut(case, index), |units| *units = own);
        true
    }

    /// The same within one string, in which a number may stand as a character, as bytes or as digits.
    pub(super) fn tip_in_string(&mut self, string: &mut Value, leads: &[&Comparison]) -> bool {
        let Some((left, right)) = self.rng.choice(leads).and_then(|lead| lead.nearest.as_ref()) else {
            return false;
        };
        let (seen, wanted) = if self.chance(0.8) { (left, right) } else { (right, left) };
        let is_wide = matches!(string, Value::Text(..)) && !self.space.has_textual_bytes();
        let top = if is_wide { u16::MAX.into() } else { u8::MAX.into() };
        let mut is_done = false;
        edit_units(string, |own| {
            is_done = match (whole(seen).zip(whole(wanted)), units(seen).zip(units(wanted))) {
                (Some((seen, wanted)), _) => self.tip_number(own, seen, wanted, top),
                (_, Some((seen, wanted))) => {
                    // What was compared may have run on past the input's end.
                    let cuts =
                        [seen.len(), seen.iter().position(|&unit| unit == 0).unwrap_or(seen.len().min(1))];
                    if !cuts.iter().any(|&cut| self.replace(own, &seen[..cut], &wanted)) {
                        self.put(own, &wanted);
                    }
                    true
                }
                _ => false,
            };
            own.truncate(MAX_UNITS);
        });
        is_done
    }

    fn tip_number(&mut self, own: &mut Vec<u32>, seen: i128, wanted: i128, top: u32) -> bool {
        let wanted = wanted.saturating_add([0, 0, 0, 0, 1, -1][self.rng.usize(..6)]);
        // A terminator, or the mark for the end of a file, stands just past the end.
        if let (-1 | 0, Some(unit), true) = (seen, Spelling::Unit.of(wanted, top), self.rng.bool()) {
            own.extend(unit);
            return true;
        }
        let first = if self.rng.bool() { 0 } else { self.rng.usize(..Spelling::ALL.len()) };
        let mut spellings = Spelling::ALL.iter().cycle().skip(first).take(Spelling::ALL.len());
        spellings.any(|spelling| {
            let spelt = spelling.of(wanted, top).and_then(|wanted| Some((spelling.of(seen, top)?, wanted)));
            spelt.is_some_and(|(seen, wanted)| self.replace(own, &seen, &wanted))
        })
    }

    /// Puts the wanted units where the seen ones stand, or now and then before them.
    fn replace(&mut self, own: &mut Vec<u32>, seen: &[u32], wanted: &[u32]) -> bool {
        let found = occurrences(own, seen);
        let at = if self.chance(0.3) { found.last().copied() } else { self.rng.choice(found) };
        let Some(at) = at else { return false };
        let end = if self.chance(0.2) { at } else { at + seen.len() };
        own.splice(at..end, wanted.iter().copied());
        true
    }
}

fn whole(value: &Value) -> Option<i128> {
    match value {
        Value::Int(number) => number.to_i128(),
        _ => number(value).filter(|number| number.abs() < 1e18).map(|number| number as i128),
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => number.to_f64(),
        Value::Float(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    }
}

/// Where a part starts in a text, whatever the case of its letters: code often folds it before comparing.
fn occurrences(text: &[u32], part: &[u32]) -> Vec<usize> {
    let fold = |&unit: &u32| u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_lowercase().into());
    let starts = 0..(text.len() + 1).saturating_sub(part.len());
    starts.filter(|&at| text[at..at + part.len()].iter().map(fold).eq(part.iter().map(fold))).collect()
}
