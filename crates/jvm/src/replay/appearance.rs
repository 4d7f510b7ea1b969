//! How the values that a call leaves behind are shown, when two versions are compared.

use std::collections::BTreeMap;
use std::rc::Rc;

use pathcomb_jvm_class::{Damage, JavaType, Member, Primitive, Reader};
use pathcomb_jvm_follow::{Aftermath, Concrete, Form, Namer, Sight};
use pathcomb_jvm_script::{Outlook, Scalar, Writer};
use pathcomb_model::{Ending, Seen, SeenText};

use super::protocol::{class_name, write_names};
use super::views::Views;
use crate::discover::{Library, Memo, STRING, simple_name};
use crate::testfile::literal;

/// The first byte of a frame in which the runtime's `Look` asks for the views of a class.
pub const WANTS_COMPARED: u8 = 2;
const PRINTED: &str = "what it prints";
/// Their views show only a part of them.
const PARTLY_SHOWN: [&str; 2] = ["java/util/Iterator", "java/nio/Buffer"];

pub struct Appearance {
    library: Rc<Library>,
    /// By the class, and by whether they are its static ones.
    views: Memo<(String, bool), Rc<BTreeMap<String, Member>>>,
}

impl Namer for Appearance {
    /// The file's own class has none, as two versions in files of different names may call it differently.
    fn name(&self, class: &str) -> String {
        let library = &self.library;
        match library.class(class) {
            Some(_) if library.own.first().is_some_and(|own| &*own.name == class) => "object".to_owned(),
            Some(known) if !known.is_local => class.rsplit(['/', '$']).next().unwrap_or(class).to_owned(),
            // The names of lambdas and of anonymous classes hold numbers.
            _ => "nameless object".to_owned(),
        }
    }

    /// What the file's own objects hide is left to the comparison of their methods.
    fn is_shown(&self, class: &str) -> bool {
        let library = &self.library;
        let lineage = library.lineage(class);
        let has_state = |is_platform| {
            let classes = lineage.iter().filter(|it| it.is_platform == is_platform);
            classes.flat_map(|it| &it.fields).any(|field| !field.is_static())
        };
        let has_views = || !self.views(class, false).is_empty();
        match lineage.first() {
            None => class.is_empty(),
            Some(known) if known.is_local || PARTLY_SHOWN.iter().any(|it| library.is_subclass(class, it)) => {
                false
            }
            Some(known) if known.is_platform => has_views(),
            Some(_) => !has_state(true) && (library.is_own(class) || !has_state(false) || has_views()),
        }
    }
}

impl Appearance {
    pub fn new(library: Rc<Library>) -> Appearance {
        Appearance { library, views: Memo::default() }
    }

    fn views(&self, class: &str, are_static: bool) -> Rc<BTreeMap<String, Member>> {
        let find = || Rc::new(Views::new(&self.library).compared(class, are_static));
        self.views.get(&(class.to_owned(), are_static), Rc::default, find)
    }

    pub fn answer(&self, question: &mut Reader<'_>) -> Result<Writer, Damage> {
        let views = self.views(&class_name(question)?, question.u8()? != 0);
        let names =
            views.iter().map(|(label, it)| format!("{label} {} {} {}", it.class, it.name, it.descriptor));
        let mut message = Writer::default();
        write_names(&mut message, &Vec::from_iter(names));
        Ok(message)
    }

    pub fn ending(&self, left: &Aftermath, outlook: &Outlook) -> Ending {
        let parts = parts(left, outlook).map(|(name, value)| (name, value.seen(self)));
        let units = left.printed.iter().map(|&unit| unit.into()).collect();
        let printed = (PRINTED.to_owned(), Seen::Text(SeenText { ty: String::new(), units, terms: None }));
        Ending { result: left.result.seen(self), state: parts.chain([printed]).collect() }
    }

    /// Each view of an object is a part of its own, so that a difference names only what differs.
    pub fn state(&self, left: &Aftermath, outlook: &Outlook) -> Vec<(String, String)> {
        let mut state = vec![(PRINTED.to_owned(), literal::text(&left.printed))];
        self.add_views("result", &left.result, &mut state);
        for (name, value) in parts(left, outlook) {
            state.push((name.clone(), self.brief(value)));
            self.add_views(&name, value, &mut state);
        }
        state
    }

    fn add_views(&self, name: &str, value: &Sight, state: &mut Vec<(String, String)>) {
        let Form::Object(_, views) = &value.form else { return };
        for view in views {
            let name = format!("{name}.{}", view.label);
            state.push((name.clone(), self.brief(&view.value)));
            self.add_views(&name, &view.value, state);
        }
    }

    /// Of an object only its class.
    pub fn brief(&self, value: &Sight) -> String {
        match &value.form {
            Form::Object(class, _) => format!("<{}>", self.name(class)),
            _ => self.text(value),
        }
    }

    fn text(&self, value: &Sight) -> String {
        match &value.form {
            Form::Null => "null".to_owned(),
            Form::Scalar(_, Concrete::Float(number), _) => literal::scalar(Scalar::Float(*number)),
            Form::Scalar(_, Concrete::Double(number), _) => literal::scalar(Scalar::Double(*number)),
            Form::Scalar(primitive, number, _) => match (primitive, number.whole().unwrap_or(0)) {
                (Primitive::Boolean | Primitive::Char, number) => {
                    literal::scalar(Scalar::Whole(*primitive, number))
                }
                (_, number) => number.to_string(),
            },
            Form::Integer(number, _) => number.to_string(),
            Form::Text(SeenText { ty, units, .. }) => {
                let units: Vec<u16> = units.iter().map(|&unit| unit as u16).collect();
                match ty == STRING || ty.starts_with("java/lang/StringB") {
                    true => literal::text(&units),
                    false => String::from_utf16_lossy(&units),
                }
            }
            Form::Items { kind, is_ordered, length, items, .. } => {
                let entry = |parts: &[Sight]| Vec::from_iter(parts.iter().map(|it| self.text(it))).join("=");
                let mut entries: Vec<String> =
                    items.chunks(1 + usize::from(kind == "Map")).map(entry).collect();
                if !is_ordered {
                    entries.retain(|_| items.len() >= *length);
                    entries.sort();
                }
                entries.extend((entries.len() < *length).then(|| format!("… of {length}")));
                if *is_ordered {
                    format!("[{}]", entries.join(", "))
                } else {
                    format!("{{{}}}", entries.join(", "))
                }
            }
            Form::Object(class, views) => {
                let views = views.iter().map(|view| format!(" {}={}", view.label, self.text(&view.value)));
                format!("<{}{}>", self.name(class), String::from_iter(views))
            }
            Form::Cycle(_) => "<cycle>".to_owned(),
            Form::Opaque(_) => "…".to_owned(),
            Form::Thrown(class) => {
                format!("throws {}", simple_name(&JavaType::class(class)))
            }
        }
    }
}

/// Arguments go by position, as a parameter's name is no part of its behaviour.
fn parts<'a>(left: &'a Aftermath, outlook: &'a Outlook) -> impl Iterator<Item = (String, &'a Sight)> {
    let name = |position: Option<usize>| position.map_or("this".to_owned(), |at| format!("arg{at}"));
    let statics = match &left.statics.form {
        Form::Object(_, views) => &views[..],
        _ => &[],
    };
    let roots = outlook.roots.iter().map(move |root| name(root.0)).zip(&left.roots);
    roots.chain(statics.iter().map(|view| (format!("static {}", view.label), &view.value)))
}
