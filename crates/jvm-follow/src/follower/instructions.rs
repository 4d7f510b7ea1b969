//! One instruction at a time.

use pathcomb_jvm_class::{Dispatch, Instruction, Kind, Literal, Operator, Primitive, Shuffle};

use super::{Flow, Follower, Frame, Stop};
use crate::{Concrete, Value};

impl<'r> Follower<'r> {
    /// Executes the frame's instruction and moves on. Gives the method's result if it has returned.
    pub(super) fn step(&mut self, frame: &mut Frame<'r>) -> Flow<Option<Option<Value>>> {
        let (method, index) = (frame.method, frame.index);
        let instruction = method.code.instructions.get(index).ok_or(Stop::Lost)?;
        if let Some(site) = method.marks[index].site.or(method.marks[index].statement) {
            self.visit(site);
        }
        let mut next = index + 1;
        match instruction {
            Instruction::Return(kind) => return Ok(Some(kind.map(|_| frame.pop()).transpose()?)),
            Instruction::Throw => return Err(Stop::Thrown),
            Instruction::Goto(target) => next = *target,
            Instruction::Subroutine(target) => {
                frame.stack.push(Value::int(next as i32));
                next = *target;
            }
            Instruction::Resume(slot) => {
                next = frame.local(*slot)?.concrete.whole().ok_or(Stop::Lost)? as usize
            }
            Instruction::If(test, target) => next = self.test(frame, *test, *target)?,
            Instruction::Compare { unordered, .. } => next = self.compare(frame, *unordered)?,
            Instruction::Switch(switch) => next = self.switch(frame, switch)?,
            Instruction::Invoke(dispatch, callee, signature) => {
                let has_receiver = *dispatch != Dispatch::Static;
                let arguments = frame.pop_many(signature.parameters.len() + usize::from(has_receiver))?;
                let result =
                    self.invoke(frame, callee, has_receiver, arguments, signature.result.is_some())?;
                frame.stack.extend(result.filter(|_| !callee.is_constructor()));
            }
            Instruction::Dynamic(site) => {
                let arguments = frame.pop_many(site.signature.parameters.len())?;
                let result = self.invoke_dynamic(frame, site, arguments)?;
                frame.stack.extend(result);
            }
            _ => {
                let result = self.operate(frame, instruction)?;
                frame.stack.extend(result);
            }
        }
        frame.index = next;
        Ok(None)
    }

    /// Executes an instruction that neither jumps nor calls, and gives what it pushes.
    fn operate(&mut self, frame: &mut Frame<'r>, instruction: &Instruction) -> Flow<Option<Value>> {
        let object = |value: Value| value.object().ok_or(Stop::Thrown);
        Ok(Some(match instruction {
            Instruction::Push(literal) => self.literal(literal)?,
            Instruction::Load(_, slot) => frame.local(*slot)?.clone(),
            Instruction::Binary(_, operator) => {
                let (right, left) = (frame.pop()?, frame.pop()?);
                self.machine.binary(*operator, &left, &right).ok_or(Stop::Thrown)?
            }
            Instruction::Negate(_) => self.machine.negate(&frame.pop()?).ok_or(Stop::Lost)?,
            Instruction::Convert(_, to) => self.machine.convert(&frame.pop()?, *to).ok_or(Stop::Lost)?,
            Instruction::Get { field, kind, is_static: true } => {
                let actual = self.logged(*kind)?;
                self.read_static(field, actual)
            }
            Instruction::Get { field, kind, .. } => {
                let (owner, actual) = (object(frame.pop()?)?, self.logged(*kind)?);
                self.machine.read_field(owner, &field.name, actual)
            }
            Instruction::New(class) => Concrete::Object(self.machine.allocate(class.clone())).into(),
            Instruction::NewArray(_, dimensions) => {
                let lengths = frame.pop_many((*dimensions).into())?;
                self.machine.check_lengths(&lengths).then_some(()).ok_or(Stop::Thrown)?;
                let array = self.logged(Kind::Reference)?;
                self.machine.set_new_array(array.object().ok_or(Stop::Lost)?, &lengths);
                array.into()
            }
            Instruction::ArrayLength => self.machine.array_length(object(frame.pop()?)?),
            Instruction::ArrayLoad(element) => {
                let (index, array) = (frame.pop()?, object(frame.pop()?)?);
                let at = self.machine.check_index(array, &index).ok_or(Stop::Thrown)?;
                let actual = self.logged(element.map_or(Kind::Reference, Primitive::kind))?;
                self.machine.load(array, &index, at, actual)
            }
            Instruction::InstanceOf(_) => {
                frame.pop()?;
                self.logged(Kind::Int)?.into()
            }
            _ => return self.perform(frame, instruction).map(|()| None),
        }))
    }

    /// Executes an instruction that computes no value.
    fn perform(&mut self, frame: &mut Frame<'r>, instruction: &Instruction) -> Flow {
        let object = |value: Value| value.object().ok_or(Stop::Thrown);
        match instruction {
            Instruction::Store(_, slot) => *frame.local(*slot)? = frame.pop()?,
            Instruction::Increment(slot, amount) => {
                let (local, amount) = (frame.local(*slot)?, Value::int((*amount).into()));
                *local = self.machine.binary(Operator::Add, local, &amount).ok_or(Stop::Lost)?;
            }
            Instruction::Shuffle(shuffle) => frame.shuffle(*shuffle)?,
            Instruction::Put { field, is_static: true, .. } => self.write_static(field, frame.pop()?),
            Instruction::Put { field, .. } => {
                let (value, owner) = (frame.pop()?, object(frame.pop()?)?);
                self.machine.write_field(owner, &field.name, value);
            }
            Instruction::ArrayStore(element) => {
                let (mut value, index, array) = (frame.pop()?, frame.pop()?, object(frame.pop()?)?);
                let at = self.machine.check_index(array, &index).ok_or(Stop::Thrown)?;
                match self.machine.component(array) {
                    Some(narrow @ (Primitive::Byte | Primitive::Char | Primitive::Short))
                        if !value.is_symbolic() =>
                    {
                        value = self.machine.convert(&value, narrow).ok_or(Stop::Lost)?;
                    }
                    _ if element.is_none() => self.passed(frame.index)?,
                    _ => {}
                }
                self.machine.store(array, &index, at, value);
            }
            Instruction::Cast(_) => self.passed(frame.index)?,
            Instruction::Monitor => drop(object(frame.pop()?)?),
            _ => {}
        }
        Ok(())
    }

    fn literal(&mut self, literal: &Literal) -> Flow<Value> {
        let concrete = match *literal {
            Literal::Null => Concrete::Null,
            Literal::Int(number) => Concrete::Int(number),
            Literal::Long(number) => Concrete::Long(number),
            Literal::Float(number) => Concrete::Float(number),
            Literal::Double(number) => Concrete::Double(number),
            Literal::Computed(kind) => self.logged(kind)?,
            _ => self.logged(Kind::Reference)?,
        };
        Ok(concrete.into())
    }
}

impl Frame<'_> {
    /// Where the top slots of the stack start.
    fn start_of(&self, mut slots: usize) -> Flow<usize> {
        let mut start = self.stack.len();
        while slots > 0 {
            start = start.checked_sub(1).ok_or(Stop::Lost)?;
            slots = slots.checked_sub(self.stack[start].concrete.kind().slots()).ok_or(Stop::Lost)?;
        }
        Ok(start)
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Flow {
        match shuffle {
            Shuffle::Pop(count) => self.stack.truncate(self.start_of(count.into())?),
            Shuffle::Duplicate { count, under } => {
                let (top, place) = (self.start_of(count.into())?, self.start_of((count + under).into())?);
                let copy = self.stack[top..].to_vec();
                self.stack.splice(place..place, copy);
            }
            Shuffle::Swap => {
                let start = self.start_of(2)?;
                self.stack[start..].reverse();
            }
        }
        Ok(())
    }
}
