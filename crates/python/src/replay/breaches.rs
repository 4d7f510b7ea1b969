//! Shows broken rules again on the ordinary program.

use std::collections::BTreeMap;
use std::path::Path;

use pathcomb_model::{
    Caller, Details, Event, Finding, FindingKind, FrontEndError, Outcome, Program, Seen, SeenItems, SeenText,
    SiteId, Suspect,
};
use pathcomb_rules::{Division, Monitors, Recorded, Rules, Verdict};
use pathcomb_term::Arena;
use serde::Deserialize;

use super::protocol::{Answer, Job, Limits, Probe, Report};
use super::steady::Context;
use super::{Budget, Replayer, confirm, pool};
use crate::locate::Module;
use crate::source::{Names, Script, Style};
use crate::testfile::{self, Placement};

/// How many seconds to wait for a call that blocks. Its event has been sent by then.
const PATIENCE: f64 = 2.0;

/// An event, as `_pathcomb.replay.calls` sends it.
#[derive(Clone, Debug, Deserialize)]
pub struct WatchedCall {
    rule: u32,
    method: String,
    object: u64,
    is_users: bool,
    is_given: bool,
    is_imported: bool,
    call: u32,
    file: String,
    line: u32,
    values: Vec<Option<Glimpse>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Glimpse {
    None,
    Bool(bool),
    /// In hexadecimal.
    Int(String),
    Float(String),
    Text(String, Vec<u32>),
    Items(String, usize),
    Opaque(String),
}

impl Glimpse {
    fn seen(&self) -> Seen {
        match self.clone() {
            Glimpse::None => Seen::Null,
            Glimpse::Bool(truth) => Seen::Bool(truth, None),
            Glimpse::Int(digits) => Seen::int(testfile::integer(&digits)),
            Glimpse::Float(text) => Seen::Float(text.parse().unwrap_or(f64::NAN).to_bits(), None),
            Glimpse::Text(ty, units) => Seen::Text(SeenText { ty, units, terms: None }),
            Glimpse::Items(ty, length) => {
                Seen::Items(SeenItems { ty, is_ordered: true, length, length_term: None, items: Vec::new() })
            }
            Glimpse::Opaque(ty) => Seen::Opaque(ty),
        }
    }
}

impl Replayer {
    /// Confirms suspects of [`FindingKind::Rule`].
    pub(super) fn confirm_breaches(
        &mut self,
        program: &Program,
        suspects: &[&Suspect],
        budget: Budget,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let (module, rules) = (self.pool.module.clone(), self.pool.rules.clone());
        let mut names = Names::new(program, &module.name);
        let scripts: Vec<Option<Script>> =
            suspects.iter().map(|it| Script::of(&it.case, program, &mut names, Style::Exact).ok()).collect();
        let probes: Vec<Probe> = scripts
            .iter()
            .flatten()
            .map(|script| Probe { events: true, ..Probe::of(script, false) })
            .collect();

        let (mut answers, mut placement) = (Vec::new(), Placement::anywhere(&module));
        if let Some((server, loaded)) = self.pool.first(budget.0)? {
            placement.needs_shim = loaded.needs_shim;
            let (imports, queries) = (names.each_import(), BTreeMap::new());
            let jobs = probes.iter().map(|probe| Job::Observe { probe, variant: 0, seed: 0 }).collect();
            let usual = budget.limits();
            let limits = Limits { isolate: true, wall: usual.wall.min(PATIENCE), ..usual };
            let request = Context { imports: &imports, queries: &queries }.request(jobs, limits);
            answers = pool::ask(server, &[request])?.into_iter().flatten().collect();
        }

        let mut answers = answers.into_iter();
        let findings = suspects.iter().zip(scripts).map(|(suspect, script)| {
            let answer = script.as_ref().and_then(|_| answers.next().flatten());
            let recorded = recorded(&rules, &module, answer.as_ref());
            let drives = confirm::drives(answer.as_ref());
            let code =
                script.map(|script| testfile::reproducer(&script, &drives, false, &mut names, &placement));
            self.drives.insert(suspect.case.clone(), drives);
            let finding = |line, message, confirmed| {
                let code = code.clone().unwrap_or_default();
                confirm::finding(
                    program,
                    &module,
                    suspect,
                    (FindingKind::Rule, line, message, confirmed),
                    code,
                )
            };
            let Some(breach) = rules.breach(&recorded, Division::Exact) else {
                let Outcome::Raised(failure) = &suspect.outcome else { return None };
                return Some(finding(
                    suspect.line,
                    format!("the rule \"{}\" is broken", failure.exception),
                    false,
                ));
            };
            let Recorded { file, line, .. } = &recorded[breach.index];
            let details = Details { rule: Some(breach.rule), ..Details::default() };
            let mut found = Finding {
                details,
                ..finding(if *line == 0 { suspect.line } else { *line }, breach.message, true)
            };
            if *line != 0 && *file != module.shown {
                (found.file, found.source) = (file.clone(), confirm::source_line(Path::new(file), *line));
            }
            Some(found)
        });
        Ok(findings.collect())
    }
}

/// The events of a replay, without those by which the import breaks a rule.
fn recorded(rules: &Rules, module: &Module, answer: Option<&Answer>) -> Vec<Recorded> {
    let calls = match answer {
        Some(Answer::Report(Report::Observed(seen))) => &seen.events[..],
        Some(Answer::Stopped(stopped)) => &stopped.events,
        _ => &[],
    };
    let (mut monitors, mut arena) = (Monitors::new(Division::Exact), Arena::new());
    let kept = calls.iter().filter_map(|call| {
        let event = Event {
            rule: call.rule,
            method: call.method.clone(),
            object: call.object,
            site: SiteId::NONE,
            caller: if call.is_users { Caller::User } else { Caller::Generated },
            is_given: call.is_given,
            call: call.call,
            step: 0,
            values: call.values.iter().map(|value| value.as_ref().map(Glimpse::seen)).collect(),
        };
        if call.is_imported && monitors.take(rules, &event, &mut arena).verdict != Verdict::Holds {
            return None;
        }
        Some(Recorded { event, file: confirm::shown_file(module, Path::new(&call.file)), line: call.line })
    });
    kept.collect()
}
