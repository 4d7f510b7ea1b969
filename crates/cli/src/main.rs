//! The `pathcomb` command.

mod arguments;
mod changes;
mod cluster;
mod commands;
mod config;
mod crew;
mod failure;
mod files;
mod focus;
mod gather;
mod git;
mod help;
mod job;
mod languages;
mod memory;
mod notes;
mod outputs;
mod paths;
mod progress;
mod rules;
mod schedule;
mod shard;
mod silence;
mod source;
mod subjects;
mod tree;
mod units;
mod versions;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Instant;

use clap::{ArgMatches, CommandFactory, FromArgMatches};
use pathcomb_report::printable;
use pathcomb_sandbox::interrupt;

use crate::arguments::{Arguments, Command, Toolchain};
use crate::commands::Task;
use crate::config::Config;
use crate::failure::{Failure, Status, note};

fn main() -> ExitCode {
    let started = Instant::now();
    let given = Arguments::command().try_get_matches().unwrap_or_else(|error| refuse(&error));
    // The panic's message has been printed by now.
    let status =
        std::panic::catch_unwind(AssertUnwindSafe(|| run(&given, started))).unwrap_or(Ok(Status::Fault));
    let status = status.unwrap_or_else(|failure| failure.report());
    match interrupt::signal() {
        Some(signal) => ExitCode::from(128 + signal as u8),
        None => ExitCode::from(status as u8),
    }
}

fn run(given: &ArgMatches, started: Instant) -> Result<Status, Failure> {
    let arguments = Arguments::from_arg_matches(given).unwrap_or_else(|error| refuse(&error));
    let given = given.subcommand().map_or(given, |(_, own)| own);
    interrupt::install().map_err(|error| Failure::Internal(format!("cannot handle Ctrl-C: {error}")))?;
    match arguments.command {
        Command::Cover { search, out } => {
            commands::search(Task::Cover, search, out.as_deref(), given, started)
        }
        Command::Check { search, out } => {
            commands::search(Task::Check, search, out.as_deref(), given, started)
        }
        Command::Diff { search, out } => commands::search(Task::Diff, search, out.as_deref(), given, started),
        Command::List { targets, changed, build } => {
            commands::list(targets, changed.as_deref(), build, given)
        }
        Command::Replay { result, number, toolchain } => {
            commands::replay(&result, number, configured(toolchain)?)
        }
        Command::Merge { results, silence, reports } => commands::merge(&results, silence, &reports),
        Command::Work => cluster::work(),
        Command::Doctor { toolchain, solver } => Ok(commands::doctor(&configured(toolchain)?, &solver)),
        Command::Completions { shell } => Ok(commands::completions(shell)),
    }
}

fn configured(mut toolchain: Toolchain) -> Result<Toolchain, Failure> {
    Config::find(&toolchain.config, &[])?.fill_toolchain(&mut toolchain);
    Ok(toolchain)
}

/// Ends with the help, the version or a mistake in usage. That quotes arguments, which may be any file's name.
fn refuse(error: &clap::Error) -> ! {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    if !error.use_stderr() || words.all(|word| printable(&word) == word) {
        error.exit();
    }
    error.to_string().lines().for_each(|line| note(&printable(line)));
    std::process::exit(Status::Setup as i32)
}
