//! What the user has chosen for all the C files of a command.

use std::ffi::OsString;
use std::sync::Arc;

use pathcomb_c_code::{Checks, Clang};
use pathcomb_rules::Rules;
use pathcomb_sandbox::Sandbox;

use crate::TypeHint;

#[derive(Clone, Debug)]
pub struct Settings {
    pub clang: Clang,
    pub sandbox: Sandbox,
    pub checks: Checks,
    /// Those after `--`, with absolute paths. The units of a [`Project`](crate::Project) have them already.
    pub compile_flags: Vec<OsString>,
    /// Libraries, objects and options for the linker, with absolute paths.
    pub link_flags: Vec<OsString>,
    /// The functions whose result is an input, whether or not they have a body.
    pub input_functions: Vec<String>,
    /// Whether `malloc` and its kin may return null.
    pub allocations_fail: bool,
    /// Whether cases are to become tests, which must not change real files.
    pub writes_tests: bool,
    pub rules: Arc<Rules>,
    /// Whether two versions are compared.
    pub compares: bool,
    pub type_hints: Vec<TypeHint>,
}

impl Settings {
    /// The defaults.
    pub fn new(clang: Clang, sandbox: Sandbox) -> Settings {
        Settings {
            clang,
            sandbox,
            checks: Checks::default(),
            compile_flags: Vec::new(),
            link_flags: Vec::new(),
            input_functions: Vec::new(),
            allocations_fail: true,
            writes_tests: false,
            rules: Arc::default(),
            compares: false,
            type_hints: Vec::new(),
        }
    }
}
