//! Findings show natively, and written tests pass and notice changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use pathcomb_c::{CFrontEnd, Clang, Project, Settings};
use pathcomb_explore::{Job, Options, explore};
use pathcomb_model::{Finding, FrontEnd, TestFile, WrittenCase};
use pathcomb_sandbox::Sandbox;
use pathcomb_solver::Solver;

struct Search {
    folder: tempfile::TempDir,
    settings: Settings,
    source: String,
    findings: Vec<Finding>,
    tests: TestFile,
}

/// Searches a copy of a program, in a folder whose name needs quoting.
fn search(name: &str, job: Job) -> Search {
    search_linked(name, None, job)
}

fn search_linked(name: &str, other: Option<&str>, job: Job) -> Search {
    let folder = tempfile::Builder::new().prefix("it's a *").tempdir().unwrap();
    let (file, source) = (folder.path().join(name), fs::read_to_string(super::program(name)).unwrap());
    fs::write(&file, &source).unwrap();
    let files = Vec::from_iter([file].into_iter().chain(other.map(super::program)));
    let settings = Settings {
        input_functions: vec!["sensor".to_owned()],
        writes_tests: job == Job::Cover,
        ..Settings::new(Clang::find(None).unwrap(), Sandbox::new().unwrap())
    };
    let mut front_end =
        CFrontEnd::load(&settings, Project::of_files(&settings, &files).unwrap(), None).unwrap();
    let (program, mut solver) = (front_end.program.clone(), Solver::new(pathcomb_solver::Program::BundledZ3));
    let exploration =
        explore(&program, &mut front_end, &mut solver, &Options { runs: Some(40), ..Options::new(job) })
            .unwrap();
    let findings = front_end.confirm(&exploration.suspects, None).unwrap();
    front_end.set_test_folder(&folder.path().join("tests"));
    let tests =
        (job == Job::Cover).then(|| front_end.write_tests(&exploration.suite(&findings), None).unwrap());
    Search {
        folder,
        settings,
        source,
        findings: findings.into_iter().flatten().collect(),
        tests: tests.unwrap_or_default(),
    }
}

impl Search {
    fn assert_marked_lines_are_confirmed(&self) {
        let marker = |(text, line): (&str, u32)| {
            Some((line, text.split_once("/* BUG ")?.1.trim_end_matches(" */").to_owned()))
        };
        let marked: BTreeSet<(u32, String)> = self.source.lines().zip(1..).filter_map(marker).collect();
        let doubts: Vec<_> =
            self.findings.iter().filter(|it| !it.confirmed).map(|it| (it.line, &it.message)).collect();
        assert_eq!(doubts, []);
        assert_eq!(
            self.findings.iter().map(|it| (it.line, it.kind.to_string())).collect::<BTreeSet<_>>(),
            marked
        );
    }

    fn finding(&self, target: &str) -> &Finding {
        self.findings.iter().find(|finding| finding.target == target).unwrap()
    }

    fn edit(&self, name: &str, changes: &[(&str, &str)]) {
        let edited = changes.iter().fold(self.source.clone(), |text, (old, new)| text.replace(old, new));
        fs::write(self.folder.path().join(name), edited).unwrap();
    }

    /// Builds the tests strictly, away from their folder, and runs them.
    fn run_tests(&self, flags: &str) -> Output {
        fs::create_dir_all(self.folder.path().join("tests")).unwrap();
        fs::write(self.folder.path().join("tests").join(&self.tests.name), &self.tests.text).unwrap();
        let command = format!(
            "cc -DNDEBUG -Wall -Wextra -Werror tests/{} {flags} -o run || exit 9; ./run",
            self.tests.name
        );
        shell(self.folder.path(), &command)
    }
}

fn shell(folder: &Path, script: &str) -> Output {
    Command::new("sh").args(["-c", script]).current_dir(folder).output().unwrap()
}

#[test]
fn bugs_that_a_sanitizer_would_miss_are_confirmed_and_replay_until_mended() {
    let search = search("elusive.c", Job::Check);
    search.assert_marked_lines_are_confirmed();
    let finding = search.finding("keeps_one_of_two");
    assert!(pathcomb_c::replay(&search.settings, finding).unwrap().reproduced);
    search.edit("elusive.c", &[("return lost ?", "free(lost); return lost ?")]);
    let replayed = pathcomb_c::replay(&search.settings, finding).unwrap();
    assert_eq!((replayed.reproduced, &*replayed.observed), (false, "it runs to its end"));
}

#[test]
fn stubs_repeat_the_surroundings_and_a_reproducer_builds_by_its_own_command() {
    let search = search("surroundings.c", Job::Check);
    search.assert_marked_lines_are_confirmed();
    let reproducer = &search.finding("by_file").reproducer;
    assert!(
        reproducer.summary[0].starts_with(r##"file "/nowhere/*/settings": "#"##),
        "{:?}",
        reproducer.summary
    );
    assert!(!reproducer.code.contains("rand") && !reproducer.code.contains("socket"));
    fs::write(search.folder.path().join(&reproducer.name), &reproducer.code).unwrap();
    let output = shell(search.folder.path(), &reproducer.commands.join(" && "));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("Assertion `first != '#'' failed"),
        "{output:?}"
    );
}

#[test]
fn the_tests_of_a_library_pass_and_notice_a_change_to_any_effect() {
    let search = search("library.c", Job::Cover);
    let output = search.run_tests("-lm");
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        search.tests.bugs[0],
        WrittenCase::Listed("test_share_division_by_zero_at_line_50".to_owned())
    );
    for part in [
        " -lm ",
        "CHECK_INT(light(3), AMBER);",
        "CHECK_FLOAT(result.weight, 0.1f);",
        "tag_free(result);",
        "    whereabouts();",
    ] {
        assert!(search.tests.text.contains(part), "{part} is not in\n{}", search.tests.text);
    }
    let changes = [
        ("diagonal", "0.25", "0.5"),
        ("origin", "-12, 1", "-12, 0"),
        ("halve", "+ 21", "+ 22"),
        ("greet", "hi ", "ho "),
        ("after_colon", "text + 1", "text"),
        ("count", "41", "42"),
        ("announce", "ready", "steady"),
        ("report", "done", "gone"),
        ("give_up", "33", "0"),
        ("tag_new", "fresh", "stale"),
    ];
    search.edit("library.c", &changes.map(|(_, old, new)| (old, new)));
    let output = search.run_tests("-lm");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{errors}");
    for (function, ..) in changes {
        assert!(errors.contains(&format!("FAILED test_{function}")), "{function} is not in\n{errors}");
    }
    assert!(errors.contains(r#"result->name is "stale", not "fresh""#), "{errors}");
}

#[test]
fn the_tests_of_a_program_run_its_main_on_their_inputs() {
    let search = search("program.c", Job::Cover);
    let output = search.run_tests("");
    assert!(output.status.success(), "{output:?}");
    assert!(search.tests.inputs.iter().any(|input| input.bytes.0.starts_with(b"y")));
    for part in [r#"CHECK_OUTPUT("agreed\n");"#, "words)), 0);", "words)), 65);"] {
        assert!(search.tests.text.contains(part), "{part} is not in\n{}", search.tests.text);
    }
}

#[test]
fn files_with_the_same_static_names_still_need_no_flags() {
    let search = search_linked("caller.c", Some("callee.c"), Job::Cover);
    let output = search.run_tests("");
    assert!(output.status.success(), "{output:?}");
    assert!(search.tests.text.contains("CHECK_INT(total(), 75);"), "{}", search.tests.text);
}
