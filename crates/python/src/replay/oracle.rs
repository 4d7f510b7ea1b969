//! PyExZ3's `expected_result` and `expected_result_set`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pathcomb_model::{Case, FrontEndError, OracleVerdict, Program};

use super::protocol::{Job, Limits, Probe, ProbeStep};
use super::seen::Seen;
use super::steady::{self, Context};
use super::{Budget, Replayer};
use super::{confirm, pool};
use crate::source::{Expr, Names, Script, Style, print};
use crate::testfile::{self, Comparison, Placement};

/// The first that the module defines counts. The flag says whether repeats matter.
const ORACLES: [(&str, bool); 2] = [("expected_result", true), ("expected_result_set", false)];

/// The same for values that Python finds equal, such as `1`, `1.0` and `True`.
fn key(value: &Seen) -> Seen {
    let whole =
        |number: i64| Seen::Int(format!("{}{:x}", if number < 0 { "-" } else { "" }, number.unsigned_abs()));
    match value {
        Seen::Bool(value) => whole(i64::from(*value)),
        Seen::Float(text) => match text.parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && number.abs() < 1e18 => whole(number as i64),
            _ => value.clone(),
        },
        Seen::Items { kind, items, length, last } => Seen::Items {
            kind: kind.clone(),
            items: items.iter().map(key).collect(),
            length: *length,
            last: last.clone(),
        },
        _ => value.clone(),
    }
}

/// The values of `ours` that `theirs` lacks, or has too few of.
fn surplus<'s>(ours: &'s [Seen], theirs: &[Seen], counts: bool) -> Vec<&'s Seen> {
    let mut spare: Vec<Seen> = theirs.iter().map(key).collect();
    let lacks = |value: &&Seen| {
        let found = spare.iter().position(|other| *other == key(value));
        match (found, counts) {
            (Some(at), true) => drop(spare.swap_remove(at)),
            (None, false) => spare.push(key(value)),
            _ => {}
        }
        found.is_none()
    };
    ours.iter().filter(lacks).collect()
}

impl Replayer {
    /// See [`FrontEnd::consult_oracle`](pathcomb_model::FrontEnd::consult_oracle). A case that raises has no result.
    pub fn consult_oracle(
        &mut self,
        program: &Program,
        target: usize,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError> {
        let budget = Budget::new(deadline, Duration::from_millis(400));
        let module = self.pool.module.clone();
        let mut names = Names::new(program, &module.name);
        let listing = |(name, _): (&str, bool)| {
            let action = format!("list({})", print::flat(&names.member(&module.name, name).call([])));
            let step =
                ProbeStep { action, result: Some("result".into()), describe: true, ..ProbeStep::default() };
            Probe { steps: vec![step], describe: true, ..Probe::default() }
        };
        let mut probes: Vec<Probe> = ORACLES.map(listing).into();
        let scripts: Vec<Script> = cases
            .iter()
            .filter_map(|case| Script::of(case, program, &mut names, Style::Exact).ok())
            .collect();
        probes.extend(scripts.iter().map(|script| Probe { watch: Vec::new(), ..Probe::of(script, true) }));

        let mut results = Vec::new();
        let mut placement = Placement::anywhere(&module);
        if let Some((server, loaded)) = self.pool.first(budget.0)? {
            placement.needs_shim = loaded.needs_shim;
            let (imports, queries) = (names.each_import(), BTreeMap::new());
            let jobs = probes.iter().map(|probe| Job::Observe { probe, variant: 0, seed: 0 }).collect();
            let limits = Limits { isolate: false, ..budget.limits() };
            let request = Context { imports: &imports, queries: &queries }.request(jobs, limits);
            let result = |answer| {
                steady::observation(answer).ok().filter(|seen| seen.failure.is_none())?.results.pop()
            };
            results.extend(pool::ask(server, &[request])?.into_iter().flatten().map(result));
        }
        let found: Vec<Seen> = results.iter().skip(ORACLES.len()).flatten().cloned().collect();
        let listed = ORACLES.iter().zip(&results).find_map(|(oracle, result)| match result {
            Some(Seen::Items { items, length, .. }) => Some((oracle, items, items.len() == *length)),
            _ => None,
        });
        let Some((&(name, counts), expected, is_complete)) = listed else {
            let target = program.targets.get(target).map_or("", |target| &target.name);
            return Err(FrontEndError::Setup(format!(
                "{}: the expected results of `{target}` could not be listed",
                program.file
            )));
        };

        let source = String::from_utf8_lossy(&std::fs::read(&module.file).unwrap_or_default()).into_owned();
        let defines = |line: &str| {
            line.strip_prefix("def ").is_some_and(|rest| rest.split('(').next().map(str::trim) == Some(name))
        };
        let (index, line) = source.lines().enumerate().find(|(_, line)| defines(line)).unwrap_or((0, ""));
        // What seems unexpected may be in the part of a very long list that was not seen.
        let unexpected = if is_complete { surplus(&found, expected, counts) } else { Vec::new() };
        let matters =
            |result: &Seen| unexpected.is_empty() || unexpected.iter().any(|it| key(it) == key(result));
        let witnesses: Vec<&Script> = (scripts.iter().zip(&results[ORACLES.len()..]))
            .filter_map(|(script, result)| matters(result.as_ref()?).then_some(script))
            .collect();
        let comparison = Comparison {
            expected: Expr::builtin("list", [names.member(&module.name, name).call([])]),
            counts,
            seeks_unexpected: !unexpected.is_empty(),
        };
        let code = testfile::comparing_reproducer(&witnesses, comparison, &mut names, &placement);
        let mut show =
            |values: Vec<&Seen>| values.into_iter().map(|value| testfile::show(value, &mut names)).collect();
        Ok(OracleVerdict {
            line: index as u32 + 1,
            found: show(found.iter().collect()),
            missing: show(surplus(expected, &found, counts)),
            unexpected: show(unexpected),
            source: line.to_owned(),
            reproducer: confirm::reproducer(&module, code),
        })
    }
}
