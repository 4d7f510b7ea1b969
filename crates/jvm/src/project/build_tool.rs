//! Lets a project's own tool compile it and find its class path, and remembers the answer.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::hash::{BuildHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use pathcomb_model::FrontEndError;
use pathcomb_sandbox::run_supervised;
use rustc_hash::FxBuildHasher;

use super::{folder, gradle, maven, setup_error};
use crate::Jdk;
use crate::environment::{allow_wide_names, cache_folder};

/// A first build may have much to download.
const BUILD_TIME: Duration = Duration::from_secs(1_800);
const MAX_MESSAGE_LINES: usize = 25;
const BUILD_FILES: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub fn is_build_file(file: &Path) -> bool {
    file.file_name().is_some_and(|name| BUILD_FILES.iter().any(|known| name == *known))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    Maven,
    Gradle,
}

/// A build of one or more modules. Its paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Build {
    pub tool: Tool,
    pub root: PathBuf,
}

/// For each module's folder, its own classes and then what they need.
pub type ClassPaths = BTreeMap<PathBuf, Vec<PathBuf>>;

impl Build {
    /// The build, and the module in whose folder `src` the file is.
    pub fn of(file: &Path) -> Option<(Build, PathBuf)> {
        let file = file.canonicalize().ok()?;
        file.ancestors().filter(|it| it.ends_with("src")).filter_map(Path::parent).find_map(|module| {
            let maven = maven::root_of(module).map(|root| Build { tool: Tool::Maven, root });
            let build =
                maven.or_else(|| gradle::root_of(module).map(|root| Build { tool: Tool::Gradle, root }));
            Some((build?, module.to_owned()))
        })
    }

    /// The tool runs only if a build file or a source has changed, or what it made is gone.
    pub fn class_paths(
        &self,
        jdk: &Jdk,
        modules: &[PathBuf],
        announce: &dyn Fn(&str),
    ) -> Result<ClassPaths, FrontEndError> {
        let stamp = self.stamp(jdk);
        let remembered = modules.iter().map(|module| Some((module.clone(), recall(module, stamp)?)));
        if let Some(all) = remembered.collect() {
            return Ok(all);
        }
        let mut found = match self.tool {
            Tool::Maven => maven::class_paths(self, jdk, modules, announce),
            Tool::Gradle => gradle::class_paths(self, jdk, modules, announce),
        }?;
        for module in modules {
            let entries = found.entry(module.clone()).or_default();
            let mut seen = std::collections::BTreeSet::new();
            entries.retain(|it| {
                (it.is_dir() || it.is_file() && folder::has_extension(it, "jar")) && seen.insert(it.clone())
            });
            remember(module, stamp, entries);
        }
        Ok(found)
    }

    /// Runs the project's wrapper, or else the installed tool, and gives what it prints.
    pub(super) fn run(
        &self,
        jdk: &Jdk,
        arguments: &[&OsStr],
        announce: &dyn Fn(&str),
    ) -> Result<String, FrontEndError> {
        let program = if self.tool == Tool::Maven { "mvn" } else { "gradle" };
        let wrapper = self.root.join(format!("{program}w"));
        let (mut command, name) = (
            Command::new(program),
            if wrapper.is_file() { format!("./{program}w") } else { program.to_owned() },
        );
        if wrapper.is_file() {
            // Archives and some checkouts lose the right to execute it.
            let is_executable =
                wrapper.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o100 != 0);
            command = Command::new(if is_executable { wrapper.as_os_str() } else { "sh".as_ref() });
            command.args((!is_executable).then_some(&wrapper));
        }
        command.args(arguments).current_dir(&self.root).env("JAVA_HOME", &jdk.home);
        if !self.root.as_os_str().is_ascii() {
            allow_wide_names(&mut command);
        }
        let root = self.root.display();
        announce(&format!(
            "running {name} in {root}, outside the sandbox, to compile and find the class path; --classpath avoids that"
        ));
        let output = run_supervised(command, BUILD_TIME, 1 << 22).map_err(|cause| {
            setup_error(format!("{cause}; install {:?}, or give the class path with --classpath", self.tool))
        })?;
        let text = [output.stdout.text(), output.stderr.text()].join("\n");
        if output.status.success() {
            return Ok(text);
        }
        let lines: Vec<_> =
            text.lines().filter(|line| !line.trim().is_empty()).take(MAX_MESSAGE_LINES).collect();
        let ending = if output.timed_out { "did not finish" } else { "failed" };
        Err(setup_error(format!("{name} {ending} in {root}:\n{}", lines.join("\n"))))
    }

    /// Changes whenever the tool might give other classes. Tests do not count, as we write them.
    fn stamp(&self, jdk: &Jdk) -> u64 {
        let is_input = |file: &Path| {
            let is_setting = ["gradle", "kts", "properties", "toml", "config"]
                .iter()
                .any(|it| folder::has_extension(file, it));
            let is_source = file.strip_prefix(&self.root).is_ok_and(|it| it.iter().any(|part| part == "src"));
            (is_build_file(file) || is_setting || is_source) && !folder::is_in_test_folder(file)
        };
        let mut hasher = FxBuildHasher.build_hasher();
        (self, jdk).hash(&mut hasher);
        for folder in [self.root.clone(), self.root.join(".mvn"), self.root.join("buildSrc")] {
            for file in folder::files(&folder, &is_input) {
                let state = file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
                (file, state).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

fn memory_of(module: &Path) -> Option<PathBuf> {
    Some(cache_folder()?.join(format!("class-path-{:016x}", FxBuildHasher.hash_one(module))))
}

/// Another build, as an editor's or one of another branch, may have replaced the classes since.
fn seal(stamp: u64, entries: &[PathBuf]) -> String {
    let files =
        entries.iter().flat_map(|it| if it.is_dir() { folder::class_files(it) } else { vec![it.clone()] });
    let states: Vec<_> =
        files.map(|file| file.metadata().ok().map(|it| (it.len(), it.modified().ok()))).collect();
    format!("{:016x}\n", FxBuildHasher.hash_one((stamp, entries, states)))
}

fn recall(module: &Path, stamp: u64) -> Option<Vec<PathBuf>> {
    let bytes = fs::read(memory_of(module)?).ok()?;
    let (sealed, joined) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
    let entries: Vec<_> = env::split_paths(OsStr::from_bytes(joined)).collect();
    (sealed == seal(stamp, &entries).as_bytes()).then_some(entries)
}

/// Without a cache the tool just runs each time.
fn remember(module: &Path, stamp: u64, entries: &[PathBuf]) {
    if let (Some(file), Ok(joined)) = (memory_of(module), env::join_paths(entries)) {
        _ = fs::write(file, [seal(stamp, entries).as_bytes(), joined.as_bytes()].concat());
    }
}
