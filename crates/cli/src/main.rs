//! The `pathcomb` command.

mod arguments;
mod commands;
mod failure;
mod files;
mod job;
mod languages;
mod outputs;
mod progress;
mod rules;
mod schedule;
mod units;
mod versions;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use pathcomb_sandbox::interrupt;

use crate::arguments::{Arguments, Command};
use crate::commands::Task;
use crate::failure::{Failure, Status};

fn main() -> ExitCode {
    let started = Instant::now();
    let arguments = Arguments::parse();
    // The panic's message has been printed by now.
    let status = std::panic::catch_unwind(|| run(arguments, started)).unwrap_or(Ok(Status::Fault));
    let status = status.unwrap_or_else(|failure| failure.report());
    match interrupt::signal() {
        Some(signal) => ExitCode::from(128 + signal as u8),
        None => ExitCode::from(status as u8),
    }
}

fn run(arguments: Arguments, started: Instant) -> Result<Status, Failure> {
    interrupt::install().map_err(|error| Failure::Internal(format!("cannot handle Ctrl-C: {error}")))?;
    match arguments.command {
        Command::Cover { search, out } => commands::search(Task::Cover, &search, out.as_deref(), started),
        Command::Check { search, out } => commands::search(Task::Check, &search, out.as_deref(), started),
        Command::Diff { search, out } => commands::search(Task::Diff, &search, out.as_deref(), started),
        Command::List { targets, build } => commands::list(&targets, &build),
        Command::Replay { result, number, toolchain } => commands::replay(&result, number, toolchain),
        Command::Doctor { toolchain, solver } => Ok(commands::doctor(&toolchain, &solver)),
    }
}
