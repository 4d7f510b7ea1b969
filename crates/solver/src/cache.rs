//! The counterexample cache: what earlier sets of conditions say about a new one.
//!
//! A set is the sorted structural hashes of its conditions.

use std::collections::VecDeque;

use pathcomb_term::{Assignment, mix};
use rustc_hash::FxHashMap;

use crate::{Effort, Reason};

/// How many hashes and values one generation holds. Two generations take some tens of megabytes at most.
const GENERATION_WEIGHT: usize = 100_000;
const BYTES_PER_WEIGHT: usize = 32;
/// How many of the latest models each condition remembers.
const MODELS_PER_CONDITION: usize = 6;
/// How many of the latest cores are filed under one condition.
const CORES_PER_CONDITION: usize = 256;

/// When the young generation is full, it replaces the old one.
#[derive(Default)]
pub struct Cache {
    young: Generation,
    old: Generation,
}

#[derive(Default)]
struct Generation {
    weight: usize,
    cores: FxHashMap<u64, VecDeque<Box<[u64]>>>,
    models: Vec<(Box<[u64]>, Assignment)>,
    models_by_condition: FxHashMap<u64, VecDeque<u32>>,
    failures: FxHashMap<u64, (Effort, Reason)>,
}

impl Cache {
    /// An unsatisfiable subset.
    pub fn core(&self, set: &[u64]) -> Option<&[u64]> {
        let filed = self.generations().flat_map(|all| set.iter().filter_map(|hash| all.cores.get(hash)));
        filed.flatten().map(|core| &**core).find(|core| is_subset(core, set))
    }

    /// Models worth trying: those of supersets, which are sure to fit, and then those of subsets.
    /// Only sets with the `broken` condition count, as the parent's values do as well as the others.
    pub fn models(&self, set: &[u64], broken: u64) -> impl Iterator<Item = &Assignment> {
        let related = move || {
            self.generations().flat_map(move |all| {
                let indices = all.models_by_condition.get(&broken).into_iter().flatten();
                indices.map(|&index| &all.models[index as usize])
            })
        };
        let supersets = related().filter(|(known, _)| is_subset(set, known));
        let subsets = related().filter(|(known, _)| known.len() < set.len() && is_subset(known, set));
        supersets.chain(subsets).map(|(_, model)| model)
    }

    /// Why this very set was given up on, if that was with no less effort.
    pub fn failure(&self, set: &[u64], effort: Effort) -> Option<Reason> {
        let &(spent, reason) = self.generations().find_map(|all| all.failures.get(&digest(set)))?;
        (spent >= effort).then_some(reason)
    }

    pub fn add_core(&mut self, core: Vec<u64>) {
        let young = self.make_room(core.len());
        // Filing it under its rarest member keeps the lists short.
        let rarest = core.iter().min_by_key(|hash| young.cores.get(hash).map_or(0, VecDeque::len));
        let Some(&rarest) = rarest else { return };
        let cores = young.cores.entry(rarest).or_default();
        cores.truncate(CORES_PER_CONDITION - 1);
        cores.push_front(core.into());
    }

    pub fn add_model(&mut self, set: &[u64], model: Assignment) {
        let young = self.make_room(set.len() + 4 * model.len());
        for &hash in set {
            let indices = young.models_by_condition.entry(hash).or_default();
            indices.truncate(MODELS_PER_CONDITION - 1);
            indices.push_front(young.models.len() as u32);
        }
        young.models.push((set.into(), model));
    }

    pub fn add_failure(&mut self, set: &[u64], effort: Effort, reason: Reason) {
        self.make_room(1).failures.insert(digest(set), (effort, reason));
    }

    pub fn footprint(&self) -> usize {
        (self.young.weight + self.old.weight) * BYTES_PER_WEIGHT
    }

    fn generations(&self) -> impl Iterator<Item = &Generation> {
        [&self.young, &self.old].into_iter()
    }

    fn make_room(&mut self, weight: usize) -> &mut Generation {
        if self.young.weight >= GENERATION_WEIGHT {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.weight += weight;
        &mut self.young
    }
}

fn is_subset(small: &[u64], large: &[u64]) -> bool {
    small.len() <= large.len() && small.iter().all(|hash| large.binary_search(hash).is_ok())
}

fn digest(set: &[u64]) -> u64 {
    set.iter().fold(0, |digest, &hash| mix(digest, hash))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_are_forgotten() {
        let mut cache = Cache::default();
        let last = 2 * GENERATION_WEIGHT as u64;
        for hash in 0..=last {
            cache.add_core(vec![hash]);
        }
        assert_eq!(cache.core(&[0]), None);
        assert_eq!(cache.core(&[0, last - 1]), Some(&[last - 1][..]));
    }

    #[test]
    fn a_failure_does_not_stop_a_larger_effort() {
        let mut cache = Cache::default();
        cache.add_failure(&[1, 2], Effort::Quick, Reason::Effort);
        assert_eq!(cache.failure(&[1, 2], Effort::Quick), Some(Reason::Effort));
        assert_eq!(cache.failure(&[1, 2], Effort::Thorough), None);
        assert_eq!(cache.failure(&[1, 2, 3], Effort::Quick), None);
    }
}
