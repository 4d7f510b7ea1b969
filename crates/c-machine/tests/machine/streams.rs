//! Any mix of operations on a stream gives what the real libc gives for the bytes in the transcript.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use pathcomb_c_code::LENIENT_FLAGS;
use pathcomb_c_machine::{Settings, Source, Transcript, Val};
use pathcomb_model::{Step, Value};
use pathcomb_term::{Domain, Evaluator};

use crate::kit::{CLANG, follows};
use crate::world::{Program, Run, World, bytes, collection};

const WORLDS: usize = 4;

fn chunks(random: &mut Rng, most: usize) -> Vec<Value> {
    const LETTERS: &[u8] = b"0112 7 ,,\n\na-x.\0\xe9";
    let chunk = |random: &mut Rng| {
        let marker = [&b"?"[..], b"!", b"!"].get(random.usize(..12)).copied().unwrap_or_default();
        bytes(
            [
                marker,
                &Vec::from_iter((0..random.usize(..=most)).map(|_| LETTERS[random.usize(..LETTERS.len())])),
            ]
            .concat(),
        )
    };
    (0..random.usize(..9)).map(|_| chunk(random)).collect()
}

fn world(random: &mut Rng, longest_file: usize) -> World {
    let numbers = [0, 5, -12, 40_000, i32::MIN.into(), i32::MAX.into()];
    let numbers: Vec<i64> = (0..6).map(|_| numbers[random.usize(..numbers.len())]).collect();
    World::default()
        .with(Source::Stdin, chunks(random, 5))
        .with(Source::Files, [collection(chunks(random, longest_file))])
        .with_numbers(Source::Failures, &[(random.u8(..12) == 0).into()])
        .with_numbers(Source::Numbers(Domain::Signed32), &numbers)
        .with_numbers(Source::Numbers(Domain::Signed64), &[i64::MIN, 3])
        .with(Source::Floats, [Value::float([0.1, -2e30, f64::INFINITY][random.usize(..3)])])
}

/// The output and the result.
fn run_natively(program: &Path, transcript: &Transcript, arguments: [u64; 2]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let files = transcript
        .files
        .iter()
        .filter_map(|(name, contents)| Some((OsStr::from_bytes(name), contents.as_ref()?)));
    for (name, contents) in files.chain([(OsStr::new("stdin"), &transcript.stdin)]) {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    let mut command = Command::new(program);
    command.args(arguments.map(|number| number.to_string())).current_dir(&folder);
    let output = command.stdin(File::open(folder.path().join("stdin")).unwrap()).output().unwrap();
    (output.stdout.escape_ascii().to_string(), String::from_utf8(output.stderr).unwrap())
}

/// Two runs part only at a branch that both have, or after an assumption. If they do not, their results have one term.
fn are_consistent(a: &Run, b: &Run) -> bool {
    let shared = a.trace.steps.iter().zip(&b.trace.steps).take_while(|(a, b)| a == b).count();
    match (a.trace.steps.get(shared), b.trace.steps.get(shared)) {
        (None, None) => a.result.map(|(_, term)| term) == b.result.map(|(_, term)| term),
        (Some(Step::Branch(a)), Some(Step::Branch(b))) => a.condition == b.condition,
        (a, b) => matches!((a, b), (Some(Step::Assume(_)), Some(Step::Assume(_)))),
    }
}

/// Plays each part of `streams.c` with so many seeds.
fn play(flags: &[&str], seeds: [u64; 4], longest_file: usize) {
    let (mut program, folder) =
        (Program::load("streams.c", flags, Settings::default()), tempfile::tempdir().unwrap());
    let (native, mut build) = (folder.path().join("program"), Command::new(CLANG.path()));
    build
        .args(LENIENT_FLAGS)
        .args(flags)
        .arg(program.unit.directory.join("streams.c"))
        .arg("-o")
        .arg(&native);
    assert!(build.output().unwrap().status.success());
    let mut random = Rng::with_seed(6);
    for arguments in (0..).zip(seeds).flat_map(|(part, seeds)| (0..seeds).map(move |seed| [part, seed])) {
        let mut earlier: Vec<Run> = Vec::new();
        program.arena.clear();
        for world in (0..WORLDS).map(|_| world(&mut random, longest_file)) {
            let [plain, symbolic] = [false, true].map(|terms| {
                program.run_with("play", &world, terms, |_| Ok(arguments.map(Val::new).to_vec()))
            });
            let about = format!(
                "{arguments:?} in {world:?} with {:?}: {:?}",
                plain.transcript.files, plain.transcript.stdin
            );
            let (result, _) = plain.result.unwrap_or_else(|| panic!("{:?} for {about}", plain.trace.outcome));
            let own = (plain.transcript.output.escape_ascii().to_string(), result.to_string());
            assert_eq!(own, run_natively(&native, &plain.transcript, arguments), "{about}");

            assert_eq!(
                symbolic.result.map(|(result, _)| result),
                Some(result),
                "{:?} for {about}",
                symbolic.trace.outcome
            );
            let values = world.assignment();
            let mut evaluator = Evaluator::new(&values);
            assert!(
                symbolic.trace.steps.iter().all(|step| follows(&program.arena, &mut evaluator, step)),
                "{about}"
            );
            assert!(earlier.iter().all(|other| are_consistent(other, &symbolic)), "{about}");
            earlier.push(symbolic);
        }
    }
}

#[test]
fn chunks_make_a_real_file() {
    play(&[], [45, 10, 3, 2], 5);
}

#[test]
fn files_can_be_revisited_and_written() {
    play(&["-DSEEKS"], [15, 4, 6, 1], 14);
}
