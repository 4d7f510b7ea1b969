//! Drives the front end with hand-built cases. It needs the extension: run `cargo build` first.

mod calls;
mod effects;
mod loading;
mod outcomes;
mod scouts;
mod state;
mod support;
mod versions;
