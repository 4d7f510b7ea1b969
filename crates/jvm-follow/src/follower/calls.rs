//! Calls: of followed methods, of lambdas and stand-ins, and of the JDK with its callbacks.

use std::sync::Arc;

use pathcomb_jvm_class::{Code, Dispatch, Dynamic, Handle, Instruction, JavaType, Kind, Literal, Member};
use pathcomb_theory::Text;

use super::looks::Roots;
use super::{Flow, Follower, Frame, Stop};
use crate::log::tag;
use crate::{Call, Callback, Concrete, Contents, Ending, ObjectId, Value, models};

/// How many instructions before a `throw` may be taken for the making of its message.
const MAX_MESSAGE: usize = 40;

/// A lambda or a method reference.
pub(super) struct Closure {
    object: ObjectId,
    /// That of the interface's abstract method.
    name: Arc<str>,
    body: Handle,
    captured: Vec<Value>,
}

/// What is known of a call before it is made.
pub(super) struct Request<'a> {
    pub method: &'a Member,
    pub has_receiver: bool,
    pub arguments: Vec<Value>,
    pub constants: &'a [Literal],
    pub has_result: bool,
    /// What the log says once it has returned.
    pub index: usize,
    /// Whether it only serves to build the message of an exception, so that its terms would be wasted.
    pub is_for_message: bool,
}

impl<'r> Follower<'r> {
    pub(super) fn invoke(
        &mut self,
        frame: &Frame<'r>,
        method: &Member,
        has_receiver: bool,
        arguments: Vec<Value>,
        has_result: bool,
    ) -> Flow<Option<Value>> {
        let labels = &frame.method.marks[frame.index].labels;
        let switched = arguments.first().filter(|text| !labels.is_empty() && text.is_symbolic());
        // A switch on a string tests for its labels. What its hash is does not matter.
        if let Some(text) = switched.and_then(|text| self.machine.text(text)) {
            labels.iter().any(|label| {
                let label = Text::constant(&mut self.machine.arena, label.iter().map(|&unit| unit.into()));
                let is_label = text.equals(&mut self.machine.arena, &label);
                self.machine.branch(is_label)
            });
            self.passed(frame.index)?;
            return Ok(Some(self.logged(Kind::Int)?.into()));
        }
        let is_for_message = self.is_for_message(frame, method);
        self.call(Request {
            method,
            has_receiver,
            arguments,
            constants: &[],
            has_result,
            index: frame.index,
            is_for_message,
        })
    }

    pub(super) fn invoke_dynamic(
        &mut self,
        frame: &Frame<'r>,
        site: &Dynamic,
        arguments: Vec<Value>,
    ) -> Flow<Option<Value>> {
        if let ("java/lang/invoke/LambdaMetafactory", Some(Literal::Handle(body))) =
            (&*site.bootstrap.class, site.constants.get(1))
        {
            self.log.refresh(&mut self.machine, tag::BEFORE)?;
            self.passed(frame.index)?;
            let made = self.logged(Kind::Reference)?;
            self.log.refresh(&mut self.machine, tag::AFTER)?;
            let object = made.object().ok_or(Stop::Lost)?;
            if arguments.is_empty() && !body.member.is_constructor() {
                self.machine.object_mut(object).referred = Some(body.member.clone());
            }
            self.closures.push(Closure {
                object,
                name: site.name.clone(),
                body: body.clone(),
                captured: arguments,
            });
            return Ok(Some(made.into()));
        }
        let method = &Member { descriptor: site.descriptor.clone(), ..site.bootstrap.clone() };
        let is_for_message = self.is_for_message(frame, method);
        let (constants, has_result) = (&site.constants[..], site.signature.result.is_some());
        self.call(Request {
            method,
            has_receiver: false,
            arguments,
            constants,
            has_result,
            index: frame.index,
            is_for_message,
        })
    }

    /// Follows a call until it has ended. A constructor gives its object.
    pub(super) fn call(&mut self, request: Request<'_>) -> Flow<Option<Value>> {
        if self.glanced == self.glances.len() {
            return self.make_call(request);
        }
        let (name, has_receiver) = (&request.method.name, request.has_receiver);
        let mut roots = Roots { has_receiver, arguments: request.arguments.clone(), result: None };
        self.glance(name, false, &roots)?;
        roots.result = self.make_call(request)?;
        self.glance(name, true, &roots)?;
        Ok(roots.result)
    }

    fn make_call(&mut self, request: Request<'_>) -> Flow<Option<Value>> {
        self.log.refresh(&mut self.machine, tag::BEFORE)?;
        let receiver = request.arguments.first().filter(|_| request.has_receiver);
        let receiver = receiver.map(|receiver| receiver.object().ok_or(Stop::Thrown)).transpose()?;
        let made = receiver.filter(|_| request.method.is_constructor());
        let (index, has_result, is_for_message) = (request.index, request.has_result, request.is_for_message);
        let mut call = self.resolve(request, receiver);
        let known_objects = self.machine.objects.len();
        let mut direct = None;
        while direct.is_none()
            && let Some([id]) = self.log.peek_numbers(tag::ENTER)
        {
            direct = self.enter(id, &mut call)?;
        }
        // A wrapper that is not followed may go on calling.
        while let (Some(Ending::Returned(_)), Some([id])) = (&direct, self.log.peek_numbers(tag::ENTER)) {
            self.enter(id, &mut call)?;
        }
        match self.passed(index) {
            Ok(()) => {
                let has_value = has_result || made.is_some();
                let actual = has_value.then(|| self.log.value(&mut self.machine, made)).transpose()?;
                self.log.refresh(&mut self.machine, tag::AFTER)?;
                call.ending = Ending::Returned(actual.map(|actual| self.machine.value(actual)));
            }
            Err(Stop::Thrown) => {}
            Err(stop) => return Err(stop),
        }
        let answer = receiver.and_then(|receiver| self.stand_ins.get(&receiver)).map(|answers| {
            let is_asked = |method: &Member| {
                (&method.name, &method.descriptor) == (&call.method.name, &call.method.descriptor)
            };
            Ending::Returned(
                answers.iter().find(|(method, _)| is_asked(method)).map(|(_, value)| value.clone()),
            )
        });
        let result = match direct.or(answer) {
            Some(ending) => call.result().map(|actual| match ending.value() {
                Some(believed) => self.machine.carry(actual.concrete, believed),
                None => actual.clone(),
            }),
            None => {
                let is_new = |id: ObjectId| id.0 as usize >= known_objects || Some(id) == made;
                let result = self.model(&call, is_for_message);
                result.inspect(|result| {
                    if result.is_symbolic() && result.object().is_some_and(is_new) {
                        self.machine.tie(result);
                    }
                })
            }
        };
        if call.has_thrown() { Err(Stop::Thrown) } else { Ok(result) }
    }

    /// The call, or that which a lambda makes of it.
    fn resolve(&mut self, request: Request<'_>, receiver: Option<ObjectId>) -> Call {
        let Request { mut has_receiver, mut arguments, .. } = request;
        let mut method = request.method.clone();
        let closure = self
            .closures
            .iter()
            .rev()
            .find(|closure| Some(closure.object) == receiver && closure.name == method.name);
        if let Some(Closure { body, captured, .. }) = closure {
            let mut passed = [captured, &arguments[1..]].concat();
            if body.member.is_constructor() {
                passed.insert(0, Value::NULL);
            }
            let takes_receiver = body.dispatch != Some(Dispatch::Static);
            let signature = pathcomb_jvm_class::Signature::parse(&body.member.descriptor);
            let arity = signature.map(|signature| signature.parameters.len() + usize::from(takes_receiver));
            if arity == Ok(passed.len()) {
                (method, has_receiver, arguments) = (body.member.clone(), takes_receiver, passed);
            }
        }
        let receiver =
            arguments.first().filter(|_| has_receiver && !method.is_constructor()).and_then(Value::object);
        let class = receiver.map_or_else(|| method.class.clone(), |id| self.machine.object(id).class.clone());
        let contents =
            |value: &Value| value.object().map_or(Contents::Unknown, |id| self.machine.contents(id).clone());
        let (before, constants) = (arguments.iter().map(contents).collect(), request.constants.to_vec());
        Call { method, class, arguments, before, constants, callbacks: Vec::new(), ending: Ending::Threw }
    }

    /// Follows the method that the log enters. If that is the callee itself and no callback, gives how it ended.
    fn enter(&mut self, id: usize, call: &mut Call) -> Flow<Option<Ending>> {
        let method = self.prober.followed().get(id).ok_or(Stop::Lost)?;
        self.log.skip(1)?;
        let is_constructor = method.member.is_constructor();
        let receiver = (!method.is_static && !is_constructor).then_some(Kind::Reference);
        let kinds = receiver.into_iter().chain(method.signature.parameters.iter().map(JavaType::kind));
        let actual: Vec<Concrete> = kinds.map(|kind| self.logged(kind)).collect::<Flow<_>>()?;
        let given = call.arguments.get(usize::from(is_constructor)..).unwrap_or_default();
        let is_direct = (&method.member.name, &method.member.descriptor)
            == (&call.method.name, &call.method.descriptor)
            && (!is_constructor || method.member.class == call.method.class)
            && actual.len() == given.len()
            && (receiver.is_none() || actual.first() == given.first().map(|receiver| &receiver.concrete));
        let (mut arguments, captured) = match is_direct {
            true => (
                actual.iter().zip(given).map(|(&actual, given)| self.machine.carry(actual, given)).collect(),
                0,
            ),
            false => self.callback_arguments(call, &method.member, &actual),
        };
        let seen = if is_direct { Vec::new() } else { arguments[captured..].to_vec() };
        if is_constructor {
            let object = call.object(0).filter(|_| is_direct);
            let object = object.unwrap_or_else(|| self.machine.allocate(method.member.class.clone()));
            arguments.insert(0, Concrete::Object(object).into());
        }
        let ending = match self.run(id, &arguments) {
            Ok(result) => Ending::Returned(result),
            Err(Stop::Thrown) => Ending::Threw,
            Err(stop) => return Err(stop),
        };
        if is_direct {
            return Ok(Some(ending));
        }
        call.callbacks.push(Callback { method: method.member.clone(), arguments: seen, ending });
        Ok(None)
    }

    /// Follows a method that the building of an input calls.
    pub(super) fn enter_from_script(&mut self, id: usize) -> Flow {
        let method = &Member::new("", "", "");
        let request = Request {
            method,
            has_receiver: false,
            arguments: Vec::new(),
            constants: &[],
            has_result: false,
            index: 0,
            is_for_message: false,
        };
        let mut call = self.resolve(request, None);
        self.enter(id, &mut call).map(drop)
    }

    /// The arguments with their shadows, and how many of them a lambda captured.
    fn callback_arguments(
        &mut self,
        call: &Call,
        method: &Member,
        actual: &[Concrete],
    ) -> (Vec<Value>, usize) {
        let is_called = |closure: &&Closure| {
            (&closure.body.member.name, &closure.body.member.descriptor) == (&method.name, &method.descriptor)
                && closure.captured.len() <= actual.len()
                && closure.captured.iter().zip(actual).all(|(captured, actual)| captured.concrete == *actual)
        };
        let mut believed =
            self.closures.iter().rev().find(is_called).map(|it| it.captured.clone()).unwrap_or_default();
        let captured = believed.len();
        believed.extend(actual[captured..].iter().map(|&actual| self.machine.value(actual)));
        models::lend(&mut self.machine, call, method, &mut believed[captured..]);
        (
            actual
                .iter()
                .zip(&believed)
                .map(|(&actual, believed)| self.machine.carry(actual, believed))
                .collect(),
            captured,
        )
    }

    fn is_for_message(&self, frame: &Frame<'_>, method: &Member) -> bool {
        let rest = &frame.method.code.instructions[frame.index + 1..];
        models::language::formats(method) && (prints(rest) || self.message_readers == 0 && throws(rest))
    }

    fn model(&mut self, call: &Call, is_for_message: bool) -> Option<Value> {
        let machine = &mut self.machine;
        let shadow = self.streams.apply(machine, call).or_else(|| {
            if !models::is_involved(machine, call) {
                return None;
            }
            self.may_have_printed_inputs |= is_for_message || &*call.method.class == "java/io/PrintStream";
            let shadow = if is_for_message { None } else { models::apply(machine, call) };
            if shadow.is_none() {
                models::give_up(machine, call, !is_for_message);
            }
            shadow
        });
        Some(machine.checked(call.result()?.concrete, shadow.unwrap_or_default(), || call.method.label()))
    }
}

/// Whether the method has a handler, and does more with an exception's message than print it or throw it again.
pub(super) fn may_read_message(code: &Code) -> bool {
    let reads = |(index, instruction): (usize, &Instruction)| {
        let rest = &code.instructions[index + 1..];
        instruction.callee().is_some_and(models::language::reads_message) && !prints(rest) && !throws(rest)
    };
    !code.handlers.is_empty() && code.instructions.iter().enumerate().any(reads)
}

fn prints(rest: &[Instruction]) -> bool {
    rest.first().and_then(Instruction::callee).is_some_and(|it| &*it.class == "java/io/PrintStream")
}

/// Whether the instructions go straight to a `throw`.
fn throws(rest: &[Instruction]) -> bool {
    let is_effect = |instruction: &&Instruction| {
        use Instruction::*;
        matches!(
            instruction,
            Throw | If(..) | Goto(_) | Switch(_) | Return(_) | Store(..) | Put { .. } | ArrayStore(Some(_))
        )
    };
    rest.iter().take(MAX_MESSAGE).find(is_effect) == Some(&Instruction::Throw)
}
