//! Which entries stay when a search has ended.

use std::collections::{HashMap, HashSet};

use crate::Entry;

/// For one target. Each costs a run at the start of every search.
const MOST_CASES: usize = 256;
const MOST_BUGS: usize = 64;

/// Bugs first, and the newer before the older. An older input of a bug stays until a newer one shows the same bug,
/// since a search under other rules or bounds cannot see it.
pub(crate) fn merge(new: &[Entry], stored: &[Entry], superseded: &[&Entry]) -> Vec<Entry> {
    let superseded: HashSet<&Entry> = superseded.iter().copied().collect();
    let older = stored.iter().filter(|entry| entry.bug.is_some() || !superseded.contains(entry));
    let mut entries: Vec<&Entry> = new.iter().chain(older).collect();
    entries.sort_by_key(|entry| entry.bug.is_none());
    let (mut cases, mut bugs, mut counts) = (HashSet::new(), HashSet::new(), HashMap::new());
    entries.retain(|&entry| {
        let is_new = !cases.contains(&entry.case)
            && entry.bug.as_ref().is_none_or(|bug| bugs.insert((&entry.target, bug)));
        let count: &mut usize = counts.entry((&entry.target, entry.bug.is_some())).or_default();
        *count += usize::from(is_new);
        is_new
            && *count <= if entry.bug.is_some() { MOST_BUGS } else { MOST_CASES }
            && cases.insert(&entry.case)
    });
    entries.into_iter().cloned().collect()
}
