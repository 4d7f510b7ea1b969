//! Which functions are targets, and what their runs may read.

use pathcomb_c::CFrontEnd;
use pathcomb_model::{
    Call, CallId, Case, Executor, FrontEndError, NoObserver, Outcome, TypeId, Value, Watch,
};

/// Loads the first of these files, each a name and a text.
fn load(files: &[(&str, &str)], selection: Option<&str>) -> Result<CFrontEnd, FrontEndError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    super::load(&folder.path().join(files[0].0), selection)
}

fn targets(front_end: &CFrontEnd) -> Vec<&str> {
    front_end.program.targets.iter().map(|target| target.name.as_str()).collect()
}

fn parameters(front_end: &CFrontEnd, target: usize) -> Vec<&str> {
    let callable = &front_end.program.callables[front_end.program.targets[target].callable.index()];
    callable.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
}

const PROGRAM: &str = "
    static int helper(int number) { return 12 / number; }
    int main(int argc, char **argv) { return argc == 3 && !argv[3] ? helper(argv[2][0] - 'x') : 0; }";

#[test]
fn a_program_is_explored_through_main_with_its_arguments() {
    let mut front_end = load(&[("a.c", PROGRAM)], None).unwrap();
    assert_eq!(targets(&front_end), ["main"]);
    assert!(front_end.program.skipped[0].reason.starts_with("it is explored through `main`"));
    let callee = front_end.program.targets[0].callable;
    let mut run = |words: &[&str]| {
        let text = |word: &&str| Value::Text(TypeId(0), word.chars().map(u32::from).collect());
        let arguments = vec![Value::Collection(TypeId(0), words.iter().map(text).collect())];
        let case = Case { calls: vec![Call { id: CallId(0), callee, arguments }] };
        front_end.execute(&case, &Watch::default(), &mut NoObserver).unwrap().outcome
    };
    assert_eq!(run(&["x"]), Outcome::Returned);
    assert_eq!(run(&["", "y"]), Outcome::Returned);
    assert!(matches!(run(&["", "x"]), Outcome::Raised(_)));
}

#[test]
fn any_function_can_be_selected() {
    assert_eq!(targets(&load(&[("a.c", PROGRAM)], Some("helper")).unwrap()), ["helper"]);
    let error = load(&[("a.c", PROGRAM)], Some("helpre")).err().unwrap().to_string();
    assert!(error.ends_with("defines no function `helpre`; did you mean `helper`?"), "{error}");
}

#[test]
fn a_header_offers_its_static_functions() {
    let header = "static inline int twice(int number) { return 2 * number; }";
    assert_eq!(targets(&load(&[("a.h", header)], None).unwrap()), ["twice"]);
}

#[test]
fn what_cannot_be_called_is_left_out_with_the_reason() {
    let source = "
        struct hidden;
        int probe(struct hidden *);
        int relay(struct hidden *handle) { return probe(handle); }
        int first(int count, ...) { return count; }";
    let front_end = load(&[("a.c", source)], None).unwrap();
    let reasons: Vec<&str> = front_end.program.skipped.iter().map(|it| it.reason.as_str()).collect();
    assert_eq!(
        reasons,
        [
            "there is no way to make its parameter `handle`, a `struct hidden *`",
            "it takes a variable number of arguments"
        ]
    );
}

#[test]
fn a_target_has_only_the_surroundings_that_it_can_read() {
    let source = "
        #include <stdio.h>
        #include <stdlib.h>
        int pure(int number) { return number; }
        int reads(void) { return getchar(); }
        void *allocates(void) { return malloc(1); }";
    let front_end = load(&[("a.c", source)], None).unwrap();
    let all: Vec<Vec<&str>> = (0..3).map(|target| parameters(&front_end, target)).collect();
    assert_eq!(all, [["number"], ["stdin"], ["failed allocations"]]);
}
