//! Tests on real children. Every file, listener and process that they aim at is made by the test.

mod channel;
mod confinement;
mod lifetime;
mod limits;
mod scratch;
mod support;
mod watch;
