//! What the result of one shard holds for `merge`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::FindingKind;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: u32,
    pub count: u32,
    /// Of pathcomb.
    pub version: String,
    /// All that has a say in the result, from the command line or the configuration.
    pub options: BTreeMap<String, String>,
    /// The files, or parts of files, that the shards share out.
    pub units: Vec<String>,
    /// Digests of those files and of the sources around them.
    pub sources: BTreeMap<String, String>,
    /// The exit status, had there been no finding.
    pub status: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// None where a rule need not have a subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subjects: Option<Subjects>,
    pub parts: Vec<ShardPart>,
}

/// What some files know of the subjects of rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subjects {
    /// How many files these are.
    pub files: usize,
    /// The indices of the rules whose subject one of them has.
    pub found: BTreeSet<u32>,
    /// The names that another rule's subject might have had.
    pub possible: BTreeSet<String>,
}

/// How many entries of the result's lists come from one unit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardPart {
    /// An index into [`Shard::units`].
    pub unit: usize,
    pub targets: usize,
    pub files: usize,
    pub incidents: usize,
    pub trees: usize,
    /// Its findings, those that an earlier unit has too included.
    pub sightings: Vec<Sighting>,
}

/// What decides whether two findings are one, and which of them is reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub kind: FindingKind,
    pub file: String,
    pub line: u32,
    pub confirmed: bool,
}
