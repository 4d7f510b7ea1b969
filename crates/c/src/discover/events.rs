//! What one function does with its parameters, with fields and with globals.

use pathcomb_c_code::{Body, Call, Code, FunctionId, Instruction, Operand, Register};
use pathcomb_theory::word::Relation;

use super::assertions;
use super::flow::{Origin, Subject, Tracer, parameter_registers};
use super::library::{self, Effect};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Of so many bytes, if that is known.
    Read(Option<u64>),
    Write(Option<u64>),
    /// A number of items of this size is added to it.
    Index(u32),
    /// It is read up to a zero.
    String,
    /// A character is compared with zero. In a scan, no length has been looked at before.
    ZeroTest {
        is_scan: bool,
    },
    /// A zero is written.
    Terminate,
    /// The test is certain if nothing but the subject can be what is tested.
    NullTest {
        is_certain: bool,
    },
    /// A number is compared with one that is neither a constant nor a parameter.
    Check,
    Free,
    /// It is stored where it outlasts the call.
    Keep,
    /// It goes where we cannot follow it.
    Lose,
    /// It becomes the value of a parameter.
    Pass(Subject),
    /// It becomes the value of a field, or of what a parameter points to.
    Store(Subject),
}

#[derive(Debug, Default)]
pub struct Events {
    /// In the order of the code.
    pub all: Vec<(Origin, Event)>,
    /// Pointers, each with a number that limits how far it is read or written.
    pub bounds: Vec<(Subject, Subject)>,
    /// For each call of a function with a body, the subject that each parameter gets as it is.
    pub forwards: Vec<(FunctionId, Vec<Option<Subject>>)>,
    pub calls_pointer: bool,
}

struct Collector<'c> {
    events: Events,
    assertion_lines: Vec<u32>,
    /// For each register, the one that it is a mere copy of.
    roots: Vec<Register>,
    /// The registers that index a pointer, and those that are compared with a number.
    indices: Vec<(Register, Subject)>,
    limits: Vec<(Register, Subject)>,
    has_compared_number: bool,
    body: &'c Body,
}

impl Events {
    pub fn of(code: &Code, function: FunctionId, body: &Body) -> Events {
        let mut collector = Collector {
            events: Events::default(),
            assertion_lines: assertions::lines(code, body),
            roots: (0..body.widths.len() as Register).collect(),
            indices: Vec::new(),
            limits: Vec::new(),
            has_compared_number: false,
            body,
        };
        Tracer::new(code, function, body).pass(&mut |tracer, index| collector.visit(tracer, index));
        let Collector { mut events, indices, limits, .. } = collector;
        for (register, pointer) in indices {
            let limits = limits.iter().filter(|(own, _)| *own == register);
            events.bounds.extend(limits.map(|&(_, number)| (pointer, number)));
        }
        events.bounds.sort_unstable();
        events.bounds.dedup();
        events
    }
}

impl Collector<'_> {
    fn note(&mut self, tracer: &Tracer<'_>, operand: Operand, event: Event) {
        self.events.all.extend(tracer.origins(operand).pointers().map(|origin| (origin, event)));
    }

    fn root(&self, operand: Operand) -> Option<Register> {
        operand.as_register().map(|register| self.roots[register as usize])
    }

    fn visit(&mut self, tracer: &Tracer<'_>, index: usize) {
        match self.body.instructions[index] {
            Instruction::Extend { to, from, .. } => self.roots[to as usize] = self.root(from).unwrap_or(to),
            Instruction::Load { address, size, .. } => {
                self.note(tracer, address, Event::Read(Some(size.into())))
            }
            Instruction::Store { address, value, size, is_pointer } => {
                self.note(tracer, address, Event::Write(Some(size.into())));
                if is_pointer {
                    self.store(tracer, address, value);
                } else if tracer.constant(value) == Some(0) {
                    self.note(tracer, address, Event::Terminate);
                }
            }
            Instruction::Offset { base, index, scale, .. } => {
                if let Some(root) = self.root(index) {
                    self.note(tracer, base, Event::Index(scale));
                    let pointers = tracer.origins(base);
                    let starts = pointers.pointers().filter(|origin| origin.is_exact());
                    self.indices.extend(starts.map(|origin| (root, origin.subject)));
                }
            }
            Instruction::Compare { relation, a, b, .. } => {
                self.compare(tracer, index, relation, a, b);
                self.compare(tracer, index, relation, b, a);
            }
            Instruction::Switch(switch) => {
                let switch = &self.body.switches[switch as usize];
                if switch.cases.iter().any(|(values, ..)| values.contains(&0)) {
                    self.test_for_zero(tracer, switch.value);
                }
            }
            Instruction::Call(call) => self.call(tracer, &self.body.calls[call as usize]),
            _ => {}
        }
    }

    fn store(&mut self, tracer: &Tracer<'_>, address: Operand, value: Operand) {
        let places = tracer.origins(address);
        if places.all.is_empty() {
            self.note(tracer, value, Event::Keep);
        }
        for place in places.pointers().filter(|place| !matches!(place.subject, Subject::Local(_))) {
            let subject = tracer.contents(place);
            // A cursor that is handed back through a parameter is not kept.
            if !matches!(subject, Some(Subject::Pointee(..))) {
                self.note(tracer, value, Event::Keep);
            }
            if let Some(field @ Subject::Field(..)) = subject {
                self.note(tracer, value, Event::Store(field));
            }
        }
    }

    fn compare(
        &mut self,
        tracer: &Tracer<'_>,
        index: usize,
        relation: Relation,
        own: Operand,
        other: Operand,
    ) {
        let origins = tracer.origins(own);
        for origin in origins.pointers().filter(|origin| origin.subject.target(tracer.code).is_none()) {
            self.has_compared_number |= !matches!(origin.subject, Subject::Local(_));
            self.limits.extend(self.root(other).map(|root| (root, origin.subject)));
            if !other.is_constant()
                && !tracer.origins(other).pointers().any(|it| matches!(it.subject, Subject::Parameter(..)))
            {
                self.events.all.push((origin, Event::Check));
            }
        }
        if tracer.constant(other) != Some(0) || !matches!(relation, Relation::Equal | Relation::NotEqual) {
            return;
        }
        self.test_for_zero(tracer, own);
        let line = tracer.code.sites.get(self.body.sites[index].index()).map(|site| site.line);
        if line.is_some_and(|line| self.assertion_lines.contains(&line))
            || assertions::may_abort(self.body, index)
        {
            return;
        }
        let is_certain = !origins.is_mixed && origins.all.len() == 1;
        for origin in origins.pointers().filter(|origin| origin.offset == 0) {
            self.events.all.push((origin, Event::NullTest { is_certain: is_certain && origin.is_exact() }));
        }
    }

    fn test_for_zero(&mut self, tracer: &Tracer<'_>, operand: Operand) {
        for origin in tracer.origins(operand).all.into_iter().filter(|origin| origin.is_unit) {
            self.events
                .all
                .push((origin, Event::ZeroTest { is_scan: origin.is_moved && !self.has_compared_number }));
        }
    }

    fn call(&mut self, tracer: &Tracer<'_>, call: &Call) {
        let callee = tracer.callee(call.callee);
        self.events.calls_pointer |= callee.is_none();
        self.note(tracer, call.callee, Event::Read(Some(1)));
        if let Some(callee) = callee.filter(|&id| tracer.code.function(id).body.is_some()) {
            self.forward(tracer, callee, call);
        } else if let Some(effects) = callee.and_then(|id| library::effects(&tracer.code.function(id).name)) {
            self.apply(tracer, call, effects);
        } else {
            call.arguments.iter().for_each(|argument| self.note(tracer, argument.value, Event::Lose));
        }
    }

    fn forward(&mut self, tracer: &Tracer<'_>, callee: FunctionId, call: &Call) {
        let registers = parameter_registers(tracer.code, callee);
        let mut exact = vec![None; registers.len()];
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(index) = registers.iter().position(|&register| register == Some(position as Register))
            else {
                let event = argument.by_value.map_or(Event::Lose, |size| Event::Read(Some(size.into())));
                self.note(tracer, argument.value, event);
                continue;
            };
            let parameter = Subject::Parameter(callee, index);
            self.note(tracer, argument.value, Event::Pass(parameter));
            for origin in tracer.origins(argument.value).pointers() {
                exact[index] = exact[index].or(origin.is_exact().then_some(origin.subject));
                let Subject::Local(slot) = origin.subject else { continue };
                // What a local holds goes with its address.
                for (&(_, offset), held) in tracer.locals.range((slot, origin.offset)..=(slot, i64::MAX)) {
                    let place = Origin { subject: parameter, offset: offset - origin.offset, ..origin };
                    let event = tracer.contents(place).map_or(Event::Lose, Event::Store);
                    self.events.all.extend(held.pointers().map(|origin| (origin, event)));
                }
            }
        }
        self.events.forwards.push((callee, exact));
    }

    fn apply(&mut self, tracer: &Tracer<'_>, call: &Call, (effects, rest): (&[Effect], Effect)) {
        let effect = |index: usize| effects.get(index).copied().unwrap_or(rest);
        let bound = (0..call.arguments.len()).find(|&index| effect(index) == Effect::Bounds);
        let bound = bound.map(|index| call.arguments[index].value);
        let size = bound.and_then(|bound| tracer.constant(bound));
        // The sources come first, as a copy within one buffer reads before it writes.
        for (index, argument) in call.arguments.iter().enumerate().rev() {
            let size = size.filter(|_| index < effects.len());
            let events: &[Event] = match effect(index) {
                Effect::None | Effect::Bounds => &[],
                Effect::ReadsString => &[Event::Read(None), Event::String],
                Effect::Reads => &[Event::Read(size)],
                Effect::Writes => &[Event::Write(size)],
                Effect::Appends => &[Event::Read(None), Event::String, Event::Write(None)],
                Effect::Changes => &[Event::Read(None), Event::Write(None)],
                Effect::Frees => &[Event::Free],
                Effect::Sets => &[Event::Write(Some(1))],
            };
            events.iter().for_each(|&event| self.note(tracer, argument.value, event));
            if let Some(bound) = bound.filter(|_| index < effects.len() && !events.is_empty()) {
                let (pointers, numbers) = (tracer.origins(argument.value), tracer.origins(bound));
                for pointer in pointers.pointers().filter(|origin| origin.is_exact()) {
                    self.events
                        .bounds
                        .extend(numbers.pointers().map(|number| (pointer.subject, number.subject)));
                }
            }
        }
    }
}
