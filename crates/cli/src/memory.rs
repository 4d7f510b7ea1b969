//! What one command's search hands on to the next, through the store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use pathcomb_explore::{Exploration, Keeper};
use pathcomb_model::{Case, FindingKind, PortableCase, Program, Stop};
use pathcomb_store::{Entry, Store, Trouble};
use serde::{Deserialize, Serialize};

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

/// The entries that a search has to do with.
#[derive(Default)]
pub struct Recalled {
    /// Those that became seeds, each with the index of its target.
    seeds: Vec<(usize, Entry)>,
    /// Those that it has saved on its way.
    interim: Arc<Mutex<Vec<Entry>>>,
}

/// What a search has for the store.
#[derive(Default, Serialize, Deserialize)]
pub struct Harvest {
    pub new: Vec<Entry>,
    pub superseded: Vec<Entry>,
}

impl Recalled {
    /// Puts the entries before the targets' own seeds. They are named by the whole program.
    pub fn plant(entries: Vec<Entry>, whole: &Program, narrowed: &mut Narrowed) -> Recalled {
        let mut seeds = Vec::new();
        let targets = &mut narrowed.program.targets;
        let own: Vec<_> = targets.iter_mut().map(|target| std::mem::take(&mut target.seeds)).collect();
        for entry in entries {
            let Some(case) = entry.revive(whole) else { continue };
            let callee = case.calls.last().map(|call| call.callee);
            let alike = || targets.iter().enumerate().filter(|(_, target)| Some(target.callable) == callee);
            let found = alike().find(|(_, target)| target.name == entry.target).or_else(|| alike().next());
            let is_allowed = case.calls.iter().all(|call| !narrowed.forbidden.contains(&call.callee));
            if let Some((index, _)) = found.filter(|_| is_allowed) {
                targets[index].seeds.push(case);
                seeds.push((index, entry));
            }
        }
        targets.iter_mut().zip(own).for_each(|(target, seeds)| target.seeds.extend(seeds));
        Recalled { seeds, interim: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.seeds.len()
    }

    pub fn harvest(&self, whole: &Program, exploration: &Exploration) -> Harvest {
        let new = exploration.kept.iter().map(|(target, case)| {
            let suspect = exploration.suspects.iter().find(|suspect| suspect.case == *case);
            entry(&exploration.targets[*target].name, case, suspect.map(|it| (it.kind, it.line)), whole)
        });
        // A search that ended early may not have come to all of a target's seeds.
        let has_replayed = |target: usize| {
            let seeds = self.seeds.iter().filter(|(index, _)| *index == target).count() as u64;
            let result = &exploration.targets[target];
            matches!(result.stop, Stop::Exhausted | Stop::Bounded)
                || result.statistics.traced_runs > 2 * seeds
        };
        let mut superseded = self.interim.lock().unwrap_or_else(PoisonError::into_inner).clone();
        superseded.extend(self.seeds.iter().filter(|it| has_replayed(it.0)).map(|it| it.1.clone()));
        Harvest { new: new.collect(), superseded }
    }
}

fn entry(target: &str, case: &Case, bug: Option<(FindingKind, u32)>, whole: &Program) -> Entry {
    Entry {
        target: target.to_owned(),
        bug: bug.map(|(kind, line)| format!("{kind} at line {line}")),
        case: PortableCase::new(case, whole),
    }
}

impl Memory {
    pub fn new(root: PathBuf, recalls: bool) -> Arc<Memory> {
        let store = Store::at(paths::from_here(&root.join(".pathcomb")));
        Arc::new(Memory { store, root, recalls, recalled: AtomicUsize::new(0), mentioned: Mutex::default() })
    }

    /// What a search of the file is to start from.
    pub fn load(&self, unit: &Unit) -> Vec<Entry> {
        let loaded = if self.recalls { self.store.load(&self.key(unit)) } else { Ok(Vec::new()) };
        loaded.inspect_err(|trouble| self.mention(trouble)).unwrap_or_default()
    }

    /// Counts entries that have become seeds.
    pub fn credit(&self, seeds: usize) {
        self.recalled.fetch_add(seeds, Ordering::Relaxed);
    }

    /// When the file was last searched, if the store has a say in this command.
    pub fn last_saved(&self, unit: &Unit) -> Option<SystemTime> {
        self.store.last_saved(&self.key(unit)).filter(|_| self.recalls)
    }

    /// Saves the cases of a search that is under way, each time in place of the last.
    pub fn keeper(
        self: &Arc<Memory>,
        unit: &Unit,
        (whole, searched): (&Arc<Program>, &Program),
        recalled: &Recalled,
    ) -> Keeper {
        let (memory, key, whole, interim) =
            (self.clone(), self.key(unit), whole.clone(), recalled.interim.clone());
        let names: Vec<String> = searched.targets.iter().map(|target| target.name.clone()).collect();
        Arc::new(move |cases| {
            let new: Vec<Entry> =
                cases.iter().map(|(target, case, bug)| entry(&names[*target], case, *bug, &whole)).collect();
            let mut interim = interim.lock().unwrap_or_else(PoisonError::into_inner);
            if new != *interim && !new.is_empty() {
                let superseded = std::mem::replace(&mut *interim, new.clone());
                memory.save(&key, &Harvest { new, superseded });
            }
        })
    }

    pub fn keep(&self, unit: &Unit, harvest: &Harvest) {
        self.save(&self.key(unit), harvest);
    }

    fn save(&self, key: &Path, Harvest { new, superseded }: &Harvest) {
        if !new.is_empty() {
            let troubles = self.store.save(key, new, &superseded.iter().collect::<Vec<_>>());
            troubles.iter().for_each(|trouble| self.mention(trouble));
        }
    }

    /// Sees to it that the cases which a search broke down on do not break the next one too.
    pub fn distrust(&self, unit: &Unit, recalled: &Recalled) {
        if !recalled.seeds.is_empty() {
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
