//! Rewrites classes as the JVM asks for them.

use std::sync::Arc;

use pathcomb_jvm_class::ClassPath;
use pathcomb_jvm_class::probe::{Outline, Prober};
use pathcomb_jvm_script::Writer;
use pathcomb_model::FrontEndError;
use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(super) struct Classes {
    class_path: Arc<ClassPath>,
    prober: Prober,
    /// That of the JVM.
    release: u16,
    /// Each with whether its static state is reset. They are kept for the next JVM, whose probes must have the same numbers.
    rewritten: FxHashMap<String, (Vec<u8>, bool)>,
}

impl Classes {
    pub fn new(class_path: Arc<ClassPath>, prober: Prober, release: u16) -> Classes {
        Classes { class_path, prober, release, rewritten: FxHashMap::default() }
    }

    pub fn prober(&self) -> &Prober {
        &self.prober
    }

    pub fn outline(&self) -> &Outline {
        self.prober.outline()
    }

    /// The first message to a JVM.
    pub fn describe(&self, message: &mut Writer) {
        let paths: Vec<_> = self.class_path.paths().map(|path| path.to_string_lossy()).collect();
        paths.iter().fold(message.count(paths.len()), |message, path| message.name(path));
        let Outline { classes, sites, .. } = self.outline();
        classes
            .iter()
            .fold(message.count(classes.len()), |message, class| message.name(&class.name.replace('/', ".")));
        message.count(sites.len());
    }

    /// The answer to a request for a class. It is empty if there is no such class.
    pub fn serve(&mut self, name: &str) -> Result<Writer, FrontEndError> {
        let mut answer = Writer::default();
        if !self.rewritten.contains_key(name) {
            let loaded =
                self.class_path.load(name).map_err(|error| FrontEndError::Setup(error.to_string()))?;
            let Some(class) = loaded else { return Ok(answer) };
            if class.release() > self.release {
                let (file, needed, own) = (&class.file, class.release(), self.release);
                return Err(FrontEndError::Setup(format!(
                    "{file} needs Java {needed}, but the JDK in use is {own}"
                )));
            }
            let origin = self.class_path.origin(name);
            let home = self.outline().classes.first().and_then(|class| self.class_path.origin(&class.name));
            let is_in_folder = origin.is_some_and(|origin| self.class_path.is_folder(origin));
            let is_project = is_in_folder || origin == home;
            // The rest of a jar mostly has caches for statics, which would only be filled again in each run.
            let is_reset = is_in_folder || self.outline().has_class(name);
            self.rewritten.insert(name.to_owned(), (self.prober.rewrite(&class, is_project), is_reset));
        }
        let (bytes, is_reset) = &self.rewritten[name];
        answer.count(self.prober.site_count() as usize).byte((*is_reset).into()).blob(bytes);
        Ok(answer)
    }
}
