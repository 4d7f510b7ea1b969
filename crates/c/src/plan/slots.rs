//! The values of a call's parameters or a struct's fields, of which some measure others.

use pathcomb_c_code::{CType, CTypeId};
use pathcomb_model::{Path, Value};
use pathcomb_term::Domain;
use smallvec::SmallVec;

use super::walk::{Place, Walk, block_of, number};
use super::{Callee, Contents, Datum, Number, Recipe, Slot, Supply};
use crate::discover::kinds::Kinds;

impl Recipe {
    fn is_cell(&self) -> bool {
        match self {
            Recipe::Choice(recipes) => recipes.iter().any(Recipe::is_cell),
            _ => matches!(self, Recipe::Cell(_)),
        }
    }
}

impl<'p, 'a> Walk<'p, 'a> {
    pub(super) fn slots(
        &mut self,
        callee: &'p Callee,
        values: &'a [Value],
        path: Path,
        path_of: &dyn Fn(usize) -> Path,
    ) -> Option<Vec<Datum<'a>>> {
        let place =
            |index: usize, slot: &'p Slot| Place { name: &slot.name, ty: slot.ty, path: path.key(index) };
        let absence = callee.without_receiver.filter(|_| callee.lacks_receiver(values));
        self.doubt(absence.map_or(callee.doubt, |(_, doubt)| doubt.max(callee.doubt)));
        let mut data = Vec::with_capacity(callee.slots.len());
        for (index, slot) in callee.slots.iter().enumerate() {
            let place = place(index, slot);
            data.push(match &slot.supply {
                Supply::Given { argument: 0, .. } if callee.lacks_receiver(values) => Datum::Zero,
                Supply::Given { argument, recipe, .. } => {
                    self.datum(recipe, values.get(*argument)?, Place { path: path_of(*argument), ..place })?
                }
                Supply::Fixed(fixed) => self.fixed(*fixed, place),
                _ => Datum::Zero,
            });
        }
        // A cursor is measured by what it points to in the end.
        let measured = |walk: &Self, data: &[Datum<'a>], slot: usize| {
            let block = block_of(&data[slot])?;
            match (&callee.slots[slot].supply, &walk.script.blocks[block].contents) {
                (Supply::Given { recipe, .. }, Contents::Items(items)) if recipe.is_cell() => {
                    block_of(&items[0])
                }
                _ => Some(block),
            }
        };
        for (index, slot) in callee.slots.iter().enumerate() {
            let blocks =
                |slots: &[usize]| slots.iter().filter_map(|&slot| measured(self, &data, slot)).collect();
            data[index] = match &slot.supply {
                Supply::Count(slots) => Datum::Integer(self.share_count(blocks(slots), slot.ty)?),
                Supply::CountCell(slots) => {
                    let count = Datum::Integer(self.share_count(blocks(slots), self.target(slot.ty))?);
                    self.pointer(place(index, slot), Number::fixed(1), Contents::Items(vec![count]), false)
                }
                Supply::End(slot) => measured(self, &data, *slot).map_or(Datum::Zero, Datum::End),
                _ => continue,
            };
        }
        // A position is within a length, which is within a block.
        for is_within_block in [true, false] {
            for (index, own) in callee.slots.iter().enumerate() {
                if let Supply::Within { argument, slot } = own.supply
                    && matches!(callee.slots[slot].supply, Supply::Within { .. }) != is_within_block
                {
                    let own = number(path_of(argument).word(Domain::Unsigned16), values.get(argument)?)?;
                    let number = match &data[slot] {
                        Datum::Address(block) => {
                            Datum::Integer(least(own, &self.script.blocks[*block].count))
                        }
                        Datum::Integer(limit) => Datum::Integer(least(own, limit)),
                        _ => Datum::Zero,
                    };
                    data[index] = match self.code.plain(callee.slots[index].ty) {
                        CType::Pointer(_) => self.pointer(
                            place(index, &callee.slots[index]),
                            Number::fixed(1),
                            Contents::Items(vec![number]),
                            false,
                        ),
                        _ => number,
                    };
                }
            }
        }
        Some(data)
    }

    /// Cuts the blocks to the shortest, and gives its count if a type can hold that.
    fn share_count(&mut self, blocks: SmallVec<[usize; 2]>, ty: CTypeId) -> Option<Number> {
        let blocks = || blocks.iter().copied();
        let mut counts = blocks().map(|block| &self.script.blocks[block].count);
        let Some(first) = counts.next() else { return Some(Number::fixed(0)) };
        let mut count = counts.fold(first.clone(), least);
        for block in blocks() {
            let (block, length) = (&mut self.script.blocks[block], count.value as usize);
            match &mut block.contents {
                Contents::Bytes(bytes) => *bytes = &bytes[..length],
                Contents::Items(items) if items.len() as i128 == block.count.value => items.truncate(length),
                Contents::Uninitialised => {}
                _ => continue,
            }
            block.count = count.clone();
        }
        // Neither the program's name nor the null at the end of a list is in the collection.
        if let Some(block) = blocks().next().map(|block| &self.script.blocks[block])
            && let Contents::Items(items) = &block.contents
            && items.len() as i128 != count.value
        {
            count = Number::fixed(items.len() as i128 - 1);
        }
        let (width, is_signed) = match self.code.ty(self.code.bare(ty)) {
            CType::Integer { width, sign, .. } => (*width, *sign == pathcomb_theory::word::Sign::Signed),
            _ => (64, false),
        };
        (count.value >> (width.min(64) - u8::from(is_signed)) == 0).then_some(count)
    }
}

fn least(mut first: Number, second: &Number) -> Number {
    first.value = first.value.min(second.value);
    first.inputs.extend(second.inputs.iter().copied());
    first
}
