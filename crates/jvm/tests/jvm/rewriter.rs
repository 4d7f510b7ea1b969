//! The reader against damage, and the rewriter against the JVM's verifier.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use pathcomb_jvm::Environment;
use pathcomb_jvm_class::probe::{Outline, Prober, Watchlist};
use pathcomb_jvm_class::{ClassFile, ClassPath, Instruction, Literal};
use pathcomb_model::{Outcome, Value, Watch};
use tempfile::TempDir;

use crate::support::{Subject, compile, environments};

/// A package of the JDK's own that has large switches, lambdas and many handlers.
const SAMPLE: [&str; 2] = ["jdk.compiler", "com/sun/tools/javac/parser"];

fn java(environment: &Environment, folder: &Path, arguments: &[&str]) -> String {
    let class_path = std::env::join_paths([folder, environment.runtime()]).unwrap();
    let mut java = Command::new(environment.jdk.tool("java"));
    let output = java
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"])
        .arg(class_path)
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A method with this many statements in a loop.
fn long_method(name: &str, statements: usize) -> String {
    let body = "cells[0] += cells[1] + x;\n".repeat(statements);
    format!(
        "static int {name}(int x) {{ int[] cells = new int[2];\nfor (;;) {{ {body} if (x++ > 3) return 1; }} }}"
    )
}

/// As if rules watched all that the class calls, refers to or defines.
fn every_call(class: &ClassFile) -> Watchlist {
    let instructions =
        class.methods.iter().flat_map(|method| &method.code).flat_map(|code| &code.instructions);
    let callees = instructions.filter_map(|instruction| match instruction {
        Instruction::Dynamic(site) => match site.constants.get(1)? {
            Literal::Handle(handle) => Some(&handle.member),
            _ => None,
        },
        _ => instruction.callee(),
    });
    let returns = class.methods.iter().map(|method| method.member.name.clone()).collect();
    Watchlist { calls: callees.map(|callee| callee.name.clone()).collect(), returns }
}

#[test]
fn rewritten_classes_verify_and_damaged_ones_are_refused() {
    for environment in environments() {
        let large =
            format!("class Large {{ {} {} }}", long_method("wide", 1_200), long_method("huge", 5_000));
        let folder =
            compile(environment, &[("Verify", include_str!("fixtures/Verify.java")), ("Large", &large)], &[]);
        let (originals, rewritten) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        java(
            environment,
            folder.path(),
            &["Verify$Copy", SAMPLE[0], SAMPLE[1], originals.path().to_str().unwrap()],
        );
        // More classes to try, such as a folder of unpacked jars.
        let more = std::env::var_os("PATHCOMB_TEST_CLASSES").unwrap_or_else(|| originals.path().into());
        let class_path = ClassPath::open([more.into()]).unwrap();
        let names = class_path.classes(0);
        assert!(names.len() > 30, "{names:?}");
        for (index, name) in names.iter().enumerate() {
            let class = class_path.load(name).unwrap().unwrap();
            let file = rewritten.path().join(format!("{name}.class"));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            let watchlist = if index % 2 == 0 { every_call(&class) } else { Watchlist::default() };
            let mut prober = Prober::new(Outline::new(vec![class.clone()])).watching(watchlist);
            fs::write(file, prober.rewrite(&class, true)).unwrap();
        }
        let list = rewritten.path().join("names");
        fs::write(&list, names.join("\n")).unwrap();
        assert_eq!(
            java(
                environment,
                folder.path(),
                &["Verify", rewritten.path().to_str().unwrap(), list.to_str().unwrap()]
            ),
            ""
        );
        damage_is_an_error(&fs::read(folder.path().join("Verify$Copy.class")).unwrap());
        large_methods_still_run(Subject::load(environment.clone(), Arc::new(folder), "Large"));
    }
}

fn damage_is_an_error(bytes: &[u8]) {
    for length in (0..bytes.len()).step_by(13) {
        let error = ClassFile::parse(&bytes[..length], "Cut.class").unwrap_err();
        assert!(error.to_string().starts_with("cannot read Cut.class: "), "{error}");
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let mut bytes = bytes.to_vec();
        let at = rng.usize(bytes.len() / 2..bytes.len());
        bytes[at] = rng.u8(..);
        if let Ok(class) = ClassFile::parse(&bytes, "Bent.class").map(Arc::new) {
            let rewritten = Prober::new(Outline::new(vec![class.clone()])).rewrite(&class, true);
            assert_eq!(rewritten[..8], bytes[..8]);
        }
    }
}

fn large_methods_still_run(mut subject: Subject) {
    let watch = Watch { terms: true, ..Watch::default() };
    let wide = subject.run("wide", vec![Value::int(3)], &watch);
    assert_eq!((wide.outcome, wide.steps.len(), wide.losses), (Outcome::Returned, 2, Vec::new()));
    let huge = subject.run("huge", vec![Value::int(3)], &watch);
    assert_eq!((huge.outcome, &*huge.losses[0].operation), (Outcome::Returned, "Large.huge"));
}
