//! The models of numbers, arrays and collections against the JDK.

use std::sync::Arc;

use crate::support::{Options, Subject, compile, environments};

const FIXTURES: [(&str, &str); 2] = [
    ("Numbers", include_str!("fixtures/Numbers.java")),
    ("Containers", include_str!("fixtures/Containers.java")),
];

#[test]
fn library_models_agree_with_the_jdk() {
    for environment in environments() {
        let folder = Arc::new(compile(environment, &FIXTURES, &[]));
        let mut numbers = Subject::load(environment.clone(), folder.clone(), "Numbers");
        numbers.agrees_everywhere(&Options { runs: 30, extremes: 0.35, ..Options::default() });

        // Few values, so that keys meet and runs share their paths.
        let options =
            Options { runs: 30, pieces: &["a", "b"], max_length: 3, extremes: 0.05, ..Options::default() };
        Subject::load(environment.clone(), folder, "Containers").agrees_everywhere(&options);
    }
}
