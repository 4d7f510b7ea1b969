use crate::support::*;

#[test]
fn every_run_starts_from_the_state_of_the_import() {
    on_every_python(|| {
        let files = [("subject.py", include_str!("fixtures/state.py")), ("late.py", "CALLS = []\n")];
        let mut subject = try_load(&files, None).unwrap();
        for name in
            ["changes", "changes_a_large_table", "advances_an_iterator", "closes_the_output", "imports_late"]
        {
            let traces = subject.execute_all(&vec![subject.case(name, []); 3], &traced());
            for trace in &traces {
                assert_eq!(subject.describe(&trace.outcome), "Returned", "{name}");
                assert_eq!(trace, &traces[0], "{name}");
            }
        }
    });
}
