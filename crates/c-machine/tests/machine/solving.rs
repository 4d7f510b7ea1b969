//! The terms of the models are ones that the solver answers with little effort.

use std::collections::{BTreeSet, VecDeque};

use pathcomb_model::{BranchKind, Step};
use pathcomb_solver::{Answer, Effort, Memory, Program, Query, Solver};

use crate::kit::{Cases, Input};

/// The results of all paths, but for those of ever longer texts.
fn results(cases: &mut Cases, solver: &mut Solver, case: &str) -> BTreeSet<u64> {
    let (mut memory, mut results) = (Memory::default(), BTreeSet::new());
    let mut pending = VecDeque::from([(Input::default(), 0)]);
    while let Some((input, first)) = pending.pop_front() {
        let (run, parent, mut path) = (cases.run(case, &input, true), input.assignment(), Vec::new());
        results.extend(run.result.map(|(bits, _)| bits));
        for (index, step) in run.trace.steps.iter().enumerate() {
            let Step::Branch(branch) = step else { break };
            let goal = cases.arena.literal(branch.condition, !branch.taken);
            if index >= first && !(branch.kind == BranchKind::Size && case.contains("text")) {
                let query =
                    Query { path: &path, goal, parent: &parent, effort: Effort::Quick, deadline: None };
                match solver.solve(&mut cases.arena, &mut memory, &query).unwrap() {
                    Answer::Sat(changes) => {
                        let mut values = parent.clone();
                        values.extend(changes);
                        pending.push_back((Input::of(&values), index + 1));
                    }
                    Answer::Unsat(_) => {}
                    Answer::Unknown(reason) => panic!("{case}, step {index} on {input:?}: {reason}"),
                }
            }
            path.push(cases.arena.literal(branch.condition, branch.taken));
        }
    }
    results
}

#[test]
fn quick_queries_reach_every_result() {
    let (mut cases, mut solver) = (Cases::load("solving.c"), Solver::new(Program::BundledZ3));
    let mut missed = Vec::new();
    for case in cases.names() {
        let last: u64 = case.rsplit('_').next().unwrap().parse().unwrap();
        let reached = results(&mut cases, &mut solver, &case);
        missed.extend(
            (0..=last).filter(|result| !reached.contains(result)).map(|result| format!("{case} {result}")),
        );
    }
    assert_eq!(missed, [""; 0]);
}
