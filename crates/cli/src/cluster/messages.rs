//! What the command and its workers say to each other. Targets are numbered as in the front end's program.

use std::path::PathBuf;
use std::time::Duration;

use pathcomb_explore::{Loan, Remainder};
use pathcomb_model::{FileCoverage, Incident, Sample, Subjects, TargetResult};
use pathcomb_store::Entry;
use serde::{Deserialize, Serialize};

use crate::job::Report;
use crate::memory::Harvest;

/// How many subtrees of one target a task may hand back.
pub const MOST_LOANS: usize = 4096;

/// The bridge puts it before each task.
#[derive(Deserialize)]
pub struct Header {
    /// The seconds until the task must be answered.
    pub left: Option<f64>,
    /// Whether the user has asked to stop.
    pub is_stopped: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub language: String,
    pub file: PathBuf,
    pub selection: Option<String>,
    pub is_implied: bool,
    pub test_folder: Option<PathBuf>,
    /// The targets to search, unless it is all.
    pub only: Option<Vec<usize>>,
    pub seeds: Vec<Entry>,
    /// From the task's start, whenever that is. Preparing and loading come on top.
    pub share: Option<Duration>,
    /// Of the program that the file's first task saw.
    pub outline: Option<[usize; 3]>,
    /// Makes the random choices differ from those of the file's other tasks.
    pub variation: u64,
    pub stage: Stage,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Stage {
    /// From the start to the report.
    Whole,
    /// The same for a file that is soon done. Any other is paused.
    Opening,
    Subtrees(Vec<(usize, Loan)>),
    /// The search of targets that their subtrees do not exhaust.
    Rest,
    /// The report on what the seeds show.
    Closing,
}

impl Stage {
    /// For Dask's dashboard.
    pub fn name(&self) -> &'static str {
        match self {
            Stage::Whole | Stage::Opening => "file",
            Stage::Subtrees(_) => "subtrees",
            Stage::Rest => "targets",
            Stage::Closing => "report",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub outcome: Outcome,
    pub subjects: Subjects,
    /// How many of the task's seeds fitted the program.
    pub planted: usize,
    pub harvest: Harvest,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// The worker lacks something.
    Unfit(String),
    /// The file is at fault, as it would be anywhere with the worker's packages.
    Refused(String),
    Broken(String),
    NotStarted,
    Done(Option<Box<Report>>),
    Paused(Box<Pause>),
}

/// Where a search stands that others are to go on with.
#[derive(Serialize, Deserialize)]
pub struct Pause {
    pub outline: [usize; 3],
    pub loading: Duration,
    pub building: Duration,
    pub targets: Vec<(usize, TargetResult, Remainder)>,
    pub incidents: Vec<Incident>,
    pub coverage: FileCoverage,
    pub timeline: Vec<Sample>,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Answer {
        Answer { outcome, subjects: Subjects::default(), planted: 0, harvest: Harvest::default() }
    }
}
