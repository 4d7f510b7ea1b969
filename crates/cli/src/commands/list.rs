//! `list`.

use clap::ArgMatches;
use pathcomb_report::{printable, terminal};
use pathcomb_sandbox::interrupt;

use crate::arguments::Build;
use crate::config::Config;
use crate::failure::{Failure, Status, show};
use crate::focus::Focus;
use crate::languages::Preparation;
use crate::{schedule, units};

pub fn list(
    mut targets: Vec<String>,
    changed: Option<&str>,
    mut build: Build,
    given: &ArgMatches,
) -> Result<Status, Failure> {
    let mut config = Config::find(&build.toolchain.config, &targets)?;
    config.fill_targets(&mut targets)?;
    config.fill_build(&mut build, given);
    let mut focus = Focus::new(&config, changed, &targets)?;
    let preparation = Preparation {
        build: &build,
        jobs: schedule::cores(),
        deadline: None,
        writes_tests: false,
        only_lists: true,
        rules: Default::default(),
        compares: false,
        type_hints: &config.type_hints(),
    };
    let (mut units, mut status) = units::resolve(&targets, &preparation)?;
    for (file, reason) in focus.choose(&mut units) {
        show(&(printable(&format!("{file} is left out: {reason}")) + "\n"));
    }
    let list = |index: usize| {
        let unit = &units[index];
        let loaded = (!interrupt::requested()).then(|| (unit.load)(None))?;
        let narrowed = loaded.map(|front_end| focus.narrow(unit, front_end.program()).program);
        Some(narrowed.map(|program| (program.targets.len(), terminal::list(&program))))
    };
    let mut count = 0;
    for listed in schedule::map(units.len(), preparation.jobs, list).into_iter().flatten() {
        match listed {
            Ok((targets, text)) => {
                count += targets;
                show(&text);
            }
            Err(error) => status = status.worse(Failure::from(error).report()),
        }
    }
    focus.conclude();
    if count == 0 && status == Status::Done && changed.is_none() {
        return Err(Failure::Setup("there is no function or method to explore".to_owned()));
    }
    Ok(status)
}
