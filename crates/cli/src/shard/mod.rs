//! `--shard`: which files a shard takes, and what it tells `merge`.

mod identity;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::str::FromStr;

use pathcomb_model::{Finding, RunResult, ShardPart, Sighting};

pub use self::identity::{describe, difference, digest};
use crate::gather::{self, Fate};
use crate::languages::Unit;
use crate::schedule;
use crate::versions::Comparison;

/// Share `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    number: u32,
    count: u32,
}

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Share, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
        let (number, count) =
            numbers.ok_or("give two numbers, such as 2/8 for the second of eight shares")?;
        (1..=count).contains(&number).then_some(Share { number, count }).ok_or("K counts from 1 to N")
    }
}

impl Share {
    /// The indices of its units. Only their order and their lengths have a say, which no machine changes.
    pub fn choose(self, units: &[Unit], writes_tests: bool) -> Vec<usize> {
        let (mut groups, mut by_name) = (Vec::<(u64, Vec<usize>)>::new(), HashMap::new());
        for (index, unit) in units.iter().enumerate() {
            // Units whose tests may ask for one name stay together, so that each gets the name that it would alone.
            let stem = unit.file.with_extension("").to_string_lossy().to_lowercase();
            let name = unit.language.test_stem(&stem, unit.selection.as_deref(), 1).replace('/', "_");
            let group =
                if writes_tests { *by_name.entry(name).or_insert(groups.len()) } else { groups.len() };
            groups.resize_with(groups.len().max(group + 1), Default::default);
            groups[group].0 += schedule::weight(&unit.file);
            groups[group].1.push(index);
        }
        let shares = deal(&groups.iter().map(|(weight, _)| *weight).collect::<Vec<_>>(), self.count);
        let own = groups.into_iter().zip(shares).filter(|(_, share)| *share == self.number);
        let mut indices: Vec<usize> = own.flat_map(|((_, indices), _)| indices).collect();
        indices.sort_unstable();
        indices
    }
}

/// For each weight, the number of its share. The heaviest goes first, to the share that has least.
fn deal(weights: &[u64], count: u32) -> Vec<u32> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by_key(|&index| Reverse(weights[index]));
    let mut loads: BTreeSet<(u64, u32)> = (1..=count).take(weights.len()).map(|number| (0, number)).collect();
    let mut shares = vec![0; weights.len()];
    for index in order {
        let (load, number) = loads.pop_first().unwrap_or_default();
        shares[index] = number;
        loads.insert((load + weights[index], number));
    }
    shares
}

/// What the unit with this index will add to the result.
pub fn part(unit: usize, fate: &Fate, comparison: &Comparison) -> ShardPart {
    let report = match fate {
        Fate::Explored(report) => report,
        Fate::Empty => return ShardPart { unit, ..ShardPart::default() },
        Fate::NotStarted | Fate::Failed(..) => {
            return ShardPart { unit, targets: 1, files: 1, ..ShardPart::default() };
        }
    };
    // A comparison drops the targets that are unchanged.
    let mut alone = RunResult { targets: report.targets.clone(), ..RunResult::default() };
    comparison.conclude(&mut alone);
    let sighting =
        |finding: &Finding| Sighting { file: comparison.shown(&finding.file), ..gather::sighting(finding) };
    ShardPart {
        unit,
        targets: alone.targets.len(),
        files: 1,
        incidents: report.incidents.len(),
        trees: report.trees.len(),
        sightings: report.findings.iter().map(sighting).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_balanced_and_may_be_empty() {
        assert_eq!(deal(&[1, 5, 2, 2, 1], 2), [2, 1, 2, 2, 1]);
        assert_eq!(deal(&[3, 3], u32::MAX), [1, 2]);
        assert_eq!(deal(&[], 3), [0_u32; 0]);
    }

    #[test]
    fn a_share_counts_from_one() {
        assert_eq!("2/2".parse(), Ok(Share { number: 2, count: 2 }));
        for text in ["0/2", "3/2", "0/0", "1", "1/", "-1/2", "1/2/3", "a/b", "1/99999999999"] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
    }
}
