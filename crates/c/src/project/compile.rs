//! Compiles each file once, on several cores.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use pathcomb_c_code::Module;
use pathcomb_model::FrontEndError;
use pathcomb_sandbox::interrupt;

use super::failure;
use super::skim::Skim;
use super::sources::{Role, Source};
use crate::Settings;

/// Up to this many spare files are all compiled if a name is missing, as macros may hide what they define.
const FEW_SPARES: usize = 16;
/// Reading nested constants and types recurses.
const STACK_BYTES: usize = 16 << 20;

/// What compiling may use.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub jobs: usize,
    /// No file is started after this, except those that the user has named.
    pub deadline: Option<Instant>,
}

/// None for a file that was not needed, or whose turn came too late.
pub type Compiled = Option<Result<Arc<Module>, FrontEndError>>;

pub fn compile(settings: &Settings, sources: &[Source], allowance: Allowance) -> Vec<Compiled> {
    let results: Vec<OnceLock<Result<Arc<Module>, FrontEndError>>> =
        sources.iter().map(|_| OnceLock::new()).collect();
    let compile_one = |index: usize| {
        let source = &sources[index];
        let is_late = allowance.deadline.is_some_and(|end| Instant::now() > end);
        if !interrupt::requested() && (!is_late || index == 0 || source.role <= Role::Named) {
            // A fault of ours in one file must not cost the others their results.
            let work = std::panic::AssertUnwindSafe(|| settings.clang.compile(&source.unit, settings.checks));
            results[index].get_or_init(|| match std::panic::catch_unwind(work) {
                Ok(module) => module.map(Arc::new).map_err(failure),
                Err(_) => Err(FrontEndError::Internal(format!("reading {} broke down", source.name))),
            });
        }
    };
    let (mut spares, mut wave): (Vec<usize>, Vec<usize>) =
        (0..sources.len()).partition(|&index| sources[index].role == Role::Spare);
    let are_few = spares.len() <= FEW_SPARES;
    let skims: Vec<OnceLock<Skim>> = sources.iter().map(|_| OnceLock::new()).collect();
    while !wave.is_empty() {
        in_parallel(&wave, allowance.jobs, compile_one);
        let modules = || results.iter().filter_map(|result| result.get()?.as_ref().ok());
        let defined: HashSet<&String> = modules().flat_map(|module| module.defined()).collect();
        let missing: HashSet<&String> =
            modules().flat_map(|module| module.needed()).filter(|name| !defined.contains(name)).collect();
        let may_help = |&index: &usize| {
            let names = || &skims[index].get_or_init(|| Skim::of(&sources[index].path)).outer_names;
            missing.iter().any(|&name| are_few || names().contains(name))
        };
        (wave, spares) = spares.into_iter().partition(may_help);
    }
    results.into_iter().map(OnceLock::into_inner).collect()
}

fn in_parallel(items: &[usize], jobs: usize, task: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(&item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
            task(item);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..jobs.min(items.len()) {
            // Without that thread, the others do its share.
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        }
        work();
    });
}
