//! Shows a broken rule again, on a JVM that records calls and traces nothing.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pathcomb_jvm_script::{Bindings, Purpose, Script};
use pathcomb_model::{Details, Finding, FindingKind, FrontEndError, Outcome, Program, Reproducer, Suspect};
use pathcomb_rules::{Division, Recorded};

use super::{Replayer, at_least, source_line};
use crate::testfile;
use crate::tracer::{Occurrence, Tracer};

const LEAST_TIME: Duration = Duration::from_secs(5);

impl Replayer {
    /// `recorder` has no log. The reproducer lacks its class path.
    pub fn confirm_breach(
        &self,
        recorder: &mut Tracer,
        (program, bindings): (&Program, &Bindings),
        suspect: &Suspect,
        deadline: Option<Instant>,
    ) -> Result<Option<Finding>, FrontEndError> {
        let Ok(mut script) = Script::of(&suspect.case, program, bindings) else { return Ok(None) };
        let occurrences = recorder.record(&script, at_least(deadline, LEAST_TIME))?;
        let recorded: Vec<_> = occurrences.into_iter().map(|it| self.locate(program, it)).collect();
        let breach = recorder.rules().breach(&recorded, Division::Truncated);
        let (file, line, message, rule) = match (breach, &suspect.outcome) {
            (Some(breach), _) => {
                let Recorded { event, file, line } = &recorded[breach.index];
                let is_it =
                    |purpose| matches!(purpose, Purpose::Call { index, .. } if index == event.call as usize);
                let last = script.statements.iter().rposition(|it| is_it(it.purpose));
                script.statements.truncate(last.map_or(usize::MAX, |last| last + 1));
                let (file, line) = if *line == 0 { (&suspect.file, suspect.line) } else { (file, *line) };
                (file.clone(), line, breach.message, Some(breach.rule))
            }
            (None, Outcome::Raised(failure)) => (
                suspect.file.clone(),
                suspect.line,
                format!("a call breaks the rule \"{}\"", failure.exception),
                None,
            ),
            (None, _) => return Ok(None),
        };
        let code = testfile::reproducer(&self.library, &script);
        Ok(Some(Finding {
            kind: FindingKind::Rule,
            source: source_line(&file, line),
            file,
            line,
            target: program.targets.get(suspect.target).map(|it| it.name.clone()).unwrap_or_default(),
            message,
            confirmed: rule.is_some(),
            stack: Vec::new(),
            allocated: Vec::new(),
            freed: Vec::new(),
            reproducer: Reproducer { language: "java".into(), code, ..Reproducer::default() },
            details: Details { rule, ..Details::default() },
        }))
    }

    /// An event in another file of the project stands there, if that can be found, and otherwise at the call from this.
    fn locate(&self, program: &Program, Occurrence { event, place, .. }: Occurrence) -> Recorded {
        let elsewhere = place.filter(|place| place.site.is_none() && place.line > 0);
        let elsewhere =
            elsewhere.and_then(|it| Some((self.source_of(&program.file, &it.within.class)?, it.line)));
        let here = program.line(event.site).map(|line| (program.file.clone(), line));
        let (file, line) = elsewhere.or(here).unwrap_or_default();
        Recorded { event, file, line }
    }

    /// The source file of a class in the same tree as `file`.
    pub(super) fn source_of(&self, file: &str, class: &str) -> Option<String> {
        let name = self.library.class(class)?.source_file()?.to_owned();
        let own = Path::new(self.library.package());
        let package = Path::new(class).parent()?;
        let shared = own.iter().zip(package).take_while(|(own, other)| own == other).count();
        let mut path = Path::new(file).parent().map(PathBuf::from)?;
        for _ in own.iter().skip(shared) {
            if path.file_name().is_none() || !path.pop() {
                path.push("..");
            }
        }
        path.extend(package.iter().skip(shared).chain([name.as_ref()]));
        path.is_file().then(|| path.display().to_string())
    }
}
