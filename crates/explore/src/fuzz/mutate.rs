//! Random edits of a case's values.

use fastrand::Rng;
use num_traits::ToPrimitive;
use pathcomb_model::{Case, Comparison, Passing, Shape, Value};

use super::generate::{leaf_mut, weighted_candidate};
use super::strings::edit_units;
use super::theme::Theme;
use super::{Generator, Literals};
use crate::inputs::{self, Layout, Position, Space};
use crate::types::Typing;

/// Larger cases cost more than they find.
const MAX_POSITIONS: usize = 500;
const MAX_ITEMS: usize = 80;

/// The parent with a few edits. `leads` are comparisons of its run that are worth tipping.
pub(crate) fn mutate(
    space: &Space,
    literals: &Literals,
    rng: &mut Rng,
    parent: &Case,
    leads: &[&Comparison],
    donor: Option<&Case>,
) -> Case {
    let mut case = parent.clone();
    let mut layout = Layout::brief(space, &case);
    let theme = Theme::like(&case, rng);
    let mut generator = Generator::new(space, literals, rng, Typing::of(space, &case, &layout));
    (generator.theme, generator.donor) = (theme, donor);
    if generator.change_mishaps(&mut case) {
        return case;
    }
    let edits = [1, 1, 1, 1, 2, 2, 3, 4, 6][generator.rng.usize(..9)];
    for _ in 0..edits {
        if space.has_numeric_units() && generator.edit_strings(&mut case, &layout, leads) {
            continue;
        }
        let is_done = match generator.rng.u8(..20) {
            0..3 => generator.tip(&mut case, &layout, leads),
            3..9 => generator.change_sequence(&mut case, &layout),
            9 if generator.chance(0.3) => generator.retype(&mut case, &layout),
            _ => false,
        };
        if !is_done && layout.len() > 0 {
            let index = generator.pick_position(&case, &layout);
            generator.change(&mut case, &layout, index);
        }
        layout = Layout::brief(space, &case);
        if layout.len() > MAX_POSITIONS {
            return parent.clone();
        }
    }
    space.mend_aliases(&mut case);
    case
}

impl Generator<'_> {
    /// Most edits go to a case's strings, which hold most of its input. They leave the layout as it is.
    fn edit_strings(&mut self, case: &mut Case, layout: &Layout, leads: &[&Comparison]) -> bool {
        let Some(index) = self.pick_string(case, layout).filter(|_| self.chance(0.7)) else { return false };
        if !(self.chance(0.35) && self.tip_in_string(layout.value_mut(case, index), leads)) {
            self.change_string(layout.value_mut(case, index));
        }
        true
    }

    /// Favours the call under test, and its own arguments over their many parts.
    fn pick_position(&mut self, case: &Case, layout: &Layout) -> usize {
        let first_of_last =
            layout.positions.iter().position(|position| position.call + 1 == case.calls.len());
        let from = first_of_last.filter(|_| self.chance(0.3)).unwrap_or(0);
        let mut index = self.rng.usize(from..layout.len());
        if layout.positions[index].is_receiver(self.space) {
            index = self.rng.usize(..layout.len());
        }
        // A stream without items is one that no run has read.
        let is_idle = |position: &Position, index: usize| position.is_stream() && position.end == index + 1;
        for _ in 0..4 {
            if is_idle(&layout.positions[index], index) {
                index = self.rng.usize(..layout.len());
            }
        }
        if self.chance(0.2) {
            let arguments: Vec<usize> = (from..layout.len())
                .filter(|&index| {
                    layout.positions[index].parent.is_none() && !is_idle(&layout.positions[index], index)
                })
                .collect();
            index = self.rng.choice(arguments).unwrap_or(index);
        } else if self.chance(0.2) {
            index = layout.positions[index].parent.unwrap_or(index);
        }
        while matches!(layout.value(case, index), Value::Choice(..)) && self.chance(0.85) {
            index += 1;
        }
        index
    }

    fn change(&mut self, case: &mut Case, layout: &Layout, index: usize) {
        let position = layout.positions[index];
        if position.ambient == Some(Passing::Mishaps) {
            return;
        }
        self.nesting = position.in_collection.into();
        if position.is_optional(self.space)
            && *layout.value(case, index) != Value::Omitted
            && self.chance(0.2)
        {
            *layout.value_mut(case, index) = Value::Omitted;
            return;
        }
        let is_object = matches!(self.space.shape(position.shape), Shape::Object(_));
        if self.chance(if is_object { 0.5 } else { 0.04 }) && self.share(case, layout, index) {
            return;
        }
        if self.chance(0.2) && self.copy_neighbour(case, layout, index) {
            return;
        }
        if self.chance(0.15) && self.gather(case, layout, index) {
            return;
        }
        let lengths = self.chance(0.1).then(|| lengths(case));
        match (layout.value_mut(case, index), self.space.shape(position.shape)) {
            (Value::Bool(flag), _) => *flag = !*flag,
            (Value::Int(number), &Shape::Range(low, high)) => {
                let changed =
                    self.changed_int(number).to_i64().filter(|changed| (low..=high).contains(changed));
                *number = changed.unwrap_or_else(|| self.int_between(low, high)).into();
            }
            (Value::Int(number), &Shape::Word(domain)) if lengths.is_none() => {
                *number = self.changed_word(number, domain);
            }
            (Value::Int(number), _) => match lengths.and_then(|lengths| self.rng.choice(lengths)) {
                Some(length) => *number = (length as i64 - self.rng.i64(0..2)).into(),
                None => *number = self.changed_int(number),
            },
            (Value::Float(bits), _) => *bits = self.changed_float(f64::from_bits(*bits)).to_bits(),
            (string @ (Value::Text(..) | Value::Bytes(..)), _) if self.space.has_numeric_units() => {
                self.change_string(string);
            }
            (Value::Text(_, units), _) if !self.theme.has_labels || self.chance(0.3) => {
                self.change_text(units)
            }
            (Value::Bytes(_, bytes), _) if !bytes.is_empty() && self.chance(0.3) => {
                let at = self.rng.usize(..bytes.len());
                bytes[at] = self.rng.u8(..);
            }
            (bytes @ Value::Bytes(..), _) => edit_units(bytes, |units| self.change_text(units)),
            (Value::Collection(_, items), &Shape::Collection { element, .. }) if self.chance(0.85) => {
                let item = self.item(element, None);
                self.change_items(items, item);
                if self.chance(0.08) {
                    items.sort_by_key(|item| {
                        if let Value::Int(number) = item.chosen() { Some(number.clone()) } else { None }
                    });
                }
            }
            (Value::Map(_, entries), &Shape::Map { key, value, .. }) if self.chance(0.85) => {
                let count = self.rng.bool().then_some(entries.len());
                let entry = (self.item(key, count), self.item(value, None));
                self.change_items(entries, entry);
            }
            (Value::Object(maker, arguments), _) => *arguments = self.arguments(*maker),
            (value, _) if !position.is_receiver(self.space) => *value = self.value(position.shape),
            _ => {}
        }
    }

    fn change_items<T: Clone>(&mut self, items: &mut Vec<T>, new: T) {
        if items.is_empty() {
            return items.push(new);
        }
        let (at, other) = (self.rng.usize(..items.len()), self.rng.usize(..items.len()));
        match self.rng.u8(..16) {
            0..4 => items.push(new),
            4 | 5 => items.insert(at, new),
            6 | 7 => items.insert(other, items[at].clone()),
            8..11 => drop(items.remove(at)),
            11 => items.truncate(at),
            12 => items.swap(at, other),
            13 => items.reverse(),
            14 => self.rng.shuffle(items),
            _ => items.extend_from_within(..),
        }
        items.truncate(MAX_ITEMS);
    }

    /// Makes a position an alias of something that exists already.
    pub(super) fn share(&mut self, case: &mut Case, layout: &Layout, index: usize) -> bool {
        let index = if matches!(layout.value(case, index), Value::Object(..)) { index - 1 } else { index };
        let referents = layout.referents(self.space, case, index);
        self.rng.choice(referents).map(|path| *layout.value_mut(case, index) = Value::Alias(path)).is_some()
    }

    /// Fills a collection with the objects that exist already.
    fn gather(&mut self, case: &mut Case, layout: &Layout, index: usize) -> bool {
        let (Value::Collection(..), &Shape::Collection { element, .. }) =
            (layout.value(case, index), self.space.shape(layout.positions[index].shape))
        else {
            return false;
        };
        let results = case.calls[..layout.positions[index].call].iter();
        let results =
            results.map(|call| (pathcomb_model::Path::result(call.id), self.space.result_type(call.callee)));
        let built = layout.positions[..index]
            .iter()
            .filter(|other| other.end <= index)
            .map(|other| (other.path, other.shareable));
        let gathered: Vec<Value> = (results.chain(built))
            .filter_map(|(path, ty)| {
                let ty = ty.filter(|&ty| self.space.ty(ty).family == pathcomb_model::Family::Object)?;
                self.space.wrap(element, ty, Value::Alias(path))
            })
            .collect();
        let Value::Collection(_, items) = layout.value_mut(case, index) else { return false };
        let is_done = !gathered.is_empty();
        if is_done {
            *items = gathered;
        }
        is_done
    }

    /// Gives a position the value of another: a key that was stored, a vertex that was added.
    pub(super) fn copy_neighbour(&mut self, case: &mut Case, layout: &Layout, index: usize) -> bool {
        let (own, shape) = (layout.value(case, index), layout.positions[index].shape);
        let fits = |&other: &usize| match (own, layout.value(case, other)) {
            _ if other == index
                || layout.positions[other].is_stream()
                || matches!(self.space.shape(shape), Shape::Range(..)) =>
            {
                false
            }
            (Value::Int(_), Value::Int(_)) | (Value::Float(_), Value::Float(_)) => true,
            (Value::Text(a, _), Value::Text(b, _)) | (Value::Bytes(a, _), Value::Bytes(b, _)) => a == b,
            (Value::Collection(..), Value::Collection(..))
            | (Value::Record { .. }, Value::Record { .. })
            | (Value::Map(..), Value::Map(..)) => {
                self.space.shape(layout.positions[other].shape) == self.space.shape(shape)
            }
            _ => false,
        };
        let neighbours: Vec<usize> = (0..layout.len()).filter(fits).collect();
        let Some(other) = self.rng.choice(neighbours) else { return false };
        *layout.value_mut(case, index) = layout.value(case, other).clone();
        true
    }

    /// Gives all the values of one unknown type another type.
    fn retype(&mut self, case: &mut Case, layout: &Layout) -> bool {
        let unknown_at = |index: usize| {
            let shape = layout.positions[index].shape;
            self.space.slot_of(self.space.loosened.get(&shape).copied().unwrap_or(shape))
        };
        let slots: Vec<_> = (0..layout.len()).filter_map(unknown_at).collect();
        let Some(slot) = self.rng.choice(slots) else { return false };
        let positions: Vec<usize> =
            (0..layout.len()).filter(|&index| unknown_at(index) == Some(slot)).collect();
        let known = &self.space.slots[slot.index()];
        let candidate = if self.rng.bool() {
            weighted_candidate(known, self.rng)
        } else {
            self.rng.u32(..known.candidates.len() as u32)
        };
        self.typing.set(slot, candidate);
        let mut next = 0;
        for index in positions {
            if index >= next {
                self.nesting = layout.positions[index].in_collection.into();
                *layout.value_mut(case, index) = self.value(layout.positions[index].shape);
                next = layout.positions[index].end;
            }
        }
        true
    }

    /// Cuts a text or a collection, or pads it with more of the same.
    pub(super) fn resize(&mut self, case: &mut Case, layout: &Layout, index: usize, length: usize) {
        let shape = layout.positions[index].shape;
        match (leaf_mut(layout.value_mut(case, index)), self.space.shape(shape)) {
            (Value::Text(_, units), _) => self.resize_text(units, length),
            (Value::Bytes(_, bytes), _) => {
                bytes.resize(length, if self.space.has_textual_bytes() { b'a' } else { 0 })
            }
            (Value::Collection(_, items), &Shape::Collection { element, .. }) if length <= MAX_ITEMS => {
                items.resize_with(length, || self.item(element, None));
            }
            (value @ Value::Map(..), _) if length <= MAX_ITEMS => {
                *value = inputs::Builder::new(self.space, self.typing.clone()).resized(
                    value.clone(),
                    shape,
                    length,
                );
            }
            _ => {}
        }
    }
}

fn lengths(case: &Case) -> Vec<usize> {
    let mut lengths = Vec::new();
    case.visit(|_, value| lengths.extend(value.length()));
    lengths
}
