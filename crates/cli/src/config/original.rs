//! The command line in a result, and the way back from it to the same programs.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};
use pathcomb_model::RunResult;

use super::Config;
use crate::arguments::{Arguments, Build, Command, Toolchain};
use crate::commands::Task;
use crate::failure::Failure;
use crate::languages::TypeHint;
use crate::notes::remark;

/// They have no say in what is found, and so must not make two results differ.
const UNRECORDED: [&str; 8] =
    ["--jobs", "--shard", "--cluster", "--json", "--html", "--sarif", "--lcov", "--dot"];

/// How the flags of clang and javac start that say what code means. Compilers run outside the sandbox.
const HARMLESS: [&str; 25] = [
    "-D",
    "-U",
    "-I",
    "-L",
    "-l",
    "-i",
    "-f",
    "-m",
    "-O",
    "-g",
    "-W",
    "-w",
    "-std=",
    "-ansi",
    "-pthread",
    "-nostdinc",
    "-source",
    "--source",
    "-target",
    "--target",
    "--release",
    "-encoding",
    "-parameters",
    "--enable-preview",
    "--add-",
];
/// Those among them that load or choose a program.
const HARMFUL: [&str; 7] = ["-fplugin", "-fpass-plugin", "-fuse-ld", "-mllvm", "-Wl,", "-Wp,", "-Wa,"];

/// What a result keeps of the arguments after the program's name.
pub fn recorded(mut arguments: impl Iterator<Item = OsString>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    let mut is_for_compiler = false;
    while let Some(word) = arguments.next().map(|word| word.to_string_lossy().into_owned()) {
        is_for_compiler |= word == "--";
        if is_for_compiler || !UNRECORDED.contains(&word.split('=').next().unwrap_or(&word)) {
            kept.push(word);
        } else if !word.contains('=') {
            arguments.next();
        }
    }
    kept
}

/// How the command that made a result loaded its programs.
pub struct Original {
    /// As it was given them, or as the configuration names them.
    pub targets: Vec<String>,
    pub build: Build,
    pub type_hints: Vec<TypeHint>,
}

/// The working directory must be the one that the result's paths start from. The configuration is read as it is now.
/// No program to run comes from the result, or from a file that it names: those are the toolchain's.
pub fn original(result: &RunResult, toolchain: &Toolchain) -> Result<Original, Failure> {
    let unknown =
        || Failure::Setup("the result lacks the command that made it; run that command again".to_owned());
    let words = ["pathcomb"].into_iter().chain(result.arguments.iter().map(String::as_str));
    let given = Arguments::command().try_get_matches_from(words).map_err(|_| unknown())?;
    let (task, mut search) = match Arguments::from_arg_matches(&given).map_err(|_| unknown())?.command {
        Command::Cover { search, .. } => (Task::Cover, search),
        Command::Check { search, .. } => (Task::Check, search),
        Command::Diff { search, .. } => (Task::Diff, search),
        _ => return Err(unknown()),
    };
    if toolchain.config.config.is_some() || toolchain.config.no_config {
        search.build.toolchain.config = toolchain.config.clone();
    }
    let config = Config::for_search(task, &mut search, given.subcommand().map_or(&given, |(_, own)| own))?;
    let mut build = search.build;
    let classpath = toolchain.classpath.clone().or(build.toolchain.classpath);
    build.toolchain = Toolchain { classpath, ..toolchain.clone() };
    build
        .configured_flags
        .iter_mut()
        .map(|(_, flags)| flags)
        .chain([&mut build.passed])
        .for_each(keep_harmless);
    Ok(Original { targets: search.targets, build, type_hints: config.type_hints() })
}

fn keep_harmless(flags: &mut Vec<OsString>) {
    let (mut is_kept, mut is_forwarded) = (true, false);
    flags.retain(|flag| {
        let flag = flag.to_string_lossy();
        let starts = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
        // A value shares the fate of its flag.
        if std::mem::replace(&mut is_forwarded, flag.starts_with("-X") || flag == "-mllvm") {
            is_kept = false;
        } else if flag.starts_with(['-', '@']) {
            // A feature's value may name a file to write, and any word with `@` a file of more flags.
            let is_feature = flag.starts_with("-f") || flag.starts_with("-m") || flag.starts_with("-W");
            is_kept = starts(&HARMLESS)
                && !starts(&HARMFUL)
                && !flag.get(2..).is_some_and(|value| value.starts_with('@'))
                && (!is_feature || pathcomb_c::is_harmless(&flag));
        } else {
            is_kept |= flag.ends_with(".c");
        }
        if !is_kept {
            remark(&format!(
                "`{flag}` is not given to the compiler, as a replay takes only flags that run no program"
            ));
        }
        is_kept
    });
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::arguments::CheckName;

    fn words(line: &str) -> impl Iterator<Item = OsString> {
        line.split(' ').map(OsString::from)
    }

    #[test]
    fn cores_and_reports_are_not_recorded() {
        let kept = recorded(words("check --jobs 2 a.c --json=r.json --runs 5 --html r.html -- --json x"));
        assert_eq!(kept.join(" "), "check a.c --runs 5 -- --json x");
    }

    #[test]
    fn a_result_gives_options_but_no_program() {
        let line = "check a.c --no-config --checks unsigned --python p --clang c --java j --solver s --no-sandbox \
                    --classpath a.jar -- -DX -I inc -Xclang -load -Xclang p.so -fplugin=p.so -ftime-trace=t -D@more @more -processor P b.c";
        let result = RunResult { arguments: recorded(words(line)), ..RunResult::default() };
        let Command::Doctor { toolchain, .. } =
            Arguments::parse_from(words("pathcomb doctor --clang mine")).command
        else {
            unreachable!()
        };
        let Original { targets, build, type_hints } = original(&result, &toolchain).unwrap();
        assert!(targets == ["a.c"] && type_hints.is_empty() && build.checks == [CheckName::Unsigned]);
        assert_eq!(build.passed, ["-DX", "-I", "inc", "b.c"]);
        let Toolchain { python, clang, java, classpath, no_sandbox, .. } = build.toolchain;
        assert_eq!((python, clang, java, no_sandbox), (None, Some("mine".into()), None, false));
        assert_eq!(classpath, Some("a.jar".into()));
        assert!(original(&RunResult::default(), &toolchain).is_err());
    }
}
