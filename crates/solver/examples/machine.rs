//! Measures what the queries of C and Java programs cost. An argument picks the workloads whose name contains it.
//!
//! Each workload is a list of conditions. As the engine would, it asks for the side of each condition that the
//! present values do not take, and goes on along the side on which the condition holds.

#[path = "../tests/solver/workloads.rs"]
mod workloads;

use std::time::Duration;

use pathcomb_solver::{Answer, Effort, Memory, Program, Query, Solver, SolverError};
use pathcomb_term::{Arena, Assignment, Const};

fn main() -> Result<(), SolverError> {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let mut solver = Solver::new(Program::BundledZ3);
    println!("{}", solver.version()?);
    println!("{:24} queries  sat unsat open thorough  SMT  core |     total   longest | work/time", "");
    for (name, workload, _) in workloads::ALL.into_iter().filter(|(name, ..)| name.contains(&wanted)) {
        let (mut arena, mut memory, mut parent) = (Arena::new(), Memory::default(), Assignment::default());
        let (mut path, mut longest, mut core, mut retries) = (Vec::new(), Duration::ZERO, 0, 0);
        for condition in workload(&mut arena) {
            let holds = arena.evaluate(condition, &parent) == Some(Const::Bool(true));
            let (goal, before) = (arena.literal(condition, !holds), memory.counters().time);
            let mut ask = |effort| {
                solver.solve(
                    &mut arena,
                    &mut memory,
                    &Query { path: &path, goal, parent: &parent, effort, deadline: None },
                )
            };
            let mut answer = ask(Effort::Quick)?;
            if let Answer::Unknown(_) = answer {
                retries += 1;
                answer = ask(Effort::Thorough)?;
            }
            longest = longest.max(memory.counters().time - before);
            let is_met = holds || matches!(answer, Answer::Sat(_));
            match answer {
                Answer::Sat(changes) if !holds => parent.extend(changes),
                Answer::Unsat(members) => core = core.max(members.len()),
                _ => {}
            }
            path.push(arena.literal(condition, is_met));
        }
        let all = memory.counters();
        println!(
            "{name:24} {:7} {:4} {:5} {:4} {retries:8} {:4} {core:5} | {:9.1?} {longest:9.1?} | {:.2}",
            path.len(),
            all.sat,
            all.unsat,
            all.unknown - retries,
            all.solver_calls,
            all.time,
            all.work as f64 / all.time.as_micros() as f64
        );
    }
    Ok(())
}
