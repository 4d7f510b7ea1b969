//! A JVM without probes, which is replaced whenever a job has spoilt it.

use std::time::{Duration, Instant};

use pathcomb_jvm_class::{ClassPath, Reader};
use pathcomb_jvm_script::Writer;
use pathcomb_model::FrontEndError;

use super::appearance::{Appearance, WANTS_COMPARED};
use super::has_passed;
use super::protocol::{self, Answer, Ending, Job, Stage, garbled};
use super::views::Views;
use crate::{Environment, Jvm, JvmError};

/// How long the JVM may be silent. Its own watchdog answers well before.
const SILENCE: Duration = Duration::from_secs(60);
/// The first byte of a frame that asks how to look at a class.
const WANTS_VIEWS: u8 = 0;

pub struct Runner<'a> {
    environment: &'a Environment,
    paths: Vec<String>,
    views: Option<&'a Views<'a>>,
    /// Needed for [`Job::Look`].
    pub appearance: Option<&'a Appearance>,
    jvm: Option<Jvm>,
    /// The processor time for each job.
    pub limit: Duration,
}

pub fn paths_of(class_path: &ClassPath) -> Vec<String> {
    class_path.paths().map(|path| path.to_string_lossy().into_owned()).collect()
}

impl<'a> Runner<'a> {
    pub fn new(
        environment: &'a Environment,
        class_path: &ClassPath,
        views: Option<&'a Views<'a>>,
    ) -> Runner<'a> {
        Runner {
            environment,
            paths: paths_of(class_path),
            views,
            appearance: None,
            jvm: None,
            limit: Duration::from_secs(2),
        }
    }

    /// Starts a new JVM now.
    pub fn restart(&mut self) -> Result<(), FrontEndError> {
        self.jvm = Some(Jvm::start(self.environment, "pathcomb.Replay")?);
        Ok(())
    }

    /// Gives an answer for each job.
    pub fn run(
        &mut self,
        stage: Stage<'_>,
        jobs: &[Job<'_>],
        deadline: Option<Instant>,
    ) -> Result<Vec<Answer>, FrontEndError> {
        let mut answers = Vec::with_capacity(jobs.len());
        while answers.len() < jobs.len() && !has_passed(deadline) {
            let rest = &jobs[answers.len()..];
            let (mut given, effect) = self.exchange(stage, rest, deadline)?;
            let is_cut = given.last().is_none_or(|last| last.ending == Ending::NotRun);
            match (effect, given.len()) {
                (None, _) => {}
                (Some(effect), ..=1) => given = vec![Answer::of(Ending::Blocked(effect))],
                // The sandbox does not say which job was to blame.
                (Some(_), count) => {
                    given = self.run(stage, &rest[..count / 2], deadline)?;
                    given.extend(self.run(stage, &rest[count / 2..count], deadline)?);
                }
            }
            answers.extend(given);
            if is_cut {
                break;
            }
        }
        answers.resize_with(jobs.len(), Answer::default);
        Ok(answers)
    }

    /// Gives the answers up to one that ends the JVM, and what any of those jobs attempted.
    fn exchange(
        &mut self,
        stage: Stage<'_>,
        jobs: &[Job<'_>],
        deadline: Option<Instant>,
    ) -> Result<(Vec<Answer>, Option<String>), FrontEndError> {
        let mut jvm = match self.jvm.take() {
            Some(jvm) => jvm,
            None => Jvm::start(self.environment, "pathcomb.Replay")?,
        };
        let mut sent = jvm.send(&protocol::request(&self.paths, stage, jobs, self.limit).bytes);
        let (mut answers, mut is_fit) = (Vec::new(), true);
        while let Some(job) = jobs.get(answers.len()).filter(|_| is_fit) {
            let patience = Instant::now() + SILENCE;
            let until = Some(deadline.map_or(patience, |deadline| deadline.min(patience)));
            let answer = match sent.clone().and_then(|()| jvm.receive(until)) {
                Err(JvmError::TimedOut) => Answer::default(),
                Err(JvmError::Died(words)) if words.contains("at pathcomb.Replay.") => {
                    return Err(FrontEndError::Internal(format!("the replaying JVM has failed: {words}")));
                }
                Err(JvmError::Died(words)) => {
                    Answer::of(Ending::Died(words.lines().next().unwrap_or_default().to_owned()))
                }
                Ok(frame) => {
                    let reader = &mut Reader::new(&frame);
                    let reply = match (reader.u8().map_err(garbled)?, self.appearance) {
                        (WANTS_VIEWS, _) => Some(self.name_views(reader)?),
                        (WANTS_COMPARED, Some(appearance)) => {
                            Some(appearance.answer(reader).map_err(garbled)?)
                        }
                        _ => None,
                    };
                    if let Some(reply) = reply {
                        sent = jvm.send(&reply.bytes);
                        continue;
                    }
                    Answer::read(reader, job).map_err(garbled)?
                }
            };
            is_fit = matches!(answer.ending, Ending::Returned | Ending::Threw(_) | Ending::Rejected);
            answers.push(answer);
        }
        let effect = jvm.take_effects().iter().next().map(|effect| effect.to_string());
        // In a test the working folder is the user's project.
        let has_written = jvm.clear_folder();
        self.jvm = is_fit.then_some(jvm);
        Ok((answers, effect.or_else(|| has_written.then(|| "leaves a file behind".to_owned()))))
    }

    fn name_views(&self, question: &mut Reader<'_>) -> Result<Writer, FrontEndError> {
        let class = protocol::class_name(question).map_err(garbled)?;
        let are_static = question.u8().map_err(garbled)? != 0;
        let views = self.views.map(|views| views.of(&class, are_static)).unwrap_or_default();
        let members = views.iter().map(|view| view.member.key());
        let names: Vec<_> =
            members.map(|(class, name, descriptor)| format!("{class} {name} {descriptor}")).collect();
        let mut message = Writer::default();
        protocol::write_names(&mut message, &names);
        Ok(message)
    }
}
