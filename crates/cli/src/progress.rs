//! How far the command has come, on the standard error.

use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use pathcomb_model::Progress;
use pathcomb_report::printable;

use crate::failure::note;

const TICK: Duration = Duration::from_millis(200);
/// Between the plain lines about one file. A log shows that the work goes on, and stays short.
const PLAIN_INTERVAL: Duration = Duration::from_secs(10);
/// Of a longer name the end is shown, which tells files apart.
const WIDEST_NAME: usize = 24;

/// The lines that are being redrawn, if any.
static LIVE: Mutex<Option<MultiProgress>> = Mutex::new(None);

/// Writes to the terminal while the live lines are out of the way.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    let live = lock(&LIVE).clone();
    match live {
        Some(live) => live.suspend(write),
        None => write(),
    }
}

/// The progress of all files.
pub struct Board {
    names: Vec<String>,
    deadline: Option<Instant>,
    /// On a terminal: a line for each file under way, and below them one for the whole.
    live: Option<(MultiProgress, ProgressBar)>,
}

/// That of one file, which is done when this is dropped.
pub struct FileProgress(Shown);

enum Shown {
    Live { own: ProgressBar, whole: ProgressBar },
    Plain { heading: String, deadline: Option<Instant> },
}

impl Board {
    pub fn new(names: Vec<String>, deadline: Option<Instant>) -> Board {
        let names: Vec<String> = names.iter().map(|name| printable(name)).collect();
        let can_redraw = std::io::stderr().is_terminal() && !ProgressDrawTarget::stderr().is_hidden();
        let live = (can_redraw && std::env::var_os("TERM").is_some_and(|name| name != "dumb")).then(|| {
            let lines = MultiProgress::new();
            let status = move |state: &ProgressState, out: &mut dyn Write| {
                let files = state
                    .len()
                    .filter(|&all| all > 1)
                    .map(|all| format!("{} of {all} files done", state.pos()));
                let time =
                    time_left(deadline).unwrap_or_else(|| format!("{} s so far", state.elapsed().as_secs()));
                let _ = write!(out, "{}", files.into_iter().chain([time]).collect::<Vec<_>>().join(", "));
            };
            let style = style("{spinner:.cyan} {status:.dim}").with_key("status", status);
            let whole = lines.add(ProgressBar::new(names.len() as u64).with_style(style));
            whole.enable_steady_tick(TICK);
            *lock(&LIVE) = Some(lines.clone());
            (lines, whole)
        });
        Board { names, deadline, live }
    }

    pub fn start(&self, index: usize) -> FileProgress {
        let Some((lines, whole)) = &self.live else {
            let heading = format!("[{}/{}] {}", index + 1, self.names.len(), self.names[index]);
            note(&heading);
            return FileProgress(Shown::Plain { heading, deadline: self.deadline });
        };
        let column = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(WIDEST_NAME);
        let style = style(&format!("{{prefix:{column}.bold}} {{bar:10.green/dim}} {{wide_msg}}"))
            .progress_chars("━━─");
        let own = lines.insert_before(whole, ProgressBar::new(1).with_style(style));
        own.set_prefix(shortened(&self.names[index]));
        own.set_message("loading");
        FileProgress(Shown::Live { own, whole: whole.clone() })
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        if let Some((lines, whole)) = &self.live {
            *lock(&LIVE) = None;
            whole.finish_and_clear();
            let _ = lines.clear();
        }
    }
}

impl FileProgress {
    pub fn listener(&self) -> Option<Arc<dyn Fn(Progress) + Send + Sync>> {
        Some(match &self.0 {
            Shown::Live { own, .. } => {
                let own = own.clone();
                Arc::new(move |progress: Progress| {
                    own.update(|state| {
                        state.set_len(progress.lines as u64);
                        state.set_pos(progress.covered_lines as u64);
                    });
                    own.set_message(describe(progress));
                })
            }
            Shown::Plain { heading, deadline } => {
                let (heading, deadline, last) = (heading.clone(), *deadline, Mutex::new(Instant::now()));
                Arc::new(move |progress: Progress| {
                    let mut last = lock(&last);
                    if last.elapsed() >= PLAIN_INTERVAL {
                        *last = Instant::now();
                        let time = time_left(deadline).map(|time| format!(", {time}")).unwrap_or_default();
                        note(&format!("{heading}: {}{time}", describe(progress)));
                    }
                })
            }
        })
    }
}

impl Drop for FileProgress {
    fn drop(&mut self) {
        if let Shown::Live { own, whole } = &self.0 {
            own.finish_and_clear();
            whole.inc(1);
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn describe(Progress { lines, covered_lines, runs, suspects }: Progress) -> String {
    let percent = (100 * covered_lines).checked_div(lines).unwrap_or(100);
    let bugs = match suspects {
        0 => String::new(),
        1 => ", 1 suspect".to_owned(),
        _ => format!(", {suspects} suspects"),
    };
    format!("{percent}% of lines, {runs} run{}{bugs}", if runs == 1 { "" } else { "s" })
}

fn time_left(deadline: Option<Instant>) -> Option<String> {
    Some(format!("{:.0} s left", deadline?.saturating_duration_since(Instant::now()).as_secs_f64()))
}

fn shortened(name: &str) -> String {
    match name.chars().count().saturating_sub(WIDEST_NAME) {
        0 => name.to_owned(),
        excess => "…".chars().chain(name.chars().skip(excess + 1)).collect(),
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
