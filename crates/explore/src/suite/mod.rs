//! From all that the search found to a few small cases: the suspected bugs, and the suite.

mod select;
mod sensitivity;
mod shrink;
mod smaller;
mod suspects;
