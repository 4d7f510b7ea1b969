//! Sources, and the projects that they are in.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use pathcomb_jvm::project::{Planned, Request, plan};
use pathcomb_jvm::{Setup, discover};
use tempfile::TempDir;

use crate::discovery::{SETUP, planned};
use crate::shape_text::Described;

fn tree(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("a project é").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn described(planned: &Planned) -> Described {
    let (subject, _classes) = planned.load(&SETUP).unwrap();
    Described(discover(&SETUP, &subject).unwrap())
}

#[test]
fn a_file_is_compiled_with_what_it_needs_and_the_subtypes_beside_it() {
    let folder = tree(&[
        ("a/b/Use.java", "package a.b; class Use { int of(Part p) { return c.Far.ONE; } } class Second {}"),
        ("a/b/Part.java", "package a.b; abstract class Part {}"),
        ("a/b/Wheel.java", "package a.b; class Wheel extends Part {}"),
        ("a/b/Broken.java", "package a.b; class Broken { oops }"),
        ("c/Far.java", "package c; public class Far { public static int ONE = 1; }"),
    ]);
    let found = described(&planned(&SETUP, folder.path().join("a/b/Use.java"), None).unwrap()[0]);
    assert_eq!(found.names(), ["Use.new", "Use.of", "Second.new"]);
    assert_eq!(found.makers("Part"), ["new Wheel()"]);
}

#[test]
fn a_file_that_javac_refuses_costs_only_itself() {
    let folder = tree(&[
        ("Bad.java", "class Bad {\n int f() { return \"\"; } }"),
        ("Good.java", "class Good {}"),
        ("GoodTest.java", "import org.junit.jupiter.api.Test;\nclass GoodTest {}"),
    ]);
    let [bad, good] = &planned(&SETUP, folder.path(), None).unwrap()[..] else { panic!("not two files") };
    let message = bad.load(&SETUP).unwrap_err().to_string();
    assert!(message.contains("Bad.java:2: error: incompatible types"), "{message}");
    assert_eq!(described(good).names(), ["Good.new"]);
}

/// How often a build tool was announced, and the files.
fn build(setup: &Setup, place: &Path) -> (usize, Vec<Planned>) {
    let count = Cell::new(0);
    let request = Request { place: place.to_owned(), selection: None };
    let files = plan(setup, &[request], &|_| count.set(count.get() + 1)).unwrap();
    (count.get(), files)
}

#[test]
fn a_maven_module_is_built_by_the_wrapper_until_nothing_has_changed() {
    let wrapper = r#"echo "$@" > arguments; mkdir -p app/target/classes/a; : > app/target/classes/a/App.class
        printf %s "$PWD/library" > app/target/pathcomb-class-path.txt"#;
    let folder = tree(&[
        ("pom.xml", "<project><modules><module>app</module></modules></project>"),
        ("mvnw", wrapper),
        ("library/README", ""),
        ("app/pom.xml", "<project/>"),
        ("app/src/main/java/a/App.java", "package a; class App {}"),
        ("app/src/test/java/a/Helper.java", "package a; class Helper {}"),
    ]);
    let root = folder.path().canonicalize().unwrap();
    let (runs, files) = build(&SETUP, &root);
    assert_eq!((runs, files.len()), (1, 1));
    assert_eq!(files[0].test_folder, Some(root.join("app/src/test/java")));
    assert!(fs::read_to_string(root.join("arguments")).unwrap().ends_with("--also-make --projects app\n"));
    assert!(files[0].load(&SETUP).unwrap_err().to_string().contains("app/target/classes/a/App.class"));

    fs::write(root.join("app/src/test/java/a/AppTest.java"), "").unwrap();
    assert_eq!(build(&SETUP, &root).0, 0);
    for changed in ["app/pom.xml", "app/src/main/java/a/Notes.txt", "app/target/classes/a/App.class"] {
        fs::write(root.join(changed), "changed").unwrap();
        assert_eq!(build(&SETUP, &root).0, 1, "{changed}");
    }
    let refusal = planned(&SETUP, root.join("app/src/test/java/a/Helper.java"), None).unwrap_err();
    assert!(refusal.to_string().contains("is among its project's tests"));
}

#[test]
fn a_failing_gradle_build_is_reported_and_a_class_path_avoids_it() {
    let folder = tree(&[
        ("settings.gradle.kts", ""),
        ("gradlew", "echo 'Could not resolve org.example:gone' >&2; exit 1"),
        ("core/src/main/java/Core.java", "class Core {}"),
    ]);
    let message = planned(&SETUP, folder.path(), None).unwrap_err().to_string();
    assert!(message.starts_with("./gradlew failed in") && message.ends_with("org.example:gone"), "{message}");
    let (runs, files) = build(&Setup { class_path: Some(Vec::new()), ..SETUP.clone() }, folder.path());
    assert_eq!((runs, described(&files[0]).names()), (0, vec!["Core.new"]));
}
