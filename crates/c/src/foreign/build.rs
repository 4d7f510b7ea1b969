//! Builds the helper program, with whichever of the functions the libraries define.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pathcomb_c_code::{Clang, LENIENT_FLAGS};
use pathcomb_sandbox::{Scratch, run_supervised};

use super::helper::{CHANNEL, MAX_ARGUMENTS, MAX_BUFFER, MAX_TEXT};

const SOURCE: &str = include_str!("helper.c");
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// A linker may name only some of the undefined symbols at a time.
const MAX_ATTEMPTS: usize = 16;

pub struct Program {
    folder: Scratch,
    /// Those that it can call, in the order of their numbers.
    pub functions: Vec<String>,
}

impl Program {
    pub fn build(clang: &Clang, link_flags: &[OsString], names: &[String]) -> Result<Program, String> {
        let folder = Scratch::new().map_err(|error| error.to_string())?;
        let mut program =
            Program { folder, functions: names.iter().filter(|it| is_symbol(it)).cloned().collect() };
        let mut missing = BTreeSet::new();
        let mut message = String::new();
        for _ in 0..MAX_ATTEMPTS {
            let Some(errors) = program.link(clang, link_flags, &missing)? else { return Ok(program) };
            let count = missing.len();
            missing.extend(undefined(&errors).map(str::to_owned));
            program.functions.retain(|name| !missing.contains(name));
            message = errors;
            if missing.len() == count {
                break;
            }
        }
        Err(message.lines().next().unwrap_or("the linker failed").to_owned())
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("helper")
    }

    /// Gives the errors, if it fails.
    fn link(
        &self,
        clang: &Clang,
        flags: &[OsString],
        missing: &BTreeSet<String>,
    ) -> Result<Option<String>, String> {
        let write = |name: &str, text: &str| std::fs::write(self.folder.path().join(name), text);
        (write("helper.c", SOURCE).and_then(|()| write("table.s", &table(&self.functions, missing))))
            .map_err(|error| error.to_string())?;
        let limits = [("MAX_ARGUMENTS", MAX_ARGUMENTS), ("MAX_BUFFER", MAX_BUFFER), ("MAX_TEXT", MAX_TEXT)];
        let mut command = Command::new(clang.path());
        command.current_dir(self.folder.path()).env("LC_ALL", "C").args(LENIENT_FLAGS);
        command
            .args(limits.map(|(name, value)| format!("-D{name}={value}")))
            .arg(format!("-DCHANNEL={CHANNEL}"));
        // At a low address, the program's strings could be mistaken for numbers.
        command.args(["-fPIE", "-pie", "helper.c", "table.s", "-o"]).arg(Path::new("helper"));
        command.args(flags).arg("-lm");
        let output = run_supervised(command, TIME_LIMIT, 1 << 22).map_err(|error| error.to_string())?;
        Ok((!output.status.success()).then(|| output.stderr.text().into_owned()))
    }
}

/// The addresses of the functions. What the libraries need and do not define, such as the functions of the code
/// under test, lies in a page that the helper locks.
fn table(functions: &[String], missing: &BTreeSet<String>) -> String {
    let mut text = ".data\n.balign 8\n.globl pathcomb_functions\npathcomb_functions:\n".to_owned();
    for name in functions {
        let _ = writeln!(text, ".quad \"{name}\"");
    }
    text += ".bss\n.balign 16\n.globl pathcomb_missing\npathcomb_missing:\n.zero 65536\n";
    for name in missing {
        let _ = writeln!(text, ".globl \"{name}\"\n\"{name}\":");
    }
    text + ".zero 131072\n.section .note.GNU-stack,\"\",%progbits\n"
}

/// The symbols that GNU ld, gold, lld or mold could not find.
fn undefined(errors: &str) -> impl Iterator<Item = &str> {
    let rests = errors.lines().filter_map(|line| {
        ["undefined reference to ", "undefined symbol: ", "undefined reference: "]
            .into_iter()
            .find_map(|lead| line.split_once(lead))
    });
    rests
        .filter_map(|(_, rest)| rest.split(['`', '\'', ' ']).find(|word| !word.is_empty()))
        .filter(|it| is_symbol(it))
}

/// The compiler's intrinsics have dots.
fn is_symbol(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|unit| unit.is_alphanumeric() || matches!(unit, '_' | '$'))
}
