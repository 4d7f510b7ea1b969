use std::time::Instant;

use pathcomb_model::*;

use crate::support::*;

const HELPER: &str = "import threading\ndef refuse():\n    raise ValueError\ndef wait_forever():\n    threading.Event().wait()\n";

fn subject() -> Subject {
    try_load(&[("subject.py", include_str!("fixtures/outcomes.py")), ("helper.py", HELPER)], None).unwrap()
}

#[test]
fn exceptions_have_a_cause_and_a_line() {
    on_every_python(|| {
        let mut subject = subject();
        let endings: Vec<_> = (0..13).map(|how| subject.ending_of("fails", [int(how)])).collect();
        assert_eq!(
            endings,
            [
                "IndexError (deliberate) at `raise IndexError(\"asked for\")`",
                "IndexError (out-of-bounds) at `return items[how]`",
                "ZeroDivisionError (division-by-zero) at `return 1 // (how - 2)`",
                "AssertionError (assertion) at `assert how < 0, \"negative\"`",
                "AttributeError (null-dereference of type(None)) at `return nothing.size`",
                "TypeError (exception of int and str) at `return how + \"text\"`",
                "ValueError (exception of ) at `first, second = items`",
                "ValueError (exception) at `return int(\"seven\")`",
                "SystemExit (deliberate) at `sys.exit(8)`",
                "ValueError (deliberate) at `helper.refuse()`",
                "KeyError (exception) at `return {}[how]`",
                "AssertionError (deliberate) at `raise AssertionError(\"unreachable\")`",
                "IndexError (out-of-bounds) at `items[2],`",
            ]
        );
    });
}

#[test]
fn a_limit_or_a_crash_costs_one_run() {
    on_every_python(|| {
        let mut subject = subject();
        let cases: Vec<_> =
            [0, 1, 2, 3, 9, 4, 9, 5, 9].map(|how| subject.case("overruns", [int(how)])).into();
        let traces = subject.execute_all(&cases, &traced());
        let endings: Vec<_> = traces.iter().map(|trace| subject.describe(&trace.outcome)).collect();
        assert!(endings[1].starts_with("Steps at"), "{}", endings[1]);
        assert_eq!(
            [&endings[..1], &endings[2..]].concat(),
            [
                "Steps at `while how == 0:`",
                "Output at `print(\"x\" * 1000)`",
                "Memory at `huge = bytearray(3 << 30)`",
                "Returned",
                "SIGSEGV at `ctypes.string_at(0)`",
                "Returned",
                "Time at `helper.wait_forever()`",
                "Returned",
            ]
        );
        assert!(subject.covers(&traces[5], "ctypes.string_at(0)"), "a crash keeps its path");
        assert!(subject.covers(&traces[7], "helper.wait_forever()"), "so does a time-out");
        assert_eq!((&traces[4], &traces[6]), (&traces[8], &traces[8]));
    });
}

#[test]
fn nothing_runs_past_the_deadline() {
    let mut subject = subject();
    let case = subject.case("overruns", [int(9)]);
    subject.front_end.set_deadline(Some(Instant::now()));
    assert!(matches!(subject.execute(&case, &traced()).outcome, Outcome::Overran { limit: Limit::Time, .. }));
    subject.front_end.set_deadline(None);
    assert_eq!(subject.ending(&case), "Returned");
}
