//! Builds and runs a test file, and says what in it does not hold.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_model::FrontEndError;

use super::layout::Recipe;
use super::text::Body;
use crate::replay::{BuildError, Detector, Ending, Launch, Native, environment};
use crate::source::{Amendments, Rendered};

const PATIENCE: Duration = Duration::from_secs(30);
const STARTS: usize = 4;
/// Starts the reason for an error of the compiler's.
pub const UNCOMPILED: &str = "it does not compile";

/// Why an entry, or only one of its checks, has to go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    pub entry: usize,
    pub check: Option<usize>,
    pub reason: String,
}

pub enum Verified {
    /// It was built, or would be without these. With none, it passes.
    Blamed(Vec<Blame>),
    /// It needs libm.
    LacksLibm,
    Unbuilt(BuildError),
    /// It was built, and did not run to its end.
    Broken(String),
}

pub struct Trial<'a> {
    pub native: &'a Native<'a>,
    pub recipe: &'a Recipe,
    pub body: &'a Body,
    pub rendered: &'a Rendered,
    /// Where its text is.
    pub file: &'a str,
    pub link_flags: &'a [String],
}

impl Trial<'_> {
    /// As the user will build it, or else by clang with AddressSanitizer.
    pub fn verify(&self, is_sanitized: bool, deadline: Option<Instant>) -> Result<Verified, FrontEndError> {
        let Native { settings, workshop, .. } = self.native;
        let mut parts = self.recipe.parts(self.native, self.file, self.link_flags);
        let mut flags = Vec::from(workshop.header_flags());
        if is_sanitized {
            flags.extend(
                Detector::for_tests()
                    .flags(false)
                    .into_iter()
                    .chain(["-Wno-everything", "-ferror-limit=0"].map(str::to_owned)),
            );
            parts.link_flags.extend(Detector::for_tests().flags(false).into_iter().chain(["-lm".to_owned()]));
        }
        parts.sources.iter_mut().for_each(|source| source.flags.extend(flags.clone()));
        let compiler = if is_sanitized { settings.clang.path() } else { &self.recipe.compiler };
        let error = match workshop.build(compiler, &parts, deadline) {
            Ok(program) => return self.run(&program, deadline),
            Err(error) => error,
        };
        Ok(match &error {
            BuildError::Compile(message) => {
                self.blame_errors(message).map_or(Verified::Unbuilt(error), Verified::Blamed)
            }
            BuildError::Link(message) if !is_sanitized && !self.recipe.needs_libm => {
                parts.link_flags.push("-lm".to_owned());
                match workshop.build(compiler, &parts, deadline) {
                    Err(BuildError::Link(again))
                        if Amendments::undefined(&again).eq(Amendments::undefined(message)) =>
                    {
                        Verified::Unbuilt(error)
                    }
                    _ => Verified::LacksLibm,
                }
            }
            _ => Verified::Unbuilt(error),
        })
    }

    /// The entry and the check at the line that a message names.
    fn place(&self, message: &str) -> Option<(usize, Option<usize>)> {
        let (_, rest) = message.split_once(&format!("{}:", self.file))?;
        let line: usize = rest.split(':').next()?.parse().ok()?;
        self.body.lines.get(line.checked_sub(self.rendered.body_start + 1)?).copied()
    }

    /// None unless all the errors lie in tests.
    fn blame_errors(&self, message: &str) -> Option<Vec<Blame>> {
        let blame = |(place, complaint): (&str, &str)| {
            let (entry, check) = self.place(place)?;
            Some(Blame { entry, check, reason: format!("{UNCOMPILED}: {complaint}") })
        };
        let errors = message
            .lines()
            .filter_map(|line| line.split_once(" error: "))
            .filter(|(place, _)| place.contains('/'));
        errors.map(blame).collect::<Option<Vec<_>>>().filter(|blames| !blames.is_empty())
    }

    fn run(&self, program: &Path, deadline: Option<Instant>) -> Result<Verified, FrontEndError> {
        let mut pending = vec![Vec::<String>::new()];
        let mut blames = Vec::new();
        while let Some(names) = pending.pop() {
            let launch = Launch {
                program,
                arguments: names.clone(),
                environment: environment(None),
                stdin: &[],
                files: &[],
                keeps_output: false,
                patience: PATIENCE,
                deadline,
            };
            let ran = launch.run_steadily(&self.native.settings.sandbox, &self.native.workshop, STARTS)?;
            let failures = self.failures(&ran.stderr);
            match ran.ending {
                Ending::Exited(0) => {}
                Ending::Exited(1) if !failures.is_empty() => blames.extend(failures),
                Ending::Late => return Ok(Verified::Unbuilt(BuildError::Late)),
                _ => return Ok(Verified::Broken("the tests do not run to their end".to_owned())),
            }
            // The sandbox says what was attempted, but not by which test.
            let harm = ran
                .effects
                .iter()
                .next()
                .map(|it| it.to_string())
                .or(ran.has_litter.then(|| "leaves a file behind".to_owned()));
            let Some(harm) = harm else { continue };
            let names = if names.is_empty() { self.running() } else { names };
            match &names[..] {
                [] => return Ok(Verified::Broken(format!("the program {harm}"))),
                [name] => blames.extend(self.entry(name).map(|entry| Blame {
                    entry,
                    check: None,
                    reason: format!("it {harm}"),
                })),
                _ => pending.extend(names.chunks(names.len().div_ceil(2)).map(<[String]>::to_vec)),
            }
        }
        Ok(Verified::Blamed(blames))
    }

    /// The tests that are no known bugs.
    fn running(&self) -> Vec<String> {
        let is_running = |name: &&String| self.body.text.contains(&format!("$TEST({name})"));
        self.body.names.iter().flatten().filter(is_running).cloned().collect()
    }

    fn entry(&self, name: &str) -> Option<usize> {
        self.body.names.iter().position(|own| own.as_deref() == Some(name))
    }

    /// A value that differs from the interpreter's is not steady, and only its check goes.
    fn failures(&self, stderr: &str) -> Vec<Blame> {
        let mut blames: Vec<Blame> = Vec::new();
        for line in stderr.lines() {
            if let Some((entry, check)) = self.place(line).filter(|_| line.contains(": check failed: ")) {
                blames.push(Blame {
                    entry,
                    check,
                    reason: "it ends in another way when it runs natively".to_owned(),
                });
            } else if let Some((name, ending)) =
                line.rsplit_once("FAILED ").and_then(|(_, rest)| rest.split_once(' '))
                && let Some(entry) = self.entry(name)
                && (ending != "(status 1)" || !blames.iter().any(|blame| blame.entry == entry))
            {
                blames.push(Blame {
                    entry,
                    check: None,
                    reason: format!("it fails when it runs natively {ending}"),
                });
            }
        }
        blames
    }
}
