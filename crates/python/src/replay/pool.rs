//! Clean interpreters that have the module loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pathcomb_model::FrontEndError;
use pathcomb_rules::Rules;
use pathcomb_sandbox::ChannelError;

use super::protocol::{Answer, Limits, Loaded, Report, Request};
use crate::locate::Module;
use crate::{Environment, Process, options};

/// One for each interpreter. They were picked so that, from CPython 3.11 on, as many pairs of very short strings as
/// possible come out of a set in both orders.
const HASH_SEEDS: [u32; 7] = [39, 62, 55, 27, 30, 5, 4];
pub const FEWEST: usize = 2;
/// The processor time, in seconds, that imports in further interpreters may take from the search.
const SPARE_IMPORT_TIME: f64 = 1.0;
/// How long an interpreter may take to answer once its budget has run out.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

/// An interpreter that forks for its jobs.
#[derive(Debug)]
pub struct Server {
    process: Process,
    loaded: Option<Loaded>,
    is_broken: bool,
}

impl Server {
    /// Without a name, it imports nothing by itself.
    pub fn start(
        environment: &Environment,
        name: &str,
        file: &Path,
        roots: &[PathBuf],
        index: usize,
        rules: &Rules,
    ) -> Result<Server, FrontEndError> {
        let process = environment.spawn("replay", roots, HASH_SEEDS[index % HASH_SEEDS.len()])?;
        let mut server = Server { process, loaded: None, is_broken: false };
        let start = serde_json::json!({
            "module": name,
            "file": file.to_string_lossy(),
            "variant": index,
            // Only the first confirms findings.
            "watched": if index == 0 { options::watched(rules) } else { Vec::new() },
        });
        server.process.channel.send(start.to_string().as_bytes()).map_err(|error| server.failure(error))?;
        Ok(server)
    }

    fn failure(&self, cause: impl std::fmt::Display) -> FrontEndError {
        FrontEndError::Internal(format!("a replay failed: {cause}\n{}", self.process.errors()))
    }

    /// Whether it is ready by the deadline.
    pub fn wait_until_loaded(&mut self, deadline: Instant) -> Result<bool, FrontEndError> {
        if self.loaded.is_none() {
            let frame = match self.process.channel.receive(Some(deadline)) {
                Err(ChannelError::TimedOut) => return Ok(false),
                received => received.map_err(|error| self.failure(error))?,
            };
            let loaded: Option<Loaded> =
                serde_json::from_slice(&frame).map_err(|error| self.failure(error))?;
            self.loaded = Some(loaded.unwrap_or_default());
            self.process.child.take_effects();
        }
        match self.loaded.as_ref().and_then(|loaded| loaded.error.as_ref()) {
            Some(error) => {
                Err(FrontEndError::Setup(format!("the import fails without instrumentation: {error}")))
            }
            None => Ok(true),
        }
    }

    fn send(&mut self, request: &Request<'_>) -> Result<Instant, FrontEndError> {
        let deadline = Instant::now() + Duration::from_secs_f64(request.limits.budget) + GRACE;
        let frame = serde_json::to_vec(request).map_err(|error| self.failure(error))?;
        self.is_broken |= self.process.channel.send_until(&frame, Some(deadline)).is_err();
        Ok(deadline)
    }

    /// An interpreter that dies or stalls costs its answers, and is replaced later.
    fn receive(&mut self, jobs: usize, deadline: Instant) -> Result<Vec<Option<Answer>>, FrontEndError> {
        match (!self.is_broken).then(|| self.process.channel.receive(Some(deadline))) {
            Some(Ok(frame)) => serde_json::from_slice(&frame).map_err(|error| self.failure(error)),
            _ => {
                self.is_broken = true;
                Ok(vec![None; jobs])
            }
        }
    }

    /// The sandbox saw an attempt that Python did not, so native code made it. Finds the jobs that are to blame.
    fn attribute_effects(
        &mut self,
        request: &Request<'_>,
        answers: &mut [Option<Answer>],
        end: Instant,
    ) -> Result<(), FrontEndError> {
        for (job, answer) in request.jobs.iter().zip(answers) {
            let Some(Answer::Report(Report::Observed(observation))) = answer else { continue };
            let limits = Limits {
                budget: end.saturating_duration_since(Instant::now()).as_secs_f64(),
                ..request.limits
            };
            let deadline = self.send(&Request { jobs: vec![job.clone()], limits, ..*request })?;
            let is_cleared = matches!(self.receive(1, deadline)?[..], [Some(Answer::Report(_))]);
            match self.process.child.take_effects().iter().next() {
                Some(effect) => observation.effect = Some(effect.to_string()),
                None if !is_cleared => *answer = None,
                None => {}
            }
        }
        Ok(())
    }
}

/// Has each server work on its request, side by side. Gives an answer for each job that there was time for.
pub fn ask(
    servers: &mut [Server],
    requests: &[Request<'_>],
) -> Result<Vec<Vec<Option<Answer>>>, FrontEndError> {
    let started = Instant::now();
    let deadlines: Vec<Instant> = servers
        .iter_mut()
        .zip(requests)
        .map(|(server, request)| server.send(request))
        .collect::<Result<_, _>>()?;
    let mut all = Vec::new();
    for ((server, request), deadline) in servers.iter_mut().zip(requests).zip(deadlines) {
        let mut answers = server.receive(request.jobs.len(), deadline)?;
        if !server.process.child.take_effects().is_empty() {
            let end = started + Duration::from_secs_f64(request.limits.budget);
            server.attribute_effects(request, &mut answers, end.max(Instant::now() + GRACE / 8))?;
        }
        all.push(answers);
    }
    Ok(all)
}

/// The interpreters for one module. Each has another hash seed, time zone and idea of the date.
#[derive(Debug)]
pub struct Pool {
    environment: Environment,
    pub module: Module,
    pub rules: Arc<Rules>,
    servers: Vec<Server>,
    warming: Option<(JoinHandle<Vec<Server>>, Arc<AtomicBool>)>,
}

/// Two replays often agree on the order of a small set by chance, so code with sets gets more.
fn wanted(loaded: &Loaded, cases_have_sets: bool) -> usize {
    let further = match (loaded.uses_sets || cases_have_sets, loaded.project_uses_sets) {
        (true, _) => HASH_SEEDS.len() - FEWEST,
        (false, true) => 1,
        (false, false) => 0,
    };
    FEWEST + further.min((SPARE_IMPORT_TIME / loaded.seconds.max(0.01)).ceil() as usize)
}

fn start_up_to(
    count: usize,
    servers: &mut Vec<Server>,
    environment: &Environment,
    module: &Module,
    rules: &Rules,
) -> Result<(), FrontEndError> {
    for index in servers.len()..count {
        servers.push(Server::start(environment, &module.name, &module.file, &module.roots, index, rules)?);
    }
    Ok(())
}

impl Pool {
    pub fn new(environment: Environment, module: Module) -> Pool {
        Pool { environment, module, rules: Arc::default(), servers: Vec::new(), warming: None }
    }

    /// Any error here shows again when the interpreters are needed.
    pub fn warm_up(&mut self) {
        if self.warming.is_some() || !self.servers.is_empty() {
            return;
        }
        let is_needed = Arc::new(AtomicBool::new(false));
        let (environment, module, stop) = (self.environment.clone(), self.module.clone(), is_needed.clone());
        let rules = self.rules.clone();
        let start = move || {
            let mut servers = Vec::new();
            let _ = start_up_to(FEWEST, &mut servers, &environment, &module, &rules);
            while let Some(first) = servers.first_mut().filter(|_| !stop.load(Ordering::Relaxed)) {
                match first.wait_until_loaded(Instant::now() + POLL) {
                    Ok(false) => continue,
                    Ok(true) => {
                        let count = first.loaded.as_ref().map_or(0, |loaded| wanted(loaded, false));
                        let _ = start_up_to(count, &mut servers, &environment, &module, &rules);
                    }
                    Err(_) => servers.clear(),
                }
                break;
            }
            servers
        };
        self.warming = thread::Builder::new().spawn(start).ok().map(|thread| (thread, is_needed));
    }

    /// Like [`Pool::warm_up`], for the first interpreter alone.
    pub fn warm_up_first(&mut self) {
        if self.warming.is_none() {
            let _ = start_up_to(1, &mut self.servers, &self.environment, &self.module, &self.rules);
        }
    }

    fn end_warming(&mut self) {
        if let Some((thread, is_needed)) = self.warming.take() {
            is_needed.store(true, Ordering::Relaxed);
            self.servers = thread.join().unwrap_or_default();
        }
    }

    /// The interpreter that sees the world as it is, if it is ready by the deadline.
    pub fn first(&mut self, deadline: Instant) -> Result<Option<(&mut [Server], Loaded)>, FrontEndError> {
        self.end_warming();
        let healthy = self.servers.iter().take_while(|server| !server.is_broken).count();
        self.servers.truncate(healthy);
        start_up_to(1, &mut self.servers, &self.environment, &self.module, &self.rules)?;
        self.servers[0].wait_until_loaded(deadline)?;
        Ok(self.servers[0].loaded.clone().map(|loaded| (&mut self.servers[..1], loaded)))
    }

    /// At least two interpreters, if they are ready by the deadline. Any others have until `patience`.
    pub fn all(
        &mut self,
        cases_have_sets: bool,
        patience: Instant,
        deadline: Instant,
    ) -> Result<Option<(&mut [Server], Loaded)>, FrontEndError> {
        self.end_warming();
        start_up_to(FEWEST, &mut self.servers, &self.environment, &self.module, &self.rules)?;
        let Some((_, loaded)) = self.first(deadline)? else { return Ok(None) };
        start_up_to(
            wanted(&loaded, cases_have_sets),
            &mut self.servers,
            &self.environment,
            &self.module,
            &self.rules,
        )?;
        let mut ready = 0;
        for server in &mut self.servers {
            if !server.wait_until_loaded(if ready < FEWEST { deadline } else { patience })? {
                break;
            }
            ready += 1;
        }
        Ok((ready >= FEWEST).then(|| (&mut self.servers[..ready], loaded)))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.end_warming();
    }
}
