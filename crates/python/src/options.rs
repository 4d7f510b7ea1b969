//! What a command asks of a module beyond the usual.

use std::sync::Arc;

use pathcomb_rules::{Rules, Watched};
use serde::Serialize;

/// The default asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether two versions are compared, so that routines need digests.
    pub compares: bool,
    pub writes_tests: bool,
    pub rules: Arc<Rules>,
    pub type_hints: Vec<TypeHint>,
}

/// A type that takes the place of a parameter's annotation.
#[derive(Clone, Debug, Serialize)]
pub struct TypeHint {
    /// `function`, `Class.method`, either of them after its module or package, or `*` for all.
    pub function: String,
    pub parameter: String,
    pub ty: String,
}

impl Options {
    /// As `_pathcomb.worker` reads them.
    pub(crate) fn for_python(&self) -> serde_json::Value {
        serde_json::json!({"compares": self.compares, "watched": watched(&self.rules), "hints": self.type_hints})
    }
}

pub(crate) fn watched(rules: &Rules) -> Vec<&Watched> {
    rules.all().iter().map(|rule| &rule.watched).collect()
}
