//! What the user's clang can link, asked with an empty program.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use pathcomb_c_code::Clang;
use pathcomb_sandbox::{Scratch, run_supervised};

/// Whether it has the runtime for `-fsanitize=NAME`.
pub fn has_sanitizer(clang: &Clang, name: &str) -> bool {
    link(clang, &[format!("-fsanitize={name}").into()]).is_ok()
}

/// With a library that is missing or damaged, no finding could be confirmed.
pub fn check_link_flags(clang: &Clang, flags: &[OsString]) -> Result<(), String> {
    if flags.is_empty() {
        return Ok(());
    }
    // An object may need what the code under test defines.
    let flags = [flags, &["-Wl,--unresolved-symbols=ignore-all".into()]].concat();
    link(clang, &flags).map_err(|message| format!("cannot link with the flags after `--`:\n{message}"))
}

fn link(clang: &Clang, flags: &[OsString]) -> Result<(), String> {
    const EMPTY: &str = "__attribute__((weak)) int main(void) { return 0; }\n";
    let scratch = Scratch::new().map_err(|error| error.to_string())?;
    std::fs::write(scratch.path().join("empty.c"), EMPTY).map_err(|error| error.to_string())?;
    let mut command = Command::new(clang.path());
    command.current_dir(scratch.path()).arg("empty.c").args(flags);
    let output =
        run_supervised(command, Duration::from_secs(60), 1 << 12).map_err(|error| error.to_string())?;
    output.status.success().then_some(()).ok_or_else(|| output.stderr.text().trim_end().to_owned())
}
