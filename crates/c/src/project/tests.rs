use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use pathcomb_c_code::Clang;
use pathcomb_sandbox::Sandbox;
use tempfile::TempDir;

use super::database::Database;
use super::{Allowance, Passed, Plan, Request};
use crate::Settings;

fn tree(files: &[(&str, &str)]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for (name, text) in files.iter().chain(&[(".git", "")]) {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    (folder, root)
}

fn words(text: &str) -> Vec<OsString> {
    text.split(' ').map(OsString::from).collect()
}

fn relative(root: &Path, words: &[OsString]) -> String {
    words.join(" ".as_ref()).to_string_lossy().replace(&*root.to_string_lossy(), "~")
}

/// Each program as the names of its files, and the notes.
fn plan(root: &Path, targets: &[&str]) -> (Vec<String>, String) {
    let settings = Settings::new(Clang::find(None).unwrap(), Sandbox::unconfined());
    let request = |target: &&str| {
        let (path, selection) = target.split_once("::").map_or((*target, None), |(a, b)| (a, Some(b.into())));
        Request { path: root.join(path), selection }
    };
    let requests: Vec<Request> = targets.iter().map(request).collect();
    let plan = Plan::new(&settings, &requests, &[], Allowance { jobs: 2, deadline: None }).unwrap();
    let programs = plan.entries.iter().map(|entry| {
        let names: Vec<_> = entry.sources().map(|unit| unit.source.file_name().unwrap().to_owned()).collect();
        relative(root, &names)
    });
    (programs.collect(), plan.notes.join("\n"))
}

const PROGRAMS: [(&str, &str); 4] = [
    ("one.c", "int twice(int); int main(void) { return twice(1); }"),
    ("two.c", "int sum(int, int); int main(void) { return sum(1, 2); }"),
    ("twice.c", "int sum(int, int); int twice(int n) { return sum(n, n); }"),
    ("sum.c", "int sum(int a, int b) { return a + b; }"),
];

#[test]
fn named_files_form_programs_by_their_symbols() {
    let (_guard, root) = tree(&PROGRAMS);
    let (programs, _) = plan(&root, &["sum.c", "one.c", "two.c", "twice.c", "twice.c::twice"]);
    assert_eq!(programs, ["one.c twice.c sum.c", "two.c sum.c", "twice.c sum.c"]);
    assert_eq!(plan(&root, &["sum.c", "twice.c"]).0, ["sum.c", "twice.c sum.c"]);
}

#[test]
fn a_folder_explores_its_libraries_too_and_finds_their_headers() {
    let (_guard, root) = tree(&[
        ("broken.c", "int broken("),
        ("include/sums/sum.h", "#include \"limit.h\"\nint sum(int, int);"),
        ("private/limit.h", "#define LIMIT 3"),
        ("private/stdio.h", "#error not the system's"),
        ("src/main.c", "#include <stdio.h>\n#include <sums/sum.h>\nint main(void) { return sum(1, LIMIT); }"),
        ("src/sum.c", "int add(int, int); int sum(int a, int b) { return add(a, b); }"),
        ("tests/check.c", "int main(void) { return 0; }"),
        ("vendor/add.c", "int add(int a, int b) { return a + b; }"),
    ]);
    assert_eq!(plan(&root, &[""]).0, ["", "main.c sum.c add.c", "sum.c add.c"]);
}

#[test]
fn a_database_nearby_gives_flags_and_siblings() {
    let mut files =
        vec![("main.c".to_owned(), "int f7(void); int main(void) { return f7() + ONE; }".to_owned())];
    files.extend((0..20).map(|n| match n {
        7 => ("f7.c".to_owned(), "int f8(void);\nint f7(void) { return f8(); }".to_owned()),
        8 => ("f8.c".to_owned(), "int f8(void) { return 8; }".to_owned()),
        _ => (format!("f{n}.c"), "#error not needed".to_owned()),
    }));
    let entry = |(name, _): &(String, String)| {
        let command = format!("gcc -fconserve-stack -std=gnu23 -DONE=1 -c ../{name}");
        serde_json::json!({"directory": ".", "file": format!("../{name}"), "command": command})
    };
    let database = serde_json::Value::Array(files.iter().map(entry).collect()).to_string();
    files.push(("build/compile_commands.json".to_owned(), database));
    let (_guard, root) = tree(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let (programs, notes) = plan(&root, &["main.c"]);
    assert_eq!(programs, ["main.c f7.c f8.c"]);
    assert!(notes.ends_with("rejects: -fconserve-stack"), "{notes}");
}

#[test]
fn a_database_gives_flags_that_work_from_anywhere() {
    let entries = r#"[
        {"directory": "out", "file": "../a b.c", "command": "ccache cc -I../inc '-DS=\"x y\"' @more -o a.o -c '../a b.c'"},
        {"directory": "out", "file": "../a b.c", "command": "cc -DAGAIN -c '../a b.c'"},
        {"file": "b.c", "arguments": ["cc", "-Xclang", "-include-pch", "-Xclang", "p.pch", "-isystem", "sys", "b.c"]},
        {"file": "c.c", "command": "/usr/bin/g++-12 -c c.c"},
        {"file": "d.cpp", "command": "cc -c d.cpp"},
        {"file": "gone.c", "command": "cc -c gone.c"}
    ]"#;
    let (_guard, root) =
        tree(&[("db.json", entries), ("out/more", "-DA\r\n-O2"), ("a b.c", ""), ("b.c", ""), ("c.c", "")]);
    let database = Database::read(&root.join("db.json")).unwrap();
    let flags: Vec<String> = database.units.iter().map(|unit| relative(&root, &unit.flags)).collect();
    assert_eq!(flags, ["-I ~/out/../inc -DS=\"x y\" -DA", "-isystem ~/sys"]);
    let [foreign, absent] = &database.notes[..] else { panic!("{:?}", database.notes) };
    assert!(foreign.contains("not C") && foreign.contains("c.c") && foreign.contains("d.cpp"));
    assert!(absent.contains("not there") && absent.contains("gone.c"));
}

#[test]
fn passed_words_are_sorted_by_their_use() {
    let (_guard, root) =
        tree(&[("io.c", ""), ("x.a", ""), ("so/y.so.1", ""), ("loop", "@loop"), ("n.txt", "")]);
    let passed =
        Passed::sort(&words("-Iinc -D F=a.c io.c -lm x.a -Wl,-z,now so/y.so.1 -std=c99"), &root).unwrap();
    assert_eq!(relative(&root, &passed.compile_flags), "-I ~/inc -D F=a.c -std=c99");
    assert_eq!(
        relative(&root, &passed.link_flags),
        "-lm ~/x.a -Wl,-z,now ~/so/y.so.1 -Xlinker -rpath -Xlinker ~/so"
    );
    assert_eq!(passed.sources, [Path::new("io.c")]);
    for (bad, cause) in
        [("-I", "lacks"), ("gone.c", "neither"), ("n.txt", "no C source"), ("@loop", "itself")]
    {
        assert!(Passed::sort(&words(bad), &root).unwrap_err().contains(cause));
    }
}
