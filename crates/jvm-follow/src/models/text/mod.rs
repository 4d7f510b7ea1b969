//! Strings, their builders, characters, the parsing of numbers, regular expressions and readers.
//!
//! What Unicode says about a character depends on the JDK's version, so case and categories are modelled within Latin-1.
//! A split on the path keeps a text there, and beyond it the operation is a loss.

mod arrays;
mod builders;
mod characters;
mod classes;
mod comparing;
mod formatting;
mod matchers;
mod operands;
mod parsing;
mod printing;
mod readers;
mod regex;
mod regex_escapes;
mod regex_syntax;
mod rewriting;
mod searching;
mod strings;
mod tokens;

use pathcomb_jvm_class::Primitive;

pub(crate) use self::operands::sequence;
use crate::{Call, Machine, Shadow, Value};

pub(crate) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let model: fn(&mut Machine, &Call) -> Option<Shadow> = match call.key() {
        ("java/lang/invoke/StringConcatFactory", ..) => printing::concatenate,
        ("java/lang/String", ..) => strings::apply,
        ("java/lang/StringBuilder" | "java/lang/StringBuffer", ..) => builders::apply,
        ("java/io/StringWriter" | "java/io/CharArrayWriter", ..) => builders::apply,
        ("java/lang/Character", ..) => characters::apply,
        ("java/lang/Enum", "valueOf", _) => parsing::enum_constant,
        ("java/lang/CharSequence", "compare", _) => comparing::apply,
        ("java/util/Objects", "toString", "(Ljava/lang/Object;)Ljava/lang/String;") => printing::value_of,
        ("java/util/regex/Pattern", ..) => matchers::on_pattern,
        ("java/util/regex/Matcher", ..) => matchers::on_matcher,
        ("java/util/StringTokenizer", ..) => tokens::on_tokenizer,
        ("java/util/Scanner", ..) => tokens::on_scanner,
        ("java/lang/System", "setIn", _) => return Some(Shadow::None),
        (class, ..) if class == "java/math/BigInteger" || Primitive::from_box(class).is_some() => {
            return parsing::apply(machine, call).or_else(|| printing::number(machine, call));
        }
        _ => return readers::apply(machine, call),
    };
    // These classes reject a null whatever else they are given.
    if call.has_thrown() && call.arguments.iter().any(Value::is_null) && !call.method.is_constructor() {
        return Some(Shadow::None);
    }
    model(machine, call)
}
