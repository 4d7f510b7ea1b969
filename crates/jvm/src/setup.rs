//! What the user has chosen for all the Java targets of one command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use pathcomb_model::FrontEndError;
use pathcomb_rules::Rules;

use crate::{Conventions, Environment, Image};

#[derive(Clone, Debug)]
pub struct Setup {
    pub environment: Environment,
    pub image: Arc<Image>,
    pub conventions: Conventions,
    /// If it is given, no build tool is asked.
    pub class_path: Option<Vec<PathBuf>>,
    /// For javac.
    pub compile_flags: Vec<OsString>,
    pub rules: Arc<Rules>,
    /// Whether two versions are compared.
    pub compares: bool,
}

impl Setup {
    pub fn new(environment: Environment) -> Result<Setup, FrontEndError> {
        let image = Arc::new(Image::of(&environment.jdk)?);
        let (conventions, class_path, compile_flags, rules, compares) = Default::default();
        Ok(Setup { environment, image, conventions, class_path, compile_flags, rules, compares })
    }
}
