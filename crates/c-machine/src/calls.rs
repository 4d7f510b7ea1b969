//! Frames, and the way into and out of them.

use pathcomb_c_code::{Address, Body, Call, FloatKind, FunctionId, ObjectId, Operand};
use pathcomb_model::{Caller, Case, FindingKind, NoObserver, Observer, SiteId};
use pathcomb_term::mix;
use pathcomb_theory::word::Relation;
use smallvec::SmallVec;

use crate::libc::Model;
use crate::memory::{Kind, Label, Life, Rest};
use crate::record::Shadow;
use crate::{Flow, Machine, Sign, Val};

/// What a thread's stack usually has.
const STACK_SIZE: u64 = 8 << 20;
/// After a local's address has escaped, this many later calls get other ids for their locals.
const GENERATIONS: u32 = 64;
const MAX_REPORTED_FRAMES: usize = 40;
/// How deeply a model may call back into code that calls a model again. It uses our own stack.
const MAX_NESTING: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub function: FunctionId,
    /// The instruction under way.
    pub pc: u32,
    /// Its registers are from `base` up to `top`.
    pub base: u32,
    pub top: u32,
    /// A hash of the calls that led to it.
    pub context: u64,
    pub first_slot: ObjectId,
    /// What it has allocated on the stack besides its slots.
    pub dynamic: Vec<ObjectId>,
    /// The arguments past its parameters, laid out as on the stack.
    pub extra_arguments: Val,
    /// About how much of the real stack it and those below it take.
    pub depth_in_bytes: u64,
    /// Whether Rust code called it, and gets its result.
    pub is_entry: bool,
    /// Whether pruning follows its registers.
    pub is_followed: bool,
}

/// An argument on its way to a function.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    pub value: Val,
    pub width: u8,
    pub float: Option<FloatKind>,
    pub is_pointer: bool,
    /// Whether native code expects it to be widened with its sign.
    pub is_signed: bool,
    /// Whether it points to a copy that is the callee's own, of `size` bytes.
    pub is_copy: bool,
    pub size: u32,
    pub shadow: Shadow,
}

/// A call of a model. Take its arguments with [`Machine::argument`].
pub(crate) struct Invocation<'a> {
    pub name: &'a str,
    pub arguments: &'a [Passed],
    /// The width of the result and, for a float, its kind.
    pub result: Option<(u8, Option<FloatKind>)>,
    /// If it is not, a model may return anything, and spare itself the work.
    pub is_result_used: bool,
}

pub(crate) type Results = SmallVec<[Val; 2]>;

impl Machine {
    /// Where the registers in use end.
    pub(crate) fn top(&self) -> usize {
        self.frames.last().map_or(self.code.constants.len(), |frame| frame.top as usize)
    }

    fn site_of(&self, frame: &Frame) -> SiteId {
        let body = self.code.function(frame.function).body.as_ref();
        body.and_then(|body| body.sites.get(frame.pc as usize)).copied().unwrap_or(SiteId::NONE)
    }

    /// The innermost site in the user's code.
    pub(crate) fn site(&self) -> SiteId {
        let mut sites = self.frames.iter().rev().map(|frame| self.site_of(frame));
        sites.find(|&site| site != SiteId::NONE).unwrap_or(SiteId::NONE)
    }

    pub(crate) fn stack(&self) -> Vec<(FunctionId, SiteId)> {
        let frames = self.frames.iter().rev().map(|frame| (frame.function, self.site_of(frame)));
        frames.filter(|(_, site)| *site != SiteId::NONE).take(MAX_REPORTED_FRAMES).collect()
    }

    /// An argument of a model, which must have a value.
    pub(crate) fn argument(&mut self, call: &Invocation<'_>, index: usize) -> Flow<Val> {
        let value = self.ignore_argument(call, index)?;
        self.pin(value, call.arguments[index].width, call.arguments[index].shadow);
        Ok(value)
    }

    /// The same for an argument that has no say in what follows, such as a number that is only printed. Its value
    /// may go into the transcript, and nowhere else.
    pub(crate) fn ignore_argument(&mut self, call: &Invocation<'_>, index: usize) -> Flow<Val> {
        let Some(passed) = call.arguments.get(index) else {
            return Err(
                self.fail(FindingKind::Crash, format!("calls `{}` with too few arguments", call.name))
            );
        };
        self.require_defined(passed.value)?;
        Ok(passed.value)
    }

    /// Calls the function that a pointer is to. Each argument is one register, and is cut to its parameter's width.
    pub fn call(&mut self, function: Val, arguments: &[Val]) -> Flow<Results> {
        // Exit handlers run when the last frame is gone, and are the program's own calls.
        let is_generated = self.frames.is_empty() && !(self.is_program && self.is_under_test);
        let caller = if is_generated { Caller::Generated } else { Caller::User };
        self.call_observed(function, arguments, caller, &mut NoObserver)
    }

    /// The last call of a case. Allocations may fail in it, it may be pruned, and what it loses is a leak.
    pub fn call_under_test(
        &mut self,
        function: Val,
        arguments: &[Val],
        observer: &mut dyn Observer,
    ) -> Flow<Results> {
        self.resume_or_call(None, function, arguments, observer)
    }

    /// The same. Given the case that all inputs so far come from, it may resume from a snapshot.
    pub fn resume_or_call(
        &mut self,
        case: Option<&Case>,
        function: Val,
        arguments: &[Val],
        observer: &mut dyn Observer,
    ) -> Flow<Results> {
        self.is_under_test = true;
        self.memory.ledger.earlier_blocks = self.memory.ledger.blocks;
        self.recorder.begin(self.steps.len());
        let results = match case.is_some_and(|case| self.resume(case)) {
            true => self.interpret(observer)?,
            false => self.call_observed(function, arguments, Caller::Generated, observer)?,
        };
        self.recorder.end_merges();
        self.snapshots.reset();
        if self.is_program {
            crate::libc::run_exit_handlers(self)?;
        }
        self.check_leaks(&results)?;
        self.recorder.stop();
        Ok(results)
    }

    fn call_observed(
        &mut self,
        function: Val,
        arguments: &[Val],
        caller: Caller,
        observer: &mut dyn Observer,
    ) -> Flow<Results> {
        if caller == Caller::Generated {
            self.watcher.begin_generated_call(self.memory.ledger.blocks);
        }
        if let Some(result) = self.call_stub(function)? {
            return Ok(SmallVec::from_elem(result, 1));
        }
        self.vigil.look_away();
        let callee = self.callee(function)?;
        let code = self.code.clone();
        let widths = code
            .function(callee)
            .body
            .as_ref()
            .map_or(&[][..], |body| &body.widths[..body.parameter_count as usize]);
        let passed = |(index, &value): (usize, &Val)| {
            let width = widths.get(index).copied().unwrap_or(64);
            Passed {
                value,
                width,
                float: None,
                is_pointer: false,
                is_signed: false,
                is_copy: false,
                size: 0,
                shadow: Shadow::FIXED,
            }
        };
        let arguments: SmallVec<[Passed; 6]> = arguments.iter().enumerate().map(passed).collect();
        let earlier =
            self.is_watched(callee).then(|| self.before_watched(callee, &arguments, caller)).transpose()?;
        if let Some(model) = self.models[callee.index()] {
            let name = &code.function(callee).name;
            let call =
                Invocation { name, arguments: &arguments, result: Some((64, None)), is_result_used: true };
            return Ok(SmallVec::from_elem(self.invoke(model, &call, earlier)?, 1));
        }
        if self.frames.iter().rev().take(4 * MAX_NESTING).filter(|frame| frame.is_entry).count() > MAX_NESTING
        {
            return Err(self.unsupported("callbacks that are nested too deeply"));
        }
        self.push_frame(callee, &arguments, true)?;
        self.interpret(observer)
    }

    pub(crate) fn callee(&mut self, pointer: Val) -> Flow<FunctionId> {
        let pointer = if pointer.extra == 0 { pointer } else { self.settle_pointer(pointer)? };
        self.code.function_at(Address(pointer.bits)).ok_or_else(|| match pointer.bits {
            0 => self.fail(FindingKind::NullDereference, "calls through a null pointer".to_owned()),
            _ => {
                self.fail(FindingKind::Crash, "calls through a pointer that points to no function".to_owned())
            }
        })
    }

    /// Starts the call that the innermost frame has come to. True if it has a frame now, and false if it is done.
    pub(crate) fn enter(&mut self, call: &Call, code: &pathcomb_c_code::Code) -> Flow<bool> {
        let Some(&Frame { base, is_followed, .. }) = self.frames.last() else { return Ok(false) };
        let take = |machine: &mut Machine, operand: Operand, width: u8| {
            let shadow = if is_followed { machine.shadow(base, operand, width) } else { Shadow::FIXED };
            (machine.operand(base, operand), shadow)
        };
        let (pointer, shadow) = take(self, call.callee, 64);
        self.pin(pointer, 64, shadow);
        let mut arguments: SmallVec<[Passed; 6]> = SmallVec::new();
        for argument in &call.arguments {
            let ((value, shadow), size) = (take(self, argument.value, argument.width), argument.by_value);
            let (width, float, is_pointer) = (argument.width, argument.float, argument.is_pointer);
            arguments.push(Passed {
                value,
                width,
                float,
                is_pointer,
                is_signed: argument.is_signed,
                is_copy: size.is_some(),
                size: size.unwrap_or(0),
                shadow,
            });
        }
        if let Some(value) = self.call_stub(pointer)? {
            let body = self.frames.last().and_then(|frame| code.function(frame.function).body.as_ref());
            for register in call.result..call.result + call.result_count {
                let value = self.fit(value, body.map_or(64, |body| body.widths[register as usize]));
                self.assign((base + register) as usize, value, Shadow::FIXED);
            }
            return Ok(false);
        }
        let callee = self.callee(pointer)?;
        let earlier = self
            .is_watched(callee)
            .then(|| self.before_watched(callee, &arguments, Caller::User))
            .transpose()?;
        let Some(model) = self.models[callee.index()] else {
            return self.push_frame(callee, &arguments, false).map(|()| true);
        };
        self.run_model(model, &code.function(callee).name, call, &arguments, earlier).map(|()| false)
    }

    /// If rules watch the call, `earlier` is the number of watched calls that were under way before it.
    fn invoke(&mut self, model: Model, call: &Invocation<'_>, earlier: Option<usize>) -> Flow<Val> {
        let Some(earlier) = earlier else { return model(self, call) };
        let is_result_used = call.is_result_used || self.is_result_watched(earlier);
        let result = model(self, &Invocation { is_result_used, ..*call });
        self.after_watched_model(earlier, result.as_ref().ok().copied())?;
        result
    }

    fn run_model(
        &mut self,
        model: Model,
        name: &str,
        call: &Call,
        arguments: &[Passed],
        earlier: Option<usize>,
    ) -> Flow<()> {
        let code = self.code.clone();
        let Some(&Frame { function, base, .. }) = self.frames.last() else { return Ok(()) };
        let width =
            code.function(function).body.as_ref().and_then(|body| body.widths.get(call.result as usize));
        let result = width.filter(|_| call.result_count > 0).map(|&width| (width, call.result_float));
        let is_counted = self.is_under_test;
        self.transcribe(|transcript| transcript.note_call(name, is_counted));
        let invocation = Invocation { name, arguments, result, is_result_used: call.is_result_used };
        let value = self.invoke(model, &invocation, earlier)?;
        self.transcribe(|transcript| transcript.note_return(name));
        self.charge(10);
        // A model returns two registers, as for `div_t`, as one value of twice the width.
        if let Some((width, _)) = result {
            for index in 0..call.result_count.min(2) {
                let amount = Val::new(u64::from(width) * u64::from(index));
                let shift = pathcomb_theory::word::Arithmetic::Shr(Sign::Unsigned);
                let part = if index == 0 {
                    value
                } else {
                    self.integer(shift, 128, pathcomb_c_code::Overflow::Wraps, value, amount)?
                };
                let part = self.fit(part, width);
                self.assign((base + call.result + index) as usize, part, Shadow::FIXED);
            }
        }
        Ok(())
    }

    fn push_frame(&mut self, function: FunctionId, arguments: &[Passed], is_entry: bool) -> Flow<()> {
        let code = self.code.clone();
        let Some(body) = &code.function(function).body else {
            return Err(self.unsupported("a function without a body"));
        };
        let (base, depth) = (self.top(), self.frames.len() as u64);
        let top = base + body.widths.len();
        let (context, below, is_within_followed) = match self.frames.last() {
            Some(caller) => {
                (mix(caller.context, caller.pc.into()), caller.depth_in_bytes, caller.is_followed)
            }
            None => (0, 0, true),
        };
        let depth_in_bytes = below + 48 + body.slots.iter().map(|slot| slot.size).sum::<u64>();
        if depth_in_bytes > STACK_SIZE {
            return Err(self.fail(FindingKind::Crash, "overflows the stack".to_owned()));
        }
        if self.registers.len() < top {
            self.registers.resize(top, Val::ZERO);
        }
        let first_slot =
            if body.slots.is_empty() { ObjectId(0) } else { self.slots_for(function, depth, body)? };
        let is_followed = is_within_followed && !body.is_independent;
        self.frames.push(Frame {
            function,
            pc: 0,
            base: base as u32,
            top: top as u32,
            context: mix(context, function.0.into()),
            first_slot,
            dynamic: Vec::new(),
            extra_arguments: Val::ZERO,
            depth_in_bytes,
            is_entry,
            is_followed,
        });
        let count = body.parameter_count as usize;
        for index in 0..count {
            let (value, shadow) = match arguments.get(index) {
                None => (Val { bits: 0, extra: crate::value::Extras::UNDEFINED }, Shadow::FIXED),
                Some(passed) if passed.is_copy => (self.copy_argument(passed)?, Shadow::FIXED),
                Some(passed) if is_followed && passed.width == body.widths[index] => {
                    (passed.value, passed.shadow)
                }
                Some(passed) => {
                    self.pin(passed.value, passed.width, passed.shadow);
                    (passed.value, Shadow::FIXED)
                }
            };
            let value = self.fit(value, body.widths[index]);
            self.assign(base + index, value, shadow);
        }
        if code.function(function).is_variadic {
            self.lay_out_extra_arguments(arguments.get(count..).unwrap_or_default())?;
        }
        Ok(())
    }

    fn slots_for(&mut self, function: FunctionId, depth: u64, body: &Body) -> Flow<ObjectId> {
        let name = frame_name(function, depth);
        let first =
            self.ids_for(mix(name, (self.memory.uses(name) % GENERATIONS).into()), body.slots.len())?;
        for (slot, index) in body.slots.iter().zip(0..) {
            self.begin_slot(function, first, index, slot.size);
        }
        Ok(first)
    }

    pub(crate) fn begin_slot(&mut self, function: FunctionId, first: ObjectId, index: u32, size: u64) {
        let id = ObjectId(first.0 + index);
        let has_escaped = self.memory.get(id).has_escaped && self.memory.get(id).life == Life::Alive;
        self.start_object(id, Kind::Stack, Label::Slot(function, index), Val::new(size), Rest::Undefined);
        self.memory.peek_mut(id).has_escaped = has_escaped;
    }

    /// Room in the innermost frame.
    pub(crate) fn allocate_on_stack(&mut self, size: Val) -> Flow<Val> {
        let Some(frame) = self.frames.last() else { return Ok(Val::ZERO) };
        let name = mix(
            frame_name(frame.function, self.frames.len() as u64 - 1),
            u64::MAX - frame.dynamic.len() as u64,
        );
        let room = Val::new(STACK_SIZE.saturating_sub(frame.depth_in_bytes));
        let fits = self.compare(Relation::AtMost(Sign::Unsigned), 64, size, room)?;
        let condition = self.word(fits, 1).is_nonzero(&mut self.arena);
        self.check(condition, FindingKind::Crash, || {
            format!("overflows the stack with an array of {} bytes", size.bits)
        })?;
        let generation = self.memory.uses(name) % GENERATIONS;
        let id = self.ids_for(mix(name, generation.into()), 1)?;
        self.start_object(id, Kind::Stack, Label::None, size, Rest::Undefined);
        self.note_history(id, false);
        if let Some(frame) = self.frames.last_mut() {
            frame.dynamic.push(id);
        }
        Ok(id.start().into())
    }

    /// Ends what the innermost frame has allocated, but for the first `kept`.
    pub(crate) fn release_stack(&mut self, kept: usize) {
        let depth = self.frames.len() as u64 - 1;
        while let Some(frame) = self.frames.last_mut().filter(|frame| frame.dynamic.len() > kept)
            && let Some(id) = frame.dynamic.pop()
        {
            let name = mix(frame_name(frame.function, depth), u64::MAX - frame.dynamic.len() as u64);
            if self.memory.get(id).has_escaped {
                self.memory.count_use(name);
            }
            self.end_object(id, Life::Expired);
        }
    }

    fn copy_argument(&mut self, passed: &Passed) -> Flow<Val> {
        self.pin(passed.value, 64, passed.shadow);
        let size = Val::new(passed.size.into());
        let copy = self.allocate_on_stack(size)?;
        self.copy(copy, passed.value, size)?;
        Ok(copy)
    }

    fn lay_out_extra_arguments(&mut self, arguments: &[Passed]) -> Flow<()> {
        let size_of = |passed: &Passed| {
            if passed.is_copy { u64::from(passed.size) } else { u64::from(passed.width).div_ceil(8) }
        };
        let mut end = 0u64;
        let mut place = |passed: &Passed| {
            let start = end.next_multiple_of(if passed.width > 64 { 16 } else { 8 });
            end = (start + size_of(passed)).next_multiple_of(if passed.width > 64 { 16 } else { 8 });
            start
        };
        let offsets: SmallVec<[u64; 8]> = arguments.iter().map(&mut place).collect();
        let area = self.allocate_on_stack(Val::new(end))?;
        self.memory.peek_mut(Address(area.bits).object()).label =
            Label::Named("the arguments of a variadic call".into());
        for (passed, offset) in arguments.iter().zip(offsets) {
            self.pin(passed.value, passed.width, passed.shadow);
            let to = self.add(area, offset as i64)?;
            if passed.is_copy {
                self.copy(to, passed.value, Val::new(passed.size.into()))?;
            } else {
                self.store(to, size_of(passed) as u8, passed.value)?;
            }
        }
        if let Some(frame) = self.frames.last_mut() {
            frame.extra_arguments = area;
        }
        Ok(())
    }

    pub(crate) fn pop_frame(&mut self, body: &Body) -> Option<Frame> {
        self.release_stack(0);
        let frame = self.frames.pop()?;
        if self.watcher.is_within_call() {
            self.watcher.unwind(self.frames.len());
        }
        let slots = (0..body.slots.len() as u32).map(|index| ObjectId(frame.first_slot.0 + index));
        if slots.clone().any(|id| self.memory.get(id).has_escaped) {
            self.memory.count_use(frame_name(frame.function, self.frames.len() as u64));
        }
        slots.for_each(|id| self.end_object(id, Life::Expired));
        Some(frame)
    }
}

fn frame_name(function: FunctionId, depth: u64) -> u64 {
    mix(3, depth << 32 | u64::from(function.0))
}
