//! Tests of the engine alone, through a toy front end whose programs are Rust closures.

mod front_end;
mod inputs;
mod languages;
mod machine;
mod paths;
mod strings;
mod suites;
mod team;
