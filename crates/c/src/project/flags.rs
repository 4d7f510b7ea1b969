//! Compiler command lines: response files, paths, and what is meant for the linker.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pathcomb_c_code::{Clang, LENIENT_FLAGS};
use pathcomb_sandbox::run_supervised;

use super::folder::has_extension;

/// Each takes a path, joined to it or as the next word.
const PATH_FLAGS: [&str; 8] =
    ["-I", "-L", "-iquote", "-isystem", "-idirafter", "-isysroot", "-include", "-imacros"];
const LINK_FLAGS_WITH_VALUE: [&str; 4] = ["-l", "-L", "-Xlinker", "-z"];
/// The word after each is no file, whatever it ends in.
const OTHER_FLAGS_WITH_VALUE: [&str; 9] =
    ["-D", "-U", "-o", "-MF", "-MT", "-MQ", "-Xclang", "-Xpreprocessor", "-mllvm"];
/// Response files that nest deeper than this name each other.
const MAX_NESTING: usize = 16;

/// The words after `--`, sorted by their use. Paths in flags are absolute.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Passed {
    pub compile_flags: Vec<OsString>,
    pub link_flags: Vec<OsString>,
    /// To link with, but not to explore.
    pub sources: Vec<PathBuf>,
}

impl Passed {
    pub fn sort(words: &[OsString], directory: &Path) -> Result<Passed, String> {
        let mut passed = Passed::default();
        let mut words = anchored(expanded(words.to_vec(), directory)?, directory).into_iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let is_for_linker = LINK_FLAGS_WITH_VALUE.contains(&&*text);
            if is_for_linker || PATH_FLAGS.contains(&&*text) || OTHER_FLAGS_WITH_VALUE.contains(&&*text) {
                let value = words.next().ok_or_else(|| format!("`{text}` after `--` lacks its value"))?;
                let flags = if is_for_linker { &mut passed.link_flags } else { &mut passed.compile_flags };
                flags.extend([word, value]);
            } else if text.starts_with("-l") || text.starts_with("-Wl,") {
                passed.link_flags.push(word);
            } else if text.starts_with('-') {
                passed.compile_flags.push(word);
            } else {
                passed.add_file(Path::new(&word), directory)?;
            }
        }
        passed.find_libraries_at_run_time();
        Ok(passed)
    }

    fn add_file(&mut self, file: &Path, directory: &Path) -> Result<(), String> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if !directory.join(file).is_file() {
            return Err(format!("{}, after `--`, is neither a flag nor a file", file.display()));
        } else if has_extension(file, &["c"]) {
            self.sources.push(file.to_owned());
        } else if has_extension(file, &["a", "o", "so"]) || name.contains(".so.") {
            self.link_flags.push(directory.join(file).into());
        } else {
            return Err(format!("{}, after `--`, is no C source, object or library", file.display()));
        }
        Ok(())
    }

    /// What we build runs in a scratch folder, from where the loader would not find the user's shared libraries.
    fn find_libraries_at_run_time(&mut self) {
        let mut folders: Vec<OsString> = Vec::new();
        for (index, flag) in self.link_flags.iter().enumerate() {
            let text = flag.to_string_lossy();
            if index > 0 && self.link_flags[index - 1] == "-L" {
                folders.push(flag.clone());
            } else if text.starts_with('/') && (text.ends_with(".so") || text.contains(".so.")) {
                folders.extend(Path::new(flag).parent().map(OsString::from));
            }
        }
        folders.dedup();
        for folder in folders {
            self.link_flags.extend(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder]);
        }
    }
}

/// The words, with those of each `@FILE` in its place.
pub fn expanded(mut words: Vec<OsString>, directory: &Path) -> Result<Vec<OsString>, String> {
    for _ in 0..MAX_NESTING {
        if !words.iter().any(|word| word.as_bytes().starts_with(b"@")) {
            return Ok(words);
        }
        for word in std::mem::take(&mut words) {
            let Some(name) = word.as_bytes().strip_prefix(b"@") else {
                words.push(word);
                continue;
            };
            let path = directory.join(OsStr::from_bytes(name));
            let fail = |cause: &str| format!("cannot read the response file {}: {cause}", path.display());
            let mut text = std::fs::read(&path).map_err(|error| fail(&error.to_string()))?;
            text.retain(|&byte| byte != b'\r');
            let inner = shlex::bytes::split(&text).ok_or_else(|| fail("a quote is not closed"))?;
            if inner.iter().any(|inner| inner == word.as_bytes()) {
                return Err(fail("it names itself"));
            }
            words.extend(inner.into_iter().map(OsString::from_vec));
        }
    }
    Err("response files name each other in a circle".to_owned())
}

/// The words, with each path of a flag absolute and a word of its own, so that they mean the same from anywhere.
pub fn anchored(words: Vec<OsString>, directory: &Path) -> Vec<OsString> {
    let mut result: Vec<OsString> = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if OTHER_FLAGS_WITH_VALUE.iter().any(|flag| word == *flag) {
            result.push(word);
            result.extend(words.next());
            continue;
        }
        let split = |flag: &'static str| Some((flag, word.as_bytes().strip_prefix(flag.as_bytes())?));
        // `-include-pch` and its like only start as one of them does.
        let found = PATH_FLAGS.into_iter().find_map(split).filter(|(_, rest)| !rest.starts_with(b"-"));
        let Some((flag, joined)) = found else {
            result.push(word);
            continue;
        };
        result.push(flag.into());
        let path = if joined.is_empty() { words.next() } else { Some(OsStr::from_bytes(joined).to_owned()) };
        result.extend(path.map(|path| {
            let full: PathBuf = directory.join(&path).components().collect();
            // A forced header that is not there is looked up like any other.
            if matches!(flag, "-include" | "-imacros") && !full.exists() { path } else { full.into() }
        }));
    }
    result
}

/// Leaves out the flags that clang rejects, which a project that is built with gcc has.
pub struct Sieve<'a> {
    clang: &'a Clang,
    verdicts: HashMap<Vec<OsString>, bool>,
    /// Each once.
    pub rejected: Vec<OsString>,
}

impl<'a> Sieve<'a> {
    pub fn new(clang: &'a Clang) -> Sieve<'a> {
        Sieve { clang, verdicts: HashMap::new(), rejected: Vec::new() }
    }

    pub fn sift(&mut self, flags: Vec<OsString>) -> Vec<OsString> {
        let is_doubtful = |index: usize| {
            let flag = flags[index].to_string_lossy();
            let is_value = index > 0 && OTHER_FLAGS_WITH_VALUE.iter().any(|known| flags[index - 1] == *known);
            let starts = ["-f", "-m", "-std=", "-specs=", "--specs=", "--target="];
            !is_value && flag != "-mllvm" && starts.iter().any(|start| flag.starts_with(start))
        };
        let mut doubtful: Vec<usize> = (0..flags.len()).filter(|&index| is_doubtful(index)).collect();
        if self.accepts(doubtful.iter().map(|&index| flags[index].clone()).collect()) {
            return flags;
        }
        // The target decides which of the others exist.
        doubtful.sort_by_key(|&index| !flags[index].as_bytes().starts_with(b"--target="));
        let mut result: Vec<Option<OsString>> = flags.iter().cloned().map(Some).collect();
        let mut accepted = Vec::new();
        for index in doubtful {
            let flag = &flags[index];
            let mut spellings = [Some(flag.clone()), older_spelling(flag)].into_iter().flatten();
            result[index] = spellings
                .find(|flag| self.accepts(accepted.iter().chain([flag]).cloned().collect::<Vec<_>>()));
            accepted.extend(result[index].clone());
            if result[index].is_none() && !self.rejected.contains(flag) {
                self.rejected.push(flag.clone());
            }
        }
        result.into_iter().flatten().collect()
    }

    fn accepts(&mut self, flags: Vec<OsString>) -> bool {
        let clang = self.clang;
        flags.is_empty()
            || *self.verdicts.entry(flags).or_insert_with_key(|flags| {
                let mut command = Command::new(clang.path());
                command.args(flags).args(LENIENT_FLAGS).args(["-fsyntax-only", "-x", "c", "/dev/null"]);
                // If clang cannot be run, compiling will say so.
                run_supervised(command, Duration::from_secs(60), 0).map_or(true, |run| run.status.success())
            })
    }
}

/// Before clang 18, C23 was C2x.
fn older_spelling(flag: &OsStr) -> Option<OsString> {
    Some(format!("-std={}2x", flag.to_str()?.strip_prefix("-std=")?.strip_suffix("23")?).into())
}
