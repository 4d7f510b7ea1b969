//! Follows references through one method, and lists what is done with them.

use std::sync::Arc;

use pathcomb_jvm_class::{
    Code, Definition, Dispatch, Dynamic, Instruction, Kind, Literal, Member, Shuffle, Signature, Test,
};

/// Methods of the JDK's containers that give their items, or a view of them.
const ITEM_READERS: [&str; 14] = [
    "get",
    "iterator",
    "next",
    "elementAt",
    "elements",
    "nextElement",
    "peek",
    "poll",
    "pop",
    "values",
    "keySet",
    "entrySet",
    "getKey",
    "getValue",
];
/// Methods whose results share nothing that matters with their operands.
const COPIERS: [&str; 9] =
    ["clone", "toString", "toArray", "toCharArray", "getBytes", "split", "copyOf", "copyOfRange", "copy"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Root {
    /// A number, or an object that the method made.
    #[default]
    Local,
    /// A receiver is operand 0.
    Operand(usize),
    Static,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relation {
    #[default]
    Itself,
    /// Of an array.
    Element,
    /// Of a collection, which may also give null for an item that it lacks.
    Item,
    Within,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Source {
    root: Root,
    relation: Relation,
    /// The instruction that has just read it from a field.
    read_at: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    NullTest,
    TypeTest(Arc<str>),
    Cast(Arc<str>),
    Stored(Member),
    /// One of its fields or elements is assigned.
    Written,
    /// It must not be null.
    Read,
    /// As the operand with this number.
    Passed(Dispatch, Member, usize),
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub root: Root,
    pub relation: Relation,
    /// The field that the reference was read from.
    pub field: Option<Member>,
    pub what: Use,
}

/// Values take as many slots as in the JVM.
#[derive(Clone, Default)]
struct Frame {
    locals: Vec<Source>,
    stack: Vec<Source>,
}

/// Where paths meet, a slot keeps the first source that is not local, so the facts are likely and not certain.
pub fn facts(method: &Definition) -> Vec<Fact> {
    let (Some(code), Ok(signature)) = (&method.code, Signature::parse(&method.member.descriptor)) else {
        return Vec::new();
    };
    let mut first = Frame::default();
    for (index, kind) in kinds(&signature, !method.is_static()).enumerate() {
        let root = if kind == Kind::Reference { Root::Operand(index) } else { Root::Local };
        first.locals.extend(vec![Source { root, ..Source::default() }; kind.slots()]);
    }
    let mut frames: Vec<Option<Frame>> = vec![None; code.instructions.len()];
    let mut waiting = vec![(0, first)];
    while let Some((index, arriving)) = waiting.pop() {
        let mut frame = match frames.get_mut(index) {
            Some(Some(known)) => match known.absorb(&arriving) {
                true => known.clone(),
                false => continue,
            },
            Some(unseen) => unseen.insert(arriving).clone(),
            None => continue,
        };
        for handler in code.handlers.iter().filter(|handler| handler.covers.start == index) {
            waiting.push((
                handler.target,
                Frame { locals: frame.locals.clone(), stack: vec![Source::default()] },
            ));
        }
        frame.step(code, index, &mut |_, _| {});
        waiting.extend(successors(code, index).into_iter().map(|next| (next, frame.clone())));
    }
    let mut facts = Vec::new();
    for (index, frame) in frames.into_iter().enumerate() {
        frame.into_iter().for_each(|mut frame| {
            frame.step(code, index, &mut |Source { root, relation, read_at }, what| {
                let field = read_at.and_then(|at| match &code.instructions[at] {
                    Instruction::Get { field, .. } => Some(field.clone()),
                    _ => None,
                });
                if root != Root::Local || field.is_some() {
                    facts.push(Fact { root, relation, field, what });
                }
            });
        });
    }
    facts
}

fn kinds(signature: &Signature, has_receiver: bool) -> impl DoubleEndedIterator<Item = Kind> {
    has_receiver.then_some(Kind::Reference).into_iter().chain(signature.parameters.iter().map(|it| it.kind()))
}

fn successors(code: &Code, index: usize) -> Vec<usize> {
    match &code.instructions[index] {
        Instruction::Goto(target) => vec![*target],
        Instruction::If(_, target) | Instruction::Subroutine(target) => vec![index + 1, *target],
        Instruction::Switch(switch) => switch.cases.iter().map(|it| it.1).chain([switch.default]).collect(),
        Instruction::Return(_) | Instruction::Throw | Instruction::Resume(_) => Vec::new(),
        _ => vec![index + 1],
    }
}

type Report<'r> = &'r mut dyn FnMut(Source, Use);

impl Frame {
    /// Whether it has learnt something.
    fn absorb(&mut self, other: &Frame) -> bool {
        self.locals.resize(self.locals.len().max(other.locals.len()), Source::default());
        let slots = self.locals.iter_mut().zip(&other.locals).chain(self.stack.iter_mut().zip(&other.stack));
        let news = slots.filter(|(own, other)| own.root == Root::Local && other.root != Root::Local);
        news.map(|(own, other)| *own = *other).count() > 0
    }

    fn pop(&mut self, kind: Kind) -> Source {
        (0..kind.slots()).fold(Source::default(), |_, _| self.stack.pop().unwrap_or_default())
    }

    fn push(&mut self, kind: Kind, source: Source) {
        let source = if kind == Kind::Reference { source } else { Source::default() };
        self.stack.extend(std::iter::repeat_n(source, kind.slots()));
    }

    fn compute(&mut self, operands: &[Kind], result: Option<Kind>) {
        operands.iter().for_each(|&kind| _ = self.pop(kind));
        result.into_iter().for_each(|kind| self.push(kind, Source::default()));
    }

    fn operands(&mut self, signature: &Signature, has_receiver: bool) -> Vec<Source> {
        let mut operands: Vec<_> = kinds(signature, has_receiver).rev().map(|kind| self.pop(kind)).collect();
        operands.reverse();
        operands
    }

    fn step(&mut self, code: &Code, index: usize, report: Report<'_>) {
        use Kind::{Int, Reference};
        let part = |whole: Source, relation| Source { root: whole.root, relation, read_at: None };
        match &code.instructions[index] {
            Instruction::Push(Literal::Long(_) | Literal::Double(_)) => self.compute(&[], Some(Kind::Long)),
            Instruction::Push(Literal::Computed(kind)) => self.compute(&[], Some(*kind)),
            Instruction::Push(_) | Instruction::New(_) => self.compute(&[], Some(Int)),
            Instruction::Load(kind, slot) => {
                self.push(*kind, self.locals.get(usize::from(*slot)).copied().unwrap_or_default());
            }
            Instruction::Store(kind, slot) => {
                let slot = usize::from(*slot);
                self.locals.resize(self.locals.len().max(slot + 1), Source::default());
                self.locals[slot] = self.pop(*kind);
            }
            Instruction::ArrayLoad(element) => {
                let (_, array) = (self.pop(Int), self.pop(Reference));
                report(array, Use::Read);
                let relation =
                    if array.relation == Relation::Itself { Relation::Element } else { Relation::Within };
                self.push(element.map_or(Reference, |it| it.kind()), part(array, relation));
            }
            Instruction::ArrayStore(element) => {
                self.compute(&[element.map_or(Reference, |it| it.kind()), Int], None);
                report(self.pop(Reference), Use::Written);
            }
            Instruction::Shuffle(shuffle) => self.shuffle(*shuffle),
            Instruction::Binary(kind, operator) => {
                use pathcomb_jvm_class::Operator::{Shl, Shr, UnsignedShr};
                let right = if matches!(operator, Shl | Shr | UnsignedShr) { Int } else { *kind };
                self.compute(&[right, *kind], Some(*kind));
            }
            Instruction::Convert(from, to) => self.compute(&[*from], Some(to.kind())),
            Instruction::Compare { kind, .. } => self.compute(&[*kind, *kind], Some(Int)),
            Instruction::If(Test::Null(_), _) => report(self.pop(Reference), Use::NullTest),
            Instruction::If(Test::References(_), _) => {
                let (right, left) = (self.pop(Reference), self.pop(Reference));
                let is_null = |back| {
                    index
                        .checked_sub(back)
                        .is_some_and(|at| code.instructions[at] == Instruction::Push(Literal::Null))
                };
                // Some compilers spell `null == x` out.
                if is_null(1) || is_null(2) {
                    report(if is_null(1) { left } else { right }, Use::NullTest);
                }
            }
            Instruction::If(Test::Ints(_), _) => self.compute(&[Int, Int], None),
            Instruction::If(Test::Zero(_), _) | Instruction::Switch(_) => self.compute(&[Int], None),
            Instruction::Get { kind, is_static, .. } => {
                let owner = self.owner(*is_static);
                report(owner, Use::Read);
                self.push(*kind, Source { read_at: Some(index), ..part(owner, Relation::Within) });
            }
            Instruction::Put { field, kind, is_static } => {
                report(self.pop(*kind), Use::Stored(field.clone()));
                report(self.owner(*is_static), Use::Written);
            }
            Instruction::Invoke(dispatch, method, signature) => {
                let operands = self.operands(signature, *dispatch != Dispatch::Static);
                // The compiler's own checks copy the reference, and drop the result.
                let is_implicit = &*method.name == "requireNonNull"
                    && index > 0
                    && matches!(
                        code.instructions[index - 1],
                        Instruction::Shuffle(Shuffle::Duplicate { .. })
                    );
                for (at, &operand) in operands.iter().enumerate() {
                    report(
                        operand,
                        if is_implicit { Use::Read } else { Use::Passed(*dispatch, method.clone(), at) },
                    );
                }
                let first = operands.first().copied().unwrap_or_default();
                let result = match &*method.name {
                    "requireNonNull" | "checkNotNull" => first,
                    name if COPIERS.contains(&name) => Source::default(),
                    name if ITEM_READERS.contains(&name) && first.relation != Relation::Within => {
                        part(first, Relation::Item)
                    }
                    _ => part(first, Relation::Within),
                };
                signature.result.iter().for_each(|ty| self.push(ty.kind(), result));
            }
            Instruction::Dynamic(site) => self.dynamic(site, code.instructions.get(index + 1), report),
            Instruction::NewArray(_, lengths) => self.compute(&vec![Int; usize::from(*lengths)], Some(Int)),
            Instruction::ArrayLength => {
                report(self.pop(Reference), Use::Read);
                self.compute(&[], Some(Int));
            }
            Instruction::Throw | Instruction::Monitor => report(self.pop(Reference), Use::Read),
            Instruction::Cast(class) => {
                report(self.stack.last().copied().unwrap_or_default(), Use::Cast(class.clone()));
            }
            Instruction::InstanceOf(class) => {
                report(self.pop(Reference), Use::TypeTest(class.clone()));
                self.compute(&[], Some(Int));
            }
            Instruction::Nop
            | Instruction::Increment(..)
            | Instruction::Negate(_)
            | Instruction::Goto(_)
            | Instruction::Subroutine(_)
            | Instruction::Resume(_)
            | Instruction::Return(_) => {}
        }
    }

    fn owner(&mut self, is_static: bool) -> Source {
        if is_static { Source { root: Root::Static, ..Source::default() } } else { self.pop(Kind::Reference) }
    }

    fn shuffle(&mut self, shuffle: Shuffle) {
        let height = self.stack.len();
        match shuffle {
            Shuffle::Pop(count) => self.stack.truncate(height.saturating_sub(count.into())),
            Shuffle::Swap if height >= 2 => self.stack.swap(height - 1, height - 2),
            Shuffle::Swap => {}
            Shuffle::Duplicate { count, under } => {
                let copy = self.stack[height.saturating_sub(count.into())..].to_vec();
                let at = height.saturating_sub((count + under).into());
                self.stack.splice(at..at, copy);
            }
        }
    }

    /// A lambda gets what it captures as its first operands. A switch on patterns numbers null as -1.
    fn dynamic(&mut self, site: &Dynamic, next: Option<&Instruction>, report: Report<'_>) {
        let operands = self.operands(&site.signature, false);
        let (first, is_switch) =
            (operands.first().copied().unwrap_or_default(), site.name.ends_with("Switch"));
        for constant in &site.constants {
            match constant {
                Literal::Class(class) if is_switch => report(first, Use::TypeTest(class.clone())),
                Literal::Handle(handle) => {
                    for (dispatch, (at, &operand)) in
                        handle.dispatch.iter().cycle().zip(operands.iter().enumerate())
                    {
                        report(operand, Use::Passed(*dispatch, handle.member.clone(), at));
                    }
                }
                _ => {}
            }
        }
        if is_switch
            && matches!(next, Some(Instruction::Switch(switch)) if switch.target(-1) != switch.default)
        {
            report(first, Use::NullTest);
        }
        self.compute(&[], site.signature.result.as_ref().map(|ty| ty.kind()));
    }
}
