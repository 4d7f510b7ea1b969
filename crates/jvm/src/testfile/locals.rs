//! The names of a test's variables.

use pathcomb_jvm_class::JavaType;

/// Keywords, the test class's fields, and names that would hide a package.
const RESERVED: &str = "_ abstract assert boolean break byte case catch char class const continue default do double \
    else enum extends false final finally float for goto if implements import instanceof int interface long native \
    new null package private protected public return short static strictfp super switch synchronized this throw \
    throws transient true try var void volatile while yield java javax org com net pathcomb";

#[derive(Clone, Debug, Default)]
pub struct Locals(Vec<String>);

impl Locals {
    pub fn fresh(&mut self, hint: &str) -> String {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let hint = match hint {
            _ if !hint.starts_with(char::is_alphabetic) || !hint.chars().all(is_word) => "value".to_owned(),
            _ if RESERVED.split(' ').any(|word| word == hint) => format!("{hint}Value"),
            // A capital could hide a class.
            _ => lower_camel(hint),
        };
        let numbered = (2..).map(|number| format!("{hint}{number}"));
        let name =
            [hint.clone()].into_iter().chain(numbered).find(|name| !self.0.contains(name)).unwrap_or(hint);
        self.0.push(name.clone());
        name
    }
}

/// `URLParser` gives `urlParser`.
pub fn lower_camel(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let capitals = letters.iter().take_while(|it| it.is_uppercase()).count();
    let keeps_last = capitals > 1 && letters.get(capitals).is_some_and(|it| it.is_lowercase());
    let (head, tail) = letters.split_at(capitals - usize::from(keeps_last));
    head.iter().flat_map(|it| it.to_lowercase()).chain(tail.iter().copied()).collect()
}

/// `two words`, `twoWords` and `TWO_WORDS` give `TwoWords`.
pub fn upper_camel(words: &str) -> String {
    let word = |word: &str| {
        let word = if word.contains(char::is_lowercase) { word.to_owned() } else { word.to_lowercase() };
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    };
    words.split(|it: char| !it.is_alphanumeric()).map(word).collect()
}

pub fn simple_name(class: &str) -> &str {
    class.rsplit(['/', '$']).find(|part| !part.is_empty()).unwrap_or(class)
}

pub fn name_after(ty: &JavaType) -> String {
    match ty {
        JavaType::Primitive(_) => "value".to_owned(),
        JavaType::Class(name, _) => lower_camel(simple_name(name)),
        JavaType::Array(component) => match &**component {
            JavaType::Primitive(primitive) => format!("{}s", primitive.keyword()),
            JavaType::Array(_) => "rows".to_owned(),
            component => name_after(component) + "s",
        },
    }
}

/// What a getter or a setter is about: `getFirstName` gives `firstName`.
pub fn property(method: &str) -> String {
    let rest = ["get", "set", "is", "with"].into_iter().filter_map(|prefix| method.strip_prefix(prefix));
    lower_camel(rest.into_iter().find(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(method))
}
