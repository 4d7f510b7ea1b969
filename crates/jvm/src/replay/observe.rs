//! Finds out what each case steadily does.

use std::time::Instant;

use pathcomb_jvm_class::{Access, ClassFile};
use pathcomb_jvm_script::{Outlook, Purpose, Script, Variable};
use pathcomb_model::{FrontEndError, Outcome};

use super::Replayer;
use super::protocol::{Answer, Change, Ending, Job, Stage};
use super::runner::Runner;
use super::seen::Seen;

const MAX_WATCHED: usize = 6;

/// A script, and what all its replays had in common.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// It ends with the statement that throws, if one does.
    pub script: Script,
    /// The class of the exception, and its message if that can be asserted.
    pub thrown: Option<(String, Option<Vec<u16>>)>,
    pub result: Seen,
    /// The receiver and the arguments of the last call.
    pub watched: Vec<Watched>,
    /// The class of the last call, and the part of its static members that the call changed.
    pub statics: Option<(String, Seen)>,
    pub printed: Vec<u16>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug)]
pub struct Watched {
    pub variable: Variable,
    pub state: Seen,
    /// The part of that which the call changed.
    pub change: Seen,
}

/// What to ask about a script.
struct Plan {
    script: Script,
    /// Up to the last call.
    prefix: Script,
    /// The watched values, and then the result.
    roots: Vec<Variable>,
    statics: Option<String>,
}

impl Plan {
    fn new(script: Script, has_statics: &dyn Fn(&str) -> bool) -> Plan {
        let Outlook { start, result, roots: operands, owner } = script.outlook();
        let mut roots = Vec::new();
        for (_, operand) in operands {
            roots.extend((!roots.contains(&operand) && roots.len() < MAX_WATCHED).then_some(operand));
        }
        roots.push(result);
        let statics = owner.filter(|class| has_statics(class));
        Plan { prefix: Script { statements: script.statements[..start].to_vec() }, script, roots, statics }
    }

    fn job(&self, is_whole: bool) -> Job<'_> {
        let (script, roots) = match is_whole {
            true => (&self.script, &self.roots[..]),
            false => (&self.prefix, &self.roots[..self.roots.len() - 1]),
        };
        Job::Script { script, roots, statics: self.statics.as_deref() }
    }

    /// Each answer comes with the one for the prefix in the same surroundings.
    fn conclude(self, replays: &[(&Answer, &Answer)]) -> Result<Observation, String> {
        let first = replays[0].1;
        let class_of = |answer: &Answer| match &answer.ending {
            Ending::Returned => Ok((answer.completed, None)),
            Ending::Threw(thrown) => Ok((answer.completed, Some(thrown.class.clone()))),
            other => Err(format!("it {}", other.phrase())),
        };
        for (_, answer) in replays {
            if class_of(answer)? != class_of(first)? {
                return Err("its outcome depends on the time, the locale, chance or other tests".to_owned());
            } else if answer.changes_settings {
                return Err("it changes a setting of the whole JVM".to_owned());
            }
        }
        let steady = |part: &dyn Fn(&(&Answer, &Answer)) -> Option<Seen>| {
            replays
                .iter()
                .map(|it| part(it).unwrap_or_default())
                .reduce(|all, it| all.agree(&it))
                .unwrap_or_default()
        };
        let watch = |(at, variable): (usize, &Variable)| {
            let state = steady(&|it| it.1.roots.get(at).cloned());
            let change = state.since(&steady(&|it| it.0.roots.get(at).cloned()));
            Watched { variable: *variable, state, change }
        };
        let count = self.roots.len() - 1;
        let statics =
            steady(&|it| Some(it.1.statics.clone())).since(&steady(&|it| Some(it.0.statics.clone())));
        let prints = first.printed.len() > replays[0].0.printed.len()
            && replays.iter().all(|(_, answer)| answer.printed == first.printed);
        let mut observation = Observation {
            thrown: None,
            result: steady(&|it| it.1.roots.get(count).cloned()),
            watched: self.roots[..count].iter().enumerate().map(watch).collect(),
            statics: self.statics.map(|class| (class, statics)),
            printed: if prints { first.printed.clone() } else { Vec::new() },
            changes: replays.iter().flat_map(|(_, answer)| answer.changes.clone()).collect(),
            script: self.script,
        };
        if let Ending::Threw(thrown) = &first.ending {
            let statements = &mut observation.script.statements;
            statements.truncate(first.completed + 1);
            if !statements.last().is_some_and(|it| matches!(it.purpose, Purpose::Call { .. })) {
                return Err(format!("building its input throws {}", thrown.headline()));
            }
            let is_alike =
                |answer: &Answer| matches!(&answer.ending, Ending::Threw(it) if it.message == thrown.message);
            let is_steady =
                thrown.is_own && !thrown.message.is_empty() && replays.iter().all(|it| is_alike(it.1));
            observation.thrown = Some((thrown.class.clone(), is_steady.then(|| thrown.message.clone())));
            observation.watched.retain(|watched| watched.variable.0 < first.completed);
            if first.completed < self.prefix.statements.len() {
                (observation.watched, observation.statics) = (Vec::new(), None);
            }
        }
        Ok(observation)
    }
}

fn has_mutable_statics(class: &ClassFile) -> bool {
    class.fields.iter().any(|field| {
        let descriptor = &*field.member.descriptor;
        let is_constant =
            field.access.has(Access::FINAL) && (descriptor.len() == 1 || descriptor == "Ljava/lang/String;");
        field.is_static() && !field.is_synthetic() && !is_constant
    })
}

/// Why a replay does not end as the search's run did.
fn departure(outcome: &Outcome, observation: &Observation) -> Option<String> {
    let thrown = observation.thrown.as_ref().map(|(class, _)| class);
    let is_alike = match outcome {
        Outcome::Raised(failure) => thrown.is_some_and(|class| class.ends_with(&failure.exception)),
        _ => thrown.is_none(),
    };
    (!is_alike).then(|| "it ends in another way without probes".to_owned())
}

impl Replayer {
    /// Replays each script in two surroundings and two orders. The error says why a case makes no test. The first
    /// round ends at `first_deadline`, and so decides how many cases there is time for.
    pub(super) fn observe(
        &self,
        runner: &mut Runner<'_>,
        cases: Vec<(Script, &Outcome)>,
        [first_deadline, deadline]: [Option<Instant>; 2],
    ) -> Result<Vec<Result<Observation, String>>, FrontEndError> {
        let has_statics = |name: &str| self.library.class(name).is_some_and(|it| has_mutable_statics(&it));
        let (scripts, outcomes): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        let plans: Vec<Plan> = scripts.into_iter().map(|script| Plan::new(script, &has_statics)).collect();
        let classes = self.shared_classes(runner, &plans, first_deadline)?;
        let stage = |variant| Stage { variant, classes: &classes, ..Stage::default() };
        let jobs: Vec<Job<'_>> = plans.iter().flat_map(|plan| [plan.job(false), plan.job(true)]).collect();
        let first = runner.run(stage(0), &jobs, first_deadline)?;
        let ends = |at: &usize| matches!(first[2 * at + 1].ending, Ending::Returned | Ending::Threw(_));
        let kept: Vec<usize> = (0..plans.len()).rev().filter(ends).collect();
        let again: Vec<Job<'_>> = kept.iter().flat_map(|at| jobs[2 * at..2 * at + 2].to_vec()).collect();
        let second = runner.run(stage(1), &again, deadline)?;
        let conclude = |(at, (plan, outcome)): (usize, (Plan, &Outcome))| {
            let other = kept.iter().position(|it| *it == at).map(|at| (&second[2 * at], &second[2 * at + 1]));
            let replays: Vec<_> = [(&first[2 * at], &first[2 * at + 1])].into_iter().chain(other).collect();
            let observation = plan.conclude(&replays)?;
            departure(outcome, &observation).map_or(Ok(observation), Err)
        };
        Ok(plans.into_iter().zip(outcomes).enumerate().map(conclude).collect())
    }

    /// The classes whose static state the tests have to look after: the file's own, and those of the project that
    /// they use. What a library keeps is left to it.
    fn shared_classes(
        &self,
        runner: &mut Runner<'_>,
        plans: &[Plan],
        deadline: Option<Instant>,
    ) -> Result<Vec<String>, FrontEndError> {
        let (mut classes, class_path) = (self.own_classes(), &self.library.class_path);
        let is_projects = |name: &str| {
            !self.library.is_own(name) && class_path.origin(name).is_some_and(|it| class_path.is_folder(it))
        };
        if self.library.mentioned.iter().any(|name| is_projects(name)) {
            let jobs =
                plans.iter().map(|plan| Job::Script { script: &plan.script, roots: &[], statics: None });
            let jobs: Vec<Job<'_>> = jobs.chain([Job::Loaded]).collect();
            let now = Instant::now();
            let third = deadline.map(|end| now + end.saturating_duration_since(now) / 3);
            let loaded = runner.run(Stage::default(), &jobs, third)?.pop().unwrap_or_default().loaded;
            let is_shared = |name: &String| {
                is_projects(name) && self.library.class(name).is_some_and(|it| has_mutable_statics(&it))
            };
            classes.extend(loaded.into_iter().filter(is_shared));
        }
        Ok(classes)
    }
}
