//! The basic blocks of a body, and the registers that are live in them.

use std::ops::Range;

use crate::{Body, Register};

pub(crate) struct Flow {
    /// The first is the entry.
    pub blocks: Vec<Range<usize>>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
}

impl Flow {
    pub fn of(body: &Body) -> Flow {
        let count = body.instructions.len();
        let mut starts = vec![0, count];
        for index in (0..count).filter(|&index| !body.instructions[index].falls_through()) {
            starts.push(index + 1);
            starts.extend(body.successors(index).into_iter().map(|target| target as usize));
        }
        starts.sort_unstable();
        starts.dedup();
        let blocks: Vec<_> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let (mut successors, mut predecessors) = (Vec::new(), vec![Vec::new(); blocks.len()]);
        for (block, range) in blocks.iter().enumerate() {
            let targets = body.successors(range.end - 1).into_iter();
            let mut next: Vec<_> =
                targets.map(|target| starts.partition_point(|&start| start < target as usize)).collect();
            next.sort_unstable();
            next.dedup();
            next.iter().for_each(|&next| predecessors[next].push(block));
            successors.push(next);
        }
        Flow { blocks, successors, predecessors }
    }

    /// For each block, the registers that are live at its start, in order. Each is followed back from where it is
    /// read, so the cost is the size of the answer.
    pub fn liveness(&self, body: &Body) -> Vec<Vec<Register>> {
        let mut readers = vec![Vec::new(); body.widths.len()];
        let mut writers: Vec<Vec<usize>> = vec![Vec::new(); body.widths.len()];
        for (block, range) in self.blocks.iter().enumerate() {
            for index in range.clone() {
                body.read_registers(index, |register| {
                    if writers[register as usize].last() != Some(&block) {
                        readers[register as usize].push(block);
                    }
                });
                body.written_registers(index).for_each(|register| writers[register as usize].push(block));
            }
        }
        let mut live: Vec<Vec<Register>> = vec![Vec::new(); self.blocks.len()];
        for ((mut waiting, writers), register) in readers.into_iter().zip(writers).zip(0..) {
            while let Some(block) = waiting.pop() {
                if live[block].last() != Some(&register) {
                    live[block].push(register);
                    waiting.extend(
                        self.predecessors[block].iter().filter(|block| writers.binary_search(block).is_err()),
                    );
                }
            }
        }
        live
    }

    /// The registers that are live at the end of a block. Some may come twice.
    pub fn live_after<'a>(
        &'a self,
        block: usize,
        live: &'a [Vec<Register>],
    ) -> impl Iterator<Item = Register> + 'a {
        self.successors[block].iter().flat_map(|&next| &live[next]).copied()
    }
}
