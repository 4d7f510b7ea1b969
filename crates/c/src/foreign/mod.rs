//! Runs the functions of the user's libraries natively, in the sandbox, on concrete values.

mod build;
mod helper;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ffi::OsString;

use pathcomb_c_machine::{Foreign, ForeignCall, ForeignResult, is_modelled};

use crate::{Project, Settings};
use build::Program;
use helper::{Answer, Helper, Trouble};

/// A function that has hung this often is not called again.
const MAX_HANGS: u32 = 2;
/// Beyond this, answers are no longer kept, and only a function without state repeats them.
const MAX_KEPT_BYTES: usize = 256 << 20;
/// What an entry of the table takes by itself.
const ENTRY_BYTES: usize = 160;

/// The libraries that the link flags name. Nothing is built or started before the first call.
pub struct Libraries {
    settings: Settings,
    link_flags: Vec<OsString>,
    /// The functions that have neither a body nor a model.
    names: Vec<String>,
    helper: Option<Helper>,
    program: Option<Result<Program, String>>,
    /// By request. A library may have state, but a run must go the same way each time.
    answers: HashMap<Vec<u8>, Result<Answer, String>>,
    kept_bytes: usize,
    hangs: HashMap<usize, u32>,
}

impl Libraries {
    /// None without link flags.
    pub fn of(settings: &Settings, project: &Project) -> Option<Box<dyn Foreign>> {
        let bodiless = project.code.functions.iter().filter(|it| it.body.is_none() && !is_modelled(&it.name));
        let names = bodiless.map(|function| function.name.clone()).collect();
        let libraries = Libraries::new(settings.clone(), project.link_flags.clone(), names);
        (!project.link_flags.is_empty()).then(|| Box::new(libraries) as _)
    }

    fn new(settings: Settings, link_flags: Vec<OsString>, names: Vec<String>) -> Libraries {
        let (answers, hangs) = Default::default();
        Libraries { settings, link_flags, names, helper: None, program: None, answers, kept_bytes: 0, hangs }
    }

    fn program(&mut self) -> Result<&Program, String> {
        let build = || Program::build(&self.settings.clang, &self.link_flags, &self.names);
        let program = self.program.get_or_insert_with(build).as_ref();
        program.map_err(|cause| format!("cannot run natively, as the libraries are unusable: {cause}"))
    }

    fn start(&mut self) -> Result<Helper, String> {
        let path = self.program()?.path();
        Helper::start(&self.settings.sandbox, &path).map_err(|cause| {
            self.program = Some(Err(cause));
            self.program().err().unwrap_or_default()
        })
    }

    fn run(&mut self, function: usize, request: &[u8], call: &ForeignCall<'_>) -> Result<Answer, String> {
        const HUNG: &str = "took too long when it ran natively";
        if self.hangs.get(&function).is_some_and(|&hangs| hangs >= MAX_HANGS) {
            return Err(HUNG.to_owned());
        }
        let mut helper = self.helper.take().map_or_else(|| self.start(), Ok)?;
        let answer = match helper.call(request, call) {
            Ok(answer) => Ok(answer),
            Err(Trouble::Unfit(why)) => Err(why.to_owned()),
            Err(Trouble::Lost(why)) => return Err(why),
            Err(Trouble::Hung) => {
                *self.hangs.entry(function).or_default() += 1;
                return Err(HUNG.to_owned());
            }
        };
        self.helper = Some(helper);
        answer
    }

    fn keep(&mut self, request: Vec<u8>, answer: &Result<Answer, String>) {
        let size = answer.as_ref().map_or(0, |(result, changes)| {
            let text = if let ForeignResult::Text(text) = result { text.len() } else { 0 };
            text + changes.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
        });
        self.kept_bytes = self.kept_bytes.saturating_add(ENTRY_BYTES + request.len() + size);
        if self.kept_bytes <= MAX_KEPT_BYTES {
            self.answers.insert(request, answer.clone());
        }
    }
}

impl Foreign for Libraries {
    fn call(&mut self, call: &mut ForeignCall<'_>) -> Result<ForeignResult, String> {
        let function = self.program()?.functions.iter().position(|name| name == call.name);
        let function = function.ok_or("has no body and no model, and no linked library defines it")?;
        let request = helper::request(function, call)?;
        let answer = self.answers.get(&request).cloned().unwrap_or_else(|| {
            let answer = self.run(function, &request, call);
            self.keep(request, &answer);
            answer
        });
        let (result, changes) = answer?;
        for (index, bytes) in changes {
            call.buffers[index] = bytes;
        }
        Ok(result)
    }
}
