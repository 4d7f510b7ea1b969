//! Writes a suite as one C file.
//!
//! The interpreter says what there is to assert. The file is then built twice, by `cc` and with AddressSanitizer, and
//! a value stays in it only if both native runs give it too.

mod checks;
mod draft;
mod layout;
mod snapshot;
mod text;
mod verify;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_c_code::KLEE_HEADER;
use pathcomb_model::{DataFile, FrontEndError, Suite, TestFile, WrittenCase};

use self::draft::Rehearsed;
use self::layout::Recipe;
pub(crate) use self::snapshot::is_address;
use self::text::{Body, Entry};
use self::verify::{Blame, Trial, Verified};
use crate::CFrontEnd;
use crate::replay::{BuildError, Native, in_parallel, time_left};
use crate::source::{Amendments, Document, identifier};

/// No test is written that has not been seen to pass, so that may take this long even past the deadline.
const LEAST_TIME: Duration = Duration::from_secs(30);
/// The same for the run with AddressSanitizer, which is done without if it is late.
const LEAST_SANITIZER_TIME: Duration = Duration::from_secs(2);
/// How often the file is mended and built again, in each layout.
const MAX_BUILDS: usize = 8;

/// A test file in one layout.
struct Attempt<'a> {
    native: &'a Native<'a>,
    recipe: Recipe,
    document: Document<'a>,
    entries: Vec<Entry<'a>>,
    amendments: Amendments,
}

/// See [`FrontEnd::write_tests`](pathcomb_model::FrontEnd::write_tests).
pub fn write_tests(
    front_end: &mut CFrontEnd,
    suite: &Suite,
    deadline: Option<Instant>,
) -> Result<TestFile, FrontEndError> {
    let cases = suite
        .cases
        .iter()
        .map(|case| (case, None))
        .chain(suite.bugs.iter().map(|(case, bug)| (case, Some(bug))));
    let rehearsed: Vec<_> = cases.map(|(case, bug)| Rehearsed::new(front_end, case, bug)).collect();
    let native = Native::of(front_end)?;
    let mut first_error = None;
    for recipe in Recipe::all(&native) {
        let mut attempt = Attempt::new(&native, recipe, &rehearsed);
        match attempt.settle(deadline)? {
            Ok(()) => return Ok(attempt.finish(&front_end.test_folder, &rehearsed, suite.cases.len())),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    let reason = first_error.unwrap_or_default();
    Err(FrontEndError::Setup(format!("no tests can be written for {}: {reason}", front_end.project.name)))
}

impl<'a> Attempt<'a> {
    fn new(
        native: &'a Native<'a>,
        recipe: Recipe,
        rehearsed: &[Result<Rehearsed<'a>, String>],
    ) -> Attempt<'a> {
        let mut document = native.document(recipe.interception());
        if native.project.code.find("alarm").is_none() && !native.vocabulary.mentions("alarm") {
            document.require("time_limit");
        }
        let mut entries: Vec<Entry<'a>> = Vec::new();
        for case in rehearsed {
            let draft = case.as_ref().map_err(Clone::clone).and_then(|case| case.draft(&mut document));
            let is_repeated = draft.is_ok() && entries.iter().any(|entry| entry.draft == draft);
            entries.push(Entry {
                target: case.as_ref().map_or(0, |case| case.target),
                draft: if is_repeated { Err("another test is just the same".to_owned()) } else { draft },
                dropped_checks: BTreeSet::new(),
                bug: case.as_ref().ok().and_then(|case| case.bug),
            });
        }
        Attempt { native, recipe, document, entries, amendments: Amendments::default() }
    }

    fn link_flags(&self) -> Vec<String> {
        [self.document.link_flags(), self.amendments.link_flags()].concat()
    }

    /// Leaves things out until the file passes. The inner error says why this layout cannot work.
    fn settle(&mut self, deadline: Option<Instant>) -> Result<Result<(), String>, FrontEndError> {
        let at_least = |time| deadline.map(|end| end.max(Instant::now() + time));
        let (last_moment, mut needs_sanitizer) = (at_least(LEAST_TIME), true);
        for _ in 0..MAX_BUILDS {
            if self.entries.iter().all(|entry| entry.draft.is_err()) {
                return Ok(Ok(()));
            }
            let mut builds = vec![(false, last_moment)];
            builds.extend(needs_sanitizer.then(|| (true, at_least(LEAST_SANITIZER_TIME))));
            let (mut is_settled, mut has_run) = (true, true);
            for (verified, (is_sanitized, _)) in self.verify(&builds)?.into_iter().zip(builds) {
                match verified {
                    Verified::Blamed(blames) => {
                        let is_unbuilt =
                            blames.iter().any(|blame| blame.reason.starts_with(verify::UNCOMPILED));
                        (is_settled, has_run) = (is_settled && blames.is_empty(), has_run && !is_unbuilt);
                        needs_sanitizer &= !is_sanitized || is_unbuilt;
                        blames.into_iter().for_each(|blame| self.leave_out(blame));
                    }
                    Verified::LacksLibm => {
                        (self.recipe.needs_libm, is_settled, has_run) = (true, false, false)
                    }
                    Verified::Unbuilt(error)
                        if error != BuildError::Late && self.native.learn(&mut self.amendments, &error) =>
                    {
                        (is_settled, has_run) = (false, false);
                    }
                    // What the other build has just taught may mend this one too.
                    Verified::Unbuilt(_) | Verified::Broken(_) if is_sanitized => needs_sanitizer = !has_run,
                    Verified::Unbuilt(error) => {
                        return Ok(Err(format!("they do not build: {}", error.summary())));
                    }
                    Verified::Broken(reason) => return Ok(Err(reason)),
                }
            }
            // What is left has passed in both builds, each test in a process of its own.
            if is_settled || has_run && time_left(deadline).is_none() {
                return Ok(Ok(()));
            }
        }
        Ok(Err("they do not give the same results twice".to_owned()))
    }

    fn verify(&self, builds: &[(bool, Option<Instant>)]) -> Result<Vec<Verified>, FrontEndError> {
        let Attempt { native, recipe, document, .. } = self;
        let prelude = recipe.prelude(native, None);
        let body = Body::new(document, &prelude, &self.entries);
        let rendered = document.render("", &prelude, &self.amendments, &body.text);
        let file = native.workshop.write(&native.workshop.fresh(".c"), rendered.text.as_bytes())?;
        let trial = Trial {
            native,
            recipe,
            body: &body,
            rendered: &rendered,
            file: &file,
            link_flags: &self.link_flags(),
        };
        in_parallel(builds, |&(is_sanitized, deadline)| trial.verify(is_sanitized, deadline))
            .into_iter()
            .collect()
    }

    fn leave_out(&mut self, Blame { entry, check, reason }: Blame) {
        let entry = &mut self.entries[entry];
        match check {
            Some(check) => drop(entry.dropped_checks.insert(check)),
            None if entry.draft.is_ok() => entry.draft = Err(reason),
            None => {}
        }
    }

    fn finish(
        &self,
        folder: &Path,
        rehearsed: &[Result<Rehearsed<'_>, String>],
        case_count: usize,
    ) -> TestFile {
        let Attempt { native, recipe, document, .. } = self;
        let prelude = recipe.prelude(native, Some(folder));
        let body = Body::new(document, &prelude, &self.entries);

        let written = self.entries.iter().zip(&body.names).map(|(entry, name)| {
            match (&entry.draft, name.clone().unwrap_or_default()) {
                (Err(reason), _) => WrittenCase::Dropped(reason.clone()),
                (Ok(_), name) if entry.bug.is_some() => WrittenCase::Listed(name),
                (Ok(_), name) => WrittenCase::Runs(name),
            }
        });
        let mut cases: Vec<WrittenCase> = written.collect();
        let inputs = rehearsed
            .iter()
            .zip(&body.names)
            .filter_map(|(case, name)| Some(case.as_ref().ok()?.inputs(name.as_ref()?)));
        let source = Path::new(&native.project.name).with_extension("");
        let name = |text: &std::ffi::OsStr| {
            let text = identifier(&text.to_string_lossy());
            format!("test_{}.c", if text.is_empty() { "code" } else { &text })
        };
        let klee = || DataFile { name: "klee/klee.h".to_owned(), bytes: KLEE_HEADER.into() };
        let own_name = name(source.file_name().unwrap_or_default());
        let head = recipe.head(native, folder, &own_name, &self.link_flags());
        TestFile {
            name: own_name,
            qualified_name: name(source.as_os_str()),
            text: document.render(&head, &prelude, &self.amendments, &body.text).text,
            inputs: inputs.flatten().chain(native.vocabulary.includes_klee.then(klee)).collect(),
            bugs: cases.split_off(case_count),
            cases,
        }
    }
}
