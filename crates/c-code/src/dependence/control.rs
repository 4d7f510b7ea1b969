//! The say that branches have in what is assigned under them.

use rustc_hash::FxHashSet;

use super::Shape;
use super::influence::{ACTIVE, Influence};
use super::regions::regions;
use crate::{Body, Instruction, Register};

impl Influence<'_> {
    pub(super) fn control(&mut self, body: &Body, shape: &Shape) {
        let (own, flow) = (self.own, &shape.flow);
        let Some(regions) = regions(flow) else {
            let everything = (own.registers..own.slots).chain(own.blocks..own.blocks + 2 * flow.blocks.len());
            return everything.for_each(|node| self.edge(own.function + ACTIVE, node));
        };
        let is_shared: FxHashSet<Register> = shape.live.iter().flatten().copied().collect();
        let written_by = |range: &std::ops::Range<usize>| {
            range
                .clone()
                .flat_map(|index| body.written_registers(index))
                .filter(|register| is_shared.contains(register))
                .collect()
        };
        let written: Vec<Vec<Register>> = flow.blocks.iter().map(written_by).collect();
        // Paths that part at an early return meet again only where nothing is read any more.
        let mut only_returns = vec![false; flow.blocks.len()];
        for (block, range) in flow.blocks.iter().enumerate().rev() {
            let reads =
                |found: &Instruction| matches!(found, Instruction::Load { .. } | Instruction::Call(_));
            only_returns[block] = !body.instructions[range.clone()].iter().any(reads)
                && flow.successors[block].iter().all(|&next| only_returns[next]);
        }
        for region in regions {
            let node = self.add_nodes(1);
            for &block in region.deciders.iter().filter(|&&block| flow.successors[block].len() > 1) {
                self.edge(own.instructions + 2 * (flow.blocks[block].end - 1), node);
            }
            let shows_slots = region.ends.iter().any(|&end| !only_returns[end]);
            let mut assigned: FxHashSet<Register> = FxHashSet::default();
            for &block in &region.blocks {
                self.edge(node, own.blocks + 2 * block);
                if shows_slots {
                    self.edge(node, own.blocks + 2 * block + 1);
                }
                assigned.extend(&written[block]);
            }
            for register in region.ends.iter().flat_map(|&end| &shape.live[end]) {
                if assigned.remove(register) {
                    self.edge(node, own.registers + *register as usize);
                }
            }
        }
    }
}
