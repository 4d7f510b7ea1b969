//! A seeded mutation fuzzer for the readers of class files, jars and the probes' log.
//!
//! `PATHCOMB_FUZZ_SECONDS` makes it go on for that long, with the same first inputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use fastrand::Rng;
use pathcomb_jvm::{Settings, Setup, discover};
use pathcomb_jvm_class::probe::{Prober, Watchlist};
use pathcomb_jvm_class::{Access, ClassFile, ClassPath, Reader};
use pathcomb_jvm_follow::{Aftermath, Evidence, Glance, follow};
use pathcomb_jvm_script::Script;
use pathcomb_model::{CallId, Trace};
use pathcomb_term::Assignment;

use crate::inputs::Generator;
use crate::support::{Options, Subject, compile, environments};

const SOURCES: [(&str, &str); 4] = [
    ("Bytecodes", include_str!("fixtures/Bytecodes.java")),
    ("Containers", include_str!("fixtures/Containers.java")),
    ("Numbers", include_str!("fixtures/Numbers.java")),
    ("Texts", include_str!("fixtures/Texts.java")),
];
const ROUNDS: u64 = 60;
/// Logs are short, and quickly followed.
const LOGS_PER_ROUND: usize = 40;
const MAX_RESIDENT_KIB: u64 = 1 << 20;

fn mutated(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..1 << rng.u32(0..3) {
        let (at, other) = (rng.usize(..bytes.len().max(1)), rng.usize(..bytes.len().max(1)));
        let span = |start: usize, length: usize| start.min(bytes.len())..(start + length).min(bytes.len());
        let (length, width) = (rng.usize(1..24), rng.usize(1..=4));
        let (range, replacement) = match rng.u32(..12) {
            0 => (span(at, length), Vec::new()),
            1 => (span(at, 0), bytes[span(other, length)].to_vec()),
            2 | 3 => (span(at, width), bytes[span(other, width)].to_vec()),
            4 | 5 => (span(at, width), vec![rng.choice([0, 0x7f, 0x80, 0xff]).unwrap(); width]),
            6..9 => {
                (span(at, 1), Vec::from_iter(bytes.get(at).map(|it| it.wrapping_add_signed(rng.i8(-4..=4)))))
            }
            _ => (span(at, 1), vec![rng.u8(..)]),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

/// A class is either refused by name, or is outlined, searched for targets, and given probes.
fn read_class(setup: &Setup, class_path: &Arc<ClassPath>, bytes: &[u8]) {
    let class = match ClassFile::parse(bytes, "Bent.class") {
        Ok(class) => Arc::new(class),
        Err(error) => return assert!(error.to_string().starts_with("cannot read Bent.class: ")),
    };
    let (file, classes) = ("Bent.java".to_owned(), vec![class.clone()]);
    let subject = pathcomb_jvm::Subject { file, class_path: class_path.clone(), classes, selection: None };
    let outline = discover(setup, &subject).map(|found| found.outline).unwrap_or_default();
    let calls = ["<init>", "get", "length", "compare", "apply"].into_iter().map(Into::into).collect();
    let mut prober = Prober::new(outline).watching(Watchlist { returns: Clone::clone(&calls), calls });
    assert_eq!(prober.rewrite(&class, true)[..8], bytes[..8]);
}

fn read_jar(file: &Path, bytes: &[u8]) {
    fs::write(file, bytes).unwrap();
    let errors = match ClassPath::open([file.to_owned()]) {
        Ok(jar) => jar.classes(0).iter().filter_map(|name| jar.load(name).err()).collect(),
        Err(error) => vec![error],
    };
    assert!(errors.iter().all(|error| error.file.contains("bent.jar")), "{errors:?}");
}

/// One run of each public static method.
fn logs(subject: &mut Subject) -> Vec<(Script, Vec<u8>)> {
    let (class, options, mut rng) =
        (subject.outline.classes[0].clone(), Options::default(), Rng::with_seed(3));
    let log = |name: &str| {
        let callee = subject.callable(name);
        let parameters = subject.bindings.callables[callee.index()].parameters.clone();
        let (bindings, assignment) = (&mut subject.bindings, Assignment::default());
        let mut generator = Generator { rng: &mut rng, options: &options, bindings, assignment };
        let path = |at| pathcomb_model::Path::argument(CallId(0), at);
        let arguments =
            parameters.iter().enumerate().map(|(at, it)| generator.value(&it.ty, path(at))).collect();
        let script = Script::of(&subject.case(name, arguments), &subject.program, &subject.bindings).unwrap();
        let log = subject.tracer.log_of(&script).unwrap();
        (script, log)
    };
    let methods = class.methods.iter().filter(|it| it.is_static() && it.access.has(Access::PUBLIC));
    methods.map(|it| &*it.member.name).map(log).collect()
}

fn read_log(script: &Script, prober: &Prober, log: Vec<u8>) {
    _ = (Glance::read_all(&log), Aftermath::read(&mut Reader::new(&log)));
    let (mut evidence, mut trace) = (Evidence { log, ..Evidence::default() }, Trace::default());
    follow(script, &mut evidence, prober, Settings::default(), 400, &mut trace, &mut Default::default());
    assert!(trace.steps.len() <= 400);
}

#[test]
fn damaged_classes_jars_and_logs_are_read_without_a_panic() {
    let environment = &environments()[0];
    let folder = Arc::new(compile(environment, &SOURCES, &[]));
    let class_path = Arc::new(ClassPath::open([folder.path().to_owned()]).unwrap());
    let names = class_path.classes(0);
    let classes: Vec<_> = names.iter().map(|name| class_path.bytes(name).unwrap().unwrap().0).collect();
    let nested = names.iter().filter(|name| name.contains('$')).take(3).map(|name| format!("{name}.class"));
    let mut jar = Command::new(environment.jdk.tool("jar"));
    assert!(jar.current_dir(&*folder).args(["cf", "bent.jar"]).args(nested).status().unwrap().success());
    let jar_file = folder.path().join("bent.jar");
    let jar = fs::read(&jar_file).unwrap();
    let mut subjects = SOURCES.map(|(name, _)| Subject::load(environment.clone(), folder.clone(), name));
    let logs: Vec<_> = subjects.iter_mut().map(logs).collect();
    let setup = Setup { compares: true, ..Setup::new(environment.clone()).unwrap() };

    let seconds = env::var("PATHCOMB_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (end, mut failures) = (Instant::now() + Duration::from_secs(seconds), Vec::new());
    let mut round = 0;
    while round < ROUNDS || Instant::now() < end {
        let rng = &mut Rng::with_seed(round);
        let mut attempt = |what: &str, work: &mut dyn FnMut()| {
            failures.extend(catch_unwind(AssertUnwindSafe(work)).err().map(|_| format!("{what} {round}")));
        };
        attempt("class", &mut || {
            read_class(&setup, &class_path, &mutated(rng.choice(&classes).unwrap(), rng))
        });
        attempt("jar", &mut || read_jar(&jar_file, &mutated(&jar, rng)));
        for _ in 0..LOGS_PER_ROUND {
            let at = rng.usize(..subjects.len());
            let (script, log) = rng.choice(&logs[at]).unwrap();
            attempt("log", &mut || read_log(script, subjects[at].tracer.prober(), mutated(log, rng)));
        }
        round += 1;
    }
    println!("{round} rounds");
    assert_eq!(failures, [""; 0]);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak.parse::<u64>().unwrap() < MAX_RESIDENT_KIB, "{peak} KiB");
}

/// A class with one method, which calls a method with this descriptor again and again.
fn repetitive_class(descriptor: &str, calls: usize) -> Vec<u8> {
    let numbers =
        |numbers: &[usize]| Vec::from_iter(numbers.iter().flat_map(|&it| (it as u16).to_be_bytes()));
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 7];
    for text in ["Big", descriptor, "Code"] {
        bytes.extend([&[1], &numbers(&[text.len()])[..], text.as_bytes()].concat());
    }
    bytes.extend([7, 0, 1, 12, 0, 1, 0, 2, 10, 0, 4, 0, 5]);
    bytes.extend(numbers(&[0, 4, 0, 0, 0, 1, 8, 1, 2, 1, 3, 0, 3 * calls + 12, 0, 0, 0, 3 * calls]));
    bytes.extend([184, 0, 6].repeat(calls).into_iter().chain([0; 6]));
    bytes
}

#[test]
fn a_small_class_that_would_fill_the_memory_is_refused() {
    let descriptor = format!("({})V", "I".repeat(60_000));
    assert!(ClassFile::parse(&repetitive_class(&descriptor, 2), "Big.class").is_ok());
    let error = ClassFile::parse(&repetitive_class(&descriptor, 20_000), "Big.class").unwrap_err();
    assert!(error.to_string().ends_with("the class is too complex"), "{error}");
}
