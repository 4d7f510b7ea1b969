//! Several workers on one target.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pathcomb_explore::{Exploration, Job, Options, Team, explore};
use pathcomb_model::{Case, Executor, FindingKind, FrontEndError, Observer, Stop, Trace, Watch};
use pathcomb_solver::{Program, Solver};
use pathcomb_term::Op;

use crate::front_end::{INT, Toy, symbolic};
use crate::machine::{Datum, Ends, Machine};

/// Has 256 paths. On one of them the first argument can cause a division by zero, and the last line is out of reach.
fn needle(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    let mut pattern = 0;
    for argument in &arguments[1..] {
        let number = machine.int(0, argument)?;
        pattern = 2 * pattern + u32::from(machine.is(0, number, Op::Lt, 0)?);
    }
    if pattern == 0b1011_0010 {
        let number = machine.int(1, &arguments[0])?;
        let divisor = machine.arena.offset(number, -4_321);
        machine.divide(1, number, divisor)?;
    }
    Ok(Datum::Null)
}

fn toy() -> Toy {
    Toy::new().function(&[INT; 9], 3, needle)
}

/// The lead dawdles until the helpers have had a good share, whatever the machine's load.
struct Worker<'a> {
    toy: Toy,
    helped: &'a AtomicUsize,
    is_lead: bool,
    /// A helper fails once the helpers have had this many runs.
    lasts: usize,
}

const SHARE: usize = 60;

impl Executor for Worker<'_> {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        seen: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        if self.is_lead && self.helped.load(Ordering::Relaxed) < SHARE {
            std::thread::sleep(Duration::from_millis(20));
        } else if !self.is_lead && watch.terms && self.helped.fetch_add(1, Ordering::Relaxed) >= self.lasts {
            self.helped.store(SHARE, Ordering::Relaxed);
            return Err(FrontEndError::Internal("gone".to_owned()));
        }
        self.toy.execute(case, watch, seen)
    }
}

/// Gives what the lead found, and the cases that each helper ran.
fn search(helpers: usize, lasts: usize) -> (Exploration, Vec<Vec<Case>>) {
    let (program, helped) = (toy().program, AtomicUsize::new(0));
    let mut options = Options { uses_mutator: false, ..Options::new(Job::Check) };
    let team = Team::new(&program, &options);
    options.team = Some(team.clone());
    let worker = |is_lead| Worker { toy: toy(), helped: &helped, is_lead, lasts };
    let help = || {
        let mut helper = worker(false);
        let ending = team.help(&mut helper, &mut Solver::new(Program::BundledZ3));
        assert_eq!(ending.is_ok(), lasts == usize::MAX);
        helper.toy.log
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(help)).collect();
        let found = explore(&program, &mut worker(true), &mut Solver::new(Program::BundledZ3), &options);
        (found.unwrap(), helpers.into_iter().map(|helper| helper.join().unwrap()).collect())
    })
}

#[test]
fn a_team_runs_each_path_once_and_the_lead_reports_for_all() {
    for helpers in [1, 3] {
        let (found, logs) = search(helpers, usize::MAX);
        let target = &found.targets[0];
        assert_eq!(
            (target.stop, target.runs, target.statistics.paths, target.divergences),
            (Stop::Exhausted, 257, 257, 0)
        );
        let suspects: Vec<_> = found.suspects.iter().map(|bug| (bug.kind, bug.line)).collect();
        assert_eq!(suspects, [(FindingKind::DivisionByZero, 1)]);
        assert!(logs.iter().flatten().collect::<HashSet<_>>().len() > SHARE / 4);
    }
}

#[test]
fn a_subtree_that_was_lost_with_its_helper_rules_out_exhausted() {
    let target = search(1, 0).0.targets.remove(0);
    assert_eq!(
        (target.stop, &target.reasons[..]),
        (Stop::Bounded, &["a run hit a limit or died".to_owned()][..])
    );
    assert!(target.statistics.paths < 257);
}

#[test]
fn other_searches_finish_what_one_has_left() {
    let mut first = toy().explore(&Options { runs: Some(20), remainder_size: 100, ..symbolic(Job::Check) });
    let remainder = first.remainders.remove(0);
    assert!(remainder.is_whole && first.suspects.is_empty());
    let (mut paths, mut suspects) = (first.targets[0].statistics.paths, 0);
    for share in remainder.loans.chunks(7) {
        let subtrees = Some(share.iter().map(|loan| (0, loan.clone())).collect());
        let found = toy().explore(&Options { subtrees, ..symbolic(Job::Check) });
        assert_eq!(found.targets[0].stop, Stop::Exhausted);
        paths += found.targets[0].statistics.paths;
        suspects += found.suspects.len();
    }
    assert_eq!((paths, suspects), (257, 1));
    let cut = toy().explore(&Options { runs: Some(20), remainder_size: 2, ..symbolic(Job::Check) });
    assert!(!cut.remainders[0].is_whole);
}
