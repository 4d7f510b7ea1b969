//! The probes around the calls that interface rules may watch. The runtime decides by the receiver whether one does.

use std::sync::Arc;

use pathcomb_model::SiteId;
use rustc_hash::FxHashSet;

use super::emit::{Emitter, op};
use crate::{Access, Code, Definition, Dispatch, Instruction, JavaType, Kind, Member, Signature};

/// Which calls get probes in the project's classes.
#[derive(Clone, Debug, Default)]
pub struct Watchlist {
    /// The names of methods. `<init>` stands for all constructors.
    pub calls: FxHashSet<Arc<str>>,
    /// Those whose returns are events.
    pub returns: FxHashSet<Arc<str>>,
}

/// A watched call, or a return from a watched method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The method that it is in.
    pub within: Member,
    pub line: u32,
    /// Only in the file under test.
    pub site: Option<SiteId>,
    /// Whether it is the closing brace of a method, and no statement.
    pub is_implicit: bool,
}

impl Watchlist {
    pub(super) fn has(&self, method: &Definition, code: &Code, index: usize) -> bool {
        match &code.instructions[index] {
            // The call of a bridge stands for the one that it makes.
            _ if method.access.has(Access::BRIDGE) => false,
            Instruction::Invoke(_, callee, _) => {
                self.calls.contains(&callee.name) && (!callee.is_constructor() || follows_new(code, index))
            }
            Instruction::Return(_) => self.returns.contains(&method.member.name),
            _ => false,
        }
    }
}

/// Whether the call of a constructor at an index is no `super(…)` or `this(…)`.
pub(super) fn follows_new(code: &Code, index: usize) -> bool {
    let pending = code.instructions[..index].iter().fold(0_usize, |pending, instruction| match instruction {
        Instruction::New(_) => pending + 1,
        _ => pending.saturating_sub(instruction.callee().is_some_and(Member::is_constructor).into()),
    });
    pending > 0
}

pub(super) struct WatchedCall<'a> {
    pub dispatch: Dispatch,
    pub callee: &'a Member,
    pub signature: &'a Signature,
    /// The first local variable that the method does not use.
    pub free: usize,
}

impl WatchedCall<'_> {
    fn has_receiver(&self) -> bool {
        self.dispatch != Dispatch::Static && !self.callee.is_constructor()
    }

    /// How many local variables its probes use. The last holds what the first probe gives to the second.
    pub fn locals(&self) -> usize {
        2 + self.signature.parameters.iter().map(|ty| ty.kind().slots()).sum::<usize>()
    }

    pub fn before(&self, out: &mut Emitter<'_>, place: u32) {
        let mut next = self.free;
        let mut slot_of = |ty: &JavaType| {
            next += ty.kind().slots();
            next - ty.kind().slots()
        };
        let arguments: Vec<_> = self.signature.parameters.iter().map(|ty| (ty, slot_of(ty))).collect();
        for &(ty, slot) in arguments.iter().rev() {
            out.store(ty.kind(), slot);
        }
        if self.has_receiver() {
            out.op(op::DUP)
        } else {
            out.null()
        };
        out.int(arguments.len() as u32).new_objects();
        for (index, &(ty, slot)) in arguments.iter().enumerate() {
            out.op(op::DUP).int(index as u32).load(ty.kind(), slot).boxed(ty).op(op::AASTORE);
        }
        let (class, name, descriptor) = self.callee.key();
        let key = format!("{} {name} {descriptor}", if self.has_receiver() { "" } else { class });
        out.string(key.encode_utf16()).int(place);
        out.probe("calling", "(Ljava/lang/Object;[Ljava/lang/Object;Ljava/lang/String;I)Ljava/lang/Object;");
        out.store(Kind::Reference, self.free + self.locals() - 1);
        if self.callee.is_constructor() {
            out.op(op::DUP);
        }
        for &(ty, slot) in &arguments {
            out.load(ty.kind(), slot);
        }
    }

    pub fn after(&self, out: &mut Emitter<'_>) {
        match &self.signature.result {
            Some(ty) => _ = out.duplicate(ty.kind()).boxed(ty),
            None if self.callee.is_constructor() => {}
            None => _ = out.null(),
        }
        out.load(Kind::Reference, self.free + self.locals() - 1);
        out.probe("returned", "(Ljava/lang/Object;Ljava/lang/Object;)V");
    }
}
