//! What the last call of a case has left behind.

use pathcomb_c_code::{Address, CType};
use pathcomb_c_machine::{Bits, Val};
use pathcomb_model::{Ending, Seen};
use pathcomb_term::Term;

use super::walk::{Form, Root, Sample, Walk, word};
use crate::discover::kinds::Kinds;
use crate::execute::Stage;
use crate::plan::{Contents, Datum, Step};

pub const OUTPUT: &str = "output";
pub const STATUS: &str = "exit status";

impl Stage<'_> {
    /// None if the run has neither returned nor asked to exit.
    pub fn ending(&mut self, has_returned: bool) -> Option<Ending> {
        let mut ending = match self.machine.exit_status() {
            Some(status) => self.exit(status),
            None if !has_returned => return None,
            None if self.plan.is_program => self.exit(self.results.last().copied().unwrap_or(Val::ZERO)),
            None => self.remains(false)?.0,
        };
        ending.state.push((OUTPUT.to_owned(), self.output(0)));
        Some(ending)
    }

    fn output(&mut self, stream: u64) -> Seen {
        self.machine.see_output(stream).map_or_else(|| Seen::Opaque("long output".to_owned()), Seen::Text)
    }

    fn exit(&mut self, status: Val) -> Ending {
        let status = self.machine.see_integer(status, Bits { width: 8, ..Bits::ADDRESS });
        Ending { result: Seen::Null, state: Vec::from_iter(status.map(|status| (STATUS.to_owned(), status))) }
    }

    /// The result, the arguments and the globals after a call that has returned, and if wanted their leaves.
    pub(super) fn remains(&mut self, wants_samples: bool) -> Option<(Ending, Vec<Sample>)> {
        let (code, script, result) = (self.code, self.script, *self.results.last()?);
        let call = script.calls.last()?;
        let signature = code.function(call.function).signature.as_ref()?;
        let pointers: Vec<Option<Val>> = (signature.parameters.iter().zip(&call.arguments))
            .map(|(parameter, datum)| code.pointee(parameter.ty).and_then(|_| self.live_pointer(datum)))
            .collect();
        let made = script
            .steps
            .iter()
            .filter_map(|step| if let Step::Make(block) = step { Some(*block) } else { None });
        let streams =
            Vec::from_iter(made.filter(|&it| matches!(script.blocks[it].contents, Contents::Stream(_))));
        let written: Vec<Seen> = (1..=streams.len() as u64).map(|stream| self.output(stream)).collect();
        let place = match code.plain(signature.result) {
            CType::Void => None,
            CType::Record { .. } => Some(result),
            _ => {
                let room = self.machine.temporary(16).ok()?;
                self.machine.store(room, code.size_of(signature.result).clamp(1, 16) as u8, result).ok()?;
                Some(room)
            }
        };
        let address = |value: &Val| Address(self.machine.bits_now(*value));
        let place = place.as_ref().map(address);
        let mut walk = Walk {
            blocks: self.blocks.iter().map(|block| address(block).object()).collect(),
            arguments: pointers.iter().map(|pointer| pointer.as_ref().map(address)).collect(),
            machine: self.machine,
            code,
            plan: self.plan,
            script,
            samples: wants_samples.then(Vec::new),
            root: Root::Result,
            offsets: vec![0],
            enclosing: Vec::new(),
            parts: 0,
            unchanged: Vec::new(),
        };
        let result = place.map_or(word(""), |place| walk.value(place, signature.result, None));
        let mut state = Vec::new();
        for (index, (parameter, datum)) in signature.parameters.iter().zip(&call.arguments).enumerate() {
            let is_open = |&ty: &_| !code.is_const(ty) && !matches!(code.plain(ty), CType::Function { .. });
            let Some(target) = code.pointee(parameter.ty).filter(is_open) else { continue };
            walk.start(Root::Argument(index));
            let stream = streams.iter().position(|&block| *datum == Datum::Address(block));
            let seen = match (pointers[index], stream) {
                _ if matches!(datum, Datum::Zero | Datum::End(_)) => continue,
                (None, _) => word("freed"),
                (_, Some(stream)) => {
                    if matches!(written[stream], Seen::Text(_)) {
                        walk.sample(Form::Stream);
                    }
                    written[stream].clone()
                }
                (Some(pointer), _) => walk.pointer(pointer, target),
            };
            // A parameter may have another name in the other version.
            state.push((format!("argument {}", index + 1), seen));
        }
        state.extend((0..code.globals.len()).filter_map(|index| walk.global(index)));
        Some((Ending { result, state }, walk.samples.unwrap_or_default()))
    }
}

impl Walk<'_> {
    /// None for one that has its first value.
    fn global(&mut self, index: usize) -> Option<(String, Seen)> {
        let (global, id) = (&self.code.globals[index], self.code.global_object(index));
        let ty = global
            .ty
            .filter(|_| global.site.is_some() && !global.is_constant && self.machine.has_changed(id))?;
        if global.is_static {
            // Only other calls can reveal it, but it rules out a proof.
            return Some((format!("static {}", global.name), Seen::Opaque("static variable".to_owned())));
        }
        let earlier = self.samples.as_ref().map_or(0, Vec::len);
        self.start(Root::Global(index));
        let seen = self.value(id.start(), ty, None);
        let is_unchanged: Term = self.machine.arena().all(&self.unchanged);
        if self.machine.branch(is_unchanged) {
            self.samples.iter_mut().for_each(|samples| samples.truncate(earlier));
            return None;
        }
        Some((format!("global {}", global.name), seen))
    }
}
