//! What one target's queries leave behind for the next.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::cache::Cache;
use crate::conditions::{Conditions, Id};
use crate::slice::Slicer;
use crate::{Answer, Counters};

/// What is remembered about the terms of one arena. It must not outlive an [`Arena::clear`].
pub struct Memory {
    pub(crate) id: u64,
    pub(crate) conditions: Conditions,
    pub(crate) slicer: Slicer,
    pub(crate) cache: Cache,
    pub(crate) counters: Counters,
}

impl Default for Memory {
    fn default() -> Memory {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        Memory {
            id: CREATED.fetch_add(1, Ordering::Relaxed),
            conditions: Conditions::default(),
            slicer: Slicer::default(),
            cache: Cache::default(),
            counters: Counters::default(),
        }
    }
}

impl Memory {
    /// What the queries so far have cost.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Forgets all but the counters, as it must when its arena goes.
    pub fn clear(&mut self) {
        *self = Memory { counters: self.counters, ..Memory::default() };
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        self.conditions.footprint() + self.cache.footprint()
    }

    pub(crate) fn unsat(&self, core: &[Id]) -> Answer {
        Answer::Unsat(self.slicer.sources(core))
    }

    /// The key of a set of conditions in the cache.
    pub(crate) fn key(&self, ids: &[Id]) -> Vec<u64> {
        let mut hashes: Vec<u64> = ids.iter().map(|&id| self.conditions[id].hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }
}
