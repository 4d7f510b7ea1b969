use std::time::{Duration, Instant};

use pathcomb_model::FrontEndError;

use crate::support::*;

fn refusal(files: &[(&str, &str)], deadline: Option<Instant>) -> String {
    match try_load(files, deadline).err() {
        Some(FrontEndError::Setup(message)) => message,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn a_failing_import_names_its_cause_and_line() {
    on_every_python(|| {
        for (source, expected) in [
            ("x = 1\ndef f(:\n", "m.py:2: SyntaxError: invalid syntax"),
            (
                "\nimport absent\n",
                "m.py:2: importing it fails with ModuleNotFoundError: No module named 'absent'",
            ),
            ("import other\n", "m.py:1: importing it fails with ValueError: \\x1b[0m (other.py, line 2)"),
            ("import sys\nsys.exit(4)\n", "m.py:2: importing it exits with 4"),
            ("import os\nos._exit(4)\n", "m.py:2: importing it ends the process, and so would its tests"),
            ("name = input()\n", "m.py:1: importing it reads standard input, and so would its tests"),
            ("import ctypes\nctypes.string_at(0)\n", "m.py:2: importing it crashes Python with SIGSEGV"),
            (
                "import os\ntry:\n    os.system('true')\nexcept BaseException:\n    pass\n",
                "m.py:3: importing it starts a process, and so would its tests",
            ),
        ] {
            let files = [("m.py", source), ("other.py", "\nraise ValueError('\\x1b[0m\\nmore')\n")];
            assert_eq!(refusal(&files, None), expected);
        }
    });
}

#[test]
fn an_endless_import_ends_at_the_deadline() {
    let message = refusal(&[("m.py", "while True: pass\n")], Some(Instant::now() + Duration::from_secs(1)));
    assert!(message.contains("importing it does not finish within"), "{message}");
}

#[test]
fn the_project_and_pathcomb_do_not_shadow_each_other() {
    let source = "import ast, heapq, json, queue\ndef f(x):\n    assert ast.MINE + heapq.MINE + json.MINE + queue.MINE == 4\n    return x + 1\n";
    let own = ["ast.py", "heapq.py", "json.py", "queue.py"].map(|name| (name, "MINE = 1\n"));
    let mut subject = try_load(&[&[("m.py", source)], &own[..]].concat(), None).unwrap();
    assert_eq!(subject.ending_of("f", [pathcomb_model::Value::Scout(0)]), "Returned");
    assert!(!subject.folder.path().join("__pycache__").exists());
}

#[test]
fn what_loading_covers_is_known() {
    let subject = load("LIMIT = 3\ndef f(x: int):\n    return x\n");
    let lines: Vec<_> =
        subject.program().covered_on_load.iter().map(|point| subject.line(point.site())).collect();
    assert_eq!(lines, ["LIMIT = 3", "def f(x: int):"]);
}

#[test]
fn modules_are_found_by_name() {
    let environment = environment();
    assert!(environment.find_module("json.decoder").unwrap().ends_with("json/decoder.py"));
    assert!(
        environment
            .find_module("json.absent")
            .unwrap_err()
            .to_string()
            .contains("is neither a file nor a module")
    );
    assert!(environment.find_module("sys").unwrap_err().to_string().contains("has no Python source"));
}
