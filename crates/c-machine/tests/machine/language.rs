//! Programs that check the features of C themselves, natively and on the machine.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use pathcomb_c_code::{Checks, Clang, Code, LENIENT_FLAGS, Unit, link};
use pathcomb_c_machine::{Machine, Request, Settings, Surroundings, Val};
use pathcomb_model::{NoObserver, Outcome, Watch};
use pathcomb_term::{Arena, Domain};

static CLANGS: LazyLock<Vec<Clang>> = LazyLock::new(|| match env::var_os("PATHCOMB_TEST_CLANGS") {
    Some(list) => env::split_paths(&list).map(|path| Clang::find(Some(&path)).unwrap()).collect(),
    None => vec![Clang::find(None).unwrap()],
});

fn native_status(clang: &Clang, unit: &Unit) -> Option<i32> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let mut build = Command::new(clang.path());
    build.current_dir(&unit.directory).args(LENIENT_FLAGS).args(&unit.flags).arg(&unit.source);
    assert!(build.args(["-lm", "-o"]).arg(&program).status().unwrap().success());
    Command::new(program).status().unwrap().code()
}

/// With terms, the count of arguments is an input, and so is most of what the program computes.
fn interpreted_status(code: &Arc<Code>, terms: bool) -> u128 {
    let main = code.find("main").unwrap().address();
    let request = Request {
        watch: &Watch { terms, budget: 1_000_000, ..Watch::default() },
        arena: &mut Arena::new(),
        observer: &mut NoObserver,
        surroundings: Surroundings::default(),
        deadline: None,
        transcribes: false,
        is_program: true,
    };
    let mut status = None;
    let trace = Machine::new(code.clone(), Settings::default()).run(request, |machine, observer| {
        let one = machine.input(pathcomb_model::Path(1).word(Domain::Signed32), 1, 32);
        let results = machine.call_under_test(main.into(), &[one, Val::ZERO], observer)?;
        status = Some(machine.concretise(results[0], "the status"));
        Ok(())
    });
    let site = match &trace.outcome {
        Outcome::Raised(failure) => Some(failure.site),
        Outcome::Blocked { site, .. } => Some(*site),
        _ => None,
    };
    let line = site.and_then(|site| code.sites.get(site.0 as usize)).map(|site| site.line);
    status.unwrap_or_else(|| panic!("line {line:?}, with terms {terms}: {:?}", trace.outcome))
}

fn passes(name: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine/language");
    let unit =
        Unit { source: PathBuf::from(name), directory, flags: vec!["-include".into(), "check.h".into()] };
    assert_eq!(native_status(&CLANGS[0], &unit), Some(0), "this line fails natively");
    for clang in CLANGS.iter() {
        let code = Arc::new(link(&[&clang.compile(&unit, Checks::default()).unwrap()]).unwrap());
        for terms in [false, true] {
            assert_eq!(
                interpreted_status(&code, terms),
                0,
                "this line fails, with terms {terms}, on {clang:?}"
            );
        }
    }
}

#[test]
fn integers() {
    passes("integers.c");
}

#[test]
fn floats() {
    passes("floats.c");
}

#[test]
fn aggregates() {
    passes("aggregates.c");
}

#[test]
fn control() {
    passes("control.c");
}

#[test]
fn varargs() {
    passes("varargs.c");
}

#[test]
fn idioms() {
    passes("idioms.c");
}

#[test]
fn builtins() {
    passes("builtins.c");
}
