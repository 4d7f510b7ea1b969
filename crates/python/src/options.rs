//! What a command asks of a module beyond the usual.

/// The default asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether routines need digests.
    pub compares: bool,
}

impl Options {
    /// As `_pathcomb.worker` reads them.
    pub(crate) fn for_python(&self) -> serde_json::Value {
        serde_json::json!({"compares": self.compares})
    }
}
