//! `completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::failure::{Status, show};

pub fn completions(shell: Shell) -> Status {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pathcomb", &mut script);
    show(&String::from_utf8_lossy(&script));
    Status::Done
}
