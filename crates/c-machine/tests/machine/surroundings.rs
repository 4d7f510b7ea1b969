//! What inputs from the surroundings cost the search, and what the transcript says about them.

use std::collections::{BTreeSet, VecDeque};

use pathcomb_c_machine::{FIRST_SOCKET, GivenStream, Settings, Source, Transcript};
use pathcomb_model::{BranchKind, FindingKind, Outcome, Path, Step, TypeId, Value};
use pathcomb_solver::{Answer, Effort, Memory, Query, Solver};
use pathcomb_term::Domain;

use crate::world::{Program, World, bytes, collection};

fn program() -> Program {
    Program::load(
        "surroundings.c",
        &[],
        Settings { input_functions: vec!["sensor".to_owned()], ..Settings::default() },
    )
}

fn returns(transcript: &Transcript) -> Vec<(&str, Vec<i32>)> {
    let low_bits = |results: &[u64]| results.iter().map(|&bits| bits as i32).collect();
    transcript.returns.iter().map(|(name, results)| (name.as_str(), low_bits(results))).collect()
}

/// The results of all paths, but for those that only differ in sizes.
fn results(program: &mut Program, solver: &mut Solver, name: &str) -> BTreeSet<i64> {
    let (mut memory, mut results) = (Memory::default(), BTreeSet::new());
    let mut pending = VecDeque::from([(World::default(), 0)]);
    while let Some((world, first)) = pending.pop_front() {
        let (run, parent, mut path) = (program.run(name, &world, true), world.assignment(), Vec::new());
        results.extend(run.result.map(|(result, _)| result));
        for (index, step) in run.trace.steps.iter().enumerate() {
            let Step::Branch(branch) = step else { break };
            let goal = program.arena.literal(branch.condition, !branch.taken);
            let query = Query { path: &path, goal, parent: &parent, effort: Effort::Quick, deadline: None };
            if index >= first
                && branch.kind != BranchKind::Size
                && let Answer::Sat(changes) = solver.solve(&mut program.arena, &mut memory, &query).unwrap()
            {
                let mut values = parent.clone();
                values.extend(changes);
                pending.push_back((World::of(&values), index + 1));
            }
            path.push(program.arena.literal(branch.condition, branch.taken));
        }
    }
    results
}

#[test]
fn quick_queries_reach_the_limits_of_types() {
    let (mut program, mut solver) = (program(), Solver::new(pathcomb_solver::Program::BundledZ3));
    let code = program.machine.code().clone();
    let goals = code
        .functions
        .iter()
        .filter_map(|function| Some((&function.name, function.name.rsplit_once('_')?.1.parse().ok()?)));
    for (name, last) in goals {
        assert_eq!(results(&mut program, &mut solver, name), (0..=last).collect(), "{name}");
    }
}

#[test]
fn a_line_costs_one_step_a_number_two_and_printing_none() {
    let mut program = program();
    let world = World::default().with(Source::Stdin, ["a", "", "a much longer line"].map(bytes));
    let run = program.run("three_lines", &world, true);
    assert_eq!((run.result.unwrap().0, run.trace.steps.len()), (3, 3));
    assert_eq!(program.run("three_lines", &world, false).transcript.stdin, b"a\n\na much longer");

    // Each number is there or not, and is a number or not.
    assert_eq!(program.run("failures_3", &world, true).trace.steps.len(), 4);

    let world = World::default().with_numbers(Source::Random, &[65]);
    let trace = program.run("prints", &world, true).trace;
    assert_eq!((trace.steps, trace.losses), (Vec::new(), Vec::new()));
    assert_eq!(program.run("prints", &world, false).transcript.output, b"65  32.5 A text\nA");
}

#[test]
fn the_transcript_has_what_stubs_need() {
    let mut program = program();
    let world = World::default().with_numbers(Source::Clock, &[100, 5, 2_000_000]);
    let run = program.run("clocks", &world, false);
    assert_eq!(returns(&run.transcript), [("gettimeofday", vec![105, 999_999]), ("time", vec![100])]);

    let world = World::default().with(Source::Received, ["abcdef", "g"].map(bytes));
    let transcript = program
        .run("serves", &world.with_numbers(Source::Failures, &[0, 0, 0, 0, 1, 0, 0, 1]), false)
        .transcript;
    assert_eq!(transcript.received, [Some(b"abcd".to_vec()), Some(b"g".to_vec()), None]);
    let first = FIRST_SOCKET as i32;
    let expected =
        [("accept", vec![first + 1]), ("bind", vec![0]), ("send", vec![-1, 2]), ("socket", vec![first])];
    assert_eq!(returns(&transcript), expected);

    let world = World::default().with(Source::Variables, [Value::Text(TypeId::default(), vec![b'v'.into()])]);
    let run = program.run("asks_twice", &world.with_numbers(Source::VariablesSet, &[1]), false);
    assert_eq!(run.result.unwrap().0, 1);
    assert_eq!(run.transcript.environment, [(b"A".to_vec(), Some(b"v".to_vec())), (b"B".to_vec(), None)]);

    let files = [(Path(100), collection(["ab", "c"].map(bytes))), (Path(101), collection([]))];
    let run = program.run_with("copies", &World::default(), false, |machine| {
        files.iter().map(|(path, chunks)| machine.input_file(*path, chunks)).collect()
    });
    let from =
        GivenStream { path: Path(100), contents: b"ab\nc".to_vec(), written: Vec::new(), is_closed: true };
    let to =
        GivenStream { path: Path(101), contents: Vec::new(), written: b"ab\nc".to_vec(), is_closed: false };
    assert_eq!(run.transcript.streams, [from, to]);
}

#[test]
fn writing_a_file_is_noted_or_blocked() {
    let run = program().run("writes", &World::default(), false);
    assert_eq!(
        (run.trace.outcome, run.transcript.effect.as_deref()),
        (Outcome::Returned, Some("writes a file"))
    );
    let mut program =
        Program::load("surroundings.c", &[], Settings { blocks_effects: true, ..Settings::default() });
    let outcome = program.run("writes", &World::default(), false).trace.outcome;
    assert!(matches!(outcome, Outcome::Blocked { effect, .. } if effect == "writes a file"));
}

#[test]
fn harnesses_run_unchanged() {
    let (mut program, bytes) = (program(), Source::Numbers(Domain::Byte));
    assert_eq!(program.run("marks", &World::default(), true).trace.outcome, Outcome::Rejected);
    let world = World::default().with_numbers(Source::Numbers(Domain::Signed32), &[258, 99, -4]);
    let run = program.run("marks", &world.with_numbers(bytes, &[1, 2, 3]), false);
    assert_eq!(run.result.unwrap().0, 3 + 10 - 4);
    assert_eq!(
        run.transcript.marked,
        [("number".to_owned(), vec![2, 1, 0, 0]), ("letters".to_owned(), vec![1, 2, 3])]
    );
    assert_eq!(returns(&run.transcript), [("klee_range", vec![10]), ("sensor", vec![-4])]);

    assert_eq!(program.run("verifies", &World::default(), true).trace.outcome, Outcome::Rejected);
    let world = World::default().with_numbers(bytes, &[200]).with(Source::Floats, [Value::float(1.5)]);
    assert_eq!(program.run("verifies", &world, false).transcript.fault.unwrap().kind, FindingKind::Assertion);
}

#[test]
fn a_function_names_only_sources_that_the_program_has() {
    let code = program().machine.code().clone();
    assert_eq!(Source::read_by(&code, "fgets_unlocked", false), [Source::Stdin]);
    assert!(Source::read_by(&code, "read", false).contains(&Source::Received));
    let bare = pathcomb_c_code::Code::default();
    assert_eq!(
        (Source::read_by(&bare, "fgets", false), Source::read_by(&bare, "read", false)),
        (vec![], vec![Source::Stdin])
    );
}
