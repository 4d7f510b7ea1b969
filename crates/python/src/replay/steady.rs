//! Replays scripts in several worlds, and keeps what holds in all of them.

use std::collections::BTreeMap;
use std::time::Duration;

use pathcomb_model::FrontEndError;

use super::pool::{self, Server};
use super::protocol::{Answer, Change, Job, Limits, Observation, Probe, Report, Request, Source, Stopped};
use super::seen::Seen;
use super::{Budget, OUT_OF_TIME};

/// The worlds in which a script that consults the clock or chance is run again.
const VARIANTS: std::ops::Range<u32> = 2..12;
/// With fewer of those runs, agreement is no evidence. A seeded test passes in any case, so it needs only one.
const FEWEST_REPEATS: usize = 4;

/// They get this long even after the deadline, or such scripts would be left with hardly an assertion.
const REPEAT_TIME: Duration = Duration::from_millis(100);

/// What the scripts of a file share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub imports: &'a [String],
    pub queries: &'a BTreeMap<String, Vec<String>>,
}

impl<'a> Context<'a> {
    pub fn request(self, jobs: Vec<Job<'a>>, limits: Limits) -> Request<'a> {
        Request { imports: self.imports, queries: self.queries, jobs, limits }
    }
}

/// The observation in an answer, or why no test can come of it.
pub fn observation(answer: Option<Answer>) -> Result<Observation, String> {
    match answer {
        Some(Answer::Report(Report::Observed(seen))) => match &seen.effect {
            Some(effect) => Err(format!("it {effect}")),
            None => Ok(*seen),
        },
        Some(Answer::Stopped(stopped)) => Err(match (stopped.cause, stopped.note) {
            (Some(cause), Some(note)) if cause == "exit status 0" => format!("its replay failed: {note}"),
            (Some(cause), _) => format!("it ends the process ({cause})"),
            (None, _) => "it is too slow".into(),
        }),
        _ => Err(OUT_OF_TIME.into()),
    }
}

/// For each probe, what every replay of it showed, or why it cannot become a test.
pub fn observe(
    servers: &mut [Server],
    context: Context<'_>,
    probes: &[&Probe],
    budget: Budget,
) -> Result<Vec<Result<Observation, String>>, FrontEndError> {
    let requests: Vec<Request<'_>> = (0..servers.len() as u32)
        .map(|variant| {
            let jobs = probes.iter().map(|probe| Job::Observe { probe, variant, seed: 0 }).collect();
            // State that no snapshot finds then shows as a difference between the first and the others.
            context.request(jobs, Limits { isolate: variant == 0, ..budget.share(0.9).limits() })
        })
        .collect();
    let mut answers: Vec<_> = pool::ask(servers, &requests)?.into_iter().map(Vec::into_iter).collect();
    let mut agreed: Vec<Result<Observation, String>> = (probes.iter())
        .map(|_| agree(answers.iter_mut().map(|answers| answers.next().flatten()).collect()))
        .collect();

    let is_variable = |seen: &Observation| {
        seen.consulted.iter().any(|source| matches!(source, Source::Clock | Source::Random | Source::Entropy))
    };
    let variable: Vec<usize> =
        (0..probes.len()).filter(|&index| agreed[index].as_ref().is_ok_and(is_variable)).collect();
    let mut repeats: Vec<Vec<Result<Observation, String>>> = vec![Vec::new(); probes.len()];
    if !variable.is_empty() {
        let jobs = VARIANTS.flat_map(|variant| {
            variable.iter().map(move |&index| Job::Observe { probe: probes[index], variant, seed: variant })
        });
        let answers = pool::ask(
            servers,
            &[context.request(jobs.collect(), Budget::new(Some(budget.0), REPEAT_TIME).limits())],
        )?;
        for (&index, answer) in variable.iter().cycle().zip(answers.into_iter().flatten()) {
            repeats[index].extend(answer.map(|answer| observation(Some(answer))));
        }
    }
    for (seen, repeats) in agreed.iter_mut().zip(repeats) {
        if let Ok(steady) = seen
            && let Err(reason) = settle(steady, is_variable(steady), repeats)
        {
            *seen = Err(reason);
        }
    }
    Ok(agreed)
}

fn agree(answers: Vec<Option<Answer>>) -> Result<Observation, String> {
    let mut answers = answers.into_iter();
    let mut steady = observation(answers.next().flatten())?;
    for (index, answer) in answers.enumerate() {
        let was_cut_short = matches!(&answer, None | Some(Answer::Stopped(Stopped { cause: None, .. })));
        if index == 0 || !was_cut_short {
            merge(&mut steady, &observation(answer)?, false)?;
        }
    }
    Ok(steady)
}

/// Takes in the further runs of a script that consulted the world, and gives up what they cannot vouch for.
fn settle(
    steady: &mut Observation,
    is_variable: bool,
    repeats: Vec<Result<Observation, String>>,
) -> Result<(), String> {
    let consults = |source| steady.consulted.contains(&source);
    let has_entropy = consults(Source::Entropy);
    let is_seeded = consults(Source::Random) && !consults(Source::Clock) && !has_entropy;
    let is_local = consults(Source::Machine);
    let mut agreeing = 0;
    for repeat in repeats {
        match repeat.and_then(|repeat| merge(steady, &repeat, is_seeded)) {
            Ok(()) => agreeing += 1,
            // The test's own seed decides how it ends.
            Err(_) if is_seeded => {}
            Err(reason) => return Err(reason),
        }
    }
    if is_local || (is_variable && agreeing < if is_seeded { 1 } else { FEWEST_REPEATS }) {
        weaken(steady);
    } else if has_entropy {
        // A rare draw can change a result that all runs agree on.
        let is_scalar = |seen: &&mut Seen| {
            matches!(seen, Seen::Bool(_) | Seen::Int(_) | Seen::Float(_) | Seen::Text { .. })
        };
        steady.results.iter_mut().filter(is_scalar).for_each(|result| *result = result.weakened());
    }
    Ok(())
}

/// Keeps only how the script ends, and the types of its results.
pub fn weaken(seen: &mut Observation) {
    seen.results.iter_mut().for_each(|result| *result = result.weakened());
    seen.changes.iter_mut().for_each(|change| change.value = None);
    for part in [&mut seen.before, &mut seen.after, &mut seen.printed] {
        part.fill(Seen::Unknown);
    }
    seen.warnings.clear();
    seen.synonyms.clear();
    if let Some(failure) = &mut seen.failure {
        (failure.message, failure.value) = (Seen::Unknown, Seen::Unknown);
    }
}

fn merge(steady: &mut Observation, other: &Observation, trust_lengths: bool) -> Result<(), String> {
    let ending =
        |seen: &Observation| seen.failure.as_ref().map(|failure| (failure.ty.clone(), failure.in_last_call));
    if steady.drives != other.drives || ending(steady) != ending(other) {
        return Err("it does not end the same way every time".into());
    }
    if steady.ending != other.ending {
        return Err("it does not give the same every time".into());
    }
    let common = |ours: &mut Seen, theirs: &Seen| *ours = ours.common(theirs, trust_lengths);
    for (ours, theirs) in [
        (&mut steady.results, &other.results),
        (&mut steady.before, &other.before),
        (&mut steady.after, &other.after),
        (&mut steady.printed, &other.printed),
    ] {
        ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| common(ours, theirs));
    }
    if let (Some(ours), Some(theirs)) = (&mut steady.failure, &other.failure) {
        common(&mut ours.message, &theirs.message);
        common(&mut ours.value, &theirs.value);
    }
    steady.kinds_of_warning = steady.kinds_of_warning.max(other.kinds_of_warning);
    steady.synonyms.retain(|result, variable| other.synonyms.get(result) == Some(variable));
    steady.warnings.retain(|category| other.warnings.contains(category));

    let mut unmatched: Vec<_> = other.changes.iter().collect();
    for change in &mut steady.changes {
        let at = unmatched
            .iter()
            .position(|it| (&it.module, &it.route, it.kind) == (&change.module, &change.route, change.kind));
        let theirs = at.and_then(|at| unmatched.remove(at).value.as_ref());
        change.value =
            change.value.as_ref().zip(theirs).map(|(ours, theirs)| ours.common(theirs, trust_lengths));
    }
    steady.changes.extend(unmatched.into_iter().map(|change| Change { value: None, ..change.clone() }));
    unite(&mut steady.settings, &other.settings);
    unite(&mut steady.consulted, &other.consulted);
    unite(&mut steady.missing_variables, &other.missing_variables);
    Ok(())
}

fn unite<T: PartialEq + Clone>(ours: &mut Vec<T>, theirs: &[T]) {
    for item in theirs {
        if !ours.contains(item) {
            ours.push(item.clone());
        }
    }
}
