//! What a test could look at, as the interpreter had it. The interpreter knows which bytes have a value and which
//! pointers are alive, as no native run does.

use std::collections::{HashMap, VecDeque};

use pathcomb_c_code::{Address, CType, ObjectId};
use pathcomb_c_machine::Val;

use crate::discover::kinds::Kinds;
use crate::execute::Stage;

const MAX_OBJECTS: usize = 200;
const MAX_BYTES: u64 = 1 << 14;

/// None for a byte without a value.
pub type Cells = [Option<u8>];

#[derive(Default)]
pub struct Snapshot {
    /// Those that are alive and can be reached.
    objects: HashMap<ObjectId, Vec<Option<u8>>>,
    /// The object of each of the script's blocks.
    pub blocks: Vec<ObjectId>,
    /// What each call has returned.
    pub results: Vec<Vec<Option<u8>>>,
}

impl Snapshot {
    pub fn take(stage: &mut Stage<'_>) -> Snapshot {
        let known = |&block: &Val| Address(stage.machine.known(block).unwrap_or(0)).object();
        let blocks: Vec<ObjectId> = stage.blocks.iter().map(known).collect();
        let results: Vec<_> =
            (0..stage.results.len()).map(|call| result(stage, call).unwrap_or_default()).collect();
        let mut pending: VecDeque<ObjectId> =
            results.iter().rev().flat_map(|cells| pointers(cells)).collect();
        pending.extend(&blocks);
        let mut objects = HashMap::new();
        while let Some(id) = pending.pop_front().filter(|_| objects.len() < MAX_OBJECTS) {
            if !objects.contains_key(&id)
                && let Some(cells) = stage.machine.inspect(id.start().into(), MAX_BYTES)
            {
                pending.extend(pointers(&cells));
                objects.insert(id, cells);
            }
        }
        for (index, global) in stage.code.globals.iter().enumerate() {
            let id = stage.code.global_object(index);
            if !global.is_constant && global.site.is_some() {
                objects.extend(stage.machine.inspect(id.start().into(), MAX_BYTES).map(|cells| (id, cells)));
            }
        }
        Snapshot { objects, blocks, results }
    }

    /// From an address to the end of its object.
    pub fn at(&self, address: Address) -> Option<&Cells> {
        self.objects.get(&address.object())?.get(usize::try_from(address.offset()).ok()?..)
    }
}

fn result(stage: &mut Stage<'_>, call: usize) -> Option<Vec<Option<u8>>> {
    let (code, value) = (stage.code, stage.results[call]);
    let ty = code.function(stage.script.calls[call].function).signature.as_ref()?.result;
    let size = match code.plain(ty) {
        CType::Record { size, .. } => return stage.machine.inspect(value, *size),
        CType::Void | CType::Other { .. } => return None,
        CType::Float { kind, .. } => kind.width() / 8,
        _ => code.size_of(ty) as u8,
    };
    let room = stage.machine.temporary(16).ok()?;
    stage.machine.store(room, size, value).ok()?;
    stage.machine.inspect(room, code.size_of(ty))
}

/// The number in the first `size` bytes, if they all have a value.
pub fn bits(cells: &Cells, size: u64) -> Option<u128> {
    cells
        .get(..size as usize)?
        .iter()
        .rev()
        .try_fold(0, |bits: u128, byte| Some(bits << 8 | u128::from((*byte)?)))
}

/// Whether a number looks like one of the interpreter's addresses.
pub fn is_address(bits: u128) -> bool {
    let address = Address(bits as u64);
    bits >> 63 == 0 && address.object().0 > 0 && address.offset().unsigned_abs() < 1 << 24
}

fn pointers(cells: &Cells) -> impl Iterator<Item = ObjectId> {
    let words = cells.chunks(8).filter_map(|word| bits(word, 8));
    words.filter(|&word| is_address(word)).map(|word| Address(word as u64).object())
}
