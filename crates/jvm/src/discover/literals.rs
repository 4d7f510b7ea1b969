//! Numbers and texts from the code and from static tables, for the mutator.

use pathcomb_jvm_class::{Code, Instruction, Literal, Shuffle};
use pathcomb_model::{TypeId, Value};
use rustc_hash::FxHashSet;

use super::class::Class;
use super::library::Library;

/// How many other classes give theirs.
const MAX_CLASSES: usize = 24;
const MAX_TEXT: usize = 80;

/// Those of the source file come first, then those of the classes beside it that it names.
pub fn literals(library: &Library, text: TypeId) -> Vec<Value> {
    let home = library.own.first().and_then(|class| library.class_path.origin(&class.name));
    let is_beside = |name: &str| !library.is_own(name) && library.class_path.origin(name) == home;
    let mut others: Vec<_> = library.mentioned.iter().filter(|name| is_beside(name)).collect();
    others.sort();
    let mut found = Literals { text, values: Vec::new(), seen: FxHashSet::default() };
    library.own.iter().for_each(|class| found.add_class(class, true));
    for class in others.into_iter().filter_map(|name| library.class(name)).take(MAX_CLASSES) {
        found.add_class(&class, false);
    }
    found.values
}

struct Literals {
    text: TypeId,
    values: Vec<Value>,
    seen: FxHashSet<Value>,
}

impl Literals {
    fn add_class(&mut self, class: &Class, is_own: bool) {
        for field in class.fields.iter().filter(|field| &*field.member.name != "serialVersionUID") {
            let index = field.attribute("ConstantValue").and_then(|mut it| it.u16().ok());
            index.and_then(|index| class.pool.literal(index).ok()).iter().for_each(|it| self.add(it, false));
        }
        let methods = class.methods.iter().filter(|method| is_own || &*method.member.name == "<clinit>");
        methods.filter_map(|method| method.code.as_ref()).for_each(|code| self.add_code(code));
    }

    fn add_code(&mut self, code: &Code) {
        let has_chars =
            code.instructions.iter().filter_map(Instruction::callee).any(|it| it.descriptor.ends_with('C'));
        let mut is_message = false;
        for (index, instruction) in code.instructions.iter().enumerate() {
            match instruction {
                Instruction::New(class) => {
                    is_message |= class.ends_with("Exception") || class.ends_with("Error")
                }
                Instruction::Throw | Instruction::Return(_) => is_message = false,
                _ if is_message => {}
                Instruction::Push(Literal::Int(_)) if is_table_index(code, index) => {}
                Instruction::Push(literal) => self.add(literal, has_chars),
                Instruction::Dynamic(site) if &*site.bootstrap.class != "java/lang/runtime/ObjectMethods" => {
                    site.constants.iter().for_each(|literal| self.add(literal, false));
                }
                Instruction::Switch(switch) => {
                    let key = index.checked_sub(1).and_then(|before| code.instructions[before].callee());
                    if key.is_none_or(|method| &*method.name != "hashCode") {
                        let cases = switch.cases.iter().filter(|case| case.1 != switch.default);
                        cases.for_each(|case| self.add(&Literal::Int(case.0), has_chars));
                    }
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, literal: &Literal, may_be_char: bool) {
        match literal {
            Literal::Int(number) => {
                self.push(Value::int(*number));
                if may_be_char && (0x20..0x250).contains(number) {
                    self.push(Value::Text(self.text, vec![number.cast_unsigned()]));
                }
            }
            Literal::Long(number) => self.push(Value::int(*number)),
            Literal::Float(number) => self.push(Value::float((*number).into())),
            Literal::Double(number) => self.push(Value::float(*number)),
            Literal::Text(units) => {
                // The recipe of a concatenation marks its operands with these two.
                let pieces = units.split(|unit| matches!(unit, 1 | 2));
                for piece in pieces.filter(|piece| (1..=MAX_TEXT).contains(&piece.len())) {
                    self.push(Value::Text(self.text, piece.iter().map(|&unit| unit.into()).collect()));
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, value: Value) {
        if self.seen.insert(value.clone()) {
            self.values.push(value);
        }
    }
}

/// An array's initialiser copies the array, and pushes an index, for each element.
fn is_table_index(code: &Code, index: usize) -> bool {
    matches!(
        code.instructions[..index],
        [
            ..,
            Instruction::NewArray(..) | Instruction::ArrayStore(_),
            Instruction::Shuffle(Shuffle::Duplicate { .. })
        ]
    )
}
