//! Imports the module in a new interpreter, and explains why when that fails.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use pathcomb_model::{FrontEndError, Point, Routine, RoutineId, Site, SiteKind, wire};
use pathcomb_python_wire::{BOARD_FD, Board, signal_name};
use pathcomb_sandbox::{ChannelError, bundled, interrupt};
use serde::Deserialize;

use super::{Loaded, SLICE, Worker};
use crate::discover::Outline;
use crate::locate::Module;
use crate::{Environment, Options, Process};

/// How long an import may take when no deadline is nearer.
pub const IMPORT_TIME: Duration = Duration::from_secs(60);
/// Time for the interpreter to say where it was, once it is late.
const GRACE: Duration = Duration::from_millis(300);
/// The least time for describing a module that was imported in time.
const DESCRIPTION_TIME: Duration = Duration::from_secs(1);
const HASH_SEED: u32 = 0;

/// What `_pathcomb.worker` sends after the import. If that went well, the facts follow in a frame of their own.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Failed {
        problem: String,
        line: Option<u32>,
    },
    Imported {
        sites: Vec<(SiteKind, u32, Option<RoutineId>)>,
        routines: Vec<(String, u32)>,
        covered: Vec<Point>,
        /// Whether a library has attempted an effect while it loaded.
        excused: bool,
    },
}

pub fn load(
    environment: &Environment,
    module: &Module,
    options: &Options,
    deadline: Option<Instant>,
) -> Result<Loaded, FrontEndError> {
    let extension = bundled::python_runtime().map_err(|error| FrontEndError::Setup(error.to_string()))?;
    let (board, descriptor) = Board::create()
        .map_err(|error| FrontEndError::Setup(format!("cannot share memory with Python: {error}")))?;
    let mut process =
        environment.spawn_with("worker", &module.roots, HASH_SEED, vec![(BOARD_FD, descriptor)])?;

    let now = Instant::now();
    let patience = deadline.map_or(IMPORT_TIME, |it| it.saturating_duration_since(now).min(IMPORT_TIME));
    let seconds = patience.as_secs_f64().to_string();
    let wishes = options.for_python().to_string();
    let [name, seconds, wishes] = [&module.name, &seconds, &wishes].map(OsStr::new);
    let request = [extension.as_os_str(), module.file.as_os_str(), name, seconds, wishes];
    // If the interpreter is gone already, receiving says so.
    let _ = process.channel.send(&request.map(OsStr::as_bytes).join(&0));
    if !options.rules.is_empty() {
        let rules =
            wire::encode(&*options.rules).map_err(|error| FrontEndError::Internal(error.to_string()))?;
        let _ = process.channel.send(&rules);
    }

    let report = receive(&mut process, now + patience + GRACE)
        .map_err(|it| explain(&mut process, module, patience, it))?;
    match serde_json::from_slice(&report).map_err(|error| FrontEndError::Internal(error.to_string()))? {
        Report::Failed { problem, line } => Err(refusal(module, line, &problem)),
        Report::Imported { sites, routines, mut covered, excused } => {
            if let Some(effect) = process.child.take_effects().iter().next().filter(|_| !excused) {
                return Err(refusal(module, None, &format!("importing it {effect}, and so would its tests")));
            }
            let facts = receive(&mut process, (now + patience).max(Instant::now() + DESCRIPTION_TIME))
                .map_err(|error| match error {
                    _ if interrupt::requested() => refusal(module, None, "interrupted"),
                    ChannelError::TimedOut => {
                        refusal(module, None, "there was no time left to look at its definitions")
                    }
                    _ => FrontEndError::Internal(format!(
                        "describing {} failed: {error}\n{}",
                        module.shown,
                        process.errors()
                    )),
                })?;
            covered.retain(|point| point.site().index() < sites.len());
            let outline = Outline {
                file: module.shown.clone(),
                sites: sites
                    .into_iter()
                    .map(|(kind, line, routine)| Site { kind, file: 0, line, routine })
                    .collect(),
                routines: routines
                    .into_iter()
                    .map(|(name, line)| Routine { name, line, ..Routine::default() })
                    .collect(),
                covered_on_load: covered,
            };
            let facts = String::from_utf8_lossy(&facts).into_owned();
            Ok(Loaded { facts, outline, worker: Worker { process, board } })
        }
    }
}

fn receive(process: &mut Process, deadline: Instant) -> Result<Vec<u8>, ChannelError> {
    loop {
        match process.channel.receive(Some(deadline.min(Instant::now() + SLICE))) {
            Err(ChannelError::TimedOut) if Instant::now() < deadline && !interrupt::requested() => {}
            answer => return answer,
        }
    }
}

fn refusal(module: &Module, line: Option<u32>, problem: &str) -> FrontEndError {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    FrontEndError::Setup(format!("{}{line}: {problem}", module.shown))
}

/// Why the interpreter said nothing. `faulthandler` has left its stack in the error output.
fn explain(process: &mut Process, module: &Module, patience: Duration, error: ChannelError) -> FrontEndError {
    if interrupt::requested() {
        return refusal(module, None, "interrupted");
    }
    let is_late = matches!(error, ChannelError::TimedOut);
    let status = if is_late { None } else { process.child.wait_timeout(GRACE).ok().flatten() };
    let errors = process.errors();
    let line = innermost_line(&errors, module);
    let problem = match status.map(|status| (status.signal(), status.code())) {
        _ if is_late || errors.contains("Timeout (") => {
            format!("importing it does not finish within {:.1} s", patience.as_secs_f64())
        }
        Some((Some(signal), _)) => format!("importing it crashes Python with {}", signal_name(signal)),
        _ if errors.contains("_pathcomb/boot.py") && errors.contains("Traceback") => {
            return FrontEndError::Internal(format!("loading {} failed:\n{errors}", module.shown));
        }
        _ => match errors.lines().last() {
            Some(last) => format!("importing it ends the process: {}", last.escape_debug()),
            None => "importing it ends the process".to_owned(),
        },
    };
    refusal(module, line, &problem)
}

/// In a dump of the stack, whose innermost frame comes first.
fn innermost_line(dump: &str, module: &Module) -> Option<u32> {
    let marker = format!("/{}\", line ", module.file.file_name()?.to_str()?);
    dump.split_once(&marker)?.1.split_once(' ')?.0.parse().ok()
}
