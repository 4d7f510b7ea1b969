//! How one file writes types, and what it has to import for that.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use pathcomb_jvm_class::{JavaType, Primitive};

use super::{JUNIT, literal};
use crate::discover::{Library, OBJECT, erasure};

pub struct Spelling<'l> {
    pub library: &'l Library,
    /// The top-level class that each simple name stands for.
    claimed: RefCell<BTreeMap<String, String>>,
}

impl<'l> Spelling<'l> {
    pub fn new(library: &'l Library) -> Spelling<'l> {
        let spelling = Spelling { library, claimed: RefCell::default() };
        library.own.iter().filter(|class| !class.is_local).for_each(|class| _ = spelling.class(&class.name));
        spelling
    }

    pub fn class(&self, name: &str) -> String {
        let (package, simple) = name.rsplit_once('/').unwrap_or(("", name));
        if let Some(outer) = self.library.class(name).and_then(|class| class.outer.clone()) {
            let own = name.strip_prefix(&*outer).unwrap_or(simple);
            return format!("{}.{}", self.class(&outer), own.strip_prefix('$').unwrap_or(own));
        }
        let neighbour = format!("{}/{simple}", self.library.package());
        let is_hidden =
            package == "java/lang" && self.library.class(neighbour.trim_start_matches('/')).is_some();
        let mut claimed = self.claimed.borrow_mut();
        match !is_hidden && claimed.entry(simple.to_owned()).or_insert_with(|| name.to_owned()) == name {
            true => simple.to_owned(),
            false => name.replace('/', "."),
        }
    }

    pub fn annotation(&self, name: &str) -> String {
        format!("@{}", self.class(&format!("{}/{name}", JUNIT.replace('.', "/"))))
    }

    pub fn ty(&self, ty: &JavaType) -> String {
        match ty {
            JavaType::Primitive(primitive) => primitive.keyword().to_owned(),
            JavaType::Array(component) => self.ty(component) + "[]",
            JavaType::Class(name, arguments) if arguments.is_empty() => self.class(name),
            JavaType::Class(name, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|it| self.ty(it)).collect();
                format!("{}<{}>", self.class(name), arguments.join(", "))
            }
        }
    }

    /// With wildcards if it is raw, for a value that is only looked at.
    pub fn open(&self, ty: &JavaType) -> String {
        match ty {
            JavaType::Array(component) => self.open(component) + "[]",
            _ if self.is_raw(ty) => format!("{}<{}>", self.ty(ty), vec!["?"; self.arity(ty)].join(", ")),
            _ => self.ty(ty),
        }
    }

    /// How many type arguments its class takes.
    pub fn arity(&self, ty: &JavaType) -> usize {
        self.library.class_of(ty).map_or(0, |class| class.signature.variables.len())
    }

    pub fn is_raw(&self, ty: &JavaType) -> bool {
        matches!(ty, JavaType::Class(_, arguments) if arguments.is_empty()) && self.arity(ty) > 0
    }

    /// The type, or the nearest supertype that a test can name.
    pub fn visible(&self, ty: &JavaType) -> JavaType {
        let library = self.library;
        match ty {
            _ if library.can_name(ty) => ty.clone(),
            _ if library.can_name(&erasure(ty)) => erasure(ty),
            JavaType::Array(component) => JavaType::array(self.visible(component)),
            _ => {
                let is_telling = |it: &JavaType| it.class_name() != Some(OBJECT) && library.can_name(it);
                library.ancestors(ty).iter().map(erasure).find(is_telling).unwrap_or(JavaType::class(OBJECT))
            }
        }
    }

    /// Without boxing, and apart from type arguments.
    pub fn is_subtype(&self, ty: &JavaType, of: &JavaType) -> bool {
        match (ty, of) {
            (JavaType::Primitive(narrow), JavaType::Primitive(wide)) => {
                let is_number = |it: &Primitive| *it != Primitive::Boolean;
                let widens = narrow < wide && *wide >= Primitive::Short && *wide != Primitive::Char;
                narrow == wide
                    || is_number(narrow) && widens && (*narrow, *wide) != (Primitive::Char, Primitive::Short)
            }
            (JavaType::Array(component), JavaType::Array(of))
                if matches!(**component, JavaType::Primitive(_)) =>
            {
                component == of
            }
            _ => self.library.is_erased_subtype(ty, of),
        }
    }

    /// Whether a value can be passed without a cast.
    pub fn is_convertible(&self, ty: &JavaType, to: &JavaType) -> bool {
        let other = ty.unboxed().map(|primitive| match ty {
            JavaType::Primitive(_) => JavaType::class(primitive.box_class()),
            _ => JavaType::Primitive(primitive),
        });
        self.is_subtype(ty, to) || other.is_some_and(|other| self.is_subtype(&other, to))
    }

    /// The package and the imports that some code needs, each part followed by an empty line.
    pub fn header(&self, code: &str) -> String {
        let code = literal::outside_literals(code);
        let words = code.split(|it: char| !it.is_alphanumeric() && !"_$.".contains(it));
        let words: BTreeSet<&str> = words.filter_map(|path| path.split('.').next()).collect();
        let is_assertion = |word: &&&str| {
            word.starts_with("assert")
                && code.contains(&format!(" {word}("))
                && !code.contains(&format!("void {word}("))
        };
        let assertions = words
            .iter()
            .filter(is_assertion)
            .map(|word| format!("import static {JUNIT}.Assertions.{word};\n"));
        let (package, claimed) = (self.library.package(), self.claimed.borrow());
        let is_foreign = |class: &&String| {
            class.rsplit_once('/').is_some_and(|it| ![package, "java/lang"].contains(&it.0))
        };
        let classes: BTreeSet<&String> =
            words.iter().filter_map(|word| claimed.get(*word)).filter(is_foreign).collect();
        let parts = [
            if package.is_empty() {
                String::new()
            } else {
                format!("package {};\n", package.replace('/', "."))
            },
            assertions.collect(),
            classes.iter().map(|class| format!("import {};\n", class.replace('/', "."))).collect(),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
    }
}
