//! Runs cases natively: to confirm findings, and to see that tests pass.

mod build;
mod confirm;
mod detector;
mod process;
mod report;
mod reproducer;
mod symbols;
mod verdict;
mod vetting;

pub use self::vetting::is_harmless;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use pathcomb_c_code::{Unit, source_lines};
use pathcomb_model::{Finding, FindingKind, FrontEndError, Replayed, SourceFile};

pub(crate) use self::build::{BuildError, Parts, Workshop};
pub(crate) use self::confirm::confirm;
pub(crate) use self::detector::{Detector, environment};
pub(crate) use self::process::{Ending, Launch, Ran};
pub(crate) use self::reproducer::provoke;
pub(crate) use self::verdict::PATIENCE;
use self::verdict::{ENDLESS, Trial, add_leak_finder};
use crate::project::shown;
use crate::rules::Watching;
use crate::source::{Amendments, Document, Interception, Vocabulary};
use crate::{CFrontEnd, Project, Settings};

/// The time that a step gets if there is no deadline.
const AMPLE_TIME: Duration = Duration::from_secs(600);
/// Other files are searched at the same time.
const MAX_THREADS: usize = 4;

/// Builds the reproducer of a finding against the code as it is now, and runs it.
pub fn replay(settings: &Settings, finding: &Finding) -> Result<Replayed, FrontEndError> {
    let (reproducer, workshop) = (&finding.reproducer, Workshop::new()?);
    let place = format!("{}:{}", finding.file, finding.line);
    if reproducer.code.is_empty() {
        return Err(FrontEndError::Setup(format!("the finding at {place} has no code to run")));
    }
    vetting::vet(reproducer).map_err(|flag| {
        FrontEndError::Setup(format!(
            "the finding at {place} is not replayed: {flag:?} in its reproducer is not known to be harmless to give to \
             clang. If you trust the result, run the script that `check --out` saves"
        ))
    })?;
    let file = workshop.write(&workshop.fresh(".c"), reproducer.code.as_bytes())?;
    let sources =
        [SourceFile { file, flags: reproducer.flags.clone() }].into_iter().chain(reproducer.sources.clone());
    let mut parts = Parts { sources: sources.collect(), link_flags: reproducer.link_flags.clone() };
    parts.sources.iter_mut().for_each(|source| source.flags.extend(workshop.own_flags()));
    let is_sanitized = reproducer.flags.iter().any(|flag| flag.starts_with("-fsanitize="));
    if finding.kind == FindingKind::Leak && is_sanitized {
        add_leak_finder(&mut parts, &workshop)?;
    }
    let program = workshop.build(settings.clang.path(), &parts, None).map_err(|error| {
        FrontEndError::Setup(match &error {
            _ if error.lacks_runtime() => {
                format!("the finding at {place} cannot be replayed: {}", runtime_advice(settings))
            }
            BuildError::Compile(message) | BuildError::Link(message) => {
                format!("the reproducer of the finding at {place} does not build:\n{}", message.trim_end())
            }
            BuildError::Late => format!("building the reproducer of the finding at {place} takes too long"),
        })
    })?;
    let trial = Trial {
        finding,
        program: &program,
        arguments: Vec::new(),
        is_sanitized,
        knows_line: source_line(Path::new(&finding.file), finding.line) == finding.source,
        patience: if finding.kind == FindingKind::Hang { ENDLESS } else { PATIENCE },
        deadline: None,
    };
    let verdict = trial.run(settings, &workshop)?;
    Ok(Replayed { reproduced: verdict.is_shown, observed: verdict.observed })
}

/// What native builds of one project share.
pub(crate) struct Native<'a> {
    pub settings: &'a Settings,
    pub project: &'a Project,
    pub watching: &'a Watching,
    pub vocabulary: Vocabulary,
    pub workshop: Workshop,
}

impl<'a> Native<'a> {
    pub fn of(
        CFrontEnd { settings, project, watching, .. }: &'a CFrontEnd,
    ) -> Result<Native<'a>, FrontEndError> {
        Ok(Native {
            settings,
            project,
            watching,
            vocabulary: Vocabulary::of(&project.code),
            workshop: Workshop::new()?,
        })
    }

    pub fn document(&self, interception: Interception) -> Document<'_> {
        let mut document = Document::new(&self.project.code, &self.vocabulary, interception);
        (document.input_functions, document.watching) = (&self.settings.input_functions, Some(self.watching));
        document
    }

    /// Whether a failed build has shown something that the next can do better.
    pub fn learn(&self, amendments: &mut Amendments, error: &BuildError) -> bool {
        match error {
            BuildError::Compile(message) => amendments.learn_from_compiler(message, &self.vocabulary),
            BuildError::Link(message) => amendments.learn_from_linker(message),
            BuildError::Late => false,
        }
    }

    /// The user's, with what lets a program find the shared libraries among them.
    pub fn link_flags(&self) -> Vec<String> {
        let mut flags: Vec<String> =
            self.project.link_flags.iter().map(|flag| flag.to_string_lossy().into_owned()).collect();
        let folder = |(index, flag): (usize, &String)| match flag.strip_prefix("-L") {
            Some("") => flags.get(index + 1).cloned(),
            Some(folder) => Some(folder.to_owned()),
            None => Some(Path::new(flag).parent()?.display().to_string())
                .filter(|_| flag.starts_with('/') && flag.contains(".so")),
        };
        let folders: Vec<String> = flags.iter().enumerate().filter_map(folder).collect();
        flags.extend(folders.into_iter().map(|folder| format!("-Wl,-rpath,{folder}")));
        flags
    }
}

/// A unit with its flags. What lies below the working directory is named from there, so that another checkout can
/// stand in for it.
pub(crate) fn source_file(unit: &Unit) -> SourceFile {
    let flag = |flag: &std::ffi::OsString| {
        let flag = flag.to_string_lossy();
        let (lead, path) = flag.split_at(if flag.starts_with("-I") { 2 } else { 0 });
        match path.starts_with('/').then(|| shown(Path::new(path))) {
            Some(path) if path.is_empty() => format!("{lead}."),
            Some(path) if !path.starts_with('/') => format!("{lead}./{path}"),
            _ => flag.to_string(),
        }
    };
    SourceFile {
        file: shown(&unit.directory.join(&unit.source)),
        flags: unit.meaningful_flags().iter().map(flag).collect(),
    }
}

fn source_line(file: &Path, line: u32) -> String {
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = source_lines(&bytes).nth((line as usize).wrapping_sub(1)).unwrap_or_default();
    String::from_utf8_lossy(text).trim_start_matches('\u{feff}').trim().to_owned()
}

fn runtime_advice(settings: &Settings) -> String {
    let version = settings.clang.version();
    format!(
        "clang lacks its sanitizer runtimes (`apt install libclang-rt-{version}-dev`, `dnf install compiler-rt`)"
    )
}

/// None once the deadline has passed.
pub(crate) fn time_left(deadline: Option<Instant>) -> Option<Duration> {
    deadline.map_or(Some(AMPLE_TIME), |end| end.checked_duration_since(Instant::now()))
}

pub(crate) fn in_parallel<T: Sync, R: Send + Sync>(items: &[T], task: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| task(&items[index]));
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_THREADS);
    std::thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            // Without that thread, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
