//! Which probes go with each instruction.
//!
//! The follower computes what the stack and the local variables hold. The log gives it only what comes from elsewhere:
//! arguments, fields, elements, results and the identities of objects.

use std::sync::Arc;

use pathcomb_model::SiteId;

use super::assemble::{Piece, Tail};
use super::emit::{Emitter, op};
use super::sites::Mark;
use super::watch::WatchedCall;
use crate::Instruction::{self, *};
use crate::{
    Code, Definition, Dispatch, JavaType, Kind, Literal, Member, Primitive, Signature, Test, is_platform,
};

const OBJECT: &str = "(Ljava/lang/Object;)V";
/// So that a switch's table fits one constant.
const MAX_CASES: usize = 7_000;

/// The parts of the number that `Probe.passes` gets, beneath the site.
const SITE_SHIFT: u32 = 5;
const IS_LOGGED: u32 = 1 << 3;
const HAS_COMPARISON: u32 = 1 << 4;

pub(super) struct Method<'a> {
    pub definition: &'a Definition,
    pub code: &'a Code,
    pub marks: &'a [Mark],
    /// Its number in the log. Without one it only counts coverage.
    pub id: Option<u32>,
    /// Whether the exceptions that it makes are deliberate, and its class's static state is reset.
    pub is_project: bool,
    /// The number of each instruction's place, if rules watch it.
    pub places: &'a [Option<u32>],
    /// The instructions that throw when a precondition does not hold.
    pub refusals: &'a [usize],
}

/// An argument that has been moved to a local variable, so that probes can see it and what lies beneath it.
struct Spilled {
    kind: Kind,
    slot: usize,
    may_change: bool,
}

impl Method<'_> {
    pub fn is_initialiser(&self) -> bool {
        &*self.definition.member.name == "<clinit>"
    }

    pub fn prologue(&self, out: &mut Emitter<'_>, signature: &Signature) {
        let Some(id) = self.id else {
            out.probe(if self.is_initialiser() { "initialising" } else { "tick" }, "()V");
            return;
        };
        out.int(id).probe("enter", "(I)V");
        let mut slot = usize::from(!self.definition.is_static());
        if slot == 1 && !self.definition.member.is_constructor() {
            out.load(Kind::Reference, 0).log(Kind::Reference);
        }
        for kind in signature.parameters.iter().map(JavaType::kind) {
            out.load(kind, slot).log(kind);
            slot += kind.slots();
        }
    }

    /// The instruction with its probes, and how many more local variables they use.
    pub fn piece(&self, out: &mut Emitter<'_>, index: usize) -> (Piece, usize) {
        let (instruction, mark) = (&self.code.instructions[index], &self.marks[index]);
        if let Some(id) = self.id.filter(|_| self.code.handlers.iter().any(|handler| handler.target == index))
        {
            out.op(op::DUP).int(id).int(index as u32).probe("caught", "(Ljava/lang/Object;II)V");
        }
        let place = self.places.get(index).copied().flatten();
        if let (Some(place), Return(_)) = (place, instruction) {
            out.int(place).probe("returning", "(I)V");
        }
        if let Some(site) = mark.statement {
            out.int(site.0).probe("statement", "(I)V");
        }
        let lead = out.take();
        match (mark.repeats, instruction) {
            (Some(site), _) => _ = out.int(site.0).probe("turn", "(I)V"),
            (None, Goto(target)) if *target <= index => _ = out.probe("tick", "()V"),
            _ => {}
        }
        let (mut tail, mut locals) = (Tail::None, 0);
        match instruction {
            If(test, target) => {
                self.condition(out, index, *test);
                tail = Tail::If(*target);
            }
            Goto(target) => tail = Tail::Goto(*target),
            Subroutine(target) => tail = Tail::Subroutine(*target),
            Switch(switch) => {
                select(out, switch, mark);
                tail = Tail::Switch {
                    switch: switch.clone(),
                    is_table: self.original(index)[0] == op::TABLESWITCH,
                };
            }
            Invoke(dispatch, method, signature) => {
                let free = self.code.max_locals.into();
                let watched = WatchedCall { dispatch: *dispatch, callee: method, signature, free };
                place.inspect(|&place| watched.before(out, place));
                locals = self.call(out, index, Some((*dispatch, method)), signature);
                if place.is_some() {
                    watched.after(out);
                    locals = watched.locals();
                }
            }
            Dynamic(site) => locals = self.call(out, index, None, &site.signature),
            _ => self.plain(out, index, instruction),
        }
        (Piece { lead, body: out.take(), tail }, locals)
    }

    fn original(&self, index: usize) -> &[u8] {
        &self.code.bytes[self.code.offsets[index]..self.code.offsets[index + 1]]
    }

    fn plain(&self, out: &mut Emitter<'_>, index: usize, instruction: &Instruction) {
        let mark = &self.marks[index];
        match (instruction, mark.site, mark.comparison) {
            (Binary(kind, operator), Some(site), _) if mark.is_arithmetic => {
                let is_shift = matches!(operator, crate::Operator::Shl | crate::Operator::Shr);
                let descriptors = ["(III)I", if is_shift { "(JII)J" } else { "(JJI)J" }, "(FFI)F", "(DDI)D"];
                out.int(site.0 << 4 | *operator as u32).probe("compute", descriptors[*kind as usize]);
                return;
            }
            (Compare { kind, unordered }, _, Some(site)) => {
                let descriptor = ["(JJI)I", "(FFI)I", "(DDI)I"][*kind as usize - 1];
                out.int(site.0 << 1 | u32::from(*unordered > 0)).probe("compare", descriptor);
                return;
            }
            (NewArray(_, 1), ..) => _ = out.op(op::DUP).probe("allocating", "(I)V"),
            (Throw, ..) if self.refusals.contains(&index) => _ = out.op(op::DUP).probe("refusing", OBJECT),
            (Return(_), ..) if self.is_initialiser() => {
                initialised(out, self.is_project, &self.definition.member.class)
            }
            _ => {}
        }
        out.bytes.extend(self.original(index));
        let logged = match instruction {
            _ if self.id.is_none() => return,
            Push(
                Literal::Null | Literal::Int(_) | Literal::Long(_) | Literal::Float(_) | Literal::Double(_),
            ) => return,
            Push(Literal::Computed(kind)) | Get { kind, .. } => *kind,
            Push(_) | NewArray(..) => Kind::Reference,
            ArrayLoad(element) => element.map_or(Kind::Reference, Primitive::kind),
            InstanceOf(_) => Kind::Int,
            Cast(_) | ArrayStore(None) => {
                out.int(index as u32).probe("passed", "(I)V");
                return;
            }
            _ => return,
        };
        out.duplicate(logged).log(logged);
    }

    /// Leaves a truth value that says whether to fall through.
    fn condition(&self, out: &mut Emitter<'_>, index: usize, test: Test) {
        let mark = &self.marks[index];
        let (order, descriptor) = match test {
            Test::Zero(order) | Test::Ints(order) => (order, "(III)Z"),
            Test::Null(order) | Test::References(order) => {
                (order, "(Ljava/lang/Object;Ljava/lang/Object;I)Z")
            }
        };
        match test {
            Test::Zero(_) => _ = out.int(0),
            Test::Null(_) => _ = out.null(),
            _ => {}
        }
        let flags = self.id.map_or(0, |_| IS_LOGGED) | mark.comparison.map_or(0, |_| HAS_COMPARISON);
        let site = mark.site.unwrap_or(SiteId(0));
        out.int(site.0 << SITE_SHIFT | flags | order as u32);
        let is_noted = index > 0 && self.marks[index - 1].comparison == mark.comparison;
        out.probe(if mark.comparison.is_some() && !is_noted { "notes" } else { "passes" }, descriptor);
    }

    fn call(
        &self,
        out: &mut Emitter<'_>,
        index: usize,
        callee: Option<(Dispatch, &Member)>,
        signature: &Signature,
    ) -> usize {
        if let Some(effect) = callee.and_then(|(_, method)| forbidden(method)) {
            out.string(effect.encode_utf16()).probe("forbid", "(Ljava/lang/String;)V");
        }
        if let Some(site) = self.marks[index].comparison {
            out.op(op::DUP2).int(site.0).probe("texts", "(Ljava/lang/Object;Ljava/lang/Object;I)V");
        }
        let constructs = callee.is_some_and(|(_, method)| method.is_constructor());
        if self.id.is_none() {
            out.bytes.extend(self.original(index));
            if constructs && self.is_project && self.code.instructions.get(index + 1) == Some(&Throw) {
                out.op(op::DUP).probe("raising", OBJECT);
            }
            return 0;
        }
        let is_library =
            callee.is_none_or(|(_, method)| is_platform(&method.class) || method.class.starts_with('['));
        let receiver = callee.filter(|(dispatch, _)| *dispatch != Dispatch::Static && !constructs);
        let receiver = receiver.map(|(_, method)| JavaType::Class(method.class.clone(), Vec::new()));
        let mut next = usize::from(self.code.max_locals);
        let mut spilled: Vec<Spilled> = (receiver.iter().chain(&signature.parameters))
            .map(|ty| {
                let slot = next;
                next += ty.kind().slots();
                Spilled { kind: ty.kind(), slot, may_change: is_library && may_change(ty) }
            })
            .collect();
        if !constructs {
            spilled.drain(..spilled.iter().position(|it| it.may_change).unwrap_or(spilled.len()));
        }
        for argument in spilled.iter().rev() {
            out.store(argument.kind, argument.slot);
        }
        // An object can be logged only once its constructor has returned.
        if constructs {
            out.op(op::DUP);
        }
        for argument in &spilled {
            out.load(argument.kind, argument.slot);
            if argument.may_change {
                out.op(op::DUP).probe("before", OBJECT);
            }
        }
        out.bytes.extend(self.original(index));
        out.int(index as u32).probe("passed", "(I)V");
        match &signature.result {
            None if constructs => _ = out.probe(if self.is_project { "made" } else { "result" }, OBJECT),
            None => {}
            Some(ty) if is_library && may_change(ty) => _ = out.op(op::DUP).probe("result", OBJECT),
            Some(ty) => _ = out.duplicate(ty.kind()).log(ty.kind()),
        }
        for argument in spilled.iter().filter(|argument| argument.may_change) {
            out.load(Kind::Reference, argument.slot).probe("after", OBJECT);
        }
        if spilled.is_empty() { 0 } else { next - usize::from(self.code.max_locals) }
    }
}

pub(super) fn initialised(out: &mut Emitter<'_>, is_reset: bool, class: &Arc<str>) {
    if is_reset {
        out.string(class.replace('/', ".").encode_utf16())
    } else {
        out.null()
    };
    out.probe("initialised", "(Ljava/lang/String;)V");
}

/// The table is a string: the first arm's site in two characters and the number of arms, then the default's arm, and
/// then each key in two characters with its arm. The arms' sites are consecutive.
fn select(out: &mut Emitter<'_>, switch: &crate::Switch, mark: &Mark) {
    let Some(first) = mark.arms.first().filter(|_| switch.cases.len() <= MAX_CASES) else { return };
    let halves = |number: u32| [(number >> 16) as u16, number as u16];
    let arm =
        |target| mark.arms.iter().position(|arm| arm.target == target).unwrap_or(mark.arms.len()) as u16;
    let mut table = [halves(first.site.0), [mark.arms.len() as u16, arm(switch.default)]].concat();
    for &(key, target) in &switch.cases {
        table.extend(halves(key.cast_unsigned()));
        table.push(arm(target));
    }
    out.op(op::DUP).string(table).probe("select", "(ILjava/lang/String;)V");
}

fn may_change(ty: &JavaType) -> bool {
    ty.unboxed().is_none()
        && !matches!(ty.class_name(), Some("java/lang/String" | "java/lang/Class" | "java/math/BigInteger"))
}

/// What the method does, if no test may do that.
fn forbidden(method: &Member) -> Option<&'static str> {
    match (&*method.class, &*method.name) {
        ("java/lang/System", "exit") | ("java/lang/Runtime", "exit" | "halt") => Some("ends the JVM"),
        ("java/lang/Runtime", "exec") | ("java/lang/ProcessBuilder", "start" | "startPipeline") => {
            Some("starts a process")
        }
        _ => None,
    }
}
