//! How a target's effort is shared among the ways to search.

use crate::corpus::Novelty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// Run scouts, and fork on the types that they suggest.
    Scout,
    /// Trace cases, and solve for open edges.
    Solve,
    Mutate,
    /// Trace a known sequence with one more call.
    Extend,
    /// Give more effort to a query that was left undecided.
    Persist,
}

impl Activity {
    /// Ties go to the earlier one.
    pub const ALL: [Activity; 5] =
        [Activity::Scout, Activity::Solve, Activity::Mutate, Activity::Extend, Activity::Persist];

    fn share(self) -> f64 {
        match self {
            Activity::Scout => 0.2,
            Activity::Solve => 0.8,
            Activity::Mutate => 1.5,
            Activity::Extend | Activity::Persist => 0.25,
        }
    }

    /// The load that the others must reach before it starts. Small trees then run out before the mutator adds to them.
    fn delay(self, head_start: f64) -> f64 {
        match self {
            Activity::Mutate if head_start > 0.0 => head_start,
            Activity::Scout | Activity::Solve => 0.0,
            Activity::Mutate | Activity::Extend => 0.002,
            Activity::Persist => 0.15,
        }
    }
}

/// In seconds, on the clock or reckoned from steps.
#[derive(Default)]
pub(crate) struct Efforts {
    pub total: f64,
    /// Since the target last reached something new to the file.
    pub stalled: f64,
    spent: [f64; Activity::ALL.len()],
    /// For each activity, the effort that its gains have not made up for.
    debts: [f64; Activity::ALL.len()],
    /// The same for the part that only pruning makes up for, so that steady gains in coverage starve no one.
    lasting: [f64; Activity::ALL.len()],
    /// How long the solver has before the mutator starts. It is zero unless the search aims to finish the tree.
    head_start: f64,
}

const LASTING_SHARE: f64 = 0.3;
/// For all the targets of a file together.
const HEAD_START: f64 = 0.8;

impl Efforts {
    pub fn new(is_proving: bool, targets: usize) -> Efforts {
        Efforts {
            head_start: if is_proving { HEAD_START / targets as f64 } else { 0.0 },
            ..Efforts::default()
        }
    }

    pub fn load(&self, activity: Activity) -> f64 {
        activity.delay(self.head_start)
            + (self.debts[activity as usize] + self.lasting[activity as usize]) / activity.share()
    }

    /// Pruning has earned this many runs, which solving may spend before the other activities get their turn.
    pub fn reward_solving(&mut self, runs: f64) {
        let kept = 1.0 - runs / 1000.0;
        self.debts[Activity::Solve as usize] *= kept;
        self.lasting[Activity::Solve as usize] *= kept;
    }

    pub fn spent(&self, activity: Activity) -> f64 {
        self.spent[activity as usize]
    }

    pub fn charge(&mut self, activity: Activity, spent: f64) {
        self.total += spent;
        self.stalled += spent;
        self.spent[activity as usize] += spent;
        let lasting = if self.head_start > 0.0 { LASTING_SHARE * spent } else { 0.0 };
        self.lasting[activity as usize] += lasting;
        self.debts[activity as usize] += spent - lasting;
    }

    pub fn record(&mut self, activity: Activity, spent: f64, novelty: Novelty) {
        self.charge(activity, spent);
        if novelty == Novelty::NewToFile {
            self.stalled = 0.0;
        }
        self.debts[activity as usize] *= match novelty {
            Novelty::NewToFile => 0.5,
            Novelty::NewToTarget => 0.9,
            _ => 1.0,
        };
    }
}
