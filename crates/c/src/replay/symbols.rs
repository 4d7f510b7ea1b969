//! From addresses in a program to lines.
//!
//! A sanitizer that does this itself starts a symbolizer for every run, and reads the debug information of libc.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pathcomb_c_code::Clang;
use pathcomb_sandbox::run_supervised;

const TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
}

impl Place {
    /// The file gets one spelling, if it exists.
    pub fn new(file: impl AsRef<Path>, line: u32) -> Place {
        Place { file: file.as_ref().canonicalize().unwrap_or_else(|_| file.as_ref().to_owned()), line }
    }
}

/// The places of those addresses that have one. It is empty on a machine without a tool for this.
pub fn places(clang: &Clang, program: &Path, addresses: &[u64]) -> HashMap<u64, Place> {
    let beside_clang = clang.path().canonicalize().unwrap_or_default().with_file_name("llvm-addr2line");
    let ask = |tool: PathBuf| {
        let mut command = Command::new(tool);
        command.arg("-e").arg(program).args(addresses.iter().map(|address| format!("{address:#x}")));
        let output = run_supervised(command, TIME_LIMIT, 1 << 22).ok()?;
        let text = output.stdout.text();
        let found =
            addresses.iter().zip(text.lines()).filter_map(|(&address, line)| Some((address, parse(line)?)));
        Some(found.collect::<HashMap<_, _>>()).filter(|found| !found.is_empty())
    };
    let tools = ["addr2line".into(), beside_clang, "llvm-addr2line".into()];
    tools.into_iter().filter(|_| !addresses.is_empty()).find_map(ask).unwrap_or_default()
}

fn parse(text: &str) -> Option<Place> {
    let (file, rest) = text.rsplit_once(':')?;
    let line = rest.split(' ').next()?.parse().ok().filter(|&line| line > 0)?;
    Some(Place::new(file, line))
}
