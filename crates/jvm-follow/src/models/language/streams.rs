//! Inputs that a program asks for itself, through `pathcomb.Symbolic` or SV-COMP's `Verifier`.

use pathcomb_jvm_class::{JavaType, Signature};
use pathcomb_model::Path;
use rustc_hash::FxHashMap;

use crate::{Call, Machine, Shadow, Value};

struct Stream {
    path: Path,
    items: Vec<Value>,
    read: usize,
}

/// One stream for each type of value.
#[derive(Default)]
pub(crate) struct Streams(FxHashMap<JavaType, Stream>);

impl Streams {
    pub fn supply(&mut self, ty: &JavaType, path: Path, items: Vec<Value>) {
        self.0.insert(ty.clone(), Stream { path, items, read: 0 });
    }

    pub fn apply(&mut self, machine: &mut Machine, call: &Call) -> Option<Shadow> {
        let ("pathcomb/Symbolic" | "org/sosy_lab/sv_benchmarks/Verifier", name, descriptor) = call.key()
        else {
            return None;
        };
        if name == "assume" {
            machine.decide(call.arguments.first()?);
            return Some(Shadow::None);
        }
        let ty = Signature::parse(descriptor).ok()?.result?;
        let Some(stream) = self.0.get_mut(&ty) else {
            machine.lose(&call.method.label());
            return Some(Shadow::None);
        };
        let (item, path) = (stream.items.get(stream.read), stream.path.item(stream.read));
        stream.read += 1;
        machine.touch(path);
        Some(match (item, ty) {
            (Some(item), _) => item.shadow.clone(),
            (None, JavaType::Primitive(primitive)) => machine.input_number(path, primitive),
            (None, _) => machine.input_text(path, &[]),
        })
    }
}
