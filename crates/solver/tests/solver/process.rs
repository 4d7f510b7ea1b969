//! Other solver programs, and ones that misbehave.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_sandbox::bundled;
use pathcomb_solver::{Answer, Effort, Program, Query, Reason, Solver, Z3_VERSION};
use pathcomb_term::Term;

use crate::Fixture;

fn command(words: &[&str]) -> Program {
    Program::Command(words.iter().map(|&word| word.to_owned()).collect())
}

/// A solver that does `on_check` when it is first asked to check, and is Z3 from its next start on.
fn faulty_once(folder: &Path, on_check: &str) -> Program {
    let script = format!(
        r#"[ -e "$1" ] && exec "$2" -in
        : > "$1"
        while read -r line; do
            case $line in
                *:name*) echo '(:name "mock") (:version "1")';;
                *check-sat*) {on_check};;
                *get-value*) echo '((t0 1) (t1 1))';;
                '(echo '*) line=${{line#'(echo '}}; echo "${{line%')'}}";;
            esac
        done"#
    );
    let (marker, z3) = (folder.join("started"), bundled::z3().unwrap());
    command(&["sh", "-c", &script, "mock", marker.to_str().unwrap(), z3.to_str().unwrap()])
}

fn hard_goal(f: &mut Fixture) -> Term {
    let [x, y] = f.ints();
    f.equation(x, y)
}

#[test]
fn the_bundled_z3_is_the_pinned_one() {
    fn assert_send(_: &impl Send) {}
    let mut f = Fixture::new();
    assert_send(&f);
    assert!(f.solver.version().unwrap().starts_with(&format!("Z3 {Z3_VERSION}.")));
}

#[test]
fn any_smt_lib_program_serves() {
    let mut f = Fixture::with(command(&[bundled::z3().unwrap().to_str().unwrap(), "-in"]));
    let [x, y] = f.ints();
    let (equation, low, high) = (f.equation(x, y), f.at_least(x, 0), f.at_most(x, 36));
    f.effort = Effort::Thorough;
    f.follow(&[low, equation]);
    f.assert_core(&[low, equation], high, &[low, equation, high]);
    assert_eq!(f.counters().solver_calls, 2);
}

#[test]
fn a_stuck_solver_is_killed_and_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let mut f = Fixture::with(faulty_once(folder.path(), "exec sleep 1000"));
    let goal = hard_goal(&mut f);
    assert_eq!(f.ask(&[], goal), Answer::Unknown(Reason::Effort));
    assert_eq!(f.counters().watchdog_kills, 1);
    f.effort = Effort::Thorough;
    f.satisfy(&[goal]);
}

#[test]
fn a_deadline_ends_the_wait_and_is_not_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let mut f = Fixture::with(faulty_once(folder.path(), "exec sleep 1000"));
    f.effort = Effort::Thorough;
    f.solver.version().unwrap();
    let (goal, deadline) = (hard_goal(&mut f), Some(Instant::now() + Duration::from_millis(50)));
    let query = Query { path: &[], goal, parent: &f.parent, effort: f.effort, deadline };
    assert_eq!(
        f.solver.solve(&mut f.arena, &mut f.memory, &query).unwrap(),
        Answer::Unknown(Reason::Watchdog)
    );
    // If the deadline passed before the query was sent, the stuck solver is still there.
    f.solver = Solver::new(Program::BundledZ3);
    f.satisfy(&[goal]);
}

#[test]
fn a_dying_solver_costs_one_query() {
    let folder = tempfile::tempdir().unwrap();
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::with(faulty_once(folder.path(), "exit 1")) };
    let goal = hard_goal(&mut f);
    assert_eq!(f.ask(&[], goal), Answer::Unknown(Reason::Crash));
    f.satisfy(&[goal]);
}

#[test]
fn an_old_process_that_dies_is_replaced_within_the_query() {
    let folder = tempfile::tempdir().unwrap();
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::with(faulty_once(folder.path(), "exit 1")) };
    assert_eq!(f.solver.version().unwrap(), "mock 1");
    let goal = hard_goal(&mut f);
    f.satisfy(&[goal]);
}

#[test]
fn wrong_models_errors_and_noise_are_not_believed() {
    let replies = [
        ("echo sat", Reason::Invalid),
        ("echo '(error \"no\")'; echo unsat", Reason::Unsupported),
        ("echo ')))'", Reason::Unsupported),
    ];
    for (on_check, reason) in replies {
        let folder = tempfile::tempdir().unwrap();
        let mut f =
            Fixture { effort: Effort::Thorough, ..Fixture::with(faulty_once(folder.path(), on_check)) };
        let goal = hard_goal(&mut f);
        assert_eq!(f.ask(&[], goal), Answer::Unknown(reason));
    }
}

#[test]
fn a_program_that_is_no_solver_is_an_error() {
    let message = |words: &[&str]| Solver::new(command(words)).version().unwrap_err().to_string();
    assert_eq!(message(&[]), "the solver command is empty");
    assert!(message(&["no-such-solver"]).starts_with("cannot use the solver `no-such-solver`"));
    assert_eq!(message(&["true"]), "cannot use the solver `true`: it exited at once");
    assert!(message(&["sh", "-c", "echo unknown option >&2"]).contains("unknown option"));
}
