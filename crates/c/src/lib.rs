//! The C front end.

mod compare;
mod discover;
pub mod execute;
pub mod foreign;
mod front_end;
mod hints;
pub mod plan;
mod probes;
pub mod project;
mod replay;
mod rules;
mod settings;
mod source;
mod testfile;

pub use front_end::CFrontEnd;
pub use hints::TypeHint;
pub use pathcomb_c_code::{Checks, Clang};
pub use probes::has_sanitizer;
pub use project::Project;
pub use replay::{is_harmless, replay};
pub use settings::Settings;
