//! What one command's search hands on to the next, through the store.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use pathcomb_explore::Exploration;
use pathcomb_model::{PortableCase, Program, Stop};
use pathcomb_store::{Entry, Store, Trouble};

use crate::focus::Narrowed;
use crate::languages::Unit;
use crate::notes::{count, remark};
use crate::paths;

pub struct Memory {
    store: Store,
    /// The real folder that the store is in, and that files are named from.
    root: PathBuf,
    recalls: bool,
    recalled: AtomicUsize,
    /// The kinds of trouble that are alike for all files, once they have been mentioned.
    mentioned: Mutex<HashSet<std::mem::Discriminant<Trouble>>>,
}

/// The entries that became seeds, each with the index of its target.
#[derive(Default)]
pub struct Recalled(Vec<(usize, Entry)>);

impl Memory {
    pub fn new(root: PathBuf, recalls: bool) -> Memory {
        let store = Store::at(paths::from_here(&root.join(".pathcomb")));
        Memory { store, root, recalls, recalled: AtomicUsize::new(0), mentioned: Mutex::default() }
    }

    /// Puts the stored cases before the targets' own seeds. They are named by the whole program.
    pub fn recall(&self, unit: &Unit, whole: &Program, narrowed: &mut Narrowed) -> Recalled {
        let loaded = if self.recalls { self.store.load(&self.key(unit)) } else { Ok(Vec::new()) };
        let mut recalled = Vec::new();
        let targets = &mut narrowed.program.targets;
        let own: Vec<_> = targets.iter_mut().map(|target| std::mem::take(&mut target.seeds)).collect();
        for entry in loaded.inspect_err(|trouble| self.mention(trouble)).unwrap_or_default() {
            let Some(case) = entry.revive(whole) else { continue };
            let callee = case.calls.last().map(|call| call.callee);
            let alike = || targets.iter().enumerate().filter(|(_, target)| Some(target.callable) == callee);
            let found = alike().find(|(_, target)| target.name == entry.target).or_else(|| alike().next());
            let is_allowed = case.calls.iter().all(|call| !narrowed.forbidden.contains(&call.callee));
            if let Some((index, _)) = found.filter(|_| is_allowed) {
                targets[index].seeds.push(case);
                recalled.push((index, entry));
            }
        }
        targets.iter_mut().zip(own).for_each(|(target, seeds)| target.seeds.extend(seeds));
        self.recalled.fetch_add(recalled.len(), Ordering::Relaxed);
        Recalled(recalled)
    }

    pub fn keep(&self, unit: &Unit, whole: &Program, exploration: &Exploration, recalled: &Recalled) {
        let entry = |(target, case): &(usize, _)| {
            let suspect = exploration.suspects.iter().find(|suspect| suspect.case == *case);
            Entry {
                target: exploration.targets[*target].name.clone(),
                bug: suspect.map(|suspect| format!("{} at line {}", suspect.kind, suspect.line)),
                case: PortableCase::new(case, whole),
            }
        };
        let new: Vec<Entry> = exploration.kept.iter().map(entry).collect();
        // A search that ended early may not have come to all of a target's seeds.
        let has_replayed = |target: usize| {
            let seeds = recalled.0.iter().filter(|(index, _)| *index == target).count() as u64;
            let result = &exploration.targets[target];
            matches!(result.stop, Stop::Exhausted | Stop::Bounded)
                || result.statistics.traced_runs > 2 * seeds
        };
        let superseded: Vec<_> = recalled.0.iter().filter(|it| has_replayed(it.0)).map(|it| &it.1).collect();
        if !new.is_empty() {
            self.store
                .save(&self.key(unit), &new, &superseded)
                .iter()
                .for_each(|trouble| self.mention(trouble));
        }
    }

    /// Sees to it that the cases which a search broke down on do not break the next one too.
    pub fn distrust(&self, unit: &Unit, recalled: &Recalled) {
        if !recalled.0.is_empty() {
            self.mention(&self.store.set_aside(&self.key(unit), "a search that started from it broke down"));
        }
    }

    pub fn conclude(&self) {
        self.store.trim();
        let recalled = self.recalled.load(Ordering::Relaxed);
        if recalled > 0 {
            let (cases, folder) = (count(recalled, "case"), self.store.folder().display());
            remark(&format!("the search started from {cases} kept in {folder}"));
        }
    }

    fn key(&self, unit: &Unit) -> PathBuf {
        paths::relative(&paths::real(&unit.file), &self.root)
    }

    fn mention(&self, trouble: &Trouble) {
        let mut mentioned = self.mentioned.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(trouble, Trouble::SetAside { .. }) || mentioned.insert(std::mem::discriminant(trouble)) {
            remark(&trouble.to_string());
        }
    }
}
